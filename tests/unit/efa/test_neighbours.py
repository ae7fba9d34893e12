"""Others that hand out EFA devices: refused before our plugin joins them, and named when they join it."""

from dataclasses import replace

import pytest

from efa_stack.cli import installed
from efa_stack.core import manifests, report
from efa_stack.core.report import Status
from efa_stack.efa import labels
from efa_stack.preflight import components
from tests.unit.efa.live import HOST, Cluster, refusal
from tests.unit.efa.worlds import node
from tests.unit.preflight.stacks import MemoryStack
from tests.unit.preflight.world import World

NEW = {labels.PRESENT: None, labels.COUNT: None, labels.SCAN: None}
EFA_DEVICE = {"attributes": {"dra.net/pciDevice": {"string": "Elastic Fabric Adapter (EFA)"}}}
ENA_DEVICE = {"attributes": {"dra.net/pciDevice": {"string": "Elastic Network Adapter (ENA)"}}}


def pod(image, *host_paths, **container):
    volumes = [manifests.host_path("volume", path) for path in host_paths]
    return {"containers": [{"image": image, **container}], "volumes": volumes}


def plugin(image, *host_paths, **container):
    spec = pod(image, manifests.DEVICE_PLUGINS, *host_paths, **container)
    return lambda cluster: cluster.add_daemon_set("other", spec, ["b"])


def resource_slice(*devices):
    return lambda cluster: cluster.add(
        "ResourceSlice",
        "b",
        spec={"driver": "dra.net", "nodeName": "b", "devices": [{"name": "pci-0", **device} for device in devices]},
    )


def advertising(resource):
    def advertise(cluster):
        cluster.add_nodes(replace(cluster.nodes["b"], allocatable={**cluster.nodes["b"].allocatable, resource: "4"}))

    return advertise


AWS_CHART = plugin("example.com/eks/aws-efa-k8s-device-plugin:v0.5.20")
RIVALS = {
    "AWS's chart": (AWS_CHART, "DaemonSet kube-system/other"),
    "a renamed mirror": (plugin("example.com/mirror:5", "/dev/infiniband/"), "DaemonSet kube-system/other"),
    "a fork": (plugin("example.com/fork:1", command=["/bin/efa_plugin"]), "DaemonSet kube-system/other"),
    "DRA": (resource_slice(ENA_DEVICE, EFA_DEVICE), "DRA driver dra.net"),
    "DRA in beta": (resource_slice({"basic": EFA_DEVICE}), "DRA driver dra.net"),
    "a static pod": (advertising("vpc.amazonaws.com/efa"), "advertises vpc.amazonaws.com/efa"),
    "a generic plugin": (advertising("rdma/efa-shared"), "advertises rdma/efa-shared"),
}
BYSTANDERS = {
    "a GPU plugin from a mirror": plugin("example.com/efa/default-device-plugin:efa"),
    "an exporter": lambda cluster: cluster.add_daemon_set("other", pod("efa-exporter", "/dev/infiniband"), ["b"]),
    "DRA for other cards": resource_slice(ENA_DEVICE),
    "DRA with no device": resource_slice(),
    "other devices": advertising("efa.example.com/default"),
}


def two_nodes(more_labels=None):
    more_labels = more_labels or {}
    return Cluster(
        node("a", more_labels=more_labels | {"pool": "a"}), node("b", more_labels=more_labels | {"pool": "b"})
    )


@pytest.mark.parametrize(("arrive", "words"), RIVALS.values(), ids=RIVALS)
def test_a_first_run_is_refused_beside_a_rival(arrive, words):
    cluster = two_nodes(NEW)
    arrive(cluster)
    message = refusal(cluster.prepare, driver=HOST)
    assert words in message and "runs on b" in message
    assert cluster.prepare(driver=HOST, nodeSelector={"pool": "a"}).plan.warnings == ()


@pytest.mark.parametrize(("arrive", "words"), RIVALS.values(), ids=RIVALS)
def test_a_wider_selection_is_refused_beside_a_rival(arrive, words):
    cluster = two_nodes()
    cluster.up(driver=HOST, nodeSelector={"pool": "a"}, pods_on=["a"])
    arrive(cluster)
    assert words in refusal(cluster.prepare, driver=HOST)


@pytest.mark.parametrize(("arrive", "words"), RIVALS.values(), ids=RIVALS)
def test_a_rival_that_comes_later_refuses_no_run_and_fails_no_released_stack_that_passed(arrive, words):
    cluster = two_nodes()
    cluster.up(driver=HOST)
    arrive(cluster)
    assert cluster.prepare(driver=HOST, devicePlugin={"image": "example.com/plugin:2"}).plan.warnings == ()
    newest, first = cluster.observe(), cluster.observe(edition=1)
    for verdict in (newest, first):
        [problem] = verdict.problems
        assert (problem.cause, problem.nodes, words in problem.detail) == ("SecondPlugin", ("b",), True)
    assert (newest.pending, first.pending, report.strictly(first).pending) == (True, arrive is AWS_CHART, True)


@pytest.mark.parametrize("arrive", BYSTANDERS.values(), ids=BYSTANDERS)
def test_what_hands_out_no_efa_device_is_no_rival(arrive):
    cluster = two_nodes()
    arrive(cluster)
    cluster.up(driver=HOST)
    arrive(cluster)
    assert cluster.observe().problems == ()


def test_ocp_efa_operator_is_refused_with_the_way_to_take_over():
    cluster = two_nodes()
    cluster.kinds["efa.fms.io/v1alpha1"] = {"EfaDriver": False}
    cluster.add("EfaDriver", "ocp")
    AWS_CHART(cluster)
    [where, remedy] = refusal(cluster.prepare, driver=HOST).splitlines()
    assert where.startswith("EfaDriver ocp") and "`efa-stack import`" in remedy


@pytest.mark.parametrize(("edition", "status"), [(1, Status.READY), (2, Status.PENDING)])
def test_a_run_and_the_status_command_judge_a_rival_by_the_stacks_edition(edition, status):
    world = World()
    stack = MemoryStack(world)
    stack.up(edition=edition)
    world.api.all("Node")[0]["status"]["allocatable"]["rdma/efa"] = "4"
    here, outcome = stack.preflight()
    [diagnosed] = installed.diagnose(here.reader)
    assert (components.observe(here, outcome.plans[0]).status, diagnosed.report.status) == (status, status)


def test_what_our_own_plugin_left_is_no_rival():
    cluster = two_nodes()
    cluster.up(driver=HOST)
    cluster.plugin["metadata"]["annotations"].clear()
    cluster.previous = None
    assert cluster.prepare(driver=HOST).plan.warnings == ()
    cluster.up(driver=HOST)
    cluster.delete("DaemonSet", "aws-efa-device-plugin")
    assert cluster.prepare(driver=HOST).plan.warnings == ()


def test_without_the_right_to_list_slices_a_run_goes_on_and_says_so():
    cluster = two_nodes()
    resource_slice(EFA_DEVICE)(cluster)
    cluster.forbidden = {"resourceslices"}
    [warning] = cluster.up(driver=HOST)
    assert "may not list ResourceSlices" in warning
    verdict = cluster.observe()
    assert (verdict.status, [problem.cause for problem in verdict.problems]) == (Status.READY, ["NotChecked"])


@pytest.mark.parametrize(
    ("tag", "container", "is_noted"),
    [
        ("v0.19.0", {}, True),
        ("v0.19.2-ubi9", {"env": [{"name": "MOFED_ENABLED", "value": "true"}]}, True),
        ("v0.19.2", {"env": [{"name": "MOFED_ENABLED", "value": "false"}]}, False),
        ("v0.19.2", {"args": ["--mofed-enabled=false"]}, False),
        ("v0.19.2", {"command": ["gpu-feature-discovery"]}, False),
        ("v0.19.3", {}, False),
        ("v0.19.10", {}, False),
        ("v0.18.2", {}, False),
    ],
)
def test_nvidias_plugin_is_noted_where_it_gives_every_gpu_pod_the_efa_devices(tag, container, is_noted):
    cluster = two_nodes()
    cluster.up(driver=HOST)
    spec = pod(f"nvcr.io/nvidia/k8s-device-plugin:{tag}", manifests.DEVICE_PLUGINS, **container)
    cluster.add_daemon_set("nvidia", spec | {"nodeSelector": {"pool": "b"}})
    verdict = cluster.observe()
    noted = {problem.cause: problem.nodes for problem in verdict.problems}
    assert (verdict.status, noted) == (Status.READY, {"GpuPluginSharesDevices": ("b",)} if is_noted else {})


@pytest.mark.parametrize(
    ("serve", "cause"),
    [
        (lambda cluster: None, "AutoModeNotAdvertised"),
        (advertising("vpc.amazonaws.com/efa"), None),
        (resource_slice(EFA_DEVICE), None),
    ],
    ids=["nothing", "plugin", "DRA"],
)
def test_an_auto_mode_node_is_left_alone_and_still_looked_at(serve, cause):
    cluster = Cluster(node("a"), node("b", more_labels={labels.EKS_COMPUTE_TYPE: "auto"}))
    serve(cluster)
    cluster.up(driver=HOST, pods_on=["a"])
    verdict = cluster.observe()
    assert [state.problem and state.problem.cause for state in verdict.nodes] == [None, cause]
    assert verdict.pending == bool(cause)
