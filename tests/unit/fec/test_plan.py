"""What is declared, and what is refused."""

import dataclasses

import pytest

from efa_stack.fec import guards, manifests, matching, node_config, plan, rights
from efa_stack.fec.state import Snapshot, Upstream
from sandbox.spec import ClusterSpec
from sandbox.standins.fec import operator
from tests.unit.fec.worlds import KUBERNETES, acc200, applied, config, inventory, node, parse, policy

ONE = parse(policy())
BESIDE_OPERATOR = Upstream([ONE.namespace])
RUNNING = {manifests.DAEMON: {}}


def planned(wanted, live, **more):
    return plan.plan(wanted, Snapshot(KUBERNETES, live, **more), matching.assign(wanted, live))


def patches(wanted, live):
    return {step.key: step.manifest for step in planned(wanted, live).objects if step.patch}


def test_the_run_after_a_write_plans_the_same_patch():
    assert patches(ONE, inventory(applied(ONE))) == patches(ONE, inventory(config())) != {}


def test_a_config_made_anew_gets_a_patch_that_pulumi_sees_as_changed():
    before, after = (
        patches(ONE, inventory(live))["node-a"] for live in (config(), dataclasses.replace(config(), uid="new"))
    )
    assert before["spec"] == after["spec"]
    assert before["metadata"] != after["metadata"]


def test_a_spec_that_someone_else_got_right_is_not_patched():
    assert patches(ONE, inventory(applied(ONE, ours=False))) == {}


def test_a_node_that_is_away_or_has_an_unsuitable_policy_keeps_its_patch():
    steady = patches(ONE, inventory(applied(ONE)))
    assert patches(parse(), inventory(applied(ONE), nodes=[])) == steady
    assert patches(parse(policy(queues=acc200())), inventory(applied(ONE))) == steady


def test_the_crd_is_ours_only_if_nobody_else_made_it_and_then_outlives_the_daemon():
    steps = {step.key: step for step in planned(ONE, inventory()).objects}
    assert "crd" in steps["daemon"].after
    assert "crd" not in {step.key for step in planned(ONE, inventory(), foreign_crd=node_config.crd()).objects}


def test_beside_the_operator_only_specs_are_planned():
    wanted = parse(policy(), daemon={"image": "example.com/daemon"})
    result = planned(wanted, inventory(config()), upstream=BESIDE_OPERATOR)
    assert [step.key for step in result.objects] == ["node-a"]
    assert result.warnings == (
        "efa-stack:fec: sriov-fec-operator runs the workloads, so these have no effect: daemon.",
    )


def test_a_preview_warns_of_ties_misfits_and_unknown_nodes():
    assert "q wins card 0000:af:00.0 over p" in planned(parse(policy(), policy("q")), inventory(config())).warnings[0]
    assert "does not suit 1 node" in planned(parse(policy(queues=acc200())), inventory(config())).warnings[0]
    assert "with no drain" in planned(ONE, inventory(nodes=[node()]), daemon_sets=RUNNING).warnings[0]
    assert planned(ONE, inventory(config()), daemon_sets=RUNNING).warnings == ()


def test_the_deployer_holds_all_that_the_roles_grant():
    held = {(right.group, right.resource, right.verb, right.namespace) for right in rights.needed(ONE, KUBERNETES)}
    roles = [step.manifest for step in planned(ONE, inventory()).objects if "rules" in step.manifest]
    assert len(roles) == 3
    for role in roles:
        for rule in role["rules"]:
            scope = role["metadata"].get("namespace", "")
            assert {(*rule["apiGroups"], *rule["resources"], verb, scope) for verb in rule["verbs"]} <= held


def test_our_crd_accepts_and_keeps_what_upstreams_does():
    def assert_covers(ours, theirs):
        assert ours["type"] == theirs["type"]
        assert set(ours.get("required", [])) <= set(theirs.get("required", []))
        if "items" in theirs:
            assert_covers(ours["items"], theirs["items"])
        elif not ours.get("x-kubernetes-preserve-unknown-fields"):
            for name in theirs.get("properties", {}).keys() - {"apiVersion", "kind", "metadata"}:
                assert_covers(ours["properties"][name], theirs["properties"][name])

    ours, theirs = node_config.crd(), operator.definitions(ClusterSpec())[0]
    assert (ours["metadata"]["name"], ours["spec"]["scope"]) == (theirs["metadata"]["name"], theirs["spec"]["scope"])
    [mine], [served] = ([version for version in crd["spec"]["versions"] if version["served"]] for crd in (ours, theirs))
    assert (mine["name"], mine["subresources"]) == (served["name"], served["subresources"])
    assert_covers(mine["schema"]["openAPIV3Schema"], served["schema"]["openAPIV3Schema"])


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"upstream": Upstream(policies=["SriovFecClusterConfig ns/x"])}, "rewrite every node's spec"),
        ({"upstream": Upstream(["elsewhere"])}, "--path efa-stack:fec.namespace elsewhere`"),
        ({"upstream": Upstream([ONE.namespace], came_second=True)}, "runs the same workloads"),
        ({"foreign_crd": {"spec": {"versions": [{"name": "v1", "served": True}]}}}, "does not serve v2"),
    ],
)
def test_an_operator_that_would_fight_is_refused(changes, words):
    peaceful = Snapshot(KUBERNETES, upstream=BESIDE_OPERATOR, foreign_crd=node_config.crd())
    assert list(guards.faults(ONE, peaceful)) == []
    [fault] = guards.faults(ONE, dataclasses.replace(peaceful, **changes))
    assert words in str(fault)
