"""Why some settings cannot work on a node, as far as the node shows it before any pod has run."""

from collections.abc import Iterator

from efa_stack.core.deployed import Deployed
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.gpu import labels, manifests, pods, variants
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.hardware import RESOURCE
from efa_stack.gpu.systems import System
from efa_stack.gpu.target import DRIVER, DRIVERS, TOOLKIT, Part, Target

HOST_DRIVER = Problem(
    GpuCause.HOST_DRIVER_PRESENT,
    Severity.FATAL,
    "the node image has a driver of its own",
    "Set driver.mode to host, or leave these nodes out with nodeSelector.",
)


def misfits(target: Target, node: Node, toolkit: Json | None) -> Iterator[Problem]:
    parts = target.parts_on(node)
    if DRIVER in parts and _has_its_own_driver(node):
        yield HOST_DRIVER
    if any(part in DRIVERS and not variants.is_known(target, part, System.of(node)) for part in parts):
        detail = f"NFD has not labelled the node's system, and {node.os_image or 'its name'} does not tell it"
        remedy = "Add `system` and `kernel` to core.labelSources in the config of NFD's worker, then run `pulumi up`."
        yield Problem(GpuCause.NODE_LABELS_MISSING, Severity.FATAL, detail, remedy)
    configured, actual = manifests.configured_runtime(toolkit), manifests.runtime_of(node)
    if TOOLKIT in parts and configured and actual != configured:
        remedy = (
            "The toolkit serves containerd or CRI-O, and one of them at a time. "
            "Correct containerToolkit.runtime or keep to one with nodeSelector, and run `pulumi up`."
        )
        yield Problem(
            GpuCause.OTHER_RUNTIME, Severity.FATAL, f"the node runs {actual}, and the toolkit {configured}", remedy
        )


def unprepared(target: Target, deployed: Deployed) -> set[str]:
    """Return the nodes where no plugin can start now, for want of a driver or toolkit."""
    working: set[tuple[Part | None, str]] = set()
    for name, daemon_set in deployed.daemon_sets.items():
        working.update((pods.part_of(daemon_set), node) for node, pod in deployed.pods(name).items() if pod.ready)
    needed = [part for part in (DRIVER, TOOLKIT) if part in target.parts]
    return {node.name for node in deployed.nodes if any((part, node.name) not in working for part in needed)}


def _has_its_own_driver(node: Node) -> bool:
    works_in_mode_host = node.labels.get(labels.MODE) == "host" and node.advertises(RESOURCE) > 0
    return works_in_mode_host or node.labels.get(labels.deploy(DRIVER.key)) == "pre-installed"
