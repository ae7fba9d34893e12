"""What stops a run on a GPU stack with revisions before any write. Each node is judged by its own pool."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import approval, errors, placement, report, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.causes import Cause
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.core.workloads import Workload
from efa_stack.gpu import compatibility, conflicts, eviction, fitness, guards, pods, pools
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.compatibility import Build
from efa_stack.gpu.rollout import standing
from efa_stack.gpu.rollout.plan import Run
from efa_stack.gpu.rollout.state import LABELS
from efa_stack.gpu.settings import KEY, GpuSettings
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, VGPU_MANAGER, Target

_APPROVAL = f"{KEY}.driver.allowReload"
_NO_HOST_DRIVER = Problem(
    GpuCause.HOST_DRIVER_ABSENT,
    Severity.FATAL,
    "mode host would remove our driver, which runs only where the node image has none",
    "Keep these nodes in a pool with another mode until they are replaced with ones that have a driver.",
)


def faults(base: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings or the cluster. What a pool only inherits is reported once."""
    if base.settings.vgpu_manager or VGPU_MANAGER in map(pods.part_of, snapshot.daemon_sets.values()):
        what = "cannot be combined with `rollout` or `pools`, nor with the revisions that they leave on a stack"
        remedy = "No wave can tell whether a VM uses a vGPU. To have those keys, first remove it in a run of its own."
        yield errors.Fault(f"{KEY}.vgpuManager", what, remedy)
    of_all = list(guards.faults(base, snapshot))
    yield from of_all
    for name, target in pools.targets(base).items():
        key = pools.key(base, name)
        for fault in guards.faults(target, snapshot):
            if fault not in of_all:
                yield dataclasses.replace(fault, where=fault.where.replace(KEY, key, 1))
        if target.mode == "precompiled" and (target.settings.driver.version or "").startswith("sha256:"):
            yield errors.Fault(
                f"{key}.driver.version", "cannot be a digest, as mode precompiled has an image per kernel"
            )
    for pool in base.settings.pools:
        if pool.container_toolkit.enabled is False and (pool.driver.mode or base.mode) != "host":
            what = "is false, and a node's own toolkit does not find a driver that runs in a container"
            where = f"{pools.key(base, pool.name)}.containerToolkit.enabled"
            yield errors.Fault(where, what, "Set the pool's driver.mode to host.")


def suitability(run: Run) -> tuple[list[errors.Fault], list[str]]:
    """Return the faults for the nodes that could not work where they are going, and warnings for the rest."""
    view, aim = run.view, run.view.revisions.aim
    new: dict[str, list[Problem]] = collections.defaultdict(list)
    standing_problems, doubts = list[Problem](), set[str]()
    known = _causes_by_revision(run)
    suspected = {node.name for node in run.snapshot.suspected}
    for node in view.members:
        pool, revision = aim.pool_of(node), aim.of(node)
        target, planned = run.targets[revision], run.daemon_sets[revision]
        later = target.relabelled(LABELS.as_on(revision, node))
        is_there = view.assigned[node.name] == revision and view.live.would_serve(revision, node)
        at_home = known[view.assigned[node.name], node.name]
        for problem in conflicts.on(later, planned.values(), pool):
            is_known = problem.cause in at_home or problem.cause in known[revision, ""]
            (standing_problems if is_known or is_there else new[pool]).append(problem)
        if not is_there and node.ready and node.name not in suspected:
            new[pool] += [dataclasses.replace(misfit, nodes=(node.name,)) for misfit in _misfits(run, node, revision)]
        if DRIVER in target.sources:
            parameters = target.settings.driver.module_parameters.nvidia
            if doubt := compatibility.doubt(Build.chosen_by(target), node, parameters):
                doubts.add(doubt.replace(KEY, pools.key(view.revisions.base, pool), 1))
    refused = [
        errors.Fault(
            pools.key(view.revisions.base, pool),
            f"would end in {problem.cause} on {text.some(problem.nodes)}: {problem.detail}",
            problem.remedy,
        )
        for pool, of_pool in new.items()
        for problem in report.grouped(of_pool)
    ]
    return refused, [*map(str, report.grouped(standing_problems)), *sorted(doubts)]


def _causes_by_revision(run: Run) -> dict[tuple[str, str], set[Cause]]:
    """Return the bad pairs that exist, by revision and node, and under "" those of any node.

    A correction that fails on its first node must be one that can be taken back.
    """
    view, causes = run.view, collections.defaultdict[tuple[str, str], set[Cause]](set)
    for node in view.members:
        revision = view.assigned[node.name]
        if view.live.would_serve(revision, node):
            present = view.revisions.as_live(revision, view.live).relabelled(LABELS.as_on(revision, node))
            existing = {problem.cause for problem in conflicts.on(present, view.live.daemon_sets[revision].values())}
            causes[revision, node.name] = existing
            causes[revision, ""] |= existing
    return causes


def _misfits(run: Run, node: Node, revision: str) -> Iterator[Problem]:
    view, target, now = run.view, run.targets[revision], run.view.running.get(node.name)
    as_it_runs = standing.in_mode(view.revisions.as_live(now, view.live), node) if now else node
    for problem in fitness.misfits(target, as_it_runs, run.daemon_sets[revision].get(TOOLKIT.name)):
        yield dataclasses.replace(problem, remedy=f"{problem.remedy} A pool can set that for these nodes alone.")
    drivers = [
        ours for ours in view.workloads.get(now or "", {}).values() if pods.part_of(ours.daemon_set or {}) is DRIVER
    ]
    if target.mode == "host" and any((pod := ours.pods.get(node.name)) and pod.ready for ours in drivers):
        yield _NO_HOST_DRIVER


def approve(run: Run, holders: Sequence[Pod]) -> list[str]:
    """A wave touches no job. Refuse what reaches a busy node in any other way, unless it is approved."""
    view, disturbances = run.view, list[Disturbance]()
    for revision, target in view.revisions.wanted.items():
        change = guards.Change(target, run.deployed(revision), run.daemon_sets[revision])
        disturbances += change.on_nodes(holders)
    live = view.live.all_daemon_sets.values()
    identity = approval.change_id(live, view.revisions.base.requirements(PLUGIN.workload))
    if left := _left_by_old_revisions(run):
        disturbances.append(Disturbance(f"stops the GPU pods of an old revision on {text.nodes(left)}", left, identity))
    if lost := _of_unknown_revision(run):
        effect = f"starts the wanted GPU driver on {text.nodes(lost)}, whose revision went with a deleted rule"
        disturbances.append(Disturbance(effect, lost, identity, advice=eviction.advice(holders, lost, is_on=False)))
    before = [
        node for node in view.observed.nodes if any(view.live.would_serve(name, node) for name in view.live.whole)
    ]
    disturbances += placement.emptying(before, view.members, identity, noun="GPU node")
    allowed = view.revisions.base.settings.driver.allow_reload
    return approval.approve(disturbances, holders, allowed, devices="GPUs", key=_APPROVAL)


def approve_removal(settings: GpuSettings, ours: Sequence[Workload], holders: Sequence[Pod]) -> list[str]:
    running = {node for workload in ours for node in workload.pods}
    identity = approval.change_id([workload.daemon_set for workload in ours if workload.daemon_set], [])
    stopping = Disturbance(f"stops the GPU driver, toolkit and plugin on {text.nodes(running)}", running, identity)
    return approval.approve(
        [stopping] if running else [],
        holders,
        settings.driver.allow_reload,
        devices="GPUs",
        key=_APPROVAL,
        switching_off=True,
    )


def _left_by_old_revisions(run: Run) -> set[str]:
    view = run.view
    return {
        node.name
        for node in view.observed.nodes
        if (revision := view.running.get(node.name)) and revision not in view.revisions.wanted
        if not (revision in run.old and run.targets[revision].parts_on(node))
    }


def _of_unknown_revision(run: Run) -> set[str]:
    """The labels and the pods go with the assignment's rule, and a job keeps whichever driver it had loaded."""
    view, live = run.view, run.view.live
    if live.rules.assignment or live.ignores_the_labels or live.daemon_sets.keys() <= view.revisions.wanted.keys():
        return set()
    return {node.name for node in view.members if node.name not in view.running and not live.named(node)}
