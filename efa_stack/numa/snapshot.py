"""The reads of the NUMA component. None is per node."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects, placement, pools
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared
from efa_stack.core.pods import Pod
from efa_stack.numa import kubelet, names, selinux, state, topology
from efa_stack.numa.groups import Group
from efa_stack.numa.rendered import Rendered
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Layout, Observation, Publishers, Snapshot
from efa_stack.numa.topology import Topology

_NFD_UPDATER = "nfd-topology-updater"

Owns = Callable[[Json], bool]


def layout(reader: Reader, settings: NumaSettings) -> Layout:
    bare = Layout(lookups.release(reader), reader.platform.open_shift)
    if bare.release and bare.release.hosted:
        return dataclasses.replace(bare, kubelets=_hosted_kubelets(reader, settings))
    if bare.release and reader.serves(pools.POOLS):
        kubelets = reader.items(kubelet.KUBELET_CONFIGS, kubelet.KubeletConfig.parse)
        live_pools = lookups.machine_pools(reader)
        # A new pool has no status yet.
        rendered = _rendered(reader, {pool.name: pool.rendered or pool.newest_rendered for pool in live_pools})
        return dataclasses.replace(bare, pools=live_pools, kubelets=kubelets, rendered=rendered)
    return bare


def read(reader: Reader, owns: Owns, known: Layout, chosen: Sequence[Group]) -> Snapshot:
    daemon_sets = lookups.daemon_sets(reader)
    crd = reader.get(objects.CRDS, topology.CRD_NAME)
    owns_crd = crd is not None and owns(crd)
    # The preflight has words of its own for one of ours that has lost its mark.
    others = [live for live in daemon_sets if not owns(live) and (marks.owner_of(live) or not marks.was_declared(live))]
    return Snapshot(
        layout=known,
        crd=crd,
        owns_crd=owns_crd,
        exporters=_by_pool(filter(owns, daemon_sets), objects.DAEMON_SETS),
        policies=policies(reader, owns, known),
        others=_publishers(reader, others, chosen),
        foreign_topologies=_foreign_topologies(reader) if owns_crd and _is_established(crd) else (),
    )


def policies(reader: Reader, owns: Owns, known: Layout) -> dict[str, Json]:
    """Return our MachineConfigs by pool. The record would miss those that a failed run has left behind."""

    def pool_if_ours(config: Json) -> str | None:
        return names.pool_of(config, names.POLICY) if owns(config) else None

    if not known.pools:
        return {}
    # Without their content: each rendered one holds all of a node's files.
    served = reader.items(pools.MACHINE_CONFIGS, pool_if_ours, metadata_only=True)
    by_pool = {pool: reader.get(pools.MACHINE_CONFIGS, names.POLICY + pool) for pool in served}
    return {pool: config for pool, config in by_pool.items() if config}


def configs(reader: Reader, owns: Owns, namespace: str) -> dict[str, Json]:
    return _by_pool(filter(owns, reader.items(objects.CONFIG_MAPS, dict, namespace=namespace)), objects.CONFIG_MAPS)


def existing(reader: Reader, declared: Iterable[Declared]) -> list[Declared]:
    return [step for step in declared if lookups.live(reader, step.manifest)]


def jobs_by_pool(reader: Reader, known: Layout) -> dict[str, list[Pod]]:
    return lookups.by_pool(reader, lookups.device_holders(reader), known.pools)


def rollouts(reader: Reader, awaited: Mapping[str, Json]) -> list[pools.PoolProgress]:
    """`awaited` has the MachineConfig of each pool that has a gate."""
    return [rollout for rollout in lookups.rollouts(reader, awaited.values()) if rollout.pool.name in awaited]


def observe(reader: Reader, settings: NumaSettings, known: Layout, chosen: Sequence[Group]) -> Observation:
    def is_marked(live: Json) -> bool:
        """A diagnosis writes nothing, and only the owner of the record can have marked objects of these names."""
        return marks.owner_of(live) is not None

    marked = policies(reader, is_marked, known)
    configs = {pool: config for pool, config in marked.items() if selinux.installs_policy(config)}
    progress = lookups.rollouts(reader, configs.values()) if configs else []
    moving = [group.pool for group in chosen if group.pool and group.pool.newest_rendered != group.pool.rendered]
    daemon_sets = lookups.daemon_sets(reader)
    at_home = [live for live in daemon_sets if live["metadata"]["namespace"] == settings.namespace]
    ours = _by_pool(filter(is_marked, at_home), objects.DAEMON_SETS)
    return Observation(
        layout=known,
        nodes=_nodes(reader, chosen),
        exporters={pool: lookups.workload_of(reader, daemon_set) for pool, daemon_set in ours.items()},
        published=_published(reader),
        policies=frozenset(configs),
        rolled_out=frozenset(rollout.pool.name for rollout in progress if rollout.has_config),
        leaving_policy=[pool for pool in known.pools if _is_leaving_policy(reader, known, pool, configs)],
        incoming=_rendered(reader, {pool.name: pool.newest_rendered for pool in moving}),
        others=_publishers(reader, [live for live in daemon_sets if not is_marked(live)], chosen),
    )


def _by_pool(listed: Iterable[Json], api: objects.Api) -> dict[str, Json]:
    # The items of a list do not say what they are.
    kind = {"apiVersion": api.api_version, "kind": api.kind}
    return {pool: live | kind for live in listed if (pool := names.pool_of(live, names.EXPORTER))}


def _hosted_kubelets(reader: Reader, settings: NumaSettings) -> list[kubelet.KubeletConfig]:
    if not (chosen := ",".join(group.pool_name for group in settings.node_groups if group.pool_name)):
        return []
    labels = f"{kubelet.HOSTED_LABEL},{kubelet.NODE_POOL} in ({chosen})"
    return reader.items(
        objects.CONFIG_MAPS, kubelet.KubeletConfig.parse_hosted, namespace=kubelet.HOSTED_NAMESPACE, labels=labels
    )


def _nodes(reader: Reader, chosen: Sequence[Group]) -> list[Node]:
    candidates = lookups.nodes_with_any(reader, [dig(group.selector, "matchLabels", default={}) for group in chosen])
    return [node for node in candidates if any(group.selects(node) for group in chosen)]


def _is_established(crd: Json | None) -> bool:
    """Discovery cannot tell, as it was read before this run made the CRD."""
    return crd is not None and objects.is_true(crd, "Established")


def _published(reader: Reader) -> dict[str, Topology]:
    if not _is_established(reader.get(objects.CRDS, topology.CRD_NAME)):
        return {}
    return {published.node: published for published in reader.items(topology.TOPOLOGIES, Topology.parse)}


def _foreign_topologies(reader: Reader) -> list[str]:
    return reader.items(
        topology.TOPOLOGIES, lambda raw: objects.path_of(raw) if topology.is_foreign(raw) else None, metadata_only=True
    )


def _rendered(reader: Reader, name_by_pool: Mapping[str, str]) -> dict[str, Rendered]:
    by_pool = {}
    for pool, name in name_by_pool.items():
        if name and (config := reader.get(pools.MACHINE_CONFIGS, name)):
            by_pool[pool] = Rendered.parse(config)
    return by_pool


def _is_leaving_policy(reader: Reader, known: Layout, pool: pools.MachinePool, installing: Iterable[str]) -> bool:
    """`installing` are the pools for which we give the policy. Anyone else can give it too, even under our names."""
    if pool.paused or not known.rendered.get(pool.name, Rendered()).has_selinux_policy:
        return False
    served = {name.removeprefix(names.POLICY) for name in pool.sources if name.startswith(names.POLICY)}
    if not served or served.intersection(installing):
        return False
    return not any(selinux.installs_policy(reader.get(pools.MACHINE_CONFIGS, name)) for name in sorted(pool.sources))


def _publishers(reader: Reader, daemon_sets: Sequence[Json], chosen: Sequence[Group]) -> Publishers:
    updaters = list(filter(_is_nfd_updater, daemon_sets))
    selected = {node.name for node in _nodes(reader, chosen)} if updaters else set()
    return Publishers(
        operators=lookups.names_of(reader, state.OPERATORS),
        exporters=[objects.path_of(live) for live in daemon_sets if _is_exporter(live)],
        nfd_updaters={
            objects.path_of(live): sorted(selected & lookups.workload_of(reader, live).pods.keys()) for live in updaters
        },
    )


def _is_exporter(daemon_set: Json) -> bool:
    labels = dig(daemon_set, "spec", "template", "metadata", "labels", default={})
    return nodes.selects({"matchLabels": names.POD_LABELS}, labels)


def _is_nfd_updater(daemon_set: Json) -> bool:
    containers = placement.pod_spec(daemon_set)["containers"]
    return any(_NFD_UPDATER in " ".join(container.get("command", [])) for container in containers)
