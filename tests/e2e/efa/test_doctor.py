"""`efa-stack doctor` as a newcomer runs it: with no Pulumi, no project and no option."""

import json
import re
import subprocess
import sys
from pathlib import Path

import yaml

from sandbox import crds
from sandbox.proxy import write_kubeconfig
from tests.e2e.efa import aws_chart, old_operator
from tests.e2e.support import CLUSTERS, ROOT, advertised, causes, grant, status
from tests.unit.cli.doctored import device_class, node_feature, resource_slice


def doctor(cluster, *flags, kubeconfig=None):
    home = cluster.directory / "newcomer"
    home.mkdir(exist_ok=True)
    env = {"KUBECONFIG": str(kubeconfig or cluster.kubeconfig), "HOME": str(home), "PATH": str(home)}
    command = [Path(sys.executable).with_name("efa-stack"), "doctor", *flags]
    run = subprocess.run(command, env=env, cwd=home, capture_output=True, text=True, timeout=60)
    assert run.stderr == ""
    return run.returncode, json.loads(run.stdout) if "--json" in flags else run.stdout


def test_on_eks_with_the_chart_and_then_with_dra(start_cluster):
    cluster = start_cluster(CLUSTERS / "half-working.yaml")
    listed = grant(cluster, "deployer", "efa-doctor")
    aws_chart.install(cluster, aws_chart.daemon_set(["p5.48xlarge", "p4d.24xlarge"]))
    cluster.until(lambda: len(advertised(cluster, "vpc.amazonaws.com/efa")) == 4)
    cluster.settle()
    writes = len(cluster.writes)

    code, printed = doctor(cluster, kubeconfig=listed)
    [sample] = re.findall(r"```text\n(.*?)```", (ROOT / "docs" / "doctor.md").read_text(), re.DOTALL)
    pod = re.compile(rf"{aws_chart.NAME}-\w{{5}}")
    assert (code, pod.sub("POD", printed)) == (1, pod.sub("POD", sample))

    nobody = write_kubeconfig(cluster.directory / "nobody", cluster, token=cluster.token_for("reader"), context="other")
    code, said = doctor(cluster, "--json", "--kubeconfig", str(nobody))
    assert (code, said["context"], said["status"]) == (2, "other", "Unknown")
    assert "list nodes" in said["missingRights"]
    assert cluster.writes[writes:] == []

    crds.install(cluster.api, [crds.define("NodeFeature", "nfd.k8s-sigs.io/v1alpha1", namespaced=True)])
    cluster.api.create(node_feature("p4d-0", 0))
    cluster.api.create(device_class())
    for name, usable in {"p5-new-0": 32, "p5-new-1": 31}.items():
        cluster.api.create(resource_slice(name, 32, usable))
    code, said = doctor(cluster, "--json", kubeconfig=listed)
    assert (code, said["summary"], said["unread"]) == (1, "5 of 6 EFA nodes ready", [])
    assert causes(said) == {"DevicesAbsent": ["p5-new-1"], "NoEfaAttached": ["p4d-0"], "NotChecked": ["p5-new-0"]}


def test_on_openshift_its_config_installs_and_then_it_says_what_status_says(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "bare-openshift.yaml")
    code, printed = doctor(cluster, kubeconfig=grant(cluster, "deployer", "efa-doctor"))
    assert code == 1 and "Could not read" not in printed
    assert re.search(r"NFD: missing.*\n  KMM: missing", printed)

    stack = new_stack(cluster, yaml.safe_load(printed.partition(".yaml:\n")[2])["config"])
    stack.up()
    ready = json.loads(stack.cli("doctor", "--stack", "dev", "--json").stdout)
    assert (ready["status"], ready["summary"], ready["needs"]) == ("Ready", "2 of 2 EFA nodes ready", [])
    assert {(node["offered"], node["driver"], node["plugin"]) for node in ready["nodes"]} == {
        (4, "KMM, 3.3.1", "efa-stack")
    }

    cluster.api.delete("DaemonSet", "aws-efa-device-plugin", "efa-system")
    cluster.settle()
    reader = grant(cluster, "reader", "efa-reader", "prerequisites-reader")
    (code, said), (its_code, components) = doctor(cluster, "--json", kubeconfig=reader), status(stack)
    assert (code, its_code, said["unread"]) == (1, 1, [])
    assert causes(said) == causes(components["efa"]) == {"ObjectMissing": ["p4d-0", "p4d-1"]}


def test_under_the_operator_which_knows_only_the_first_generation(start_cluster):
    groups = [{"name": "p4d", "efa": {"device": "efa0", "count": 4}}, {"name": "p5", "efa": {"count": 32}}]
    cluster = start_cluster({"version": "4.18", "kmm": "2.2", "nodeGroups": [{"name": "worker"}, *groups]})
    old_operator.install(cluster, {"nodeSelector": {}})
    cluster.until(lambda: cluster.machine("p4d-0").driver == old_operator.DRIVER_IMAGE and advertised(cluster))
    cluster.settle()

    code, said = doctor(cluster, "--json", kubeconfig=grant(cluster, "deployer", "efa-doctor"))
    working = said["nodes"][0]
    assert (code, causes(said), said["unread"]) == (1, {"NoPlugin": ["p5-0"]}, [])
    assert (working["offered"], working["driver"]) == (4, "KMM openshift-kmm/ocp-efa")
    assert working["plugin"] == "ocp-efa-operator"
    needs = {need["what"]: need for need in said["needs"]}
    assert needs["KMM"]["version"].startswith("2.2") and "2.4 for rollouts" in needs["KMM"]["detail"]
    assert "`efa-stack import --context sandbox`" in needs["Hand-over"]["detail"]
