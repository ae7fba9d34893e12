"""Finds the SCC that admits a pod, or refuses the pod."""

import copy
from collections.abc import Iterator

from sandbox import control_plane
from sandbox.api import Api, Object
from sandbox.standins.objects import dig
from sandbox.standins.openshift import constraints
from sandbox.standins.webhooks import RefusedError

# OpenShift gives each namespace a range of its own. One range for all refuses the same pods.
_NAMESPACE_UIDS = range(1_000_660_000, 1_000_670_000)
_HOST_SWITCHES = {"hostNetwork": "allowHostNetwork", "hostPID": "allowHostPID", "hostIPC": "allowHostIPC"}


def admit(api: Api, request: Object) -> Object:
    pod, namespace = request["object"], request["namespace"]
    candidates = sorted(api.list("SecurityContextConstraints"), key=constraints.precedence)
    if required := dig(pod, "metadata.annotations", {}).get("openshift.io/required-scc"):
        candidates = [scc for scc in candidates if scc["metadata"]["name"] == required]
        if not candidates:
            raise RefusedError(f'failed to retrieve the required SCC "{required}": not found')
    account = {
        "username": f"system:serviceaccount:{namespace}:{pod['spec'].get('serviceAccountName', 'default')}",
        "groups": ["system:serviceaccounts", f"system:serviceaccounts:{namespace}", "system:authenticated"],
    }
    # The sandbox's controllers are administrators, but real ones may use no SCC of their own.
    by_controller = request["userInfo"]["username"] == control_plane.CONTROLLERS
    identities = [account] if by_controller else [account, request["userInfo"]]
    reasons = []
    for scc in candidates:
        name = scc["metadata"]["name"]
        admitted = _with_defaults(pod, scc)
        faults = list(_faults(admitted["spec"], scc))
        if not any(_may_use(api, identity, scc, namespace) for identity in identities):
            reasons.append(f'provider "{name}": Forbidden: not usable by user or serviceaccount')
        elif faults:
            reasons += [f"provider {name}: {fault}" for fault in faults]
        else:
            admitted["metadata"].setdefault("annotations", {})["openshift.io/scc"] = name
            return admitted
    raise RefusedError(f"unable to validate against any security context constraint: [{', '.join(reasons)}]")


def _may_use(api: Api, identity: Object, scc: Object, namespace: str) -> bool:
    if identity["username"] in dig(scc, "users", []) or set(identity["groups"]) & set(dig(scc, "groups", [])):
        return True
    target = {"group": "security.openshift.io", "resource": "securitycontextconstraints", "verb": "use"}
    review = {
        "user": identity["username"],
        "groups": identity["groups"],
        "resourceAttributes": {**target, "name": scc["metadata"]["name"], "namespace": namespace},
    }
    answer = api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": review})
    return bool(answer["status"]["allowed"])


def _containers(spec: Object) -> list[Object]:
    return [*spec.get("initContainers", []), *spec["containers"]]


def _allowed_uids(scc: Object) -> range | None:
    strategy = scc["runAsUser"]
    if strategy["type"] == "MustRunAs":
        return range(strategy.get("uid", 0), strategy.get("uid", 0) + 1)
    if strategy["type"] != "MustRunAsRange":
        return None
    if "uidRangeMin" in strategy and "uidRangeMax" in strategy:
        return range(strategy["uidRangeMin"], strategy["uidRangeMax"] + 1)
    return _NAMESPACE_UIDS


def _with_defaults(pod: Object, scc: Object) -> Object:
    pod = copy.deepcopy(pod)
    shared = pod["spec"].setdefault("securityContext", {})
    if "runtime/default" in dig(scc, "seccompProfiles", []):
        shared.setdefault("seccompProfile", {"type": "RuntimeDefault"})
    for container in _containers(pod["spec"]):
        context = container.setdefault("securityContext", {})
        if "runAsUser" not in shared | context:
            if uids := _allowed_uids(scc):
                context["runAsUser"] = uids[0]
            if scc["runAsUser"]["type"] == "MustRunAsNonRoot" or context.get("runAsUser"):
                context.setdefault("runAsNonRoot", True)
        if not scc["allowPrivilegeEscalation"]:
            context.setdefault("allowPrivilegeEscalation", False)
        if scc["readOnlyRootFilesystem"]:
            context.setdefault("readOnlyRootFilesystem", True)
        for action, field in (("drop", "requiredDropCapabilities"), ("add", "defaultAddCapabilities")):
            if scc.get(field):
                capabilities = context.setdefault("capabilities", {})
                capabilities[action] = sorted({*capabilities.get(action, []), *scc[field]})
    return pod


def _faults(spec: Object, scc: Object) -> Iterator[str]:
    for field, switch in _HOST_SWITCHES.items():
        if spec.get(field) and not scc[switch]:
            yield f".spec.securityContext.{field}: Invalid value: true: not allowed to be used"
    for number, volume in enumerate(spec.get("volumes", [])):
        kind = next((field for field in volume if field != "name"), "emptyDir")
        if not {kind, "*"} & set(scc["volumes"]) and not ("secret" in scc["volumes"] and _is_token(volume)):
            yield f'spec.volumes[{number}]: Invalid value: "{kind}": {kind} volumes are not allowed to be used'
    if dig(spec, "securityContext.sysctls") and "*" in dig(scc, "forbiddenSysctls", []):
        yield ".spec.securityContext.sysctls: Forbidden: sysctls are not allowed"
    for field in ("initContainers", "containers"):
        for number, container in enumerate(spec.get(field, [])):
            context = spec["securityContext"] | container["securityContext"]
            yield from (f".{field}[{number}].{fault}" for fault in _container_faults(container, context, scc))


def _container_faults(container: Object, context: Object, scc: Object) -> Iterator[str]:
    if context.get("privileged") and not scc["allowPrivilegedContainer"]:
        yield "privileged: Invalid value: true: Privileged containers are not allowed"
    if context.get("allowPrivilegeEscalation") and not scc["allowPrivilegeEscalation"]:
        yield "allowPrivilegeEscalation: Invalid value: true: Allowing privilege escalation is not allowed"
    if scc["readOnlyRootFilesystem"] and not context["readOnlyRootFilesystem"]:
        yield "readOnlyRootFilesystem: Invalid value: false: must be set to true"
    uid, uids = context.get("runAsUser"), _allowed_uids(scc)
    if uids and uid not in uids:
        yield f"runAsUser: Invalid value: {uid}: must be in the ranges: [{uids[0]}, {uids[-1]}]"
    if uid == 0 and scc["runAsUser"]["type"] == "MustRunAsNonRoot":
        yield "runAsUser: Invalid value: 0: running with the root UID is forbidden"
    selinux = context.get("seLinuxOptions")
    if (
        selinux
        and scc["seLinuxContext"]["type"] == "MustRunAs"
        and selinux != dig(scc, "seLinuxContext.seLinuxOptions")
    ):
        yield "seLinuxOptions: Invalid value: must be the namespace's"
    allowed = {*dig(scc, "allowedCapabilities", []), *dig(scc, "defaultAddCapabilities", [])}
    for capability in dig(context, "capabilities.add", []):
        if not {capability, "*"} & allowed:
            yield f'capabilities.add: Invalid value: "{capability}": capability may not be added'
    if profile := context.get("seccompProfile"):
        names = {"RuntimeDefault": "runtime/default", "Unconfined": "unconfined"}
        name = names.get(profile["type"], f"localhost/{profile.get('localhostProfile')}")
        if not {name, "*"} & set(dig(scc, "seccompProfiles", [])):
            yield f"seccompProfile: Forbidden: {name} is not an allowed seccomp profile"
    if not scc["allowHostPorts"] and any(port.get("hostPort") for port in container.get("ports", [])):
        yield "hostPort: Invalid value: Host ports are not allowed to be used"


def _is_token(volume: Object) -> bool:
    return "projected" in volume and volume["name"].startswith("kube-api-access-")
