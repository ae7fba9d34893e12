"""Who is tested with whom, and the verdict."""

import collections
import dataclasses
import datetime

import hypothesis
import pytest
from hypothesis import strategies

from efa_stack.core import errors, nodes
from efa_stack.core.nodes import Node, Taint
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.core.rollout.fleet import CORDON_MARK
from efa_stack.efa.verify import pairing, pingpong, traffic, users
from efa_stack.efa.verify.symptoms import Measurement
from efa_stack.efa.verify.verdict import reach

RUN = pingpong.VerifyRun("1", "efa-system", "fms.io/efa", open_shift=True)
FAST = Measurement(10_000, 100)


def node(name, zone="a", kind="p5", devices=4, **more):
    labels = {nodes.ZONE: zone, nodes.INSTANCE_TYPE: kind}
    return Node(name, labels, allocatable={RUN.resource: str(devices)}, **more)


def play(selection, broken=(), severity=Severity.FATAL):
    """Return the verdict and the rounds of a test in which the broken nodes have a fault of their own."""
    results, rounds = [], []
    while pairs := pairing.next_round(selection, results):
        rounds.append([pair.names for pair in pairs])
        for pair in pairs:
            faulty = [name for name in pair.names if name in broken]
            outcome = Problem("Fault", severity, "", "", (faulty[0],)) if faulty else FAST
            results.append(traffic.Result(pair, outcome))
    return reach(selection, results), rounds


def causes(verdict):
    return {problem.cause: problem.nodes for problem in verdict.problems}


@hypothesis.given(
    strategies.lists(strategies.tuples(strategies.sampled_from("ab"), strategies.sampled_from("xyz")), max_size=12),
    strategies.sets(strategies.sampled_from("0123")),
)
def test_every_node_is_accounted_for_and_pairs_stay_in_their_zone(places, broken):
    by_name = {str(number): node(str(number), *place) for number, place in enumerate(places)}
    verdict, rounds = play(traffic.select(by_name.values(), [], RUN, every=True), broken)

    assert sorted([*verdict.passed, *sum(causes(verdict).values(), ())]) == sorted(by_name)
    assert not verdict.passed & broken
    for pairs in rounds:
        assert len(set(sum(pairs, ()))) == 2 * len(pairs)
        assert all(traffic.zone(by_name[server]) == traffic.zone(by_name[client]) for server, client in pairs)
    working = collections.Counter(traffic.zone(member) for name, member in by_name.items() if name not in broken)
    assert len(verdict.passed) == sum(count for count in working.values() if count > 1)


def test_the_odd_one_out_waits_for_a_partner_of_its_own_type():
    members = [node("a", kind="p4d"), node("b", kind="p4d"), node("c", kind="p4d"), node("d"), node("e")]
    assert play(traffic.select(members, [], RUN, every=True))[1] == [[("a", "b"), ("d", "e")], [("c", "a")]]


def test_a_large_cluster_is_tested_in_rounds():
    verdict, rounds = play(traffic.select([node(f"n{number}") for number in range(200)], [], RUN, every=True))
    assert ([len(pairs) for pairs in rounds], len(verdict.passed)) == ([32, 32, 32, 4], 200)


def test_one_pair_is_enough_unless_a_job_takes_it():
    selection = traffic.select([node(name) for name in "abcd"], [], RUN, every=False)
    assert play(selection)[1] == [[("a", "b")]]
    assert play(selection, {"a"})[0].status == "Failed"
    verdict, rounds = play(selection, {"a"}, Severity.NOTE)
    assert (verdict.status, rounds) == ("Passed", [[("a", "b")], [("b", "c")]])


def test_nodes_that_cannot_be_tested_are_named_and_the_run_is_not_green():
    members = [
        node("busy"),
        node("down", ready=False),
        node("drained", taints=(Taint("node.kubernetes.io/unschedulable", "NoSchedule"),)),
        node("tainted", taints=(Taint("team", "NoSchedule"),)),
        node("empty", devices=0),
        node("alone"),
    ]
    jobs = [Pod("jobs", "train", "busy")]
    verdict, _ = play(traffic.select(members, jobs, RUN, every=False))
    assert verdict.status == "NotTested"
    assert causes(verdict) == {
        "Busy": ("busy",),
        "NodeNotReady": ("down",),
        "Cordoned": ("drained",),
        "Tainted": ("tainted",),
        "NotAdvertised": ("empty",),
        "NoPartner": ("alone",),
    }
    assert play(traffic.select(members, jobs, RUN, every=True))[0].status == "Failed"


def test_named_nodes_are_tested_though_cordoned():
    members = [node("a"), node("b"), node("c", taints=(Taint("node.kubernetes.io/unschedulable", "NoSchedule"),))]
    run = pingpong.VerifyRun("1", "efa-system", RUN.resource, open_shift=True, tolerations=[{"operator": "Exists"}])
    assert play(traffic.select(members, [], run, named=["c", "b"], every=False))[0].passed == {"b", "c"}
    with pytest.raises(errors.Refusal, match="--node: d is not an EFA node"):
        traffic.select(members, [], run, named=["a", "d"], every=False)


@pytest.mark.parametrize(("minute", "abandoned"), [(9, False), (11, True)])
def test_the_pod_of_another_run_is_left_alone_until_its_deadline(minute, abandoned):
    pod = {"metadata": {"creationTimestamp": "2026-01-01T00:00:00Z"}, "spec": {"activeDeadlineSeconds": 600}}
    assert traffic.is_abandoned(pod, datetime.datetime(2026, 1, 1, 0, minute, tzinfo=datetime.UTC)) == abandoned


def test_each_pod_asks_for_the_resource_that_its_own_node_offers():
    aws = "vpc.amazonaws.com/efa"
    run = dataclasses.replace(RUN, other_resources=[aws])
    # The kubelet keeps the resource of a plugin that has gone, at 0.
    moved = dataclasses.replace(node("b"), allocatable={RUN.resource: "0", aws: "8"})

    assert play(traffic.select([node("a"), moved], [], run, every=True))[0].passed == {"a", "b"}
    limits = [run.pod(member)["spec"]["containers"][0]["resources"]["limits"] for member in (node("a"), moved)]
    assert limits == [{"memory": "2Gi", RUN.resource: "4"}, {"memory": "2Gi", aws: "8"}]


def test_a_wave_borrows_a_partner_only_for_a_node_that_has_no_other():
    members = [node("a"), node("b"), node("c"), node("d", zone="far"), node("e", zone="far")]
    assert play(traffic.select_wave(members, [], RUN, ["b", "c", "e", "gone"]))[1] == [[("b", "c"), ("e", "d")]]
    assert play(traffic.select_wave(members, [], RUN, ["gone"]))[1] == []


def test_a_wave_borrows_a_node_that_the_rollout_has_cordoned_and_not_one_that_an_admin_has():
    run = dataclasses.replace(RUN, tolerations=[{"key": traffic.CORDON, "operator": "Exists"}])
    cordon = {"unschedulable": True, "taints": (nodes.Taint(traffic.CORDON, "NoSchedule"),)}
    members = [node("a", **cordon), node("b", annotations={CORDON_MARK: ""}, **cordon), node("c", **cordon)]
    assert play(traffic.select_wave(members, [], run, ["c"]))[1] == [[("c", "b")]]


def test_a_borrowed_partners_own_fault_is_not_the_waves():
    selection = traffic.select_wave([node(name) for name in "abc"], [], RUN, ["c"])
    verdict, rounds = play(selection, broken="a")
    assert (rounds, verdict.about(["c"])) == ([[("c", "a")], [("c", "b")]], [])
    assert [problem.nodes for problem in play(selection, broken="c")[0].about(["c"])] == [("c",)]


@pytest.mark.parametrize(
    ("resource", "more", "said"),
    [
        (RUN.resource, {}, "are held by jobs/train"),
        ("nvidia.com/gpu", {}, None),
        ("nvidia.com/gpu", {"volumes": [{"hostPath": {"path": "/dev/infiniband/"}}]}, "may be in use"),
        ("nvidia.com/gpu", {"volumes": [{"emptyDir": {}}, {"hostPath": {"path": "/dev"}}]}, "may be in use"),
        ("nvidia.com/gpu", {"volumes": [{"hostPath": {"path": "/dev/shm"}}]}, None),
        ("cpu", {"volumes": [{"hostPath": {"path": "/dev/infiniband"}}]}, None),
        ("cpu", {"resourceClaims": [{"name": "network"}]}, "may be in use"),
    ],
)
def test_a_job_can_use_efa_without_requesting_it(resource, more, said):
    spec = {"nodeName": "a", "containers": [{"resources": {"limits": {resource: "1"}}}], **more}
    suspect = users.Suspect.parse({"metadata": {"namespace": "jobs", "name": "train"}, "spec": spec})
    selection = traffic.select([node("a")], users.among(list(filter(None, [suspect])), None, {}), RUN, every=True)
    assert [said in problem.detail for problem in selection.left_out] == ([True] if said else [])


@pytest.mark.parametrize(
    ("now", "cause", "words"),
    [
        (node("a"), "Busy", "removed"),
        (node("a", ready=False), "NodeNotReady", "NotReady"),
        (None, "NodeNotReady", "left"),
    ],
)
def test_a_node_that_is_lost_during_the_test_is_not_called_busy(now, cause, words):
    skip = traffic.in_hindsight(Problem("Busy", Severity.NOTE, "the pod was removed", "", ("a",)), now)
    assert (skip.cause, skip.severity, skip.nodes, words in skip.detail) == (cause, Severity.NOTE, ("a",), True)
