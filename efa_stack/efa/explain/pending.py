"""Why pods have no node."""

import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import objects, text
from efa_stack.core.nodes import Node
from efa_stack.efa import claimable
from efa_stack.efa.explain import candidates, members, unallocatable
from efa_stack.efa.explain.candidates import Candidates
from efa_stack.efa.explain.causes import PendingCause
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.fitting import Tally
from efa_stack.efa.explain.members import TeamMember
from efa_stack.efa.explain.state import Observation

MOST_SHAPES = 20
"""Each different request is held against every node. A job has a few, unless each pod is pinned to a node."""


def findings(waiting: Sequence[TeamMember], observed: Observation) -> Iterator[Finding]:
    shapes: dict[str, list[TeamMember]] = {}
    for member in waiting:
        shape = [member.requests, member.placement, member.gates, bool(member.nominated), _claims(member)]
        shapes.setdefault(objects.digest(shape), []).append(member)
    for index, alike in enumerate(shapes.values()):
        # The scheduler tried the youngest last, unless it has not come to it.
        member = max(alike, key=lambda member: (bool(member.refusal), member.pod.created_at))
        if index < MOST_SHAPES:
            of_pod = _of_a_pod(member, observed)
        else:
            detail = f"the pods differ in too many ways, so only {MOST_SHAPES} kinds were held against the nodes"
            of_pod = [Finding(PendingCause.UNDETERMINED, detail, "Ask about one of these pods by its name.")]
        quote = f"{text.clip(member.scheduler)}: {text.clip(member.refusal, 1000)}" if member.refusal else ""
        for finding in of_pod:
            yield dataclasses.replace(finding, pods=tuple(member.name for member in alike), quote=quote)


def _claims(member: TeamMember) -> list[object]:
    if member.claims is None:
        return list(map(str, member.references))
    return [[str(claim.reference), claim.exists, claim.node, repr(claim.requests)] for claim in member.claims]


def foreseen(member: TeamMember, observed: Observation) -> Iterator[Finding]:
    """Yield what will stop a pod that is held back. Whatever admits it may yet change where it may go."""
    if of_claims := list(unallocatable.findings(member, observed)):
        yield from of_claims
        return
    for resource in members.efa_of(member.requests):
        if observed.knows_offers_of(resource) and resource not in observed.served_by_class:
            yield from Candidates(member, resource, observed).impossible()


def _of_a_pod(member: TeamMember, observed: Observation) -> list[Finding]:
    if member.gates:
        detail = f"the scheduler leaves it alone until these gates are removed: {text.some(member.gates)}"
        remedy = "The controller that set a gate removes it. Kueue does so when the queue has quota for the job."
        return [Finding(PendingCause.GATED, detail, remedy), *foreseen(member, observed)]
    if member.nominated:
        detail = "the scheduler has chosen a node for it, and waits for room there, as for pods that it preempts to end"
        return [Finding(PendingCause.PREEMPTING, detail, nodes=(member.nominated,))]
    if of_claims := list(unallocatable.findings(member, observed)) or list(unallocatable.not_made(member)):
        return of_claims
    if pinned := list(unallocatable.pinned(member)):
        return pinned if member.refusal else [_not_tried(member)]
    resources = list(members.efa_of(member.requests))
    if not resources:
        if member.has_unknown_claims:
            return [_undetermined("it has resource claims, of which it is not known whether they are for EFA")]
        return [_not_efa(member, "it asks for no EFA")]
    if observed.nodes is None:
        return [_by_the_scheduler_alone(member, resources)]
    if not all(map(observed.knows_offers_of, resources)):
        return [_undetermined("it claims EFA devices, and what the nodes publish could not be read")]
    if served := [resource for resource in resources if resource in observed.served_by_class]:
        return [_undetermined(f"a DeviceClass may serve its limit for {served[0]}, which is not examined")]
    held_against = [Candidates(member, resource, observed) for resource in resources]
    if blocked := [candidates for candidates in held_against if not candidates.fitting]:
        return [finding for candidates in blocked for finding in _without_room(candidates)]
    return _with_room_elsewhere(held_against[0]) or [_with_room(held_against[0], observed)]


def _without_room(nodes: Candidates) -> list[Finding]:
    obstacles, tally = nodes.obstacles(), Tally.parse(nodes.member.refusal)
    # Waiting for devices, or tolerating a taint, would not be enough.
    usable = [node for node in nodes.large if node.name in nodes.selected]
    pages = _without_huge_pages(nodes.member, usable, nodes.observed)
    if nodes.allowed and tally and not tally.short_of(nodes.resource):
        # Had it come as far as counting devices on these nodes, it would say so. A missing volume stops it sooner.
        why = "the scheduler stops at something else, though the devices are in use too"
        return [_not_efa(nodes.member, why), *pages, *(finding.as_note() for finding in obstacles)]
    return [*obstacles, *pages]


def _without_huge_pages(member: TeamMember, usable: Sequence[Node], observed: Observation) -> list[Finding]:
    for name, wanted in member.requests.items():
        most = max((observed.offers(node).get(name, 0) for node in usable), default=wanted)
        if name.startswith("hugepages-") and most < wanted:
            detail = f"it asks for {wanted >> 20} MiB of {name}, and its EFA nodes have at most {most >> 20} MiB"
            remedy = "Reserve huge pages on the nodes, or drop the request and set FI_EFA_USE_HUGE_PAGE=0."
            return [Finding(PendingCause.NO_HUGE_PAGES, detail, remedy, nodes=candidates.names(usable))]
    return []


def _with_room_elsewhere(nodes: Candidates) -> list[Finding]:
    """A volume may tie the pod to a zone whose devices are in use. The scheduler counts devices before it looks."""
    tally = Tally.parse(nodes.member.refusal)
    if not tally or tally.confined(by_pod_affinity=not nodes.domains) < len(nodes.fitting):
        return []
    if not (others := nodes.beyond_the_room()):
        return []
    why = "a volume, or a rule about other pods, keeps it off the nodes with free devices, and may allow the others"
    verdict = dataclasses.replace(_undetermined(why), nodes=candidates.names(nodes.fitting))
    return [verdict, *(finding.as_note() for finding in others)]


def _with_room(nodes: Candidates, observed: Observation) -> Finding:
    """As far as could be read, a node has the devices free."""
    member, resource, room = nodes.member, nodes.resource, candidates.names(nodes.fitting)
    if lacking := _without_huge_pages(member, nodes.allowed, observed):
        return lacking[0]

    tally = Tally.parse(member.refusal)
    short = tally.short_of(resource) if tally else None
    all_short = short is not None and short >= nodes.weighed
    is_known = observed.knows_holders_of(resource)
    if nodes.is_claimed and member.refusal and short != 0 and not (is_known and _asks_for_a_count_alone(member)):
        why = "its claims also depend on other devices, selectors or constraints"
        why = why if is_known else "it could not be read whether they are free"
        return dataclasses.replace(_undetermined(f"nodes publish enough EFA devices, and {why}"), nodes=room)
    if not is_known and all_short:
        detail = f"{nodes.asks}, and pods that could not be read hold the devices of the nodes that it may use"
        return Finding(PendingCause.ALL_HELD, detail, "Wait for them to end, or add nodes.", nodes=room)
    if all_short:
        detail = f"nodes have {nodes.wanted} {resource} free now, and had not when the scheduler last tried"
        remedy = "Ask again in a moment. If this lasts, the room is kept for a pod of higher priority."
        return Finding(PendingCause.AWAITING_SCHEDULER, detail, remedy, nodes=room)
    if not is_known and member.refusal and (short is None or short >= nodes.hopeless + len(room)):
        return _undetermined(f"nodes offer {nodes.wanted} {resource}, and it could not be read whether they are free")
    why = f"nodes that it selects and tolerates have {nodes.wanted} {resource}{' free' if is_known else ''}"
    return dataclasses.replace(_not_efa(member, why), nodes=room)


def _asks_for_a_count_alone(member: TeamMember) -> bool:
    """The scheduler does not say which part of which claim it could not meet."""
    claims = member.claims or ()
    requests = [request for claimed in claims for request in claimed.requests]
    is_plain = all(request.classes == (claimable.EFA,) and not request.is_narrowed for request in requests)
    return is_plain and not any(claimed.constraints for claimed in claims)


def _by_the_scheduler_alone(member: TeamMember, resources: Sequence[str]) -> Finding:
    if not member.refusal:
        return _not_tried(member)
    if tally := Tally.parse(member.refusal):
        for resource in resources:
            if resource == claimable.EFA and tally.short_of(resource):
                return _undetermined("the scheduler cannot allocate its claims, and the nodes could not be read")
            if short := tally.short_of(resource):
                detail = f"it asks for {member.requests[resource]} {resource}, and the scheduler found fewer free on "
                detail += f"{short} of {text.count(tally.nodes, 'node')}"
                if short < tally.nodes:
                    return _undetermined(f"{detail}, which may be nodes that are not meant to have EFA")
                remedy = "The name may be wrong, the number too high or the devices in use. Reading nodes would tell."
                return Finding(PendingCause.TOO_FEW_FREE, detail, remedy)
    return _undetermined("the nodes could not be read, and the scheduler does not say that they lack EFA devices")


def _not_efa(member: TeamMember, why: str) -> Finding:
    if not member.refusal:
        return _not_tried(member)
    return Finding(PendingCause.NOT_EFA, f"EFA is not the reason that it waits: {why}")


def _not_tried(member: TeamMember) -> Finding:
    remedy = (
        f"If this lasts, see that it runs, and read `kubectl -n {member.pod.namespace} describe pod {member.name}`."
    )
    return Finding(PendingCause.AWAITING_SCHEDULER, f"{text.clip(member.scheduler)} has said nothing of it yet", remedy)


def _undetermined(why: str) -> Finding:
    return Finding(PendingCause.UNDETERMINED, f"it is not known whether EFA is the reason that it waits: {why}")
