"""Where the rollout of EFA stands: each node's revision, what keeps it from working there, and what may go."""

import collections
import dataclasses
import functools
from collections.abc import Collection, Iterator, Mapping, Sequence

from efa_stack.core import frozen, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem
from efa_stack.core.rollout import problems
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member
from efa_stack.core.rollout.labels import driver_of
from efa_stack.core.rollout.standing import Standing
from efa_stack.core.workloads import Workload
from efa_stack.efa import labels
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.chain import Chain
from efa_stack.efa.driver.state import KmmStatus
from efa_stack.efa.interfaces import Interfaces
from efa_stack.efa.rollout import assigning
from efa_stack.efa.rollout.revisions import Revisions
from efa_stack.efa.rollout.state import ClusterState, Live
from efa_stack.efa.target import DRA, HELD, HOST, RESOURCES

STRANDED_SECONDS = 30
"""A guess at how long after its pod's start a plugin sees the devices of a driver that is really loaded."""
_STRANDED = "stranded"


def is_settled(revisions: Revisions, live: Live, nodes: Sequence[Node]) -> bool:
    """Tell from the nodes' outlines that a run has nothing to move or drop. If not, it takes a full look to know."""
    has_old = live.daemon_sets.keys() - revisions.wanted.keys() or live.modules.keys() - revisions.wanted_drivers.keys()
    if has_old or not live.is_set_up or live.rules.held:
        return False
    # A node that is stranded has joined since the pins were written.
    lacks_a_pod = any(dig(daemon_set, "status", "numberUnavailable") for daemon_set in live.daemon_sets.values())
    if lacks_a_pod and not all(live.rules.pin(node.name) for node in nodes):
        return False
    assigned = {node.name: node.labels.get(labels.REVISIONS.revision, "") for node in nodes}
    members = [Member(node.name, assigned[node.name], revisions.aim.of(node)) for node in nodes]
    fleet, by_name = Fleet(members, revisions.allowance), {node.name: node for node in nodes}
    return Standing(labels.REVISIONS, revisions.aim, live.rules, fleet, by_name, assigned, revisions.wanted).is_settled


@frozen.dataclass
class View:
    """All that follows from one sight of the cluster."""

    revisions: Revisions
    cluster: ClusterState
    shows_secrets: bool = False
    """It is for `efa-stack status`, which quotes what its user may read anyway, and stores nothing."""
    _chains: dict[str, Chain] = dataclasses.field(default_factory=dict, init=False, compare=False, repr=False)

    @functools.cached_property
    def members(self) -> list[Node]:
        return list(filter(self.revisions.base.serves, self.cluster.around.nodes))

    @functools.cached_property
    def standing(self) -> Standing:
        live, aim = self.cluster.live, self.revisions.aim
        usable = self.kept_revisions & {*live.whole, *self.revisions.wanted}
        # A node that is not selected runs nothing, so it holds no revision back.
        others = {
            node.name: revision if (revision := assigning.named(live, node) or "") in usable else aim.of(node)
            for node in self.cluster.around.nodes
        }
        troubles = {node.name: trouble for node in self.members if node.ready and (trouble := self._trouble(node))}
        members = [self._member(node, troubles.get(node.name)) for node in self.members]
        standing = Standing(
            labels=labels.REVISIONS,
            aim=aim,
            rules=live.rules,
            fleet=Fleet.under(live.rules, members, self.revisions.allowance),
            nodes={node.name: node for node in self.cluster.around.nodes},
            assigned=others | self._assigned,
            usable=usable,
            with_plugin=self._with_plugin(),
            drivers=self._drivers,
            troubles=troubles,
            before_revisions=live.first if live.ignores_the_labels else None,
        )
        fleet = dataclasses.replace(standing.fleet, tidying=list(self._tidying(standing)))
        return dataclasses.replace(standing, fleet=fleet)

    @functools.cached_property
    def needs_labelling(self) -> bool:
        """Whether the rules are missing, or would take from some node what it runs."""
        live = self.cluster.live
        return not live.is_set_up or any(
            assigning.named(live, node) not in (None, self._assigned[node.name]) for node in self.members
        )

    @functools.cached_property
    def kept_revisions(self) -> set[str]:
        live = self.cluster.live
        for_new_nodes = live.rules.assignment.for_new_nodes if live.rules.assignment else set()
        present = live.daemon_sets if self.needs_labelling else ()
        return {*self.revisions.wanted, *self._assigned.values(), *for_new_nodes, *present}

    @functools.cached_property
    def kept_drivers(self) -> set[str]:
        on_nodes = {name for names in self._drivers.values() for name in names}
        present = self.cluster.live.modules if self.needs_labelling else ()
        return {*map(driver_of, self.kept_revisions), *on_nodes, *present}

    def chain(self, revision: str) -> Chain:
        if revision not in self._chains:
            target, driver_id = self.revisions.target(revision, self.cluster.live), driver_of(revision)
            plugin = self.cluster.plugins.get(revision) or Workload(target.settings.namespace, target.plugin_name, None)
            driver = None if driver_id == HOST else self.cluster.drivers.get(driver_id, KmmStatus(None))
            observed = dataclasses.replace(self.cluster.around, plugin=plugin, driver=driver)
            self._chains[revision] = Chain(target, observed, self._interfaces)
        return self._chains[revision]

    def of_its_revision(self, problem: Problem, revision: str) -> Problem:
        if revision in self.revisions.wanted:
            return problem
        is_hidden = self.cluster.live.had_secrets(revision) and not self.shows_secrets
        return problems.of_an_old_revision(problem, revision, is_hidden=is_hidden)

    def as_assigned(self, node: Node) -> Node:
        """Return the node as it is labelled once the rules are in force and no wave holds it."""
        return labels.REVISIONS.as_on(self._assigned[node.name], node) if node.name in self._assigned else node

    @functools.cached_property
    def _interfaces(self) -> Interfaces:
        return Interfaces(self.revisions.base, self.cluster.around.nodes)

    @functools.cached_property
    def _jobs(self) -> Mapping[str, list[Pod]]:
        by_node = collections.defaultdict(list)
        for pod in self.cluster.around.holders or ():
            by_node[pod.node].append(pod)
        return by_node

    @functools.cached_property
    def _assigned(self) -> dict[str, str]:
        def held_on(node: Node) -> set[str]:
            return {resource for pod in self._jobs[node.name] for resource in pod.devices if resource in HELD}

        assigner = assigning.Assigner(self.revisions, self.cluster)
        return {node.name: assigner.revision_of(node, held_on(node)) for node in self.members}

    @functools.cached_property
    def _drivers(self) -> Mapping[str, Collection[str]]:
        present = {node.name for node in self.cluster.around.nodes}
        by_node = collections.defaultdict(list)
        for name, status in self.cluster.drivers.items():
            for node in present & {*status.nodes, *status.workers}:
                by_node[node].append(name)
        return dict(by_node)

    def _with_plugin(self) -> set[str]:
        advertising = {node.name for node in self.members if any(map(node.advertises, RESOURCES))}
        if any(self.chain(revision).target.flavor is DRA for revision in self.cluster.plugins):
            # The scheduler allocates claims from a slice, which the kubelet removes 30 seconds after dranet's pod.
            advertising.update(self.cluster.around.neighbours.dra_nodes or ())
        return advertising.union(*(plugin.pods for plugin in self.cluster.plugins.values()))

    def _trouble(self, node: Node) -> Problem | None:
        live, revision = self.cluster.live, self._assigned[node.name]
        if node.name in live.rules.held:
            return problems.shut(node.name, parked=labels.REVISIONS.is_parked(node))
        if not (live.ignores_the_labels or node.has(labels.REVISIONS.of(revision))):
            return problems.unlabelled([node.name])
        trouble = self.chain(revision).trouble(node)
        return self.of_its_revision(trouble, revision) if trouble else None

    def _member(self, node: Node, trouble: Problem | None) -> Member:
        return Member(
            name=node.name,
            revision=_STRANDED if self._is_stranded(node, trouble) else self._assigned[node.name],
            wanted=self.revisions.aim.of(node),
            jobs=frozenset(pod.job for pod in self._jobs[node.name]),
            ready=node.ready,
            offers=node.ready and trouble is None,
            closed=node.name in self.cluster.live.rules.held or labels.REVISIONS.is_closed(node),
            cordon=Cordon.of(node),
        )

    def _is_stranded(self, node: Node, trouble: Problem | None) -> bool:
        """A node that joins just as the default changes moves unparked, and the old unloader can take its driver."""
        if not (trouble and trouble.cause == EfaCause.DEVICES_ABSENT) or self.cluster.live.rules.pin(node.name):
            return False
        observed = self.chain(self._assigned[node.name]).observed
        waited = observed.plugin.read_at - observed.plugin.pods[node.name].created_at
        return observed.driver is not None and waited > STRANDED_SECONDS

    def _tidying(self, standing: Standing) -> Iterator[str]:
        live = self.cluster.live
        if self.needs_labelling:
            yield problems.LABELLING
            return
        if dropped := live.daemon_sets.keys() - self.kept_revisions:
            yield f"drops revision {text.some(dropped)}"
        elif unused := live.modules.keys() - self.kept_drivers:
            yield f"drops the Module of driver {text.some(unused)}"
        yield from problems.for_new_nodes(standing)
