"""The DPU component's reads, guards, plan and diagnosis, joined."""

from collections.abc import Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors
from efa_stack.core.report import Report
from efa_stack.dpu import diagnosis, guards, plan, rights, snapshot, summary
from efa_stack.dpu.settings import DpuSettings
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: DpuSettings, site: Site[DpuSettings]) -> Prepared:
    state = snapshot.read(site.reader, settings.namespace, site.owns)
    errors.refuse([*guards.faults(state), *guards.foreseen_faults(settings, site.previous, site.edition)])

    planned = plan.plan(settings, state)
    deployed = lookups.before_change(site.reader, state.daemon_sets, planned.daemon_sets)
    planned = deployed.with_allowances(planned)
    warnings = _guard_jobs(site.reader, guards.Change(settings, site.previous, state, deployed, planned.daemon_sets))
    return Prepared(
        planned.warning_of(warnings),
        outputs=diagnosis.outputs(settings),
        summary="" if state.daemon_sets else summary.of_a_first_run(settings, deployed.nodes),
    )


def check_removal(settings: DpuSettings, site: Site[DpuSettings]) -> Sequence[str]:
    state = snapshot.read(site.reader, (site.previous or settings).namespace, site.owns)
    deployed = lookups.before_change(site.reader, state.daemon_sets, {})
    return _guard_jobs(site.reader, guards.Change(settings, site.previous, state, deployed, {}))


def observe(reader: Reader, settings: DpuSettings, look: Look) -> Report:
    return diagnosis.diagnose(settings, snapshot.observe(reader, settings), look.edition, partial=look.partial)


def _guard_jobs(reader: Reader, change: guards.Change) -> list[str]:
    return change.approve(snapshot.holders(reader)) if change.can_disturb else []


DEFINITION = Definition("dpu", DpuSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
