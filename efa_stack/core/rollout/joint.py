"""The rollouts of components that share nodes, as one: a node leaves service once, for all that it has to change."""

import collections
from collections.abc import Iterable, Mapping, Sequence

from efa_stack.core.rollout import waves
from efa_stack.core.rollout.fleet import Fleet, Member


def merged(fleets: Iterable[Fleet]) -> Fleet:
    """Return one fleet with the smallest limit. A component with nothing to move or prove has no say in it."""
    active = [fleet for fleet in fleets if fleet.remaining or fleet.unproven]
    if len(active) == 1:
        return active[0]
    unproven = {member.name: member for fleet in active for member in fleet.unproven}
    by_node = collections.defaultdict(list)
    for fleet in active:
        for member in fleet.members:
            by_node[member.name].append(member)
    members = [
        unproven[name] if name in unproven and not any(view.closed for view in views) else _as_one(views)
        for name, views in by_node.items()
    ]
    return Fleet(members, min((fleet.limit for fleet in active), default=1), frozenset(unproven))


def choose(fleets: Mapping[str, Fleet]) -> dict[str, list[str]]:
    """Return each component's part of the next wave."""
    whole = merged(fleets.values())
    if any(fleet.unproven for fleet in fleets.values()):
        moving = set(sorted(second_chances(list(fleets.values())))[: whole.limit])
    else:
        moving = {member.name for member in whole.members if member.can_move}.intersection(waves.choose(whole))
    return {
        key: sorted(member.name for member in fleet.remaining if member.closed or member.name in moving)
        for key, fleet in fleets.items()
    }


def second_chances(fleets: Sequence[Fleet]) -> set[str]:
    """Return the nodes that fail one component and can move in another, whose driver may be the one at fault."""
    busy = {member.name for fleet in fleets for member in fleet.members if member.jobs}
    names: set[str] = set()
    for fleet in fleets:
        failing = {member.name for other in fleets if other is not fleet for member in other.unproven}
        names.update(member.name for member in fleet.remaining if member.can_move and member.name in failing)
    return names - busy


def _as_one(views: Sequence[Member]) -> Member:
    pending = [view for view in views if not view.has_moved]
    return Member(
        name=views[0].name,
        revision="old" if pending else "new",
        wanted="new",
        jobs=frozenset().union(*(view.jobs for view in views)),
        ready=all(view.ready for view in pending or views),
        offers=all(view.offers for view in views),
        closed=any(view.closed for view in views),
        cordon=views[0].cordon,
    )
