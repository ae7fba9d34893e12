"""The files of one recorded stack, as the recorder writes them and the tests read them."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from sandbox.api import Object

STACK_FILE = "Pulumi.dev.yaml"
OWN_UID = "<uid>"
"""Stands for the UID of the object whose manifest holds it."""


@dataclasses.dataclass(frozen=True)
class Site:
    """A cluster that a stack runs on."""

    context: str
    spec: Object
    """The sandbox's cluster file."""
    objects: list[Object] = dataclasses.field(default_factory=list)
    """What an administrator made before the first run."""


@dataclasses.dataclass(frozen=True)
class Fixture:
    folder: Path

    @property
    def sites(self) -> list[Site]:
        return [Site(**entry) for entry in self.read("clusters.yaml")]

    @property
    def program(self) -> Path | None:
        """The folder of a library program. A stack without one runs the project's own program."""
        return self.folder if (self.folder / "__main__.py").exists() else None

    def text(self, file: str, cluster_ids: Mapping[str, str]) -> str:
        """Return a file, with the id of each context's cluster in place of its placeholder."""
        text = (self.folder / file).read_text()
        for context, cluster_id in cluster_ids.items():
            text = text.replace(id_placeholder(context), cluster_id)
        return text

    def read(self, file: str, cluster_ids: Mapping[str, str] | None = None) -> Any:
        return yaml.load(self.text(file, cluster_ids or {}), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def id_placeholder(context: str) -> str:
    return f"<id of {context}>"


def write(path: Path, content: object) -> None:
    # Unfolded, so that a placeholder stays on one line.
    text = yaml.dump(content, Dumper=_Dumper, default_flow_style=None, width=1_000_000)
    path.write_text(f"# Recorded by tools/release. Do not edit.\n{text}")


def context_of(resource: Object, resources: list[Object]) -> str:
    """Return the context that a Kubernetes resource of a state is written to."""
    provider_urn = resource["provider"].rpartition("::")[0]
    [provider] = [candidate for candidate in resources if candidate["urn"] == provider_urn]
    return str(provider["inputs"]["context"])


def logical_name(resource: Object) -> str:
    return str(resource["urn"].rpartition("::")[2])


def is_object(resource: Object) -> bool:
    return bool(resource["type"].startswith("kubernetes:"))


def field_manager(manifest: Object) -> str:
    """Return the manager that a manifest names. For any other the provider draws a suffix, which is fixed here."""
    annotations = manifest["metadata"].get("annotations", {})
    return str(annotations.get("pulumi.com/patchFieldManager", "pulumi-kubernetes-00000000"))


def provider_outputs(manifest: Object, live: Object) -> Object:
    """Return what the provider keeps in the state once it has applied a manifest."""
    outputs = live | {
        "__fieldManager": field_manager(manifest),
        "__initialApiVersion": manifest["apiVersion"],
        "__inputs": manifest,
    }
    return dict(_underscored(outputs)) if manifest["kind"] == "CustomResourceDefinition" else outputs


def _underscored(value: Any) -> Any:
    """The provider stores a schema's `x-kubernetes-*` keys as its SDKs spell them."""
    if isinstance(value, list):
        return [_underscored(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key.replace("-", "_") if key.startswith("x-kubernetes-") else key: _underscored(item)
        for key, item in value.items()
    }


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)
