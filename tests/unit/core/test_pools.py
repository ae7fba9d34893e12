import base64

import pytest

from efa_stack.core import errors, pools
from efa_stack.core.nodes import Node
from efa_stack.core.pools import MachinePool, PoolProgress
from efa_stack.core.report import Severity


def role(name):
    return {f"node-role.kubernetes.io/{name}": ""}


WORKER = MachinePool("worker", {}, {"matchLabels": role("worker")}, {"matchLabels": {pools.ROLE: "worker"}}, machines=3)
MASTER = MachinePool("master", {}, {"matchLabels": role("master")}, {"matchLabels": {pools.ROLE: "master"}}, machines=3)
BOTH_ROLES = {"matchExpressions": [{"key": pools.ROLE, "operator": "In", "values": ["worker", "gpu"]}]}
GPU = MachinePool("gpu", {}, {"matchLabels": role("gpu")}, BOTH_ROLES, machines=2)
ALL = [MASTER, WORKER, GPU]


def config(pool, content="a", **more):
    return pools.machine_config("ours", pool, files={"/etc/ours": content}, **more)


def parsed(target="old", running="old", updated=2, messages=None, **conditions):
    listed = [
        {"type": kind, "status": str(state), "message": (messages or {}).get(kind, "")}
        for kind, state in conditions.items()
    ]
    status = {
        "configuration": {"name": running, "source": [{"name": "ours"}]},
        "machineCount": 2,
        "updatedMachineCount": updated,
        "conditions": listed,
    }
    return MachinePool.parse(
        {"metadata": {"name": "gpu"}, "spec": {"configuration": {"name": target}}, "status": status}
    )


@pytest.mark.parametrize(
    ("pool", "settled", "updated"),
    [
        (parsed(Updated=True), True, 2),
        (parsed(), True, 2),
        (parsed(target="new", Updated=True), False, 0),
        (parsed(target="new", updated=1, Updated=False), False, 1),
        (parsed(updated=1, Updated=True), False, 1),
        (parsed(Updated=False), False, 2),
    ],
    ids=["done", "no conditions", "stale just after a change", "half way", "a node behind", "not updated"],
)
def test_a_pool_is_settled_only_when_all_its_signs_agree(pool, settled, updated):
    assert (pool.settled, pool.updated_machines) == (settled, updated)


def test_a_pool_that_the_operator_has_not_seen_parses():
    assert MachinePool.parse({"metadata": {"name": "new"}, "spec": {}}) == MachinePool("new")


def test_the_specific_condition_says_why_a_pool_is_degraded():
    assert parsed(Degraded=True, NodeDegraded=True, messages={"NodeDegraded": "drain"}).degraded == "drain"
    assert parsed(Degraded=True).degraded == "Degraded"
    assert parsed(Degraded=False).degraded == ""


@pytest.mark.parametrize(
    ("roles", "expected"),
    [(["worker"], WORKER), (["worker", "gpu"], GPU), (["worker", "gpu", "master"], MASTER), (["other"], None)],
)
def test_a_node_belongs_to_one_pool(roles, expected):
    node = Node("a", {f"node-role.kubernetes.io/{name}": "" for name in roles})
    assert pools.pool_of(node, ALL) == pools.pool_of(node, reversed(ALL)) == expected


def test_a_machine_config_holds_its_files_as_data_urls():
    manifest = config(GPU, "text\n")
    [file] = manifest["spec"]["config"]["storage"]["files"]
    assert base64.b64decode(file["contents"]["source"].partition(",")[2]) == b"text\n"
    assert manifest["metadata"]["labels"] == {pools.ROLE: "gpu"}
    assert "systemd" not in manifest["spec"]["config"]


@pytest.mark.parametrize(
    ("live", "planned", "expected"),
    [
        (None, config(GPU), ["gpu"]),
        (config(GPU), None, ["gpu"]),
        (config(GPU), config(GPU), []),
        (config(GPU), config(GPU, "b"), ["gpu"]),
        (config(GPU), config(GPU, kernel_arguments=["quiet"]), ["gpu"]),
        (None, config(WORKER), ["worker", "gpu"]),
        (config(WORKER), config(GPU), ["worker"]),
        (None, None, []),
    ],
    ids=["made", "deleted", "same", "file", "argument", "worker reaches custom pools", "narrowed", "none"],
)
def test_the_pools_that_a_change_reboots(live, planned, expected):
    assert [pool.name for pool in pools.rebooted_by(live, planned, ALL)] == expected


def test_a_pool_without_nodes_reboots_nothing():
    assert pools.rebooted_by(None, config(GPU), [MachinePool("gpu", config_selector=BOTH_ROLES)]) == []


def test_every_pool_that_is_not_named_is_refused_with_its_number_of_nodes():
    with pytest.raises(errors.Refusal) as refusal:
        pools.guard_reboots([MASTER, WORKER, GPU], ["master"], "the.key")
    assert [str(fault) for fault in refusal.value.faults] == [
        f"MachineConfigPool {name}: this change drains and reboots its {count} nodes\n"
        "    When its jobs can be stopped, run `pulumi config set --path the.key master,worker,gpu`."
        for name, count in [("worker", 3), ("gpu", 2)]
    ]


def test_a_paused_pool_reboots_later():
    [reboot] = pools.reboots([MachinePool("gpu", paused=True, machines=1)], {}, None)
    assert reboot.effect == "drains and reboots the 1 node of pool gpu once it is unpaused"


def test_a_rendered_config_must_hold_the_present_content():
    unit = {"name": "a.service", "contents": "one"}
    ours = config(GPU, units=[unit], kernel_arguments=["quiet"])
    merged = pools.machine_config(
        "rendered", GPU, files={"/etc/ours": "a", "/etc/other": ""}, units=[unit], kernel_arguments=["ro", "quiet"]
    )
    assert pools.is_rendered_into(ours, merged)
    assert not pools.is_rendered_into(ours, None)
    assert not pools.is_rendered_into(config(GPU, "b"), merged)
    assert not pools.is_rendered_into(config(GPU, units=[unit | {"contents": "two"}]), merged)
    assert not pools.is_rendered_into(config(GPU, kernel_arguments=["loud"]), merged)


@pytest.mark.parametrize(
    ("state", "has_config", "cause", "severity", "detail"),
    [
        ({"updated_machines": 2}, False, "PoolUpdating", Severity.WAITING, "updated 0 of 2 nodes"),
        ({"settled": False, "updated_machines": 1}, False, "PoolUpdating", Severity.WAITING, "updated 1 of 2 nodes"),
        ({"settled": False, "updated_machines": 1}, True, "PoolUpdating", Severity.WAITING, "updated 1 of 2 nodes"),
        ({"settled": False, "degraded": "no drain"}, False, "PoolDegraded", Severity.STUCK, "no drain"),
        ({"paused": True, "degraded": "no drain"}, False, "PoolPaused", Severity.NOTE, "not waited for"),
    ],
)
def test_why_a_pool_is_not_done(state, has_config, cause, severity, detail):
    problem = pools.problem(PoolProgress(MachinePool("gpu", machines=2, **state), has_config))
    assert (problem.cause, problem.severity) == (cause, severity)
    assert detail in problem.detail


@pytest.mark.parametrize("state", [{}, {"paused": True, "settled": False}])
def test_a_pool_that_runs_our_config_is_done_also_if_it_was_paused_since(state):
    assert pools.problem(PoolProgress(MachinePool("gpu", machines=2, **state), has_config=True)) is None
