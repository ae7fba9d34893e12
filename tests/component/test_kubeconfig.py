"""A `Cluster` whose kubeconfig is a text or an Output, known or not."""

import json
import re
from pathlib import Path

import pulumi
import pytest
import yaml
from google.protobuf import json_format

import efa_stack
from efa_stack import Cluster, Efa, EfaSettings, Refusal, catalog
from efa_stack.cluster.reader import Reader
from efa_stack.core import kubeconfigs
from efa_stack.engine.monitor import Monitor
from tests.unit.preflight.stacks import PREBUILT

ROOT = Path(__file__).parents[2]
KUBECONFIG = {
    "contexts": [{"name": "aws", "context": {"cluster": "eks", "user": "admin"}}],
    "users": [{"name": "admin", "user": {"token": "hunter2"}}],
}
TEXT = json.dumps(KUBECONFIG)


def of_a_new_cluster(value=TEXT):
    """Like pulumi-eks's: unknown in a preview, and there once the resource is made."""
    return pulumi.CustomResource("eks:index:Cluster", "eks", {}).id.apply(lambda _: value)


def program(kubeconfig=of_a_new_cluster, **settings):
    return lambda: Efa("efa", EfaSettings(**settings), cluster=Cluster(kubeconfig=kubeconfig())) and None


def objects(engine):
    return {name for name, request in engine.requests.items() if request.type.startswith("kubernetes:")}


def provider(engine):
    [request] = [request for request in engine.requests.values() if "providers" in request.type]
    return request


@pytest.fixture
def warnings(monkeypatch):
    logged = []
    monkeypatch.setattr(pulumi.log, "warn", lambda message, **_: logged.append(message))
    return logged


@pytest.fixture
def unreachable(monkeypatch):
    return lambda: monkeypatch.setattr(Reader, "connect", lambda *_: pytest.fail("it connected"))


@pytest.mark.parametrize(
    "kubeconfig",
    [
        lambda: TEXT,
        lambda: yaml.safe_dump(KUBECONFIG),
        lambda: "\ufeff" + TEXT,
        lambda: pulumi.Output.secret(TEXT),
        of_a_new_cluster,
        lambda: of_a_new_cluster(KUBECONFIG),
    ],
    ids=["json", "yaml", "bom", "secret", "output", "map"],
)
def test_a_text_needs_no_context_and_reaches_the_provider_as_a_secret(engine, kubeconfig):
    engine.run(program(kubeconfig))
    inputs = json_format.MessageToDict(provider(engine).object)
    assert inputs["context"] == "aws"
    assert yaml.safe_load(inputs["kubeconfig"]["value"]) == KUBECONFIG
    assert "write efa-plugin" in engine.events


def test_the_objects_go_before_the_cluster_that_they_are_on(engine):
    engine.run(program())
    assert [urn.rpartition("::")[2] for urn in provider(engine).dependencies] == ["eks"]


@pytest.mark.parametrize(
    ("kubeconfig", "words"),
    [
        ("token: hunter2\n" * 100, "nor a kubeconfig"),
        ("{hunter2", "nor a kubeconfig"),
        ("aHVudGVyMg==" * 50, "is not the path of a file"),
        ("a: hunter2\n" * 100_000, "larger than 1024 KiB"),
        (json.dumps(KUBECONFIG | {"contexts": [{"name": "a"}, {"name": "b"}]}), "no current-context"),
        (None, "an Output with no value"),
        (__file__, "kubernetes:context: is required"),
    ],
    ids=["no-contexts", "broken", "base64", "huge", "ambiguous", "absent", "path"],
)
def test_what_is_no_kubeconfig_is_refused_and_not_repeated(engine, kubeconfig, words):
    with pytest.raises(Refusal, match=words) as refusal:
        engine.run(program(lambda: of_a_new_cluster(kubeconfig)))
    assert "hunter2" not in str(refusal.value)
    assert "aHVudGVy" not in str(refusal.value)


def test_an_update_never_goes_by_assumptions(engine):
    engine.skipped = ("eks",)
    with pytest.raises(Refusal, match="is unknown in this update"):
        engine.run(program())
    assert objects(engine) == set()


def test_the_checks_come_before_any_write(engine):
    del engine.world.api.kinds["nfd.k8s-sigs.io/v1alpha1"]
    with pytest.raises(Refusal, match="Node Feature Discovery"):
        engine.run(program())
    assert objects(engine) == set()


def test_a_suggested_command_gets_the_kubeconfig_from_the_stack_once_that_has_it(engine):
    shown = []

    def suggest():
        shown.append(Cluster(kubeconfig=TEXT)._session.display("`kubectl get nodes`"))

    engine.run(suggest)
    engine.run(program())
    engine.run(suggest)
    assert shown[0] == "`kubectl get nodes --context aws --kubeconfig PATH-OF-THE-KUBECONFIG`"
    assert shown[-1].endswith("--kubeconfig <(pulumi stack output --show-secrets clusterKubeconfig --stack stack)`")


def test_a_text_that_is_refused_is_not_exported(engine, monkeypatch):
    exported = {}
    monkeypatch.setattr(
        pulumi,
        "export",
        lambda key, value: pulumi.Output.from_input(value).apply(lambda known: exported.update({key: known})),
    )
    engine.run(program())
    exported.clear()
    engine.world.get("Namespace", "kube-system")["metadata"]["uid"] = "another"

    def catching():
        with pytest.raises(Refusal, match="set the Cluster's cluster_id to another in the program"):
            program(lambda: json.dumps(KUBECONFIG | {"users": []}))()

    with pytest.raises(Refusal, match="another cluster"):
        engine.run(catching)
    assert (exported["clusterContext"], exported["clusterKubeconfig"]) == ("aws", TEXT)


def test_a_file_that_follows_a_text_reaches_the_provider_only_once_it_has_been_checked(engine):
    engine.run(program())
    engine.world.get("Namespace", "kube-system")["metadata"]["uid"] = "another"
    with pytest.raises(Refusal, match="leads to another cluster"):
        engine.run(lambda: Efa("efa", EfaSettings(), cluster=Cluster(context="aws")))
    assert [request.type for request in engine.requests.values() if "providers" in request.type] == []


@pytest.mark.parametrize("settings", [{}, {"driver": PREBUILT}])
def test_a_first_preview_lists_what_the_update_makes(engine, warnings, settings):
    engine.preview = True
    engine.run(program(**settings))
    listed = objects(engine)
    assert ["put off" in warning for warning in warnings] == [True]

    engine.preview = False
    engine.run(program(**settings))
    assert listed == objects(engine)


@pytest.mark.parametrize("platform", ["kubernetes", "openshift"])
def test_a_first_preview_lists_the_alerts_and_no_monitoring_namespace(engine, warnings, platform):
    def with_alerts():
        Efa("efa", EfaSettings(alerts=True), cluster=Cluster(kubeconfig=of_a_new_cluster(), platform=platform))

    engine.preview = True
    engine.run(with_alerts)
    assert {"efa-alerts", "efa-plugin"} < objects(engine)
    assert [name for name in objects(engine) if "monitoring" in name] == []
    assert ["put off" in warning for warning in warnings] == [True]


@pytest.mark.parametrize("example", ["openshift", "disconnected", "eks", "gpu", "numa", "dpu", "fec"])
def test_a_first_preview_can_list_each_example(engine, warnings, unreachable, example):
    given = yaml.safe_load((ROOT / "examples" / f"Pulumi.{example}.yaml").read_text())["config"]
    pinned = (ROOT / "tests" / "e2e" / "pinned" / f"{example}.txt").read_text()

    def every_component():
        platform = "kubernetes" if example == "eks" else "openshift"
        cluster = Cluster(kubeconfig=of_a_new_cluster(), platform=platform)
        for key in catalog.KEYS:
            if key == "efa" or f"efa-stack:{key}" in given:
                settings = catalog.settings_model(key).model_validate(given.get(f"efa-stack:{key}") or {})
                getattr(efa_stack, key.capitalize())(key, settings, cluster=cluster)

    engine.preview = True
    unreachable()
    engine.run(every_component)
    assert warnings[1:] == []
    made = re.findall(r"kubernetes:\S+::(\S+)", pinned)
    for_certain_nodes = ("fec-node-", "gpu-nvidia-driver-9-")
    assert objects(engine) >= {name for name in made if not name.startswith(for_certain_nodes)}


def test_what_the_assumed_cluster_refuses_stops_no_preview(engine, warnings):
    def build_with_no_images():
        efa = Efa("efa", EfaSettings(driver={"mode": "build"}), cluster=Cluster(kubeconfig=of_a_new_cluster()))
        pulumi.export("resource", efa.outputs["resourceName"])

    engine.preview = True
    engine.run(build_with_no_images)
    assert "builderImage" in warnings[1]


@pytest.mark.parametrize(("mode", "warned"), [(PREBUILT, False), ({"mode": "host"}, True)])
def test_a_live_stack_shows_no_delete_while_its_kubeconfig_is_unknown(engine, warnings, unreachable, mode, warned):
    engine.run(program(driver=PREBUILT))
    made, stored = set(engine.requests), dict(engine.state)
    warnings.clear()

    engine.preview = True
    unreachable()
    engine.run(program(driver=mode))
    assert set(engine.requests) == made
    assert {tuple(engine.requests[name].ignoreChanges) for name in objects(engine)} == {("*",)}
    assert any("settings have changed" in warning for warning in warnings) == warned
    [cluster] = [urn for urn in stored if urn.endswith("index:Cluster::cluster")]
    assert engine.state[cluster] == stored[cluster]


def test_json_may_be_indented_with_tabs():
    assert kubeconfigs.parse(json.dumps(KUBECONFIG, indent="\t"), "", "").document == KUBECONFIG


def test_a_renamed_cluster_is_refused_while_its_kubeconfig_is_unknown(engine, monkeypatch):
    engine.run(program())
    monkeypatch.setattr(Monitor, "stack_outputs", lambda _: {"clusterId": "", "clusterContext": ""})
    engine.preview = True
    with pytest.raises(Refusal, match="Give efa its old Cluster back"):
        engine.run(lambda: Efa("efa", EfaSettings(), cluster=Cluster("new", kubeconfig=of_a_new_cluster())))
