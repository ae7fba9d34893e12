"""A plain Kubernetes cluster with NFD and KMM, whose controllers act at once. It imports nothing of the product."""

import dataclasses
import itertools
import re

from tests.unit.preflight.api import Api, key_of

KERNELS = ("6.1.175-219.357.amzn2023.x86_64", "6.12.90-120.164.amzn2023.x86_64")
IBM, AWS = "fms.io/efa", "vpc.amazonaws.com/efa"
_PCI = {"vendor": "1d0f", "device": "efa1"}
_READY = {"conditions": [{"type": "Ready", "status": "True"}]}


def new(kind, name, namespace=None, api_version="v1", **fields):
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata | fields.pop("metadata", {}), **fields}


@dataclasses.dataclass
class Machine:
    pool: str
    kernel: str = KERNELS[0]
    taints: list = dataclasses.field(default_factory=list)
    driver: object = None
    """What KMM has loaded. None is the node's own driver."""
    resource: str | None = None


class World:
    def __init__(self, pools=("a", "b")):
        self.api = Api()
        self.machines = {f"{pool}-0": Machine(pool) for pool in pools}
        self.writers = {}
        """By object, the state that wrote it last. People's objects are not in here."""
        self._numbers = itertools.count()
        for name in ("kube-system", "jobs"):
            self.api.put(new("Namespace", name))
        container = {"properties": {"container": {"properties": {"inTreeModulesToRemove": {}}}}}
        spec = {"properties": {"moduleLoader": container, "tolerations": {}, "imageRebuildTriggerGeneration": {}}}
        version = {"name": "v1beta1", "schema": {"openAPIV3Schema": {"properties": {"spec": spec}}}}
        crd = ("CustomResourceDefinition", "modules.kmm.sigs.x-k8s.io", None, "apiextensions.k8s.io/v1")
        self.api.put(new(*crd, spec={"versions": [version]}))
        self.reconcile()

    def get(self, kind, name, namespace=""):
        return self.api.objects.get((kind, namespace, name))

    def write(self, manifest, writer=None):
        self.writers[key_of(manifest)] = writer
        return self.api.put(manifest)

    def delete(self, key):
        """Return all that went, each with its last writer."""
        doomed = [other for other in self.api.objects if other == key or key[::2] == ("Namespace", other[1])]
        gone = [(self.api.objects.pop(other), self.writers.pop(other, None)) for other in doomed]
        return [(key_of(obj), writer) for obj, writer in gone if "ownerReferences" not in obj["metadata"]]

    def run_job(self, node, resource=None, namespace="jobs"):
        limits = {resource or self.machines[node].resource: "1"}
        spec = {"nodeName": node, "containers": [{"name": "job", "image": "job", "resources": {"limits": limits}}]}
        name = f"job-{next(self._numbers)}"
        return self.write(new("Pod", name, namespace, spec=spec, status={"phase": "Running", **_READY}))

    def jobs(self):
        return [pod for pod in self.api.all("Pod") if "ownerReferences" not in pod["metadata"]]

    def under_jobs(self):
        """Return the driver and the resource name of each node where a pod holds devices."""
        busy = {pod["spec"]["nodeName"] for pod in self.jobs()}
        return {name: (machine.driver, machine.resource) for name, machine in self.machines.items() if name in busy}

    def reconcile(self):
        derived = [obj for obj in self.api.all("Pod") if "ownerReferences" in obj["metadata"]]
        for obj in [*derived, *self.api.all("Node"), *self.api.all("NodeModulesConfig")]:
            del self.api.objects[key_of(obj)]
        for name, machine in self.machines.items():
            labels = self._labels(name, machine)
            labels |= self._load(name, machine, labels)
            self._run_daemons(name, machine, labels)
            info = {"kernelVersion": machine.kernel, "osImage": "Amazon Linux 2023", "bootID": machine.kernel}
            info["containerRuntimeVersion"] = "containerd://2"
            status = _READY | {"nodeInfo": info, "allocatable": {machine.resource: "4"} if machine.resource else {}}
            self.api.put(new("Node", name, metadata={"labels": labels}, spec={"taints": machine.taints}, status=status))

    def _labels(self, name, machine):
        labels = {
            "pool": machine.pool,
            "kubernetes.io/hostname": name,
            "kubernetes.io/os": "linux",
            "kubernetes.io/arch": "amd64",
            "node.kubernetes.io/instance-type": "p4d.24xlarge",
            "feature.node.kubernetes.io/kernel-version.major": "6",
        }
        for rule in self._rules():
            for entry in filter(_matches_efa, rule["spec"]["rules"]):
                labels |= entry.get("labels", {})
                if template := entry.get("labelsTemplate"):
                    labels[template.partition("=")[0]] = "4"
        return labels

    def _rules(self):
        return self.api.all("NodeFeatureRule")

    def _load(self, name, machine, labels):
        entries, ready = [], {}
        for module in self.api.all("Module"):
            spec, where = module["spec"], {field: module["metadata"][field] for field in ("name", "namespace")}
            container = spec["moduleLoader"]["container"]
            mappings = [entry for entry in container["kernelMappings"] if re.search(entry["regexp"], machine.kernel)]
            if mappings and _admits(machine, labels, spec["selector"], spec.get("tolerations", [])):
                config = {
                    "kernelVersion": machine.kernel,
                    "containerImage": mappings[0]["containerImage"].replace("${KERNEL_FULL_VERSION}", machine.kernel),
                    "imagePullPolicy": "",
                    "inTreeModulesToRemove": container["inTreeModulesToRemove"],
                    "modprobe": {"dirName": "/opt"} | container["modprobe"],
                }
                entries.append(where | {"config": config})
                ready["kmm.node.kubernetes.io/{namespace}.{name}.ready".format(**where)] = ""
        machine.driver = [entry["config"] for entry in entries] or None
        status = {"modules": [entry | {"bootId": machine.kernel} for entry in entries]}
        api_version = "kmm.sigs.x-k8s.io/v1beta1"
        self.api.put(new("NodeModulesConfig", name, None, api_version, spec={"modules": entries}, status=status))
        return ready

    def _run_daemons(self, name, machine, labels):
        machine.resource = None
        for daemon_set in self.api.all("DaemonSet"):
            template, metadata = daemon_set["spec"]["template"], daemon_set["metadata"]
            spec = template["spec"]
            if not _admits(machine, labels, spec.get("nodeSelector", {}), spec.get("tolerations", [])):
                continue
            owned = template["metadata"] | {"ownerReferences": [{"kind": "DaemonSet", "uid": metadata["uid"]}]}
            owned["labels"] = owned["labels"] | {"pod-template-generation": "1"}
            fields = {"metadata": owned, "spec": spec | {"nodeName": name}, "status": {"phase": "Running", **_READY}}
            self.api.put(new("Pod", f"{metadata['name']}-{name}", metadata["namespace"], **fields))
            image = spec["containers"][0]["image"]
            if "efa" in image:
                machine.resource = IBM if "ocp-efa" in image else AWS


def _matches_efa(entry):
    return all(
        term["feature"] == "pci.device"
        and all(
            test["op"] == "Exists" or _PCI.get(name) in test["value"] for name, test in term["matchExpressions"].items()
        )
        for term in entry["matchFeatures"]
    )


def _admits(machine, labels, selector, tolerations):
    tolerated = all(any(entry.get("key") in (None, taint["key"]) for entry in tolerations) for taint in machine.taints)
    return tolerated and selector.items() <= labels.items()
