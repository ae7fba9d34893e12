"""The reads of the monitoring stack."""

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import objects
from efa_stack.core.objects import Json, dig
from efa_stack.efa.alerts import state
from efa_stack.efa.alerts.state import Monitoring


def read(reader: Reader) -> Monitoring:
    if reader.serves(state.ALERTING_RULES):
        own = reader.get(state.PROMETHEUSES, state.OPEN_SHIFT_PROMETHEUS, state.OPEN_SHIFT_MONITORING)
        return Monitoring(state.ALERTING_RULES, is_open_shift=True, prometheuses=[own] if own else [])
    if reader.serves(objects.CLUSTER_VERSIONS):
        return Monitoring(None, is_open_shift=True)
    if not (reader.serves(state.PROMETHEUS_RULES) and reader.serves(state.PROMETHEUSES)):
        return Monitoring(None)
    return Monitoring(
        state.PROMETHEUS_RULES,
        prometheuses=reader.items(state.PROMETHEUSES, dict),
        namespaces=dict(reader.items(objects.NAMESPACES, _name_and_labels, metadata_only=True)),
        exporters=lookups.if_permitted(lambda: _exporters(reader)),
        operators=lookups.if_permitted(lambda: _operators(reader)),
    )


def _name_and_labels(namespace: Json) -> tuple[str, dict[str, str]]:
    return namespace["metadata"]["name"], dig(namespace, "metadata", "labels", default={})


def _exporters(reader: Reader) -> list[Json]:
    workloads: list[Json] = []
    for api in state.EXPORTER_KINDS:
        workloads += reader.items(api, dict, labels=state.EXPORTER_LABEL)
    return workloads


def _operators(reader: Reader) -> list[Json]:
    by_path: dict[str, Json] = {}
    for label in state.OPERATOR_LABELS:
        by_path |= {objects.path_of(raw): raw for raw in reader.items(objects.DEPLOYMENTS, dict, labels=label)}
    return list(by_path.values())
