"""The verdict on a GPU stack with revisions. A node that works on the revision it is assigned to is ready."""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import nfd, workloads
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.rollout import problems
from efa_stack.core.rollout.fleet import Cordon
from efa_stack.gpu import diagnosis, pods
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.diagnosis import Findings
from efa_stack.gpu.rollout import names
from efa_stack.gpu.rollout.standing import View
from efa_stack.gpu.target import DRIVER

# The rollout replaces such pods, and its manager evicts nothing in any case.
_NOT_FOR_A_PERSON = (GpuCause.DRIVER_OUTDATED, GpuCause.UPGRADE_ANNOTATION_LEFT)


def diagnose(view: View) -> Report:
    standing, parts = view.standing, view.findings.values()

    def placed(state: NodeState) -> NodeState:
        if state.name not in view.assigned:
            return state
        node = standing.nodes[state.name]
        facts = {**state.facts, "pool": standing.aim.pool_of(node), "revision": view.assigned[node.name]}
        return NodeState(node.name, standing.troubles.get(node.name) if node.ready else state.problem, facts)

    others = [
        *(
            workloads.missing(f"{nfd.RULE_KIND} {names.PREFIX}-{key}")
            for key, rule in view.live.rule_objects.items()
            if rule is None
        ),
        *problems.of_the_fleet(standing),
        *_cordons_at_risk(view),
    ]
    if view.live.catalog is None:
        others.append(workloads.missing(f"ConfigMap {view.revisions.base.settings.namespace}/{names.PREFIX}"))
    for revision, part in view.findings.items():
        own = [problem for problem in part.others if problem.cause not in _NOT_FOR_A_PERSON]
        others += [view.of_its_revision(problem, revision) if problem.severity else problem for problem in own]
    whole = Findings(
        selected=[node for part in parts for node in part.selected],
        states=[placed(state) for part in parts for state in part.states],
        others=others,
        old_pods=[pod for part in parts for pod in part.old_pods],
        stale=[note for part in parts for note in part.stale],
        drivers=[name for part in parts for name in part.drivers],
    )
    verdict = diagnosis.verdict(view.revisions.base, whole, view.observed.holders)
    return dataclasses.replace(
        verdict,
        outputs=verdict.outputs | {"rollout": standing.fleet.counts()},
        lists={**verdict.lists, **(problems.lists(standing) if view.shows_secrets else {})},
        fleet=standing.fleet,
    )


def _cordons_at_risk(view: View) -> Iterator[Problem]:
    """A pod's manager cannot be changed, and it runs again after a reboot, which is what many a cordon is for."""
    cordoned = {node.name for node in view.members if Cordon.of(node) is Cordon.THEIRS}
    at_risk = sorted(
        pod.node
        for workload in view.workloads.get(names.FIRST, {}).values()
        for pod in workload.pods.values()
        if pod.node in cordoned and pod.labels.get(pods.PART) == DRIVER.key and names.NO_EVICTION not in pod.annotations
    )
    if at_risk:
        detail = "the driver's pod is from before the stack had revisions, so it lifts the cordon after a reboot"
        remedy = f"Before a reboot, also run `kubectl taint node {at_risk[0]} maintenance:NoSchedule`."
        yield Problem(GpuCause.CORDON_AT_RISK, Severity.NOTE, detail, remedy, tuple(at_risk))
