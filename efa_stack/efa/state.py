"""What is read from the cluster, as the pure modules receive it."""

import dataclasses
from collections.abc import Sequence

from efa_stack.core import frozen, pools
from efa_stack.core.nfd import WORKING, NfdInstallation
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem
from efa_stack.core.workloads import Workload
from efa_stack.efa import tuning
from efa_stack.efa.driver.state import DriverSnapshot, KmmStatus
from efa_stack.efa.neighbours import Neighbours

EFA_DRIVERS = Api("efa.fms.io/v1alpha1", "EfaDriver", "efadrivers", namespaced=False)


@frozen.dataclass
class Snapshot:
    """The cluster before a run."""

    platform: Platform
    nfd: NfdInstallation
    driver: DriverSnapshot = dataclasses.field(default_factory=DriverSnapshot)
    daemon_set: Json | None = None
    """Like the Module and the MachineConfig, it is None unless it is ours."""
    operators: Sequence[str] = ()
    """The names of ocp-efa-operator's EfaDrivers."""
    has_foreign_plugin: bool = False
    """A DaemonSet of our name is not ours. The preflight refuses that in words of its own."""
    may_list_slices: bool = True
    device_class: Json | None = None
    """Ours or not. It is read only if the settings ask for DRA."""
    machines: tuning.Machines = dataclasses.field(default_factory=tuning.Machines)


@frozen.dataclass
class NodesBefore:
    """The nodes before a run that changes the plugin."""

    plugin: Workload
    nodes: Sequence[Node] = ()
    """Those labelled as having EFA, selected or not."""
    unscanned: Sequence[Node] = ()
    """The selected ones that NFD has not held against our rule. Before the first run, that is all."""


@frozen.dataclass
class Observation:
    """The cluster after a run, or now."""

    nodes: Sequence[Node]
    """Those labelled as having EFA."""
    plugin: Workload
    driver: KmmStatus | None = None
    capable: Sequence[Node] = ()
    """Selected nodes without that label whose type can have EFA: all that are unscanned, and the usual types."""
    unscanned: Sequence[Node] = ()
    """A sample of the other selected workers that lack the current scan label."""
    nfd: NfdInstallation = WORKING
    neighbours: Neighbours = dataclasses.field(default_factory=Neighbours)
    rollouts: Sequence[pools.PoolProgress] = ()
    dra_drift: Problem | None = None
    """Why no claim can count on any node that runs dranet."""
    holders: Sequence[Pod] | None = None
    """Read only for `efa-stack status`."""
