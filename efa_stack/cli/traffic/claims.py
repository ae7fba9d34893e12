"""What a traffic test reads on a cluster with DRA: the nodes' devices, their holders, and whether it may claim any."""

import dataclasses
from collections.abc import Collection, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, rights, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.pods import ON_A_NODE, Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import claimable
from efa_stack.efa.dra import slices
from efa_stack.efa.verify import claims, pingpong, users

_GRANT = "Apply this release's roles, with `efa-stack roles efa-verify | kubectl apply -f -`, and bind them."


def check_rights(reader: Reader, namespace: str) -> None:
    """For a stack that uses DRA. Without them its nodes would seem to offer nothing."""
    if denied := rights.missing(reader.context, reader.denied(claims.rights_in(namespace))):
        what = f"{denied[0].what}\n    The stack uses DRA, whose nodes are tested with ResourceClaims"
        raise errors.Refusal(dataclasses.replace(denied[0], what=what, remedy=_GRANT))


def equipped(
    reader: Reader, run: pingpong.VerifyRun, fleet: Sequence[Node], resources: Collection[str]
) -> tuple[pingpong.VerifyRun, list[Node]]:
    """Return the run and the nodes with what DRA drivers publish of these `claimable.RESOURCES`."""
    answers = [lookups.resource_slices(reader, claimable.DRIVERS[name]) for name in resources]
    run = dataclasses.replace(run, sees_slices=None not in answers)
    fleet = claimable.counted(fleet, claimable.devices([raw for answer in answers for raw in answer or ()]))
    if not (needed := [name for name in resources if any(node.advertises(name) for node in fleet)]):
        return run, fleet
    if denied := reader.denied(claims.rights_in(run.namespace)):
        lacking = text.some(f"{right.verb} {right.resource}" for right in denied)
        obstacles = dict.fromkeys(needed, _not_tested(f"this user may not {lacking}", _GRANT))
        return dataclasses.replace(run, unclaimable=obstacles), fleet
    obstacles = {
        name: _not_tested(f"there is no DeviceClass {name}", "Install the DRA driver again, which brings it.")
        for name in needed
        if not (reader.platform.serves(objects.DEVICE_CLASSES) and reader.get(objects.DEVICE_CLASSES, name))
    }
    return dataclasses.replace(run, makes_claims=len(obstacles) < len(needed), unclaimable=obstacles), fleet


def efa_users(reader: Reader) -> list[Pod]:
    """The claims are read after the pods, so that of each pod that runs is among them."""
    suspects = reader.items(objects.PODS, users.Suspect.parse, fields=ON_A_NODE)
    allocated = lookups.allocated_claims(reader) if reader.platform.serves_group(claims.API.group) else None
    published = lookups.resource_slices(reader, slices.DRIVER) if allocated else None
    return users.among(suspects, allocated, slices.by_node(published or ()))


def _not_tested(why: str, remedy: str) -> Problem:
    return Problem(Shared.NOT_CHECKED, Severity.NOTE, f"a test of this node needs a ResourceClaim, and {why}", remedy)
