"""The two EFA device plugins, and an init container that waits for the devices."""

from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Offer, Outcome, Running

_KUBELET_SOCKETS = "/var/lib/kubelet/device-plugins"
_DEVICES = "/dev/infiniband"
_IBM_COMMAND = "/usr/local/bin/ocp-efa-device-plugin"
_NO_KUBELET = Exited(1, f"failed to register with the kubelet: dial unix {_KUBELET_SOCKETS}/kubelet.sock")


class EfaPlugins(StandIn):
    name = "efa-plugins"

    def run_container(self, container: Container) -> Outcome | None:
        if container.is_init:
            return _wait_for_devices(container) if "infiniband" in container.command_line else None
        if "ocp-efa-device-plugin" in container.image:
            return _ibm_plugin(container)
        if "aws-efa-k8s-device-plugin" in container.image:
            return _aws_plugin(container)
        return None


def _wait_for_devices(container: Container) -> Outcome:
    # Every container has the host's sysfs, but only a mount shows device files that appear after its start.
    can_see = "/sys/" in container.command_line or _mounts_devices(container)
    return Exited() if can_see and container.machine.efa_devices else Running(ready=False)


def _mounts_devices(container: Container) -> bool:
    sources = {
        volume["name"]: volume.get("hostPath", {}).get("path") for volume in container.pod["spec"].get("volumes", [])
    }
    mounted = [sources.get(mount["name"]) for mount in container.spec.get("volumeMounts", [])]
    return any(path and f"{_DEVICES}/".startswith(path.rstrip("/") + "/") for path in mounted)


def _ibm_plugin(container: Container) -> Outcome:
    if _IBM_COMMAND not in container.command_line:
        return Exited(0, "the image's default command is a shell, which ends at once")
    if not container.privileged or not container.sees_host_path(_KUBELET_SOCKETS):
        return _NO_KUBELET
    # It looks once, when the kubelet connects, and does not ask which driver is behind a device.
    visible = container.machine.uverbs_devices if container.sees_host_path(_DEVICES) else 0
    return Running({"fms.io/efa": Offer(container.memory.setdefault("devices", visible), "efa")})


def _aws_plugin(container: Container) -> Outcome:
    if container.spec.get("command"):
        return Exited(127, f"exec: {container.spec['command'][0]}: no such file or directory")
    if not container.pod["spec"].get("hostNetwork"):
        return Exited(1, "cannot list the host's RDMA devices from a pod network")
    if not container.privileged or not container.sees_host_path(_KUBELET_SOCKETS):
        return _NO_KUBELET
    if "devices" not in container.memory:
        if not container.machine.efa_devices or not container.sees_host_path(_DEVICES):
            return Exited(1, "No valid EFA devices found")
        container.memory["devices"] = container.machine.efa_devices
    return Running({"vpc.amazonaws.com/efa": Offer(container.memory["devices"], "efa")})
