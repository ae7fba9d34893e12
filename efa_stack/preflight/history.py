"""What a component has been so far: its last settings, the names that those gave, and its edition."""

from efa_stack.cluster import lookups
from efa_stack.core import editions, errors, marks, record, text
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight import ownership
from efa_stack.preflight.last_state import RECORD
from efa_stack.preflight.ownership import Claim
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request


def last_settings(here: Situation, request: Request, before: record.Content | None) -> ComponentSettings | None:
    """A state from format 1 has the settings only in its record, where a refresh can bring a hand edit."""
    previous: ComponentSettings | None = before.load(request.definition.settings) if before else None
    return previous if previous and ownership.describes(previous, here.last.of(request.key)) else None


def rename_faults(
    here: Situation, request: Request, standing: Claim, previous: ComponentSettings | None
) -> list[errors.Fault]:
    key, settings = request.key, request.settings
    if previous:
        faults = ownership.rename_faults(key, previous, settings)
        return faults if faults and (standing.own or has_objects(here, key, standing)) else []
    if ownership.describes(settings, here.last.of(key)) or not has_objects(here, key, standing):
        return []
    live = text.some(str(entry.ref) for entry in here.last.of(key) if entry.ref and entry.ref.namespace)
    what = f"gives other names than its objects have: {live}"
    return [errors.Fault(f"efa-stack:{key}", what, ownership.RENAME_REMEDY)]


def edition_of(here: Situation, request: Request, standing: Claim, before: record.Content | None) -> int:
    edition = here.stack.edition or (before.edition if before else _unrecorded_edition(here, request, standing))
    if not editions.FIRST <= edition <= editions.NEWEST:
        what = f"has edition {edition}, and this release knows {editions.FIRST} to {editions.NEWEST}"
        remedy = f"Upgrade efa-stack, or run `pulumi config set efa-stack:edition {editions.NEWEST}`."
        raise errors.Refusal(errors.Fault(f"efa-stack:{request.key}", what, remedy))
    return edition


def _unrecorded_edition(here: Situation, request: Request, standing: Claim) -> int:
    """A DaemonSet that we wrote without naming our state is from before there were editions."""
    running = lookups.daemon_sets(here.reader, request.settings.namespace) if request.settings.enabled else []
    is_old = any(standing.owns(live) and marks.was_declared(live) and not marks.state_of(live) for live in running)
    return editions.FIRST if is_old else editions.NEWEST


def has_objects(here: Situation, key: str, standing: Claim) -> bool:
    refs = [entry.ref for entry in here.last.of(key) if entry.ref and entry.key != RECORD]
    return any(standing.owns(live) for ref in refs if (live := lookups.live(here.reader, ref.manifest())))
