"""What NVIDIA's precompiled images lack."""

import pytest

from tests.unit.gpu.live import GPUS, Gpu
from tests.unit.gpu.worlds import daemon_sets, node, planned, target

PRECOMPILED = {"mode": "precompiled"}


@pytest.mark.parametrize(
    ("release", "kernel", "driver", "reason"),
    [
        ("22.04", "5.15.0-1084-aws", {}, None),
        ("22.04", "6.8.0-60-generic", {"version": "580"}, None),
        ("26.04", "7.0.0-1006-aws", {}, None),
        ("24.04", "6.14.0-1012-aws", {"image": "example.com/own"}, None),
        (
            "24.04",
            "6.14.0-1012-aws",
            {},
            "595-6.14.0-1012-aws-ubuntu24.04: for ubuntu24.04 it builds only for kernel 6.8",
        ),
        ("24.04", "6.8.0-1021-aws-64k", {}, "only for the kernel flavours"),
        ("26.04", "7.0.0-1006-aws", {"version": "580"}, "only branch 595"),
    ],
)
def test_an_image_that_nvidia_does_not_build_is_warned_of(release, kernel, driver, reason):
    wanted, fleet = target(driver=PRECOMPILED | driver), [node(version=release, kernel=kernel)]
    warnings = planned(wanted, fleet, daemon_sets(wanted, fleet)).warnings
    assert [reason in warning for warning in warnings] == ([True] if reason else [])


def test_only_the_run_that_enters_the_mode_says_that_any_new_pod_evicts_jobs():
    gpu = Gpu()
    assert "whenever its pod is replaced" in gpu.up(driver=PRECOMPILED).warnings
    assert gpu.up(driver=PRECOMPILED).warnings == ""


@pytest.mark.parametrize(
    ("change", "is_refused"),
    [
        ({"driver": PRECOMPILED | {"version": "580"}}, False),
        ({"imagePullSecrets": ["login"]}, False),
        ({"tolerations": []}, True),
        ({"nodeSelector": {"pool": "b"}}, True),
        ({"driver": {"mode": "generic"}}, True),
    ],
    ids=str,
)
def test_a_run_leaves_the_pod_under_a_job_or_is_refused(change, is_refused):
    gpu = Gpu(busy=Gpu.machine("a", taints=[{"key": "dedicated", "effect": "NoExecute"}]))
    gpu.up(driver=PRECOMPILED)
    gpu.world.run_job("busy", GPUS)
    [name] = gpu.status().outputs["drivers"]
    before = gpu.world.pods(name)["busy"]["metadata"]["uid"]
    if is_refused:
        assert "jobs/job-0 on busy" in gpu.refusal(**{"driver": PRECOMPILED} | change)
    else:
        gpu.up(**{"driver": PRECOMPILED} | change)
    assert gpu.world.pods(name)["busy"]["metadata"]["uid"] == before
