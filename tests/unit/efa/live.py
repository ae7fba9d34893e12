"""A cluster in memory that the EFA component reads as it would a real one, so that a test meets the guards as wired."""

import dataclasses
import json

import pytest

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, kmm_apis, marks, plan, pools, record
from efa_stack.efa import definition, labels
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.settings import EfaSettings
from efa_stack.preflight.definition import Look, Site
from tests.unit.efa import worlds
from tests.unit.preflight.api import Api, key_of

OWNER = "project/stack/efa"
HOST = {"mode": "host"}
_MODULE_SCHEMA = {"openAPIV3Schema": {"properties": {"spec": {"properties": {"tolerations": {}}}}}}


class Cluster(Api):
    """OpenShift with NFD and KMM. `up` stores what a run plans, and gives each node its pod and driver at once."""

    def __init__(self, *nodes):
        super().__init__()
        self.kinds |= {
            "security.openshift.io/v1": {},
            "resource.k8s.io/v1": {"ResourceSlice": False},
            pools.POOLS.api_version: {"MachineConfig": False, "MachineConfigPool": False},
        }
        self.nodes, self.lists, self.previous = {}, [], None
        versions = [{"name": "v1beta1", "schema": _MODULE_SCHEMA}]
        self.add("CustomResourceDefinition", kmm_apis.MODULE_CRD, spec={"versions": versions})
        self.add_nodes(*(dataclasses.replace(node, allocatable={}) for node in nodes))

    def add(self, kind, name, metadata=None, **fields):
        return self.put({"kind": kind, **fields, "metadata": (metadata or {}) | {"name": name}})

    def get(self, kind, name):
        return next((live for live in self.all(kind) if live["metadata"]["name"] == name), None)

    def delete(self, kind, name):
        del self.objects[key_of(self.get(kind, name))]

    def add_nodes(self, *nodes):
        for node in nodes:
            self.nodes[node.name] = node
            status = {
                "conditions": [{"type": "Ready", "status": str(node.ready)}],
                "nodeInfo": {"kernelVersion": node.kernel},
                "allocatable": node.allocatable,
            }
            metadata = {"labels": {"kubernetes.io/arch": node.architecture, **node.labels}}
            spec = {"taints": [vars(taint) for taint in node.taints]}
            self.add("Node", node.name, metadata, spec=spec, status=status)

    def run_job(self, node, resource="fms.io/efa", name="train", **spec):
        container = {"resources": {"limits": {resource: "1"}}}
        self.add("Pod", name, {"namespace": "ml"}, spec={"nodeName": node, "containers": [container], **spec})

    def run_pods(self, daemon_set, names):
        template, owner = daemon_set["spec"]["template"], daemon_set["metadata"]
        metadata = template.get("metadata", {}) | {"namespace": owner["namespace"], "ownerReferences": [owner]}
        status = {"conditions": [{"type": "Ready", "status": "True"}]}
        for name in names:
            spec = template["spec"] | {"nodeName": name}
            self.add("Pod", f"{owner['name']}-{name}", metadata, spec=spec, status=status)

    def add_pool(self, name="efa", rendered=()):
        """Its nodes have the label pool=NAME. `rendered` are the files of its rendered config."""
        spec = {
            "nodeSelector": {"matchLabels": {"pool": name}},
            "machineConfigSelector": {"matchLabels": {pools.ROLE: name}},
            "configuration": {"name": f"rendered-{name}"},
        }
        self.add("MachineConfig", f"rendered-{name}", spec={"config": {"storage": {"files": list(rendered)}}})
        return self.add("MachineConfigPool", name, spec=spec, status={"machineCount": 1})

    def add_daemon_set(self, name, pod, nodes=()):
        """Add someone else's, with pods on the named nodes."""
        daemon_set = self.add("DaemonSet", name, {"namespace": "kube-system"}, spec={"template": {"spec": pod}})
        self.run_pods(daemon_set, nodes)
        return daemon_set

    @property
    def plugin(self):
        return self.get("DaemonSet", "aws-efa-device-plugin")

    def prepare(self, edition=2, **settings):
        return definition.prepare(EfaSettings.model_validate(settings), self._site(edition))

    def switch_off(self, **settings):
        return definition.check_removal(EfaSettings.model_validate(settings | {"enabled": False}), self._site(2))

    def observe(self, **look):
        return definition.observe(Reader(self), self.previous, Look(**look))

    def up(self, edition=2, *, pods_on=None, **settings):
        """Return the warnings. `pods_on` names the nodes that get a new pod, if not all do."""
        prepared = self.prepare(edition, **settings)
        series = [Series.of(worlds.KERNEL, "amd64")]
        for step in prepared.plan.objects:
            manifest = plan.fill(step.manifest, lambda later: later.compute(series))
            metadata = manifest.pop("metadata")
            metadata["annotations"] = metadata.get("annotations", {}) | {marks.OWNER: OWNER}
            self.add(manifest.pop("kind"), metadata["name"], metadata, **manifest)
        for name in list(self.nodes) if pods_on is None else pods_on:
            self.run_pods(self.plugin, [name])
            offered = {prepared.outputs["resourceName"]: str(labels.attached(self.nodes[name]))}
            self.add_nodes(dataclasses.replace(self.nodes[name], allocatable=offered))
        if module := self.get("Module", "aws-efa"):
            for node in self.nodes.values():
                self.put(worlds.node_config(module, node))
        self.previous = EfaSettings.model_validate(settings)
        content = record.Content(json.dumps(self.previous.model_dump(mode="json", exclude_none=True)), edition)
        written = record.manifest("efa", "efa-system", "state", content)
        metadata = written["metadata"] | {"annotations": {marks.OWNER: OWNER}}
        self.add("ConfigMap", metadata["name"], metadata, data=written["data"])
        return prepared.plan.warnings

    def _site(self, edition):
        return Site(Reader(self), lambda live: marks.owner_of(live) == OWNER, self.previous, edition)

    def request(self, method, path, *, query=None, **more):
        if query is not None:
            self.lists.append(query)
        return super().request(method, path, query=query, **more)


def refusal(attempt, **settings):
    with pytest.raises(errors.Refusal) as refused:
        attempt(**settings)
    return str(refused.value)
