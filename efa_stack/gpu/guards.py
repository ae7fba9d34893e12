"""What stops a run before any write."""

import dataclasses
import functools
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import approval, errors, foresight, frozen, nfd, objects, placement, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.deployed import Deployed
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod, located
from efa_stack.core.report import NodeState
from efa_stack.gpu import eviction, fitness, labels, pods, third_edition
from efa_stack.gpu.settings import KEY
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, OF_REVISION, PLUGIN, TOOLKIT, Target

OPERATOR_REMEDY = (
    f"The two would fight over the driver. Uninstall the operator, or run {approval.switch_off(KEY)} and `pulumi up`: "
    "EFA works beside it."
)


def faults(target: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings or the cluster."""
    yield from nfd.faults(snapshot.nfd)
    operated = map(objects.describe, filter(_is_operated, snapshot.other_daemon_sets))
    for where in snapshot.operator_objects or sorted(operated)[:1]:
        yield errors.Fault(where, "NVIDIA's GPU Operator manages the GPUs of this cluster", OPERATOR_REMEDY)
    if target.mode == "toolkit" and not target.open_shift:
        what = "is toolkit, and only OpenShift has a Driver Toolkit"
        yield errors.Fault(f"{KEY}.driver.mode", what, "Use generic, precompiled or host.")
    if target.gdrcopy and target.mode == "precompiled":
        what = "is compiled against the driver's source, which a precompiled image lacks"
        yield errors.Fault(f"{KEY}.gdrcopy", what, "Use driver.mode generic or toolkit, or switch it off.")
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


def foreseen_faults(
    target: Target, before: Target | None, snapshot: Snapshot, planned: Mapping[str, Json]
) -> list[errors.Fault]:
    """Return why the wait is sure to fail, if this run is what makes it so."""

    def forecast(wanted: Target, daemon_sets: Mapping[str, Json]) -> foresight.Forecast:
        states = [
            NodeState(node.name, next(fitness.misfits(wanted, node, daemon_sets.get(TOOLKIT.name)), None))
            for node in snapshot.nodes
            if node.ready and wanted.parts_on(node)
        ]
        return foresight.Forecast(states, wanted.settings.wait)

    return foresight.faults(KEY, forecast(target, planned), forecast(before, snapshot.daemon_sets) if before else None)


def host_mode_faults(target: Target, deployed: Deployed) -> Iterator[errors.Fault]:
    """Our driver runs only where the node has none, so mode host would leave these nodes without one."""
    if target.mode != "host":
        return
    running: set[str] = set()
    for name, daemon_set in deployed.daemon_sets.items():
        if pods.part_of(daemon_set) is DRIVER:
            running.update(node for node, pod in deployed.pods(name).items() if pod.ready)
    if left := [node.name for node in deployed.nodes if node.name in running and PLUGIN in target.parts_on(node)]:
        what = f"mode host would remove our driver from {text.some(left)}, and the node image has none"
        remedy = "Replace these nodes with ones that have a driver first, or leave them out with nodeSelector."
        yield errors.Fault(f"{KEY}.driver.mode", what, remedy)


@frozen.dataclass
class Change:
    """The step from our live DaemonSets to the planned ones, of which there are none if the component goes."""

    target: Target
    deployed: Deployed
    planned: Mapping[str, Json]

    @functools.cached_property
    def stopped(self) -> set[str]:
        """The nodes that lose a driver or toolkit pod. Of the taints, only NoExecute removes one."""
        return {
            node.name
            for node, later in self._nodes
            if _placed(self._live, node, "NoExecute") - _placed(self.planned, later, "NoExecute")
        }

    @functools.cached_property
    def touched(self) -> set[str]:
        """Those, and the nodes that gain one: it clears away whatever driver is loaded, and the jobs with it."""
        return self.stopped | self._gaining(self.planned)

    @property
    def can_disturb(self) -> bool:
        return bool(self.touched or self._of_the_plugin or self._emptying)

    def approve(self, holders: Sequence[Pod]) -> list[str]:
        """Refuse to disturb a job unless approved. Return the warning that says what the change does."""
        return approval.approve(
            [*self._emptying, *self.on_nodes(holders)],
            holders,
            self.target.settings.driver.allow_reload,
            devices="GPUs",
            key=f"{KEY}.driver.allowReload",
            switching_off=not self.planned,
        )

    def on_nodes(self, holders: Sequence[Pod]) -> list[Disturbance]:
        return [*self._of_the_driver(holders), *self._of_the_plugin]

    @property
    def _live(self) -> Mapping[str, Json]:
        return self.deployed.daemon_sets

    @functools.cached_property
    def _nodes(self) -> list[tuple[Node, Node]]:
        """Each as it is, and with the labels that this run gives it."""
        return [(node, self.target.relabelled(node)) for node in self.deployed.nodes]

    def _of_the_driver(self, holders: Sequence[Pod]) -> list[Disturbance]:
        if not (self.stopped or any(pod.node in self.touched for pod in holders)):
            return []
        if not self.planned:
            verb = "stops"
        elif self.stopped:
            verb = "stops or replaces"
        else:
            verb = "starts"
        effect = f"{verb} the GPU driver or toolkit on {text.nodes(self.touched)}"
        identity = [daemon_set["spec"]["template"] for daemon_set in self.planned.values()]
        if not any(placement.changes_pods(live, self.planned.get(name)) for name, live in self._live.items()):
            # With no change of a live object to date it by, only its jobs tell this change from a later one.
            identity.append(located(pod for pod in holders if pod.node in self.touched))
        has_revisions = any(dig(planned, "metadata", "labels", OF_REVISION) for planned in self.planned.values())
        advice = eviction.advice(holders, self._given_a_driver, is_on=not has_revisions)
        return [Disturbance(effect, self.touched, self.deployed.change_id(identity), advice=advice)]

    @property
    def _given_a_driver(self) -> set[str]:
        drivers = {name: planned for name, planned in self.planned.items() if pods.part_of(planned) is DRIVER}
        return self._gaining(drivers)

    def _gaining(self, planned: Mapping[str, Json]) -> set[str]:
        effects = ("NoSchedule", "NoExecute")
        return {
            node.name
            for node, later in self._nodes
            if _placed(planned, later, *effects) - _placed(self._live, node, *effects)
        }

    @functools.cached_property
    def _of_the_plugin(self) -> list[Disturbance]:
        """A job whose node has lost the plugin cannot start another pod there."""
        relabelled = dataclasses.replace(self.deployed, nodes=[later for _, later in self._nodes])
        withdrawal = relabelled.withdrawal(PLUGIN.name, self.planned, what="the GPU plugin")
        return [*withdrawal, *third_edition.taking_up(self.deployed, self.planned)]

    @functools.cached_property
    def _emptying(self) -> list[Disturbance]:
        if not self.planned:
            return []
        after = [node for node in self.deployed.nodes if self.target.parts_on(node)]
        change = self.deployed.change_id(self.planned[PLUGIN.name]["spec"]["template"])
        return placement.emptying(self.deployed.selected(*self._live), after, change, noun="GPU node")


def _placed(daemon_sets: Mapping[str, Json], node: Node, *effects: str) -> set[tuple[str, str | None]]:
    """Return the pods that belong on the node. The toolkit's DaemonSet outlasts a change of mode; its pod does not."""
    placed = set()
    for name, daemon_set in daemon_sets.items():
        if pods.part_of(daemon_set) is PLUGIN or not placement.matches(daemon_set, node):
            continue
        if not any(taint.effect in effects for taint in node.untolerated(placement.tolerations(daemon_set))):
            placed.add((name, node.labels.get(labels.MODE)))
    return placed
