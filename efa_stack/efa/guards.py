"""What stops a run before any write."""

import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import approval, errors, nfd, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.efa import kmm
from efa_stack.efa.settings import KEY
from efa_stack.efa.state import Snapshot, Usage
from efa_stack.efa.target import Target

_ALLOW_RELOAD = f"{KEY}.driver.allowReload"


def faults(target: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings or missing from the cluster."""
    yield from target.faults()
    yield from nfd.faults(snapshot.nfd)
    if target.open_shift and not snapshot.platform.open_shift:
        yield errors.Fault(
            f"{KEY}.openShift", "is true, but the cluster has no SCCs", "Remove the key: it is detected."
        )
    if target.uses_kmm and snapshot.kmm is None:
        remedy = f"Install KMM 2.0 or later (docs/prepare-a-cluster.md), or set {KEY}.driver.mode to host."
        yield errors.Fault(
            "Kernel Module Management", f"is not installed, and driver mode {target.mode} needs it", remedy
        )
    for name in snapshot.operators:
        remedy = "A cluster has one owner. `efa-stack import` prints the config and the commands for a hand-over."
        yield errors.Fault(f"EfaDriver {name}", "ocp-efa-operator manages EFA on this cluster", remedy)
    for daemon_set in sorted(set(snapshot.other_plugins.values())) if not snapshot.operators else ():
        shared = text.some(node for node, other in snapshot.other_plugins.items() if other == daemon_set)
        remedy = f"Two plugins would hand out the same devices. Remove it, or keep clear of it with {KEY}.nodeSelector."
        yield errors.Fault(f"DaemonSet {daemon_set}", f"is another EFA device plugin, and runs on {shared}", remedy)


@dataclasses.dataclass(frozen=True)
class Change:
    """A Module as it is and as it will be. Either may be absent."""

    live: Json | None
    planned: Json | None
    nodes: Sequence[Node]

    def candidates(self) -> list[Node]:
        """Return the nodes for which KMM is told something new."""
        live, planned = dig(self.live, "spec"), dig(self.planned, "spec")
        # A new trigger retries a failed build, and so sets off the reload that the failure held up.
        retried = dig(live, kmm.TRIGGER) != dig(planned, kmm.TRIGGER)
        return [node for node in self.nodes if retried or kmm.load_for(live, node) != kmm.load_for(planned, node)]

    @property
    def is_first(self) -> bool:
        return self.live is None and self.planned is not None

    @property
    def matters(self) -> bool:
        return self.is_first or bool(self.candidates())

    def touched(self, usage: Usage) -> set[str]:
        """Return the nodes where a driver will be loaded, reloaded or unloaded."""
        planned = dig(self.planned, "spec")
        return {
            node.name
            for node in self.candidates()
            if kmm.load_for(planned, node) != usage.drivers.get(node.name, kmm.NodeDriver()).on(node)
        } | (usage.unscanned if self.is_first else set())

    @property
    def id(self) -> str:
        return approval.change_id([self.live] if self.live else [], self.planned)


def reload(change: Change, usage: Usage, allowed: bool | str) -> list[str]:
    """Refuse to touch the driver under a job, unless approved. Return the warning that says what is touched."""
    touched = change.touched(usage)
    if not touched:
        return []
    verb = "unloads" if change.planned is None else "loads" if change.is_first else "loads, reloads or unloads"
    effect = f"{verb} the EFA driver on {text.count(len(touched), 'node')} ({text.some(touched)})"
    holders = [pod for pod in usage.holders if pod.node in touched]
    return [
        approval.require(holders, allowed, change=change.id, effect=effect, devices="EFA devices", key=_ALLOW_RELOAD)
    ]


def switch_to_host(change: Change, usage: Usage) -> None:
    """Pulumi deletes the Module after the readiness check, so this run would be green and leave no driver."""
    if touched := change.touched(usage):
        what = f"mode host would unload our driver from {text.some(touched)}, and only a reboot loads the node's own"
        remedy = "Run `pulumi destroy`, reboot the EFA nodes, then run `pulumi up` in mode host."
        raise errors.Refusal(errors.Fault(f"{KEY}.driver.mode", what, remedy))
