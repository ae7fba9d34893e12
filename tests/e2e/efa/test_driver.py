"""KMM's flaws from a run's side: what is refused, what is named, and that each printed command cures what it says."""

import json
import re
import shlex
import subprocess

from tests.e2e.efa import old_operator
from tests.e2e.efa.clusters import MULTI_ARCH_PLUGIN, efa
from tests.e2e.efa.test_migration import hand_over
from tests.e2e.support import advertised, failed, refused, status

NAMESPACE = "efa-system"
NO_WAIT = {"readySeconds": 0}
PULL_POLICY = {"spec": {"moduleLoader": {"container": {"imagePullPolicy": "IfNotPresent"}}}}
WORKER = {"name": "worker"}
P5 = {"name": "p5", "efa": {"device": "efa1", "count": 32}}


def named(cluster, stack, cause):
    """Wait until `efa-stack status` is red for this cause, and return the problem."""

    def problem():
        code, report = status(stack)
        matches = [problem for problem in report["efa"]["problems"] if problem["cause"] == cause]
        return code == 1 and matches and matches[0]

    return cluster.until(problem)


def paste(stack, problem, verb):
    [command] = [command for command in re.findall(r"`(kubectl [^`]*)`", problem["remedy"]) if f" {verb} " in command]
    subprocess.run(shlex.split(command), env=stack.env, check=True, timeout=60)


def until_ready(cluster, stack):
    cluster.until(lambda: status(stack)[0] == 0)


def end(cluster, job):
    cluster.api.delete("Pod", job["metadata"]["name"], "jobs")
    cluster.until(lambda: not cluster.api.list("Pod", "jobs"))


def test_an_installer_too_old_for_a_device_narrowed_tolerations_and_an_edit_by_hand(start_cluster, new_stack):
    cluster = start_cluster({"nodeGroups": [WORKER, P5, {"name": "new", "efa": {"device": "efa4"}}]})
    machine = cluster.machine("p5-0")
    too_old = efa(driver={"installerVersion": "1.49.0"})
    stack = new_stack(cluster, too_old)
    assert "device efa4 needs 3.3.0" in failed(stack, "efa", "DriverTooOld").output
    assert (cluster.api.list("Module"), machine.history) == ([], [])

    stack.configure(efa(tolerations=[]))
    assert "karpenter.sh/disrupted" in stack.up().output
    history = list(machine.history)
    stack.configure(too_old)
    refused(cluster, stack.preview, "DriverTooOld on new-0", "Set driver.installerVersion to 1.51.0")

    # What the warning says comes true, and the unloader outlives the taint.
    job = cluster.run_job("p5-0", "fms.io/efa")
    cluster.api.patch("Node", "p5-0", {"spec": {"taints": [{"key": "karpenter.sh/disrupted", "effect": "NoSchedule"}]}})
    cluster.until(lambda: cluster.api.list("Pod", NAMESPACE, "kmm.node.kubernetes.io/worker-action=Unload"))
    cluster.api.patch("Node", "p5-0", {"spec": {"taints": None}})
    paste(stack, named(cluster, stack, "UnloadPending"), "delete")
    until_ready(cluster, stack)
    end(cluster, job)
    cluster.settle()
    assert machine.history == history

    # Unlike another manager's, a field that kubectl has set goes with any update of the Module.
    patch = ["kubectl", "-n", NAMESPACE, "patch", "module", "aws-efa", "--type=merge", "-p", json.dumps(PULL_POLICY)]
    subprocess.run(patch, env=stack.env, check=True, timeout=60)
    until_ready(cluster, stack)
    stack.configure(efa(tolerations=[], driver={"futureKernels": False}))
    assert "reloads or unloads the EFA driver on 2 nodes" in stack.up().output
    assert [change.action for change in machine.history[len(history) :]] == ["unload", "load"] * 2


def test_kmm_2_3_misses_a_reboot_and_retries_a_failed_build_only_without_jobs(start_cluster, new_stack):
    cluster = start_cluster({"kmm": "2.3", "nodeGroups": [WORKER, P5]})
    machine = cluster.machine("p5-0")
    stack = new_stack(cluster, efa(driver={"installerVersion": "1.50.0"}))
    stack.up()
    old_driver = machine.driver
    cluster.reboot("p5-0")
    problem = named(cluster, stack, "RebootMissed")
    assert machine.driver == "in-tree"
    paste(stack, problem, "delete")
    until_ready(cluster, stack)
    assert machine.driver == old_driver

    cluster.set_builds(fail=True)
    stack.configure(efa())
    output = failed(stack, "efa", "BuildFailed").output
    assert "raise driver.buildAttempt" in output and " delete " not in output

    cluster.set_builds(fail=False)
    job = cluster.run_job("p5-0", "fms.io/efa")
    stack.configure(efa(driver={"buildAttempt": 1}))
    refused(cluster, stack.up, f"jobs/{job['metadata']['name']} on p5-0", "allowReload")
    end(cluster, job)
    stack.up()
    assert machine.driver not in (old_driver, None, "in-tree")


def test_a_hand_over_from_a_module_that_spells_out_its_pull_policy(start_cluster, new_stack):
    cluster = start_cluster({"version": "4.18", "nodeGroups": [WORKER, {"name": "p4d", "efa": {"device": "efa0"}}]})
    machine = cluster.machine("p4d-0")
    cluster.pause("kmm")
    old_operator.install(cluster, {"nodeSelector": {}})
    cluster.api.patch("Module", "ocp-efa", PULL_POLICY, old_operator.KMM_NAMESPACE)
    cluster.resume("kmm")
    cluster.until(lambda: machine.driver == old_operator.DRIVER_IMAGE and advertised(cluster))
    job, history = cluster.run_job("p4d-0", "fms.io/efa"), list(machine.history)

    stack = new_stack(cluster)
    imported = stack.cli("import", "--context", "sandbox", "--stack", "dev", "--keep-driver")
    stack.write_config(imported.stdout)
    assert hand_over(stack, imported.stderr).returncode == 0
    refused(cluster, stack.up, "reloads or unloads the EFA driver on 1 node", f"jobs/{job['metadata']['name']}")

    end(cluster, job)
    stack.up()
    assert [change.action for change in machine.history[len(history) :]] == ["unload", "load"]


def test_a_driver_that_could_not_be_signed_is_not_loaded(start_cluster, new_stack):
    cluster = start_cluster({"nodeGroups": [WORKER, P5], "builds": {"failSigning": True}})
    machine = cluster.machine("p5-0")
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
    metadata = {"name": "keys", "namespace": NAMESPACE}
    cluster.api.create(
        {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {"key": "k", "cert": "c"}}
    )
    signing = {"signing": {"keySecret": "keys", "certSecret": "keys"}}
    stack = new_stack(cluster, efa(driver=signing))
    failed(stack, "efa", "SigningFailed")

    stack.configure(efa(driver=signing | {"buildAttempt": 1}))
    assert "driver.buildAttempt has no effect" in failed(stack, "efa", "SigningFailed").output
    assert machine.history == []

    cluster.set_builds(fail_signing=False)
    paste(stack, named(cluster, stack, "SigningFailed"), "delete")
    until_ready(cluster, stack)
    assert cluster.is_signed(machine.driver)


def test_a_quota_and_then_a_pull_pod_with_no_node_of_its_own(start_cluster, new_stack):
    taints = [{"key": "dedicated"}]
    arm = {"name": "arm", "arch": "arm64", "efa": {"device": "efa2"}, "taints": taints}
    image = "example.com/efa:arm64"
    cluster = start_cluster(
        {"nodeGroups": [WORKER | {"taints": taints}, arm], "prebuiltImages": [image], "images": {image: ["arm64"]}}
    )
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
    metadata = {"name": "team", "namespace": NAMESPACE}
    cluster.api.create(
        {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": metadata, "spec": {"hard": {"pods": 0}}}
    )
    cluster.until(lambda: cluster.api.get("ResourceQuota", "team", NAMESPACE)["status"])
    driver = {"mode": "prebuilt", "image": image}
    stack = new_stack(cluster, efa(driver=driver, devicePlugin={"image": MULTI_ARCH_PLUGIN}, wait=NO_WAIT))
    stack.up()
    assert "ResourceQuota team allows 0 pods" in named(cluster, stack, "PodRefused")["detail"]

    cluster.api.delete("ResourceQuota", "team", NAMESPACE)
    unschedulable = named(cluster, stack, "ImageCheckStuck")
    # With no room on the arm64 node, the pod lands on the other one.
    cluster.api.patch_status("Node", "arm-0", {"allocatable": {"pods": "0"}})
    paste(stack, unschedulable, "patch")
    cluster.until(lambda: "no image found" in str(cluster.api.list("Pod", NAMESPACE)))
    cluster.api.patch_status("Node", "arm-0", {"allocatable": {"pods": "250"}})
    paste(stack, named(cluster, stack, "ImageCheckStuck"), "patch")
    until_ready(cluster, stack)
    assert cluster.machine("arm-0").driver == image
