"""The choice of a wave's nodes, which the components of one run make together."""

import dataclasses
from collections.abc import Callable, Collection, Sequence

from efa_stack.core import report
from efa_stack.core.report import Problem, Report
from efa_stack.core.rollout import joint, problems, reports
from efa_stack.core.rollout.convoy import Convoy
from efa_stack.core.rollout.fleet import Fleet, Member
from efa_stack.core.rollout.labels import driver_of
from efa_stack.core.rollout.rules import Close, Rules
from efa_stack.core.rollout.standing import Eyes, Standing


class Share:
    """One component's part of a wave. The choice fills it in, and the later gates carry it on."""

    def __init__(self) -> None:
        self.rules = Rules()
        """As they are to be written."""
        self.nodes: frozenset[str] = frozenset()
        self.destinations: dict[str, str] = {}
        """The revision that each node moves to. The other nodes are released on the one that they had."""
        self.holding: set[str] = set()
        """The nodes where its driver keeps that of another component from unloading."""
        self.on_trial: set[str] = set()
        self.broken_before: set[str] = set()
        self._changing_driver: set[str] = set()

    def take(self, standing: Standing, movable: Fleet, names: Collection[str], holding: set[str]) -> None:
        members = movable.members
        self.rules, self.nodes, self.holding = standing.rules, frozenset({*names, *holding}), holding
        self.destinations = {
            member.name: member.wanted
            for member in members
            if member.name in self.nodes and member.ready and not member.jobs
        }
        self._changing_driver = holding | {
            member.name for member in members if driver_of(member.revision) != driver_of(member.wanted)
        }
        broken = {member.name for member in standing.fleet.members if not member.offers}
        self.on_trial = broken & self.rules.on_trial
        self.broken_before = broken - self.on_trial - {member.name for member in members if member.closed}
        if self.nodes:
            self.rules = dataclasses.replace(self.rules, close=Close(self.rules.next_wave, self.nodes))

    def move_only(self, names: Collection[str]) -> None:
        self.destinations = {name: revision for name, revision in self.destinations.items() if name in names}

    def needs_parking(self, standing: Standing, name: str) -> bool:
        """The loader of one driver and the unloader of another, side by side, can leave a node "ready" with neither."""
        if standing.labels.is_parked(standing.nodes[name]):
            return True
        if name not in self.destinations:
            return False
        has_another = any(driver != driver_of(self.destinations[name]) for driver in standing.drivers.get(name, ()))
        return name in self._changing_driver or has_another


class Chooser:
    """One component's say in the choice."""

    def __init__(
        self,
        eyes: Eyes,
        *,
        unbuilt: Callable[[], Sequence[Problem]],
        is_built: Callable[[Standing, Member], bool],
        holds: Callable[[Standing, str], bool] | None = None,
    ) -> None:
        """`holds` tells whether a node's driver keeps that of another component from unloading.

        Such a node is parked here first and released last whenever the other one changes its driver, even if it has
        nothing to change here.
        """
        self.eyes, self.share = eyes, Share()
        self.companions: Sequence[Chooser] = ()
        """The others that it is choosing with, or was."""
        self._unbuilt, self._is_built, self._holds = unbuilt, is_built, holds
        self._convoy = Convoy()
        self._has_begun = self._has_chosen = False
        self._settled: Rules | None = None
        """The outcome of a choice that was made for several at once, and so cannot be made again."""

    def join(self, convoy: Convoy, component: str) -> None:
        """Move the same nodes as the other components of the run."""
        self._convoy, convoy.choosers[component] = convoy, self

    @property
    def has_escort(self) -> bool:
        """Whether it chooses with a component that unloads what holds its driver."""
        return any(other._holds for other in self.companions)

    def choose(self, *, has_time_to_meet: Callable[[], bool], waits_for_obstacles: bool) -> Report:
        """The wave is chosen after the builds, which can outlast any list of idle nodes."""
        with self._convoy.lock:
            if self._settled:
                return reports.passed(self._settled)
            self._has_begun = True
            others = [other for other in self._convoy.choosers.values() if other is not self]
            if has_time_to_meet() and not all(other._has_begun for other in others):
                return report.held("no node moves yet", problems.awaiting_company())
            company = [self, *(other for other in others if other._has_begun and not other._has_chosen)]
            for chooser in company:
                chooser.companions = [other for other in company if other is not chooser]
            glances = [chooser.eyes.glance() for chooser in company]
            obstacles = [chooser._obstacles(own, glances) for chooser, own in zip(company, glances, strict=True)]
            # What a killed run left closed is released first, whatever becomes of the build.
            is_any_closed = any(member.closed for glance in glances for member in glance.fleet.members)
            if any(obstacles) and waits_for_obstacles and not is_any_closed:
                return reports.held("no node moves yet", glances[0], [problem for own in obstacles for problem in own])
            gone_ahead = [other.share for other in others if other._has_chosen]
            self._choose_for(company, [bool(own) for own in obstacles], gone_ahead)
            for chooser in company:
                chooser._has_chosen, chooser._settled = True, chooser.share.rules if others else None
            return reports.passed(self.share.rules)

    def _obstacles(self, own: Standing, glances: Sequence[Standing]) -> list[Problem]:
        can_mend = joint.second_chances([glance.fleet for glance in glances])
        return [*self._unbuilt(), *(() if can_mend else problems.of_the_last_wave(own))]

    @staticmethod
    def _choose_for(company: Sequence["Chooser"], hindered: Sequence[bool], gone_ahead: Sequence[Share]) -> None:
        standings = [chooser.eyes.look() for chooser in company]
        fleets = {
            str(index): chooser._movable(standing, is_hindered, gone_ahead)
            for index, (chooser, standing, is_hindered) in enumerate(zip(company, standings, hindered, strict=True))
        }
        parts = zip(company, standings, fleets.values(), joint.choose(fleets).values(), strict=True)
        reloading: set[str] = set()
        for chooser, standing, fleet, names in sorted(parts, key=lambda part: bool(part[0]._holds)):
            share, holds = chooser.share, chooser._holds
            share.take(standing, fleet, names, {name for name in reloading if holds and holds(standing, name)})
            reloading.update(name for name in share.destinations if share.needs_parking(standing, name))

    def _movable(self, standing: Standing, is_hindered: bool, gone_ahead: Sequence[Share]) -> Fleet:
        """Return the fleet with the nodes that must stay as NotReady. A latecomer keeps to the others' nodes."""

        def may_move(member: Member) -> bool:
            is_taken = all(member.name in share.nodes for share in gone_ahead if share.nodes)
            return not is_hindered and is_taken and self._is_built(standing, member)

        members = [
            member if member.has_moved or may_move(member) else dataclasses.replace(member, ready=False)
            for member in standing.fleet.members
        ]
        return dataclasses.replace(standing.fleet, members=members)
