"""The NUMA component's reads, guards, plan and diagnosis, joined."""

import functools
from collections.abc import Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import editions, errors, objects
from efa_stack.core import rights as shared_rights
from efa_stack.core.objects import Json
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.numa import conditions, diagnosis, exporter, groups, guards, plan, rights, snapshot, summary
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Layout, Snapshot
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: NumaSettings, site: Site[NumaSettings]) -> Prepared:
    if settings.paused:
        return _paused(site)
    reader = site.reader
    if site.edition >= editions.THIRD and not site.preview:
        errors.refuse(shared_rights.missing(reader.context, reader.denied(rights.FROM_EDITION_3)))
    layout = snapshot.layout(reader, settings)
    faults: list[errors.Fault] = []
    chosen: list[groups.Group] = []
    with errors.collect(faults):
        chosen = groups.resolve(settings, layout, site.edition)
    state = snapshot.read(reader, site.owns, layout, chosen)
    errors.refuse([*guards.faults(settings, state), *faults])

    planned = plan.plan(settings, chosen, state, site.edition)
    deployed = lookups.before_change(reader, state.daemon_sets, planned.daemon_sets)
    errors.refuse(guards.foreseen_faults(settings, chosen, layout, deployed, planned.daemon_sets))
    planned = deployed.with_allowances(planned, plan.blocked(chosen, state, deployed))
    policies = {pool: step.manifest for pool, step in plan.policies(settings, chosen, state).items()}
    warnings = _guard_jobs(
        reader, guards.Change(settings, state, policies, guards.emptying(deployed, planned.daemon_sets))
    )
    return Prepared(
        planned.warning_of(warnings),
        _gates(reader, settings, chosen, policies),
        _outputs(paused=False),
        summary="" if state.exporters else summary.of_a_first_run(settings, chosen, deployed.nodes),
        lacks=exporter.lacks(chosen, layout),
    )


def check_removal(settings: NumaSettings, site: Site[NumaSettings]) -> Sequence[str]:
    layout = snapshot.layout(site.reader, settings)
    state = Snapshot(layout, policies=snapshot.policies(site.reader, site.owns, layout))
    return _guard_jobs(site.reader, guards.Change(settings, state, {}))


def reason_to_keep(live: Json, site: Site[NumaSettings]) -> str:
    if live["kind"] != objects.CRDS.kind:
        return ""
    return snapshot.read(site.reader, site.owns, Layout(), ()).other_use_of_the_crd


def observe(reader: Reader, settings: NumaSettings, look: Look) -> Report:
    layout = snapshot.layout(reader, settings)
    try:
        chosen = groups.resolve(settings, layout, look.edition)
    except errors.Refusal as refusal:
        return diagnosis.invalid(refusal)
    observed = snapshot.observe(reader, settings, layout, chosen)
    return diagnosis.diagnose(settings, chosen, observed, look.edition)


def _guard_jobs(reader: Reader, change: guards.Change) -> list[str]:
    if not change.can_disturb:
        return []
    return change.approve(snapshot.jobs_by_pool(reader, change.snapshot.layout) if change.rebooted else {})


def _gates(
    reader: Reader, settings: NumaSettings, chosen: Sequence[groups.Group], policies: Mapping[str, Json]
) -> tuple[Gate, ...]:
    awaited = {group.name: policies[group.name] for group in plan.awaited(settings, chosen)}

    def probe(pool: str) -> Report:
        return diagnosis.rollout(pool, chosen, snapshot.rollouts(reader.cached(), awaited))

    seconds = settings.wait.ready_seconds
    return tuple(
        Gate(plan.ROLLOUT + pool, (plan.POLICY + pool,), seconds, functools.partial(probe, pool)) for pool in awaited
    )


def _paused(site: Site[NumaSettings]) -> Prepared:
    """Hold what the last run left, whatever the settings say now."""
    reader, previous = site.reader, site.previous
    if previous is None:
        raise errors.Refusal(guards.nothing_to_pause())
    state = snapshot.read(reader, site.owns, snapshot.layout(reader, previous), ())
    common = snapshot.existing(reader, plan.common_objects(previous, state, site.edition))
    planned = plan.paused(common, snapshot.configs(reader, site.owns, previous.namespace), state)
    return Prepared(planned, outputs=_outputs(paused=True), frozen=True)


def _outputs(*, paused: bool) -> dict[str, object]:
    # Every diagnosis replaces these conditions. They stand when a run ends before one, as it does on a failed read.
    return {"paused": paused, "conditions": conditions.of(conditions.INTERNAL_ERROR, "see `problems`")}


DEFINITION = Definition(
    "numa", NumaSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe, reason_to_keep
)
