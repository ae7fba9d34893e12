"""The reads of the FEC component. None is per node."""

from collections.abc import Callable, Sequence

from efa_stack.cluster import lookups, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nodes, objects, sriov
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.fec import guards, hardware, manifests, node_config, state
from efa_stack.fec.node_config import NodeConfig
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Fleet, Observation, Snapshot, Upstream


def read(reader: Reader, settings: FecSettings, owns: Callable[[Json], bool]) -> Snapshot:
    crd = reader.get(objects.CRDS, node_config.CRD)
    return Snapshot(
        platform=reader.platform,
        fleet=_fleet(reader, settings),
        upstream=_upstream(reader, settings),
        foreign_crd=crd if crd and not owns(crd) else None,
        daemon_set=reader.get(objects.DAEMON_SETS, manifests.DAEMON, settings.namespace),
    )


def holders(reader: Reader, touches: Sequence[guards.Touch]) -> list[Pod]:
    return lookups.holders(reader, guards.resources_at_risk(touches)) if touches else []


def observe(reader: Reader, settings: FecSettings, *, detailed: bool = False) -> Observation:
    # In the order in which things happen, so that no node slips between the unlabelled and the labelled.
    return Observation(
        labeler=lookups.workload(reader, settings.namespace, manifests.LABELER),
        unlabelled=reader.nodes(nodes.selector(manifests.labeler_selector(settings), f"!{hardware.LABEL}")),
        daemon=lookups.workload(reader, settings.namespace, manifests.DAEMON),
        fleet=_fleet(reader, settings),
        plugin=lookups.workload(reader, settings.namespace, sriov.NAME),
        upstream=_upstream(reader, settings),
        holders=lookups.holders(reader, hardware.RESOURCES) if detailed else None,
    )


def _fleet(reader: Reader, settings: FecSettings) -> Fleet:
    try:
        configs = reader.items(node_config.API, NodeConfig.parse, namespace=settings.namespace)
    except transport.Rejected as rejected:
        # Discovery is read once, and so cannot tell whether this very run has made the CRD.
        if rejected.status != 404:
            raise
        configs = []
    return Fleet(
        nodes=reader.nodes(f"{hardware.LABEL}="),
        configs={config.name: config for config in configs},
        single_node=len(reader.items(objects.NODES, objects.path_of, metadata_only=True, most=2)) == 1,
    )


def _upstream(reader: Reader, settings: FecSettings) -> Upstream:
    namespaces = lookups.namespaces_running(reader, state.OPERATOR)
    policies = []
    for api in state.POLICY_APIS:
        names = lookups.names_of(reader, api, settings.namespace)
        policies += [f"{api.kind} {name}" for name in names]
    # The operator overwrites our other objects, marks and all. It has no ConfigMap of this name.
    token = reader.get(objects.CONFIG_MAPS, manifests.TOKEN, settings.namespace) if namespaces else None
    return Upstream(namespaces, policies, came_second=bool(token and marks.owner_of(token)))
