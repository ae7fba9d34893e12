"""The reads of the DPU component. None is per node."""

from collections.abc import Callable

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import nodes, objects, sriov
from efa_stack.core.objects import Json
from efa_stack.core.pods import Pod
from efa_stack.dpu import manifests, state
from efa_stack.dpu.settings import DpuSettings
from efa_stack.dpu.state import Observation, Snapshot


def read(reader: Reader, namespace: str, owns: Callable[[Json], bool]) -> Snapshot:
    config = reader.get(objects.CONFIG_MAPS, sriov.CONFIG, namespace)
    return Snapshot(
        platform=reader.platform,
        has_multus=reader.serves(state.ATTACHMENTS),
        has_cluster_version=reader.serves(objects.CLUSTER_VERSIONS),
        operators=_operators(reader),
        daemon_sets=lookups.owned_daemon_sets(reader, namespace, owns),
        plugin_config=config if config and owns(config) else None,
    )


def holders(reader: Reader) -> list[Pod] | None:
    """Return None if the user may list pods only in our namespace, which is all that a run requires."""
    return lookups.if_permitted(lambda: lookups.device_holders(reader))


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
