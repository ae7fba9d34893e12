"""The flavour dra on a stack without revisions, through the component's reads, guards and diagnosis together."""

from dataclasses import replace

import pytest

from efa_stack.cluster.reader import Reader
from efa_stack.core import objects
from efa_stack.core.report import Status
from efa_stack.efa import labels, links, rights
from efa_stack.efa.dra import slices
from efa_stack.efa.settings import EfaSettings
from tests.unit.efa.live import HOST, Cluster, refusal
from tests.unit.efa.worlds import node

CLASS, ROLE = "efa.networking.k8s.aws", "aws-efa-dra"
DRA = {"driver": HOST, "devicePlugin": {"flavor": "dra"}}
AWS = {"driver": HOST, "devicePlugin": {"flavor": "aws"}}
THEIR_DRANET = {"containers": [{"image": "registry.k8s.io/networking/dranet:v1.4.0"}]}
ATTACHED = labels.attached(node("a"))


def device(name, product="Elastic Fabric Adapter (EFA)", *, rdma=True, vendor="Amazon.com, Inc."):
    attributes = {"pciDevice": {"string": product}, "pciVendor": {"string": vendor}, "rdma": {"bool": rdma}}
    return {"name": name, "attributes": {f"dra.net/{key}": value for key, value in attributes.items()}}


def efas(count=ATTACHED, **options):
    return [device(f"efa-{number}", **options) for number in range(count)]


class DraCluster(Cluster):
    def __init__(self):
        super().__init__(node("a"), node("b"))
        self.kinds["resource.k8s.io/v1"] |= {"ResourceClaim": True, "DeviceClass": False}

    def publish(self, on, devices, name=None, generation=1):
        spec = {"driver": "dra.net", "nodeName": on, "pool": {"name": on, "generation": generation}}
        self.add("ResourceSlice", name or on, spec=spec | {"devices": devices})

    def claim(self, on, name="efa-0", *, driver="dra.net", bound=True, **result):
        allocation = {"devices": {"results": [{"driver": driver, "pool": on, "device": name, **result}]}}
        status = {"allocation": allocation, "reservedFor": [{"resource": "pods", "name": "train"}]}
        self.add("ResourceClaim", "train-efa", {"namespace": "ml"}, status=status)
        if bound:
            self.run_job(on, "cpu", resourceClaims=[{"name": "efa"}])

    def problems(self):
        return {state.name: state.problem for state in self.observe().nodes if state.problem}


@pytest.fixture
def empty():
    return DraCluster()


@pytest.fixture
def cluster(empty):
    empty.up(pods_on=(), **DRA)
    empty.run_pods(empty.plugin, "ab")
    for name in "ab":
        empty.publish(name, efas())
    return empty


def test_a_node_is_ready_with_its_attached_devices_published_and_the_output_names_the_class(cluster):
    report = cluster.observe(detailed=True)
    assert (report.status, report.outputs["deviceClassName"]) == (Status.READY, CLASS)
    assert "resourceName" not in report.outputs
    assert f"publishes {ATTACHED} devices with RDMA on" in links.of(cluster.nodes["a"], report)[-1].detail


def test_a_pool_with_dra_adds_the_class_to_the_plugins_resource(empty):
    outputs = empty.prepare(**AWS, pools=[{"name": "new", "nodes": ["a"], "devicePlugin": {"flavor": "dra"}}]).outputs
    assert (outputs["resourceName"], outputs["deviceClassName"]) == ("vpc.amazonaws.com/efa", CLASS)
    assert "deviceClassName" not in empty.prepare(**AWS).outputs


@pytest.mark.parametrize(
    ("devices", "cause", "words"),
    [
        ([], "NotAdvertised", "publishes 0 devices"),
        (efas(ATTACHED - 1), "NotAdvertised", f"has {ATTACHED} attached"),
        ([*efas(ATTACHED - 1), device("dead", rdma=False)], "NotAdvertised", "no kernel driver has bound dead"),
        ([*efas(ATTACHED - 1), device("ib", "ConnectX-7", vendor="Mellanox")], "NotAdvertised", "RDMA on"),
        (efas(ATTACHED + 1), "TooManyAdvertised", f"publishes {ATTACHED + 1} devices"),
    ],
)
def test_a_node_that_publishes_anything_else_is_not(cluster, devices, cause, words):
    cluster.publish("a", devices)
    [(name, problem)] = cluster.problems().items()
    assert (name, problem.cause, words in problem.detail) == ("a", cause, True)


def test_a_device_that_pci_ids_does_not_know_counts(cluster):
    cluster.publish("a", efas(product="unknown"))
    assert cluster.problems() == {}


def test_only_the_newest_generation_of_a_pool_counts(cluster):
    cluster.publish("a", efas(rdma=False), "newer", generation=2)
    assert list(cluster.problems()) == ["a"]


def test_a_slice_that_has_outlived_its_pod_proves_nothing(cluster):
    cluster.delete("Pod", "aws-efa-device-plugin-a")
    assert list(cluster.problems()) == ["a"]


@pytest.mark.parametrize(
    ("kind", "name"), [("DeviceClass", CLASS), ("ClusterRole", ROLE), ("ClusterRoleBinding", ROLE)]
)
def test_no_node_is_ready_without_what_claims_rely_on(cluster, kind, name):
    cluster.delete(kind, name)
    assert [problem.detail for problem in cluster.problems().values()] == [f"{kind} {name} does not exist"] * 2


@pytest.mark.parametrize(
    ("kind", "name", "edit"),
    [
        ("DeviceClass", CLASS, lambda live: live["spec"]["selectors"].append({"cel": {"expression": "false"}})),
        ("DeviceClass", CLASS, lambda live: live["spec"].clear()),
        ("ClusterRole", ROLE, lambda live: live["rules"].pop(1)),
        ("ClusterRole", ROLE, lambda live: live.update(rules=None)),
        ("ClusterRoleBinding", ROLE, lambda live: live["subjects"][0].update(name="another")),
    ],
)
def test_nor_after_an_edit_that_can_stop_a_claim(cluster, kind, name, edit):
    edit(cluster.get(kind, name))
    found = [(problem.cause, problem.detail.partition(",")[0]) for problem in cluster.problems().values()]
    assert found == [("NotApplied", f"{kind} {name} has been edited")] * 2


def test_an_edit_that_takes_nothing_away_is_let_pass(cluster):
    cluster.get("DeviceClass", CLASS)["spec"]["extendedResourceName"] = "example.com/efa"
    cluster.get("ClusterRole", ROLE)["rules"].append({"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]})
    assert cluster.problems() == {}


def test_slices_that_cannot_be_read_are_not_taken_for_none(cluster):
    cluster.forbidden = {"resourceslices"}
    assert {problem.cause for problem in cluster.problems().values()} == {"NotChecked"}


@pytest.mark.parametrize("rival", ["plugin", "dranet"])
def test_a_rival_that_comes_later_fails_its_node(cluster, rival):
    if rival == "plugin":
        cluster.add_nodes(replace(cluster.nodes["a"], allocatable={"vpc.amazonaws.com/efa": "4"}))
    else:
        cluster.add_daemon_set("aws-dranet", THEIR_DRANET, ["a"])
    assert {name: problem.cause for name, problem in cluster.problems().items()} == {"a": "SecondPlugin"}


@pytest.mark.parametrize("settings", [DRA, AWS | {"pools": [{"name": "new", "nodes": ["a"], **DRA}]}])
def test_a_cluster_without_the_api_is_refused(empty, settings):
    empty.kinds["resource.k8s.io/v1beta2"] = empty.kinds.pop("resource.k8s.io/v1")
    assert "does not serve resource.k8s.io/v1" in refusal(empty.prepare, **settings)


def test_the_class_of_awss_chart_is_refused_and_is_nothing_to_a_plugin(empty):
    empty.add("DeviceClass", CLASS, apiVersion="resource.k8s.io/v1")
    assert "belongs to another installation of dranet" in refusal(empty.prepare, **DRA)
    assert empty.prepare(**AWS).plan.warnings == ()


def test_a_dranet_that_serves_other_cards_is_a_rival_to_ours_alone(empty):
    empty.add_daemon_set("dranet", THEIR_DRANET, ["b"])
    empty.publish("b", [device("ena", "Elastic Network Adapter (ENA)", rdma=False)])
    assert "is another DRA driver named dra.net, and runs on b" in refusal(empty.prepare, **DRA)
    assert empty.prepare(**AWS).plan.warnings == ()


@pytest.mark.parametrize(
    ("flavor", "image"), [("dra", "example.com/aws-efa-k8s-device-plugin:v1"), ("aws", "example.com/dranet:v1")]
)
def test_an_image_left_from_the_other_kind_is_refused(empty, flavor, image):
    assert "is not an image of the flavour" in refusal(empty.prepare, devicePlugin={"flavor": flavor, "image": image})


def test_on_open_shift_it_warns_and_has_an_scc_that_allows_no_privileged_pod(empty):
    plan = empty.prepare(**DRA).plan
    [scc] = [step.manifest for step in plan.objects if step.manifest["kind"] == objects.SCCS.kind]
    [daemon_set] = plan.daemon_sets.values()
    assert daemon_set["spec"]["template"]["metadata"]["annotations"]["openshift.io/required-scc"] == objects.path_of(
        scc
    )
    assert not scc["allowPrivilegedContainer"]
    assert any("nobody has reported the DRA driver working on OpenShift" in warning for warning in plan.warnings)


def test_only_a_stack_with_dra_needs_rights_on_claims(empty):
    def needs_claims(settings):
        return set(rights.FOR_CLAIMS) <= set(rights.needed(EfaSettings(**settings), Reader(empty).platform))

    assert (needs_claims(DRA), needs_claims(AWS)) == (True, False)


@pytest.mark.parametrize("bound", [True, False])
def test_a_claim_holds_back_a_removal_and_shows_in_status(cluster, bound):
    cluster.claim("a", bound=bound)
    assert "ml/train on a" in refusal(cluster.switch_off)
    assert "ml/train on a" in refusal(cluster.prepare, **DRA, nodeSelector={"pool": "other"})
    assert cluster.observe(detailed=True).lists["podsHoldingDevices"] == ["ml/train on a"]


def test_whoever_approves_a_removal_is_told_that_the_claims_pod_will_not_end(cluster):
    cluster.claim("a")
    said = refusal(cluster.switch_off)
    assert "takes the DRA driver off 2 nodes" in said
    assert "will stay Terminating" in said


@pytest.mark.parametrize(
    ("claimed", "jobs"), [({}, ["ml/train on a"]), ({"bound": False}, []), ({"driver": "gpu.nvidia.com"}, [])]
)
def test_admin_access_to_efa_is_a_job_once_its_pod_is_on_the_node(cluster, claimed, jobs):
    cluster.claim("a", adminAccess=True, **claimed)
    assert cluster.observe(detailed=True).lists["podsHoldingDevices"] == jobs


def test_a_claim_is_a_job_after_its_slice_has_gone(cluster):
    cluster.claim("a")
    cluster.delete("ResourceSlice", "a")
    assert "ml/train on a" in refusal(cluster.switch_off)


@pytest.mark.parametrize("claimed", [{"name": "gpu-0", "driver": "gpu.nvidia.com"}, {"name": "ena"}])
def test_a_claim_of_another_device_is_no_efa_job(cluster, claimed):
    cluster.publish("a", [*efas(), device("ena", "Elastic Network Adapter (ENA)", rdma=False)])
    cluster.claim("a", **claimed)
    assert cluster.observe(detailed=True).lists["podsHoldingDevices"] == []


def test_a_user_who_may_not_list_claims_takes_any_claimant_on_a_dra_node_for_a_job(cluster):
    cluster.claim("a")
    cluster.forbidden = {"resourceclaims"}
    assert "ml/train on a" in refusal(cluster.switch_off)


def test_a_plugins_stack_works_without_the_right_to_list_claims(empty):
    empty.up(**AWS)
    empty.claim("a", "gpu-0", driver="gpu.nvidia.com")
    empty.forbidden = {"resourceclaims"}
    assert empty.switch_off() == ["This change takes the EFA plugin off 2 nodes (a, b)."]


def test_neither_way_between_a_plugin_and_dra_is_open_without_a_rollout(cluster):
    approved = {"driver": HOST | {"allowReload": True}}
    assert "cannot change from dra to aws on all nodes at once" in refusal(cluster.prepare, **AWS | approved)
    other = DraCluster()
    other.up(**AWS)
    assert "rollout.maxUnavailable 10%" in refusal(other.prepare, **DRA | approved)


def test_a_first_attempt_that_never_ran_can_be_taken_back(empty):
    empty.up(pods_on=(), **DRA)
    assert CLASS not in str(empty.prepare(**AWS).plan.objects)


@pytest.mark.parametrize(("before", "after"), [(DRA, AWS), (AWS, DRA)])
def test_pods_that_are_down_are_no_way_around_while_their_node_shows_the_devices(empty, before, after):
    empty.up(pods_on=(), **before)
    empty.run_pods(empty.plugin, "a")
    empty.get("Pod", "aws-efa-device-plugin-a")["status"]["conditions"] = []
    empty.prepare(**after)
    if before is DRA:
        empty.publish("a", efas())
    else:
        empty.add_nodes(replace(empty.nodes["a"], allocatable={"vpc.amazonaws.com/efa": "4"}))
    assert "on all nodes at once" in refusal(empty.prepare, **after)


def test_deleting_the_daemon_set_is_no_way_around(cluster):
    cluster.claim("a")
    cluster.delete("DaemonSet", "aws-efa-device-plugin")
    assert "offers the EFA devices in a ResourceSlice" in refusal(cluster.prepare, **AWS)
    for name in "ab":
        cluster.delete("ResourceSlice", name)
    assert f"as vpc.amazonaws.com/efa in place of {slices.DEVICE_CLASS}" in refusal(cluster.prepare, **AWS)


def test_what_a_deleted_plugin_still_advertises_keeps_dra_off(empty):
    empty.up(**AWS)
    empty.delete("DaemonSet", "aws-efa-device-plugin")
    assert "Whatever advertises vpc.amazonaws.com/efa" in refusal(empty.prepare, **DRA)
