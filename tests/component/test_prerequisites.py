"""How the other components wait for an install."""

import pulumi
import pytest

from efa_stack import Cluster, Efa, EfaSettings, Prerequisites, PrerequisitesSettings, Refusal
from efa_stack.cluster.reader import Reader
from tests.unit.prerequisites.clusters import Bare

BRIEF = PrerequisitesSettings(wait={"readySeconds": 1})


@pytest.fixture
def bare(engine, monkeypatch):
    engine.world = Bare("4.20")
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(engine.world.api))
    return engine


def program():
    cluster = Cluster(context="memory")
    Prerequisites("needs", BRIEF, cluster=cluster)
    Efa("efa", EfaSettings(), cluster=cluster)


def test_a_preview_does_not_wait_and_shows_all_but_the_record_as_retained(bare):
    bare.preview = True
    bare.run(program)
    assert {"needs-nfd-instance", "efa-module", "efa-plugin"} <= bare.requests.keys()
    ours = {name: request for name, request in bare.requests.items() if name.startswith("needs-") and request.custom}
    assert [name for name, request in ours.items() if not request.retainOnDelete] == ["needs-record"]
    assert "needs-kmm-namespace" in bare.after["needs-kmm-subscription"]


def test_nothing_is_declared_after_an_install_that_fails(bare):
    with pytest.raises(pulumi.RunError, match="needs is not ready"):
        bare.run(program)
    assert "write needs-kmm-subscription" in bare.events
    assert [name for name in bare.requests if name.startswith("efa")] == []


def test_a_component_that_was_checked_against_an_install_cannot_come_before_it(bare):
    def in_the_wrong_order():
        cluster = Cluster(context="memory")
        Prerequisites.check("needs", BRIEF, cluster)
        Efa("efa", EfaSettings(), cluster=cluster)

    with pytest.raises(Refusal, match="efa: is declared before needs"):
        bare.run(in_the_wrong_order)
    assert [event for event in bare.events if event.startswith("write")] == []


@pytest.mark.parametrize(
    ("platform", "expected"),
    [("openshift", {"needs-kmm-subscription", "needs-nfd-instance", "efa-module"}), (None, {"needs-nfd-worker"})],
)
def test_a_preview_whose_kubeconfig_is_unknown_lists_the_install_and_what_follows(engine, platform, expected):
    def on_a_new_cluster():
        cluster = Cluster(kubeconfig=pulumi.CustomResource("eks:index:Cluster", "eks", {}).id, platform=platform)
        Prerequisites("needs", BRIEF, cluster=cluster)
        Efa("efa", EfaSettings(), cluster=cluster)

    engine.preview = True
    engine.run(on_a_new_cluster)
    assert expected | {"efa-rule", "efa-plugin"} <= engine.requests.keys()
