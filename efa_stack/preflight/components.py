"""One component's plan: its own guards, then the checks that all five share."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.core import editions, edits, errors, manifests, marks, objects, record, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Gate
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight import first_writes, hand_edits, namespaces, ownership
from efa_stack.preflight.definition import Look, Prepared, Site
from efa_stack.preflight.last_state import RECORD, Ref
from efa_stack.preflight.ownership import Claim
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request

SOLE_OWNER = "sole-owner"
"""The key of the gate after a new record."""


@dataclasses.dataclass(frozen=True)
class ComponentPlan:
    request: Request
    claim: Claim
    warnings: Sequence[str] = ()
    prepared: Prepared | None = None
    """None for a component that is switched off, as are all the fields below."""
    objects: Sequence[Declared] = ()
    """With the record."""
    gates: Sequence[Gate] = ()
    namespaces: Sequence[Declared] = ()
    live: Mapping[str, Json | None] = dataclasses.field(default_factory=dict)
    """By key, each whole object as it was when the run began."""
    content: record.Content | None = None
    in_force: ComponentSettings | None = None
    reconfigured: bool = False

    @property
    def is_first(self) -> bool:
        return not any(self.live.values())


def plan(here: Situation, request: Request) -> ComponentPlan:
    """Raise a `Refusal`, or return what to declare."""
    standing = ownership.claim(here, request.key, request.name)
    # The inventory's copy comes first: a hand edit of the record must not stop every run.
    before = here.last.contents.get(request.key) or (standing.own.content if standing.own else None)
    previous = _previous(here, request, before)
    site = Site(here.reader, standing.owns, previous, _edition(here, request, standing, before))
    if not request.settings.enabled:
        return ComponentPlan(request, standing, _check_removal(here, request, standing, site))

    errors.refuse(ownership.move_faults(here, request.key, request.name, standing))
    # Of two first runs at once, the later may have left its record. Only the earlier got any further.
    if standing.rivals and not (standing.own and _has_objects(here, request.key, standing)):
        errors.refuse(ownership.rival_faults(request.key, standing))
    errors.refuse(_rename_faults(here, request, standing, previous))

    prepared = request.definition.prepare(request.settings, site)
    return _checked(here, request, standing, site, before, prepared)


def _previous(here: Situation, request: Request, before: record.Content | None) -> ComponentSettings | None:
    """A state from format 1 has the settings only in its record, where a refresh can bring a hand edit."""
    previous: ComponentSettings | None = before.load(request.definition.settings) if before else None
    return previous if previous and ownership.describes(previous, here.last.of(request.key)) else None


def _rename_faults(
    here: Situation, request: Request, standing: Claim, previous: ComponentSettings | None
) -> list[errors.Fault]:
    key, settings = request.key, request.settings
    if previous:
        faults = ownership.rename_faults(key, previous, settings)
        return faults if faults and (standing.own or _has_objects(here, key, standing)) else []
    if ownership.describes(settings, here.last.of(key)) or not _has_objects(here, key, standing):
        return []
    live = text.some(str(entry.ref) for entry in here.last.of(key) if entry.ref and entry.ref.namespace)
    what = f"gives other names than its objects have: {live}"
    return [errors.Fault(f"efa-stack:{key}", what, "Set the names back, or run `pulumi destroy` first.")]


def _edition(here: Situation, request: Request, standing: Claim, before: record.Content | None) -> int:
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


def _has_objects(here: Situation, key: str, standing: Claim) -> bool:
    refs = [entry.ref for entry in here.last.of(key) if entry.ref and entry.key != RECORD]
    return any(standing.owns(live) for ref in refs if (live := lookups.live(here.reader, ref.manifest())))


def _check_removal(here: Situation, request: Request, standing: Claim, site: Site[ComponentSettings]) -> Sequence[str]:
    """It is what the state holds that Pulumi deletes, so the guards run whatever has become of the record."""
    if not _has_objects(here, request.key, standing):
        return ()
    if site.previous is None:
        what = "cannot be switched off, as its last settings are unknown and so are the jobs that rely on it"
        remedy = "Run `pulumi up` once with the component enabled and its old settings, then switch it off."
        raise errors.Refusal(errors.Fault(f"efa-stack:{request.key}", what, remedy))
    return request.definition.check_removal(request.settings, site)


def _checked(
    here: Situation,
    request: Request,
    standing: Claim,
    site: Site[ComponentSettings],
    before: record.Content | None,
    prepared: Prepared,
) -> ComponentPlan:
    reader, settings = here.reader, request.settings
    live = {step.key: lookups.live(reader, step.manifest) for step in prepared.plan.objects if not step.patch}
    faults: list[errors.Fault] = []
    for obj in filter(None, live.values()):
        faults += ownership.faults(obj, standing)

    names = {settings.namespace, *(Ref.of(step.manifest).namespace for step in prepared.plan.objects)} - {""}
    live_namespaces = {name: reader.get(objects.NAMESPACES, name) for name in sorted(names)}
    declared_namespaces = []
    for name, namespace in live_namespaces.items():
        with errors.collect(faults):
            declared_namespaces.append(namespaces.declare(here, name, namespace, is_entitled=standing.is_entitled))

    live_record = reader.get(objects.CONFIG_MAPS, record.name_for(request.key), settings.namespace)
    if live_record and not _is_our_record(here, request.key, live_record):
        faults += ownership.faults(live_record, standing)
    errors.refuse([*faults, *(ownership.deletion_faults(live_record) if live_record else [])])

    content = before if prepared.frozen and before else _content(here, request, site.edition, before, prepared, live)
    manifest = record.manifest(request.key, settings.namespace, here.last.state, content)
    if live_record is None and live_namespaces[settings.namespace]:
        first = first_writes.recreate(RECORD, manifest, state=here.last.state, nonce=here.stack.nonce)
    else:
        first = first_writes.declare(RECORD, manifest, live_record, owner=standing.owner, state=here.last.state)
    sole_owner = Gate(SOLE_OWNER, (), report.STUCK_SECONDS, functools.partial(_sole_owner, here, request.key))
    return ComponentPlan(
        request=request,
        claim=standing,
        warnings=[*_notices(request, standing, site.edition, prepared), *prepared.plan.warnings],
        prepared=prepared,
        objects=[first, *(_annotated(step, standing, live) for step in prepared.plan.objects)],
        gates=prepared.gates if live_record else (sole_owner, *prepared.gates),
        namespaces=list(filter(None, declared_namespaces)),
        live={**live, RECORD: live_record},
        content=content,
        in_force=site.previous if prepared.frozen and site.previous else settings,
        reconfigured=not standing.own or _differs(request, standing.own.content, content),
    )


def _annotated(step: Declared, standing: Claim, live: Mapping[str, Json | None]) -> Declared:
    if step.patch:
        return step
    return edits.with_images_noted(_as_ours(step, live[step.key], standing), live[step.key])


def _as_ours(declared: Declared, live: Json | None, standing: Claim) -> Declared:
    return hand_edits.spared(standing.stamped(declared, live), live)


def _is_our_record(here: Situation, key: str, live: Json) -> bool:
    """Its mark and label may have been edited away."""
    found = record.Record.parse(live)
    return found.state == here.last.state or (
        not (found.state or found.owner) and any(entry.ref == Ref.of(live) for entry in here.last.of(key))
    )


def _content(
    here: Situation,
    request: Request,
    edition: int,
    before: record.Content | None,
    prepared: Prepared,
    live: Mapping[str, Json | None],
) -> record.Content:
    content = record.Content.of(request.settings, request.secrets)
    is_as_before = before is not None and (before.settings, before.edition) == (content.settings, edition)
    replacing = {}
    for step in prepared.plan.objects:
        if step.manifest["kind"] == objects.DAEMON_SETS.kind:
            path, wanted = objects.path_of(step.manifest), _template(step.manifest)
            # Only new settings note a template, or the run after each change would change the record again.
            old = before.replacing.get(path) if before and is_as_before else _template(live[step.key])
            if old and old != wanted:
                replacing[path] = old
    return dataclasses.replace(content, edition=edition, cluster_urn=here.stack.cluster_urn, replacing=replacing)


def _template(daemon_set: Json | None) -> str | None:
    return manifests.pod_annotation(daemon_set, manifests.TEMPLATE_HASH)


def _differs(request: Request, live: record.Content, planned: record.Content) -> bool:
    model = request.definition.settings
    return (live.load(model), live.edition, live.replacing) != (planned.load(model), planned.edition, planned.replacing)


def _notices(request: Request, standing: Claim, edition: int, prepared: Prepared) -> list[str]:
    notices = []
    if standing.taken_from and standing.taken_from.state:
        notices.append(
            f"This run takes {request.key} over from another Pulumi state named {standing.owner}. That is right if "
            "the state was lost. If it still exists, its `pulumi up` is refused from now on, and its "
            "`pulumi destroy` would delete these objects."
        )
    for rival in standing.rivals:
        notices.append(f"ConfigMap {rival.path} is a stray record of {rival.owner}. Destroy that stack to remove it.")
    if prepared.lacks and edition < editions.NEWEST:
        move = f"To take them up, run `pulumi config set efa-stack:edition {editions.NEWEST}`; the usual guards apply."
        heading = f"{request.name} keeps edition {edition}, so that an upgrade restarts nothing. It lacks these fixes:"
        notices.append("\n".join([heading, *(f"  {fix}" for fix in prepared.lacks), move]))
    if exposed := request.secrets.exposed:
        notices.append(
            f"efa-stack:{request.key}: {text.some(exposed)} cannot be kept secret. Settings that name objects or "
            "choose nodes stand in clear in the component's record, which `efa-stack status` reads."
        )
    return notices


def _sole_owner(here: Situation, key: str) -> Report:
    """Two first runs at once have both passed the checks. Whichever record is older stands."""
    oldest = next((entry for entry in lookups.records(here.reader) if entry.component == key), None)
    if oldest is None or oldest.state == here.last.state:
        return Report(Status.READY, "no other stack has claimed the cluster")
    detail = f"{oldest.owner} claimed {key} on this cluster while this run was starting"
    remedy = f"Use that stack. Here, run `pulumi config set --path efa-stack:{key}.enabled false` and `pulumi up`."
    return report.held("another stack came first", Problem(Shared.OTHER_OWNER, Severity.FATAL, detail, remedy))


def observe(here: Situation, planned: ComponentPlan) -> Report:
    """Diagnose the component as the run has left it."""
    look = Look(
        partial=planned.in_force is not planned.request.settings and bool(planned.content and planned.content.partial),
        edition=planned.content.edition if planned.content else editions.NEWEST,
    )
    diagnosed = planned.request.definition.observe(here.reader.cached(), planned.in_force, look)
    if diagnosed.pending or here.stack.preview or planned.live[RECORD]:
        return diagnosed
    # A first run can last long enough for a state of the same names to take it for one that was lost.
    standing = _sole_owner(here, planned.request.key)
    return standing if standing.pending else diagnosed
