"""From ocp-efa-operator to a stack, by the printed commands and with a job running."""

import json
import subprocess

from tests.e2e.efa import old_operator
from tests.e2e.efa.old_operator import KMM_NAMESPACE, LABEL, NAMESPACE, OBJECTS, PRESENT
from tests.e2e.support import advertised, refused

NODES = ("p4d-0", "p4d-1")
OFFERED = dict.fromkeys(NODES, 4)


def objects(cluster):
    return {kind: cluster.api.get(kind, *place) for kind, place in OBJECTS.items()}


def uids(found):
    return {kind: obj["metadata"]["uid"] for kind, obj in found.items()}


def contents(found):
    """Return what the objects declare, without what the server keeps about them."""
    declared = {}
    for kind, obj in found.items():
        marks = {key: obj["metadata"].get(key) for key in ("labels", "ownerReferences", "finalizers")}
        declared[kind] = {key: value for key, value in obj.items() if key not in ("metadata", "status")} | marks
    return declared


def histories(cluster):
    return [list(cluster.machine(name).history) for name in NODES]


def hand_over(stack, commands):
    script = stack.project / "hand-over.sh"
    script.write_text(commands)
    return subprocess.run(["sh", script], env=stack.env, cwd=stack.project, capture_output=True, text=True, timeout=240)


def test_a_hand_over_under_a_job(start_cluster, new_stack):
    group = {"name": "p4d", "count": 2, "efa": {"device": "efa0", "count": 4}, "labels": {"pool": "training"}}
    cluster = start_cluster({"version": "4.18", "nodeGroups": [{"name": "worker"}, group]})
    old_operator.install(cluster, {"nodeSelector": {"pool": "training"}})
    cluster.until(lambda: {cluster.machine(name).driver for name in NODES} == {old_operator.DRIVER_IMAGE})
    cluster.until(lambda: advertised(cluster) == OFFERED)
    job = cluster.run_job("p4d-0", "fms.io/efa", 4)["metadata"]
    before, loads = objects(cluster), histories(cluster)
    plugins = {pod["metadata"]["uid"] for pod in cluster.api.list("Pod", NAMESPACE, LABEL)}

    stack = new_stack(cluster)
    imported = stack.cli("import", "--context", "sandbox", "--stack", "dev")
    kept = stack.cli("import", "--context", "sandbox", "--stack", "dev", "--keep-driver")
    assert cluster.writes == []
    stack.write_config(imported.stdout)
    refused(cluster, stack.up, "EfaDriver ocp", "efa-stack import")

    (stack.project / "saved.json").write_text(json.dumps(cluster.api.get("EfaDriver", "ocp")))
    guessed = hand_over(
        stack, stack.cli("import", "saved.json", "--context", "sandbox", "--operator-namespace", "x").stderr
    )
    assert "Is that the operator's namespace?" in guessed.stderr
    assert cluster.writes == []

    second = {"apiVersion": "apps/v1", "kind": "Deployment", "spec": old_operator.controller()}
    cluster.api.create(second | {"metadata": {"name": "renamed", "namespace": "default"}})
    cluster.until(lambda: cluster.api.list("Pod", "default"))
    stopped = hand_over(stack, imported.stderr)
    assert "still runs" in stopped.stderr
    assert all(cluster.api.get(kind, *OBJECTS[kind])["metadata"]["ownerReferences"] for kind in ("Module", "DaemonSet"))
    cluster.api.delete("Deployment", "renamed", "default")
    cluster.until(lambda: not cluster.api.list("Pod", "default"))

    # Again, and this time the commands ask Pulumi for the stack and its context.
    done = hand_over(stack, stack.cli("import").stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    assert cluster.api.list("EfaDriver") == []
    assert cluster.api.get("ClusterServiceVersion", "ocp-efa-operator.v0.0.1", NAMESPACE) is None
    assert [each["metadata"]["name"] for each in cluster.api.list("Subscription", NAMESPACE)] == ["another"]
    assert {pod["metadata"]["uid"] for pod in cluster.api.list("Pod", NAMESPACE)} == plugins
    assert {obj["metadata"]["annotations"]["efa-stack/owner"] for obj in objects(cluster).values()} == {
        "efa-stack/dev/efa"
    }

    refused(cluster, stack.up, f"jobs/{job['name']} on p4d-0", "allowReload")
    stack.write_config(kept.stdout)
    stack.up()
    assert stack.outputs()["efa"]["status"] == "Ready"
    assert histories(cluster) == loads
    assert advertised(cluster) == OFFERED
    assert cluster.api.get("Pod", job["name"], "jobs")["status"]["phase"] == "Running"

    cluster.api.delete("Pod", job["name"], "jobs")
    cluster.until(lambda: not cluster.api.list("Pod", "jobs"))
    stack.write_config(imported.stdout)
    stack.up()
    assert all(cluster.machine(name).driver != old_operator.DRIVER_IMAGE for name in NODES)
    assert advertised(cluster) == OFFERED
    assert len(cluster.api.list("Node", selector={PRESENT: "true"})) == len(NODES)
    adopted = objects(cluster)
    assert uids(adopted) == uids(before)
    assert adopted["DaemonSet"]["spec"]["selector"] == before["DaemonSet"]["spec"]["selector"]
    assert adopted["ServiceAccount"].pop("imagePullSecrets") == before["ServiceAccount"]["imagePullSecrets"]

    # No field is stale if the objects are those that a first run makes.
    stack.destroy()
    assert cluster.api.get("Namespace", NAMESPACE) and cluster.api.get("Namespace", KMM_NAMESPACE)
    stack.up()
    ours = json.dumps(contents(objects(cluster))).replace('"efa-stack/pod"', f'"{LABEL}"')
    fresh, merged = json.loads(ours), contents(adopted)
    for each in (fresh, merged):
        # It is a hash of the template, which holds the selector's label.
        del each["DaemonSet"]["spec"]["template"]["metadata"]["annotations"]["efa-stack/template"]
    assert merged == fresh
