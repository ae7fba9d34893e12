"""Kernel Module Management as we read it: its features, and what a Module means for a node."""

import dataclasses
import re
from collections.abc import Mapping

from efa_stack.core import nodes
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json, dig
from efa_stack.efa.driver import kernels

_API_VERSION = "kmm.sigs.x-k8s.io/v1beta1"
MODULES = Api(_API_VERSION, "Module", "modules")
NODE_CONFIGS = Api(_API_VERSION, "NodeModulesConfig", "nodemodulesconfigs", namespaced=False)
IMAGE_CONFIGS = Api(_API_VERSION, "ModuleImagesConfig", "moduleimagesconfigs")
BUILDS = Api("build.openshift.io/v1", "Build", "builds")
MODULE_CRD = "modules.kmm.sigs.x-k8s.io"
MODULE_LABEL = "kmm.node.kubernetes.io/module.name"
TRIGGER = "imageRebuildTriggerGeneration"


@dataclasses.dataclass(frozen=True)
class Features:
    """Every release has the same apiVersion, so the installed schema is the only way to tell them apart."""

    in_tree_list: bool = True
    """From 2.1."""
    tolerations: bool = True
    """From 2.3."""
    image_states: bool = True
    """From 2.4."""
    rebuild_trigger: bool = True
    """From 2.6."""

    @classmethod
    def parse(cls, crd: Json, *, image_states: bool) -> "Features":
        version = next(version for version in crd["spec"]["versions"] if version["name"] == "v1beta1")
        spec = dig(version, "schema", "openAPIV3Schema", "properties", "spec", "properties", default={})
        container = dig(spec, "moduleLoader", "properties", "container", "properties", default={})
        return cls("inTreeModulesToRemove" in container, "tolerations" in spec, image_states, TRIGGER in spec)


@dataclasses.dataclass(frozen=True)
class Load:
    """What KMM loads on a node. It reloads the driver when any of this changes."""

    kernel: str
    image: str
    removes: tuple[str, ...]
    modprobe: Json
    pull_policy: str = "IfNotPresent"

    @classmethod
    def parse(cls, config: Json) -> "Load":
        removes = config.get("inTreeModulesToRemove") or filter(None, [config.get("inTreeModuleToRemove")])
        modprobe = {"dirName": "/opt", **config["modprobe"]}
        policy = config.get("imagePullPolicy") or "IfNotPresent"
        return cls(config["kernelVersion"], config["containerImage"], tuple(removes), modprobe, policy)


@dataclasses.dataclass(frozen=True)
class NodeDriver:
    """One Module's entries in a node's NodeModulesConfig."""

    wanted: Load | None = None
    loaded: Load | None = None
    boot_id: str = ""

    @classmethod
    def parse(cls, raw: Json, namespace: str, name: str) -> "NodeDriver":
        def entry(section: str) -> Json:
            entries = dig(raw, section, "modules", default=[])
            return next((item for item in entries if (item["namespace"], item["name"]) == (namespace, name)), {})

        wanted, loaded = entry("spec").get("config"), entry("status")
        return cls(
            Load.parse(wanted) if wanted else None,
            Load.parse(loaded["config"]) if loaded.get("config") else None,
            loaded.get("bootId", ""),
        )

    def on(self, node: Node) -> Load | None:
        """Return what the node runs now. KMM's status outlives a reboot."""
        rebooted = bool(self.boot_id and node.boot_id) and self.boot_id != node.boot_id
        stale = rebooted or (self.loaded and self.loaded.kernel != kernels.as_kmm_reads(node.kernel))
        return None if stale else self.loaded


@dataclasses.dataclass(frozen=True)
class Build:
    """An OpenShift Build or an upstream build pod."""

    name: str
    image: str
    phase: str
    message: str = ""

    @property
    def failed(self) -> bool:
        return self.phase in ("Failed", "Error", "Cancelled")

    @classmethod
    def from_build(cls, raw: Json) -> "Build":
        status = dig(raw, "status", default={})
        image = dig(raw, "spec", "output", "to", "name", default="")
        message = status.get("logSnippet") or status.get("message", "")
        return cls(f"build/{raw['metadata']['name']}", image, status.get("phase", "New"), message)

    @classmethod
    def from_pod(cls, raw: Json) -> "Build | None":
        arguments = " ".join(raw["spec"]["containers"][0].get("args", []))
        if not (destination := re.search(r"--destination[= ](\S+)", arguments)):
            return None
        return cls(f"pod/{raw['metadata']['name']}", destination[1], dig(raw, "status", "phase", default="Pending"))


def mappings(spec: Json | None) -> list[Json]:
    found: list[Json] = dig(spec, "moduleLoader", "container", "kernelMappings", default=[])
    return found


def mapping_for(spec: Json, node: Node) -> Json | None:
    kernel = kernels.as_kmm_reads(node.kernel)
    for mapping in mappings(spec):
        if mapping.get("literal") == kernel or ("regexp" in mapping and re.search(mapping["regexp"], kernel)):
            return mapping
    return None


def build_architecture(mapping: Json) -> str | None:
    selector: Mapping[str, str] = dig(mapping, "build", "selector", default={})
    return selector.get(nodes.ARCHITECTURE)


def build_argument(mapping: Json | None, name: str) -> str:
    arguments = dig(mapping, "build", "buildArgs", default=[])
    return next((str(argument["value"]) for argument in arguments if argument["name"] == name), "")


def image_for(template: str, node: Node) -> str:
    return re.sub(r"\$\{?KERNEL_(FULL_)?VERSION\}?", kernels.in_image_name(node.kernel), template)


def instructions(module: Json | None) -> object:
    """Return all that decides what a Module loads where. Two that agree in it are the same to every node."""
    spec = dig(module, "spec", default={})
    container = dig(spec, "moduleLoader", "container", default={}) | {"kernelVersion": ""}
    loads = [(each.get("regexp"), each.get("literal"), Load.parse(container | each)) for each in mappings(spec)]
    return spec.get("selector"), spec.get("tolerations"), spec.get(TRIGGER), loads


def load_for(spec: Json | None, node: Node) -> Load | None:
    """Return what a Module's spec makes KMM load on a node, or None if it leaves the node without."""
    if spec is None or not node.has(spec["selector"]) or node.untolerated(spec.get("tolerations", [])):
        return None
    if (mapping := mapping_for(spec, node)) is None:
        return None
    container = spec["moduleLoader"]["container"]
    image = image_for(mapping.get("containerImage") or container.get("containerImage", ""), node)
    return Load.parse(
        container | mapping | {"containerImage": image, "kernelVersion": kernels.as_kmm_reads(node.kernel)}
    )
