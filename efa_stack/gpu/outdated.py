"""Which driver and toolkit pods lack something that their DaemonSet has. Only a person replaces them."""

from collections.abc import Iterable, Mapping

from efa_stack.core import placement
from efa_stack.core.manifests import CONFIG_HASH, pod_annotation
from efa_stack.core.nodes import Node, Taint
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import PULL_FAILURES, Workload
from efa_stack.gpu.compatibility import tag_of
from efa_stack.gpu.pods import part_of
from efa_stack.gpu.target import PLUGIN

_ANY = "efa-stack/any"


def needs_specs(workloads: Iterable[Workload]) -> bool:
    """Tell whether some pod's template differs in a part that the config's hash leaves out."""
    return any(workload.is_outdated(pod) and not _has_old_config(workload, pod) for workload, pod in _pods(workloads))


def spec_of(raw: Json) -> tuple[str, Json]:
    """Return a pod's name, and those parts."""
    return raw["metadata"]["name"], {key: dig(raw, "spec", key) for key in ("tolerations", "imagePullSecrets")}


def pods(workloads: Iterable[Workload], specs: Mapping[str, Json]) -> list[Pod]:
    """`specs` has, by name, what `spec_of` gives."""
    behind = [
        pod
        for workload, pod in _pods(workloads)
        if _has_old_config(workload, pod)
        or _has_other_image(workload, pod)
        or (pod.name in specs and _lacks_something(placement.pod_spec(workload.daemon_set), pod, specs[pod.name]))
    ]
    return sorted(behind, key=lambda pod: (pod.node, pod.name))


def _pods(workloads: Iterable[Workload]) -> list[tuple[Workload, Pod]]:
    replaced_by_hand = [workload for workload in workloads if part_of(workload.daemon_set or {}) is not PLUGIN]
    return [(workload, pod) for workload in replaced_by_hand for pod in workload.pods.values() if not pod.terminating]


def _has_old_config(workload: Workload, pod: Pod) -> bool:
    return pod.annotations.get(CONFIG_HASH) != pod_annotation(workload.daemon_set, CONFIG_HASH)


def _has_other_image(workload: Workload, pod: Pod) -> bool:
    """A pod that was made while an image was set by hand has the right hashes.

    Only the tags are compared, since a webhook may change a pod's registry, add a digest or add a container.
    """
    if workload.fault() or not (tags := set(map(tag_of, pod.images))) or "" in tags:
        return False
    wanted = {tag_of(container["image"]) for container in placement.pod_spec(workload.daemon_set)["containers"]}
    return not wanted - {""} <= tags


def _lacks_something(wanted: Json, pod: Pod, spec: Json) -> bool:
    # Of the taints, only NoExecute reaches a pod that runs.
    taints = tuple(
        Taint(toleration.get("key") or _ANY, "NoExecute", toleration.get("value") or "")
        for toleration in dig(wanted, "tolerations", default=[])
        if toleration.get("effect") in (None, "", "NoExecute")
    )
    if Node("", taints=taints).untolerated(dig(spec, "tolerations", default=[])):
        return True
    secrets = dig(spec, "imagePullSecrets", default=[])
    absent = [secret for secret in dig(wanted, "imagePullSecrets", default=[]) if secret not in secrets]
    return bool(absent) and pod.reason in PULL_FAILURES
