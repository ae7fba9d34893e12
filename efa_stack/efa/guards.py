"""What stops a run before any write."""

import collections
import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from efa_stack.core import approval, errors, foresight, nfd, placement, pools, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod, located
from efa_stack.core.report import NodeState
from efa_stack.efa import chain, hardware, labels, tuning
from efa_stack.efa import pools as efa_pools
from efa_stack.efa.dra import guards as dra_guards
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver.kmm import NodeDriver
from efa_stack.efa.interfaces import Interfaces
from efa_stack.efa.neighbours import Neighbours, Rival
from efa_stack.efa.plugin import flavor_of
from efa_stack.efa.settings import KEY, EfaSettings
from efa_stack.efa.state import NodesBefore, Snapshot
from efa_stack.efa.target import DRA, HELD, IBM, RESOURCES, Target
from efa_stack.efa.tuning import Machines

ALLOW_RELOAD = f"{KEY}.driver.allowReload"


def faults(target: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings or missing from the cluster."""
    yield from driver_guards.faults(target.driver, snapshot.driver)
    yield from cluster_faults(target, snapshot)


def cluster_faults(target: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    yield from nfd.faults(snapshot.nfd)
    yield from dra_guards.faults(target, snapshot)
    if target.open_shift and not snapshot.platform.open_shift:
        yield errors.Fault(
            f"{KEY}.openShift", "is true, but the cluster has no SCCs", "Remove the key: it is detected."
        )
    for name in snapshot.operators:
        remedy = "A cluster has one owner. `efa-stack import` prints the config and the commands for a hand-over."
        yield errors.Fault(f"EfaDriver {name}", "ocp-efa-operator manages EFA on this cluster", remedy)


def newcomers(target: Target, fleet: NodesBefore, planned: Json) -> list[Node]:
    """Return the nodes that this run may give our plugin for the first time."""
    # KMM's label comes and goes with no run.
    ignoring = [target.driver.ready_label]
    live = fleet.plugin.daemon_set
    placed = [node for node in fleet.nodes if placement.places(planned, node, ignoring=ignoring)]
    if live:
        return [node for node in placed if not placement.places(live, node, ignoring=ignoring)]
    return [*placed, *(node for node in fleet.unscanned if node.is_linux and not labels.is_auto_mode(node))]


def rival_faults(
    arrivals: Iterable[Node], others: Neighbours, *, may_be_ours: bool, to_dra: bool = False
) -> Iterator[errors.Fault]:
    """`may_be_ours` says that what a node advertises can be left over from a plugin of ours that has just gone.

    Not so between a plugin and DRA, where what is left over must have gone first.
    """
    leftovers = [DRA.resource] if to_dra else RESOURCES
    shared: dict[Rival, list[str]] = collections.defaultdict(list)
    for node in arrivals:
        twin = others.dra_driver_on(node) if to_dra else None
        if rival := twin or others.rival_on(node, ours=leftovers if may_be_ours else ()):
            shared[rival].append(node.name)
    remedy = (
        f"Both would hand out the same devices. Remove it, or keep clear of it with {KEY}.nodeSelector. "
        "A node takes some seconds to show that it has gone."
    )
    for rival, names in shared.items():
        yield errors.Fault(rival.name, f"{rival.does}, and runs on {text.some(names)}", remedy)


def foreseen_faults(target: Target, before: Target | None, fleet: Sequence[Node]) -> list[errors.Fault]:
    """Return why the wait is sure to fail, if this run's settings are what makes it so."""
    return foresight.faults(KEY, _forecast(target, fleet), _forecast(before, fleet) if before else None)


def _forecast(target: Target, fleet: Sequence[Node]) -> foresight.Forecast:
    interfaces, target_of = Interfaces(target, fleet), efa_pools.by_node(target)
    states = [
        NodeState(node.name, interfaces.too_few(node) or chain.missing_image(target_of(node), node))
        for node in fleet
        if node.ready and target.serves(node) and labels.RULE.has_scanned(node)
    ]
    return foresight.Forecast(states, target.settings.wait)


def doubts(target: Target, fleet: NodesBefore) -> Iterator[str]:
    """Warn of what will be fatal if the nodes are as their types suggest, which only the run can find out."""
    served = [node for node in fleet.nodes if target.serves(node)]
    likely = [node for node in fleet.unscanned if node.is_linux and hardware.can_have_efa(node)]
    likely = [node for node in likely if not labels.is_auto_mode(node)]
    for node in likely:
        if problem := chain.missing_image(target, node):
            names = text.some(other.name for other in likely if other.architecture == node.architecture)
            yield f"If EFA is attached to {names}, the run will fail: {problem.detail}. {problem.remedy}"
            break
    mixed = [node.name for node in [*served, *likely] if hardware.has_other_rdma_devices(node)]
    if mixed and target.plugin_image == IBM.image:
        yield (
            f"The ibm plugin also offers RDMA devices that are not EFA, which fails the run. Expect such on "
            f"{text.some(mixed)}, and run `pulumi config set --path {KEY}.devicePlugin.flavor aws`."
        )


def withdrawal(fleet: NodesBefore, planned: Json | None) -> list[Disturbance]:
    """A job whose node has lost the plugin cannot start another pod there."""
    plugin = fleet.plugin
    what, advice = loss_of(plugin.daemon_set)
    losses = placement.withdrawal(plugin.daemon_set, planned, fleet.nodes, plugin.pods, what=what)
    return [dataclasses.replace(loss, advice=advice) for loss in losses]


def loss_of(live: Json | None) -> tuple[str, str]:
    """Return what a node loses with this DaemonSet's pod, and what to know before approving that."""
    if live and flavor_of(live) is DRA:
        return DRA.title, dra_guards.STRANDS_CLAIMS
    return "the EFA plugin", ""


def new_driver_check(fleet: NodesBefore, planned: Json, drivers: Mapping[str, NodeDriver]) -> list[Disturbance]:
    """A plugin that starts to wait for our driver leaves the nodes that are not known to run it."""

    def runs_ours(node: Node) -> bool:
        # With no boot id, KMM's word may be from before a reboot.
        driver = drivers.get(node.name)
        return bool(driver and driver.boot_id and driver.on(node))

    doubtful = {node.name for node in fleet.nodes if node.name in fleet.plugin.pods and not runs_ours(node)}
    effect = f"may take the EFA plugin off {text.nodes(doubtful)}, where KMM does not show our driver to be loaded"
    identity = placement.identity(fleet.plugin.daemon_set, planned)
    return [Disturbance(effect, doubtful, identity, manner="")] if doubtful else []


def emptying(target: Target, fleet: NodesBefore, module: Json | None) -> list[Disturbance]:
    """`module` is the live one, which still shows the selection if the DaemonSet has been deleted."""
    live = fleet.plugin.daemon_set

    def was_selected(node: Node) -> bool:
        by_module = module is not None and node.has(module["spec"]["selector"])
        return by_module or placement.selects(live, node, ignoring=[target.driver.ready_label])

    before = [node for node in fleet.nodes if was_selected(node) and not labels.is_auto_mode(node)]
    after = [node for node in fleet.nodes if target.serves(node)]
    identity = approval.change_id(filter(None, [live, module]), target.node_selector)
    return placement.emptying(before, after, identity, noun="EFA node")


def new_flavor(target: Target, fleet: NodesBefore, planned: Json) -> list[Disturbance]:
    live = fleet.plugin.daemon_set
    renamed = [node for node in fleet.nodes if target.serves(node)]
    old = flavor_of(live) if live else target.other_flavor
    if old is target.flavor:
        old = target.other_flavor
        # An earlier change of flavour may have stopped part of the way, and would now go on.
        renamed = [node for node in fleet.plugin.behind(renamed) if node.advertises(old.resource)]
    return _renaming(target, old.resource, {node.name for node in renamed}, placement.identity(live, planned))


def first_plugin(target: Target, fleet: NodesBefore, holders: Iterable[Pod]) -> list[Disturbance]:
    """Like `new_flavor` with no DaemonSet of ours: jobs outlive the plugin that gave them their devices."""
    served = {node.name for node in fleet.nodes if target.serves(node)}
    served |= {node.name for node in fleet.unscanned if not labels.is_auto_mode(node)}
    others = set(HELD) - {target.flavor.resource}
    jobs = [pod for pod in holders if pod.node in served and others & pod.devices]
    old = " or ".join(name for name in sorted(others) if any(name in pod.devices for pod in jobs))
    # With no object to date it by, only its jobs tell this change from a later one.
    return _renaming(target, old, {pod.node for pod in jobs}, [target.flavor.name, located(jobs)])


def _renaming(target: Target, old: str, names: Collection[str], identity: object) -> list[Disturbance]:
    return [placement.renaming(names, identity, old=old, new=target.flavor.resource)] if names else []


def allow_reboots(settings: EfaSettings, machines: Machines, planned: Json | None) -> None:
    """Refuse unless `tuning.allowReboot` names each pool that reboots."""
    faults: list[errors.Fault] = []
    with errors.collect(faults):
        pools.guard_reboots(machines.rebooted_by(planned), settings.tuning.allow_reboot, f"{KEY}.tuning.allowReboot")
    if faults and tuning.inherits_other_limits(machines, planned):
        what = "must be written again, because the pool's other default_ulimits are not those that it keeps"
        faults.append(errors.Fault(f"{KEY}.tuning.lockedMemory", what))
    errors.refuse(faults)


def approve(disturbances: Sequence[Disturbance], holders: Iterable[Pod], allowed: bool | str) -> list[str]:
    return approval.approve(disturbances, holders, allowed, devices="EFA devices", key=ALLOW_RELOAD)
