"""Plans for a preview that cannot reach its cluster. They check nothing, so no update may use one."""

import dataclasses
from collections.abc import Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, record
from efa_stack.core.plan import Declared, Plan
from efa_stack.preflight import ownership, run, situation, stack
from efa_stack.preflight.components import ComponentPlan
from efa_stack.preflight.definition import Prepared, Site
from efa_stack.preflight.last_state import CLUSTER, LOCK, NAMESPACE, RECORD, Held, LastState, Ref
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request, Stack


def situate(assumed: Reader, preview: Stack) -> Situation:
    assert preview.preview
    if stack.ID not in preview.stored:
        return Situation(assumed, preview, "", LastState(preview.nonce), (), is_exact=True)
    last = situation.stored_inventory(preview)
    return Situation(assumed, preview, preview.stored[stack.ID], last, (), is_exact=False).exact()


def plan(here: Situation, request: Request, earlier: Sequence[ComponentPlan]) -> ComponentPlan:
    """A refusal would keep the update from making the cluster, and may be the fault of our assumptions."""
    if not request.settings.enabled:
        return _bare(here, request)
    # The state alone shows this, and Pulumi would list the deletes that the update refuses.
    errors.refuse(ownership.move_faults(here, request.key, request.name, _bare(here, request).claim))
    if any(entry.key == RECORD for entry in here.last.of(request.key)):
        return _as_it_is(here, request)
    try:
        [planned] = run.plan(here, [request], earlier)
    except errors.Refusal as refusal:
        warning = (
            f"Its objects cannot be listed yet. On the cluster that this preview assumes, it is refused:\n{refusal}"
        )
        first = Declared(RECORD, record.manifest(request.key, request.settings.namespace, "", _content(here, request)))
        return dataclasses.replace(_declaring(here, request, [first]), warnings=[warning])
    assert planned.prepared
    # These speak of the nodes, which the assumed cluster lacks.
    silent = dataclasses.replace(planned.prepared, summary="", forecast="")
    return dataclasses.replace(planned, prepared=silent, warnings=(), reconfigured=True)


def _as_it_is(here: Situation, request: Request) -> ComponentPlan:
    """Only the cluster shows which objects the settings still need, so all that the state holds stay as they are."""
    objects = [_kept(here, entry) for entry in here.last.of(request.key) if entry.key != LOCK]
    namespaces = [_kept(here, entry) for entry in here.last.of(CLUSTER) if entry.key.startswith(NAMESPACE)]
    before, model = here.last.contents.get(request.key), request.definition.settings
    warning = (
        "Its settings have changed, and this preview cannot show what that updates or deletes. To see it, first apply "
        "the change that makes the kubeconfig unknown, with these settings as they were."
    )
    has_changed = before is None or before.load(model) != _content(here, request).load(model)
    return dataclasses.replace(
        _declaring(here, request, objects), namespaces=namespaces, warnings=[warning] if has_changed else []
    )


def _kept(here: Situation, entry: Held) -> Declared:
    ref = entry.ref or Ref.of(here.stack.backend.resources()[entry.urn])
    return Declared(entry.key, ref.manifest(), patch=entry.ref is None, keep=True)


def _content(here: Situation, request: Request) -> record.Content:
    return record.Content.of(request.settings.decided(here.required), request.secrets)


def _bare(here: Situation, request: Request) -> ComponentPlan:
    standing = ownership.claim(here, request.key, request.name)
    return ComponentPlan(request, standing, Site(here.reader, standing.owns, None))


def _declaring(here: Situation, request: Request, objects: Sequence[Declared]) -> ComponentPlan:
    return dataclasses.replace(_bare(here, request), prepared=Prepared(Plan(())), objects=objects, reconfigured=True)
