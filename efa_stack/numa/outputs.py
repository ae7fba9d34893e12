"""The rest of a NUMAResourcesOperator's status, as outputs (numaresources-operator, api/v1)."""

from collections.abc import Iterable

from efa_stack.core import objects
from efa_stack.core.objects import Api, Json
from efa_stack.core.workloads import Workload
from efa_stack.numa import topology
from efa_stack.numa.groups import Group


def node_group(group: Group, exporter: Workload, *, ready: bool) -> Json:
    path = f"{exporter.namespace}/{exporter.name}"
    return {"pool": group.name, "daemonSet": path, "ready": ready, "config": _config(group)}


def machine_config_pools(groups: Iterable[Group]) -> list[Json]:
    return [
        {"name": group.name, "updated": group.pool.settled, "paused": group.paused, "config": _config(group)}
        for group in groups
        if group.pool
    ]


def related_objects(namespace: str, exporters: Iterable[Workload]) -> list[Json]:
    return [
        _reference(objects.NAMESPACES, namespace),
        _reference(objects.CRDS, topology.CRD_NAME),
        *(_reference(objects.DAEMON_SETS, exporter.name) | {"namespace": namespace} for exporter in exporters),
    ]


def _reference(api: Api, name: str) -> Json:
    return {"group": api.group, "resource": api.plural, "name": name}


def _config(group: Group) -> Json:
    return group.entry.config.model_dump(mode="json", exclude_none=True)
