"""What Kubernetes cannot see of a node: its devices, kernel modules and faults."""

import dataclasses
import re
import uuid
from typing import Literal

from sandbox.spec import ClusterSpec, NodeGroup, PciDevices

IN_TREE = "in-tree"
AMAZON = "1d0f"
EVERY_EFA_DEVICE = frozenset(f"efa{digit:x}" for digit in range(16))

_RHCOS = "Red Hat Enterprise Linux CoreOS"
# By the first OpenShift minor version that has them: the kernel, and the OS build with {} for that version.
_RHCOS_RELEASES = {
    22: ("5.14.0-687.48.1.el9_8", "9.8.20260915-0 (Plow)"),
    19: ("5.14.0-570.49.1.el9_6", "9.6.20250925-0 (Plow)"),
    16: ("5.14.0-427.50.1.el9_4", "4{}.94.202501062026-0"),
    13: ("5.14.0-284.59.1.el9_2", "4{}.92.202403270157-0 (Plow)"),
    12: ("4.18.0-372.69.1.el8_6", "4{}.86.202308161343-0 (Ootpa)"),
}
_AMAZON_LINUX = ("6.12.90-120.164.amzn2023", "Amazon Linux 2023.12.20260611")
_NEWEST_IN_TREE_DEVICE = {r"\.el8|\.el9_2": "efa1", r"\.el9_[46]": "efa2", r"\.el9|\.el10": "efa3"}
_BASE_DEVICES = (
    PciDevices(vendor="8086", device="1237", pci_class="0600"),  # host bridge
    PciDevices(vendor=AMAZON, device="8061", pci_class="0108"),  # EBS
    PciDevices(vendor=AMAZON, device="ec20", pci_class="0200"),  # ENA
)


def efa_devices_up_to(newest: str) -> frozenset[str]:
    return frozenset(device for device in EVERY_EFA_DEVICE if device <= newest)


@dataclasses.dataclass(frozen=True)
class Driver:
    source: str
    """`in-tree`, or the image that it came from."""
    supports: frozenset[str] = EVERY_EFA_DEVICE


@dataclasses.dataclass(frozen=True)
class Change:
    action: Literal["load", "unload", "reboot"]
    source: str = ""
    module: str = "efa"


class Machine:
    def __init__(self, name: str, number: int, group: NodeGroup, cluster: ClusterSpec) -> None:
        kernel, os_image = _default_system(cluster)
        self.name = name
        self.group = group
        self.instance_type = group.instance_type or _default_instance_type(group)
        self.address = f"10.0.{number // 250}.{number % 250 + 4}"
        self.kernel = group.kernel or f"{kernel}.{'x86_64' if group.arch == 'amd64' else 'aarch64'}"
        self.os_image = group.os_image or os_image
        self.faults = set(group.faults)
        self.pci = [*_BASE_DEVICES, *group.pci]
        if group.efa:
            self.pci.append(PciDevices(vendor=AMAZON, device=group.efa.device, count=group.efa.count))
        self.history: list[Change] = []
        self.holders: dict[str, set[str]] = {}
        """The kernel modules that each running pod keeps in use, by the pod's UID."""
        self._boot()

    @property
    def ready(self) -> bool:
        return "notReady" not in self.faults

    @property
    def driver(self) -> str | None:
        """Where the loaded `efa` module came from: `in-tree`, an image, or None."""
        loaded = self.modules.get("efa")
        return loaded.source if loaded else None

    @property
    def efa_devices(self) -> int:
        """How many EFA devices the loaded driver exposes."""
        loaded = self.modules.get("efa")
        return self._count(loaded.supports) if loaded else 0

    @property
    def efa_device_names(self) -> list[str]:
        """As rdma-core's udev rule names them, after their PCI bus."""
        return [f"rdmap{79 + number}s0" for number in range(self.efa_devices)]

    @property
    def uverbs_devices(self) -> int:
        return self.efa_devices + self.group.other_uverbs

    def has_directory(self, path: str) -> bool:
        if path.startswith("/dev/infiniband"):
            return self.uverbs_devices > 0
        return path == "/opt/cni/bin" or not path.startswith("/opt/")

    def has_file(self, path: str) -> bool:
        if path in ("/sys/module/efa/version", "/sys/bus/pci/drivers/efa/module/version"):
            # Linux's own driver has no version. Amazon Linux ships AWS's in its place.
            return self.driver is not None and (self.driver != IN_TREE or ".amzn" in self.kernel)
        return not path.startswith(("/sys/module/efa/", "/sys/bus/pci/drivers/efa/"))

    def in_use(self, module: str) -> bool:
        return any(module in modules for modules in list(self.holders.values()))

    def load(self, module: str, driver: Driver) -> None:
        """Like modprobe, does nothing when a module of that name is loaded."""
        if module not in self.modules:
            self.modules[module] = driver
            self.history.append(Change("load", driver.source, module))

    def unload(self, module: str) -> None:
        if loaded := self.modules.pop(module, None):
            self.history.append(Change("unload", loaded.source, module))

    def reboot(self, kernel: str | None, os_image: str | None) -> None:
        self.kernel = kernel or self.kernel
        self.os_image = os_image or self.os_image
        self.holders.clear()
        self.history.append(Change("reboot"))
        self._boot()

    def _boot(self) -> None:
        supported = self._host_driver_support()
        # udev loads the host's driver only for a device that it knows.
        self.modules: dict[str, Driver] = {"efa": Driver(IN_TREE, supported)} if self._count(supported) else {}
        self.boot_id = str(uuid.uuid4())

    def _host_driver_support(self) -> frozenset[str]:
        if self.group.host_driver_supports is not None:
            return frozenset(self.group.host_driver_supports)
        matches = (device for pattern, device in _NEWEST_IN_TREE_DEVICE.items() if re.search(pattern, self.kernel))
        return efa_devices_up_to(next(matches, "efaf"))

    def _count(self, device_ids: frozenset[str]) -> int:
        return sum(card.count for card in self.pci if card.vendor == AMAZON and card.device in device_ids)


def _default_instance_type(group: NodeGroup) -> str:
    """A type that has room for exactly the attached devices, where there is one."""
    if not group.efa:
        return "m6i.xlarge" if group.arch == "amd64" else "m7g.xlarge"
    if group.arch == "arm64":
        return "hpc7g.16xlarge"
    sizes = {1: "hpc6a.48xlarge", 2: "hpc7a.96xlarge", 4: "p4d.24xlarge", 8: "p6-b200.48xlarge", 16: "p5en.48xlarge"}
    return sizes.get(group.efa.count, "p5.48xlarge")


def _default_system(cluster: ClusterSpec) -> tuple[str, str]:
    if not cluster.openshift:
        return _AMAZON_LINUX
    minor = cluster.openshift_minor
    kernel, build = next(release for first, release in _RHCOS_RELEASES.items() if minor >= first)
    return kernel, f"{_RHCOS} {build.format(minor)}"
