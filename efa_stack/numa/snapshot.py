"""The reads of the NUMA component. None is per node."""

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import nodes, objects, pools
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.plan import Declared
from efa_stack.numa import kubelet, names, state, topology
from efa_stack.numa.groups import Group
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Layout, Observation, Snapshot

_NFD_UPDATER = "nfd-topology-updater"


def layout(reader: Reader, settings: NumaSettings) -> Layout:
    found = Layout(lookups.release(reader), reader.platform.open_shift)
    if found.release and found.release.hosted:
        return dataclasses.replace(found, kubelets=_hosted_kubelets(reader, settings))
    if found.release and reader.serves(pools.POOLS):
        kubelets = reader.items(kubelet.KUBELET_CONFIGS, kubelet.Source.parse)
        return dataclasses.replace(found, pools=lookups.machine_pools(reader), kubelets=kubelets)
    return found


def read(reader: Reader, owns: Callable[[Json], bool], known: Layout, chosen: Sequence[Group]) -> Snapshot:
    daemon_sets = lookups.daemon_sets(reader)
    ours = [each for each in daemon_sets if owns(each)]
    others = [each for each in daemon_sets if not owns(each)]
    crd = reader.get(objects.CRDS, topology.CRD_NAME)
    return Snapshot(
        layout=known,
        crd=crd,
        owns_crd=crd is not None and owns(crd),
        exporters=_by_pool(ours, objects.DAEMON_SETS),
        policies=policies(reader, known),
        operators=lookups.names_of(reader, state.OPERATORS),
        other_exporters=[objects.path_of(each) for each in others if _is_exporter(each)],
        nfd_updaters=_nfd_updaters(reader, others, chosen),
    )


def policies(reader: Reader, known: Layout) -> dict[str, Json]:
    """Return our MachineConfigs by pool. The record would miss those that a failed run has left behind."""
    if not known.pools:
        return {}
    # Without their content: each rendered one holds all of a node's files.
    served = reader.items(pools.MACHINE_CONFIGS, lambda raw: names.pool_of(raw, names.POLICY), metadata_only=True)
    found = {pool: reader.get(pools.MACHINE_CONFIGS, names.POLICY + pool) for pool in served}
    return {pool: config for pool, config in found.items() if config}


def configs(reader: Reader, namespace: str) -> dict[str, Json]:
    return _by_pool(reader.items(objects.CONFIG_MAPS, lambda raw: raw, namespace=namespace), objects.CONFIG_MAPS)


def existing(reader: Reader, declared: Iterable[Declared]) -> list[Declared]:
    return [step for step in declared if lookups.live(reader, step.manifest)]


def rollouts(reader: Reader, awaited: Mapping[str, Json]) -> list[pools.Rollout]:
    """`awaited` has the MachineConfig of each pool that has a gate."""
    return [each for each in lookups.rollouts(reader, awaited.values()) if each.pool.name in awaited]


def observe(reader: Reader, settings: NumaSettings, known: Layout, chosen: Sequence[Group]) -> Observation:
    live = policies(reader, known)
    progress = lookups.rollouts(reader, live.values()) if live else []
    daemon_sets = _by_pool(lookups.daemon_sets(reader, settings.namespace), objects.DAEMON_SETS)
    return Observation(
        layout=known,
        nodes=_nodes(reader, chosen),
        exporters={pool: lookups.workload_of(reader, daemon_set) for pool, daemon_set in daemon_sets.items()},
        published=_published(reader),
        policies=frozenset(live),
        rolled_out=frozenset(each.pool.name for each in progress if each.has_config),
    )


def _by_pool(listed: Iterable[Json], api: objects.Api) -> dict[str, Json]:
    # The items of a list do not say what they are.
    kind = {"apiVersion": api.api_version, "kind": api.kind}
    return {pool: each | kind for each in listed if (pool := names.pool_of(each, names.EXPORTER))}


def _hosted_kubelets(reader: Reader, settings: NumaSettings) -> list[kubelet.Source]:
    if not (chosen := ",".join(group.pool_name for group in settings.node_groups if group.pool_name)):
        return []
    labels = f"{kubelet.HOSTED_LABEL},{kubelet.NODE_POOL} in ({chosen})"
    return reader.items(
        objects.CONFIG_MAPS, kubelet.Source.parse_hosted, namespace=kubelet.HOSTED_NAMESPACE, labels=labels
    )


def _nodes(reader: Reader, chosen: Sequence[Group]) -> list[Node]:
    found: dict[str, Node] = {}
    for selector in {nodes.selector(dig(group.selector, "matchLabels", default={})) for group in chosen}:
        found |= {node.name: node for node in reader.nodes(selector)}
    return [node for _, node in sorted(found.items()) if any(group.selects(node) for group in chosen)]


def _published(reader: Reader) -> frozenset[str]:
    # Not through discovery, which was read before this run made the CRD.
    if not objects.is_true(reader.get(objects.CRDS, topology.CRD_NAME) or {}, "Established"):
        return frozenset()
    return frozenset(reader.items(topology.TOPOLOGIES, objects.path_of, metadata_only=True))


def _is_exporter(daemon_set: Json) -> bool:
    labels = dig(daemon_set, "spec", "template", "metadata", "labels", default={})
    return nodes.selects({"matchLabels": names.POD_LABELS}, labels)


def _nfd_updaters(reader: Reader, daemon_sets: Iterable[Json], chosen: Sequence[Group]) -> dict[str, list[str]]:
    def is_updater(daemon_set: Json) -> bool:
        containers = daemon_set["spec"]["template"]["spec"]["containers"]
        return any(_NFD_UPDATER in " ".join(container.get("command", [])) for container in containers)

    updaters = list(filter(is_updater, daemon_sets))
    selected = {node.name for node in _nodes(reader, chosen)} if updaters else set()
    shared = {objects.path_of(each): selected & lookups.workload_of(reader, each).pods.keys() for each in updaters}
    return {path: sorted(found) for path, found in shared.items() if found}
