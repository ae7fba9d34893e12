"""How NVIDIA's driver manager cordons a node and clears it of GPU pods.

From k8s-driver-manager v0.12.0: cmd/driver-manager/main.go, internal/kubernetes/client.go and kubectl's drain filters.
"""

from collections.abc import Iterable, Mapping

from sandbox.api import ApiError, Object
from sandbox.standins.base import StandIn
from sandbox.standins.objects import dig

_CORDON = "node.kubernetes.io/unschedulable"
_GONE, _HELD_BY_A_BUDGET = 404, 429


class Drain:
    def __init__(self, stand_in: StandIn, node: str, env: Mapping[str, str]) -> None:
        self._api, self._node, self._env = stand_in.api, node, env

    @property
    def is_enabled(self) -> bool:
        annotations = dig(self._api.get("Node", self._node), "metadata.annotations", {})
        left_to_the_operator = annotations.get("nvidia.com/gpu-driver-upgrade-enabled") == "true"
        return self._env.get("ENABLE_GPU_POD_EVICTION") != "false" and not left_to_the_operator

    def set_cordon(self, cordoned: bool) -> None:
        """It does not ask who cordoned the node. The taint is the part of a controller that does not run here."""
        node = self._api.get("Node", self._node)
        if not node or bool(node["spec"].get("unschedulable")) == cordoned or not self.is_enabled:
            return
        taints = [taint for taint in node["spec"].get("taints", []) if taint["key"] != _CORDON]
        if cordoned:
            taints.append({"key": _CORDON, "effect": "NoSchedule"})
        self._api.patch("Node", self._node, {"spec": {"unschedulable": cordoned or None, "taints": taints}})

    def can_evict(self, pod: Object) -> bool:
        owners = [owner["kind"] for owner in dig(pod, "metadata.ownerReferences", []) if owner.get("controller")]
        if "DaemonSet" in owners or "kubernetes.io/config.mirror" in dig(pod, "metadata.annotations", {}):
            return False
        has_empty_dir = any("emptyDir" in volume for volume in pod["spec"].get("volumes", []))
        if has_empty_dir and self._env.get("DRAIN_DELETE_EMPTYDIR_DATA") != "true":
            return False
        return bool(owners) or self._env.get("DRAIN_USE_FORCE") == "true"

    def evict(self, pods: Iterable[Object]) -> None:
        for pod in pods:
            namespace, name = pod["metadata"]["namespace"], pod["metadata"]["name"]
            eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": name}}
            try:
                self._api.request("POST", f"/api/v1/namespaces/{namespace}/pods/{name}/eviction", eviction)
            except ApiError as error:
                if error.status not in (_GONE, _HELD_BY_A_BUDGET):
                    raise


def uses_gpus(pod: Object) -> bool:
    names = [name for container in pod["spec"]["containers"] for name in dig(container, "resources.limits", {})]
    is_running = pod["status"]["phase"] not in ("Succeeded", "Failed")
    return is_running and any(name.startswith(("nvidia.com/gpu", "nvidia.com/mig-")) for name in names)
