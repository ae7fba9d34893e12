"""`efa-stack verify --nccl` against the real scheduler, admission and RBAC, with a stand-in for the two pods."""

import json
import os
import signal

import psutil

from efa_stack.efa.verify import pingpong
from efa_stack.efa.verify.nccl import pods
from tests.e2e.support import advertised, causes, grant, refused

GPU = "nvidia.com/gpu"


def group(name, count=2, fault=None):
    return {
        "name": name,
        "count": count,
        "instanceType": "p5.48xlarge",
        "efa": {"device": "efa1", "count": 32},
        "pci": [{"vendor": "10de", "device": "2330", "class": "0302", "count": 8}],
        "taints": [{"key": GPU}],
        "options": {"gpu": {"hostDriver": True, "hostToolkit": True}, "nccl": fault},
    }


def test_an_all_reduce_gives_its_verdict_and_leaves_jobs_alone(start_cluster, new_stack):
    groups = [group("a", 3), group("bare", 2, "noPlugin"), group("dying", 1, "oomKilled"), group("stuck", 2, "hangs")]
    cluster = start_cluster({"nodeGroups": groups})
    gpu = {"driver": {"mode": "host"}, "containerToolkit": {"enabled": False}}
    stack = new_stack(cluster, {"efa-stack:efa": {"driver": {"mode": "host"}}, "efa-stack:gpu": gpu})
    stack.up()
    cluster.until(lambda: len(advertised(cluster)) == len(advertised(cluster, GPU)) == 8)
    metadata = {"name": "checks", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    cluster.until(lambda: cluster.api.get("ServiceAccount", "default", "checks"))
    job = cluster.run_job("a-0", GPU)["metadata"]
    tester = grant(cluster, "deployer", "efa-reader", "gpu-reader")
    command = ["verify", "--nccl", "--context", "sandbox", "--namespace", "checks", "--kubeconfig", tester]

    def our_pods():
        return cluster.api.list("Pod", selector=pingpong.RUN_LABEL)

    def finished(running):
        run = running.finish()
        assert (our_pods(), cluster.api.get("PriorityClass", pingpong.PRIORITY_CLASS)) == ([], None)
        return run

    def verify(*flags):
        return finished(stack.start_cli(*command, *flags))

    def under_way():
        running = stack.start_cli(*command, "--node", "stuck-0", "--node", "stuck-1")
        cluster.until(lambda: [pods.PEER in pod["metadata"]["annotations"] for pod in our_pods()] == [True] * 2)
        return running

    refused(cluster, lambda check: stack.cli(*command, "--all", "--cordon", check=check), "--all:", "--cordon:")
    refused(cluster, lambda check: stack.cli(*command, check=check), "patch pods in checks", "get pods/log in checks")
    grant(cluster, "deployer", "efa-verify-nccl")

    passed = verify("--json", "--min-bandwidth", "400000")
    report = json.loads(passed.stdout)
    assert (passed.code, report["status"], report["nodes"]) == (0, "Passed", {"efa": 8, "passed": 2})
    assert [(log["node"], log["efaDevices"]) for log in report["allReduce"].pop("logs")] == [("a-1", 32), ("a-2", 32)]
    assert report["allReduce"] == {
        "launcher": "a-1",
        "worker": "a-2",
        "zone": "us-east-2a",
        "gpus": 16,
        "bytes": 2**30,
        "busGigabytesPerSecond": 436.36,
        "transport": "EFA",
        "gpuDirect": "On",
    }
    assert causes({"problems": report["skipped"]}) == {"Busy": ["a-0"]}

    on_tcp = verify("--node", "bare-0", "--node", "bare-1")
    assert on_tcp.code == 1
    assert "Bus bandwidth  2.91 GB/s at 1024 MiB\nTransport      TCP\nGPUDirect      Off\n" in on_tcp.stdout
    assert "PluginMissing on 2 nodes (bare-0, bare-1)" in on_tcp.stdout

    killed = verify("--json", "--node", "a-1", "--node", "dying-0")
    assert (killed.code, causes(json.loads(killed.stdout))) == (1, {"PodStopped": ["dying-0"]})

    running = under_way()
    assert {pod["metadata"]["annotations"]["openshift.io/scc"] for pod in our_pods()} == {"restricted-v2"}
    [process] = [child for child in psutil.Process().children() if "--nccl" in child.cmdline()]
    os.kill(process.pid, signal.SIGINT)
    assert finished(running).code == 130

    running = under_way()
    container = {"name": "job", "image": "example.com/training:1", "resources": {"limits": {GPU: 1}}}
    where = {"nodeSelector": {"kubernetes.io/hostname": "stuck-1"}, "tolerations": [{"operator": "Exists"}]}
    metadata = {"name": "urgent", "namespace": "jobs"}
    spec = {"containers": [container], **where}
    cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    yielded = finished(running)
    assert yielded.code == 1
    assert yielded.stdout.startswith("NotTested")
    assert "Skipped, Busy on 1 node (stuck-1)" in yielded.stdout
    cluster.until(lambda: cluster.api.get("Pod", "urgent", "jobs")["status"]["phase"] == "Running")
    assert cluster.api.get("Pod", job["name"], "jobs")["status"]["phase"] == "Running"
