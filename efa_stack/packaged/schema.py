"""The package's schema, from which Pulumi generates each language's SDK. It is derived from the models at start-up."""

import json
import typing

import pydantic
import pydantic_core
from pydantic.fields import FieldInfo

from efa_stack import catalog, config
from efa_stack.core.objects import Json
from efa_stack.packaged import arguments, reports
from efa_stack.preflight import stack

TOKEN = f"{config.NAMESPACE}:index:EfaStack"
OUTPUTS = (*catalog.KEYS, stack.ID)
_PRIMITIVES: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}


def document(version: str) -> Json:
    types = _Types()
    inputs = types.of_model(arguments.Arguments)
    outputs = {key: types.of(reports.of(key)) | {"description": f"The report of `{key}`."} for key in catalog.KEYS}
    component = {
        "isComponent": True,
        "description": "AWS EFA, and the other components of efa-stack, on one cluster.",
        "inputProperties": inputs["properties"],
        "requiredInputs": inputs["required"],
        "properties": outputs | {stack.ID: {"type": "string", "description": "The UID of namespace kube-system."}},
        "required": list(OUTPUTS),
    }
    return {
        "name": config.NAMESPACE,
        "version": version,
        "description": "Enables AWS EFA, GPUs, NUMA export, DPUs and FEC cards on OpenShift and Kubernetes.",
        "resources": {TOKEN: component},
        "types": types.by_token,
        # Without this, a generated SDK asks for no version of the provider.
        "language": {name: {"respectSchemaVersion": True} for name in ("csharp", "go", "nodejs", "python")},
    }


class _Types:
    def __init__(self) -> None:
        self.by_token: dict[str, Json] = {}

    def of(self, annotation: object) -> Json:
        origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
        if annotation is typing.Any:
            return {"$ref": "pulumi.json#/Any"}
        if origin is typing.Annotated:
            return self.of(parts[0])
        if origin is typing.Literal:
            # Not an enum: Go and .NET would give `pci-pf-stub` and `pci_pf_stub` one name.
            return self._one_of([type(value) for value in parts])
        if origin in (tuple, list):
            return {"type": "array", "items": self.of(parts[0])}
        if origin is dict:
            return {"type": "object", "additionalProperties": self.of(parts[1])}
        if origin in (typing.Union, type(int | str)):
            return self._one_of([part for part in parts if part is not type(None)])
        if isinstance(annotation, type) and issubclass(annotation, pydantic.BaseModel):
            return self._reference(annotation)
        return {"type": _PRIMITIVES[annotation]}

    def of_model(self, model: type[pydantic.BaseModel]) -> Json:
        fields = {str(field.alias): field for field in model.model_fields.values()}
        return {
            "type": "object",
            "properties": {key: self.of(field.annotation) | _described(field) for key, field in fields.items()},
            "required": [key for key, field in fields.items() if field.is_required()],
        }

    def _one_of(self, annotations: list[object]) -> Json:
        distinct = list({json.dumps(kind): kind for kind in map(self.of, annotations)}.values())
        return distinct[0] if len(distinct) == 1 else {"oneOf": distinct}

    def _reference(self, model: type[pydantic.BaseModel]) -> Json:
        token, described = f"{config.NAMESPACE}:index:{_name(model)}", self.of_model(model)
        if self.by_token.setdefault(token, described) != described:
            raise TypeError(f"two models would both be {token}")
        return {"$ref": f"#/types/{token}"}


def _name(model: type[pydantic.BaseModel]) -> str:
    """Several components have a `Driver` or a `DevicePlugin`."""
    package = model.__module__.split(".")[1]
    prefix = package.capitalize() if package in catalog.KEYS else ""
    return prefix + model.__name__.removeprefix(prefix)


def _described(field: FieldInfo) -> Json:
    """A default is only told. An SDK would send one that the schema declares, and keep it across our releases."""
    sentences = [field.description or ""]
    if choices := _choices(field.annotation):
        sentences.append(f"Values: {', '.join(map(_shown, choices))}.")
    if not (field.is_required() or field.default_factory or field.default in (None, ())):
        sentences.append(f"Default: {_shown(field.default)}.")
    description = " ".join(filter(None, sentences))
    return {"description": description} if description else {}


def _choices(annotation: object) -> list[object]:
    """Return the values that a setting, or each item of it, is limited to."""
    origin, parts = typing.get_origin(annotation), typing.get_args(annotation)
    if origin is typing.Literal:
        return list(parts)
    inner = [part for part in (parts[:1] if origin is typing.Annotated else parts) if part not in (type(None), ...)]
    return _choices(inner[0]) if len(inner) == 1 else []


def _shown(value: object) -> str:
    plain = pydantic_core.to_jsonable_python(value, exclude_none=True)
    return f"`{plain if isinstance(plain, str) else json.dumps(plain)}`"
