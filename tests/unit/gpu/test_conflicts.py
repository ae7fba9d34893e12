"""Nodes that a part of ours is known not to suit."""

import pytest

from efa_stack.core.report import Severity, Status
from tests.unit.gpu.live import Gpu

TYPE = "node.kubernetes.io/instance-type"
P6E, V100 = "p6e-gb200.36xlarge", "p3dn.24xlarge"
OVERRIDE = "NVreg_GrdmaPciTopoCheckOverride=1"
R580 = {"version": "580.178.04"}
FOR_P6E = R580 | {"moduleParameters": {"nvidia": [OVERRIDE]}}
FOR_V100 = R580 | {"kernelModuleType": "auto"}


def of_type(instance_type):
    return Gpu.machine("c", {TYPE: instance_type})


def joined_by(machine, **settings):
    gpu = Gpu()
    gpu.up(**settings)
    gpu.world.machines["odd"] = machine
    gpu.world.reconcile()
    return gpu


@pytest.mark.parametrize(
    ("instance_type", "driver", "cause", "remedy", "cure"),
    [
        (P6E, {}, "GpuDirectBroken", f'"580.178.04" and add {OVERRIDE}', FOR_P6E),
        ("ml.p6e-gb300.36xlarge", {"mode": "precompiled"}, "GpuDirectBroken", 'version to "580" and', FOR_P6E),
        (V100, {"version": "610.57.04", "kernelModuleType": "proprietary"}, "GpuTooOld", "580.178.04", FOR_V100),
        ("p3.2xlarge", R580, "GpuTooOld", "kernelModuleType to auto", FOR_V100),
    ],
)
def test_a_bad_pair_is_refused_and_the_remedy_passes(instance_type, driver, cause, remedy, cure):
    gpu = Gpu(odd=of_type(instance_type))
    message = gpu.refusal(driver=driver)
    assert f"would end in {cause} on odd: " in message and remedy in message
    assert gpu.up(driver=cure).warnings == ""
    assert gpu.causes(strict=True) == {}
    assert f"would end in {cause} on odd: " in gpu.refusal(driver=driver)


def test_a_node_that_is_left_out_or_has_its_own_driver_is_no_bad_pair():
    assert Gpu(odd=of_type(V100)).up(nodeSelector={"pool": "a"}).warnings == ""
    assert Gpu(odd=of_type(P6E)).up(driver={"mode": "host"}).warnings == ""
    assert Gpu(odd=of_type("p6-b200.48xlarge")).up().warnings == ""


@pytest.mark.parametrize(("driver", "warning"), [(R580, f"needs {OVERRIDE}"), ({"version": "610.57.04"}, "not known")])
def test_a_doubtful_driver_on_p6e_is_warned_of(driver, warning):
    assert warning in Gpu(odd=of_type(P6E)).up(driver=driver).warnings


def test_a_p6e_that_joins_later_fails_no_run_and_is_named_until_its_pod_is_replaced():
    gpu = joined_by(of_type(P6E))
    assert "GpuDirectBroken on 1 node (odd)" in gpu.up(devicePlugin={"image": "example.com/plugin"}).warnings
    assert (gpu.status().status, gpu.status(strict=True).status) == (Status.READY, Status.PENDING)
    assert gpu.causes() == {"GpuDirectBroken": ["odd"]}

    gpu.up(driver=FOR_P6E)
    [problem] = [problem for problem in gpu.status().problems if problem.cause == "GpuDirectBroken"]
    assert "delete pod nvidia-driver-" in problem.remedy


def test_a_driver_that_crashes_on_a_volta_that_joined_later_is_explained():
    gpu = joined_by(of_type(V100))
    [name] = gpu.status().outputs["drivers"]
    crashing = {"name": "nvidia-driver-ctr", "state": {"waiting": {"reason": "CrashLoopBackOff"}}}
    gpu.world.pods(name)["odd"]["status"] = {"phase": "Running", "containerStatuses": [crashing]}
    assert (gpu.causes(), gpu.status().outlook) == ({"GpuTooOld": ["odd"]}, Severity.FATAL)
