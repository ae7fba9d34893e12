"""GPU nodes in memory."""

from tests.unit.live import TAINTED, Live
from tests.unit.simulation import NFD, Machine, Simulation, is_ready

GPUS = "nvidia.com/gpu"
PLUGIN, TOOLKIT = "nvidia-device-plugin", "nvidia-container-toolkit"
UBUNTU = {"ID": "ubuntu", "VERSION_ID": "24.04", "VERSION_ID.major": "24"}


class World(Simulation):
    KINDS = {"nvidia.com/v1": {"ClusterPolicy": False}}  # noqa: RUF012

    def __init__(self, label_sources, **machines):
        self.label_sources, self.without_driver = label_sources, set()
        super().__init__(**machines)

    def own_labels(self, name):
        if not (features := self.machines[name].features):
            return {}
        labels = {"pci-0302_10de.present": "true", "cpu-model.family": "6"}
        labels |= {f"kernel-version.{key}": value for key, value in features["kernel.version"].items()}
        labels |= {f"system-os_release.{key}": value for key, value in features["system.osrelease"].items()}
        return {NFD + key: value for key, value in labels.items() if key.partition("-")[0] in self.label_sources}

    def can_start(self, pod):
        node, part = pod["spec"]["nodeName"], pod["metadata"]["labels"].get("efa-stack/gpu-part")
        if node in self.without_driver:
            return False
        waits = any(container["name"] == "wait-for-driver" for container in pod["spec"].get("initContainers", []))
        return part == "driver" or not waits or node in self.drivers()

    def drivers(self):
        """Return the image of the driver that works on each node."""
        pods = [pod for pod in self.api.all("Pod") if pod["metadata"]["name"].startswith("nvidia-driver-")]
        return {pod["spec"]["nodeName"]: pod["spec"]["containers"][0]["image"] for pod in pods if is_ready(pod)}

    def offers(self, pod):
        return {GPUS: 8} if pod["metadata"]["name"].startswith(PLUGIN) else {}


class Gpu(Live):
    key, rolls, resource = "gpu", PLUGIN, GPUS
    settings = {}  # noqa: RUF012

    def __init__(self, label_sources=("cpu", "pci", "kernel", "system"), **more):
        machines = {"busy": self.machine("a", taints=TAINTED), "idle": self.machine("b")}
        super().__init__(World(label_sources, **machines | more))

    @staticmethod
    def machine(pool, labels=(), release=UBUNTU, **fields):
        features = {
            "pci.device": [{"vendor": "10de", "class": "0302"}] * 8,
            "kernel.version": {"full": "6.8.0-1_aws", "major": "6"},
            "system.osrelease": release,
        }
        fields.setdefault("features", None if fields.get("os") == "windows" else features)
        return Machine({"pool": pool, "node.kubernetes.io/instance-type": "p5.48xlarge", **dict(labels)}, **fields)
