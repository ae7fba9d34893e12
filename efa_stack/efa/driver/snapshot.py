"""The reads of KMM. None is per node."""

import dataclasses
from collections.abc import Collection, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa.driver import kernels, kmm
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot, KmmStatus


def read(reader: Reader, driver: KernelDriver) -> DriverSnapshot:
    """Our Module is read even if the settings want none: a run that drops it is guarded too."""
    module = reader.get(kmm.MODULES, driver.module_name, driver.namespace) if reader.serves(kmm.MODULES) else None
    module = module if module and marks.owner_of(module) else None
    return DriverSnapshot(
        features=_features(reader) if module or driver.uses_kmm else None,
        # These only predict the mappings that the survey decides on later, so the server's cache will do.
        series=series(reader.cached(), driver) if driver.uses_kmm else (),
        module=module,
    )


def series(reader: Reader, driver: KernelDriver) -> list[Series]:
    found: list[Series | None] = []
    for architecture in kernels.MACHINES:
        selector = nodes.selector(driver.node_selector, f"{nodes.ARCHITECTURE}={architecture}")
        found += [Series.of(kernel, architecture) for kernel in reader.kernels(selector)]
    return list(filter(None, found))


def _features(reader: Reader) -> kmm.Features | None:
    # KMM 1 has Modules too, but nothing that says what a node has loaded.
    crd = reader.get(objects.CRDS, kmm.MODULE_CRD) if reader.serves(kmm.NODE_CONFIGS) else None
    return kmm.Features.parse(crd, image_states=reader.serves(kmm.IMAGE_CONFIGS)) if crd else None


def node_drivers(reader: Reader, driver: KernelDriver) -> dict[str, kmm.NodeDriver]:
    def parse(raw: Json) -> tuple[str, kmm.NodeDriver]:
        return raw["metadata"]["name"], kmm.NodeDriver.parse(raw, driver.namespace, driver.module_name)

    return dict(reader.recent(kmm.NODE_CONFIGS, parse))


def observe(reader: Reader, driver: KernelDriver, *, partial: bool = False) -> KmmStatus:
    """`partial` is that of the `Look`."""
    module = reader.get(kmm.MODULES, driver.module_name, driver.namespace)
    return KmmStatus(module, node_drivers(reader, driver), partial=partial) if module else KmmStatus(None)


def with_reasons(reader: Reader, driver: KernelDriver, status: KmmStatus, found: Sequence[Node]) -> KmmStatus:
    """Add what explains a missing driver, if a node lacks it."""

    def if_for_module(raw: Json) -> Json | None:
        labelled = dig(raw, "metadata", "labels", kmm.MODULE_LABEL) == driver.module_name
        return raw if labelled or raw["metadata"]["name"].startswith(f"{driver.module_name}-pull-pod-") else None

    selected = [node for node in found if node.ready and node.has(driver.node_selector)]
    lacking = [node for node in selected if not status.has_loaded(driver, node)]
    if not lacking or (module := status.module) is None:
        return status

    namespace, ours = driver.namespace, f"{kmm.MODULE_LABEL}={driver.module_name}"
    features = _features(reader) or kmm.Features()
    # Not by KMM's label, which its pull pods lack. The selector only spares us the DaemonSets' pods.
    pods = reader.items(objects.PODS, if_for_module, namespace=namespace, labels="!controller-revision-hash")
    builds = list(filter(None, map(kmm.Build.from_pod, pods)))
    if on_open_shift := reader.serves(kmm.BUILDS):
        builds = reader.items(kmm.BUILDS, kmm.Build.from_build, namespace=namespace, labels=ours)
    # Only upstream's build pods get the Module's tolerations, and not in 2.4 and 2.5.
    tolerant = not on_open_shift and (features.rebuild_trigger or not features.image_states)
    tolerations = module["spec"].get("tolerations", []) if tolerant else []
    architectures = {node.architecture for node in lacking} if driver.mode == "build" else set()
    return dataclasses.replace(
        status,
        features=features,
        image_states=_image_states(reader, driver, module) if features.image_states else {},
        builds=builds,
        pods=[Pod.parse(raw) for raw in pods],
        toolkit_tags=frozenset(lookups.driver_toolkit(reader) or ()),
        unbuildable=frozenset(name for name in architectures if not _can_build(reader, name, tolerations)),
    )


def _image_states(reader: Reader, driver: KernelDriver, module: Json) -> dict[str, str]:
    status = dig(reader.get(kmm.IMAGE_CONFIGS, driver.module_name, driver.namespace), "status", default={})
    # Until KMM has seen a new trigger, the states are those of the attempt before.
    if status.get(kmm.TRIGGER) != module["spec"].get(kmm.TRIGGER):
        return {}
    return {entry["image"]: entry["status"] for entry in dig(status, "imagesStates", default=[])}


def _can_build(reader: Reader, architecture: str, tolerations: Collection[Json]) -> bool:
    def is_free(node: Node) -> bool:
        return node.ready and not node.untolerated(tolerations)

    return bool(reader.nodes(f"{nodes.ARCHITECTURE}={architecture}", keep=is_free, most=1))
