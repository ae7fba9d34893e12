"""What the results so far prove of each node. A failed pair accuses both ends, and one good result clears an end."""

import collections
import functools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from efa_stack.core import frozen
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem
from efa_stack.efa.verify import speeds, traffic
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.devices import DeviceSurvey
from efa_stack.efa.verify.symptoms import Measurement

TRIES = 3
"""How often an end must fail to be guilty. If one result in fifty is noise, two tries would convict a sound node in one
run of twelve on 200 nodes."""
WITNESSES = 2
"""How many of its partners must have passed. A single one may have broken since."""
MARGIN_PERCENT = 10
"""How far below a sound pair a guilty end must stay. A guess at the most by which two sound results differ: with a
--min-bandwidth near the usual speed, chance puts one sound node in eight below it three times."""


class End(NamedTuple):
    """A device of a node. Without `--all-devices`, only the first is tested."""

    node: str
    position: int


@frozen.dataclass
class SpeedReading:
    turn: int
    """The place of its result among all."""
    pair: traffic.Pair
    ends: tuple[End, End]
    outcome: Measurement | Problem

    @property
    def about(self) -> list[End]:
        return [end for end in self.ends if not isinstance(self.outcome, Problem) or end.node in self.outcome.nodes]

    @property
    def speed(self) -> float:
        return self.outcome.megabytes_per_second if isinstance(self.outcome, Measurement) else 0

    def partner_of(self, end: End) -> End:
        return self.ends[0] if end == self.ends[1] else self.ends[1]


class Evidence:
    def __init__(self, selection: traffic.Selection, results: Sequence[traffic.Result]) -> None:
        self.selection, self.results = selection, results
        self.nodes = {node.name: node for node in [*selection.free, *selection.spare]}
        self.by_turn = [list(self._readings(turn, result)) for turn, result in enumerate(results)]
        every = collections.defaultdict(list)
        for readings in self.by_turn:
            for reading in readings:
                for end in reading.about:
                    every[end].append(reading)
        # Two instance types may be slow together, or unable to talk, with no fault of either.
        self._of_end = {
            end: [one for one in measured if one.pair.is_alike] or measured for end, measured in every.items()
        }
        bests = {
            end: best
            for end, measured in self._of_end.items()
            if measured[0].pair.is_alike and (best := max(reading.speed for reading in measured))
        }
        self.standards = speeds.Standards(
            [(self.nodes[end.node].instance_type, end.position, best) for end, best in bests.items()],
            selection.min_bandwidth,
        )
        self.measured = collections.Counter(self.nodes[name].instance_type for name in {end.node for end in bests})
        """How many nodes of each instance type count towards its median."""
        self._cleared = {end for end, measured in self._of_end.items() if any(map(self.is_good, measured))}

        self.own_problems = [result.own_problem for result in results if result.own_problem]
        self.tested = {end.node for end in self._of_end}
        self.suspects = {end.node for end in self._of_end.keys() - self._cleared}
        self.passed = self.tested - self.suspects
        self.partners: dict[str, list[str]] = collections.defaultdict(list)
        """Of each node, one for every result that speaks of it."""
        for result, readings in zip(results, self.by_turn, strict=True):
            for end in readings[0].about if readings else ():
                self.partners[end.node] += [name for name in result.pair.names if name != end.node]

    def readings_of(self, end: End) -> Sequence[SpeedReading]:
        return self._of_end.get(end, ())

    def ends_of(self, name: str) -> list[End]:
        return [End(name, position) for position in range(self.selection.devices_of(name))]

    def bad_ends_of(self, name: str) -> list[End]:
        return [end for end in self.ends_of(name) if end in self._of_end and end not in self._cleared]

    def standard_for(self, reading: SpeedReading) -> speeds.Standard:
        instance_type = reading.pair.server.instance_type if reading.pair.is_alike else ""
        return self.standards.of_device(instance_type, reading.ends[0].position)

    def is_good(self, reading: SpeedReading) -> bool:
        return isinstance(reading.outcome, Measurement) and reading.speed >= self.standard_for(reading).floor

    def has_met_its_like(self, name: str) -> bool:
        return any(reading.pair.is_alike for reading in self.readings_of(End(name, 0)))

    def is_compared(self, name: str) -> bool:
        """Whether it would stand out if it were slow. The devices of one pair make a median, and are slow together."""
        instance_type = self.nodes[name].instance_type
        has_median = self.standards.of_type(instance_type).median is not None
        return has_median and self.measured[instance_type] > 2 and self.has_met_its_like(name)

    @functools.cached_property
    def brisk(self) -> set[str]:
        """The nodes that keep up with the fastest of their type."""

        def keeps_up(end: End) -> bool:
            return any(reading.speed >= self.standard_for(reading).bar for reading in self.readings_of(end))

        return {name for name in self.passed if all(map(keeps_up, self.ends_of(name)))}

    def witnesses_against(self, end: End) -> set[str]:
        partners = [reading.partner_of(end) for reading in self.readings_of(end) if reading.pair.shares_place]
        return {partner.node for partner in partners if partner in self._cleared}

    def is_accused(self, end: End) -> bool:
        tries = {reading.turn for reading in self.readings_of(end)}
        return len(tries) >= TRIES and len(self.witnesses_against(end)) >= WITNESSES

    def controls_for(self, end: End) -> Iterator[SpeedReading]:
        """Yield what its likes that passed have done together since its last try.

        One that is good shows that the test still works: a security group or the fabric can fail between two rounds.
        """
        place = traffic.place(self.nodes[end.node])
        for readings in self.by_turn[self.readings_of(end)[-1].turn + 1 :]:
            for reading in readings[end.position : end.position + 1]:
                is_near = reading.pair.shares_place and traffic.place(reading.pair.server) == place
                if is_near and self._cleared.issuperset(reading.ends):
                    yield reading

    def is_guilty(self, end: End) -> bool:
        if not self.is_accused(end):
            return False
        best = max(reading.speed for reading in self.readings_of(end))
        controls = filter(self.is_good, self.controls_for(end))
        return any(best < control.speed * (100 - MARGIN_PERCENT) / 100 for control in controls)

    def unexplained(self, turn: int) -> list[SpeedReading]:
        """Return a result's bad readings whose ends have all passed at other times."""
        return [one for one in self.by_turn[turn] if not self.is_good(one) and self._cleared.issuperset(one.about)]

    @functools.cached_property
    def turns_of_pair(self) -> dict[frozenset[str], list[int]]:
        turns = collections.defaultdict(list)
        for turn, result in enumerate(self.results):
            if self.by_turn[turn]:
                turns[frozenset(result.pair.names)].append(turn)
        return turns

    @functools.cached_property
    def disputes(self) -> list[tuple[traffic.Pair, Problem]]:
        """The pairs that failed when they last met, though each node works with others."""
        last = [reading for turns in self.turns_of_pair.values() for reading in self.unexplained(turns[-1])]
        failed = {
            reading.turn: (reading.pair, reading.outcome) for reading in last if isinstance(reading.outcome, Problem)
        }
        return list(failed.values())

    @functools.cached_property
    def blind(self) -> set[str]:
        """The nodes on which libfabric has missed a device. Their partners learn nothing."""
        problems = [result.outcome for result in self.results if isinstance(result.outcome, Problem)]
        return {problem.nodes[0] for problem in problems if problem.cause == TrafficCause.NO_DEVICE}

    def _readings(self, turn: int, result: traffic.Result) -> Iterator[SpeedReading]:
        if result.own_problem:
            return
        pair, outcome = result.pair, result.outcome
        for step in range(max(map(self.selection.devices_of, pair.names))):
            ends = self._end(pair.server, step), self._end(pair.client, step)
            yield SpeedReading(
                turn, pair, ends, outcome.links[step].outcome if isinstance(outcome, DeviceSurvey) else outcome
            )

    def _end(self, node: Node, step: int) -> End:
        return End(node.name, step % self.selection.devices_of(node.name))
