"""A cluster in memory that the EFA component reads as it would a real one, so that a test meets the guards as wired."""

import re

from efa_stack.cluster.reader import Reader
from efa_stack.cluster.transport import Rejected
from efa_stack.core import errors, marks, plan, pools
from efa_stack.core.objects import dig
from efa_stack.efa import definition
from efa_stack.efa.driver import kmm
from efa_stack.efa.driver.kernels import Series
from efa_stack.efa.settings import EfaSettings
from efa_stack.preflight.definition import Look, Site
from tests.unit.efa import worlds

OWNER = "project/stack/efa"
HOST = {"mode": "host"}
_KINDS = {
    "v1": ["Node", "Namespace", "Pod*", "Event*"],
    "apps/v1": ["DaemonSet*"],
    "apiextensions.k8s.io/v1": ["CustomResourceDefinition"],
    "nfd.k8s-sigs.io/v1alpha1": ["NodeFeatureRule"],
    "security.openshift.io/v1": [],
    "resource.k8s.io/v1": ["ResourceSlice"],
    kmm.MODULES.api_version: ["Module*", "NodeModulesConfig"],
    pools.POOLS.api_version: ["MachineConfig", "MachineConfigPool"],
}
_MODULE_SCHEMA = {"openAPIV3Schema": {"properties": {"spec": {"properties": {"tolerations": {}}}}}}


class Cluster:
    """OpenShift with NFD and KMM. `up` stores what a run plans, and gives each node its pod and driver at once."""

    context = "memory"

    def __init__(self, *nodes):
        self.objects, self.lists, self.forbidden, self.previous = {}, [], set(), None
        self.put("CustomResourceDefinition", kmm.MODULE_CRD, spec={"versions": [_version(_MODULE_SCHEMA)]})
        self.nodes = {}
        self.add_nodes(*nodes)

    def put(self, kind, name, metadata=None, **fields):
        before = self.objects.get((kind, name))
        generation = before["metadata"]["generation"] + 1 if before else 1
        identity = {"name": name, "uid": f"{kind}-{name}", "generation": generation}
        self.objects[kind, name] = {"kind": kind, **fields, "metadata": (metadata or {}) | identity}
        return self.objects[kind, name]

    def add_nodes(self, *nodes):
        for node in nodes:
            self.nodes[node.name] = node
            status = {
                "conditions": [{"type": "Ready", "status": str(node.ready)}],
                "nodeInfo": {"kernelVersion": node.kernel},
                "allocatable": node.allocatable,
            }
            labels = {"kubernetes.io/arch": node.architecture, **node.labels}
            spec = {"taints": [vars(taint) for taint in node.taints]}
            self.put("Node", node.name, {"labels": labels}, spec=spec, status=status)

    def run_job(self, node, resource="fms.io/efa", name="train", **spec):
        container = {"resources": {"limits": {resource: "1"}}}
        self.put("Pod", name, {"namespace": "ml"}, spec={"nodeName": node, "containers": [container], **spec})

    def run_pods(self, daemon_set, names):
        template, owner = daemon_set["spec"]["template"], daemon_set["metadata"]
        metadata = template.get("metadata", {}) | {"namespace": owner["namespace"], "ownerReferences": [owner]}
        status = {"conditions": [{"type": "Ready", "status": "True"}]}
        for name in names:
            spec = template["spec"] | {"nodeName": name}
            self.put("Pod", f"{owner['name']}-{name}", metadata, spec=spec, status=status)

    @property
    def plugin(self):
        return self.objects["DaemonSet", "aws-efa-device-plugin"]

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
            if dig(self.objects.get((manifest["kind"], metadata["name"])), "spec") != manifest.get("spec", {}):
                self.put(manifest.pop("kind"), metadata["name"], metadata, **manifest)
        self.run_pods(self.plugin, self.nodes if pods_on is None else pods_on)
        if module := self.objects.get(("Module", "aws-efa")):
            for node in self.nodes.values():
                self._load_driver(module, node)
        self.previous = EfaSettings.model_validate(settings)
        return prepared.plan.warnings

    def _load_driver(self, module, node):
        container = module["spec"]["moduleLoader"]["container"]
        image = kmm.image_for(kmm.mapping_for(module["spec"], node)["containerImage"], node)
        config = container | {"kernelVersion": node.kernel, "containerImage": image}
        entries = {"modules": [{"namespace": "efa-system", "name": "aws-efa", "config": config}]}
        self.put("NodeModulesConfig", node.name, spec=entries, status=entries)

    def _site(self, edition):
        return Site(Reader(self), lambda live: marks.owner_of(live) == OWNER, self.previous, edition)

    def request(self, method, path, *, query=None, body=None, **_):
        if method == "POST":
            resource = body["spec"]["resourceAttributes"]["resource"]
            return {"status": {"allowed": not self.forbidden or resource not in {"*", *self.forbidden}}}
        if path == "/apis":
            return {"groups": [{"versions": [{"groupVersion": version}]} for version in _KINDS]}
        version, rest = re.fullmatch(r"/(?:api|apis)/((?:[^/]+\.[^/]+/|apps/)?[^/]+)/?(.*)", path).groups()
        if not rest:
            return {"resources": list(map(_resource, _KINDS[version]))}
        namespace, plural, name = re.fullmatch(r"(?:namespaces/([^/]+)/)?([^/]+)/?(.*)", rest).groups()
        if plural in self.forbidden:
            raise Rejected(403, errors.Fault(path, "is forbidden"))
        stored = [
            live
            for (kind, _), live in self.objects.items()
            if f"{kind.lower()}s" == plural and namespace in (None, live["metadata"].get("namespace"))
        ]
        if query is None:
            for live in stored:
                if live["metadata"]["name"] == name:
                    return live
            raise Rejected(404, errors.Fault(path, "is not found"))
        self.lists.append((plural, namespace, query))
        items = [live for live in stored if _matches(query.get("labelSelector", ""), live["metadata"])]
        rows = [{"cells": [live["metadata"]["name"], worlds.KERNEL]} for live in items]
        columns = [{"name": "Name"}, {"name": "Kernel-Version"}]
        return {"metadata": {}, "items": items, "columnDefinitions": columns, "rows": rows}


def _version(schema):
    return {"name": "v1beta1", "schema": schema}


def _resource(kind):
    """A star marks a namespaced kind."""
    return {"kind": kind.rstrip("*"), "name": f"{kind.rstrip('*').lower()}s", "namespaced": kind.endswith("*")}


def _matches(selector, metadata):
    labels = metadata.get("labels", {})
    for term in re.findall(r"[^,(]+(?:\([^)]*\))?", selector):
        absent, key, operator, values = re.fullmatch(r"(!?)([^!= ]+) ?(!=|=|in|notin)? ?\(?(.*?)\)?", term).groups()
        holds = labels.get(key) in values.split(",") if operator else key in labels
        if holds == bool(absent or operator in ("!=", "notin")):
            return False
    return True
