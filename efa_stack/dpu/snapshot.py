"""The reads of the DPU component. None is per node."""

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import nodes, objects, sriov
from efa_stack.dpu import manifests, state
from efa_stack.dpu.settings import DpuSettings
from efa_stack.dpu.state import Observation, Snapshot


def read(reader: Reader) -> Snapshot:
    return Snapshot(
        platform=reader.platform,
        has_multus=reader.serves(state.ATTACHMENTS),
        has_cluster_version=reader.serves(objects.CLUSTER_VERSIONS),
        operators=_operators(reader),
    )


def observe(reader: Reader, settings: DpuSettings) -> Observation:
    on_hosts = settings.mode == "host"
    return Observation(
        daemon=lookups.workload(reader, settings.namespace, manifests.DAEMON),
        plugin=lookups.workload(reader, settings.namespace, sriov.NAME) if on_hosts else None,
        nodes=reader.nodes(nodes.selector(settings.node_selector)),
        lacks_attachment=not on_hosts and not lookups.live(reader, manifests.attachment(settings)),
        operators=_operators(reader),
    )


def _operators(reader: Reader) -> list[str]:
    return lookups.names_of(reader, state.OPERATOR_CONFIGS)
