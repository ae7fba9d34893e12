"""The links of a node's chain that KMM serves: selected, mapped, built and loaded."""

from collections.abc import Iterator, Sequence

from efa_stack.core import report, workloads
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import Link, Problem, Severity
from efa_stack.efa.driver import building, fitness, kmm, loading, merging, module, registry, remedies
from efa_stack.efa.driver.ahead import diagnosis as ahead_diagnosis
from efa_stack.efa.driver.ahead.diagnosis import unbuilt
from efa_stack.efa.driver.causes import DriverCause
from efa_stack.efa.driver.fitness import too_old_for_device
from efa_stack.efa.driver.source import KernelDriver, tag_of
from efa_stack.efa.driver.state import KmmStatus

__all__ = ["loaded_version", "notes", "problem", "too_old_for_device", "unbuilt"]

_MAPPINGS = ("spec", "moduleLoader", "container", "kernelMappings")


def problem(driver: KernelDriver, status: KmmStatus, node: Node) -> Problem | None:
    if status.module is None:
        return report.at(Link.MODULE, workloads.missing(f"Module {driver.namespace}/{driver.module_name}"))
    if status.has_loaded(driver, node):
        return None
    spec = status.module["spec"]
    if of_the_module := (
        _unselected(status, spec, node)
        or fitness.unmapped(status.features, spec, node)
        or _changed(driver, status, status.module, node)
    ):
        return report.at(Link.MODULE, of_the_module)
    if of_the_image := (
        too_old_for_device(driver, node)
        or registry.problem(driver, status.registry, status.wanted_image(driver, node))
        or _missing_image(driver, status, node)
    ):
        return report.at(Link.MODULE if of_the_image.cause == DriverCause.KMM_NOT_RUNNING else Link.IMAGE, of_the_image)
    of_the_load = loading.problem(driver, status, node)
    return report.at(Link.IMAGE if of_the_load.cause == DriverCause.DRIVER_IMAGE_MISSING else Link.DRIVER, of_the_load)


def loaded_version(driver: KernelDriver, status: KmmStatus | None, node: Node) -> str:
    """Return the version of our driver that the node runs, or else its image's tag. It is "" if none is loaded."""
    if status is None:
        return "host"
    running = status.running(node)
    return status.name_of(driver, running.image, node) if running else ""


def notes(driver: KernelDriver, status: KmmStatus | None, nodes: Sequence[Node]) -> Iterator[Problem]:
    """Yield what is in no node's chain: unfinished prebuilds, and what cannot be shown of the loaded nodes."""
    if status and status.prebuilds:
        yield from ahead_diagnosis.prebuilds(driver, status.prebuilds, nodes)
    for node in nodes:
        if status is None or not node.ready or not status.has_loaded(driver, node):
            continue
        if status.may_have_rebooted(node):
            detail = "KMM before 2.4 records no boot ID, so nothing shows that a reboot has not undone its work"
            remedy = "Upgrade KMM. On a node that runs our driver, /sys/module/efa/version ends in g."
            yield Problem(DriverCause.REBOOT_UNKNOWN, Severity.NOTE, detail, remedy, (node.name,))
        if driver.settings.signing and status.features.signs_in_place:
            yield from _unproven_signature(status, node, status.wanted_image(driver, node))


def _unproven_signature(status: KmmStatus, node: Node, image: str) -> Iterator[Problem]:
    if status.signed is not None and image in status.signed:
        return
    detail = f"KMM found {tag_of(image)} in the registry, and has no record of having signed it"
    if status.signed is None:
        detail = f"this user may not get KMM's ModuleBuildSignConfig, which shows whether {tag_of(image)} was signed"
    remedy = (
        "KMM 2.7 leaves an unsigned image under that tag when signing fails. On the node, /sys/module/efa/taint holds "
        "an E if the kernel has not verified the driver's signature."
    )
    yield Problem(DriverCause.SIGNATURE_UNKNOWN, Severity.NOTE, detail, remedy, (node.name,))


def _unselected(status: KmmStatus, spec: Json, node: Node) -> Problem | None:
    taint = workloads.taint_problem(node, spec.get("tolerations", []))
    if taint and not status.features.tolerations:
        remedy = "KMM has tolerations from 2.3 on: upgrade it, or remove the taint."
        return Problem(taint.cause, taint.severity, taint.detail, remedy)
    return taint


def _changed(driver: KernelDriver, status: KmmStatus, live: Json, node: Node) -> Problem | None:
    load, image = status.wanted(node), status.wanted_image(driver, node)
    if load and load.image == image:
        return None
    # The trigger is a hash of the images' names as we sent them, so it tells a rewritten Module from an earlier one.
    is_ours_now = live["spec"].get(kmm.TRIGGER) in (None, module.rebuild_trigger(driver))
    if load and tag_of(load.image) == tag_of(image) and is_ours_now and merging.is_ours_alone(live, _MAPPINGS):
        template = dig(kmm.mapping_for(live["spec"], node), "containerImage")
        setting = template.rpartition(":")[0] if driver.image().from_installer else template
        detail = f"an admission webhook has rewritten the driver's image in Module {driver.module_name} to {load.image}"
        remedy = (
            f"No run can undo that. Set {driver.short_key}.image to {setting}, "
            "or exempt KMM's Modules from the webhook."
        )
        return Problem(DriverCause.MODULE_REWRITTEN, Severity.FATAL, detail, remedy)
    detail = f"Module {driver.module_name} does not give the node the driver that the settings ask for"
    return Problem(DriverCause.MODULE_CHANGED, Severity.FATAL, detail, "Run `pulumi up --refresh`.")


def _missing_image(driver: KernelDriver, status: KmmStatus, node: Node) -> Problem | None:
    image = status.wanted_image(driver, node)
    configured = status.nodes.get(node.name, kmm.NodeDriver()).wanted
    if status.image_states.get(image) == "Exists" or (configured and configured.image == image):
        return None
    if not dig(status.module, "metadata", "finalizers"):
        remedy = f"See that KMM's controller is running, and read {remedies.controller_log(driver)}."
        return Problem(DriverCause.KMM_NOT_RUNNING, Severity.STUCK, "KMM has not picked up the Module", remedy)
    return building.problem(driver, status, node, image)
