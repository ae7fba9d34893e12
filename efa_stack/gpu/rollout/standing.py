"""Where the rollout of the GPU driver stands: each node's revision, what keeps it from working, and what may go."""

import collections
import dataclasses
import functools
from collections.abc import Iterator, Mapping

from efa_stack.core import frozen, text
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem
from efa_stack.core.rollout import problems
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member
from efa_stack.core.rollout.settings import NO_POOL
from efa_stack.core.rollout.standing import Standing
from efa_stack.core.workloads import Workload
from efa_stack.gpu import diagnosis, driver, hardware, labels, outdated, pods
from efa_stack.gpu.diagnosis import Findings
from efa_stack.gpu.rollout import names
from efa_stack.gpu.rollout.revisions import Revisions, Scanned
from efa_stack.gpu.rollout.state import LABELS, Live
from efa_stack.gpu.state import Observation
from efa_stack.gpu.target import DRIVER, PLUGIN, Target

_OUTDATED = "outdated"
"""Stands for the revision of a node whose pods are older than their DaemonSet. A wave replaces them."""


@frozen.dataclass
class View:
    """All that follows from one sight of the cluster."""

    revisions: Revisions
    live: Live
    observed: Observation
    shows_secrets: bool = False
    """It is for `efa-stack status`, which quotes what its user may read anyway, and stores nothing."""

    @functools.cached_property
    def members(self) -> list[Node]:
        return [node for node in self.observed.nodes if PLUGIN in self.revisions.base.parts_on(node)]

    @functools.cached_property
    def workloads(self) -> dict[str, dict[str, Workload]]:
        """By revision, and then by plain name."""
        return {
            revision: {name: self.observed.workloads[ours["metadata"]["name"]] for name, ours in own.items()}
            for revision, own in self.live.daemon_sets.items()
        }

    @functools.cached_property
    def assigned(self) -> dict[str, str]:
        """The revision that each member must keep until a wave moves it."""
        return {node.name: self._revision_of(node) for node in self.members}

    @functools.cached_property
    def running(self) -> dict[str, str]:
        """By node, selected or not, the revision of the pods that are not leaving it."""
        return {pod.node: revision for revision, _, pod in self._pods if not pod.terminating}

    @functools.cached_property
    def findings(self) -> dict[str, Findings]:
        """By revision. Those of the default revision cover the nodes that are on none."""
        default, on = self.revisions.aim.revisions[NO_POOL], collections.defaultdict(list)
        for node in self.observed.nodes:
            on[self.assigned.get(node.name, default)].append(node)
        by_revision = {}
        for revision in sorted({*self.revisions.wanted, *on}):
            target = self.revisions.as_live(revision, self.live)
            observed = dataclasses.replace(
                self.observed,
                nodes=[in_mode(target, node) for node in on[revision]],
                workloads=self.workloads.get(revision, {}),
                unscanned=self.observed.unscanned if revision == default else (),
            )
            by_revision[revision] = diagnosis.findings(Scanned.by(self.live.scanning, target), observed)
        return by_revision

    @functools.cached_property
    def standing(self) -> Standing:
        live, aim = self.live, self.revisions.aim
        usable = self.kept & {*live.whole, *self.revisions.wanted}
        # A node that is not selected runs nothing, so it holds no revision back.
        others = {
            node.name: revision if (revision := live.named(node) or "") in usable else aim.of(node)
            for node in self.observed.nodes
        }
        troubles = {node.name: trouble for node in self.members if node.ready and (trouble := self._trouble(node))}
        members = [self._member(node, troubles.get(node.name)) for node in self.members]
        advertising = {node.name for node in self.members if hardware.advertises_any(node)}
        drivers = collections.defaultdict(set)
        for revision, name, pod in self._pods:
            if name != PLUGIN.name:
                drivers[pod.node].add(revision)
        standing = Standing(
            labels=LABELS,
            aim=aim,
            rules=live.rules,
            fleet=Fleet.under(live.rules, members, self.revisions.allowance),
            nodes={node.name: node for node in self.observed.nodes},
            assigned=others | self.assigned,
            usable=usable,
            with_plugin=advertising | {pod.node for _, name, pod in self._pods if name == PLUGIN.name},
            drivers=dict(drivers),
            troubles=troubles,
            before_revisions=names.FIRST if live.ignores_the_labels else None,
            cleared=self._cleared(),
            why_again="its driver or toolkit pod is from before the last change, which is not in effect there",
        )
        fleet = dataclasses.replace(standing.fleet, tidying=list(self._tidying(standing)))
        return dataclasses.replace(standing, fleet=fleet)

    @functools.cached_property
    def needs_labelling(self) -> bool:
        """Whether the rules are missing, or would give some node another revision than it must have."""
        return not self.live.is_set_up or any(
            self.live.named(node) not in (None, self.assigned[node.name]) for node in self.members
        )

    @functools.cached_property
    def kept(self) -> set[str]:
        assignment = self.live.rules.assignment
        for_new_nodes = assignment.for_new_nodes if assignment else set()
        present = self.live.daemon_sets if self.needs_labelling else ()
        leaving = {revision for revision, _, pod in self._pods if pod.node in self.assigned}
        return {*self.revisions.wanted, *self.assigned.values(), *for_new_nodes, *present, *leaving}

    def of_its_revision(self, problem: Problem, revision: str) -> Problem:
        if revision in self.revisions.wanted:
            return problem
        is_hidden = self.live.had_secrets(revision) and not self.shows_secrets
        return problems.of_an_old_revision(problem, revision, is_hidden=is_hidden)

    @functools.cached_property
    def _pods(self) -> list[tuple[str, str, Pod]]:
        """Each with its revision, and the plain name of its DaemonSet."""
        return [
            (revision, name, pod)
            for revision, own in self.workloads.items()
            for name, workload in own.items()
            for pod in workload.pods.values()
        ]

    @functools.cached_property
    def _jobs(self) -> Mapping[str, set[str]]:
        by_node = collections.defaultdict(set)
        for pod in self.observed.holders or ():
            by_node[pod.node].add(pod.job)
        return by_node

    @functools.cached_property
    def _outdated(self) -> set[str]:
        return {pod.node for pod in outdated.pods(self.observed.workloads.values(), {})}

    @functools.cached_property
    def _first_problems(self) -> dict[str, Problem | None]:
        return {state.name: state.problem for part in self.findings.values() for state in part.states}

    def _revision_of(self, node: Node) -> str:
        """What a node runs decides, so that labelling it changes nothing there. One that is new to us loses nothing."""
        if running := self.running.get(node.name):
            return running
        live, wanted = self.live, self.revisions.aim.of(node)
        said = names.FIRST if live.ignores_the_labels else live.named(node)
        if said is None:
            return wanted
        is_coming = said in self.revisions.wanted and said not in live.whole
        return said if is_coming or live.would_serve(said, node) or node.name in live.rules.held else wanted

    def _trouble(self, node: Node) -> Problem | None:
        revision = self.assigned[node.name]
        if node.name in self.live.rules.held:
            return problems.shut(node.name, parked=LABELS.is_parked(node))
        if not (self.live.ignores_the_labels or node.has(LABELS.of(revision))):
            return problems.unlabelled([node.name])
        trouble = self._first_problems.get(node.name)
        return self.of_its_revision(trouble, revision) if trouble else None

    def _member(self, node: Node, trouble: Problem | None) -> Member:
        return Member(
            name=node.name,
            revision=_OUTDATED if node.name in self._outdated else self.assigned[node.name],
            wanted=self.revisions.aim.of(node),
            jobs=frozenset(self._jobs[node.name]),
            ready=node.ready,
            offers=node.ready and trouble is None,
            closed=node.name in self.live.rules.held or LABELS.is_closed(node),
            cordon=Cordon.of(node),
        )

    def _cleared(self) -> set[str]:
        """The driver manager ends well only once the old modules are gone."""
        return {
            pod.node
            for revision, _, pod in self._pods
            if pod.labels.get(pods.PART) == DRIVER.key and revision == self.assigned.get(pod.node)
            if not pod.terminating and (pod.ready or pod.container not in ("", driver.PREPARE, driver.MANAGER))
        }

    def _tidying(self, standing: Standing) -> Iterator[str]:
        if self.needs_labelling:
            yield problems.LABELLING
            return
        if dropped := self.live.daemon_sets.keys() - self.kept:
            yield f"drops GPU revision {text.some(dropped)}"
        yield from problems.for_new_nodes(standing)


def in_mode(target: Target, node: Node) -> Node:
    """Return the node with the label that shows a revision's mode on a stack that has only that one."""
    return dataclasses.replace(node, labels={**node.labels, labels.MODE: target.mode})
