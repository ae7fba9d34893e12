import dataclasses

import pytest

from efa_stack.core import errors
from efa_stack.core.nodes import Node, Taint
from efa_stack.core.pools import PoolProgress
from efa_stack.core.report import Severity, Status, strictly
from efa_stack.numa import diagnosis, groups
from efa_stack.numa.rendered import Rendered
from efa_stack.numa.state import Observation
from efa_stack.numa.topology import Topology
from tests.unit.numa.worlds import CUSTOM, PLAIN, node, open_shift, pool, settings, source, workload

GPU = settings("gpu")
GPU_CUSTOM = {"poolName": "gpu"} | CUSTOM
A, B = node("a", "gpu"), node("b", "gpu")
LOCKED_OUT = {"ready": False, "reason": "Unschedulable"}
NO_POLICY = {"ready": False, "reason": "CreateContainerError"}
GPU_ONLY = frozenset({"gpu"})


def published(*names):
    return {name: Topology(name) for name in names}


def diagnose(wanted, nodes, exporters, layout=None, **observed):
    layout = layout or open_shift()
    observed = {"published": published(*(member.name for member in nodes))} | observed
    return diagnosis.diagnose(wanted, groups.resolve(wanted, layout), Observation(layout, nodes, exporters, **observed))


def causes(report):
    return {problem.cause: list(problem.nodes) for problem in report.problems}


def reasons(report):
    return {
        kind: condition["reason"]
        for kind, condition in report.outputs["conditions"].items()
        if condition["status"] == "True"
    }


def test_a_healthy_pool_is_available():
    report = diagnose(GPU, [A], {"gpu": workload(GPU, "gpu", a={})}, published=published("a", "gone"))
    assert (report.status, report.problems, report.outputs["nodes"]) == (Status.READY, (), {"selected": 1, "ready": 1})
    assert {kind: condition["status"] for kind, condition in report.outputs["conditions"].items()} == {
        "Available": "True",
        "Upgradeable": "True",
        "Progressing": "False",
        "Degraded": "False",
        "MachineConfigPoolPaused": "False",
    }
    [group] = report.outputs["nodeGroups"]
    assert (group["daemonSet"], group["ready"]) == ("numa-system/numaresourcesoperator-gpu", True)
    assert report.lists == {"topologiesOutsideTheGroups": ["gone"]}


def test_a_ready_pod_is_not_enough():
    report = diagnose(GPU, [A], {"gpu": workload(GPU, "gpu", a={})}, published={})
    assert (causes(report), reasons(report)) == ({"NotPublished": ["a"]}, {"Progressing": "DaemonSetIsUpdating"})
    assert "numa-system/numaresourcesoperator-gpu" in report.outputs["conditions"]["Progressing"]["message"]


def test_the_outputs_have_the_operators_status_of_each_pool_and_its_related_objects():
    layout = open_shift(pool("gpu", paused=True, settled=False))
    outputs = diagnose(GPU, [A], {"gpu": workload(GPU, "gpu", a={})}, layout).outputs
    config = outputs["nodeGroups"][0]["config"]
    assert outputs["machineConfigPools"] == [{"name": "gpu", "updated": False, "paused": True, "config": config}]
    assert [list(reference.values()) for reference in outputs["relatedObjects"]] == [
        ["", "namespaces", "numa-system"],
        ["apiextensions.k8s.io", "customresourcedefinitions", "noderesourcetopologies.topology.node.k8s.io"],
        ["apps", "daemonsets", "numaresourcesoperator-gpu", "numa-system"],
    ]


@pytest.mark.parametrize("ready", [True, False])
@pytest.mark.parametrize(("seconds", "outlook"), [(300, Severity.STUCK), (600, Severity.WAITING)])
def test_an_exporter_is_given_discovery_seconds_to_publish(ready, seconds, outlook):
    wanted = settings("gpu", wait={"discoverySeconds": seconds})
    running = dataclasses.replace(workload(wanted, "gpu", a={"ready": ready, "ready_since": 800}), read_at=1000)
    report = diagnose(wanted, [A], {"gpu": running}, published={})
    assert (causes(report), report.outlook) == ({"NotPublished": ["a"]}, outlook)


@pytest.mark.parametrize(
    ("amounts", "missing"),
    [({"cpu": "0"}, "no cpu and no memory,"), ({"cpu": 48}, "no memory,"), ({"cpu": "48", "memory": "1Gi"}, None)],
)
def test_zones_without_cpus_or_memory_are_noted(amounts, missing):
    zones = [{"resources": [{"name": name, "allocatable": amount} for name, amount in amounts.items()]}, {}]
    topology = Topology.parse({"metadata": {"name": "a"}, "zones": zones})
    report = diagnose(GPU, [A], {"gpu": workload(GPU, "gpu", a={})}, published={"a": topology})
    assert (report.status, report.ready_nodes) == (Status.READY, 1)
    assert [(note.cause, f"list {missing}" in note.detail) for note in report.problems] == (
        [("ZonesIncomplete", True)] if missing else []
    )


@pytest.mark.parametrize(("settled", "expected"), [(True, {"WrongPolicy": ["a"]}), (False, {})])
def test_a_custom_pools_node_is_not_ready_with_the_workers_policy_unless_a_pool_is_on_its_way(settled, expected):
    wanted = settings("worker")
    rendered = {"gpu": Rendered({"topologyManagerPolicy": "restricted", "topologyManagerScope": "pod"})}
    layout = dataclasses.replace(open_shift(pool("worker", settled=settled), pool("gpu")), rendered=rendered)
    report = diagnose(wanted, [A], {"worker": workload(wanted, "worker", a={})}, layout)
    assert (causes(report), report.pending) == (expected, settled)


def test_paused_publishing_needs_no_topology():
    wanted = settings({"poolName": "gpu", "config": {"infoRefreshPause": "Enabled"}})
    report = diagnose(wanted, [A], {"gpu": workload(wanted, "gpu", a={})}, published={})
    assert (report.status, causes(report)) == (Status.READY, {"PublishingPaused": []})


def test_an_empty_group_is_not_ready_for_want_of_pods():
    report = diagnose(GPU, [], {"gpu": workload(GPU, "gpu")})
    assert (report.status, causes(report)) == (Status.NO_DEVICES, {"EmptyGroup": []})


def test_a_missing_daemon_set_is_degraded_even_with_no_nodes():
    report = diagnose(GPU, [], {})
    assert (report.outlook, reasons(report)) == (Severity.FATAL, {"Degraded": "InternalError"})


def test_a_taint_leaves_a_node_out_but_not_a_whole_group():
    tainted = dataclasses.replace(B, taints=(Taint("gpu", "NoSchedule"),))
    some = diagnose(GPU, [A, tainted], {"gpu": workload(GPU, "gpu", a={})})
    assert (some.status, causes(some)) == (Status.READY, {"UntoleratedTaint": ["b"]})
    everyone = diagnose(GPU, [tainted], {"gpu": workload(GPU, "gpu")})
    assert everyone.outlook is Severity.STUCK
    assert "nodeGroups[0].config.tolerations" in everyone.problems[0].remedy


@pytest.mark.parametrize(("allowed", "expected"), [(False, "Degraded"), (True, "Available")])
def test_a_selector_of_several_pools_is_deployed_and_degraded_unless_allowed(allowed, expected):
    wanted = settings({"machineConfigPoolSelector": {}}, multiplePoolsPerGroup=allowed)
    exporters = {"gpu": workload(wanted, "gpu", a={}), "worker": workload(wanted, "worker", w={})}
    report = diagnose(wanted, [A, node("w", "worker")], exporters)
    assert (report.status, next(iter(reasons(report)))) == (Status.READY, expected)


def test_a_node_that_two_groups_select_needs_one_exporter():
    wanted = settings({"poolName": "x", "nodeSelector": {}}, {"poolName": "y", "nodeSelector": {"k": "v"}})
    exporters = {"x": workload(wanted, "x", PLAIN, a=LOCKED_OUT), "y": workload(wanted, "y", PLAIN, a={})}
    report = diagnose(wanted, [Node("a", {"k": "v"})], exporters, PLAIN)
    assert (report.status, causes(report), report.nodes[0].facts["pool"]) == (Status.READY, {"SharedNode": ["a"]}, "y")
    exporters["y"] = workload(wanted, "y", PLAIN, a={"ready": False, "reason": "CrashLoopBackOff"})
    assert "CrashLoop" in causes(diagnose(wanted, [Node("a", {"k": "v"})], exporters, PLAIN))


@pytest.mark.parametrize(
    ("old_pod", "old_image", "outlook"),
    [({}, None, Severity.NOTE), ({"ready": False}, None, Severity.FATAL), ({}, "example.com/old", Severity.FATAL)],
)
def test_a_dropped_groups_pod_stands_in_only_if_it_shows_that_the_new_one_will_work(old_pod, old_image, outlook):
    old = workload(settings("worker", imageSpec=old_image), "worker", a=old_pod)
    report = diagnose(GPU, [A], {"gpu": workload(GPU, "gpu", a=LOCKED_OUT), "worker": old})
    assert report.outlook is outlook
    assert ("HeldByDroppedGroup" in causes(report), causes(report)["HandOver"]) == (outlook is Severity.FATAL, ["a"])


def test_a_pod_that_lacks_its_policy_is_explained_by_the_pool():
    wanted, layout = settings(GPU_CUSTOM), open_shift(pool("gpu", settled=False, updated_machines=1))
    report = diagnose(wanted, [A, B], {"gpu": workload(wanted, "gpu", a={}, b=NO_POLICY)}, layout, policies=GPU_ONLY)
    assert (causes(report), reasons(report)) == (
        {"PoolUpdating": ["b"]},
        {"Progressing": "MachineConfigPoolIsUpdating"},
    )


def test_a_daemon_set_that_waits_for_its_pool_is_not_missing_until_the_pool_is_done():
    wanted = settings(GPU_CUSTOM)
    assert causes(diagnose(wanted, [A], {}, policies=GPU_ONLY)) == {"PoolUpdating": ["a"]}
    assert causes(diagnose(wanted, [A], {}, policies=GPU_ONLY, rolled_out=GPU_ONLY)) == {"ObjectMissing": ["a"]}


def test_a_paused_pool_holds_no_other_back():
    wanted, layout = settings("worker", GPU_CUSTOM), open_shift(pool("worker"), pool("gpu", paused=True))
    exporters = {"gpu": workload(wanted, "gpu", a=NO_POLICY), "worker": workload(wanted, "worker", w={})}
    report = diagnose(wanted, [A, node("w", "worker")], exporters, layout)
    assert (report.status, causes(report)) == (Status.READY, {"PoolPaused": ["a"], "PolicyPending": []})
    assert report.outputs["conditions"]["MachineConfigPoolPaused"]["message"] == "gpu"
    assert [group["ready"] for group in report.outputs["nodeGroups"]] == [True, False]


def test_a_pool_that_was_unpaused_needs_a_run():
    wanted = settings(GPU_CUSTOM)
    report = diagnose(wanted, [A], {"gpu": workload(wanted, "gpu", a=NO_POLICY)})
    assert (report.outlook, report.problems[0].cause) == (Severity.FATAL, "PolicyPending")


def test_kubelet_configs_that_changed_or_disagree_are_noted():
    sources = [source("a", {}, topologyManagerScope="container"), source("b", {}, topologyManagerScope="pod")]
    report = diagnose(GPU, [A], {"gpu": workload(GPU, "gpu", a={})}, open_shift(kubelets=sources))
    assert (report.status, set(causes(report))) == (Status.READY, {"ConfigOutdated", "KubeletConfigsDisagree"})
    assert strictly(report).status is Status.PENDING


def test_a_pool_that_has_gone_is_degraded():
    with pytest.raises(errors.Refusal) as refusal:
        groups.resolve(settings("gone"), open_shift())
    report = diagnosis.invalid(refusal.value)
    assert (causes(report), reasons(report)) == (
        {"InvalidNodeGroup": []},
        {"Degraded": "ValidationErrorUnderNodeGroups"},
    )


DEGRADED = PoolProgress(pool("gpu", degraded="no drain"), has_config=False)


@pytest.mark.parametrize(
    ("rollouts", "outlook"),
    [
        ([PoolProgress(pool("gpu"), False)], Severity.WAITING),
        ([PoolProgress(pool("gpu", settled=False), True), PoolProgress(pool("worker"), False)], None),
        ([PoolProgress(pool("gpu"), False), PoolProgress(pool("gpu"), True)], None),
        ([PoolProgress(pool("gpu", paused=True), False)], None),
        ([DEGRADED, PoolProgress(pool("worker"), True)], Severity.STUCK),
        ([DEGRADED, PoolProgress(pool("worker"), False)], Severity.WAITING),
    ],
    ids=["stale", "another is slow", "from either config", "paused meanwhile", "degraded", "ends no other's wait"],
)
def test_a_gate_waits_for_its_own_pool(rollouts, outlook):
    report = diagnosis.rollout("gpu", [], rollouts)
    assert (report.outlook if report.pending else None) is outlook
