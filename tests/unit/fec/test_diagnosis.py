"""When a node is ready, and why not."""

import dataclasses

import pytest

from efa_stack.core.nodes import Node, Taint
from efa_stack.core.pods import Pod
from efa_stack.core.report import Severity, Status
from efa_stack.core.workloads import Workload
from efa_stack.fec import diagnosis
from efa_stack.fec.node_config import NodeConfig
from efa_stack.fec.state import Observation, Upstream
from tests.unit.fec.worlds import ACC100_VFS, acc200, applied, card, config, inventory, node, parse, policy

ONE = parse(policy())
NOW = 10000.0


def workload(names, **pod):
    pods = {name: Pod("ns", f"pod-{name}", name, **pod) for name in names}
    return Workload("ns", "workload", {"metadata": {"generation": 1}}, pods, read_at=NOW)


def observed(*configs, advertised=2, **changes):
    names = [live.name for live in configs]
    nodes = [node(name, allocatable={ACC100_VFS: str(advertised)}) for name in names]
    running = workload(names)
    return dataclasses.replace(Observation(inventory(*configs, nodes=nodes), running, running, running), **changes)


def verdict(wanted, observation):
    report = diagnosis.diagnose(wanted, observation)
    return report.status, [problem.cause for problem in report.problems]


def test_an_applied_and_advertised_node_is_ready():
    report = diagnosis.diagnose(ONE, observed(applied(ONE)))
    assert (report.status, report.problems, report.outputs["resources"]) == (Status.READY, (), {ACC100_VFS: 2})
    assert report.outputs["afterDestroy"][0] == "VFs are left on a 0000:af:00.0 (2 VFs)."


@pytest.mark.parametrize(
    ("observation", "cause"),
    [
        (observed(applied(ONE, observed=1)), "Configuring"),
        (observed(applied(ONE, reason="InProgress")), "Configuring"),
        (observed(applied(ONE, vfs=0)), "VfsLost"),
        (observed(applied(ONE, reason="Failed", observed=1)), "ConfigurationFailed"),
        (observed(config(cards=[card(vfs=2)])), "SpecNotWritten"),
        (observed(config(cards=[card(device="57c0")])), "PolicyDoesNotFit"),
        (observed(dataclasses.replace(config(cards=[]), condition={})), "NoInventory"),
        (observed(applied(ONE), advertised=0), "VfsNotAdvertised"),
        (observed(applied(ONE), advertised=16), "VfsNotAdvertised"),
        (observed(applied(ONE), daemon=workload("a", ready=False, reason="CrashLoopBackOff")), "CrashLoop"),
        (observed(applied(ONE), plugin=workload("a", ready=False, reason="ErrImagePull")), "ImagePullFailed"),
        (observed(applied(ONE), labeler=Workload("ns", "labeler", None)), "ObjectMissing"),
        (observed(applied(ONE), upstream=Upstream(policies=["SriovFecClusterConfig ns/x"])), "OperatorConflict"),
    ],
)
def test_the_first_broken_link_is_named(observation, cause):
    assert verdict(ONE, observation) == (Status.PENDING, [cause])


@pytest.mark.parametrize(
    ("other", "outlook"),
    [(applied(ONE, "b", reason="InProgress"), Severity.WAITING), (applied(ONE, "b"), Severity.FATAL)],
)
def test_a_hopeless_node_ends_the_wait_only_when_the_others_are_done(other, outlook):
    report = diagnosis.diagnose(ONE, observed(config(cards=[card(device="57c0")]), other))
    assert (report.status, report.outlook) == (Status.PENDING, outlook)


def test_spare_cards_unused_policies_and_ties_are_notes():
    elsewhere = parse(policy(queues=acc200(), acceleratorSelector={"deviceID": "57c0"}))
    assert verdict(elsewhere, observed(config(), advertised=0)) == (Status.READY, ["UnmatchedCard", "UnusedPolicy"])
    assert verdict(parse(policy("q"), policy()), observed(applied(ONE))) == (
        Status.READY,
        ["PriorityTie", "UnusedPolicy"],
    )


@pytest.mark.parametrize(
    ("labeler", "taints", "expected"),
    [
        (workload("w", ready_since=NOW - 60), (), (Status.NO_DEVICES, [])),
        (workload("w", ready_since=NOW - 1), (), (Status.PENDING, ["PodStarting"])),
        (workload("w", ready=False, reason="ErrImagePull"), (), (Status.PENDING, ["ImagePullFailed"])),
        (workload(""), (Taint("busy", "NoSchedule"),), (Status.NO_DEVICES, ["NotInspected"])),
    ],
)
def test_no_devices_needs_the_labeler_to_have_looked(labeler, taints, expected):
    observation = observed(labeler=labeler, unlabelled=[Node("w", taints=taints)])
    assert verdict(parse(), observation) == expected
    assert bool(diagnosis.undiscovered(parse(), observation)) == (expected[0] is Status.PENDING)


def test_a_label_that_outlived_its_card_is_a_note():
    assert verdict(parse(), observed(config(cards=[]))) == (Status.NO_DEVICES, ["NoCards"])


def test_a_node_that_is_not_selected_may_lose_its_card():
    assert verdict(parse(nodeSelector={"site": "b"}), observed(config(cards=[]))) == (Status.NO_DEVICES, [])


@pytest.mark.parametrize(
    ("vfs", "reason", "ages", "causes"),
    [
        (0, "InProgress", (5, 600, 600), ["VfsLost"]),
        (0, "InProgress", (200, 195, 600), ["Configuring"]),
        (2, "InProgress", (5, 600, 600), ["PfBbConfigDead"]),
        (2, "Succeeded", (50, 5000, 5000), ["PfBbConfigDead"]),
        (2, "Succeeded", (100, 5000, 5000), []),
        (2, "Succeeded", (50, 600, 5000), []),
        (2, "Succeeded", (50, 5000, 600), []),
    ],
    ids=["lost", "rebooted", "in a round", "between rounds", "one round", "new pod", "new spec"],
)
def test_a_daemon_that_repeats_an_applied_spec_is_told_from_one_that_has_cause_to(vfs, reason, ages, causes):
    reported_at, started_at, written_at = (NOW - age for age in ages)
    live = dataclasses.replace(applied(ONE, vfs=vfs, reason=reason), reported_at=reported_at, written_at=written_at)
    assert verdict(ONE, observed(live, daemon=workload("a", ready_since=started_at)))[1] == causes


def test_only_a_vfio_card_has_a_process_that_can_die():
    wanted = parse(policy(driver="igb_uio"))
    assert verdict(wanted, observed(dataclasses.replace(applied(wanted), reported_at=NOW))) == (Status.READY, [])


def test_the_cure_for_lost_vfs_is_the_daemons_pod_and_says_what_it_sets_off():
    wanted = parse(policy(drainSkip=False))
    [problem] = diagnosis.diagnose(wanted, observed(applied(wanted, vfs=0))).problems
    assert "`kubectl -n ns delete pod pod-a`. That drains the node and resets" in problem.remedy


def test_the_times_of_a_config_are_those_of_its_condition_and_of_the_last_write_to_its_spec():
    writes = [("f:spec", "00:00:10"), ("f:spec", "00:00:20"), ("f:status", "00:00:40")]
    managed = [{"fieldsV1": {field: {"f:any": {}}}, "time": f"1970-01-01T{time}Z"} for field, time in writes]
    status = {"conditions": [{"type": "Configured", "lastTransitionTime": "1970-01-01T00:00:30Z"}]}
    metadata = {"name": "a", "uid": "u", "generation": 2, "managedFields": managed}
    live = NodeConfig.parse({"metadata": metadata, "status": status})
    assert (live.written_at, live.reported_at) == (20, 30)


@pytest.mark.parametrize(("image", "is_named"), [(ONE.daemon.image, True), ("example.com/daemon", False)])
def test_a_failed_pull_from_red_hat_names_the_login(image, is_named):
    daemon = workload("a", ready=False, reason="ErrImagePull", image=image)
    [problem] = diagnosis.diagnose(ONE, observed(applied(ONE), daemon=daemon)).problems
    assert ("needs a Red Hat login" in problem.remedy) == is_named
