"""What a diagnosis, a wait and a preview say of a rollout."""

import collections
import dataclasses
from collections.abc import Collection, Iterator, Mapping

from efa_stack.core import text
from efa_stack.core.causes import Shared
from efa_stack.core.report import Problem, Severity
from efa_stack.core.rollout import waves
from efa_stack.core.rollout.causes import RolloutCause
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member
from efa_stack.core.rollout.standing import Standing

LABELLING = "labels each node with the revision that it runs"
_RESTORE = (
    "The settings no longer describe it, so no run can make it again. Put the former settings back and run "
    "`pulumi up --refresh`, or let the node move once it is idle."
)
_SEE_NFD = "If this lasts, NFD's master is not running, or its log says why it skips the rule."


def unlabelled(names: Collection[str]) -> Problem:
    detail = "NFD has not yet labelled the node with its revision"
    return Problem(Shared.NOT_SCANNED, Severity.WAITING, detail, _SEE_NFD, (*names,))


def closing(names: Collection[str]) -> Problem:
    return Problem(RolloutCause.WAVE_UNDER_WAY, Severity.WAITING, "the plugin is stopping", _SEE_NFD, (*names,))


def parking(names: Collection[str]) -> Problem:
    return Problem(RolloutCause.WAVE_UNDER_WAY, Severity.WAITING, "the old driver is unloading", _SEE_NFD, (*names,))


def awaiting_company() -> Problem:
    detail = "another component is getting ready to move the same nodes"
    return Problem(RolloutCause.WAVE_UNDER_WAY, Severity.WAITING, detail, "If this lasts, the wave goes without it.")


def awaiting_the_holder(names: Collection[str]) -> Problem:
    detail = "a module that holds the driver is unloading"
    return Problem(RolloutCause.WAVE_UNDER_WAY, Severity.WAITING, detail, _SEE_NFD, (*names,))


def awaiting_the_held(names: Collection[str]) -> Problem:
    detail = "the driver that this one builds on is being replaced"
    return Problem(RolloutCause.WAVE_UNDER_WAY, Severity.WAITING, detail, _SEE_NFD, (*names,))


def not_let_go(names: Collection[str]) -> Problem:
    detail = "the module that holds the driver did not unload, so the node keeps its revision"
    remedy = "See what `efa-stack status` says of the node's other component, then run `pulumi up`."
    return Problem(RolloutCause.WAVE_STALLED, Severity.FATAL, detail, remedy, (*names,))


def not_closed(names: Collection[str]) -> Problem:
    detail = "the node went on offering its devices after it was closed, so it keeps its revision"
    remedy = "See that NFD's master runs and that no other plugin serves the node, then run `pulumi up`."
    return Problem(RolloutCause.WAVE_STALLED, Severity.FATAL, detail, remedy, (*names,))


def not_parked(names: Collection[str]) -> Problem:
    detail = "the old driver did not unload, so the node stays parked: it would otherwise unload under the next job"
    remedy = (
        "A process that has a device open with no request for it, as through a host mount, holds the driver. "
        "End that, and see that the driver's controller runs. Then run `pulumi up`."
    )
    return Problem(RolloutCause.WAVE_STALLED, Severity.FATAL, detail, remedy, (*names,))


def shut(name: str, *, parked: bool) -> Problem:
    cause = RolloutCause.NODE_PARKED if parked else RolloutCause.NODE_CLOSED
    detail = f"a wave has taken its {'plugin and its driver' if parked else 'plugin'} and has not released it"
    remedy = (
        "Unless a run is under way, run `pulumi up`, which carries on. If it stays so, NFD's master is not running."
    )
    return Problem(cause, Severity.STUCK, detail, remedy, (name,))


def of_an_old_revision(problem: Problem, revision: str, *, is_hidden: bool) -> Problem:
    """The settings can neither mend an old revision nor tell which of its values were secret."""
    if problem.cause == Shared.OBJECT_MISSING:
        return dataclasses.replace(problem, remedy=_RESTORE)
    if is_hidden:
        detail = f"the details may hold a secret setting of revision {revision}"
        problem = dataclasses.replace(problem, detail=detail, remedy="`efa-stack status` shows them.")
    remedy = f"{problem.remedy} A new setting reaches revision {revision} only with its former settings put back."
    return dataclasses.replace(problem, remedy=remedy)


def for_new_nodes(standing: Standing) -> Iterator[str]:
    """Say so if a run would change the revision that a node gets when it joins."""
    planned, written = standing.assignment(), standing.rules.assignment
    if written and (planned.default, planned.by_type) != (written.default, written.by_type):
        in_use = {standing.assigned[member.name] for member in standing.fleet.members}
        untried = planned.for_new_nodes - written.for_new_nodes - in_use
        doubt = f", though no node has built or tried {text.some(untried)}" if untried else ""
        yield f"gives new nodes revision {text.some(planned.for_new_nodes)}{doubt}"


def of_nodes(standing: Standing, names: Collection[str]) -> list[Problem]:
    """Return what keeps a wave's nodes from working, whatever share of the fleet `wait` can spare."""
    by_node = ((name, _trouble(standing, name)) for name in names if name in standing.nodes)
    troubles = [dataclasses.replace(trouble, nodes=(name,)) for name, trouble in by_node if trouble]
    unproven = {member.name for member in standing.fleet.unproven}
    failing = [problem for problem in troubles if problem.nodes[0] in unproven]
    if not failing:
        return troubles
    detail = "the node has moved and does not offer its devices, and no other moves until it does"
    remedy = (
        "If this lasts, put the settings back and run `pulumi up`, which takes these nodes back first. "
        "If only this node cannot run the new settings, give it a pool with the former ones. Delete it if broken."
    )
    severity = max(problem.severity for problem in failing)
    names = tuple(problem.nodes[0] for problem in failing)
    return [*troubles, Problem(RolloutCause.WAVE_UNPROVEN, severity, detail, remedy, names)]


def _trouble(standing: Standing, name: str) -> Problem | None:
    if standing.nodes[name].ready:
        return standing.troubles.get(name)
    detail = "the node has moved and is NotReady, which a bad driver can cause"
    return Problem(Shared.NODE_NOT_READY, Severity.STUCK, detail, "Read its console log, then repair or delete it.")


def of_the_last_wave(standing: Standing) -> list[Problem]:
    fleet = standing.fleet
    return of_nodes(standing, [member.name for member in fleet.unproven]) if fleet.remaining else []


def of_the_fleet(standing: Standing) -> Iterator[Problem]:
    """Yield what a diagnosis says beside each node's first broken link."""
    fleet = standing.fleet
    yield from of_the_last_wave(standing)
    yield from _empty_pools(standing)
    for member in fleet.remaining:
        if not member.closed:
            yield _not_moved(standing, member)
    for member in fleet.members:
        if member.cordon is Cordon.OURS:
            remedy = (
                "Unless it is still running, run `efa-stack rollout` again, which carries on and lifts its cordons."
            )
            detail = "`efa-stack rollout` has cordoned the node"
            yield Problem(RolloutCause.CORDONED_BY_ROLLOUT, Severity.NOTE, detail, remedy, (member.name,))


def _empty_pools(standing: Standing) -> Iterator[Problem]:
    aim = standing.aim
    in_use = {aim.pool_of(standing.nodes[member.name]) for member in standing.fleet.members}
    if empty := [pool.name for pool in aim.pools if pool.name not in in_use]:
        detail = f"no selected node is in pool {text.some(empty)}, so nothing has tried its settings"
        remedy = "Unless its nodes are yet to join, check its criteria, and that no earlier pool takes its nodes."
        yield Problem(RolloutCause.POOL_EMPTY, Severity.NOTE, detail, remedy)


def _not_moved(standing: Standing, member: Member) -> Problem:
    pool = standing.aim.pool_of(standing.nodes[member.name])
    wants = f"pool {pool} wants" if pool else "the settings want"
    detail = f"it is on revision {standing.assigned[member.name]}, and {wants} {member.wanted}"
    if pool and not standing.rules.pin(member.name):
        detail += ". It has joined since the last run, and NFD could not tell that it is in the pool"
    if standing.assigned[member.name] == member.wanted:
        detail = standing.why_again
    remedy = "Each `pulumi up` moves a wave of idle nodes. `efa-stack rollout` goes on until all have moved."
    return Problem(RolloutCause.NOT_MOVED, Severity.NOTE, detail, remedy, (member.name,))


def lists(standing: Standing) -> dict[str, list[str]]:
    """Return what `efa-stack status` adds."""

    def state(member: Member) -> str:
        parked = standing.labels.is_parked(standing.nodes[member.name])
        taken = ["parked" if parked else "closed"] if member.closed else []
        return " and ".join([*taken, "cordoned"] if member.cordon is Cordon.OURS else taken)

    return {
        "nodesOutOfService": [f"{member.name}: {state(member)}" for member in standing.fleet.out],
        "nodesToMove": [f"{member.name}: {_hindrance(member)}" for member in standing.fleet.remaining],
    }


def _hindrance(member: Member) -> str:
    if member.jobs:
        return f"held by {text.some(member.jobs)}"
    return "idle" if member.ready else "NotReady"


def forecast_of_labelling(standing: Standing) -> str:
    fleet, label = standing.fleet, standing.labels.revision
    orphans = [
        member.name
        for member in fleet.members
        if standing.nodes[member.name].labels.get(label, member.revision) != member.revision
    ]
    lines = ["Labels each node with the revision that it runs, and moves none."]
    if orphans:
        lines = [f"Gives another revision at once to {_listed(orphans)}, whose own lacks an object or is not loaded."]
    if fleet.remaining:
        lines.append(f"{text.count(len(fleet.remaining), 'node')} can move from the next run on.")
    return text.printable(" ".join(lines))


def forecast(fleet: Fleet, descriptions: Mapping[str, str]) -> str:
    """Say which nodes a run would move now, and what holds back the rest. `descriptions` are by revision."""
    wave = set(waves.choose(fleet))
    by_revision, by_job = collections.defaultdict(list), collections.defaultdict(list)
    released, dead, queued = [], [], []
    for member in fleet.remaining:
        if member.name in wave and member.can_move:
            by_revision[member.wanted].append(member.name)
        elif member.name in wave:
            released.append(member.name)
        elif not member.ready:
            dead.append(member.name)
        elif not member.jobs:
            queued.append(member.name)
        for job in member.jobs:
            by_job[job].append(member.name)
    lines = [f"Moves {_listed(names)} to revision {to}: {descriptions[to]}." for to, names in by_revision.items()]
    if fleet.remaining and not lines:
        lines.append("No node can move now.")
    if released:
        lines.append(f"Gives the plugin back to {_listed(released)}.")
    if fleet.remaining and fleet.unproven:
        lines.append(f"Waits first for the last wave's {_listed([member.name for member in fleet.unproven])}.")
    if queued:
        lines.append(f"Leaves idle {_listed(queued)} for later, as {fleet.limit} may be out of service at once.")
    if dead:
        lines.append(f"Leaves NotReady {_listed(dead)}.")
    jobs = sorted(by_job, key=lambda job: (-len(by_job[job]), job))
    lines += [f"Job {job} holds back {_listed(by_job[job])}." for job in jobs[:_MOST_NAMED]]
    if len(jobs) > _MOST_NAMED:
        lines.append(f"`efa-stack status` shows the other {len(jobs) - _MOST_NAMED} jobs.")
    return text.printable("\n".join([*lines, *(f"{chore[0].upper()}{chore[1:]}." for chore in fleet.tidying)]))


_MOST_NAMED = 50


def _listed(names: Collection[str]) -> str:
    return f"{text.count(len(names), 'node')} ({text.some(names, _MOST_NAMED)})"
