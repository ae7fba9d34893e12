"""Every name, default and config key that the release offered is still there, and what its users wrote still loads."""

import importlib
import json
from pathlib import Path

import jsonschema
import pydantic_core
import pytest
import yaml

import efa_stack
from tools.release import surface
from tools.release.fixture import STACK_FILE, Fixture

RELEASE = Path(__file__).parents[1] / "released" / "v1"
RELEASED = yaml.safe_load((RELEASE / "surface.yaml").read_text())
KEYS = RELEASED["configKeys"]
COMPONENTS = sorted({path.partition(".")[0] for path in KEYS})
STACK_FILES = list(yaml.safe_load_all((RELEASE / "every-setting.yaml").read_text()))
FIXTURES = [Fixture(folder) for folder in sorted((RELEASE / "stacks").iterdir())]


@pytest.fixture(scope="module")
def present():
    return surface.describe()


def model_of(component):
    return getattr(efa_stack, f"{component.capitalize()}Settings")


def sections(stack_file):
    config = stack_file["config"]
    return {name: config[f"efa-stack:{name}"] for name in COMPONENTS if f"efa-stack:{name}" in config}


def written_sections(component):
    return [sections(file)[component] for file in STACK_FILES if component in sections(file)]


def breaks(released, present):
    """Return how a field no longer serves those who use the released one."""
    if present is None:
        return ["is gone"]
    faults = [
        f"has the {aspect} {present.get(aspect)!r}, and had {released[aspect]!r}"
        for aspect in ("field", "default")
        if aspect in released and (aspect not in present or present[aspect] != released[aspect])
    ]
    if present["required"] and not released["required"]:
        faults.append("is now required")
    if "choices" in released and "choices" in present:
        faults += [f"refuses {choice!r}" for choice in released["choices"] if choice not in present["choices"]]
    return faults


def broken(released, present):
    faults = {name: breaks(field, present.get(name)) for name, field in released.items()}
    return {name: listed for name, listed in faults.items() if listed}


def leaves(path, written, loaded):
    """Yield the path of each value in a section, the value as written, and as the loaded settings give it."""
    for key, value in written.items():
        field = KEYS[f"{path}.{key}"]
        attribute = getattr(loaded, field["field"])
        if "class" not in field:
            yield f"{path}.{key}", value, pydantic_core.to_jsonable_python(attribute)
        elif isinstance(value, list):
            for item, loaded_item in zip(value, attribute, strict=True):
                yield from leaves(f"{path}.{key}", item, loaded_item)
        else:
            yield from leaves(f"{path}.{key}", value, attribute)


def arguments(path, written):
    """Return a section as a program writes it: in snake_case, and with the classes of the component's module."""
    return {KEYS[f"{path}.{key}"]["field"]: argument(f"{path}.{key}", value) for key, value in written.items()}


def argument(path, written):
    if "class" not in KEYS[path]:
        return written
    if isinstance(written, list):
        return [argument(path, item) for item in written]
    module = importlib.import_module(f"efa_stack.{path.partition('.')[0]}.settings")
    build = getattr(module, KEYS[path]["class"]) if KEYS[path]["class"] else dict
    return build(**arguments(path, written))


def test_every_export_is_there(present):
    assert set(RELEASED["exports"]) - set(present["exports"]) == set()


@pytest.mark.parametrize("call", RELEASED["calls"])
def test_a_call_takes_the_released_arguments_and_needs_no_more(present, call):
    released, parameters = RELEASED["calls"][call], present["calls"][call]
    by_name = {parameter["name"]: parameter for parameter in parameters}
    for position, parameter in enumerate(released):
        kept = by_name.pop(parameter["name"])
        if "default" in parameter:
            assert kept["default"] == parameter["default"]
        if parameter["positional"]:
            assert kept["positional"] and parameters.index(kept) == position
    assert [name for name, parameter in by_name.items() if "default" not in parameter] == []


@pytest.mark.parametrize("name", RELEASED["classes"])
def test_a_settings_class_keeps_its_fields_and_defaults(present, name):
    assert broken(RELEASED["classes"][name], present["classes"][name]) == {}


def test_every_config_key_keeps_its_field_and_default(present):
    assert broken(KEYS, present["configKeys"]) == {}


@pytest.mark.parametrize("component", COMPONENTS)
def test_every_config_key_loads_as_written(component):
    values = []
    for written in written_sections(component):
        values += leaves(component, written, model_of(component).model_validate(written))

    assert [(path, written, loaded) for path, written, loaded in values if written != loaded] == []
    released = {path for path, field in KEYS.items() if path.startswith(f"{component}.") and "class" not in field}
    assert {path for path, _, _ in values} == released


@pytest.mark.parametrize("component", COMPONENTS)
def test_the_nested_classes_give_the_same_settings_as_config(component):
    model, written = model_of(component), written_sections(component)
    built = [model(**arguments(component, section)) for section in written]
    assert built and built == [model.model_validate(section) for section in written]


def test_the_schema_knows_the_released_stack_files():
    schema = json.loads(Path(efa_stack.__file__).with_name("settings.schema.json").read_text())
    # An editor may let any key pass here, which would hide one that has gone.
    schema["properties"]["config"]["unevaluatedProperties"] = False
    validator = jsonschema.Draft202012Validator(schema)
    assert [error.message for file in STACK_FILES for error in validator.iter_errors(file)] == []


def test_the_released_stack_files_and_records_load():
    written = []
    for fixture in FIXTURES:
        written += sections(fixture.read(STACK_FILE)).items()
        for manifest in fixture.read("manifests.yaml").values():
            if component := manifest["metadata"].get("labels", {}).get("efa-stack/record"):
                written.append((component, json.loads(manifest["data"]["settings"])))

    assert {component for component, _ in written} == set(COMPONENTS)
    for component, section in written:
        values = leaves(component, section, model_of(component).model_validate(section))
        assert [(path, given, loaded) for path, given, loaded in values if given != loaded] == []
