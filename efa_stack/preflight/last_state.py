"""What Pulumi's state holds for one cluster, which is what a run deletes from.

A program is not told its state. So each run stores an inventory in the outputs of its `Cluster`, before its first
write. It is a stored format, which docs/reference.md describes.
"""

import dataclasses
import json
from collections.abc import Mapping

from efa_stack.core import frozen, record
from efa_stack.core.objects import Json

VERSION = 1
CLUSTER = "cluster"
"""Stands in for a component's key where a resource is the `Cluster`'s own."""
CLUSTER_TYPE = "efa-stack:index:Cluster"
PROVIDER, PROVIDER_TYPE = "provider", "pulumi:providers:kubernetes"
LOCK, LOCK_TYPE = "destroy-lock", "efa-stack:index:DestroyLock"
RECORD = "record"
NAMESPACE = "namespace-"
PULL_SECRET = "pull-secret-"
LEFT = "left-"
"""Starts the key of an object that is declared once more, only so that Pulumi forgets it without deleting it."""
RUNNING_KINDS = ("Module", "DaemonSet")
"""The kinds whose objects put something on the nodes."""


@dataclasses.dataclass(frozen=True, order=True)
class Ref:
    """The name by which Pulumi deletes an object. It checks no UID."""

    api_version: str
    kind: str
    namespace: str
    name: str

    @classmethod
    def of(cls, obj: Json) -> "Ref":
        return cls(obj["apiVersion"], obj["kind"], obj["metadata"].get("namespace") or "", obj["metadata"]["name"])

    def __str__(self) -> str:
        return f"{self.kind} {self.namespace}{'/' if self.namespace else ''}{self.name}"

    def manifest(self) -> Json:
        metadata = {"name": self.name} | ({"namespace": self.namespace} if self.namespace else {})
        return {"apiVersion": self.api_version, "kind": self.kind, "metadata": metadata}

    def token(self, *, patch: bool = False) -> str:
        """Return the Pulumi type of its resource."""
        api_version = self.api_version if "/" in self.api_version else f"core/{self.api_version}"
        return f"kubernetes:{api_version}:{self.kind}{'Patch' if patch else ''}"


@frozen.dataclass
class Held:
    """One resource in the state."""

    holder: str
    """A component's config key, or `CLUSTER`."""
    key: str
    urn: str
    """Without the stack's and the project's names, which Pulumi rewrites when they change."""
    ref: Ref | None = None
    """The object that goes when the resource does. None for a lock, a provider, a patch and an object that is left."""


@frozen.dataclass
class LastState:
    state: str
    """Tells this state from any other of the same names, such as one on another backend."""
    held: frozenset[Held] = frozenset()
    owners: Mapping[str, frozenset[str]] = dataclasses.field(default_factory=dict)
    """By holder, the marks that its objects may carry. There are several while a new name spreads."""
    contents: Mapping[str, record.Content] = dataclasses.field(default_factory=dict)
    """By component, what its record was last given."""
    settled: bool = True
    """False if the run that stored this was to delete or move something, which it may or may not have done."""

    def of(self, holder: str) -> list[Held]:
        return sorted((entry for entry in self.held if entry.holder == holder), key=lambda entry: entry.urn)

    def urns(self, holder: str, key: str, token: str) -> list[str]:
        """Return where the state may have a resource, so that it is moved and not made again and deleted."""
        return [entry.urn for entry in self.of(holder) if entry.key == key and type_of(entry.urn) == token]

    @property
    def components(self) -> set[str]:
        return {entry.holder for entry in self.held} - {CLUSTER}

    def dumps(self) -> str:
        resources = [
            [entry.holder, entry.key, entry.urn, *(dataclasses.astuple(entry.ref) if entry.ref else ())]
            for entry in self.held
        ]
        document = {
            "version": VERSION,
            "state": self.state,
            "settled": self.settled,
            "owners": {holder: sorted(marks) for holder, marks in self.owners.items()},
            "records": {key: content.data() for key, content in self.contents.items()},
            "resources": sorted(resources),
        }
        return json.dumps(document, sort_keys=True, separators=(",", ":"))

    @classmethod
    def loads(cls, text: str) -> "LastState":
        document = json.loads(text)
        return cls(
            state=document["state"],
            held=frozenset(
                Held(holder, key, urn, Ref(*ref) if ref else None) for holder, key, urn, *ref in document["resources"]
            ),
            owners={holder: frozenset(marks) for holder, marks in document["owners"].items()},
            contents={key: record.Content.parse(data) for key, data in document["records"].items()},
            settled=document["settled"],
        )


def tail(urn: str) -> str:
    """Return the "types::name" at the end of a URN."""
    return urn.split("::", 2)[2]


def name_of(urn: str) -> str:
    return urn.partition("::")[2]


def types_of(urn: str) -> str:
    """Return the types of a resource's ancestors and its own, joined by "$"."""
    return urn.partition("::")[0]


def type_of(urn: str) -> str:
    return types_of(urn).rpartition("$")[2]


def component_type(key: str) -> str:
    return f"efa-stack:index:{key.capitalize()}"


def child(parent: str, token: str, key: str) -> str:
    """Return the URN of one of a component's or a `Cluster`'s resources."""
    name = name_of(parent) if key == PROVIDER else f"{name_of(parent)}-{key}"
    return f"{types_of(parent)}${token}::{name}"
