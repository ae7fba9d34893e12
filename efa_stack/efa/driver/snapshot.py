"""The reads of KMM. None is per node."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa import labels
from efa_stack.efa.driver import installers, kernels, kmm, signing, work
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import POD_SECURITY_LABEL, DriverSnapshot, KmmStatus, Limits, Quota


def read(reader: Reader, driver: KernelDriver) -> DriverSnapshot:
    """Our Module is read even if the settings want none: a run that drops it is guarded too."""
    module = reader.get(kmm.MODULES, driver.module_name, driver.namespace) if reader.serves(kmm.MODULES) else None
    module = module if module and marks.owner_of(module) else None
    features = _features(reader) if module or driver.uses_kmm else None
    if not driver.uses_kmm:
        return DriverSnapshot(features, module=module)
    unsigned = signing.Unsigned()
    if features and features.signs_in_place and signing.is_used_by(module):
        # In this order, a signature that fails between the two reads is seen in one of them.
        unsigned = signing.Unsigned.among(_image_config(reader, driver), _builds(reader, driver))
    return DriverSnapshot(
        features=features,
        # These only predict the mappings that the survey decides on later, so the server's cache will do.
        series=series(reader.cached(), driver),
        module=module,
        dockerfile=_dockerfile(reader, driver) if module else None,
        unsigned=unsigned,
        kernels=_kernels_in_doubt(reader.cached(), driver),
    )


def _kernels_in_doubt(reader: Reader, driver: KernelDriver) -> frozenset[str]:
    if not any(installers.predates_rhel_9_8(image.installer_version) for image in driver.images):
        return frozenset()
    # Before the first run no node has our label, and any that the user selects may have EFA.
    chosen = {key: value for key, value in driver.node_selector.items() if key != labels.PRESENT}
    return frozenset(reader.kernels(nodes.selector(driver.node_selector)) or reader.kernels(nodes.selector(chosen)))


def series(reader: Reader, driver: KernelDriver) -> list[Series]:
    present: list[Series | None] = []
    for architecture in kernels.MACHINES:
        selector = nodes.selector(driver.node_selector, f"{nodes.ARCHITECTURE}={architecture}")
        present += [Series.of(kernel, architecture) for kernel in reader.kernels(selector)]
    return list(filter(None, present))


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
    if module is None:
        return KmmStatus(None)
    ours = f"{kmm.MODULE_LABEL}={driver.module_name},{work.ACTION_LABEL}"
    # In this order, a worker that ends between the two reads is seen twice rather than not at all.
    workers = reader.recent(objects.PODS, work.ImagePod.parse, namespace=driver.namespace, labels=ours)
    by_node = {worker.pod.node: worker for worker in workers}
    return KmmStatus(module, node_drivers(reader, driver), by_node, partial=partial)


def with_reasons(
    reader: Reader, driver: KernelDriver, status: KmmStatus, efa_nodes: Sequence[Node], plugin_pods: Mapping[str, Pod]
) -> KmmStatus:
    """Add what explains a missing driver if a node lacks it, and what holds up a delete of the Module."""
    if (module := status.module) is None:
        return status
    status = dataclasses.replace(status, plugin_pods=plugin_pods)
    selected = [node for node in efa_nodes if node.ready and node.has(driver.node_selector)]
    lacking = [node for node in selected if not status.has_loaded(driver, node)]
    needs_reasons = bool(lacking) or "deletionTimestamp" in module["metadata"]
    if needs_reasons or driver.settings.signing:
        status = dataclasses.replace(status, features=_features(reader) or kmm.Features())
    if driver.settings.signing and status.features.signs_in_place:
        status = dataclasses.replace(status, signed=lookups.if_permitted(lambda: _signed_images(reader, driver)))
    if not needs_reasons:
        return status

    features = status.features
    # Only upstream's build pods get the Module's tolerations, and not in 2.4 and 2.5.
    tolerant = not reader.serves(kmm.BUILDS) and (features.rebuild_trigger or not features.image_states)
    tolerations = module["spec"].get("tolerations", []) if tolerant else []
    architectures = {node.architecture for node in lacking} if driver.mode == "build" else set()
    pullers = f"{work.PULLER_LABEL}={driver.module_name}"
    return dataclasses.replace(
        status,
        image_states=_image_states(reader, driver, module) if features.image_states else {},
        builds=_builds(reader, driver),
        pullers=reader.recent(objects.PODS, work.ImagePod.parse, namespace=driver.namespace, labels=pullers),
        dockerfile=_dockerfile(reader, driver),
        limits=_limits(reader, driver.namespace),
        toolkit_tags=frozenset(lookups.driver_toolkit(reader) or ()),
        unbuildable=frozenset(name for name in architectures if not _can_build(reader, name, tolerations)),
    )


def _dockerfile(reader: Reader, driver: KernelDriver) -> str | None:
    if driver.mode != "build":
        return None
    text: str | None = dig(
        reader.get(objects.CONFIG_MAPS, driver.dockerfile_name, driver.namespace), "data", "dockerfile"
    )
    return text


def _builds(reader: Reader, driver: KernelDriver) -> list[work.Build]:
    ours = f"{kmm.MODULE_LABEL}={driver.module_name}"
    if reader.serves(kmm.BUILDS):
        return reader.items(kmm.BUILDS, work.Build.from_build, namespace=driver.namespace, labels=ours)
    not_workers = f"{ours},!{work.ACTION_LABEL}"
    return reader.recent(objects.PODS, work.Build.from_pod, namespace=driver.namespace, labels=not_workers)


def _image_config(reader: Reader, driver: KernelDriver) -> Json | None:
    return reader.get(kmm.IMAGE_CONFIGS, driver.module_name, driver.namespace)


def _image_states(reader: Reader, driver: KernelDriver, module: Json) -> dict[str, str]:
    config = _image_config(reader, driver)
    # Until KMM has seen a new trigger, the states are those of the attempt before.
    return kmm.image_states(config) if dig(config, "status", kmm.TRIGGER) == module["spec"].get(kmm.TRIGGER) else {}


def _signed_images(reader: Reader, driver: KernelDriver) -> frozenset[str]:
    results = dig(reader.get(kmm.BUILD_CONFIGS, driver.module_name, driver.namespace), "status", "images", default=[])
    return frozenset(
        result["image"]
        for result in results
        if (result.get("action"), result.get("status")) == ("SignImage", "Success")
    )


def _limits(reader: Reader, namespace: str) -> Limits:
    live = lookups.if_permitted(lambda: reader.get(objects.NAMESPACES, namespace))
    return Limits(
        pod_security=dig(live, "metadata", "labels", POD_SECURITY_LABEL, default=""),
        quotas=lookups.if_permitted(lambda: reader.items(kmm.QUOTAS, Quota.parse, namespace=namespace)),
    )


def _can_build(reader: Reader, architecture: str, tolerations: Collection[Json]) -> bool:
    def is_free(node: Node) -> bool:
        return node.ready and not node.untolerated(tolerations)

    return bool(reader.nodes(f"{nodes.ARCHITECTURE}={architecture}", keep=is_free, most=1))
