"""The base of every component's settings, and the errors for config that does not fit."""

import json
import typing
from collections.abc import Collection, Mapping
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import Field, alias_generators

from efa_stack.core import advice, errors, fields, text
from efa_stack.core.prerequisites import Prerequisite

# What bounds a record, which anyone may have edited. Stack config meets Pulumi's limit first: see `config`.
MAX_CONFIG_BYTES = 256 * 1024


class Section(pydantic.BaseModel):
    """A block of settings. Keys are camelCase in stack config and snake_case in Python; both work in both."""

    model_config = pydantic.ConfigDict(
        alias_generator=alias_generators.to_camel,
        validate_by_name=True,
        serialize_by_alias=True,
        extra="forbid",
        frozen=True,
        defer_build=True,
    )

    @pydantic.model_validator(mode="before")
    @classmethod
    def _blank_is_absent(cls, data: Any) -> Any:
        # Pulumi hands a YAML null over as null or as "", depending on its version.
        if not isinstance(data, dict):
            return data
        known = {*cls.model_fields, *(field.alias for field in cls.model_fields.values())}
        return {key: value for key, value in data.items() if key not in known or value not in (None, "")}


class Proxy(Section):
    http: fields.Url | None = Field(None, description="The build's `HTTP_PROXY`.")
    https: fields.Url | None = Field(None, description="The build's `HTTPS_PROXY`.")
    no_proxy: Annotated[str, fields.matching(r"[-\w.,:/*]+", "hosts and networks separated by commas", 2048)] | None = (
        Field(None, description="The build's `NO_PROXY`.")
    )


class Toleration(Section):
    key: fields.LabelKey | None = Field(None, description="The taint's key. Default: any.")
    operator: typing.Literal["Equal", "Exists"] = Field("Equal", description="`Exists` matches every value.")
    value: fields.LabelValue | None = Field(None, description="The taint's value.")
    effect: typing.Literal["NoSchedule", "PreferNoSchedule", "NoExecute"] | None = Field(
        None, description="The taint's effect. Default: any."
    )
    toleration_seconds: fields.Count | None = Field(None, description="How long a `NoExecute` taint is borne.")

    @pydantic.model_validator(mode="after")
    def _is_consistent(self) -> typing.Self:
        if self.key is None and self.operator != "Exists":
            raise ValueError("needs a key, or `operator: Exists` to tolerate every taint")
        if self.operator == "Exists" and self.value:
            raise ValueError("`operator: Exists` takes no value")
        if self.toleration_seconds is not None and self.effect != "NoExecute":
            raise ValueError("tolerationSeconds needs `effect: NoExecute`")
        return self

    def manifest(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


TOLERATE_ALL = (Toleration.model_construct(operator="Exists"),)


def stuck_setting() -> Any:
    """Return the field `wait.stuckSeconds`. It only lengthens, as the diagnoses count on `report.STUCK_SECONDS`."""
    meaning = "How long a run bears what rarely heals, such as a failed pull or silent API server."
    return Field(120, ge=120, exclude=True, description=meaning)


class Wait(Section):
    # `exclude` keeps a setting that concerns one run out of the cluster's record, so changing it changes no object.
    discovery_seconds: fields.Count = Field(
        300,
        ge=1,
        exclude=True,
        description="How long discovering hardware may take. "
        "`numa` and `dpu` count from each pod's start, and allow at least 120.",
    )
    ready_seconds: fields.Count = Field(
        1800, exclude=True, description="How long to wait for ready nodes. 0 declares, reports and ends."
    )
    stuck_seconds: fields.Count = stuck_setting()
    min_ready_percent: fields.Count = Field(
        100, ge=1, le=100, description="The share of nodes that must work, NotReady ones aside."
    )
    min_nodes: fields.Count = Field(0, description="The fewest nodes that must work, however many are NotReady.")


class ComponentSettings(Section):
    """What every component takes. Each gives `namespace` a default of its own."""

    names_its_objects: typing.ClassVar[bool] = True
    """Whether `fixed` says where all of the component's objects are, and not only its record."""

    enabled: bool = Field(True, description="`false` removes what the component declared.")
    namespace: fields.Name
    wait: Wait = Field(default_factory=Wait, description="When a run ends.")

    def fixed(self) -> dict[str, str]:
        """Return the settings that name objects, and so cannot change on a live stack."""
        return {"namespace": self.namespace}

    def decided(self, required: Collection[Prerequisite]) -> typing.Self:
        """Return the settings with what depends on the other components filled in, as the record holds them."""
        return self


S = TypeVar("S", bound=Section)


def parse(model: type[S], data: object, where: str) -> S:
    """Validate stack config, or raise a refusal that names every wrong key under `where`."""
    try:
        return model.model_validate({} if data in (None, "") else data)
    except pydantic.ValidationError as invalid:
        raise errors.Refusal(*(_fault(model, error, where) for error in invalid.errors()[:20])) from None


def load(model: type[S], document: str, where: str) -> S:
    """Like `parse`, from the JSON in which Pulumi and a component's record hold settings."""
    return parse(model, decoded(document, where), where)


def numbers_for_text(model: type[Section], document: str, where: str) -> dict[str, int]:
    """Return, by key, the numbers that `load` takes for text."""
    try:
        model.model_validate(decoded(document, where) or {}, context=fields.NUMBER_FOR_TEXT)
    except pydantic.ValidationError as invalid:
        numbers = [error for error in invalid.errors() if error["type"] == fields.NUMBER_FOR_TEXT]
        return {_key(error, where): error["input"] for error in numbers}
    return {}


def decoded(document: str, where: str) -> object:
    if len(document) > MAX_CONFIG_BYTES:
        raise errors.Refusal(errors.Fault(where, f"is larger than {MAX_CONFIG_BYTES // 1024} KiB"))
    try:
        return json.loads(document or "null")
    except ValueError:
        raise errors.Refusal(errors.Fault(where, _SHAPES["model_type"])) from None
    except RecursionError:
        raise errors.Refusal(errors.Fault(where, "is nested far deeper than any setting")) from None


_SHAPES = {
    "missing": "is required",
    "model_type": "must be a section of keys and values",
    "dict_type": "must be a map of keys to values",
    "tuple_type": "must be a list",
    "list_type": "must be a list",
}


def _fault(model: type[Section], error: Mapping[str, Any], where: str) -> errors.Fault:
    # The value is never repeated: Pulumi hands over nested secrets as plain text.
    if error["type"] == "extra_forbidden":
        return errors.Fault(_key(error, where), "is not a setting", _advice(model, error["loc"], error["input"]))
    message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
    return errors.Fault(_key(error, where), _SHAPES.get(error["type"], message))


def _key(error: Mapping[str, Any], where: str) -> str:
    location = [part for part in error["loc"] if part != "[key]"]
    return where + "".join(f"[{part}]" if isinstance(part, int) else f".{_shown(part)}" for part in location)


def _shown(key: str) -> str:
    return text.clip(text.printable(key))


def _advice(root: type[Section], location: tuple[Any, ...], value: object) -> str:
    model = root
    for part in location[:-1]:
        model = sections(model).get(alias_generators.to_camel(str(part)), model)
    key = str(location[-1])
    if key in model.model_fields:
        return f"It is given twice: remove it or {model.model_fields[key].alias}."
    below: list[str] = []
    for name, section in sections(model).items():
        below += [f"{name}.{inner}" for inner in keys(section)]
    return advice.for_unknown_key(_shown(key), value, keys(model), below)


def keys(model: type[Section]) -> list[str]:
    return [str(field.alias) for field in model.model_fields.values()]


def sections(model: type[Section]) -> dict[str, type[Section]]:
    """Return the model's keys that hold a section, or a list of them, with the section's class."""
    by_key = {str(field.alias): _section_in(field.annotation) for field in model.model_fields.values()}
    return {key: section for key, section in by_key.items() if section}


def _section_in(annotation: object) -> type[Section] | None:
    if typing.get_origin(annotation) is None and isinstance(annotation, type) and issubclass(annotation, Section):
        return annotation
    return next(filter(None, map(_section_in, typing.get_args(annotation))), None)
