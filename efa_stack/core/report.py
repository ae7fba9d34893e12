"""What a diagnosis finds, and the one rule that turns the state of each node into a verdict."""

import dataclasses
import enum
import heapq
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from efa_stack.core import frozen, text
from efa_stack.core.causes import Cause, Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.settings import Wait

if TYPE_CHECKING:
    from efa_stack.core.rollout.fleet import Fleet

MAX_LISTED = 12
"""The most entries of a list in an output or a message."""
STUCK_SECONDS = 120
"""How long a problem that rarely heals, or an API server that does not answer, is given."""
IMAGE, PLUGIN_POD, RESOURCE = "image", "pluginPod", "resourceName"
"""The facts that only `efa-stack status --node` shows."""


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


class Link(enum.StrEnum):
    """The links of a node's chain, in the order in which a diagnosis follows them."""

    INSTANCE_TYPE = "instanceType"
    NODE = "node"
    SCAN = "scan"
    ATTACHED = "attached"
    SELECTED = "selected"
    REVISION = "revision"
    MODULE = "module"
    IMAGE = "image"
    DRIVER = "driver"
    PLUGIN = "plugin"
    ADVERTISED = "advertised"


@frozen.dataclass
class Log:
    """Names a container's log. No diagnosis reads it."""

    namespace: str
    pod: str
    container: str


@frozen.dataclass
class Problem:
    cause: Cause
    severity: Severity
    detail: str
    remedy: str
    nodes: tuple[str, ...] = ()
    if_strict: Severity = Severity.NOTE
    """What a note becomes under `efa-stack status --strict`."""
    link: Link | None = dataclasses.field(default=None, compare=False)
    log: Log | None = dataclasses.field(default=None, compare=False)
    """Where the rest of the story is."""
    parts: tuple["Problem", ...] = dataclasses.field(default=(), compare=False, repr=False)
    """Those that `grouped` has made this one of, each with its own detail."""

    def __str__(self) -> str:
        where = f" on {text.count(len(self.nodes), 'node')} ({text.some(self.nodes)})" if self.nodes else ""
        line = " ".join(self.detail.splitlines())
        return text.printable(f"{self.cause}{where}: {line}\n    {self.remedy}")

    def output(self, *, every_node: bool = False) -> Json:
        return {
            "cause": str(self.cause),
            "detail": text.printable(self.detail),
            "remedy": text.printable(self.remedy),
            "count": len(self.nodes),
            "nodes": list(self.nodes if every_node else self.nodes[: text.SAMPLE_SIZE]),
        }


@frozen.dataclass
class NodeState:
    name: str
    problem: Problem | None = None
    """The first broken link. A node whose problem is a mere note is reported and not counted."""
    facts: Mapping[str, str | int] = dataclasses.field(default_factory=dict)

    @property
    def columns(self) -> dict[str, str | int]:
        """Its row in `efa-stack status`."""
        return {key: value for key, value in self.facts.items() if key not in (IMAGE, PLUGIN_POD, RESOURCE)}


@frozen.dataclass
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
    deleting: bool = False
    fleet: "Fleet | None" = None
    """Where its rollout stands. None for a component without revisions."""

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


def at(link: Link, problem: Problem | None) -> Problem | None:
    """Return the problem, if there is one, as that of a link."""
    return dataclasses.replace(problem, link=link) if problem else None


def held(summary: str, *problems: Problem) -> Report:
    """Return the pending report of a gate, or of a component that has no nodes to judge yet."""
    return Report(Status.PENDING, summary, grouped(problems), max(problem.severity for problem in problems))


def judge(states: Iterable[NodeState], *, noun: str, wait: Wait, others: Iterable[Problem] = ()) -> Report:
    """Return the verdict on the nodes, called `noun`. One of `others` that is more than a note holds all back."""
    nodes = tuple(sorted(states, key=lambda state: state.name))
    of_nodes = [dataclasses.replace(state.problem, nodes=(state.name,)) for state in nodes if state.problem]
    broken = [problem.severity for problem in of_nodes if problem.severity > Severity.NOTE]
    ready = len(nodes) - len(of_nodes)
    counted = ready + len(broken)
    general = list(others)
    shortage = [_too_few_nodes(ready, wait.min_nodes, noun)] if ready < wait.min_nodes else []

    share = math.ceil(counted * wait.min_ready_percent / 100)
    # A node that is not counted, such as one that is NotReady, may yet come back to make up the number.
    needed = max(share, wait.min_nodes - (len(nodes) - counted))
    # The mildest problems are the first to heal, so the worst that must heal decides whether waiting helps.
    must_heal = heapq.nsmallest(needed - ready, broken)
    outlook = max([Severity.NOTE, *must_heal, *(problem.severity for problem in [*general, *shortage])])
    # With no node to count, only something under way, such as a pool's reboot, can bring one back.
    if nodes and not counted and outlook is Severity.NOTE:
        outlook = Severity.FATAL

    if outlook > Severity.NOTE:
        status = Status.PENDING
    elif nodes:
        status = Status.READY
    else:
        status = Status.NO_DEVICES
    summary = f"{ready} of {text.count(len(nodes), noun)} ready" if nodes else f"no {noun}s found"
    verdict = Report(status, summary, grouped([*general, *of_nodes, *shortage]), outlook, nodes)
    return during_delete(verdict, [problem for problem in verdict.problems if problem.cause == Shared.DELETING])


def _too_few_nodes(ready: int, least: int, noun: str) -> Problem:
    detail = f"{text.count(ready, noun)} {'is' if ready == 1 else 'are'} ready, and wait.minNodes is {least}"
    return Problem(Shared.TOO_FEW_NODES, Severity.WAITING, detail, "Add or repair nodes, or lower the setting.")


def during_delete(verdict: Report, deletes: Sequence[Problem]) -> Report:
    """Return a verdict that speaks only of the deletes, if there are any. Whatever else is missing, they took."""
    if not deletes:
        return verdict

    def explained(state: NodeState) -> NodeState:
        if state.problem is None or state.problem.severity is Severity.NOTE:
            return state
        return dataclasses.replace(state, problem=dataclasses.replace(deletes[0], link=state.problem.link))

    dead = [problem for problem in verdict.problems if problem.cause == Shared.NODE_NOT_READY]
    return dataclasses.replace(
        verdict,
        status=Status.PENDING,
        summary="a delete is under way",
        problems=(*deletes, *dead),
        outlook=Severity.FATAL,
        nodes=tuple(map(explained, verdict.nodes)),
        deleting=True,
    )


def strictly(verdict: Report) -> Report:
    """Return the verdict with no node spared, and the notes on missing nodes and devices counted as failures."""
    worst = max((max(problem.severity, problem.if_strict) for problem in verdict.problems), default=Severity.NOTE)
    if worst is Severity.NOTE:
        return verdict
    problems = [
        dataclasses.replace(problem, severity=max(problem.severity, problem.if_strict)) for problem in verdict.problems
    ]
    outlook = max(verdict.outlook, worst)
    return dataclasses.replace(verdict, status=Status.PENDING, problems=grouped(problems), outlook=outlook)


def grouped(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    """Return one problem per cause, the worst first. It has the detail of its worst and first node."""
    by_cause: dict[Cause, list[Problem]] = {}
    for problem in sorted(problems, key=lambda problem: -problem.severity):
        by_cause.setdefault(problem.cause, []).append(problem)
    return tuple(map(_merged, by_cause.values()))


def _merged(problems: list[Problem]) -> Problem:
    first = problems[0]
    alike: set[str] = set()
    unlike: set[str] = set()
    for problem in problems:
        (alike if problem.detail == first.detail else unlike).update(problem.nodes)
    detail = first.detail
    if alike and unlike - alike:
        detail = f"{text.some(alike, 2)}: {detail} (the details differ on {len(unlike - alike)} more)"
    if_strict = max(problem.if_strict for problem in problems)
    parts = tuple(part for problem in problems for part in problem.parts or (problem,))
    nodes = tuple(sorted(alike | unlike))
    return dataclasses.replace(first, detail=detail, nodes=nodes, if_strict=if_strict, parts=parts)


def not_ready(node: Node) -> Problem | None:
    if node.ready:
        return None
    return Problem(
        Shared.NODE_NOT_READY,
        Severity.NOTE,
        "the node is NotReady, so it is not waited for",
        "Repair or delete the node. It is set up when it returns, with no further run.",
        if_strict=Severity.WAITING,
        link=Link.NODE,
    )


def listing(problems: Sequence[Problem]) -> str:
    lines = [str(problem) for problem in problems[:MAX_LISTED]]
    if len(problems) > MAX_LISTED:
        lines.append("`efa-stack status` shows the other causes.")
    return "\n".join(lines)
