"""Building the driver for a kernel that no node runs yet."""

import pytest

from tests.e2e.efa.clusters import EL10, efa
from tests.e2e.efa.test_driver import NAMESPACE, NO_WAIT, P5, WORKER, named, paste, until_ready
from tests.e2e.support import changed, failed, grant, refused, status

KERNEL = EL10["kernel"]
TOOLKIT = "example.com/driver-toolkit:next"
NEXT = {"kernel": KERNEL, "builderImage": TOOLKIT}
NODES = {"nodeGroups": [WORKER, P5]}


def ahead(cluster):
    return cluster.api.list("ModuleImagesConfig", NAMESPACE, "efa-stack/ahead-of")


def built(cluster):
    return [build for build in cluster.builds if build.kernel == KERNEL and build.succeeded]


def upgrade(cluster, stack):
    """Boot the EFA node into the kernel, and return the driver that it gets with no run."""
    # KMM looks at a node's kernel only when its labels or taints change, as they do in any real upgrade.
    cluster.cordon("p5-0")
    cluster.reboot("p5-0", KERNEL, EL10["osImage"])
    cluster.cordon("p5-0", cordoned=False)
    cluster.until(lambda: KERNEL in (cluster.machine("p5-0").driver or ""))
    until_ready(cluster, stack)
    return cluster.machine("p5-0").driver


def add_secret(cluster, name, **entries):
    cluster.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
    metadata = {"name": name, "namespace": NAMESPACE}
    cluster.api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": entries})


def test_a_failed_prebuild_is_cured_under_a_job_and_the_upgraded_node_needs_no_build(start_cluster, new_stack):
    cluster = start_cluster(NODES | {"builds": {"failWhen": ["driver-toolkit:wrong"]}})
    machine = cluster.machine("p5-0")
    stack = new_stack(cluster, efa())
    stack.env["KUBECONFIG"] = grant(cluster, "deployer", "efa-deployer")
    stack.up()
    job, history = cluster.run_job("p5-0", "fms.io/efa"), list(machine.history)

    stack.configure(efa(driver={"prebuild": [{"kernel": KERNEL}]}))
    refused(cluster, stack.preview, "driver.prebuild[0].builderImage", "--image-for=driver-toolkit")

    stack.configure(efa(driver={"prebuild": [NEXT | {"builderImage": "example.com/driver-toolkit:wrong"}]}))
    assert f"driver.prebuild[0]: the build for kernel {KERNEL} failed" in failed(stack, "efa", "BuildFailed").output

    cluster.set_builds(seconds=3)
    stack.configure(efa(driver={"prebuild": [NEXT]}))
    stack.up()
    [build] = built(cluster)
    assert TOOLKIT in build.dockerfile
    assert machine.history == history
    assert status(stack, "--context", "sandbox", "--kubeconfig", grant(cluster, "reader", "efa-reader"))[0] == 0

    cluster.api.delete("Pod", job["metadata"]["name"], "jobs")
    assert upgrade(cluster, stack) == build.image
    # The Module gains a mapping for the new series, in the place of the one for later kernels.
    assert not [name for name in changed(stack.up()) if "ahead" in name]

    history = list(machine.history)
    stack.configure(efa())
    stack.up()
    assert (ahead(cluster), built(cluster), machine.history) == ([], [build], history)


def test_a_signed_prebuild_stays_until_it_is_signed(start_cluster, new_stack):
    cluster = start_cluster(NODES)
    add_secret(cluster, "keys", key="k", cert="c")
    signing = {"signing": {"keySecret": "keys", "certSecret": "keys"}}
    stack = new_stack(cluster, efa(driver=signing))
    stack.up()

    cluster.set_builds(fail_signing=True)
    stack.configure(efa(driver=signing | {"prebuild": [NEXT]}))
    assert "Let no node boot that kernel" in failed(stack, "efa", "SigningFailed").output
    stack.configure(efa(driver=signing))
    assert "stays until it is signed" in stack.up().output

    stack.configure(efa(driver=signing | {"prebuild": [NEXT]}, wait=NO_WAIT))
    stack.up()
    cluster.set_builds(fail_signing=False)
    paste(stack, named(cluster, stack, "SigningFailed"), "delete")
    until_ready(cluster, stack)

    # A new config finds the image in the registry, and nothing says that it was signed.
    [config] = ahead(cluster)
    cluster.api.delete("ModuleImagesConfig", config["metadata"]["name"], NAMESPACE)
    cluster.until(lambda: not cluster.api.get("ModuleBuildSignConfig", config["metadata"]["name"], NAMESPACE))
    stack.up("--refresh")
    paste(stack, named(cluster, stack, "SignatureUnknown"), "patch")
    until_ready(cluster, stack)

    assert cluster.is_signed(upgrade(cluster, stack))
    assert status(stack)[1]["efa"]["problems"] == []


@pytest.mark.parametrize("kmm", ["2.4", "2.5"])
def test_an_older_kmm_retries_with_no_command_and_pushes(start_cluster, new_stack, kmm):
    cluster = start_cluster(NODES | {"kmm": kmm, "builds": {"failWhen": [TOOLKIT]}})
    stack = new_stack(cluster, efa(driver={"prebuild": [NEXT]}))
    assert "raise driver.buildAttempt" in failed(stack, "efa", "BuildFailed").output

    cluster.set_builds(fail_when=[])
    stack.configure(efa(driver={"prebuild": [NEXT], "buildAttempt": 1}))
    stack.up()

    driver = upgrade(cluster, stack)
    assert [build.image for build in built(cluster)] == [driver]


def test_mode_prebuilt_waits_for_the_image_and_destroy_waits_for_no_build(start_cluster, new_stack):
    cluster = start_cluster(NODES | {"prebuiltImages": ["example.com/efa:5.14.*"]})
    driver = {"mode": "prebuilt", "image": "example.com/efa", "prebuild": [{"kernel": KERNEL}]}
    stack = new_stack(cluster, efa(driver=driver, wait=NO_WAIT))
    stack.up()
    assert KERNEL in named(cluster, stack, "DriverImageMissing")["detail"]
    cluster.push_image(ahead(cluster)[0]["spec"]["images"][0]["image"])
    until_ready(cluster, stack)

    cluster.set_builds(seconds=3600)
    later = NEXT | {"kernel": "6.12.0-300.el10_3.x86_64"}
    stack.configure(efa(driver=driver | {"mode": "build", "prebuild": [later]}, wait=NO_WAIT))
    stack.up()
    named(cluster, stack, "Building")
    stack.destroy()
    assert cluster.api.list("ModuleImagesConfig") == []
    cluster.until(lambda: not cluster.api.list("Build"))
