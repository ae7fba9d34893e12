"""What a diagnosis finds, and the one rule that turns the state of each node into a verdict."""

import dataclasses
import enum
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from efa_stack.core import text
from efa_stack.core.causes import Cause, Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json

MAX_LISTED = 12
"""The most entries of a list in an output or a message."""
STUCK_SECONDS = 120
"""How long a problem that rarely heals, or an API server that does not answer, is given."""


class Status(enum.StrEnum):
    READY = "Ready"
    PENDING = "Pending"
    NO_DEVICES = "NoDevices"


class Severity(enum.IntEnum):
    NOTE = 0
    """Worth knowing; holds nothing back."""
    WAITING = 1
    """Heals with time."""
    STUCK = 2
    """Needs a person unless it passes soon, as it does while rights or credentials spread."""
    FATAL = 3
    """Cannot heal, and ends a wait at once."""


@dataclasses.dataclass(frozen=True)
class Problem:
    cause: Cause
    severity: Severity
    detail: str
    remedy: str
    nodes: tuple[str, ...] = ()

    def __str__(self) -> str:
        where = f" on {text.count(len(self.nodes), 'node')} ({text.some(self.nodes)})" if self.nodes else ""
        return f"{self.cause}{where}: {self.detail}\n    {self.remedy}"

    def output(self, *, every_node: bool = False) -> Json:
        return {
            "cause": str(self.cause),
            "detail": self.detail,
            "remedy": self.remedy,
            "count": len(self.nodes),
            "nodes": list(self.nodes if every_node else self.nodes[: text.SAMPLE_SIZE]),
        }


@dataclasses.dataclass(frozen=True)
class NodeState:
    name: str
    problem: Problem | None = None
    """The first broken link. A node whose problem is a mere note is reported and not counted."""
    facts: Mapping[str, str | int] = dataclasses.field(default_factory=dict)
    """Its columns in `efa-stack status`."""


@dataclasses.dataclass(frozen=True)
class Report:
    status: Status
    summary: str
    problems: tuple[Problem, ...] = ()
    outlook: Severity = Severity.WAITING
    """While pending: whether waiting can help."""
    nodes: tuple[NodeState, ...] = ()
    outputs: Json = dataclasses.field(default_factory=dict)
    """The component's outputs besides `status` and `problems`."""
    lists: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """Further lists for `efa-stack status`, by their key in its JSON."""
    found: Any = None
    """What a gate hands to the objects behind it."""

    @property
    def pending(self) -> bool:
        return self.status is Status.PENDING

    @property
    def ready_nodes(self) -> int:
        return sum(state.problem is None for state in self.nodes)

    def progress(self) -> str:
        """Return one line on what is holding things back."""
        for problem in self.problems:
            if problem.severity > Severity.NOTE:
                return f"{self.summary}; {str(problem).splitlines()[0]}"
        return self.summary

    def output(self) -> Json:
        problems = [problem.output() for problem in self.problems[:MAX_LISTED]]
        return {"status": self.status.value, **self.outputs, "problems": problems}


def held(summary: str, *problems: Problem) -> Report:
    """Return the pending report of a gate, or of a component that has no nodes to judge yet."""
    return Report(Status.PENDING, summary, grouped(problems), max(problem.severity for problem in problems))


def judge(states: Iterable[NodeState], *, noun: str, min_ready_percent: int, others: Iterable[Problem] = ()) -> Report:
    """Return the verdict on the nodes, called `noun`. One of `others` that is more than a note holds all back."""
    nodes = tuple(sorted(states, key=lambda state: state.name))
    general = list(others)
    problems = [dataclasses.replace(state.problem, nodes=(state.name,)) for state in nodes if state.problem]
    broken = [problem.severity for problem in problems if problem.severity > Severity.NOTE]
    ready = len(nodes) - len(problems)
    counted = ready + len(broken)

    needed = -(-counted * min_ready_percent // 100)
    # The mildest problems are the first to heal, so the worst that must heal decides whether waiting helps.
    outlook = sorted(broken)[needed - ready - 1] if ready < needed else Severity.NOTE
    # With no node to count, only something under way, such as a pool's reboot, can bring one back.
    if nodes and not counted and all(problem.severity is Severity.NOTE for problem in general):
        outlook = Severity.FATAL
    outlook = max([outlook, *(problem.severity for problem in general)])

    status = Status.PENDING if outlook > Severity.NOTE else Status.READY if nodes else Status.NO_DEVICES
    summary = f"{ready} of {text.count(len(nodes), noun)} ready" if nodes else f"no {noun}s found"
    return Report(status, summary, grouped([*general, *problems]), outlook, nodes)


def grouped(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Return one problem per cause, the worst first. It has the detail of its worst and first node."""
    by_cause: dict[Cause, list[Problem]] = {}
    for problem in sorted(problems, key=lambda problem: -problem.severity):
        by_cause.setdefault(problem.cause, []).append(problem)
    return tuple(map(_merged, by_cause.values()))


def _merged(problems: list[Problem]) -> Problem:
    first = problems[0]
    nodes: list[str] = []
    for problem in problems:
        nodes.extend(problem.nodes)
    differs = first.nodes and any(problem.detail != first.detail for problem in problems)
    detail = f"on {first.nodes[0]}, for one, {first.detail}" if differs else first.detail
    return dataclasses.replace(first, detail=detail, nodes=tuple(sorted(set(nodes))))


def not_ready(node: Node) -> Problem | None:
    if node.ready:
        return None
    return Problem(
        Shared.NODE_NOT_READY,
        Severity.NOTE,
        "the node is NotReady, so it is not waited for",
        "Repair or delete the node. It is set up when it returns, with no further run.",
    )


def listing(problems: Sequence[Problem]) -> str:
    lines = [str(problem) for problem in problems[:MAX_LISTED]]
    if len(problems) > MAX_LISTED:
        lines.append("`efa-stack status` shows the other causes.")
    return "\n".join(lines)
