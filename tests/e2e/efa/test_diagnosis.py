"""A red run says why, and the run after the remedy is green. The unit tests have every cause."""

import json
import re
import shlex
import subprocess

from tests.e2e.efa.clusters import ALL_OFFERED, EL10, MULTI_ARCH_PLUGIN, P4D, SMALL, aws_chart_plugin, efa, plugin_pods
from tests.e2e.support import advertised, causes, changed, failed, refused, status


def node(name, device="efa1", **more):
    return {"name": name, "efa": {"device": device, "count": more.pop("attached", 1)}, **more}


def test_each_broken_node_is_named_with_its_first_broken_link(start_cluster, new_stack):
    groups = [
        {"name": "worker"},
        P4D,
        node("one-of-32", instanceType="p5.48xlarge", zone="us-east-2b"),
        {"name": "none", "instanceType": "p5.48xlarge"},
        node("dead", faults=["notReady"]),
        node("unscanned", instanceType="p5.48xlarge", faults=["noNfdWorker"]),
        node("tainted", taints=[{"key": "dedicated", "value": "x", "effect": "NoSchedule"}]),
        node("no-toolkit", faults=["noDriverToolkit"], **EL10),
        node("new-device", device="efa4"),
        node("arm", arch="arm64"),
        node("b200", attached=8, otherUverbs=2, instanceType="p6-b200.48xlarge"),
        node("modprobe", faults=["driverLoadFails"]),
    ]
    cluster = start_cluster({"nodeGroups": groups})
    settings = {"tolerations": [], "driver": {"installerVersion": "1.49.0"}}
    # Unless the wait can spare the node whose device the driver does not know, no Module is written.
    stack = new_stack(cluster, efa(**settings, wait={"minReadyPercent": 80}))
    assert "waiting cannot help" in failed(stack, "efa", "DriverTooOld").output

    cluster.until(lambda: "p4d-1" in advertised(cluster))
    cluster.api.create(aws_chart_plugin())
    expected = {
        "FewerAttached": ["one-of-32-0"],
        "NoEfaAttached": ["none-0"],
        "SplitZones": [],
        "NodeNotReady": ["dead-0"],
        "NfdWorkerAbsent": ["unscanned-0"],
        "UntoleratedTaint": ["tainted-0"],
        "NoDriverToolkit": ["no-toolkit-0"],
        "DriverTooOld": ["new-device-0"],
        "NoImageForArchitecture": ["arm-0"],
        "TooManyAdvertised": ["b200-0"],
        "DriverLoadFailed": ["modprobe-0"],
        "SecondPlugin": ["p4d-1"],
    }
    cluster.until(lambda: cluster.api.list("Pod", "kube-system") and len(advertised(cluster)) == 4)
    cluster.settle()
    code, report = status(stack)
    assert (code, causes(report["efa"])) == (1, expected)
    table = stack.cli("status", "--context", "sandbox", check=False).stdout
    assert re.search(r"b200-0 +p6-b200.48xlarge .* 8 +10 +TooManyAdvertised", table)
    assert "1 of 32" in table and "Machine API" in table

    stack.configure(efa(**settings, wait={"minReadyPercent": 20}))
    assert "warning: efa is Ready: 2 of 11 EFA nodes ready" in stack.up().output


def test_a_failed_build_and_then_a_fix(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster, efa(driver={"installerVersion": "1.49.0"}))
    stack.up()
    old_driver = cluster.machine("p4d-0").driver

    cluster.set_builds(fail=True)
    stack.configure(efa())
    assert "driver.buildAttempt" in failed(stack, "efa", "BuildFailed").output
    assert cluster.machine("p4d-0").driver == old_driver

    cluster.set_builds(fail=False)
    stack.configure(efa(driver={"buildAttempt": 1}))
    stack.pulumi("up", "--yes")
    assert cluster.machine("p4d-0").driver == cluster.builds[-1].image == cluster.builds[-2].image != old_driver


def test_the_printed_command_clears_a_failed_build_on_kmm_2_4(start_cluster, new_stack):
    cluster = start_cluster(SMALL | {"kmm": "2.4", "builds": {"failWhen": ["1.50.0"]}})
    stack = new_stack(cluster, efa(driver={"installerVersion": "1.50.0"}))
    command = re.search(r"`(kubectl [^`]* delete [^`]*)`", failed(stack, "efa", "BuildFailed").output)[1]

    stack.configure(efa(wait={"readySeconds": 0}))
    stack.up()
    assert stack.outputs()["efa"]["status"] == "Pending"
    watch = ("status", "--context", "sandbox", "--watch", "--json")
    assert "(BuildFailed): waiting cannot help" in stack.cli(*watch, check=False).stderr
    subprocess.run(shlex.split(command), env=stack.env, check=True, timeout=60)
    assert json.loads(stack.cli(*watch).stdout.splitlines()[-1])["efa"]["status"] == "Ready"
    assert advertised(cluster) == ALL_OFFERED


def test_a_plugin_that_does_not_run_is_no_green(start_cluster, new_stack):
    cluster = start_cluster(
        SMALL | {"podSecurity": "baseline", "images": {".dkr.ecr.": "private", "example.com": "crashes"}}
    )
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "efa-system"}})
    host = {"driver": {"mode": "host"}}
    stack = new_stack(cluster, efa(**host, wait={"readySeconds": 3}))
    label = re.search(r"`(kubectl label [^`]*)`", failed(stack, "efa", "PodSecurityRefused").output)[1]
    subprocess.run(shlex.split(label), env=stack.env, check=True, timeout=60)
    stack.configure(efa(**host))
    stack.up()

    def shows(words, **plugin):
        stack.configure(efa(**host, devicePlugin=plugin | {"maxUnavailable": "100%"}))
        running = stack.start("up")
        running.wait_for(words)
        running.interrupt()
        assert running.finish().code != 0
        return status(stack)[1]["efa"]["problems"][0]

    assert "ECR needs a login" in shows("ImagePullFailed on 2 nodes", flavor="aws")["remedy"]
    assert "logs" in shows("CrashLoop on 2 nodes", image=MULTI_ARCH_PLUGIN)["remedy"]


def test_a_survey_that_fails_replaces_an_old_ready(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster, efa(wait={"discoverySeconds": 60}))
    stack.up()
    cluster.pause("nfd")
    cluster.api.patch(
        "Node", "worker-0", {"metadata": {"labels": {"feature.node.kubernetes.io/fms.io.efa.scan": None}}}
    )
    stack.configure(efa(wait={"discoverySeconds": 1}))
    assert failed(stack, "efa", "NotScanned").steps == []
    assert stack.outputs()["efa"]["resourceName"] == "fms.io/efa"
    assert advertised(cluster) == ALL_OFFERED


def test_a_new_kernel_and_edits_by_hand_are_named_and_their_remedies_work(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster, efa(driver={"futureKernels": False}))
    stack.up()

    def remedy_once_shown(cause, *nodes):
        def shown():
            code, report = status(stack)
            return (code, causes(report["efa"])) == (1, {cause: list(nodes)}) and report["efa"]["problems"][0]

        return cluster.until(shown)["remedy"]

    [new] = cluster.add_nodes(P4D | {"name": "new", "count": 1, **EL10})
    assert "`pulumi up`" in remedy_once_shown("NoKernelMapping", new)
    assert changed(stack.up()) == {"efa-module": "update"}
    assert advertised(cluster) == ALL_OFFERED | {new: 4}

    # KMM's label outlives the reboot, and the in-tree driver has bound the devices.
    cluster.pause("kmm")
    cluster.reboot("p4d-0")
    cluster.settle()
    assert (cluster.machine("p4d-0").driver, "p4d-0" in advertised(cluster)) == ("in-tree", False)
    cluster.resume("kmm")
    cluster.until(lambda: "p4d-0" in advertised(cluster))

    cluster.api.patch("SecurityContextConstraints", "aws-efa-device-plugin", {"allowPrivilegedContainer": False})
    cluster.settle()
    before = plugin_pods(cluster)
    cluster.api.delete("Pod", before.pop(new), "efa-system")
    assert "`pulumi up --refresh`" in remedy_once_shown("SccRefused", new)
    assert changed(stack.up("--refresh"))["efa-scc"] == "update"
    assert advertised(cluster) == ALL_OFFERED | {new: 4}
    # A refresh also updates a DaemonSet that lacks a pod, which must restart no other.
    assert before.items() < plugin_pods(cluster).items()


def test_what_others_run_on_eks_is_left_alone_and_still_looked_at(start_cluster, new_stack):
    auto = P4D | {"name": "auto", "count": 1, "labels": {"eks.amazonaws.com/compute-type": "auto"}}
    options = {"nfd": {"labelSources": ["pci", "system"]}}
    cluster = start_cluster({"platform": "kubernetes", "nodeGroups": [P4D, auto], "options": options})
    stack = new_stack(cluster)

    device = {"name": "efa", "attributes": {"dra.net/pciDevice": {"string": "Elastic Fabric Adapter (EFA)"}}}
    pool = {"name": "p4d-1", "generation": 1, "resourceSliceCount": 1}
    published = {"driver": "dra.net", "nodeName": "p4d-1", "pool": pool, "devices": [device]}
    resource_slice = {"apiVersion": "resource.k8s.io/v1", "kind": "ResourceSlice", "metadata": {"name": "p4d-1"}}
    cluster.api.create(resource_slice | {"spec": published})
    refused(cluster, stack.up, "DRA driver dra.net", "runs on p4d-1")
    cluster.api.delete("ResourceSlice", "p4d-1")

    running = stack.start("up")
    running.wait_for("AutoModeNotAdvertised on 1 node (auto-0)")
    built_in = {"vpc.amazonaws.com/efa": "4"}
    cluster.api.patch_status("Node", "auto-0", {"capacity": built_in, "allocatable": built_in})
    assert "Found 2 nodes that can have EFA (2 p4d.24xlarge)" in running.finish(check=True).output
    outputs = stack.outputs()["efa"]
    assert (outputs["status"], outputs["nodes"]) == ("Ready", {"efa": 3, "ready": 3})
    assert plugin_pods(cluster).keys() == ALL_OFFERED.keys()

    edit = "kubectl -n efa-system set image daemonset/aws-efa-device-plugin *=example.com/aws-efa-k8s-device-plugin:1"
    subprocess.run(shlex.split(edit), env=stack.env, check=True, timeout=60)
    code, report = status(stack)
    assert (code, causes(report["efa"])["ImageEdited"]) == (1, [*ALL_OFFERED])
    assert changed(stack.up("--refresh"))["efa-plugin"] == "update"
