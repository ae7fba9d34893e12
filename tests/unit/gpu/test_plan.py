"""Which DaemonSets there are, and what they run."""

import dataclasses
import re

import hypothesis
import pytest
from hypothesis import strategies

from efa_stack.core import errors, nodes, placement, record
from efa_stack.core.manifests import CONFIG_HASH
from efa_stack.core.platform import Release
from efa_stack.gpu import driver, labels, manifests, pods
from efa_stack.gpu.settings import GpuSettings
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, VGPU_MANAGER
from tests.unit.gpu.worlds import RHCOS, VGPU, daemon_sets, node, of_part, planned, rhcos, scanned, target

PRECOMPILED = target(driver={"mode": "precompiled"})
TOOLKITS = {RHCOS: "quay.io/dtk@sha256:1"}


def containers(daemon_set):
    return placement.pod_spec(daemon_set)["containers"]


def env(container):
    return {variable["name"]: variable.get("value") for variable in container["env"]}


def tags(found, part=DRIVER):
    return sorted(containers(daemon_set)[0]["image"].partition(":")[2] for daemon_set in of_part(found, part))


def config(found):
    return of_part(found, DRIVER)[0]["spec"]["template"]["metadata"]["annotations"][CONFIG_HASH]


KERNELS = strategies.from_regex(r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?", fullmatch=True)
ALIKE = strategies.sampled_from(["5.14.el9.x86_64", "5.14.el9.aarch64", "5.14.el9.aarch64_64k", "5.14.EL9.x86_64"])
SYSTEMS = strategies.tuples(
    strategies.sampled_from([("ubuntu", "22.04"), ("ubuntu", "24.04"), ("rhel", "9.4"), ("rhel", "9.6")]),
    ALIKE | KERNELS,
    strategies.sampled_from(["", RHCOS, "9.6.20251113-0"]),
)


@hypothesis.settings(max_examples=20)
@hypothesis.given(strategies.lists(SYSTEMS, max_size=5), strategies.sampled_from(["generic", "precompiled", "toolkit"]))
def test_each_node_has_one_validly_named_driver_for_its_own_os_in_any_order(systems, mode):
    wanted = target(True, driver={"mode": mode})
    members = [node(f"n{index}", *os, kernel, build) for index, (os, kernel, build) in enumerate(systems)]
    drivers = of_part(daemon_sets(wanted, members), DRIVER)

    assert of_part(daemon_sets(wanted, members[::-1]), DRIVER) == drivers
    assert all(re.fullmatch(r"[a-z][-a-z0-9]{0,61}[a-z0-9]", driver["metadata"]["name"]) for driver in drivers)
    for each, ((os, version), kernel, _) in zip(members, systems, strict=True):
        serving = [daemon_set for daemon_set in drivers if placement.matches(daemon_set, scanned(wanted, each))]
        os_tag = "rhel9" if os == "rhel" else os + version
        assert tags(serving) == [f"595-{kernel}-{os_tag}" if mode == "precompiled" else f"595.91.07-{os_tag}"]


def test_names_and_keys_never_change_between_releases():
    assert [step.key for step in planned(PRECOMPILED, [node()]).objects if step.manifest["kind"] == "DaemonSet"] == [
        "nvidia-driver-6-8-0-1-b6255da7",
        "nvidia-container-toolkit",
        "nvidia-device-plugin",
    ]


def test_no_gpu_nodes_means_no_driver():
    assert tags(daemon_sets(PRECOMPILED, [])) == []


def test_a_kernel_that_its_pool_has_left_goes_and_an_empty_pool_keeps_its_own():
    live = daemon_sets(PRECOMPILED, [node("a", kernel="old"), node("b", kernel="other", pool="p4d.24xlarge")])
    for _ in range(2):
        live = daemon_sets(PRECOMPILED, [node("a", kernel="new")], live)
        assert tags(live) == ["595-new-ubuntu24.04", "595-other-ubuntu24.04"]
    assert daemon_sets(PRECOMPILED, [], live) == live


def test_node_groups_of_one_instance_type_are_separate_pools():
    first, second = (node(name, kernel=name, more={"eks.amazonaws.com/nodegroup": name}) for name in "ab")
    live = daemon_sets(PRECOMPILED, [first, second])
    assert daemon_sets(PRECOMPILED, [first], live) == live


def test_a_not_ready_or_tainted_node_keeps_its_driver():
    members = [node("a", kernel="a", ready=False), node("b", kernel="b", taints=(nodes.Taint("x", "NoExecute"),))]
    assert len(tags(daemon_sets(target(driver={"mode": "precompiled"}, tolerations=[]), members))) == 2


def test_a_listed_target_is_the_daemon_set_that_its_nodes_need_and_goes_with_the_listing():
    listed = target(driver={"mode": "precompiled", "targets": [{"os": "ubuntu", "osVersion": "24.04", "kernel": "k"}]})
    ahead = daemon_sets(listed, [])
    assert [each["spec"] for each in ahead] == [each["spec"] for each in daemon_sets(PRECOMPILED, [node(kernel="k")])]
    assert tags(daemon_sets(PRECOMPILED, [], ahead)) == []


def test_os_tags_and_digests_shape_the_image():
    assert tags(daemon_sets(target(True, driver={"osTags": {"rhel9": "rhel9.6"}}), [rhcos()])) == ["595.91.07-rhel9.6"]
    pinned = target(driver={"version": "sha256:" + "a" * 64})
    assert containers(daemon_sets(pinned, [node()])[0])[0]["image"] == "nvcr.io/nvidia/driver@sha256:" + "a" * 64
    assert "one digest cannot suit" in planned(pinned, [node(), node("b", version="22.04")]).warnings[0]


def test_the_driver_toolkit_comes_from_the_imagestream_and_outlasts_its_tag():
    live = daemon_sets(target(True), [rhcos()], toolkit_images=TOOLKITS)
    assert containers(live[0])[1]["image"] == TOOLKITS[RHCOS]
    assert daemon_sets(target(True), [rhcos()], live, toolkit_images={}) == live
    assert planned(target(True), [rhcos()], live).warnings == ()


def test_a_missing_tag_or_imagestream_falls_back_loudly():
    fallback = daemon_sets(target(True), [rhcos()], toolkit_images={})
    main, sidecar = containers(fallback[0])
    assert sidecar["image"] == main["image"]
    assert env(main)["RHCOS_IMAGE_MISSING"] == env(sidecar)["RHCOS_IMAGE_MISSING"] == "true"
    assert fallback[0]["metadata"]["labels"][driver.NO_BUILDER_IMAGE] == "true"
    assert "has no such tag" in planned(target(True), [rhcos()], fallback, toolkit_images={}).warnings[0]

    [generic] = containers(daemon_sets(target(True), [rhcos()])[0])
    assert generic["command"] == ["nvidia-driver", "init"]
    assert "does not exist" in planned(target(True), [rhcos()]).warnings[0]


def test_the_defaults_suit_efa():
    declared = daemon_sets(target(), [node()])
    [main] = containers(declared[0])
    assert env(main)["KERNEL_MODULE_TYPE"] == "open"
    assert "GPU_DIRECT_RDMA_ENABLED" not in env(main)
    alone = daemon_sets(target(driver={"mode": "host"}, containerToolkit={"enabled": False}), [node()])
    assert [env(containers(plugin)[0])["MOFED_ENABLED"] for plugin in of_part(declared + alone, PLUGIN)] == [
        "false"
    ] * 2


def test_only_what_affects_the_install_changes_the_drivers_digest():
    usual = config(daemon_sets(target(), [node()]))
    placed = target(nodeSelector={nodes.INSTANCE_TYPE: "p5.48xlarge"}, tolerations=[])
    assert config(daemon_sets(placed, [node()], release=Release((4, 21), hosted=False))) == usual
    tuned = [target(driver={"moduleParameters": {"nvidia": [f"NVreg_X={value}"]}}) for value in (0, 1)]
    assert len({usual, *(config(daemon_sets(variant, [node()])) for variant in tuned)}) == 3


def test_a_driver_that_builds_gets_the_clusters_proxy_and_certificates():
    proxy = {"spec": {"httpsProxy": "http://proxy:3128", "httpProxy": "", "trustedCA": {"name": "ca"}}}
    main = containers(daemon_sets(target(True), [rhcos()], proxy=proxy)[0])[0]
    assert {name for name in env(main) if name.lower().endswith("proxy")} == {"HTTPS_PROXY", "https_proxy"}
    assert "/etc/pki/ca-trust/extracted/pem" in [mount["mountPath"] for mount in main["volumeMounts"]]


def test_the_runtime_is_detected_and_remembered():
    live = daemon_sets(target(), [node(runtime="cri-o://1.34")])
    assert manifests.configured_runtime(of_part(daemon_sets(target(), [], live), TOOLKIT)[0]) == "crio"


@pytest.mark.parametrize(
    ("default", "label", "parts"),
    [
        ("container", None, {DRIVER, TOOLKIT, PLUGIN}),
        ("container", "nonsense", {DRIVER, TOOLKIT, PLUGIN}),
        ("container", "vm-vgpu", {VGPU_MANAGER}),
        ("container", "vm-passthrough", set()),
        ("vm-vgpu", None, {VGPU_MANAGER}),
        ("vm-vgpu", "container", {DRIVER, TOOLKIT, PLUGIN}),
    ],
)
def test_a_nodes_use_picks_its_pods_with_no_further_run(default, label, parts):
    wanted = target(driver={"mode": "precompiled"}, vgpuManager=VGPU | {"defaultWorkload": default})
    declared = daemon_sets(wanted, [node()])
    labelled = scanned(wanted, node(more={labels.WORKLOAD: label} if label else {}))
    assert {pods.part_of(daemon_set) for daemon_set in declared if placement.matches(daemon_set, labelled)} == parts
    assert tags(declared, VGPU_MANAGER) == ["580.1-ubuntu24.04"]
    opted_out = dataclasses.replace(labelled, labels={**labelled.labels, labels.OPERANDS: "false"})
    assert not any(placement.matches(daemon_set, opted_out) for daemon_set in declared)


@pytest.mark.parametrize(
    ("given", "gpu_node", "words"),
    [
        ({}, node(os="amzn", version="2023"), "generic driver image for amzn2023"),
        ({"mode": "precompiled"}, rhcos(), "precompiled driver image for rhel9"),
        ({"mode": "precompiled", "version": "580.1.2"}, node(), "by branch"),
        ({"kernelModuleType": "proprietary"}, node(), "DMA-BUF"),
        ({"mode": "host", "version": "580"}, node(), "no effect: driver.version"),
    ],
)
def test_doubtful_settings_are_warned_of(given, gpu_node, words):
    wanted = target(driver=given)
    [warning] = planned(wanted, [gpu_node], daemon_sets(wanted, [gpu_node])).warnings
    assert words in warning


def test_another_nvidia_plugin_is_warned_of_and_efas_is_not():
    def running(image):
        spec = {"template": {"spec": {"containers": [{"image": image}]}}}
        return {"kind": "DaemonSet", "metadata": {"name": image[:3], "namespace": "x"}, "spec": spec}

    others = [running("nvcr.io/nvidia/k8s-device-plugin:v1"), running("ecr/eks/aws-efa-k8s-device-plugin:v1")]
    [warning] = planned(target(), [], other_daemon_sets=others).warnings
    assert "x/nvc runs another NVIDIA device plugin" in warning


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"driver": {"mode": "precompiled", "version": "sha256:" + "a" * 64}}, "cannot be a digest"),
        ({"driver": {"image": "example.com:5000/driver:580"}}, "driver.image: takes no tag"),
        ({"driver": {"version": 580.10}}, "driver.version: was read as a number"),
        ({"driver": {"allowReload": "yes"}}, "driver.allowReload: must be true, false or the id"),
        ({"driver": {"moduleParameters": {"nvidia": ["a=1\nb"]}}}, r"nvidia\[0\]: must be name=value"),
        ({"containerToolkit": {"enabled": False}}, "needs driver.mode: host"),
        ({"vgpuManager": {"version": "1"}}, "vgpuManager.image: is required"),
    ],
)
def test_bad_settings_name_their_key(given, words):
    with pytest.raises(errors.Refusal, match=words):
        target(**given)


def test_the_record_loads_again_and_holds_no_approval():
    driver = {"version": 580, "osTags": {"rhel9": "rhel9.6"}, "targets": [{"os": "rhel", "osVersion": "9.6"}]}
    approved = target(driver=driver | {"allowReload": True}, vgpuManager=VGPU).settings
    stored = record.Content.of(approved).load(GpuSettings)
    assert stored.model_dump() == approved.model_dump()
    assert stored.driver.allow_reload is False
