"""How our objects are recognised, and the record that each component keeps in the cluster."""

import dataclasses
import json

from efa_stack.core import manifests, objects, settings
from efa_stack.core.objects import Json, dig
from efa_stack.core.settings import ComponentSettings, S

OWNER = "efa-stack/owner"
"""The annotation on every object of ours: project/stack/component."""
FIELD_MANAGER = "efa-stack"
RECORD = "efa-stack/record"
"""The label on a record. Its value is the component's config key."""


def owner_of(obj: Json) -> str | None:
    owner: str | None = dig(obj, "metadata", "annotations", OWNER)
    return owner


@dataclasses.dataclass(frozen=True)
class Record:
    """A ConfigMap that is made first and deleted last.

    It shows a second stack that the cluster is taken, and lets `efa-stack status` work from a context alone.
    """

    component: str
    owner: str
    path: str
    settings: str
    """JSON, with the defaults written out."""

    @classmethod
    def parse(cls, raw: Json) -> "Record":
        recorded = dig(raw, "data", "settings", default="")
        return cls(raw["metadata"]["labels"][RECORD], owner_of(raw) or "", objects.path_of(raw), recorded)

    def load(self, model: type[S]) -> S:
        return settings.load(model, self.settings, f"ConfigMap {self.path}: settings")


def record(component: str, given: ComponentSettings) -> Json:
    data = {"settings": json.dumps(given.model_dump(mode="json", exclude_none=True), sort_keys=True)}
    manifest = manifests.config_map(f"efa-stack-{component}", given.namespace, data)
    manifest["metadata"]["labels"] = {RECORD: component}
    return manifest
