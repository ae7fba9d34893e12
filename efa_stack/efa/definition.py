"""The EFA component's reads, guards, plan and diagnosis, joined.

The code for revisions or alerts is imported only by a stack with them, since imports are most of a small run's time.
"""

import dataclasses
from collections.abc import Collection, Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, placement, report
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.core.rollout import keys
from efa_stack.efa import changes, diagnosis, guards, plan, plugin, rights, snapshot, summary, tuning
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: EfaSettings, site: Site[EfaSettings]) -> Prepared:
    target = Target.on(site.reader.platform, settings, site.edition)
    has_revisions = _has_revisions(site.reader, settings, site.held)
    if not (options := settings.alert_options):
        return _prepare_the_nodes(target, site, has_revisions=has_revisions)
    from efa_stack.efa.alerts import definition as alerts

    faults: list[errors.Fault] = []
    with errors.collect(faults):
        prepared = _prepare_the_nodes(target, site, has_revisions=has_revisions)
    with errors.collect(faults):
        planned = alerts.plan(target, options, site, has_revisions=has_revisions)
    errors.refuse(faults)
    return alerts.added(prepared, planned, site.reader)


def _prepare_the_nodes(target: Target, site: Site[EfaSettings], *, has_revisions: bool) -> Prepared:
    reader, settings = site.reader, target.settings
    if has_revisions:
        from efa_stack.efa.rollout import definition as with_revisions

        return with_revisions.prepare(target, site)
    state = snapshot.read(reader, target, site.owns)

    faults = list(guards.faults(target, state))
    machine_config = None
    with errors.collect(faults):
        machine_config = tuning.machine_config(settings, state.machines, site.edition)
    reads = snapshot.CostlyReads(reader, target, state)
    daemon_set = changes.fitted_daemon_set(reads)
    errors.refuse([*faults, *changes.faults_of_the_nodes(reads, daemon_set, site.previous)])

    module = driver_plan.predicted_module(target.driver, state.driver)
    warnings = []
    if module and driver_guards.changes_anything(target.driver, state.driver, module):
        verdict = driver_guards.foresee(target.driver, state.driver, reads.nodes, settings.wait)
        warnings += driver_guards.refuse_the_hopeless(verdict)
    warnings += changes.guard(settings, reads, lambda: changes.at_once(reads, module, daemon_set), machine_config)
    if placement.changes_pods(state.daemon_set, daemon_set):
        warnings += guards.doubts(target, reads.fleet)

    survey = Gate(plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: _survey(reads))
    return Prepared(
        plan.plan(target, state, machine_config, daemon_set).warning_of(warnings),
        (survey,),
        target.outputs(),
        summary="" if state.daemon_set else summary.of_a_first_run(target, reads.fleet),
        lacks=[*plugin.lacks(target), *tuning.lacks(settings, state.machines, site.edition)],
    )


def check_removal(settings: EfaSettings, site: Site[EfaSettings]) -> Sequence[str]:
    target = Target.on(site.reader.platform, site.previous or settings, site.edition)
    if _has_revisions(site.reader, target.settings, site.held):
        from efa_stack.efa.rollout import definition as with_revisions

        return with_revisions.check_removal(settings, target, site)
    reads = snapshot.CostlyReads(site.reader, target, snapshot.read(site.reader, target, site.owns))
    return changes.guard(settings, reads, lambda: changes.at_once(reads, None, None), None)


def observe(reader: Reader, settings: EfaSettings, look: Look) -> Report:
    target = Target.on(reader.platform, settings, look.edition)
    if _has_revisions(reader, settings):
        from efa_stack.efa.rollout import definition as with_revisions

        return with_revisions.observe(reader, target, look)
    observed = snapshot.observe(reader, target, detailed=look.detailed, partial=look.partial)
    if look.partial and observed.plugin.daemon_set:
        target = plugin.as_deployed(target, observed.plugin.daemon_set)
    return diagnosis.diagnose(target, observed)


def _has_revisions(reader: Reader, settings: EfaSettings, held: Collection[str] = ()) -> bool:
    """A stack that has had revisions keeps them: going back to one Module would move every node at once."""
    if settings.asks_for_revisions or any(key in held for key in keys.ALL):
        return True
    return snapshot.catalog_object(reader, settings) is not None


def _survey(reads: snapshot.CostlyReads) -> Report:
    """A first run learns of the nodes' devices only here, and this is its last chance to keep the Module back."""
    reader, target = reads.reader, reads.target
    scan = snapshot.survey(reader.cached(), target)
    if scan.pending or not target.driver.uses_kmm:
        return scan
    surveyed = dataclasses.replace(reads.state.driver, series=scan.found)
    if not driver_guards.changes_anything(
        target.driver, surveyed, driver_plan.predicted_module(target.driver, surveyed)
    ):
        return scan
    verdict = driver_guards.foresee(target.driver, surveyed, snapshot.efa_nodes(reader), target.settings.wait)
    return report.held("the driver does not fit the nodes", *verdict.problems) if verdict.pending else scan


DEFINITION = Definition("efa", EfaSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
