"""The devices that dranet finds on a machine (pkg/inventory/db.go)."""

from sandbox.api import Object
from sandbox.standins.machine import AMAZON, Machine

EFA = "Elastic Fabric Adapter (EFA)"
PCIE_ROOT = "resource.kubernetes.io/pcieRoot"
_MOST_ROOTS = 8
_IN_PCI_IDS = ("efa0", "efa1", "efa2", "efa3")
_AMAZON_NAME = "Amazon.com, Inc."


def devices(machine: Machine) -> list[Object]:
    """Every network card on the PCI bus, with or without a kernel driver, and each interface but the uplink."""
    others = [_other_rdma_card(number) for number in range(machine.group.other_uverbs)]
    second_ena = _pci(0, 6, _AMAZON_NAME, "Elastic Network Adapter (ENA)", {"ifName": "ens6", "rdma": False})
    tunnel = _device("dummy0", {"ifName": "dummy0", "type": "dummy", "rdma": False})
    return sorted([*_efa(machine), *others, second_ena, tunnel], key=lambda device: device["name"])


def pcie_root(number: int) -> str:
    """The EFA devices are spread evenly over up to eight roots: four on each for a p5, and one for a p4d."""
    return f"pci0000:{_bus(number):02x}"


def _bus(root: int) -> int:
    return 0x10 * (root + 1)


def _efa(machine: Machine) -> list[Object]:
    cards = [card for card in machine.pci if card.vendor == AMAZON and card.device.startswith("efa")]
    kinds = [card.device for card in cards for _ in range(card.count)]
    driver, roots = machine.modules.get("efa"), min(len(kinds), _MOST_ROOTS)
    listed = []
    for number, kind in enumerate(kinds):
        root, is_bound = number * roots // len(kinds), bool(driver and kind in driver.supports)
        attributes: Object = {"pciSubsystem": kind, "rdma": is_bound, "numaNode": root * 2 // roots}
        if is_bound:
            attributes["rdmaDevice"] = f"rdmap{79 + number}s0"
        device = _pci(_bus(root), number, _AMAZON_NAME, EFA if kind in _IN_PCI_IDS else "unknown", attributes)
        device["attributes"][PCIE_ROOT] = {"string": pcie_root(root)}
        listed.append(device)
    return listed


def _other_rdma_card(number: int) -> Object:
    return _pci(0xF0, number, "Mellanox Technologies", "MT2910 Family [ConnectX-7]", {"rdma": True})


def _pci(bus: int, slot: int, vendor: str, product: str, more: Object) -> Object:
    attributes = {"pciAddress": f"0000:{bus:02x}:{slot:02x}.0", "pciVendor": vendor, "pciDevice": product}
    return _device(f"pci-0000-{bus:02x}-{slot:02x}-0", attributes | more)


def _device(name: str, attributes: Object) -> Object:
    types = {str: "string", bool: "bool", int: "int"}
    typed = {f"dra.net/{key}": {types[type(value)]: value} for key, value in attributes.items()}
    return {"name": name, "attributes": typed}
