"""Where a rollout stands, and the assignments that follow from that."""

import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping, Sequence

from efa_stack.core import frozen
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem
from efa_stack.core.rollout import settings
from efa_stack.core.rollout.fleet import Fleet
from efa_stack.core.rollout.labels import Labels
from efa_stack.core.rollout.rules import Assignment, Moves, Rules
from efa_stack.core.rollout.settings import NO_POOL, Pool


@frozen.dataclass
class Aim:
    """Where the settings want each node."""

    pools: Sequence[Pool]
    revisions: Mapping[str, str]
    """By pool, and under `NO_POOL` for the other nodes."""

    def pool_of(self, node: Node) -> str:
        pool = settings.pool_of(node, self.pools)
        return pool.name if pool else NO_POOL

    def of(self, node: Node) -> str:
        return self.revisions[self.pool_of(node)]

    @functools.cached_property
    def by_type(self) -> dict[str, str]:
        """NFD sees a node's name and type, and not its labels. So only a pool of one of those takes in new nodes."""
        pools = [pool for pool in reversed(self.pools) if pool.nodes is None and not pool.node_selector]
        return {name: self.revisions[pool.name] for pool in pools for name in pool.machine_types}

    @functools.cached_property
    def by_name(self) -> dict[str, str]:
        pools = [pool for pool in reversed(self.pools) if pool.instance_types is None and not pool.node_selector]
        return {name: self.revisions[pool.name] for pool in pools for name in pool.nodes or ()}


@frozen.dataclass
class Standing:
    labels: Labels
    aim: Aim
    rules: Rules
    fleet: Fleet
    nodes: Mapping[str, Node]
    """All that have the hardware, selected or not."""
    assigned: Mapping[str, str]
    """The revision that each of those must keep until a wave moves it."""
    usable: Collection[str]
    """The revisions that exist, or that this run makes."""
    with_plugin: Collection[str] = ()
    """The nodes that have a pod of a plugin, or advertise devices."""
    drivers: Mapping[str, Collection[str]] = dataclasses.field(default_factory=dict)
    """By node, the drivers that are loaded there, or being loaded or unloaded."""
    troubles: Mapping[str, Problem] = dataclasses.field(default_factory=dict)
    """Why a node does not offer its devices."""
    before_revisions: str | None = None
    """While a stack takes up revisions: the one that is what it ran until then."""
    cleared: Collection[str] = ()
    """The nodes that are known to have no earlier driver left in their kernel."""
    why_again: str = "it joined while the default revision changed, and its driver must be loaded again"
    """Why a node has to move though it is assigned to the revision that it should have."""

    def moves(self) -> Moves:
        """Return the live moves, less any that would take a node from what it must keep."""
        moves = self.rules.moves
        if not self._are_sound(moves.pins):
            moves = dataclasses.replace(moves, pins=self.moves_that_hold())
        # The nodes of a killed wave may have gone, and their names can come back.
        if self.rules.held and not any(member.closed for member in self.fleet.members):
            moves = Moves(self.rules.next_wave - 1, moves.pins, self.rules.on_trial)
        return moves

    def moves_that_hold(self) -> dict[str, str]:
        """Return the moves of the nodes that are still there, less those that the assignment has taken in."""
        taken_in = self.rules.assignment.pins if self.rules.assignment else {}
        pins = self.rules.moves.pins
        return {name: to for name, to in pins.items() if self.assigned.get(name) == to != taken_in.get(name)}

    @property
    def is_settled(self) -> bool:
        """Whether the rules would stay as they are, even with every node idle."""
        written = self.rules.assignment, self.rules.moves
        return not self.fleet.remaining and (self.assignment(), self.moves()) == written

    def assignment(self, *, after_a_wave: bool = False) -> Assignment:
        """Return the live assignment if it serves, so that a node that comes or goes changes no object."""
        live = self.rules.assignment
        before = live or Assignment(self.before_revisions or "")
        default = self._for_new_nodes(self.aim.revisions[NO_POOL], before.default)
        by_type = {}
        for name in sorted({*self.aim.by_type, *before.by_type}):
            wanted = self.aim.by_type.get(name, self.aim.revisions[NO_POOL])
            if (revision := self._for_new_nodes(wanted, before.by_type.get(name, before.default))) != default:
                by_type[name] = revision
        expected = {name: revision for name, revision in self.aim.by_name.items() if name not in self.nodes}
        is_waiting = self.fleet.unproven or any(member.closed for member in self.fleet.members)
        proven = before.proven if is_waiting else self.rules.moves.wave
        if live and (live.default, live.by_type) == (default, by_type) and self._serves(live, expected):
            return dataclasses.replace(live, proven=proven) if after_a_wave else live
        return Assignment(default, by_type, expected | dict(self.assigned), proven)

    def _for_new_nodes(self, wanted: str, until_now: str) -> str:
        """New nodes get a revision once some node works on it, so that a bad one stops with its wave."""
        bound_for_it = [member for member in self.fleet.members if member.wanted == wanted]
        is_proven = any(member.has_moved and member.ready and member.offers for member in bound_for_it)
        return until_now if until_now in self.usable and bound_for_it and not is_proven else wanted

    def _serves(self, live: Assignment, expected: Mapping[str, str]) -> bool:
        unpinned = [node for node in self.nodes.values() if not self.rules.pin(node.name)]
        return (
            self._are_sound(live.pins)
            and expected.items() <= live.pins.items()
            and all(node.labels.get(self.labels.revision) == self.assigned[node.name] for node in unpinned)
        )

    def _are_sound(self, pins: Mapping[str, str]) -> bool:
        """A pin outlives its node, and the name can come back. So none may name a revision that goes."""
        return all(to in self.usable and self.assigned.get(name, to) == to for name, to in pins.items())


@frozen.dataclass
class Eyes:
    """How the waits see the cluster."""

    glance: Callable[[], Standing]
    """From the cache, and without the jobs."""
    look: Callable[[], Standing]
    """Consistent, and with the jobs. Every write rests on one of these."""
