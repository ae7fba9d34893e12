"""Whether a group's exporter tells the truth about a node."""

from efa_stack.core import editions, pools
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.numa import kubelet
from efa_stack.numa.causes import NumaCause
from efa_stack.numa.groups import Group
from efa_stack.numa.state import Layout


def misfit(group: Group, node: Node, layout: Layout) -> Problem | None:
    """A custom pool's nodes keep the worker role, and so can be in a group whose kubelets differ from theirs."""
    pool = pools.pool_of(node, layout.pools)
    if not (pool and group.pool and group.kubelet):
        return None
    # Pools that take the same KubeletConfig finish at different times.
    if any(not involved.settled and not involved.paused for involved in (pool, group.pool)):
        return None
    running = layout.kubelet_of(pool)
    if running is None or running == group.kubelet:
        return None
    detail = (
        f"the nodes of pool {pool.name} run {kubelet.describe(running)}, "
        f"and group {group.name} publishes {kubelet.describe(group.kubelet)}"
    )
    remedy = f"Give that pool a group of its own: add `{{poolName: {pool.name}}}` to nodeGroups."
    if pool.name == group.name:
        remedy = f"Run `pulumi config set efa-stack:edition {editions.NEWEST}` and `pulumi up`."
    severity = Severity.NOTE if group.edition < editions.THIRD else Severity.FATAL
    return Problem(NumaCause.WRONG_POLICY, severity, detail, remedy, if_strict=Severity.FATAL)
