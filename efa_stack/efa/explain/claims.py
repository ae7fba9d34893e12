"""A pod's ResourceClaims: what each asks for, and what it has been given."""

import collections
import json
import re
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen
from efa_stack.core.claims import ResourceClaim, alternatives, requests_of
from efa_stack.core.objects import Json, dig
from efa_stack.efa import claimable
from efa_stack.efa.dra import slices

_MIG = "mig.nvidia.com"
_NAMES_EFA = re.compile(r"(?<![a-z0-9])efa(?![a-z])|Elastic Fabric", re.IGNORECASE)


@frozen.dataclass
class Reference:
    """An entry of a pod's `resourceClaims`."""

    name: str
    claim: str
    """Empty until a claim has been made from the template."""
    template: str

    @classmethod
    def all_of(cls, pod: Json) -> tuple["Reference", ...]:
        statuses = dig(pod, "status", "resourceClaimStatuses", default=[])
        made = {status["name"]: status.get("resourceClaimName") for status in statuses}
        return tuple(
            cls(
                entry["name"],
                entry.get("resourceClaimName") or made.get(entry["name"]) or "",
                entry.get("resourceClaimTemplateName", ""),
            )
            for entry in dig(pod, "spec", "resourceClaims", default=[])
            # A status without a name says that no claim was needed.
            if made.get(entry["name"], "") is not None
        )

    def __str__(self) -> str:
        """The pods of a job share it, as they do not the name of a claim that is made for each."""
        return f"ResourceClaimTemplate {self.template}" if self.template else f"ResourceClaim {self.claim}"


@frozen.dataclass
class DeviceRequest:
    name: str
    classes: tuple[str, ...]
    """More than one for `firstAvailable`."""
    resource: str | None
    """One of `claimable.RESOURCES`, "" for devices of another kind, and None if they may or may not be EFA."""
    count: int | None
    """None is all of a node's."""
    is_narrowed: bool
    """It has selectors of its own, which are CEL and are not evaluated."""


@frozen.dataclass
class Constraint:
    attribute: str
    requests: tuple[str, ...]
    """Empty is all."""

    def binds(self, request: DeviceRequest) -> bool:
        return not self.requests or request.name in self.requests


@frozen.dataclass
class Claimed:
    reference: Reference
    exists: bool = True
    """Whether the claim does. Without it, the rest comes from the template."""
    is_described: bool = True
    """Whether the claim or its template exists."""
    requests: tuple[DeviceRequest, ...] = ()
    constraints: tuple[Constraint, ...] = ()
    node: str = ""
    """Where it is allocated."""
    allocated: tuple[tuple[str, str], ...] = ()
    """For each allocated device, its request and its resource."""

    @property
    def is_known(self) -> bool:
        """Whether it is known if it gives EFA devices."""
        return bool(self.node) or (self.is_described and all(request.resource is not None for request in self.requests))

    @property
    def takes_all(self) -> bool:
        return not self.node and any(
            request.count is None and request.resource == claimable.EFA for request in self.requests
        )

    def amounts(self, request: str = "") -> collections.Counter[str]:
        """Return what it has, or else the least that it will take: in all, or for one request."""
        if self.node:
            named = [(name, resource, 1) for name, resource in self.allocated]
        else:
            named = [(entry.name, entry.resource or "", entry.count or 1) for entry in self.requests]
        counted: collections.Counter[str] = collections.Counter()
        for name, resource, count in named:
            if resource and request in ("", name):
                counted[resource] += count
        return counted


@frozen.dataclass
class ClaimIndex:
    """The claims and templates of one namespace, and the cluster's classes. None could not be read."""

    claims: Mapping[str, Json] | None
    templates: Mapping[str, Json] | None
    classes: Mapping[str, Json] | None
    published: Mapping[str, slices.Published]

    def resolve(self, references: Sequence[Reference], *, has_ended: bool) -> tuple[Claimed, ...] | None:
        """Return None if one of them could not be read."""
        resolved = [self._resolve(reference, has_ended) for reference in references]
        return None if None in resolved else tuple(filter(None, resolved))

    def _resolve(self, reference: Reference, has_ended: bool) -> Claimed | None:
        if self.claims is None:
            return None
        raw = self.claims.get(reference.claim)
        # A claim that is being deleted stays with the pods that have it, and is given to no other.
        if raw and ("deletionTimestamp" not in raw["metadata"] or dig(raw, "status", "reservedFor")):
            # By now, the claim of a pod that has ended may hold other devices for another pod.
            node = "" if has_ended else ResourceClaim.parse(raw).node
            results = dig(raw, "status", "allocation", "devices", "results", default=[]) if node else []
            granted = tuple((entry["request"].partition("/")[0], self._resource_of(entry, node)) for entry in results)
            return Claimed(reference, True, True, *self._wishes(raw["spec"]), node, granted)
        if not reference.template:
            return Claimed(reference, exists=False, is_described=False)
        if self.templates is None:
            return None
        template = self.templates.get(reference.template)
        return Claimed(reference, False, template is not None, *self._wishes(dig(template, "spec", "spec")))

    def _resource_of(self, result: Json, node: str) -> str:
        if result["driver"] == slices.DRIVER:
            return "" if result["device"] in self.published.get(node, slices.Published()).other_cards else claimable.EFA
        return claimable.GPU if result["driver"] == claimable.GPU else ""

    def _wishes(self, spec: Json | None) -> tuple[tuple[DeviceRequest, ...], tuple[Constraint, ...]]:
        constraints = tuple(
            Constraint(entry["matchAttribute"], tuple(entry.get("requests", ())))
            for entry in dig(spec, "devices", "constraints", default=[])
            if "matchAttribute" in entry
        )
        return tuple(map(self._request, requests_of(spec))), constraints

    def _request(self, raw: Json) -> DeviceRequest:
        options = alternatives(raw)
        resources = set(map(self._resource_asked, options))
        resource = next(iter(resources))
        # Which alternative it gets depends on the node, and admin access takes a device from nobody.
        if len(options) > 1 or options[0].get("adminAccess"):
            resource = None if resources & {claimable.EFA, None} else ""
        counts = [None if option.get("allocationMode") == "All" else option.get("count", 1) for option in options]
        return DeviceRequest(
            name=raw["name"],
            classes=tuple(option["deviceClassName"] for option in options),
            resource=resource,
            count=counts[0] if len(counts) == 1 else min(count or 1 for count in counts),
            is_narrowed=any(option.get("selectors") for option in options),
        )

    def _resource_asked(self, option: Json) -> str | None:
        """A class of another name counts by the words in its selectors."""
        name = option["deviceClassName"]
        if name in claimable.RESOURCES:
            return str(name)
        if not (of_class := dig((self.classes or {}).get(name), "spec", "selectors")):
            return None
        selectors = json.dumps([*of_class, *option.get("selectors", [])])
        if slices.DRIVER in selectors:
            return claimable.EFA if _NAMES_EFA.search(selectors) and "!" not in selectors else None
        return claimable.GPU if claimable.GPU in selectors and name != _MIG else ""
