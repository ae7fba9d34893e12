"""Holds a run's change against the nodes and their jobs, and reads those only where it can reach them."""

from collections.abc import Callable, Sequence

from efa_stack.core import errors, placement, pools, rolling, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.objects import Json
from efa_stack.efa import guards, plugin, snapshot
from efa_stack.efa.dra import guards as dra_guards
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.settings import KEY, EfaSettings
from efa_stack.efa.target import AWS, DRA, Target


def fitted_daemon_set(reads: snapshot.CostlyReads) -> Json:
    live = reads.state.daemon_set
    planned = plugin.daemon_set(reads.target, live)
    if live is None:
        return planned
    if _awaiting_labels(reads):
        spec = {key: live["spec"][key] for key in ("selector", "template", "updateStrategy")}
        return planned | {"spec": spec}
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
    if state.daemon_set and plugin.flavor_of(state.daemon_set) is not target.flavor:
        faults += dra_guards.crossing_faults(target, reads.plugin, reads.nodes, reads.neighbours)
    newcomers = guards.newcomers(target, reads.fleet, planned) if changes_pods else []
    # A pod outlives a later NoSchedule taint, and what its node advertises is then our own.
    if arrivals := [node for node in newcomers if node.name not in reads.plugin.pods]:
        may_be_ours = previous is not None and state.daemon_set is None
        faults += guards.rival_faults(arrivals, reads.neighbours, may_be_ours=may_be_ours, to_dra=target.flavor is DRA)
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
    if settings.enabled and (waiting := _awaiting_labels(reads)):
        warnings.append(
            f"{KEY}: the pods that were handed over stay as they are, since NFD has yet to label "
            f"{text.nodes(waiting)}. Run `pulumi up` again afterwards, to replace them with the stack's own."
        )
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
    if plugin.is_handed_over(live) and (stranded := _stranded(reads, planned)):
        withdrawal = stranded
    else:
        withdrawal = guards.withdrawal(fleet, planned)
    return [
        *(guards.new_driver_check(fleet, planned, reads.node_drivers) if adds_check else ()),
        *guards.emptying(target, fleet, reads.state.driver.module),
        *withdrawal,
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


def _awaiting_labels(reads: snapshot.CostlyReads) -> list[str]:
    """Return the nodes that our template would leave without a plugin until NFD has scanned them, if it ever does."""
    if not plugin.is_handed_over(reads.state.daemon_set):
        return []
    return [node.name for node in reads.unscanned if node.ready and node.name in reads.plugin.pods]


def _stranded(reads: snapshot.CostlyReads, planned: Json) -> list[Disturbance]:
    """A hand-over promises each node its plugin, so losing one needs approval with no job running too.

    It reads every node, as one that the settings leave out may have no label of ours.
    """
    running = [node for node in reads.reader.nodes() if node.ready and node.name in reads.plugin.pods]
    lost = {node.name for node in running if node.advertises(AWS.resource) and not placement.places(planned, node)}
    if not lost:
        return []
    effect = f"takes the EFA plugin that was handed over off {text.nodes(lost)}"
    advice = "Compare nodeSelector and tolerations with the labels and taints there."
    identity = placement.identity(reads.state.daemon_set, planned)
    return [Disturbance(effect, lost, identity, manner="", advice=advice, even_if_idle=True)]
