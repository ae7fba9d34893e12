"""The node labels that we read, and those that our NodeFeatureRule gives."""

from collections.abc import Mapping

from efa_stack.core import nfd
from efa_stack.core.nodes import Node

BUILT_IN = tuple(f"{nfd.PREFIX}pci-{device}.present" for device in ("10de", "0302_10de", "0300_10de"))
"""NFD's own labels for a GPU, whose form depends on its configuration. They are there before our rule is."""
OS = f"{nfd.PREFIX}system-os_release.ID"
OS_VERSION = f"{nfd.PREFIX}system-os_release.VERSION_ID"
OS_MAJOR = f"{OS_VERSION}.major"
RHCOS = f"{nfd.PREFIX}system-os_release.OSTREE_VERSION"
KERNEL = f"{nfd.PREFIX}kernel-version.full"

PRESENT = "nvidia.com/gpu.present"
WORKLOAD = "nvidia.com/gpu.workload.config"
OPERANDS = "nvidia.com/gpu.deploy.operands"

COUNT = f"{nfd.PREFIX}efa-stack.gpu.count"
MODE = f"{nfd.PREFIX}efa-stack.gpu.mode"
"""Every DaemonSet selects it. Pulumi deletes the last mode's only after a run that passes, so this empties them."""
SCAN = f"{nfd.PREFIX}efa-stack.gpu.scan"


def deploy(part: str) -> str:
    """Return the label through which NVIDIA's driver manager stops a part's pod while it reloads the driver."""
    return f"nvidia.com/gpu.deploy.{part}"


def rule(node_labels: Mapping[str, str]) -> nfd.Rule:
    # The classes leave out NVSwitches and audio functions, which have the same vendor.
    gpu = nfd.pci_device(vendor=["10de"], **{"class": ["0300", "0302"]})
    return nfd.Rule([nfd.entry("nvidia-gpu", [gpu], node_labels, count=COUNT)], SCAN)


def attached(node: Node) -> int:
    count = node.labels.get(COUNT, "")
    return int(count) if count.isdecimal() else 0
