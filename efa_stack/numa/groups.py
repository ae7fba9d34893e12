"""Node groups resolved against the cluster: one exporter for each pool that they choose."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import editions, errors, frozen, nodes, objects, pools, text
from efa_stack.core.objects import Json, dig
from efa_stack.core.pools import MachinePool
from efa_stack.numa import kubelet, selinux
from efa_stack.numa.selinux import SelinuxType
from efa_stack.numa.settings import KEY, MAX_POOL_NAME, SELINUX_POLICY, Kubelet, NodeGroup, NumaSettings
from efa_stack.numa.state import Layout

_OPPOSITE = {"In": "NotIn", "NotIn": "In", "Exists": "DoesNotExist", "DoesNotExist": "Exists"}


@frozen.dataclass
class Group:
    name: str
    """The pool's."""
    index: int
    """The position of `entry` in `nodeGroups`."""
    entry: NodeGroup
    selector: Json
    """A LabelSelector for its nodes."""
    kubelet: Mapping[str, str] | None
    """The policy and scope to publish. None: the exporter reads them from the node."""
    pool: MachinePool | None = None
    selinux_type: SelinuxType = SelinuxType.BUILT_IN
    disagreement: str = ""
    edition: int = editions.NEWEST

    @property
    def paused(self) -> bool:
        return self.pool is not None and self.pool.paused

    def selects(self, node: nodes.Node) -> bool:
        return nodes.selects(self.selector, node.labels)


def resolve(settings: NumaSettings, layout: Layout, edition: int = editions.NEWEST) -> list[Group]:
    """Return the groups in the order of the settings, or refuse with every fault."""
    faults: list[errors.Fault] = []
    by_pool: dict[str, Group] = {}
    for index, entry in enumerate(settings.node_groups):
        with errors.collect(faults):
            for group in _groups_of(index, entry, layout, edition):
                if (first := by_pool.setdefault(group.name, group)) is not group:
                    what = f"chooses pool {group.name}, and so does group {first.index}"
                    raise _refusal(index, what, "A pool can be in one group only.")
    errors.refuse(faults)
    chosen = [dataclasses.replace(group, edition=edition) for group in by_pool.values()]
    return [_without_other_pools(group, chosen) for group in chosen]


def _groups_of(index: int, entry: NodeGroup, layout: Layout, edition: int) -> list[Group]:
    if layout.release is None:
        return [_plain(index, entry)]
    if layout.release.hosted:
        return [_hosted(index, entry, layout, edition)]
    return list(_pooled(index, entry, layout, edition))


def _refusal(index: int, what: str, remedy: str) -> errors.Refusal:
    return errors.Refusal(errors.Fault(f"{KEY}.nodeGroups[{index}]", what, remedy))


def _plain(index: int, entry: NodeGroup) -> Group:
    if entry.node_selector is None:
        remedy = "Choose its nodes with nodeSelector; `{}` is every node. poolName then only names the group."
        raise _refusal(index, "has no nodeSelector, and this cluster has no pools: it is not OpenShift", remedy)
    if entry.asks_for_custom_policy:
        raise _refusal(index, "asks for the custom SELinux policy, which needs OpenShift", f"Remove {SELINUX_POLICY}.")
    stated = entry.kubelet or Kubelet()
    values = None
    if stated.topology_manager_policy:
        values = kubelet.DEFAULTS | stated.model_dump(exclude_none=True)
    name = entry.pool_name or f"nodes-{objects.digest(entry.node_selector, 6)}"
    return Group(name, index, entry, {"matchLabels": entry.node_selector}, values)


def _hosted(index: int, entry: NodeGroup, layout: Layout, edition: int) -> Group:
    selinux_type = _selinux_type(index, entry, layout)
    if not entry.pool_name:
        what = "has a machineConfigPoolSelector, and a hosted control plane has no MachineConfigPools"
        raise _refusal(index, what, "Name a NodePool with poolName.")
    if selinux_type is SelinuxType.CUSTOM:
        what = "needs the custom SELinux policy, which cannot be installed from a hosted cluster"
        raise _refusal(index, what, f"Use OpenShift 4.18 or later, without the annotation {SELINUX_POLICY}.")
    labels = {kubelet.NODE_POOL: entry.pool_name}
    values, disagreement = _kubelet(layout, labels, None, edition)
    return Group(entry.pool_name, index, entry, {"matchLabels": labels}, values, disagreement=disagreement)


def _pooled(index: int, entry: NodeGroup, layout: Layout, edition: int) -> Iterator[Group]:
    selinux_type = _selinux_type(index, entry, layout)
    selector = entry.machine_config_pool_selector.manifest() if entry.machine_config_pool_selector else None
    matched = [pool for pool in layout.pools if pool.name == entry.pool_name or nodes.selects(selector, pool.labels)]
    if not matched:
        what = f"there is no MachineConfigPool {entry.pool_name}" if entry.pool_name else "matches no MachineConfigPool"
        known = text.some((pool.name for pool in layout.pools), 20)
        raise _refusal(index, what, f"The pools are {known}." if known else "This cluster has none.")
    for pool in sorted(matched, key=lambda pool: pool.name):
        if len(pool.name) > MAX_POOL_NAME:
            raise _refusal(index, f"the name of pool {pool.name} does not fit a label", "Leave that pool out.")
        if not (node_selector := objects.compact(pool.node_selector or {})):
            raise _refusal(index, f"pool {pool.name} has no nodeSelector", "Give it one, or leave it out.")
        if selinux_type is SelinuxType.CUSTOM and not nodes.selects(pool.config_selector, pool.config_labels):
            remedy = f"Let its machineConfigSelector match {pools.ROLE}={pool.name}."
            raise _refusal(index, f"pool {pool.name} would not pick up the SELinux policy's MachineConfig", remedy)
        values, disagreement = _kubelet(layout, pool.labels, layout.kubelet_of(pool), edition)
        yield Group(pool.name, index, entry, node_selector, values, pool, selinux_type, disagreement)


def _selinux_type(index: int, entry: NodeGroup, layout: Layout) -> SelinuxType:
    """Apply the rules that both kinds of OpenShift share, and return the type that the group needs."""
    if entry.node_selector is not None or entry.kubelet:
        remedy = "Remove them. On OpenShift the pool gives the nodes, and its KubeletConfig the policy."
        raise _refusal(index, "nodeSelector and kubelet are for plain Kubernetes", remedy)
    if not (layout.release and layout.release.version):
        what = "has no completed version, so the nodes' SELinux policy is unknown"
        raise errors.Refusal(errors.Fault("ClusterVersion version", what, "Run again once the install has finished."))
    is_old = layout.release.version < selinux.BUILT_IN_SINCE
    return SelinuxType.CUSTOM if is_old or entry.asks_for_custom_policy else SelinuxType.BUILT_IN


def _kubelet(
    layout: Layout, pool_labels: Mapping[str, str], running: Mapping[str, str] | None, edition: int
) -> tuple[Mapping[str, str], str]:
    """Return the values to publish, and how the pool's KubeletConfigs disagree."""
    configs = [config for config in layout.kubelets if nodes.selects(config.pool_selector, pool_labels)]
    values = kubelet.merged(configs) if edition < editions.THIRD else running or kubelet.newest(configs)
    return values, kubelet.disagreement(configs)


def _without_other_pools(group: Group, chosen: Sequence[Group]) -> Group:
    """A custom pool's nodes keep the worker role. Left to race for them, the wrong pool's exporter could win."""
    if group.pool is None or group.name != pools.WORKER:
        return group
    expressions = list(dig(group.selector, "matchExpressions", default=[]))
    for other in sorted(chosen, key=lambda other: other.name):
        labels = dig(other.selector, "matchLabels", default={})
        tests = [{"key": key, "operator": "In", "values": [value]} for key, value in labels.items()]
        tests += dig(other.selector, "matchExpressions", default=[])
        # The opposite of several tests is not one more test. Such an overlap is reported.
        if other is not group and len(tests) == 1:
            expressions.append(tests[0] | {"operator": _OPPOSITE[tests[0]["operator"]]})
    return dataclasses.replace(group, selector=objects.compact(group.selector | {"matchExpressions": expressions}))
