"""What is read from the cluster, as the pure modules receive it."""

from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, nfd
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.platform import Platform
from efa_stack.core.workloads import Workload
from efa_stack.efa import hardware, labels, neighbours

NODE_FEATURES = tuple(Api(f"{group}/v1alpha1", "NodeFeature", "nodefeatures") for group in nfd.GROUPS)
NODE_NAME_LABEL = "nfd.node.kubernetes.io/node-name"
_NOT_EC2_PROVIDERS = ("azure:", "gce:", "kind:", "openstack:", "vsphere:")
_NOT_EC2_COMPUTE_TYPES = ("fargate", "hybrid")


@frozen.dataclass
class FailedRead:
    what: str
    reason: str
    is_forbidden: bool = False
    remedy: str = ""


@frozen.dataclass
class Attached:
    """A count of the EFA devices on a node's PCI bus."""

    count: int
    device: str = ""
    """The newest of their PCI ids."""

    @classmethod
    def by_our_rule(cls, node: Node) -> "Attached | None":
        if not labels.RULE.has_scanned(node):
            return None
        return cls(labels.attached(node), node.labels.get(labels.DEVICE, ""))

    @classmethod
    def by_nfd(cls, node_feature: Json) -> "Attached | None":
        """Other programs publish NodeFeatures too, and a worker's PCI source can be off. Those list no device."""
        elements = dig(node_feature, "spec", "features", "instances", "pci.device", "elements", default=[])
        ids = [(dig(element, "attributes", "vendor"), dig(element, "attributes", "device")) for element in elements]
        efa = [device for vendor, device in ids if vendor == hardware.VENDOR and device in hardware.DEVICES]
        return cls(len(efa), max(efa, default="")) if ids else None


@frozen.dataclass
class PublishedCount:
    """The EFA devices in a node's ResourceSlices."""

    listed: int
    usable: int


@frozen.dataclass
class CountedNode:
    """A node, and what its kubelet counts."""

    node: Node
    registered: int = 0
    """The EFA devices that a plugin has told the kubelet of, the unhealthy ones included."""
    provider_id: str = ""

    @property
    def is_of_unknown_kind(self) -> bool:
        """It may be an EC2 instance, and its type does not tell whether it can have EFA."""
        compute_type = self.node.labels.get(labels.EKS_COMPUTE_TYPE)
        is_elsewhere = self.provider_id.startswith(_NOT_EC2_PROVIDERS) or compute_type in _NOT_EC2_COMPUTE_TYPES
        return not is_elsewhere and hardware.is_of_unknown_kind(self.node)

    @classmethod
    def parse(cls, raw: Json) -> "CountedNode":
        capacity = neighbours.offers(Node("", allocatable=dig(raw, "status", "capacity", default={})))
        return cls(Node.parse(raw), max(capacity.values(), default=0), dig(raw, "spec", "providerID", default=""))


@frozen.dataclass
class Survey:
    """None stands for what could not be read, and `unread` says why."""

    platform: Platform
    nodes: Sequence[CountedNode] | None
    daemon_sets: Sequence[Json] | None
    """Those that run an EFA device plugin or the DRA driver."""
    workloads: Mapping[str, Workload]
    """Their pods, by the DaemonSet's path. One whose pods could not be read is absent."""
    leaking_gpu_plugins: Sequence[Json]
    published: Mapping[str, PublishedCount] | None
    device_classes: Sequence[Json] | None
    """Read only if a node publishes EFA devices."""
    modules: Sequence[Json] | None
    """KMM's Modules that load `efa`."""
    operators: Sequence[str]
    """The names of ocp-efa-operator's EfaDrivers."""
    scanned: Mapping[str, Attached]
    """What NFD's workers have found, on the nodes for which nothing else tells."""
    unread: Sequence[FailedRead]
