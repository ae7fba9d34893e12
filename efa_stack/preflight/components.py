"""One component's plan: its own guards, then the checks that all share."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import editions, edits, errors, frozen, manifests, objects, record, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Gate, Plan
from efa_stack.core.prerequisites import Arrival
from efa_stack.core.report import Problem, Report, Severity
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight import hand_edits, history, namespaces, ownership, records
from efa_stack.preflight.definition import Look, Prepared, Site
from efa_stack.preflight.last_state import PULL_SECRET, RECORD, Held, LastState, Ref
from efa_stack.preflight.ownership import Claim
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Request


@frozen.dataclass
class ComponentPlan:
    request: Request
    claim: Claim
    site: Site[ComponentSettings]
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

    @property
    def brings(self) -> Arrival | None:
        return self.prepared.brings if self.prepared else None


def plan(here: Situation, request: Request) -> ComponentPlan:
    """Raise a `Refusal`, or return what to declare."""
    standing = ownership.claim(here, request.key, request.name)
    # The inventory's copy comes first: a hand edit of the record must not stop every run.
    before = here.last.contents.get(request.key) or (standing.own.content if standing.own else None)
    previous = history.last_settings(here, request, before)
    edition = history.edition_of(here, request, standing, before)
    held = {entry.key for entry in here.last.of(request.key)}
    site = Site(
        here.reader, standing.owns, previous, edition, here.stack.protect, held, here.convoy, here.stack.preview
    )
    if not request.settings.enabled:
        return ComponentPlan(request, standing, site, _check_removal(here, request, standing, site))

    errors.refuse(ownership.move_faults(here, request.key, request.name, standing))
    # Of two first runs at once, the later may have left its record. Only the earlier got any further.
    if standing.rivals and not (standing.own and history.has_objects(here, request.key, standing)):
        errors.refuse(ownership.rival_faults(request.key, standing))
    errors.refuse(history.rename_faults(here, request, standing, previous))

    prepared = request.definition.prepare(request.settings.decided(here.required), site)
    if here.stack.pull_secrets or any(key.startswith(PULL_SECRET) for key in held):
        from efa_stack.preflight import pull_secrets

        prepared = dataclasses.replace(prepared, plan=pull_secrets.added(here, request.key, standing, prepared.plan))
    if prepared.retained:
        prepared = dataclasses.replace(prepared, plan=_retained(prepared.plan))
    return _checked(here, request, standing, site, before, prepared)


def _retained(plan: Plan) -> Plan:
    """The `Cluster`'s namespaces can be deleted, so such a plan has its own. They come before all that is in them."""
    refs = {step.key: Ref.of(step.manifest) for step in plan.objects}
    homes = {ref.name: (key,) for key, ref in refs.items() if ref.kind == objects.NAMESPACES.kind}

    def placed(step: Declared) -> Declared:
        ref = refs[step.key]
        after = () if ref.kind == objects.NAMESPACES.kind else (*homes.get(ref.namespace, ()), *step.after)
        return dataclasses.replace(step, retain=True, after=after)

    return Plan(tuple(map(placed, plan.objects)), plan.warnings)


def _check_removal(here: Situation, request: Request, standing: Claim, site: Site[ComponentSettings]) -> Sequence[str]:
    """It is what the state holds that Pulumi deletes, so the guards run whatever has become of the record."""
    if not history.has_objects(here, request.key, standing):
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
    reader, settings = here.reader, request.settings.decided(here.required)
    live = _live_objects(reader, prepared)
    faults: list[errors.Fault] = []
    for obj in filter(None, live.values()):
        faults += ownership.faults(obj, standing)

    refs = [Ref.of(step.manifest) for step in prepared.plan.objects]
    planned_namespaces = {ref.name for ref in refs if ref.kind == objects.NAMESPACES.kind}
    names = {settings.namespace, *({ref.namespace for ref in refs} - planned_namespaces)} - {""}
    live_namespaces = {name: reader.get(objects.NAMESPACES, name) for name in sorted(names)}
    declared_namespaces = []
    for name, namespace in live_namespaces.items():
        with errors.collect(faults):
            declared_namespaces.append(namespaces.declare(here, name, namespace, is_entitled=standing.is_entitled))

    live_record = reader.get(objects.CONFIG_MAPS, record.name_for(request.key), settings.namespace)
    faults += _replacement_faults(here, request.key, standing, prepared.plan.objects)
    errors.refuse([*faults, *records.faults(here, request.key, standing, live_record)])

    content = (
        before
        if prepared.frozen and before
        else records.content_of(here, request, site.edition, before, prepared, live)
    )
    first = records.declare(
        here, request, content, live_record, has_namespace=bool(live_namespaces[settings.namespace])
    )
    reconfigured = not standing.own or records.differ(request, standing.own.content, content)
    vanished = _vanished(here, request.key, prepared.plan.objects, live) if reconfigured else []
    return ComponentPlan(
        request=request,
        claim=standing,
        site=site,
        warnings=[*_notices(request, standing, site.edition, prepared), *vanished, *prepared.plan.warnings],
        prepared=prepared,
        objects=[first, *(_annotated(step, standing, live) for step in prepared.plan.objects)],
        gates=prepared.gates if live_record else (records.gate(here, request.key), *prepared.gates),
        namespaces=list(filter(None, declared_namespaces)),
        live={**live, RECORD: live_record},
        content=content,
        in_force=site.previous if prepared.frozen and site.previous else settings,
        reconfigured=reconfigured,
    )


def _live_objects(reader: Reader, prepared: Prepared) -> dict[str, Json | None]:
    whole = {step.key: step.manifest for step in prepared.plan.objects if not step.patch}
    known = {Ref.of(obj): obj for obj in prepared.already_read}
    read = lookups.each_live(reader, {key: wanted for key, wanted in whole.items() if Ref.of(wanted) not in known})
    return {key: read[key] if key in read else known[Ref.of(wanted)] for key, wanted in whole.items()}


def _vanished(here: Situation, key: str, planned: Sequence[Declared], live: Mapping[str, Json | None]) -> list[str]:
    """Pulumi's update of an object that is gone ends the run, before a wait can say why.

    A program is not told of `--refresh`, so this cannot be a refusal.
    """
    absent = {Ref.of(step.manifest) for step in planned if not step.patch and not live[step.key]}

    def gone(last: LastState) -> list[str]:
        return [str(entry.ref) for entry in last.of(key) if entry.ref in absent]

    if not (gone(here.last) and (names := gone(here.exact().last))):
        return []
    return [
        f"The cluster has lost {text.some(names)}. Only `pulumi up --refresh` brings that back; "
        'a run without it can fail with "not found".'
    ]


def _replacement_faults(here: Situation, key: str, standing: Claim, planned: Sequence[Declared]) -> list[errors.Fault]:
    """A resource whose object gets another name deletes the old object at once, and not after the wait."""
    refs = {step.key: Ref.of(step.manifest) for step in planned}

    def replaced(last: LastState) -> list[tuple[Held, Ref]]:
        held = [(entry, entry.ref, refs[entry.key]) for entry in last.of(key) if entry.ref and entry.key in refs]
        return [(entry, old) for entry, old, new in held if old != new and old.token() == new.token()]

    faults = []
    for entry, old in replaced(here.exact().last) if replaced(here.last) else ():
        if (live := lookups.live(here.reader, old.manifest())) and not standing.owns(live):
            what = "would be deleted when its resource gets another name, though it is not ours"
            faults.append(errors.Fault(str(old), what, ownership.forget_remedy(here, entry)))
    return faults


def _annotated(step: Declared, standing: Claim, live: Mapping[str, Json | None]) -> Declared:
    if step.patch:
        return step
    obj = live[step.key]
    return edits.with_images_noted(hand_edits.spared(standing.stamped(step, obj), obj), obj)


def _notices(request: Request, standing: Claim, edition: int, prepared: Prepared) -> list[str]:
    notices = []
    if standing.taken_from:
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


def observe(here: Situation, planned: ComponentPlan) -> Report:
    """Diagnose the component as the run has left it."""
    if not here.stack.preview and (unapplied := _unapplied(here, planned)):
        return report.held("the settings are not in force", *unapplied)
    look = Look(
        partial=planned.in_force is not planned.request.settings and bool(planned.content and planned.content.partial),
        edition=planned.content.edition if planned.content else editions.NEWEST,
    )
    diagnosed = planned.request.definition.observe(here.reader.cached(), planned.in_force, look)
    if diagnosed.pending or here.stack.preview or planned.live[RECORD]:
        return diagnosed
    # A first run can last long enough for a state of the same names to take it for one that was lost.
    standing = records.sole_owner(here, planned.request.key)
    return standing if standing.pending else diagnosed


def _unapplied(here: Situation, planned: ComponentPlan) -> list[Problem]:
    """Pulumi skips a DaemonSet that `--exclude` names, or that its state holds as wanted after a `rollout undo`."""
    problems = []
    for step in planned.objects:
        wanted, before = manifests.template_hash(step.manifest), planned.live.get(step.key)
        if step.keep or not wanted or not before or manifests.template_hash(before) == wanted:
            continue
        if (live := lookups.live(here.reader, step.manifest)) and manifests.template_hash(live) != wanted:
            detail = f"{objects.describe(live)} has another pod template than the settings give"
            remedy = "Run `pulumi up --refresh`, with no `--target` or `--exclude`."
            problems.append(Problem(Shared.NOT_APPLIED, Severity.FATAL, detail, remedy))
    return problems
