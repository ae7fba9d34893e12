"""The manifests of the driver: its Dockerfile and the KMM Module."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from efa_stack.core import kmm_apis, manifests, nodes, objects
from efa_stack.core.objects import Json
from efa_stack.efa.driver import kernels, kmm, recipe
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import DriverImage, KernelDriver

# The CRD wants at least one mapping, also while there is no kernel to map (api/v1beta1/module_types.go, 2.7).
_NO_KERNEL = "^$"


def dockerfile(driver: KernelDriver) -> Json:
    return manifests.config_map(driver.dockerfile_name, driver.namespace, {"dockerfile": dockerfile_text(driver)})


def dockerfile_text(driver: KernelDriver, builder_image: str | None = None) -> str:
    """`builder_image` takes the place of the driver's."""
    steps = driver.image().recipe
    steps = dataclasses.replace(steps, builder_image=builder_image or steps.builder_image)
    # Before 2.6, KMM on OpenShift replaces a failed build only when this text changes
    # (internal/build/ocpbuild/maker.go, 2.3; internal/buildsign/resource/common.go, 2.5).
    return f"{recipe.dockerfile(steps)}# build {rebuild_trigger(driver)}\n"


def rebuild_trigger(driver: KernelDriver) -> int:
    """Return a number that changes with each image's name, and with whatever else can cure a failed build."""
    return int(
        objects.digest(
            [
                driver.templates,
                _proxy_arguments(driver),
                driver.settings.registry_secret,
                driver.settings.build_attempt,
            ],
            7,
        ),
        16,
    )


def module(driver: KernelDriver, features: kmm.Features, mappings: object) -> Json:
    container = {
        "modprobe": recipe.modprobe(peer_memory=driver.settings.peer_memory),
        **({"inTreeModulesToRemove": ["efa"]} if features.in_tree_list else {"inTreeModuleToRemove": "efa"}),
        "kernelMappings": mappings,
    }
    spec = {
        "selector": dict(driver.node_selector),
        "moduleLoader": {"serviceAccountName": driver.loader_account, "container": container},
        "imageRepoSecret": {"name": driver.settings.registry_secret} if driver.settings.registry_secret else None,
        "tolerations": tolerations(driver) if features.tolerations else None,
        kmm.TRIGGER: rebuild_trigger(driver) if features.rebuild_trigger else None,
    }
    return manifests.new(kmm_apis.MODULES, driver.module_name, driver.namespace, spec=objects.compact(spec))


def tolerations(driver: KernelDriver) -> list[Json]:
    """KMM unloads the driver from a node with a taint that the Module does not tolerate, a mere cordon included.

    See IsNodeSchedulable in internal/node/node.go, 2.7.
    """
    return [*(entry.manifest() for entry in driver.tolerations), *nodes.tolerate_transient_taints()]


def mappings(driver: KernelDriver, live: Json | None, surveyed: Iterable[Series]) -> list[Json]:
    """Return the kernel mappings. Those of the live Module stay, so that a pool at zero finds its own again."""
    present = sorted(set(surveyed))
    served = kernels.served(
        [*_earlier_series(driver, live, present), *present],
        overridden=[override.series for override in driver.settings.overrides],
        tails=driver.settings.future_kernels,
        builds=driver.mode == "build",
    )
    idle = {"regexp": _NO_KERNEL, "containerImage": driver.image().template}
    return [_mapping(driver, series) for series in served] or [idle]


def _earlier_series(driver: KernelDriver, live: Json | None, present: Sequence[Series]) -> Iterator[Series]:
    for mapping in kmm.mappings(objects.dig(live, "spec")):
        built_on = kmm.build_architecture(mapping)
        if (series := Series.from_regexp(mapping.get("regexp", ""), built_on)) is None:
            continue
        # Where the kernel names no machine, the mapping's architecture may be a guess, and the nodes know better.
        is_contradicted = series not in present and any(other.regexp == series.regexp for other in present)
        if series.names_machine or driver.mode != "build" or (built_on and not is_contradicted):
            yield series


def _mapping(driver: KernelDriver, series: Series) -> Json:
    image = driver.image(series.major_minor)
    return {"regexp": series.regexp, "containerImage": image.template} | making(driver, image, series.architecture)


def making(driver: KernelDriver, image: DriverImage, architecture: str) -> Json:
    """Return `build` and `sign`, which a kernel mapping and an entry of a ModuleImagesConfig have alike."""
    if driver.mode != "build":
        return {}
    arguments = recipe.build_args(image.recipe) | _proxy_arguments(driver)
    # `build` stands here only: KMM drops a mapping's build selector when the container has a `build` too
    # (internal/module/kernelmapper.go, 2.7: getRelevantBuild).
    fields: Json = {
        "build": {
            "dockerfileConfigMap": {"name": driver.dockerfile_name},
            "buildArgs": [{"name": name, "value": value} for name, value in sorted(arguments.items())],
            "selector": {nodes.ARCHITECTURE: architecture},
        }
    }
    if signing := driver.settings.signing:
        fields["sign"] = {
            "keySecret": {"name": signing.key_secret},
            "certSecret": {"name": signing.cert_secret},
            "filesToSign": recipe.module_files(image.recipe),
        }
    return fields


def _proxy_arguments(driver: KernelDriver) -> dict[str, str]:
    """A proxy changes how the inputs arrive and not what they are, so it is no part of the image's name."""
    proxy = driver.settings.proxy
    values = {"HTTP_PROXY": proxy.http, "HTTPS_PROXY": proxy.https, "NO_PROXY": proxy.no_proxy}
    upper = {name: value for name, value in values.items() if value}
    return upper | {name.lower(): value for name, value in upper.items()}
