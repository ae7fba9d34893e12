"""Nodes, and the scheduler's rules for which of them a pod may use."""

import dataclasses
from collections.abc import Iterable, Mapping

from efa_stack.core import frozen, objects
from efa_stack.core.objects import Json, dig

ARCHITECTURE = "kubernetes.io/arch"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
OPERATING_SYSTEM = "kubernetes.io/os"
ZONE = "topology.kubernetes.io/zone"
FAULT_MARK = "efa-stack/faulty"
"""An annotation that says why `efa-stack verify` cordoned the node, set in one write with that cordon."""

# Taints that Kubernetes itself puts on a node for a while. A DaemonSet's pods tolerate them without being told.
TRANSIENT_TAINTS = tuple(
    f"node.kubernetes.io/{condition}"
    for condition in ("unschedulable", "not-ready", "unreachable", "disk-pressure", "memory-pressure", "pid-pressure")
)


@frozen.dataclass
class Taint:
    key: str
    effect: str
    value: str = ""

    def __str__(self) -> str:
        return f"{self.key}{'=' if self.value else ''}{self.value}:{self.effect}"

    def is_tolerated_by(self, toleration: Json) -> bool:
        return (
            toleration.get("effect", "") in ("", self.effect)
            and toleration.get("key", "") in ("", self.key)
            and (toleration.get("operator") == "Exists" or toleration.get("value", "") == self.value)
        )


@frozen.dataclass
class Node:
    name: str
    labels: Mapping[str, str] = dataclasses.field(default_factory=dict)
    annotations: Mapping[str, str] = dataclasses.field(default_factory=dict)
    taints: tuple[Taint, ...] = ()
    ready: bool = True
    kernel: str = ""
    os_image: str = ""
    architecture: str = "amd64"
    runtime: str = ""
    boot_id: str = ""
    allocatable: Mapping[str, str] = dataclasses.field(default_factory=dict)
    unschedulable: bool = False
    kubelet_version: str = ""

    @classmethod
    def parse(cls, raw: Json) -> "Node":
        info = dig(raw, "status", "nodeInfo", default={})
        labels = dig(raw, "metadata", "labels", default={})
        taints = dig(raw, "spec", "taints", default=[])
        return cls(
            name=raw["metadata"]["name"],
            labels=labels,
            annotations=dig(raw, "metadata", "annotations", default={}),
            taints=tuple(Taint(taint["key"], taint["effect"], taint.get("value", "")) for taint in taints),
            ready=objects.is_true(raw, "Ready"),
            kernel=info.get("kernelVersion", ""),
            os_image=info.get("osImage", ""),
            architecture=labels.get(ARCHITECTURE) or info.get("architecture", ""),
            runtime=info.get("containerRuntimeVersion", ""),
            boot_id=info.get("bootID", ""),
            allocatable=dig(raw, "status", "allocatable", default={}),
            unschedulable=dig(raw, "spec", "unschedulable", default=False),
            kubelet_version=info.get("kubeletVersion", ""),
        )

    @property
    def is_linux(self) -> bool:
        return self.labels.get(OPERATING_SYSTEM, "linux") == "linux"

    @property
    def instance_type(self) -> str:
        return self.labels.get(INSTANCE_TYPE, "")

    @property
    def fault(self) -> str:
        """Why `efa-stack verify` has it out of service, if it has. `kubectl uncordon` leaves the mark behind."""
        return self.annotations.get(FAULT_MARK, "") if self.unschedulable else ""

    @property
    def is_worker(self) -> bool:
        """Whether it is there to run Linux workloads."""
        roles = {key.rpartition("/")[2] for key in self.labels if key.startswith("node-role.kubernetes.io/")}
        return self.is_linux and ("worker" in roles or not roles & {"master", "control-plane"})

    def has(self, labels: Mapping[str, str]) -> bool:
        return labels.items() <= self.labels.items()

    def advertises(self, resource: str) -> int:
        quantity = self.allocatable.get(resource, "0")
        # A device count is whole, so the only suffix that the server can give it is k.
        return int(quantity.replace("k", "000"))

    def untolerated(self, tolerations: Iterable[Json]) -> list[Taint]:
        """Return the taints that keep a pod with these tolerations off the node."""
        tolerations = list(tolerations)
        blocking = [taint for taint in self.taints if taint.effect != "PreferNoSchedule"]
        return [taint for taint in blocking if not any(map(taint.is_tolerated_by, tolerations))]


def tolerate_transient_taints() -> list[Json]:
    return [{"key": key, "operator": "Exists"} for key in TRANSIENT_TAINTS]


def selector(labels: Mapping[str, str], *terms: str) -> str:
    """Return a label selector for the API server."""
    return ",".join([*(f"{key}={value}" for key, value in sorted(labels.items())), *terms])


def selects(label_selector: Json | None, labels: Mapping[str, str]) -> bool:
    """Evaluate a LabelSelector. None selects nothing and an empty one everything, as in Kubernetes."""
    if label_selector is None:
        return False
    if any(labels.get(key) != value for key, value in dig(label_selector, "matchLabels", default={}).items()):
        return False
    return all(_holds(expression, labels) for expression in dig(label_selector, "matchExpressions", default=[]))


def _holds(expression: Json, labels: Mapping[str, str]) -> bool:
    key, operator = expression["key"], expression["operator"]
    if operator in ("Gt", "Lt"):
        # Only a node affinity has these. What is not a whole number meets neither.
        try:
            excess = int(labels[key]) - int(expression["values"][0])
        except (KeyError, ValueError):
            return False
        return excess > 0 if operator == "Gt" else excess < 0
    matches = key in labels if operator in ("Exists", "DoesNotExist") else labels.get(key) in expression["values"]
    return matches == (operator in ("In", "Exists"))
