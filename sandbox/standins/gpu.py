"""NVIDIA's containers: the driver manager, the driver, the validator, the container toolkit and the device plugin.

A node group has GPUs if it lists PCI devices of vendor 10de and class 0300 or 0302. Under its `options.gpu`,
`hostDriver` and `hostToolkit` put those in the node image, and `noFabric` makes CUDA fail.
"""

import dataclasses
import json
import re
import threading
import time
from collections.abc import Callable

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import gpu_drain, gpu_pause, objects
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Offer, Outcome, Running, Waiting
from sandbox.standins.machine import Driver, Machine
from sandbox.standins.nfd import features
from sandbox.standins.objects import dig
from sandbox.standins.openshift import platform

_VENDOR = "10de"
_MODULE = "nvidia"
_VALIDATIONS = "/run/nvidia/validations"
_SHARED = "/mnt/shared-nvidia-driver-toolkit"
_GDRDRV, _PEER_MEMORY = "gdrdrv", "efa_nv_peermem"
_GDRCOPY_ON = {"name": "GDRCOPY_ENABLED", "value": "true"}
_BACK_OFF_SECONDS = 300
_BLOCKED = Running(ready=False)


@dataclasses.dataclass
class _Host:
    """What is under /run on a node, and so lasts until it reboots."""

    driver: Object | None = None
    """The pod whose root is at /run/nvidia/driver."""
    digest: str | None = None
    validated: bool = False
    toolkit: Object | None = None
    """The pod that has configured the container runtime."""


class Gpu(StandIn):
    name = "gpu"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return "gpu" in spec.options or any(
            any(device.vendor == _VENDOR for device in group.pci) for group in spec.node_groups
        )

    def start(self) -> None:
        self._hosts: dict[str, _Host] = {}
        self._lock = threading.Lock()
        self._pods_on = self.cache.index("Pod", lambda pod: pod["spec"].get("nodeName"))
        self.cache.subscribe("Pod", self._pod_changed)

    def run_container(self, container: Container) -> Outcome | None:
        if (program := self._program(container)) is None:
            return None
        with self._lock:
            host = self._host(container.machine)
            if not container.memory.get("created") and (waiting := self._runtime_refusal(container, host)):
                return waiting
            container.memory["created"] = True
            return program(container, host)

    def _program(self, container: Container) -> Callable[[Container, _Host], Outcome] | None:
        programs = {
            "driver-manager": self._manager,
            "nvidia-driver": self._driver,
            "nv-ctr-run-with-dtk": self._driver,
            "nvidia-gdrcopy-driver": self._gdrcopy,
            "gdrcopy-ctr-run-with-dtk": self._gdrcopy,
            "vectorAdd": _cuda_sample,
            "nvidia-validator": self._validator,
            "nvidia-toolkit": self._toolkit,
            "nvidia-device-plugin": _plugin,
            f"{_VALIDATIONS}/.driver-ctr-ready": _await_driver,
        }
        if not container.command_line and "nvidia/k8s-device-plugin" in container.image:
            return _plugin
        if "nvidia.com/gpu.deploy." in container.command_line:
            return self._preparation
        return next((programs[word] for word in container.command_line.split() if word in programs), None)

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if old and (new is None or objects.is_deleting(new)) and (node := old["spec"].get("nodeName")):
            self.enqueue(self._pod_stopped, node)

    def _pod_stopped(self, node: str) -> None:
        if machine := self.world.machines.get(node):
            with self._lock:
                self._host(machine)

    def _host(self, machine: Machine) -> _Host:
        """The node's state, less what the pods that have stopped took with them."""
        host = self._hosts.setdefault(machine.boot_id, _Host())
        running = self._running(machine)
        if host.toolkit and host.toolkit["metadata"]["uid"] not in running:
            host.toolkit = None
        if host.driver and host.driver["metadata"]["uid"] not in running:
            host.driver = None
            if not _is_held(machine):
                machine.unload(_GDRDRV)
                machine.unload(_MODULE)
        return host

    def _running(self, machine: Machine) -> set[str]:
        return {pod["metadata"]["uid"] for pod in self._pods_on(machine.name) if not objects.is_deleting(pod)}

    def _runtime_refusal(self, container: Container, host: _Host) -> Waiting | None:
        name = container.pod["spec"].get("runtimeClassName")
        if not name:
            return None
        handler = dig(self.api.get("RuntimeClass", name), "handler")
        if handler == "nvidia" and (host.toolkit or _has(container.machine, "hostToolkit")):
            return None
        return Waiting("ContainerCreating", f'no runtime for "{handler}" is configured')

    def _lacks_right(self, container: Container, verb: str, resource: str, **more: str) -> Running | None:
        """The real programs exit. Here they ask again, since nothing would wake them when a binding takes effect."""
        if container.memory.get(f"{verb} {resource}"):
            return None
        pod = container.pod
        user = f"system:serviceaccount:{pod['metadata']['namespace']}:{pod['spec']['serviceAccountName']}"
        review = {"user": user, "resourceAttributes": {"verb": verb, "resource": resource, **more}}
        answer = self.api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", {"spec": review})
        if answer["status"]["allowed"]:
            container.memory[f"{verb} {resource}"] = True
            return None
        self.world.log(self.name, f"{user} cannot {verb} {resource}")
        return Running(ready=False, ask_again_in=0.5)

    def _manager(self, container: Container, host: _Host) -> Outcome:
        machine = container.machine
        if fault := _lacks(container, "/run/nvidia", "/sys", variables=("NODE_NAME", "OPERATOR_NAMESPACE")):
            return fault
        if denied := self._lacks_right(container, "patch", "nodes"):
            return denied
        if _has(machine, "hostDriver"):
            return Exited(1, "driver is pre-installed on host")
        # The kubelet asks again at every change on the node, where the real one backs off for minutes.
        obstacles = self._obstacles(machine)
        failure: Exited | None = container.memory.get("failure")
        if failure and container.memory["obstacles"] == obstacles:
            return failure
        if "pause" not in container.memory:
            container.memory["pause"] = gpu_pause.Pause(self, machine.name)
        pause = container.memory["pause"]
        outcome = self._clear(container, host, pause)
        is_over = isinstance(outcome, Exited)
        if is_over:
            container.memory.pop("pause").end()
        container.memory |= {"failure": outcome if is_over else None, "obstacles": obstacles}
        return outcome

    def _obstacles(self, machine: Machine) -> list[object]:
        jobs = filter(gpu_drain.uses_gpus, self._pods_on(machine.name))
        versions = sorted(job["metadata"]["resourceVersion"] for job in jobs)
        return [versions, _is_held(machine), int(time.monotonic() / _BACK_OFF_SECONDS)]

    def _clear(self, container: Container, host: _Host, pause: gpu_pause.Pause) -> Outcome:
        machine, env = container.machine, _env(container)
        drain = gpu_drain.Drain(self, machine.name, env)
        if _MODULE not in machine.modules:
            drain.set_cordon(False)
            return Exited()
        pause.begin()
        if pause.awaited(self._pods_on(machine.name), container.pod["metadata"]["namespace"]):
            if not pause.has_timed_out:
                return Running(ready=False, ask_again_in=0.5)
            drain.set_cordon(False)
            return Exited(1, "failed to evict GPU operator components: context deadline exceeded")
        if host.digest and host.digest == env.get("DRIVER_CONFIG_DIGEST"):
            return Exited()
        if drain.is_enabled and (unfinished := self._evict_jobs(container, drain)):
            return unfinished
        drain.set_cordon(False)
        machine.unload(_GDRDRV)
        if _is_held(machine):
            return Exited(1, "failed to uninstall nvidia driver components: resource temporarily unavailable")
        machine.unload(_MODULE)
        return Exited()

    def _preparation(self, container: Container, host: _Host) -> Outcome:
        """A script that checks the node, and patches it with its last argument."""
        machine = container.machine
        if fault := _lacks(container, "/run/nvidia", "/sys", variables=("NODE_NAME", "DRIVER_CONFIG_DIGEST")):
            return fault
        if _PEER_MEMORY in machine.modules and host.digest != _env(container)["DRIVER_CONFIG_DIGEST"]:
            return Exited(1, f"{_PEER_MEMORY} holds the old driver")
        if denied := self._lacks_right(container, "patch", "nodes"):
            return denied
        self.api.patch("Node", machine.name, json.loads(container.spec["command"][-1]))
        return Exited()

    def _gdrcopy(self, container: Container, host: _Host) -> Outcome:
        machine = container.machine
        if fault := _lacks(container, "/run/nvidia"):
            return fault
        if not host.driver:
            return Running(ready=False, ask_again_in=0.5)
        if "gdrcopy-ctr-run-with-dtk" in container.command_line:
            builders = [spec for spec in container.pod["spec"]["containers"] if "dtk-build-driver" in str(spec)]
            if not (_mount(container.spec, _SHARED) and any(_GDRCOPY_ON in builder["env"] for builder in builders)):
                return _BLOCKED
        elif platform.toolkit_tag(machine.os_image):
            return Exited(1, "cannot install the kernel's headers: this system has no RHEL entitlement")
        if _GDRDRV not in machine.modules:
            machine.load(_GDRDRV, Driver(container.image))
            self.world.machine_changed(machine)
        return Running()

    def _evict_jobs(self, container: Container, drain: gpu_drain.Drain) -> Outcome | None:
        if not (jobs := list(filter(gpu_drain.uses_gpus, self._pods_on(container.machine.name)))):
            return None
        if not all(map(drain.can_evict, jobs)):
            drain.set_cordon(False)
            return Exited(1, "cannot proceed until all GPU pods are drained from the node")
        if denied := self._lacks_right(container, "create", "pods", subresource="eviction"):
            return denied
        drain.set_cordon(True)
        drain.evict(jobs)
        return Running(ready=False, ask_again_in=0.5)

    def _driver(self, container: Container, host: _Host) -> Outcome:
        machine, env = container.machine, _env(container)
        if host.driver and host.driver["metadata"]["uid"] != container.pod["metadata"]["uid"]:
            return Exited(1, "an instance of the NVIDIA driver is already running")
        if not host.driver:
            if fault := _lacks(container, "/run/nvidia", host_pid=True) or self._build_failure(container):
                return fault
            # The kubelet may still be going through the containers of a pod that has just been deleted.
            if not _shares_mounts(container) or container.pod["metadata"]["uid"] not in self._running(machine):
                return _BLOCKED
            machine.load(_MODULE, Driver(container.image))
            # The precompiled images' script has no _store_driver_digest (gpu-driver-container, commit 06a208ca9747).
            is_precompiled = f"-{machine.kernel.replace('+', '_')}-" in container.image
            host.driver, host.digest = container.pod, None if is_precompiled else env.get("DRIVER_CONFIG_DIGEST")
            self.world.machine_changed(machine)
        # With this set it waits for Mellanox's driver, which an EFA node never has.
        return Running(ready=env.get("GPU_DIRECT_RDMA_ENABLED") != "true")

    def _build_failure(self, container: Container) -> Exited | None:
        machine = container.machine
        facts = features.discover(machine, self.spec)
        release, kernel = facts["system.osrelease"], facts["kernel.version"]
        assert isinstance(release, dict) and isinstance(kernel, dict)
        name, version = release["ID"], release["VERSION_ID"]
        suffix = rf"-{name}({re.escape(version)}|{version.partition('.')[0]})"
        tag = container.image.rpartition(":")[2]
        if re.fullmatch(rf"[^-]+-{re.escape(kernel['full'])}{suffix}", tag):
            return None
        if "@" not in container.image and not re.fullmatch(rf"[^-]+{suffix}", tag):
            return Exited(1, f"image {tag} does not suit {name} {version} with kernel {machine.kernel}")
        if "OSTREE_VERSION" in release and not self._has_builder(container):
            return Exited(1, "cannot install the kernel's headers: this system has no RHEL entitlement")
        return None

    def _has_builder(self, container: Container) -> bool:
        tags = dig(self.cache.get("ImageStream", "driver-toolkit", "openshift"), "spec.tags", [])
        own = platform.toolkit_tag(container.machine.os_image)
        images = [tag["from"]["name"] for tag in tags if tag["name"] == own]
        shared = _mount(container.spec, _SHARED)
        if "nv-ctr-run-with-dtk" not in container.command_line or not shared:
            return False
        return any(
            sibling["image"] in images
            and "dtk-build-driver" in " ".join([*sibling.get("command", []), *sibling.get("args", [])])
            and _mount(sibling, _SHARED).get("name") == shared["name"]
            for sibling in container.pod["spec"]["containers"]
        )

    def _validator(self, container: Container, host: _Host) -> Outcome:
        if dig(container.spec, "securityContext.runAsUser") != 0:
            return Exited(1, f"open {_VALIDATIONS}: permission denied")
        if fault := _lacks(container, _VALIDATIONS, variables=("COMPONENT",)):
            return fault
        if _env(container)["COMPONENT"] == "toolkit":
            works = container.pod["spec"].get("runtimeClassName") and _has_driver(container.machine, host)
            return Exited() if works else Exited(1, "nvidia-smi: executable file not found")
        namespace = container.pod["metadata"]["namespace"]
        if denied := self._lacks_right(container, "list", "daemonsets", group="apps", namespace=namespace):
            return denied
        host.validated = _has_driver(container.machine, host)
        return Exited() if host.validated else _BLOCKED

    def _toolkit(self, container: Container, host: _Host) -> Outcome:
        if fault := _lacks(container, _VALIDATIONS, "/usr/local/nvidia", "/var/run/cdi", host_pid=True):
            return fault
        runtime, env = "crio" if self.spec.openshift else "containerd", _env(container)
        drop_ins = _mount(container.spec, env.get("RUNTIME_DROP_IN_CONFIG", "").rpartition("/")[0])
        sources = {volume["name"]: dig(volume, "hostPath.path", "") for volume in container.pod["spec"]["volumes"]}
        if env.get("RUNTIME") != runtime or not sources.get(drop_ins.get("name"), "").startswith(f"/etc/{runtime}/"):
            return Exited(1, f"unable to configure {env.get('RUNTIME')}")
        if host.validated and not host.toolkit:
            host.toolkit = container.pod
            self.world.machine_changed(container.machine)
        return Running()


def _await_driver(container: Container, host: _Host) -> Outcome:
    probes = [dig(spec, "startupProbe.exec.command", []) for spec in dig(host.driver, "spec.containers", [])]
    written = any(".driver-ctr-ready" in " ".join(command) for command in probes)
    return Exited() if written and container.sees_host_path(_VALIDATIONS) else _BLOCKED


def _cuda_sample(container: Container, host: _Host) -> Outcome:
    machine = container.machine
    injected = container.pod["spec"].get("runtimeClassName") or _has(machine, "hostToolkit")
    if not (injected and _has_driver(machine, host) and _env(container).get("NVIDIA_VISIBLE_DEVICES") == "all"):
        return Exited(1, "CUDA does not work: nvidia-smi: not found")
    if _has(machine, "noFabric"):
        return Exited(1, "CUDA does not work: Failed to allocate device vector A (system not yet initialized)")
    return Exited()


def _is_held(machine: Machine) -> bool:
    """AWS's module uses symbols of NVIDIA's, and none of NVIDIA's programs unloads it."""
    return machine.in_use(_MODULE) or _PEER_MEMORY in machine.modules


def _plugin(container: Container, host: _Host) -> Outcome:
    machine = container.machine
    if not container.sees_host_path("/var/lib/kubelet/device-plugins"):
        return Exited(1, "failed to register with the kubelet")
    # Once it has started, it goes on advertising the GPUs whatever becomes of the driver's pod.
    if "gpus" not in container.memory:
        if f"{_VALIDATIONS}/driver-ready" in container.command_line and not host.validated:
            return Running()
        injected = container.pod["spec"].get("runtimeClassName") or _has(machine, "hostToolkit")
        if not injected or not _has_driver(machine, host):
            return Exited(1, "failed to initialize NVML: could not load NVML library")
        gpus = (device for device in machine.pci if device.vendor == _VENDOR and device.pci_class in ("0300", "0302"))
        container.memory["gpus"] = sum(gpu.count for gpu in gpus)
    return Running({"nvidia.com/gpu": Offer(container.memory["gpus"], _MODULE)})


def _has(machine: Machine, option: str) -> bool:
    return bool(dig(machine.group.options, f"gpu.{option}"))


def _has_driver(machine: Machine, host: _Host) -> bool:
    return bool(host.driver) or _has(machine, "hostDriver")


def _env(container: Container) -> dict[str, str]:
    return {variable["name"]: variable.get("value", "") for variable in container.spec.get("env", [])}


def _mount(spec: Object, path: str) -> Object:
    return next((mount for mount in spec.get("volumeMounts", []) if mount["mountPath"].rstrip("/") == path), {})


def _shares_mounts(container: Container) -> bool:
    """Otherwise the driver's root never appears on the host."""
    return _mount(container.spec, "/run/nvidia").get("mountPropagation") == "Bidirectional"


def _lacks(container: Container, *paths: str, variables: tuple[str, ...] = (), host_pid: bool = False) -> Exited | None:
    missing = [path for path in paths if not container.sees_host_path(path)]
    missing += [name for name in variables if name not in _env(container)]
    if not container.privileged:
        missing.append("privileges")
    if host_pid and not container.pod["spec"].get("hostPID"):
        missing.append("the host's processes")
    return Exited(1, f"cannot work without {', '.join(missing)}") if missing else None
