"""The reads of the FEC component. None is per node."""

from collections.abc import Callable
from typing import TypeVar

from efa_stack.cluster import lookups, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects, sriov
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.fec import hardware, manifests, node_config, state
from efa_stack.fec.node_config import NodeConfig
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Inventory, Observation, Snapshot, Upstream

T = TypeVar("T")


def read(reader: Reader, settings: FecSettings, owns: Callable[[Json], bool]) -> Snapshot:
    crd = reader.get(objects.CRDS, node_config.CRD)
    owns_crd = crd is not None and owns(crd)
    ours = lookups.owned_daemon_sets(reader, settings.namespace, owns)
    return Snapshot(
        platform=reader.platform,
        inventory=_inventory(reader, settings),
        upstream=_upstream(reader, settings, runs_ours=bool(ours)),
        foreign_crd=None if owns_crd else crd,
        daemon_sets=ours,
        config_namespaces=_config_namespaces(reader, settings.namespace) if owns_crd else (),
    )


def observe(reader: Reader, settings: FecSettings, *, detailed: bool = False) -> Observation:
    # In the order in which things happen, so that no node slips between the unlabelled and the labelled.
    labeler = lookups.workload(reader, settings.namespace, manifests.LABELER)
    unlabelled = reader.nodes(nodes.selector(manifests.labeler_selector(settings), f"!{hardware.LABEL}"))
    daemon = lookups.workload(reader, settings.namespace, manifests.DAEMON)
    inventory = _inventory(reader, settings)
    plugin = lookups.workload(reader, settings.namespace, sriov.NAME)
    # A diagnosis writes nothing, and only the owner of the record can have marked these.
    runs_ours = any(marks.owner_of(workload.daemon_set or {}) for workload in (labeler, daemon, plugin))
    return Observation(
        inventory=inventory,
        labeler=labeler,
        daemon=daemon,
        plugin=plugin,
        unlabelled=unlabelled,
        upstream=_upstream(reader, settings, runs_ours=runs_ours),
        holders=lookups.holders(reader, hardware.RESOURCES) if detailed else None,
    )


def holders(reader: Reader) -> list[Pod]:
    """Return those of any device, as a drain evicts them all."""
    return lookups.device_holders(reader)


def _inventory(reader: Reader, settings: FecSettings) -> Inventory:
    configs = _unless_absent(lambda: reader.items(node_config.API, NodeConfig.parse, namespace=settings.namespace))
    return Inventory(
        nodes=reader.nodes(f"{hardware.LABEL}="),
        configs={config.name: config for config in configs},
        single_node=len(reader.items(objects.NODES, objects.path_of, metadata_only=True, most=2)) == 1,
    )


def _config_namespaces(reader: Reader, ours: str) -> list[str] | None:
    """A run requires the right to list them only in our own."""

    def elsewhere() -> list[str]:
        listed = reader.items(node_config.API, lambda raw: str(raw["metadata"]["namespace"]), metadata_only=True)
        return sorted(set(listed) - {ours})

    return lookups.if_permitted(lambda: _unless_absent(elsewhere))


def _unless_absent(read_configs: Callable[[], list[T]]) -> list[T]:
    """Discovery is read once, and so cannot tell whether this very run has made the CRD."""
    try:
        return read_configs()
    except transport.Rejected as rejected:
        if rejected.status != 404:
            raise
        return []


def _upstream(reader: Reader, settings: FecSettings, *, runs_ours: bool) -> Upstream:
    """The operator replaces each DaemonSet of ours whole, mark and all (2.12, pkg/common/assets/asset.go)."""
    namespaces = lookups.namespaces_running(reader, state.OPERATOR)
    policies = []
    for api in state.POLICY_APIS:
        names = lookups.names_of(reader, api, settings.namespace)
        policies += [f"{api.kind} {name}" for name in names]
    return Upstream(namespaces, policies, came_second=bool(namespaces) and runs_ours)
