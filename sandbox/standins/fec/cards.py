"""A machine's accelerators, and what programming does to them."""

import dataclasses
from collections.abc import Collection

from sandbox.api import Object
from sandbox.spec import Model
from sandbox.standins.machine import Machine
from sandbox.standins.sriov_plugin import BoundDevices


@dataclasses.dataclass(frozen=True)
class Kind:
    mode: str
    config_key: str
    vf_device: str
    most_vfs: int
    resource: str


KINDS = {
    "0d8f": Kind("FPGA_5GNR", "n3000", "0d90", 8, "intel_fec_5g"),
    "5052": Kind("FPGA_LTE", "n3000", "5050", 8, "intel_fec_lte"),
    "0d5c": Kind("ACC100", "acc100", "0d5d", 16, "intel_fec_acc100"),
    "57c0": Kind("ACC200", "acc200", "57c1", 16, "intel_fec_acc200"),
}


class NodeOptions(Model):
    iommu: bool = True
    """Whether the kernel has `intel_iommu=on`."""


class ProgrammingError(Exception):
    """What the daemon reports as `Failed`."""


@dataclasses.dataclass
class Card:
    address: str
    vendor: str
    device: str
    driver: str = ""
    function: Object | None = None
    """The item of a spec that it was programmed with."""
    has_pf_bb_config: bool = False
    """That process runs in the daemon's pod for as long as a vfio-pci card is to work."""

    @property
    def vfs(self) -> int:
        return int(self.function["vfAmount"]) if self.function else 0

    def inventory(self) -> Object:
        kind, function = KINDS.get(self.device), self.function or {}
        vf = {"deviceID": kind.vf_device if kind else "", "driver": function.get("vfDriver")}
        addresses = [f"{self.address[:8]}{(number + 1) // 8:02x}.{(number + 1) % 8}" for number in range(self.vfs)]
        return {
            "pciAddress": self.address,
            "vendorID": self.vendor,
            "deviceID": self.device,
            "driver": self.driver,
            "maxVirtualFunctions": kind.most_vfs if kind else 0,
            "virtualFunctions": [vf | {"pciAddress": address} for address in addresses],
        }

    def program(self, function: Object | None, mode: str) -> None:
        """It wipes the card before it finds a fault."""
        self.function = None
        if function is None:
            return
        kind = KINDS.get(self.device)
        if kind is None or mode != kind.mode or list(function["bbDevConfig"]) != [kind.config_key]:
            raise ProgrammingError(f"pf_bb_config failed for {self.address}")
        if kind.config_key != "n3000" and function["bbDevConfig"][kind.config_key].get("maxQueueSize") != 1024:
            raise ProgrammingError(f"pf_bb_config failed for {self.address}: invalid max_queue_size")
        if function["vfAmount"] > kind.most_vfs:
            raise ProgrammingError(f"failed to set new amount of VFs for {self.address}")
        self.driver, self.function = function["pfDriver"], function
        self.has_pf_bb_config = self.driver == "vfio-pci"


def installed(machine: Machine) -> list[Card]:
    """The devices of class 1200 in the node group's `pci`, at 0000:af:00.0, 0000:b0:00.0 and so on."""
    devices = []
    for device in machine.group.pci:
        if device.pci_class == "1200":
            devices += [device] * device.count
    return [
        Card(f"0000:{0xAF + number:02x}:00.0", device.vendor, device.device) for number, device in enumerate(devices)
    ]


def is_listed(card: Card, discovery: Object) -> bool:
    is_accelerator = (discovery["Class"], discovery["SubClass"]) == ("12", "00")
    return is_accelerator and card.vendor in discovery["VendorID"] and card.device in discovery["Devices"]


def show_vfs(machine: Machine, cards: Collection[Card]) -> None:
    """Puts the cards' VFs on the machine's PCI bus, where a device plugin finds them."""
    vfs = [
        BoundDevices(
            vendor=card.vendor,
            device=KINDS[card.device].vf_device,
            pci_class="1200",
            count=card.vfs,
            driver=card.function["vfDriver"],
        )
        for card in cards
        if card.function
    ]
    machine.pci = [*(device for device in machine.pci if not isinstance(device, BoundDevices)), *vfs]
