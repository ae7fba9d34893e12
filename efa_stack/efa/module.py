"""The manifests of the driver: its Dockerfile and the KMM Module."""

from collections.abc import Iterable

from efa_stack.core import manifests, nodes, objects
from efa_stack.core.objects import Json
from efa_stack.efa import kernels, kmm, recipe
from efa_stack.efa.kernels import Series
from efa_stack.efa.target import Target

# The CRD wants at least one mapping, also while there is no kernel to map.
_NO_KERNEL = "^$"


def dockerfile(target: Target) -> Json:
    # Before 2.6, KMM on OpenShift replaces a failed build only when this text changes.
    text = f"{recipe.dockerfile(target.driver_image().recipe)}# build {rebuild_trigger(target)}\n"
    return manifests.config_map(target.dockerfile_name, target.kmm_namespace, {"dockerfile": text})


def rebuild_trigger(target: Target) -> int:
    """Return a number that changes with each image's name, and with whatever else can cure a failed build."""
    driver = target.settings.driver
    images = [target.driver_image(series).template for series in [None, *(entry.series for entry in driver.overrides)]]
    return int(objects.digest([images, _proxy_arguments(target), driver.registry_secret, driver.build_attempt], 7), 16)


def module(target: Target, features: kmm.Features, mappings: object) -> Json:
    driver = target.settings.driver
    container = {
        "modprobe": recipe.modprobe(peer_memory=driver.peer_memory),
        **({"inTreeModulesToRemove": ["efa"]} if features.in_tree_list else {"inTreeModuleToRemove": "efa"}),
        "kernelMappings": mappings,
    }
    # KMM unloads the driver from a node with a taint that the Module does not tolerate, a mere cordon included.
    tolerations = [*(entry.manifest() for entry in target.settings.tolerations), *nodes.tolerate_transient_taints()]
    spec = {
        "selector": target.node_selector,
        "moduleLoader": {"serviceAccountName": target.loader_account, "container": container},
        "imageRepoSecret": {"name": driver.registry_secret} if driver.registry_secret else None,
        "tolerations": tolerations if features.tolerations else None,
        kmm.TRIGGER: rebuild_trigger(target) if features.rebuild_trigger else None,
    }
    return manifests.new(kmm.MODULES, target.module_name, target.kmm_namespace, spec=objects.compact(spec))


def mappings(target: Target, live: Json | None, surveyed: Iterable[Series]) -> list[Json]:
    """Return the kernel mappings. Those of the live Module stay, so that a pool at zero finds its own again."""
    driver = target.settings.driver
    before = [
        Series.from_regexp(mapping.get("regexp", ""), kmm.build_architecture(mapping))
        for mapping in kmm.mappings(objects.dig(live, "spec"))
    ]
    served = kernels.served(
        [*filter(None, before), *sorted(surveyed)],
        overridden=[override.series for override in driver.overrides],
        tails=driver.future_kernels,
        builds=target.mode == "build",
    )
    idle = {"regexp": _NO_KERNEL, "containerImage": target.driver_image().template}
    return [_mapping(target, series) for series in served] or [idle]


def _mapping(target: Target, series: Series) -> Json:
    image = target.driver_image(series.major_minor)
    mapping: Json = {"regexp": series.regexp, "containerImage": image.template}
    if target.mode != "build":
        return mapping
    arguments = recipe.build_args(image.recipe) | _proxy_arguments(target)
    # `build` stands here only: KMM drops a mapping's build selector when the container has a `build` too.
    mapping["build"] = {
        "dockerfileConfigMap": {"name": target.dockerfile_name},
        "buildArgs": [{"name": name, "value": value} for name, value in sorted(arguments.items())],
        "selector": {nodes.ARCHITECTURE: series.architecture},
    }
    if signing := target.settings.driver.signing:
        mapping["sign"] = {
            "keySecret": {"name": signing.key_secret},
            "certSecret": {"name": signing.cert_secret},
            "filesToSign": recipe.module_files(image.recipe),
        }
    return mapping


def _proxy_arguments(target: Target) -> dict[str, str]:
    """A proxy changes how the inputs arrive and not what they are, so it is no part of the image's name."""
    proxy = target.settings.driver.proxy
    values = {"HTTP_PROXY": proxy.http, "HTTPS_PROXY": proxy.https, "NO_PROXY": proxy.no_proxy}
    upper = {name: value for name, value in values.items() if value}
    return upper | {name.lower(): value for name, value in upper.items()}
