"""Why a node does not run the driver although its image exists.

KMM's rules for its worker pods are in internal/controllers/nmc_reconciler.go, and are alike from 2.0 to 2.7.
"""

import dataclasses

from efa_stack.core import text, workloads
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.driver import kmm, refusals, remedies, work
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import KmmStatus


def problem(driver: KernelDriver, status: KmmStatus, node: Node) -> Problem:
    worker, running = status.workers.get(node.name), status.running(node)
    is_current = running is not None and running.is_as(status.wanted(node))
    if worker is None:
        return _without_worker(driver, status, node, is_current)
    if worker.pod.terminating or worker.pod.phase in ("Succeeded", "Failed"):
        return _under_way(driver)
    if worker.unloads and is_current:
        detail = (
            f"KMM's pod {worker.pod.name} is left from a change that was taken back, and still waits to unload "
            f"driver {status.name_of(driver, worker.image, node)} from {node.name}"
        )
        remedy = (
            f"Run {remedies.delete_workers(driver, 'Unload')}, which unloads nothing. Otherwise the driver is "
            "unloaded and loaded again when the node's jobs end."
        )
        return Problem(DriverCause.UNLOAD_PENDING, Severity.STUCK, detail, remedy)
    if worker.unloads:
        return _unloading(driver, status, node, worker)
    return _loading(driver, status, node, worker)


def _without_worker(driver: KernelDriver, status: KmmStatus, node: Node, is_current: bool) -> Problem:
    if status.missed_a_reboot(node):
        detail = f"{node.name} has rebooted since KMM loaded the driver, and KMM before 2.4 misses a quick reboot"
        remedy = (
            f"Run `kubectl delete nodemodulesconfig {node.name}`, and KMM loads all of its modules there again. "
            f"{remedies.SETS_OFF_A_LOAD} Upgrade KMM to be rid of this."
        )
        return Problem(DriverCause.REBOOT_MISSED, Severity.STUCK, detail, remedy)
    # KMM takes the nodes in turn, which on a large cluster lasts longer than a stuck problem is given.
    if is_current or status.has_a_working_worker:
        return _under_way(driver)
    return refusals.nothing_started(driver, status, "pod to load the driver", privileged=True)


def _unloading(driver: KernelDriver, status: KmmStatus, node: Node, worker: work.ImagePod) -> Problem:
    if worker.cannot_pull and worker.pod.container == work.EXTRACTOR:
        detail = f"KMM needs {worker.image} to unload the old driver, and it cannot be pulled"
        remedy = f"Push that image again, which lets the unload go ahead. {remedies.SETS_OFF_A_LOAD}"
        return Problem(DriverCause.DRIVER_IMAGE_MISSING, Severity.STUCK, detail, remedy)
    wanted_image = status.wanted_image(driver, node)
    old, new = status.name_of(driver, worker.image, node), status.name_of(driver, wanted_image, node)
    detail = f"{node.name} runs driver {old}, and {new} is wanted"
    if old == new:
        difference = "other options for loading it are" if worker.image == wanted_image else "another image of it is"
        detail = f"{node.name} runs driver {old}, and {difference} wanted"
    remedy = "It unloads once no pod holds an EFA device; `efa-stack status` lists those pods."
    log = workloads.log_of(worker.pod) if worker.exits else None
    return Problem(DriverCause.OLD_DRIVER_LOADED, Severity.WAITING, detail, remedy, log=log)


def _loading(driver: KernelDriver, status: KmmStatus, node: Node, worker: work.ImagePod) -> Problem:
    if not (worker.cannot_pull or worker.exits):
        return _under_way(driver)
    pod = worker.pod
    log = remedies.command(driver, f"logs {pod.name} -c {pod.container}")
    is_outdated = worker.image != status.wanted_image(driver, node)
    lacks_secret = worker.cannot_pull and worker.lacks(status.pull_secret)
    # KMM replaces a loader only after its main container has restarted, which that of these never does.
    if pod.container == work.EXTRACTOR and (is_outdated or lacks_secret):
        flaw = f"has the earlier image {worker.image}" if is_outdated else f"lacks Secret {status.pull_secret}"
        remedy = f"Run {remedies.delete_workers(driver, 'Load')}, and KMM makes new ones. {remedies.SETS_OFF_A_LOAD}"
        detail = f"KMM's pod {pod.name} cannot start and {flaw}, and KMM never replaces it"
        return Problem(DriverCause.LOADER_STUCK, Severity.STUCK, detail, remedy)
    if worker.cannot_pull:
        return _unpullable(driver, status, worker)
    if pod.container == work.EXTRACTOR:
        detail = f"{worker.image} does not run on {node.architecture}, or has no driver for kernel {node.kernel}"
        cure = f"push a right one under a new name, and set {driver.short_key}.image"
        if driver.mode == "build":
            cure = f"set {driver.short_key}.image to another repository, so that it is built anew"
        remedy = f"Read {log}. If the image is wrong, {cure}."
        return Problem(DriverCause.DRIVER_LOAD_FAILED, Severity.STUCK, detail, remedy, log=workloads.log_of(pod))
    # The worker leaves no termination message (internal/pod/workerpodmanager.go, 2.7).
    remedy = f"Read {log} and the node's dmesg. A pod that holds the node's own driver makes it fail too."
    detail = "modprobe fails in KMM's pod"
    failure = Problem(DriverCause.DRIVER_LOAD_FAILED, Severity.STUCK, detail, remedy, log=workloads.log_of(pod))
    if not driver.settings.peer_memory:
        return failure
    # The GPU driver may take 20 minutes to build.
    remedy += " efa_nv_peermem loads only once NVIDIA's open kernel modules have."
    return dataclasses.replace(failure, severity=Severity.WAITING, remedy=remedy)


def _unpullable(driver: KernelDriver, status: KmmStatus, worker: work.ImagePod) -> Problem:
    is_driver_image = worker.pod.container == work.EXTRACTOR
    image = worker.image if is_driver_image else worker.pod.image
    if not is_driver_image:
        remedy = "That is KMM's own image. Check the node's way to its registry, and the cluster's pull secret."
    elif driver.mode == "prebuilt" or not status.features.image_states:
        remedy = remedies.push_it(driver)
    elif status.features.rebuild_trigger:
        remedy = (
            "KMM believes that it has built it. "
            f"To make it look again, raise {driver.short_key}.buildAttempt and run `pulumi up`."
        )
    else:
        remedy = (
            f"KMM believes that it has built it. {remedies.forget_images(driver)} makes it look again, and build. "
            f"{remedies.SETS_OFF_A_LOAD}"
        )
    detail = f"{image} cannot be pulled: {text.clip(worker.pod.message)}"
    return Problem(DriverCause.DRIVER_IMAGE_MISSING, Severity.STUCK, detail, remedy)


def _under_way(driver: KernelDriver) -> Problem:
    pods = remedies.command(driver, f"get pods -l {kmm.MODULE_LABEL}={driver.module_name}")
    remedy = f"If this lasts, see {pods} and {remedies.controller_log(driver)}."
    return Problem(DriverCause.DRIVER_LOADING, Severity.WAITING, "KMM has not loaded the driver yet", remedy)
