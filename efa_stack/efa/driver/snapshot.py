"""The reads of KMM. None is per node."""

import dataclasses
from collections.abc import Collection, Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import kmm_apis, marks, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa import labels
from efa_stack.efa.driver import installers, kernels, kmm, signing, work
from efa_stack.efa.driver.ahead import snapshot as ahead_snapshot
from efa_stack.efa.driver.ahead.state import SIGNS_AHEAD, AheadSnapshot, AheadStatus
from efa_stack.efa.driver.images import snapshot as images
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import KernelDriver
from efa_stack.efa.driver.state import DriverSnapshot, KmmStatus


def read(reader: Reader, driver: KernelDriver) -> DriverSnapshot:
    """Our Module is read even if the settings want none: a run that drops it is guarded too."""
    module = _marked_module(reader, driver)
    begun = DriverSnapshot(images.features(reader) if module or driver.uses_kmm else None, module=module)
    if not driver.uses_kmm:
        return begun
    return _completed(reader, driver, begun, builds_ahead=bool(driver.settings.prebuild))


def read_revision(reader: Reader, driver: KernelDriver, begun: DriverSnapshot) -> DriverSnapshot:
    """For a revision that KMM loads. `begun` has its Module, and the features and series that all revisions share."""
    return _completed(reader, driver, begun, builds_ahead=True)


def _completed(reader: Reader, driver: KernelDriver, begun: DriverSnapshot, *, builds_ahead: bool) -> DriverSnapshot:
    module, features = begun.module, begun.features
    unsigned = signing.Unsigned()
    if features and features.signs_in_place and signing.is_used_by(module):
        # In this order, a signature that fails between the two reads is seen in one of them.
        config = _image_config(reader, driver)
        unsigned = signing.Unsigned.among(config, images.builds(reader, driver.namespace, driver.module_name))
    dockerfile = _dockerfile(reader, driver) if module else None
    ahead = AheadSnapshot()
    signs_ahead = dig(dockerfile, "metadata", "annotations", SIGNS_AHEAD)
    if features and features.image_states and (builds_ahead or signs_ahead):
        ahead = ahead_snapshot.read(reader, driver, features)
    given_up = {config.image for config in ahead.unsigned if not config.is_of(driver)}
    return DriverSnapshot(
        features=features,
        # These only predict the mappings that the survey decides on later, so the server's cache will do.
        series=begun.series or series(reader.cached(), driver),
        module=module,
        dockerfile=dig(dockerfile, "data", "dockerfile"),
        unsigned=dataclasses.replace(unsigned, others=unsigned.others | given_up),
        kernels=_kernels_in_doubt(reader.cached(), driver),
        ahead=ahead,
        registry=_registry_before_a_build(reader, driver, module),
    )


def _marked_module(reader: Reader, driver: KernelDriver) -> Json | None:
    if not reader.serves(kmm_apis.MODULES):
        return None
    module = reader.get(kmm_apis.MODULES, driver.module_name, driver.namespace)
    return module if module and marks.owner_of(module) else None


def _kernels_in_doubt(reader: Reader, driver: KernelDriver) -> frozenset[str]:
    if not any(installers.predates_rhel_9_8(image.installer_version) for image in driver.images):
        return frozenset()
    # Before the first run no node has our label, and any that the user selects may have EFA.
    chosen = {key: value for key, value in driver.node_selector.items() if key != labels.PRESENT}
    return frozenset(reader.kernels(nodes.selector(driver.node_selector)) or reader.kernels(nodes.selector(chosen)))


def _registry_before_a_build(reader: Reader, driver: KernelDriver, live: Json | None) -> Json | None:
    """Read it only for a run that brings a new driver, none of whose images the live Module asks for."""
    asked_for = {mapping["containerImage"] for mapping in kmm.mappings(dig(live, "spec"))}
    return None if asked_for.intersection(driver.templates) else images.registry_config(reader, driver)


def series(reader: Reader, driver: KernelDriver) -> list[Series]:
    present: list[Series | None] = []
    for architecture in kernels.MACHINES:
        selector = nodes.selector(driver.node_selector, f"{nodes.ARCHITECTURE}={architecture}")
        present += [Series.of(kernel, architecture) for kernel in reader.kernels(selector)]
    return list(filter(None, present))


def node_drivers(reader: Reader, driver: KernelDriver) -> dict[str, kmm.NodeDriver]:
    def parse(raw: Json) -> tuple[str, kmm.NodeDriver]:
        return raw["metadata"]["name"], kmm.NodeDriver.parse(raw, driver.namespace, driver.module_name)

    return dict(reader.recent(kmm_apis.NODE_CONFIGS, parse))


def observe(reader: Reader, driver: KernelDriver, *, partial: bool = False) -> KmmStatus:
    """`partial` is that of the `Look`."""
    module = reader.get(kmm_apis.MODULES, driver.module_name, driver.namespace)
    if module is None:
        return KmmStatus(None)
    # In this order, a worker that ends between the two reads is seen twice rather than not at all.
    workers = _of_module(_workers(reader, driver.namespace, [driver.module_name]), driver)
    return KmmStatus(module, node_drivers(reader, driver), workers, partial=partial)


def observe_each(
    reader: Reader, drivers: Mapping[str, KernelDriver], modules: Mapping[str, Json], *, partial: Collection[str]
) -> dict[str, KmmStatus]:
    """Like `observe`, with each list read once for all. A status has only the nodes that name its Module."""
    statuses = dict.fromkeys(drivers, KmmStatus(None))
    if not modules:
        return statuses
    [namespace] = {drivers[name].namespace for name in modules}
    workers = _workers(reader, namespace, [drivers[name].module_name for name in modules])
    listed = reader.recent(kmm_apis.NODE_CONFIGS, lambda raw: (raw["metadata"]["name"], kmm.node_config(raw)))
    for name, module in modules.items():
        key = drivers[name].namespace, drivers[name].module_name
        entries = {node: config[key] for node, config in listed if key in config}
        statuses[name] = KmmStatus(module, entries, _of_module(workers, drivers[name]), partial=name in partial)
    return statuses


def _workers(reader: Reader, namespace: str, module_names: Collection[str]) -> list[work.ImagePod]:
    ours = f"{kmm.MODULE_LABEL} in ({','.join(sorted(module_names))}),{work.ACTION_LABEL}"
    return reader.recent(objects.PODS, work.ImagePod.parse, namespace=namespace, labels=ours)


def _of_module(workers: Sequence[work.ImagePod], driver: KernelDriver) -> dict[str, work.ImagePod]:
    return {worker.pod.node: worker for worker in workers if worker.pod.labels[kmm.MODULE_LABEL] == driver.module_name}


def images_ahead(reader: Reader, driver: KernelDriver, *, partial: bool = True) -> AheadStatus:
    """Unless `partial` is false, the images are those that the live Module names, as its nodes will ask for them."""
    module = reader.get(kmm_apis.MODULES, driver.module_name, driver.namespace)
    return ahead_snapshot.observe(reader, driver, module, images.features(reader) or kmm.Features(), partial=partial)


def with_reasons(
    reader: Reader, driver: KernelDriver, status: KmmStatus, efa_nodes: Sequence[Node], plugin_pods: Mapping[str, Pod]
) -> KmmStatus:
    """Add what explains a missing driver if a node lacks it, what holds up a delete, and the prebuilds."""
    if (module := status.module) is None:
        return status
    status = dataclasses.replace(status, plugin_pods=plugin_pods)
    selected = [node for node in efa_nodes if node.ready and node.has(driver.node_selector)]
    lacking = [node for node in selected if not status.has_loaded(driver, node)]
    needs_reasons = bool(lacking) or "deletionTimestamp" in module["metadata"]
    if needs_reasons or driver.settings.signing or driver.settings.prebuild:
        status = dataclasses.replace(status, features=images.features(reader) or kmm.Features())
    if driver.settings.prebuild:
        prebuilds = ahead_snapshot.observe(reader, driver, module, status.features, partial=status.partial)
        status = dataclasses.replace(status, prebuilds=prebuilds)
    if driver.settings.signing and status.features.signs_in_place:
        status = dataclasses.replace(status, signed=_signed_images(reader, driver))
    if not needs_reasons:
        return status

    features, name = status.features, driver.module_name
    config = _image_config(reader, driver) if features.image_states else None
    architectures = {node.architecture for node in lacking} if driver.mode == "build" else set()
    return dataclasses.replace(
        status,
        image_states=kmm.states_since(module["spec"].get(kmm.TRIGGER), config),
        builds=images.builds(reader, driver.namespace, name),
        pullers=images.pullers(reader, driver.namespace, name),
        dockerfile=dig(_dockerfile(reader, driver), "data", "dockerfile"),
        limits=images.limits(reader, driver.namespace),
        toolkit_tags=images.toolkit_tags(reader),
        registry=images.registry_config(reader, driver),
        unbuildable=images.unbuildable(reader, features, architectures, module["spec"].get("tolerations", [])),
    )


def _dockerfile(reader: Reader, driver: KernelDriver) -> Json | None:
    if driver.mode != "build":
        return None
    return reader.get(objects.CONFIG_MAPS, driver.dockerfile_name, driver.namespace)


def _image_config(reader: Reader, driver: KernelDriver) -> Json | None:
    return reader.get(kmm_apis.IMAGE_CONFIGS, driver.module_name, driver.namespace)


def _signed_images(reader: Reader, driver: KernelDriver) -> frozenset[str] | None:
    # A Module finds an image that was built ahead in the registry, so its own record does not have that one.
    if driver.family or driver.settings.prebuild:
        signed = lookups.if_permitted(lambda: ahead_snapshot.signed_images(reader, driver))
        if signed is not None:
            return signed
    return lookups.if_permitted(
        lambda: signing.Records.of([reader.get(kmm_apis.BUILD_CONFIGS, driver.module_name, driver.namespace)]).signed
    )
