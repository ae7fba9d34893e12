"""A node's move from a dropped group to another. The old pod keeps the new one out until the run has passed."""

from efa_stack.core import placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Severity
from efa_stack.core.workloads import Workload
from efa_stack.numa.causes import NumaCause


def problem(holder: Workload, successor: Json | None, node: Node) -> Problem | None:
    """The old pod is judged in the new one's place, if it can stand for it."""
    if holder.pods[node.name].ready and _image(holder.daemon_set) == _image(successor):
        return None
    detail = (
        f"DaemonSet {holder.namespace}/{holder.name} of a dropped group holds the node, "
        "and does not show that the new pod will work"
    )
    remedy = f"Run `kubectl -n {holder.namespace} delete daemonset {holder.name}`, then `pulumi up` again."
    return Problem(NumaCause.HELD_BY_DROPPED_GROUP, Severity.FATAL, detail, remedy)


def _image(daemon_set: Json | None) -> str:
    return str(placement.pod_spec(daemon_set)["containers"][0]["image"])
