"""Closer causes for a pod of ours that is not ready, from the container that holds it up and its last words."""

from efa_stack.core.causes import Shared
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.core.workloads import log_of
from efa_stack.gpu import driver, labels, manifests, scripts
from efa_stack.gpu.causes import GpuCause

# k8s-driver-manager v0.12.0, cmd/driver-manager/main.go.
_CANNOT_UNLOAD = "failed to uninstall nvidia driver components"


def explained(pod: Pod, problem: Problem) -> Problem | None:
    log = f"`kubectl -n {pod.namespace} logs {pod.name} -c {pod.container}`"

    def stuck(cause: GpuCause, detail: str, remedy: str) -> Problem:
        return Problem(cause, Severity.STUCK, detail, remedy, log=log_of(pod))

    if pod.container == manifests.CUDA_CHECK and scripts.CUDA_FAILED in pod.message:
        said = pod.message[pod.message.index(scripts.CUDA_FAILED) :].strip()
        remedy = (
            f"Read {log} and the node's dmesg. With NVSwitches, `system not yet initialized` means that Fabric "
            "Manager does not work: its log is in the driver's container."
        )
        return stuck(GpuCause.CUDA_FAILED, said, remedy)
    if pod.container == driver.PREPARE and scripts.NO_FABRIC_MODULES in pod.message:
        remedy = "Add them to the node image. Ubuntu has them in the package linux-modules-extra."
        return stuck(GpuCause.FABRIC_MODULES_MISSING, scripts.NO_FABRIC_MODULES, remedy)
    if pod.container == driver.PREPARE and scripts.HELD_BY_PEER_MEMORY in pod.message:
        remedy = f"No job was evicted. Once {pod.node} has none, reboot it, and both drivers load in order."
        return stuck(GpuCause.MODULE_IN_USE, scripts.HELD_BY_PEER_MEMORY, remedy)
    if pod.container == driver.MANAGER and _CANNOT_UNLOAD in pod.message:
        remedy = (
            f"{log} lists the modules. Reboot the node, which efa_nv_peermem needs. From edition 3, an agent that "
            f"uses the GPUs without requesting one is stopped in time if it selects {labels.CLIENT}=true."
        )
        return stuck(GpuCause.MODULE_IN_USE, "a process or module still holds the old driver", remedy)
    if pod.container == driver.GDRCOPY and problem.cause in (Shared.CRASH_LOOP, Shared.POD_STARTING):
        remedy = f"If this lasts, read {log}. A newer kernel may need a newer gdrcopy.version."
        return Problem(GpuCause.GDRCOPY_NOT_LOADED, problem.severity, "gdrdrv is not loaded", remedy, log=log_of(pod))
    return None
