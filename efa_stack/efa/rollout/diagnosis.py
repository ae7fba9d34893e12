"""The verdict on a stack with revisions. A node that works on the revision it is assigned to is ready."""

import collections
import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import nfd, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.rollout import problems
from efa_stack.core.rollout.labels import driver_of
from efa_stack.core.rollout.settings import NO_POOL
from efa_stack.core.rollout.standing import Standing
from efa_stack.efa import diagnosis, labels
from efa_stack.efa.driver import diagnosis as driver_diagnosis
from efa_stack.efa.rollout import catalog
from efa_stack.efa.rollout.revisions import without_plugin
from efa_stack.efa.rollout.standing import View
from efa_stack.efa.target import HOST


def diagnose(view: View, unbuilt: Sequence[Problem]) -> Report:
    """`unbuilt` says why images that nodes are to move to do not exist."""
    base, cluster, standing = view.revisions.base, view.cluster, view.standing
    members = {node.name for node in view.members}

    def state_of(node: Node) -> NodeState:
        if node.name not in members:
            return view.chain(standing.aim.revisions[NO_POOL]).state(node)
        revision = standing.assigned[node.name]
        chain = view.chain(revision)
        placed = {"pool": standing.aim.pool_of(node), "revision": revision}
        return NodeState(node.name, chain.unfit(node) or standing.troubles.get(node.name), chain.facts(node) | placed)

    chains = [view.chain(revision) for revision in [*cluster.plugins, *map(without_plugin, cluster.drivers)]]
    others = [*_missing_rules(view), *_of_the_revisions(view), *problems.of_the_fleet(standing), *_of_builds(unbuilt)]
    verdict = diagnosis.verdict(base, cluster.around, chains, state_of, others)
    return dataclasses.replace(
        verdict,
        outputs=verdict.outputs | {"rollout": standing.fleet.counts()},
        lists={**verdict.lists, **(problems.lists(standing) if cluster.around.holders is not None else {})},
        fleet=standing.fleet,
    )


def movers(standing: Standing) -> dict[str, list[Node]]:
    """Return, by driver, the Ready nodes that are yet to load it."""
    by_driver = collections.defaultdict(list)
    for member in standing.fleet.remaining:
        if member.ready and driver_of(member.wanted) not in (HOST, driver_of(member.revision)):
            by_driver[driver_of(member.wanted)].append(
                labels.REVISIONS.as_on(member.wanted, standing.nodes[member.name])
            )
    return dict(by_driver)


def _missing_rules(view: View) -> Iterator[Problem]:
    for key, rule in view.cluster.live.rule_objects.items():
        if rule is None:
            yield workloads.missing(f"{nfd.RULE_KIND} {catalog.name(view.revisions.base.settings)}-{key}")


def _of_the_revisions(view: View) -> Iterator[Problem]:
    on_revision: Mapping[str, list[Node]] = collections.defaultdict(list)
    on_driver: Mapping[str, list[Node]] = collections.defaultdict(list)
    for node in view.members:
        revision = view.standing.assigned[node.name]
        on_revision[revision].append(node)
        on_driver[driver_of(revision)].append(node)
    for revision in view.cluster.plugins:
        for problem in diagnosis.of_the_plugin(view.chain(revision), on_revision[revision]):
            yield view.of_its_revision(problem, revision) if problem.cause == Shared.ROLL_STOPPED else problem
    for name, status in view.cluster.drivers.items():
        yield from driver_diagnosis.notes(view.revisions.driver(name, view.cluster.live), status, on_driver[name])


def _of_builds(unbuilt: Sequence[Problem]) -> Iterator[Problem]:
    """The wait before a wave is what holds a run for a build. A run that moves no node has asked for none."""
    for problem in unbuilt:
        if problem.severity is Severity.FATAL and problem.cause != Shared.OBJECT_MISSING:
            yield problem
        elif problem.cause != Shared.OBJECT_MISSING:
            yield dataclasses.replace(problem, severity=Severity.NOTE, if_strict=Severity.NOTE)
