"""What the engine makes of the preflight's decisions: resource options, order, and the check at a program's end."""

import atexit
import os
import sys

import pulumi
import pytest
from google.protobuf import json_format

from efa_stack import Cluster, Efa, EfaSettings, Refusal
from efa_stack.core.secrets import Secrets
from efa_stack.preflight.stack import Request
from tests.unit.preflight.stacks import PREBUILT
from tests.unit.preflight.world import new


def program(name="efa", protect=False, **settings):
    return lambda: Efa(name, EfaSettings(**settings), cluster=Cluster(context="memory", protect=protect)) and None


def only_the_cluster():
    Cluster(context="memory")


def test_the_inventory_is_stored_before_the_first_write(engine):
    engine.store_seconds = 0.3
    engine.run(program())
    writes = [event for event in engine.events if event.startswith("write") or event == "store cluster"]
    assert writes[:3] == ["store cluster", "write cluster-namespace-efa-system", "write efa-record"]


def test_a_state_that_cannot_be_read_is_not_taken_for_a_new_one(engine):
    engine.answer = {}
    with pytest.raises(Refusal, match="the stack's state: cannot be read"):
        engine.run(program())


def test_a_replacement_deletes_first(engine):
    engine.run(program())
    objects = {name: request for name, request in engine.requests.items() if request.type.startswith("kubernetes:")}
    assert {request.deleteBeforeReplace for request in objects.values()} == {True}


def test_protect_covers_what_takes_the_driver_or_the_jobs_with_it(engine):
    engine.run(program(protect=True, driver=PREBUILT))
    protected = {name for name, request in engine.requests.items() if request.protect}
    assert protected == {"efa-destroy-lock", "efa-module", "efa-rule", "cluster-namespace-efa-system"}


def test_a_component_with_a_new_name_has_its_old_urns_for_aliases(engine):
    engine.run(program())
    engine.run(program("network"))
    for key in ("plugin", "destroy-lock"):
        request = engine.requests[f"network-{key}"]
        aliases = [*request.aliasURNs, *(alias.urn for alias in request.aliases)]
        assert [urn.rpartition("::")[2] for urn in aliases] == [f"efa-{key}"]


def test_a_component_that_the_program_no_longer_declares_is_guarded(engine):
    engine.run(program())
    engine.world.run_job("a-0")
    with pytest.raises(Refusal, match="jobs/job-0 on a-0"):
        engine.run(only_the_cluster)


def test_what_stays_is_declared_once_more_and_retained(engine):
    engine.run(program())
    engine.world.write(new("Secret", "theirs", "efa-system"))
    engine.run(only_the_cluster)
    left = engine.requests["cluster-left-cluster-namespace-efa-system"]
    assert (left.retainOnDelete, list(left.ignoreChanges)) == (True, ["*"])


def test_a_shared_namespace_is_retained(engine):
    engine.run(program())
    engine.world.write(new("Secret", "theirs", "efa-system"))
    engine.run(program())
    assert engine.requests["cluster-namespace-efa-system"].retainOnDelete


def test_a_constructor_with_other_settings_than_its_check_gets_its_own(engine):
    def checked_then_built():
        cluster = Cluster(context="memory")
        Efa.check("efa", EfaSettings(name="checked"), cluster)
        Efa("efa", EfaSettings(name="built"), cluster=cluster)

    engine.run(checked_then_built)
    assert [rule["metadata"]["name"] for rule in engine.world.api.all("NodeFeatureRule")] == ["built"]


def test_a_run_that_skips_an_object_is_not_green(engine):
    engine.run(program())
    engine.skipped = ("efa-plugin-account",)
    with pytest.raises(pulumi.RunError, match="efa is not ready"):
        engine.run(program())


def test_a_secret_setting_is_encrypted_in_its_object_and_absent_from_the_record(engine):
    def with_a_secret():
        cluster, settings = Cluster(context="memory"), EfaSettings(imagePullSecrets=["hunter2"])
        secrets = Secrets(frozenset(["hunter2"]), frozenset([("imagePullSecrets", 0)]))
        cluster._session.plan_all([Request(Efa._definition, "efa", settings, secrets)])
        Efa("efa", settings, cluster=cluster)

    engine.preview = True
    engine.run(with_a_secret)
    plugin = engine.requests["efa-plugin"]
    [reference] = json_format.MessageToDict(plugin.object)["spec"]["template"]["spec"]["imagePullSecrets"]
    assert reference["name"]["value"] == "hunter2"
    assert {"spec", "metadata"} <= set(plugin.additionalSecretOutputs)
    assert "hunter2" not in str(engine.requests["efa-record"])


def test_an_object_that_only_the_state_believes_in_is_not_green(engine):
    engine.believed = ("efa-plugin-account",)
    with pytest.raises(pulumi.RunError, match="efa is not ready"):
        engine.run(program())


def test_a_new_context_reaches_the_provider_only_once_it_has_been_checked(engine):
    engine.run(program())
    engine.world.get("Namespace", "kube-system")["metadata"]["uid"] = "another"
    with pytest.raises(Refusal, match="leads to another cluster"):
        engine.run(lambda: Efa("efa", EfaSettings(), cluster=Cluster(context="elsewhere")))
    assert [request.type for request in engine.requests.values() if "providers" in request.type] == []


@pytest.mark.parametrize(("declares", "exits"), [(False, [32]), (True, [])])
def test_a_program_that_exits_early_fails_if_it_drops_something(engine, monkeypatch, declares, exits):
    def exiting():
        cluster = Cluster(context="memory")
        if declares:
            Efa("efa", EfaSettings(), cluster=cluster)
        sys.exit(0)

    engine.run(program())
    handlers, codes = [], []
    monkeypatch.setattr(sys, "orig_argv", ["python", "pulumi-language-python-exec"])
    monkeypatch.setattr(atexit, "register", handlers.append)
    monkeypatch.setattr(os, "_exit", codes.append)
    with pytest.raises(SystemExit):
        engine.run(exiting)
    for handler in handlers:
        handler()
    assert codes == exits
