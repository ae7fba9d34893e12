"""OpenShift's own nfd-master, fed with a NodeFeature for each simulated worker."""

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import nfd as nfd_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.machine import Machine
from sandbox.standins.nfd import operator, workers
from sandbox.standins.objects import dig
from sandbox.standins.real import RealProgram

MANAGED_LABELS = "nfd.node.kubernetes.io/feature-labels"

_API_VERSION = f"{nfd_crds.NEW_GROUP}/v1alpha1"
_FLAG_FEATURES = ("kernel.loadedmodule",)


class RealMaster(RealProgram):
    name = "nfd"
    variable = "EFA_STACK_NFD"
    program = "nfd-master"
    works_on = ("Node", "NodeFeature", operator.NEW_RULE)

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        is_this_flavor = spec.openshift and operator.rule_kind(spec) == operator.NEW_RULE
        return not spec.nfd_runs_in_pods and is_this_flavor and cls.folder() is not None

    def crds(self) -> list[Object]:
        return [crds.define("NodeFeature", _API_VERSION, namespaced=True)]

    def start(self) -> None:
        super().start()
        self.api.ensure(objects.namespace(operator.NAMESPACE))
        self.set_paused(self.spec.nfd == "installed")
        self._workers = self.world.stand_in(workers.Workers)
        self._workers.on_change = lambda name: self.enqueue(self._publish, name)

    def machine_changed(self, machine: Machine) -> None:
        self.enqueue(self._launch_on, machine.name)

    @property
    def idle(self) -> bool:
        """The program takes a while to start, so silence is not enough: every scanned node must have its labels."""
        scanned = filter(None, (self.cache.get("Node", name) for name in list(self._workers.scans)))
        labelled = all(MANAGED_LABELS in dig(node, "metadata.annotations", {}) for node in scanned)
        return super().idle and (self._paused or labelled)

    def _launch_on(self, node: str) -> None:
        # It exits unless the Node that it runs on exists (pkg/nfd-master/nfd-master.go, 4.22: updateMasterNode).
        if self.launched or not self.cache.get("Node", node):
            return
        # It has no setting for its address, and no listener can be opened on port -1.
        arguments = [f"-kubeconfig={self.world.plane.controllers_kubeconfig}", "-port=-1", "-config="]
        # With pages, it lists the same old version again and again after a restart of the API server, and misses new
        # nodes while etcd still has that version (pkg/nfd-master/nfd-api-controller.go, 4.22: tweakListOpts).
        arguments.append("-informer-page-size=0")
        self.launch(arguments, {"NODE_NAME": node, "KUBERNETES_NAMESPACE": operator.NAMESPACE})

    def _publish(self, node: str) -> None:
        scan = self._workers.scans.get(node)
        if scan is None:
            self.api.delete("NodeFeature", node, operator.NAMESPACE)
            return
        metadata = {"name": node, "namespace": operator.NAMESPACE, "labels": {"nfd.node.kubernetes.io/node-name": node}}
        spec = {"features": _feature_sets(scan), "labels": scan.labels}
        self.api.apply({"apiVersion": _API_VERSION, "kind": "NodeFeature", "metadata": metadata, "spec": spec})


def _feature_sets(scan: workers.Scan) -> Object:
    sets: Object = {"flags": {}, "attributes": {}, "instances": {}}
    for name, feature in scan.features.items():
        if isinstance(feature, list):
            sets["instances"][name] = {"elements": [{"attributes": instance} for instance in feature]}
        elif name in _FLAG_FEATURES:
            sets["flags"][name] = {"elements": {flag: {} for flag in feature}}
        else:
            sets["attributes"][name] = {"elements": feature}
    return sets
