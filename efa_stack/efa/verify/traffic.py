"""The traffic test: which nodes take part, who is paired with whom, and the verdict."""

import collections
import dataclasses
import datetime
from collections.abc import Collection, Iterable, Sequence

from efa_stack.core import errors, nodes, objects, report, rights, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.core.rollout.fleet import Cordon
from efa_stack.efa.verify import pingpong
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.symptoms import Measurement

PAIRS_AT_ONCE = 32
"""A guess at how many pulls of one large image a registry bears."""
CORDON = "node.kubernetes.io/unschedulable"


def rights_in(namespace: str) -> list[rights.Right]:
    return [
        *rights.to(objects.NODES, "list"),
        *rights.to(objects.PODS, "list"),
        *rights.to(objects.PODS, "create", "delete", namespace=namespace),
        *rights.to(pingpong.PRIORITY_CLASSES, "create"),
        *rights.to(pingpong.PRIORITY_CLASSES, "delete", name=pingpong.PRIORITY_CLASS),
    ]


RIGHTS = rights_in("")
"""What `efa-stack verify` needs beyond the rights of `efa-stack status`."""


@dataclasses.dataclass(frozen=True)
class Pair:
    server: Node
    client: Node

    @property
    def names(self) -> tuple[str, str]:
        return self.server.name, self.client.name


@dataclasses.dataclass(frozen=True)
class Result:
    pair: Pair
    outcome: Measurement | Problem

    @property
    def decides(self) -> tuple[str, ...]:
        """The nodes that need no further test. The partner of a node with a fault of its own is not among them."""
        return self.outcome.nodes if isinstance(self.outcome, Problem) else self.pair.names

    @property
    def skipped(self) -> bool:
        return isinstance(self.outcome, Problem) and self.outcome.severity is Severity.NOTE


@dataclasses.dataclass(frozen=True)
class Selection:
    free: Sequence[Node]
    left_out: Sequence[Problem]
    every: bool
    """Whether each free node is tested, or one pair."""
    spare: Sequence[Node] = ()
    """Nodes that need no test, and are partners for those that have no other."""

    def next_round(self, results: Sequence[Result]) -> list[Pair]:
        """Return pairs that share no node, or none when the test is over."""
        if not self.every and not all(result.skipped for result in results):
            return []
        decided = _decided(results)
        passed = _passed(results)
        unfit = _decided(result for result in results if len(result.decides) == 1)
        spare = {node.name for node in self.spare}
        zones = collections.defaultdict(list)
        for node in [*self.free, *self.spare]:
            if node.name not in unfit:
                zones[zone(node)].append(node)

        pairs: list[Pair] = []
        taken: set[str] = set()
        for node in self.free:
            if node.name in decided or node.name in taken:
                continue
            idle = [peer for peer in _peers(node, zones[zone(node)]) if peer.name not in taken]
            if idle:
                # The odd one out gets a partner that has passed, so that a failure is its own.
                partner = min(
                    idle, key=lambda peer: (peer.name in spare, peer.name in decided, peer.name not in passed)
                )
                pairs.append(Pair(node, partner))
                taken.update(pairs[-1].names)
            if len(pairs) == (PAIRS_AT_ONCE if self.every else 1):
                break
        return pairs

    def verdict(self, results: Sequence[Result]) -> "Verdict":
        problems = [*self.left_out, *(result.outcome for result in results if isinstance(result.outcome, Problem))]
        ran = [result for result in results if not result.skipped]
        if self.every or not ran:
            decided = _decided(results)
            problems += [_alone(node) for node in self.free if node.name not in decided]
        return Verdict(ran, report.grouped(problems), len(self.free) + len(self.left_out))


@dataclasses.dataclass(frozen=True)
class Verdict:
    results: Sequence[Result]
    problems: Sequence[Problem]
    """A note names nodes that were skipped."""
    node_count: int

    @property
    def passed(self) -> set[str]:
        return _passed(self.results)

    @property
    def status(self) -> str:
        if any(problem.severity > Severity.NOTE for problem in self.problems):
            return "Failed"
        return "Passed" if self.passed else "NotTested" if self.node_count else "NoDevices"

    def about(self, names: Collection[str]) -> list[Problem]:
        """Return the problems of these nodes. A partner's own fault says nothing against them."""
        narrowed = [
            dataclasses.replace(problem, nodes=tuple(name for name in problem.nodes if name in names))
            for problem in self.problems
        ]
        return [problem for problem in narrowed if problem.nodes]


def select(
    found: Iterable[Node], holders: Iterable[Pod], run: pingpong.Run, *, named: Collection[str] = (), every: bool
) -> Selection:
    """Sort the EFA nodes, or the named ones, into those that can be tested now and the rest."""
    by_name = {node.name: node for node in found}
    remedy = "`efa-stack status` lists the nodes."
    errors.refuse(
        errors.Fault("--node", f"{name} is not an EFA node of this stack", remedy)
        for name in named
        if name not in by_name
    )
    jobs = collections.defaultdict(list)
    for pod in holders:
        jobs[pod.node].append(str(pod))
    every = every or bool(named)
    free, left_out = [], []
    for name in sorted(set(named) or by_name):
        if problem := _hindrance(by_name[name], jobs[name], run, is_named=bool(named), every=every):
            left_out.append(dataclasses.replace(problem, nodes=(name,)))
        else:
            free.append(by_name[name])
    return Selection(free, left_out, every)


def select_wave(found: Sequence[Node], holders: Sequence[Pod], run: pingpong.Run, wave: Collection[str]) -> Selection:
    """Select what is left of a wave. It may be a single node, so any other that is free can be a partner."""
    busy = {pod.node for pod in holders}
    others = [node for node in found if node.name not in wave and node.name not in busy]
    spare = [
        node for node in others if not _hindrance(node, (), run, is_named=Cordon.of(node) is Cordon.OURS, every=False)
    ]
    members = [node for node in found if node.name in wave]
    named = [node.name for node in members]
    return dataclasses.replace(select(members, holders, run, named=named, every=True), spare=spare)


def zone(node: Node) -> str:
    return node.labels.get(nodes.ZONE, "")


def is_abandoned(pod: Json, now: datetime.datetime) -> bool:
    """Whether a test pod has outlived the run that made it, which was killed."""
    created = datetime.datetime.fromisoformat(pod["metadata"]["creationTimestamp"])
    return bool((now - created).total_seconds() > dig(pod, "spec", "activeDeadlineSeconds", default=0))


def _hindrance(node: Node, jobs: Sequence[str], run: pingpong.Run, *, is_named: bool, every: bool) -> Problem | None:
    if not node.ready:
        return Problem(Shared.NODE_NOT_READY, Severity.NOTE, "the node is NotReady", "Repair or delete the node.")
    if jobs:
        detail = f"EFA devices are held by {text.some(jobs)}"
        return Problem(TrafficCause.BUSY, Severity.NOTE, detail, "Run this again when the node is free.")
    if not is_named and (node.unschedulable or any(taint.key == CORDON for taint in node.taints)):
        return Problem(
            TrafficCause.CORDONED, Severity.NOTE, "the node is cordoned", "Name it and a partner with --node."
        )
    if not node.advertises(run.resource_on(node)):
        severity = Severity.FATAL if every else Severity.NOTE
        return Problem(Shared.NOT_ADVERTISED, severity, "the node offers no EFA device", "`efa-stack status` says why.")
    if taints := node.untolerated(run.tolerations):
        detail = f"the node is tainted {', '.join(map(str, taints))}"
        return Problem(
            TrafficCause.TAINTED, Severity.NOTE, detail, "The test's pods have the tolerations of efa-stack:efa."
        )
    return None


def _peers(node: Node, of_its_zone: Sequence[Node]) -> list[Node]:
    """Jobs run on one instance type, so another type is a partner only for a node that has no like."""
    others = [peer for peer in of_its_zone if peer is not node]
    kind = node.labels.get(nodes.INSTANCE_TYPE)
    return [peer for peer in others if peer.labels.get(nodes.INSTANCE_TYPE) == kind] or others


def _decided(results: Iterable[Result]) -> set[str]:
    return set().union(*(result.decides for result in results))


def _passed(results: Iterable[Result]) -> set[str]:
    return _decided(result for result in results if isinstance(result.outcome, Measurement))


def _alone(node: Node) -> Problem:
    detail = f"no other node of {zone(node) or 'its zone'} is free and working"
    return Problem(TrafficCause.NO_PARTNER, Severity.NOTE, detail, "EFA traffic does not cross zones.", (node.name,))
