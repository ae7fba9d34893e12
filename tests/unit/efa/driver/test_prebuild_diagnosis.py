"""What a wait makes of a prebuild, and that none leaves an unsigned image for a node to find."""

import pytest

from efa_stack.core import errors
from efa_stack.core.report import Severity
from efa_stack.efa.driver import diagnosis, snapshot
from tests.unit.efa.driver.ahead import NEXT_KERNEL, NEXT_SIGNED_IMAGE, Cluster, image_configs, prebuild
from tests.unit.efa.driver.recorded import KERNEL, SIGNING, node, recorded

SIGNED = prebuild(**SIGNING)


def after_a_run(state, settings=None, kmm="2.7"):
    cluster = Cluster(kmm)
    cluster.write(**settings or prebuild())
    if state:
        cluster.set_state(state)
    return cluster


def problems(cluster, *, partial=False):
    """Return those that are in no node's chain."""
    reader, driver = cluster.reader(), cluster.target().driver
    nodes = reader.nodes()
    status = snapshot.with_reasons(reader, driver, snapshot.observe(reader, driver, partial=partial), nodes, {})
    return list(diagnosis.notes(driver, status, nodes))


def verdicts(cluster):
    return [(problem.cause, problem.severity) for problem in problems(cluster)]


def test_an_image_that_exists_holds_nothing_back():
    assert problems(after_a_run("Exists")) == []


def test_a_build_under_way_makes_the_wait_wait():
    cluster = after_a_run("NeedsBuilding")
    cluster.add_build_ahead("failedBuild", phase="Running")

    [problem] = problems(cluster)

    assert (problem.cause, problem.severity) == ("Building", Severity.WAITING)
    assert problem.detail == f"driver.prebuild[0]: the driver for kernel {NEXT_KERNEL} is being built"
    assert problem in cluster.observe().problems


@pytest.mark.parametrize("kmm", ["2.4", "2.7"])
def test_a_failed_build_ends_the_wait_and_names_its_log(kmm):
    cluster = after_a_run("DoesNotExist", kmm=kmm)
    build = cluster.add_build_ahead("failedBuild")

    [problem] = problems(cluster)

    assert (problem.cause, cluster.observe().outlook) == ("BuildFailed", Severity.FATAL)
    assert problem.detail.startswith(f"driver.prebuild[0]: the build for kernel {NEXT_KERNEL} failed: ")
    assert f"`oc -n efa-system logs build/{build['metadata']['name']}`" in problem.remedy
    assert "raise driver.buildAttempt" in problem.remedy
    assert "replaces the driver" not in problem.remedy


@pytest.mark.parametrize("kmm", ["2.4", "2.7"])
def test_the_failure_of_the_attempt_before_does_not_end_a_retry(kmm):
    cluster = after_a_run("DoesNotExist", kmm=kmm)
    cluster.add_build_ahead("failedBuild")
    cluster.write(**prebuild(buildAttempt=1))

    assert verdicts(cluster) == [("KmmStartsNothing", Severity.STUCK)]


def test_a_config_that_kmm_has_not_answered_is_no_proof():
    assert verdicts(after_a_run(None)) == [("KmmStartsNothing", Severity.STUCK)]


def test_a_config_that_someone_deleted_is_missed():
    cluster = after_a_run("Exists")
    cluster.store([])

    assert verdicts(cluster) == [("ObjectMissing", Severity.FATAL)]


def test_a_kernel_that_was_left_to_the_module_is_not_missed():
    assert problems(after_a_run(None, prebuild({"kernel": KERNEL}))) == []


def test_the_config_of_an_earlier_driver_is_no_proof():
    cluster = after_a_run("Exists")
    earlier = dict(cluster.ahead)
    cluster.write(**prebuild(installerVersion="1.50.0"))
    cluster.ahead |= earlier

    assert verdicts(cluster) == [("KmmStartsNothing", Severity.STUCK)]


def test_status_without_the_secret_settings_takes_the_image_from_the_module():
    cluster = after_a_run("Exists", prebuild(image="example.com/secret"))
    cluster.settings = prebuild({"kernel": NEXT_KERNEL})

    assert problems(cluster, partial=True) == []


def test_a_build_for_an_architecture_that_no_node_has():
    cluster = after_a_run("NeedsBuilding", prebuild({"kernel": "5.14.0-687.el9_8.aarch64", "builderImage": "a.b/c:d"}))

    assert verdicts(cluster) == [("NoBuildNode", Severity.STUCK)]


def test_a_toolkit_that_went_with_its_only_node_asks_for_a_builder_image():
    cluster = Cluster()
    cluster.add(node("worker-0", kernel=NEXT_KERNEL))["metadata"]["labels"] = {}
    cluster.write(**prebuild({"kernel": NEXT_KERNEL}))
    cluster.set_state("NeedsBuilding")
    cluster.others.clear()

    [problem] = problems(cluster)

    assert (problem.cause, problem.severity) == ("NoDriverToolkit", Severity.FATAL)
    assert problem.remedy.startswith("Set driver.prebuild[0].builderImage")


def test_a_prebuilt_image_that_is_not_there():
    cluster = after_a_run(None, prebuild({"kernel": NEXT_KERNEL}, mode="prebuilt", image="example.com/efa"))
    cluster.add_puller_ahead()

    assert verdicts(cluster) == [("DriverImageMissing", Severity.STUCK)]


def test_the_files_to_sign_name_the_kernel_as_no_module_fills_it_in():
    [entry] = after_a_run(None, SIGNED).config["spec"]["images"]

    assert entry["image"] == NEXT_SIGNED_IMAGE
    assert entry["sign"]["filesToSign"] == [f"/opt/lib/modules/{NEXT_KERNEL}/extra/efa.ko"]


def test_a_failed_signature_ends_the_wait_and_warns_of_the_kernel():
    cluster = after_a_run("NeedsSigning", SIGNED)
    cluster.add_build_ahead("failedSigning")

    [problem] = problems(cluster)

    assert (problem.cause, problem.severity) == ("SigningFailed", Severity.FATAL)
    assert problem.remedy.endswith("Let no node boot that kernel before it is signed.")


def test_no_retry_makes_kmm_2_7_forget_that_a_signature_is_due():
    cluster = after_a_run("NeedsSigning", SIGNED)

    [config] = image_configs(cluster.planned(**prebuild(**SIGNING, buildAttempt=1)).values())

    assert "imageRebuildTriggerGeneration" not in config["spec"]


def test_an_image_counts_as_signed_only_while_no_build_has_pushed_over_it():
    cluster = after_a_run("Exists", SIGNED)
    [unproven] = problems(cluster)
    assert (unproven.cause, unproven.severity) == ("SignatureUnknown", Severity.STUCK)
    assert '"status":"NeedsSigning"' in unproven.remedy

    cluster.add_record(cluster.config["metadata"]["name"], NEXT_SIGNED_IMAGE)
    assert problems(cluster) == []

    cluster.add_record("aws-efa", NEXT_SIGNED_IMAGE, "BuildImage")
    assert verdicts(cluster) == [("SignatureUnknown", Severity.STUCK)]


def test_a_node_that_loads_the_image_has_the_prebuilds_word_for_its_signature():
    cluster = after_a_run("Exists", SIGNED)
    cluster.add_record(cluster.config["metadata"]["name"], NEXT_SIGNED_IMAGE)
    cluster.efa_nodes = [node(kernel=NEXT_KERNEL)]
    cluster.node_config = recorded("nodeConfig", NEXT_SIGNED_IMAGE)
    for section in ("spec", "status"):
        cluster.node_config[section]["modules"][0]["config"]["kernelVersion"] = NEXT_KERNEL

    assert (cluster.problem(), problems(cluster)) == (None, [])


@pytest.mark.parametrize(
    ("kmm", "state", "build", "stays"),
    [
        ("2.7", "NeedsSigning", None, True),
        ("2.7", "NeedsBuilding", None, True),
        ("2.7", "DoesNotExist", "failedSigning", True),
        ("2.7", "DoesNotExist", "failedBuild", False),
        ("2.7", "Exists", None, False),
        ("2.6", "NeedsSigning", None, False),
    ],
)
def test_a_removed_prebuild_stays_while_its_tag_may_be_unsigned(kmm, state, build, stays):
    cluster = after_a_run(state, SIGNED, kmm)
    if build:
        cluster.add_build_ahead(build)

    planned = cluster.prepare(driver=SIGNING).plan

    kept = [step.manifest["kind"] for step in planned.objects if step.key.startswith("ahead-")]
    assert kept == (["ConfigMap", "ModuleImagesConfig"] if stays else [])
    assert ("stays until it is signed" in "".join(planned.warnings)) == stays


def test_an_unsigned_prebuild_of_a_driver_that_was_given_up_is_refused_later():
    cluster = after_a_run("NeedsSigning", SIGNED)
    other = prebuild(**SIGNING, installerVersion="1.50.0")
    assert f"{NEXT_SIGNED_IMAGE} may stay in its registry without a signature" in cluster.warnings(**other)
    cluster.write(**other)

    with pytest.raises(errors.Refusal, match=f"{NEXT_KERNEL}-93e77ce648, which was built and never signed"):
        cluster.prepare(**SIGNED)
