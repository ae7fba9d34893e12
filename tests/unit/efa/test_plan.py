import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, strategies

from efa_stack.core import nodes
from efa_stack.core.nodes import Taint
from efa_stack.efa import labels, plan, plugin
from efa_stack.efa.driver import kmm, module
from efa_stack.efa.driver.state import DriverSnapshot
from tests.unit.efa.worlds import SNAPSHOT, declared, live_module, node, series, target

AMD64 = [
    "4.18.0-372.69.1.el8_6.x86_64",
    "4.18.0-372.36.1.rt7.193.el8_6.x86_64",
    "5.14.0-284.25.1.el9_2.x86_64",
    "5.14.0-284.59.1.el9_2.x86_64",
    "5.14.0-284.84.1.el9_2.x86_64",
    "5.14.0-284.45.1.rt14.330.el9_2.x86_64",
    "5.14.0-427.37.1.el9_4.x86_64",
    "5.14.0-427.50.1.el9_4.x86_64",
    "5.14.0-427.68.1.el9_4.x86_64+rt",
    "5.14.0-570.49.1.el9_6.x86_64",
    "5.14.0-570.124.1.el9_6.x86_64",
    "5.14.0-687.48.1.el9_8.x86_64",
    "6.12.0-211.22.1.el10_2.x86_64",
    "6.12.0-212.el10.x86_64",
    "5.10.245-241.978.amzn2.x86_64",
    "6.1.175-219.357.amzn2023.x86_64",
    "6.12.90-120.164.amzn2023.x86_64",
    "6.1.119",
    "6.12.79",
    "6.8.0-1021-aws",
    "7.0.0-1017-aws",
]
ARM64 = [
    "5.14.0-284.104.1.el9_2.aarch64",
    "5.14.0-570.27.1.el9_6.aarch64",
    "5.14.0-570.73.1.el9_6.aarch64+64k",
    "6.12.0-231.12.el10nv.aarch64+64k",
    "6.12.58-82.121.amzn2023.aarch64",
    "6.17.0-1019-aws-64k",
]
NODES = [node(kernel, kernel=kernel, architecture="amd64" if kernel in AMD64 else "arm64") for kernel in AMD64 + ARM64]
NAMING_A_MACHINE = [member for member in NODES if "x86_64" in member.kernel or "aarch64" in member.kernel]
OVERRIDDEN = target(driver={"overrides": [{"series": "6.1", "installerVersion": "1.49.0"}]})


def config_for(spec, found):
    mapping = kmm.mapping_for(spec, found)
    return mapping and {key: value for key, value in mapping.items() if key != "regexp"}


def test_every_real_kernel_gets_its_own_image_built_on_its_own_architecture():
    spec = live_module(target(driver={"futureKernels": False}), NODES)["spec"]
    assert [kmm.build_architecture(kmm.mapping_for(spec, member)) for member in NODES] == [
        member.architecture for member in NODES
    ]
    tags = {kmm.load_for(spec, member).image.rpartition(":")[2] for member in NODES}
    assert len(tags) == len(NODES)
    assert not any("+" in tag or "$" in tag for tag in tags)
    assert "build" not in spec["moduleLoader"]["container"]


@given(strategies.lists(strategies.sampled_from(NODES)), strategies.sampled_from(NAMING_A_MACHINE))
def test_a_node_gets_the_same_config_whether_or_not_the_survey_saw_it(others, joining):
    before, after = live_module(OVERRIDDEN, others), live_module(OVERRIDDEN, [joining, *others])
    assert config_for(before["spec"], joining) == config_for(after["spec"], joining) is not None


@given(strategies.permutations(NODES), strategies.integers(0, len(NODES)))
def test_mappings_ignore_node_order_and_outlive_their_nodes(shuffled, remaining):
    live = live_module(target(), NODES)
    assert module.mappings(target().driver, None, series(shuffled)) == kmm.mappings(live["spec"])
    assert module.mappings(target().driver, live, series(shuffled[:remaining])) == kmm.mappings(live["spec"])


def test_an_override_takes_its_series_and_no_longer_one():
    spec = live_module(OVERRIDDEN, NODES)["spec"]
    old = [member.kernel for member in NODES if "1.49.0" in str(config_for(spec, member))]
    assert old == ["6.1.175-219.357.amzn2023.x86_64", "6.1.119"]


def test_with_nothing_to_map_the_module_matches_no_kernel():
    spec = live_module(target(driver={"futureKernels": False}))["spec"]
    assert len(kmm.mappings(spec)) == 1
    assert not any(kmm.mapping_for(spec, member) for member in NODES)


def test_the_hashes_are_frozen():
    """A new image tag reloads the driver on every node. Never update these: make the change opt-in."""
    everything = {
        "installerVersion": "1.49.0",
        "installerUrl": "https://mirror.example.com/efa.tar.gz",
        "image": "example.com/efa",
        "builderImage": "example.com/builder:${KERNEL_FULL_VERSION}",
        "baseImage": "example.com/base:9",
        "cmake": {"url": "https://mirror.example.com/cmake.tar.gz", "sha256": "0" * 64},
        "peerMemory": True,
        "signing": {"keySecret": "key", "certSecret": "cert"},
    }
    hashes = [target(driver=driver).driver.image().template.rpartition("-")[2] for driver in ({}, everything)]
    assert [*hashes, module.rebuild_trigger(target().driver), labels.RULE.scan] == [
        "6b985a3938",
        "567db2217b",
        136496602,
        "1b956a3753",
    ]


@pytest.mark.parametrize(
    ("driver", "new_image"),
    [
        ({"installerVersion": "1.50.0"}, True),
        ({"installerSha256": "0" * 64}, True),
        ({"installerUrl": "https://example.com/efa.tar.gz"}, True),
        ({"builderImage": "example.com/builder"}, True),
        ({"peerMemory": True}, True),
        ({"signing": {"keySecret": "key", "certSecret": "cert"}}, True),
        ({"buildAttempt": 1}, False),
        ({"proxy": {"https": "http://proxy:3128"}}, False),
        ({"registrySecret": "push"}, False),
    ],
)
def test_whatever_can_cure_a_build_retries_it_and_only_inputs_rename_the_image(driver, new_image):
    changed = target(driver=driver)
    assert module.rebuild_trigger(changed.driver) != module.rebuild_trigger(target().driver)
    assert module.dockerfile(changed.driver) != module.dockerfile(target().driver)
    assert (changed.driver.image().template != target().driver.image().template) == new_image


def test_a_locked_down_build():
    driver = {
        "signing": {"keySecret": "key", "certSecret": "cert"},
        "registrySecret": "push",
        "peerMemory": True,
        "proxy": {"https": "http://proxy:3128", "noProxy": ".svc,10.0.0.0/8"},
    }
    spec = declared(target(driver=driver), [node()])["module"]["spec"]
    mapping = kmm.mapping_for(spec, node())
    arguments = {argument["name"]: argument["value"] for argument in mapping["build"]["buildArgs"]}
    assert {"HTTPS_PROXY": "http://proxy:3128", "no_proxy": ".svc,10.0.0.0/8"}.items() <= arguments.items()
    assert (mapping["sign"]["keySecret"], mapping["sign"]["certSecret"]) == ({"name": "key"}, {"name": "cert"})
    assert [path.rpartition("/")[2] for path in mapping["sign"]["filesToSign"]] == ["efa.ko", "efa_nv_peermem.ko"]
    assert spec["imageRepoSecret"] == {"name": "push"}


@pytest.mark.parametrize("taint", nodes.TRANSIENT_TAINTS)
def test_no_passing_taint_unloads_the_driver(taint):
    spec = live_module(target(tolerations=[]), [node()])["spec"]
    assert kmm.load_for(spec, node(taints=(Taint(taint, "NoSchedule"), Taint(taint, "NoExecute"))))


def test_an_old_kmm_gets_no_field_that_it_lacks():
    old = kmm.Features(False, False, False, False)
    spec = declared(target(), driver=DriverSnapshot(old))["module"]["spec"]
    assert spec.keys() == {"selector", "moduleLoader"}
    assert spec["moduleLoader"]["container"].keys() == {"modprobe", "inTreeModuleToRemove", "kernelMappings"}
    assert "older than 2.3" in plan.plan(target(), replace(SNAPSHOT, driver=DriverSnapshot(old))).warnings[0]
    assert kmm.load_for(spec, node()) == kmm.load_for(declared(target())["module"]["spec"], node())


@pytest.mark.parametrize(
    ("wanted", "keys"),
    [
        (target(), "rule plugin-account scc loader-account loader-grant dockerfile module plugin"),
        (target(driver={"mode": "host"}), "rule plugin-account scc plugin"),
        (target(False), "rule plugin-account plugin"),
        (
            target(False, driver={"mode": "prebuilt", "image": "a/b"}),
            "rule plugin-account loader-account module plugin",
        ),
    ],
)
def test_the_objects_follow_from_the_settings_and_not_from_the_nodes(wanted, keys):
    assert list(declared(wanted)) == list(declared(wanted, NODES)) == keys.split()


def test_driver_settings_without_effect_are_pointed_out():
    [warning] = plan.plan(target(False, awsEfaInstallerVer="1.26.1", driver={"peerMemory": True}), SNAPSHOT).warnings
    assert "driver.peerMemory, awsEfaInstallerVer" in warning


def test_a_live_selector_is_kept():
    live = {"spec": {"selector": {"matchLabels": {"theirs": "x"}}}}
    spec = declared(target(), daemon_set=live)["plugin"]["spec"]
    assert spec["selector"]["matchLabels"] == spec["template"]["metadata"]["labels"] == {"theirs": "x"}


@pytest.mark.parametrize(
    ("bound", "nodes_in_dev", "starts"),
    [(["0", "1"], ["0", "1"], True), (["0", "1"], ["0"], False), (["0", None], ["0", "9"], False), ([], ["9"], False)],
)
def test_the_plugin_starts_only_once_every_efa_device_exists(tmp_path, bound, nodes_in_dev, starts):
    devices = [
        ("0x1d0f", "0xec20", None),
        ("0x15b3", "0x1021", "9"),
        *(("0x1d0f", "0xefa1", uverbs) for uverbs in bound),
    ]
    for slot, (vendor, device, uverbs) in enumerate(devices):
        pci = tmp_path / "sys/bus/pci/devices" / f"0000:00:0{slot}.0"
        (pci / f"infiniband_verbs/uverbs{uverbs}" if uverbs else pci).mkdir(parents=True)
        (pci / "vendor").write_text(f"{vendor}\n")
        (pci / "device").write_text(f"{device}\n")
    for number in nodes_in_dev:
        (tmp_path / f"dev/infiniband/uverbs{number}").mkdir(parents=True)
    script = f"sleep() {{ exit 7; }}\n{plugin.WAIT_FOR_DEVICES}"
    done = subprocess.run(["sh", "-c", script, "wait", tmp_path / "sys", tmp_path / "dev"], capture_output=True)
    assert (done.returncode, done.stderr) == (0 if starts else 7, b"")
