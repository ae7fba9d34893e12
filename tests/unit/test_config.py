import json
import re

import pytest
from hypothesis import given, strategies

from efa_stack import catalog, config
from efa_stack.core import errors, record, settings
from tests.unit.efa.worlds import declared, node, target

CONTEXT = {"kubernetes:context": "prod"}
HELM_IMAGE = {"repository": "example.com/plugin", "tag": "v1"}


def efa(data):
    return config.load(CONTEXT | {"efa-stack:efa": json.dumps(data)}).components["efa"]


def nested(path, value):
    for key in reversed(path):
        value = [value] if key == 0 else {key: value}
    return value


def paths(model):
    sections = settings.sections(model)
    for field in model.model_fields.values():
        yield (field.alias,)
        if section := sections.get(field.alias):
            index = (0,) if "tuple" in str(field.annotation) else ()
            yield from ((field.alias, *index, *rest) for rest in paths(section))


def test_only_the_context_is_required():
    loaded = config.load(CONTEXT | {"pulumi:tags": "{}", "aws:region": "us-east-2"})
    assert (loaded.context, loaded.kubeconfig, list(loaded.components)) == ("prod", None, ["efa"])


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (None, {}),
        ({"driver": None, "wait": "", "tolerations": None, "nodeSelector": ""}, {}),
        ({"openShift": "true", "wait": {"readySeconds": "60"}}, {"openShift": True, "wait": {"readySeconds": 60}}),
        ({"wait": {"ready_seconds": 60.0}}, {"wait": {"readySeconds": 60}}),
        (
            {"name": 7, "nodeSelector": {"a": 1, "b": True, "c": None}},
            {"name": "7", "nodeSelector": {"a": "1", "b": "true", "c": ""}},
        ),
        ({"imagePullSecrets": "one"}, {"imagePullSecrets": ["one"]}),
        ({"driver": {"installerSha256": "AB" * 32 + "\n"}}, {"driver": {"installerSha256": "ab" * 32}}),
        ({"driver": {"allowReload": "true"}}, {"driver": {"allowReload": True}}),
    ],
)
def test_typed_config_equals_clean_config(typed, clean):
    assert efa(typed) == efa(clean)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (True, "efa-stack:efa: must be a section"),
        ({"driver": "host"}, "efa.driver: must be a section"),
        ({"driver": {"mode": "Host"}}, "efa.driver.mode: must be 'build', 'prebuilt' or 'host'"),
        ({"driver": {"installerVersion": 1.5}}, "installerVersion: was read as a number"),
        ({"driver": {"allowReload": "please"}}, "allowReload: must be true, false or the id"),
        (
            {"driver": {"proxy": {"http": "http://me:hunter2@proxy"}}},
            "proxy.http: must be an http or https URL with no user",
        ),
        ({"wait": {"readySeconds": True}}, "readySeconds: must be a whole number"),
        ({"wait": {"minReadyPercent": 0}}, "minReadyPercent: must be greater than or equal to 1"),
        ({"name": "My.Cluster"}, "efa.name: must be lower-case"),
        ({"nodeSelector": {"a b": "c"}}, "efa.nodeSelector.a b: must be a label key"),
        ({"tolerations": [{"value": "x"}]}, "tolerations[0]: needs a key"),
        ({"tolerations": [{"operater": "Exists"}]}, "Did you mean operator?"),
        ({"kmm_namespce": "x"}, "Did you mean kmmNamespace?"),
        ({"kmm_namespace": "x", "kmmNamespace": "y"}, "given twice"),
        ({"flavor": "aws"}, "Did you mean devicePlugin.flavor?"),
        ({"awsEfaInstallerVer": "1.26.1", "driver": {"installerVersion": "1.51.0"}}, "one setting with two values"),
        ({"tuning": {"lockedMemory": True}}, "efa.tuning: needs `pool`"),
        ({"nodeSelector": {"since": "2024-01-02 00:00:00 +0000 UTC"}}, "since: was read as a date: put it in quotes"),
        ({"imagePullSecrets": [{"name": "hunter2"}]}, "imagePullSecrets[0]: is a map, and must be one text"),
        ({"nodeSelector": {"pool": ["a", "b"]}}, "nodeSelector.pool: is a list, and must be one text"),
        ({"devicePlugin": {"image": HELM_IMAGE}}, "devicePlugin.image: is a map, and must be one text: an image"),
        ({"image": "example.com/a:1"}, "Did you mean driver.image or devicePlugin.image?"),
        ({"driver.mode": "host"}, "A dot does not nest keys: put mode under driver."),
        ({"driver.\x1b[2J": 1}, "efa.driver.\\x1b[2J: is not a setting\n    A dot does not nest keys: put \\x1b[2J "),
        ({"name": "x" * 300_000}, "is larger than 256 KiB"),
    ],
)
def test_a_fault_names_its_key(data, message):
    with pytest.raises(errors.Refusal, match=re.escape(message)) as refusal:
        efa(data)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("key", "advice"),
    [
        ("efa-stack:cluster_id", "Did you mean efa-stack:clusterId?"),
        ("efa_stack:efa", "Did you mean efa-stack:efa?"),
        ("efa-stack:context", "Did you mean kubernetes:context?"),
        ("efa:driver", "Did you mean driver under efa-stack:efa?"),
        ("efa-stack:efa.driver.mode", "--path"),
        ("kubernetes:renderYamlToDirectory", "The keys are"),
        ("efa-stack:protect", "must be a valid boolean"),
    ],
)
def test_top_level_keys_are_checked_too(key, advice):
    with pytest.raises(errors.Refusal) as refusal:
        config.load({key: "x"})
    faults = {fault.where: str(fault) for fault in refusal.value.faults}
    assert faults.keys() == {key, "kubernetes:context"}
    assert advice in faults[key]


@pytest.mark.parametrize("key", catalog.KEYS)
def test_the_image_of_a_helm_chart_is_pointed_to_its_setting(key):
    with pytest.raises(errors.Refusal) as refusal:
        config.load(CONTEXT | {f"efa-stack:{key}": json.dumps({"image": HELM_IMAGE})})
    [fault] = [fault for fault in refusal.value.faults if fault.where.endswith(".image")]
    setting = {"numa": "imageSpec", "prerequisites": "nfd.image"}.get(key, "devicePlugin.image")
    assert fault.remedy == f"That is a Helm chart's form. Set {setting} to one text, REPOSITORY:TAG."


@pytest.mark.parametrize("key", catalog.KEYS)
@pytest.mark.parametrize("depth", [500, 3000, 20_000])
def test_deep_nesting_is_refused(key, depth):
    with pytest.raises(errors.Refusal, match=r"is nested far deeper than any setting|namespace: is a map"):
        config.load(CONTEXT | {f"efa-stack:{key}": '{"namespace":' + '{"a":' * depth + "1" + "}" * (depth + 1)})


def warnings(key, data, secret_keys=()):
    return config.load(CONTEXT | {f"efa-stack:{key}": json.dumps(data)}, secret_keys).warnings


def test_numbers_that_arrive_for_text_are_shown():
    selector = {"account": 12345678912, "rack": 83, "quoted": "0123", "flag": True}
    data = {"nodeSelector": selector, "tolerations": [{"key": "v", "value": 2}], "wait": {"readySeconds": 60}}
    assert warnings("efa", data) == (
        "Text arrived as a number: efa-stack:efa.nodeSelector.account as 12345678912, efa-stack:efa.nodeSelector.rack"
        " as 83, efa-stack:efa.tolerations[0].value as 2. YAML changes numbers, such as 0123 to 83 and 2.0 to 2. In the"
        " stack file, write what you mean in quotes.",
    )


@pytest.mark.parametrize("key", catalog.KEYS)
def test_every_component_warns_of_a_number_and_hides_a_secret_one(key):
    required = {"dpu": {"mode": "host"}}.get(key, {})
    assert warnings(key, required | {"namespace": "4711"}) == ()
    assert f"efa-stack:{key}.namespace as 4711." in warnings(key, required | {"namespace": 4711})[0]
    [warning] = warnings(key, required | {"namespace": 4711}, secret_keys=[f"efa-stack:{key}"])
    assert f"efa-stack:{key}.namespace. " in warning and "4711" not in warning


def test_a_config_that_nears_the_limit_of_an_environment_variable_is_warned_of():
    assert config.load(CONTEXT | {"pulumi:tags": "x" * 99 * 1024}).warnings == ()
    [warning] = config.load(CONTEXT | {"pulumi:tags": '"' * 55 * 1024}).warnings
    assert "takes 110 KiB as Pulumi encodes it. From 128 KiB on" in warning


SCALARS = strategies.none() | strategies.booleans() | strategies.integers() | strategies.floats() | strategies.text()
VALUES = (
    SCALARS | strategies.lists(SCALARS, max_size=2) | strategies.dictionaries(strategies.text(), SCALARS, max_size=2)
)


@pytest.mark.parametrize("key", catalog.KEYS)
@given(data=strategies.data(), value=VALUES)
def test_any_value_anywhere_is_refused_by_name_or_survives_the_record(key, data, value):
    model = catalog.settings_model(key)
    path = data.draw(strategies.sampled_from(list(paths(model))))
    try:
        parsed = settings.parse(model, nested(path, value), key)
    except errors.Refusal as refusal:
        assert all(fault.where.startswith(key) for fault in refusal.faults)
    else:
        recorded = record.Content.of(parsed)
        assert record.Content.of(recorded.load(model)) == recorded


PLAUSIBLE = ["aws", "example.com/efa:1", "https://example.com/efa", "1.51.0", "6.12", "0" * 64]
SYNTAX = ["$(id)", "`id`", "; id", "\nRUN id", "' id '", '" id "', " id", "|id", "${id}", "\\id", "(id)", "#id"]


@given(strategies.sampled_from(PLAUSIBLE), strategies.sampled_from(SYNTAX))
def test_no_setting_carries_shell_dockerfile_or_regexp_syntax_into_an_object(plausible, syntax):
    for path in paths(catalog.settings_model("efa")):
        for value in (plausible + syntax, {"key": plausible + syntax}, {plausible + syntax: "value"}):
            with pytest.raises(errors.Refusal):
                efa(nested(path, value))


def test_a_pasted_efadriver_spec_declares_what_its_nested_twin_does():
    pasted = {"awsEfaInstallerVer": "1.26.1", "efaDevicePluginImage": "a/b:1", "devicePluginServiceAccount": "sa"}
    twin = {"driver": {"installerVersion": "1.26.1"}, "devicePlugin": {"image": "a/b:1", "serviceAccount": "sa"}}
    assert declared(target(**pasted), [node()]) == declared(target(**twin), [node()])


def test_a_kubeconfigs_text_must_be_secret_and_then_needs_no_context():
    values = {"kubernetes:kubeconfig": "contexts: [{name: a}]\nusers: [{user: {token: hunter2}}]"}
    assert config.load(values, values.keys()).context is None
    with pytest.raises(errors.Refusal, match="config set --secret kubernetes:kubeconfig") as refusal:
        config.load(values)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("login", "secret", "words"),
    [
        ({}, False, "efa-stack:pullSecrets: the password of mine stands in clear"),
        ({"user": "robot"}, True, "efa-stack:pullSecrets.mine.user: is not a setting"),
        ({"password": 123456}, True, "efa-stack:pullSecrets.mine.password: must be text"),
    ],
)
def test_a_registry_login_in_stack_config(login, secret, words):
    good = {"server": "example.com", "username": "robot", "password": "hunter2"}
    values = CONTEXT | {"efa-stack:pullSecrets": json.dumps({"mine": good | login})}
    with pytest.raises(errors.Refusal, match=re.escape(words)):
        config.load(values, ["efa-stack:pullSecrets"] if secret else [])
