"""What a stack with revisions stores. Later releases must read it, and must give these objects the same URNs."""

import json

from efa_stack.core.rollout import keys
from efa_stack.core.rollout.labels import Labels
from efa_stack.core.rollout.rules import Assignment, Close, Moves, Park, Rules
from tests.unit.efa.rollout.stacks import TWO, rolling

LABELS = Labels("efa", [])
RULES = Rules(
    Assignment("a-1", {"p5.48xlarge": "b-1"}, {"n0": "a-1"}, proven=1),
    Moves(2, {"n1": "b-1"}, on_trial=frozenset(["n1"]), unloading=frozenset(["n2"])),
    Close(3, frozenset(["n3", "n4"])),
    Park(3, frozenset(["n3"]), reopened=frozenset(["n4"])),
)


def on(feature, attribute, *values, op="In"):
    return {"feature": feature, "matchExpressions": {attribute: {"op": op, "value": list(values)}}}


def named(*nodes):
    return on("system.name", "nodename", *nodes)


def entry(name, terms, **labels):
    gives = {f"feature.node.kubernetes.io/efa.{key}": value for key, value in labels.items()}
    return {"name": name, "labels": gives, "matchFeatures": terms}


A, B = ({"driver": driver, "revision": f"{driver}-1", "plugin": "open"} for driver in "ab")
UNRELEASED = on("rule.matched", "efa.released", "3", op="Lt")
STORED = {
    "1-assign": [
        {"name": "wave", "vars": {"efa.proven": "1"}},
        entry("default", [], **A),
        entry("b-1-by-product_name", [on("system.dmiid", "product_name", "p5.48xlarge")], **B),
        entry("a-1-by-nodename", [named("n0")], **A),
    ],
    "2-move": [
        {"name": "wave", "vars": {"efa.released": "2"}},
        entry("b-1-by-nodename", [named("n1")], **B),
        {"name": "on-trial", "vars": {"efa.on-trial": "true"}, "matchFeatures": [named("n1")]},
        entry("unloading", [named("n2")], driver="parked-2", plugin="closed-2"),
    ],
    "3-close": [
        {"name": "wave", "vars": {"efa.closing": "3"}},
        entry("close", [UNRELEASED, named("n3", "n4")], plugin="closed-3"),
    ],
    "4-park": [
        {"name": "wave", "vars": {"efa.parking": "3"}},
        entry("park", [UNRELEASED, named("n3")], driver="parked-3"),
        entry("reopen", [on("rule.matched", "efa.closing", "3"), named("n4")], plugin="open"),
    ],
}


def test_the_rules_are_written_as_pinned():
    assert json.loads(json.dumps({key: RULES.entries(key, LABELS) for key in keys.ALL})) == STORED


def test_the_pinned_rules_are_read_whole():
    assert Rules.parse({key: {"spec": {"rules": entries}} for key, entries in STORED.items()}, LABELS) == RULES
    assert (RULES.held, RULES.on_trial) == ({"n2", "n3"}, {"n1"})


def test_the_keys_and_names_of_the_objects_are_pinned(stack):
    [planned] = stack.preflight({"efa": rolling(TWO)})[1].plans
    assert {step.key: step.manifest["metadata"]["name"] for step in planned.objects} == {
        "record": "efa-stack-efa",
        "rule": "aws",
        "plugin-account": "efa-device-plugin",
        "loader-account": "aws-efa-loader",
        "module-0fd388": "aws-efa-0fd388",
        "ahead-d137426a-0fd388": "aws-efa-0fd388-ahead-d137426a",
        "module-ab1a76": "aws-efa-ab1a76",
        "plugin-0fd388-1129": "aws-efa-plugin-0fd388-1129",
        "plugin-ab1a76-1129": "aws-efa-plugin-ab1a76-1129",
        "revisions": "aws-efa-rollout",
        "3-close": "aws-efa-rollout-3-close",
        "4-park": "aws-efa-rollout-4-park",
        "2-move": "aws-efa-rollout-2-move",
        "1-assign": "aws-efa-rollout-1-assign",
    }
