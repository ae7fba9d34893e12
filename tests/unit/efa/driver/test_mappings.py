"""Every kernel gets a mapping, and a build runs on its nodes' architecture."""

import re

import pytest

from tests.unit.efa.driver.recorded import Cluster, node

REPOSITORY = {"image": "example.com/efa"}
MULTI_ARCH = {"image": "example.com/ocp-efa-device-plugin:v1"}
UBUNTU = "6.8.0-1021-aws"


def builder_of(manifest, kernel):
    """Return the architecture that builds for a kernel, by KMM's rule that the first matching mapping counts."""
    mappings = manifest["spec"]["moduleLoader"]["container"]["kernelMappings"]
    first = next((mapping for mapping in mappings if re.search(mapping["regexp"], kernel)), None)
    return first and first["build"]["selector"]["kubernetes.io/arch"]


@pytest.mark.parametrize("architecture", ["amd64", "arm64"])
@pytest.mark.parametrize(
    ("kernel", "later"), [("6.6.57.1-5.azl3", "6.12.1.1-1.azl3"), ("6.6.9-1.xanmod", "7.0.1-1.xm")]
)
def test_a_kernel_whose_end_only_begins_like_a_machine(kernel, later, architecture):
    cluster = Cluster.before_the_first_run()
    cluster.efa_nodes = [node(kernel=kernel, architecture=architecture)]
    cluster.write(devicePlugin=MULTI_ARCH)

    assert [builder_of(cluster.module, name) for name in (kernel, later)] == [architecture] * 2
    assert [builder_of(cluster.module, f"6.6.1-1.{end}") for end in ("x86_64", "aarch64")] == ["amd64", "arm64"]
    cluster.efa_nodes = [node("other", kernel=kernel, architecture=architecture)]
    cluster.efa_nodes[0]["metadata"]["labels"]["feature.node.kubernetes.io/fms.io.efa.present"] = "false"
    assert cluster.planned(devicePlugin=MULTI_ARCH)["module"]["spec"] == cluster.module["spec"]


def test_arm_ubuntu_is_built_on_arm_after_mode_prebuilt():
    cluster = Cluster.before_the_first_run()
    cluster.efa_nodes = [node(kernel=UBUNTU, architecture="arm64")]
    cluster.write(driver=REPOSITORY | {"mode": "prebuilt"}, devicePlugin=MULTI_ARCH)

    built = cluster.planned(driver=REPOSITORY, devicePlugin=MULTI_ARCH)["module"]

    assert [builder_of(built, kernel) for kernel in (UBUNTU, "6.14.0-1-aws")] == ["arm64", "arm64"]


def test_a_mapping_that_is_pinned_to_an_architecture_that_no_node_has_follows_the_nodes():
    cluster = Cluster.before_the_first_run()
    cluster.efa_nodes = [node(kernel=UBUNTU)]
    cluster.write(devicePlugin=MULTI_ARCH)
    arm = node("arm-0", kernel=UBUNTU, architecture="arm64")

    cluster.efa_nodes.append(arm)
    assert builder_of(cluster.planned(devicePlugin=MULTI_ARCH)["module"], UBUNTU) == "amd64"
    cluster.efa_nodes = [arm]
    assert builder_of(cluster.planned(devicePlugin=MULTI_ARCH)["module"], UBUNTU) == "arm64"


def test_mode_prebuilt_leaves_no_guess_at_the_architecture_of_a_series_that_no_node_has_now():
    cluster = Cluster.before_the_first_run()
    cluster.efa_nodes = [node(kernel="6.5.0-1-aws", architecture="arm64")]
    cluster.write(driver=REPOSITORY | {"mode": "prebuilt"}, devicePlugin=MULTI_ARCH)
    cluster.efa_nodes = [node(kernel=UBUNTU, architecture="arm64")]

    assert builder_of(cluster.planned(driver=REPOSITORY, devicePlugin=MULTI_ARCH)["module"], "6.5.0-1-aws") == "arm64"
