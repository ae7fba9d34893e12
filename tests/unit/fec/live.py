"""Nodes with one ACC100 each in memory, and the operator that can come to them."""

from tests.unit.fec.worlds import ACC100_VFS, FIRST, policy
from tests.unit.live import TAINTED, Live
from tests.unit.preflight.api import key_of
from tests.unit.preflight.world import new
from tests.unit.simulation import Machine, Simulation

NAMESPACE = "vran-acceleration-operators"
CONFIG = "SriovFecNodeConfig"
LABELER, DAEMON, PLUGIN = "accelerator-discovery", "sriov-fec-daemonset", "sriov-device-plugin"
_LABEL = {"fpga.intel.com/intel-accelerator-present": ""}


class World(Simulation):
    KINDS = {"sriovfec.intel.com/v2": {CONFIG: True, "SriovFecClusterConfig": True}}  # noqa: RUF012

    def __init__(self, **machines):
        self.labelled, self.cardless = set(), set()
        super().__init__(**machines)

    def own_labels(self, name):
        self.labelled |= self.working(LABELER)
        return _LABEL if name in self.labelled else {}

    def act(self):
        for node in self.working(DAEMON):
            config = self.get(CONFIG, node, NAMESPACE) or self.add_config(node, NAMESPACE)
            card = {"pciAddress": FIRST, "vendorID": "8086", "deviceID": "0d5c", "driver": ""}
            card |= {"maxVirtualFunctions": 16, "virtualFunctions": [{}] * self.vfs(node)}
            condition = {"type": "Configured", "status": "True", "observedGeneration": config["metadata"]["generation"]}
            config["status"] = {
                "conditions": [condition | {"reason": "Succeeded"}],
                "inventory": {"sriovAccelerators": [] if node in self.cardless else [card]},
            }

    def write(self, manifest, writer=None):
        live = self.api.objects.get(key_of(manifest))
        return super().write(manifest | {"status": live["status"]} if manifest["kind"] == CONFIG else manifest, writer)

    def add_config(self, node, namespace):
        return self.api.put(new(CONFIG, node, namespace, spec={"physicalFunctions": []}))

    def vfs(self, node):
        config = self.get(CONFIG, node, NAMESPACE)
        return sum(function["vfAmount"] for function in config["spec"]["physicalFunctions"]) if config else 0

    def offers(self, pod):
        return {ACC100_VFS: self.vfs(pod["spec"]["nodeName"])} if pod["metadata"]["name"].startswith(PLUGIN) else {}

    def install_operator(self, namespace=NAMESPACE, writes=(LABELER, DAEMON, PLUGIN)):
        """It replaces each of its objects whole (sriov-fec-operator 2.12, pkg/common/assets/asset.go)."""
        self.write(new("Deployment", "sriov-fec-controller-manager", namespace, "apps/v1"))
        pod = {"spec": {"nodeName": "idle", "containers": [{"name": "manager"}]}, "status": {"phase": "Running"}}
        self.write(new("Pod", "sriov-fec-controller-manager-0", namespace, **pod))
        for name in writes:
            selector = {} if name == LABELER else _LABEL
            container = {"image": f"upstream.example.com/{name}"}
            self.add_daemon_set(name, namespace, container, nodeSelector=selector, tolerations=[{"operator": "Exists"}])
            self.daemon_set(name)["spec"]["updateStrategy"] = {"rollingUpdate": {"maxUnavailable": "100%"}}
        self.reconcile()


class Fec(Live):
    key, rolls, resource = "fec", PLUGIN, ACC100_VFS
    # Only a vfio-pci card relies on the daemon, so with this one the plugin's guards stand alone.
    settings = {"policies": [policy(driver="igb_uio")]}  # noqa: RUF012

    def __init__(self, **more):
        machines = {"busy": self.machine("a", taints=TAINTED), "idle": self.machine("b")}
        super().__init__(World(**machines | more))

    def up(self, **changes):
        """Pulumi in memory runs no gate, so a second run writes the specs that the survey of a first would."""
        if not self.stack.state:
            super().up(**changes)
        return super().up(**changes)

    @staticmethod
    def machine(pool, **fields):
        return Machine({"pool": pool}, **fields)
