"""Each way in which KMM leaves a node without the wanted driver has a name and a cure."""

import datetime
import json
import re
import shlex

import pytest

from efa_stack.core.report import Severity
from tests.unit.efa.driver.recorded import IMAGE, NAMESPACE, OLDER_IMAGE, REPOSITORY, Cluster, node, recorded

PREBUILT = {"mode": "prebuilt", "image": "example.com/efa:v1"}
NO_CHECK = "with no check for jobs"


def verdict(cluster):
    problem = cluster.problem()
    return problem.cause, problem.severity


def awaiting(state, kmm="2.7"):
    """Return a cluster where the default driver is in force, and its image has this state."""
    cluster = Cluster(kmm)
    cluster.node_config = None
    cluster.set_image_states({IMAGE: state} if state else {})
    return cluster


def loader(image=IMAGE, extractor=None):
    """Return a Load pod whose modprobe fails, or whose init container waits for the reason given."""
    pod = recorded("unloader", image)
    pod["metadata"]["labels"]["kmm.node.kubernetes.io/worker-action"] = "Load"
    return with_extractor(pod, extractor) if extractor else pod


def with_extractor(pod, reason):
    pod["status"]["initContainerStatuses"][0]["state"] = {"waiting": {"reason": reason, "message": "manifest unknown"}}
    return pod


def quota(**limits):
    status = {"hard": {name: hard for name, (hard, _) in limits.items()}}
    status["used"] = {name: used for name, (_, used) in limits.items()}
    return {"kind": "ResourceQuota", "metadata": {"name": "team", "namespace": NAMESPACE}, "status": status}


def commands(problem):
    return [shlex.split(command) for command in re.findall(r"`((?:kubectl|oc) [^`]*)`", problem.remedy)]


@pytest.mark.parametrize("kmm", ["2.1", "2.3", "2.5", "2.7"])
def test_what_kmm_recorded_counts_as_loaded(kmm):
    assert Cluster(kmm).problem() is None


def test_a_module_that_kmm_has_not_seen():
    cluster = awaiting(None)
    del cluster.module["metadata"]["finalizers"]

    assert verdict(cluster) == ("KmmNotRunning", Severity.STUCK)


def test_an_upgrade_that_waits_for_a_job_names_both_versions():
    cluster = Cluster()
    cluster.node_config["status"] = recorded("nodeConfig", OLDER_IMAGE)["status"]
    cluster.add(recorded("unloader", OLDER_IMAGE))

    assert verdict(cluster) == ("OldDriverLoaded", Severity.WAITING)
    assert cluster.problem().detail == "p5-0 runs driver 3.3.0, and 3.3.1 is wanted"


def test_an_old_image_that_was_pruned_holds_the_unload_up():
    cluster = Cluster()
    cluster.node_config["status"] = recorded("nodeConfig", OLDER_IMAGE)["status"]
    cluster.add(with_extractor(recorded("unloader", OLDER_IMAGE), "ImagePullBackOff"))

    assert verdict(cluster) == ("DriverImageMissing", Severity.STUCK)
    assert f"needs {OLDER_IMAGE} to unload" in cluster.problem().detail


def test_a_node_with_an_unloader_waiting_is_not_ready():
    cluster = Cluster()
    cluster.add(recorded("unloader"))

    assert verdict(cluster) == ("UnloadPending", Severity.STUCK)
    selector = "kmm.node.kubernetes.io/module.name=aws-efa,kmm.node.kubernetes.io/worker-action=Unload"
    assert commands(cluster.problem()) == [["kubectl", "-n", NAMESPACE, "delete", "pod", "-l", selector]]


def test_a_loader_that_has_finished_takes_nothing_from_a_loaded_node():
    cluster = Cluster()
    cluster.add(loader())["status"]["phase"] = "Succeeded"

    assert cluster.problem() is None


@pytest.mark.parametrize(
    ("pod", "secret", "cause", "words"),
    [
        (loader(), None, "DriverLoadFailed", "logs kmm-worker-p5-0-aws-efa -c worker`"),
        (loader(extractor="CrashLoopBackOff"), None, "DriverLoadFailed", "does not run on amd64"),
        (loader(extractor="ImagePullBackOff"), None, "DriverImageMissing", "raise driver.buildAttempt"),
        (loader(OLDER_IMAGE, "ImagePullBackOff"), None, "LoaderStuck", f"has the earlier image {OLDER_IMAGE}"),
        (loader(OLDER_IMAGE, "CrashLoopBackOff"), None, "LoaderStuck", "worker-action=Load`, and KMM makes new ones"),
        (loader(extractor="ImagePullBackOff"), {"name": "login"}, "LoaderStuck", "lacks Secret login"),
    ],
)
def test_a_loader_that_fails(pod, secret, cause, words):
    cluster = awaiting("Exists")
    cluster.module["spec"]["imageRepoSecret"] = secret
    cluster.add(pod)

    assert verdict(cluster) == (cause, Severity.STUCK)
    assert words in str(cluster.problem())


def test_the_back_off_message_is_not_passed_off_as_modprobes():
    cluster = awaiting("Exists")
    cluster.add(loader())

    assert cluster.problem().detail == "modprobe fails in KMM's pod"


def test_a_new_kernel_has_no_driver_while_its_build_runs():
    kernel = "5.14.0-570.124.1.el9_6.x86_64"
    image = f"{REPOSITORY}:{kernel}-6b985a3938"
    cluster = Cluster()
    cluster.efa_nodes = [node(kernel=kernel)]
    cluster.set_image_states({IMAGE: "Exists", image: "NeedsBuilding"})
    cluster.add(loader())
    cluster.add_build("failedBuild", image, phase="Running")

    assert verdict(cluster) == ("Building", Severity.WAITING)
    assert "the node has no driver" in cluster.problem().detail


def pulling(status=None, **driver):
    cluster = Cluster()
    cluster.write(driver=PREBUILT | driver)
    puller = cluster.add(recorded("puller"))
    puller["status"] = status or puller["status"]
    return cluster


def in_container(phase, state):
    return {"phase": phase, "containerStatuses": [{"name": "puller", "state": state}]}


@pytest.mark.parametrize(
    ("cluster", "verb"),
    [
        (
            pulling(
                {
                    "phase": "Pending",
                    "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}],
                }
            ),
            "patch pod",
        ),
        (
            pulling(in_container("Failed", {"terminated": {"exitCode": 1, "reason": "Error"}})),
            "patch moduleimagesconfig",
        ),
        (
            pulling(
                in_container("Pending", {"waiting": {"reason": "ErrImagePull", "message": "no image found in list"}})
            ),
            "patch moduleimagesconfig",
        ),
        (pulling({"phase": "Failed", "reason": "Evicted"}), "delete pod"),
        (pulling(registrySecret="login"), "delete pod"),
    ],
)
def test_a_pull_pod_that_kmm_leaves_as_it_is(cluster, verb):
    [command] = commands(cluster.problem())

    assert verdict(cluster) == ("ImageCheckStuck", Severity.STUCK)
    assert " ".join(command[3:5]) == verb
    assert NO_CHECK in cluster.problem().remedy


def test_vouching_for_one_image_keeps_what_kmm_knows_of_the_others():
    cluster = pulling(in_container("Failed", {"terminated": {"exitCode": 1, "reason": "Error"}}))
    cluster.set_image_states({IMAGE: "Exists"})

    states = json.loads(commands(cluster.problem())[0][-1])["status"]["imagesStates"]

    assert states == [{"image": IMAGE, "status": "Exists"}, {"image": PREBUILT["image"], "status": "Exists"}]


def test_a_prebuilt_image_that_is_not_there():
    assert verdict(pulling()) == ("DriverImageMissing", Severity.STUCK)


@pytest.mark.parametrize(
    ("kmm", "words"),
    [
        ("2.7", "raise driver.buildAttempt"),
        ("2.3", "raise driver.buildAttempt"),
        ("2.5", f"starts the build. KMM then replaces the driver {NO_CHECK}"),
    ],
)
def test_a_failed_build_is_retried_through_a_run_or_says_what_its_command_sets_off(kmm, words):
    cluster = awaiting("DoesNotExist", kmm)
    cluster.add_build("failedBuild", IMAGE)

    assert verdict(cluster) == ("BuildFailed", Severity.FATAL)
    assert "exit status 2" in cluster.problem().detail
    assert words in cluster.problem().remedy
    assert any("delete" in command for command in commands(cluster.problem())) == (kmm == "2.5")


@pytest.mark.parametrize(
    ("kmm", "severity"), [("2.3", Severity.WAITING), ("2.5", Severity.STUCK), ("2.7", Severity.STUCK)]
)
def test_the_failure_of_an_earlier_attempt_does_not_end_the_wait(kmm, severity):
    cluster = awaiting("DoesNotExist", kmm)
    cluster.add_build("failedBuild", IMAGE)
    cluster.write(driver={"buildAttempt": 1})

    assert cluster.problem().severity == severity
    assert NO_CHECK in cluster.problem().remedy or kmm == "2.7"


def test_kmm_2_5_holds_an_earlier_failure_against_a_new_image_for_good():
    cluster = awaiting("DoesNotExist", "2.5")
    cluster.add_build("failedBuild", OLDER_IMAGE)

    assert verdict(cluster) == ("BuildFailed", Severity.FATAL)
    assert "an earlier failed build" in cluster.problem().detail


def test_a_failed_build_under_the_tag_for_unsigned_images_is_found():
    cluster = awaiting("DoesNotExist", "2.6")
    cluster.add_build("failedBuild", f"{IMAGE}_efa-system_aws-efa_kmm_unsigned")

    assert verdict(cluster) == ("BuildFailed", Severity.FATAL)


@pytest.mark.parametrize(("state", "severity"), [(None, Severity.STUCK), ("NeedsBuilding", Severity.FATAL)])
def test_a_node_without_a_driver_toolkit(state, severity):
    cluster = awaiting(state)
    cluster.efa_nodes[0]["status"]["nodeInfo"]["osImage"] = "Red Hat Enterprise Linux CoreOS 9.6.20260623-0"

    assert verdict(cluster) == ("NoDriverToolkit", severity)


def test_a_build_with_no_untainted_node():
    cluster = awaiting("NeedsBuilding")
    cluster.efa_nodes[0]["spec"] = {"taints": [{"key": "gpu", "effect": "NoSchedule"}]}
    cluster.add_build("failedBuild", IMAGE, phase="Pending")

    assert verdict(cluster) == ("NoBuildNode", Severity.STUCK)


def test_a_build_whose_pod_is_refused():
    cluster = awaiting("NeedsBuilding")
    cluster.add_build("failedBuild", IMAGE, phase="New", reason="CannotCreateBuildPod", message="exceeded quota: team")

    assert verdict(cluster) == ("BuildNotStarted", Severity.STUCK)
    assert "exceeded quota: team" in cluster.problem().detail


@pytest.mark.parametrize(
    ("state", "due"), [(None, "pod to look"), ("NeedsBuilding", "build for"), ("Exists", "pod to load")]
)
@pytest.mark.parametrize(
    ("limits", "cause", "words"),
    [
        ({"pods": ("2", "2")}, "PodRefused", "ResourceQuota team allows 2 pods and is used up"),
        ({"pods": ("1Ki", "1024")}, "PodRefused", "ResourceQuota team allows 1Ki pods and is used up"),
        ({"pods": ("1G", "2"), "count/pods": ("1e3", "2")}, "KmmStartsNothing", "deployment/kmm-operator-controller`"),
        ({"limits.cpu": ("8", "0")}, "PodRefused", "ResourceQuota team limits limits.cpu"),
        ({"pods": ("1k", "2"), "secrets": ("1", "1")}, "KmmStartsNothing", "deployment/kmm-operator-controller`"),
    ],
)
def test_a_quota_that_refuses_what_kmm_makes(state, due, limits, cause, words):
    cluster = awaiting(state)
    cluster.add(quota(**limits))

    assert verdict(cluster) == (cause, Severity.STUCK)
    assert due in cluster.problem().detail
    assert words in str(cluster.problem())


def test_without_the_right_to_list_quotas_the_evidence_is_called_missing():
    cluster = awaiting("Exists")
    cluster.forbidden |= {"resourcequotas", "namespaces"}

    assert verdict(cluster) == ("KmmStartsNothing", Severity.STUCK)
    assert "may not list the namespace's ResourceQuotas" in cluster.problem().remedy


@pytest.mark.parametrize(
    ("level", "state", "cause"),
    [
        ("baseline", "Exists", "PodSecurityRefused"),
        ("baseline", None, "KmmStartsNothing"),
        ("restricted", None, "PodSecurityRefused"),
    ],
)
def test_pod_security_that_refuses_kmms_pods(level, state, cause):
    cluster = awaiting(state)
    labels = {"pod-security.kubernetes.io/enforce": level}
    cluster.add({"kind": "Namespace", "metadata": {"name": NAMESPACE, "labels": labels}})

    assert verdict(cluster) == (cause, Severity.STUCK)


def test_a_node_whose_turn_has_not_come_is_progress():
    cluster = awaiting("Exists")
    elsewhere = cluster.add(loader())
    elsewhere["spec"]["nodeName"], elsewhere["status"] = "p5-1", {"phase": "Pending"}

    assert verdict(cluster) == ("DriverLoading", Severity.WAITING)


def rewritten(manager=None):
    cluster = Cluster()
    for mapping in cluster.module["spec"]["moduleLoader"]["container"]["kernelMappings"]:
        mapping["containerImage"] = mapping["containerImage"].replace(REPOSITORY, "mirror.example.com/efa")
    if manager:
        cluster.module["metadata"]["managedFields"][0]["manager"] = manager
    return cluster


def test_a_webhook_that_rewrites_the_registry_is_told_from_an_edit_and_from_a_run_that_stopped_early():
    assert verdict(rewritten()) == ("ModuleRewritten", Severity.FATAL)
    assert "Set driver.image to mirror.example.com/efa," in rewritten().problem().remedy
    assert verdict(rewritten("kubectl-edit")) == ("ModuleChanged", Severity.FATAL)

    unapplied = Cluster()
    unapplied.settings = {"driver": {"image": "mirror.example.com/efa"}}
    assert verdict(unapplied) == ("ModuleChanged", Severity.FATAL)


def test_a_new_boot_id_voids_what_kmm_has_recorded():
    cluster = Cluster()
    cluster.efa_nodes[0]["status"]["nodeInfo"]["bootID"] = "second"

    assert cluster.problem().cause == "KmmStartsNothing"


def minutes_after_the_load(minutes):
    return (datetime.datetime(2026, 1, 1, tzinfo=datetime.UTC) + datetime.timedelta(minutes=minutes)).isoformat()


def witnessed(kmm, *, created, changed, state="running", restarts=0, last_end=None):
    """Return a cluster with a plugin pod. The times are minutes after the load."""
    cluster = Cluster(kmm)
    daemon_set = cluster.add(cluster.planned()["plugin"])
    daemon_set["metadata"]["uid"] = "plugin"
    time, is_ready = minutes_after_the_load(changed), state == "running"
    states = {
        "running": {"running": {"startedAt": time}},
        "waiting": {"waiting": {"reason": "ContainerCreating"}},
        "lost": {"terminated": {"reason": "Unknown", "exitCode": 255}},
    }
    container = {"name": "plugin", "ready": is_ready, "restartCount": restarts, "state": states[state]}
    container["lastState"] = {"terminated": {"reason": last_end}} if last_end else {}
    metadata = daemon_set["spec"]["template"]["metadata"] | {
        "name": "plugin",
        "namespace": NAMESPACE,
        "creationTimestamp": minutes_after_the_load(created),
        "ownerReferences": [{"uid": "plugin"}],
    }
    status = {
        "containerStatuses": [container],
        "conditions": [{"type": "Ready", "status": str(is_ready), "lastTransitionTime": time}],
    }
    cluster.add({"kind": "Pod", "metadata": metadata, "spec": {"nodeName": "p5-0", "containers": []}, "status": status})
    return cluster


@pytest.mark.parametrize(
    ("kmm", "edition", "pod", "cause"),
    [
        ("2.3", 1, {"created": 0, "changed": 1}, None),
        ("2.3", 1, {"created": -600, "changed": 1, "restarts": 1}, None),
        ("2.3", 1, {"created": 0, "changed": 1, "restarts": 1}, "RebootMissed"),
        ("2.3", 1, {"created": -600, "changed": 60, "restarts": 1, "last_end": "Unknown"}, "RebootMissed"),
        ("2.3", 1, {"created": 0, "changed": 60, "restarts": 1, "last_end": "Error"}, "RebootUnknown"),
        ("2.3", 1, {"created": 60, "changed": 60}, "RebootUnknown"),
        ("2.3", 2, {"created": 60, "changed": 60}, None),
        ("2.3", 2, {"created": 0, "changed": 60, "state": "waiting", "restarts": 1}, "RebootMissed"),
        ("2.3", 2, {"created": 0, "changed": 60, "state": "lost"}, "RebootMissed"),
        ("2.7", 1, {"created": 0, "changed": 60, "restarts": 1}, None),
    ],
)
def test_without_a_boot_id_the_plugins_pod_is_the_witness_of_a_reboot(kmm, edition, pod, cause):
    cluster = witnessed(kmm, **pod)

    report = cluster.observe(edition=edition)

    assert [problem.cause for problem in report.problems if "Reboot" in problem.cause] == ([cause] if cause else [])
    assert report.nodes[0].facts["driver"] == ("" if cause == "RebootMissed" else "3.3.1")


def test_a_build_that_holds_up_a_delete_is_named_with_the_command_that_ends_it():
    cluster = Cluster()
    cluster.module["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    cluster.add_build("failedBuild", OLDER_IMAGE, phase="Pending")

    [problem] = cluster.observe(detailed=True).problems

    assert "`oc -n efa-system cancel-build aws-efa-build-5-14-0-570-49-1-el9-6-x86-64`" in problem.remedy
