"""Reads that several components make, each returning the type in `core` that describes it."""

import concurrent.futures
import functools
import http
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import TypeVar

from efa_stack.cluster import transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import claims, deployed, nfd, nodes, objects, placement, pools, record, report
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.platform import Release
from efa_stack.core.pods import ON_A_NODE, Pod
from efa_stack.core.rollout import keys as rollout_keys
from efa_stack.core.workloads import Workload

# Enough names for a message, and few enough that polling a large cluster in mid-scan stays cheap.
UNSCANNED_SAMPLE = 50

T = TypeVar("T")


def records(reader: Reader) -> list[record.Record]:
    """Return the components' records, oldest first and without copies."""
    labelled = reader.items(objects.CONFIG_MAPS, record.Record.parse, labels=record.LABEL)
    return sorted((entry for entry in labelled if not entry.is_copy), key=lambda entry: entry.age)


def live(reader: Reader, manifest: Json) -> Json | None:
    """Return the object that a manifest names."""
    api = reader.find(manifest["apiVersion"], manifest["kind"])
    return reader.get(api, manifest["metadata"]["name"], manifest["metadata"].get("namespace")) if api else None


def each_live(reader: Reader, manifests: Mapping[str, Json]) -> dict[str, Json | None]:
    """Like `live` for many, side by side."""
    kinds = {manifest["apiVersion"]: manifest["kind"] for manifest in manifests.values()}
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        # Beforehand, or each thread would ask for the same API's kinds.
        list(pool.map(reader.find, kinds, kinds.values()))
        return dict(zip(manifests, pool.map(functools.partial(live, reader), manifests.values()), strict=True))


def names_of(reader: Reader, api: Api, namespace: str | None = None) -> list[str]:
    """Return the objects of a kind that may not be installed, such as another operator's."""
    served = reader.find(api.api_version, api.kind)
    return reader.items(served, objects.path_of, namespace=namespace, metadata_only=True) if served else []


def namespaces_running(reader: Reader, deployment: str) -> list[str]:
    """Return the namespaces that have a Deployment of this name."""
    named = f"metadata.name={deployment}"
    return reader.items(objects.DEPLOYMENTS, lambda raw: raw["metadata"]["namespace"], fields=named, metadata_only=True)


def release(reader: Reader) -> Release | None:
    """Return None on plain Kubernetes and MicroShift."""
    version = reader.get(objects.CLUSTER_VERSIONS, "version") if reader.serves(objects.CLUSTER_VERSIONS) else None
    if version is None:
        return None
    history = dig(version, "status", "history", default=[])
    completed = next((entry["version"].split(".") for entry in history if entry["state"] == "Completed"), None)
    topology = dig(reader.get(objects.INFRASTRUCTURES, "cluster"), "status", "controlPlaneTopology")
    return Release((int(completed[0]), int(completed[1])) if completed else None, hosted=topology == "External")


def driver_toolkit(reader: Reader) -> dict[str, str] | None:
    """Return the Driver Toolkit's images by RHCOS version, or None if the cluster has no such imagestream."""
    if not reader.platform.serves(objects.IMAGE_STREAMS):
        return None
    if (stream := reader.get(objects.IMAGE_STREAMS, "driver-toolkit", "openshift")) is None:
        return None
    tags = [tag for tag in dig(stream, "spec", "tags", default=[]) if tag.get("name") not in (None, "", "latest")]
    return {tag["name"]: tag["from"]["name"] for tag in tags if dig(tag, "from", "name")}


def nfd_installation(reader: Reader, rule_name: str, namespace: str) -> nfd.NfdInstallation:
    home, rule = nfd_rule(reader, rule_name, namespace)
    if home is None:
        return nfd.NfdInstallation(None)
    is_running = _node_known_to_nfd(reader, nfd.scan_label_of(rule)) is not None or _nfd_worker_runs(reader)
    return nfd.NfdInstallation(home, rule is not None, is_running)


def nfd_rule(reader: Reader, name: str, namespace: str) -> tuple[Api | None, Json | None]:
    """Find where a rule belongs. A live one keeps its group, since moving it would take the labels off the nodes."""
    served = list(filter(None, (reader.find(f"{group}/v1alpha1", nfd.RULE_KIND) for group in nfd.GROUPS)))
    # The old group comes first here, because OpenShift's operator copies a rule from there to the new one.
    for api in reversed(served):
        if rule := reader.get(api, name, namespace):
            return api, rule
    return next(iter(served), None), None


def survey(reader: Reader, rule: nfd.Rule, node_selector: Mapping[str, str]) -> report.Report:
    """Judge whether NFD has held every selected, Ready node that it knows against the rule."""

    def is_awaited(node: nodes.Node) -> bool:
        return node.ready and (nfd.knows(node) or rule.scan_label in node.labels)

    if (sample := _node_known_to_nfd(reader, rule.scan_label)) is None:
        return nfd.survey_of_no_node(worker_runs=_nfd_worker_runs(reader))
    unscanned = nodes.selector(node_selector, *nfd.witnesses(sample), f"{rule.scan_label}!={rule.scan}")
    return nfd.survey(reader.nodes(unscanned, keep=is_awaited, most=UNSCANNED_SAMPLE))


def has_labels_of_nfd(reader: Reader) -> bool:
    return _node_known_to_nfd(reader, "") is not None


def _node_known_to_nfd(reader: Reader, scan_label: str) -> nodes.Node | None:
    """Every label of NFD's own can be switched off, so only our scan label is one to ask the server for."""

    def if_known(raw: Json) -> nodes.Node | None:
        node = nodes.Node.parse(raw)
        return node if scan_label in node.labels or nfd.knows(node) else None

    for selector in dict.fromkeys([scan_label, ""]):
        for node in reader.items(objects.NODES, if_known, labels=selector, metadata_only=True, most=1):
            return node
    return None


def _nfd_worker_runs(reader: Reader) -> bool:
    return any(map(nfd.is_running_worker, daemon_sets(reader)))


def daemon_sets(reader: Reader, namespace: str | None = None) -> list[Json]:
    """Return the DaemonSets of a namespace or of the cluster."""
    # The items of a list do not say what they are.
    kind = {"apiVersion": objects.DAEMON_SETS.api_version, "kind": objects.DAEMON_SETS.kind}
    return reader.items(objects.DAEMON_SETS, lambda raw: raw | kind, namespace=namespace)


def workload(reader: Reader, namespace: str, name: str) -> Workload:
    daemon_set = reader.get(objects.DAEMON_SETS, name, namespace)
    return workload_of(reader, daemon_set) if daemon_set else Workload(namespace, name, None)


def workload_of(reader: Reader, daemon_set: Json) -> Workload:
    metadata = daemon_set["metadata"]

    def if_owned(raw: Json) -> Pod | None:
        owners = dig(raw, "metadata", "ownerReferences", default=[])
        return Pod.parse(raw) if any(owner["uid"] == metadata["uid"] for owner in owners) else None

    selector = nodes.selector(dig(daemon_set, "spec", "selector", "matchLabels", default={}))
    desired = dig(daemon_set, "status", "desiredNumberScheduled", default=0)
    pods = reader.recent(
        objects.PODS, if_owned, namespace=metadata["namespace"], labels=selector, expected=desired or None
    )
    refusal = ""
    if len(pods) < desired:
        fields = f"involvedObject.uid={metadata['uid']},reason=FailedCreate"
        events = reader.items(objects.EVENTS, lambda raw: raw, namespace=metadata["namespace"], fields=fields)
        refusal = max(events, key=lambda event: event.get("lastTimestamp") or "", default={}).get("message", "")
    by_node = {pod.node: pod for pod in sorted(pods, key=lambda pod: not pod.terminating)}
    return Workload(metadata["namespace"], metadata["name"], daemon_set, by_node, refusal, time.time())


def before_change(
    reader: Reader, live: Mapping[str, Json], planned: Mapping[str, Json], fleet: Sequence[nodes.Node] | None = None
) -> deployed.Deployed:
    """`live` and `planned` are a component's DaemonSets by name. `fleet` has its nodes, if they have been read."""
    if not deployed.needs_nodes(live, planned):
        return deployed.Deployed(live, nodes=fleet or ())
    if fleet is None:
        pods = map(placement.pod_spec, [*live.values(), *planned.values()])
        fleet = nodes_with_any(reader, [pod.get("nodeSelector", {}) for pod in pods])
    return deployed.Deployed(live, {name: workload_of(reader, ours) for name, ours in live.items()}, fleet)


def nodes_with_any(reader: Reader, label_sets: Iterable[Mapping[str, str]]) -> list[nodes.Node]:
    """Return the nodes that have all the labels of at least one set. A selector has no "or"."""
    by_name: dict[str, nodes.Node] = {}
    for selector in set(map(nodes.selector, label_sets)):
        by_name |= {node.name: node for node in reader.nodes(selector)}
    return [node for _, node in sorted(by_name.items())]


def owned_daemon_sets(reader: Reader, namespace: str, owns: Callable[[Json], bool]) -> dict[str, Json]:
    return {live["metadata"]["name"]: live for live in daemon_sets(reader, namespace) if owns(live)}


def holders(reader: Reader, prefixes: Collection[str]) -> list[Pod]:
    """Return the pods that hold a resource whose name starts so. It reads every running pod: ask only if it matters."""
    return [pod for pod in device_holders(reader) if pod.holds(prefixes)]


def device_holders(reader: Reader) -> list[Pod]:
    """Like `holders`, for devices of any kind. An allocated ResourceClaim counts too, if the user may list those."""
    bound = reader.items(objects.PODS, Pod.parse, fields=ON_A_NODE, only=_holds_devices)
    return claims.with_claimed_devices(bound, allocated_claims(reader) or ())


def allocated_claims(reader: Reader) -> list[claims.ResourceClaim] | None:
    """Return those of every namespace, or None if the user may not list them."""
    for api in objects.RESOURCE_CLAIMS:
        if reader.serves(api):
            return if_permitted(
                functools.partial(reader.items, api, claims.ResourceClaim.parse, only=claims.is_allocated)
            )
    return []


def _holds_devices(raw: Json) -> bool:
    pod = Pod.parse(raw)
    return bool(pod.devices) or pod.has_claims


def by_pool(reader: Reader, pods: Collection[Pod], live_pools: Collection[pools.MachinePool]) -> dict[str, list[Pod]]:
    """Sort pods by the MachineConfigPool of their node. If there are any, it reads every node's labels."""
    pool_of_node = {}
    for node in reader.items(objects.NODES, nodes.Node.parse, metadata_only=True) if pods else ():
        if pool := pools.pool_of(node, live_pools):
            pool_of_node[node.name] = pool.name
    return {pool.name: [pod for pod in pods if pool_of_node.get(pod.node) == pool.name] for pool in live_pools}


def if_permitted(read: Callable[[], T]) -> T | None:
    """Make a read that no role is required to allow. None says that it was forbidden, which the caller must show."""
    try:
        return read()
    except transport.Rejected as rejected:
        if rejected.status == http.HTTPStatus.FORBIDDEN:
            return None
        raise


def resource_slices(reader: Reader, driver: str) -> list[Json] | None:
    """Return what a DRA driver publishes, or None if the user may not list it."""
    for api in objects.RESOURCE_SLICES:
        if reader.platform.serves(api):
            return if_permitted(functools.partial(reader.items, api, dict, fields=f"spec.driver={driver}"))
    return []


def terminating_namespaces(reader: Reader) -> list[Json] | None:
    """Return None if the user may not list them."""
    return if_permitted(lambda: reader.items(objects.NAMESPACES, dict, fields="status.phase=Terminating"))


def pods_in(reader: Reader, namespace: str) -> list[Pod] | None:
    """Return None if the user may not list them."""
    return if_permitted(lambda: reader.items(objects.PODS, Pod.parse, namespace=namespace))


def machine_pools(reader: Reader) -> list[pools.MachinePool]:
    return reader.items(pools.POOLS, pools.MachinePool.parse)


def rollouts(reader: Reader, configs: Iterable[Json]) -> list[pools.PoolProgress]:
    """Return how far each pool that takes one of these MachineConfigs has come."""
    progress = []
    live_pools = machine_pools(reader)
    for config in configs:
        for pool in live_pools:
            if pool.takes(config):
                listed = config["metadata"]["name"] in pool.sources
                rendered = reader.get(pools.MACHINE_CONFIGS, pool.rendered) if listed else None
                progress.append(pools.PoolProgress(pool, listed and pools.is_rendered_into(config, rendered)))
    return progress


def rollout_rules(
    reader: Reader, api: Api | None, prefix: str, namespace: str, owns: Callable[[Json], bool]
) -> dict[str, Json | None]:
    """Return a rollout's four rules by key. One that is missing, or is not ours, is None."""

    def rule(key: str) -> Json | None:
        live = reader.get(api, f"{prefix}-{key}", namespace) if api else None
        return live if live and owns(live) else None

    with concurrent.futures.ThreadPoolExecutor(len(rollout_keys.ALL)) as pool:
        return dict(zip(rollout_keys.ALL, pool.map(rule, rollout_keys.ALL), strict=True))
