"""Other programs that hand out a node's EFA devices."""

import dataclasses
import re
from collections.abc import Collection, Iterable, Mapping, Sequence

from efa_stack.core import frozen, manifests, objects, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.efa.dra import slices

DRA_DRIVER = slices.DRIVER
CANNOT_LIST_SLICES = "this user may not list ResourceSlices, so it is not known whether AWS's DRA driver serves a node"
GRANT_SLICES = "Apply this release's roles: `efa-stack roles efa | kubectl apply -f -`."

_WELL_KNOWN_IMAGES = ("efa-k8s-device-plugin", "efa-device-plugin")
_EFA = re.compile(r"(?<![a-z0-9])efa(?![a-z0-9])", re.IGNORECASE)
# A count of devices, unlike a quantity such as 100G, which a resource for bandwidth has.
_SOME = re.compile(r"[1-9]\d*k?")
# These mount every uverbs device into each GPU pod unless told not to (NVIDIA/k8s-device-plugin#1692).
_NVIDIA_WITH_MOFED = re.compile(r"k8s-device-plugin:v?0\.19\.[0-2](?!\d)")
# The same image runs these, which allocate nothing.
_NOT_THE_PLUGIN = re.compile(r"gpu-feature-discovery|mps-control-daemon|config-manager")


@frozen.dataclass
class Rival:
    name: str
    does: str
    is_well_known: bool = False
    """It is AWS's or IBM's plugin under its own name."""


@frozen.dataclass
class Neighbours:
    plugins: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """By node, the DaemonSet of another EFA plugin that has a pod there."""
    dra_nodes: Collection[str] | None = ()
    """The nodes whose EFA devices a DRA driver offers. None if the user may not list ResourceSlices."""
    leaking_gpu_plugins: Sequence[Json] = ()
    published: Mapping[str, slices.Published] = dataclasses.field(default_factory=dict)
    """By node, what dranet publishes, be it ours or another's: a slice does not say."""
    dra_drivers: Mapping[str, Json] = dataclasses.field(default_factory=dict)
    """By node, the DaemonSet of another dranet that has a pod there. It is read only for a stack with DRA."""

    def dra_driver_on(self, node: Node) -> Rival | None:
        """Two would share one name, one socket and one slice, whichever cards the other serves."""
        if daemon_set := self.dra_drivers.get(node.name):
            return Rival(f"DaemonSet {objects.path_of(daemon_set)}", f"is another DRA driver named {DRA_DRIVER}", True)
        return None

    def rival_on(self, node: Node, *, ours: Collection[str]) -> Rival | None:
        """`ours` are the resources, and the DeviceClass, that our own pods may account for."""
        if daemon_set := self.plugins.get(node.name):
            name = f"DaemonSet {objects.path_of(daemon_set)}"
            return Rival(name, "is another EFA device plugin", _has_well_known_image(daemon_set))
        if node.name in (self.dra_nodes or ()) and slices.DEVICE_CLASS not in ours:
            return Rival(f"DRA driver {DRA_DRIVER}", "offers the EFA devices in a ResourceSlice")
        for resource in offers(node) if node.ready else ():
            if resource not in ours:
                return Rival(f"Whatever advertises {resource}", "is another EFA device plugin")
        return None


def offers(node: Node) -> dict[str, int]:
    """Return how many EFA devices the node advertises, by the name of each resource of which it has any."""
    named_efa = [resource for resource in node.allocatable if _EFA.search(resource.partition("/")[2])]
    return {
        resource: node.advertises(resource) for resource in named_efa if _SOME.fullmatch(node.allocatable[resource])
    }


def is_efa_plugin(daemon_set: Json) -> bool:
    """A mirror can rename an image, so a device plugin also counts by its program's name or the devices it mounts."""
    if _has_well_known_image(daemon_set):
        return True
    pod = placement.pod_spec(daemon_set)
    host_paths = {dig(volume, "hostPath", "path", default="").rstrip("/") for volume in pod.get("volumes", [])}
    programs: list[str] = []
    for container in pod["containers"]:
        programs += [re.sub(r"[:@][^/]*$", "", container["image"]), *container.get("command", [])[:1]]
    is_named_efa = any(_EFA.search(program.rpartition("/")[2]) for program in programs)
    return manifests.DEVICE_PLUGINS in host_paths and (is_named_efa or "/dev/infiniband" in host_paths)


def _has_well_known_image(daemon_set: Json) -> bool:
    return any(is_plugin_image(container["image"]) for container in placement.pod_spec(daemon_set)["containers"])


def is_plugin_image(image: str) -> bool:
    return any(name in image for name in _WELL_KNOWN_IMAGES)


def is_dra_image(image: str) -> bool:
    return "dranet" in image.rpartition("/")[2]


def dra_nodes(resource_slices: Iterable[Json]) -> set[str]:
    return {entry["spec"].get("nodeName", "") for entry in resource_slices if _may_offer_efa(entry)}


def _may_offer_efa(resource_slice: Json) -> bool:
    """Upstream's driver also serves other network cards. It names them (kubernetes-sigs/dranet v1.2.0)."""
    devices = dig(resource_slice, "spec", "devices", default=[])
    return bool(devices) and (not any(map(slices.product, devices)) or any(map(slices.is_efa, devices)))


def is_dra_driver(daemon_set: Json) -> bool:
    """Its image and its program are both called dranet."""
    for container in placement.pod_spec(daemon_set)["containers"]:
        words = [container["image"], *(container.get("command") or container.get("args", []))[:1]]
        if any(map(is_dra_image, words)):
            return True
    return False


def leaks_devices(daemon_set: Json) -> bool:
    """Tell whether it is an NVIDIA plugin that gives every GPU pod all the node's EFA devices."""
    for container in placement.pod_spec(daemon_set)["containers"]:
        command = " ".join([*container.get("command", []), *container.get("args", [])])
        env = {variable["name"]: variable.get("value", "") for variable in container.get("env", [])}
        is_off = env.get("MOFED_ENABLED", "").lower() in ("false", "f", "0") or "--mofed-enabled=false" in command
        if _NVIDIA_WITH_MOFED.search(container["image"]) and not _NOT_THE_PLUGIN.search(command) and not is_off:
            return True
    return False
