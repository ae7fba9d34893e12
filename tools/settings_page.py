"""The configuration reference, from the settings' models."""

import json
import typing
from collections.abc import Iterator

import pydantic_core
from pydantic.fields import FieldInfo

from efa_stack import catalog, config
from efa_stack.core import settings

_INTRODUCTION = """\
# Settings

<!-- Generated from the models by `make docs`. -->

Every key of a stack file. [Configuration](configuration.md) says how to write them.
"""
_HEAD = "| Key | Type | Default | Meaning |\n|---|---|---|---|"
_TYPES: dict[object, str] = {str: "text", int: "number", bool: "boolean", dict: "map"}


def page() -> str:
    stack = [
        "| `kubernetes:context` | text | | The kubeconfig context. Required, unless the kubeconfig is given as text. |",
        "| `kubernetes:kubeconfig` | text | | A file's path, or as a secret the text itself. Default: as kubectl's. |",
        *_rows(config.StackSettings, f"{config.NAMESPACE}:"),
    ]
    tables = {"The stack": stack}
    for key in catalog.KEYS:
        tables[f"`{config.NAMESPACE}:{key}`"] = list(_rows(catalog.settings_model(key), ""))
    tables["A toleration"] = list(_rows(settings.Toleration, ""))
    parts = ["\n".join([f"## {title}", "", _HEAD, *rows, ""]) for title, rows in tables.items()]
    return "\n".join([_INTRODUCTION, *parts])


def _rows(model: type[settings.Section], prefix: str) -> Iterator[str]:
    sections = settings.sections(model)
    for field in model.model_fields.values():
        key, kind = f"{prefix}{field.alias}", _type(field.annotation)
        section = sections.get(str(field.alias))
        yield f"| `{key}` | {kind} | {_default(field)} | {field.description or ''} |"
        if section and section is not settings.Toleration:
            entry = "[]" if kind.startswith("list") else ".NAME" if kind == "map" else ""
            yield from _rows(section, f"{key}{entry}.")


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
