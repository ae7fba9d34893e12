"""The links of a node's chain that KMM serves: selected, mapped, built and loaded."""

import re

from efa_stack.core import text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import labels
from efa_stack.efa.driver import installers, kernels, kmm
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.source import KernelDriver, tag_of
from efa_stack.efa.driver.state import KmmStatus


def problem(driver: KernelDriver, status: KmmStatus, node: Node) -> Problem | None:
    if status.module is None:
        return workloads.missing(f"Module {driver.namespace}/{driver.module_name}")
    if status.has_loaded(driver, node):
        return None
    spec = status.module["spec"]
    return (
        _unselected(status, spec, node)
        or _unmapped(driver, status, spec, node)
        or too_old_for_device(driver, node)
        or _unbuilt(driver, status, node)
        or _unloaded(driver, status, node)
    )


def loaded_version(driver: KernelDriver, status: KmmStatus | None, node: Node) -> str:
    """Return the version of our driver that the node runs, or else its image's tag. It is "" if none is loaded."""
    if status is None:
        return "host"
    loaded = status.nodes.get(node.name, kmm.NodeDriver()).on(node)
    if loaded is None:
        return ""
    version = status.version_in(driver, loaded.image, node)
    return installers.dotted(version) if version else tag_of(loaded.image)


def too_old_for_device(driver: KernelDriver, node: Node) -> Problem | None:
    device = node.labels.get(labels.DEVICE, "")
    if driver.uses_kmm:
        return _too_old(driver, node, installers.FIRST_DRIVER.get(device), f"device {device}")
    if not installers.in_tree_driver_lacks(device, node.kernel):
        return None
    detail = f"the driver in kernel {node.kernel} does not know device {device}"
    return Problem(DriverCause.DRIVER_TOO_OLD, Severity.STUCK, detail, "Set driver.mode to build, or upgrade the node.")


def _too_old(driver: KernelDriver, node: Node, needed: installers.Version | None, reason: str) -> Problem | None:
    image = driver.image(kernels.major_minor(node.kernel))
    installer = installers.INSTALLERS.get(image.installer_version)
    if not (needed and installer and image.from_installer and installer.driver < needed):
        return None
    detail = (
        f"installer {image.installer_version} has driver {installers.dotted(installer.driver)}, "
        f"and {reason} needs {installers.dotted(needed)}"
    )
    return Problem(
        DriverCause.DRIVER_TOO_OLD,
        Severity.FATAL,
        detail,
        f"Set driver.installerVersion to {installers.DEFAULT_INSTALLER}.",
    )


def _unselected(status: KmmStatus, spec: Json, node: Node) -> Problem | None:
    found = workloads.taint_problem(node, spec.get("tolerations", []))
    if found and not status.features.tolerations:
        remedy = "KMM has tolerations from 2.3 on: upgrade it, or remove the taint."
        return Problem(found.cause, found.severity, found.detail, remedy)
    return found


def _unmapped(driver: KernelDriver, status: KmmStatus, spec: Json, node: Node) -> Problem | None:
    mapping = kmm.mapping_for(spec, node)
    if mapping is None:
        remedy = "Run `pulumi up`, which maps the kernels that it finds. driver.futureKernels serves later ones too."
        return Problem(
            DriverCause.NO_KERNEL_MAPPING, Severity.FATAL, f"the Module has no mapping for kernel {node.kernel}", remedy
        )
    load = kmm.load_for(spec, node)
    if load is None or load.image != status.wanted_image(driver, node):
        detail = f"Module {driver.module_name} does not give the node the driver that the settings ask for"
        return Problem(DriverCause.MODULE_CHANGED, Severity.FATAL, detail, "Run `pulumi up --refresh`.")
    if kmm.build_architecture(mapping) not in (None, node.architecture):
        detail = f"nodes of two architectures report kernels like {node.kernel}, and KMM builds one image for both"
        remedy = "Use mode prebuilt with a multi-architecture image, or choose one architecture with nodeSelector."
        return Problem(DriverCause.NO_KERNEL_MAPPING, Severity.FATAL, detail, remedy)
    if "+" in load.kernel and not status.features.in_tree_list:
        detail = f"KMM 2.0 cannot make an image name from kernel {node.kernel}"
        return Problem(DriverCause.KMM_TOO_OLD, Severity.FATAL, detail, "Upgrade KMM to 2.1.1 or later.")
    return None


def _unbuilt(driver: KernelDriver, status: KmmStatus, node: Node) -> Problem | None:
    image = status.wanted_image(driver, node)
    wanted = status.nodes.get(node.name, kmm.NodeDriver()).wanted
    state = status.image_states.get(image)
    if state == "Exists" or (wanted and wanted.image == image):
        return None
    if not dig(status.module, "metadata", "finalizers"):
        remedy = "See that KMM's controller is running, and read its log."
        return Problem(DriverCause.KMM_NOT_RUNNING, Severity.STUCK, "KMM has not picked up the Module", remedy)
    if driver.mode == "prebuilt":
        waiting = Problem(
            DriverCause.DRIVER_LOADING, Severity.WAITING, f"KMM is looking for {image}", _see_pods(driver)
        )
        return _unpullable(driver, status, image) or waiting
    floor = installers.first_driver_for_kernel(node.kernel)
    return _too_old(driver, node, floor, f"kernel {node.kernel}") or _build_problem(driver, status, node, image)


def _build_problem(driver: KernelDriver, status: KmmStatus, node: Node, image: str) -> Problem:
    build = next((build for build in status.builds if build.image == image), None)
    state = status.image_states.get(image)
    logs = f"`kubectl -n {driver.namespace} logs {build.name}`" if build else "the build's log"
    logs = logs.replace("kubectl", "oc") if driver.open_shift else logs
    if state == "DoesNotExist" or (build and build.failed and not status.features.image_states):
        reason = f": {text.clip(build.message)}" if build and build.message else ""
        remedy = f"Read {logs}. {_retry(driver, status, build)}"
        return Problem(
            DriverCause.BUILD_FAILED, Severity.FATAL, f"the build for kernel {node.kernel} failed{reason}", remedy
        )
    running = build is not None and build.phase == "Running"
    tag = re.search(r"\d+\.\d+\.\d+-\d", node.os_image)
    if not build and not driver.settings.builder_image and (not tag or tag[0] not in status.toolkit_tags):
        detail = f"imagestream openshift/driver-toolkit has no tag for {node.os_image}"
        remedy = "Bring the node to the cluster's release, or set driver.builderImage to an image for its kernel."
        # Until KMM has found that the image is not in the registry, it may not need a build at all.
        return Problem(
            Shared.NO_DRIVER_TOOLKIT, Severity.FATAL if state == "NeedsBuilding" else Severity.STUCK, detail, remedy
        )
    if not running and node.architecture in status.unbuildable:
        detail = f"no Ready {node.architecture} node is free of taints that the build does not tolerate"
        remedy = f"Add one untainted {node.architecture} node for the time of the build, or use driver.mode prebuilt."
        return Problem(DriverCause.NO_BUILD_NODE, Severity.STUCK, detail, remedy)
    if (
        any(other.failed for other in status.builds)
        and status.features.image_states
        and not status.features.rebuild_trigger
    ):
        detail = "an earlier failed build keeps this KMM from building the new image"
        return Problem(DriverCause.BUILD_FAILED, Severity.STUCK, detail, _retry(driver, status, None))
    old = "; the old driver stays loaded until then" if status.nodes.get(node.name, kmm.NodeDriver()).on(node) else ""
    return Problem(
        DriverCause.BUILDING,
        Severity.WAITING,
        f"the driver for kernel {node.kernel} is being built{old}",
        f"See {logs}.",
    )


def clear_command(driver: KernelDriver) -> str:
    # The second owns the first, and a Module that has built nothing yet has only the second.
    kinds = "modulebuildsignconfig,moduleimagesconfig"
    return f"`kubectl -n {driver.namespace} delete {kinds} {driver.module_name} --ignore-not-found`"


def _retry(driver: KernelDriver, status: KmmStatus, build: kmm.Build | None) -> str:
    if status.features.rebuild_trigger:
        return "Correct the settings, or raise driver.buildAttempt to try them again, and run `pulumi up`."
    if status.features.image_states:
        return (
            f"KMM 2.4 and 2.5 remember a failure: after any `pulumi up` that corrects it, run {clear_command(driver)}."
        )
    return f"To try again, run `kubectl -n {driver.namespace} delete {build.name if build else 'the build'}`."


def _unloaded(driver: KernelDriver, status: KmmStatus, node: Node) -> Problem:
    loaded = status.nodes.get(node.name, kmm.NodeDriver()).on(node)
    if loaded and loaded != kmm.load_for(dig(status.module, "spec"), node):
        remedy = "It unloads once no pod holds an EFA device; `efa-stack status` lists those pods."
        return Problem(DriverCause.OLD_DRIVER_LOADED, Severity.WAITING, f"the node still runs {loaded.image}", remedy)
    if found := _unpullable(driver, status, status.wanted_image(driver, node)):
        return found
    worker = next((pod for pod in status.pods if pod.node == node.name and pod.name.startswith("kmm-worker-")), None)
    if worker and worker.reason in ("CrashLoopBackOff", "Error"):
        remedy = f"Read `kubectl -n {worker.namespace} logs {worker.name}`, and the node's dmesg."
        if driver.settings.peer_memory:
            # The GPU driver may take 20 minutes to build.
            remedy += " efa_nv_peermem loads only once NVIDIA's open kernel modules have."
        severity = Severity.WAITING if driver.settings.peer_memory else Severity.STUCK
        return Problem(DriverCause.DRIVER_LOAD_FAILED, severity, f"modprobe fails: {text.clip(worker.message)}", remedy)
    return Problem(DriverCause.DRIVER_LOADING, Severity.WAITING, "KMM has not loaded the driver yet", _see_pods(driver))


def _unpullable(driver: KernelDriver, status: KmmStatus, image: str) -> Problem | None:
    if not any(pod.image == image and pod.reason in workloads.PULL_FAILURES for pod in status.pods):
        return None
    remedy = "Push it, or check driver.image and driver.registrySecret."
    if driver.mode == "build" and status.features.image_states:
        remedy = f"KMM believes that it has built it. To make it look again, run {clear_command(driver)}."
    return Problem(DriverCause.DRIVER_IMAGE_MISSING, Severity.STUCK, f"{image} cannot be pulled", remedy)


def _see_pods(driver: KernelDriver) -> str:
    return f"If this lasts, see `kubectl -n {driver.namespace} get pods`, and the log of KMM's controller."
