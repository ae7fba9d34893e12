"""From AWS's chart to a stack and back, by the printed steps, with a job running and every pod's change watched."""

import collections
import subprocess
import time

import yaml

from tests.e2e.efa import aws_chart
from tests.e2e.efa.aws_chart import NAME, NAMESPACE
from tests.e2e.support import advertised, failed, marked, refused

RESOURCE = "vpc.amazonaws.com/efa"
TYPES = ["p4d.24xlarge", "g5.8xlarge"]
GPU = {"key": "nvidia.com/gpu", "operator": "Exists"}
P4D = {"name": "p4d", "instanceType": "p4d.24xlarge", "efa": {"device": "efa0", "count": 4}}
CLUSTER = {
    "platform": "kubernetes",
    "nfd": "absent",
    "podSecurity": "baseline",
    "nodeGroups": [{"name": "worker"}, P4D | {"count": 2}, {"name": "no-efa", "instanceType": "g5.8xlarge"}],
}
# The controller and the scheduler take well under a second over it on an idle machine.
RESTART_SECONDS = 10

# A kubectl after whose delete the script is killed.
DYING = '#!/bin/sh\nkubectl "$@" || exit\ncase " $* " in *" delete daemonset "*) kill -9 $PPID ;; esac\n'


class Plugins:
    """Follows each event of a plugin pod, so nothing can slip between two looks."""

    def __init__(self, cluster):
        self.cluster, self.pods, self.down_since, self.served = cluster, {}, {}, set()
        self.gaps, self.doubled, self.most_down = collections.defaultdict(list), set(), 0
        cluster.world.cache.subscribe("Pod", self._changed)

    def _changed(self, old, new):
        pod = new or old
        node = pod["spec"].get("nodeName")
        if pod["metadata"]["namespace"] != NAMESPACE or not node:
            return
        self.pods[pod["metadata"]["uid"]] = new
        here = [each for each in self.pods.values() if each and each["spec"]["nodeName"] == node]
        if len(here) > 1:
            self.doubled.add(node)
        if any(map(is_serving, here)):
            self.served.add(node)
            if node in self.down_since:
                self.gaps[node].append(time.monotonic() - self.down_since.pop(node))
        elif node in self.served:
            self.down_since.setdefault(node, time.monotonic())
            self.most_down = max(self.most_down, len(self.down_since))

    def expect(self, restarts):
        """`restarts` has each EFA node, with how often it has been without a plugin so far."""
        self.cluster.until(lambda: advertised(self.cluster, RESOURCE) == dict.fromkeys(restarts, 4))
        self.cluster.until(lambda: not self.down_since, RESTART_SECONDS)
        assert {node: len(self.gaps[node]) for node in self.served} == restarts
        assert all(seconds < RESTART_SECONDS for gaps in self.gaps.values() for seconds in gaps), self.gaps
        assert self.doubled == set()
        assert self.most_down <= 1


def is_serving(pod):
    is_ready = any(each["type"] == "Ready" and each["status"] == "True" for each in pod["status"].get("conditions", []))
    return is_ready and "deletionTimestamp" not in pod["metadata"]


def containers(cluster):
    return [pod["spec"]["containers"][0]["name"] for pod in cluster.api.list("Pod", NAMESPACE) if is_serving(pod)]


def program(path, text):
    path.write_text(text)
    path.chmod(0o755)
    return str(path)


def test_a_hand_over_and_the_way_back_under_a_job(start_cluster, new_stack, tmp_path):
    cluster = start_cluster(CLUSTER)
    # Upgraded once, so that the pods' generation is the one that the stack's first template would get.
    aws_chart.install(cluster, aws_chart.daemon_set(["p5.48xlarge"]))
    release = aws_chart.daemon_set(TYPES, [GPU])
    aws_chart.install(cluster, release)
    cluster.until(lambda: len(advertised(cluster, RESOURCE)) == len(containers(cluster)) == 2)
    late = {"key": "late", "effect": "NoSchedule"}
    cluster.api.patch("Node", "p4d-1", {"spec": {"taints": [late]}})
    job = cluster.run_job("p4d-0", RESOURCE, 4)
    before, loads = cluster.api.get("DaemonSet", NAME, NAMESPACE), list(cluster.machine("p4d-0").history)
    plugins = Plugins(cluster)

    stack = new_stack(cluster)
    stack.env["HELM"] = aws_chart.write_helm(tmp_path / "helm")
    imported = stack.cli("import", "--context", "sandbox", "--stack", "dev")
    assert cluster.writes == []
    config = yaml.safe_load(imported.stdout)["config"]
    stack.configure(config)

    def step(*words, script=imported.stderr, check=True, **env):
        command = ["sh", program(stack.project / "hand-over.sh", script), *words]
        done = subprocess.run(command, env=stack.env | env, cwd=stack.project, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    def stops(words, *more, **options):
        writes = len(cluster.writes)
        done = step(*more, check=False, **options)
        assert (done.returncode, words in done.stderr, cluster.writes[writes:]) == (1, True, []), done.stderr

    refused(cluster, stack.preview, NAME, "another EFA device plugin")
    (stack.project / "values.yaml").write_text("image: {tag: v0.5.4}")
    stops("and the config has", script=stack.cli("import", "values.yaml").stderr)
    flux = "helm.toolkit.fluxcd.io/name"
    cluster.api.patch("DaemonSet", NAME, {"metadata": {"labels": {flux: "efa"}}}, NAMESPACE)
    stops("Argo CD or Flux")
    cluster.api.patch("DaemonSet", NAME, {"metadata": {"labels": {flux: None}}}, NAMESPACE)

    # Killed at its worst moment, the script leaves the pods running with no owner. A node joins then.
    assert step(check=False, KUBECTL=program(tmp_path / "dying", DYING)).returncode == -9
    assert cluster.api.list("DaemonSet", NAMESPACE) == []
    refused(cluster, stack.preview, "another EFA device plugin")
    cluster.add_nodes(P4D | {"faults": ["noNfdWorker"]})
    step()
    step()
    plugins.expect({"p4d-0": 0, "p4d-1": 0, "p4d-2": 0})
    stops("not the stack's own yet", "finish")
    stops("belongs to efa-stack/dev/efa", script=imported.stderr.replace("\nstack=dev\n", "\nstack=other\n"))
    for words in ([], ["finish"], ["back"]):
        stops("A stack takes one plugin", *words, script=imported.stderr.replace(f"theirs={NAME}", "theirs=second"))

    # NFD does not reach the new node, which must keep its plugin through a killed run and a failed one.
    running = stack.start("up")
    running.wait_for("NfdWorkerAbsent")
    running.kill()
    stack.pulumi("cancel", "--yes")
    efa = config["efa-stack:efa"]
    stack.configure(config | {"efa-stack:efa": efa | {"wait": {"readySeconds": 3}}})
    assert "NFD has yet to label 1 node (p4d-2)" in failed(stack, "efa", "NfdWorkerAbsent").output
    plugins.expect({"p4d-0": 0, "p4d-1": 0, "p4d-2": 0})

    cluster.set_node_faults("p4d-2", [])
    cluster.until(lambda: len(cluster.api.list("Node", selector="feature.node.kubernetes.io/fms.io.efa.present")) == 3)
    stack.configure(config)
    stack.up()
    assert stack.outputs()["efa"]["status"] == "Ready"
    assert containers(cluster) == ["device-plugin"] * 3
    cluster.add_nodes(P4D)
    plugins.expect({"p4d-0": 1, "p4d-1": 1, "p4d-2": 1, "p4d-3": 0})

    aws_chart.record(cluster, release, {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "jobs"}})
    stops("holds more than the plugin", "finish")
    # A parent chart, once the plugin is switched off in it.
    aws_chart.record(cluster, release | {"metadata": {"name": "gpu-plugin"}})
    assert "and stays" in step("finish").stdout
    assert len(cluster.api.list("Secret", NAMESPACE, "owner=helm")) == 1
    aws_chart.record(cluster, release)
    step("finish")
    step("finish")
    assert cluster.api.list("Secret", NAMESPACE, "owner=helm") == []
    assert stack.up().steps == []
    plugins.expect({"p4d-0": 1, "p4d-1": 1, "p4d-2": 1, "p4d-3": 0})

    # A revision's pods cannot be adopted. This one selects no node.
    mark = {"efa-stack/owner": "efa-stack/dev/efa"}
    revision = {"name": "aws-efa-plugin-host-0123", "namespace": NAMESPACE, "annotations": mark}
    cluster.api.apply(aws_chart.daemon_set(["none"]) | {"metadata": revision})
    stops("would start a second")
    stops("cannot adopt", "back")
    cluster.api.delete("DaemonSet", revision["name"], NAMESPACE)

    # The chart's own pod would not start on the tainted node, and its roll would stall on the node without EFA.
    cluster.api.patch("Node", "p4d-1", {"spec": {"taints": None}})
    cluster.remove_node("no-efa-0")
    step("back")
    cluster.until(lambda: containers(cluster) == [aws_chart.CHART] * 4)
    stack.destroy()
    plugins.expect({"p4d-0": 2, "p4d-1": 2, "p4d-2": 2, "p4d-3": 1})
    assert [name for name in marked(cluster) if "aws" in name or "efa-device-plugin" in name] == []
    after = cluster.api.get("DaemonSet", NAME, NAMESPACE)
    assert after["spec"] == before["spec"]
    assert [after["metadata"][key] for key in ("labels", "annotations")] == [
        before["metadata"][key] for key in ("labels", "annotations")
    ]

    assert cluster.api.get("Pod", job["metadata"]["name"], "jobs") == job
    assert cluster.machine("p4d-0").history == loads
