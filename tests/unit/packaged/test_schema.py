"""The schema says what the models take and what the components give."""

import json

import pydantic
import pytest
import yaml

from efa_stack import catalog, config
from efa_stack.core import settings
from efa_stack.packaged import arguments, reports, schema
from tests.unit.dpu.live import Dpu
from tests.unit.efa.rollout.stacks import ONE, OrderedStack, rolling
from tests.unit.efa.rollout.test_dra_waves import DraWorld
from tests.unit.fec.live import Fec
from tests.unit.gpu.rollout.stacks import gpu, live
from tests.unit.gpu.rollout.world import GOOD
from tests.unit.numa.live import Numa
from tests.unit.prerequisites.clusters import KMM, NFD, Bare
from tests.unit.test_docs import ROOT, STACK_FILES

DOCUMENT = schema.document("1.0.0")
COMPONENT = DOCUMENT["resources"][schema.TOKEN]
INPUTS = {"type": "object", "properties": COMPONENT["inputProperties"]}
PRIMITIVES = {"string": str, "integer": int, "boolean": bool}


def misfits(value, kind, where=""):
    """Return where a value is not of a type of Pulumi's schema."""
    if "oneOf" in kind:
        return min((misfits(value, option, where) for option in kind["oneOf"]), key=len)
    if "$ref" in kind:
        token = kind["$ref"].removeprefix("#/types/")
        return [] if token == "pulumi.json#/Any" else misfits(value, DOCUMENT["types"][token], where)
    if kind["type"] == "array" and isinstance(value, list):
        return [place for item in value for place in misfits(item, kind["items"], f"{where}[]")]
    if kind["type"] == "object" and isinstance(value, dict):
        places = [f"{where}.{key}" for key in kind.get("required", []) if key not in value]
        for key, item in value.items():
            inner = kind.get("additionalProperties") or kind["properties"].get(key)
            places += misfits(item, inner, f"{where}.{key}") if inner else [f"{where}.{key}"]
        return places
    return [] if type(value) is PRIMITIVES.get(kind["type"]) else [where]


def test_it_takes_every_key_of_a_stack_file():
    expected = {"context", "kubeconfig", "platform", *catalog.KEYS, *settings.keys(config.StackSettings)}
    assert COMPONENT["inputProperties"].keys() == expected
    assert COMPONENT["properties"].keys() == {"clusterId", *catalog.KEYS}


@pytest.mark.parametrize("path", STACK_FILES, ids=lambda path: path.name)
def test_the_settings_of_each_example_fit_it_with_their_defaults(path):
    given = {key.partition(":")[2]: value for key, value in yaml.safe_load(path.read_text())["config"].items()}
    parsed = arguments.Arguments.model_validate({key: given[key] for key in given.keys() & catalog.KEYS})
    assert misfits(parsed.model_dump(mode="json", exclude_none=True), INPUTS) == []


def test_it_is_as_strict_about_keys_and_types_as_the_models():
    wrong = {"efa": {"driver": {"mdoe": "host", "buildJobs": "4"}, "pools": [{"nodes": ["a"]}]}}
    assert misfits(wrong, INPUTS) == [".efa.driver.mdoe", ".efa.driver.buildJobs", ".efa.pools[].name"]
    for allowance in (3, "10%"):
        assert misfits({"efa": {"rollout": {"maxUnavailable": allowance}}}, INPUTS) == []


def test_a_default_is_told_and_never_sent():
    assert '"default":' not in json.dumps(DOCUMENT)
    driver = DOCUMENT["types"]["efa-stack:index:EfaDriver"]["properties"]
    assert driver["buildJobs"]["description"].endswith("Default: `4`.")
    assert driver["mode"]["description"].endswith("Values: `build`, `prebuilt`, `host`.")


def test_two_models_of_one_name_are_noticed(monkeypatch):
    namesake = pydantic.create_model("Toleration", __base__=reports.Shape, __module__="efa_stack.core.other", a=int)
    monkeypatch.setattr(reports, "of", lambda _: namesake)
    with pytest.raises(TypeError, match="two models would both be efa-stack:index:Toleration"):
        schema.document("1.0.0")


def output_of(stack, **changes):
    [planned] = stack.up(**changes).outcome.plans
    return planned.prepared.outputs | stack.status().output()


def efa_output():
    stack = OrderedStack(DraWorld())
    pools = [{"name": "new", "nodes": ["a-0"], "devicePlugin": {"flavor": "dra"}}]
    [planned] = stack.run(rolling(ONE, wait={"minNodes": 9}, pools=pools)).outcome.plans
    return planned.prepared.outputs | stack.status().output()


def gpu_output():
    stack, _ = live(gpu=gpu(GOOD))
    [planned] = stack.run(gpu=gpu(GOOD)).outcome.plans
    return planned.prepared.outputs | stack.status().output()


def prerequisites_output():
    cluster = Bare("4.20")
    cluster.operator(KMM, "2.7.0")
    cluster.operator(NFD, "4.20.0")
    return cluster.verdict(nfd=True, kmm=True).output()


OUTPUTS = {
    "prerequisites": prerequisites_output,
    "efa": efa_output,
    "gpu": gpu_output,
    "numa": lambda: output_of(Numa()),
    "dpu": lambda: output_of(Dpu()) | output_of(Dpu(), mode="dpu", daemon={"image": "example.com/dpu-daemon"}),
    "fec": lambda: output_of(Fec()),
}


@pytest.mark.parametrize("key", catalog.KEYS)
def test_a_components_output_has_exactly_the_declared_fields(key):
    output, kind = OUTPUTS[key](), COMPONENT["properties"][key]
    assert misfits(output, kind) == []
    assert output.keys() == DOCUMENT["types"][kind["$ref"].removeprefix("#/types/")]["properties"].keys()


def test_the_yaml_example_fits_it():
    program = yaml.safe_load((ROOT / "examples" / "yaml" / "Pulumi.yaml").read_text())
    [resource] = program["resources"].values()
    properties = resource["properties"] | {"protect": True}
    assert (resource["type"], misfits(properties, INPUTS)) == (schema.TOKEN, [])
    assert arguments.Arguments.model_validate(properties).efa.asks_for_revisions
