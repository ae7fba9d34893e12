"""From a broken node to a support case: `status --node`, the quoted log and `bundle`, on a real API server."""

import json
import re
import tarfile

from tests.e2e.efa.clusters import P4D, efa
from tests.e2e.support import failed, grant, status

PROXY = "http://builder:CANARY-proxy@proxy.example.com:3128"
MIRROR = "https://mirror.example.com/CANARY-token/aws-efa-installer.tar.gz"
BAD = {"name": "bad", "count": 2, "efa": {"device": "efa0", "count": 4}, "faults": ["driverLoadFails"]}


def plant_canaries(cluster):
    def create(api_version, kind, name, **fields):
        metadata = {"name": name, "namespace": "efa-system"}
        return cluster.api.create({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields})

    create("v1", "Secret", "login", stringData={"password": "CANARY-secret"})
    create("v1", "ConfigMap", "theirs", data={"name": "CANARY-config"})
    container = {"name": "job", "image": "job:1", "args": ["CANARY-arg"], "env": [{"name": "A", "value": "CANARY-env"}]}
    job = create("v1", "Pod", "job", spec={"nodeName": "p4d-0", "containers": [container]})
    cluster.set_log("efa-system", "job", "job", "CANARY-job-log\n")
    cluster.world.event(job, "Failed", "CANARY-job-event")
    loader = {
        "modprobe": {"moduleName": "theirs", "parameters": ["CANARY-parameter"]},
        "kernelMappings": [{"regexp": ".*", "containerImage": "example.com/CANARY-module:1"}],
    }
    cluster.push_image("example.com/CANARY-module:1")
    spec = {
        "selector": {"kubernetes.io/hostname": "p4d-0"},
        "moduleLoader": {"serviceAccountName": "aws-efa-loader", "container": loader},
    }
    create("kmm.sigs.x-k8s.io/v1beta1", "Module", "theirs", spec=spec)
    cluster.until(lambda: "CANARY-module" in json.dumps(cluster.api.get("NodeModulesConfig", "p4d-0")))

    ours = cluster.api.get("Module", "aws-efa", "efa-system")["spec"]
    for mapping in ours["moduleLoader"]["container"]["kernelMappings"]:
        mapping["build"]["buildArgs"].append({"name": "HTTPS_PROXY", "value": PROXY})
    cluster.api.patch("Module", "aws-efa", {"spec": ours}, "efa-system")
    notes = {"kubectl.kubernetes.io/last-applied-configuration": '{"env": "CANARY-applied"}', "note": "CANARY-note"}
    cluster.api.patch("Node", "bad-0", {"metadata": {"annotations": notes}})
    cluster.api.patch("DaemonSet", "aws-efa-device-plugin", {"metadata": {"annotations": notes}}, "efa-system")
    [plugin] = [
        pod for pod in cluster.api.list("Pod", "efa-system", "efa-stack/pod") if pod["spec"]["nodeName"] == "p4d-0"
    ]
    log = f"plugin started\x1b[2J\nvia {PROXY}\nthe login CANARY-proxy was refused\n"
    log += f"Authorization: Bearer {cluster.token}\n"
    cluster.set_log("efa-system", plugin["metadata"]["name"], plugin["spec"]["containers"][0]["name"], log)
    cluster.world.event(plugin, "Failed", "GET https://example.com/CANARY-path/x?X-Amz-Signature=CANARY-query failed")


def unpacked(path):
    with tarfile.open(path) as archive:
        return {
            member.name.removeprefix("efa-stack-bundle/"): archive.extractfile(member).read().decode()
            for member in archive
        }


def log_reads(cluster):
    return [request for request in cluster.requests if "/log?" in request.uri]


def test_a_node_whose_modprobe_fails_is_explained_and_bundled(start_cluster, new_stack, tmp_path):
    cluster = start_cluster({"nodeGroups": [{"name": "worker"}, P4D | {"count": 1}, BAD]})
    stack = new_stack(cluster, efa(driver={"installerUrl": MIRROR}, wait={"minReadyPercent": 30}))
    stack.up()
    job = cluster.run_job("p4d-0", "fms.io/efa")

    def cli(*words, kubeconfig=cluster.kubeconfig):
        return stack.cli(*words, "--context", "sandbox", "--kubeconfig", str(kubeconfig), check=False)

    assert log_reads(cluster) == []
    code, report = status(stack)
    [failure] = [problem for problem in report["efa"]["problems"] if problem["cause"] == "DriverLoadFailed"]
    assert (code, failure["nodes"], len(log_reads(cluster))) == (0, ["bad-0", "bad-1"], 1)
    assert "could not insert 'efa'" in failure["log"]["lines"][-2]

    broken, working = cli("status", "--node", "bad-1"), cli("status", "--node", "p4d-0")
    assert (broken.code, working.code) == (1, 0)
    assert re.search(r"image +good .*\n +driver +broken +DriverLoadFailed.*\n +plugin +not reached", broken.stdout)
    assert "kmm-worker-bad-1-aws-efa" in broken.stdout and "Unknown symbol" in broken.stdout
    assert f"jobs/{job['metadata']['name']} on p4d-0" in working.stdout
    unknown = cli("status", "--node", "bad,1")
    assert unknown.code == 2 and "The nearest names are bad-1" in unknown.stderr

    plant_canaries(cluster)
    reader = grant(cluster, "reader", "efa-reader")
    limited = cli("bundle", "--output", str(tmp_path / "limited.tar.gz"), kubeconfig=reader)
    assert limited.code == 0 and "may not list them)\n    deployments.apps" in limited.stdout
    assert "was not read: this user may not get pods/log" in unpacked(tmp_path / "limited.tar.gz")["status.txt"]

    grant(cluster, "reader", "bundle", "logs")
    before = len(cluster.requests)
    whole = cli("bundle", "--output", str(tmp_path / "case.tar.gz"), "--json", kubeconfig=reader)
    files = unpacked(tmp_path / "case.tar.gz")
    assert (whole.code, json.loads(whole.stdout)["unread"]) == (0, [])
    assert not [request for request in cluster.requests[before:] if request.is_write or request.resource == "secrets"]
    leaks = ("CANARY", "managedFields", "\x1b", *map(cluster.token_for, ("admin", "reader")))
    assert [(name, leak) for name, content in files.items() for leak in leaks if leak in name + content] == []
    assert "Unknown symbol" in files["logs/efa-system/kmm-worker-bad-0-aws-efa/worker.log"]
    assert "via http://[hidden]@proxy.example.com:3128" in "".join(files.values())
    assert "https://example.com/[hidden] failed" in files["events/efa-system.yaml"]
    assert "HTTPS_PROXY" in files["objects/Module.kmm.sigs.x-k8s.io/efa-system/aws-efa.yaml"]
    assert "aws-efa" in files["objects/NodeModulesConfig.kmm.sigs.x-k8s.io/p4d-0.yaml"]
    assert "objects/Deployment.apps/openshift-kmm/kmm-operator-controller.yaml" in files
    assert {name for name in files if name.startswith("nodes/")} == {
        f"nodes/{n}.txt" for n in ("bad-0", "bad-1", "p4d-0")
    }


def test_the_log_of_a_failed_build_is_quoted(start_cluster, new_stack):
    groups = [P4D | {"count": 1}]
    cluster = start_cluster({"platform": "kubernetes", "kmm": "2.7", "builds": {"fail": True}, "nodeGroups": groups})
    driver = {"mode": "build", "image": "example.com/efa", "builderImage": "example.com/builder:1"}
    stack = new_stack(cluster, efa(driver=driver))
    failed(stack, "efa", "BuildFailed")
    assert log_reads(cluster) == []
    shown = stack.cli("status", "--context", "sandbox", "--node", "p4d-0", check=False)
    assert shown.code == 1 and re.search(r"image +broken +BuildFailed", shown.stdout)
    assert "    | INFO[0012] RUN make\n    | make: *** " in shown.stdout
