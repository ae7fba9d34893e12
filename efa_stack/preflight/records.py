"""A component's record in one run: whether it may be written, what it says, and that no other has come first."""

import dataclasses
import functools
from collections.abc import Mapping

from efa_stack.cluster import lookups
from efa_stack.core import errors, manifests, objects, record, report
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Gate
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.preflight import first_writes, ownership
from efa_stack.preflight.definition import Prepared
from efa_stack.preflight.last_state import RECORD, Ref
from efa_stack.preflight.ownership import Claim
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request

SOLE_OWNER = "sole-owner"
"""The key of the gate after a new record."""


def faults(here: Situation, key: str, standing: Claim, live: Json | None) -> list[errors.Fault]:
    if live is None:
        return []
    return ownership.deletion_faults(live) if _is_our_record(here, key, live) else ownership.faults(live, standing)


def declare(
    here: Situation, request: Request, content: record.Content, live: Json | None, *, has_namespace: bool
) -> Declared:
    state = here.last.state
    manifest = record.manifest(request.key, request.settings.namespace, state, content)
    if live is None and has_namespace:
        return first_writes.recreate(RECORD, manifest, state=state, nonce=here.stack.nonce)
    return first_writes.declare(RECORD, manifest, live, owner=here.stack.owner(request.name), state=state)


def gate(here: Situation, key: str) -> Gate:
    return Gate(SOLE_OWNER, (), report.STUCK_SECONDS, functools.partial(sole_owner, here, key))


def _is_our_record(here: Situation, key: str, live: Json) -> bool:
    """Its mark and label may have been edited away."""
    parsed = record.Record.parse(live)
    return parsed.state == here.last.state or (
        not (parsed.state or parsed.owner) and any(entry.ref == Ref.of(live) for entry in here.last.of(key))
    )


def content_of(
    here: Situation,
    request: Request,
    edition: int,
    before: record.Content | None,
    prepared: Prepared,
    live: Mapping[str, Json | None],
) -> record.Content:
    content = record.Content.of(request.settings.decided(here.required), request.secrets)
    is_as_before = before is not None and (before.settings, before.edition) == (content.settings, edition)
    replacing = {}
    for step in prepared.plan.objects:
        if step.manifest["kind"] == objects.DAEMON_SETS.kind:
            path, wanted = objects.path_of(step.manifest), manifests.template_hash(step.manifest)
            # Only new settings note a template, or the run after each change would change the record again.
            old = before.replacing.get(path) if before and is_as_before else manifests.template_hash(live[step.key])
            if old and old != wanted:
                replacing[path] = old
    return dataclasses.replace(content, edition=edition, cluster_urn=here.stack.cluster_urn, replacing=replacing)


def differ(request: Request, live: record.Content, planned: record.Content) -> bool:
    model = request.definition.settings
    return (live.load(model), live.edition, live.replacing) != (planned.load(model), planned.edition, planned.replacing)


def sole_owner(here: Situation, key: str) -> Report:
    """Two first runs at once have both passed the checks. Whichever record is older stands."""
    oldest = next((entry for entry in lookups.records(here.reader) if entry.component == key), None)
    if oldest is None or oldest.state == here.last.state:
        return Report(Status.READY, "no other stack has claimed the cluster")
    detail = f"{oldest.owner} claimed {key} on this cluster while this run was starting"
    remedy = f"Use that stack. Here, run `pulumi config set --path efa-stack:{key}.enabled false` and `pulumi up`."
    return report.held("another stack came first", Problem(Shared.OTHER_OWNER, Severity.FATAL, detail, remedy))
