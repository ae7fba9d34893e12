"""What is read from the cluster, as the pure modules receive it."""

import dataclasses
from collections.abc import Sequence

from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api
from efa_stack.core.platform import Platform
from efa_stack.core.workloads import Workload

ATTACHMENTS = Api("k8s.cni.cncf.io/v1", "NetworkAttachmentDefinition", "network-attachment-definitions")
OPERATOR_CONFIGS = Api("config.openshift.io/v1", "DpuOperatorConfig", "dpuoperatorconfigs")


@dataclasses.dataclass(frozen=True)
class Snapshot:
    """The cluster before a run."""

    platform: Platform
    has_multus: bool = True
    has_cluster_version: bool = False
    """True on OpenShift, and not on MicroShift."""
    operators: Sequence[str] = ()
    """The names of dpu-operator's DpuOperatorConfigs."""


@dataclasses.dataclass(frozen=True)
class Observation:
    """The cluster after a run, or now."""

    nodes: Sequence[Node]
    """The selected ones."""
    daemon: Workload
    plugin: Workload | None = None
    """None in mode `dpu`."""
    lacks_attachment: bool = False
    operators: Sequence[str] = ()
