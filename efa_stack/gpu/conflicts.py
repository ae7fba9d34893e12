"""Nodes that one of our DaemonSets selects and is known not to suit.

A change of settings that would bring such a pair about is refused. One that exists may be serving jobs, and its node
needs a run after an upgrade like any other, so it stops no run.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping

from efa_stack.core import errors, placement, report, text
from efa_stack.core.causes import Cause
from efa_stack.core.deployed import Deployed
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.gpu import compatibility, distributions, labels, pods
from efa_stack.gpu.compatibility import Build
from efa_stack.gpu.settings import KEY
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, VGPU_MANAGER, Target


def on(node: Node, daemon_sets: Iterable[Json], pool: str = "") -> Iterator[Problem]:
    """`pool` is the node's, if it is in one."""
    for daemon_set in daemon_sets:
        for problem in _between(daemon_set, node):
            if placement.places(daemon_set, node):
                advice = compatibility.pool_advice(node, pool) if pods.part_of(daemon_set) is DRIVER else ""
                yield dataclasses.replace(problem, remedy=f"{problem.remedy}{advice}", nodes=(node.name,))


def as_note(problem: Problem) -> Problem:
    return dataclasses.replace(problem, severity=Severity.NOTE, if_strict=Severity.FATAL)


def check(
    target: Target, before: Target | None, deployed: Deployed, planned: Mapping[str, Json]
) -> tuple[list[errors.Fault], list[str]]:
    """Return the faults for what this run brings about, and the warnings for the rest."""
    new: list[Problem] = []
    standing: list[Problem] = []
    doubts: set[str | None] = set()
    builds = [(ours, Build.of(ours)) for ours in planned.values() if pods.part_of(ours) is DRIVER]
    unused, still_running = _unused_builds(before, deployed), _causes_of_running_drivers(deployed)
    for node in deployed.nodes:
        later = target.relabelled(node)
        known: set[Cause] = set()
        # A node that has just joined lacks our labels, and gets the live DaemonSets with or without this run.
        if _is_served(later, deployed):
            existing = [problem for build in unused for problem in compatibility.problems(build, node)]
            existing += [problem for ours in deployed.daemon_sets.values() for problem in _between(ours, node)]
            known = still_running | {problem.cause for problem in existing}
        for problem in on(later, planned.values()):
            (standing if problem.cause in known else new).append(problem)
        for daemon_set, build in builds:
            doubt = compatibility.doubt(build, node, target.settings.driver.module_parameters.nvidia)
            if doubt and placement.places(daemon_set, later):
                doubts.add(doubt)
    faults = [
        errors.Fault(
            KEY, f"would end in {problem.cause} on {text.some(problem.nodes)}: {problem.detail}", problem.remedy
        )
        for problem in report.grouped(new)
    ]
    return faults, [*map(str, report.grouped(standing)), *sorted(filter(None, doubts))]


def _is_served(node: Node, deployed: Deployed) -> bool:
    """The plugin and the toolkit select a node whatever its system, and a pod outlasts a NoSchedule taint."""
    return any(
        node.name in deployed.pods(name) or placement.places(ours, node, ignoring=[labels.MODE])
        for name, ours in deployed.daemon_sets.items()
        if pods.part_of(ours) is not VGPU_MANAGER
    )


def _unused_builds(before: Target | None, deployed: Deployed) -> list[Build]:
    """Return the last settings' build if no DaemonSet has it yet. A DaemonSet also shows a secret version."""
    if before is None or DRIVER not in before.sources or DRIVER in map(pods.part_of, deployed.daemon_sets.values()):
        return []
    return [Build.chosen_by(before)]


def _causes_of_running_drivers(deployed: Deployed) -> set[Cause]:
    """A correction that fails on its first node must be one that can be taken back."""
    causes: set[Cause] = set()
    for name, daemon_set in deployed.daemon_sets.items():
        if pods.part_of(daemon_set) is DRIVER:
            build = Build.of(daemon_set)
            for node in deployed.nodes:
                if (pod := deployed.pods(name).get(node.name)) and pod.ready:
                    causes.update(problem.cause for problem in compatibility.problems(build.as_run_by(pod), node))
    return causes


def _between(daemon_set: Json, node: Node) -> Iterator[Problem]:
    part = pods.part_of(daemon_set)
    if part is DRIVER:
        yield from compatibility.problems(Build.of(daemon_set), node)
    elif part is TOOLKIT:
        yield from distributions.toolkit_problems(node, daemon_set)
    elif part is PLUGIN:
        yield from distributions.plugin_problems(node)
