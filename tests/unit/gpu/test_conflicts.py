"""Nodes that a part of ours is known not to suit."""

import pytest

from efa_stack.core.nodes import Node
from efa_stack.core.report import Severity, Status
from efa_stack.gpu import runtimes
from tests.unit.gpu.live import Gpu

TYPE = "node.kubernetes.io/instance-type"
P6E, V100 = "p6e-gb200.36xlarge", "p3dn.24xlarge"
OVERRIDE = "NVreg_GrdmaPciTopoCheckOverride=1"
R580 = {"version": "580.178.04"}
FOR_P6E = R580 | {"moduleParameters": {"nvidia": [OVERRIDE]}}
FOR_V100 = R580 | {"kernelModuleType": "auto"}
PLUGIN_ALONE = {"driver": {"mode": "host"}, "containerToolkit": {"enabled": False}}
BOTTLEROCKET = "Bottlerocket OS 1.42.0 (aws-k8s-1.33-nvidia)"
NEXT_UBUNTU = {"ID": "ubuntu", "VERSION_ID": "26.04", "VERSION_ID.major": "26"}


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


@pytest.mark.parametrize("settings", [{}, PLUGIN_ALONE], ids=["generic", "plugin alone"])
@pytest.mark.parametrize(
    ("fields", "name"),
    [
        ({"os_image": BOTTLEROCKET}, "Bottlerocket's NVIDIA variant"),
        ({"os_image": "Bottlerocket OS 1.52.0 (aws-k8s-1.34-nvidia-fips)"}, "Bottlerocket's NVIDIA variant"),
        ({"labels": {"eks.amazonaws.com/compute-type": "auto"}, "features": None}, "EKS Auto Mode"),
    ],
)
def test_no_run_puts_our_plugin_beside_one_that_is_built_in(fields, name, settings):
    gpu = Gpu(odd=Gpu.machine("c", **fields))
    assert f"would end in PluginBuiltIn on odd: {name} has" in gpu.refusal(edition=2, **settings)
    gpu.world.machines["odd"].labels["nvidia.com/gpu.deploy.operands"] = "false"
    gpu.world.reconcile()
    gpu.up(edition=2, **settings)
    assert set(gpu.world.pods("nvidia-device-plugin")) == {"busy", "idle"}
    assert (gpu.status().status, gpu.causes()) == (Status.READY, {})


def test_a_node_with_its_own_plugin_that_joins_later_is_named_and_fails_no_run():
    gpu = joined_by(Gpu.machine("c", os_image=BOTTLEROCKET), edition=2, **PLUGIN_ALONE)
    assert "PluginBuiltIn on 1 node (odd)" in gpu.up(**PLUGIN_ALONE).warnings
    assert (gpu.status().status, gpu.causes()) == (Status.READY, {"PluginBuiltIn": ["odd"]})


def test_the_toolkit_is_refused_on_a_second_distribution_and_the_plugin_alone_is_not():
    gpu = Gpu(odd=Gpu.machine("c", runtime="containerd://2.1.4-k3s2"))
    assert "would end in ContainerdElsewhere on odd: k3s keeps" in gpu.refusal()
    assert gpu.up(**PLUGIN_ALONE).warnings == ""


@pytest.mark.parametrize(
    ("kubelet", "runtime", "labels", "names"),
    [
        ("v1.33.5+rke2r1", "containerd://2.1.4-k3s2", {}, ["RKE2"]),
        ("v1.30.0+k0s", "containerd://1.7.16", {}, ["k0s"]),
        ("v1.32.3", "containerd://1.6.36", {"microk8s.io/cluster": "true"}, ["MicroK8s"]),
        ("v1.33.5+k3s1", "containerd://2.1.4", {}, []),
        ("v1.30.0+k0s", "cri-o://1.30", {}, []),
    ],
)
def test_a_distribution_is_named_only_if_it_runs_its_own_containerd(kubelet, runtime, labels, names):
    info = {"kubeletVersion": kubelet, "containerRuntimeVersion": runtime}
    node = Node.parse({"metadata": {"name": "a", "labels": labels}, "status": {"nodeInfo": info}})
    assert list(filter(None, [runtimes.distribution_of(node)])) == names


@pytest.mark.parametrize("driver", [{}, {"mode": "precompiled"}], ids=["generic", "precompiled"])
def test_a_pair_that_exists_gets_its_driver_after_an_upgrade_of_the_node(driver):
    gpu = joined_by(of_type(P6E), driver=driver)
    gpu.world.machines["odd"].features["system.osrelease"] = NEXT_UBUNTU
    gpu.world.reconcile()
    assert "GpuDirectBroken on 1 node (odd)" in gpu.up(driver=driver).warnings
    assert gpu.world.drivers()["odd"].endswith("ubuntu26.04")


def test_unchanged_settings_are_not_refused_when_the_first_node_joins():
    gpu = Gpu()
    gpu.up(nodeSelector={"pool": "c"})
    gpu.world.machines["odd"] = of_type(P6E)
    gpu.world.reconcile()
    assert "GpuDirectBroken on 1 node (odd)" in gpu.up(nodeSelector={"pool": "c"}).warnings


def test_a_pair_that_exists_can_be_given_a_toleration():
    own_taint = [{"key": "dedicated", "operator": "Exists"}]
    gpu = joined_by(of_type(P6E), tolerations=own_taint)
    gpu.world.machines["odd"].taints = [{"key": "new", "effect": "NoSchedule"}]
    gpu.world.reconcile()
    assert "GpuDirectBroken on 1 node (odd)" in gpu.up(driver={"allowReload": True}).warnings


def test_selecting_one_more_bad_node_is_refused():
    gpu = Gpu(more=Gpu.machine("d", {TYPE: P6E}))
    gpu.up(nodeSelector={"pool": "c"})
    gpu.world.machines["odd"] = of_type(P6E)
    gpu.world.reconcile()
    gpu.up(nodeSelector={"pool": "c"})
    assert "would end in GpuDirectBroken on more: " in gpu.refusal()


def test_a_correction_can_be_taken_back_until_it_has_reached_every_bad_node():
    gpu = joined_by(of_type(P6E))
    gpu.up(driver=FOR_P6E)
    gpu.world.machines["tried"] = of_type(P6E)
    gpu.world.reconcile()
    assert "GpuDirectBroken on 2 nodes (odd, tried)" in gpu.up().warnings

    gpu.up(driver=FOR_P6E)
    del gpu.world.machines["odd"]
    gpu.world.reconcile()
    assert "would end in GpuDirectBroken on tried: " in gpu.refusal()


@pytest.mark.parametrize("version", ["535.261.03", "sha256:" + "a" * 64])
def test_a_remedy_leaves_alone_a_version_that_is_not_at_fault(version):
    gpu = Gpu(odd=of_type(V100))
    assert "driver.version" not in gpu.refusal(driver={"version": version})
    assert gpu.up(driver={"version": version, "kernelModuleType": "auto"}).warnings == ""


def test_a_node_with_its_own_plugin_is_not_said_to_need_a_run():
    release = {"ID": "bottlerocket", "VERSION_ID": "1.42.0", "VERSION_ID.major": "1"}
    gpu = joined_by(Gpu.machine("c", release=release, os_image=BOTTLEROCKET), edition=2)
    assert (gpu.status().status, gpu.causes()) == (Status.PENDING, {"PluginBuiltIn": ["odd"]})
