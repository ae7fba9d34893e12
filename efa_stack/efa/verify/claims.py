"""The ResourceClaims of a test's pod, on a node whose devices a DRA driver hands out."""

import copy
import datetime

from efa_stack.core import manifests, objects, rights
from efa_stack.core.objects import Json
from efa_stack.efa import claimable
from efa_stack.efa.dra import slices

API = objects.RESOURCE_CLAIMS[0]
_NAMES = {claimable.EFA: "efa", claimable.GPU: "gpu"}
# The class of AWS's chart also has the devices that no kernel driver has bound.
_ATTRIBUTES = f'device.attributes["{slices.DRIVER}"]'
_SELECTORS = {claimable.EFA: [{"cel": {"expression": f'"rdma" in {_ATTRIBUTES} && {_ATTRIBUTES}.rdma'}}]}
_UNUSED_SECONDS = 600
"""A run makes a claim's pod right after it. This leaves room for a slow server and a wrong clock."""


def rights_in(namespace: str) -> list[rights.Right]:
    return [
        *rights.to(objects.RESOURCE_SLICES[0], "list"),
        *rights.to(objects.DEVICE_CLASSES, "get"),
        *rights.to(API, "list"),
        *rights.to(API, "create", "delete", namespace=namespace),
    ]


def in_place_of_limits(pod: Json) -> tuple[Json, list[Json]]:
    """Return the pod with a claim for each of its limits that is one of `claimable.RESOURCES`, and those claims.

    Each kind has a claim of its own, as one holds at most 32 devices. No template makes them, so that a quota's
    refusal comes at once. The cluster frees a claim's devices when its pod ends, also if the command has been killed.
    """
    pod, claims = copy.deepcopy(pod), []
    metadata, resources = pod["metadata"], pod["spec"]["containers"][0]["resources"]
    for resource, name in _NAMES.items():
        if count := resources["limits"].pop(resource, None):
            exactly = {"deviceClassName": resource, "count": int(count), "selectors": _SELECTORS.get(resource)}
            spec = {"devices": {"requests": [{"name": name, "exactly": objects.compact(exactly)}]}}
            claim = manifests.new(API, f"{metadata['name']}-{name}", metadata["namespace"], spec=spec)
            claim["metadata"]["labels"] = metadata["labels"]
            claims.append(claim)
            resources.setdefault("claims", []).append({"name": name})
            reference = {"name": name, "resourceClaimName": claim["metadata"]["name"]}
            pod["spec"].setdefault("resourceClaims", []).append(reference)
    return pod, claims


def pod_of(claim_name: str) -> str:
    return claim_name.rpartition("-")[0]


def has_waited_for_its_pod(claim: Json, now: datetime.datetime) -> bool:
    created = datetime.datetime.fromisoformat(claim["metadata"]["creationTimestamp"])
    return (now - created).total_seconds() > _UNUSED_SECONDS
