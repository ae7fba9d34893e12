"""The names of the component's objects. They are numaresources-operator's, so that its guides apply."""

from efa_stack.core.objects import Json

INSTANCE = "numaresourcesoperator"
ACCOUNT = "rte"
PROGRAM = "resource-topology-exporter"
METRICS_SERVICE = "numaresources-rte-metrics-service"
METRICS_SECRET = "rte-metrics-service-cert"
POD_LABELS = {"name": "resource-topology"}
"""On every exporter's pod, also on those of other installers."""

EXPORTER = f"{INSTANCE}-"
"""Followed by the pool, it names a DaemonSet and its ConfigMap."""
POLICY = f"51-{INSTANCE}-"
"""Followed by the pool, it names a MachineConfig."""


def pool_of(obj: Json, prefix: str) -> str | None:
    """Return the pool that an object of such a name serves, and None for any other name."""
    name: str = obj["metadata"]["name"]
    return name.removeprefix(prefix) if name.startswith(prefix) else None
