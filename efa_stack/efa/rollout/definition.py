"""The reads, guards, plan and diagnosis of a stack with revisions, joined."""

import concurrent.futures
import dataclasses
import functools
from collections.abc import Callable, Collection, Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, marks
from efa_stack.core.approval import Disturbance
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.plan import Declared, Gate, Plan
from efa_stack.core.report import Problem, Report
from efa_stack.core.rollout import keys, problems, steps
from efa_stack.core.rollout.choosing import Chooser
from efa_stack.core.rollout.fleet import Member
from efa_stack.core.rollout.labels import driver_of
from efa_stack.core.rollout.standing import Eyes, Standing
from efa_stack.efa import changes, guards, labels, plan, plugin, snapshot, summary, tuning
from efa_stack.efa.driver import diagnosis as driver_diagnosis
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import plan as driver_plan
from efa_stack.efa.driver import snapshot as driver_snapshot
from efa_stack.efa.rollout import catalog, diagnosis, standing
from efa_stack.efa.rollout import guards as rollout_guards
from efa_stack.efa.rollout import snapshot as rollout_snapshot
from efa_stack.efa.rollout.plan import Run
from efa_stack.efa.rollout.revisions import Revisions
from efa_stack.efa.rollout.standing import View
from efa_stack.efa.rollout.state import Live
from efa_stack.efa.settings import KEY, EfaSettings
from efa_stack.efa.state import NodesBefore
from efa_stack.efa.target import HOST, Target
from efa_stack.preflight.definition import Look, Prepared, Site


def prepare(base: Target, site: Site[EfaSettings]) -> Prepared:
    reader, settings = site.reader, base.settings
    state = snapshot.of_the_cluster(reader, settings, site.owns)
    live = rollout_snapshot.read_live(reader, base, state.nfd.api, site.owns)
    _refuse_a_hand_over(live)
    revisions = Revisions.of(base, live)
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        # Writing the rules as they are is always safe, so the server's cache may say that nothing more is due.
        outlines = pool.submit(rollout_snapshot.node_outlines, reader.cached(), revisions)
        drivers = rollout_snapshot.drivers(reader, revisions, live)
    run = Run(
        revisions, live, drivers, rollout_snapshot.dockerfiles(reader, revisions, live), None, site.protect, site.held
    )

    faults = [*rollout_guards.faults(run), *guards.cluster_faults(base, state)]
    machine_config = None
    with errors.collect(faults):
        machine_config = tuning.machine_config(settings, state.machines, site.edition)
    errors.refuse(list(dict.fromkeys(faults)))
    assert state.nfd.api

    reads = snapshot.CostlyReads(reader, base, state)

    @functools.cache
    def look() -> View:
        # In this order, a node that gets its label between the two reads is seen twice rather than not at all.
        _ = reads.unscanned
        return View(revisions, rollout_snapshot.see(reader, revisions, live, with_jobs=True))

    holders = _holding_gpu_driver(revisions, live)
    site.convoy.holds_gpu_driver = bool(holders)
    may_escort = bool(holders) and rollout_snapshot.has_gpu_revisions(reader)
    if may_escort or not standing.is_settled(revisions, live, outlines.result()):
        run = dataclasses.replace(run, view=look())
    view = look() if run.view or rollout_guards.reaches_nodes(run) else None
    daemon_sets = {revision: run.fitted(revision, view) for revision in run.daemon_sets}
    warnings = [*_refuse_what_cannot_work(run, view, reads, site.previous), *plan.warnings(base, state)]
    warnings += changes.guard(settings, reads, lambda: _disturbances(run, view, reads, daemon_sets), machine_config)
    for name, driver in drivers.items():
        warnings += driver_plan.warnings(revisions.wanted_drivers[name], driver)

    declared = run.objects(state, daemon_sets)
    if machine_config:
        declared.append(Declared(plan.TUNING, machine_config, after=(plan.SURVEY,)))
    survey = Gate(plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: _survey(reader, run))
    moving = _steps(run, site, state.nfd.api)
    in_kmm = next((target for target in revisions.wanted.values() if target.driver.uses_kmm), base)
    return Prepared(
        Plan((*declared, *moving.objects), tuple(dict.fromkeys(warnings))),
        (survey, *moving.gates),
        base.outputs(),
        summary=_summary(base, view, reads) if view and not live.daemon_sets else "",
        lacks=[*plugin.lacks(in_kmm), *tuning.lacks(settings, state.machines, site.edition)],
        forecast=_forecast(run) if live.daemon_sets else "",
        retired=run.retired,
        already_read=[*filter(None, live.rule_objects.values()), *live.modules.values(), *live.daemon_sets.values()],
    )


def check_removal(settings: EfaSettings, last: Target, site: Site[EfaSettings]) -> Sequence[str]:
    reader = site.reader
    reads = snapshot.CostlyReads(reader, last, snapshot.of_the_cluster(reader, last.settings, site.owns))
    live = rollout_snapshot.read_live(reader, last, reads.state.nfd.api, site.owns)
    revisions = Revisions.of(last, live, partial=True)
    view = View(revisions, rollout_snapshot.see(reader, revisions, live, with_jobs=True))
    return changes.guard(settings, reads, lambda: rollout_guards.disturbances(view, (), {}, {}, {}), None)


def observe(reader: Reader, base: Target, look: Look) -> Report:
    rule_api, _ = lookups.nfd_rule(reader, base.settings.name, base.settings.namespace)
    live = rollout_snapshot.read_live(reader, base, rule_api, marks.is_marked)
    revisions = Revisions.of(base, live, partial=look.partial)
    view = View(revisions, rollout_snapshot.see(reader, revisions, live, with_jobs=look.detailed), look.detailed)
    return diagnosis.diagnose(view, _unbuilt(reader, revisions, diagnosis.movers(view.standing)))


def _refuse_a_hand_over(live: Live) -> None:
    """A revision selects its nodes by labels that they do not have yet, and never replaces a busy node's pod."""
    if any(map(plugin.is_handed_over, live.daemon_sets.values())):
        what = "cannot have `rollout` or `pools` while the plugin's pods are those that were handed over"
        remedy = (
            "The nodes would lose their plugin until NFD had labelled them. Take these keys out of the config, "
            "where a project made from the template has `rollout`. Put them back after the script's `finish`."
        )
        raise errors.Refusal(errors.Fault(KEY, what, remedy))


def _refuse_what_cannot_work(
    run: Run, view: View | None, reads: snapshot.CostlyReads, previous: EfaSettings | None
) -> list[str]:
    """Return warnings for what the wait can spare."""
    base, faults, warnings = run.revisions.base, list(rollout_guards.account_faults(run)), []
    if view:
        may_be_ours = previous is not None and not run.live.daemon_sets
        faults += rollout_guards.rival_faults(run, view, reads.unscanned, may_be_ours=may_be_ours)
        faults += rollout_guards.hopeless_moves(run, view)
        for key, verdict in rollout_guards.foresee(run, view, run.drivers):
            with errors.collect(faults):
                warnings += driver_guards.refuse_the_hopeless(verdict, key)
        warnings += rollout_guards.doubts(run, view, reads.unscanned)
    # A dump leaves out the time limits, which no record holds.
    judged = {"wait", "pools"}
    if view or (previous and previous.model_dump(include=judged) != base.settings.model_dump(include=judged)):
        before = Target.on(reads.reader.platform, previous) if previous else None
        faults += guards.foreseen_faults(base, before, view.cluster.around.nodes if view else reads.nodes)
    errors.refuse(faults)
    return warnings


def _disturbances(
    run: Run, view: View | None, reads: snapshot.CostlyReads, daemon_sets: Mapping[str, Json]
) -> list[Disturbance]:
    if view is None:
        return []
    wanted = run.revisions.wanted_drivers
    recipes = {name: driver_plan.new_recipe(wanted[name], driver) for name, driver in run.drivers.items()}
    in_place = rollout_guards.disturbances(view, reads.unscanned, run.modules, daemon_sets, recipes)
    return [*in_place, *rollout_guards.moves_to_host(view)]


def _survey(reader: Reader, run: Run) -> Report:
    base = run.revisions.base
    scan = lookups.survey(reader.cached(), labels.RULE, base.settings.node_selector)
    if scan.pending or not run.drivers:
        return scan
    return dataclasses.replace(scan, found=driver_snapshot.series(reader.cached(), base.driver))


def _steps(run: Run, site: Site[EfaSettings], rule_api: Api) -> steps.Steps:
    reader, revisions, settings = site.reader, run.revisions, run.revisions.base.settings
    declare = steps.Objects(rule_api, catalog.name(settings), settings.namespace, labels.REVISIONS)

    def see(source: Reader, *, with_jobs: bool) -> View:
        live = rollout_snapshot.read_live(source, revisions.base, rule_api, site.owns)
        return View(revisions, rollout_snapshot.see(source, revisions, live, with_jobs=with_jobs))

    look = functools.partial(see, reader, with_jobs=True)
    eyes = Eyes(glance=lambda: see(reader.cached(), with_jobs=False).standing, look=lambda: look().standing)
    if run.view is None:
        return steps.unchanged(declare, run.live.rules, [keys.CATALOG])
    if run.is_labelling:
        seconds = settings.wait.discovery_seconds
        unfit = functools.partial(_unfit, run, look)
        return steps.labelling(declare, run.live.rules, eyes, after=[plan.SURVEY], seconds=seconds, obstacles=unfit)
    holders = _holding_gpu_driver(revisions, run.live)
    chooser = Chooser(
        eyes,
        unbuilt=lambda: _unbuilt(reader.cached(), revisions, run.movers),
        is_built=functools.partial(_is_built, run.movers),
        holds=functools.partial(_holds_gpu_driver, holders) if holders else None,
    )
    if holders or run.view.standing.fleet.remaining:
        chooser.join(site.convoy, KEY)
    return steps.Wave(chooser, seconds=settings.wait.ready_seconds).steps(declare, [keys.CATALOG])


def _holding_gpu_driver(revisions: Revisions, live: Live) -> set[str]:
    """Return the drivers that load efa_nv_peermem, which keeps NVIDIA's from unloading."""
    drivers = {name: revisions.driver(name, live) for name in {*revisions.wanted_drivers, *live.modules}}
    return {name for name, driver in drivers.items() if driver.uses_kmm and driver.settings.peer_memory}


def _holds_gpu_driver(holders: Collection[str], now: Standing, node: str) -> bool:
    """One that is about to be loaded would take hold of the old GPU driver too."""
    member = next((member for member in now.fleet.members if member.name == node), None)
    return member is not None and any(
        driver_of(revision) in holders for revision in (now.assigned[node], member.wanted)
    )


def _unfit(run: Run, look: Callable[[], View]) -> list[Problem]:
    """A first run learns of the nodes' devices only after its survey, and this is its last chance to hold back."""
    new = {name: driver for name, driver in run.drivers.items() if driver.module is None}
    verdicts = [verdict for _, verdict in rollout_guards.foresee(run, look(), new)] if new else []
    return [problem for verdict in verdicts if verdict.pending for problem in verdict.problems]


def _unbuilt(reader: Reader, revisions: Revisions, movers: Mapping[str, Sequence[Node]]) -> list[Problem]:
    unbuilt = []
    for name, nodes in movers.items():
        driver = revisions.wanted_drivers[name]
        unbuilt += driver_diagnosis.unbuilt(driver, driver_snapshot.images_ahead(reader, driver), nodes)
    return unbuilt


def _is_built(movers: Mapping[str, Sequence[Node]], now: Standing, member: Member) -> bool:
    """A node that has joined or got a new kernel since the run began may need an image that it has not asked for."""
    driver_id, node = driver_of(member.wanted), now.nodes[member.name]
    if driver_id in (HOST, driver_of(member.revision)):
        return True
    return any(
        (node.kernel, node.architecture) == (other.kernel, other.architecture) for other in movers.get(driver_id, ())
    )


def _summary(base: Target, view: View, reads: snapshot.CostlyReads) -> str:
    return summary.of_a_first_run(base, NodesBefore(reads.plugin, view.cluster.around.nodes, reads.unscanned))


def _forecast(run: Run) -> str:
    if run.view is None:
        return ""
    if run.is_labelling:
        return problems.forecast_of_labelling(run.view.standing)
    descriptions = {
        name: f"{target.driver.describe()}, with {target.flavor.title}" for name, target in run.revisions.wanted.items()
    }
    return problems.forecast(run.view.standing.fleet, descriptions)
