"""A cluster in memory with NFD and a DaemonSet controller that rolls, for the components other than EFA.

Its controllers act at once, and import nothing of the product. A component's tests subclass it with what its pods do.
"""

import dataclasses
import json
import math
import re

from tests.unit.preflight.api import Api, key_of
from tests.unit.preflight.world import World, new

NFD = "feature.node.kubernetes.io/"
_TEMPLATE = "simulation/template"


@dataclasses.dataclass
class Machine:
    labels: dict = dataclasses.field(default_factory=dict)
    taints: list = dataclasses.field(default_factory=list)
    ready: bool = True
    os: str = "linux"
    os_image: str = "Ubuntu 24.04.1 LTS"
    runtime: str = "containerd://2.1.4"
    features: dict | None = None
    """What NFD's worker finds. None if it does not run there."""
    offers: dict = dataclasses.field(default_factory=dict)
    """What something other than our pods advertises."""


class RecordingApi(Api):
    def __init__(self):
        super().__init__()
        self.paths, self.forbidden_paths = [], set()

    def request(self, method, path, **more):
        self.paths.append(path)
        usual = self.forbidden
        if path in self.forbidden_paths:
            self.forbidden = {path.rpartition("/")[2]}
        try:
            return super().request(method, path, **more)
        finally:
            self.forbidden = usual


class Simulation(World):
    KINDS = {}  # noqa: RUF012

    def __init__(self, **machines):
        self.machines = {}
        super().__init__(pools=())
        self.api, objects = RecordingApi(), self.api.objects
        self.api.kinds |= self.KINDS
        for obj in objects.values():
            self.api.put(obj)
        self.machines = machines
        self.reconcile()

    def own_labels(self, name):
        """Return the labels that NFD's worker or a pod gives the node."""
        return {}

    def can_start(self, pod):
        return True

    def offers(self, pod):
        """Return what a ready pod advertises."""
        return {}

    def act(self):
        """Do what the component's pods do to the cluster."""

    def pods(self, daemon_set):
        """Return a DaemonSet's pods by node."""
        owned = [pod for pod in self.api.all("Pod") if _owner(pod).get("name") == daemon_set]
        return {pod["spec"]["nodeName"]: pod for pod in owned}

    def working(self, daemon_set):
        return {node for node, pod in self.pods(daemon_set).items() if is_ready(pod)}

    def daemon_set(self, name):
        return next(live for live in self.api.all("DaemonSet") if live["metadata"]["name"] == name)

    def add_daemon_set(self, name, namespace, container, labels=None, **pod):
        """Add someone else's."""
        labels = labels or {"app": name}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": name, **container}], **pod}}
        spec = {"selector": {"matchLabels": labels}, "template": template}
        self.write(new("DaemonSet", name, namespace, "apps/v1", spec=spec))
        self.reconcile()

    def edit_image(self, name, image):
        """Do as `kubectl set image` does."""
        live = self.daemon_set(name)
        container = live["spec"]["template"]["spec"]["containers"][0]
        container["image"] = image

        def owning(field):
            entry = {f'k:{{"name":"{container["name"]}"}}': {f"f:{field}": {}}}
            return {"f:spec": {"f:template": {"f:spec": {"f:containers": entry}}}}

        managers = {"efa-stack": owning("name"), "kubectl-set": owning("image")}
        live["metadata"]["managedFields"] = [{"manager": name, "fieldsV1": owned} for name, owned in managers.items()]
        self.reconcile()

    def reconcile(self):
        for crd in self.api.all("CustomResourceDefinition"):
            crd["status"] = {"conditions": [{"type": "Established", "status": "True"}]}
        before = None
        while before != (before := self._progress()):
            labels = {name: self._node_labels(name, machine) for name, machine in self.machines.items()}
            live = {daemon_set["metadata"]["uid"] for daemon_set in self.api.all("DaemonSet")}
            for pod in self.api.all("Pod"):
                if _owner(pod) and (_owner(pod)["uid"] not in live or pod["spec"]["nodeName"] not in labels):
                    del self.api.objects[key_of(pod)]
            for daemon_set in self.api.all("DaemonSet"):
                self._control(daemon_set, labels)
            self.act()
            self._put_nodes(labels)

    def _progress(self):
        pods = [(pod["metadata"]["uid"], pod["status"]) for pod in self.api.all("Pod")]
        return json.dumps([pods, [(node["metadata"]["labels"], node["status"]) for node in self.api.all("Node")]])

    def _node_labels(self, name, machine):
        labels = {"kubernetes.io/os": machine.os, "kubernetes.io/arch": "amd64"} | self.own_labels(name)
        for rule in self.api.all("NodeFeatureRule") if machine.features else ():
            for entry in rule["spec"]["rules"]:
                labels |= _given_by(entry, machine.features)
        return labels | machine.labels

    def _control(self, daemon_set, labels):
        template, name = daemon_set["spec"]["template"], daemon_set["metadata"]["name"]
        spec, revision = template["spec"], json.dumps(template, sort_keys=True)
        selected = [node for node in self.machines if _selects(spec, labels[node])]
        wanted = [node for node in selected if _tolerates(spec, self.machines[node], "NoSchedule", "NoExecute")]
        for node, pod in self.pods(name).items():
            if node not in selected or not _tolerates(spec, self.machines[node], "NoExecute"):
                del self.api.objects[key_of(pod)]

        pods = self.pods(name)
        old = [node for node, pod in pods.items() if pod["metadata"][_TEMPLATE] != revision]
        allowance = daemon_set["spec"].get("updateStrategy", {}).get("rollingUpdate", {}).get("maxUnavailable")
        if allowance:
            most = allowance if isinstance(allowance, int) else math.ceil(len(wanted) * int(allowance[:-1]) / 100)
            spare = max(most, 1) - sum(node not in pods or not is_ready(pods[node]) for node in {*wanted, *pods})
            working = [node for node in old if is_ready(pods[node])]
            failing = [node for node in old if node not in working and self.machines[node].ready]
            for node in [*failing, *working[: max(spare, 0)]]:
                del self.api.objects[key_of(pods.pop(node))]
                old.remove(node)

        owners = [{"kind": "DaemonSet", "name": name, "uid": daemon_set["metadata"]["uid"]}]
        for node in sorted(set(wanted) - pods.keys()):
            metadata = template["metadata"] | {"ownerReferences": owners, _TEMPLATE: revision}
            metadata["labels"] = metadata["labels"] | {"pod-template-generation": "1"}
            fields = {"metadata": metadata, "spec": spec | {"nodeName": node}, "status": {}}
            self.api.put(new("Pod", f"{name}-{node}", daemon_set["metadata"]["namespace"], **fields))
        for pod in self.pods(name).values():
            pod["status"] = self._status(pod)
        updated = len(set(wanted) - set(old))
        daemon_set["status"] = {"desiredNumberScheduled": len(wanted), "updatedNumberScheduled": updated}

    def _status(self, pod):
        machine, container = self.machines[pod["spec"]["nodeName"]], pod["spec"]["containers"][0]
        if "typo" in container["image"] or machine.os != "linux":
            waiting = {"name": container["name"], "state": {"waiting": {"reason": "ErrImagePull"}}}
            return {"containerStatuses": [waiting | {"image": container["image"]}]}
        if machine.ready and self.can_start(pod):
            return {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}
        return {"conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}]}

    def _put_nodes(self, labels):
        for node in self.api.all("Node"):
            del self.api.objects[key_of(node)]
        for name, machine in self.machines.items():
            allocatable = dict(machine.offers)
            for pod in self.api.all("Pod"):
                if _owner(pod) and pod["spec"]["nodeName"] == name and is_ready(pod):
                    allocatable |= self.offers(pod)
            info = {"kernelVersion": "6.8.0-1+aws", "osImage": machine.os_image}
            status = {
                "conditions": [{"type": "Ready", "status": str(machine.ready)}],
                "nodeInfo": info | {"containerRuntimeVersion": machine.runtime},
                "allocatable": {resource: str(count) for resource, count in allocatable.items()},
            }
            self.api.put(
                new("Node", name, metadata={"labels": labels[name]}, spec={"taints": machine.taints}, status=status)
            )


def is_ready(pod):
    return pod["status"].get("phase") == "Running"


def _owner(pod):
    return next(iter(pod["metadata"].get("ownerReferences", [])), {})


def _given_by(entry, features):
    """Return the labels of one entry of a NodeFeatureRule."""
    [term] = entry["matchFeatures"]
    instances = features.get(term["feature"], {})
    matching = [
        attributes
        for attributes in (instances if isinstance(instances, list) else [instances])
        if all(
            _holds(test["op"], test.get("value"), attributes.get(key)) for key, test in term["matchExpressions"].items()
        )
    ]
    if not matching:
        return {}
    labels = {
        key: matching[0][value.split(".", 2)[2]] if value.startswith("@") else value
        for key, value in entry.get("labels", {}).items()
    }
    if template := entry.get("labelsTemplate"):
        labels[template.partition("=")[0]] = str(len(matching))
    return labels


def _holds(operator, values, actual):
    if operator == "InRegexp":
        return actual is not None and any(re.search(pattern, actual) for pattern in values)
    is_met = actual is not None if operator in ("Exists", "DoesNotExist") else actual in values
    return is_met == (operator in ("Exists", "In"))


def _selects(spec, labels):
    required = spec.get("affinity", {}).get("nodeAffinity", {}).get("requiredDuringSchedulingIgnoredDuringExecution")
    tests = required["nodeSelectorTerms"][0]["matchExpressions"] if required else []
    is_met = all(_holds(test["operator"], test.get("values"), labels.get(test["key"])) for test in tests)
    return is_met and spec.get("nodeSelector", {}).items() <= labels.items()


def _tolerates(spec, machine, *effects):
    keys = {toleration.get("key") for toleration in spec.get("tolerations", [])}
    return None in keys or all(taint["key"] in keys for taint in machine.taints if taint["effect"] in effects)
