"""The NUMA component's reads, guards, plan and diagnosis, joined."""

import functools
from collections.abc import Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects
from efa_stack.core.approval import Disturbance
from efa_stack.core.objects import Json
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.numa import conditions, diagnosis, groups, guards, plan, rights, snapshot, summary
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Layout, Snapshot
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: NumaSettings, site: Site[NumaSettings]) -> Prepared:
    if settings.paused:
        return _frozen(site)
    reader = site.reader
    layout = snapshot.layout(reader, settings)
    faults: list[errors.Fault] = []
    chosen: list[groups.Group] = []
    with errors.collect(faults):
        chosen = groups.resolve(settings, layout)
    state = snapshot.read(reader, site.owns, layout, chosen)
    errors.refuse([*guards.faults(settings, state), *faults])

    planned = plan.plan(settings, chosen, state)
    deployed = lookups.before_change(reader, state.daemon_sets, planned.daemon_sets)
    errors.refuse(guards.foreseen_faults(settings, deployed, planned.daemon_sets))
    planned = deployed.with_allowances(planned, plan.blocked(chosen, state, deployed))
    policies = {pool: step.manifest for pool, step in plan.policies(chosen, state).items()}
    warnings = _guard_change(reader, settings, state, policies, guards.emptying(deployed, planned.daemon_sets))
    return Prepared(
        planned.warning_of(warnings),
        _gates(reader, settings, chosen, policies),
        _outputs(paused=False),
        summary="" if state.exporters else summary.of_a_first_run(settings, chosen, deployed.nodes),
    )


def check_removal(settings: NumaSettings, site: Site[NumaSettings]) -> Sequence[str]:
    layout = snapshot.layout(site.reader, settings)
    state = Snapshot(layout, policies=snapshot.policies(site.reader, site.owns, layout))
    return _guard_change(site.reader, settings, state, {})


def reason_to_keep(live: Json, site: Site[NumaSettings]) -> str:
    if live["kind"] != objects.CRDS.kind:
        return ""
    return snapshot.read(site.reader, site.owns, Layout(), ()).other_use_of_the_crd


def observe(reader: Reader, settings: NumaSettings, look: Look) -> Report:
    layout = snapshot.layout(reader, settings)
    try:
        chosen = groups.resolve(settings, layout)
    except errors.Refusal as refusal:
        return diagnosis.invalid(refusal)
    observed = snapshot.observe(reader, settings, layout, chosen)
    return diagnosis.diagnose(settings, chosen, observed, look.edition)


def _guard_change(
    reader: Reader,
    settings: NumaSettings,
    state: Snapshot,
    policies: Mapping[str, Json],
    more: Sequence[Disturbance] = (),
) -> list[str]:
    rebooting = guards.rebooted(state, policies)
    jobs = snapshot.jobs_by_pool(reader, state.layout) if rebooting else {}
    return guards.approve(settings, rebooting, jobs, policies, more)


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


def _frozen(site: Site[NumaSettings]) -> Prepared:
    """Hold what the last run left, whatever the settings say now."""
    reader, previous = site.reader, site.previous
    if previous is None:
        raise errors.Refusal(guards.nothing_to_pause())
    state = snapshot.read(reader, site.owns, snapshot.layout(reader, previous), ())
    common = snapshot.existing(reader, plan.common_objects(previous, state))
    planned = plan.frozen(common, snapshot.configs(reader, site.owns, previous.namespace), state)
    return Prepared(planned, outputs=_outputs(paused=True), frozen=True)


def _outputs(*, paused: bool) -> dict[str, object]:
    # Every diagnosis replaces these conditions. They stand when a run ends before one, as it does on a failed read.
    return {"paused": paused, "conditions": conditions.of(conditions.INTERNAL_ERROR, "see `problems`")}


DEFINITION = Definition(
    "numa", NumaSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe, reason_to_keep
)
