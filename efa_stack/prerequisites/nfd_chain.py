"""The broken links of an NFD: installed, started, its master running, its workers running, the nodes labelled.

A node on which only the worker is broken is a note here. The component that needs the node names it.
"""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import marks, nfd, objects, text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.prerequisites import KEY
from efa_stack.core.report import Problem, Severity
from efa_stack.core.workloads import Workload
from efa_stack.prerequisites import operator_chain
from efa_stack.prerequisites.causes import InstallCause
from efa_stack.prerequisites.state import NfdState

POD_START_SECONDS = 300
"""A guess at how long a worker takes to be pulled, to start and to have its node labelled."""


def problems(state: NfdState, now: float) -> Iterator[Problem]:
    is_expected = state.operator and (state.operator.evidence or (state.instance and state.is_ours))
    of_operator = operator_chain.problem(state.operator, now) if state.operator and is_expected else None
    if state.worker is None:
        yield of_operator or (_unseen(state) if state.has_only_labels else _no_worker(state))
        return
    if not state.takes_rules:
        detail = f"{objects.describe(state.worker)} runs NFD's worker, and the cluster serves no {nfd.RULE_KIND}"
        remedy = "Apply that NFD's CRDs again. If this stack installed it, `pulumi up --refresh` does so."
        yield Problem(Shared.NFD_NOT_RUNNING, Severity.STUCK, detail, remedy)
    if of_operator:
        # The worker and the master go on without it.
        yield dataclasses.replace(of_operator, severity=Severity.NOTE, if_strict=of_operator.severity)
    if state.master and not workloads.has_rolled_out(state.master):
        yield _master(state, state.master)
    elif state.master is None and marks.owner_of(state.worker):
        yield workloads.missing(f"Deployment {state.worker['metadata']['namespace']}/{nfd.MASTER}")
    if state.worker_pods:
        yield from _workers(state, state.worker_pods, now)
    if len(state.workers) > 1 and state.is_ours:
        names = text.some(map(objects.path_of, state.workers))
        detail = f"the cluster has several NFDs, whose masters can remove each other's labels: {names}"
        remedy = "Remove the other one. The GPU Operator's chart leaves its own out with nfd.enabled=false."
        yield Problem(InstallCause.SECOND_NFD, Severity.NOTE, detail, remedy, if_strict=Severity.STUCK)


def _unseen(state: NfdState) -> Problem:
    detail = "nodes have NFD's labels, so it is taken to run, though no DaemonSet is seen to run its worker"
    remedy = "If it has been uninstalled, delete its CRDs too, and `pulumi up` installs it."
    if state.instance:
        remedy = (
            f"If no new node gets labels, see why the operator makes no worker for {objects.describe(state.instance)}."
        )
    return Problem(InstallCause.NFD_UNSEEN, Severity.NOTE, detail, remedy)


def _no_worker(state: NfdState) -> Problem:
    if state.instance and state.operator and state.operator.evidence:
        namespace = state.operator.namespace
        conditions = dig(state.instance, "status", "conditions", default=[])
        said = [
            entry.get("message") for entry in conditions if (entry["type"], entry["status"]) == ("Degraded", "True")
        ]
        detail = f"the NFD operator has made no worker for {objects.describe(state.instance)}"
        detail += "".join(f": {text.clip(message)}" for message in said if message)
        remedy = (
            f"If this lasts, read `kubectl -n {namespace} logs deployment/nfd-controller-manager --all-containers`."
        )
        return Problem(InstallCause.NFD_STARTING, Severity.STUCK, detail, remedy)
    if state.master:
        detail = f"{objects.describe(state.master)} runs NFD's master, and no DaemonSet runs its worker"
        remedy = (
            "If this stack installed it, run `pulumi up --refresh`. Otherwise enable that NFD's worker, or remove it, "
            "and `pulumi up` installs a whole one."
        )
        return Problem(Shared.NFD_NOT_RUNNING, Severity.STUCK, detail, remedy)
    has_operator = state.operator and state.operator.evidence
    return operator_chain.not_installed("a NodeFeatureDiscovery" if has_operator else "NFD's worker")


def _master(state: NfdState, master: Json) -> Problem:
    of_pods = [_of_pod(state, pod) for pod in state.master_pods if not (pod.ready or pod.terminating)]
    describe = f"`kubectl -n {master['metadata']['namespace']} describe deployment {master['metadata']['name']}`"
    starting = Problem(
        InstallCause.NFD_STARTING, Severity.WAITING, "it is not ready yet", f"If this lasts, see {describe}."
    )
    worst = max(of_pods, key=lambda problem: problem.severity, default=starting)
    for condition in dig(master, "status", "conditions", default=[]):
        if (condition["type"], condition["status"]) == ("ReplicaFailure", "True"):
            remedy = "Exempt its namespace from the quota or admission policy that the message names."
            worst = Problem(Shared.POD_REFUSED, Severity.STUCK, text.clip(condition.get("message", "")), remedy)
    if worst.cause == Shared.POD_UNSCHEDULABLE and marks.owner_of(master):
        remedy = f"Add an untainted node, or add a node's taints to {KEY}.nfd.masterTolerations."
        worst = dataclasses.replace(worst, remedy=remedy)
    if not state.is_ours and dig(master, "status", "availableReplicas"):
        worst = dataclasses.replace(worst, severity=Severity.NOTE)
    return dataclasses.replace(worst, detail=f"NFD's master: {worst.detail}")


def _workers(state: NfdState, workload: Workload, now: float) -> Iterator[Problem]:
    pods = [pod for pod in workload.pods.values() if not pod.terminating]
    current = [pod for pod in pods if not workload.is_outdated(pod)]
    unlabelled = {node.name for node in state.unlabelled}
    any_works = any(pod.ready and pod.node not in unlabelled for pod in current)
    if any_works and not state.is_ours:
        return
    for pod in current:
        if pod.ready and pod.node not in unlabelled:
            continue
        problem = _unlabelled(workload) if pod.ready else _of_pod(state, pod)
        is_on_its_way = problem.cause in (Shared.POD_STARTING, InstallCause.NFD_STARTING)
        is_overdue = now - pod.created_at > POD_START_SECONDS
        if any_works and (is_overdue or not is_on_its_way):
            problem = dataclasses.replace(problem, severity=Severity.NOTE)
        yield dataclasses.replace(problem, detail=f"NFD's worker: {problem.detail}", nodes=(pod.node,))
    desired = dig(workload.daemon_set, "status", "desiredNumberScheduled", default=0)
    if not current or len(workload.pods) < desired:
        no_pod = workload.no_pod()
        is_spared = any_works and no_pod.severity > Severity.WAITING
        yield dataclasses.replace(no_pod, severity=Severity.NOTE) if is_spared else no_pod


def _unlabelled(workload: Workload) -> Problem:
    remedy = f"If this lasts, read `kubectl -n {workload.namespace} logs deployment/{nfd.MASTER}`."
    return Problem(InstallCause.NFD_STARTING, Severity.WAITING, "it runs, and its node has no label yet", remedy)


def _of_pod(state: NfdState, pod: Pod) -> Problem:
    if state.instance:
        return operator_chain.pod_problem(pod)
    node = next((node for node in state.unlabelled if node.name == pod.node), Node(pod.node, architecture=pod.node))
    return workloads.pod_problem(pod, node, image_key=f"{KEY}.nfd.image" if state.is_ours else "that NFD's image")
