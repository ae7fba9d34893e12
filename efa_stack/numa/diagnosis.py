"""Follows each node along the chain and names its first broken link.

The chain: selected, SELinux policy installed, exporter running, topology published, its policy true.
"""

import dataclasses
import itertools
from collections.abc import Iterator, Sequence

from efa_stack.core import editions, errors, pools, report
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import dig
from efa_stack.core.report import NodeState, Problem, Report, Severity, Status
from efa_stack.core.workloads import Workload
from efa_stack.numa import conditions, fitness, guards, hand_over, kubelet, names, notes, outputs
from efa_stack.numa.causes import NumaCause
from efa_stack.numa.groups import Group
from efa_stack.numa.selinux import SelinuxType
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


def rollout(pool: str, groups: Sequence[Group], rollouts: Sequence[pools.PoolProgress]) -> Report:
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
    status = {"conditions": conditions.of(conditions.POOL_UPDATING, own.detail, groups)}
    return dataclasses.replace(verdict, outlook=Severity.WAITING if hopeful else verdict.outlook, outputs=status)


class _Diagnosis:
    def __init__(self, settings: NumaSettings, groups: Sequence[Group], observed: Observation, edition: int) -> None:
        self.settings, self.groups, self.observed = settings, groups, observed
        self.edition = edition
        self.nodes = [node for node in observed.nodes if node.is_linux]
        self.members = {group.name: list(filter(group.selects, self.nodes)) for group in groups}

    def report(self) -> Report:
        states = [self._state(node) for node in self.nodes]
        holdups = {group.name: self._holdups(group) for group in self.groups}
        others = [
            *self._rivals(),
            *self._pool_problems(),
            *filter(None, (pools.problem(pools.PoolProgress(pool, False)) for pool in self.observed.leaving_policy)),
            *notes.advice(self.settings, self.groups, self.observed),
            *itertools.chain(*holdups.values()),
        ]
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
        status = {
            "conditions": conditions.of(*self._reason(verdict, unready), self.groups),
            "nodeGroups": [
                outputs.node_group(group, self._workload(group), ready=group not in unready) for group in self.groups
            ],
            "nodes": {"selected": len(states), "ready": verdict.ready_nodes},
            "machineConfigPools": outputs.machine_config_pools(self.groups),
            "relatedObjects": outputs.related_objects(self.settings.namespace, map(self._workload, self.groups)),
        }
        stale = sorted(self.observed.published.keys() - {node.name for node in self.observed.nodes})
        return dataclasses.replace(verdict, outputs=status, lists={"topologiesOutsideTheGroups": stale})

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
        return conditions.DAEMON_SET_UPDATING, f"{hand_over.describe(self._workload(unready[0]))} is not ready"

    def _state(self, node: Node) -> NodeState:
        # Of two groups that share a node, either one's exporter may hold it.
        tried = [(self._first_broken_link(group, node), group) for group in self.groups if group.selects(node)]
        problem, group = min(tried, key=lambda pair: (pair[0] is not None, _is_locked_out(pair[0])))
        published = self.observed.published.get(node.name)
        from_node = published.policy if published else ""
        facts = {
            "pool": group.name,
            "policy": group.kubelet[kubelet.POLICY] if group.kubelet else from_node or "unknown",
        }
        return NodeState(node.name, report.not_ready(node) or problem, facts)

    def _first_broken_link(self, group: Group, node: Node) -> Problem | None:
        if awaited := self._awaited(group):
            return awaited
        problem = self._workload(group).problem(node, image_key="imageSpec")
        if _is_locked_out(problem) and (holder := hand_over.holder(self.groups, self.observed, node)):
            problem = hand_over.problem(holder, self._workload(group).daemon_set, node)
        if problem is None:
            return self._publishing_problem(group, node) or self._fatal_misfit(group, node)
        if _runs_without_reporting(self._workload(group), node, problem):
            return self._policy_problem(group, node) or self._not_published(self._workload(group), node)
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
        under_way = (
            group.selinux_type is SelinuxType.CUSTOM and group.name in self.observed.policies - self.observed.rolled_out
        )
        return pools.problem(pools.PoolProgress(group.pool, False)) if under_way else None

    def _has_tolerated_node(self, group: Group) -> bool:
        workload = self._workload(group)
        return bool(workload.pods or dig(workload.daemon_set, "status", "desiredNumberScheduled"))

    def _policy_problem(self, group: Group, node: Node) -> Problem | None:
        daemon_set, pool = self._workload(group).daemon_set, pools.pool_of(node, self.observed.layout.pools)
        if (
            not (daemon_set and pool)
            or SelinuxType.of(daemon_set) is not SelinuxType.CUSTOM
            or pool.name in self.observed.rolled_out
        ):
            return None
        return (
            pools.problem(pools.PoolProgress(pool, False))
            if pool.paused or group.name in self.observed.policies
            else None
        )

    def _publishing_problem(self, group: Group, node: Node) -> Problem | None:
        if node.name in self.observed.published or group.entry.config.info_refresh_pause == "Enabled":
            return None
        workload = self._workload(group)
        if not workload.pods[node.name].ready:
            workload = hand_over.holder(self.groups, self.observed, node) or workload
        return self._not_published(workload, node)

    def _not_published(self, workload: Workload, node: Node) -> Problem:
        severity = workload.discovery_severity(node, self.settings.wait.discovery_seconds)
        remedy = f"If this lasts, read {workload.log_command(node)}."
        return Problem(NumaCause.NOT_PUBLISHED, severity, "the exporter runs and has not published the node", remedy)

    def _fatal_misfit(self, group: Group, node: Node) -> Problem | None:
        """A node with a mere note would not be counted, so the notes are the cluster's."""
        misfit = fitness.misfit(group, node, self.observed.layout)
        return misfit if misfit and misfit.severity > Severity.NOTE else None

    def _pool_problems(self) -> Iterator[Problem]:
        for group in self.groups:
            if group.pool is None:
                continue
            daemon_set = self._workload(group).daemon_set
            unmade = group.selinux_type is SelinuxType.CUSTOM and group.name not in self.observed.policies
            if unmade or (daemon_set and SelinuxType.of(daemon_set) is not group.selinux_type):
                severity = Severity.FATAL if unmade and not group.paused else Severity.NOTE
                detail = f"pool {group.name} is not yet set up for SELinux type {group.selinux_type.value}"
                yield Problem(
                    NumaCause.POLICY_PENDING, severity, detail, "Run `pulumi up` while the pool is not paused."
                )
            if group.selinux_type is SelinuxType.CUSTOM and not unmade:
                yield from filter(
                    None, [pools.problem(pools.PoolProgress(group.pool, group.name in self.observed.rolled_out))]
                )


def _is_locked_out(problem: Problem | None) -> bool:
    return problem is not None and problem.cause == Shared.POD_UNSCHEDULABLE


def _runs_without_reporting(workload: Workload, node: Node, problem: Problem) -> bool:
    """With every container up, only the readiness gates that the exporter sets can keep its pod unready."""
    pod = workload.pods.get(node.name)
    return problem.cause == Shared.POD_STARTING and pod is not None and pod.phase == "Running" and not pod.reason
