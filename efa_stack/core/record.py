"""The ConfigMap that each component keeps in the cluster. It is made first and deleted last.

It shows a second stack that the cluster is taken, and lets `efa-stack status` work from a context alone. It is a
stored format, which docs/reference.md describes. People edit it and later releases add to it, so it is read leniently.
"""

import contextlib
import dataclasses
import json
from collections.abc import Mapping
from typing import Any

import pydantic

from efa_stack.core import editions, frozen, manifests, marks, secrets
from efa_stack.core.objects import Json, dig
from efa_stack.core.secrets import Secrets
from efa_stack.core.settings import ComponentSettings, S

VERSION = 2
LABEL = "efa-stack/record"
"""Its value is the component's config key."""


@frozen.dataclass
class Content:
    """What a record says of the last run that wrote it. The inventory has a copy, which no hand edit reaches."""

    settings: str
    """JSON, with the defaults written out."""
    edition: int = editions.FIRST
    cluster_urn: str = ""
    """That of the `Cluster` resource, without the stack's and the project's names."""
    partial: bool = False
    """`settings` leaves out values that are secret."""
    replacing: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """By DaemonSet, the hash of a pod template that these settings replace. While it is live, they are not in force."""

    @classmethod
    def of(cls, settings: ComponentSettings, hidden: Secrets = secrets.NONE) -> "Content":
        whole = settings.model_dump(mode="json", exclude_none=True)
        public = hidden.removed_from(whole)
        return cls(json.dumps(public, sort_keys=True), partial=public != whole)

    @classmethod
    def parse(cls, data: Mapping[str, str]) -> "Content":
        edition = data.get("edition", "")
        return cls(
            settings=data.get("settings", ""),
            edition=int(edition) if edition.isdecimal() and len(edition) < 4 else editions.FIRST,
            cluster_urn=data.get("urn", ""),
            partial=data.get("partial") == "true",
            replacing=_section(data.get("replacing", "")) or {},
        )

    def data(self) -> dict[str, str]:
        return {
            "version": str(VERSION),
            "settings": self.settings,
            "edition": str(self.edition),
            "urn": self.cluster_urn,
            "partial": str(self.partial).lower(),
            "replacing": json.dumps(self.replacing, sort_keys=True),
        }

    def load(self, model: type[S]) -> S | None:
        """Return the settings without the keys that this release cannot read, or None if too little is left."""
        document = _section(self.settings)
        while document is not None:
            try:
                return model.model_validate(document)
            except pydantic.ValidationError as invalid:
                if not _drop(document, invalid.errors()[0]["loc"]):
                    break
        return None


@frozen.dataclass
class Record:
    component: str
    namespace: str
    name: str
    owner: str
    state: str
    content: Content
    age: tuple[str, int]
    """Sorts the older of two first, as long as neither has changed within its first second."""

    @classmethod
    def parse(cls, raw: Json) -> "Record":
        metadata = raw["metadata"]
        return cls(
            component=dig(metadata, "labels", LABEL, default=metadata["name"].rpartition("-")[2]),
            namespace=metadata["namespace"],
            name=metadata["name"],
            owner=marks.owner_of(raw) or "",
            state=marks.state_of(raw),
            content=Content.parse(dig(raw, "data", default={})),
            age=(metadata.get("creationTimestamp", ""), int(metadata.get("resourceVersion", 0))),
        )

    @property
    def path(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def is_copy(self) -> bool:
        """Whether it is somewhere else than the run that wrote it put it."""
        written_in = dig(_section(self.content.settings), "namespace", default=self.namespace)
        return self.name != name_for(self.component) or written_in != self.namespace


def name_for(component: str) -> str:
    return f"efa-stack-{component}"


def manifest(component: str, namespace: str, state: str, content: Content) -> Json:
    config_map = manifests.config_map(name_for(component), namespace, content.data())
    config_map["metadata"] |= {"labels": {LABEL: component}, "annotations": {marks.STATE: state}}
    return config_map


def _section(document: str) -> Json | None:
    with contextlib.suppress(ValueError, RecursionError):
        if isinstance(parsed := json.loads(document), dict):
            return parsed
    return None


def _drop(document: Any, location: tuple[int | str, ...]) -> bool:
    """Remove the innermost value on the path that exists. Return False if there is none."""
    if not location:
        return False
    key = location[0]
    is_there = key in document if isinstance(document, dict) else isinstance(document, list) and isinstance(key, int)
    if is_there and not _drop(document[key], location[1:]):
        del document[key]
    return is_there
