"""The reads, guards, plan and diagnosis of a GPU stack with revisions, joined."""

import dataclasses
import functools
from collections.abc import Mapping, Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, manifests, marks
from efa_stack.core.objects import Json
from efa_stack.core.plan import Gate, Plan
from efa_stack.core.report import Problem, Report, Severity
from efa_stack.core.rollout import keys, problems, steps
from efa_stack.core.rollout.choosing import Chooser
from efa_stack.core.rollout.fleet import Member
from efa_stack.core.rollout.standing import Eyes, Standing
from efa_stack.core.workloads import Workload
from efa_stack.gpu import hardware, plan, pools, snapshot, summary, third_edition, variants
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.rollout import diagnosis, guards, names, revisions
from efa_stack.gpu.rollout import snapshot as rollout_snapshot
from efa_stack.gpu.rollout.plan import Run
from efa_stack.gpu.rollout.revisions import Revisions, Scanned
from efa_stack.gpu.rollout.standing import View
from efa_stack.gpu.rollout.state import LABELS
from efa_stack.gpu.settings import KEY, GpuSettings
from efa_stack.gpu.state import Observation
from efa_stack.gpu.systems import System
from efa_stack.gpu.target import DRIVER, PLUGIN, Target
from efa_stack.preflight.definition import Look, Prepared, Site

_HELD_BY_PEER_MEMORY = Problem(
    GpuCause.MODULE_IN_USE,
    Severity.FATAL,
    "efa_nv_peermem holds the old driver, and only a rollout of EFA in this stack can unload it node by node",
    "Run `pulumi config set --path efa-stack:efa.rollout.maxUnavailable 10%`, and then `efa-stack rollout`.",
)


def prepare(base: Target, site: Site[GpuSettings]) -> Prepared:
    reader, settings = site.reader, base.settings
    # What the richest mode reads serves the others too.
    richest = max(pools.targets(base).values(), key=lambda target: (target.mode == "toolkit", len(target.parts)))
    state = snapshot.read(reader, richest, site.owns)
    errors.refuse(list(dict.fromkeys(guards.faults(base, state))))
    live = rollout_snapshot.read_live(reader, settings.namespace, site.owns, state.daemon_sets)
    observed = Observation(state.candidates, rollout_snapshot.workloads(reader, state.daemon_sets))
    run = Run(View(Revisions.planned(base, live, state), live, observed), state, site.held)

    refused, warnings = guards.suitability(run)
    errors.refuse(refused)
    view, is_settled = run.view, _is_settled(run)
    if not is_settled:
        jobs = rollout_snapshot.jobs(reader)
        view = dataclasses.replace(view, observed=dataclasses.replace(observed, holders=jobs))
        warnings += guards.approve(run, [pod for pod in jobs if pod.holds(hardware.HELD)])

    declared = run.objects(rollout_snapshot.config_maps(reader, settings.namespace, run.old))
    scanned = Scanned.by(run.rule, base)
    survey = Gate(
        plan.SURVEY, (plan.RULE,), settings.wait.discovery_seconds, lambda: snapshot.survey(reader.cached(), scanned)
    )
    moving = _steps(run, site, is_settled=is_settled)
    return Prepared(
        Plan((*declared, *moving.objects), tuple(dict.fromkeys([*run.warnings, *warnings]))),
        (survey, *moving.gates),
        base.outputs(),
        summary="" if state.daemon_sets else _summary(run),
        lacks=third_edition.lacks(richest),
        forecast=_forecast(view) if state.daemon_sets and not is_settled else "",
        already_read=[*filter(None, live.rule_objects.values()), *state.daemon_sets.values()],
    )


def check_removal(settings: GpuSettings, live: Mapping[str, Json], site: Site[GpuSettings]) -> Sequence[str]:
    ours = list(rollout_snapshot.workloads(site.reader, live).values())
    return guards.approve_removal(settings, ours, snapshot.holders(site.reader))


def observe(reader: Reader, base: Target, look: Look, ours: Mapping[str, Workload]) -> Report:
    daemon_sets = {name: workload.daemon_set for name, workload in ours.items() if workload.daemon_set}
    live = rollout_snapshot.read_live(reader, base.settings.namespace, marks.is_marked, daemon_sets)
    observed = rollout_snapshot.see(reader, base, live, ours, with_jobs=look.detailed)
    return diagnosis.diagnose(View(Revisions.recorded(base, live), live, observed, look.detailed))


def _is_settled(run: Run) -> bool:
    """Tell whether the run reaches no node, so that the jobs need not be read."""
    return not (run.changes_pods or run.view.needs_labelling or run.old) and run.view.standing.is_settled


def _steps(run: Run, site: Site[GpuSettings], *, is_settled: bool) -> steps.Steps:
    reader, wanted, rules = site.reader, run.view.revisions, run.view.live.rules
    settings = wanted.base.settings
    assert run.snapshot.nfd.api
    declare = steps.Objects(run.snapshot.nfd.api, names.PREFIX, settings.namespace, LABELS)

    def see(source: Reader, *, with_jobs: bool) -> Standing:
        daemon_sets = snapshot.daemon_sets(source, settings.namespace, site.owns)
        live = rollout_snapshot.read_live(source, settings.namespace, site.owns, daemon_sets)
        ours = rollout_snapshot.workloads(source, daemon_sets)
        return View(wanted, live, rollout_snapshot.see(source, wanted.base, live, ours, with_jobs=with_jobs)).standing

    eyes = Eyes(glance=lambda: see(reader.cached(), with_jobs=False), look=lambda: see(reader, with_jobs=True))
    if is_settled:
        return steps.unchanged(declare, rules, [keys.CATALOG])
    if run.view.needs_labelling:
        seconds = settings.wait.discovery_seconds
        return steps.labelling(declare, rules, eyes, after=[plan.SURVEY], seconds=seconds, obstacles=list)

    may_move = bool(run.view.standing.fleet.remaining) or _outdates_pods(run)
    has_a_driver = any(DRIVER in target.parts for target in run.targets.values())
    is_recorded_as_held = may_move and has_a_driver and rollout_snapshot.has_peer_memory(reader)

    def obstacles() -> list[Problem]:
        return [_HELD_BY_PEER_MEMORY] if is_recorded_as_held and site.convoy.holds_gpu_driver is None else []

    def can_go(now: Standing, member: Member) -> bool:
        is_held = has_a_driver and site.convoy.holds_gpu_driver and not chooser.has_escort
        return not is_held and _has_a_daemon_set(run, now, member)

    chooser = Chooser(eyes, unbuilt=obstacles, is_built=can_go)
    if may_move:
        chooser.join(site.convoy, KEY)
    return steps.Wave(chooser, seconds=settings.wait.ready_seconds).steps(declare, [keys.CATALOG])


def _outdates_pods(run: Run) -> bool:
    """Tell whether a revision changes in place, as it does for OpenShift's proxy, so that waves must replace pods."""
    config = functools.partial(manifests.pod_annotation, key=manifests.CONFIG_HASH)
    return any(
        name != PLUGIN.name and name in own and config(own[name]) != config(live)
        for revision, own in run.daemon_sets.items()
        for name, live in run.view.live.daemon_sets.get(revision, {}).items()
    )


def _has_a_daemon_set(run: Run, now: Standing, member: Member) -> bool:
    """A node that has joined or been upgraded since the run began may need one that it has not declared."""
    target = run.targets[member.wanted]
    variant = variants.variant_for(target, DRIVER, System.of(now.nodes[member.name]))
    return DRIVER not in target.parts or variant.name in run.daemon_sets[member.wanted]


def _summary(run: Run) -> str:
    wanted = run.view.revisions
    of_pools = [
        f"Pool {pool} gets {revisions.describe(wanted.wanted[revision])}."
        for pool, revision in wanted.aim.revisions.items()
        if pool
    ]
    return " ".join([summary.of_a_first_run(wanted.base, run.snapshot), *of_pools])


def _forecast(view: View) -> str:
    if view.needs_labelling:
        return problems.forecast_of_labelling(view.standing)
    descriptions = {revision: revisions.describe(target) for revision, target in view.revisions.wanted.items()}
    return problems.forecast(view.standing.fleet, descriptions)
