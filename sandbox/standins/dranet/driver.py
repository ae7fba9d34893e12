"""dranet's pod, the ResourceSlice that it publishes, and the kubelet's part in both."""

import dataclasses
import time

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import access, objects
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running, Waiting
from sandbox.standins.dranet import filters, inventory
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig
from sandbox.standins.tasks import RetryError

DRIVER = "dra.net"
API_VERSION = "resource.k8s.io/v1"
WIPE_SECONDS = 2
"""The real kubelet leaves the slices of a driver that has gone for 30 (pkg/kubelet/cm/dra/manager.go, v1.34)."""

_GROUP = "resource.k8s.io"
_TO_PUBLISH = (
    access.Rule("", ("nodes",), ("get",)),
    access.Rule(_GROUP, ("resourceslices",), ("list", "watch", "create", "update", "delete")),
)
_TO_PREPARE = access.Rule(_GROUP, ("resourceclaims",), ("get",))
_FATAL_WITHOUT = {
    "/var/lib/kubelet/plugins": "driver failed to start: the kubelet cannot reach the plugin's socket",
    "/var/lib/kubelet/plugins_registry": "driver failed to start: context deadline exceeded",
    "/var/run/nri": "NRI plugin failed for 5 times to be restarted",
}


@dataclasses.dataclass(frozen=True)
class _Instance:
    container: Container
    boot_id: str
    node_name: str
    """The one that it believes it is on."""
    filter: str


def is_served(spec: ClusterSpec) -> bool:
    return bool(dig(spec.options, "dra.served", True))


class Dranet(StandIn):
    name = "dranet"

    def start(self) -> None:
        self._instances: dict[str, _Instance] = {}
        self._gone_since: dict[str, float] = {}
        self._wipe_seconds = dig(self.spec.options, "dra.wipeSeconds", WIPE_SECONDS)
        self.cache.subscribe("Pod", self._pod_changed)

    def machine_changed(self, machine: Machine) -> None:
        if machine.name in self._instances:
            self.enqueue(self._publish, machine.name)

    def run_container(self, container: Container) -> Outcome | None:
        if "dranet" in container.image.rpartition("/")[2]:
            return self._run_driver(container)
        if container.pod["spec"].get("resourceClaims") and not container.memory.get("prepared"):
            if obstacle := self._prepare(container):
                if container.memory.get("obstacle") != obstacle:
                    self.world.event(container.pod, "FailedPrepareDynamicResources", obstacle, warning=True)
                container.memory["obstacle"] = obstacle
                return Waiting("ContainerCreating")
            container.memory["prepared"] = True
        return None

    def _pod_changed(self, old: Object | None, new: Object | None) -> None:
        if (node := dig(new or old, "spec.nodeName")) in self._instances and (not new or objects.is_deleting(new)):
            self.enqueue(self._publish, node)

    def _run_driver(self, container: Container) -> Outcome:
        if failure := _failure_to_start(container):
            self.world.container_logs.write(container.pod, container.spec["name"], f"{failure.message}\n")
            return failure
        if not container.memory.get("started"):
            container.memory["started"] = True
            flags, machine = _flags(container), container.machine
            hostname = machine.name if container.pod["spec"].get("hostNetwork") else container.pod["metadata"]["name"]
            self._instances[machine.name] = _Instance(
                container,
                machine.boot_id,
                flags.get("hostname-override") or hostname,
                flags.get("filter", filters.DEFAULT),
            )
            self.enqueue(self._publish, machine.name)
        # /healthz is good once the kubelet has registered it, whatever becomes of its slice (cmd/dranet/app.go).
        return Running()

    def _running(self, node: str) -> _Instance | None:
        if not (instance := self._instances.get(node)):
            return None
        metadata, machine = instance.container.pod["metadata"], instance.container.machine
        pod = self.cache.get("Pod", metadata["name"], metadata["namespace"])
        is_live = pod is not None and pod["metadata"]["uid"] == metadata["uid"] and not objects.is_deleting(pod)
        return instance if is_live and instance.boot_id == machine.boot_id else None

    def _publish(self, name: str) -> None:
        machine, node = self.world.machines.get(name), self.cache.get("Node", name)
        if not (machine and node and machine.ready and is_served(self.spec)):
            return
        if not (instance := self._running(name)):
            self._wipe(name)
            return
        self._gone_since.pop(name, None)
        if instance.node_name != name:
            self.world.log(self.name, f'nodes "{instance.node_name}" not found')
            return
        if not instance.container.memory.get("may publish"):
            if refusal := self._refusal(instance, *_TO_PUBLISH):
                raise RetryError(refusal)
            instance.container.memory["may publish"] = True
        devices = [device for device in inventory.devices(machine) if filters.keeps(instance.filter, device)]
        live = self.api.get("ResourceSlice", _slice_name(name))
        if live is None or dig(live, "spec.devices", []) != devices:
            pool = {"name": name, "generation": dig(live, "spec.pool.generation", 0) + 1, "resourceSliceCount": 1}
            spec = {"driver": DRIVER, "nodeName": name, "pool": pool, "devices": devices}
            manifest = objects.new(API_VERSION, "ResourceSlice", _slice_name(name), spec=spec)
            self.api.apply(objects.with_owner(manifest, node))

    def _wipe(self, name: str) -> None:
        left = self._gone_since.setdefault(name, time.monotonic()) + self._wipe_seconds - time.monotonic()
        if left > 0:
            self.enqueue(self._publish, name, after=left)
        else:
            self.api.delete("ResourceSlice", _slice_name(name))

    def _prepare(self, container: Container) -> str | None:
        """Return why the kubelet cannot start a pod with claims yet (pkg/driver/dra_hooks.go)."""
        pod, machine = container.pod, container.machine
        claimed = set()
        for name in _claim_names(pod):
            claim = self.api.get("ResourceClaim", name, pod["metadata"]["namespace"]) if name else None
            if pod["metadata"]["uid"] not in [user["uid"] for user in dig(claim, "status.reservedFor", [])]:
                return f"pod {pod['metadata']['name']} is not allowed to use ResourceClaim {name}"
            results = dig(claim, "status.allocation.devices.results", [])
            claimed |= {result["device"] for result in results if result["driver"] == DRIVER}
        if not claimed:
            return None
        if not (instance := self._running(machine.name)):
            return f"DRA driver {DRIVER} is not registered"
        if refusal := self._refusal(instance, _TO_PREPARE):
            return refusal
        attributes = {device["name"]: device["attributes"] for device in inventory.devices(machine)}
        for device in sorted(claimed):
            if not (attributes[device]["dra.net/rdma"]["bool"] or "dra.net/ifName" in attributes[device]):
                return f"failed to get network interface name for device {device}"
        if any("dra.net/rdmaDevice" in attributes[device] for device in claimed):
            if not instance.container.sees_host_path("/dev/infiniband"):
                return "the RDMA character devices are not visible to the driver"
            machine.holders.setdefault(pod["metadata"]["uid"], set()).add("efa")
        return None

    def _refusal(self, instance: _Instance, *rules: access.Rule) -> str | None:
        pod = instance.container.pod
        account, namespace = pod["spec"].get("serviceAccountName", "default"), pod["metadata"]["namespace"]
        return next(filter(None, (access.first_refusal(self.api, account, namespace, rule) for rule in rules)), None)


def _slice_name(node: str) -> str:
    return f"{node}-{DRIVER}"


def _claim_names(pod: Object) -> list[str | None]:
    generated = {
        status["name"]: status.get("resourceClaimName") for status in dig(pod, "status.resourceClaimStatuses", [])
    }
    return [claim.get("resourceClaimName") or generated.get(claim["name"]) for claim in pod["spec"]["resourceClaims"]]


def _words(container: Container) -> list[str]:
    """The image has no entry point, so `args` alone replace its command."""
    return [*container.spec.get("command", []), *container.spec.get("args", [])] or ["/dranet"]


def _flags(container: Container) -> dict[str, str]:
    words = _words(container)[1:]
    for variable in container.spec.get("env", []):
        is_node_name = dig(variable, "valueFrom.fieldRef.fieldPath") == "spec.nodeName"
        value = container.machine.name if is_node_name else variable.get("value", "")
        words = [word.replace(f"$({variable['name']})", value) for word in words]
    return {name: value for name, _, value in (word.lstrip("-").partition("=") for word in words)}


def _failure_to_start(container: Container) -> Exited | None:
    if (program := _words(container)[0]) != "/dranet":
        return Exited(127, f"exec: {program}: no such file or directory")
    if not any(volume["name"].startswith("kube-api-access-") for volume in container.pod["spec"].get("volumes", [])):
        return Exited(255, "can not create client-go configuration: the service account's token does not exist")
    mounts = [mount["mountPath"] for mount in container.spec.get("volumeMounts", [])]
    if dig(container.spec, "securityContext.readOnlyRootFilesystem"):
        if "/tmp" not in mounts:
            return Exited(255, "Failed to setup PCI DB: read-only file system")
        if "/var/run/dranet" not in mounts:
            return Exited(255, "failed to open pod config database at /var/run/dranet/dranet.db: read-only file system")
    return next((Exited(255, why) for path, why in _FATAL_WITHOUT.items() if not container.sees_host_path(path)), None)
