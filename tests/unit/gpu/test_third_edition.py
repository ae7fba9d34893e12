"""What edition 3 gives GPU nodes, and how a live stack takes it up."""

import graphlib

import pytest

from efa_stack.core.report import Severity, Status
from efa_stack.gpu import labels, scripts
from tests.unit.gpu.live import GPUS, PLUGIN, TOOLKIT, Gpu
from tests.unit.live import deleted
from tests.unit.preflight.world import new

PLUGIN_ALONE = {"driver": {"mode": "host"}, "containerToolkit": {"enabled": False}}
PAUSABLE = {labels.deploy("container-toolkit"), labels.deploy("device-plugin"), labels.CLIENT}
BOTTLEROCKET = {"ID": "bottlerocket", "VERSION_ID": "1.42.0", "VARIANT_ID": "aws-k8s-1.33-nvidia"}


def live(**settings):
    gpu = Gpu()
    gpu.up(**settings)
    return gpu


def given_by_nfd(gpu):
    return set(gpu.world.get("Node", "idle")["metadata"]["labels"])


def pod_spec(gpu, name):
    return gpu.world.daemon_set(name)["spec"]["template"]["spec"]


def crash(gpu, daemon_set, container, message):
    state = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"message": message}}}
    status = {"phase": "Pending", "initContainerStatuses": [{"name": container, **state}]}
    gpu.world.pods(daemon_set)["idle"]["status"] = status


def test_a_live_stack_is_told_what_it_lacks_and_takes_it_up_under_a_job_only_if_approved():
    gpu = live(edition=2)
    again = gpu.up()
    assert again.written == [] and "only once CUDA has run" in again.warnings and "B200" in again.warnings

    gpu.world.run_job("busy", GPUS)
    message = gpu.refusal(edition=3)
    assert "starts only where CUDA works" in message and "jobs/job-0 on busy" in message
    before = {name: pod["metadata"]["uid"] for name, pod in gpu.world.pods(TOOLKIT).items()}
    gpu.paste(message)
    gpu.up(edition=3)
    assert {name: pod["metadata"]["uid"] for name, pod in gpu.world.pods(TOOLKIT).items()} == before
    assert (gpu.status().status, gpu.causes()) == (Status.READY, {"DriverOutdated": ["busy", "idle"]})
    again = gpu.up()
    assert (again.written, again.warnings) == ([], "")


def test_nfd_drops_its_labels_only_after_no_daemon_set_requires_them():
    gpu = live(edition=2)

    def ancestors():
        [planned] = gpu.stack.preflight(gpu.config({}), preview=True, edition=3)[1].plans
        graph = {step.key: set(step.after) for step in planned.prepared.plan.objects} | {"survey": {"rule"}}
        for key in graphlib.TopologicalSorter(graph).static_order():
            graph[key] = graph[key].union(*(graph[earlier] for earlier in graph[key]))
        return graph

    assert {TOOLKIT, PLUGIN} <= ancestors()["rule"]
    gpu.up(edition=3)
    assert "rule" in ancestors()[TOOLKIT]


def test_nfd_gives_no_label_that_the_driver_manager_pauses():
    assert given_by_nfd(live()) & PAUSABLE == set()
    assert given_by_nfd(live(driver={"mode": "host"})) >= PAUSABLE


def test_a_pause_stops_the_plugin_and_is_named():
    gpu = live()
    gpu.world.machines["idle"].labels[labels.deploy("device-plugin")] = labels.PAUSED
    gpu.world.reconcile()
    assert set(gpu.world.pods(PLUGIN)) == {"busy"} and gpu.causes() == {"PartPaused": ["idle"]}


@pytest.mark.parametrize("settings", [{}, PLUGIN_ALONE], ids=["generic", "plugin alone"])
def test_a_node_is_not_ready_until_cuda_has_run_and_the_check_takes_no_gpu(settings):
    gpu = live(**settings)
    check = pod_spec(gpu, PLUGIN)["initContainers"][-1]
    assert scripts.CHECK_CUDA in check["command"] and "resources" not in check and pod_spec(gpu, PLUGIN)["hostPID"]
    crash(gpu, PLUGIN, check["name"], f"{scripts.CUDA_FAILED} on GPU-3: system not yet initialized\n")
    [problem] = gpu.status().problems
    assert (problem.cause, problem.nodes, problem.severity) == ("CudaFailed", ("idle",), Severity.STUCK)
    assert problem.detail.endswith("on GPU-3: system not yet initialized")


@pytest.mark.parametrize(
    ("container", "message", "cause", "remedy"),
    [
        ("prepare-node", scripts.NO_FABRIC_MODULES, "FabricModulesMissing", "linux-modules-extra"),
        ("prepare-node", scripts.HELD_BY_PEER_MEMORY, "ModuleInUse", "reboot it"),
        ("k8s-driver-manager", "failed to uninstall nvidia driver components: busy", "ModuleInUse", labels.CLIENT),
        ("nvidia-gdrcopy-ctr", "make: Error 2", "GdrcopyNotLoaded", "gdrcopy.version"),
    ],
)
def test_a_driver_pod_that_cannot_start_says_why(container, message, cause, remedy):
    gpu = live(gdrcopy={})
    crash(gpu, *gpu.status().outputs["drivers"], container, message)
    [problem] = gpu.status().problems
    assert problem.cause == cause and remedy in problem.remedy


def test_a_node_with_peer_memory_is_told_to_reboot_for_a_new_driver():
    gpu = live(nodeSelector={"pool": "b"})
    gpu.world.machines["idle"].features["kernel.loadedmodule"] = {"efa_nv_peermem": ""}
    gpu.up(nodeSelector={"pool": "b"}, driver={"version": "610.57.04"})
    [problem] = [problem for problem in gpu.status().problems if problem.cause == "DriverOutdated"]
    assert "Then reboot the node" in problem.remedy and gpu.status().nodes[0].facts["peerMemory"] == "loaded"


@pytest.mark.parametrize("settings", [{}, PLUGIN_ALONE], ids=["generic", "plugin alone"])
@pytest.mark.parametrize("joins_later", [False, True])
@pytest.mark.parametrize(
    "fields",
    [
        {"release": BOTTLEROCKET, "os_image": "Bottlerocket OS 1.42.0 (aws-k8s-1.33-nvidia)"},
        {"labels": {"eks.amazonaws.com/compute-type": "auto"}},
    ],
    ids=["Bottlerocket", "Auto Mode"],
)
def test_no_pod_of_ours_goes_to_a_node_that_has_its_own_plugin(fields, joins_later, settings):
    gpu = live(**settings) if joins_later else Gpu()
    gpu.world.machines["odd"] = Gpu.machine("c", **fields)
    gpu.world.reconcile()
    assert joins_later or gpu.up(**settings).warnings == ""
    assert {pod["spec"]["nodeName"] for pod in gpu.world.api.all("Pod")} == {"busy", "idle"}
    assert (gpu.status(strict=True).status, gpu.causes()) == (Status.READY, {})


def test_the_runtime_class_named_nvidia_comes_and_goes_with_the_stack():
    gpu = live()
    assert gpu.world.get("RuntimeClass", "nvidia")["handler"] == "nvidia"
    assert "RuntimeClass nvidia" in deleted(gpu.remove())


@pytest.mark.parametrize(("handler", "warns"), [("nvidia", False), ("nvidia-cdi", True)])
def test_someone_elses_runtime_class_is_neither_taken_nor_deleted(handler, warns):
    gpu = Gpu()
    gpu.world.write(new("RuntimeClass", "nvidia", handler=handler))
    assert ("RuntimeClass nvidia is not ours" in gpu.up().warnings) is warns
    gpu.remove()
    theirs = gpu.world.get("RuntimeClass", "nvidia")
    assert theirs["handler"] == handler and not theirs["metadata"].get("annotations")


@pytest.mark.parametrize(
    ("fields", "sockets", "config"),
    [
        ({}, "/run/containerd", "/etc/containerd"),
        ({"runtime": "containerd://2.1.4-k3s2"}, "/run/k3s/containerd", "/etc/containerd"),
        (
            {"labels": {"microk8s.io/cluster": "true"}},
            "/var/snap/microk8s/common/run",
            "/var/snap/microk8s/current/args",
        ),
    ],
    ids=["stock", "k3s", "MicroK8s"],
)
def test_the_toolkit_finds_the_distributions_containerd_and_keeps_it_with_no_node(fields, sockets, config):
    gpu = Gpu(busy=Gpu.machine("a", **fields), idle=Gpu.machine("b", **fields))
    assert gpu.up().warnings == "" and gpu.causes(strict=True) == {}
    spec = pod_spec(gpu, TOOLKIT)
    sources = {volume["name"]: volume["hostPath"]["path"] for volume in spec["volumes"]}
    mounted = {mount["mountPath"]: sources[mount["name"]] for mount in spec["containers"][0]["volumeMounts"]}
    assert (mounted["/runtime/sock-dir/"], mounted["/runtime/config-dir/"]) == (sockets, config)
    gpu.world.machines.clear()
    gpu.world.reconcile()
    gpu.up()
    assert pod_spec(gpu, TOOLKIT) == spec


def test_an_earlier_edition_still_refuses_such_a_distribution():
    k3s = {name: Gpu.machine("a", runtime="containerd://2.1.4-k3s2") for name in ("busy", "idle")}
    assert "would end in ContainerdElsewhere on busy, idle" in Gpu(**k3s).refusal(edition=2)
