"""Interrupted runs and a misbehaving API server. Nothing is wrongly deleted, and the next run converges."""

import json
import os
import sys

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import ALL_OFFERED, P4D, SMALL, efa
from tests.e2e.support import advertised, causes, marked, refused, status


def ours(request):
    return request.user_agent == "efa-stack"


def lists_efa_nodes(request):
    return ours(request) and request.path.startswith("/api/v1/nodes") and "present%3Dtrue" in request.path


def reads_the_module(request):
    return ours(request) and "/modules" in request.path


def test_ctrl_c_and_kill_during_each_wait(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster)
    cluster.until(
        lambda: len(cluster.api.list("Node", selector="feature.node.kubernetes.io/kernel-version.major")) == 3
    )
    cluster.pause("nfd")
    cluster.pause("kmm")

    for stand_in, progress in [("nfd", "NotScanned"), ("kmm", "KmmNotRunning")]:
        running = stack.start("up")
        running.wait_for(progress)
        running.interrupt()
        interrupted = running.finish()
        assert interrupted.code != 0 and "Traceback" not in interrupted.output, interrupted.output

        running = stack.start("up")
        running.wait_for(progress)
        running.kill()
        stack.pulumi("cancel", "--yes")
        cluster.resume(stand_in)

    objects = marked(cluster)
    assert stack.up().steps == []
    assert marked(cluster) == objects
    assert advertised(cluster) == ALL_OFFERED


def test_an_api_server_that_misbehaves(start_cluster, new_stack, proxy_for, tmp_path):
    cluster = start_cluster(SMALL)
    proxy = proxy_for(cluster)
    stack = new_stack(
        cluster, {"kubernetes:kubeconfig": str(write_kubeconfig(tmp_path / "config", cluster, server=proxy.url))}
    )

    cluster.pause("kmm")
    running = stack.start("up")
    running.wait_for("KmmNotRunning")
    cluster.until(lambda: any(lists_efa_nodes(request) and request.is_watch for request in proxy.requests))
    faults = [
        proxy.fail(lists_efa_nodes, 429, retry_after=1),
        proxy.fail(lists_efa_nodes, 429),
        proxy.fail(lists_efa_nodes, 410),
        proxy.fail(lists_efa_nodes, 500, times=6),
    ]
    proxy.cut_watches(lists_efa_nodes)
    running.wait_for("HTTP 500")
    cluster.until(lambda: all(fault.hits == fault.times for fault in faults))
    proxy.hang(lambda request: reads_the_module(request) and not request.is_watch)
    proxy.cut_watches(reads_the_module)
    running.wait_for("timed out")
    cluster.restart_apiserver()
    cluster.resume("kmm")
    running.finish(check=True)
    objects = marked(cluster)
    assert advertised(cluster) == ALL_OFFERED

    proxy.fail(lists_efa_nodes, 500, times=None)
    refused(cluster, stack.up, "does not answer: HTTP 500")
    proxy.heal()
    proxy.hang(ours, times=None)
    refused(cluster, stack.preview, "does not answer", "timed out")
    proxy.heal()

    cluster.pause("kmm")
    cluster.add_nodes(P4D | {"name": "late", "count": 1})
    cluster.until(lambda: cluster.api.list("Node", selector="feature.node.kubernetes.io/fms.io.efa.present")[2:])
    running = stack.start("up")
    running.wait_for("2 of 3 EFA nodes ready")
    proxy.fail(ours, 401, times=None)
    proxy.cut_watches(ours)
    expired = running.finish()
    assert expired.code != 0 and "log in again" in expired.output and "Traceback" not in expired.output
    assert stack.outputs()["efa"]["status"] == "Pending"
    proxy.heal()
    cluster.resume("kmm")

    assert stack.up().steps == []
    assert marked(cluster) == objects


def test_a_list_that_expires_between_pages_starts_again(start_cluster, new_stack, proxy_for, tmp_path):
    cluster = start_cluster({"nodeGroups": [P4D, {"name": "dead", "faults": ["notReady"]}]})
    proxy = proxy_for(cluster)
    stack = new_stack(cluster, efa(driver={"installerVersion": "1.50.0"}))
    stack.up()
    job = cluster.run_job("p4d-0", "fms.io/efa", 1)["metadata"]["name"]
    # Pods that sort before the job, on a node that never starts them, push it to the second page.
    spec = {"nodeName": "dead-0", "containers": [{"name": "idle", "image": "idle"}]}
    for number in range(500):
        cluster.api.create(
            {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": f"a{number}", "namespace": "jobs"}, "spec": spec}
        )

    stack.configure({"kubernetes:kubeconfig": str(write_kubeconfig(tmp_path / "config", cluster, server=proxy.url))})
    second_page = [
        proxy.fail(lambda request: "/pods?" in request.path and "continue=" in request.path, code)
        for code in (410, 500, 429)
    ]
    refused(cluster, stack.up, f"held by 1 pod: jobs/{job}")
    assert [fault.hits for fault in second_page] == [1, 1, 1]


def test_credentials_as_people_have_them(start_cluster, new_stack, tmp_path):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster)

    stack.env["KUBECONFIG"] = str(write_kubeconfig(tmp_path / "expired", cluster, token="expired"))
    refused(cluster, stack.up, "does not accept its credentials", "log in again")
    failing = [sys.executable, "-c", "raise SystemExit('the SSO session has expired')"]
    stack.env["KUBECONFIG"] = str(write_kubeconfig(tmp_path / "failing", cluster, exec_plugin=failing))
    refused(cluster, stack.up, "credential plugin failed", "the SSO session has expired")

    # The first file's current context is a decoy, which neither client may follow.
    credential = {
        "apiVersion": "client.authentication.k8s.io/v1",
        "kind": "ExecCredential",
        "status": {"token": cluster.token},
    }
    files = [
        write_kubeconfig(tmp_path / "first", cluster, token="wrong", context="decoy"),
        write_kubeconfig(tmp_path / "second", cluster, exec_plugin=["echo", json.dumps(credential)]),
        write_kubeconfig(tmp_path / "third", cluster, token="wrong"),
    ]
    stack.env["KUBECONFIG"] = os.pathsep.join(map(str, files))
    stack.up()
    assert advertised(cluster) == ALL_OFFERED
    assert str(tmp_path) not in json.dumps(stack.resources())


def test_nfd_upgrades_under_a_stack_and_kmm_is_down_at_its_destroy(start_cluster, new_stack):
    cluster = start_cluster(SMALL | {"version": "4.18"})
    stack = new_stack(cluster)
    stack.up()
    objects, history = marked(cluster), list(cluster.machine("p4d-0").history)

    cluster.upgrade_nfd()
    cluster.until(lambda: cluster.api.get("NodeFeatureRule.nfd.k8s-sigs.io", "aws", "efa-system"))
    assert stack.up("--refresh").steps == []
    assert objects.items() <= marked(cluster).items()
    # KMM unloads the driver from a node that loses its label for a moment.
    assert cluster.machine("p4d-0").history == history

    cluster.pause("kmm")
    running = stack.start("destroy")
    cluster.until(lambda: "deletionTimestamp" in cluster.api.get("Module", "aws-efa", "efa-system")["metadata"])
    report = status(stack)[1]["efa"]
    assert "ModuleDeleting" in causes(report)
    assert report["nodesBlockingDelete"] == [f"p4d-{number}: KMM has not unloaded the driver" for number in (0, 1)]
    running.interrupt()
    assert running.finish().code != 0
    assert {"ServiceAccount aws-efa-loader", "RoleBinding aws-efa-loader-privileged"} <= marked(cluster).keys()
    refused(cluster, stack.up, "Module efa-system/aws-efa: is being deleted")

    cluster.resume("kmm")
    stack.destroy()
    assert marked(cluster) == {}
    assert cluster.machine("p4d-0").driver is None
