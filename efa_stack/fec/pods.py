"""Why a pod of the labeler, the daemon or the plugin does not work, with a remedy that fits who runs it."""

import dataclasses

from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem
from efa_stack.core.workloads import Workload
from efa_stack.fec.settings import RED_HAT_REGISTRY
from efa_stack.fec.state import OPERATOR, Observation

_MENDED_BY_THE_OWNER = (
    *(Shared.OBJECT_MISSING, Shared.IMAGE_PULL_FAILED, Shared.NO_IMAGE_FOR_ARCHITECTURE),
    *(Shared.UNTOLERATED_TAINT, Shared.SCC_REFUSED),
)


def problem_on(observed: Observation, workload: Workload, node: Node, section: str) -> Problem | None:
    problem = workload.problem(node, image_key=f"{section}.image")
    if problem is None:
        return None
    problem = for_its_owner(observed, problem)
    if problem.cause == Shared.IMAGE_PULL_FAILED and workload.pods[node.name].image.startswith(f"{RED_HAT_REGISTRY}/"):
        return dataclasses.replace(problem, remedy=f"{RED_HAT_REGISTRY} needs a Red Hat login. {problem.remedy}")
    return problem


def for_its_owner(observed: Observation, problem: Problem) -> Problem:
    """Where the operator runs the workloads, neither our settings nor a run of ours reaches them."""
    upstream = observed.upstream
    if upstream.came_second or not upstream.namespaces or problem.cause not in _MENDED_BY_THE_OWNER:
        return problem
    remedy = (
        "sriov-fec-operator runs this workload, with its own images and tolerations, and writes it when it starts: "
        f"correct those and run `kubectl -n {upstream.namespaces[0]} rollout restart deployment/{OPERATOR}`."
    )
    return dataclasses.replace(problem, remedy=remedy)
