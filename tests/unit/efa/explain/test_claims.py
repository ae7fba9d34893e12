"""Pods that get their devices through claims."""

import pytest

from tests.unit.cli.doctored import device_class, resource_slice
from tests.unit.efa.explain.scenes import AWS, EFA, GPU, Scene, container
from tests.unit.preflight.world import new

V1, CLASS, NVIDIA = "resource.k8s.io/v1", "efa.networking.k8s.aws", "gpu.nvidia.com"
ROOT = "resource.kubernetes.io/pcieRoot"
ALIGNED = [{"matchAttribute": ROOT}]
REFUSED = "0/3 nodes are available: 3 cannot allocate all claims. still not schedulable, preemption: 0/3 nodes"


def request(count, kind=CLASS, **more):
    amount = {"allocationMode": "All"} if count == "all" else {"count": count}
    return {"name": "gpu" if kind == NVIDIA else "efa", "exactly": {"deviceClassName": kind, **amount, **more}}


def efa_name(number):
    return f"pci-0000-{number:02x}-1b-0"


class DraScene(Scene):
    def __init__(self):
        super().__init__()
        namespaced = {"ResourceClaim": True, "ResourceClaimTemplate": True}
        self.api.kinds[V1] = {"ResourceSlice": False, "DeviceClass": False, **namespaced}
        self.api.put(device_class())
        self.api.put(device_class(NVIDIA) | {"metadata": {"name": NVIDIA}})

    def dra_node(self, name, efa=4, usable=None, offers=None, **more):
        """Its devices are spread over four PCIe roots."""
        self.node(name, offers or {}, **more)
        of_efa = resource_slice(name, efa, efa if usable is None else usable)
        of_gpus = resource_slice(name, 0, 0) | {"metadata": {"name": f"{name}-gpus"}}
        gpus = [{"name": f"gpu-{number}", "attributes": {"type": {"string": "gpu"}}} for number in range(8)]
        of_gpus["spec"] |= {"driver": NVIDIA, "devices": gpus}
        for published in (of_efa, of_gpus):
            for number, device in enumerate(published["spec"]["devices"]):
                device["attributes"][ROOT] = {"string": f"pci{number % 4}"}
            self.api.put(published)

    def claim(self, name, *requests, constraints=(), on=None, efa=0, gpus=0, pods=(), namespace="ml"):
        spec, status = {"devices": {"requests": requests, "constraints": constraints}}, {}
        if on:
            devices = [("efa", "dra.net", efa_name(number)) for number in range(efa)]
            devices += [("gpu", NVIDIA, f"gpu-{number}") for number in range(gpus)]
            results = [
                {"request": name, "driver": driver, "pool": on, "device": device} for name, driver, device in devices
            ]
            reserved = [{"resource": "pods", "name": pod} for pod in pods]
            status = {"allocation": {"devices": {"results": results}}, "reservedFor": reserved}
        self.api.put(new("ResourceClaim", name, namespace, V1, spec=spec, status=status))

    def template(self, name, *requests):
        self.api.put(new("ResourceClaimTemplate", name, "ml", V1, spec={"spec": {"devices": {"requests": requests}}}))

    def claimant(self, name, claim="c", limits=None, **more):
        main = container(limits)
        main["resources"]["claims"] = [{"name": "devices"}]
        spec = {"containers": [main], "resourceClaims": [{"name": "devices", "resourceClaimName": claim}]}
        return self.pod(name, **({} if "on" in more else {"said": REFUSED}) | spec | more)


FROM_TEMPLATE = [{"name": "devices", "resourceClaimTemplateName": "t"}]


@pytest.fixture
def scene(set_scene):
    made = set_scene(DraScene())
    made.dra_node("a")
    made.dra_node("b")
    made.node("plain", {}, kind="m5.large")
    template = {"spec": {"containers": [{"name": "dranet", "image": "example.com/dranet:v1.2.0"}]}}
    owner = made.api.put(new("DaemonSet", "dranet", "kube-system", "apps/v1", spec={"template": template}))
    for name in "ab":
        pod = made.pod(f"dranet-{name}", {}, on=name, namespace="kube-system")
        pod["metadata"]["ownerReferences"] = [{"uid": owner["metadata"]["uid"]}]
        pod["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
    return made


def test_a_missing_claim_then_a_missing_template_then_a_claim_that_is_not_made(scene):
    scene.claimant("p")
    assert "ResourceClaim c, which namespace ml lacks" in scene.explain()["ClaimMissing"]["detail"]
    scene.claimant("p", resourceClaims=FROM_TEMPLATE, said="")
    assert "ResourceClaimTemplate t, which" in scene.explain()["ClaimMissing"]["detail"]
    scene.template("t", request(4))
    assert scene.explain().faults == ["ClaimNotMade"]


@pytest.mark.parametrize(
    ("requests", "constraints", "cause", "words"),
    [
        ([request(4, "efa.example.com")], [], "DeviceClassMissing", "DeviceClass efa.example.com, which does not"),
        ([request(5)], [], "MoreThanAnyNode", "it claims 5 EFA devices, and no node has more than 4"),
        ([request(32), request(8, NVIDIA)], [], "ClaimTooLarge", "asks for 40 devices"),
        ([request("all"), request(1, NVIDIA)], ALIGNED, "ConstraintUnmet", "all of a node's devices with the same"),
        ([request(2), request(1, NVIDIA)], ALIGNED, "ConstraintUnmet", "its nodes have at most 1 such"),
        ([request(1), request(2, NVIDIA)], ALIGNED, "Undetermined", "also depend on other devices"),
        ([request("all")], [{"matchAttribute": "dra.net/rdma"}], "Undetermined", "or constraints"),
        ([request(4, selectors=[{"cel": {}}])], [], "Undetermined", "selectors"),
        ([request(4, adminAccess=True)], [], "Undetermined", "whether they are for EFA"),
        ([request(4)], [], "AwaitingScheduler", "free now"),
        ([request(9, NVIDIA)], [], "NotEfa", "it asks for no EFA"),
    ],
)
def test_what_a_claim_asks_for(scene, requests, constraints, cause, words):
    scene.claim("c", *requests, constraints=constraints)
    scene.claimant("p")
    answer = scene.explain()

    assert answer.faults == [cause]
    assert words in answer[cause]["detail"]


def test_all_of_a_p5_and_its_gpus_are_too_many_only_where_the_pod_may_go(scene):
    scene.dra_node("p5", 32, kind="p5.48xlarge")
    scene.claim("c", request("all"), request("all", NVIDIA))
    scene.claimant("p")
    assert scene.explain()["ClaimTooLarge"]["nodes"] == ["p5"]

    scene.claimant("p", nodeSelector={"node.kubernetes.io/instance-type": "p4d.24xlarge"})
    assert "ClaimTooLarge" not in scene.explain().faults


@pytest.mark.parametrize(("wanted", "is_held"), [(2, False), (3, True), ("all", True)])
def test_a_claim_holds_its_devices_once_whoever_has_it(scene, wanted, is_held):
    scene.claim("shared", request(2), on="a", efa=2, pods=["w-0", "w-1"], namespace="other")
    for name in ("w-0", "w-1"):
        scene.claimant(name, "shared", on="a", owner="Job/train", namespace="other")
    scene.claim("idle", request(4), on="b", efa=4)
    scene.claim("c", request(wanted))
    scene.claimant("p")
    answer = scene.explain()

    assert answer.faults == ["AllHeld" if is_held else "AwaitingScheduler"]
    if is_held:
        assert "at most 2 free: ml/claim/idle holds 4, other/Job/train holds 2" in answer["AllHeld"]["detail"]


def test_a_shared_claim_ties_a_pod_to_its_node(scene):
    scene.claim("c", request(4), on="a", efa=4, pods=["first"])
    scene.claimant("p")
    assert scene.explain()["ClaimPinsNode"]["nodes"] == ["a"]


def test_devices_without_a_kernel_driver_are_not_on_offer(scene):
    scene.dra_node("a", usable=3)
    scene.dra_node("b", usable=0)
    scene.claim("c", request(4))
    scene.claimant("p")
    assert scene.explain()["NodesOfferTooFew"]["nodes"] == ["a", "b"]


@pytest.mark.parametrize("left_by_a_plugin", [{}, {AWS: 0}])
def test_a_limit_on_a_cluster_with_dra(scene, left_by_a_plugin):
    scene.dra_node("a", offers=left_by_a_plugin)
    scene.pod("p", {AWS: 4}, said=f"0/3 nodes are available: 3 Insufficient {AWS}.")
    assert f"ResourceClaimTemplate that asks for {CLASS}" in scene.explain()["UnknownResource"]["remedy"]

    standing_in = device_class()
    standing_in["spec"]["extendedResourceName"] = AWS
    scene.api.put(standing_in)
    assert scene.explain().faults == ["Undetermined"]


def test_a_claim_on_a_cluster_with_a_plugin(scene):
    for name in "ab":
        del scene.api.objects["ResourceSlice", "", f"{name}-1"]
        scene.node(name)
    scene.claim("c", request(4))
    scene.claimant("p")
    assert f"add {EFA} to the container's limits" in scene.explain()["UnknownResource"]["remedy"]

    del scene.api.objects["DeviceClass", "", CLASS]
    assert f"add {EFA} to its limits" in scene.explain()["DeviceClassMissing"]["remedy"]


def test_a_suspended_job_is_told_of_its_missing_template(scene):
    scene.job("train", {}, suspend=True)["spec"]["template"]["spec"]["resourceClaims"] = FROM_TEMPLATE
    assert scene.explain("train").faults == ["Suspended", "ClaimMissing"]
    scene.template("t", request(4))
    assert scene.explain("train").faults == ["Suspended"]


def about_the_pod(answer):
    return answer.faults, answer.notes


@pytest.mark.parametrize(
    ("efa", "gpus", "limits", "expected"),
    [
        (4, 8, {}, ([], [])),
        (4, 0, {GPU: 8}, ([], [])),
        (1, 8, {}, (["PartOfDevices"], [])),
        (1, 2, {}, ([], ["PartOfDevices"])),
        (0, 8, {}, (["GpusWithoutEfa"], [])),
    ],
)
def test_a_running_pod_has_what_its_claim_was_given(scene, efa, gpus, limits, expected):
    scene.claim("c", request("all"), on="a", efa=efa, gpus=gpus, pods=["p"])
    scene.claimant("p", on="a", limits=limits)
    answer = scene.explain()

    assert about_the_pod(answer) == expected
    assert "resource claims" not in answer.not_checked
    if not efa:
        assert f"a claim for 4 devices of DeviceClass {CLASS}" in answer["GpusWithoutEfa"]["remedy"]


def test_containers_share_a_claims_efa_devices_whether_or_not_they_name_it(scene):
    scene.claim("c", request(4), on="a", efa=4, pods=["p"])
    containers = scene.claimant("p", on="a")["spec"]["containers"]
    containers.append(container({GPU: 8}, "trainer"))
    assert about_the_pod(scene.explain()) == ([], [])


def test_another_card_of_the_same_driver_is_not_efa(scene):
    scene.api.put(resource_slice("a", 4, 4, product="Elastic Network Adapter (ENA)"))
    scene.claim("c", request(1), on="a", efa=1, pods=["p"])
    scene.claimant("p", on="a", limits={GPU: 8})
    assert "GpusWithoutEfa" in scene.explain().faults


def test_peers_and_logs_are_held_against_the_claimed_devices(scene):
    for name, node, efa in (("p", "a", 4), ("q", "b", 2)):
        scene.claim(name, request(efa), on=node, efa=efa, gpus=8, pods=[name])
        scene.claimant(name, name, on=node, owner="Job/train")
    scene.log("p", "NET/OFI Selected provider is efa, fabric is efa-direct (found 3 nics)", "Using network Libfabric")
    answer = scene.explain()

    assert "3 of the 4 EFA devices" in answer["FewerNics"]["detail"]
    assert "1/4 for q" in answer["PeersUnequal"]["detail"]


@pytest.mark.parametrize(
    ("reason", "is_its_event", "quote"),
    [
        ("ContainerCreating", True, "ContainerCreating: DRA driver dra.net is not registered"),
        ("ContainerCreating", False, "ContainerCreating"),
        ("ImagePullBackOff", True, "ImagePullBackOff"),
    ],
)
def test_the_kubelets_reason_for_not_preparing_a_claim_is_quoted(scene, reason, is_its_event, quote):
    scene.claim("c", request(4), on="a", efa=4, pods=["p"])
    waiting = [{"name": "main", "ready": False, "state": {"waiting": {"reason": reason}}}]
    pod = scene.claimant("p", on="a", status={"phase": "Pending", "containerStatuses": waiting})
    about = {"name": "p", "uid": pod["metadata"]["uid"] if is_its_event else "an-earlier-pod"}
    scene.api.put(new("Event", "p.1", "ml", involvedObject=about, message="DRA driver dra.net is not registered"))
    assert scene.explain()["NotStarted"]["quote"] == quote


def test_a_pod_on_the_hosts_network_does_not_start(scene):
    scene.claim("c", request(4), on="a", efa=4, pods=["p"])
    scene.claimant("p", on="a", hostNetwork=True, status={"phase": "Pending", "containerStatuses": []})
    assert scene.explain().faults == ["HostNetwork"]


@pytest.mark.parametrize("count", [4, "all"])
def test_a_pod_that_has_ended_has_lost_its_claim_and_is_not_blamed_for_that(scene, count):
    scene.template("t", request(count), request(8, NVIDIA))
    status = {"phase": "Succeeded", "resourceClaimStatuses": [{"name": "devices", "resourceClaimName": "gone"}]}
    scene.claimant("p", on="a", resourceClaims=FROM_TEMPLATE, status=status)
    assert about_the_pod(scene.explain()) == ([], [])


@pytest.mark.parametrize(
    ("forbidden", "words", "waiting"),
    [
        ("resourceclaims", "ResourceClaims", "Undetermined"),
        ("resourceslices", "ResourceSlices", "Undetermined"),
        ("deviceclasses", "DeviceClasses", "AllHeld"),
        ("resourceclaimtemplates", "ResourceClaimTemplates", "AllHeld"),
    ],
)
def test_what_may_not_be_read_is_listed_and_gives_no_false_fault(scene, forbidden, words, waiting):
    for name in "ab":
        scene.claim(name, request(4), on=name, efa=4, pods=[name])
        scene.claimant(name, name, on=name, limits={GPU: 8})
    scene.claim("c", request(4))
    scene.claimant("p")
    scene.api.forbidden = {forbidden}

    assert scene.explain().faults == [waiting]
    running = scene.explain("a")
    assert running.faults == []
    assert words in running.not_checked
