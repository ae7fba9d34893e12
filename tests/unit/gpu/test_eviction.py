"""GPU pods that NVIDIA's driver manager will not evict."""

import pytest

from efa_stack.cluster.reader import Reader
from efa_stack.gpu import definition
from efa_stack.gpu.settings import GpuSettings
from efa_stack.preflight.definition import Look
from tests.unit.gpu.live import GPUS, Gpu

SHARED_MEMORY = [{"name": "shm", "emptyDir": {"medium": "Memory"}}]
JOBS = [
    (None, [], "has no controller"),
    ("Job", SHARED_MEMORY, "has an emptyDir"),
    ("DaemonSet", [], "belongs to a DaemonSet"),
    ("Node", [], "is a static pod"),
    ("Job", [], None),
]


@pytest.fixture
def gpu():
    live = Gpu()
    live.up()
    return live


def run_job(gpu, node, owner=None, volumes=()):
    gpu.world.run_job(node, GPUS)
    job = max((pod for pod in gpu.world.jobs()), key=lambda pod: pod["metadata"]["name"])
    job["spec"]["volumes"] = list(volumes)
    if owner:
        job["metadata"]["ownerReferences"] = [{"kind": owner, "name": "train", "uid": "train", "controller": True}]


def fail_the_manager(gpu, node):
    [name] = gpu.status().outputs["drivers"]
    log = 'level=fatal msg="cannot proceed until all GPU pods are drained from the node"'
    manager = {
        "name": "k8s-driver-manager",
        "state": {"waiting": {"reason": "CrashLoopBackOff"}},
        "lastState": {"terminated": {"exitCode": 1, "message": log}},
    }
    gpu.world.pods(name)[node]["status"] = {"phase": "Pending", "initContainerStatuses": [manager]}


@pytest.mark.parametrize(("owner", "volumes", "objection"), JOBS)
def test_a_refusal_names_the_pod_that_an_approval_would_not_get_past(gpu, owner, volumes, objection):
    run_job(gpu, "busy", owner, volumes)
    message = gpu.refusal(driver={"mode": "precompiled"})
    assert f"will not evict jobs/job-0 ({objection})" in message if objection else "will not evict" not in message


def test_no_pod_is_in_the_way_of_a_driver_that_only_stops(gpu):
    run_job(gpu, "busy")
    assert "will not evict" not in gpu.refusal(nodeSelector={"pool": "b"})


@pytest.mark.parametrize(("owner", "volumes", "objection"), JOBS)
def test_a_wait_names_the_pod_in_the_way_on_that_node_alone(gpu, owner, volumes, objection):
    run_job(gpu, "busy", owner, volumes)
    run_job(gpu, "idle")
    fail_the_manager(gpu, "busy")
    [problem] = definition.observe(Reader(gpu.world.api), GpuSettings(), Look()).problems
    assert (problem.cause, problem.nodes) == ("EvictionBlocked" if objection else "CrashLoop", ("busy",))
    assert not objection or problem.detail.endswith(f"because of jobs/job-0 ({objection})")


def test_a_manager_that_still_waits_names_the_jobs_and_their_budgets(gpu):
    run_job(gpu, "busy", "Job")
    [name] = gpu.status().outputs["drivers"]
    manager = {"name": "k8s-driver-manager", "state": {"running": {}}}
    gpu.world.pods(name)["busy"]["status"] = {"phase": "Pending", "initContainerStatuses": [manager]}
    [problem] = gpu.status().problems
    assert "jobs/job-0" in problem.detail and "poddisruptionbudgets" in problem.remedy
