"""What is read from the cluster, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import pools
from efa_stack.core.nfd import WORKING, Installation
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload
from efa_stack.efa import kmm, tuning
from efa_stack.efa.kernels import Series
from efa_stack.efa.kmm import Features

EFA_DRIVERS = Api("efa.fms.io/v1alpha1", "EfaDriver", "efadrivers", namespaced=False)


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """The cluster before a run."""

    platform: Platform
    nfd: Installation
    kmm: Features | None = None
    """None if KMM is not installed, or not used."""
    series: Sequence[Series] = ()
    """Those of the selected EFA nodes."""
    module: Json | None = None
    daemon_set: Json | None = None
    operators: Sequence[str] = ()
    """The names of ocp-efa-operator's EfaDrivers."""
    other_plugins: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """By selected node, the DaemonSet of another EFA plugin that runs there. Read only before the first run."""
    machines: tuning.Machines = dataclasses.field(default_factory=tuning.Machines)


@dataclasses.dataclass(frozen=True)
class Usage:
    """Who would notice a change of the driver."""

    drivers: Mapping[str, kmm.NodeDriver] = dataclasses.field(default_factory=dict)
    holders: Sequence[Pod] = ()
    unscanned: frozenset[str] = frozenset()
    """Selected nodes that have no label of ours yet, though a pod holds EFA devices there."""


@dataclasses.dataclass(frozen=True)
class Driver:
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


@dataclasses.dataclass(frozen=True)
class Observation:
    """The cluster after a run, or now."""

    nodes: Sequence[Node]
    """Those labelled as having EFA."""
    plugin: Workload
    driver: Driver | None = None
    capable: Sequence[Node] = ()
    """Selected nodes without that label whose instance type can have EFA."""
    unscanned: Sequence[Node] = ()
    """A sample of the other selected workers that lack the current scan label."""
    nfd: Installation = WORKING
    other_plugins: Mapping[str, str] = dataclasses.field(default_factory=dict)
    rollouts: Sequence[pools.Rollout] = ()
    holders: Sequence[Pod] | None = None
    """Read only for `efa-stack status`."""
