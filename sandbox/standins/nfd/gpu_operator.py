"""The NFD that comes with the chart of NVIDIA's GPU Operator (deployments/gpu-operator/values.yaml)."""

import yaml

from sandbox.api import Object
from sandbox.crds import nfd as nfd_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.nfd import operands, programs, workers
from sandbox.standins.objects import dig

_NAMESPACE = "gpu-operator"
_IMAGE = "registry.k8s.io/nfd/node-feature-discovery:v0.19.0"
_PCI = {"deviceClassWhitelist": ["02", "0200", "0207", "0300", "0302"], "deviceLabelFields": ["vendor"]}
_TOLERATIONS = [
    {"key": "node-role.kubernetes.io/control-plane", "operator": "Equal", "effect": "NoSchedule"},
    {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"},
]


class GpuOperatorsNfd(StandIn):
    name = "nfd"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.nfd == "gpuOperator"

    def crds(self) -> list[Object]:
        return nfd_crds.of_a_full_install(self.spec)

    def start(self) -> None:
        self.api.create(objects.namespace(_NAMESPACE, objects.PRIVILEGED))
        prefix, config = f"{_NAMESPACE}-node-feature-discovery", yaml.safe_dump({"sources": {"pci": _PCI}})
        for manifest in operands.manifests(prefix, _NAMESPACE, _IMAGE, config, {"tolerations": _TOLERATIONS}):
            self.api.create(manifest)

    @property
    def is_up(self) -> bool:
        """Whether the kubelets have tried every pod that has a node to run on."""
        tried = [pod for pod in self.cache.list("Pod", _NAMESPACE) if dig(pod, "status.containerStatuses")]
        with_worker = {pod["spec"]["nodeName"] for pod in tried if programs.container_of(pod, programs.WORKER)}
        has_master = any(programs.container_of(pod, programs.MASTER) for pod in tried)
        return self._nodes_for(_TOLERATIONS + workers.TOLERATED_BY_EVERY_DAEMON_SET) <= with_worker and (
            has_master or not self._nodes_for(operands.CONTROL_PLANE)
        )

    def _nodes_for(self, tolerations: list[Object]) -> set[str]:
        ready = filter(objects.is_ready, self.cache.list("Node"))
        return {node["metadata"]["name"] for node in ready if not objects.untolerated_taints(node, tolerations)}
