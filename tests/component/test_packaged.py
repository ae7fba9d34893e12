"""The component for other languages, with inputs in each form in which Pulumi hands them over."""

import json

import pulumi
import pytest
from pulumi.output import Unknown
from pulumi.runtime import rpc

from efa_stack.core import errors, settings
from efa_stack.engine import monitor
from efa_stack.packaged import arguments
from efa_stack.packaged.component import EfaStack
from tests.unit.test_docs import ROOT

IMAGE = "registry.example.com/hunter2/efa-plugin:1"


def run(engine, inputs=dict, name="training", options=lambda: None):
    """`inputs` is a function, because an Output needs the run's event loop."""
    engine.run(lambda: EfaStack(name, options()).run({"context": "canned"} | inputs()))


def unknown():
    return pulumi.Output.from_input(None).apply(lambda _: pulumi.UNKNOWN)


def record(engine):
    return json.loads(engine.world.get("ConfigMap", "efa-stack-efa", "efa-system")["data"]["settings"])


def writes(engine):
    return [event for event in engine.events if event.startswith("write")]


@pytest.fixture
def warnings(monkeypatch):
    logged = []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, **_: logged.append(message))
    return logged


@pytest.mark.parametrize("wrap", [pulumi.Output.from_input, pulumi.Output.secret, rpc.wrap_rpc_secret])
@pytest.mark.parametrize("depth", range(3))
def test_a_setting_arrives_from_inside_an_output_or_a_secret(engine, wrap, depth):
    def inputs():
        value = 3.0
        for level, key in enumerate(["maxUnavailable", "devicePlugin", "efa"]):
            value = {key: wrap(value) if level == depth else value}
        return value

    run(engine, inputs)
    plugin = engine.world.get("DaemonSet", "aws-efa-device-plugin", "efa-system")
    assert plugin["spec"]["updateStrategy"]["rollingUpdate"]["maxUnavailable"] == 3


@pytest.mark.parametrize(
    "plugin", [lambda: {"image": pulumi.Output.secret(IMAGE)}, lambda: pulumi.Output.secret({"image": IMAGE})]
)
def test_a_secret_setting_is_used_and_stays_out_of_the_record(engine, plugin):
    write = engine.world.write
    engine.world.write = lambda manifest, writer: write(monitor._revealed(manifest), writer)
    run(engine, lambda: {"efa": {"devicePlugin": plugin(), "wait": {"readySeconds": 3}}})
    assert IMAGE in json.dumps(engine.world.get("DaemonSet", "aws-efa-device-plugin", "efa-system"), default=str)
    assert "hunter2" not in json.dumps(record(engine))


def test_a_secret_setting_stays_out_of_a_refusal(engine):
    run(engine)
    with pytest.raises(errors.Refusal, match=r"from efa-system to \[secret\]"):
        run(engine, lambda: {"efa": {"namespace": pulumi.Output.secret("hunter2")}})


def test_every_fault_is_named_by_its_place_in_the_program(engine):
    with pytest.raises(errors.Refusal) as refusal:
        run(engine, lambda: {"edition": 1.5, "gpus": {}, "efa": {"driver": {"mdoe": "host"}}})
    places = {fault.where for fault in refusal.value.faults}
    assert places == {"training.edition", "training.gpus", "training.efa.driver.mdoe"}
    assert "Did you mean mode?" in str(refusal.value)


@pytest.mark.parametrize("value", [unknown, Unknown])
def test_an_unknown_setting_is_put_off_in_a_first_preview_and_refused_in_any_other_run(engine, warnings, value):
    def inputs():
        return {"efa": {"devicePlugin": {"image": value()}}}

    with pytest.raises(errors.Refusal, match=r"training\.efa\.devicePlugin\.image: is not known yet"):
        run(engine, inputs)
    assert writes(engine) == []

    engine.preview = True
    run(engine, inputs)
    assert "training" in engine.requests and "training-efa" not in engine.requests
    assert "Not known yet: training.efa.devicePlugin.image" in warnings[-1]

    engine.preview = False
    run(engine)
    engine.preview = True
    with pytest.raises(errors.Refusal, match="is not known yet"):
        run(engine, inputs)


def test_a_preview_after_an_interrupted_first_run_is_not_taken_for_a_first_one(engine):
    run(engine)
    [ours] = [urn for urn in engine.state if urn.endswith(":EfaStack::training")]
    del engine.state[ours]
    engine.preview = True
    with pytest.raises(errors.Refusal, match=r"(?s)is not known yet.*`pulumi up --skip-preview --target"):
        run(engine, lambda: {"efa": unknown()})


def test_pull_secrets_that_are_unknown_as_a_whole_put_a_first_preview_off(engine, warnings):
    engine.preview = True
    run(engine, lambda: {"pullSecrets": pulumi.Output.secret({"registry": [{"password": unknown()}]})})
    assert "Not known yet: training.pullSecrets." in warnings[-1]


@pytest.mark.parametrize("wrap", [pulumi.Output.from_input, pulumi.Output.secret])
def test_an_output_that_gives_null_is_a_key_left_out(engine, wrap):
    keys = set(settings.keys(arguments.Arguments)) - {"context", "kubeconfig"}
    run(engine, lambda: {key: wrap(None) for key in keys})
    assert "training-efa" in engine.requests and "training-gpu" not in engine.requests


def test_a_relative_kubeconfig_is_refused_where_it_would_start_from_the_providers_folder(engine, monkeypatch):
    monkeypatch.setenv("KUBECONFIG", "kube:/other")
    run(engine)

    monkeypatch.chdir(ROOT / "provider")
    with pytest.raises(errors.Refusal, match=r"\$KUBECONFIG: is not an absolute path"):
        run(engine)
    with pytest.raises(errors.Refusal, match=r"training\.kubeconfig: is not an absolute path"):
        run(engine, lambda: {"kubeconfig": "__main__.py"})
    run(engine, lambda: {"kubeconfig": __file__})
    monkeypatch.setenv("KUBECONFIG", "~/kube::/other")
    run(engine)


def test_a_kubeconfig_from_an_output_with_no_value_is_not_taken_for_the_default(engine):
    with pytest.raises(errors.Refusal, match="is an Output with no value"):
        run(engine, lambda: {"kubeconfig": pulumi.Output.from_input(None)})


def test_the_clusters_own_arguments_are_passed_on(engine):
    with pytest.raises(errors.Refusal, match="leads to another cluster"):
        run(engine, lambda: {"clusterId": "0" * 36})

    run(engine, lambda: {"protect": True, "edition": 1.0})
    assert engine.requests["training-efa-destroy-lock"].protect
    assert engine.world.get("ConfigMap", "efa-stack-efa", "efa-system")["data"]["edition"] == "1"


def test_a_preview_assumes_the_platform_while_the_kubeconfig_and_a_password_are_unknown(engine):
    def inputs():
        login = {"server": "registry.example.com", "username": "robot", "password": Unknown()}
        efa = {"imagePullSecrets": ["registry"]}
        return {"kubeconfig": Unknown(), "platform": "openshift", "pullSecrets": {"registry": [login]}, "efa": efa}

    engine.preview = True
    run(engine, inputs)
    kinds = {request.type.rpartition(":")[2] for request in engine.requests.values()}
    assert kinds >= {"Module", "SecurityContextConstraints", "DaemonSet", "Secret"}


def test_the_objects_are_deleted_before_what_the_component_depends_on(engine):
    def options():
        return pulumi.ResourceOptions(depends_on=[pulumi.CustomResource("example:index:NodeGroup", "nodes")])

    def provider_request(request):
        if request.typ == "pulumi:providers:kubernetes":
            needs.extend(engine.after["training"])
        return type(engine).new_resource(engine, request)

    needs, engine.new_resource = [], provider_request
    run(engine, options=options)
    assert needs == ["nodes"]


def test_a_new_name_is_refused_with_no_advice_that_would_delete(engine):
    run(engine)
    before = writes(engine)
    with pytest.raises(errors.Refusal, match=r"serving: is new.*Cluster::training\n.*`aliases`") as refusal:
        run(engine, name="serving")
    assert "enabled" not in str(refusal.value)
    assert writes(engine) == before


def test_what_may_not_be_what_the_author_meant_is_pointed_out(engine, warnings):
    def inputs():
        pulumi.runtime.set_all_config({"efa-stack:protect": "true", "efa-stack:efa": "{}"})
        return {"efa": {"nodeSelector": {"rack": 83.0}}}

    run(engine, inputs)
    assert warnings[0].startswith("Text arrived as a number: training.efa.nodeSelector.rack.")
    assert [warning.split()[0] for warning in warnings if "does not read" in warning] == ["efa-stack:protect"]
