"""Builders for the kinds of object that several components declare."""

from collections.abc import Iterable, Mapping, Sequence

from efa_stack.core import objects
from efa_stack.core.objects import Api, Json

POD = "efa-stack/pod"
"""The label by which a DaemonSet of EFA or the GPUs selects its pods."""
COMPONENT = "app.kubernetes.io/component"
TEMPLATE_HASH = "efa-stack/template"
"""A pod annotation that tells a pod of the current template from an older one."""
CONFIG_HASH = "efa-stack/config"
"""A pod annotation for a program that reads its config once, at start: it changes when the config does."""
REQUIRED_SCC = "openshift.io/required-scc"
PRIVILEGED_SCC_ROLE = "system:openshift:scc:privileged"
DEVICE_PLUGINS = "/var/lib/kubelet/device-plugins"


def new(api: Api, name: str, namespace: str | None = None, **fields: object) -> Json:
    metadata = {"name": name, "namespace": namespace} if api.namespaced else {"name": name}
    return {"apiVersion": api.api_version, "kind": api.kind, "metadata": metadata, **fields}


def annotated(manifest: Json, annotations: Mapping[str, str]) -> Json:
    merged = {**objects.dig(manifest, "metadata", "annotations", default={}), **annotations}
    return manifest | {"metadata": manifest["metadata"] | {"annotations": merged}}


def namespace(name: str) -> Json:
    manifest = new(objects.NAMESPACES, name)
    # Drivers and device plugins need host paths and privileged containers.
    modes = ("enforce", "audit", "warn")
    manifest["metadata"]["labels"] = {f"pod-security.kubernetes.io/{mode}": "privileged" for mode in modes}
    return manifest


def config_map(name: str, namespace: str, data: Mapping[str, object]) -> Json:
    return new(objects.CONFIG_MAPS, name, namespace, data=dict(data))


def service_account(name: str, namespace: str) -> Json:
    return new(objects.SERVICE_ACCOUNTS, name, namespace)


def rule(api: Api, *verbs: str, subresource: str = "", names: Sequence[str] = ()) -> Json:
    """Return one rule of a Role or ClusterRole."""
    resource = f"{api.plural}/{subresource}" if subresource else api.plural
    return objects.compact(
        {"apiGroups": [api.group], "resources": [resource], "resourceNames": list(names), "verbs": list(verbs)}
    )


def binding(api: Api, name: str, namespace: str, *, role_kind: str, role: str, account: str) -> Json:
    """Return a RoleBinding or ClusterRoleBinding for a service account in `namespace`."""
    return new(
        api,
        name,
        namespace,
        roleRef={"apiGroup": api.group, "kind": role_kind, "name": role},
        subjects=[{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
    )


def privileged_grant(account: str, namespace: str) -> Json:
    """Return the RoleBinding that lets an account's pods use OpenShift's stock `privileged` SCC."""
    name = f"{account}-privileged"
    return binding(
        objects.ROLE_BINDINGS, name, namespace, role_kind="ClusterRole", role=PRIVILEGED_SCC_ROLE, account=account
    )


def scc(name: str, namespace: str, account: str, *, volumes: Iterable[str], **overrides: object) -> Json:
    """Return an SCC for one account, which allows the given volumes and whatever `overrides` switches on.

    Every field that OpenShift would fill in is written out, and `volumes` is sorted as OpenShift sorts it. Otherwise
    the stored object would differ from ours on every run.
    """
    kinds = sorted(set(volumes))
    fields: Json = {
        "allowHostDirVolumePlugin": "hostPath" in kinds or "*" in kinds,
        "allowHostIPC": False,
        "allowHostNetwork": False,
        "allowHostPID": False,
        "allowHostPorts": False,
        "allowPrivilegeEscalation": False,
        "allowPrivilegedContainer": False,
        "allowedCapabilities": [],
        "defaultAddCapabilities": [],
        "requiredDropCapabilities": [],
        "readOnlyRootFilesystem": False,
        # With a priority it would capture the pods that cluster admins create.
        "priority": 0,
        "runAsUser": {"type": "RunAsAny"},
        "seLinuxContext": {"type": "RunAsAny"},
        "fsGroup": {"type": "RunAsAny"},
        "supplementalGroups": {"type": "RunAsAny"},
        "users": [f"system:serviceaccount:{namespace}:{account}"],
        "groups": [],
        "volumes": kinds,
    }
    return new(objects.SCCS, name) | fields | overrides


def daemon_set(
    name: str,
    namespace: str,
    *,
    selector: Mapping[str, str],
    pod: Json,
    strategy: Json,
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
) -> Json:
    """Return a DaemonSet. `labels` and `annotations` go on its pods, and `pod` is their spec."""
    metadata: Json = {"labels": {**(labels or {}), **selector}, "annotations": dict(annotations or {})}
    template = {"metadata": metadata, "spec": objects.compact(pod)}
    metadata["annotations"][TEMPLATE_HASH] = objects.digest(template)
    spec = {
        "selector": {"matchLabels": dict(selector)},
        "updateStrategy": strategy,
        "template": template,
    }
    return new(objects.DAEMON_SETS, name, namespace, spec=spec)


def pod_annotation(daemon_set: Json | None, key: str) -> str | None:
    """Return an annotation that a DaemonSet gives its new pods."""
    value: str | None = objects.dig(daemon_set, "spec", "template", "metadata", "annotations", key)
    return value


def template_hash(daemon_set: Json | None) -> str | None:
    return pod_annotation(daemon_set, TEMPLATE_HASH)


def rolling(max_unavailable: int | str = "100%") -> Json:
    """Return an update strategy. Dead nodes use up any allowance below 100%, so such a one needs `core.rolling`."""
    return {"type": "RollingUpdate", "rollingUpdate": {"maxUnavailable": max_unavailable}}


def host_path(name: str, path: str, kind: str | None = None) -> Json:
    return {"name": name, "hostPath": objects.compact({"path": path, "type": kind})}


def mount(name: str, path: str, *, read_only: bool = False, propagation: str | None = None) -> Json:
    fields = {"name": name, "mountPath": path, "readOnly": read_only or None, "mountPropagation": propagation}
    return objects.compact(fields)


def env(values: Mapping[str, str], **field_paths: str) -> list[Json]:
    """Return a container's `env`: fixed values, then values from the pod's own fields."""
    fixed = [{"name": name, "value": value} if value else {"name": name} for name, value in values.items()]
    own = [{"name": name, "valueFrom": {"fieldRef": {"fieldPath": path}}} for name, path in field_paths.items()]
    return [*fixed, *own]


def references(names: Iterable[str]) -> list[Json]:
    return [{"name": name} for name in names]


def node_affinity(expressions: Sequence[Json]) -> Json:
    """Return an `affinity` that requires all the expressions of a node."""
    required = {"nodeSelectorTerms": [{"matchExpressions": list(expressions)}]}
    return {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}} if expressions else {}


def apart_from(pods: Json) -> Json:
    """Return an `affinity` by which the scheduler lets no pod that the LabelSelector picks share the node.

    It covers the pod's own namespace, and holds whichever of the two comes first.
    """
    term = {"labelSelector": pods, "topologyKey": "kubernetes.io/hostname"}
    return {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}}
