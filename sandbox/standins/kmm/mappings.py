"""What a Module asks of one node: whether it is a target, and with which image and config."""

import dataclasses
import re

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.objects import dig

_PRESSURE_TOLERATIONS = [
    {"key": f"node.kubernetes.io/{what}-pressure", "operator": "Exists", "effect": "NoSchedule"}
    for what in ("disk", "memory", "pid")
]


@dataclasses.dataclass(frozen=True)
class Resolved:
    image: Object
    """An entry of a ModuleImagesConfig."""
    config: Object
    """The `config` of a NodeModulesConfig entry."""


def kernel_of(node: Object) -> str:
    return str(node["status"]["nodeInfo"]["kernelVersion"]).removesuffix("+")


def normalise(kernel: str) -> str:
    return re.sub(r"[^A-Za-z0-9._-]", "_", kernel)


def can_run_on(node: Object, tolerations: list[Object], cluster: ClusterSpec) -> bool:
    if not cluster.kmm_since("2.3"):
        return all(taint["effect"] != "NoSchedule" for taint in dig(node, "spec.taints", []))
    built_in = _PRESSURE_TOLERATIONS if cluster.kmm_since("2.6") else []
    return not objects.untolerated_taints(node, [*tolerations, *built_in])


def resolve(module: Object, kernel: str, cluster: ClusterSpec) -> Resolved | None:
    container = dig(module, "spec.moduleLoader.container", {})
    mapping = next(
        (candidate for candidate in container.get("kernelMappings", []) if _matches(candidate, kernel)), None
    )
    if mapping is None or len(re.split(r"[.,-]", kernel)) < 3:
        return None
    merged = container | objects.without_empty(mapping)
    image = _substitute(merged["containerImage"], module, kernel)
    config = {
        "kernelVersion": kernel,
        "containerImage": image,
        "insecurePull": dig(merged, "registryTLS.insecure", False),
        "modprobe": container["modprobe"],
    }
    single = merged.get("inTreeModuleToRemove")
    if cluster.kmm_since("2.2"):
        # An absent policy is written as "", so the CRD's default never applies (api/v1beta1, 2.2 to 2.7).
        config["imagePullPolicy"] = container.get("imagePullPolicy", "")
    if cluster.kmm_since("2.1"):
        if in_tree := merged.get("inTreeModulesToRemove") or ([single] if single else []):
            config["inTreeModulesToRemove"] = in_tree
    elif single:
        config["inTreeModuleToRemove"] = single
    entry = {
        "image": image,
        "kernelVersion": kernel,
        "dirName": container["modprobe"]["dirName"] if cluster.kmm_since("2.6") else None,
        "build": _merge_builds(container.get("build"), mapping.get("build")),
        "sign": _signing(merged.get("sign"), module, kernel),
    }
    return Resolved(objects.without_empty(entry), config)


def _matches(mapping: Object, kernel: str) -> bool:
    if mapping.get("literal"):
        return bool(mapping["literal"] == kernel)
    return re.search(mapping["regexp"], kernel) is not None


def _substitute(template: str, module: Object, kernel: str) -> str:
    kernel = normalise(kernel)
    x, y, z = re.split(r"[.,-]", kernel)[:3]
    variables = {
        "KERNEL_FULL_VERSION": kernel,
        "KERNEL_VERSION": kernel,
        "KERNEL_X": x,
        "KERNEL_Y": y,
        "KERNEL_Z": z,
        "KERNEL_XYZ": f"{x}.{y}.{z}",
        "MOD_NAME": module["metadata"]["name"],
        "MOD_NAMESPACE": module["metadata"]["namespace"],
    }
    return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda match: variables.get(match[1] or match[2], ""), template)


def _signing(sign: Object | None, module: Object, kernel: str) -> Object | None:
    """Only this fills in the variables, so they stay in a ModuleImagesConfig that no Module wrote."""
    if not sign:
        return None
    files = [_substitute(path, module, kernel) for path in sign.get("filesToSign", [])]
    unsigned = _substitute(sign.get("unsignedImage", ""), module, kernel)
    return sign | objects.without_empty({"filesToSign": files, "unsignedImage": unsigned})


def _merge_builds(shared: Object | None, own: Object | None) -> Object | None:
    """With both, the mapping's selector and TLS settings are lost, as in KMM."""
    if not shared or not own:
        return shared or own
    arguments = {argument["name"]: argument for argument in (*shared.get("buildArgs", []), *own.get("buildArgs", []))}
    merged = {
        **shared,
        "dockerfileConfigMap": own["dockerfileConfigMap"],
        "buildArgs": list(arguments.values()),
        "secrets": [*shared.get("secrets", []), *own.get("secrets", [])],
    }
    return objects.without_empty(merged)
