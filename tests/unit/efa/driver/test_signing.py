"""No run makes KMM load an image that it has built and not signed."""

import pytest

from efa_stack.core import errors
from efa_stack.core.report import Severity
from tests.unit.efa.driver.recorded import SIGNED_IMAGE, SIGNING, Cluster, recorded

TRIGGER = "imageRebuildTriggerGeneration"


def signing(state, kmm="2.7"):
    cluster = Cluster(kmm)
    cluster.write(driver=SIGNING)
    cluster.set_image_states({SIGNED_IMAGE: state})
    return cluster


def trigger_moves(cluster):
    planned = cluster.planned(driver=SIGNING | {"buildAttempt": 1})["module"]
    return planned["spec"][TRIGGER] != cluster.module["spec"][TRIGGER]


@pytest.mark.parametrize(
    ("state", "build", "status", "moves"),
    [
        ("NeedsSigning", None, {}, False),
        ("DoesNotExist", "failedSigning", {}, False),
        ("DoesNotExist", "failedBuild", {"phase": "Running"}, False),
        ("DoesNotExist", "failedBuild", {}, True),
        ("Exists", None, {}, True),
    ],
)
def test_the_trigger_stays_while_the_final_tag_is_unsigned(state, build, status, moves):
    cluster = signing(state)
    if build:
        cluster.add_build(build, SIGNED_IMAGE, **status)

    assert trigger_moves(cluster) == moves
    warnings = "".join(cluster.prepare(driver=SIGNING | {"buildAttempt": 1}).plan.warnings)
    assert ("driver.buildAttempt has no effect" in warnings) == (not moves)


def test_kmm_2_6_keeps_an_unsigned_build_apart_and_may_look_again():
    assert trigger_moves(signing("NeedsSigning", "2.6"))


def test_a_tag_that_was_left_unsigned_is_refused_until_it_has_been_deleted():
    cluster = signing("NeedsSigning")
    other = SIGNING | {"installerVersion": "1.50.0"}
    assert f"{SIGNED_IMAGE} stays in its registry" in "".join(cluster.prepare(driver=other).plan.warnings)
    cluster.write(driver=other)
    cluster.write(driver=other | {"buildAttempt": 1})

    with pytest.raises(errors.Refusal, match=r"-93e77ce648, which was built and never signed") as refused:
        cluster.prepare(driver=SIGNING)
    assert "annotate modules.kmm.sigs.x-k8s.io aws-efa efa-stack/unsigned-tags-`" in str(refused.value)
    del cluster.module["metadata"]["annotations"]["efa-stack/unsigned-tags"]
    assert "annotations" not in cluster.planned(driver=SIGNING)["module"]["metadata"]


def test_the_same_tag_in_another_repository_is_built_anew_and_stays_allowed():
    cluster = signing("NeedsSigning")
    elsewhere = SIGNING | {"image": "example.com/efa"}
    cluster.write(driver=elsewhere)

    assert cluster.planned(driver=elsewhere)["module"]["spec"] == cluster.module["spec"]


def test_a_missing_secret_is_named_with_the_command_that_makes_it():
    problem = signing("NeedsSigning").problem()

    assert (problem.cause, problem.severity) == ("SigningSecretMissing", Severity.STUCK)
    assert "`kubectl -n efa-system create secret generic cert --from-file=cert=CERT_FILE`" in problem.remedy


@pytest.mark.parametrize("state", ["DoesNotExist", "NeedsSigning"])
def test_a_failed_signature_is_fatal_at_every_point_of_the_circle(state):
    cluster = signing(state)
    cluster.add_build("failedSigning", SIGNED_IMAGE)
    cluster.add_build("failedBuild", SIGNED_IMAGE, phase="Running")

    problem = cluster.problem()

    assert (problem.cause, problem.severity) == ("SigningFailed", Severity.FATAL)
    assert "delete build/aws-efa-sign-5-14-0-570-49-1-el9-6-x86-64`" in problem.remedy
    assert "buildAttempt" not in problem.remedy


def test_once_the_failed_signature_is_deleted_the_next_build_is_progress():
    cluster = signing("DoesNotExist")
    cluster.add_build("failedBuild", SIGNED_IMAGE, phase="Running")

    assert cluster.problem().cause == "Building"


def test_a_loaded_image_counts_as_signed_only_on_kmms_word():
    cluster = signing("Exists")
    cluster.node_config = recorded("nodeConfig", SIGNED_IMAGE)

    def doubts():
        report = cluster.observe()
        return [problem.detail for problem in report.problems if problem.cause == "SignatureUnknown"]

    assert "has no record of having signed it" in doubts()[0]
    cluster.add(recorded("buildConfig"))
    assert doubts() == []
    cluster.forbidden.add("modulebuildsignconfigs")
    assert "this user may not get" in doubts()[0]
