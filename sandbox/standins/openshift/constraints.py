"""SecurityContextConstraints themselves: the stock ones, defaulting, validation and order."""

from sandbox.api import Object
from sandbox.crds.openshift import SCC_LISTS, SCC_SWITCHES
from sandbox.standins.objects import dig
from sandbox.standins.webhooks import RefusedError

_PLAIN_VOLUMES = {"configMap", "downwardAPI", "emptyDir", "projected", "secret"}
_STRATEGY_SCORES = {"RunAsAny": 40_000, "MustRunAsNonRoot": 30_000, "MustRunAsRange": 20_000, "MustRunAs": 10_000}
_ANY = {"type": "RunAsAny"}
_RESTRICTED: Object = {
    "runAsUser": {"type": "MustRunAsRange"},
    "seLinuxContext": {"type": "MustRunAs"},
    "volumes": [*_PLAIN_VOLUMES, "csi", "ephemeral", "persistentVolumeClaim"],
}
_RESTRICTED_V2: Object = {
    **_RESTRICTED,
    "allowPrivilegeEscalation": False,
    "allowedCapabilities": ["NET_BIND_SERVICE"],
    "requiredDropCapabilities": ["ALL"],
    "seccompProfiles": ["runtime/default"],
}
_STOCK: dict[str, Object] = {
    "restricted-v2": {**_RESTRICTED_V2, "groups": ["system:authenticated"]},
    "nonroot-v2": {**_RESTRICTED_V2, "runAsUser": {"type": "MustRunAsNonRoot"}},
    "hostnetwork-v2": {**_RESTRICTED_V2, "allowHostNetwork": True, "allowHostPorts": True},
    "anyuid": {**_RESTRICTED, "runAsUser": _ANY, "priority": 10, "requiredDropCapabilities": ["MKNOD"]},
    "hostmount-anyuid": {**_RESTRICTED, "runAsUser": _ANY, "allowHostDirVolumePlugin": True},
    "privileged": {
        **dict.fromkeys(SCC_SWITCHES, True),
        "readOnlyRootFilesystem": False,
        "runAsUser": _ANY,
        "seLinuxContext": _ANY,
        **{field: ["*"] for field in ("allowedCapabilities", "allowedUnsafeSysctls", "seccompProfiles", "volumes")},
    },
}


def stock_objects() -> list[Object]:
    """Each stock SCC, and the ClusterRole that grants it."""
    manifests = []
    for name, fields in _STOCK.items():
        header = {"apiVersion": "security.openshift.io/v1", "kind": "SecurityContextConstraints"}
        manifests.append(checked({**header, "metadata": {"name": name}, **fields}))
        rule = {"apiGroups": ["security.openshift.io"], "resources": ["securitycontextconstraints"], "verbs": ["use"]}
        manifests.append(
            {
                "apiVersion": "rbac.authorization.k8s.io/v1",
                "kind": "ClusterRole",
                "metadata": {"name": f"system:openshift:scc:{name}"},
                "rules": [{**rule, "resourceNames": [name]}],
            }
        )
    return manifests


def checked(scc: Object) -> Object:
    """The SCC as OpenShift stores it."""
    defaults: Object = {
        **dict.fromkeys(SCC_SWITCHES, False),
        **dict.fromkeys((*SCC_LISTS, "priority")),
        "allowPrivilegeEscalation": True,
        "fsGroup": _ANY,
        "supplementalGroups": _ANY,
        "users": [],
        "groups": [],
    }
    scc = defaults | {field: value for field, value in scc.items() if value is not None}
    volumes = {"*"} if scc["volumes"] is None else set(scc["volumes"])
    if not scc["allowHostDirVolumePlugin"]:
        volumes = (set(_RESTRICTED["volumes"]) if "*" in volumes else volumes) - {"hostPath"}
    elif "*" not in volumes:
        volumes.add("hostPath")
    scc["volumes"] = sorted(volumes) or ["none"]
    if fault := _first_fault(scc):
        raise RefusedError(f'SecurityContextConstraints "{scc["metadata"].get("name")}" is invalid: {fault}')
    return scc


def _first_fault(scc: Object) -> str | None:
    allowed, dropped = set(scc["allowedCapabilities"] or []), set(scc["requiredDropCapabilities"] or [])
    granted = allowed | set(scc["defaultAddCapabilities"] or [])
    sysctls = dig(scc, "allowedUnsafeSysctls", [])
    faults = {
        "priority: cannot be negative": (scc["priority"] or 0) < 0,
        "runAsUser.type: invalid strategy type": dig(scc, "runAsUser.type") not in _STRATEGY_SCORES,
        "seLinuxContext.type: invalid strategy type": dig(scc, "seLinuxContext.type") not in ("RunAsAny", "MustRunAs"),
        "requiredDropCapabilities: a capability is also allowed or added": granted & dropped,
        "requiredDropCapabilities: must be empty when all capabilities are allowed": "*" in allowed and dropped,
        "volumes: none must stand alone": "none" in scc["volumes"] and len(scc["volumes"]) > 1,
        "allowedUnsafeSysctls: * must stand alone": "*" in sysctls and len(sysctls) > 1,
    }
    return next((message for message, applies in faults.items() if applies), None)


def precedence(scc: Object) -> tuple[int, int, str]:
    """Sorts the highest priority first, then the most restrictive."""
    volumes = set(scc["volumes"])
    score = 1_600_000 * scc["allowPrivilegedContainer"] + 800_000 * scc["allowHostPorts"]
    score += 400_000 * scc["allowHostNetwork"]
    score += 200_000 if volumes & {"hostPath", "*"} else 100_000 * bool(volumes - _PLAIN_VOLUMES - {"none"})
    score += _STRATEGY_SCORES[scc["runAsUser"]["type"]] + _STRATEGY_SCORES[scc["seLinuxContext"]["type"]]
    allowed, dropped = dig(scc, "allowedCapabilities", []), dig(scc, "requiredDropCapabilities", [])
    capabilities = 5_000 + 300 * len(dig(scc, "defaultAddCapabilities", []))
    capabilities += 4_000 if "*" in allowed else 10 * len(allowed)
    capabilities -= 3_000 if "ALL" in dropped else 50 * len(dropped)
    return -dig(scc, "priority", 0), score + min(max(capabilities, 0), 9_999), scc["metadata"]["name"]
