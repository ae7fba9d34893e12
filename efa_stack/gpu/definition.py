"""The GPU component's reads, guards, plan and diagnosis, joined.

The code for revisions is imported only by a stack with them, since imports are most of a small run's time.
"""

from collections.abc import Iterable, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.core.rollout import keys
from efa_stack.gpu import (
    conflicts,
    diagnosis,
    fitness,
    guards,
    plan,
    rights,
    secret_settings,
    snapshot,
    summary,
    third_edition,
)
from efa_stack.gpu.settings import GpuSettings
from efa_stack.gpu.target import OF_REVISION, PLUGIN, Target
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: GpuSettings, site: Site[GpuSettings]) -> Prepared:
    reader = site.reader
    target = Target.on(reader.platform, settings, site.edition)
    asks = settings.asks_for_revisions or keys.CATALOG in site.held
    state = None if asks else snapshot.read(reader, target, site.owns)
    if state is None or _are_of_revisions(state.daemon_sets.values()):
        from efa_stack.gpu.rollout import definition as with_revisions

        return with_revisions.prepare(target, site)
    errors.refuse(guards.faults(target, state))

    planned = plan.plan(target, state)
    deployed = lookups.before_change(reader, state.daemon_sets, planned.daemon_sets, state.candidates)
    before = Target.on(reader.platform, site.previous, site.edition) if site.previous else None
    unsuited, cautions = conflicts.check(target, before, deployed, planned.daemon_sets)
    errors.refuse(
        [
            *unsuited,
            *guards.host_mode_faults(target, deployed),
            *guards.foreseen_faults(target, before, state, planned.daemon_sets),
        ]
    )
    planned = deployed.with_allowances(planned, {PLUGIN.name: fitness.unprepared(target, deployed)})
    warnings = _guard_jobs(reader, guards.Change(target, deployed, planned.daemon_sets))
    survey = Gate(
        plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: snapshot.survey(reader.cached(), target)
    )
    return Prepared(
        planned.warning_of([*cautions, *warnings]),
        (survey,),
        target.outputs(),
        summary="" if state.daemon_sets else summary.of_a_first_run(target, state),
        lacks=third_edition.lacks(target),
    )


def check_removal(settings: GpuSettings, site: Site[GpuSettings]) -> Sequence[str]:
    reader = site.reader
    live = snapshot.daemon_sets(reader, (site.previous or settings).namespace, site.owns)
    if _are_of_revisions(live.values()):
        from efa_stack.gpu.rollout import definition as with_revisions

        return with_revisions.check_removal(settings, live, site)
    deployed = lookups.before_change(reader, live, {}, snapshot.gpu_nodes(reader))
    return _guard_jobs(reader, guards.Change(Target.on(reader.platform, settings, site.edition), deployed, {}))


def observe(reader: Reader, settings: GpuSettings, look: Look) -> Report:
    target = Target.on(reader.platform, settings, look.edition)
    ours = snapshot.workloads(reader, settings.namespace)
    if settings.asks_for_revisions or _are_of_revisions(workload.daemon_set for workload in ours.values()):
        from efa_stack.gpu.rollout import definition as with_revisions

        return with_revisions.observe(reader, target, look, ours)
    if look.partial:
        target = secret_settings.restored(target, filter(None, (workload.daemon_set for workload in ours.values())))
    return diagnosis.diagnose(target, snapshot.observe(reader, target, ours, detailed=look.detailed))


def _are_of_revisions(daemon_sets: Iterable[Json | None]) -> bool:
    """A stack that has had revisions keeps them: going back to one driver would move every node at once."""
    return any(dig(daemon_set, "metadata", "labels", OF_REVISION) for daemon_set in daemon_sets)


def _guard_jobs(reader: Reader, change: guards.Change) -> list[str]:
    return change.approve(snapshot.holders(reader)) if change.can_disturb else []


DEFINITION = Definition("gpu", GpuSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
