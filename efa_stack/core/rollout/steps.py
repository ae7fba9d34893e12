"""One run's wave: the rules that it writes, and the waits between them.

Whichever write is the last of a killed run, each node runs one revision or none, and the next run finds the wave's
nodes closed and takes them into its own.
"""

import dataclasses
import time
from collections.abc import Callable, Collection, Sequence

from efa_stack.core import frozen, manifests, report
from efa_stack.core.objects import Api
from efa_stack.core.plan import Declared, Gate, Later
from efa_stack.core.report import Problem, Report
from efa_stack.core.rollout import keys, problems, reports
from efa_stack.core.rollout.choosing import Chooser
from efa_stack.core.rollout.labels import Labels, closed_by, parked_by
from efa_stack.core.rollout.rules import Moves, Park, Rules
from efa_stack.core.rollout.standing import Eyes, Standing

CLOSE_SECONDS = 120
"""A job that has slipped in must have its plugin back before the kubelet forgets the resource, after five minutes
(kubernetes/kubernetes v1.34, pkg/kubelet/cm/devicemanager/manager.go)."""
PARK_SECONDS = 300
"""A guess at the longest unload that is not stuck, with the pull of the driver's image."""
MEETING_SECONDS = 120
"""How long a wave waits for another component's to begin. A program can declare that one to come after it."""
_LEAST_SECONDS = 30

CHOSEN, CLOSED, PARKED, OPENED = "wave-chosen", "wave-closed", "wave-parked", "wave-opened"
ASSIGNED, LABELLED = "assigned", "labelled"


@frozen.dataclass
class Objects:
    """A component's four rules."""

    api: Api
    prefix: str
    namespace: str
    labels: Labels

    def name(self, key: str) -> str:
        return f"{self.prefix}-{key}"

    def fixed(self, key: str, content: Rules, after: Sequence[str]) -> Declared:
        return self._declared(key, content.entries(key, self.labels), after)

    def found_by(self, key: str, gate: str, after: Sequence[str] = ()) -> Declared:
        return self._declared(key, Later(gate, lambda rules: rules.entries(key, self.labels)), (gate, *after))

    def _declared(self, key: str, entries: object, after: Sequence[str]) -> Declared:
        return Declared(
            key, manifests.new(self.api, self.name(key), self.namespace, spec={"rules": entries}), (*after,)
        )


@frozen.dataclass
class Steps:
    objects: Sequence[Declared]
    gates: Sequence[Gate] = ()


def unchanged(declare: Objects, live: Rules, after: Sequence[str]) -> Steps:
    return Steps([declare.fixed(key, live, after) for key in keys.ALL])


def labelling(
    declare: Objects,
    live: Rules,
    eyes: Eyes,
    *,
    after: Sequence[str],
    seconds: int,
    obstacles: Callable[[], Sequence[Problem]],
) -> Steps:
    """Label every node with what it runs, and move none. Nothing may select by the labels before `LABELLED`."""

    def assign() -> Report:
        if misfits := obstacles():
            return report.held("the driver does not fit the nodes", *misfits)
        standing = eyes.look()
        return reports.passed(dataclasses.replace(live, assignment=standing.assignment(), moves=standing.moves()))

    def await_labels() -> Report:
        standing = eyes.glance()
        waiting = [
            name
            for name, node in standing.nodes.items()
            if node.labels.get(declare.labels.revision) != standing.assigned[name]
        ]
        if waiting:
            return report.held("NFD has not labelled every node", problems.unlabelled(waiting))
        return reports.passed(None)

    objects = [
        declare.fixed(keys.CLOSE, live, after),
        declare.fixed(keys.PARK, live, after),
        declare.found_by(keys.MOVE, ASSIGNED, [keys.CLOSE, keys.PARK]),
        declare.found_by(keys.ASSIGN, ASSIGNED, [keys.MOVE]),
    ]
    return Steps(
        objects, [Gate(ASSIGNED, (*after,), seconds, assign), Gate(LABELLED, (keys.ASSIGN,), seconds, await_labels)]
    )


class Wave:
    """Its methods are the probes of four gates, in order. Each hands on the rules as they are to be written."""

    def __init__(self, chooser: Chooser, *, seconds: int) -> None:
        """With no `seconds`, the run moves a wave if it can at once, and does not wait for its nodes to work."""
        self._chooser, self._eyes, self._share, self._seconds = chooser, chooser.eyes, chooser.share, seconds
        self._stalled: set[Problem] = set()
        self._begun: dict[str, float] = {}

    def steps(self, declare: Objects, after: Sequence[str]) -> Steps:
        order = [
            (Gate(CHOSEN, (*after,), self._seconds or 2 * MEETING_SECONDS, self.choose), keys.CLOSE),
            (Gate(CLOSED, (keys.CLOSE,), 2 * CLOSE_SECONDS, self.await_closing), keys.PARK),
            (Gate(PARKED, (keys.PARK,), 2 * PARK_SECONDS, self.await_parking), keys.MOVE),
            (Gate(OPENED, (keys.MOVE,), self._seconds, self.await_opening), keys.ASSIGN),
        ]
        return Steps([declare.found_by(key, gate.key) for gate, key in order], [gate for gate, _ in order])

    def choose(self) -> Report:
        return self._chooser.choose(
            has_time_to_meet=lambda: self._has_time(CHOSEN, MEETING_SECONDS, fraction=0.5),
            waits_for_obstacles=bool(self._seconds),
        )

    def await_closing(self) -> Report:
        share = self._share
        if not share.nodes:
            return reports.passed(share.rules)
        glance = self._eyes.glance()
        if (waiting := self._still_open(glance)) and self._has_time(CLOSED, CLOSE_SECONDS):
            return reports.held("a wave is under way", glance, [problems.closing(waiting)])
        # The kubelet admits no pod on a closed node, so a node that is idle in a later read stays so.
        standing = self._eyes.look()
        waiting = sorted({*waiting, *self._still_open(standing)})
        if waiting and self._has_time(CLOSED, CLOSE_SECONDS):
            return reports.held("a wave is under way", standing, [problems.closing(waiting)])
        idle = {member.name for member in standing.fleet.members if member.ready and not member.jobs}
        still_held = idle.difference(waiting) & self._still_held()
        if still_held and self._has_time(CLOSED, CLOSE_SECONDS):
            return reports.held("a wave is under way", standing, [problems.awaiting_the_holder(sorted(still_held))])
        self._stall(problems.not_closed, idle.intersection(waiting))
        self._stall(problems.not_let_go, still_held)
        share.move_only(idle.difference(waiting, still_held))
        parked = frozenset(name for name in share.nodes & idle if share.needs_parking(standing, name))
        park = Park(share.rules.close.wave, parked, share.nodes - parked - share.destinations.keys())
        share.rules = dataclasses.replace(share.rules, park=park)
        return reports.passed(share.rules)

    def await_parking(self) -> Report:
        share = self._share
        if share.nodes:
            glance = self._eyes.glance()
            if (waiting := self._unparked(glance)) and self._has_time(PARKED, PARK_SECONDS):
                return reports.held("a wave is under way", glance, [problems.parking(waiting)])
        standing = self._eyes.look()
        if not share.nodes:
            return reports.passed(dataclasses.replace(share.rules, moves=standing.moves()))
        if (waiting := self._unparked(standing)) and self._has_time(PARKED, PARK_SECONDS):
            return reports.held("a wave is under way", standing, [problems.parking(waiting)])
        if (uncleared := self._uncleared()) and self._has_time(PARKED, PARK_SECONDS):
            return reports.held("a wave is under way", standing, [problems.awaiting_the_held(uncleared)])
        self._stall(problems.not_parked, waiting)
        share.move_only(_ready(standing).difference(waiting))
        on_trial = frozenset(share.on_trial | (share.destinations.keys() - share.broken_before))
        pins = standing.moves_that_hold() | share.destinations
        moves = Moves(share.rules.close.wave, pins, on_trial, frozenset(waiting))
        share.rules = dataclasses.replace(share.rules, moves=moves)
        return reports.passed(share.rules)

    def await_opening(self) -> Report:
        share = self._share
        for see in (self._eyes.glance, self._eyes.look):
            standing = see()
            awaited = (share.nodes & _ready(standing)).union(share.destinations)
            # Whether a node that did not work before holds the run is for `wait` to say, once it has been released.
            awaited -= {member.name for member in standing.fleet.members if not member.closed} & share.broken_before
            shut = problems.of_nodes(standing, sorted(awaited)) if self._seconds else []
            if shut or self._stalled:
                return reports.held("the wave's nodes do not all work", standing, [*self._stalled, *shut])
        assignment = standing.assignment(after_a_wave=bool(share.nodes))
        return reports.passed(dataclasses.replace(standing.rules, assignment=assignment))

    def _still_open(self, standing: Standing) -> list[str]:
        closed = {standing.labels.plugin: closed_by(self._share.rules.close.wave)}
        present = sorted(_ready(standing).intersection(self._share.destinations))
        return [name for name in present if not standing.nodes[name].has(closed) or name in standing.with_plugin]

    def _still_held(self) -> set[str]:
        """Return its nodes where another component has yet to unload the module that holds their driver."""
        names: set[str] = set()
        for other in self._chooser.companions:
            if shared := other.share.holding & self._share.destinations.keys():
                standing = other.eyes.look()
                parked = {standing.labels.driver: parked_by(other.share.rules.close.wave)}
                present = shared & standing.nodes.keys()
                names.update(name for name in present if not standing.nodes[name].has(parked))
                names.update(name for name in present if standing.drivers.get(name))
        return names

    def _uncleared(self) -> list[str]:
        """Return the nodes that may still have the driver that ours held. Loaded again, ours would hold it for good."""
        names: set[str] = set()
        for other in self._chooser.companions:
            if shared := self._share.holding & self._share.rules.park.nodes & other.share.destinations.keys():
                standing = other.eyes.glance()
                is_released = standing.rules.moves.wave >= other.share.rules.close.wave
                bound_for = other.share.destinations
                cleared = {name for name in standing.cleared if standing.assigned[name] == bound_for.get(name)}
                names |= (shared & _ready(standing)) - (cleared if is_released else set())
        return sorted(names)

    def _unparked(self, standing: Standing) -> list[str]:
        parked = {standing.labels.driver: parked_by(self._share.rules.park.wave)}
        present = sorted(_ready(standing) & self._share.rules.park.nodes)
        return [name for name in present if not standing.nodes[name].has(parked) or standing.drivers.get(name)]

    def _stall(self, problem: Callable[[Collection[str]], Problem], names: Collection[str]) -> None:
        if names:
            self._stalled.add(problem(sorted(names)))

    def _has_time(self, gate: str, most: int, fraction: float = 1) -> bool:
        """A gate that failed would leave the wave closed. So these give up on a node, or on company, and pass."""
        seconds = min(most, fraction * max(self._seconds, _LEAST_SECONDS)) if self._seconds else most
        return time.monotonic() - self._begun.setdefault(gate, time.monotonic()) < seconds


def _ready(standing: Standing) -> frozenset[str]:
    return frozenset(member.name for member in standing.fleet.members if member.ready)
