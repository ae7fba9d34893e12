"""What is read from the cluster, as the pure modules receive it."""

import math
from collections.abc import Sequence

from efa_stack.core import frozen, marks, nfd
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.platform import Platform
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload
from efa_stack.prerequisites.olm import Operator

INSTANCES = Api("nfd.openshift.io/v1", "NodeFeatureDiscovery", "nodefeaturediscoveries")
RULES = tuple(Api(f"{group}/v1alpha1", nfd.RULE_KIND, "nodefeaturerules") for group in nfd.GROUPS)


@frozen.dataclass
class NfdState:
    workers: Sequence[Json] = ()
    """Every DaemonSet that runs nfd-worker. The first is the one that is judged."""
    master: Json | None = None
    """The Deployment beside that worker, or any if there is no worker."""
    takes_rules: bool = False
    """Whether the cluster serves NodeFeatureRules. Read only if there is a worker."""
    operator: Operator | None = None
    """None off OpenShift."""
    instance: Json | None = None
    """The NodeFeatureDiscovery in the operator's namespace."""
    has_only_labels: bool = False
    """Someone else's NFD has labelled nodes, and no workload shows whether it still runs."""
    unlabelled: Sequence[Node] = ()
    """A sample of the Ready nodes that have no label of NFD's. Read only for an NFD of ours."""
    worker_pods: Workload | None = None
    """Like the master's pods, they are read only while something is amiss."""
    master_pods: Sequence[Pod] = ()

    @property
    def worker(self) -> Json | None:
        return next(iter(self.workers), None)

    @property
    def is_ours(self) -> bool:
        """Whether efa-stack has configured it, in whichever stack."""
        return any(marks.owner_of(obj) for obj in (self.worker, self.instance) if obj)


@frozen.dataclass
class Snapshot:
    platform: Platform
    nfd: NfdState | None = None
    """None if it is not needed."""
    kmm: Operator | None = None
    """None if it is not needed, and off OpenShift."""
    read_at: float = math.inf
