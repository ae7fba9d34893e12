"""What is read from the cluster, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen
from efa_stack.core.nfd import WORKING, NfdInstallation
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Release
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload

PROXIES = Api("config.openshift.io/v1", "Proxy", "proxies", namespaced=False)
OPERATOR_GROUP = "nvidia.com"
OPERATOR_KINDS = {"ClusterPolicy": "clusterpolicies", "NVIDIADriver": "nvidiadrivers", "GPUCluster": "gpuclusters"}
OPERATOR = "gpu-operator"


@frozen.dataclass
class Snapshot:
    """The cluster before a run."""

    nfd: NfdInstallation
    nodes: Sequence[Node] = ()
    """Every GPU node, selected or not."""
    daemon_sets: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """Ours, by name."""
    other_daemon_sets: Sequence[Json] = ()
    operator_objects: Sequence[str] = ()
    """The custom resources through which NVIDIA's operator manages the cluster."""
    operator_deployments: Sequence[str] = ()
    release: Release | None = None
    toolkit_images: Mapping[str, str] | None = None
    """By RHCOS version. None if there is no such imagestream, or it is not used."""
    proxy: Json | None = None
    suspected: Sequence[Node] = ()
    """Until our rule exists, the other nodes that seem to have GPUs. NFD's own label for them is optional."""
    has_system_rule: bool = False
    other_runtime_class: Json | None = None
    """The one named `nvidia`, if it exists and is not ours."""

    @property
    def candidates(self) -> list[Node]:
        return [*self.nodes, *self.suspected]


@frozen.dataclass
class Observation:
    """The cluster after a run, or now."""

    nodes: Sequence[Node]
    """Every GPU node, selected or not."""
    workloads: Mapping[str, Workload]
    """Ours by name, including those that the run is about to delete."""
    unscanned: Sequence[Node] = ()
    """The other selected workers that lack the current scan label."""
    nfd: NfdInstallation = WORKING
    operator_objects: Sequence[str] = ()
    holders: Sequence[Pod] | None = None
    """Read only for `efa-stack status`, and when a driver manager cannot clear its node."""
    specs: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """Our pods' tolerations and pull secrets, by name. Read only if they may differ from their DaemonSet's."""
