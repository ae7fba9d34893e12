from dataclasses import replace

import pytest

from efa_stack.core import nfd, nodes
from efa_stack.core.nodes import Taint
from efa_stack.core.report import Severity, Status
from efa_stack.efa import diagnosis, labels
from efa_stack.efa.neighbours import Neighbours
from tests.unit.efa.worlds import healthy, node, target

DEFAULT = target()
NO_EFA = {labels.PRESENT: None, labels.COUNT: None}


def only_problem(seen, wanted=DEFAULT):
    [problem] = diagnosis.diagnose(wanted, seen).problems
    return problem


def unloaded(wanted=DEFAULT, found=None, **driver):
    observed = healthy(wanted, [found or node()])
    return replace(observed, driver=replace(observed.driver, **({"nodes": {}} | driver)))


def with_pod(wanted=DEFAULT, found=None, **pod):
    observed = healthy(wanted, [found or node()])
    pods = {"a": replace(observed.plugin.pods["a"], **({"ready": False} | pod))}
    return replace(observed, plugin=replace(observed.plugin, pods=pods))


def without_pod(refusal):
    observed = healthy(DEFAULT, [node()])
    return replace(observed, plugin=replace(observed.plugin, pods={}, refusal=refusal))


def test_a_healthy_cluster():
    assert diagnosis.diagnose(DEFAULT, healthy(DEFAULT, [node("b"), node("a")])).output() == {
        "status": "Ready",
        "resourceName": "fms.io/efa",
        "nodeSelector": {labels.PRESENT: "true"},
        "kernels": ["5.14.0-570.49.1.el9_6.x86_64"],
        "nodes": {"efa": 2, "ready": 2},
        "problems": [],
    }


AWS_CHART = {
    "metadata": {"namespace": "kube-system", "name": "aws"},
    "spec": {"template": {"spec": {"containers": [{"image": "aws-efa-k8s-device-plugin"}]}}},
}


BROKEN = [
    (healthy(DEFAULT, [node(more_labels={labels.SCAN: "old"})]), "NotScanned", Severity.WAITING, "master"),
    (
        replace(healthy(DEFAULT, []), nfd=replace(nfd.WORKING, knows_nodes=False)),
        "NfdNotRunning",
        Severity.FATAL,
        "NodeFeatureDiscovery",
    ),
    (
        replace(healthy(DEFAULT, []), nfd=replace(nfd.WORKING, has_rule=False)),
        "ObjectMissing",
        Severity.FATAL,
        "NodeFeatureRule aws",
    ),
    (unloaded(module=None), "ObjectMissing", Severity.FATAL, "--refresh"),
    (
        unloaded(module=healthy(target(driver={"peerMemory": True}), []).driver.module),
        "ModuleChanged",
        Severity.FATAL,
        "--refresh",
    ),
    (
        replace(healthy(DEFAULT, [node()]), neighbours=Neighbours({"a": AWS_CHART})),
        "SecondPlugin",
        Severity.FATAL,
        "kube-system/aws",
    ),
    (without_pod('violates PodSecurity "baseline:latest"'), "PodSecurityRefused", Severity.STUCK, "enforce=privileged"),
    (
        without_pod("unable to validate against any security context constraint"),
        "SccRefused",
        Severity.STUCK,
        "--refresh",
    ),
    (without_pod("exceeded quota"), "PodRefused", Severity.STUCK, "exceeded quota"),
    (without_pod(""), "PodStarting", Severity.WAITING, "no pod"),
    (with_pod(ready=True, annotations={}), "PodOutdated", Severity.WAITING, "before the last change"),
    (
        with_pod(reason="ImagePullBackOff", image="1.dkr.ecr.us-west-2.amazonaws.com/x"),
        "ImagePullFailed",
        Severity.STUCK,
        "ECR needs a login",
    ),
    (
        with_pod(reason="ErrImagePull", message="no image found in manifest list for architecture"),
        "NoImageForArchitecture",
        Severity.FATAL,
        "amd64",
    ),
    (with_pod(reason="CrashLoopBackOff", container="device-plugin"), "CrashLoop", Severity.STUCK, "logs plugin-a"),
    (with_pod(reason="Unschedulable", message="Too many pods"), "PodUnschedulable", Severity.WAITING, "Too many pods"),
    (with_pod(container="wait-for-devices"), "DevicesAbsent", Severity.WAITING, "dmesg"),
    (
        healthy(DEFAULT, [node(allocatable={"fms.io/efa": "3"})]),
        "NotAdvertised",
        Severity.WAITING,
        "3 fms.io/efa and has 4",
    ),
    (healthy(DEFAULT, [node(allocatable={"fms.io/efa": "6"})]), "TooManyAdvertised", Severity.FATAL, "flavor to aws"),
]


@pytest.mark.parametrize(("seen", "cause", "severity", "words"), BROKEN, ids=[case[1] for case in BROKEN])
def test_the_first_broken_link_is_named(seen, cause, severity, words):
    report = diagnosis.diagnose(DEFAULT, seen)
    [problem] = report.problems
    assert (report.status, report.outlook, problem.cause) == (Status.PENDING, severity, cause)
    assert words in str(problem)


def test_a_kernel_that_joined_after_the_run_has_no_mapping_without_future_kernels():
    wanted = target(driver={"futureKernels": False})
    observed = replace(healthy(wanted, [node()]), nodes=[node(kernel="6.12.0-211.22.1.el10_2.x86_64")])
    assert only_problem(observed, wanted).cause == "NoKernelMapping"


def test_two_architectures_cannot_share_a_build_for_a_kernel_that_names_no_machine():
    ubuntu = node(kernel="6.8.0-1021-aws")
    observed = replace(unloaded(found=ubuntu), nodes=[replace(ubuntu, architecture="arm64")])
    problem = only_problem(observed)
    assert (problem.cause, problem.severity) == ("NoKernelMapping", Severity.FATAL)
    assert "two architectures" in problem.detail


def test_a_changed_plugin_counts_only_once_its_pods_have_stayed_up():
    def diagnose(generation, now):
        observed = with_pod(ready=True, ready_since=100)
        daemon_set = observed.plugin.daemon_set | {"metadata": {"generation": generation}}
        plugin = replace(observed.plugin, daemon_set=daemon_set, read_at=now)
        return diagnosis.diagnose(DEFAULT, replace(observed, plugin=plugin)).status

    assert [diagnose(1, 101), diagnose(2, 101), diagnose(2, 105)] == [Status.READY, Status.PENDING, Status.READY]


@pytest.mark.parametrize(
    ("installer", "found", "needs"),
    [
        ("1.34.0", node(more_labels={labels.DEVICE: "efa3"}), "device efa3 needs 2.12.0"),
        ("1.41.0", node(), "el9_6.x86_64 needs 2.15.1"),
    ],
)
def test_a_driver_too_old(installer, found, needs):
    wanted = target(driver={"installerVersion": installer})
    problem = only_problem(unloaded(wanted, found), wanted)
    assert (problem.cause, problem.severity) == ("DriverTooOld", Severity.FATAL)
    assert needs in problem.detail


def test_a_host_driver_too_old_for_the_device():
    wanted = target(driver={"mode": "host"})
    member = node(more_labels={labels.DEVICE: "efa2"}, kernel="5.14.0-284.25.1.el9_2.x86_64")
    assert only_problem(with_pod(wanted, member, container="wait-for-devices"), wanted).cause == "DriverTooOld"


def test_an_untolerated_taint_and_too_few_devices():
    wanted = target(tolerations=[], wait={"minDevicesPerNode": 4})
    members = [node("tainted", taints=(Taint("gpu", "NoSchedule"),)), node("few", 2, {nodes.INSTANCE_TYPE: ""})]
    report = diagnosis.diagnose(wanted, healthy(wanted, members))
    assert [state.problem.cause for state in report.nodes] == ["TooFewDevices", "UntoleratedTaint"]


@pytest.mark.parametrize(("least", "cause"), [("all", "TooFewDevices"), (4, "NoEfaAttached")])
def test_all_devices_are_also_asked_of_a_node_that_has_none(least, cause):
    wanted = target(wait={"minDevicesPerNode": least})
    observed = replace(healthy(wanted, [node("a")]), capable=[node("bare", 0, NO_EFA)])
    problem = only_problem(observed, wanted)
    assert (problem.cause, problem.nodes) == (cause, ("bare",))


def test_advice_holds_nothing_back():
    wanted = target(nodeSelector={nfd.KNOWN: "5"})
    members = [
        node("one", 1, {nodes.INSTANCE_TYPE: "p5.48xlarge", nodes.ZONE: "us-east-2b"}),
        node("dead", ready=False),
        node("auto", more_labels={labels.EKS_COMPUTE_TYPE: "auto"}, allocatable={"vpc.amazonaws.com/efa": "4"}),
        node("other", more_labels={nfd.KNOWN: "6"}),
    ]
    report = diagnosis.diagnose(wanted, replace(healthy(wanted, members), capable=[node("bare", more_labels=NO_EFA)]))
    assert report.status is Status.READY
    assert {problem.cause: problem.nodes for problem in report.problems} == {
        "FewerAttached": ("one",),
        "SplitZones": (),
        "NodeNotReady": ("dead",),
        "EksAutoMode": ("auto",),
        "NotSelected": ("other",),
        "NoEfaAttached": ("bare",),
    }


def test_no_devices_needs_evidence():
    unknown = node("p5", more_labels=NO_EFA | {labels.SCAN: None, nfd.KNOWN: None})
    scanning = node("m5", more_labels=NO_EFA | {labels.SCAN: None})
    empty = healthy(DEFAULT, [])
    statuses = [
        diagnosis.diagnose(DEFAULT, observed).status
        for observed in (empty, replace(empty, capable=[unknown]), replace(empty, unscanned=[scanning]))
    ]
    assert statuses == [Status.NO_DEVICES, Status.PENDING, Status.PENDING]


def test_the_output_stays_short_on_a_large_cluster():
    members = [node(f"node-{number}", kernel=f"5.14.0-{number}.el9_6.x86_64") for number in range(500)]
    observed = healthy(DEFAULT, members)
    report = diagnosis.diagnose(DEFAULT, replace(observed, driver=replace(observed.driver, nodes={})))
    assert report.output()["problems"][0]["count"] == 500
    assert len(str(report.output())) < 1500
    assert len(report.progress()) < 300
