"""Nodes that one of our DaemonSets selects and is known not to suit.

A run that would bring such a pair about is refused. One that exists may be serving jobs, so it fails no run.
"""

import dataclasses
from collections.abc import Iterable, Iterator, Mapping

from efa_stack.core import errors, placement, report, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.gpu import compatibility, distributions, pods
from efa_stack.gpu.compatibility import Build
from efa_stack.gpu.settings import KEY
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, Target


def on(node: Node, daemon_sets: Iterable[Json]) -> Iterator[Problem]:
    for daemon_set in daemon_sets:
        for problem in _between(daemon_set, node):
            if placement.places(daemon_set, node):
                yield dataclasses.replace(problem, nodes=(node.name,))


def as_note(problem: Problem) -> Problem:
    return dataclasses.replace(problem, severity=Severity.NOTE, if_strict=Severity.FATAL)


def check(target: Target, snapshot: Snapshot, planned: Mapping[str, Json]) -> tuple[list[errors.Fault], list[str]]:
    """Return the faults for what this run brings about, and the warnings for the rest."""
    new: list[Problem] = []
    standing: list[Problem] = []
    doubts: set[str | None] = set()
    builds = [(ours, Build.of(ours)) for ours in planned.values() if pods.part_of(ours) is DRIVER]
    for node in snapshot.candidates:
        later = target.relabelled(node)
        # A node that has just joined lacks our labels, and gets the live DaemonSets with or without this run.
        known = {problem.cause for state in (node, later) for problem in on(state, snapshot.daemon_sets.values())}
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


def _between(daemon_set: Json, node: Node) -> Iterator[Problem]:
    part = pods.part_of(daemon_set)
    if part is DRIVER:
        yield from compatibility.problems(Build.of(daemon_set), node)
    elif part is TOOLKIT:
        yield from distributions.toolkit_problems(node)
    elif part is PLUGIN:
        yield from distributions.plugin_problems(node)
