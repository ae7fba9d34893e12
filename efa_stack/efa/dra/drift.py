"""Hand edits of what claims rely on. dranet's pod stays ready and its slice stays whole under each of them."""

from collections.abc import Mapping

from efa_stack.core import objects, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import Problem, Severity


def problem(declared: Mapping[str, Json], live: Mapping[str, Json | None]) -> Problem | None:
    """Both have `manifests.shared`'s keys."""
    for key, wanted in declared.items():
        if (present := live[key]) is None:
            return workloads.missing(objects.describe(wanted))
        if effect := _effect_of_edits(wanted, present):
            detail = f"{objects.describe(wanted)} has been edited, so {effect}"
            return Problem(Shared.NOT_APPLIED, Severity.FATAL, detail, "Run `pulumi up --refresh`.")
    return None


def _effect_of_edits(wanted: Json, live: Json) -> str:
    """One more rule or subject takes nothing away, but one more selector does."""
    if dig(live, "spec", "selectors") != dig(wanted, "spec", "selectors"):
        return "claims may get other devices, or none"
    for field in ("rules", "subjects"):
        if any(entry not in (live.get(field) or ()) for entry in wanted.get(field, ())):
            return "dranet may lack the rights to start a pod with a claim"
    return ""
