"""A cluster whose NFD, KMM and kubelets each lag at random, and which fails a test at the first harm to a job."""

import contextlib
import dataclasses
import random
import re

from sandbox.standins.nfd import rules
from tests.unit.preflight.api import key_of
from tests.unit.preflight.world import KERNELS, Machine, World, new

LABEL = "feature.node.kubernetes.io/fms.io.efa."
BAD, ABSENT = "example.com/bad", "example.com/absent"
"""Repositories whose driver does not load, and that have no image."""
_KMM = "kmm.sigs.x-k8s.io/v1beta1"


@dataclasses.dataclass
class SlowMachine(Machine):
    instance_type: str = "p4d.24xlarge"
    ready: bool = True
    scan: dict = dataclasses.field(default_factory=dict)
    scanned_with: list | None = None
    loaded: dict = dataclasses.field(default_factory=dict)
    """By Module, its entry in the NodeModulesConfig's status."""
    stuck: bool = False
    """Its driver does not unload."""
    deaf: bool = False
    """Its kubelet starts and stops no pod."""
    without_devices: bool = False
    """KMM has loaded its driver, and another Module's unloader has removed it."""
    swaps: int = 0


class SlowWorld(World):
    def __init__(self, count=3, seed=0):
        self.random, self.pace, self.limit = random.Random(seed), 1, None
        self._expects_unloads = False
        super().__init__(pools=())
        self.machines = {f"a-{number}": SlowMachine("a") for number in range(count)}
        self.reconcile()

    def reconcile(self):
        for _ in range(4):
            self.tick(pace=1)

    def tick(self, pace=0.6):
        """Each controller acts on each node with the chance `pace`."""
        self.pace = pace
        self._pods = {key_of(pod): pod for pod in self.api.all("Pod") if "ownerReferences" in pod["metadata"]}
        self._busy = {job["spec"]["nodeName"]: job for job in self.jobs()}
        super().reconcile()
        for name, machine in self.machines.items():
            self.get("Node", name)["status"]["conditions"] = [{"type": "Ready", "status": str(machine.ready)}]
        for daemon_set in self.api.all("DaemonSet"):
            pods = [pod for pod in self.api.all("Pod") if daemon_set["metadata"]["uid"] in str(pod["metadata"])]
            daemon_set["status"] = {"numberUnavailable": sum(pod["status"]["phase"] != "Running" for pod in pods)}
        for config in self.api.all("ModuleImagesConfig"):
            [entry] = config["spec"]["images"]
            state = {"image": entry["image"], "status": "DoesNotExist" if ABSENT in entry["image"] else "Exists"}
            trigger = "imageRebuildTriggerGeneration"
            config["status"] = {"imagesStates": [state], trigger: config["spec"].get(trigger)}
        assert self.limit is None or len(self.closed()) <= self.limit, self.closed()

    @contextlib.contextmanager
    def while_busy_drivers_stay(self):
        """A hand edit has made KMM unload them, which fails under a job."""
        self._expects_unloads = True
        yield
        self._expects_unloads = False
        self.reconcile()

    def closed(self):
        return {name for name, machine in self.machines.items() if machine.scan.get(LABEL + "plugin", "open") != "open"}

    def images(self):
        """Return the repository of each node's driver."""
        return {
            name: "".join(entry["config"]["containerImage"].partition(":")[0] for entry in machine.loaded.values())
            for name, machine in self.machines.items()
        }

    def names(self, kind):
        return [obj["metadata"]["name"] for obj in self.api.all(kind)]

    def end_jobs(self, node=None):
        for job in self.jobs():
            if node in (None, job["spec"]["nodeName"]):
                self.delete(key_of(job))

    def reboot(self, name, kernel=KERNELS[0]):
        self.end_jobs(name)
        self.machines[name] = dataclasses.replace(self.machines[name], kernel=kernel, loaded={}, ready=True)

    def _acts(self):
        return self.random.random() < self.pace

    def _labels(self, name, machine):
        versions = [rule["metadata"]["resourceVersion"] for rule in self.api.all("NodeFeatureRule")]
        if self._acts() and machine.scanned_with != versions:
            machine.scanned_with = versions
            features = {
                "pci.device": [{"vendor": "1d0f", "device": "efa3"}] * 4,
                "system.name": {"nodename": name},
                "system.dmiid": {"product_name": machine.instance_type},
            }
            entries = [entry for rule in self.api.all("NodeFeatureRule") for entry in rule["spec"]["rules"]]
            machine.scan = rules.evaluate(entries, features, _fail)
        own = {key: value for key, value in super()._labels(name, machine).items() if "fms.io" not in key}
        return own | machine.scan | {"node.kubernetes.io/instance-type": machine.instance_type}

    def _rules(self):
        return []

    def _load(self, name, machine, labels):
        super()._load(name, machine, labels)
        wanted = {entry["name"]: entry for entry in self.get("NodeModulesConfig", name)["status"]["modules"]}
        if wanted != machine.loaded:
            self._change_driver(name, machine, wanted)
        spec = {"modules": list(wanted.values())}
        self.api.put(
            new("NodeModulesConfig", name, None, _KMM, spec=spec, status={"modules": [*machine.loaded.values()]})
        )
        return {f"kmm.node.kubernetes.io/efa-system.{module}.ready": "" for module in machine.loaded}

    def _change_driver(self, name, machine, wanted):
        if name in self._busy and self._expects_unloads and not wanted:
            return
        assert name not in self._busy, f"KMM is told to change the driver of {name} under a job"
        assert len({*wanted, *machine.loaded}) == 1, f"{name} moves with no parking"
        if not (machine.ready and self._acts()):
            return
        if machine.loaded and not machine.stuck:
            machine.loaded, machine.swaps, machine.without_devices = {}, machine.swaps + 1, False
        elif not machine.loaded and not re.search(f"{BAD}|{ABSENT}", str(wanted)):
            machine.loaded = wanted

    def _run_daemons(self, name, machine, labels):
        if machine.ready and not machine.deaf and self._acts():
            super()._run_daemons(name, machine, labels)
        else:
            self.api.objects |= {key: pod for key, pod in self._pods.items() if pod["spec"]["nodeName"] == name}
        for pod in self.api.all("Pod") if machine.without_devices else ():
            if pod["spec"]["nodeName"] == name:
                waiting = {"name": "device-plugin", "state": {"waiting": {"reason": "ContainerCreating"}}}
                machine.resource, pod["status"] = None, {"phase": "Pending", "containerStatuses": [waiting]}
        if (job := self._busy.get(name)) and machine.resource:
            assert machine.resource in job["spec"]["containers"][0]["resources"]["limits"], f"{name} is renamed"


def _fail(message):
    raise AssertionError(message)
