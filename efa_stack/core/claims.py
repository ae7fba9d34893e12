"""ResourceClaims: who holds which device on which node. A pod's own requests say nothing of these."""

import collections
import dataclasses
from collections.abc import Iterable

from efa_stack.core import frozen
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import ClaimedDevice, Pod


@frozen.dataclass
class ResourceClaim:
    namespace: str
    name: str
    node: str = ""
    """Where its devices are. It is "" until the scheduler has allocated them."""
    devices: frozenset[ClaimedDevice] = frozenset()
    pods: tuple[str, ...] = ()
    """The names of those that it is reserved for, bound or not."""
    monitored: frozenset[ClaimedDevice] = frozenset()
    """Those that it has with admin access. They stay free for a job, and are not among `devices`."""

    @classmethod
    def parse(cls, raw: Json) -> "ResourceClaim":
        allocation = dig(raw, "status", "allocation")
        results = dig(allocation, "devices", "results", default=[])
        consumers = dig(raw, "status", "reservedFor", default=[])
        return cls(
            namespace=raw["metadata"]["namespace"],
            name=raw["metadata"]["name"],
            node=_node(allocation) or next((entry["pool"] for entry in results), ""),
            devices=_devices(entry for entry in results if not entry.get("adminAccess")),
            pods=tuple(entry["name"] for entry in consumers if entry["resource"] == "pods"),
            monitored=_devices(entry for entry in results if entry.get("adminAccess")),
        )


def is_allocated(raw: Json) -> bool:
    return dig(raw, "status", "allocation") is not None


def requests_of(spec: Json | None) -> list[Json]:
    return list(dig(spec, "devices", "requests", default=[]))


def alternatives(request: Json) -> list[Json]:
    """Return what would satisfy a request. v1beta1 has the fields of `exactly` in the request itself."""
    return list(request.get("firstAvailable") or [request.get("exactly", request)])


def with_claimed_devices(bound: Iterable[Pod], claims: Iterable[ResourceClaim]) -> list[Pod]:
    """Return the pods with what their claims hold, and a Pending one for each holder that is not among them.

    The scheduler allocates a claim before it binds the pod, and gives a claim that is still allocated to the next pod
    that names it (kubernetes/kubernetes v1.34, pkg/scheduler/framework/plugins/dynamicresources). Both are jobs.
    """
    held: dict[tuple[str, str, str], set[ClaimedDevice]] = collections.defaultdict(set)
    monitored: dict[tuple[str, str, str], set[ClaimedDevice]] = collections.defaultdict(set)
    for claim in claims:
        for name in claim.pods if claim.monitored else ():
            monitored[claim.namespace, name, claim.node] |= claim.monitored
        if claim.devices:
            for name in claim.pods or [f"claim/{claim.name}"]:
                held[claim.namespace, name, claim.node] |= claim.devices
    pods = []
    for pod in bound:
        key = pod.namespace, pod.name, pod.node
        claimed, watched = frozenset(held.pop(key, ())), frozenset(monitored.get(key, ()))
        pods.append(dataclasses.replace(pod, claimed=claimed, monitored=watched) if claimed or watched else pod)
    for (namespace, name, node), devices in held.items():
        pods.append(Pod(namespace, name, node, "Pending", ready=False, has_claims=True, claimed=frozenset(devices)))
    return pods


def _devices(results: Iterable[Json]) -> frozenset[ClaimedDevice]:
    return frozenset(ClaimedDevice(entry["driver"], entry["device"]) for entry in results)


def _node(allocation: Json | None) -> str:
    for term in dig(allocation, "nodeSelector", "nodeSelectorTerms", default=[]):
        for field in term.get("matchFields", []):
            if field["operator"] == "In":
                return str(field["values"][0])
    return ""
