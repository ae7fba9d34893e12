"""The objects of one revision: those of a stack without revisions, under names and selectors of its own."""

import copy
from collections.abc import Mapping

from efa_stack.core import manifests, objects, placement, rolling
from efa_stack.core.objects import Json, dig
from efa_stack.core.rollout import keeping
from efa_stack.gpu import driver, labels, pods
from efa_stack.gpu.rollout import names
from efa_stack.gpu.rollout.state import LABELS
from efa_stack.gpu.target import DRIVER, OF_REVISION, PLUGIN, Target

_LONGEST_LABEL = 63
_NO_EVICTION = {"ENABLE_GPU_POD_EVICTION": "false", "ENABLE_AUTO_DRAIN": "false"}
"""With either on, the manager evicts jobs and uncordons the node, whoever cordoned it and even after a failure
(NVIDIA/k8s-driver-manager v0.12.0, cmd/driver-manager/main.go: uninstallDriver and cleanupOnFailure)."""


def wanted_daemon_set(revision: str, target: Target, plain: Json, live: Json | None) -> Json:
    manifest = copy.deepcopy(plain)
    if revision != names.FIRST:
        _rename(manifest, revision)
    return _in_revision(revision, target, manifest, live)


def old_daemon_set(revision: str, target: Target, live: Json) -> Json:
    """Of the settings, only the selection reaches a revision that they no longer want."""
    metadata = live["metadata"]
    manifest = manifests.new(objects.DAEMON_SETS, metadata["name"], metadata["namespace"])
    manifest["spec"] = copy.deepcopy(live["spec"])
    on_pods = dig(live, "spec", "template", "metadata", "labels", default={})
    manifest["metadata"]["labels"] = {key: value for key, value in metadata["labels"].items() if key in on_pods}
    its_own = (labels.RHCOS, *(labels.deploy(part.key) for part in target.parts))
    expressions = [entry for term in placement.node_terms(live) for entry in term.get("matchExpressions", [])]
    required = [*target.requirements(PLUGIN.workload), *(entry for entry in expressions if entry["key"] in its_own)]
    pod = placement.pod_spec(manifest)
    pod["affinity"] = pod.get("affinity", {}) | manifests.node_affinity(required)
    manifest = _in_revision(revision, target, manifest, live)
    return manifest if manifest["spec"] == live["spec"] else rolling.sparing_pods(manifest)


def config_map(revision: str, plain: Json) -> Json:
    return plain | {"metadata": plain["metadata"] | {"name": names.within(revision, plain["metadata"]["name"])}}


def _rename(manifest: Json, revision: str) -> None:
    name, spec = manifest["metadata"]["name"], manifest["spec"]
    manifest["metadata"]["name"] = names.within(revision, name)
    # The end of a name has the hash that tells it from others.
    selector = dict.fromkeys(
        spec["selector"]["matchLabels"], f"{revision}-{name[len(revision) + 1 - _LONGEST_LABEL :]}"
    )
    spec["selector"]["matchLabels"] = selector
    spec["template"]["metadata"]["labels"] |= selector
    for volume in placement.pod_spec(manifest).get("volumes", []):
        if dig(volume, "configMap", "name") in names.CONFIG_MAPS.values():
            volume["configMap"] = volume["configMap"] | {"name": names.within(revision, volume["configMap"]["name"])}


def _in_revision(revision: str, target: Target, manifest: Json, live: Json | None) -> Json:
    """None of this is in a hash, so the pods from before there were revisions stay current and keep their driver."""
    pod = placement.pod_spec(manifest)
    for container in pod.get("initContainers", []):
        for variable in container.get("env", []) if container["name"] == driver.MANAGER else ():
            if variable["name"] in _NO_EVICTION:
                variable["value"] = _NO_EVICTION[variable["name"]]
    if pods.part_of(manifest) is DRIVER:
        on_pods = manifest["spec"]["template"]["metadata"]
        on_pods["annotations"] = on_pods.get("annotations", {}) | {names.NO_EVICTION: "true"}
    own_labels = {OF_REVISION: revision, names.MODE: target.mode}
    manifest["metadata"]["labels"] = manifest["metadata"]["labels"] | own_labels
    return keeping.selecting(manifest, _selector(revision, manifest), live)


def _selector(revision: str, manifest: Json) -> Mapping[str, str]:
    """The toolkit goes with the driver, since it restarts the container runtime as it stops."""
    selector = dict(placement.pod_spec(manifest).get("nodeSelector", {}))
    # The first revision's pods have the mode in their own spec, which the kubelet checks again when it restarts.
    if revision != names.FIRST:
        selector.pop(labels.MODE, None)
    return selector | (LABELS.for_plugin if pods.part_of(manifest) is PLUGIN else LABELS.for_driver)(revision)
