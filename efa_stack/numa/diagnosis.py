"""Follows each node along the chain and names its first broken link.

The chain: selected, SELinux policy installed, exporter running, topology published.
"""

import collections
import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from efa_stack.core import editions, errors, manifests, pools, report, text, workloads
from efa_stack.core.causes import Cause, Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import NodeState, Problem, Report, Severity, Status
from efa_stack.core.workloads import Workload
from efa_stack.numa import conditions, exporter, guards, hand_over, kubelet, names
from efa_stack.numa.causes import NumaCause
from efa_stack.numa.groups import Group
from efa_stack.numa.selinux import Policy
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Observation

_POOL_CAUSES = (Shared.POOL_UPDATING, Shared.POOL_DEGRADED)


def diagnose(
    settings: NumaSettings, groups: Sequence[Group], observed: Observation, edition: int = editions.NEWEST
) -> Report:
    return _Diagnosis(settings, groups, observed, edition).report()


def invalid(refusal: errors.Refusal) -> Report:
    """Report on groups that fitted the cluster at the last run, and no longer do."""
    problems = [
        Problem(NumaCause.INVALID_NODE_GROUP, Severity.FATAL, f"{fault.where}: {fault.what}", fault.remedy)
        for fault in refusal.faults
    ]
    verdict = report.held("the node groups no longer fit the cluster", *problems)
    return dataclasses.replace(
        verdict, outputs={"conditions": conditions.of(conditions.INVALID_GROUPS, problems[0].detail)}
    )


def rollout(pool: str, groups: Sequence[Group], rollouts: Sequence[pools.Rollout]) -> Report:
    """Judge the gate before one pool's exporter. `rollouts` are those of every pool that has such a gate."""
    # A custom pool takes the worker pool's MachineConfig too, and either one gives it the policy.
    done = {entry.pool.name for entry in rollouts if entry.has_config}
    problems = {entry.pool.name: pools.problem(entry) for entry in rollouts if entry.pool.name not in done}
    own = problems.pop(pool, None)
    if own is None or own.severity is Severity.NOTE:
        return Report(Status.READY, f"pool {pool} needs no more waiting")
    verdict = report.held("nodes are rebooting into the SELinux policy", own)
    # A gate that fails ends the run, so a degraded pool does not give up while another is getting on.
    hopeful = any(other and other.severity is Severity.WAITING for other in problems.values())
    outputs = {"conditions": conditions.of(conditions.POOL_UPDATING, own.detail, groups)}
    return dataclasses.replace(verdict, outlook=Severity.WAITING if hopeful else verdict.outlook, outputs=outputs)


class _Diagnosis:
    def __init__(self, settings: NumaSettings, groups: Sequence[Group], observed: Observation, edition: int) -> None:
        self.settings, self.groups, self.observed = settings, groups, observed
        self.edition = edition
        self.nodes = [node for node in observed.nodes if node.is_linux]
        self.members = {group.name: list(filter(group.selects, self.nodes)) for group in groups}
        self.dropped = [workload for pool, workload in observed.exporters.items() if pool not in self.members]

    def report(self) -> Report:
        states = [self._state(node) for node in self.nodes]
        holdups = {group.name: self._holdups(group) for group in self.groups}
        others = [*self._rivals(), *self._pool_problems(), *self._advice(), *itertools.chain(*holdups.values())]
        verdict = report.judge(states, noun="NUMA node", wait=self.settings.wait, others=others)

        # Nodes that wait for a paused pool hold no run back, but their DaemonSet is not ready.
        broken = {
            state.name
            for state in states
            if state.problem and (state.problem.severity > Severity.NOTE or state.problem.cause == Shared.POOL_PAUSED)
        }
        unready = [
            group
            for group in self.groups
            if not self._workload(group).daemon_set
            or holdups[group.name]
            or any(node.name in broken for node in self.members[group.name])
        ]
        outputs = {
            "conditions": conditions.of(*self._reason(verdict, unready), self.groups),
            "nodeGroups": [self._output(group, ready=group not in unready) for group in self.groups],
            "nodes": {"selected": len(states), "ready": verdict.ready_nodes},
        }
        stale = sorted(self.observed.published - {node.name for node in self.observed.nodes})
        return dataclasses.replace(verdict, outputs=outputs, lists={"topologiesOutsideTheGroups": stale})

    def _workload(self, group: Group) -> Workload:
        return self.observed.exporters.get(group.name) or Workload(
            self.settings.namespace, names.EXPORTER + group.name, None
        )

    def _holdups(self, group: Group) -> list[Problem]:
        if self._awaited(group):
            return []
        workload = self._workload(group)
        rebooting = any(not pool.settled and not pool.paused for pool in self.observed.layout.pools)
        members = list(filter(group.selects, self.observed.nodes))
        roll = workload.roll(members, image_key="imageSpec", allowance_key="maxUnavailable", rebooting=rebooting)
        return [*workload.holdups(), *roll]

    def _rivals(self) -> Iterator[Problem]:
        # The first release refused a run beside one, and said nothing of it in `efa-stack status`.
        severity = Severity.NOTE if self.edition == editions.FIRST else Severity.FATAL
        for fault in guards.rival_faults(self.observed.others):
            detail = f"{fault.where}: {fault.what}"
            yield Problem(NumaCause.SECOND_PUBLISHER, severity, detail, fault.remedy, if_strict=Severity.FATAL)

    def _output(self, group: Group, *, ready: bool) -> Json:
        workload = self._workload(group)
        return {
            "pool": group.name,
            "daemonSet": f"{workload.namespace}/{workload.name}",
            "ready": ready,
            "config": group.entry.config.model_dump(mode="json", exclude_none=True),
        }

    def _reason(self, verdict: Report, unready: Sequence[Group]) -> tuple[str, str]:
        by_cause = {problem.cause: problem for problem in verdict.problems}
        if not verdict.pending:
            several = by_cause.get(NumaCause.SEVERAL_POOLS)
            return (conditions.INVALID_GROUPS, several.detail) if several else (conditions.AVAILABLE, "")
        if verdict.outlook is Severity.FATAL:
            return conditions.INTERNAL_ERROR, verdict.problems[0].detail
        for cause in _POOL_CAUSES:
            if cause in by_cause:
                return conditions.POOL_UPDATING, by_cause[cause].detail
        if not unready:
            return conditions.DAEMON_SET_UPDATING, verdict.problems[0].detail
        return conditions.DAEMON_SET_UPDATING, f"{_describe(self._workload(unready[0]))} is not ready"

    def _state(self, node: Node) -> NodeState:
        # Of two groups that share a node, either one's exporter may hold it.
        tried = [(self._first_broken_link(group, node), group) for group in self.groups if group.selects(node)]
        problem, group = min(tried, key=lambda pair: (pair[0] is not None, _is_locked_out(pair[0])))
        facts = {"pool": group.name, "policy": (group.kubelet or {}).get(kubelet.POLICY, "from the node")}
        return NodeState(node.name, report.not_ready(node) or problem, facts)

    def _first_broken_link(self, group: Group, node: Node) -> Problem | None:
        if awaited := self._awaited(group):
            return awaited
        problem = self._workload(group).problem(node, image_key="imageSpec")
        if _is_locked_out(problem) and (holder := self._dropped_holder(node)):
            problem = hand_over.problem(holder, self._workload(group).daemon_set, node)
        if problem is None:
            return self._publishing_problem(group, node)
        if problem.cause in (Shared.DELETING, Shared.IMAGE_EDITED):
            return problem
        if problem.cause == Shared.UNTOLERATED_TAINT:
            # A pool cannot leave a node out, so a taint does that. Only a group that is left with none is a fault.
            severity = Severity.NOTE if self._has_tolerated_node(group) else problem.severity
            remedy = f"To export its topology, add the taint to nodeGroups[{group.index}].config.tolerations."
            return dataclasses.replace(problem, severity=severity, remedy=remedy)
        return self._policy_problem(group, node) or problem

    def _awaited(self, group: Group) -> Problem | None:
        """Return the rollout for which a run has held the group's first DaemonSet back."""
        if self._workload(group).daemon_set or not group.pool or group.paused:
            return None
        under_way = group.policy is Policy.CUSTOM and group.name in self.observed.policies - self.observed.rolled_out
        return pools.problem(pools.Rollout(group.pool, False)) if under_way else None

    def _has_tolerated_node(self, group: Group) -> bool:
        workload = self._workload(group)
        return bool(workload.pods or dig(workload.daemon_set, "status", "desiredNumberScheduled"))

    def _dropped_holder(self, node: Node) -> Workload | None:
        return next((workload for workload in self.dropped if node.name in workload.pods), None)

    def _policy_problem(self, group: Group, node: Node) -> Problem | None:
        daemon_set, pool = self._workload(group).daemon_set, pools.pool_of(node, self.observed.layout.pools)
        if (
            not (daemon_set and pool)
            or Policy.of(daemon_set) is not Policy.CUSTOM
            or pool.name in self.observed.rolled_out
        ):
            return None
        return (
            pools.problem(pools.Rollout(pool, False)) if pool.paused or group.name in self.observed.policies else None
        )

    def _publishing_problem(self, group: Group, node: Node) -> Problem | None:
        if node.name in self.observed.published or group.entry.config.info_refresh_pause == "Enabled":
            return None
        workload = self._workload(group)
        if not workload.pods[node.name].ready:
            workload = self._dropped_holder(node) or workload
        remedy = f"If this lasts, read {workload.log_command(node)}."
        return Problem(NumaCause.NOT_PUBLISHED, Severity.WAITING, "the node has no NodeResourceTopology", remedy)

    def _pool_problems(self) -> Iterator[Problem]:
        for group in self.groups:
            if group.pool is None:
                continue
            daemon_set = self._workload(group).daemon_set
            unmade = group.policy is Policy.CUSTOM and group.name not in self.observed.policies
            if unmade or (daemon_set and Policy.of(daemon_set) is not group.policy):
                severity = Severity.FATAL if unmade and not group.paused else Severity.NOTE
                detail = f"pool {group.name} is not yet set up for SELinux type {group.policy.value}"
                yield Problem(
                    NumaCause.POLICY_PENDING, severity, detail, "Run `pulumi up` while the pool is not paused."
                )
            if group.policy is Policy.CUSTOM and not unmade:
                yield from filter(
                    None, [pools.problem(pools.Rollout(group.pool, group.name in self.observed.rolled_out))]
                )

    def _advice(self) -> Iterator[Problem]:
        """Yield what does not hold a run back, and is likely not what the user meant."""

        def note(cause: Cause, detail: str, remedy: str, *nodes: str) -> Problem:
            return Problem(cause, Severity.NOTE, detail, remedy, nodes)

        def pools_where(cause: Cause, chosen: Sequence[Group], what: str, remedy: str) -> Iterator[Problem]:
            if chosen:
                yield note(cause, f"{what}: {text.some(group.name for group in chosen)}", remedy)

        yield from workloads.not_linux(self.observed.nodes, selector_key="its group's nodeSelector")
        empty = [group for group in self.groups if not self.members[group.name]]
        yield from pools_where(
            NumaCause.EMPTY_GROUP, empty, "these have no nodes", "Check the name, unless it is scaled to 0."
        )
        silent = [group for group in self.groups if group.entry.config.info_refresh_pause == "Enabled"]
        yield from pools_where(NumaCause.PUBLISHING_PAUSED, silent, "these publish nothing", "Remove infoRefreshPause.")
        outdated = list(filter(self._is_outdated, self.groups))
        what = "the KubeletConfig of these has changed since the last run"
        for problem in pools_where(NumaCause.CONFIG_OUTDATED, outdated, what, "Run `pulumi up`."):
            yield dataclasses.replace(problem, if_strict=Severity.FATAL)

        for index, count in collections.Counter(group.index for group in self.groups).items():
            if count > 1 and not self.settings.multiple_pools_per_group:
                matched = [group for group in self.groups if group.index == index]
                remedy = "Narrow its selector, or set multiplePoolsPerGroup."
                yield from pools_where(
                    NumaCause.SEVERAL_POOLS, matched, f"nodeGroups[{index}] matches several pools", remedy
                )
        for group in self.groups:
            if group.disagreement:
                detail = f"for pool {group.name}, {group.disagreement}; the newest is published"
                yield note(NumaCause.KUBELET_CONFIGS_DISAGREE, detail, "Keep one KubeletConfig for the pool.")
        for node in self.nodes:
            if len(sharing := [group.name for group in self.groups if group.selects(node)]) > 1:
                detail = f"{text.some(sharing)} select it, and the first exporter to arrive keeps the other out"
                yield note(NumaCause.SHARED_NODE, detail, "Make the groups' selectors disjoint.", node.name)
            if holder := self._dropped_holder(node):
                detail = f"{_describe(holder)} serves it until a run that passes deletes that"
                yield note(NumaCause.HAND_OVER, detail, "Check `efa-stack status` after the run.", node.name)

    def _is_outdated(self, group: Group) -> bool:
        live = manifests.pod_annotation(self._workload(group).daemon_set, exporter.CONFIG_HASH)
        return live not in (None, exporter.config_hash(self.settings, group))


def _is_locked_out(problem: Problem | None) -> bool:
    return problem is not None and problem.cause == Shared.POD_UNSCHEDULABLE


def _describe(workload: Workload) -> str:
    return f"DaemonSet {workload.namespace}/{workload.name}"
