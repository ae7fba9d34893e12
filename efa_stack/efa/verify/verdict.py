"""The outcome of a traffic test."""

import collections
import dataclasses
from collections.abc import Collection, Iterator, Mapping, Sequence

from efa_stack.core import frozen, report, text
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.verify import failed_nodes, pingpong, repairs, speeds, traffic
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.devices import Device, DeviceSurvey
from efa_stack.efa.verify.evidence import Evidence
from efa_stack.efa.verify.failed_nodes import FailedNode
from efa_stack.efa.verify.symptoms import Measurement


@frozen.dataclass
class Exchange:
    measurement: Measurement | None
    problem: Problem | None
    """One that was too slow has both."""


@frozen.dataclass
class Row:
    """One result, judged."""

    result: traffic.Result
    exchanges: Sequence[Exchange]
    """With a survey, one for each of its links."""

    @property
    def worst(self) -> Exchange:
        def merit(exchange: Exchange) -> tuple[bool, float]:
            return not exchange.problem, exchange.measurement.megabytes_per_second if exchange.measurement else 0

        return min(self.exchanges, key=merit)


@frozen.dataclass
class Verdict:
    rows: Sequence[Row]
    problems: Sequence[Problem]
    """A note names nodes that were skipped."""
    node_count: int
    fleet_size: int
    """The stack's EFA nodes, those that --node leaves out included."""
    passed: Collection[str]
    faulty: Sequence[FailedNode]
    """Those whose guilt is proven, the worst first."""
    suspects: Sequence[FailedNode]
    medians: Mapping[str, float | None]
    """In MB/s, by instance type. None where too few were measured."""
    rises: Mapping[tuple[str, str], Mapping[str, int]]
    """By node and device, the error counters that rose."""
    notes: Sequence[str]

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


def reach(selection: traffic.Selection, results: Sequence[traffic.Result]) -> Verdict:
    known = Evidence(selection, results)
    of_suspects = [failed_nodes.of(known, name) for name in sorted(known.suspects)]
    faulty = sorted((one for one in of_suspects if not one.doubt), key=lambda one: one.megabytes_per_second)
    suspects = [one for one in of_suspects if one.doubt]
    # A node that a job takes after it has passed was not skipped.
    own = [one for one in known.own_problems if one.severity > Severity.NOTE or one.nodes[0] not in known.passed]
    problems = [*own, *(failed.problem for failed in [*faulty, *suspects]), *_of_pairs(known)]
    problems += repairs.unproven(known)
    named = {name for problem in problems for name in problem.nodes}
    accounted_for = named | known.tested
    alone = [_alone(node) for node in selection.subjects(results) if node.name not in accounted_for]
    passed = known.passed - named
    types = sorted({known.nodes[name].instance_type for name in known.tested})
    medians = {instance_type: known.standards.of_type(instance_type).median for instance_type in types}
    return Verdict(
        rows=[_row(known, turn) for turn, result in enumerate(results) if not result.skipped],
        problems=report.grouped([*selection.left_out, *problems, *alone]),
        node_count=len(selection.free) + len(selection.left_out),
        fleet_size=selection.fleet_size,
        passed=passed,
        faulty=faulty,
        suspects=suspects,
        medians=medians,
        rises=_rises(results),
        notes=[
            *_on_speeds(known, passed),
            *_on_device_counts(known),
            *_on_noise(known),
            *_on_counters(results),
            *repairs.notes(known, passed),
        ],
    )


def _row(known: Evidence, turn: int) -> Row:
    result = known.results[turn]
    exchanges = [
        Exchange(
            reading.outcome if isinstance(reading.outcome, Measurement) else None,
            None if known.is_good(reading) else failed_nodes.flaw(known, reading),
        )
        for reading in known.by_turn[turn]
    ]
    return Row(result, exchanges or [Exchange(None, result.own_problem)])


def _of_pairs(known: Evidence) -> Iterator[Problem]:
    for pair, problem in known.disputes:
        detail = f"{' and '.join(pair.names)} each pass with other nodes, but not together: {problem.detail}"
        yield dataclasses.replace(problem, detail=detail) if len(problem.nodes) == 2 else problem


def _alone(node: Node) -> Problem:
    detail = f"no other node of {traffic.zone(node) or 'its zone'} is free and working"
    return Problem(TrafficCause.NO_PARTNER, Severity.NOTE, detail, "EFA traffic does not cross zones.", (node.name,))


def _devices(results: Sequence[traffic.Result]) -> Iterator[tuple[str, Device]]:
    for result in results:
        for link in result.outcome.links if isinstance(result.outcome, DeviceSurvey) else ():
            yield from zip(result.pair.names, (link.server, link.client), strict=True)


def _rises(results: Sequence[traffic.Result]) -> dict[tuple[str, str], dict[str, int]]:
    sums: dict[tuple[str, str], collections.Counter[str]] = collections.defaultdict(collections.Counter)
    for node, device in _devices(results):
        sums[node, device.name] += collections.Counter(device.rises)
    return {where: dict(rises) for where, rises in sorted(sums.items()) if rises}


def _on_counters(results: Sequence[traffic.Result]) -> Iterator[str]:
    unread = collections.defaultdict(set)
    for node, device in _devices(results):
        if missing := tuple(counter for counter in pingpong.COUNTERS if counter not in device.rises):
            unread[missing].add(node)
    for counters, names in unread.items():
        yield f"On {text.nodes(names)}, these counters could not be read: {', '.join(counters)}."


def _on_speeds(known: Evidence, passed: Collection[str]) -> Iterator[str]:
    if not known.selection.every:
        return
    uncompared, lagging = [], []
    for name in passed:
        if not known.is_compared(name):
            uncompared.append(name)
        elif name not in known.brisk:
            lagging.append(name)
    if uncompared and not known.selection.min_bandwidth:
        yield (
            f"The speed of {text.nodes(uncompared)} was not judged against other nodes: that needs "
            f"{speeds.LEAST_SAMPLE} nodes of one instance type, each paired with its like. --min-bandwidth needs none."
        )
    if lagging:
        yield (
            f"{text.nodes(lagging)} passed, but stayed more than {speeds.SLOW_PERCENT}% below the fastest of their "
            "type. If most nodes are slow, so is the median: give --min-bandwidth."
        )


def _on_device_counts(known: Evidence) -> Iterator[str]:
    """A device that has left the PCI bus is not counted as attached, so nothing else shows it."""
    most: dict[tuple[str, str, str], int] = collections.defaultdict(int)
    places = {name: traffic.place(known.nodes[name]) for name in known.selection.devices}
    for name, count in known.selection.devices.items():
        most[places[name]] = max(most[places[name]], count)
    if short := [name for name, count in known.selection.devices.items() if count < most[places[name]]]:
        yield (
            f"Fewer EFA devices are attached to {text.nodes(short)} than to others of the same type and node group. "
            "If that is not meant, a device has gone, and was not tested."
        )


def _on_noise(known: Evidence) -> Iterator[str]:
    disputed = {frozenset(pair.names) for pair, _ in known.disputes}
    odd = [
        " with ".join(result.pair.names)
        for turn, result in enumerate(known.results)
        if known.unexplained(turn) and frozenset(result.pair.names) not in disputed
    ]
    if odd:
        yield f"No node is blamed for a bad result that did not repeat: {text.some(odd)}."
