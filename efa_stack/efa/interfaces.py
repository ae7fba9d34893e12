"""How many EFA interfaces a node has, against how many it should."""

from collections.abc import Iterable, Iterator
from typing import Literal

from efa_stack.core import text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.core.rollout import settings as node_pools
from efa_stack.efa import hardware, labels
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.target import Target


class Interfaces:
    """For a type whose number AWS does not publish, the best-equipped node of that type stands in."""

    def __init__(self, target: Target, fleet: Iterable[Node]) -> None:
        self._target = target
        self._most_in_fleet: dict[str, int] = {}
        for node in fleet:
            if node.instance_type:
                best = self._most_in_fleet.get(node.instance_type, 0)
                self._most_in_fleet[node.instance_type] = max(best, labels.attached(node))

    def too_few(self, node: Node) -> Problem | None:
        attached, (key, setting) = labels.attached(node), self._setting(node)
        least = self._most(node) if setting == "all" else setting
        if attached >= least:
            return None
        amount = f"{attached} of {least} EFA devices" if setting == "all" else text.count(attached, "EFA device")
        detail = f"{amount} attached, and {key} is {setting}"
        return Problem(EfaCause.TOO_FEW_DEVICES, Severity.FATAL, detail, self._remedy())

    def must_have_efa(self, node: Node) -> bool:
        """A number applies to the nodes that have EFA. `all` goes by the type, so having none is no way round it."""
        return self._setting(node)[1] == "all" and node.instance_type in hardware.USUALLY_WITH_EFA

    def notes(self, node: Node) -> Iterator[Problem]:
        """Yield what is to be said of a node that NFD has scanned."""
        attached, most, (key, setting) = labels.attached(node), self._most(node), self._setting(node)
        if not attached and not self.must_have_efa(node):
            yield self._missing(EfaCause.NO_EFA_ATTACHED, node, f"{node.instance_type} can have EFA, but has none")
        elif self.too_few(node):
            return
        elif attached < most:
            detail = f"{node.instance_type} has {attached} of {most} EFA interfaces"
            yield self._missing(EfaCause.FEWER_ATTACHED, node, detail)
        elif setting == "all" and not hardware.MOST_INTERFACES.get(node.instance_type):
            detail = f"how many interfaces its type takes is not known, so `all` stands for the {most} seen on one"
            remedy = f"To be sure, set {key} to a number."
            yield Problem(Shared.NOT_CHECKED, Severity.NOTE, detail, remedy, (node.name,))

    def _setting(self, node: Node) -> tuple[str, int | Literal["all"]]:
        settings = self._target.settings
        pool = node_pools.pool_of(node, settings.pools)
        if pool and pool.min_devices_per_node:
            return f"minDevicesPerNode of pool {pool.name}", pool.min_devices_per_node
        return "wait.minDevicesPerNode", settings.wait.min_devices_per_node

    def _most(self, node: Node) -> int:
        known = hardware.MOST_INTERFACES.get(node.instance_type)
        return known or self._most_in_fleet.get(node.instance_type) or max(labels.attached(node), 1)

    def _missing(self, cause: EfaCause, node: Node, detail: str) -> Problem:
        return Problem(cause, Severity.NOTE, detail, self._remedy(), (node.name,), if_strict=Severity.FATAL)

    def _remedy(self) -> str:
        if self._target.open_shift:
            return (
                "Interfaces are attached at launch, and OpenShift's Machine API attaches at most one "
                "(networkInterfaceType: EFA). A node with more must be launched from an EC2 launch template."
            )
        return "Interfaces are attached at launch: replace the node with one whose launch template has them."
