"""Which nodes `efa-stack rollout` cordons.

A cordon stays until its node has moved, unless an idle node needs its place. Either way a node moves, and none moves
twice, so no queue can starve the rollout and every job has its turn. docs/rollout-simulation.md has the measurements.
"""

import collections
from collections.abc import Iterable, Sequence

from efa_stack.core.rollout import waves
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member


def choose(fleet: Fleet) -> frozenset[str]:
    """Return the nodes that should carry our cordon now. Lift the others first, and the limit holds in between too."""
    ours = {member.name for member in fleet.members if member.cordon is Cordon.OURS}
    # A node that is NotReady cannot move, and may never come back to give up its place.
    pending = [member for member in fleet.remaining if member.ready]
    if fleet.unproven:
        pending = [member for member in pending if member.name in ours]
    eligible = [member for member in pending if member.cordon is not Cordon.THEIRS]
    held = [member for member in eligible if member.name in ours]

    out = {member.name for member in fleet.members if member.closed} | (_names(fleet.unproven) & ours)
    if out <= ours and len(out | _names(held)) > fleet.limit and _is_left_by_one_job(held):
        out |= _names(held)
    # Idle nodes come first: one gives its place back in minutes, and a busy one in hours. One that someone else has
    # cordoned needs a place too, for the time that it is closed.
    for member in sorted((member for member in pending if member.can_move), key=waves.precedence):
        if len(out) < fleet.limit:
            out.add(member.name)
    for nodes in _jobs_in_turn(eligible, ours):
        if not out or len(out | nodes) <= fleet.limit:
            out |= nodes
    return frozenset(out & (_names(eligible) | (_names(fleet.unproven) & ours)))


def _is_left_by_one_job(held: Sequence[Member]) -> bool:
    """Tell whether a job is leaving these nodes. It takes several waves to move those of one larger than the limit."""
    busy = [member.jobs for member in held if member.jobs]
    return len(busy) < len(held) and (not busy or bool(frozenset.intersection(*busy)))


def _jobs_in_turn(members: Sequence[Member], ours: set[str]) -> list[set[str]]:
    """Return the nodes of each job: first what is cordoned already, then the largest, which is the hardest to fit."""
    by_job = collections.defaultdict(set)
    for member in members:
        for job in member.jobs:
            by_job[job].add(member.name)
    largest_first = sorted(by_job.values(), key=lambda nodes: (-len(nodes), sorted(nodes)))
    # A node that two jobs share is cordoned for one of them, and must stay so for the other, or it would never drain.
    begun = [nodes for nodes in largest_first if nodes & ours]
    return [*(nodes & ours for nodes in begun), *begun, *largest_first]


def _names(members: Iterable[Member]) -> set[str]:
    return {member.name for member in members}
