"""Kernel Module Management as we read it: its features, and what a Module means for a node."""

import dataclasses
import re
from collections.abc import Mapping

from efa_stack.core import frozen, nodes, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json, dig
from efa_stack.efa.driver import kernels

QUOTAS = Api("v1", "ResourceQuota", "resourcequotas")
BUILDS = Api("build.openshift.io/v1", "Build", "builds")
MODULE_LABEL = "kmm.node.kubernetes.io/module.name"
TRIGGER = "imageRebuildTriggerGeneration"
_KERNEL_VARIABLE = re.compile(r"\$\{?KERNEL_(?:FULL_)?VERSION\}?")


@frozen.dataclass
class Features:
    """Every release has the same apiVersion, so the installed schema is the only way to tell them apart.

    See api/v1beta1 on each release's branch of rh-ecosystem-edge/kernel-module-management.
    """

    in_tree_list: bool = True
    """From 2.1 (module_types.go)."""
    tolerations: bool = True
    """From 2.3. Before, any NoSchedule taint rules a node out (internal/node/node.go, 2.2)."""
    image_states: bool = True
    """From 2.4 (moduleimagesconfig_types.go)."""
    rebuild_trigger: bool = True
    """From 2.6. A new value drops the records of builds (internal/controllers/mic_reconciler.go, 2.6)."""
    signs_in_place: bool = True
    """From 2.7, the release that added `dra`: a build goes to the final tag before it is signed
    (internal/buildsign/resource/common.go, 2.7)."""

    @classmethod
    def parse(cls, crd: Json, *, image_states: bool) -> "Features":
        spec = spec_fields(crd)
        container = dig(spec, "moduleLoader", "properties", "container", "properties", default={})
        return cls(
            "inTreeModulesToRemove" in container, "tolerations" in spec, image_states, TRIGGER in spec, "dra" in spec
        )


def spec_fields(crd: Json) -> Json:
    version = next(version for version in crd["spec"]["versions"] if version["name"] == "v1beta1")
    fields: Json = dig(version, "schema", "openAPIV3Schema", "properties", "spec", "properties", default={})
    return fields


@frozen.dataclass
class Load:
    """What KMM loads on a node. It reloads the driver at any difference (nmc_reconciler.go, 2.7: DeepEqual)."""

    kernel: str
    image: str
    removes: tuple[str, ...]
    modprobe: Json
    pull_policy: str | None = ""
    """To KMM, none and IfNotPresent differ. None is the record of a KMM before 2.2, which ignores the policy
    (api/v1beta1/nodemodulesconfig_types.go, 2.1 and 2.2)."""
    insecure: bool = False

    @classmethod
    def parse(cls, config: Json) -> "Load":
        removes = config.get("inTreeModulesToRemove") or filter(None, [config.get("inTreeModuleToRemove")])
        return cls(
            kernel=config["kernelVersion"],
            image=config["containerImage"],
            removes=tuple(removes),
            modprobe={"dirName": "/opt", **objects.compact(config["modprobe"])},
            pull_policy=config.get("imagePullPolicy"),
            insecure=bool(config.get("insecurePull")),
        )

    @classmethod
    def asked_by(cls, container: Json, mapping: Json, kernel: str, image: str) -> "Load":
        merged = {"imagePullPolicy": ""} | container | mapping
        insecure = any(dig(merged, "registryTLS", default={}).values())
        return cls.parse(merged | {"kernelVersion": kernel, "containerImage": image, "insecurePull": insecure})

    def is_as(self, wanted: "Load | None") -> bool:
        """Tell whether KMM leaves this in place when it is asked for `wanted`."""
        if wanted and self.pull_policy is None:
            wanted = dataclasses.replace(wanted, pull_policy=None)
        return self == wanted


@frozen.dataclass
class NodeDriver:
    """One Module's entries in a node's NodeModulesConfig."""

    wanted: Load | None = None
    loaded: Load | None = None
    boot_id: str = ""
    """From 2.4 (api/v1beta1/nodemodulesconfig_types.go)."""
    loaded_at: float = 0
    """Before 2.4, in seconds of the node's clock."""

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
            objects.seconds_of(loaded.get("lastTransitionTime")),
        )

    def on(self, node: Node) -> Load | None:
        """Return what the node runs now. KMM's status outlives a reboot (nmc_reconciler.go, 2.7)."""
        rebooted = bool(self.boot_id and node.boot_id) and self.boot_id != node.boot_id
        stale = rebooted or (self.loaded and self.loaded.kernel != kernels.as_kmm_reads(node.kernel))
        return None if stale else self.loaded


def node_config(raw: Json) -> dict[tuple[str, str], NodeDriver]:
    """Return a node's entries by the namespace and name of each Module that its spec or status lists."""
    entries = [*dig(raw, "spec", "modules", default=[]), *dig(raw, "status", "modules", default=[])]
    modules = {(entry["namespace"], entry["name"]) for entry in entries}
    return {module: NodeDriver.parse(raw, *module) for module in modules}


def image_states(image_config: Json | None) -> dict[str, str]:
    return {entry["image"]: entry["status"] for entry in dig(image_config, "status", "imagesStates", default=[])}


def states_since(trigger: object, image_config: Json | None) -> dict[str, str]:
    """Until KMM has seen a new trigger, the states are those of the attempt before."""
    return image_states(image_config) if dig(image_config, "status", TRIGGER) == trigger else {}


def mappings(spec: Json | None) -> list[Json]:
    return list(dig(spec, "moduleLoader", "container", "kernelMappings", default=[]))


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
    return _KERNEL_VARIABLE.sub(kernels.in_image_name(node.kernel), template)


def mapped_image(spec: Json | None, node: Node) -> str | None:
    """Return the image that a Module has for the node's kernel, whether or not it selects the node."""
    mapping = mapping_for(spec or {}, node)
    return image_for(_template(dig(spec, "moduleLoader", "container"), mapping), node) if mapping else None


def toolkit_tag(node: Node) -> str | None:
    """KMM finds a kernel's Driver Toolkit through a node that runs it (kernel_dtk_reconciler.go, 2.7)."""
    tag = re.search(r"\d+\.\d+\.\d+-\d", node.os_image)
    return tag[0] if tag else None


def fits(template: str, name: str) -> bool:
    """Tell whether KMM makes this name of the template for some kernel."""
    return re.fullmatch(".+".join(map(re.escape, _KERNEL_VARIABLE.split(template))), name) is not None


def attempt(spec: Json | None) -> object:
    """Return what can end a failure to build or pull, and so set off the load that the failure held up."""
    return dig(spec, TRIGGER), dig(spec, "imageRepoSecret")


def builder_for(spec: Json | None, node: Node) -> str | None:
    """Return the architecture on which the node's image is built."""
    return build_architecture(mapping_for(spec or {}, node) or {})


def instructions(module: Json | None) -> object:
    """Return all that decides what a Module loads where. Two that agree in it are the same to every node."""
    spec = dig(module, "spec", default={})
    served = [(entry.get("regexp"), entry.get("literal"), build_architecture(entry)) for entry in mappings(spec)]
    return spec.get("selector"), spec.get("tolerations"), attempt(spec), served, loads(spec)


def loads(spec: Json | None) -> list[Load]:
    """Return what each of a Module's mappings loads, whatever the kernel."""
    container = dig(spec, "moduleLoader", "container", default={})
    return [Load.asked_by(container, mapping, "", _template(container, mapping)) for mapping in mappings(spec)]


def load_for(spec: Json | None, node: Node) -> Load | None:
    """Return what a Module's spec makes KMM load on a node, or None if it leaves the node without."""
    if spec is None or not targets(spec, node) or (mapping := mapping_for(spec, node)) is None:
        return None
    container = spec["moduleLoader"]["container"]
    image = image_for(_template(container, mapping), node)
    return Load.asked_by(container, mapping, kernels.as_kmm_reads(node.kernel), image)


def targets(spec: Json, node: Node) -> bool:
    return node.has(spec["selector"]) and not node.untolerated(spec.get("tolerations", []))


def _template(container: Json, mapping: Json) -> str:
    return str(mapping.get("containerImage") or container.get("containerImage", ""))
