"""The configuration reference, from the settings' models."""

import json
import re
import typing
from collections.abc import Iterator

import pydantic_core
from pydantic.fields import FieldInfo

from efa_stack import catalog, config
from efa_stack.core import settings

_INTRODUCTION = """\
# Settings

<!-- Generated from the models by `make docs`. -->

Every key of a stack file. [Configuration](configuration.md) says how to write them. Keys that repeat those of
another section share one row, which names that section.
"""
_HEAD = "| Key | Type | Default | Meaning |\n|---|---|---|---|"
_INHERITED = re.compile(r"Default: as in `([\w.]+)`\.")
"""How a key of a pool says that it is the stack's own key of that name."""
_TYPES: dict[object, str] = {str: "text", int: "number", bool: "boolean", dict: "map"}


def page() -> str:
    listing = _Listing()
    stack = [
        "| `kubernetes:context` | text | | The kubeconfig context. Required, unless the kubeconfig is given as text. |",
        "| `kubernetes:kubeconfig` | text | | A file's path, or as a secret the text itself. Default: as kubectl's. |",
        *listing.rows(config.StackSettings, "", f"{config.NAMESPACE}:"),
    ]
    tables = {"The stack": stack}
    for key in catalog.KEYS:
        tables[f"`{config.NAMESPACE}:{key}`"] = list(listing.rows(catalog.settings_model(key), key, ""))
    tables["A toleration"] = list(listing.rows(settings.Toleration, "", ""))
    parts = ["\n".join([f"## {title}", "", _HEAD, *rows, ""]) for title, rows in tables.items()]
    return "\n".join([_INTRODUCTION, *parts])


class _Listing:
    """Describes a nested key where it first appears. A later section that has it too refers to that place."""

    def __init__(self) -> None:
        self._first_seen: dict[tuple[object, ...], tuple[str, str]] = {}

    def rows(self, model: type[settings.Section], component: str, prefix: str) -> Iterator[str]:
        sections = settings.sections(model)
        repeats = self._repeats(model, component, prefix) if prefix.endswith(".") else {}
        for place, names in repeats.items():
            yield f"| `{prefix}{'`, `.'.join(names)}` | | | As in `{place}`. |"
        folded = {name for names in repeats.values() for name in names}
        for field in model.model_fields.values():
            if field.alias in folded:
                continue
            key, kind = f"{prefix}{field.alias}", _type(field.annotation)
            section = sections.get(str(field.alias))
            yield f"| `{key}` | {kind} | {_default(field)} | {field.description or ''} |"
            if section and section is not settings.Toleration:
                entry = "[]" if kind.startswith("list") else ".NAME" if kind == "map" else ""
                yield from self.rows(section, component, f"{key}{entry}.")

    def _repeats(self, model: type[settings.Section], component: str, prefix: str) -> dict[str, list[str]]:
        """Return the keys that are described elsewhere, by that place. A lone one is shorter written out."""
        by_place: dict[str, list[str]] = {}
        here = component, prefix.removesuffix(".")
        for field in model.model_fields.values():
            name, description = str(field.alias), field.description or ""
            identity = name, _type(field.annotation), _default(field), description, settings.sections(model).get(name)
            owner, section = self._first_seen.setdefault(identity, here)
            if inherited := _INHERITED.fullmatch(description):
                by_place.setdefault(inherited[1], []).append(name)
            elif (owner, section) != here:
                by_place.setdefault(section if owner == component else f"{owner}.{section}", []).append(name)
        return {place: names for place, names in by_place.items() if len(names) > 1}


def _type(annotation: object) -> str:
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Annotated:
        return _type(arguments[0])
    if origin is typing.Literal:
        return ", ".join(f"`{value if isinstance(value, str) else json.dumps(value)}`" for value in arguments)
    if origin in (tuple, list):
        return f"list of {_type(arguments[0])}"
    if origin is not None and origin is not dict:
        return " or ".join(dict.fromkeys(_type(argument) for argument in arguments if argument is not type(None)))
    return "toleration" if annotation is settings.Toleration else _TYPES.get(origin or annotation, "section")


def _default(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    if field.default_factory or field.default in (None, ()) or isinstance(field.default, settings.Section):
        return ""
    value = pydantic_core.to_jsonable_python(field.default, exclude_none=True)
    return f"`{value if isinstance(value, str) else json.dumps(value)}`"
