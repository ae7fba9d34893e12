"""The rollout of the GPU driver, with the real Pulumi, scheduler and RBAC."""

import collections
import contextlib
import itertools
import threading

import yaml

from efa_stack.core.rollout.fleet import CORDON_MARK
from tests.e2e.efa.fleets import IBM, NEW, OLD, end
from tests.e2e.released.restore import restore
from tests.e2e.support import advertised, causes, grant, marked, refused, status

GPU = "nvidia.com/gpu"
R580, R595 = "580.178.04", "595.91.07"
OVERRIDE = "NVreg_GrdmaPciTopoCheckOverride=1"
GPUS = [{"vendor": "10de", "device": "2330", "class": "0302", "count": 8}]
P5 = {"name": "p5", "count": 3, "instanceType": "p5.48xlarge", "efa": {"device": "efa1", "count": 32}, "pci": GPUS}


def both(installer, version):
    limit = {"rollout": {"maxUnavailable": 1}}
    return {
        "efa-stack:efa": {"driver": {"installerVersion": installer, "peerMemory": True}, **limit},
        "efa-stack:gpu": {"driver": {"version": version}, "gdrcopy": {}, **limit},
    }


def version_on(cluster, node):
    module = cluster.machine(node).modules.get("nvidia")
    return module and module.source.rpartition(":")[2].partition("-")[0]


def is_out(node):
    plugins = [value for key, value in node["metadata"]["labels"].items() if key.endswith(".plugin")]
    return CORDON_MARK in node["metadata"].get("annotations", {}) or any(value != "open" for value in plugins)


def cordoned(cluster):
    return {node["metadata"]["name"] for node in cluster.api.list("Node") if node["spec"].get("unschedulable")}


def is_alive(cluster, job):
    pod = cluster.api.get("Pod", job["metadata"]["name"], "jobs")
    return bool(pod) and "deletionTimestamp" not in pod["metadata"]


@contextlib.contextmanager
def sampling(cluster):
    """Yield a list that gets the nodes which are out of service, whenever those change."""
    done, samples = threading.Event(), [set()]

    def sample():
        while not done.wait(0.2):
            if (out := {node["metadata"]["name"] for node in cluster.api.list("Node") if is_out(node)}) != samples[-1]:
                samples.append(out)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield samples
    finally:
        done.set()
        thread.join()


def test_one_command_upgrades_both_drivers_of_a_busy_pool(start_cluster, new_stack):
    cluster = start_cluster({"nodeGroups": [{"name": "worker"}, P5]})
    stack = new_stack(cluster, both(OLD, R580))
    stack.env["KUBECONFIG"] = grant(cluster, "deployer", "efa-deployer", "gpu-deployer", "efa-rollout")
    stack.up()
    # One job has GPUs alone and one EFA alone. The admin's node is the last to fall idle.
    jobs = {"p5-0": cluster.run_job("p5-0", GPU, 8), "p5-1": cluster.run_job("p5-1", IBM, 32)}
    jobs["p5-2"] = cluster.run_job("p5-2", GPU, 8)
    cluster.cordon("p5-2")
    before = {name: list(cluster.machine(name).history) for name in jobs}
    old_efa = cluster.machine("p5-0").driver

    stack.configure(both(NEW, R595))
    with sampling(cluster) as samples:
        running = stack.start_cli("rollout")
        running.wait_for("Cordoned 1 node")
        while jobs:
            name = min(cordoned(cluster) & jobs.keys())
            assert all(is_alive(cluster, job) for job in jobs.values())
            assert all(cluster.machine(busy).history == before[busy] for busy in jobs)
            end(cluster, jobs.pop(name))
            cluster.until(lambda name=name: version_on(cluster, name) == R595, 180)
            cluster.until(lambda: len(jobs) < 2 or cordoned(cluster) & jobs.keys() - {"p5-2"}, 180)
        run = running.finish()

    assert (run.code, "The rollout of efa, gpu is complete" in run.stdout) == (0, True), run.output
    outages = collections.Counter(name for was, now in itertools.pairwise(samples) for name in now - was)
    assert (outages, max(map(len, samples))) == (dict.fromkeys(before, 1), 1)
    assert cordoned(cluster) == {"p5-2"}
    for name, earlier in before.items():
        machine = cluster.machine(name)
        changes = [f"{change.action} {change.module}" for change in machine.history[len(earlier) :]]
        in_order = [change for change in changes if change.endswith(("nvidia", "efa_nv_peermem"))]
        assert in_order == ["unload efa_nv_peermem", "unload nvidia", "load nvidia", "load efa_nv_peermem"]
        assert machine.driver not in (None, old_efa) and "gdrdrv" in machine.modules
    assert (advertised(cluster, GPU), advertised(cluster)) == (dict.fromkeys(before, 8), dict.fromkeys(before, 32))
    assert len(cluster.api.list("DaemonSet", "gpu-system")) == 3
    assert stack.up().steps == []


def test_a_released_stack_takes_up_a_rollout_under_a_job_and_then_other_kinds_of_node(start_cluster, new_stack):
    stack, cluster = restore("gpu", start_cluster, new_stack)
    released = yaml.safe_load(stack.config_file.read_text())["config"]

    def configure(**settings):
        stack.configure(released | {"efa-stack:gpu": released["efa-stack:gpu"] | settings})

    def gpu_pods():
        return {pod["metadata"]["uid"] for pod in cluster.api.list("Pod", "gpu-system")}

    def daemon_sets():
        return [(each["metadata"]["annotations"], each["spec"]) for each in cluster.api.list("DaemonSet", "gpu-system")]

    job, pods = cluster.run_job("p5-0", GPU, 8), gpu_pods()
    history = list(cluster.machine("p5-0").history)
    p6e = {"version": R580, "moduleParameters": {"nvidia": [OVERRIDE]}}
    pools = [
        {"name": "canary", "nodes": ["g6-0"], "driver": {"version": "610.57.04"}},
        {"name": "p6e", "instanceTypes": ["p6e-gb200.36xlarge"], "driver": p6e},
        {"name": "v100", "instanceTypes": ["p3.2xlarge"], "driver": {"version": R580, "kernelModuleType": "auto"}},
        {"name": "own", "instanceTypes": ["g5.xlarge"], "driver": {"mode": "host"}},
    ]
    configure(pools=pools)
    assert "moves none" in stack.up().output
    cluster.settle()
    assert gpu_pods() == pods

    cluster.add_nodes({"name": "p6e", "instanceType": "p6e-gb200.36xlarge", "pci": GPUS})
    cluster.add_nodes({"name": "v100", "instanceType": "p3.2xlarge", "pci": GPUS})
    cluster.add_nodes(
        {"name": "own", "instanceType": "g5.xlarge", "pci": GPUS, "options": {"gpu": {"hostDriver": True}}}
    )
    cluster.until(lambda: all(advertised(cluster, GPU).get(name) == 8 for name in ("p6e-0", "v100-0", "own-0")))
    cluster.cordon("g6-0")
    assert "Moves 1 node (g6-0)" in stack.up().output
    versions = {"p5-0": R595, "p5-1": R595, "g6-0": "610.57.04", "p6e-0": R580, "v100-0": R580, "own-0": None}
    assert {name: version_on(cluster, name) for name in advertised(cluster, GPU)} == versions
    assert (is_alive(cluster, job), cluster.machine("p5-0").history, cordoned(cluster)) == (True, history, {"g6-0"})
    code, report = status(stack)
    assert (code, causes(report["gpu"]), report["gpu"]["rollout"]) == (0, {}, {"moved": 6, "remaining": 0})
    # The provider can store an updated DaemonSet as it was before, and then repeats the update, to no effect.
    settled = daemon_sets()
    assert all(step == "update" and ":DaemonSet::" in urn for step, urn in stack.up().steps)
    assert daemon_sets() == settled

    configure(pools=[pool for pool in pools if pool["name"] != "p6e"])
    refused(cluster, stack.up, "GpuDirectBroken on p6e-0", "add to pools")

    end(cluster, job)
    stack.destroy()
    assert marked(cluster, "RuntimeClass") == {}
