"""What is read of KMM, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa.driver import kmm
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

    def has_loaded(self, driver: KernelDriver, node: Node) -> bool:
        """KMM's counters and its ready label stay as they are through a change, so the loaded config is compared."""
        loaded = self.nodes.get(node.name, kmm.NodeDriver()).on(node)
        return (
            loaded is not None
            and loaded.image == driver.image_on(node)
            and loaded == kmm.load_for(dig(self.module, "spec"), node)
            and driver.ready_label in node.labels
        )
