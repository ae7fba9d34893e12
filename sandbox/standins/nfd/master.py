"""NFD's master, its workers and OpenShift's operator: keeps node labels in step with the rules."""

from sandbox.api import Object
from sandbox.crds import nfd as nfd_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.cache import key_of
from sandbox.standins.machine import Machine
from sandbox.standins.nfd import features, rules
from sandbox.standins.objects import dig

_PREFIX = "feature.node.kubernetes.io/"
_MANAGED_LABELS = "nfd.node.kubernetes.io/feature-labels"
_OLD_RULE = f"NodeFeatureRule.{nfd_crds.OLD_GROUP}"
_NEW_RULE = f"NodeFeatureRule.{nfd_crds.NEW_GROUP}"
_TOLERATED_BY_EVERY_DAEMON_SET = [
    {"key": f"node.kubernetes.io/{name}", "operator": "Exists"}
    for name in ("not-ready", "unreachable", "unschedulable", "disk-pressure", "memory-pressure", "pid-pressure")
]


class Nfd(StandIn):
    name = "nfd"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.nfd != "absent"

    def crds(self) -> list[Object]:
        return nfd_crds.definitions(self.spec)

    def start(self) -> None:
        self._nodes_with_worker: set[str] = set()
        self._rule_kind = _OLD_RULE if self.spec.openshift and self.spec.openshift_minor < 19 else _NEW_RULE
        self.set_paused(self.spec.nfd == "installed")
        self.cache.subscribe(self._rule_kind, self._rule_changed)
        self.cache.subscribe("Node", self._node_changed)
        if self.spec.openshift:
            self.api.create(objects.namespace("openshift-nfd"))
            self.enqueue(self._create_instance)
            if self._rule_kind == _NEW_RULE:
                self._keep_copies()

    def upgrade(self) -> None:
        """Moves from OpenShift's operator 4.18 to 4.19."""
        if self._rule_kind != _OLD_RULE:
            raise ValueError("NFD already reads nfd.k8s-sigs.io: start from OpenShift 4.18 or earlier")
        self.world.install_crds([nfd_crds.openshift_rule_in_new_group(self.spec)])
        self._copy_rules()
        self._rule_kind = _NEW_RULE
        self._keep_copies()
        self.cache.subscribe(_NEW_RULE, self._rule_changed)

    def machine_changed(self, machine: Machine) -> None:
        self.enqueue(self._label, machine.name)

    def _create_instance(self) -> None:
        metadata = {"name": "nfd-instance", "namespace": "openshift-nfd"}
        self.api.apply({"apiVersion": f"{nfd_crds.OLD_GROUP}/v1", "kind": "NodeFeatureDiscovery", "metadata": metadata})

    def _rule_changed(self, old: Object | None, new: Object | None) -> None:
        for name in list(self.world.machines):
            self.enqueue(self._label, name)

    def _node_changed(self, old: Object | None, new: Object | None) -> None:
        if new and (objects.labels(old), dig(old, "spec")) != (objects.labels(new), new["spec"]):
            self.enqueue(self._label, new["metadata"]["name"])

    def _keep_copies(self) -> None:
        for kind in (_OLD_RULE, _NEW_RULE):
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._copy_rules))

    def _copy_rules(self) -> None:
        originals = self.cache.list(_OLD_RULE)
        for copy in self.cache.list(_NEW_RULE):
            # The garbage collector does this too, but is slow to notice a kind that an upgrade added.
            owners = dig(copy, "metadata.ownerReferences", [])
            is_copy = any(owner["apiVersion"].startswith(nfd_crds.OLD_GROUP) for owner in owners)
            if is_copy and objects.owner_uid(copy) not in [each["metadata"]["uid"] for each in originals]:
                self.world.delete(copy)
        for original in originals:
            namespace, name = key_of(original)
            existing = self.cache.get(_NEW_RULE, name, namespace)
            if objects.is_deleting(original) or dig(existing, "spec") == original["spec"]:
                continue
            metadata = {"name": name, "namespace": namespace, "ownerReferences": objects.owned_by(original)}
            api_version = f"{nfd_crds.NEW_GROUP}/v1alpha1"
            self.api.apply(
                {"apiVersion": api_version, "kind": "NodeFeatureRule", "metadata": metadata, "spec": original["spec"]}
            )

    def _label(self, name: str) -> None:
        machine, node = self.world.machines.get(name), self.cache.get("Node", name)
        if not machine or not node:
            return
        wanted, present = self._wanted_labels(machine, node), objects.labels(node)
        listed = dig(node, "metadata.annotations", {}).get(_MANAGED_LABELS, "")
        managed = {_with_prefix(key) for key in listed.split(",") if key}
        changes: Object = {key: value for key, value in wanted.items() if present.get(key) != value}
        changes |= dict.fromkeys(managed - wanted.keys())
        if changes or managed != wanted.keys():
            listing = ",".join(sorted(key.removeprefix(_PREFIX) for key in wanted)) or None
            self.api.patch("Node", name, {"metadata": {"labels": changes, "annotations": {_MANAGED_LABELS: listing}}})

    def _wanted_labels(self, machine: Machine, node: Object) -> dict[str, str]:
        has_worker = self._place_worker(machine, node)
        found = features.discover(machine, self.spec) if has_worker else {}
        labels = features.worker_labels(machine, self.spec) if has_worker else {}
        every_rule: list[Object] = []
        for each in sorted(self.cache.list(self._rule_kind), key=lambda rule: rule["metadata"]["name"]):
            every_rule += each["spec"]["rules"]
        labels |= rules.evaluate(every_rule, found, lambda message: self.world.log(self.name, message))
        prefixed = {_with_prefix(key): value for key, value in labels.items()}
        return {key: value for key, value in prefixed.items() if _is_allowed(key) and objects.is_label_value(value)}

    def _place_worker(self, machine: Machine, node: Object) -> bool:
        uid = node["metadata"]["uid"]
        tolerations = list(_TOLERATED_BY_EVERY_DAEMON_SET)
        # A NoSchedule taint does not evict a worker that is already there.
        if self.spec.openshift or uid in self._nodes_with_worker:
            tolerations.append({"operator": "Exists", "effect": "NoSchedule"})
        is_worker = "node-role.kubernetes.io/worker" in objects.labels(node)
        skipped = self.spec.openshift and machine.group.role == "control-plane" and not is_worker
        if skipped or "noNfdWorker" in machine.faults or objects.untolerated_taints(node, tolerations):
            self._nodes_with_worker.discard(uid)
            return False
        self._nodes_with_worker.add(uid)
        return True


def _with_prefix(key: str) -> str:
    return key if "/" in key else _PREFIX + key


def _is_allowed(key: str) -> bool:
    domain = "." + key.partition("/")[0]
    is_nfd_domain = domain.endswith((".feature.node.kubernetes.io", ".profile.node.kubernetes.io"))
    return objects.is_label_key(key) and (is_nfd_domain or not domain.endswith(".kubernetes.io"))
