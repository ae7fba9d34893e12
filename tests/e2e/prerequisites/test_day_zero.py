"""From a cluster without NFD and KMM to EFA, and back."""

import re
import shlex
import subprocess

import pytest
import yaml

from tests.e2e.pins import assert_pinned, example_stack
from tests.e2e.support import CLUSTERS, ROOT, advertised, changed, failed, grant, marked, paste, refused, status

KEY = "efa-stack:prerequisites"
OLM_KINDS = ("Subscription", "OperatorGroup", "NodeFeatureDiscovery")
RECORD = {"Namespace efa-prerequisites", "ConfigMap efa-stack-prerequisites"}
AWS = "vpc.amazonaws.com/efa"


def bare(platform, **changes):
    return yaml.safe_load((CLUSTERS / f"bare-{platform}.yaml").read_text()) | changes


def statuses(stack):
    return [stack.outputs()[key]["status"] for key in ("prerequisites", "efa")]


def kubectl(stack, message, verb):
    """Run the command in a message that has this verb, as its reader would."""
    command = re.findall(rf"`(kubectl [^`]*\b{verb} [^`]*)`", message)[0]
    subprocess.run(shlex.split(command), env=stack.env, check=True, capture_output=True)


def test_open_shift_from_a_mirrored_catalog_to_destroy_and_up_again(start_cluster, new_stack):
    catalogs = [{"name": "cs-redhat-operator-index-v4-20"}, {"name": "community-operators", "packages": ["nfd"]}]
    cluster = start_cluster(bare("openshift", olm={"catalogs": catalogs}, imageRegistry="Removed"))
    stack = example_stack(new_stack, cluster, "day-zero")
    kubectl(stack, refused(cluster, stack.up, "RegistryRemoved").output, "patch")

    preview = stack.preview()
    assert "catalog cs-redhat-operator-index-v4-20" in preview.output
    assert sorted(stack.up().steps) == sorted(preview.steps)
    assert statuses(stack) == ["Ready", "Ready"]
    assert advertised(cluster) == {"p4d-0": 4, "p4d-1": 4}
    assert_pinned("day-zero", stack.resources())
    assert stack.up().steps == []
    assert stack.up("--refresh").steps == []
    code, report = status(stack, "--stack", "dev")
    assert (code, report["prerequisites"]["kmm"]["installedBy"]) == (0, "efa-stack/dev/prerequisites")

    stack.destroy()
    left = marked(cluster, *OLM_KINDS)
    assert set(left) == {
        *(f"Namespace openshift-{name}" for name in ("nfd", "kmm")),
        *(f"{kind} {name}" for kind in OLM_KINDS[:2] for name in ("nfd", "kernel-module-management")),
        "NodeFeatureDiscovery nfd-instance",
    }
    stack.up()
    assert statuses(stack) == ["Ready", "Ready"]
    assert left.items() <= marked(cluster, *OLM_KINDS).items()


def test_an_install_that_hangs_is_diagnosed_and_heals_under_the_shipped_roles(start_cluster, new_stack):
    olm = {"kmm": "2.3", "faults": {"kernel-module-management": "installPlanFails"}}
    cluster = start_cluster(bare("openshift", version="4.16", olm=olm))
    stack = new_stack(cluster)
    admin = stack.env["KUBECONFIG"]
    stack.env["KUBECONFIG"] = grant(cluster, "deployer", "prerequisites-deployer", "efa-deployer")
    paste(stack, refused(cluster, stack.up, "installs NFD", "installs KMM").output)

    run = failed(stack, "prerequisites", "InstallPlanFailed")
    assert cluster.api.get("Namespace", "efa-system") is None
    cluster.set_install_fault("kernel-module-management", None)
    kubectl(stack, run.output, "delete")

    stack.configure({KEY: {"installPlanApproval": "Manual"}})
    running = stack.start("up", "--refresh")
    running.wait_for("ApprovalNeeded")
    reader = grant(cluster, "reader", "prerequisites-reader")
    code, report = status(stack, "--context", "sandbox", "--kubeconfig", reader)
    assert code == 1
    kubectl(stack, report["prerequisites"]["problems"][0]["remedy"].replace(reader, admin), "patch")
    running.finish(check=True)

    assert statuses(stack) == ["Ready", "Ready"]
    # The plan from before the install took KMM for the newest, whose Module this one would refuse.
    assert "imageRebuildTriggerGeneration" not in cluster.api.list("Module")[0]["spec"]
    assert stack.up().steps == []


def test_nfds_image_is_unset_its_operator_started_over_and_both_removed_as_the_docs_say(start_cluster, new_stack):
    cluster = start_cluster(bare("openshift", version="4.18"))
    alone = {"efa-stack:efa": {"enabled": False}}
    needed = {"nfd": {"enabled": True}, "kmm": {"enabled": True}}
    image = {"enabled": True, "image": "example.com/node-feature-discovery:mine"}
    stack = new_stack(cluster, alone | {KEY: needed | {"nfd": image}})
    stack.up()

    stack.configure(alone | {KEY: needed})
    stack.up()
    assert "image" not in cluster.api.get("NodeFeatureDiscovery", "nfd-instance", "openshift-nfd")["spec"]["operand"]

    version = cluster.api.get("Subscription", "nfd", "openshift-nfd")["status"]["installedCSV"]
    cluster.api.delete("ClusterServiceVersion", version, "openshift-nfd")
    kubectl(stack, status(stack)[1]["prerequisites"]["problems"][0]["remedy"], "delete")
    assert changed(stack.up("--refresh"))["prerequisites-nfd-subscription"] == "create"
    cluster.until(lambda: status(stack)[1]["prerequisites"]["problems"] == [])

    removal = re.findall(r"```sh\n(.*?)```", (ROOT / "docs" / "prerequisites.md").read_text(), re.DOTALL)[0]
    subprocess.run(["bash", "-ec", removal], env=stack.env, check=True, timeout=120)
    assert set(marked(cluster, *OLM_KINDS)) == RECORD
    assert cluster.api.list("ClusterServiceVersion") == []


def test_kubernetes_with_tainted_nodes_and_a_change_of_nfd_under_a_job(start_cluster, new_stack):
    spec = bare("kubernetes")
    spec["nodeGroups"][-1]["taints"].append({"key": "dedicated", "effect": "NoExecute"})
    cluster = start_cluster(spec)
    stack = new_stack(cluster, {KEY: {"nfd": {"imagePullSecrets": ["mirror"]}}})
    for key, value in {"server": "example.com", "username": "me", "password": "hunter2"}.items():
        flags = ["--secret"] if key == "password" else []
        stack.pulumi("config", "set", *flags, "--path", f"efa-stack:pullSecrets.mirror.{key}", value)
    config = yaml.safe_load(stack.config_file.read_text())["config"]
    stack.env["KUBECONFIG"] = grant(
        cluster, "deployer", "prerequisites-deployer", "efa-deployer", "pull-secrets-deployer"
    )
    preview = stack.preview()
    assert sorted(stack.up().steps) == sorted(preview.steps)
    offered = {"p5-0": 32, "p5-1": 32}
    assert (statuses(stack), advertised(cluster, AWS)) == (["Ready", "Ready"], offered)
    assert stack.up().steps == []

    installed = marked(cluster, "Deployment", "Secret")
    cluster.run_job("p5-0", AWS)
    cluster.set_image_fault("discovery:typo", "unpullable")
    typo = {"image": "example.com/node-feature-discovery:typo", "imagePullSecrets": ["mirror"]}
    stack.configure(config | {KEY: {"nfd": typo, "wait": {"readySeconds": 5}}})
    failed(stack, "prerequisites", "ImagePullFailed")
    assert advertised(cluster, AWS) == offered
    stack.configure(config)
    assert set(changed(stack.up()).values()) == {"update"}
    assert marked(cluster, "Deployment", "Secret") == installed

    stack.configure({})
    assert "Left in the cluster" in stack.up().output
    assert set(installed) - set(marked(cluster, "Deployment", "Secret")) == RECORD
    stack.destroy()
    assert cluster.api.get("DaemonSet", "nfd-worker", "node-feature-discovery")["status"]["numberReady"] == 3


@pytest.mark.parametrize(("nfd", "workers"), [("absent", "node-feature-discovery"), ("gpuOperator", "gpu-operator")])
def test_the_program_in_the_docs_installs_nfd_or_uses_the_gpu_operators(
    start_cluster, new_stack, tmp_path, nfd, workers
):
    [program] = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "prerequisites.md").read_text(), re.DOTALL)
    (tmp_path / "__main__.py").write_text(program.replace('"prod"', '"sandbox"'))
    (tmp_path / "Pulumi.yaml").write_text("name: mine\n")
    cluster = start_cluster(bare("kubernetes", nfd=nfd))
    stack = new_stack(cluster, program=tmp_path)

    stack.up()
    assert advertised(cluster, AWS) == {"p5-0": 32, "p5-1": 32}
    assert {live["metadata"]["namespace"] for live in cluster.api.list("DaemonSet")} == {workers, "efa-system"}
    assert stack.up().steps == []
    stack.destroy()
    assert bool(marked(cluster)) == (nfd == "absent")
