"""Which faulty nodes `verify --cordon` takes, on nodes in memory. A real API server is in the e2e tests."""

import copy
import dataclasses
import signal

import pytest

from efa_stack.cli import cordoning
from efa_stack.cli.verify import faulty_nodes
from efa_stack.core import errors
from efa_stack.core.nodes import FAULT_MARK, Node
from efa_stack.core.rollout.fleet import CORDON_MARK
from tests.unit.efa.test_blame import DEAD, SLOW, Fleet, lettered

NAMES = "abcdefghij"


class Cluster:
    """The reader and the writer."""

    connection = None

    def __init__(self):
        self.nodes = {name: {"metadata": {"name": name, "annotations": {}}, "spec": {}} for name in NAMES}
        self.before_write = lambda _name: None

    def get(self, _api, name):
        return copy.deepcopy(self.nodes.get(name))

    def items(self, _api, parse):
        return list(filter(None, map(parse, self.nodes.values())))

    def merge(self, _api, live, patch, *, manager):
        self.before_write(live["metadata"]["name"])
        node = self.nodes[live["metadata"]["name"]]
        annotations = node["metadata"]["annotations"] | patch["metadata"]["annotations"]
        node["metadata"]["annotations"] = {key: value for key, value in annotations.items() if value}
        node["spec"] |= patch.get("spec", {})
        return True

    def cordon(self, health, allowance):
        verdict = Fleet(lettered(NAMES), health).test()
        faulty = [dataclasses.replace(finding, tested=Node(finding.node)) for finding in verdict.faulty]
        actions = faulty_nodes.cordon(self, dataclasses.replace(verdict, faulty=faulty), allowance)
        return {action.node: action for action in actions}

    @property
    def out(self):
        return {name for name, node in self.nodes.items() if Node.parse(node).fault}


@pytest.fixture
def cluster(monkeypatch):
    made = Cluster()
    monkeypatch.setattr(cordoning, "Writer", lambda _: made)
    return made


@pytest.mark.parametrize(("allowance", "out"), [("9%", ""), ("19%", "j"), ("20%", "aj"), ("1", "j"), ("5", "aj")])
def test_the_worst_go_first_and_a_share_is_rounded_down(cluster, allowance, out):
    actions = cluster.cordon({"a": SLOW, "j": DEAD}, allowance)
    assert cluster.out == set(out) == {name for name, action in actions.items() if action.cordoned}
    assert set(actions) == {"a", "j"}


def test_the_limit_counts_earlier_runs_until_their_nodes_are_put_back(cluster):
    cluster.cordon({"a": DEAD}, "10%")
    assert "allows 1 of 10 EFA nodes" in cluster.cordon({"b": DEAD}, "10%")["b"].detail
    cluster.nodes["a"]["spec"].clear()
    cluster.cordon({"b": SLOW}, "10%")
    assert cluster.out == {"b"}
    assert Node.parse(cluster.nodes["b"]).fault.startswith("Slow on ")


def test_a_fault_common_to_all_cordons_nothing(cluster):
    assert (cluster.cordon(dict.fromkeys(NAMES, DEAD), "100%"), cluster.out) == ({}, set())


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"spec": {"unschedulable": True}}, "someone else has cordoned it"),
        ({"status": {"nodeInfo": {"bootID": "another"}}}, "rebooted or replaced"),
    ],
)
def test_a_node_that_has_changed_is_left_alone_and_takes_no_place(cluster, change, why):
    cluster.nodes["a"] |= change
    assert why in cluster.cordon({"a": DEAD, "j": SLOW}, "1")["a"].detail
    assert cluster.out == {"j"}


def test_a_rollout_lifts_no_cordon_of_a_faulty_node_and_its_own_passes_for_none(cluster):
    rollout = cordoning.Cordons(cluster, "p/dev")
    assert rollout.set("a")
    cluster.cordon({"a": DEAD}, "1")
    assert (rollout.lift("a"), cluster.out) == (False, {"a"})
    # `kubectl uncordon` leaves the mark behind.
    cluster.nodes["a"]["spec"].clear()
    assert rollout.set("a")
    assert set(cluster.nodes["a"]["metadata"]["annotations"]) == {CORDON_MARK}
    cluster.nodes["a"]["metadata"]["annotations"][FAULT_MARK] = "Slow"
    assert (rollout.lift("a"), cluster.out) == (False, {"a"})


def test_a_refused_write_loses_no_report_of_an_earlier_one(cluster):
    def refuse(name):
        if name == "j":
            raise errors.Refusal(errors.Fault("node j", "is forbidden"))

    cluster.before_write = refuse
    actions = cluster.cordon({"a": DEAD, "j": SLOW}, "2")
    assert (actions["a"].cordoned, actions["j"].cordoned, "forbidden" in actions["j"].detail) == (True, False, True)


def test_ctrl_c_stops_the_writes_and_not_the_report(cluster):
    cluster.before_write = lambda _name: signal.raise_signal(signal.SIGINT)
    actions = cluster.cordon({"a": DEAD, "j": SLOW}, "2")
    assert (cluster.out, actions["a"].cordoned, actions["j"].detail) == ({"a"}, True, "the command was interrupted.")
