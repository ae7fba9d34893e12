"""The objects of a bundle. Nothing here asks for a Secret, and a pod counts only by who made it."""

import datetime
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from efa_stack.cli.bundle import dra
from efa_stack.cli.bundle.source import Fetcher, Rank
from efa_stack.cli.status import logs as status_logs
from efa_stack.core import frozen, kmm_apis, marks, nfd, objects, pools, record, rights
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.dpu import state as dpu_state
from efa_stack.efa import neighbours
from efa_stack.efa.alerts import state as alerts_state
from efa_stack.efa.doctor.state import NODE_NAME_LABEL
from efa_stack.efa.driver import kmm, registry, work
from efa_stack.fec import node_config
from efa_stack.gpu import manifests as gpu_manifests
from efa_stack.numa import kubelet, topology
from efa_stack.numa import manifests as numa_manifests
from efa_stack.prerequisites import nfd_crds, olm
from efa_stack.prerequisites import state as prerequisites_state

MOST_PODS = 150
MOST_EVENTS = 300
"""Both are per namespace."""
_MOST_NAMESPACES = 12
_OPERATORS = re.compile(r"kmm-operator-|nfd-controller-manager$")
_LONGEST_LABEL = 63

_MARKED = (
    objects.CLUSTER_ROLES,
    objects.CLUSTER_ROLE_BINDINGS,
    objects.SCCS,
    pools.MACHINE_CONFIGS,
    kubelet.KUBELET_CONFIGS,
    gpu_manifests.RUNTIME_CLASSES,
    dpu_state.ATTACHMENTS,
    olm.SUBSCRIPTIONS,
    olm.GROUPS,
    *prerequisites_state.RULES,
    alerts_state.PROMETHEUS_RULES,
    alerts_state.ALERTING_RULES,
)
_MARKED_IN_A_NAMESPACE = (
    objects.CONFIG_MAPS,
    objects.SERVICE_ACCOUNTS,
    objects.ROLES,
    objects.ROLE_BINDINGS,
    numa_manifests.SERVICES,
)
"""A cluster has too many of these to list them all."""
_OF_THE_CLUSTER = (objects.CLUSTER_VERSIONS, pools.POOLS, registry.CONFIGS, prerequisites_state.INSTANCES)
_NAMED_AS_A_NODE = (node_config.API, topology.TOPOLOGIES)
_OTHERS = (
    *(objects.NODES, objects.NAMESPACES, objects.PODS, objects.EVENTS, objects.DAEMON_SETS, objects.DEPLOYMENTS),
    *(
        kmm_apis.MODULES,
        kmm_apis.IMAGE_CONFIGS,
        kmm_apis.BUILD_CONFIGS,
        kmm.BUILDS,
        kmm_apis.NODE_CONFIGS,
        nfd_crds.FEATURES,
    ),
)
_LISTED = (*_MARKED, *_MARKED_IN_A_NAMESPACE, *_OF_THE_CLUSTER, *_NAMED_AS_A_NODE, *_OTHERS, *dra.LISTED)
RIGHTS = (*(right for api in _LISTED for right in rights.to(api, "list")), *status_logs.RIGHTS)
"""Beside those of `efa-stack status`. None is required: a bundle lists what it could not read."""

_Name = tuple[str, str]


@frozen.dataclass
class Collected:
    """As the cluster has them. Nothing has been through the sieve."""

    objects: Sequence[Json]
    """Without the nodes and the events."""
    pods: Sequence[Json]
    """Those that matter most come first."""
    events: Mapping[str, Sequence[Json]]
    """By namespace."""
    module_names: Collection[str]


def collect(source: Fetcher, nodes: Sequence[Json]) -> Collected:
    places = {node["metadata"]["name"]: place for place, node in enumerate(nodes)}
    records = source.matching(objects.CONFIG_MAPS, bool, labels=record.LABEL)
    workloads = [
        *source.matching(objects.DAEMON_SETS, _is_relevant),
        *source.matching(objects.DEPLOYMENTS, _is_relevant),
    ]
    modules = source.matching(kmm_apis.MODULES, _is_ours)
    image_configs = source.matching(
        kmm_apis.IMAGE_CONFIGS, lambda raw: _is_ours(raw) or _name(raw) in map(_name, modules)
    )
    # KMM names all that it makes for a Module, or for an image that is built ahead, after these.
    drivers = set(map(_name, [*modules, *image_configs]))
    namespaces = _namespaces(source, [*records, *modules, *sorted(workloads, key=lambda raw: not _is_ours(raw))])

    gathered = [*records, *workloads, *modules, *image_configs]
    gathered += source.matching(objects.NAMESPACES, lambda raw: _is_ours(raw) or raw["metadata"]["name"] in namespaces)
    builds: list[Json] = []
    for namespace in sorted({namespace for namespace, _ in drivers}.intersection(namespaces)):
        gathered += source.matching(kmm_apis.BUILD_CONFIGS, lambda raw: _name(raw) in drivers, namespace)
        builds += source.matching(kmm.BUILDS, lambda raw: _is_made_for(drivers, raw), namespace)
    for namespace in sorted({_name(raw)[0] for raw in gathered if _is_ours(raw)}.intersection(namespaces)):
        gathered += [raw for api in _MARKED_IN_A_NAMESPACE for raw in source.matching(api, _is_ours, namespace)]
    gathered += [raw for api in _MARKED for raw in source.matching(api, _is_ours)]
    gathered += [raw for api in _OF_THE_CLUSTER for raw in source.matching(api, bool)]
    gathered += [*builds, *_of_the_nodes(source, places, drivers), *dra.collect(source, places)]

    makers = _Makers([*workloads, *builds], drivers, places)
    pods = [pod for namespace in namespaces for pod in source.best(objects.PODS, makers.rank, MOST_PODS, namespace)]
    pods.sort(key=lambda pod: tuple(makers.rank(pod) or ()))
    distinct = {(raw["apiVersion"], objects.describe(raw)): raw for raw in [*gathered, *pods]}
    events = _events(source, namespaces, [*nodes, *distinct.values()])
    return Collected(list(distinct.values()), pods, events, {name for _, name in drivers})


def _name(raw: Json) -> _Name:
    return raw["metadata"].get("namespace") or "", raw["metadata"]["name"]


def _is_ours(raw: Json) -> bool:
    return bool(marks.owner_of(raw)) or marks.was_declared(raw)


def _is_relevant(workload: Json) -> bool:
    return (
        _is_ours(workload)
        or bool(_OPERATORS.match(workload["metadata"]["name"]))
        or nfd.runs(workload, nfd.MASTER)
        or nfd.runs(workload, nfd.WORKER)
        or neighbours.is_efa_plugin(workload)
        or neighbours.is_dra_driver(workload)
    )


def _is_made_for(drivers: Collection[_Name], raw: Json) -> bool:
    labels = dig(raw, "metadata", "labels", default={})
    return any((_name(raw)[0], labels.get(label)) in drivers for label in (kmm.MODULE_LABEL, work.PULLER_LABEL))


def _namespaces(source: Fetcher, residents: Iterable[Json]) -> list[str]:
    names = list(dict.fromkeys(_name(raw)[0] for raw in residents))
    for name in names[_MOST_NAMESPACES:]:
        source.gaps.left_out[f"a bundle looks into {_MOST_NAMESPACES} namespaces"].append(f"the pods in {name}")
    return names[:_MOST_NAMESPACES]


def _of_the_nodes(source: Fetcher, names: Collection[str], drivers: Collection[_Name]) -> list[Json]:
    def is_of_a_node(raw: Json) -> bool:
        return raw["metadata"]["name"] in names

    configs = source.matching(kmm_apis.NODE_CONFIGS, is_of_a_node) if names and drivers else []
    for config in configs:
        for section in filter(None, [config.get("spec"), config.get("status")]):
            entries = section.get("modules") or []
            section["modules"] = [entry for entry in entries if (entry.get("namespace"), entry.get("name")) in drivers]
    features = []
    # A NodeFeature has the kernel's whole configuration, so the server picks them out.
    if labelled := sorted(name for name in names if len(name) <= _LONGEST_LABEL):
        features = source.matching(nfd_crds.FEATURES, bool, labels=f"{NODE_NAME_LABEL} in ({','.join(labelled)})")
    for feature in features:
        devices = dig(feature, "spec", "features", "instances", "pci.device", default={})
        feature["spec"] = {"features": {"instances": {"pci.device": devices}}}
    return [*configs, *features, *(raw for api in _NAMED_AS_A_NODE for raw in source.matching(api, is_of_a_node))]


class _Makers:
    """A job can run in any of these namespaces, so a pod is taken only if one of these has made it."""

    def __init__(self, owners: Sequence[Json], drivers: Collection[_Name], places: Mapping[str, int]) -> None:
        self._kinds = {owner["metadata"]["uid"]: owner["kind"] for owner in owners}
        self._deployments = {_name(owner) for owner in owners if owner["kind"] == objects.DEPLOYMENTS.kind}
        self._drivers, self._places = drivers, places

    def rank(self, raw: Json) -> Rank:
        owners = dig(raw, "metadata", "ownerReferences", default=[])
        if not (_is_made_for(self._drivers, raw) or any(self._is_known(_name(raw)[0], owner) for owner in owners)):
            return None
        pod = Pod.parse(raw)
        works = pod.ready or pod.phase == "Succeeded"
        owner_kinds = {self._kinds.get(owner["uid"]) for owner in owners}
        is_one_of_each_node = work.ACTION_LABEL in pod.labels or objects.DAEMON_SETS.kind in owner_kinds
        # With no node to go by, as for a user who may not list them, no pod is one too many.
        if not (is_one_of_each_node and self._places):
            return works, -1
        return (works, self._places[pod.node]) if pod.node in self._places else None

    def _is_known(self, namespace: str, owner: Json) -> bool:
        if owner.get("kind") == "ReplicaSet":
            # A Deployment names a ReplicaSet after itself and a hash.
            return (namespace, owner["name"].rpartition("-")[0]) in self._deployments
        return owner["uid"] in self._kinds


def _events(source: Fetcher, namespaces: Iterable[str], subjects: Iterable[Json]) -> dict[str, list[Json]]:
    known = {(raw["kind"], *_name(raw)) for raw in subjects}

    def rank(event: Json) -> Rank:
        subject = dig(event, "involvedObject", default={})
        if (subject.get("kind"), subject.get("namespace") or "", subject.get("name")) not in known:
            return None
        time = event.get("lastTimestamp") or event.get("eventTime") or event["metadata"]["creationTimestamp"]
        return event.get("type") != "Warning", -datetime.datetime.fromisoformat(time).timestamp()

    # The events of nodes, and of all else that has no namespace, are in `default`.
    places = dict.fromkeys([*namespaces, "default"])
    return {namespace: source.best(objects.EVENTS, rank, MOST_EVENTS, namespace) for namespace in places}
