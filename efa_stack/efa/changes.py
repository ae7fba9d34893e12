"""Holds a run's change against the nodes and their jobs, and reads those only where it can reach them."""

from collections.abc import Callable, Sequence

from efa_stack.core import errors, placement, pools, rolling
from efa_stack.core.approval import Disturbance
from efa_stack.core.objects import Json
from efa_stack.efa import guards, plugin, snapshot
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target


def fitted_daemon_set(reads: snapshot.CostlyReads) -> Json:
    live = reads.state.daemon_set
    planned = plugin.daemon_set(reads.target, live)
    if live is None:
        return planned
    if placement.changes_pods(live, planned) or (rolling.is_unfinished(live) and reads.plugin.behind(reads.nodes)):
        return rolling.around_dead_nodes(planned, reads.nodes, reads.plugin.pods)
    return rolling.as_last_widened(planned, live)


def faults_of_the_nodes(reads: snapshot.CostlyReads, planned: Json, previous: EfaSettings | None) -> list[errors.Fault]:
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


def guard(
    settings: EfaSettings,
    reads: snapshot.CostlyReads,
    disturbances: Callable[[], Sequence[Disturbance]],
    machine_config: Json | None,
) -> list[str]:
    """Hold all that a run does against the jobs, as one change with one id."""
    faults: list[errors.Fault] = []
    warnings: list[str] = []
    with errors.collect(faults):
        guards.allow_reboots(settings, reads.state.machines, machine_config)
    with errors.collect(faults):
        if parts := [*disturbances(), *_of_the_tuning(reads, machine_config)]:
            warnings = guards.approve(parts, reads.holders, settings.driver.allow_reload)
    errors.refuse(faults)
    return warnings


def at_once(reads: snapshot.CostlyReads, module: Json | None, daemon_set: Json | None) -> list[Disturbance]:
    """Return what the step from the live Module and DaemonSet to the given ones does, on a stack without revisions."""
    return [*_of_the_plugin(reads, daemon_set), *_of_the_driver(reads, module)]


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
