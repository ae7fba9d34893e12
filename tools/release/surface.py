"""The Python names that the installed efa_stack offers. As a script, it prints them for any release's interpreter."""

import importlib
import inspect
import json
import typing
from collections.abc import Callable, Iterator
from typing import Any

import pydantic
import pydantic.fields
import pydantic_core

import efa_stack

Model = type[pydantic.BaseModel]


def describe() -> dict[str, Any]:
    exports = {name: getattr(efa_stack, name) for name in efa_stack.__all__}
    keys = [name.removesuffix("Settings").lower() for name in exports if name.endswith("Settings")]
    keys = [key for key in keys if key.capitalize() in exports]

    calls = {"Cluster": _parameters(exports["Cluster"].__init__)[1:]}
    classes: dict[str, Any] = {}
    config_keys: dict[str, Any] = {}
    for key in keys:
        name = key.capitalize()
        calls[name] = _parameters(exports[name].__init__)[1:]
        calls[f"{name}.check"] = _parameters(exports[name].check)
        module = importlib.import_module(f"efa_stack.{key}.settings")
        models = {label: model for label, model in vars(module).items() if _is_model(model) and model.model_fields}
        for class_name, model in models.items():
            fields = model.model_fields.items()
            classes[f"{module.__name__}.{class_name}"] = {field: _field(info) for field, info in fields}
        class_names = {model: class_name for class_name, model in models.items()}
        config_keys |= _config_keys(exports[f"{name}Settings"], key, class_names)
    return {"exports": sorted(exports), "calls": calls, "classes": classes, "configKeys": config_keys}


def _parameters(function: Callable[..., object]) -> list[dict[str, Any]]:
    described = []
    for parameter in inspect.signature(function).parameters.values():
        entry: dict[str, Any] = {"name": parameter.name, "positional": parameter.kind != parameter.KEYWORD_ONLY}
        if parameter.default is not parameter.empty:
            entry["default"] = parameter.default
        described.append(entry)
    return described


def _config_keys(model: Model, prefix: str, class_names: dict[Model, str]) -> Iterator[tuple[str, Any]]:
    """Yield each key's path and field. A section has a `class`, which is None if its module does not offer one."""
    for name, info in model.model_fields.items():
        path, entry = f"{prefix}.{info.alias}", {"field": name, **_field(info)}
        section = next(filter(_is_model, _parts(info.annotation)), None)
        if section is None:
            yield path, entry
        else:
            yield path, entry | {"class": class_names.get(section)}
            yield from _config_keys(section, path, class_names)


def _field(info: pydantic.fields.FieldInfo) -> dict[str, Any]:
    entry: dict[str, Any] = {"required": info.is_required()}
    if not info.is_required():
        default = info.get_default(call_default_factory=True, validated_data={})
        # A section's defaults are listed with its own fields, where more may join them.
        if not isinstance(default, pydantic.BaseModel):
            entry["default"] = pydantic_core.to_jsonable_python(default, exclude_none=True)
    for literal in _parts(info.annotation):
        if typing.get_origin(literal) is typing.Literal:
            entry.setdefault("choices", []).extend(typing.get_args(literal))
    return entry


def _parts(annotation: Any) -> Iterator[Any]:
    yield annotation
    for argument in typing.get_args(annotation):
        yield from _parts(argument)


def _is_model(value: object) -> bool:
    return isinstance(value, type) and typing.get_origin(value) is None and issubclass(value, pydantic.BaseModel)


if __name__ == "__main__":
    print(json.dumps(describe()))
