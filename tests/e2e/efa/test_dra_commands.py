"""The commands on a cluster with a pool on DRA beside nodes with a plugin. The real scheduler allocates the claims."""

import json
import os
import signal
import tarfile

import psutil

from efa_stack.efa.verify import pingpong
from tests.e2e.support import advertised, causes, grant, refused

CLASS, PLUGIN, GPU = "efa.networking.k8s.aws", "vpc.amazonaws.com/efa", "nvidia.com/gpu"
P5 = {
    "instanceType": "p5.48xlarge",
    "efa": {"device": "efa1", "count": 32},
    "pci": [{"vendor": "10de", "device": "2330", "class": "0302", "count": 8}],
}
GPUS = {"gpu": {"hostDriver": True, "hostToolkit": True}}


def waiting_pod(cluster, name, *requests, constraints=()):
    named = [{"name": f"r{number}", "exactly": exactly} for number, exactly in enumerate(requests)]
    metadata = {"name": name, "namespace": "jobs"}
    spec = {"devices": {"requests": named, "constraints": list(constraints)}}
    if requests:
        claim = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceClaim", "metadata": metadata, "spec": spec}
        cluster.api.create(claim)
    container = {"name": "main", "image": "example.com/training:1", "resources": {"claims": [{"name": "efa"}]}}
    spec = {
        "nodeSelector": {"kubernetes.io/hostname": "dra-0"},
        "resourceClaims": [{"name": "efa", "resourceClaimName": name}],
        "containers": [container],
    }
    cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    if requests:
        cluster.until(lambda: cluster.api.get("Pod", name, "jobs")["status"].get("conditions"))


def test_the_commands_see_claims_and_leave_their_holders_alone(start_cluster, new_stack, tmp_path):
    groups = [
        {"name": "dra", "count": 3, **P5, "options": GPUS},
        {"name": "plugin", "count": 2, **P5, "options": GPUS},
        {"name": "dead", **P5, "options": GPUS | {"pingpong": "deadDevice"}},
    ]
    cluster = start_cluster({"platform": "kubernetes", "nodeGroups": groups})
    pool = {"name": "dra", "nodes": ["dra-0", "dra-1", "dra-2", "dead-0"], "devicePlugin": {"flavor": "dra"}}
    gpu = {"driver": {"mode": "host"}, "containerToolkit": {"enabled": False}}
    stack = new_stack(cluster, {"efa-stack:efa": {"pools": [pool]}, "efa-stack:gpu": gpu})
    stack.up()
    cluster.until(lambda: len(advertised(cluster, GPU)) == 6)
    assert sorted(advertised(cluster, PLUGIN)) == ["plugin-0", "plugin-1"]
    job = cluster.run_claim_job("dra-0", 30)["metadata"]
    user = (
        "--context",
        "sandbox",
        "--kubeconfig",
        grant(cluster, "deployer", "efa-reader", "efa-dra-reader", "gpu-reader", "efa-doctor"),
    )

    def ask(*words):
        run = stack.cli(*words, "--json", *user, check=False)
        assert run.stdout, run.output
        return run.code, json.loads(run.stdout)

    def findings(name):
        return {finding["cause"]: finding["detail"] for finding in ask("explain", f"jobs/{name}")[1]["findings"]}

    def of_the_test(kind):
        return cluster.api.list(kind, selector=pingpong.RUN_LABEL)

    code, checkup = ask("doctor")
    assert (code, checkup["unread"]) == (0, [])
    assert {(node["offered"], node["plugin"]) for node in checkup["nodes"]} == {
        (32, "efa-stack"),
        (32, "efa-stack, DRA"),
    }

    aligned = [{"matchAttribute": "resource.kubernetes.io/pcieRoot"}]
    waiting_pod(cluster, "held", {"deviceClassName": CLASS, "count": 4})
    waiting_pod(cluster, "large", {"deviceClassName": CLASS, "count": 32}, {"deviceClassName": CLASS, "count": 8})
    waiting_pod(cluster, "all", {"deviceClassName": CLASS, "allocationMode": "All"}, constraints=aligned)
    waiting_pod(cluster, "unclassed", {"deviceClassName": "efa"})
    waiting_pod(cluster, "unclaimed")
    assert f"at most 2 free: jobs/{job['name']} holds 30" in findings("held")["AllHeld"]
    assert [list(findings(name)) for name in ("large", "all", "unclassed", "unclaimed")] == [
        ["ClaimTooLarge"],
        ["ConstraintUnmet"],
        ["DeviceClassMissing"],
        ["ClaimMissing"],
    ]
    assert findings(job["name"])["PartOfDevices"] == f"it holds 30 of its node's 32 {CLASS}"

    grant(cluster, "deployer", "bundle")
    assert ask("bundle", "--output", str(tmp_path / "case.tar.gz"))[0] == 0
    with tarfile.open(tmp_path / "case.tar.gz") as packed:
        kinds = [name.split("/")[2].partition(".")[0] for name in packed.getnames() if "/objects/" in name]
    assert [kinds.count(kind) for kind in ("ResourceSlice", "DeviceClass", "ResourceClaim")] == [4, 1, 4]

    grant(cluster, "deployer", "efa-verify-nccl", "efa-rollout")
    role = cluster.api.get("ClusterRole", "efa-stack-efa-verify-nccl")
    without_dra = [rule for rule in role["rules"] if rule["apiGroups"] != ["resource.k8s.io"]]
    cluster.api.patch("ClusterRole", "efa-stack-efa-verify-nccl", {"rules": without_dra})
    refused(cluster, lambda check: stack.cli("verify", *user, check=check), "create, delete resourceclaims")
    grant(cluster, "deployer", "efa-verify")

    code, report = ask("verify", "--all", "--all-devices", "--cordon", "--max-cordoned", "1")
    assert (code, causes(report), report["nodes"]) == (1, {"DeviceFailed": ["dead-0"]}, {"efa": 6, "passed": 4})
    assert causes({"problems": report["skipped"]}) == {"Busy": ["dra-0"]}
    assert cluster.api.get("Node", "dead-0")["spec"]["unschedulable"]

    code, report = ask("verify", "--nccl", "--node", "dra-1", "--node", "plugin-0")
    assert (code, report["problems"]) == (0, [])
    assert [log["efaDevices"] for log in report["allReduce"]["logs"]] == [32, 32]
    assert of_the_test("Pod") == of_the_test("ResourceClaim") == []

    flags = ["verify", "--node", "dead-0", "--node", "dra-1", "--all-devices", *user]
    running = stack.start_cli(*flags)
    cluster.until(lambda: any(claim["status"].get("allocation") for claim in of_the_test("ResourceClaim")))
    [command] = [child for child in psutil.Process().children() if child.cmdline()[-len(flags) :] == flags]
    os.kill(command.pid, signal.SIGINT)
    assert running.finish().code == 128 + signal.SIGINT
    assert of_the_test("Pod") == of_the_test("ResourceClaim") == []

    still = cluster.api.get("Pod", job["name"], "jobs")
    assert (still["metadata"]["uid"], still["status"]["phase"]) == (job["uid"], "Running")
