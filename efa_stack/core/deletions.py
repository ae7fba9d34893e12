"""Deletes that are under way, and what holds them."""

from collections.abc import Iterable, Sequence

from efa_stack.core import objects, text
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod, located
from efa_stack.core.report import Problem, Severity


def problem(what: str, pods: Iterable[Pod], reasons: Sequence[str] = ()) -> Problem:
    """Return the delete of `what`, which waits for these pods and for other `reasons`."""
    remaining = located(pods)
    held = list(reasons)
    remedy = "Let it finish. If `pulumi destroy` has given up, run it again afterwards."
    if remaining:
        held.insert(0, f"it waits for {text.count(len(remaining), 'pod')}: {text.some(remaining)}")
        remedy = f"A pod on a NotReady node goes only when the node returns or its Node is deleted. {remedy}"
    return Problem(Shared.DELETING, Severity.FATAL, "; ".join([f"{what} is being deleted", *held]), remedy)


def of_namespace(namespace: Json, pods: Iterable[Pod]) -> Problem:
    """The namespace controller gives it one true condition for each thing that is in the way."""
    conditions = dig(namespace, "status", "conditions", default=[])
    reasons = [text.clip(entry.get("message", entry["type"])) for entry in conditions if entry["status"] == "True"]
    return problem(f"Namespace {objects.path_of(namespace)}", pods, reasons)
