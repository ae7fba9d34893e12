"""What OpenShift's NFD operator does with a NodeFeatureDiscovery (openshift/cluster-nfd-operator, 4.12 to 4.22)."""

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import access, objects
from sandbox.standins.base import StandIn
from sandbox.standins.cache import key_of
from sandbox.standins.nfd import operands, operator
from sandbox.standins.objects import dig
from sandbox.standins.olm import deployments

_NOT_ON_THE_CONTROL_PLANE = [
    {"matchExpressions": [{"key": "node-role.kubernetes.io/master", "operator": "DoesNotExist"}]},
    {"matchExpressions": [{"key": "node-role.kubernetes.io/worker", "operator": "Exists"}]},
]
_NO_IMAGE = 'DaemonSet.apps "nfd-worker" is invalid: spec.template.spec.containers[0].image: Required value'


class Instances(StandIn):
    name = "nfd"
    deployment = operator.DEPLOYMENT

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift

    @classmethod
    def starts_later(cls, spec: ClusterSpec) -> bool:
        return spec.nfd == "absent"

    def start(self) -> None:
        self._finalizer = "nfd-finalizer" if self.spec.openshift_minor >= 17 else "foreground-deletion"
        self._awaits_first_instance = self.spec.nfd == "installed"
        self._deployed: dict[str, int] = {}
        for kind in (operator.INSTANCE, "Deployment", "DaemonSet"):
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self._reconcile_all))

    def _reconcile_all(self) -> None:
        """The operator sees only its own namespace."""
        for deployment in deployments.available(self.cache, operator.DEPLOYMENT):
            for instance in self.cache.list(operator.INSTANCE, deployment["metadata"]["namespace"]):
                self._reconcile(instance)

    def _reconcile(self, instance: Object) -> None:
        finalizers = dig(instance, "metadata.finalizers", [])
        if objects.is_deleting(instance):
            self._remove_operands(instance)
            self._set_finalizers(instance, [name for name in finalizers if name != self._finalizer])
            return
        if self._finalizer not in finalizers:
            instance = self._set_finalizers(instance, [*finalizers, self._finalizer])
        if not self._image(instance):
            self.world.log(self.name, _NO_IMAGE)
            self._report(instance, "Degraded", "FailedGettingNFDWorkerDaemonSet")
        elif self.spec.nfd_runs_in_pods:
            self._deploy_operands(instance)
            self._report(instance, *self._state(instance["metadata"]["namespace"]))
        else:
            self._start_without_pods()
            self._report(instance, "Available", "AllInstanceComponentsAreDeployedSuccessfuly")

    def _set_finalizers(self, instance: Object, finalizers: list[str]) -> Object:
        namespace, name = key_of(instance)
        patch = {"metadata": {"resourceVersion": instance["metadata"]["resourceVersion"], "finalizers": finalizers}}
        return self.api.patch(operator.INSTANCE, name, patch, namespace)

    def _image(self, instance: Object) -> str:
        default = operator.operand_image(self.spec) if self.spec.openshift_minor >= 17 else ""
        return str(dig(instance, "spec.operand.image", default))

    def _start_without_pods(self) -> None:
        if self._awaits_first_instance:
            self._awaits_first_instance = False
            for stand_in in self.world.stand_ins:
                if stand_in.name == self.name:
                    stand_in.set_paused(False)

    def _operands(self, instance: Object) -> list[Object]:
        namespace, operand = instance["metadata"]["namespace"], dig(instance, "spec.operand", {})
        required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": _NOT_ON_THE_CONTROL_PLANE}}
        placement = {
            "tolerations": [{"operator": "Exists", "effect": "NoSchedule"}, *operand.get("workerTolerations", [])],
            "nodeSelector": operand.get("workerNodeSelector", {}),
            "affinity": {"nodeAffinity": required},
        }
        config = dig(instance, "spec.workerConfig.configData", "")
        made = operands.manifests("nfd", namespace, self._image(instance), config, placement)
        return [access.privileged("nfd-worker", namespace), *made]

    def _deploy_operands(self, instance: Object) -> None:
        metadata = instance["metadata"]
        if self._deployed.get(metadata["uid"]) == metadata["generation"] and all(
            self._workloads(metadata["namespace"])
        ):
            return
        # On a real cluster, OpenShift raises the namespace's level to fit the worker's SCC.
        self.api.patch("Namespace", metadata["namespace"], {"metadata": {"labels": objects.PRIVILEGED}})
        for manifest in self._operands(instance):
            self.api.apply(objects.with_owner(manifest, instance) if "namespace" in manifest["metadata"] else manifest)
        self._deployed[metadata["uid"]] = metadata["generation"]

    def _remove_operands(self, instance: Object) -> None:
        for manifest in reversed(self._operands(instance)):
            namespace, name = key_of(manifest)
            self.api.delete(manifest["kind"], name, namespace)

    def _workloads(self, namespace: str) -> tuple[Object | None, Object | None]:
        return self.cache.get("DaemonSet", "nfd-worker", namespace), self.cache.get(
            "Deployment", "nfd-master", namespace
        )

    def _state(self, namespace: str) -> tuple[str, str]:
        worker, master = self._workloads(namespace)
        if not dig(worker, "status.currentNumberScheduled"):
            return "Degraded", "NFDWorkerDaemonSetDegraded"
        if dig(worker, "status.numberReady") != dig(worker, "status.desiredNumberScheduled"):
            return "Progressing", "NFDWorkerDaemonSetProgressing"
        if not dig(master, "status.availableReplicas"):
            return "Degraded", "NFDMasterDeploymentDegraded"
        return "Available", "AllInstanceComponentsAreDeployedSuccessfuly"

    def _report(self, instance: Object, state: str, reason: str) -> None:
        conditions = [
            objects.condition(kind, kind == state, reason if kind == state else "ConditionNotBeingMetCurrently")
            for kind in ("Available", "Progressing", "Degraded")
        ]
        self.world.report(instance, {"conditions": objects.with_times(conditions, instance)})
