import subprocess
import sys

import pulumi
import pytest

from efa_stack import Cluster, Efa, EfaSettings
from efa_stack.core.patience import Patience
from tests.unit.preflight.world import new

OBJECTS = {"cluster-namespace-efa-system", "efa-record", "efa-rule", "efa-plugin-account", "efa-plugin"}


def program(reports=None, **settings):
    def run():
        efa = Efa("efa", EfaSettings(**settings), cluster=Cluster(context="canned"))
        efa.outputs.apply((reports if reports is not None else []).append)

    return run


@pytest.mark.parametrize("preview", [True, False])
def test_a_first_preview_has_the_same_resources_and_order_as_the_update(engine, preview):
    engine.preview, reports = preview, []
    engine.run(program(reports))
    assert engine.after.keys() >= OBJECTS
    assert engine.after["efa-plugin"] == OBJECTS - {"efa-plugin"}
    assert engine.after["efa-destroy-lock"] == OBJECTS - {"cluster-namespace-efa-system"}
    assert [report["status"] for report in reports] == ([] if preview else ["Ready"])


def test_a_failed_survey_reports_pending_and_holds_back_what_follows(engine):
    engine.nfd_runs, reports = False, []
    with pytest.raises(pulumi.RunError, match="efa is not ready"):
        engine.run(program(reports, wait={"discoverySeconds": 1}))
    assert [report["status"] for report in reports] == ["Pending"]
    assert "efa-plugin" not in engine.after


@pytest.mark.parametrize(("wait", "seconds"), [({}, 120), ({"stuckSeconds": 600}, 600)])
def test_every_wait_bears_a_stuck_problem_as_long_as_the_settings_say(engine, monkeypatch, wait, seconds):
    borne = set()

    def patience(limit, now, stuck_seconds):
        borne.add(stuck_seconds)
        return Patience(limit, now, stuck_seconds)

    monkeypatch.setattr("efa_stack.engine.waiting.Patience", patience)
    engine.run(program(wait=wait))
    assert borne == {seconds}


def test_a_refusal_declares_no_object(engine):
    theirs = {"annotations": {"efa-stack/owner": "other/prod/efa"}}
    engine.world.write(new("ServiceAccount", "efa-device-plugin", "efa-system", metadata=theirs))
    with pytest.raises(pulumi.RunError, match="belongs to other/prod/efa"):
        engine.run(program())
    assert not OBJECTS & engine.after.keys()


def test_a_cluster_takes_one_component_of_a_kind(engine):
    def twice():
        cluster = Cluster(context="canned")
        Efa.check("one", EfaSettings(), cluster)
        Efa("two", EfaSettings(name="two"), cluster=cluster)

    with pytest.raises(pulumi.RunError, match="efa-stack:efa: is declared by both one and two"):
        engine.run(twice)


def test_a_kubeconfig_given_as_contents_is_refused_and_not_repeated(engine):
    with pytest.raises(pulumi.RunError, match="is not the path of a file") as refusal:
        engine.run(lambda: Cluster(context="canned", kubeconfig="token: hunter2\n" * 100))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("statement", "absent"),
    [
        (
            "from efa_stack import Efa, config, program; config.load({'kubernetes:context': 'a'})",
            {"efa_stack.gpu", "efa_stack.numa", "efa_stack.dpu", "efa_stack.fec", "pulumi_kubernetes", "rich"},
        ),
        ("import efa_stack.cli.main, efa_stack.efa.snapshot", {"pulumi"}),
    ],
)
def test_only_what_is_used_is_imported(statement, absent):
    loaded = subprocess.check_output([sys.executable, "-c", f"{statement}; import sys; print(*sys.modules)"], text=True)
    assert absent & set(loaded.split()) == set()
