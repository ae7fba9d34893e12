"""A node's move from a dropped group to another. The old pod keeps the new one out until the run has passed."""

from collections.abc import Sequence

from efa_stack.core import placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.core.workloads import Workload
from efa_stack.numa.causes import NumaCause
from efa_stack.numa.groups import Group
from efa_stack.numa.state import Observation


def holder(groups: Sequence[Group], observed: Observation, node: Node) -> Workload | None:
    """Return the dropped group's DaemonSet that has a pod on the node."""
    wanted = {group.name for group in groups}
    dropped = (workload for pool, workload in observed.exporters.items() if pool not in wanted)
    return next((workload for workload in dropped if node.name in workload.pods), None)


def describe(workload: Workload) -> str:
    return f"DaemonSet {workload.namespace}/{workload.name}"


def problem(old: Workload, successor: Json | None, node: Node) -> Problem | None:
    """The old pod is judged in the new one's place, if it can stand for it."""
    if old.pods[node.name].ready and _image(old.daemon_set) == _image(successor):
        return None
    detail = f"{describe(old)} of a dropped group holds the node, and does not show that the new pod will work"
    remedy = f"Run `kubectl -n {old.namespace} delete daemonset {old.name}`, then `pulumi up` again."
    return Problem(NumaCause.HELD_BY_DROPPED_GROUP, Severity.FATAL, detail, remedy)


def _image(daemon_set: Json | None) -> str:
    return str(placement.pod_spec(daemon_set)["containers"][0]["image"])
