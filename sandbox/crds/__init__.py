"""Finding, writing and installing CustomResourceDefinitions."""

import functools
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from sandbox.api import Api, Object
from sandbox.spec import ClusterSpec

UPSTREAM = Path(__file__).resolve().parents[3] / "shared" / "crds"
"""The upstream CRDs are loaded from here if the folder exists, and minimal ones otherwise."""

STRING: Object = {"type": "string"}
INTEGER: Object = {"type": "integer"}
BOOLEAN: Object = {"type": "boolean"}
STRINGS: Object = {"type": "array", "items": STRING}
STRING_MAP: Object = {"type": "object", "additionalProperties": STRING}
ANYTHING: Object = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


def record(*required: str, **properties: Object) -> Object:
    return {"type": "object", "properties": properties, **({"required": list(required)} if required else {})}


def array(items: Object) -> Object:
    return {"type": "array", "items": items}


def define(kind: str, api_version: str, *, namespaced: bool, schema: Object | None = None, plural: str = "") -> Object:
    """A minimal CRD. Without a schema it takes any `spec` and `status`."""
    group, _, version = api_version.partition("/")
    plural = plural or f"{kind.lower()}s"
    schema = schema or record(spec=ANYTHING, status=ANYTHING)
    served = {"name": version, "served": True, "storage": True, "schema": {"openAPIV3Schema": schema}}
    if "status" in schema["properties"]:
        served["subresources"] = {"status": {}}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}"},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": "Namespaced" if namespaced else "Cluster",
            "versions": [served],
        },
    }
    # The round trip gives each use of a shared schema its own copy, which a caller may then prune.
    return dict(json.loads(json.dumps(crd)))


def upstream_or(minimal: Object, spec: ClusterSpec, file: str) -> Object:
    """The CRD of the same name from an upstream file, where there is one and the spec allows it."""
    if spec.crds == "minimal" or not UPSTREAM.is_dir():
        return minimal
    return dict(json.loads(_read(UPSTREAM / file)[minimal["metadata"]["name"]]))


def install(api: Api, definitions: Sequence[Object]) -> list[str]:
    """Creates the CRDs that are missing, waits until discovery lists them, and returns their kinds."""
    for definition in definitions:
        api.ensure(definition)
    kinds = [f"{crd['spec']['names']['kind']}.{crd['spec']['group']}" for crd in definitions]
    deadline = time.monotonic() + 60
    while True:
        try:
            for kind in kinds:
                api.resource(kind)
        except LookupError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
        else:
            return kinds


@functools.cache
def _read(path: Path) -> dict[str, str]:
    documents = yaml.load_all(path.read_text(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
    return {crd["metadata"]["name"]: json.dumps(_without_prose(crd)) for crd in documents if crd}


def _without_prose(value: Any) -> Any:
    """Descriptions are most of a CRD's size, and the server parses them several times."""
    if isinstance(value, list):
        return [_without_prose(item) for item in value]
    if isinstance(value, dict):
        return {k: _without_prose(v) for k, v in value.items() if not (k == "description" and isinstance(v, str))}
    return value
