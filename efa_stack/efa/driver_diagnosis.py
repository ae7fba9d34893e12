"""The links of a node's chain that KMM serves: selected, mapped, built and loaded."""

import re

from efa_stack.core import text, workloads
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import hardware, kernels, kmm, labels
from efa_stack.efa.state import Driver
from efa_stack.efa.target import Target


def wanted_image(target: Target, node: Node) -> str:
    return kmm.image_for(target.driver_image(kernels.major_minor(node.kernel)).template, node)


def is_loaded(target: Target, driver: Driver, node: Node) -> bool:
    """KMM's counters and its ready label stay as they are through a change, so the loaded config is compared."""
    loaded = driver.nodes.get(node.name, kmm.NodeDriver()).on(node)
    return (
        loaded is not None
        and loaded.image == wanted_image(target, node)
        and loaded == kmm.load_for(dig(driver.module, "spec"), node)
        and target.driver_ready_label in node.labels
    )


def problem(target: Target, driver: Driver, node: Node) -> Problem | None:
    if driver.module is None:
        return workloads.missing(f"Module {target.kmm_namespace}/{target.module_name}")
    if is_loaded(target, driver, node):
        return None
    spec = driver.module["spec"]
    return (
        _unselected(driver, spec, node)
        or _unmapped(target, driver, spec, node)
        or too_old_for_device(target, node)
        or _unbuilt(target, driver, node)
        or _unloaded(target, driver, node)
    )


def too_old_for_device(target: Target, node: Node) -> Problem | None:
    device = node.labels.get(labels.DEVICE, "")
    if target.uses_kmm:
        return _too_old(target, node, hardware.FIRST_DRIVER.get(device), f"device {device}")
    if not hardware.in_tree_driver_lacks(device, node.kernel):
        return None
    detail = f"the driver in kernel {node.kernel} does not know device {device}"
    return Problem("DriverTooOld", Severity.STUCK, detail, "Set driver.mode to build, or upgrade the node.")


def _too_old(target: Target, node: Node, needed: hardware.Version | None, reason: str) -> Problem | None:
    image = target.driver_image(kernels.major_minor(node.kernel))
    installer = hardware.INSTALLERS.get(image.installer_version)
    if not (needed and installer and image.from_installer and installer.driver < needed):
        return None
    detail = (
        f"installer {image.installer_version} has driver {hardware.dotted(installer.driver)}, "
        f"and {reason} needs {hardware.dotted(needed)}"
    )
    return Problem(
        "DriverTooOld", Severity.FATAL, detail, f"Set driver.installerVersion to {hardware.DEFAULT_INSTALLER}."
    )


def _unselected(driver: Driver, spec: Json, node: Node) -> Problem | None:
    found = workloads.taint_problem(node, spec.get("tolerations", []))
    if found and not driver.features.tolerations:
        remedy = "KMM has tolerations from 2.3 on: upgrade it, or remove the taint."
        return Problem(found.cause, found.severity, found.detail, remedy)
    return found


def _unmapped(target: Target, driver: Driver, spec: Json, node: Node) -> Problem | None:
    mapping = kmm.mapping_for(spec, node)
    if mapping is None:
        remedy = "Run `pulumi up`, which maps the kernels that it finds. driver.futureKernels serves later ones too."
        return Problem("NoKernelMapping", Severity.FATAL, f"the Module has no mapping for kernel {node.kernel}", remedy)
    load = kmm.load_for(spec, node)
    if load is None or load.image != wanted_image(target, node):
        detail = f"Module {target.module_name} does not give the node the driver that the settings ask for"
        return Problem("ModuleChanged", Severity.FATAL, detail, "Run `pulumi up --refresh`.")
    if kmm.build_architecture(mapping) not in (None, node.architecture):
        detail = f"nodes of two architectures report kernels like {node.kernel}, and KMM builds one image for both"
        remedy = "Use mode prebuilt with a multi-architecture image, or choose one architecture with nodeSelector."
        return Problem("NoKernelMapping", Severity.FATAL, detail, remedy)
    if "+" in load.kernel and not driver.features.in_tree_list:
        detail = f"KMM 2.0 cannot make an image name from kernel {node.kernel}"
        return Problem("KmmTooOld", Severity.FATAL, detail, "Upgrade KMM to 2.1.1 or later.")
    return None


def _unbuilt(target: Target, driver: Driver, node: Node) -> Problem | None:
    image = wanted_image(target, node)
    wanted = driver.nodes.get(node.name, kmm.NodeDriver()).wanted
    state = driver.image_states.get(image)
    if state == "Exists" or (wanted and wanted.image == image):
        return None
    if not dig(driver.module, "metadata", "finalizers"):
        remedy = "See that KMM's controller is running, and read its log."
        return Problem("KmmNotRunning", Severity.STUCK, "KMM has not picked up the Module", remedy)
    if target.mode == "prebuilt":
        waiting = Problem("DriverLoading", Severity.WAITING, f"KMM is looking for {image}", _see_pods(target))
        return _unpullable(target, driver, image) or waiting
    floor = hardware.first_driver_for_kernel(node.kernel)
    return _too_old(target, node, floor, f"kernel {node.kernel}") or _build_problem(target, driver, node, image)


def _build_problem(target: Target, driver: Driver, node: Node, image: str) -> Problem:
    build = next((build for build in driver.builds if build.image == image), None)
    state = driver.image_states.get(image)
    logs = f"`kubectl -n {target.kmm_namespace} logs {build.name}`" if build else "the build's log"
    logs = logs.replace("kubectl", "oc") if target.open_shift else logs
    if state == "DoesNotExist" or (build and build.failed and not driver.features.image_states):
        reason = f": {text.clip(build.message)}" if build and build.message else ""
        remedy = f"Read {logs}. {_retry(target, driver, build)}"
        return Problem("BuildFailed", Severity.FATAL, f"the build for kernel {node.kernel} failed{reason}", remedy)
    running = build is not None and build.phase == "Running"
    tag = re.search(r"\d+\.\d+\.\d+-\d", node.os_image)
    if not build and not target.settings.driver.builder_image and (not tag or tag[0] not in driver.toolkit_tags):
        detail = f"imagestream openshift/driver-toolkit has no tag for {node.os_image}"
        remedy = "Bring the node to the cluster's release, or set driver.builderImage to an image for its kernel."
        # Until KMM has found that the image is not in the registry, it may not need a build at all.
        return Problem(
            "NoDriverToolkit", Severity.FATAL if state == "NeedsBuilding" else Severity.STUCK, detail, remedy
        )
    if not running and node.architecture in driver.unbuildable:
        detail = f"no Ready {node.architecture} node is free of taints that the build does not tolerate"
        remedy = f"Add one untainted {node.architecture} node for the time of the build, or use driver.mode prebuilt."
        return Problem("NoBuildNode", Severity.STUCK, detail, remedy)
    if (
        any(other.failed for other in driver.builds)
        and driver.features.image_states
        and not driver.features.rebuild_trigger
    ):
        detail = "an earlier failed build keeps this KMM from building the new image"
        return Problem("BuildFailed", Severity.STUCK, detail, _retry(target, driver, None))
    old = "; the old driver stays loaded until then" if driver.nodes.get(node.name, kmm.NodeDriver()).on(node) else ""
    return Problem(
        "Building", Severity.WAITING, f"the driver for kernel {node.kernel} is being built{old}", f"See {logs}."
    )


def clear_command(target: Target) -> str:
    # The second owns the first, and a Module that has built nothing yet has only the second.
    kinds = "modulebuildsignconfig,moduleimagesconfig"
    return f"`kubectl -n {target.kmm_namespace} delete {kinds} {target.module_name} --ignore-not-found`"


def _retry(target: Target, driver: Driver, build: kmm.Build | None) -> str:
    if driver.features.rebuild_trigger:
        return "Correct the settings, or raise driver.buildAttempt to try them again, and run `pulumi up`."
    if driver.features.image_states:
        return (
            f"KMM 2.4 and 2.5 remember a failure: after any `pulumi up` that corrects it, run {clear_command(target)}."
        )
    return f"To try again, run `kubectl -n {target.kmm_namespace} delete {build.name if build else 'the build'}`."


def _unloaded(target: Target, driver: Driver, node: Node) -> Problem:
    loaded = driver.nodes.get(node.name, kmm.NodeDriver()).on(node)
    if loaded and loaded != kmm.load_for(dig(driver.module, "spec"), node):
        remedy = "It unloads once no pod holds an EFA device; `efa-stack status` lists those pods."
        return Problem("OldDriverLoaded", Severity.WAITING, f"the node still runs {loaded.image}", remedy)
    if found := _unpullable(target, driver, wanted_image(target, node)):
        return found
    worker = next((pod for pod in driver.pods if pod.node == node.name and pod.name.startswith("kmm-worker-")), None)
    if worker and worker.reason in ("CrashLoopBackOff", "Error"):
        remedy = f"Read `kubectl -n {worker.namespace} logs {worker.name}`, and the node's dmesg."
        if target.settings.driver.peer_memory:
            # The GPU driver may take 20 minutes to build.
            remedy += " efa_nv_peermem loads only once NVIDIA's open kernel modules have."
        severity = Severity.WAITING if target.settings.driver.peer_memory else Severity.STUCK
        return Problem("DriverLoadFailed", severity, f"modprobe fails: {text.clip(worker.message)}", remedy)
    return Problem("DriverLoading", Severity.WAITING, "KMM has not loaded the driver yet", _see_pods(target))


def _unpullable(target: Target, driver: Driver, image: str) -> Problem | None:
    if not any(pod.image == image and pod.reason in workloads.PULL_FAILURES for pod in driver.pods):
        return None
    remedy = "Push it, or check driver.image and driver.registrySecret."
    if target.mode == "build" and driver.features.image_states:
        remedy = f"KMM believes that it has built it. To make it look again, run {clear_command(target)}."
    return Problem("DriverImageMissing", Severity.STUCK, f"{image} cannot be pulled", remedy)


def _see_pods(target: Target) -> str:
    return f"If this lasts, see `kubectl -n {target.kmm_namespace} get pods`, and the log of KMM's controller."
