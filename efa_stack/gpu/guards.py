"""What stops a run before any write."""

import dataclasses
import functools
from collections.abc import Iterable, Iterator, Mapping, Sequence

from efa_stack.core import approval, errors, nfd, nodes, objects, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload
from efa_stack.gpu import labels, pods
from efa_stack.gpu.settings import KEY
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, Target

OPERATOR_REMEDY = f"The two would fight over the driver. Uninstall the operator, or remove {KEY}: EFA works beside it."


def faults(target: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings or the cluster."""
    yield from nfd.faults(snapshot.nfd)
    operated = [objects.describe(each) for each in snapshot.other_daemon_sets if _is_operated(each)]
    for where in snapshot.operator_objects or sorted(operated)[:1]:
        yield errors.Fault(where, "NVIDIA's GPU Operator manages the GPUs of this cluster", OPERATOR_REMEDY)
    if target.mode == "toolkit" and not target.open_shift:
        what = "is toolkit, and only OpenShift has a Driver Toolkit"
        yield errors.Fault(f"{KEY}.driver.mode", what, "Use generic, precompiled or host.")
    if snapshot.release and snapshot.release.version is None:
        what = "has completed no install, so the version to build the driver for is unknown"
        yield errors.Fault("ClusterVersion version", what, "Run again once `oc get clusterversion` shows a version.")
    for part, source in target.sources.items():
        for index, listed in enumerate(source.listed):
            where = f"{KEY}.{part.setting}.targets[{index}]"
            if target.mode == "precompiled" and part is DRIVER and not listed.kernel:
                yield errors.Fault(f"{where}.kernel", "is required in mode precompiled")
            if target.mode == "toolkit" and not listed.rhcos:
                yield errors.Fault(f"{where}.rhcos", "is required in mode toolkit")


def _is_operated(daemon_set: Json) -> bool:
    owners = dig(daemon_set, "metadata", "ownerReferences", default=[])
    return any(owner.get("controller") and owner["apiVersion"].startswith("nvidia.com/") for owner in owners)


@dataclasses.dataclass(frozen=True)
class Change:
    """Our DaemonSets as they are and as they will be."""

    live: Sequence[Json]
    planned: Sequence[Json]
    nodes: Sequence[Node]
    new_labels: Mapping[str, str]
    """What our rule will give the nodes."""

    @functools.cached_property
    def stopped(self) -> set[str]:
        """The nodes that lose a driver or toolkit pod. Of the taints, only NoExecute removes one."""
        return {
            node.name
            for node in self.nodes
            if _placed(self.live, node, "NoExecute") - _placed(self.planned, self._relabelled(node), "NoExecute")
        }

    @functools.cached_property
    def touched(self) -> set[str]:
        """Those, and the nodes that gain one: it clears away whatever driver is loaded, and the jobs with it."""
        effects = ("NoSchedule", "NoExecute")
        return self.stopped | {
            node.name
            for node in self.nodes
            if _placed(self.planned, self._relabelled(node), *effects) - _placed(self.live, node, *effects)
        }

    @property
    def id(self) -> str:
        return approval.change_id(self.live, [each["spec"] for each in self.planned])

    def _relabelled(self, node: Node) -> Node:
        return dataclasses.replace(node, labels={**node.labels, **self.new_labels})


def _placed(daemon_sets: Iterable[Json], node: Node, *effects: str) -> set[tuple[str, str | None]]:
    """Return the pods that belong on the node. The toolkit's DaemonSet outlasts a change of mode; its pod does not."""
    found = set()
    for daemon_set in daemon_sets:
        if pods.part_of(daemon_set) is PLUGIN or not pods.selects(daemon_set, node):
            continue
        tolerations = [*pods.spec_of(daemon_set).get("tolerations", []), *nodes.tolerate_transient_taints()]
        if not any(taint.effect in effects for taint in node.untolerated(tolerations)):
            found.add((daemon_set["metadata"]["name"], node.labels.get(labels.MODE)))
    return found


def reload(change: Change, holders: Iterable[Pod], allowed: bool | str) -> list[str]:
    """Refuse to touch the driver under a job, unless approved. Return the warning that says what is touched."""
    affected = [pod for pod in holders if pod.node in change.touched]
    if not affected and not change.stopped:
        return []
    # An approval under a key that was deleted would switch the component on again, so the message names the setting.
    verb = "(`enabled: false`) stops" if not change.planned else "stops or replaces" if change.stopped else "starts"
    where = f"{text.count(len(change.touched), 'node')} ({text.some(change.touched)})"
    effect = f"{verb} the GPU driver or toolkit on {where}"
    key = f"{KEY}.driver.allowReload"
    return [approval.require(affected, allowed, change=change.id, effect=effect, devices="GPUs", key=key)]


def switch_to_host(target: Target, gpu_nodes: Iterable[Node], ours: Iterable[Workload]) -> None:
    """Our driver runs only where the node has none, so mode host would leave these nodes without one."""
    running: set[str] = set()
    for workload in ours:
        if workload.daemon_set and pods.part_of(workload.daemon_set) is DRIVER:
            running.update(name for name, pod in workload.pods.items() if pod.ready)
    if left := [node.name for node in gpu_nodes if node.name in running and PLUGIN in target.parts_on(node)]:
        what = f"mode host would remove our driver from {text.some(left)}, and the node image has none"
        remedy = "Replace these nodes with ones that have a driver first, or leave them out with nodeSelector."
        raise errors.Refusal(errors.Fault(f"{KEY}.driver.mode", what, remedy))
