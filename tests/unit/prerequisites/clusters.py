"""Clusters in memory that lack NFD and KMM. No controller acts on them: a test puts in what one would have written."""

from efa_stack import catalog
from efa_stack.cluster.reader import Reader
from efa_stack.preflight.definition import Look
from tests.unit.preflight.api import key_of
from tests.unit.preflight.stacks import MemoryStack
from tests.unit.preflight.world import World, new

NFD, KMM = "nfd", "kernel-module-management"
HOMES = {NFD: "openshift-nfd", KMM: "openshift-kmm"}
OLM = "operators.coreos.com/v1alpha1"
OPEN_SHIFT = {
    "security.openshift.io/v1": {"SecurityContextConstraints": False},
    "config.openshift.io/v1": {"ClusterVersion": False, "Infrastructure": False},
    "imageregistry.operator.openshift.io/v1": {"Config": False},
    OLM: {"Subscription": True, "InstallPlan": True, "ClusterServiceVersion": True},
    "operators.coreos.com/v1": {"OperatorGroup": True},
    "packages.operators.coreos.com/v1": {"PackageManifest": True},
}


class Bare(World):
    def __init__(self, release=None, catalogs=("redhat-operators",)):
        """`release` makes it OpenShift."""
        self.labelled = set()
        super().__init__()
        self.stack = MemoryStack(self)
        del self.api.kinds["nfd.k8s-sigs.io/v1alpha1"], self.api.kinds["kmm.sigs.x-k8s.io/v1beta1"]
        self.delete(("CustomResourceDefinition", "", "modules.kmm.sigs.x-k8s.io"))
        if release:
            self.api.kinds |= OPEN_SHIFT
            history = [{"state": "Completed", "version": f"{release}.3"}]
            self.api.put(new("ClusterVersion", "version", status={"history": history}))
            for name in catalogs:
                self.offer(name)

    def _labels(self, name, machine):
        labels = super()._labels(name, machine)
        return {key: value for key, value in labels.items() if name in self.labelled or "feature." not in key}

    def _run_daemons(self, *_):
        pass

    def offer(self, name, channels=("stable", "next")):
        for package in HOMES:
            status = {"packageName": package, "catalogSource": name, "defaultChannel": channels[-1]}
            status["channels"] = [{"name": channel} for channel in channels]
            self.api.put(new("PackageManifest", f"{package}.{name}", "openshift-marketplace", status=status))

    def subscription(self, package, namespace=None, **status):
        """Give a Subscription a status, and make it if there is none."""
        namespace = namespace or HOMES[package]
        live = self.get("Subscription", package, namespace)
        if not live:
            self.api.put(new("Namespace", namespace))
            self.group(namespace, targets=[namespace] if package == NFD else [])
            live = new("Subscription", package, namespace, OLM, spec={"name": package, "source": "theirs"})
        return self.api.put(live | {"status": status})

    def group(self, namespace, name="theirs", targets=()):
        spec = {"targetNamespaces": list(targets)}
        self.api.put(new("OperatorGroup", name, namespace, "operators.coreos.com/v1", spec=spec))

    def operator(self, package, version="4.20.0", namespace=None, **status):
        name, namespace = f"{package}.v{version}", namespace or HOMES[package]
        self.subscription(package, namespace, installedCSV=name)
        container = {"env": [{"name": "NODE_FEATURE_DISCOVERY_IMAGE", "value": f"example.com/nfd:{version}"}]}
        deployment = {"name": "controller", "spec": {"template": {"spec": {"containers": [container]}}}}
        spec = {"version": version, "install": {"spec": {"deployments": [deployment]}}}
        status = {"phase": "Succeeded"} | status
        if package == NFD:
            self.api.kinds["nfd.openshift.io/v1"] = {"NodeFeatureDiscovery": True}
        return self.api.put(new("ClusterServiceVersion", name, namespace, OLM, spec=spec, status=status))

    def their_program(self, kind, name, namespace, command, *, ready=True):
        template = {"spec": {"containers": [{"name": "main", "image": "example.com/theirs", "command": [command]}]}}
        spec = {"selector": {"matchLabels": {"app": name}}, "template": template}
        return self.roll(self.api.put(new(kind, name, namespace, "apps/v1", spec=spec)), ready=2 * ready)

    def roll(self, workload, ready=2):
        counts = dict.fromkeys(["replicas", "updatedReplicas", "desiredNumberScheduled", "updatedNumberScheduled"], 2)
        workload["status"] = counts | {"availableReplicas": ready, "numberReady": ready}
        workload["status"]["observedGeneration"] = workload["metadata"]["generation"]
        return workload

    def pod(self, name, namespace, node="a-0", *, of=None, waiting=None, created=None):
        metadata = {}
        if of:
            owners = [{"kind": of["kind"], "uid": of["metadata"]["uid"]}]
            metadata = of["spec"]["template"].get("metadata", {}) | {"ownerReferences": owners}
        status = {"conditions": [{"type": "Ready", "status": str(not waiting)}]}
        if waiting == "Unschedulable":
            status["conditions"][0] |= {"reason": waiting, "message": "0/2 nodes are available"}
        elif waiting:
            state = {"waiting": {"reason": waiting, "message": "it says why"}}
            status["containerStatuses"] = [{"name": "main", "image": "example.com/image", "state": state}]
        spec = {"nodeName": node, "containers": [{"name": "main"}]}
        pod = self.api.put(new("Pod", name, namespace, metadata=metadata, spec=spec, status=status))
        pod["metadata"]["creationTimestamp"] = created or pod["metadata"]["creationTimestamp"]

    def remove(self, obj):
        del self.api.objects[key_of(obj)]

    def plans(self, settings=None, **others):
        """Return each component's plan by its key. With no `others`, EFA has its defaults."""
        config = {"prerequisites": settings or {}, **(others or {"efa": {}})}
        return {planned.request.key: planned for planned in self.stack.preflight(config)[1].plans}

    def declared(self, settings=None, **others):
        """Return what the prerequisites would install, by key."""
        return {step.key: step for step in self.plans(settings, **others)["prerequisites"].prepared.plan.objects}

    def install(self, stack=None, **settings):
        """Run a stack that has this component alone."""
        return (stack or self.stack).up({"prerequisites": settings})

    def verdict(self, *, nfd=False, kmm=False):
        definition = catalog.definition("prerequisites")
        settings = definition.settings(nfd={"enabled": nfd}, kmm={"enabled": kmm})
        return definition.observe(Reader(self.api), settings, Look())
