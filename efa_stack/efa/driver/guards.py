"""What stops a change of the driver before any write."""

import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import approval, errors, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.efa.driver import kmm
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot, Usage
from efa_stack.efa.settings import KEY


def faults(driver: KernelDriver, snapshot: DriverSnapshot) -> Iterator[errors.Fault]:
    yield from driver.faults()
    if driver.uses_kmm and snapshot.features is None:
        remedy = f"Install KMM 2.0 or later (docs/prepare-a-cluster.md), or set {KEY}.driver.mode to host."
        yield errors.Fault(
            "Kernel Module Management", f"is not installed, and driver mode {driver.mode} needs it", remedy
        )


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


def reload(change: Change, usage: Usage) -> list[Disturbance]:
    touched = change.touched(usage)
    if not touched:
        return []
    verb = "unloads" if change.planned is None else "loads" if change.is_first else "loads, reloads or unloads"
    effect = f"{verb} the EFA driver on {text.count(len(touched), 'node')} ({text.some(touched)})"
    return [Disturbance(effect, touched, approval.change_id([change.live] if change.live else [], change.planned))]


def switch_to_host(change: Change, usage: Usage) -> None:
    """Pulumi deletes the Module after the readiness check, so this run would be green and leave no driver."""
    if touched := change.touched(usage):
        what = f"mode host would unload our driver from {text.some(touched)}, and only a reboot loads the node's own"
        remedy = "Run `pulumi destroy`, reboot the EFA nodes, then run `pulumi up` in mode host."
        raise errors.Refusal(errors.Fault(f"{KEY}.driver.mode", what, remedy))
