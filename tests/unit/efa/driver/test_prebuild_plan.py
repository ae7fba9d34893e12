"""What `driver.prebuild` declares, and what it refuses."""

import pytest

from efa_stack.core import errors
from efa_stack.efa import rights
from efa_stack.efa.settings import EfaSettings
from tests.unit.efa.driver.ahead import NEXT, NEXT_IMAGE, NEXT_KERNEL, TOOLKIT, Cluster, image_configs, prebuild
from tests.unit.efa.driver.recorded import KERNEL, REPOSITORY, SIGNING, job, node

PREBUILT = {"mode": "prebuilt", "image": "example.com/efa"}


def planned_config(cluster, settings):
    [config] = image_configs(cluster.planned(**settings).values())
    return config


def arguments(config):
    return {entry["name"]: entry["value"] for entry in config["spec"]["images"][0]["build"]["buildArgs"]}


def refusal(cluster, settings):
    with pytest.raises(errors.Refusal) as refused:
        cluster.prepare(**settings)
    return str(refused.value)


def test_it_builds_the_tag_that_the_node_will_ask_for_with_a_builder_image_of_its_own():
    steps = {step.key: step for step in Cluster().prepare(**prebuild()).plan.objects if "ahead" in step.key}
    dockerfile, config = steps.values()

    [entry] = config.manifest["spec"]["images"]
    assert (entry["image"], entry["kernelVersion"]) == (NEXT_IMAGE, NEXT_KERNEL)
    assert entry["build"]["dockerfileConfigMap"] == {"name": dockerfile.manifest["metadata"]["name"]}
    assert config.after == (dockerfile.key,)
    text = dockerfile.manifest["data"]["dockerfile"]
    assert f"FROM {TOOLKIT} AS builder" in text
    assert "DTK_AUTO" not in text


def test_it_changes_no_other_object_and_so_needs_no_approval_under_a_job():
    cluster = Cluster()
    cluster.add(job())

    others = {key: manifest for key, manifest in cluster.planned(**prebuild()).items() if "ahead" not in key}

    assert others == cluster.planned()


def test_a_second_run_plans_the_same_also_after_a_node_has_booted_the_kernel():
    cluster = Cluster()
    first = planned_config(cluster, prebuild())
    cluster.write(**prebuild())
    cluster.set_state("Exists")
    assert planned_config(cluster, prebuild()) == first

    cluster.efa_nodes = [node(kernel=NEXT_KERNEL)]
    assert planned_config(cluster, prebuild()) == first


def test_a_kernel_that_an_efa_node_runs_is_left_to_the_module():
    assert image_configs(Cluster().planned(**prebuild({"kernel": KERNEL})).values()) == []


@pytest.mark.parametrize(("instance_type", "builds_ahead"), [("p5.48xlarge", False), ("m6i.xlarge", True)])
def test_a_first_run_does_not_race_the_module_for_a_signed_image(instance_type, builds_ahead):
    cluster = Cluster.before_the_first_run()
    cluster.efa_nodes[0]["metadata"]["labels"] = {
        "kubernetes.io/arch": "amd64",
        "node.kubernetes.io/instance-type": instance_type,
        "feature.node.kubernetes.io/kernel-version.major": "5",
    }

    steps = cluster.prepare(**prebuild({"kernel": KERNEL}, **SIGNING)).plan.objects

    assert bool(image_configs(step.manifest for step in steps)) == builds_ahead


@pytest.mark.parametrize(
    ("kernel", "in_tag", "architecture"),
    [
        ("5.14.0-687.el9_8.x86_64+rt", "5.14.0-687.el9_8.x86_64_rt", "amd64"),
        ("5.14.0-687.el9_8.aarch64+64k", "5.14.0-687.el9_8.aarch64_64k", "arm64"),
    ],
)
def test_the_kernel_gives_the_tag_and_the_architecture_of_the_build(kernel, in_tag, architecture):
    [entry] = planned_config(Cluster(), prebuild(NEXT | {"kernel": kernel}))["spec"]["images"]

    assert (entry["image"], entry["kernelVersion"]) == (f"{REPOSITORY}:{in_tag}-6b985a3938", kernel)
    assert entry["build"]["selector"] == {"kubernetes.io/arch": architecture}


def test_an_override_for_the_kernels_series_holds():
    overrides = [{"series": "6.12", "installerVersion": "1.50.0"}]
    kernel = "6.12.0-211.el10_2.x86_64"

    config = planned_config(Cluster(), prebuild(NEXT | {"kernel": kernel}, overrides=overrides))

    assert config["spec"]["images"][0]["image"] == f"{REPOSITORY}:{kernel}-29177fa660"
    assert "1.50.0" in arguments(config)["EFA_INSTALLER_URL"]


@pytest.mark.parametrize(
    ("kmm", "later_fields"),
    [
        ("2.4", set()),
        ("2.5", {"pushBuiltImage"}),
        ("2.6", {"pushBuiltImage", "tolerations", "imageRebuildTriggerGeneration"}),
        ("2.7", {"pushBuiltImage", "tolerations", "imageRebuildTriggerGeneration"}),
    ],
)
def test_the_config_has_the_fields_that_this_kmm_knows(kmm, later_fields):
    assert planned_config(Cluster(kmm), prebuild())["spec"].keys() == {"images", "imagePullPolicy", *later_fields}


def test_the_build_gets_the_secret_and_the_proxy():
    settings = prebuild(image="example.com/efa", registrySecret="login", proxy={"https": "http://proxy.example.com"})

    config = planned_config(Cluster(), settings)

    assert config["spec"]["imageRepoSecret"] == {"name": "login"}
    assert arguments(config)["https_proxy"] == "http://proxy.example.com"


@pytest.mark.parametrize("kmm", ["2.4", "2.7"])
@pytest.mark.parametrize("cure", [prebuild(buildAttempt=1), prebuild(NEXT | {"builderImage": "example.com/other:1"})])
def test_a_cure_changes_the_entry_as_kmm_does_not_watch_the_dockerfile(kmm, cure):
    before, after = planned_config(Cluster(kmm), prebuild()), planned_config(Cluster(kmm), cure)

    assert after["metadata"]["name"] == before["metadata"]["name"]
    assert arguments(after) != arguments(before)


def test_another_image_gets_another_config_as_kmm_would_take_the_old_build_for_it():
    before = planned_config(Cluster(), prebuild())
    after = planned_config(Cluster(), prebuild(installerVersion="1.50.0"))

    assert after["metadata"]["name"] != before["metadata"]["name"]


def test_mode_prebuilt_only_checks_the_image():
    cluster = Cluster()

    [entry] = planned_config(cluster, prebuild(**PREBUILT))["spec"]["images"]

    assert entry == {"image": f"example.com/efa:{NEXT_KERNEL}-6b985a3938", "kernelVersion": NEXT_KERNEL}
    assert "prebuild[0].builderImage has no effect" in cluster.warnings(**prebuild(**PREBUILT))


def test_mode_host_builds_nothing_and_says_so():
    prepared = Cluster.before_the_first_run().prepare(**prebuild(mode="host"))

    assert image_configs(step.manifest for step in prepared.plan.objects) == []
    assert "these have no effect: driver.prebuild" in "".join(prepared.plan.warnings)


def test_kmm_2_3_is_refused():
    assert "needs KMM 2.4 or later" in refusal(Cluster("2.3"), prebuild())


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (prebuild({"kernel": NEXT_KERNEL}), "--image-for=driver-toolkit"),
        (prebuild(NEXT, NEXT), f"names {NEXT_KERNEL} a second time"),
        (prebuild(NEXT | {"kernel": "5.14.0-687.el9_8"}), "does not end in x86_64 or aarch64"),
        (prebuild(NEXT | {"kernel": "5.14.0-687.el9_8.s390x"}), "does not end in x86_64 or aarch64"),
        (prebuild(NEXT | {"kernel": "6.17.0-1.x86_64"}, installerVersion="1.42.0", installerSha256="0" * 64), "TooOld"),
    ],
)
def test_what_cannot_be_built_is_refused(settings, words):
    assert words in refusal(Cluster(), settings)


def test_a_node_without_efa_that_runs_the_kernel_spares_the_builder_image():
    cluster = Cluster()
    worker = cluster.add(node("worker-0", kernel=NEXT_KERNEL))
    worker["metadata"]["labels"] = {"kubernetes.io/arch": "amd64"}

    [entry] = planned_config(cluster, prebuild({"kernel": NEXT_KERNEL}))["spec"]["images"]

    assert entry["build"]["dockerfileConfigMap"] == {"name": "aws-efa-kmm-dockerfile"}


def test_a_kernel_that_names_no_machine_is_built_on_that_of_the_nodes_with_such_kernels():
    cluster = Cluster()
    cluster.efa_nodes.append(node("arm-0", kernel="6.8.0-1030-aws", architecture="arm64"))
    cluster.settings = {"devicePlugin": {"image": "example.com/plugin:1"}}

    config = planned_config(cluster, cluster.settings | prebuild(NEXT | {"kernel": "6.8.0-1031-aws"}))

    assert config["spec"]["images"][0]["build"]["selector"] == {"kubernetes.io/arch": "arm64"}


def test_a_kernel_that_the_module_will_not_map_gets_a_warning():
    settings = prebuild(NEXT | {"kernel": "6.12.0-211.el10_2.x86_64"}, futureKernels=False)

    assert "gets the driver only with the next `pulumi up`" in Cluster().warnings(**settings)


def test_a_stack_without_it_makes_no_request_and_needs_no_right_for_it():
    cluster = Cluster()
    cluster.planned()
    cluster.observe()

    def verbs(settings):
        needed = rights.needed(EfaSettings.model_validate(settings), cluster.reader().platform)
        return {right.verb for right in needed if right.resource == "moduleimagesconfigs"}

    assert [path for path in cluster.paths if "moduleimagesconfigs" in path or "buildsign" in path] == []
    assert verbs({}) == {"get"}
    assert {"list", "create", "delete"} <= verbs(prebuild())
