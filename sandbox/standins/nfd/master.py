"""NFD's master: keeps node labels in step with the rules and the workers' scans.

It does not watch Nodes (pkg/nfd-master/nfd-api-controller.go, 4.22). So a label that someone removes stays away until
a rule or that node's scan changes.
"""

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.nfd import operator, rules, workers
from sandbox.standins.nfd.real_master import MANAGED_LABELS, RealMaster
from sandbox.standins.objects import dig

_PREFIX = "feature.node.kubernetes.io/"


class Master(StandIn):
    name = "nfd"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return not RealMaster.wanted(spec)

    @classmethod
    def starts_later(cls, spec: ClusterSpec) -> bool:
        return spec.nfd_runs_in_pods

    def start(self) -> None:
        if self.spec.nfd == "installed":
            self.set_paused(True)
        self._workers = self.world.stand_in(workers.Workers)
        self._workers.on_change = lambda name: self.enqueue(self._label, name)
        self.read_rules(operator.rule_kind(self.spec))
        self._rule_changed(None, None)

    def read_rules(self, kind: str) -> None:
        self._rule_kind = kind
        self.cache.subscribe(kind, self._rule_changed)

    def _rule_changed(self, old: Object | None, new: Object | None) -> None:
        for name in list(self.world.machines):
            self.enqueue(self._label, name)

    def _label(self, name: str) -> None:
        node = self.cache.get("Node", name)
        if not node:
            return
        wanted, present = self._wanted_labels(name), objects.labels(node)
        listed = dig(node, "metadata.annotations", {}).get(MANAGED_LABELS, "")
        managed = {_with_prefix(key) for key in listed.split(",") if key}
        changes: Object = {key: value for key, value in wanted.items() if present.get(key) != value}
        changes |= dict.fromkeys(managed - wanted.keys())
        if changes or managed != wanted.keys():
            listing = ",".join(sorted(key.removeprefix(_PREFIX) for key in wanted)) or None
            self.api.patch("Node", name, {"metadata": {"labels": changes, "annotations": {MANAGED_LABELS: listing}}})

    def _wanted_labels(self, name: str) -> dict[str, str]:
        scan = self._workers.scans.get(name, workers.Scan({}, {}))
        every_rule: list[Object] = []
        for rule in sorted(self.cache.list(self._rule_kind), key=lambda rule: rule["metadata"]["name"]):
            every_rule += rule["spec"]["rules"]
        from_rules = rules.evaluate(every_rule, scan.features, lambda message: self.world.log(self.name, message))
        prefixed = {_with_prefix(key): value for key, value in (scan.labels | from_rules).items()}
        return {key: value for key, value in prefixed.items() if _is_allowed(key) and objects.is_label_value(value)}


def _with_prefix(key: str) -> str:
    return key if "/" in key else _PREFIX + key


def _is_allowed(key: str) -> bool:
    domain = "." + key.partition("/")[0]
    is_nfd_domain = domain.endswith((".feature.node.kubernetes.io", ".profile.node.kubernetes.io"))
    return objects.is_label_key(key) and (is_nfd_domain or not domain.endswith(".kubernetes.io"))
