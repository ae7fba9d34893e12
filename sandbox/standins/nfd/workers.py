"""NFD's workers: which nodes have one, and what it reports to the master."""

import dataclasses
from collections.abc import Callable

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.machine import Machine
from sandbox.standins.nfd import features
from sandbox.standins.objects import dig

TOLERATED_BY_EVERY_DAEMON_SET = [
    {"key": f"node.kubernetes.io/{name}", "operator": "Exists"}
    for name in ("not-ready", "unreachable", "unschedulable", "disk-pressure", "memory-pressure", "pid-pressure")
]


@dataclasses.dataclass(frozen=True)
class Scan:
    """The content of a node's NodeFeature."""

    features: features.Features
    labels: dict[str, str]


class Workers(StandIn):
    name = "nfd"
    on_change: Callable[[str], None]
    """Tells the master that a node's scan has come, changed or gone."""

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return not spec.nfd_runs_in_pods

    def start(self) -> None:
        self.scans: dict[str, Scan] = {}
        self.on_change = lambda name: None
        self.set_paused(self.spec.nfd == "installed")
        self.cache.subscribe("Node", self._node_changed)

    def machine_changed(self, machine: Machine) -> None:
        self.enqueue(self._scan, machine.name)

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if (objects.labels(old), dig(old, "spec")) != (objects.labels(new), dig(new, "spec")):
            self.enqueue(self._scan, dig(new or old, "metadata.name"))

    def _scan(self, name: str) -> None:
        machine, node = self.world.machines.get(name), self.cache.get("Node", name)
        before = self.scans.get(name)
        if machine and node and (scan := self._published(machine, node)):
            self.scans[name] = scan
        else:
            self.scans.pop(name, None)
        if self.scans.get(name) != before:
            self.on_change(name)

    def _published(self, machine: Machine, node: Object) -> Scan | None:
        if not self._has_worker(machine, node):
            return None
        return Scan(features.discover(machine, self.spec), features.worker_labels(machine, self.spec))

    def _has_worker(self, machine: Machine, node: Object) -> bool:
        tolerations = list(TOLERATED_BY_EVERY_DAEMON_SET)
        # A NoSchedule taint does not evict a worker that is already there.
        if self.spec.openshift or machine.name in self.scans:
            tolerations.append({"operator": "Exists", "effect": "NoSchedule"})
        is_worker = "node-role.kubernetes.io/worker" in objects.labels(node)
        skipped = self.spec.openshift and machine.group.role == "control-plane" and not is_worker
        return not (skipped or "noNfdWorker" in machine.faults or objects.untolerated_taints(node, tolerations))
