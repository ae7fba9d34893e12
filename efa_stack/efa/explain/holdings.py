"""Who holds how many of a node's EFA devices, by a limit or by a claim."""

from collections.abc import Iterable, Iterator

from efa_stack.core import frozen
from efa_stack.core.claims import ResourceClaim
from efa_stack.core.pods import Pod
from efa_stack.efa import claimable
from efa_stack.efa.dra import slices
from efa_stack.efa.explain.members import TeamMember


@frozen.dataclass
class Holding:
    node: str
    pod: Pod
    count: int


def by_limits(pods: Iterable[TeamMember], resource: str) -> Iterator[Holding]:
    for member in pods:
        if member.node and not member.has_ended and resource in member.requests:
            yield Holding(member.node, member.pod, member.requests[resource])


def by_claims(
    claims: Iterable[ResourceClaim], pods: Iterable[TeamMember], published: claimable.Devices
) -> Iterator[Holding]:
    """A claim counts once however many pods share it, and also while no pod has it."""
    by_name = {(member.pod.namespace, member.name): member.pod for member in pods}
    for claim in claims:
        working = {device["name"] for device in published[claimable.EFA].get(claim.node, ())}
        if count := sum(device.driver == slices.DRIVER and device.name in working for device in claim.devices):
            name = next(iter(claim.pods), f"claim/{claim.name}")
            yield Holding(claim.node, by_name.get((claim.namespace, name)) or Pod(claim.namespace, name), count)
