"""A cluster with GPUs and EFA whose controllers lag at random, and which fails a test at the first harm to a job."""

import copy
import dataclasses

from sandbox.standins.nfd import rules
from tests.unit.efa.rollout.world import SlowMachine, SlowWorld
from tests.unit.preflight.api import key_of
from tests.unit.preflight.world import KERNELS, new

GPU = "nvidia.com/gpu"
GOOD, NEXT, BAD = "580.178.04", "595.91.07", "999.1"
LABEL = "feature.node.kubernetes.io/efa-stack.gpu."
_NFD = "feature.node.kubernetes.io/"
_PARTS = ("driver", "container-toolkit", "device-plugin")


@dataclasses.dataclass
class GpuMachine(SlowMachine):
    instance_type: str = "p5.48xlarge"
    has_own_driver: bool = False
    nvidia: dict | None = None
    """What a pod of ours has loaded: its version, digest and options."""
    gpu_pods: dict = dataclasses.field(default_factory=dict)
    """By part."""
    cordoned: bool = False
    outages: int = 0
    was_out: bool = False

    @property
    def has_peer_memory(self):
        return "efa_nv_peermem" in str(self.loaded)

    @property
    def offers_gpus(self):
        return _is_ready(self.gpu_pods.get("device-plugin"))


class GpuWorld(SlowWorld):
    def __init__(self, count=3, seed=0, **more):
        super().__init__(0, seed)
        self.machines = {f"a-{number}": GpuMachine("a") for number in range(count)} | more
        self.reconcile()

    def reconcile(self):
        for _ in range(2):
            super().reconcile()

    def tick(self, pace=0.6):
        super().tick(pace)
        for name, machine in self.machines.items():
            node = self.get("Node", name)
            node["status"]["allocatable"] |= {GPU: "8"} if machine.offers_gpus else {}
            node["spec"]["unschedulable"] = machine.cordoned
            is_out = name in self.closed()
            machine.outages, machine.was_out = machine.outages + (is_out and not machine.was_out), is_out

    def closed(self):
        of_gpus = {
            name for name, machine in self.machines.items() if machine.scan.get(LABEL + "plugin", "open") != "open"
        }
        return super().closed() | of_gpus

    def versions(self):
        return {name: machine.nvidia and machine.nvidia["version"] for name, machine in self.machines.items()}

    def pod_uids(self):
        return {
            name: [pod["metadata"]["uid"] for pod in machine.gpu_pods.values()]
            for name, machine in self.machines.items()
        }

    def jobs(self):
        """Those with EFA devices."""
        return [job for job in super().jobs() if GPU not in str(job)]

    def gpu_jobs(self):
        return [job for job in super().jobs() if GPU in str(job)]

    def end_jobs(self, node=None):
        for job in super().jobs():
            if node in (None, job["spec"]["nodeName"]):
                self.delete(key_of(job))

    def reboot(self, name, kernel=KERNELS[0]):
        super().reboot(name, kernel)
        self.machines[name].nvidia = None

    def _labels(self, name, machine):
        versions = [rule["metadata"]["resourceVersion"] for rule in self.api.all("NodeFeatureRule")]
        if self._acts() and machine.scanned_with != versions:
            machine.scanned_with = versions
            devices = [{"vendor": "1d0f", "device": "efa3"}] * 4 + [{"vendor": "10de", "class": "0302"}] * 8
            features = {
                "pci.device": devices,
                "system.name": {"nodename": name},
                "system.dmiid": {"product_name": machine.instance_type},
                "system.osrelease": {"ID": "ubuntu", "VERSION_ID": "24.04"},
                "kernel.loadedmodule": {},
            }
            entries = [entry for rule in self.api.all("NodeFeatureRule") for entry in rule["spec"]["rules"]]
            machine.scan = rules.evaluate(entries, features, _fail)
        own = {
            "pool": machine.pool,
            "kubernetes.io/os": "linux",
            "kubernetes.io/arch": "amd64",
            "node.kubernetes.io/instance-type": machine.instance_type,
            f"{_NFD}kernel-version.full": machine.kernel,
            f"{_NFD}pci-0302_10de.present": "true",
            f"{_NFD}system-os_release.ID": "ubuntu",
            f"{_NFD}system-os_release.VERSION_ID": "24.04",
        }
        return own | machine.scan

    def _change_driver(self, name, machine, wanted):
        if machine.loaded or machine.nvidia or "efa_nv_peermem" not in str(wanted):
            super()._change_driver(name, machine, wanted)

    def _run_daemons(self, name, machine, labels):
        ours = {key: obj for key, obj in self.api.objects.items() if key[:2] == ("DaemonSet", "gpu-system")}
        self.api.objects = {key: obj for key, obj in self.api.objects.items() if key not in ours}
        self._pods = {key: pod for key, pod in self._pods.items() if key[1] != "gpu-system"}
        super()._run_daemons(name, machine, labels)
        self.api.objects |= ours
        if machine.ready and self._acts():
            placed = [daemon_set for daemon_set in ours.values() if _selects(daemon_set, labels)]
            self._stop_pods(name, machine, placed)
            self._start_pods(name, machine, placed)
        self.api.objects |= {key_of(pod): pod for pod in machine.gpu_pods.values()}

    def _stop_pods(self, name, machine, placed):
        by_uid = {daemon_set["metadata"]["uid"]: daemon_set["spec"] for daemon_set in placed}
        for part, pod in list(machine.gpu_pods.items()):
            spec = by_uid.get(pod["metadata"]["ownerReferences"][0]["uid"])
            if spec and (spec["updateStrategy"]["type"] == "OnDelete" or spec["template"] == pod["template"]):
                continue
            del machine.gpu_pods[part]
            assert part == "device-plugin" or not self._has_gpu_job(name), f"{name} loses its {part} under a job"
            # With GDRCopy's module still loaded, the driver's container cannot unload, and leaves it to the next.
            if part == "driver" and not machine.has_peer_memory and "gdrdrv" not in str(pod):
                machine.nvidia = None

    def _start_pods(self, name, machine, placed):
        for daemon_set in placed:
            part, template = daemon_set["metadata"]["labels"]["efa-stack/gpu-part"], daemon_set["spec"]["template"]
            owner = [{"kind": "DaemonSet", "uid": daemon_set["metadata"]["uid"]}]
            if part in machine.gpu_pods:
                assert machine.gpu_pods[part]["metadata"]["ownerReferences"] == owner, f"{name} has two of {part}"
                continue
            metadata = template["metadata"] | {"ownerReferences": owner, "uid": f"pod-{next(self._numbers)}"}
            fields = {"metadata": metadata, "spec": template["spec"] | {"nodeName": name}, "template": template}
            pod = new("Pod", f"{daemon_set['metadata']['name']}-{name}", "gpu-system", **copy.deepcopy(fields))
            machine.gpu_pods[part] = pod | {"status": _waiting("k8s-driver-manager", "PodInitializing")}
            return
        works = machine.has_own_driver
        for part in filter(machine.gpu_pods.__contains__, _PARTS):
            pod = machine.gpu_pods[part]
            if part == "driver":
                pod["status"] = self._run_driver(name, machine, pod)
                works = _is_ready(pod)
            else:
                pod["status"] = _RUNNING if works else _waiting("wait-for-driver", "PodInitializing")

    def _run_driver(self, name, machine, pod):
        [manager] = [spec for spec in pod["spec"]["initContainers"] if spec["name"] == "k8s-driver-manager"]
        env = {variable["name"]: variable.get("value") for variable in manager["env"]}
        if machine.has_own_driver:
            return _waiting(manager["name"], "CrashLoopBackOff", "driver is pre-installed on host")
        if machine.nvidia and machine.nvidia["digest"] == env["DRIVER_CONFIG_DIGEST"]:
            return _RUNNING
        assert not self._has_gpu_job(name), f"{name} gets another driver under a job"
        if env["ENABLE_GPU_POD_EVICTION"] == "true":
            machine.cordoned = False
        if machine.nvidia and machine.has_peer_memory:
            return _waiting(manager["name"], "CrashLoopBackOff", "failed to uninstall nvidia driver components")
        version = pod["spec"]["containers"][0]["image"].rpartition(":")[2].partition("-")[0]
        machine.nvidia = None
        if version == BAD:
            return _waiting("nvidia-driver-ctr", "CrashLoopBackOff", "the build failed")
        maps = [volume["configMap"]["name"] for volume in pod["spec"]["volumes"] if "configMap" in volume]
        options = "".join(self.get("ConfigMap", name, "gpu-system")["data"]["nvidia.conf"] for name in maps)
        machine.nvidia = {"version": version, "digest": env["DRIVER_CONFIG_DIGEST"], "options": options}
        return _RUNNING

    def _has_gpu_job(self, name):
        return any(job["spec"]["nodeName"] == name for job in self.gpu_jobs())


_RUNNING = {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}]}


def _waiting(container, reason, message=""):
    state = {"waiting": {"reason": reason, "message": message}}
    return {"phase": "Pending", "containerStatuses": [{"name": container, "state": state}]}


def _is_ready(pod):
    return bool(pod) and pod["status"] == _RUNNING


def _selects(daemon_set, labels):
    spec = daemon_set["spec"]["template"]["spec"]
    [term] = spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"]["nodeSelectorTerms"]

    def holds(test):
        if test["operator"] == "DoesNotExist":
            return test["key"] not in labels
        return (labels.get(test["key"]) in test["values"]) == (test["operator"] == "In")

    return spec["nodeSelector"].items() <= labels.items() and all(map(holds, term["matchExpressions"]))


def _fail(message):
    raise AssertionError(message)
