"""Each way in which an install can hang, from the objects that OLM and Kubernetes then show."""

import datetime

import pytest

from efa_stack.core.report import Severity, Status
from tests.unit.preflight.world import new
from tests.unit.prerequisites.clusters import KMM, NFD, Bare

HOME, PINNED = "openshift-kmm", "node-feature-discovery"
RULES = {"nfd.k8s-sigs.io/v1alpha1": {"NodeFeatureRule": False}}
WAITING, STUCK, FATAL = Severity.WAITING, Severity.STUCK, Severity.FATAL


def raised(kind, reason=""):
    return [{"type": kind, "status": "True", "reason": reason, "message": "it says why"}]


def with_condition(*condition):
    return lambda cluster: cluster.subscription(KMM, conditions=raised(*condition))


def with_plan(phase, approved=True):
    def stage(cluster):
        cluster.subscription(KMM, installPlanRef={"name": "install-x"}, conditions=raised("CatalogSourcesUnhealthy"))
        status = {"phase": phase, "conditions": raised("Installed")}
        cluster.api.put(new("InstallPlan", "install-x", HOME, spec={"approved": approved}, status=status))

    return stage


def with_pod(waiting):
    def stage(cluster):
        cluster.operator(KMM, phase="Installing")
        cluster.pod("controller-1", HOME, waiting=waiting)
        cluster.pod("someone-elses", HOME, waiting="CrashLoopBackOff")

    return stage


def without_group(cluster):
    cluster.subscription(KMM)
    cluster.remove(cluster.get("OperatorGroup", "theirs", HOME))


@pytest.mark.parametrize(
    ("stage", "cause", "outlook", "words"),
    [
        (lambda cluster: None, "NotInstalled", FATAL, "pulumi up"),
        (lambda cluster: cluster.subscription(KMM), "OlmSilent", STUCK, "catalog-operator"),
        (with_condition("ResolutionFailed", "ConstraintsNotSatisfiable"), "ResolutionFailed", STUCK, "it says why"),
        (with_condition("ResolutionFailed", "ErrorPreventedResolution"), "CatalogUnavailable", STUCK, "it says why"),
        (with_condition("CatalogSourcesUnhealthy"), "CatalogUnavailable", STUCK, "get catalogsources"),
        (with_condition("BundleUnpacking"), "BundleUnpacking", WAITING, "10 minutes"),
        (with_condition("BundleUnpackFailed"), "BundleUnpackFailed", STUCK, "it says why"),
        (with_condition("InstallPlanMissing"), "InstallPlanFailed", STUCK, "start over"),
        (with_plan("RequiresApproval", approved=False), "ApprovalNeeded", STUCK, "patch installplan install-x"),
        (with_plan("RequiresApproval"), "OperatorInstalling", WAITING, "describe"),
        (with_plan("Failed"), "InstallPlanFailed", FATAL, "it says why"),
        (without_group, "OperatorGroupUnfit", STUCK, "has no OperatorGroup"),
        (
            lambda cluster: (cluster.subscription(KMM), cluster.group(HOME, "b")),
            "OperatorGroupUnfit",
            STUCK,
            "keep one",
        ),
        (with_pod("ContainerCreating"), "OperatorInstalling", WAITING, "is Installing"),
        (with_pod("ImagePullBackOff"), "ImagePullFailed", STUCK, "ImageDigestMirrorSet"),
        (with_pod("CrashLoopBackOff"), "CrashLoop", STUCK, "logs controller-1"),
        (with_pod("Unschedulable"), "PodUnschedulable", WAITING, "0/2 nodes"),
        (lambda cluster: cluster.operator(KMM, phase="Failed", reason="Why"), "OperatorFailed", STUCK, "with Why"),
        (lambda cluster: cluster.remove(cluster.operator(KMM)), "OperatorRemoved", STUCK, f"coreos.com/{KMM}`"),
    ],
)
def test_an_operator_that_does_not_come(stage, cause, outlook, words):
    cluster = Bare("4.20")
    stage(cluster)
    verdict = cluster.verdict(kmm=True)
    [problem] = verdict.problems
    assert (verdict.status, verdict.outlook, problem.cause) == (Status.PENDING, outlook, cause)
    assert words in str(problem)


def test_an_operator_that_runs_is_ready_whatever_has_become_of_its_catalog():
    cluster = Bare("4.20")
    cluster.operator(KMM, "2.7.0")
    cluster.get("Subscription", KMM, HOME)["status"]["conditions"] = raised("ResolutionFailed")
    origin = {"namespace": HOME, "installedBy": "", "operatorVersion": "2.7.0"}
    assert cluster.verdict(kmm=True).output() == {"status": "Ready", "kmm": origin, "problems": []}


def causes(cluster):
    verdict = cluster.verdict(nfd=True)
    return verdict.status, {problem.cause: (problem.severity, problem.nodes) for problem in verdict.problems}


def test_nfds_operator_alone_is_not_enough_and_a_running_nfd_outlasts_it():
    cluster = Bare("4.20")
    version = cluster.operator(NFD)
    assert causes(cluster) == (Status.PENDING, {"NotInstalled": (FATAL, ())})
    cluster.api.put(new("NodeFeatureDiscovery", "theirs", "openshift-nfd", status={"conditions": raised("Degraded")}))
    assert "it says why" in cluster.verdict(nfd=True).problems[0].detail
    cluster.their_program("DaemonSet", "nfd-worker", "openshift-nfd", "nfd-worker")
    assert causes(cluster) == (Status.PENDING, {"NfdNotRunning": (STUCK, ())})
    cluster.api.kinds |= RULES
    version["status"]["phase"] = "Failed"
    assert causes(cluster) == (Status.READY, {"OperatorFailed": (Severity.NOTE, ())})


def test_a_master_of_theirs_needs_a_worker():
    cluster = Bare()
    cluster.their_program("Deployment", "master", "theirs", "nfd-master")
    assert causes(cluster) == (Status.PENDING, {"NfdNotRunning": (STUCK, ())})


def pinned(workers, labelled, *, young=False):
    """`workers` has why the pod of each node waits, or None."""
    cluster = Bare()
    cluster.install(nfd={"enabled": True})
    cluster.api.kinds |= RULES
    cluster.labelled = set(labelled)
    cluster.reconcile()
    cluster.roll(cluster.get("Deployment", "nfd-master", PINNED))
    worker = cluster.roll(cluster.get("DaemonSet", "nfd-worker", PINNED), ready=list(workers.values()).count(None))
    created = datetime.datetime.now(datetime.UTC).isoformat() if young else None
    for node, waiting in workers.items():
        cluster.pod(f"nfd-worker-{node}", PINNED, node, of=worker, waiting=waiting, created=created)
    return cluster


BOTH = ("a-0", "b-0")


@pytest.mark.parametrize(
    ("workers", "labelled", "young", "status", "problems"),
    [
        ([None, None], BOTH, True, Status.READY, {}),
        ([], BOTH, True, Status.PENDING, {"PodStarting": (WAITING, ())}),
        ([None, None], (), False, Status.PENDING, {"NfdStarting": (WAITING, BOTH)}),
        ([None, None], ["a-0"], True, Status.PENDING, {"NfdStarting": (WAITING, ("b-0",))}),
        ([None, "ContainerCreating"], ["a-0"], True, Status.PENDING, {"PodStarting": (WAITING, ("b-0",))}),
        ([None, "ContainerCreating"], ["a-0"], False, Status.READY, {"PodStarting": (Severity.NOTE, ("b-0",))}),
        ([None, "CrashLoopBackOff"], ["a-0"], True, Status.READY, {"CrashLoop": (Severity.NOTE, ("b-0",))}),
        (["ErrImagePull"] * 2, BOTH, True, Status.PENDING, {"ImagePullFailed": (STUCK, BOTH)}),
    ],
)
def test_our_workers(workers, labelled, young, status, problems):
    assert causes(pinned(dict(zip(BOTH, workers, strict=False)), labelled, young=young)) == (status, problems)


def test_our_master():
    cluster = pinned(dict.fromkeys(BOTH), BOTH)
    master = cluster.roll(cluster.get("Deployment", "nfd-master", PINNED), ready=0)
    cluster.pod("nfd-master-1", PINNED, of=master, waiting="Unschedulable")
    assert "nfd.masterTolerations" in cluster.verdict(nfd=True).problems[0].remedy
    master["status"]["conditions"] = raised("ReplicaFailure")
    assert causes(cluster) == (Status.PENDING, {"PodRefused": (STUCK, ())})
    cluster.remove(master)
    assert causes(cluster) == (Status.PENDING, {"ObjectMissing": (FATAL, ())})


def test_a_second_nfd_beside_ours_is_noted():
    cluster = pinned(dict.fromkeys(BOTH), BOTH)
    cluster.their_program("DaemonSet", "a-worker", "gpu-operator", "nfd-worker")
    assert causes(cluster) == (Status.READY, {"SecondNfd": (Severity.NOTE, ())})
    assert cluster.install(nfd={"enabled": True}).written == []
