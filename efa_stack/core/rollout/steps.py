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
from efa_stack.core.report import Problem, Report, Status
from efa_stack.core.rollout import joint, keys, problems
from efa_stack.core.rollout.convoy import Convoy
from efa_stack.core.rollout.fleet import Fleet, Member
from efa_stack.core.rollout.labels import Labels, closed_by, driver_of, parked_by
from efa_stack.core.rollout.rules import Close, Moves, Park, Rules
from efa_stack.core.rollout.standing import Standing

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


@frozen.dataclass
class Eyes:
    """How the waits see the cluster."""

    glance: Callable[[], Standing]
    """From the cache, and without the jobs."""
    look: Callable[[], Standing]
    """Consistent, and with the jobs. Every write rests on one of these."""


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
        return _passed(dataclasses.replace(live, assignment=standing.assignment(), moves=standing.moves()))

    def await_labels() -> Report:
        standing = eyes.glance()
        waiting = [
            name
            for name, node in standing.nodes.items()
            if node.labels.get(declare.labels.revision) != standing.assigned[name]
        ]
        return (
            report.held("NFD has not labelled every node", problems.unlabelled(waiting)) if waiting else _passed(None)
        )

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

    def __init__(
        self,
        eyes: Eyes,
        *,
        seconds: int,
        unbuilt: Callable[[], Sequence[Problem]],
        is_built: Callable[[Standing, Member], bool],
        holds: Callable[[Standing, str], bool] | None = None,
        now: Callable[[], float] = time.monotonic,
    ) -> None:
        """With no `seconds`, the run moves a wave if it can at once, and does not wait for its nodes to work.

        `holds` tells whether a node's driver keeps that of another component from unloading. Such a node is parked
        here first and released last whenever the other one changes its driver, even if it has nothing to change here.
        """
        self._holds, self._convoy = holds, Convoy()
        self._company: list[Wave] = [self]
        """Those that it is being chosen with, or was."""
        self._settled: Rules | None = None
        """The outcome of a choice that was made for several at once, and so cannot be made again."""
        self._held: set[str] = set()
        self._eyes, self._seconds, self._unbuilt, self._is_built, self._now = eyes, seconds, unbuilt, is_built, now
        self._rules = Rules()
        self._nodes: frozenset[str] = frozenset()
        self._destinations: dict[str, str] = {}
        self._changing_driver: set[str] = set()
        self._broken_before: set[str] = set()
        self._on_trial: set[str] = set()
        self._stalled: set[Problem] = set()
        self._begun: dict[str, float] = {}

    def join(self, convoy: Convoy, component: str) -> None:
        """Move the same nodes as the other components of the run."""
        self._convoy, convoy.waves[component] = convoy, self

    @property
    def has_escort(self) -> bool:
        """Whether it is chosen with a wave that unloads what holds its driver."""
        return any(wave._holds for wave in self._company if wave is not self)

    def steps(self, declare: Objects, after: Sequence[str]) -> Steps:
        order = [
            (Gate(CHOSEN, (*after,), self._seconds or 2 * MEETING_SECONDS, self.choose), keys.CLOSE),
            (Gate(CLOSED, (keys.CLOSE,), 2 * CLOSE_SECONDS, self.await_closing), keys.PARK),
            (Gate(PARKED, (keys.PARK,), 2 * PARK_SECONDS, self.await_parking), keys.MOVE),
            (Gate(OPENED, (keys.MOVE,), self._seconds, self.await_opening), keys.ASSIGN),
        ]
        return Steps([declare.found_by(key, gate.key) for gate, key in order], [gate for gate, _ in order])

    def choose(self) -> Report:
        """The wave is chosen after the builds, which can outlast any list of idle nodes."""
        with self._convoy.lock:
            if self._settled:
                return _passed(self._settled)
            is_patient = self._has_time(CHOSEN, MEETING_SECONDS, share=0.5)
            others = [wave for wave in self._convoy.waves.values() if wave is not self]
            if is_patient and any(CHOSEN not in wave._begun for wave in others):
                return report.held("no node moves yet", problems.awaiting_company())
            company = [self, *(wave for wave in others if CHOSEN in wave._begun and not wave._settled)]
            for wave in company:
                wave._company = company
            glances = [wave._eyes.glance() for wave in company]
            obstacles = [wave._obstacles(glance, glances) for wave, glance in zip(company, glances, strict=True)]
            # What a killed run left closed is released first, whatever becomes of the build.
            is_any_closed = any(member.closed for glance in glances for member in glance.fleet.members)
            if any(obstacles) and self._seconds and not is_any_closed:
                return _held("no node moves yet", glances[0], [problem for of_wave in obstacles for problem in of_wave])
            self._choose_for(
                company, [bool(of_wave) for of_wave in obstacles], [wave for wave in others if wave._settled]
            )
            for wave in company if others else ():
                wave._settled = wave._rules
            return _passed(self._rules)

    def _obstacles(self, own: Standing, glances: Sequence[Standing]) -> list[Problem]:
        can_mend = joint.second_chances([glance.fleet for glance in glances])
        return [*self._unbuilt(), *(() if can_mend else problems.of_the_last_wave(own))]

    @staticmethod
    def _choose_for(company: Sequence["Wave"], hindered: Sequence[bool], gone_ahead: Sequence["Wave"]) -> None:
        standings = [wave._eyes.look() for wave in company]
        fleets = {
            str(index): wave._movable(standing, is_hindered, gone_ahead)
            for index, (wave, standing, is_hindered) in enumerate(zip(company, standings, hindered, strict=True))
        }
        parts = zip(company, standings, fleets.values(), joint.choose(fleets).values(), strict=True)
        reloading: set[str] = set()
        for wave, standing, fleet, names in sorted(parts, key=lambda part: bool(part[0]._holds)):
            wave._held = {name for name in reloading if wave._holds and wave._holds(standing, name)}
            wave._take(standing, fleet, {*names, *wave._held})
            reloading.update(name for name in wave._destinations if wave._needs_parking(standing, name))

    def _movable(self, standing: Standing, is_hindered: bool, gone_ahead: Sequence["Wave"]) -> Fleet:
        """Return the fleet with the nodes that must stay as NotReady. A latecomer keeps to the others' nodes."""

        def may_move(member: Member) -> bool:
            is_taken = all(member.name in wave._nodes for wave in gone_ahead if wave._nodes)
            return not is_hindered and is_taken and self._is_built(standing, member)

        members = [
            member if member.has_moved or may_move(member) else dataclasses.replace(member, ready=False)
            for member in standing.fleet.members
        ]
        return dataclasses.replace(standing.fleet, members=members)

    def _take(self, standing: Standing, fleet: Fleet, names: Collection[str]) -> None:
        members = fleet.members
        self._rules, self._nodes = standing.rules, frozenset(names)
        self._destinations = {
            member.name: member.wanted
            for member in members
            if member.name in self._nodes and member.ready and not member.jobs
        }
        self._changing_driver = self._held | {
            member.name for member in members if driver_of(member.revision) != driver_of(member.wanted)
        }
        broken = {member.name for member in standing.fleet.members if not member.offers}
        self._on_trial = broken & self._rules.on_trial
        self._broken_before = broken - self._on_trial - {member.name for member in members if member.closed}
        if self._nodes:
            self._rules = dataclasses.replace(self._rules, close=Close(self._rules.next_wave, self._nodes))

    def await_closing(self) -> Report:
        if not self._nodes:
            return _passed(self._rules)
        glance = self._eyes.glance()
        if (waiting := self._still_open(glance)) and self._has_time(CLOSED, CLOSE_SECONDS):
            return _held("a wave is under way", glance, [problems.closing(waiting)])
        # The kubelet admits no pod on a closed node, so a node that is idle in a later read stays so.
        standing = self._eyes.look()
        waiting = sorted({*waiting, *self._still_open(standing)})
        if waiting and self._has_time(CLOSED, CLOSE_SECONDS):
            return _held("a wave is under way", standing, [problems.closing(waiting)])
        idle = {member.name for member in standing.fleet.members if member.ready and not member.jobs}
        still_held = idle.difference(waiting) & self._still_held()
        if still_held and self._has_time(CLOSED, CLOSE_SECONDS):
            return _held("a wave is under way", standing, [problems.awaiting_the_holder(sorted(still_held))])
        self._stall(problems.not_closed, idle.intersection(waiting))
        self._stall(problems.not_let_go, still_held)
        self._keep(idle.difference(waiting, still_held))
        parked = frozenset(name for name in self._nodes & idle if self._needs_parking(standing, name))
        park = Park(self._rules.close.wave, parked, self._nodes - parked - self._destinations.keys())
        self._rules = dataclasses.replace(self._rules, park=park)
        return _passed(self._rules)

    def await_parking(self) -> Report:
        if self._nodes:
            glance = self._eyes.glance()
            if (waiting := self._unparked(glance)) and self._has_time(PARKED, PARK_SECONDS):
                return _held("a wave is under way", glance, [problems.parking(waiting)])
        standing = self._eyes.look()
        if not self._nodes:
            return _passed(dataclasses.replace(self._rules, moves=standing.moves()))
        if (waiting := self._unparked(standing)) and self._has_time(PARKED, PARK_SECONDS):
            return _held("a wave is under way", standing, [problems.parking(waiting)])
        if (uncleared := self._uncleared()) and self._has_time(PARKED, PARK_SECONDS):
            return _held("a wave is under way", standing, [problems.awaiting_the_held(uncleared)])
        self._stall(problems.not_parked, waiting)
        self._keep(_ready(standing).difference(waiting))
        on_trial = frozenset(self._on_trial | (self._destinations.keys() - self._broken_before))
        pins = standing.moves_that_hold() | self._destinations
        moves = Moves(self._rules.close.wave, pins, on_trial, frozenset(waiting))
        self._rules = dataclasses.replace(self._rules, moves=moves)
        return _passed(self._rules)

    def await_opening(self) -> Report:
        for see in (self._eyes.glance, self._eyes.look):
            standing = see()
            awaited = (self._nodes & _ready(standing)).union(self._destinations)
            # Whether a node that did not work before holds the run is for `wait` to say, once it has been released.
            awaited -= {member.name for member in standing.fleet.members if not member.closed} & self._broken_before
            shut = problems.of_nodes(standing, sorted(awaited)) if self._seconds else []
            if shut or self._stalled:
                return _held("the wave's nodes do not all work", standing, [*self._stalled, *shut])
        assignment = standing.assignment(after_a_wave=bool(self._nodes))
        return _passed(dataclasses.replace(standing.rules, assignment=assignment))

    def _still_open(self, standing: Standing) -> list[str]:
        closed = {standing.labels.plugin: closed_by(self._rules.close.wave)}
        present = sorted(_ready(standing).intersection(self._destinations))
        return [name for name in present if not standing.nodes[name].has(closed) or name in standing.with_plugin]

    def _still_held(self) -> set[str]:
        """Return its nodes where another component has yet to unload the module that holds their driver."""
        names: set[str] = set()
        for wave in self._company:
            if wave is not self and (shared := wave._held & self._destinations.keys()):
                standing = wave._eyes.look()
                parked = {standing.labels.driver: parked_by(wave._rules.close.wave)}
                present = shared & standing.nodes.keys()
                names.update(name for name in present if not standing.nodes[name].has(parked))
                names.update(name for name in present if standing.drivers.get(name))
        return names

    def _uncleared(self) -> list[str]:
        """Return the nodes that may still have the driver that ours held. Loaded again, ours would hold it for good."""
        names: set[str] = set()
        for wave in self._company:
            if wave is not self and (shared := self._held & self._rules.park.nodes & wave._destinations.keys()):
                standing = wave._eyes.glance()
                is_released = standing.rules.moves.wave >= wave._rules.close.wave
                cleared = {name for name in standing.cleared if standing.assigned[name] == wave._destinations.get(name)}
                names |= (shared & _ready(standing)) - (cleared if is_released else set())
        return sorted(names)

    def _needs_parking(self, standing: Standing, name: str) -> bool:
        """The loader of one driver and the unloader of another, side by side, can leave a node "ready" with neither."""
        if standing.labels.is_parked(standing.nodes[name]):
            return True
        if name not in self._destinations:
            return False
        has_another = any(driver != driver_of(self._destinations[name]) for driver in standing.drivers.get(name, ()))
        return name in self._changing_driver or has_another

    def _unparked(self, standing: Standing) -> list[str]:
        parked = {standing.labels.driver: parked_by(self._rules.park.wave)}
        present = sorted(_ready(standing) & self._rules.park.nodes)
        return [name for name in present if not standing.nodes[name].has(parked) or standing.drivers.get(name)]

    def _keep(self, names: Collection[str]) -> None:
        """The wave's other nodes are released on the revision that they had."""
        self._destinations = {name: revision for name, revision in self._destinations.items() if name in names}

    def _stall(self, problem: Callable[[Collection[str]], Problem], names: Collection[str]) -> None:
        if names:
            self._stalled.add(problem(sorted(names)))

    def _has_time(self, gate: str, most: int, share: float = 1) -> bool:
        """A gate that failed would leave the wave closed. So these give up on a node, or on company, and pass."""
        seconds = min(most, share * max(self._seconds, _LEAST_SECONDS)) if self._seconds else most
        return self._now() - self._begun.setdefault(gate, self._now()) < seconds


def _ready(standing: Standing) -> frozenset[str]:
    return frozenset(member.name for member in standing.fleet.members if member.ready)


def _passed(rules: Rules | None) -> Report:
    return Report(Status.READY, "the step is done", found=rules)


def _held(summary: str, standing: Standing, obstacles: Sequence[Problem]) -> Report:
    return dataclasses.replace(report.held(summary, *obstacles), outputs={"rollout": standing.fleet.counts()})
