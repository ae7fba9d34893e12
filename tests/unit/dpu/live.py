"""Hosts with DPUs in memory."""

import json

from tests.unit.live import TAINTED, Live
from tests.unit.simulation import Machine, Simulation

VFS = "intel.com/intel_sriov_netdevice"


class World(Simulation):
    KINDS = {  # noqa: RUF012
        "k8s.cni.cncf.io/v1": {"NetworkAttachmentDefinition": True},
        "config.openshift.io/v1": {"DpuOperatorConfig": True},
    }

    def offers(self, pod):
        container = pod["spec"]["containers"][0]
        if container["name"] == "dpu-daemon":
            return {"openshift.io/dpu": 4} if container["args"] == ["--mode", "dpu"] else {}
        # The plugin reads its config once.
        config = self.get("ConfigMap", "sriovdp-config", "dpu-system")
        [pool] = json.loads(pod.setdefault("config", config and config["data"]["config.json"]))["resourceList"]
        return {f"intel.com/{pool['resourceName']}": 8} if "145c" in pool["selectors"]["devices"] else {}


class Dpu(Live):
    key, rolls, resource = "dpu", "sriov-device-plugin", VFS
    settings = {"mode": "host"}  # noqa: RUF012

    def __init__(self, **more):
        machines = {"busy": self.machine("a", taints=TAINTED), "idle": self.machine("b")}
        super().__init__(World(**machines | more))

    @staticmethod
    def machine(pool, **fields):
        return Machine({"dpu": "true", "pool": pool}, **fields)
