"""The SriovFecNodeConfig: the daemon makes it and lists the cards in its status, and we write its spec."""

from collections.abc import Sequence
from typing import Any

from efa_stack.core import frozen, manifests, objects
from efa_stack.core.objects import Api, Json, dig

API = Api("sriovfec.intel.com/v2", "SriovFecNodeConfig", "sriovfecnodeconfigs")
CRD = f"{API.plural}.{API.group}"
REPLACED = "efa-stack/replaced"
"""An annotation that names the version of the object whose spec we last replaced."""


@frozen.dataclass
class Card:
    address: str
    vendor: str
    device: str
    driver: str
    most_vfs: int
    vfs: int

    @classmethod
    def parse(cls, raw: Json) -> "Card":
        vfs = len(dig(raw, "virtualFunctions", default=[]))
        return cls(raw["pciAddress"], raw["vendorID"], raw["deviceID"], raw["driver"], raw["maxVirtualFunctions"], vfs)


@frozen.dataclass
class NodeConfig:
    name: str
    uid: str
    generation: int
    spec: Json
    replaced: str | None
    cards: Sequence[Card]
    condition: Json
    """`Configured`. Empty until the daemon has reported."""
    reported_at: float = 0
    """When that condition last turned true or false."""
    written_at: float = 0
    """When the spec was last written."""

    @classmethod
    def parse(cls, raw: Json) -> "NodeConfig":
        metadata = raw["metadata"]
        cards = map(Card.parse, dig(raw, "status", "inventory", "sriovAccelerators", default=[]))
        conditions = dig(raw, "status", "conditions", default=[])
        condition: Json = next((entry for entry in conditions if entry["type"] == "Configured"), {})
        writes = [entry for entry in dig(metadata, "managedFields", default=[]) if dig(entry, "fieldsV1", "f:spec")]
        return cls(
            name=metadata["name"],
            uid=metadata["uid"],
            generation=metadata["generation"],
            spec=dig(raw, "spec", default={"physicalFunctions": []}),
            replaced=dig(metadata, "annotations", REPLACED),
            cards=sorted(cards, key=lambda card: card.address),
            condition=condition,
            reported_at=objects.seconds_of(condition.get("lastTransitionTime")),
            written_at=max((objects.seconds_of(entry.get("time")) for entry in writes), default=0),
        )

    @property
    def functions(self) -> list[Json]:
        return list(self.spec["physicalFunctions"])

    @property
    def drains(self) -> bool:
        return not self.spec.get("drainSkip", False)

    @property
    def needs_pf_bb_config(self) -> bool:
        """A vfio-pci card works only while that process runs in the daemon's pod."""
        return any(function["pfDriver"] == "vfio-pci" for function in self.functions)

    @property
    def was_applied(self) -> bool:
        """The daemon has been through this spec once, whatever it is doing now."""
        return self.condition.get("observedGeneration") == self.generation

    @property
    def is_applied(self) -> bool:
        """Just after a write, the condition is still that of the spec before."""
        resting = self.condition.get("reason") == "NotRequested" and not self.functions
        return self.was_applied and (self.condition.get("status") == "True" or resting)

    def means(self, spec: Json) -> bool:
        """Tell whether the daemon would do the same for `spec`, however the present one was spelt."""
        return _meaning(self.spec) == _meaning(spec)

    def patch(self, namespace: str, spec: Json | None = None) -> Json:
        """Return the manifest that writes `spec`, or without one the manifest that changes nothing.

        Pulumi compares a manifest with its state and not with the cluster. The annotation makes the two differ when
        the object was edited or made anew, so a plain `up` mends that too.
        """
        manifest = manifests.new(API, self.name, namespace, spec=spec or self.spec)
        manifest["metadata"]["annotations"] = {REPLACED: f"{self.uid}/{self.generation}" if spec else self.replaced}
        return manifest


def _meaning(spec: Json) -> object:
    functions = sorted(spec["physicalFunctions"], key=lambda function: function["pciAddress"])
    return bool(spec.get("drainSkip")), [_without_zeros(function) for function in functions]


def _without_zeros(value: Any) -> Any:
    """To the daemon, which is written in Go, an absent field and a zero one are the same."""
    if not isinstance(value, dict):
        return value
    kept = {key: _without_zeros(item) for key, item in value.items()}
    return {key: item for key, item in kept.items() if item}


def crd() -> Json:
    """Return a CRD that keeps whatever the daemon stores. What we write is validated as settings."""
    anything = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}
    fields = {"drainSkip": {"type": "boolean"}, "physicalFunctions": {"type": "array", "items": anything}}
    spec = {"type": "object", "required": ["physicalFunctions"], "properties": fields}
    column = {"name": "Configured", "type": "string", "jsonPath": '.status.conditions[?(@.type=="Configured")].reason'}
    version = {
        "name": API.api_version.rpartition("/")[2],
        "served": True,
        "storage": True,
        "subresources": {"status": {}},
        "additionalPrinterColumns": [column],
        "schema": {"openAPIV3Schema": {"type": "object", "properties": {"spec": spec, "status": anything}}},
    }
    names = {"kind": API.kind, "plural": API.plural, "shortNames": ["sfnc"]}
    definition = {"group": API.group, "names": names, "scope": "Namespaced", "versions": [version]}
    return manifests.new(objects.CRDS, CRD, spec=definition)
