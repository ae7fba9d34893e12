"""Our own ModuleImagesConfigs as they are read. Each has one image, and is named after it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.efa.driver import kernels, kmm, recipe, signing
from efa_stack.efa.driver.images.state import ImageStatus
from efa_stack.efa.driver.source import KernelDriver

MODULE_LABEL = "efa-stack/ahead-of"
PREBUILD = "efa-stack/prebuild"
"""An annotation on those that the settings list. The others are for nodes that move."""
FOUND_SIGNED = "efa-stack/found-signed"
"""An annotation on one whose image KMM had signed for another, and the record of that goes with the other."""
SIGNS_AHEAD = "efa-stack/signs-ahead"
"""An annotation on the Module's Dockerfile. It makes a run look at ours though its settings list no prebuild."""


def node_with(kernel: str, architecture: str = "amd64") -> Node:
    """Return a node that does not exist yet."""
    return Node("", kernel=kernels.as_kmm_reads(kernel), architecture=architecture)


def image_id(driver: KernelDriver, node: Node) -> str:
    """A prebuilt image can have one name for all kernels, so the kernel counts too."""
    return objects.digest([kernels.as_kmm_reads(node.kernel), driver.image_on(node)], 8)


@frozen.dataclass
class Config:
    live: Json

    @classmethod
    def parse(cls, raw: Json) -> "Config | None":
        return cls(raw) if dig(raw, "spec", "images") else None

    @property
    def name(self) -> str:
        return str(self.live["metadata"]["name"])

    @property
    def entry(self) -> Json:
        entry: Json = self.live["spec"]["images"][0]
        return entry

    @property
    def image(self) -> str:
        return str(self.entry["image"])

    @property
    def node(self) -> Node:
        return node_with(self.entry["kernelVersion"], kmm.build_architecture(self.entry) or "amd64")

    @property
    def dockerfile_name(self) -> str | None:
        name: str | None = dig(self.entry, "build", "dockerfileConfigMap", "name")
        return name

    @property
    def states(self) -> dict[str, str]:
        return kmm.states_since(self.live["spec"].get(kmm.TRIGGER), self.live)

    @property
    def exists(self) -> bool:
        return self.states.get(self.image) == "Exists"

    @property
    def signs(self) -> bool:
        return "sign" in self.entry

    def has(self, annotation: str) -> bool:
        return annotation in dig(self.live, "metadata", "annotations", default={})

    def is_for(self, node: Node) -> bool:
        return bool(self.entry["kernelVersion"] == kernels.as_kmm_reads(node.kernel))

    def is_of(self, driver: KernelDriver) -> bool:
        return self.image == driver.image_on(self.node)


def signed_images(records: signing.Records, configs: Sequence[Config]) -> frozenset[str]:
    already_signed = {config.image for config in configs if config.has(FOUND_SIGNED)}
    return (records.signed | already_signed) - records.overwritten


@frozen.dataclass
class AheadSnapshot:
    """Before a run. It stays empty for a stack that builds nothing ahead."""

    configs: Sequence[Config] = ()
    unsigned: Sequence[Config] = ()
    """Those whose final tag holds a build without its signature, or soon may."""
    dockerfiles: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """The texts from which those build, by their ConfigMaps' names."""
    signed: frozenset[str] = frozenset()
    pushes_on_request: bool = True
    """From 2.5, KMM throws a build away unless the spec has `pushBuiltImage`
    (internal/buildsign/resource/common.go, 2.5)."""
    kernels_in_use: frozenset[str] = frozenset()
    """Those of the selected nodes. Read only for a prebuild."""
    without_toolkit: frozenset[str] = frozenset()
    """The kernels of the prebuilds that need a Driver Toolkit, and for which KMM can find none."""

    def config_for(self, driver: KernelDriver, node: Node) -> Config | None:
        return next((config for config in self.configs if config.is_for(node) and config.is_of(driver)), None)


@frozen.dataclass
class PrebuildStatus(ImageStatus):
    """What it inherits is read only while the image does not exist."""

    config: Config
    witness: Node | None = None
    """A node that runs the kernel. Read only while a build with the Driver Toolkit is due."""

    @property
    def pull_secret(self) -> str | None:
        name: str | None = dig(self.config.live, "spec", "imageRepoSecret", "name")
        return name

    @property
    def sets_off_a_load(self) -> bool:
        return False

    @property
    def remembers_failures(self) -> bool:
        return False

    def config_name(self, driver: KernelDriver) -> str:
        return self.config.name

    def builds_without_toolkit(self, driver: KernelDriver) -> bool:
        return recipe.TOOLKIT_ARGUMENT not in (self.dockerfile or "")

    def meanwhile(self, node: Node) -> str:
        return ""


@frozen.dataclass
class AheadStatus:
    """KMM's account of the images that we have asked for ahead of one Module."""

    module: Json | None
    features: kmm.Features
    images: Sequence[PrebuildStatus] = ()
    """The newest first."""
    signed: frozenset[str] = frozenset()
    overwritten: frozenset[str] = frozenset()
    """As in `signing.Records`."""
    partial: bool = False
    built_by_module: frozenset[str] = frozenset()
    """The images that the Module knows to exist. Read only if a prebuild has no config."""
