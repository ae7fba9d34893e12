"""What is read of KMM, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa.driver import installers, kmm, recipe
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.driver.source import KernelDriver


@dataclasses.dataclass(frozen=True)
class DriverSnapshot:
    """KMM before a run."""

    features: kmm.Features | None = None
    """None if KMM is not installed, or not used."""
    series: Sequence[Series] = ()
    """Those of the selected EFA nodes."""
    module: Json | None = None


@dataclasses.dataclass(frozen=True)
class Usage:
    """Who would notice a change of the driver."""

    drivers: Mapping[str, kmm.NodeDriver] = dataclasses.field(default_factory=dict)
    unscanned: frozenset[str] = frozenset()
    """Selected nodes that have no label of ours yet, though a pod holds EFA devices there."""


@dataclasses.dataclass(frozen=True)
class KmmStatus:
    """KMM's account of our Module. All from `image_states` on is read only while some node lacks the driver."""

    module: Json | None
    nodes: Mapping[str, kmm.NodeDriver] = dataclasses.field(default_factory=dict)
    features: kmm.Features = dataclasses.field(default_factory=kmm.Features)
    image_states: Mapping[str, str] = dataclasses.field(default_factory=dict)
    builds: Sequence[kmm.Build] = ()
    pods: Sequence[Pod] = ()
    """KMM's worker and pull pods."""
    toolkit_tags: frozenset[str] = frozenset()
    unbuildable: frozenset[str] = frozenset()
    """The architectures that have no node for a build to run on."""
    partial: bool = False
    """The settings lack their secret values, so the live Module is the only account of what is wanted."""

    def wanted_image(self, driver: KernelDriver, node: Node) -> str:
        load = kmm.load_for(dig(self.module, "spec"), node) if self.partial else None
        return load.image if load else driver.image_on(node)

    def version_in(self, driver: KernelDriver, image: str, node: Node) -> installers.Version | None:
        """Return the version of the driver in one of the node's images, where the settings or the Module tell it."""
        spec = dig(self.module, "spec")
        load = kmm.load_for(spec, node)
        if version := driver.versions_by_digest.get(image.rpartition("-")[2]):
            return version
        if load and load.image == image:
            return installers.driver_with_checksum(
                kmm.build_argument(kmm.mapping_for(spec, node), recipe.INSTALLER_SHA256)
            )
        return None

    def has_loaded(self, driver: KernelDriver, node: Node) -> bool:
        """KMM's counters and its ready label stay as they are through a change, so the loaded config is compared."""
        loaded = self.nodes.get(node.name, kmm.NodeDriver()).on(node)
        return (
            loaded is not None
            and loaded.image == self.wanted_image(driver, node)
            and loaded == kmm.load_for(dig(self.module, "spec"), node)
            and driver.ready_label in node.labels
        )
