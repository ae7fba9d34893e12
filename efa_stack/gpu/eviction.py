"""The pods that keep NVIDIA's driver manager from clearing a node. One is enough: it then evicts none at all.

From k8s-driver-manager v0.12.0: DeleteOrEvictPods in internal/kubernetes/client.go, which uses kubectl's drain filters.
"""

from collections.abc import Collection, Iterable

from efa_stack.core import text
from efa_stack.core.causes import Shared
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.core.workloads import Workload, log_of
from efa_stack.gpu import driver
from efa_stack.gpu.causes import GpuCause

_RESOURCES = ("nvidia.com/gpu", "nvidia.com/mig-")
_GAVE_UP = "cannot proceed until all GPU pods are drained"


def has_failed(pod: Pod) -> bool:
    """Tell whether the manager in this driver pod last exited because it could not clear the node."""
    return pod.container == driver.MANAGER and _GAVE_UP in pod.message


def has_failed_anywhere(workloads: Iterable[Workload]) -> bool:
    return any(has_failed(pod) for workload in workloads for pod in workload.pods.values())


def advice(holders: Iterable[Pod], nodes: Collection[str], *, is_on: bool = True) -> str:
    """Return what to know before approving a new driver pod on these nodes. `is_on` is the manager's eviction."""
    jobs = [pod for pod in holders if pod.node in nodes]
    if jobs and not is_on:
        return (
            "Under `rollout`, NVIDIA's driver manager evicts nothing. Until a node's jobs end, it gets no new driver, "
            "and they go on without Fabric Manager."
        )
    if not (blocking := _in_the_way(jobs)):
        return ""
    return (
        f"NVIDIA's driver manager will not evict {text.some(map(_described, blocking))}. Until such a pod ends, "
        "its node gets no new driver, and the jobs there go on without Fabric Manager."
    )


def problem(driver_pod: Pod, holders: Iterable[Pod]) -> Problem | None:
    """`holders` are those on the driver pod's node."""
    if driver_pod.container == driver.MANAGER and not (driver_pod.reason or driver_pod.message):
        return _waiting(driver_pod, [pod for pod in holders if pod.holds(_RESOURCES)])
    if not (has_failed(driver_pod) and (blocking := _in_the_way(holders))):
        return None
    detail = f"NVIDIA's driver manager evicts no GPU pod because of {text.some(map(_described, blocking))}"
    first = blocking[0]
    way_out = f"Wait for each such pod to end, or end it as in `kubectl -n {first.namespace} delete pod {first.name}`."
    if _kind(first) in ("DaemonSet", "Node"):
        way_out = f"{first} comes back if it is deleted, so take it off the node where it is defined."
    remedy = f"{way_out} The driver's pod tries again within five minutes, and then evicts the other GPU pods."
    return Problem(GpuCause.EVICTION_BLOCKED, Severity.STUCK, detail, remedy, log=log_of(driver_pod))


def _waiting(driver_pod: Pod, jobs: Collection[Pod]) -> Problem | None:
    if not jobs:
        return None
    detail = f"NVIDIA's driver manager is at work, and GPUs are still held by {text.some(map(str, jobs))}"
    remedy = "If this lasts, see `kubectl get poddisruptionbudgets -A`: the manager waits for one with no time limit."
    return Problem(Shared.POD_STARTING, Severity.WAITING, detail, remedy, log=log_of(driver_pod))


def _in_the_way(holders: Iterable[Pod]) -> list[Pod]:
    return sorted((pod for pod in holders if pod.holds(_RESOURCES) and _objection(pod)), key=str)


def _objection(pod: Pod) -> str:
    if _kind(pod) == "DaemonSet":
        return "belongs to a DaemonSet"
    if _kind(pod) == "Node":
        return "is a static pod"
    if pod.has_empty_dir:
        return "has an emptyDir"
    return "" if pod.controller else "has no controller"


def _kind(pod: Pod) -> str:
    return pod.controller.partition("/")[0]


def _described(pod: Pod) -> str:
    return f"{pod} ({_objection(pod)})"
