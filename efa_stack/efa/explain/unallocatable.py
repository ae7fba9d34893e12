"""What keeps a waiting pod's claims from being allocated, however many devices are free.

It follows kubernetes/kubernetes v1.34: pkg/scheduler/framework/plugins/dynamicresources, and the allocator in
k8s.io/dynamic-resource-allocation/structured.
"""

import collections
from collections.abc import Iterator, Sequence

from efa_stack.core import text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.efa import claimable
from efa_stack.efa.explain import fitting, members
from efa_stack.efa.explain.causes import ClaimCause
from efa_stack.efa.explain.claims import Claimed, Constraint, DeviceRequest
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.members import TeamMember
from efa_stack.efa.explain.state import Observation

MOST_IN_A_CLAIM = 32
"""AllocationResultsMaxSize."""


def findings(member: TeamMember, observed: Observation) -> Iterator[Finding]:
    usable = [
        node
        for node in (observed.nodes or {}).values()
        if member.claims and fitting.selects(member, node) and not fitting.taints_against(member, node)
    ]
    for claimed in member.claims or ():
        if not claimed.is_described:
            yield _missing(claimed, member.pod.namespace)
        elif not claimed.node:
            yield from _missing_classes(claimed, observed)
            yield from _too_large(claimed, usable, observed)
            yield from _constraints(claimed, usable, observed)


def not_made(member: TeamMember) -> Iterator[Finding]:
    for claimed in member.claims or ():
        if not claimed.exists:
            detail = f"no claim has been made for it from {claimed.reference}"
            remedy = (
                f"If this lasts, `kubectl -n {member.pod.namespace} describe pod {member.name}` has the controller's "
                "reason, such as a ResourceQuota."
            )
            yield Finding(ClaimCause.CLAIM_NOT_MADE, detail, remedy)


def pinned(member: TeamMember) -> Iterator[Finding]:
    """A claim that is allocated already, as one that pods share is, ties each of its pods to that node."""
    for claimed in member.claims or ():
        if claimed.node and claimed.amounts()[claimable.EFA]:
            detail = f"{claimed.reference} has its EFA devices on one node already, so the pod can run only there"
            remedy = "Make room on that node. For pods on several nodes, use a ResourceClaimTemplate."
            yield Finding(ClaimCause.CLAIM_PINS_NODE, detail, remedy, nodes=(claimed.node,))


def _missing(claimed: Claimed, namespace: str) -> Finding:
    detail = f"it names {claimed.reference}, which namespace {namespace} lacks"
    remedy = "Create it there, or correct the name. One in another namespace does not count."
    return Finding(ClaimCause.CLAIM_MISSING, detail, remedy)


def _missing_classes(claimed: Claimed, observed: Observation) -> Iterator[Finding]:
    if observed.classes is None:
        return
    for name in sorted({name for request in claimed.requests for name in request.classes} - set(observed.classes)):
        remedy = f"The cluster has {text.some(observed.classes) or 'none'}. A DRA driver's installation brings its own."
        offered = {name for node in (observed.nodes or {}).values() for name in members.efa_of(observed.offers(node))}
        if name == claimable.EFA and offered and claimable.EFA not in offered:
            remedy = f"Here a device plugin offers EFA. Drop the claim, and add {text.some(offered)} to its limits."
        detail = f"{claimed.reference} asks for DeviceClass {name}, which does not exist"
        yield Finding(ClaimCause.DEVICE_CLASS_MISSING, detail, remedy)


def _too_large(claimed: Claimed, usable: Sequence[Node], observed: Observation) -> Iterator[Finding]:
    def size(node: Node | None) -> int:
        return sum(
            request.count or (len(_devices(request, node, observed)) if node and not request.is_narrowed else 0)
            for request in claimed.requests
        )

    least = size(None)
    beyond = [] if least > MOST_IN_A_CLAIM else [node for node in usable if size(node) > MOST_IN_A_CLAIM]
    if least > MOST_IN_A_CLAIM or beyond:
        total = max(map(size, beyond), default=least)
        detail = f"{claimed.reference} asks for {total} devices, and a claim holds at most {MOST_IN_A_CLAIM}"
        remedy = "Split it into two claims, such as one for the GPUs and one for the EFA devices."
        yield Finding(ClaimCause.CLAIM_TOO_LARGE, detail, remedy, nodes=tuple(node.name for node in beyond))


def _constraints(claimed: Claimed, usable: Sequence[Node], observed: Observation) -> Iterator[Finding]:
    for constraint in claimed.constraints:
        for request in filter(constraint.binds, claimed.requests):
            if request.count or not request.is_narrowed:
                yield from _constraint(claimed, constraint, request, usable, observed)


def _constraint(
    claimed: Claimed, constraint: Constraint, request: DeviceRequest, usable: Sequence[Node], observed: Observation
) -> Iterator[Finding]:
    sizes, alike = {}, {}
    for node in usable:
        if devices := _devices(request, node, observed):
            driver = claimable.DRIVERS[request.resource or ""]
            values = [claimable.attribute(device, driver, constraint.attribute) for device in devices]
            groups = collections.Counter(str(value) for value in values if value is not None)
            sizes[node.name], alike[node.name] = len(devices), max(groups.values(), default=0)
    most, same = max(alike.values(), default=0), f"the same {constraint.attribute}"
    remedy = f"Ask for a count of at most {most}, or drop the constraint." if most else "Correct the attribute's name."
    subject = f"request {request.name} of {claimed.reference}"
    if request.count is None:
        # The allocator does not pass such a node over: it fails, and with it the attempt to place the pod.
        if mixed := tuple(name for name in sizes if alike[name] < sizes[name]):
            detail = f"{subject} asks for all of a node's devices with {same}, and they differ in that"
            yield Finding(ClaimCause.CONSTRAINT_UNMET, detail, remedy, nodes=mixed)
    elif most < request.count <= max(sizes.values(), default=0):
        detail = f"{subject} asks for {request.count} devices with {same}, and its nodes have at most {most} such"
        yield Finding(ClaimCause.CONSTRAINT_UNMET, detail, remedy, nodes=tuple(sizes))


def _devices(request: DeviceRequest, node: Node, observed: Observation) -> Sequence[Json]:
    return (observed.published or {}).get(request.resource or "", {}).get(node.name, ())
