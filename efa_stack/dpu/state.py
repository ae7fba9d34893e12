"""What is read from the cluster, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, sriov
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.platform import Platform
from efa_stack.core.workloads import Workload

ATTACHMENTS = Api("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions")
OPERATOR_CONFIGS = Api("config.openshift.io/v1", "DpuOperatorConfig", "dpuoperatorconfigs")
FORMER_RESOURCES = "efa-stack/former-resources"
"""An annotation of the plugin's ConfigMap. Jobs, and the pods that a roll has not reached, outlive a resource name."""


@frozen.dataclass
class Snapshot:
    """The cluster before a run."""

    platform: Platform
    has_multus: bool = True
    has_cluster_version: bool = False
    """True on OpenShift, and not on MicroShift."""
    operators: Sequence[str] = ()
    """The names of dpu-operator's DpuOperatorConfigs."""
    daemon_sets: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """Ours, by name."""
    plugin_config: Json | None = None
    """None unless it is ours."""

    @property
    def plugin_resource(self) -> str | None:
        name = sriov.first_pool(self.plugin_config).get("resourceName")
        return f"{sriov.PREFIX}/{name}" if name else None

    @property
    def offered_resources(self) -> set[str]:
        """Every name under which our plugin has offered the VFs."""
        former = dig(self.plugin_config, "metadata", "annotations", FORMER_RESOURCES, default="").split(",")
        return set(filter(None, [self.plugin_resource, *former]))


@frozen.dataclass
class Observation:
    """The cluster after a run, or now."""

    nodes: Sequence[Node]
    """The selected ones."""
    daemon: Workload
    plugin: Workload | None = None
    """None in mode `dpu`."""
    lacks_attachment: bool = False
    operators: Sequence[str] = ()
