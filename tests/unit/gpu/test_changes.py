"""Changes to a live GPU stack, through the component's reads and guards together."""

import copy

import pytest

from efa_stack.core.report import Status
from tests.unit.gpu.live import GPUS, PLUGIN, Gpu
from tests.unit.live import TAINTED, deleted
from tests.unit.preflight.stacks import refusal
from tests.unit.preflight.world import new

PRECOMPILED, HOST = {"mode": "precompiled"}, {"mode": "host"}
TYPE = "node.kubernetes.io/instance-type"
ODD_SYSTEM = {"os_image": "Flatcar Container Linux", "release": {"ID": "flatcar", "VERSION_ID": "4"}}


@pytest.fixture
def gpu():
    live = Gpu()
    live.up()
    return live


def test_the_operator_is_refused(gpu):
    gpu.world.write(new("ClusterPolicy", "theirs"))
    assert "ClusterPolicy theirs: NVIDIA's GPU Operator manages" in gpu.refusal()


def test_a_cluster_without_nfd_is_refused():
    live = Gpu()
    del live.world.api.kinds["nfd.k8s-sigs.io/v1alpha1"]
    assert "Node Feature Discovery: is not installed" in live.refusal()


def test_only_a_job_on_a_node_whose_driver_changes_needs_an_id_and_that_serves_once(gpu):
    gpu.world.run_job("busy", GPUS)
    assert "stops or replaces the GPU driver or toolkit on 1 node (idle)" in gpu.up(nodeSelector={"pool": "a"}).warnings
    assert gpu.up().warnings == ""

    message = gpu.refusal(driver=PRECOMPILED)
    assert "jobs/job-0 on busy" in message and "takes the GPU plugin off" not in message
    gpu.paste(message)
    assert "approves it under 1 pod" in gpu.up(driver=PRECOMPILED).warnings
    assert "that of another change" in gpu.refusal()


def test_one_id_approves_the_driver_and_the_plugin(gpu):
    gpu.world.run_job("busy", "nvidia.com/mig-1g.10gb")
    message = refusal(gpu.remove)
    assert "stops the GPU driver or toolkit on 2 nodes" in message and "takes the GPU plugin off 2 nodes" in message
    gpu.paste(message)
    assert f"DaemonSet {PLUGIN}" in deleted(gpu.remove())


def test_a_claim_for_gpus_is_a_job_too(gpu):
    api = "resource.k8s.io/v1"
    gpu.world.api.kinds[api] = {"ResourceClaim": True}
    result = {"request": "gpu", "driver": "gpu.nvidia.com", "pool": "busy", "device": "gpu-0"}
    status = {"allocation": {"devices": {"results": [result]}}, "reservedFor": [{"resource": "pods", "name": "train"}]}
    gpu.world.api.put(new("ResourceClaim", "gpus", "jobs", api, status=status))

    assert "jobs/train on busy" in gpu.refusal(driver=PRECOMPILED)
    assert "jobs/train on busy" in refusal(gpu.remove)


def test_a_selection_that_goes_to_no_node_is_refused_though_no_pod_runs_yet():
    live = Gpu(idle=Gpu.machine("b", taints=TAINTED))
    plugin_alone = {"driver": HOST, "containerToolkit": {"enabled": False}, "tolerations": []}
    live.up(**plugin_alone)
    assert "selects no GPU node" in live.refusal(**plugin_alone, nodeSelector={"pool": "trianing"})


def test_another_stacks_driver_is_not_taken_for_one_that_we_drop(gpu):
    [name] = gpu.status().outputs["drivers"]
    theirs = copy.deepcopy(gpu.world.daemon_set(name))
    theirs["metadata"] |= {"name": "nvidia-driver-theirs", "annotations": {"efa-stack/owner": "other/stack/gpu"}}
    gpu.world.write(theirs)
    gpu.world.run_job("busy", GPUS)
    assert "nvidia-driver-theirs runs another NVIDIA driver" in gpu.up().warnings


@pytest.mark.parametrize("label_sources", [("pci", "system"), ("system",)], ids=str)
def test_a_first_driver_is_refused_under_a_job(label_sources):
    bare_metal = Gpu.machine("a", {TYPE: "metal"}, offers={GPUS: 8})
    live = Gpu(label_sources, busy=bare_metal)
    live.world.run_job("busy", GPUS)
    assert "starts the GPU driver or toolkit on 2 nodes" in live.refusal()


def test_a_rule_that_comes_back_is_guarded_though_no_daemon_set_changes(gpu):
    gpu.world.delete(("NodeFeatureRule", "", "nvidia-gpu"))
    gpu.world.reconcile()
    gpu.world.run_job("busy", GPUS)
    assert "starts the GPU driver" in gpu.refusal(refresh=True)


def test_the_id_for_a_rule_that_came_back_does_not_answer_for_later_jobs(gpu):
    def lose_the_rule_under_a_new_job():
        gpu.world.delete(("NodeFeatureRule", "", "nvidia-gpu"))
        gpu.world.reconcile()
        gpu.world.run_job("busy", GPUS)
        return gpu.refusal(refresh=True)

    gpu.paste(lose_the_rule_under_a_new_job())
    gpu.up(refresh=True)
    assert "that of another change" in lose_the_rule_under_a_new_job()


def test_mode_host_is_refused_where_our_driver_works(gpu):
    gpu.world.without_driver.add("idle")
    gpu.world.reconcile()
    assert "would remove our driver from busy, and" in gpu.refusal(driver=HOST | {"allowReload": True})


def test_our_driver_is_refused_where_the_nodes_own_works():
    live = Gpu()
    live.up(driver=HOST)
    assert "would end in HostDriverPresent on busy, idle" in live.refusal()


def test_a_runtime_that_the_toolkit_cannot_serve_is_refused_unless_its_nodes_are_spared():
    live = Gpu(docker=Gpu.machine("b", runtime="docker://27"))
    assert "would end in OtherRuntime on docker" in live.refusal()
    live.up(wait={"minReadyPercent": 60})
    assert live.status().status is Status.READY


def test_a_node_that_was_unfit_before_stops_no_run_and_a_setting_that_adds_to_it_does(gpu):
    gpu.world.machines["docker"] = Gpu.machine("b", runtime="docker://27")
    gpu.world.reconcile()
    gpu.up(devicePlugin={"image": "example.com/plugin"})
    assert "OtherRuntime on busy, idle:" in gpu.refusal(containerToolkit={"runtime": "crio"})


@pytest.mark.parametrize("label_sources", [("pci", "system"), ("pci", "kernel"), ("cpu",)], ids=str)
def test_one_run_is_enough_whichever_labels_nfd_leaves_out(label_sources):
    live = Gpu(label_sources)
    live.up(driver=PRECOMPILED)
    assert set(live.world.drivers().values()) == {"nvcr.io/nvidia/driver:595-6.8.0-1_aws-ubuntu24.04"}
    assert live.status().status is Status.READY
    again = live.up(driver=PRECOMPILED)
    assert (again.written, again.deleted) == ([], [])


def test_no_second_rule_comes_where_the_labels_that_are_needed_are_there():
    live = Gpu(("pci", "system"))
    live.up()
    assert [rule["metadata"]["name"] for rule in live.world.api.all("NodeFeatureRule")] == ["nvidia-gpu"]


def test_labels_that_nfd_stops_giving_are_named_and_the_next_run_brings_them_back(gpu):
    gpu.world.label_sources = ("pci",)
    gpu.world.reconcile()
    assert gpu.causes()["NodeLabelsMissing"] == ["busy", "idle"]
    gpu.up()
    assert gpu.status().status is Status.READY


def test_a_system_that_neither_nfd_nor_the_node_names_is_refused():
    live = Gpu(("pci",), odd=Gpu.machine("b", **ODD_SYSTEM))
    assert "would end in NodeLabelsMissing on odd" in live.refusal()


@pytest.mark.parametrize(("edition", "status"), [(1, Status.READY), (2, Status.PENDING)])
def test_a_sagemaker_node_that_nfd_cannot_reach_is_not_overlooked(edition, status):
    unreached = {
        name: Gpu.machine("b", {TYPE: kind}, features=None)
        for name, kind in [("cpu", "m5.large"), ("ml", "ml.p5.48xlarge")]
    }
    live = Gpu(**unreached)
    live.up(edition=edition)
    assert (live.status().status, live.status(strict=True).status) == (status, Status.PENDING)


def test_the_plugin_rolls_past_a_node_that_has_no_driver(gpu):
    gpu.world.without_driver.add("busy")
    gpu.world.reconcile()
    gpu.up(devicePlugin={"image": "example.com/plugin"}, wait={"minReadyPercent": 50})
    assert gpu.status().status is Status.READY


def test_status_shows_the_driver_that_each_node_runs(gpu):
    digest = "sha256:" + "ab" * 32
    gpu.up(driver={"version": digest})
    gpu.world.machines["later"] = Gpu.machine("b")
    gpu.world.without_driver.add("idle")
    gpu.world.reconcile()
    versions = {state.name: state.facts["driver"] for state in gpu.status().nodes}
    assert versions == {"busy": "595.91.07", "idle": "", "later": "sha256:abababababab"}


def test_an_annotation_that_was_edited_beyond_reading_stops_no_run(gpu):
    [name] = gpu.status().outputs["drivers"]
    gpu.world.daemon_set(name)["metadata"]["annotations"]["efa-stack/pools"] = "[5]"
    assert "cannot be read" in gpu.up(refresh=True).warnings
    assert gpu.up().warnings == ""
