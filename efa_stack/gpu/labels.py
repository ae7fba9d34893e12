"""The node labels that we read, and those that our NodeFeatureRule gives."""

from collections.abc import Mapping, Sequence

from efa_stack.core import nfd
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json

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
OWN_PLUGIN = f"{nfd.PREFIX}efa-stack.gpu.own-plugin"
PEER_MEMORY = f"{nfd.PREFIX}efa-stack.gpu.peer-memory"
"""On a node that has efa_nv_peermem loaded. It lags by NFD's scan interval, as does the next."""
GDRDRV = f"{nfd.PREFIX}efa-stack.gpu.gdrdrv"

COMPUTE_TYPE = "eks.amazonaws.com/compute-type"
CLIENT = "nvidia.com/gpu.deploy.client"
"""For other people's DaemonSets that hold the driver's module, such as a metrics exporter."""
PAUSED = "paused-for-driver-upgrade"


def deploy(part: str) -> str:
    """Return the label through which NVIDIA's driver manager stops a part's pod while it reloads the driver."""
    return f"nvidia.com/gpu.deploy.{part}"


def rule(node_labels: Mapping[str, str], more: Sequence[Json] = ()) -> nfd.Rule:
    # The classes leave out NVSwitches and audio functions, which have the same vendor.
    gpu = nfd.pci_device(vendor=["10de"], **{"class": ["0300", "0302"]})
    return nfd.Rule([nfd.entry("nvidia-gpu", [gpu], node_labels, count=COUNT), *more], SCAN)


def own_plugin_entry() -> Json:
    """NFD writes a node's labels together, so no pod of ours starts before this one keeps it off.

    See updateNodeObject in pkg/nfd-master/nfd-master.go, of OpenShift's NFD 4.22.
    """
    tests = {"ID": {"op": "In", "value": ["bottlerocket"]}, "VARIANT_ID": {"op": "InRegexp", "value": ["-nvidia"]}}
    term = {"feature": "system.osrelease", "matchExpressions": tests}
    return nfd.entry("nvidia-gpu-own-plugin", [term], {OWN_PLUGIN: "true"})


def module_entry(module: str, label: str) -> Json:
    term = {"feature": "kernel.loadedmodule", "matchExpressions": {module: {"op": "Exists"}}}
    return nfd.entry(f"nvidia-gpu-{label.rpartition('.')[2]}", [term], {label: "true"})


def attached(node: Node) -> int:
    count = node.labels.get(COUNT, "")
    return int(count) if count.isdecimal() else 0
