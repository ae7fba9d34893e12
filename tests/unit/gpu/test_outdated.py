"""Driver and toolkit pods that lack something of their DaemonSet's, though their config's hash is right."""

import copy

import pytest

from efa_stack.core.report import Status
from tests.unit.gpu.live import Gpu

NARROW = [{"key": "dedicated", "operator": "Exists"}]


def driver_pods(gpu):
    [name] = gpu.status().outputs["drivers"]
    return gpu.world.pods(name)


def test_a_pod_that_lacks_a_new_pull_secret_is_to_be_deleted():
    gpu, private = Gpu(), {"image": "example.com/typo"}
    gpu.up(driver=private)
    assert "ImagePullFailed" in gpu.causes()
    gpu.up(driver=private, imagePullSecrets=["login"])
    [problem, *_] = gpu.status().problems
    assert problem.cause == "OutdatedPodFailing" and "delete pod nvidia-driver-" in problem.remedy


@pytest.mark.parametrize(
    ("before", "after", "is_outdated"),
    [
        ({"tolerations": NARROW}, {}, True),
        ({}, {"tolerations": NARROW}, False),
        ({"tolerations": NARROW}, {"tolerations": [*NARROW, {"operator": "Exists", "effect": "NoSchedule"}]}, False),
        ({}, {"imagePullSecrets": ["login"]}, False),
        ({}, {"nodeSelector": {"kubernetes.io/os": "linux"}}, False),
    ],
    ids=["more taints", "fewer taints", "a taint that evicts nothing", "a secret", "a selector"],
)
def test_a_working_pod_is_outdated_only_if_a_tolerated_taint_would_evict_it(before, after, is_outdated):
    gpu = Gpu()
    gpu.up(**before)
    gpu.up(**after)
    assert gpu.status().status is Status.READY
    assert gpu.causes() == ({"DriverOutdated": ["busy", "idle"]} if is_outdated else {})


@pytest.mark.parametrize(
    ("image", "is_outdated"),
    [
        ("nvcr.io/nvidia/driver:580.1-ubuntu24.04", True),
        ("mirror.example.com:5000/driver:595.91.07-ubuntu24.04", False),
        ("nvcr.io/nvidia/driver:595.91.07-ubuntu24.04@sha256:ab", False),
        ("nvcr.io/nvidia/driver@sha256:ab", False),
    ],
)
def test_a_pod_with_a_tag_that_was_set_by_hand_is_outdated_and_one_that_a_webhook_rewrote_is_not(image, is_outdated):
    gpu = Gpu()
    gpu.up()
    pod = driver_pods(gpu)["busy"]
    pod["spec"] = copy.deepcopy(pod["spec"])
    pod["spec"]["containers"][0]["image"] = image
    assert gpu.causes() == ({"DriverOutdated": ["busy"]} if is_outdated else {})


def test_the_summary_says_how_far_an_upgrade_has_got():
    gpu = Gpu()
    gpu.up()
    assert gpu.status().summary == "2 of 2 GPU nodes ready"
    gpu.up(driver={"version": "610.57.04"})
    assert gpu.status().summary.endswith("ready; the last change of the driver or toolkit is in effect on no node")
    for node, ending in [("idle", "is not in effect on 1 node (busy)"), ("busy", "2 of 2 GPU nodes ready")]:
        gpu.world.delete(("Pod", "gpu-system", driver_pods(gpu)[node]["metadata"]["name"]))
        gpu.world.reconcile()
        assert gpu.status().summary.endswith(ending)
