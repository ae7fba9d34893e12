"""What stops a run before any write."""

from collections.abc import Collection, Iterable, Iterator, Sequence

from efa_stack.core import approval, errors, nfd, placement, pools, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod, located
from efa_stack.efa import labels
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.plugin import flavor_of
from efa_stack.efa.settings import KEY, EfaSettings
from efa_stack.efa.state import Fleet, Snapshot
from efa_stack.efa.target import Target
from efa_stack.efa.tuning import Machines

ALLOW_RELOAD = f"{KEY}.driver.allowReload"


def faults(target: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings or missing from the cluster."""
    yield from driver_guards.faults(target.driver, snapshot.driver)
    yield from nfd.faults(snapshot.nfd)
    if target.open_shift and not snapshot.platform.open_shift:
        yield errors.Fault(
            f"{KEY}.openShift", "is true, but the cluster has no SCCs", "Remove the key: it is detected."
        )
    for name in snapshot.operators:
        remedy = "A cluster has one owner. `efa-stack import` prints the config and the commands for a hand-over."
        yield errors.Fault(f"EfaDriver {name}", "ocp-efa-operator manages EFA on this cluster", remedy)
    for daemon_set in sorted(set(snapshot.other_plugins.values())) if not snapshot.operators else ():
        shared = text.some(node for node, other in snapshot.other_plugins.items() if other == daemon_set)
        remedy = f"Two plugins would hand out the same devices. Remove it, or keep clear of it with {KEY}.nodeSelector."
        yield errors.Fault(f"DaemonSet {daemon_set}", f"is another EFA device plugin, and runs on {shared}", remedy)


def withdrawal(fleet: Fleet, planned: Json | None) -> list[Disturbance]:
    """A job whose node has lost the plugin cannot start another pod there."""
    plugin = fleet.plugin
    return placement.withdrawal(plugin.daemon_set, planned, fleet.nodes, plugin.pods, what="the EFA plugin")


def emptying(target: Target, fleet: Fleet, module: Json | None) -> list[Disturbance]:
    """`module` is the live one, which still shows the selection if the DaemonSet has been deleted."""
    live = fleet.plugin.daemon_set

    def was_selected(node: Node) -> bool:
        by_module = module is not None and node.has(module["spec"]["selector"])
        return by_module or placement.selects(live, node, ignoring=[target.driver.ready_label])

    before = [node for node in fleet.nodes if was_selected(node) and not labels.is_auto_mode(node)]
    after = [node for node in fleet.nodes if target.serves(node)]
    identity = approval.change_id(filter(None, [live, module]), target.node_selector)
    return placement.emptying(before, after, identity, noun="EFA node")


def new_flavor(target: Target, fleet: Fleet, planned: Json) -> list[Disturbance]:
    """The kubelet counts each resource name apart, so under a new one it grants again the devices that jobs hold."""
    live = fleet.plugin.daemon_set
    renamed = [node for node in fleet.nodes if target.serves(node)]
    if live and flavor_of(live) is target.flavor:
        # An earlier change of flavour may have stopped part of the way, and would now go on.
        renamed = [node for node in fleet.plugin.behind(renamed) if node.advertises(target.other_flavor.resource)]
    return _renaming(target, {node.name for node in renamed}, placement.identity(live, planned))


def first_plugin(target: Target, fleet: Fleet, holders: Iterable[Pod]) -> list[Disturbance]:
    """Like `new_flavor` with no DaemonSet of ours: jobs outlive the plugin that gave them their devices."""
    served = {node.name for node in fleet.nodes if target.serves(node)}
    served |= {node.name for node in fleet.unscanned if not labels.is_auto_mode(node)}
    jobs = [pod for pod in holders if pod.node in served and target.other_flavor.resource in pod.devices]
    # With no object to date it by, only its jobs tell this change from a later one.
    return _renaming(target, {pod.node for pod in jobs}, [target.flavor.name, located(jobs)])


def _renaming(target: Target, names: Collection[str], identity: object) -> list[Disturbance]:
    if not names:
        return []
    old, new = target.other_flavor.resource, target.flavor.resource
    effect = f"offers the devices of {text.count(len(names), 'node')} ({text.some(names)}) as {new} in place of {old}"
    advice = (
        f"Workloads must change their requests to {new}. "
        f"A device that a pod holds as {old} can be granted a second time under the new name."
    )
    return [Disturbance(effect, names, identity, manner="", advice=advice)]


def allow_reboots(settings: EfaSettings, machines: Machines, planned: Json | None) -> None:
    """Refuse unless `tuning.allowReboot` names each pool that reboots."""
    pools.guard_reboots(machines.rebooted_by(planned), settings.tuning.allow_reboot, f"{KEY}.tuning.allowReboot")


def approve(disturbances: Sequence[Disturbance], holders: Iterable[Pod], allowed: bool | str) -> list[str]:
    return approval.approve(disturbances, holders, allowed, devices="EFA devices", key=ALLOW_RELOAD)
