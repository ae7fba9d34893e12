import json
import os
from dataclasses import replace

import pytest
import yaml
from typer import testing

from efa_stack import config
from efa_stack.cli import main
from efa_stack.cluster import transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, nfd, nodes
from efa_stack.core.nodes import Node, Taint
from efa_stack.efa import labels
from tests.e2e.efa import aws_chart, old_operator
from tests.e2e.support import ROOT, causes
from tests.unit.cli.doctored import device_class, node_feature, resource_slice
from tests.unit.efa import worlds
from tests.unit.efa.live import Cluster
from tests.unit.efa.test_dra import DRA as WITH_DRA
from tests.unit.efa.test_dra import DraCluster, efas

P4D, P5, P6 = "p4d.24xlarge", "p5.48xlarge", "p6-b200.48xlarge"
AWS, IBM = "vpc.amazonaws.com/efa", "fms.io/efa"
AUTO = {labels.EKS_COMPUTE_TYPE: "auto"}
DRANET = {"containers": [{"name": "dranet", "image": "example.com/eks/dranet:v1.2.0", "args": ["/dranet"]}]}
KMM_READY = {"kmm.node.kubernetes.io/kmm.efa.ready": ""}


class Foreign(Cluster):
    """Kubernetes with nothing of ours."""

    def __init__(self):
        super().__init__()
        del self.kinds["security.openshift.io/v1"]
        self.kinds["resource.k8s.io/v1"]["DeviceClass"] = False
        self.kinds["nfd.k8s-sigs.io/v1alpha1"]["NodeFeature"] = True
        self.kinds["efa.fms.io/v1alpha1"] = {"EfaDriver": False}
        self.requests = 0

    def node(self, name, instance_type=P5, offers=None, more_labels=None, **fields):
        node_labels = {nodes.INSTANCE_TYPE: instance_type} if instance_type else {}
        allocatable = {resource: str(count) for resource, count in (offers or {}).items()}
        self.add_nodes(Node(name, node_labels | (more_labels or {}), allocatable=allocatable, **fields))

    def chart(self, *on, types=(P4D, P5, P6), metadata=None, **pod):
        manifest = aws_chart.daemon_set(types, **pod)
        manifest["metadata"] |= metadata or {}
        self.run_pods(self.put(manifest), on)

    def break_pod(self, node, reason):
        waiting = {"name": aws_chart.CHART, "image": aws_chart.IMAGE, "state": {"waiting": {"reason": reason}}}
        self.get("Pod", f"{aws_chart.NAME}-{node}")["status"] = {"containerStatuses": [waiting]}

    def module(self, regexp=r"^5\.14"):
        container = {"modprobe": {"moduleName": "efa"}, "kernelMappings": [{"regexp": regexp}]}
        self.add("Module", "efa", {"namespace": "kmm"}, spec={"selector": {}, "moduleLoader": {"container": container}})

    def as_open_shift(self, olm=True):
        self.kinds["security.openshift.io/v1"] = {}
        if olm:
            self.kinds["operators.coreos.com/v1alpha1"] = {"Subscription": True, "ClusterServiceVersion": True}
            self.kinds |= {"operators.coreos.com/v1": {"OperatorGroup": True}, "packages.operators.coreos.com/v1": {}}

    def request(self, *arguments, **more):
        self.requests += 1
        return super().request(*arguments, **more)


@pytest.fixture
def connect(monkeypatch):
    def to(live):
        def reader(context, kubeconfig=None):
            live.context = context
            return Reader(live, kubeconfig)

        monkeypatch.setattr(Reader, "connect", reader)
        return live

    return to


@pytest.fixture
def cluster(connect):
    return connect(Foreign())


@pytest.fixture
def ours(connect):
    live = Cluster(worlds.node("a"), worlds.node("b"))
    live.up()
    return connect(live)


def invoke(*words, columns=200):
    return testing.CliRunner().invoke(main.app, words, catch_exceptions=False, env={"COLUMNS": str(columns)})


def printed():
    return invoke("doctor", "--context", "memory").stdout


def doctor():
    run = invoke("doctor", "--context", "memory", "--json")
    return run.exit_code, json.loads(run.stdout)


def verdict():
    code, said = doctor()
    return code, causes(said)


def needs():
    return {need["what"]: need for need in doctor()[1]["needs"]}


def test_before_an_install_it_names_the_nodes_and_a_config_that_loads(cluster):
    cluster.node("a")
    cluster.node("small", "m6i.xlarge")
    code, said = doctor()
    assert (code, causes(said), said["nodeCount"]) == (1, {"NoPlugin": ["a"]}, 2)
    assert [(node["name"], node["takes"], node["attached"]) for node in said["nodes"]] == [("a", 32, None)]
    assert [(need["what"], need["state"]) for need in said["needs"]] == [("NFD", "Missing"), ("KMM", "NotNeeded")]
    start = yaml.safe_load(printed().partition(".yaml:\n")[2])["config"]
    assert (
        start == said["config"] == {"kubernetes:context": "memory", "efa-stack:prerequisites": {}, "efa-stack:efa": {}}
    )
    config.load({key: value if isinstance(value, str) else json.dumps(value) for key, value in start.items()})


def test_no_node_of_a_type_with_efa_is_no_devices(cluster):
    cluster.node("small", "m6i.xlarge", {"example.com/efa-bandwidth": "100G"})
    cluster.node("windows", more_labels={nodes.OPERATING_SYSTEM: "windows"})
    assert verdict() == (3, {})


def test_nfd_tells_how_many_are_attached_with_no_rule_of_ours(cluster):
    for name, offered, attached in [("few", 1, 1), ("lost", 31, 32), ("none", 0, 0), ("whole", 32, 32)]:
        cluster.node(name, offers={AWS: offered})
        cluster.put(node_feature(name, attached))
    cluster.chart("few", "lost", "none", "whole")
    code, said = doctor()
    assert (code, said["summary"]) == (1, "2 of 3 EFA nodes ready")
    assert causes(said) == {"NotAdvertised": ["lost"], "FewerAttached": ["few"], "NoEfaAttached": ["none"]}
    assert said["problems"][0]["detail"] == "it offers 31 of its 32 EFA devices"
    assert f"logs {aws_chart.NAME}-lost --context memory`" in said["problems"][0]["remedy"]


def test_without_nfd_a_short_count_is_a_note_unless_the_kubelet_knows_of_more(cluster):
    cluster.node("a", offers={AWS: 31})
    cluster.chart("a")
    assert verdict() == (0, {"FewerOffered": ["a"]})
    cluster.get("Node", "a")["status"]["capacity"] = {AWS: "32"}
    assert verdict() == (1, {"NotAdvertised": ["a"]})


@pytest.mark.parametrize("instance_type", ["p9.48xlarge", "ml.p9.48xlarge", "k3s", None])
def test_a_type_that_is_not_listed_is_not_taken_to_lack_efa(cluster, instance_type):
    cluster.node("new", instance_type)
    assert verdict() == (2, {"MayHaveEfa": ["new"]})
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    assert verdict() == (2, {"MayHaveEfa": ["new"]})
    assert "\nUnknown: 1 EFA node ready, and 1 more may have EFA\n" in printed()
    cluster.put(node_feature("new", 0))
    assert verdict() == (0, {})
    cluster.put(node_feature("new", 8))
    assert verdict() == (1, {"NoPlugin": ["new"]})


def test_what_cannot_have_efa_raises_no_doubt(cluster):
    cluster.node("fargate", None, more_labels={labels.EKS_COMPUTE_TYPE: "fargate"})
    cluster.node("old", "p3.2xlarge")
    cluster.node("small", "ml.g5.xlarge")
    cluster.node("gke", "g2-standard-4")
    cluster.get("Node", "gke")["spec"]["providerID"] = "gce://project/zone/gke"
    assert verdict() == (3, {})


def test_a_g_instance_that_shows_no_device_is_blamed_only_if_its_type_is_meant_for_efa(cluster):
    cluster.node("g", "g5.12xlarge")
    assert verdict() == (1, {"NoPlugin": ["g"]})
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a", "g", types=[P5, "g5.12xlarge"])
    cluster.break_pod("g", "CrashLoopBackOff")
    assert verdict() == (2, {"MayHaveEfa": ["g"]})
    assert "If it has, the cause is CrashLoop" in printed()
    cluster.node("twin", "g5.12xlarge", {AWS: 1})
    cluster.run_pods(cluster.get("DaemonSet", aws_chart.NAME), ["twin"])
    assert verdict() == (1, {"CrashLoop": ["g"]})


def test_a_cordon_is_noted(cluster):
    cluster.node("a", offers={AWS: 32})
    cluster.get("Node", "a")["spec"]["unschedulable"] = True
    cluster.chart("a")
    assert verdict() == (0, {"NodeCordoned": ["a"]})


def test_a_general_purpose_node_counts_beside_one_of_its_type_with_efa(cluster):
    cluster.node("a", "c5n.18xlarge", {AWS: 1})
    cluster.node("b", "c5n.18xlarge")
    cluster.chart("a", "b", types=["c5n.18xlarge"])
    cluster.break_pod("b", "ErrImagePull")
    assert verdict() == (1, {"ImagePullFailed": ["b"]})


def test_a_general_purpose_node_counts_only_where_there_is_no_other(cluster):
    cluster.node("web", "c5n.18xlarge")
    assert verdict() == (1, {"NoPlugin": ["web"]})
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    assert verdict() == (0, {})


@pytest.mark.parametrize(
    ("node", "pod", "code", "cause"),
    [
        ({"taints": (Taint("nvidia.com/gpu", "NoSchedule"),)}, {}, 1, "UntoleratedTaint"),
        ({"instance_type": "p5en.48xlarge"}, {}, 1, "NoPlugin"),
        ({}, {}, 1, "PodStarting"),
        ({}, {"nodeSelector": {"efa": "yes"}}, 0, "NotSelected"),
        ({"ready": False}, {}, 0, "NodeNotReady"),
    ],
)
def test_why_a_node_has_no_pod_of_the_chart(cluster, node, pod, code, cause):
    cluster.node("a", offers={AWS: 32}, more_labels={"efa": "yes"})
    cluster.node("b", **node)
    cluster.chart("a", **pod)
    assert verdict() == (code, {cause: ["b"]})
    assert "pulumi" not in printed()


@pytest.mark.parametrize(
    ("kind", "key", "operator", "value", "code", "cause"),
    [
        ("matchExpressions", "rack", "In", "5", 0, "NotSelected"),
        ("matchExpressions", "rack", "Gt", "3", 0, "NotSelected"),
        ("matchExpressions", "rack", "Gt", "1", 1, "PodStarting"),
        ("matchExpressions", "rack", "Lt", "2", 0, "NotSelected"),
        ("matchExpressions", "rack", "Lt", "9", 1, "PodStarting"),
        ("matchExpressions", "absent", "Lt", "9", 0, "NotSelected"),
        ("matchExpressions", nodes.INSTANCE_TYPE, "NotIn", P4D, 0, "NotSelected"),
        ("matchExpressions", "beta.kubernetes.io/instance-type", "In", P5, 1, "NoPlugin"),
        ("matchFields", "metadata.name", "NotIn", "b", 0, "NotSelected"),
    ],
)
def test_an_affinity_is_at_fault_only_for_its_list_of_types(cluster, kind, key, operator, value, code, cause):
    cluster.node("a", offers={AWS: 32}, more_labels={"rack": "5"})
    cluster.node("b", P4D, more_labels={"rack": "2"})
    required = {"nodeSelectorTerms": [{kind: [{"key": key, "operator": operator, "values": [value]}]}]}
    cluster.chart("a", affinity={"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": required}})
    assert verdict() == (code, {cause: ["b"]})


@pytest.mark.parametrize(("offered", "pods"), [(32, ["a"]), (0, [])])
def test_a_plugin_that_is_being_deleted_is_neither_ready_nor_starting(cluster, offered, pods):
    cluster.node("a", offers={AWS: offered})
    cluster.chart(*pods, metadata={"deletionTimestamp": "2026-01-01T00:00:00Z"})
    assert verdict() == (1, {"Deleting": ["a"]})
    assert "pulumi" not in printed()


def test_nodes_that_are_all_down_are_not_ready_whatever_they_advertise(cluster):
    cluster.node("a", offers={AWS: 32}, ready=False)
    cluster.chart("a")
    assert verdict() == (1, {"NodeNotReady": ["a"]})


@pytest.mark.parametrize(("reason", "cause"), [("CrashLoopBackOff", "CrashLoop"), ("ErrImagePull", "ImagePullFailed")])
def test_a_broken_pod_fails_a_node_that_still_advertises(cluster, reason, cause):
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    cluster.break_pod("a", reason)
    assert verdict() == (1, {cause: ["a"]})


def test_a_pod_that_no_scc_admits_gets_a_command(cluster):
    cluster.node("a")
    cluster.chart()
    cluster.get("DaemonSet", aws_chart.NAME)["status"] = {"desiredNumberScheduled": 1}
    refused = {"metadata": {}, "items": [{"message": "unable to validate against any security context constraint"}]}
    answer = cluster.request
    cluster.request = lambda method, path, **more: refused if "events" in path else answer(method, path, **more)
    assert verdict() == (1, {"SccRefused": ["a"]})
    assert "`oc -n kube-system adm policy add-scc-to-user privileged -z default --context memory`" in printed()


@pytest.mark.parametrize(
    ("metadata", "title", "step"),
    [
        ({}, "AWS's chart", "AWS's plugin runs already. `efa-stack import --context memory`"),
        ({"managedFields": [{"manager": "eks"}]}, "EKS add-on", "`aws eks delete-addon --preserve`"),
        ({"labels": {}, "annotations": {}}, "AWS's plugin", "`efa-stack import --context memory`"),
    ],
)
def test_who_installed_the_plugin_decides_the_hand_over(cluster, metadata, title, step):
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a", metadata=metadata)
    code, said = doctor()
    assert (code, said["config"]) == (0, None)
    assert [(node["plugin"], node["driver"], node["attached"]) for node in said["nodes"]] == [(title, "node image", 32)]
    assert step in needs()["Hand-over"]["detail"]


def test_the_operator_offers_devices_that_are_not_efa(cluster):
    cluster.node("a", P6, {IBM: 10})
    cluster.add("EfaDriver", "ocp")
    metadata = {"namespace": "efa-operator", "labels": {old_operator.LABEL: "ocp"}}
    cluster.run_pods(cluster.add("DaemonSet", "ocp", metadata, spec=old_operator.plugin({"nodeSelector": {}})), ["a"])
    assert verdict() == (1, {"TooManyAdvertised": ["a"]})
    assert needs()["Hand-over"]["detail"].startswith("ocp-efa-operator manages EFA. `efa-stack import")


@pytest.mark.parametrize(
    ("regexp", "cause"), [(r"^5\.14", "DriverNotLoaded"), (r"^6\.", "NoKernelMapping"), (r"\pN", "DriverNotLoaded")]
)
def test_a_module_that_has_not_loaded_comes_before_the_plugin(cluster, regexp, cause):
    cluster.node("a", kernel=worlds.KERNEL)
    cluster.node("b", offers={AWS: 32}, more_labels=KMM_READY)
    cluster.module(regexp)
    cluster.chart("a", "b")
    cluster.break_pod("a", "CrashLoopBackOff")
    code, said = doctor()
    assert (code, causes(said)) == (1, {cause: ["a"]})
    assert [node["driver"] for node in said["nodes"]] == ["KMM kmm/efa (not loaded)", "KMM kmm/efa"]


def test_a_kernel_whose_own_driver_lacks_the_device(cluster):
    cluster.node("a", kernel="5.14.0-284.59.1.el9_2.x86_64")
    cluster.put(node_feature("a", 32, "efa2"))
    cluster.chart("a")
    assert verdict() == (1, {"DriverTooOld": ["a"]})


def test_auto_mode(cluster):
    cluster.node("a", offers={AWS: 32}, more_labels=AUTO)
    cluster.node("b", more_labels=AUTO)
    code, said = doctor()
    assert (code, causes(said), said["config"], list(needs())) == (0, {"EksAutoMode": ["b"]}, None, ["Nothing"])
    assert {(node["driver"], node["plugin"]) for node in said["nodes"]} == {("EKS Auto Mode", "EKS Auto Mode")}
    cluster.put(node_feature("b", 32))
    assert verdict() == (1, {"AutoModeNotAdvertised": ["b"]})
    cluster.put(resource_slice("b", 32, 32))
    cluster.put(device_class())
    assert verdict() == (0, {})


@pytest.fixture
def dra(cluster):
    cluster.node("a", P4D)
    cluster.add_daemon_set("aws-dranet", DRANET, ["a"])
    cluster.put(resource_slice("a", 4, 4))
    cluster.put(device_class())
    return cluster


def test_dra_counts_the_bound_devices_of_the_newest_slices(dra):
    code, said = doctor()
    assert (code, said["problems"]) == (0, [])
    assert [(node["offered"], node["resources"], node["plugin"]) for node in said["nodes"]] == [
        (4, ["dra.net"], "DRA driver")
    ]
    assert "remove the DRA driver" in needs()["Hand-over"]["detail"]
    assert said["config"]["efa-stack:efa"] == {"devicePlugin": {"flavor": "dra"}}
    dra.put(resource_slice("a", 4, 3, generation=2))
    assert verdict() == (1, {"DevicesAbsent": ["a"]})


def test_a_slice_needs_its_pod_and_a_class(dra):
    dra.put(device_class("gpu.nvidia.com"))
    dra.delete("Pod", "aws-dranet-a")
    assert verdict() == (1, {"NoDeviceClass": [], "NoPlugin": ["a"]})


def test_a_plugin_beside_dra_is_a_second_one_only_if_dra_offers_efa(dra):
    dra.node("a", P4D, {AWS: 4})
    dra.chart("a")
    assert verdict() == (1, {"SecondPlugin": ["a"]})
    dra.put(resource_slice("a", 4, 4, product="Elastic Network Adapter (ENA)"))
    assert verdict() == (0, {})


def test_a_drivers_last_words_are_quoted_without_credentials(dra):
    last = {"terminated": {"exitCode": 1, "message": "cannot reach https://me:hunter2@proxy"}}
    crashing = {"name": "dranet", "state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": last}
    dra.get("Pod", "aws-dranet-a")["status"] = {"containerStatuses": [crashing]}
    assert verdict() == (1, {"CrashLoop": ["a"]})
    assert "https://[hidden]@proxy" in printed()


def test_on_a_stack_of_ours_with_dra_a_plugin_beside_it_is_a_fault(connect):
    live = connect(DraCluster())
    live.up(pods_on=(), **WITH_DRA)
    live.run_pods(live.plugin, "ab")
    for name in "ab":
        live.publish(name, efas())
    code, said = doctor()
    assert (code, {(node["offered"], node["plugin"]) for node in said["nodes"]}) == (0, {(4, "efa-stack, DRA")})

    live.run_pods(live.put(aws_chart.daemon_set([P4D])), ["b"])
    assert verdict() == (1, {"SecondPlugin": ["b"]})

    live.forbidden = {"resourceslices"}
    code, said = doctor()
    assert (code, said["problems"], said["missingRights"]) == (2, [], ["list resourceslices.resource.k8s.io"])


def test_two_resources_on_one_node_are_two_plugins(cluster):
    cluster.node("a", offers={AWS: 32, IBM: 32})
    cluster.chart("a")
    assert verdict() == (1, {"SecondPlugin": ["a"]})


def test_on_openshift_it_needs_kmm_and_on_arm_the_other_plugin(cluster):
    cluster.as_open_shift()
    cluster.node("a", "hpc7g.16xlarge", architecture="arm64")
    assert [need["state"] for need in needs().values()] == ["Missing", "Missing"]
    assert doctor()[1]["config"]["efa-stack:efa"] == {"devicePlugin": {"flavor": "aws"}}
    cluster.add("Deployment", "kmm-operator-controller", {"namespace": "kmm"}, status={"availableReplicas": 1})
    cluster.get("Deployment", "kmm-operator-controller")["spec"] = {"template": {"spec": {"containers": []}}}
    assert (needs()["KMM"]["state"], needs()["KMM"]["version"]) == ("Present", "2.4 or 2.5")
    del cluster.kinds["kmm.sigs.x-k8s.io/v1beta1"]["NodeModulesConfig"]
    assert needs()["KMM"]["state"] == "Unfit"


def test_without_olm_nothing_is_promised(cluster):
    cluster.as_open_shift(olm=False)
    cluster.node("a")
    assert "has no Operator Lifecycle Manager" in needs()["KMM"]["detail"]


def test_an_nfd_that_runs_is_used_unless_it_misses_nodes(cluster):
    worker = {"command": ["nfd-worker"], "image": "example.com:5000/node-feature-discovery:v0.17.3"}
    cluster.add_daemon_set("nfd", {"containers": [worker]}, ["a"])
    cluster.node("a", more_labels={nfd.KNOWN: "6"})
    assert (needs()["NFD"]["state"], needs()["NFD"]["version"]) == ("Present", "v0.17.3")
    assert "efa-stack:prerequisites" not in doctor()[1]["config"]
    cluster.node("b")
    assert needs()["NFD"]["detail"].startswith("its worker has not run on 1 node (b)")


@pytest.mark.parametrize(
    "resource",
    ["nodes", "daemonsets", "pods", "configmaps", "resourceslices", "modules", "nodefeatures", "efadrivers"],
)
def test_what_could_not_be_read_is_named_and_never_healthy(cluster, resource):
    cluster.node("a", offers={AWS: 1})
    cluster.chart("a")
    assert doctor()[0] == 0
    cluster.forbidden = {resource}
    code, said = doctor()
    assert (code, said["status"]) == (2, "Unknown")
    assert not any(node["ready"] for node in said["nodes"]) or resource not in ("daemonsets", "pods")
    assert said["unread"] and said["missingRights"][0].startswith(f"list {resource}")
    assert "\nUnknown: " in printed() and f"Ask for the rights to list {resource}" in printed()


def test_what_only_the_needs_rest_on_does_not_cloud_the_verdict(cluster):
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    cluster.forbidden = {"deployments"}
    assert (verdict(), needs()["NFD"]["state"]) == ((0, {}), "Unknown")
    assert "\nReady: 1 of 1 EFA node ready, though not everything could be read\n" in printed()


def test_a_server_that_stops_answering_is_not_asked_for_everything(cluster):
    answer, unanswered = cluster.request, []

    def discovery_alone(method, path, **more):
        if path.endswith(("/apis", "/v1", "/v1alpha1", "/v1beta1")):
            return answer(method, path, **more)
        unanswered.append(path)
        raise transport.Unavailable(errors.Fault("context memory", "does not answer"))

    cluster.request = discovery_alone
    code, said = doctor()
    assert (code, said["summary"], len(unanswered)) == (2, "the nodes could not be read", 2)
    assert "DaemonSets" in [entry["what"] for entry in said["unread"]]


def test_a_fault_that_could_be_read_is_still_a_fault(cluster):
    cluster.node("a")
    cluster.forbidden = {"daemonsets"}
    assert verdict() == (1, {"NotAdvertised": ["a"]})


def test_a_node_is_not_blamed_while_dra_may_serve_it(cluster):
    cluster.node("a")
    cluster.forbidden = {"resourceslices", "daemonsets"}
    assert verdict() == (2, {"NotChecked": ["a"]})


def test_nor_is_a_dra_driver_whose_slices_cannot_be_read(dra):
    dra.forbidden = {"resourceslices"}
    assert verdict() == (2, {"NotChecked": ["a"]})


def test_a_delete_of_ours_that_hangs_is_told_after_its_record_has_gone(cluster):
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    metadata = {"deletionTimestamp": "2026-01-01T00:00:00Z", "annotations": {"efa-stack/owner": "project/stack/efa"}}
    cluster.add("Namespace", "efa-system", metadata, status={"phase": "Terminating"})
    assert verdict() == (1, {"Deleting": []})


def test_an_api_that_is_down_is_reported_with_its_reason(cluster):
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    cluster.kinds["kmm.sigs.x-k8s.io/v1beta1"] = None
    assert doctor()[0] == 2
    assert "For KMM's Modules, the aggregated API is down" in printed()


def short_of_a_device(live):
    live.add_nodes(replace(live.nodes["b"], allocatable={IBM: "3"}))


def spared(live):
    live.up(wait={"minReadyPercent": 50})
    short_of_a_device(live)


def emptied(live):
    live.delete("Node", "a")
    live.delete("Node", "b")
    live.run_pods(live.add_daemon_set("nfd", {"containers": [{"image": "nfd", "command": ["nfd-worker"]}]}), [])
    live.get("DaemonSet", "nfd")["status"] = {"numberReady": 1}


@pytest.mark.parametrize(
    ("happen", "code"),
    [
        (lambda live: None, 0),
        (short_of_a_device, 1),
        (spared, 0),
        (emptied, 3),
        (lambda live: live.delete("Module", "aws-efa"), 1),
        (lambda live: live.get("ConfigMap", "efa-stack-efa")["data"].update(settings="?"), 1),
        (lambda live: live.forbidden.add("resourceslices"), 0),
    ],
)
def test_with_our_stack_the_verdict_is_that_of_status(ours, happen, code):
    happen(ours)
    status = invoke("status", "--context", "memory", "--json")
    efa, (its_code, said) = json.loads(status.stdout)["efa"], doctor()
    assert (its_code, status.exit_code, said["status"]) == (code, code, efa["status"])
    assert [{key: problem[key] for key in problem if key != "note"} for problem in said["problems"]] == efa["problems"]
    judged = {node["name"]: node["ready"] for node in said["nodes"] if node["ready"] is not None}
    assert judged == {state["name"]: state["ready"] for state in efa["nodeStates"]}
    assert ("not everything could be read" in printed()) == bool(ours.forbidden)


@pytest.mark.parametrize("resource", ["configmaps", "nodemodulesconfigs"])
def test_where_status_cannot_read_our_stack_there_is_no_second_verdict(ours, resource):
    short_of_a_device(ours)
    ours.forbidden = {resource}
    code, said = doctor()
    assert (code, invoke("status", "--context", "memory").exit_code, said["problems"]) == (2, 2, [])
    assert [(node["offered"], node["ready"]) for node in said["nodes"]] == [(4, None), (3, None)]
    assert resource in printed()


def test_the_rights_that_status_lacks_are_told_apart_and_come_with_their_role(ours):
    ours.forbidden = {"nodemodulesconfigs", "serviceaccounts"}
    [unread] = doctor()[1]["unread"]
    assert "serviceaccounts in efa-system; " in unread["reason"]
    assert "`efa-stack roles`" in unread["remedy"] and unread["remedy"] in printed()


def grow(cluster, size):
    """Every kind of node and fault, in many types."""
    types = [P4D, P5, P6, "p5en.48xlarge", "trn1.32xlarge", "g6e.48xlarge", "hpc7a.96xlarge"]
    names = [f"ip-10-0-{number // 250}-{number % 250}.us-east-2.compute.internal" for number in range(size)]
    for number, name in enumerate(names):
        taints = (Taint("gpu", "NoSchedule"),) if number % 5 == 0 else ()
        zone = {nodes.ZONE: f"us-east-2{'abc'[number % 3]}"}
        cluster.node(name, types[number % 7], {AWS: number % 3}, zone, taints=taints, ready=number % 11 > 0)
        if number % 2:
            cluster.put(node_feature(name, number % 4))
        if number % 13 == 0:
            cluster.put(resource_slice(name, 2, 1))
    cluster.chart(*names[::4])
    cluster.add_daemon_set("aws-dranet", DRANET, names[::13])
    cluster.module()


def test_no_request_is_per_node(connect):
    small, large = Foreign(), Foreign()
    for live, size in [(small, 30), (large, 300)]:
        grow(connect(live), size)
        assert len(doctor()[1]["nodes"]) == size
    assert small.requests == large.requests


def test_no_request_is_per_node_of_our_stack(connect):
    lists = []
    for size in (3, 30):
        live = Cluster(*(worlds.node(f"n{number}") for number in range(size)))
        live.up()
        answer, asked = live.request, []
        live.request = lambda *words, answer=answer, asked=asked, **more: asked.append(words) or answer(*words, **more)
        connect(live)
        assert doctor()[1]["summary"] == f"{size} of {size} EFA nodes ready"
        lists.append(sorted(asked))
    assert lists[0] == lists[1]


def test_five_thousand_nodes_with_every_fault_fit_a_screen(cluster):
    grow(cluster, 5000)
    lines = printed().splitlines()
    assert lines[0] == "Context memory: Kubernetes, 5000 nodes, of which 5000 can have EFA"
    assert len(lines) <= 32 and max(map(len, lines)) < 400


def test_a_table_that_would_wrap_becomes_paragraphs(cluster):
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    assert printed().splitlines()[3].startswith("NODES  TYPE")
    assert invoke("doctor", "--context", "memory", columns=60).stdout.splitlines()[3:6] == [
        "1 p5.48xlarge: Ready",
        "  takes 32, attached 32, offers 32 vpc.amazonaws.com/efa,",
        "  driver node image, plugin AWS's chart",
    ]


def test_what_others_wrote_stays_text(cluster):
    hostile = "x\x1b[2J\nReady: forged"
    cluster.node("a", taints=(Taint(hostile, "NoSchedule"),))
    cluster.chart(metadata={"annotations": {"meta.helm.sh/release-name": hostile}})
    output = invoke("doctor", "--context", hostile).stdout
    assert "x\\x1b[2J" in output and "\x1b" not in output and "\nReady" not in output


def test_the_readme_quotes_the_sample_that_a_sandbox_is_held_to():
    quoted, sample = (
        (ROOT / page).read_text().partition("```text\n")[2].partition("```")[0]
        for page in ("README.md", "docs/doctor.md")
    )
    assert quoted and sample.startswith(quoted)


def test_with_no_option_it_reads_the_current_context_as_kubectl_does(cluster, tmp_path, monkeypatch):
    files = {"absent": None, "empty": "", "first": "current-context: one", "second": "current-context: two"}
    for name, content in files.items():
        if content is not None:
            (tmp_path / name).write_text(content)
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join(str(tmp_path / name) for name in files))
    monkeypatch.chdir(tmp_path)
    assert invoke("doctor").stdout.startswith("Context one: ")
    said = json.loads(invoke("doctor", "--kubeconfig", "second", "--json").stdout)
    assert (said["context"], said["config"]["kubernetes:kubeconfig"]) == ("two", str(tmp_path / "second"))


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "does not exist"),
        ("contexts: []", "has no current-context"),
        ("token: [hunter2", "is not valid YAML"),
        ("- hunter2", "is not shaped like a kubeconfig"),
        ("current-context: {token: hunter2}", "is not shaped like a kubeconfig"),
    ],
)
def test_a_kubeconfig_that_names_no_context_is_refused(cluster, tmp_path, content, words):
    if content:
        (tmp_path / "config").write_text(content)
    run = invoke("doctor", "--kubeconfig", str(tmp_path / "config"))
    assert (run.exit_code, cluster.requests) == (2, 0)
    assert words in run.stderr and "hunter2" not in run.output
    said = json.loads(invoke("doctor", "--json", "--kubeconfig", str(tmp_path / "config")).stdout)
    assert said["status"] == "Unknown" and words in said["error"]


def test_a_stack_leads_to_its_cluster_and_into_the_hand_over(cluster, pulumi_stack):
    pulumi_stack()
    cluster.node("a", offers={AWS: 32})
    cluster.chart("a")
    output = invoke("doctor", "--stack", "live").stdout
    assert output.startswith("Context prod: ") and "`efa-stack import --stack live`" in output
    assert invoke("doctor", "--stack", "live", "--context", "prod").exit_code == 2
