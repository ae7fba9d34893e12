"""The first broken link of a node."""

import dataclasses

import pytest

from efa_stack.core import nodes
from efa_stack.core.manifests import CONFIG_HASH
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod
from efa_stack.core.report import Severity, Status
from efa_stack.core.workloads import Workload
from efa_stack.gpu import diagnosis, labels, manifests, pods
from efa_stack.gpu.state import Observation
from tests.unit.gpu.worlds import RHCOS, daemon_sets, node, rhcos, scanned, target

GENERIC = target()
EIGHT = {"nvidia.com/gpu": "8"}
CRASHING = {"ready": False, "reason": "CrashLoopBackOff"}
OLD = {"annotations": {CONFIG_HASH: "old"}}


def running(wanted, **changes):
    """Return the workloads with a pod on node a. `changes` alters the pod of a part."""
    by_name = {}
    for daemon_set in daemon_sets(wanted, [node()]):
        name, metadata = daemon_set["metadata"]["name"], daemon_set["spec"]["template"]["metadata"]
        pod = Pod("gpu-system", f"{name}-x", "a", labels=metadata["labels"], annotations=metadata["annotations"])
        pod = dataclasses.replace(pod, **changes.get(pods.part_of(daemon_set).setting, {}))
        by_name[name] = Workload("gpu-system", name, daemon_set, {"a": pod})
    return by_name


def diagnose(wanted=GENERIC, workloads=None, relabel=(), **fields):
    labelled = scanned(wanted, node(**{"allocatable": EIGHT, **fields}))
    labelled = dataclasses.replace(labelled, labels={**labelled.labels, **dict(relabel)})
    return diagnosis.diagnose(wanted, Observation([labelled], running(wanted) if workloads is None else workloads))


def verdict(found):
    return found.status, [problem.cause for problem in found.problems]


@pytest.mark.parametrize(
    ("given", "cause", "outlook"),
    [
        ({"relabel": {labels.SCAN: "old"}}, "NotScanned", Severity.WAITING),
        ({"version": "22.04"}, "RunNeeded", Severity.FATAL),
        ({"os": ""}, "NodeLabelsMissing", Severity.FATAL),
        ({"runtime": "docker://27"}, "OtherRuntime", Severity.FATAL),
        ({"allocatable": {"nvidia.com/gpu": "7"}}, "NotAdvertised", Severity.WAITING),
        ({"relabel": {labels.deploy("driver"): "pre-installed"}}, "HostDriverPresent", Severity.FATAL),
        (
            {"workloads": running(GENERIC, driver=CRASHING | {"message": "driver is pre-installed on host"})},
            "HostDriverPresent",
            Severity.FATAL,
        ),
        (
            {"workloads": running(GENERIC, driver={"ready": False}, devicePlugin=CRASHING)},
            "PodStarting",
            Severity.WAITING,
        ),
        ({"workloads": running(GENERIC, containerToolkit=CRASHING)}, "CrashLoop", Severity.STUCK),
        ({"workloads": running(GENERIC, driver=CRASHING | OLD)}, "OutdatedPodFailing", Severity.FATAL),
        ({"workloads": running(GENERIC, devicePlugin={"annotations": {}})}, "PodOutdated", Severity.WAITING),
    ],
)
def test_a_node_that_advertises_is_still_not_ready_with_a_broken_link(given, cause, outlook):
    report = diagnose(**given)
    assert (report.status, report.problems[0].cause, report.outlook) == (Status.PENDING, cause, outlook)


def test_the_last_modes_pods_never_make_a_node_ready():
    precompiled = target(driver={"mode": "precompiled"})
    assert verdict(diagnose(precompiled)) == (Status.READY, [])
    assert verdict(diagnose(precompiled, running(GENERIC) | running(precompiled))) == (
        Status.PENDING,
        ["OldPodLeaving"],
    )


def test_a_paused_part_is_waited_for():
    workloads = running(GENERIC)
    workloads["nvidia-device-plugin"] = dataclasses.replace(workloads["nvidia-device-plugin"], pods={})
    report = diagnose(workloads=workloads, relabel={labels.deploy("device-plugin"): "paused-for-driver-upgrade"})
    assert verdict(report) == (Status.PENDING, ["PartPaused"])


def test_a_working_outdated_pod_is_reported_and_holds_nothing_back():
    report = diagnose(workloads=running(GENERIC, containerToolkit=OLD))
    assert verdict(report) == (Status.READY, ["DriverOutdated"])
    assert report.outputs["nodes"] == {"gpu": 1, "ready": 1, "outdated": 1}
    assert report.lists["outdatedPods"] == ["gpu-system/nvidia-container-toolkit-x on a"]


def test_mode_host_says_when_the_node_has_no_driver():
    host = target(driver={"mode": "host"})
    waiting = running(host, containerToolkit={"ready": False, "container": manifests.DRIVER_CHECK})
    assert verdict(diagnose(host, waiting)) == (Status.PENDING, ["HostDriverAbsent"])


def test_notes_hold_nothing_back():
    assert verdict(diagnose(relabel={labels.OPERANDS: "false"})) == (Status.NO_DEVICES, ["NotSelected"])
    left = diagnose(annotations={"nvidia.com/gpu-driver-upgrade-enabled": "true"})
    assert verdict(left) == (Status.READY, ["UpgradeAnnotationLeft"])


@pytest.mark.parametrize(
    ("unseen", "status"),
    [
        (Node("x", {nodes.INSTANCE_TYPE: "p6-b200.48xlarge"}), Status.PENDING),
        (Node("x", taints=(nodes.Taint("nvidia.com/gpu", "NoSchedule"),)), Status.PENDING),
        (Node("x", {nodes.INSTANCE_TYPE: "g4ad.xlarge"}), Status.NO_DEVICES),
    ],
)
def test_a_likely_gpu_node_that_nfd_cannot_reach_is_not_overlooked(unseen, status):
    assert verdict(diagnosis.diagnose(GENERIC, Observation([], running(GENERIC), [unseen]))) == (
        status,
        ["NfdWorkerAbsent"],
    )


def test_an_operator_that_arrives_later_ends_the_wait():
    report = diagnosis.diagnose(GENERIC, Observation([], running(GENERIC), operator_objects=["ClusterPolicy x"]))
    assert verdict(report) == (Status.PENDING, ["GpuOperatorPresent"])


@pytest.mark.parametrize(("booted", "is_stale"), [(RHCOS, False), ("9.6.20251113-0", True), ("unheard-of", False)])
def test_a_label_of_another_rhcos_than_the_node_runs_is_in_the_summary(booted, is_stale):
    wanted = target(True)
    labelled = scanned(wanted, rhcos(os_image=f"Red Hat Enterprise Linux CoreOS {booted} (Plow)"))
    report = diagnosis.diagnose(wanted, Observation([labelled], {}))
    assert ("SystemLabelStale" in verdict(report)[1]) is is_stale
    assert report.summary.endswith("the RHCOS label is stale on 1 node (a)") is is_stale
