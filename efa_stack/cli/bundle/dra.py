"""The slices, classes and claims of a bundle. A claim is a job's, so only what bears on its allocation is taken."""

import json
from collections.abc import Mapping

from efa_stack.cli.bundle.gaps import Gaps
from efa_stack.cli.bundle.source import MOST_OF_A_KIND, Fetcher, Rank
from efa_stack.cluster import lookups
from efa_stack.core import objects
from efa_stack.core.claims import ResourceClaim, alternatives, requests_of
from efa_stack.core.objects import Json, dig
from efa_stack.efa.dra import slices

_SLICES, _CLAIMS = objects.RESOURCE_SLICES[0], objects.RESOURCE_CLAIMS[0]
LISTED = (_SLICES, objects.DEVICE_CLASSES, _CLAIMS)


def collect(source: Fetcher, places: Mapping[str, int]) -> list[Json]:
    """`places` ranks the bundle's nodes. With none, as for a user who may not list them, every node counts."""

    def of_node(name: str) -> Rank:
        return (places.get(name, 0),) if name in places or not places else None

    def of_slice(raw: Json) -> Rank:
        return of_node(raw["spec"].get("nodeName", ""))

    published = source.best(_SLICES, of_slice, MOST_OF_A_KIND, fields=f"spec.driver={slices.DRIVER}")
    classes = source.matching(objects.DEVICE_CLASSES, lambda raw: slices.DRIVER in json.dumps(raw["spec"]))
    names = {slices.DEVICE_CLASS, *(raw["metadata"]["name"] for raw in classes)}

    def of_claim(raw: Json) -> Rank:
        claim = ResourceClaim.parse(raw)
        if any(device.driver == slices.DRIVER for device in claim.devices):
            return of_node(claim.node)
        asked = {option["deviceClassName"] for request in requests_of(raw["spec"]) for option in alternatives(request)}
        # Those that wait come last, as a queue can hold thousands.
        return (len(places) + 1,) if not claim.node and asked & names else None

    claims = source.best(_CLAIMS, of_claim, MOST_OF_A_KIND)
    return [*map(_without_addresses, published), *classes, *map(_reduced, claims)]


def devices_by_node(source: Fetcher) -> dict[str, slices.Published]:
    """Return each node's devices, or none if they cannot be read. It is `collect` that notes such a gap."""
    with Gaps().noting("the slices"):
        if not source.is_down:
            return slices.by_node(lookups.resource_slices(source.reader, slices.DRIVER) or ())
    return {}


def _without_addresses(resource_slice: Json) -> Json:
    """Of another network card, the driver publishes the IP and MAC addresses."""
    devices = dig(resource_slice, "spec", "devices", default=[])
    kept = [
        {"name": device["name"]} if slices.attribute(device, "ifName") and not slices.is_efa(device) else device
        for device in devices
    ]
    return resource_slice | {"spec": resource_slice["spec"] | {"devices": kept}}


def _reduced(claim: Json) -> Json:
    def wish(option: Json) -> Json:
        kept = _only(option, "deviceClassName", "allocationMode", "count", "adminAccess")
        return kept | {"selectorCount": len(option.get("selectors", []))}

    requests = [
        {"name": entry["name"], "alternatives": list(map(wish, alternatives(entry)))}
        for entry in requests_of(claim["spec"])
    ]
    results = dig(claim, "status", "allocation", "devices", "results", default=[])
    return {
        **_only(claim, "apiVersion", "kind"),
        "metadata": _only(claim["metadata"], "name", "namespace", "creationTimestamp", "deletionTimestamp"),
        "requests": requests,
        "constraints": dig(claim, "spec", "devices", "constraints", default=[]),
        "allocated": [_only(result, "request", "driver", "pool", "device", "adminAccess") for result in results],
        "reservedFor": [_only(entry, "resource", "name") for entry in dig(claim, "status", "reservedFor", default=[])],
    }


def _only(source: Json, *keys: str) -> Json:
    return {key: source[key] for key in keys if key in source}
