"""tests/e2e/efa/test_explain.py holds the same verdicts against the real scheduler."""

import pytest

from efa_stack.core.pods import Pod
from tests.unit.efa.explain.scenes import AWS, EFA, GPU, REQUIRED, WHOLE_NODE, ZONE, container
from tests.unit.preflight.stacks import MemoryStack
from tests.unit.preflight.world import World

SHORT = f"0/3 nodes are available: 3 Insufficient {EFA}. preemption: 0/3 nodes are available: 3 No victims found."
NO_CPU = f"0/3 nodes are available: 1 Insufficient {EFA}, 3 Insufficient cpu."
TAINT = {"key": "team", "value": "x", "effect": "NoSchedule"}


def hold(scene, *nodes, limits=None, **options):
    for node in nodes:
        scene.pod(f"on-{node}", limits or {EFA: 4}, on=node, **{"namespace": "other", "owner": "Job/big", **options})


def node_affinity(*terms):
    return {"nodeAffinity": {REQUIRED: {"nodeSelectorTerms": list(terms)}}}


def rule(key, operator, *values, field="matchExpressions"):
    return {field: [{"key": key, "operator": operator, "values": list(values)}]}


@pytest.mark.parametrize("name", [AWS, "example.com/efa"])
def test_a_name_that_the_cluster_lacks(scene, name):
    scene.pod("p", {name: 4})
    answer = scene.explain()

    assert answer.faults == ["UnknownResource"]
    assert f"Ask for {EFA} in its place" in answer["UnknownResource"]["remedy"]


def test_a_name_that_only_other_nodes_have(scene):
    scene.node("p6", {AWS: 8}, labels={"pool": "p6"})
    scene.pod("p", nodeSelector={"pool": "p6"})
    answer = scene.explain()

    assert (answer.faults, answer["UnknownResource"]["nodes"]) == (["UnknownResource"], ["p6"])


@pytest.mark.parametrize(("count", "read_as"), [(5, 5), ("1k", 1000), ("1Ki", 1024), ("1e3", 1000), ("2M", 2_000_000)])
def test_more_than_any_node_has(scene, count, read_as):
    scene.pod("p", {EFA: count})

    assert scene.explain()["MoreThanAnyNode"]["detail"] == f"it asks for {read_as} {EFA}, and no node has more than 4"


@pytest.mark.parametrize(
    ("init", "expected"),
    [
        ([container({EFA: 4}, "check")], "NotEfa"),
        ([container({EFA: 5}, "check")], "MoreThanAnyNode"),
        ([container({EFA: 2}, "side", restartPolicy="Always")], "MoreThanAnyNode"),
        ([container({EFA: 1}, "side", restartPolicy="Always"), container({EFA: 4}, "check")], "MoreThanAnyNode"),
        ([container({EFA: 4}, "check"), container({EFA: 1}, "side", restartPolicy="Always")], "NotEfa"),
    ],
)
def test_init_containers_and_sidecars_count_as_the_scheduler_counts_them(scene, init, expected):
    scene.pod("p", {EFA: 3}, initContainers=init, said=NO_CPU)

    assert scene.explain().faults == [expected]


def test_a_large_node_that_offers_nothing_is_not_too_many(scene):
    scene.node("p5", {}, kind="p5.48xlarge")
    scene.pod("p", {EFA: 32})
    answer = scene.explain()

    assert (answer.faults, answer["NodesOfferTooFew"]["nodes"]) == (["NodesOfferTooFew"], ["p5"])
    assert [problem["cause"] for problem in answer["NodesOfferTooFew"]["nodeProblems"]] == ["NoPlugin"]


def test_nodes_that_offer_nothing_get_their_cause_from_the_one_diagnosis(scene):
    world = World()
    MemoryStack(world).up()
    scene.__init__(world.api)
    for node in world.api.all("Node"):
        node["status"]["allocatable"][AWS] = "0"
    scene.pod("p", {AWS: 1})
    scene.pod("misnamed", {EFA: 1})
    [problem] = scene.explain()["NodesOfferTooFew"]["nodeProblems"]

    assert (problem["cause"], problem["nodes"]) == ("NotAdvertised", ["a-0", "b-0"])
    assert "--context memory" in problem["remedy"]
    assert f"is set up to offer {AWS}" in scene.explain("misnamed")["UnknownResource"]["detail"]


def test_a_pool_at_zero_is_not_a_wrong_name(scene):
    for name in ("a", "b"):
        del scene.api.objects["Node", "", name]
    scene.pod("p")

    assert scene.explain().faults == ["NoEfaNodes"]


def test_all_held_and_by_whom(scene):
    hold(scene, "a")
    hold(scene, "b", limits={EFA: 1}, owner="")
    scene.pod("done", on="b", status={"phase": "Succeeded"})
    scene.pod("p", said=SHORT)
    answer = scene.explain()

    assert answer.faults == ["AllHeld"]
    assert answer["AllHeld"]["detail"].endswith("at most 3 free: other/Job/big holds 4, other/on-b holds 1")
    assert answer["AllHeld"]["quote"] == f"default-scheduler: {SHORT}"


def test_a_job_that_is_larger_than_the_cluster_holds_them_itself(scene):
    hold(scene, "a", "b", namespace="ml")
    scene.pod("p", owner="Job/big", said=SHORT)

    assert "Its own job holds them" in scene.explain()["AllHeld"]["remedy"]


def test_held_devices_are_not_the_reason_when_the_scheduler_stops_sooner(scene):
    hold(scene, "a", "b")
    scene.pod("p", said="0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.")
    answer = scene.explain()

    assert (answer.faults, answer.notes) == (["NotEfa"], ["AllHeld"])


def test_one_free_node_clears_efa(scene):
    hold(scene, "a")
    scene.node("tainted", taints=[TAINT])
    scene.pod("p", said=NO_CPU)
    answer = scene.explain()

    assert (answer.faults, answer["NotEfa"]["nodes"]) == (["NotEfa"], ["b"])
    assert "Insufficient cpu" in answer["NotEfa"]["quote"]


def test_efa_is_not_cleared_while_the_scheduler_blames_it(scene):
    scene.pod("p", said=SHORT)

    assert scene.explain().faults == ["AwaitingScheduler"]


def test_a_taint_and_a_cordon(scene):
    scene.node("a", taints=[TAINT, {"key": "soft", "effect": "PreferNoSchedule"}])
    scene.node("b", unschedulable=True)
    scene.pod("p")
    scene.pod("tolerant", tolerations=[{"key": "team", "operator": "Exists"}], said=NO_CPU)
    answer = scene.explain()

    assert {cause: answer[cause]["nodes"] for cause in answer.faults} == {"NodesTainted": ["a"], "NodesCordoned": ["b"]}
    assert "team=x:NoSchedule" in answer["NodesTainted"]["detail"]
    assert scene.explain("tolerant").faults == ["NotEfa"]


def test_a_tainted_node_that_is_in_use_is_no_way_out(scene):
    scene.node("b", taints=[TAINT])
    hold(scene, "a", "b")
    scene.pod("p")

    assert scene.explain().faults == ["AllHeld"]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ({"nodeSelector": {ZONE: "z"}}, "WrongZone"),
        ({"affinity": node_affinity(rule(ZONE, "NotIn", "a"))}, "WrongZone"),
        ({"affinity": node_affinity(rule(ZONE, "In", "z"), rule(ZONE, "In", "a"))}, "NotEfa"),
        ({"nodeSelector": {ZONE: "a", "pool": "x"}}, "NodesRuledOut"),
        ({"affinity": node_affinity(rule("size", "Gt", "8"))}, "NodesRuledOut"),
        ({"affinity": node_affinity(rule("size", "Lt", "9"))}, "NotEfa"),
        ({"affinity": node_affinity(rule("metadata.name", "In", "plain", field="matchFields"))}, "NodesRuledOut"),
        ({"affinity": node_affinity({})}, "NodesRuledOut"),
    ],
)
def test_selectors_and_node_affinity(scene, spec, expected):
    scene.node("a", labels={"size": "8"})
    scene.pod("p", said="0/3 nodes are available: 3 for some reason.", **spec)

    assert scene.explain().faults == [expected]


def test_pod_affinity_ties_it_to_a_full_zone(scene):
    scene.node("b", zone="b")
    hold(scene, "a", namespace="ml", labels={"app": "x"})
    term = {"labelSelector": {"matchLabels": {"app": "x"}}, "topologyKey": ZONE}
    scene.pod("p", affinity={"podAffinity": {REQUIRED: [term]}})
    answer = scene.explain()

    assert (answer.faults, answer["WrongZone"]["nodes"]) == (["AllHeld", "WrongZone"], ["b"])


def test_huge_pages_that_the_nodes_lack(scene):
    scene.pod("p", {EFA: 4, "hugepages-2Mi": "5Gi"})

    assert "5120 MiB of hugepages-2Mi, and its EFA nodes have at most 0" in scene.explain()["NoHugePages"]["detail"]


@pytest.mark.parametrize(
    ("limits", "options", "expected"),
    [
        ({GPU: 9}, {"said": NO_CPU}, ["NotEfa"]),
        ({GPU: 8}, {"said": NO_CPU, "resourceClaims": [{"name": "efa"}]}, ["Undetermined"]),
        ({EFA: 4}, {"schedulerName": "volcano"}, ["AwaitingScheduler"]),
        ({EFA: 4}, {"said": SHORT, "status": {"nominatedNodeName": "a"}}, ["Preempting"]),
        ({EFA: 4}, {"schedulingGates": [{"name": "queue"}], "nodeSelector": {"not": "yet"}}, ["Gated"]),
        ({EFA: 5}, {"schedulingGates": [{"name": "queue"}]}, ["Gated", "MoreThanAnyNode"]),
    ],
)
def test_pods_that_wait_for_something_else(scene, limits, options, expected):
    scene.pod("p", limits, **options)

    assert scene.explain().faults == expected


@pytest.mark.parametrize(
    ("said", "expected"), [(SHORT, "AllHeld"), (NO_CPU, "NotEfa"), ("pod group is not ready", "Undetermined")]
)
def test_a_user_who_reads_nodes_and_no_other_namespace(scene, said, expected):
    scene.confined = True
    scene.pod("p", said=said)
    answer = scene.explain()

    assert answer.faults == [expected]
    assert "which pods of other namespaces hold devices" in answer.not_checked


@pytest.mark.parametrize(
    ("said", "expected"),
    [(SHORT, "TooFewFree"), (NO_CPU, "Undetermined"), (SHORT.replace(EFA, f"{EFA}.big"), "Undetermined")],
)
def test_a_user_who_cannot_read_nodes(scene, said, expected):
    scene.api.forbidden = {"nodes"}
    scene.pod("p", said=said)
    answer = scene.explain()

    assert answer.faults == [expected]
    assert "the nodes" in answer.not_checked


@pytest.mark.parametrize(
    ("offers", "wanted", "cause"),
    [(WHOLE_NODE, 4, "AllHeld"), ({GPU: 8, EFA: 0}, 4, "NodesOfferTooFew"), (WHOLE_NODE, 8, "MoreThanAnyNode")],
)
@pytest.mark.parametrize("elsewhere", [{EFA: 8}, {EFA: 8, GPU: 1}])
def test_free_devices_beside_too_few_gpus_do_not_clear_efa(scene, offers, wanted, cause, elsewhere):
    scene.node("a", offers)
    scene.node("b", offers)
    scene.node("other", elsewhere, kind="trn1.32xlarge")
    hold(scene, "a", "b")
    said = f"0/4 nodes are available: 2 Insufficient {GPU}, 3 Insufficient {EFA}."
    scene.pod("p", {GPU: 8, EFA: wanted}, said=said)
    answer = scene.explain()

    assert (answer.faults, answer[cause]["nodes"]) == ([cause], ["a", "b"])


def test_a_node_whose_gpus_have_gone_is_not_blamed_on_efa(scene):
    hold(scene, "a")
    scene.node("b", {GPU: 0, EFA: 4})
    scene.pod("p", said=f"0/3 nodes are available: 2 Insufficient {GPU}, 2 Insufficient {EFA}.")

    assert scene.explain().faults == ["NotEfa"]


@pytest.mark.parametrize(
    "reason",
    [
        "didn't match PersistentVolume's node affinity",
        "had volume node affinity conflict",
        "didn't match pod topology spread constraints",
        "didn't match pod affinity rules",
    ],
)
def test_free_devices_in_a_place_that_it_cannot_go_do_not_clear_efa(scene, reason):
    scene.pod("p", said=f"0/3 nodes are available: 2 node(s) {reason}, 1 Insufficient {EFA}.")
    assert scene.explain().faults == ["NotEfa"]

    hold(scene, "a")
    scene.pod("p", said=f"0/3 nodes are available: 1 node(s) {reason}, 2 Insufficient {EFA}.")
    answer = scene.explain()
    assert (answer.faults, answer.notes, answer["AllHeld"]["nodes"]) == (["Undetermined"], ["AllHeld"], ["a"])


@pytest.mark.parametrize(("operator", "node"), [("In", "a"), ("NotIn", "")])
def test_a_pod_is_not_counted_on_the_node_that_it_avoids(scene, operator, node):
    raw = scene.pod("p", affinity=node_affinity(rule("metadata.name", operator, "a", field="matchFields")))

    assert Pod.parse(raw).node == node


def test_huge_pages_that_no_node_has_are_not_hidden_by_devices_in_use(scene):
    hold(scene, "a", "b")
    scene.pod("p", WHOLE_NODE | {"hugepages-2Mi": "1Gi"}, said=SHORT)

    assert scene.explain().faults == ["AllHeld", "NoHugePages"]
