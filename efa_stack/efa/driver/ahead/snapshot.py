"""The reads of our own ModuleImagesConfigs. They grow with the kernels, never with the nodes."""

import dataclasses
import functools
from collections.abc import Iterator, Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import kmm_apis, marks, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.efa import hardware, labels
from efa_stack.efa.driver import kernels, kmm, signing
from efa_stack.efa.driver.ahead import state
from efa_stack.efa.driver.ahead.state import AheadSnapshot, AheadStatus, Config, PrebuildStatus
from efa_stack.efa.driver.images import snapshot as images
from efa_stack.efa.driver.source import KernelDriver


def read(reader: Reader, driver: KernelDriver, features: kmm.Features) -> AheadSnapshot:
    configs = _configs(reader, driver)
    unsigned = [config for config in configs if features.signs_in_place and _may_be_unsigned(reader, driver, config)]
    names = filter(None, (config.dockerfile_name for config in unsigned))
    signs = features.signs_in_place and driver.settings.signing is not None
    in_use = _kernels_in_use(reader.cached(), driver, signs_in_place=signs) if driver.settings.prebuild else set()
    snapshot = AheadSnapshot(
        configs=configs,
        unsigned=unsigned,
        dockerfiles={name: text for name in names if (text := _dockerfile(reader, driver, name))},
        signed=state.signed_images(_records(reader, driver), configs) if signs else frozenset(),
        pushes_on_request=features.rebuild_trigger or _has_push_field(reader),
        kernels_in_use=frozenset(map(kernels.as_kmm_reads, in_use)),
    )
    return dataclasses.replace(snapshot, without_toolkit=frozenset(_without_toolkit(reader, driver, snapshot)))


def observe(
    reader: Reader, driver: KernelDriver, module: Json | None, features: kmm.Features, *, partial: bool
) -> AheadStatus:
    if not features.image_states:
        return AheadStatus(module, features)
    configs = [config for config in _configs(reader, driver) if "deletionTimestamp" not in config.live["metadata"]]
    # KMM records a signature before it calls the image finished, so the records are read second.
    signs = features.signs_in_place and any(config.signs and config.exists for config in configs)
    records = _records(reader, driver) if signs else signing.Records()
    listed = [state.node_with(entry.kernel) for entry in driver.settings.prebuild]
    is_covered = all(any(config.is_for(node) and config.is_of(driver) for config in configs) for node in listed)
    of_module = None if is_covered else reader.get(kmm_apis.IMAGE_CONFIGS, driver.module_name, driver.namespace)
    module_states = kmm.states_since(dig(module, "spec", kmm.TRIGGER), of_module)
    return AheadStatus(
        module,
        features,
        images=list(_progress(reader, driver, features, configs)),
        signed=state.signed_images(records, configs),
        overwritten=records.overwritten,
        partial=partial,
        built_by_module=frozenset(image for image, image_state in module_states.items() if image_state == "Exists"),
    )


def signed_images(reader: Reader, driver: KernelDriver) -> frozenset[str]:
    return state.signed_images(_records(reader, driver), _configs(reader, driver))


def _kernels_in_use(reader: Reader, driver: KernelDriver, *, signs_in_place: bool) -> set[str]:
    in_use = reader.kernels(nodes.selector(driver.node_selector))
    if signs_in_place:
        # A second build could push over the Module's signature, so a node that is not scanned yet counts as well.
        chosen = {key: value for key, value in driver.node_selector.items() if key != labels.PRESENT}
        unscanned = reader.nodes(nodes.selector(chosen, f"!{labels.SCAN}"), keep=hardware.can_have_efa)
        in_use |= {node.kernel for node in unscanned}
    return in_use


def _configs(reader: Reader, driver: KernelDriver) -> list[Config]:
    ours = f"{state.MODULE_LABEL}={driver.module_name}"
    listed = reader.items(kmm_apis.IMAGE_CONFIGS, Config.parse, namespace=driver.namespace, labels=ours)
    marked = [config for config in listed if marks.owner_of(config.live)]
    return sorted(marked, key=lambda config: config.live["metadata"].get("creationTimestamp", ""), reverse=True)


def _records(reader: Reader, driver: KernelDriver) -> signing.Records:
    """Another revision, or the Module itself, may have signed the same image."""
    return signing.Records.of(reader.items(kmm_apis.BUILD_CONFIGS, dict, namespace=driver.namespace))


def _may_be_unsigned(reader: Reader, driver: KernelDriver, config: Config) -> bool:
    if not config.signs or config.exists:
        return False
    builds = images.builds(reader, driver.namespace, config.name)
    # Only a failed compile shows that nothing has been pushed, and that nothing will be before the run's deletes.
    has_failed_to_compile = bool(builds) and all(build.failed and not build.signs for build in builds)
    return config.states.get(config.image) == "NeedsSigning" or not has_failed_to_compile


def _has_push_field(reader: Reader) -> bool:
    crd = reader.get(objects.CRDS, kmm_apis.IMAGE_CONFIG_CRD)
    return crd is not None and "pushBuiltImage" in kmm.spec_fields(crd)


def _without_toolkit(reader: Reader, driver: KernelDriver, snapshot: AheadSnapshot) -> Iterator[str]:
    if driver.mode != "build" or driver.settings.builder_image:
        return
    for entry in driver.settings.prebuild:
        node = state.node_with(entry.kernel)
        config = snapshot.config_for(driver, node)
        if entry.builder_image or node.kernel in snapshot.kernels_in_use or (config and config.exists):
            continue
        witness = _witness(reader.cached(), node.kernel)
        if witness is None or kmm.toolkit_tag(witness) not in images.toolkit_tags(reader):
            yield node.kernel


def _witness(reader: Reader, kernel: str) -> Node | None:
    def runs_it(node: Node) -> bool:
        return kernels.as_kmm_reads(node.kernel) == kernel

    if kernel not in map(kernels.as_kmm_reads, reader.kernels("")):
        return None
    return next(iter(reader.nodes(keep=runs_it, most=1)), None)


def _progress(
    reader: Reader, driver: KernelDriver, features: kmm.Features, configs: Sequence[Config]
) -> Iterator[PrebuildStatus]:
    limits = functools.cache(lambda: images.limits(reader, driver.namespace))
    registry = functools.cache(lambda: images.registry_config(reader, driver))
    for config in configs:
        if config.exists:
            yield PrebuildStatus(config, features=features)
            continue
        progress = PrebuildStatus(
            config,
            features=features,
            image_states=config.states,
            builds=images.builds(reader, driver.namespace, config.name),
            pullers=images.pullers(reader, driver.namespace, config.name),
            limits=limits(),
            registry=registry(),
        )
        yield (
            _with_build_needs(reader, driver, progress, config.dockerfile_name) if config.dockerfile_name else progress
        )


def _with_build_needs(
    reader: Reader, driver: KernelDriver, progress: PrebuildStatus, dockerfile_name: str
) -> PrebuildStatus:
    config = progress.config
    progress = dataclasses.replace(progress, dockerfile=_dockerfile(reader, driver, dockerfile_name))
    build = progress.build_under_way(config.image)
    if not (build and build.phase == "Running"):
        tolerations = config.live["spec"].get("tolerations", [])
        unbuildable = images.unbuildable(reader, progress.features, [config.node.architecture], tolerations)
        progress = dataclasses.replace(progress, unbuildable=unbuildable)
    if build or progress.builds_without_toolkit(driver):
        return progress
    witness = _witness(reader, config.node.kernel) if config.has(state.PREBUILD) else None
    return dataclasses.replace(progress, toolkit_tags=images.toolkit_tags(reader), witness=witness)


def _dockerfile(reader: Reader, driver: KernelDriver, name: str) -> str | None:
    text: str | None = dig(reader.get(objects.CONFIG_MAPS, name, driver.namespace), "data", "dockerfile")
    return text
