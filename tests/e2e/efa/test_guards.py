"""What stops a run before any write."""

import functools
import re
import shutil

import pytest

from sandbox import crds
from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import ALL_OFFERED, MULTI_ARCH_PLUGIN, SMALL, aws_chart_plugin, efa
from tests.e2e.support import advertised, changed, grant, marked, refused, status


def test_missing_prerequisites_are_named_together(start_cluster, new_stack):
    cluster = start_cluster(SMALL | {"nfd": "absent", "kmm": "absent"})
    stack = new_stack(cluster)
    for attempt in (stack.preview, stack.up):
        refused(
            cluster, attempt, "Node Feature Discovery: is not installed", "Kernel Module Management: is not installed"
        )


def test_what_others_own_is_left_alone(start_cluster, new_stack):
    cluster = start_cluster(SMALL | {"nfd": "installed"})
    stack = new_stack(cluster)
    crds.install(cluster.api, [crds.define("EfaDriver", "efa.fms.io/v1alpha1", namespaced=False)])
    driver = {"apiVersion": "efa.fms.io/v1alpha1", "kind": "EfaDriver", "metadata": {"name": "ocp"}}
    cluster.api.create(driver)
    refused(cluster, stack.up, "installed but not running", "NodeFeatureDiscovery", "EfaDriver ocp", "efa-stack import")
    cluster.api.delete("EfaDriver", "ocp")
    cluster.resume("nfd")

    cluster.api.create(aws_chart_plugin())
    cluster.until(lambda: cluster.api.list("Pod", "kube-system"))
    refused(cluster, stack.up, "DaemonSet kube-system/aws-efa-k8s-device-plugin", "runs on p4d-1")
    cluster.api.delete("DaemonSet", "aws-efa-k8s-device-plugin", "kube-system")

    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "efa-system"}})
    theirs = {"name": "aws-efa-kmm-dockerfile", "namespace": "efa-system"}
    cluster.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": theirs})
    refused(cluster, stack.preview, "ConfigMap efa-system/aws-efa-kmm-dockerfile: exists and is not ours")
    cluster.api.delete("ConfigMap", theirs["name"], "efa-system")

    stack.up()
    second = new_stack(cluster, efa(name="other", namespace="other"), name="second")
    refused(cluster, second.up, "already managed on this cluster by efa-stack/dev/efa")

    stack.configure(efa(name="other", namespace="other"))
    refused(cluster, stack.up, "efa.name: cannot change from aws to other", "efa.namespace: cannot change", "destroy")


def test_a_stack_stays_on_its_cluster(start_cluster, new_stack, tmp_path):
    first, second = start_cluster(SMALL), start_cluster(SMALL)
    kubeconfig = shutil.copy(first.kubeconfig, tmp_path / "config")
    config = {"kubernetes:kubeconfig": str(kubeconfig)}
    stack = new_stack(first, config)
    stack.up()

    # No kind of failed run may make the stack forget where it belongs.
    stack.configure(config | efa(nmae="aws"))
    refused(first, stack.up, "Did you mean name?")
    stack.configure(config)
    write_kubeconfig(kubeconfig, second)
    refused(second, stack.up, "context sandbox: leads to another cluster")
    run = refused(second, stack.up, "leads to another cluster")

    [new_id] = re.findall(r"set efa-stack:clusterId (\S+)", run.output)[:1]
    stack.configure(config | {"efa-stack:clusterId": new_id})
    stack.up("--refresh")
    assert advertised(second) == advertised(first) == ALL_OFFERED
    assert stack.outputs()["clusterId"] == new_id


def test_a_stack_is_tied_to_no_cluster_before_its_first_write_or_after_destroy(start_cluster, new_stack, tmp_path):
    wrong, right = start_cluster(SMALL | {"kmm": "absent"}), start_cluster(SMALL)
    kubeconfig = shutil.copy(wrong.kubeconfig, tmp_path / "config")
    stack = new_stack(right, {"kubernetes:kubeconfig": str(kubeconfig)})
    refused(wrong, stack.up, "Kernel Module Management: is not installed")

    write_kubeconfig(kubeconfig, right)
    stack.up()
    stack.destroy()
    write_kubeconfig(kubeconfig, wrong)
    refused(wrong, stack.up, "Kernel Module Management: is not installed")


@pytest.mark.parametrize("killed", [False, True])
def test_an_interrupted_first_run_is_not_continued_on_another_cluster(start_cluster, new_stack, tmp_path, killed):
    first, second = start_cluster(SMALL), start_cluster(SMALL)
    kubeconfig = shutil.copy(first.kubeconfig, tmp_path / "config")
    stack = new_stack(first, {"kubernetes:kubeconfig": str(kubeconfig)})
    first.pause("kmm")
    running = stack.start("up")
    running.wait_for("KmmNotRunning")
    if killed:
        running.kill()
        stack.pulumi("cancel", "--yes")
    else:
        running.interrupt()
        running.finish()

    write_kubeconfig(kubeconfig, second)
    for attempt in (stack.preview, stack.up, functools.partial(stack.up, "--refresh")):
        refused(second, attempt, "leads to another cluster")

    write_kubeconfig(kubeconfig, first)
    first.resume("kmm")
    stack.up()
    assert advertised(first) == ALL_OFFERED


def test_the_driver_does_not_change_under_a_job(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster, efa(driver={"installerVersion": "1.49.0"}))
    stack.up()
    job = cluster.run_job("p4d-0", "fms.io/efa", 4)["metadata"]["name"]
    holder = f"jobs/{job} on p4d-0"
    history = list(cluster.machine("p4d-0").history)
    report = status(stack)[1]["efa"]
    assert report["podsHoldingDevices"] == [holder]
    assert report["nodesBlockingDelete"] == ["p4d-0: pods hold its devices"]

    stack.configure(efa(enabled=False))
    refused(cluster, stack.up, "unloads the EFA driver on 2 nodes", holder)
    stack.configure(efa(driver={"mode": "host"}))
    refused(cluster, stack.up, "only a reboot loads the node's own")
    stack.configure(efa(driver={"installerVersion": "1.49.0"}, devicePlugin={"image": MULTI_ARCH_PLUGIN}))
    assert changed(stack.up()) == {"efa-record": "update", "efa-plugin": "update"}
    assert cluster.machine("p4d-0").history == history

    plugin = {"image": MULTI_ARCH_PLUGIN}
    stack.configure(efa(devicePlugin=plugin))
    [approval] = set(re.findall(r"reload-\w+", refused(cluster, stack.preview, "on 2 nodes", holder).output))
    stack.configure(efa(devicePlugin=plugin, driver={"allowReload": approval}))
    running = stack.start("up")
    running.wait_for("OldDriverLoaded on 1 node (p4d-0)")
    cluster.api.delete("Pod", job, "jobs")
    assert "approves it under 1 pod" in running.finish(check=True).output
    assert cluster.machine("p4d-0").driver == cluster.machine("p4d-1").driver

    cluster.run_job("p4d-1", "fms.io/efa", 1)
    stack.configure(efa(devicePlugin=plugin, driver={"installerVersion": "1.49.0", "allowReload": approval}))
    refused(cluster, stack.up, "on p4d-1")


def test_a_whole_life_under_the_shipped_roles(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster, {"efa-stack:protect": True})

    stack.env["KUBECONFIG"] = grant(cluster, "reader")
    refused(cluster, stack.preview, "list nodes", "modules.kmm.sigs.x-k8s.io in efa-system", "`efa-stack roles`")
    reader = stack.env["KUBECONFIG"] = grant(cluster, "reader", "efa-reader")
    refused(cluster, stack.up, "create, delete, patch daemonsets.apps", "bind clusterroles")
    assert stack.preview().changes.keys() == {"create"}

    deployer = stack.env["KUBECONFIG"] = grant(cluster, "deployer", "efa-deployer")
    stack.up()
    objects = marked(cluster)
    refused(cluster, stack.destroy, "efa-destroy-lock", "protect")
    assert marked(cluster) == objects

    stack.configure(efa(driver={"installerVersion": "1.50.0"}))
    stack.env["KUBECONFIG"] = reader
    assert "EFA driver on 2 nodes" in stack.preview("--refresh").output
    assert status(stack)[0] == 0
    stack.env["KUBECONFIG"] = deployer
    stack.up("--refresh")
    stack.destroy()
    assert marked(cluster) == {}


def test_a_stack_that_lost_its_state_takes_its_objects_back(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    new_stack(cluster, efa(imagePullSecrets=["old"])).up()
    objects, history = marked(cluster), list(cluster.machine("p4d-0").history)

    stack = new_stack(cluster)
    stack.up()
    assert marked(cluster) == objects
    assert cluster.machine("p4d-0").history == history
    pod = cluster.api.get("DaemonSet", "aws-efa-device-plugin", "efa-system")["spec"]["template"]["spec"]
    assert "imagePullSecrets" not in pod
