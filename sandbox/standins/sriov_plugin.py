"""The SR-IOV network device plugin, which the DPU and FEC stand-ins share."""

import json

from sandbox.api import Object
from sandbox.spec import PciDevices
from sandbox.standins.cache import Cache
from sandbox.standins.containers import Container, Exited, Offer, Outcome, Running
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig

IMAGE = "sriov-network-device-plugin"
KUBELET_SOCKETS = "/var/lib/kubelet/device-plugins"

_ACCELERATOR_CLASS = "12"
_NETWORK_CLASS = "02"
_HOST_DRIVERS = {"1452": "idpf", "145c": "idpf"}


class BoundDevices(PciDevices):
    """Functions that someone has bound to a driver of their choice."""

    driver: str


def run(cache: Cache, container: Container) -> Outcome:
    if not container.privileged or not container.sees_host_path(KUBELET_SOCKETS):
        return Exited(1, "cannot reach the kubelet's socket")
    if not container.pod["spec"].get("hostNetwork"):
        return Exited(1, "cannot see the host's network devices")
    if "offers" in container.memory:
        return Running(container.memory["offers"])
    config = mounted_file(cache, container, "/etc/pcidp/config.json")
    if config is None:
        return Exited(1, "error reading /etc/pcidp/config.json")
    return advertise(container, json.loads(config)["resourceList"])


def advertise(container: Container, pools: list[Object]) -> Outcome:
    """It scans once, at start, and skips a pool that has no devices."""
    counts = {f"{pool.get('resourcePrefix', 'intel.com')}/{pool['resourceName']}": pool for pool in pools}
    offers = {
        name: Offer(count, "sriov") for name, pool in counts.items() if (count := _count(container.machine, pool))
    }
    return Running(container.memory.setdefault("offers", offers))


def mounted_file(cache: Cache, container: Container, path: str) -> str | None:
    """The text that a ConfigMap volume puts at `path`."""
    volumes = {volume["name"]: volume.get("configMap") for volume in container.pod["spec"].get("volumes", [])}
    directory, _, name = path.rpartition("/")
    for mount in container.spec.get("volumeMounts", []):
        if mount["mountPath"].rstrip("/") == directory and (source := volumes[mount["name"]]):
            data = dig(cache.get("ConfigMap", source["name"], container.pod["metadata"]["namespace"]), "data", {})
            files = {item["path"]: data.get(item["key"]) for item in source["items"]} if "items" in source else data
            return files.get(name)
    return None


def _count(machine: Machine, pool: Object) -> int:
    wanted_class = _ACCELERATOR_CLASS if pool.get("deviceType") == "accelerator" else _NETWORK_CLASS

    def is_selected(devices: PciDevices) -> bool:
        driver = devices.driver if isinstance(devices, BoundDevices) else _HOST_DRIVERS.get(devices.device)
        identity = {"vendors": devices.vendor, "devices": devices.device, "drivers": driver}
        return all(identity[key] in values for key, values in pool["selectors"].items() if values)

    return sum(card.count for card in machine.pci if card.pci_class.startswith(wanted_class) and is_selected(card))
