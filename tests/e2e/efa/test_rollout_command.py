"""`efa-stack rollout` with the real Pulumi, scheduler and RBAC."""

import concurrent.futures
import contextlib
import itertools
import threading

from efa_stack.core.rollout.fleet import CORDON_MARK
from efa_stack.efa import labels
from tests.e2e.efa.clusters import P4D, efa
from tests.e2e.efa.fleets import IBM, NEW, OLD, driver_of, fleet_of, rolling
from tests.e2e.support import advertised, causes, grant, refused, status


def nodes_where(cluster, condition):
    return {node["metadata"]["name"] for node in cluster.api.list("Node") if condition(node)}


def is_marked(node):
    return CORDON_MARK in node["metadata"].get("annotations", {})


def is_out(node):
    return is_marked(node) or node["metadata"]["labels"].get(labels.REVISIONS.plugin, "open") != "open"


def cordoned(cluster):
    return nodes_where(cluster, lambda node: node["spec"].get("unschedulable"))


def drivers(cluster):
    return {name: cluster.machine(name).driver for name in sorted(nodes_where(cluster, bool) - {"worker-0"})}


class Queue:
    """Keeps jobs waiting for every node. One on a cordoned node ends at once, and the others one by one."""

    def __init__(self, cluster):
        self.cluster, self.numbers = cluster, itertools.count()
        self.driver_at_start, self.harmed, self.most_out = {}, [], 0
        cluster.api.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "queue"}})
        cluster.until(lambda: cluster.api.get("ServiceAccount", "default", "queue"))
        cluster.until(lambda: len(self.fill()) == len(drivers(cluster)))

    def fill(self):
        """Return the running jobs, by node."""
        pods = [pod for pod in self.cluster.api.list("Pod", "queue") if "deletionTimestamp" not in pod["metadata"]]
        if sum("nodeName" not in pod["spec"] for pod in pods) < 2:
            container = {"name": "job", "image": "example.com/training:1", "resources": {"limits": {IBM: 4}}}
            metadata = {"name": f"job-{next(self.numbers)}", "namespace": "queue"}
            spec = {"restartPolicy": "Never", "containers": [container]}
            self.cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
        running = {
            pod["spec"]["nodeName"]: pod["metadata"]["name"] for pod in pods if pod["status"]["phase"] == "Running"
        }
        for node, job in running.items():
            driver = driver_of(self.cluster, node)
            if self.driver_at_start.setdefault(job, driver) != driver:
                self.harmed.append(job)
        return running

    def _turn_over(self, stop):
        for tick in itertools.takewhile(lambda _: not stop.wait(0.3), itertools.count()):
            self.most_out = max(self.most_out, len(nodes_where(self.cluster, is_out)))
            running = self.fill()
            ending = cordoned(self.cluster) | set(sorted(running)[-1:] if tick % 10 == 0 else ())
            for node in ending & running.keys():
                self.cluster.api.delete("Pod", running[node], "queue")

    @contextlib.contextmanager
    def turning_over(self):
        stop = threading.Event()
        with concurrent.futures.ThreadPoolExecutor(1) as pool:
            worker = pool.submit(self._turn_over, stop)
            try:
                yield
            finally:
                stop.set()
            worker.result()


def test_it_finishes_against_a_queue_that_refills_every_freed_node(start_cluster, new_stack):
    cluster = start_cluster(fleet_of(3))
    stack = new_stack(cluster, efa(driver={"installerVersion": OLD}))
    stack.up()
    refused(cluster, lambda check: stack.cli("rollout", check=check), "has neither `rollout` nor `pools`")
    before, queue = drivers(cluster), Queue(cluster)

    stack.configure(rolling(NEW))
    stack.env["KUBECONFIG"] = grant(cluster, "deployer", "efa-deployer", "efa-rollout")
    with queue.turning_over():
        run = stack.cli("rollout")

    [driver] = set(drivers(cluster).values())
    assert driver not in {None, "in-tree", *before.values()}
    assert (queue.harmed, queue.most_out) == ([], 1)
    assert cordoned(cluster) == nodes_where(cluster, is_marked) == set()
    assert len(cluster.api.list("Module")) == 1
    assert "efa: 3 of 3 nodes moved" in run.stdout


def test_however_it_stops_it_spares_the_job_and_an_admins_cordon_and_then_carries_on(start_cluster, new_stack):
    cluster = start_cluster(fleet_of(3))
    stack = new_stack(cluster, rolling(OLD))
    stack.up()
    jobs = [cluster.run_job(name, IBM)["metadata"]["name"] for name in ("p4d-0", "p4d-1", "p4d-2")]
    cluster.cordon("p4d-2")
    before = {name: driver_of(cluster, name) for name in drivers(cluster)}
    stack.configure(rolling(NEW))

    killed = stack.start_cli("rollout")
    killed.wait_for("Cordoned 1 node (p4d-0)")
    killed.kill()
    assert cordoned(cluster) == {"p4d-0", "p4d-2"}
    assert causes(status(stack)[1]["efa"])["CordonedByRollout"] == ["p4d-0"]

    interrupted = stack.start_cli("rollout")
    interrupted.wait_for("0 of 3 nodes moved; waiting for")
    interrupted.interrupt()
    assert (interrupted.finish().code, cordoned(cluster)) == (130, {"p4d-2"})

    # What `kubectl uncordon` and a later `kubectl cordon` leave of a killed command's cordon.
    cluster.api.patch("Node", "p4d-2", {"metadata": {"annotations": {CORDON_MARK: "efa-stack/dev"}}})
    late = stack.cli("rollout", "--timeout", "3", check=False)
    assert (late.code, cordoned(cluster)) == (1, {"p4d-2"})
    assert "time ran out after 3 s" in late.stderr
    assert {name: driver_of(cluster, name) for name in before} == before

    cluster.remove_node("p4d-1")
    for job in jobs:
        cluster.api.delete("Pod", job, "jobs", {"gracePeriodSeconds": 0})
    run = stack.cli("rollout", "--verify")
    assert "Traffic passed on 1 node (p4d-2)" in run.stdout
    assert (cordoned(cluster), nodes_where(cluster, is_marked)) == ({"p4d-2"}, set())
    assert drivers(cluster).keys() == {"p4d-0", "p4d-2"}
    assert all(driver_of(cluster, name) != before[name] for name in drivers(cluster))


def test_a_bad_driver_stops_it_after_one_wave_and_the_same_command_goes_back(start_cluster, new_stack):
    cluster = start_cluster(fleet_of(2))
    stack = new_stack(cluster, rolling(OLD))
    stack.up()
    before = drivers(cluster)
    jobs = [cluster.run_job(name, IBM)["metadata"]["name"] for name in ("p4d-0", "p4d-1")]
    untouched = driver_of(cluster, "p4d-1")

    stack.configure(rolling(NEW, wait={"readySeconds": 20}))
    running = stack.start_cli("rollout")
    running.wait_for("Cordoned 1 node (p4d-0)")
    cluster.set_node_faults("p4d-0", ["driverLoadFails"])
    cluster.api.delete("Pod", jobs[0], "jobs")
    running.wait_for("moves efa on 1 node (p4d-0)")
    cluster.api.delete("Pod", jobs[1], "jobs")
    run = running.finish()
    assert (run.code, cordoned(cluster), advertised(cluster)) == (1, set(), {"p4d-1": 4}), run.output
    assert "so no further node moves" in run.stderr

    cluster.set_node_faults("p4d-0", [])
    stack.configure(rolling(OLD))
    stack.cli("rollout")
    assert (drivers(cluster), driver_of(cluster, "p4d-1")) == (before, untouched)


def test_traffic_is_tested_across_pools_and_a_failure_stops_the_rollout(start_cluster, new_stack):
    cluster = start_cluster(fleet_of(2))
    pools = [{"name": "aws", "nodes": ["p4d-1"], "devicePlugin": {"flavor": "aws"}}]
    stack = new_stack(cluster, rolling(OLD, pools=pools))
    stack.up()
    assert (advertised(cluster), advertised(cluster, "vpc.amazonaws.com/efa")) == ({"p4d-0": 4}, {"p4d-1": 4})
    assert "traffic passed on 2 of 2 EFA nodes" in stack.cli("verify", "--all").stdout

    cluster.add_nodes({**P4D, "name": "blind", "count": 1, "options": {"pingpong": "noDevice"}})
    cluster.until(lambda: "blind-0" in advertised(cluster))
    before = drivers(cluster)
    stack.configure(rolling(NEW, pools=pools))
    run = stack.cli("rollout", "--verify", check=False)
    assert (run.code, cordoned(cluster)) == (1, set()), run.output
    assert "NoDevice on 1 node (blind-0)" in run.stderr
    assert [name for name, driver in drivers(cluster).items() if driver != before[name]] == ["blind-0"]
