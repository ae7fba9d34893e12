"""What stops a run before any write."""

import functools
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import approval, errors, foresight, frozen, placement, pools, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.deployed import Deployed
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.core.pools import MachinePool
from efa_stack.core.report import NodeState, Problem, Severity
from efa_stack.numa import fitness, hand_over, names, topology
from efa_stack.numa.groups import Group
from efa_stack.numa.settings import KEY, NumaSettings
from efa_stack.numa.state import Layout, Publishers, Snapshot

_SAME_OBJECTS = "Both would write the same NodeResourceTopology objects."


def faults(settings: NumaSettings, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield the other publishers that ours would fight, and what is wrong with a CRD that is not ours to write."""
    yield from rival_faults(snapshot.others)
    if snapshot.crd is None and not settings.install_crd:
        what = f"is false, and the cluster has no CRD {topology.CRD_NAME}"
        yield errors.Fault(f"{KEY}.installCrd", what, "Install it first, or remove the key.")
    if snapshot.crd and not snapshot.owns_crd and not topology.serves_exporters(snapshot.crd):
        what = f"does not serve {topology.VERSION}, which the exporter writes"
        yield errors.Fault(f"CustomResourceDefinition {topology.CRD_NAME}", what, "Upgrade it where it came from.")


def rival_faults(others: Publishers) -> Iterator[errors.Fault]:
    for name in others.operators:
        remedy = f"A cluster has one owner. Copy its spec under {KEY}, then delete it and uninstall the operator."
        what = "numaresources-operator manages the exporters on this cluster"
        yield errors.Fault(f"NUMAResourcesOperator {name}", what, remedy)
    for path in others.exporters if not others.operators else ():
        remedy = f"{_SAME_OBJECTS} Remove it, or run {approval.switch_off(KEY)} and `pulumi up`."
        yield errors.Fault(f"DaemonSet {path}", "is another resource topology exporter", remedy)
    for path, shared in others.nfd_updaters.items():
        if shared:
            what = f"is NFD's topology updater, and runs on {text.some(shared)}"
            yield errors.Fault(
                f"DaemonSet {path}", what, f"{_SAME_OBJECTS} Keep it off those nodes, or leave them out."
            )


def foreseen_faults(
    settings: NumaSettings, groups: Sequence[Group], layout: Layout, deployed: Deployed, planned: Mapping[str, Json]
) -> list[errors.Fault]:
    """Return the hand-overs and the wrong policies that this run brings, and is sure to fail on."""
    dropped = [workload for name, workload in deployed.workloads.items() if name not in planned]

    def problem(node: Node, name: str) -> Problem | None:
        holder = next((workload for workload in dropped if node.name in workload.pods), None)
        if not placement.changes_pods(deployed.daemon_sets.get(name), planned[name]):
            return None
        misfits = [fitness.misfit(group, node, layout) for group in groups if group.selects(node)]
        if all(misfit and misfit.severity is Severity.FATAL for misfit in misfits):
            return misfits[0]
        return hand_over.problem(holder, planned[name], node) if holder else None

    states = []
    for node in deployed.nodes:
        successors = [name for name in planned if placement.places(planned[name], node)]
        if successors and node.ready and node.is_linux:
            states.append(NodeState(node.name, problem(node, successors[0])))
    return foresight.faults(KEY, foresight.Forecast(states, settings.wait), None)


def emptying(deployed: Deployed, planned: Mapping[str, Json]) -> list[Disturbance]:
    """Dropping one of several groups is taken as meant, unless a group that selects nothing comes in its place."""

    def selected_by(*daemon_sets: Json) -> list[Node]:
        linux = [node for node in deployed.nodes if node.is_linux]
        return [node for node in linux if any(placement.matches(ours, node) for ours in daemon_sets)]

    after = selected_by(*planned.values())
    staying = {node.name for node in after}
    lost = [node for node in deployed.selected(*deployed.daemon_sets) if node.name not in staying]
    emptied = [
        name.removeprefix(names.EXPORTER)
        for name, ours in planned.items()
        if not selected_by(ours) and (name not in deployed.daemon_sets or deployed.selected(name))
    ]
    change = deployed.change_id([ours["spec"]["template"] for ours in planned.values()])
    if after and emptied:
        return placement.emptying(lost, [], change, noun=f"node for group {text.some(emptied)}")
    return placement.emptying(lost, after, change, noun="NUMA node")


@frozen.dataclass
class Change:
    """The step from our live MachineConfigs to the planned ones, by pool. There are none if the component goes."""

    settings: NumaSettings
    snapshot: Snapshot
    planned: Mapping[str, Json]
    other_disturbances: Sequence[Disturbance] = ()

    @functools.cached_property
    def rebooted(self) -> list[MachinePool]:
        live, by_name = self.snapshot.policies, {}
        for name in sorted({*live, *self.planned}):
            for pool in pools.rebooted_by(live.get(name), self.planned.get(name), self.snapshot.layout.pools):
                by_name[pool.name] = pool
        return list(by_name.values())

    @property
    def can_disturb(self) -> bool:
        return bool(self.rebooted or self.other_disturbances)

    def approve(self, jobs_by_pool: Mapping[str, Sequence[Pod]]) -> list[str]:
        """Refuse unless `allowReboot` names each pool and, under jobs, `allowReload` the change. Return its warning."""
        faults: list[errors.Fault] = []
        warnings: list[str] = []
        settings, off = self.settings, not self.settings.enabled
        with errors.collect(faults):
            pools.guard_reboots(self.rebooted, settings.allow_reboot, f"{KEY}.allowReboot", switching_off=off)
        with errors.collect(faults):
            disturbances = [*self.other_disturbances, *pools.reboots(self.rebooted, jobs_by_pool, self.planned)]
            warnings = approval.approve(
                disturbances, (), settings.allow_reload, devices="devices", key=f"{KEY}.allowReload", switching_off=off
            )
        errors.refuse(faults)
        return warnings


def nothing_to_pause() -> errors.Fault:
    remedy = "Remove it for the first run. Until then, leave the whole key out."
    return errors.Fault(f"{KEY}.paused", "is true, but the cluster has no record of an earlier run", remedy)
