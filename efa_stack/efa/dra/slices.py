"""What dranet publishes of each node's devices, and which pods have claimed those that are EFA."""

import collections
import dataclasses
import re
from collections.abc import Iterable, Mapping

from efa_stack.core import frozen
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod

DRIVER = "dra.net"
DEVICE_CLASS = "efa.networking.k8s.aws"
"""AWS's name for it, so the claims in AWS's guides work as they are."""
AMAZON = "Amazon.com, Inc."

_EFA_PRODUCT = re.compile(r"\(EFA\)|\befa[0-9a-f]\b")


@frozen.dataclass
class Published:
    """One node's devices, by name. A slice outlives the driver's pod, so this does not show that the driver runs."""

    usable: frozenset[str] = frozenset()
    """The EFA devices with RDMA on."""
    unbound: frozenset[str] = frozenset()
    """The EFA devices that have no kernel driver."""
    other_cards: frozenset[str] = frozenset()


def by_node(slices: Iterable[Json]) -> dict[str, Published]:
    return {node: _published(devices) for node, devices in current_devices(slices).items()}


def current_devices(slices: Iterable[Json]) -> dict[str, list[Json]]:
    """Return one driver's devices by node. Like the scheduler, it reads only the newest generation of each pool."""
    of_pool: dict[tuple[str, str], list[Json]] = collections.defaultdict(list)
    for entry in slices:
        of_pool[entry["spec"].get("nodeName", ""), dig(entry, "spec", "pool", "name", default="")].append(entry)
    devices: dict[str, list[Json]] = collections.defaultdict(list)
    for (node, _), entries in of_pool.items():
        newest = max(map(_generation, entries))
        for entry in entries:
            if _generation(entry) == newest:
                devices[node] += dig(entry, "spec", "devices", default=[])
    return dict(devices)


def with_efa_claims(
    pods: Iterable[Pod], published: Mapping[str, Published], *, claims_are_unknown: bool = False
) -> list[Pod]:
    """Add `DEVICE_CLASS` to the `devices` of each pod that has claimed EFA.

    A claim outlasts the slice, so a device of dranet's counts unless a slice shows it to be another card. If the
    user may not list claims, any pod with one counts on a node that publishes EFA.
    """
    marked = []
    for pod in pods:
        names = {device.name for device in pod.claimed if device.driver == DRIVER}
        here = published.get(pod.node, Published())
        holds_efa = bool(names - here.other_cards or (claims_are_unknown and pod.has_claims and here.usable))
        marked.append(dataclasses.replace(pod, devices=pod.devices | {DEVICE_CLASS}) if holds_efa else pod)
    return marked


def is_efa(device: Json) -> bool:
    """The driver's pci.ids has no name for efa4 and later. But EFA is Amazon's only card with RDMA."""
    is_amazons = attribute(device, "pciVendor").get("string") == AMAZON
    return bool(_EFA_PRODUCT.search(product(device))) or (is_amazons and has_driver(device))


def has_driver(device: Json) -> bool:
    """The DRA driver lists what is on the PCI bus, bound or not (kubernetes-sigs/dranet v1.2.0)."""
    return attribute(device, "rdma").get("bool") is True


def product(device: Json) -> str:
    return " ".join(filter(None, (attribute(device, key).get("string") for key in ("pciDevice", "pciSubsystem"))))


def attribute(device: Json, key: str) -> Json:
    # v1beta1 nests the attributes.
    value: Json = dig(device.get("basic", device), "attributes", f"{DRIVER}/{key}", default={})
    return value


def _generation(resource_slice: Json) -> int:
    return int(dig(resource_slice, "spec", "pool", "generation", default=0))


def _published(devices: list[Json]) -> Published:
    efa = [device for device in devices if is_efa(device)]
    return Published(
        usable=frozenset(device["name"] for device in efa if has_driver(device)),
        unbound=frozenset(device["name"] for device in efa if not has_driver(device)),
        other_cards=frozenset(device["name"] for device in devices if _is_another_card(device)),
    )


def _is_another_card(device: Json) -> bool:
    # An efa4 that has lost its kernel driver has neither a name nor RDMA.
    is_named = attribute(device, "pciDevice").get("string", "unknown") != "unknown"
    return not is_efa(device) and (is_named or bool(attribute(device, "ifName")))
