"""What is read from the cluster, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload
from efa_stack.fec.node_config import NodeConfig

OPERATOR = "sriov-fec-controller-manager"
POLICY_APIS = (
    Api("sriovfec.intel.com/v2", "SriovFecClusterConfig", "sriovfecclusterconfigs"),
    Api("sriovvrb.intel.com/v1", "SriovVrbClusterConfig", "sriovvrbclusterconfigs"),
)


@frozen.dataclass
class Inventory:
    """The nodes that have cards, and what their daemons report."""

    nodes: Sequence[Node] = ()
    """Those labelled as having a card, whether selected or not."""
    configs: Mapping[str, NodeConfig] = dataclasses.field(default_factory=dict)
    """By node. A config outlives its node."""
    single_node: bool = False
    """The whole cluster has one node."""

    @property
    def cardless(self) -> set[str]:
        """The labeler does not take its label off a node whose card has gone (v2.12.1, cmd/labeler/main.go)."""
        empty = {config.name for config in self.configs.values() if config.condition and not config.cards}
        return empty & {node.name for node in self.nodes}


@frozen.dataclass
class Upstream:
    """What there is of sriov-fec-operator."""

    namespaces: Sequence[str] = ()
    """Where its Deployment is."""
    policies: Sequence[str] = ()
    """Its policy objects in our namespace, as "Kind namespace/name"."""
    came_second: bool = False
    """It is installed, and some of the workloads are still this stack's."""


@frozen.dataclass
class Snapshot:
    """The cluster before a run."""

    platform: Platform
    inventory: Inventory = dataclasses.field(default_factory=Inventory)
    upstream: Upstream = dataclasses.field(default_factory=Upstream)
    foreign_crd: Json | None = None
    """The node config's CRD, if someone else made it."""
    daemon_sets: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """Ours, by name."""
    config_namespaces: Sequence[str] | None = ()
    """The other namespaces that have node configs. None if the user may not look there."""

    @property
    def other_use_of_the_crd(self) -> str:
        """Return why our CRD must outlive our daemon, if it must. Every node config would go with it."""
        if self.upstream.namespaces:
            return f"sriov-fec-operator in {text.some(self.upstream.namespaces)} relies on it"
        if self.config_namespaces is None:
            return "this user may not look for node configs in other namespaces"
        return f"there are node configs in {text.some(self.config_namespaces)} too" if self.config_namespaces else ""


@frozen.dataclass
class Observation:
    """The cluster during or after a run, or now."""

    inventory: Inventory
    labeler: Workload
    daemon: Workload
    plugin: Workload
    unlabelled: Sequence[Node] = ()
    """The other nodes that the labeler is meant for."""
    upstream: Upstream = dataclasses.field(default_factory=Upstream)
    holders: Sequence[Pod] | None = None
    """Read only for `efa-stack status`."""
