"""What is read from the cluster, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Release
from efa_stack.core.pools import MachinePool
from efa_stack.core.workloads import Workload
from efa_stack.numa import kubelet
from efa_stack.numa.rendered import Rendered
from efa_stack.numa.topology import Topology

OPERATORS = Api("nodetopology.openshift.io/v1", "NUMAResourcesOperator", "numaresourcesoperators", namespaced=False)


@frozen.dataclass
class Layout:
    """How the cluster groups its nodes."""

    release: Release | None = None
    """None on plain Kubernetes and MicroShift."""
    has_sccs: bool = False
    pools: Sequence[MachinePool] = ()
    kubelets: Sequence[kubelet.KubeletConfig] = ()
    rendered: Mapping[str, Rendered] = dataclasses.field(default_factory=dict)
    """By pool, what its nodes run. It changes when the last of them has been updated."""

    def kubelet_of(self, pool: MachinePool) -> Mapping[str, str] | None:
        return self.rendered.get(pool.name, Rendered()).kubelet


@frozen.dataclass
class Publishers:
    """The other programs that write NodeResourceTopologies."""

    operators: Sequence[str] = ()
    """The names of the NUMAResourcesOperators."""
    exporters: Sequence[str] = ()
    nfd_updaters: Mapping[str, Sequence[str]] = dataclasses.field(default_factory=dict)
    """By DaemonSet of NFD's topology updater, the selected nodes where it runs."""


@frozen.dataclass
class Snapshot:
    """The cluster before a run."""

    layout: Layout
    crd: Json | None = None
    owns_crd: bool = False
    exporters: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """Our DaemonSets, by pool."""
    policies: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """Our MachineConfigs, by pool."""
    others: Publishers = dataclasses.field(default_factory=Publishers)
    foreign_topologies: Sequence[str] = ()
    """Those that no exporter has written. They are read only if the CRD is ours."""

    @property
    def daemon_sets(self) -> dict[str, Json]:
        return {live["metadata"]["name"]: live for live in self.exporters.values()}

    @property
    def other_use_of_the_crd(self) -> str:
        """Return why the CRD must outlive our exporters, if it must. Its objects would go with it."""
        if publishers := [*self.others.operators, *self.others.exporters, *self.others.nfd_updaters]:
            return f"topologies are also published by {text.some(publishers)}"
        if self.foreign_topologies:
            return f"another program has written the topologies of {text.some(self.foreign_topologies)}"
        return ""


@frozen.dataclass
class Observation:
    """The cluster after a run, or now."""

    layout: Layout
    nodes: Sequence[Node]
    """Those that a group selects."""
    exporters: Mapping[str, Workload]
    """By pool, also of groups that were dropped and that no run has deleted yet."""
    published: Mapping[str, Topology] = dataclasses.field(default_factory=dict)
    """By node."""
    policies: frozenset[str] = frozenset()
    """The pools that have a MachineConfig of ours with the SELinux policy in it."""
    rolled_out: frozenset[str] = frozenset()
    """The pools whose nodes run one."""
    leaving_policy: Sequence[MachinePool] = ()
    """The pools that are rebooting out of the SELinux policy."""
    incoming: Mapping[str, Rendered] = dataclasses.field(default_factory=dict)
    """By pool, the config that its nodes are moving to."""
    others: Publishers = dataclasses.field(default_factory=Publishers)
