"""The EFA component's reads, guards, plan and diagnosis, joined."""

import dataclasses
from collections.abc import Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, placement, pools, report, rolling
from efa_stack.core.approval import Disturbance
from efa_stack.core.objects import Json
from efa_stack.core.plan import Gate
from efa_stack.core.report import Report
from efa_stack.efa import diagnosis, guards, plan, plugin, rights, snapshot, summary, tuning
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: EfaSettings, site: Site[EfaSettings]) -> Prepared:
    reader = site.reader
    target = Target.on(reader.platform, settings, site.edition)
    state = snapshot.read(reader, target, site.owns)

    faults = list(guards.faults(target, state))
    machine_config = None
    with errors.collect(faults):
        machine_config = tuning.machine_config(settings, state.machines, site.edition)
    reads = snapshot.CostlyReads(reader, target, state)
    daemon_set = _daemon_set(reads)
    errors.refuse([*faults, *_faults_of_the_nodes(reads, daemon_set, site.previous)])

    module = driver_plan.predicted_module(target.driver, state.driver)
    warnings = []
    if module and driver_guards.changes_anything(target.driver, state.driver, module):
        verdict = driver_guards.foresee(target.driver, state.driver, reads.nodes, settings.wait)
        warnings += driver_guards.refuse_the_hopeless(verdict)
    warnings += _guard_change(settings, reads, module=module, daemon_set=daemon_set, machine_config=machine_config)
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
    reads = snapshot.CostlyReads(site.reader, target, snapshot.read(site.reader, target, site.owns))
    return _guard_change(settings, reads, module=None, daemon_set=None, machine_config=None)


def observe(reader: Reader, settings: EfaSettings, look: Look) -> Report:
    target = Target.on(reader.platform, settings, look.edition)
    observed = snapshot.observe(reader, target, detailed=look.detailed, partial=look.partial)
    if look.partial and observed.plugin.daemon_set:
        target = plugin.as_deployed(target, observed.plugin.daemon_set)
    return diagnosis.diagnose(target, observed)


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


def _daemon_set(reads: snapshot.CostlyReads) -> Json:
    live = reads.state.daemon_set
    planned = plugin.daemon_set(reads.target, live)
    if live is None:
        return planned
    if placement.changes_pods(live, planned) or (rolling.is_unfinished(live) and reads.plugin.behind(reads.nodes)):
        return rolling.around_dead_nodes(planned, reads.nodes, reads.plugin.pods)
    return rolling.as_last_widened(planned, live)


def _faults_of_the_nodes(
    reads: snapshot.CostlyReads, planned: Json, previous: EfaSettings | None
) -> list[errors.Fault]:
    """Return what the diagnosis would call fatal, where this run brings it about."""
    target, state = reads.target, reads.state
    if state.operators or state.has_foreign_plugin:
        return []
    changes_pods = placement.changes_pods(state.daemon_set, planned)
    faults: list[errors.Fault] = []
    if changes_pods and (arrivals := guards.newcomers(target, reads.fleet, planned)):
        may_be_ours = previous is not None and state.daemon_set is None
        faults += guards.rival_faults(arrivals, reads.neighbours, may_be_ours=may_be_ours)
    # A dump leaves out the time limits, which no record holds.
    if changes_pods or (previous and previous.wait.model_dump() != target.settings.wait.model_dump()):
        before = Target.on(reads.reader.platform, previous) if previous else None
        faults += guards.foreseen_faults(target, before, reads.nodes)
    return faults


def _guard_change(
    settings: EfaSettings,
    reads: snapshot.CostlyReads,
    *,
    module: Json | None,
    daemon_set: Json | None,
    machine_config: Json | None,
) -> list[str]:
    """Hold the step from the live objects to the given ones against the jobs, as one change with one id."""
    faults: list[errors.Fault] = []
    warnings: list[str] = []
    with errors.collect(faults):
        guards.allow_reboots(settings, reads.state.machines, machine_config)
    with errors.collect(faults):
        disturbances = [
            *_of_the_plugin(reads, daemon_set),
            *_of_the_driver(reads, module),
            *_of_the_tuning(reads, machine_config),
        ]
        if disturbances:
            warnings = guards.approve(disturbances, reads.holders, settings.driver.allow_reload)
    errors.refuse(faults)
    return warnings


def _of_the_plugin(reads: snapshot.CostlyReads, planned: Json | None) -> list[Disturbance]:
    target, live = reads.target, reads.state.daemon_set
    if not (placement.changes_pods(live, planned) or rolling.resumes(live, planned)):
        return []
    fleet = reads.fleet
    if planned is None:
        return guards.withdrawal(fleet, None)
    # Without a Module, the driver's own guard covers every node.
    adds_check = (
        live
        and reads.state.driver.module
        and plugin.requires_our_driver(planned)
        and not plugin.requires_our_driver(live)
    )
    return [
        *(guards.new_driver_check(fleet, planned, reads.node_drivers) if adds_check else ()),
        *guards.emptying(target, fleet, reads.state.driver.module),
        *guards.withdrawal(fleet, planned),
        *(guards.new_flavor(target, fleet, planned) if live else guards.first_plugin(target, fleet, reads.holders)),
    ]


def _of_the_driver(reads: snapshot.CostlyReads, planned: Json | None) -> list[Disturbance]:
    driver, live = reads.target.driver, reads.state.driver
    if not driver_guards.changes_anything(driver, live, planned):
        return []
    change = driver_guards.Change(live.module, planned, reads.nodes, driver_plan.new_recipe(driver, live))
    if not change.matters:
        return []
    usage = snapshot.usage(reads.reader, reads.target, change.nodes, reads.holders)
    if not driver.uses_kmm:
        driver_guards.switch_to_host(change, usage)
    return driver_guards.reload(change, usage)


def _of_the_tuning(reads: snapshot.CostlyReads, planned: Json | None) -> list[Disturbance]:
    machines = reads.state.machines
    if not (rebooted := machines.rebooted_by(planned)):
        return []
    return pools.reboots(rebooted, reads.jobs_by_pool, planned)


DEFINITION = Definition("efa", EfaSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
