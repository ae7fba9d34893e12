"""Nodes with exporters in memory, on plain Kubernetes or in OpenShift's pools."""

from urllib import parse

from tests.unit.live import TAINTED, Live
from tests.unit.preflight.world import new
from tests.unit.simulation import Machine, Simulation, is_ready

TOPOLOGY = "NodeResourceTopology"
_MACHINE_API = "machineconfiguration.openshift.io/v1"


def group(name="all", **selector):
    return {"poolName": name, "nodeSelector": selector, "config": {"tolerations": [{"operator": "Exists"}]}}


class World(Simulation):
    KINDS = {  # noqa: RUF012
        "topology.node.k8s.io/v1alpha2": {TOPOLOGY: False},
        "nodetopology.openshift.io/v1": {"NUMAResourcesOperator": False},
    }

    def can_start(self, pod):
        """The first exporter on a node keeps the others out."""
        node = pod["spec"]["nodeName"]
        return not any(other["spec"]["nodeName"] == node for other in self._exporters() if other is not pod)

    def act(self):
        for pod in self._exporters():
            self.publish(pod["spec"]["nodeName"], "resource-topology-exporter")

    def publish(self, node, manager):
        zones = [{"resources": [{"name": name, "allocatable": "4"} for name in ("cpu", "memory")]}]
        self.api.put(new(TOPOLOGY, node, metadata={"managedFields": [{"manager": manager}]}, zones=zones))

    def render(self, pool, files, sources=()):
        """Make the pool's nodes run a rendered config with these files."""
        stored = [{"path": path, "contents": {"source": f"data:,{parse.quote(text)}"}} for path, text in files.items()]
        self.api.put(new("MachineConfig", f"rendered-{pool}", spec={"config": {"storage": {"files": stored}}}))
        configuration = {"name": f"rendered-{pool}", "source": [{"name": name} for name in sources]}
        self.get("MachineConfigPool", pool)["status"]["configuration"] = configuration

    def become_open_shift(self):
        """Give it a MachineConfigPool for each value of the label `pool`."""
        self.api.kinds |= {
            "security.openshift.io/v1": {"SecurityContextConstraints": False},
            "config.openshift.io/v1": {"ClusterVersion": False, "Infrastructure": False},
            _MACHINE_API: dict.fromkeys(["MachineConfig", "MachineConfigPool", "KubeletConfig"], False),
        }
        self.api.kinds["v1"]["Service"] = True
        self.api.put(
            new("ClusterVersion", "version", status={"history": [{"state": "Completed", "version": "4.20.1"}]})
        )
        for pool in {machine.labels["pool"] for machine in self.machines.values()}:
            spec = {
                "nodeSelector": {"matchLabels": {"pool": pool}},
                "machineConfigSelector": {"matchLabels": {"machineconfiguration.openshift.io/role": pool}},
            }
            self.api.put(
                new("MachineConfigPool", pool, spec=spec, status={"machineCount": 1, "updatedMachineCount": 1})
            )

    def _exporters(self):
        pods = [pod for pod in self.api.all("Pod") if pod["metadata"]["namespace"] == "numa-system"]
        return list(filter(is_ready, pods))


class Numa(Live):
    key, rolls, resource = "numa", "numaresourcesoperator-all", "nvidia.com/gpu"
    settings = {"nodeGroups": [group()]}  # noqa: RUF012

    def __init__(self, **more):
        machines = {"busy": self.machine("a", taints=TAINTED), "idle": self.machine("b")}
        super().__init__(World(**machines | more))

    @staticmethod
    def machine(pool, **fields):
        return Machine({"pool": pool}, **fields)
