"""`efa-stack verify` against the real scheduler and admission, with a stand-in for fi_pingpong."""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from efa_stack.cli import cordoning
from efa_stack.cluster.reader import Reader
from efa_stack.core import nodes
from efa_stack.efa.verify import pingpong
from tests.e2e.support import advertised, causes, grant, refused

P4D = {"efa": {"device": "efa0", "count": 4}}


def verify(stack, *flags):
    run = stack.cli("verify", "--json", "--context", "sandbox", *flags, check=False)
    assert run.stdout, run.output
    return run.code, json.loads(run.stdout)


def pods_of_the_test(cluster):
    return cluster.api.list("Pod", selector=pingpong.RUN_LABEL)


def leftovers(cluster):
    return [*pods_of_the_test(cluster), *filter(None, [cluster.api.get("PriorityClass", pingpong.PRIORITY_CLASS)])]


def cordoned(cluster):
    return {node["metadata"]["name"] for node in cluster.api.list("Node") if node["spec"].get("unschedulable")}


def add(cluster, name, count=1, resource="fms.io/efa", **more):
    names = cluster.add_nodes({"name": name, "count": count, **P4D, **more})
    cluster.until(lambda: set(names) <= set(advertised(cluster, resource)))


def restricted_namespace(cluster):
    metadata = {"name": "checks", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    cluster.until(lambda: cluster.api.get("ServiceAccount", "default", "checks"))
    return "--namespace", "checks"


def test_verdicts_on_open_shift(start_cluster, new_stack):
    cluster = start_cluster({"nodeGroups": [{"name": "worker"}], "images": {"example.com/gone": "unpullable"}})
    stack = new_stack(cluster, {"efa-stack:efa": {"driver": {"mode": "host"}}})
    stack.up()
    assert verify(stack)[0] == 3

    add(cluster, "a", 4, taints=[{"key": "nvidia.com/gpu"}])
    add(cluster, "far", zone="us-east-2b")
    job = cluster.run_job("a-0", "fms.io/efa")["metadata"]
    as_reader = "--kubeconfig", grant(cluster, "reader", "efa-reader")
    as_tester = "--kubeconfig", grant(cluster, "deployer", "efa-reader", "efa-verify")
    refused(cluster, lambda check: stack.cli("verify", *as_reader, check=check), "create, delete pods in")

    refused(cluster, lambda check: stack.cli("verify", "--cordon", *as_tester, check=check), "patch nodes")

    code, report = verify(stack, "--all", *restricted_namespace(cluster), *as_tester)
    assert (code, report["status"], report["nodes"]) == (0, "Passed", {"efa": 5, "passed": 3})
    assert [(pair["server"], pair["client"]) for pair in report["pairs"]] == [("a-1", "a-2"), ("a-3", "a-1")]
    assert report["pairs"][0]["megabytesPerSecond"] == pytest.approx(10_500, rel=0.03)
    assert causes({"problems": report["skipped"]}) == {"Busy": ["a-0"], "NoPartner": ["far-0"]}
    assert leftovers(cluster) == []

    unpulled = stack.cli("verify", "--stack", "dev", "--image", "example.com/gone:1", check=False)
    assert unpulled.code == 1
    assert "ImageNotPulled on 1 node (a-1)" in unpulled.stdout
    assert f"Skipped, Busy on 1 node (a-0): EFA devices are held by jobs/{job['name']}" in unpulled.stdout

    add(cluster, "closed", 2, zone="us-east-2c", options={"pingpong": "securityGroup"})
    add(cluster, "blind", zone="us-east-2b", options={"pingpong": "noDevice"})
    add(cluster, "limited", options={"pingpong": "lockedMemory"})
    add(cluster, "dying", zone="us-east-2d", options={"pingpong": "oomKilled"})
    add(cluster, "healthy", zone="us-east-2d")
    code, report = verify(stack, "--all")
    assert (code, report["nodes"]["passed"]) == (1, 3)
    assert causes(report) == {
        "SecurityGroup": ["closed-0", "closed-1"],
        "NoDevice": ["blind-0"],
        "LockedMemory": ["limited-0"],
        "PodStopped": ["dying-0"],
    }
    assert leftovers(cluster) == []
    assert cluster.api.get("Pod", job["name"], "jobs")["status"]["phase"] == "Running"


def test_the_faulty_nodes_are_found_cordoned_and_put_back(start_cluster, new_stack, tmp_path):
    groups = [
        {"name": "dead", **P4D, "options": {"pingpong": "deadDevice", "pingpongDevice": 2}},
        {"name": "good", "count": 6, **P4D},
        {"name": "slow", **P4D, "options": {"pingpong": "slow"}},
    ]
    cluster = start_cluster({"platform": "kubernetes", "nodeGroups": groups})
    stack = new_stack(cluster)
    stack.up()
    as_operator = "--kubeconfig", grant(cluster, "deployer", "efa-reader", "efa-verify", "efa-rollout")
    flags = "--all-devices", "--cordon", *as_operator
    # As a rollout leaves it. Named nodes are tested though cordoned.
    rollout = cordoning.Cordons(Reader.connect("sandbox", str(as_operator[1])), "efa-stack/dev")
    assert rollout.set("dead-0")

    everyone = [word for node in cluster.api.list("Node") for word in ("--node", node["metadata"]["name"])]
    code, report = verify(stack, *everyone, *flags, "--max-cordoned", "20%")
    assert (code, report["nodes"]["passed"], report["suspects"]) == (1, 6, [])
    assert causes(report) == {"DeviceFailed": ["dead-0"], "Slow": ["slow-0"]}
    assert [(found["node"], len(found["devices"])) for found in report["faulty"]] == [("dead-0", 1), ("slow-0", 4)]
    assert report["faulty"][0]["devices"] == ["rdmap81s0"]
    assert ("slow-0", "retrans_pkts") in {
        (one["node"], name) for one in report["errorCounters"] for name in one["rose"]
    }
    assert [(one["node"], one["cordoned"]) for one in report["cordons"]] == [("dead-0", True), ("slow-0", False)]
    assert (rollout.lift("dead-0"), rollout.marked(), cordoned(cluster)) == (False, [], {"dead-0"})

    status = stack.cli("status", "--context", "sandbox").stdout
    assert "CordonedByVerify on 1 node (dead-0)" in status and "rdmap81s0 (1 of 4 devices)" in status

    # The same limit again takes no further node. One with a repaired device passes, and stays out until it is put back.
    cluster.machine("dead-0").group.options.clear()
    some = [word for name in ("dead-0", "good-0", "good-1", "slow-0") for word in ("--node", name)]
    again = stack.cli("verify", "--context", "sandbox", *some, *flags, "--max-cordoned", "20%", check=False).stdout
    assert "Faulty: slow-0, Slow: every device" in again and "dead-0 passed, and stays cordoned" in again
    assert "Did not cordon slow-0: --max-cordoned 20% allows 1 of 8 EFA nodes" in again
    assert cordoned(cluster) == {"dead-0"}

    for command in re.findall(r"`(kubectl [^`]*dead-0[^`]*)`", status):
        program, *arguments = shlex.split(command)
        env = {"KUBECONFIG": str(cluster.kubeconfig), "HOME": str(tmp_path)}
        subprocess.run([Path(sys.executable).with_name(program), *arguments], env=env, check=True)
    assert nodes.FAULT_MARK not in cluster.api.get("Node", "dead-0")["metadata"].get("annotations", {})
    assert (cordoned(cluster), leftovers(cluster)) == (set(), [])


def test_no_ending_leaves_a_pod_or_harms_a_job(start_cluster, new_stack):
    resource = "vpc.amazonaws.com/efa"
    group = {"name": "p", "count": 2, **P4D, "options": {"pingpong": "hangs"}}
    cluster = start_cluster({"platform": "kubernetes", "podSecurity": "restricted", "nodeGroups": [group]})
    stack = new_stack(cluster)
    assert "Run `pulumi up`" in stack.cli("verify", "--context", "sandbox", check=False).stderr
    stack.up()
    flags = ["verify", "--context", "sandbox", *restricted_namespace(cluster)]

    def under_way():
        running = stack.start_cli(*flags)
        cluster.until(lambda: [pod["status"]["phase"] for pod in pods_of_the_test(cluster)] == ["Running"] * 2)
        return running

    for number in (signal.SIGINT, signal.SIGTERM):
        running = under_way()
        [command] = [child for child in psutil.Process().children() if child.cmdline()[-len(flags) :] == flags]
        os.kill(command.pid, number)
        assert running.finish().code == 128 + number
        assert leftovers(cluster) == []

    running = under_way()
    container = {"name": "job", "image": "example.com/training:1", "resources": {"limits": {resource: 4}}}
    metadata = {"name": "job", "namespace": "efa-system"}
    cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": {"containers": [container]}})
    yielded = running.finish()
    assert (yielded.code, "NotTested" in yielded.stdout, "Skipped, Busy" in yielded.stdout) == (1, True, True)
    cluster.until(lambda: cluster.api.get("Pod", "job", "efa-system")["status"]["phase"] == "Running")
    cluster.api.delete("Pod", "job", "efa-system")
    cluster.until(lambda: not cluster.api.get("Pod", "job", "efa-system"))

    under_way().kill()
    abandoned = pods_of_the_test(cluster)
    assert [pod["spec"]["preemptionPolicy"] for pod in abandoned] == ["Never", "Never"]
    for pod in abandoned:
        # The sandbox's kubelet enforces no deadline, so the test plays its passing.
        assert pod["spec"]["activeDeadlineSeconds"] < 1800
        cluster.api.patch("Pod", pod["metadata"]["name"], {"spec": {"activeDeadlineSeconds": 1}}, "checks")
        cluster.api.patch_status("Pod", pod["metadata"]["name"], {"phase": "Failed"}, "checks")
    time.sleep(1)  # The youngest pod must be older than that deadline.

    def phases_of_deleted_pods():
        return [pod["status"]["phase"] for pod in pods_of_the_test(cluster) if "deletionTimestamp" in pod["metadata"]]

    cluster.pause("kubelet")
    running = stack.start_cli(*flags, "--timeout", "1")
    # The abandoned pods, which are Failed, are deleted first.
    cluster.until(lambda: "Pending" in phases_of_deleted_pods())
    cluster.resume("kubelet")
    late = running.finish()
    assert (late.code, "PodNotStarted" in late.stdout) == (1, True), late.output
    assert leftovers(cluster) == []
