"""The nodes that `efa-stack verify --cordon` has taken out of service, and the way back."""

from collections.abc import Iterable

from efa_stack.core import nodes, text
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.causes import EfaCause


def way_back(name: str) -> str:
    return f"To put it back, run `kubectl uncordon {name}` and `kubectl annotate node {name} {nodes.FAULT_MARK}-`."


def problems(fleet: Iterable[Node]) -> list[Problem]:
    return [
        Problem(
            EfaCause.CORDONED_BY_VERIFY,
            Severity.NOTE,
            f"`efa-stack verify` has cordoned the node: {text.clip(node.fault)}",
            f"Once {node.name} is repaired, test it with `efa-stack verify --all-devices --node {node.name}` and "
            f"--node for three sound nodes of its type. {way_back(node.name)}",
            (node.name,),
            if_strict=Severity.STUCK,
        )
        for node in fleet
        if node.fault
    ]


def lists(fleet: Iterable[Node]) -> dict[str, list[str]]:
    """A problem gives the reason of one node, and this of each."""
    reasons = sorted(f"{node.name}: {text.clip(node.fault)}" for node in fleet if node.fault)
    return {"nodesCordonedByVerify": reasons} if reasons else {}
