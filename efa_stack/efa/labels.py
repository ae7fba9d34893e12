"""The node labels that our NodeFeatureRule gives."""

from efa_stack.core import nfd
from efa_stack.core.nodes import Node
from efa_stack.core.rollout.labels import Labels
from efa_stack.efa import hardware

PRESENT = f"{nfd.PREFIX}fms.io.efa.present"
COUNT = f"{nfd.PREFIX}fms.io.efa.count"
DEVICE = f"{nfd.PREFIX}fms.io.efa.device"
PCI_COUNT = f"{nfd.PREFIX}fms.io.dev.count"
SCAN = f"{nfd.PREFIX}fms.io.efa.scan"

EKS_COMPUTE_TYPE = "eks.amazonaws.com/compute-type"


def _efa(*devices: str) -> list[dict[str, object]]:
    return [nfd.pci_device(vendor=[hardware.VENDOR], device=devices)]


RULE = nfd.Rule(
    entries=[
        nfd.entry("efa", _efa(*hardware.DEVICES), {PRESENT: "true"}, count=COUNT),
        nfd.entry("pci-devices", [nfd.any_pci_device()], {}, count=PCI_COUNT),
        *(nfd.entry(device, _efa(device), {DEVICE: device}) for device in hardware.DEVICES[:5]),
    ],
    scan_label=SCAN,
)
REVISIONS = Labels("fms.io.efa", _efa(*hardware.DEVICES))


def attached(node: Node) -> int:
    count = node.labels.get(COUNT, "")
    return int(count) if count.isdecimal() else 0


def is_auto_mode(node: Node) -> bool:
    return node.labels.get(EKS_COMPUTE_TYPE) == "auto"
