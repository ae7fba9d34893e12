"""What DRA drivers publish, counted like a node's extended resources, so that one piece of code weighs both kinds.

Each is named after its usual DeviceClass. Such a name has no slash, which that of an extended resource always has.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence

from efa_stack.core import objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json, dig
from efa_stack.efa.dra import slices

EFA = slices.DEVICE_CLASS
GPU = "gpu.nvidia.com"
"""Both NVIDIA's DRA driver and its class of whole GPUs."""
RESOURCES = (EFA, GPU)
DRIVERS = {EFA: slices.DRIVER, GPU: GPU}

CLASSES = tuple(Api(api.api_version, "DeviceClass", "deviceclasses", False) for api in objects.RESOURCE_SLICES)
TEMPLATES = tuple(
    Api(api.api_version, "ResourceClaimTemplate", "resourceclaimtemplates") for api in objects.RESOURCE_SLICES
)

Devices = Mapping[str, Mapping[str, Sequence[Json]]]
"""The devices that work, by resource and then by node."""


def devices(resource_slices: Sequence[Json]) -> Devices:
    """A node whose devices all lack a kernel driver has an empty entry."""

    def of(resource: str) -> Mapping[str, Sequence[Json]]:
        return slices.current_devices(raw for raw in resource_slices if raw["spec"]["driver"] == DRIVERS[resource])

    efa = {node: list(filter(slices.is_efa, listed)) for node, listed in of(EFA).items()}
    return {
        EFA: {node: list(filter(slices.has_driver, listed)) for node, listed in efa.items() if listed},
        GPU: {node: list(filter(_is_whole_gpu, listed)) for node, listed in of(GPU).items()},
    }


def counted(nodes: Iterable[Node], published: Devices) -> list[Node]:
    """Return the nodes with these devices among their `allocatable`."""

    def with_counts(node: Node) -> Node:
        counts = {name: str(len(by_node[node.name])) for name, by_node in published.items() if node.name in by_node}
        return dataclasses.replace(node, allocatable={**node.allocatable, **counts}) if counts else node

    return list(map(with_counts, nodes))


def attribute(device: Json, driver: str, name: str) -> object:
    """Return the value of an attribute, or None. A driver may leave its own domain out of the name."""
    attributes = dig(device.get("basic", device), "attributes", default={})
    typed = attributes.get(name) or attributes.get(name.removeprefix(f"{driver}/")) or {}
    return next(iter(typed.values()), None)


def _is_whole_gpu(device: Json) -> bool:
    """The driver also publishes MIG partitions and VFIO devices, which its class tells apart by this attribute."""
    return attribute(device, GPU, f"{GPU}/type") == "gpu"
