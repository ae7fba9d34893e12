"""What a preview takes a cluster to have while its kubeconfig is unknown: no nodes, and what the settings need."""

from collections.abc import Sequence

from efa_stack.core import kmm_apis, manifests, objects, pools, prerequisites
from efa_stack.core.objects import Api, Json, dig
from efa_stack.dpu.state import ATTACHMENTS
from efa_stack.efa.alerts import state as monitoring
from efa_stack.efa.driver import kmm
from efa_stack.preflight.stack import Request
from efa_stack.prerequisites import arrival, catalogs, nfd_crds, olm

OPEN_SHIFT_VERSION = "4.20.0"


def contents(requests: Sequence[Request], platform: str | None) -> dict[Api, list[Json]]:
    """Return the kinds that are served, each with its objects."""
    stated = {request.key: request.settings.model_dump() for request in requests if request.settings.enabled}
    assumed: dict[Api, list[Json]] = {api: [] for api in (objects.NODES, objects.NAMESPACES, ATTACHMENTS)}
    if platform == "openshift" or dig(stated, "efa", "openShift"):
        assumed |= _open_shift(stated)
    if dig(stated, "efa", "alerts"):
        assumed |= _monitoring(open_shift=objects.SCCS in assumed)
    plugins = [dig(part, "devicePlugin") for part in (stated.get("efa"), *dig(stated, "efa", "pools", default=()))]
    if any(dig(plugin, "flavor") == "dra" for plugin in plugins):
        assumed |= {api: [] for api in (objects.DEVICE_CLASSES, objects.RESOURCE_SLICES[0], objects.RESOURCE_CLAIMS[0])}
    if prerequisites.COMPONENT not in stated:
        return assumed | _nfd() | _kmm()
    return assumed | (_catalog(stated[prerequisites.COMPONENT]) if objects.SCCS in assumed else _kmm())


def _catalog(stated: Json) -> dict[Api, list[Json]]:
    """It offers whatever the settings ask for."""
    offers = []
    for package in (olm.NFD, olm.KMM):
        status = {
            "packageName": package.name,
            "catalogSource": stated["catalog"] or catalogs.DEFAULT_CATALOG,
            "channels": [{"name": stated[package.key]["channel"] or catalogs.DEFAULT_CHANNEL}],
        }
        offers.append(manifests.new(olm.PACKAGES, package.name, olm.MARKETPLACE, status=status))
    return {olm.SUBSCRIPTIONS: [], olm.PACKAGES: offers}


def _open_shift(stated: Json) -> dict[Api, list[Json]]:
    history = [{"state": "Completed", "version": OPEN_SHIFT_VERSION}]
    numa_pools = (group["poolName"] for group in dig(stated, "numa", "nodeGroups", default=()))
    names = filter(None, {pools.WORKER, dig(stated, "efa", "tuning", "pool"), *numa_pools})
    return {
        objects.SCCS: [],
        objects.CLUSTER_VERSIONS: [manifests.new(objects.CLUSTER_VERSIONS, "version", status={"history": history})],
        objects.IMAGE_STREAMS: [manifests.new(objects.IMAGE_STREAMS, "driver-toolkit", "openshift")],
        kmm.BUILDS: [],
        pools.MACHINE_CONFIGS: [],
        pools.POOLS: list(map(_pool, sorted(names))),
    }


def _pool(name: str) -> Json:
    spec = {
        "machineConfigSelector": {"matchLabels": {pools.ROLE: name}},
        "nodeSelector": {"matchLabels": {f"node-role.kubernetes.io/{name}": ""}},
    }
    pool = manifests.new(pools.POOLS, name, spec=spec)
    pool["metadata"]["labels"] = {f"pools.operator.machineconfiguration.openshift.io/{name}": ""}
    return pool


def _monitoring(*, open_shift: bool) -> dict[Api, list[Json]]:
    """One Prometheus, which loads every rule."""
    spec: Json = {"ruleSelector": {}, "ruleNamespaceSelector": {}}
    name, namespace = monitoring.OPEN_SHIFT_PROMETHEUS, monitoring.OPEN_SHIFT_MONITORING
    prometheus = manifests.new(monitoring.PROMETHEUSES, name, namespace, spec=spec)
    if not open_shift:
        return {monitoring.PROMETHEUSES: [prometheus], monitoring.PROMETHEUS_RULES: []}
    home = manifests.new(objects.NAMESPACES, namespace)
    return {monitoring.PROMETHEUSES: [prometheus], monitoring.ALERTING_RULES: [], objects.NAMESPACES: [home]}


def _nfd() -> dict[Api, list[Json]]:
    return {nfd_crds.RULES: [], objects.DAEMON_SETS: [arrival.running_worker()]}


def _kmm() -> dict[Api, list[Json]]:
    return {
        kmm_apis.MODULES: [],
        kmm_apis.NODE_CONFIGS: [],
        kmm_apis.IMAGE_CONFIGS: [],
        objects.CRDS: [arrival.module_definition()],
    }
