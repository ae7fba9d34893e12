"""From a new cluster to `destroy`, on OpenShift, a hosted control plane and plain Kubernetes."""

import copy

import pytest
import yaml

from efa_stack.core.objects import SCCS
from efa_stack.core.platform import Platform
from efa_stack.core.rights import of_every_component
from efa_stack.numa import rights
from efa_stack.numa.settings import NumaSettings
from sandbox import crds
from sandbox.api import ApiError
from sandbox.proxy import write_kubeconfig
from sandbox.standins import objects
from sandbox.standins.machine_config import MachineConfigOperator
from tests.e2e.support import CLUSTERS, ROOT, causes, changed, failed, marked, paste, refused, status

KEY = "efa-stack:numa"
NAMESPACE = "numa-system"
CRD = "noderesourcetopologies.topology.node.k8s.io"
CUSTOM_POLICY = {"config.node.openshift-kni.io/selinux-policy": "custom"}
EXAMPLE = yaml.safe_load((ROOT / "examples" / "Pulumi.numa.yaml").read_text())["config"]


def config(**numa):
    return {"efa-stack:efa": {"enabled": False}, KEY: numa}


def published(cluster):
    """Return the policy that each node publishes."""

    def policy(topology):
        return next(entry["value"] for entry in topology["attributes"] if entry["name"] == "topologyManagerPolicy")

    return {topology["metadata"]["name"]: policy(topology) for topology in cluster.api.list("NodeResourceTopology")}


def wait_for_pool(cluster, name, change):
    def rendered():
        return cluster.api.get("MachineConfigPool", name)["status"]["configuration"]["name"]

    before = rendered()
    change()
    cluster.until(lambda: rendered() != before)


def exporters(cluster):
    """Return the pool and UID of the pod that runs on each node."""
    pods = [pod for pod in cluster.api.list("Pod", NAMESPACE) if pod["status"]["phase"] == "Running"]
    return {
        pod["spec"]["nodeName"]: (pod["metadata"]["labels"]["efa-stack/numa-pool"], pod["metadata"]["uid"])
        for pod in pods
    }


def pools_by_node(cluster):
    return {node: pool for node, (pool, _) in exporters(cluster).items()}


def true_conditions(stack):
    conditions = stack.outputs()["numa"]["conditions"]
    return {kind: condition["reason"] for kind, condition in conditions.items() if condition["status"] == "True"}


def everything(cluster, *kinds):
    return marked(cluster, "Service", "CustomResourceDefinition", *kinds)


def deployer(cluster, path, numa):
    """Return a kubeconfig for a user who has only the rights that the component says it needs."""
    needed = rights.needed(NumaSettings.model_validate(numa), Platform(frozenset({SCCS.api_version})))
    rules = [
        {"apiGroups": [right.group], "resources": [right.resource], "verbs": [right.verb]}
        for right in {*needed, *rights.FROM_EDITION_3, *of_every_component(NAMESPACE)}
    ]
    rbac = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "deployer"}}
    cluster.api.create(rbac | {"kind": "ClusterRole", "rules": rules})
    bound = {"roleRef": {"kind": "ClusterRole", "name": "deployer"}, "subjects": [{"kind": "User", "name": "deployer"}]}
    cluster.api.create(rbac | {"kind": "ClusterRoleBinding"} | bound)
    return str(write_kubeconfig(path, cluster, token=cluster.token_for("deployer")))


def foreign_daemon_set(name, labels, command):
    pod = {"containers": [{"name": name, "image": f"example.com/{name}", "command": [command]}]}
    spec = {"selector": {"matchLabels": labels}, "template": {"metadata": {"labels": labels}, "spec": pod}}
    return {
        "apiVersion": "apps/v1",
        "kind": "DaemonSet",
        "metadata": {"name": name, "namespace": "other"},
        "spec": spec,
    }


def job_with_a_claim(node):
    """No plugin runs here, so the job has its device through Dynamic Resource Allocation."""
    claims = [{"name": "gpu", "resourceClaimName": "gpu"}]
    spec = {"nodeName": node, "containers": [{"name": "job", "image": "example.com/job"}], "resourceClaims": claims}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "train", "namespace": "default"}, "spec": spec}


def test_openshift_from_first_preview_to_removal(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "numa.yaml")
    operator = cluster.world.stand_in(MachineConfigOperator)
    stack = new_stack(cluster, EXAMPLE | {"kubernetes:context": "sandbox"})
    numa = copy.deepcopy(EXAMPLE[KEY])
    training, worker = numa["nodeGroups"]

    preview = stack.preview()
    assert sorted(preview.steps) == sorted(stack.up().steps)
    assert published(cluster) == {"p5-0": "single-numa-node", "p5-1": "single-numa-node", "worker-0": "none"}
    assert pools_by_node(cluster) == {"p5-0": "training", "p5-1": "training", "worker-0": "worker"}
    assert causes(stack.outputs()["numa"]) == {"ZonesIncomplete": ["worker-0"]}
    assert true_conditions(stack) == {"Available": "Available", "Upgradeable": "Upgradeable"}
    assert not any(name.startswith("MachineConfig") for name in everything(cluster, "MachineConfig"))
    assert stack.up("--refresh").steps == []

    # Paused: not other settings, a new KubeletConfig or an edit by hand makes a run write anything.
    change = {"spec": {"kubeletConfig": {"topologyManagerPolicy": "restricted"}}}
    wait_for_pool(cluster, "training", lambda: cluster.api.patch("KubeletConfig", "training", change))
    cluster.api.patch("ConfigMap", "numaresourcesoperator-worker", {"data": {"config.yaml": "{}"}}, NAMESPACE)
    stack.configure(config(paused=True, logLevel="Debug", nodeGroups=[]))
    writes, before = len(cluster.writes), exporters(cluster)
    assert set(stack.up("--refresh").changes) <= {"refresh"}
    assert cluster.writes[writes:] == []
    assert stack.outputs()["numa"]["paused"] is True
    assert "ConfigOutdated" in causes(stack.outputs()["numa"])

    stack.configure(config(**numa))
    updated = ["numa-config-training", "numa-exporter-training", "numa-config-worker"]
    assert changed(stack.up()) == dict.fromkeys(updated, "update")
    assert published(cluster)["p5-0"] == "restricted"
    assert [node for node, pod in exporters(cluster).items() if pod == before[node]] == ["worker-0"]

    # The worker pool's MachineConfig reaches the custom pool too. That pool is slow, and holds only its own exporter.
    training["annotations"] = worker["annotations"] = CUSTOM_POLICY
    stack.configure(config(**numa, allowReboot=["worker"]))
    refused(cluster, stack.up, "MachineConfigPool training", "reboots its 2 nodes", f"{KEY}.allowReboot")
    stack.configure(config(**numa, allowReboot=["worker", "training"]))
    operator.hold("p5-1")
    before = exporters(cluster)
    running = stack.start("up")
    running.wait_for("pool training has updated 1 of 2 nodes")
    cluster.until(lambda: exporters(cluster).get("worker-0") not in (None, before["worker-0"]))
    assert exporters(cluster)["p5-1"] == before["p5-1"]
    operator.release("p5-1")
    running.finish(check=True)
    admitted = {pod["metadata"]["annotations"]["openshift.io/scc"] for pod in cluster.api.list("Pod", NAMESPACE)}
    assert admitted == {"resource-topology-exporter"}

    # The worker's group can take the custom pool's nodes only once they run the worker's policy.
    stack.configure(config(**numa | {"nodeGroups": [worker | {"config": training["config"]}]}))
    refused(cluster, stack.up, "WrongPolicy on p5-0, p5-1", "add `{poolName: training}`")
    wait_for_pool(cluster, "training", lambda: cluster.api.delete("KubeletConfig", "training"))

    # The dropped group's pods hold their nodes until the end of the run. Its pool is paused, so its policy stays.
    cluster.api.patch("MachineConfigPool", "training", {"spec": {"paused": True}})
    dropped = stack.up()
    assert [name for name, step in changed(dropped).items() if step == "delete"] == [
        "numa-exporter-training",
        "numa-config-training",
    ]
    assert "MachineConfig 51-numaresourcesoperator-training stays" in dropped.output
    cluster.until(lambda: pools_by_node(cluster) == dict.fromkeys(["worker-0", "p5-0", "p5-1"], "worker"))
    cluster.api.patch("MachineConfigPool", "training", {"spec": {"paused": False}})
    refused(cluster, stack.up, "MachineConfigPool training", "reboots its 2 nodes")

    stack.configure({"efa-stack:efa": {"enabled": False}})
    job = cluster.api.create(job_with_a_claim("worker-0"))
    words = ("MachineConfigPool worker", "MachineConfigPool training", "`enabled: false`", job["metadata"]["name"])
    paste(stack, refused(cluster, stack.up, *words).output)
    stack.up()
    assert everything(cluster, "MachineConfig") == {}


def test_a_run_waits_for_the_pool_to_reboot_out_of_the_selinux_policy(start_cluster, new_stack):
    cluster = start_cluster(
        {"kmm": "absent", "nodeGroups": [{"name": "worker"}], "options": {"numa": {}, "machineConfig": {}}}
    )
    operator = cluster.world.stand_in(MachineConfigOperator)
    stack = new_stack(
        cluster, config(nodeGroups=[{"poolName": "worker", "annotations": CUSTOM_POLICY}], allowReboot="worker")
    )
    stack.up()

    stack.configure(config(nodeGroups=[{"poolName": "worker"}], allowReboot="worker"))
    operator.hold("worker-0")
    running = stack.start("up")
    running.wait_for("pool worker has updated 0 of 1 node")
    operator.release("worker-0")
    running.finish(check=True)
    booted = operator.booted("worker-0")
    assert "rte.cil" not in str(booted)

    stack.configure(config(nodeGroups=[{"poolName": "worker"}]))
    assert changed(stack.up()) == {"numa-policy-worker": "delete"}
    cluster.settle(1)
    assert operator.booted("worker-0") == booted


def test_a_hosted_control_plane_with_a_crd_of_its_own(start_cluster, new_stack, tmp_path):
    label = "hypershift.openshift.io/nodePool"
    node_groups = [{"name": "a", "labels": {label: "gpu"}}, {"name": "b", "labels": {label: "other"}}]
    cluster = start_cluster({"hosted": True, "kmm": "absent", "nodeGroups": node_groups, "options": {"numa": {}}})
    minimal = crds.define(
        "NodeResourceTopology", "topology.node.k8s.io/v1alpha2", namespaced=False, plural=CRD.partition(".")[0]
    )
    minimal["metadata"]["annotations"] = {"api-approved.kubernetes.io": "unapproved"}
    minimal["spec"]["versions"][0] |= {"schema": {"openAPIV3Schema": crds.ANYTHING}, "subresources": None}
    cluster.api.create(crds.upstream_or(minimal, cluster.spec, "numa/topology.node.k8s.io_noderesourcetopologies.yaml"))
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "openshift-config-managed"}})
    labels = {label: "gpu", "hypershift.openshift.io/kubeletconfig-config": "true"}
    kubelet = yaml.safe_dump({"spec": {"kubeletConfig": {"topologyManagerPolicy": "best-effort"}}})
    metadata = {"name": "gpu", "namespace": "openshift-config-managed", "labels": labels}
    cluster.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"config": kubelet}})

    # The whole of an operator's spec, as the API server returns it.
    spec = {"nodeGroups": [{"poolName": "gpu", "config": {"infoRefreshMode": "Events"}}, {"poolName": "typo"}]}
    header = {"apiVersion": "nodetopology.openshift.io/v1", "kind": "NUMAResourcesOperator"}
    live = cluster.api.create(header | {"metadata": {"name": "numaresourcesoperator"}, "spec": spec})
    kubeconfig = deployer(cluster, tmp_path / "config", live["spec"])
    stack = new_stack(cluster, config(**live["spec"]) | {"kubernetes:kubeconfig": kubeconfig})
    refused(cluster, stack.up, "NUMAResourcesOperator numaresourcesoperator", "one owner")

    cluster.api.delete("NUMAResourcesOperator", "numaresourcesoperator")
    assert "nothing sends the exporter events" in stack.up().output
    assert published(cluster) == {"a-0": "best-effort"}
    assert causes(stack.outputs()["numa"]) == {"EmptyGroup": [], "ZonesIncomplete": ["a-0"]}
    assert stack.outputs()["numa"]["conditions"]["MachineConfigPoolPaused"]["status"] == "Unknown"

    stack.destroy()
    assert everything(cluster) == {}
    assert published(cluster) == {"a-0": "best-effort"}


def test_plain_kubernetes_reads_the_policy_from_the_node(start_cluster, new_stack):
    nodes = {"name": "p5", "labels": {"team": "ml"}, "osImage": "Amazon Linux 2023.9.20251110"}
    nodes["options"] = {"kubelet": {"topologyManagerPolicy": "restricted"}}
    spec = {"platform": "kubernetes", "nfd": "absent", "podSecurity": "restricted", "options": {"numa": {}}}
    cluster = start_cluster(spec | {"nodeGroups": [{"name": "other"}, nodes]})
    group = {"nodeSelector": {"team": "ml"}}

    stack = new_stack(cluster, config(nodeGroups=[group], wait={"readySeconds": 6}) | {"efa-stack:edition": 2})
    cluster.api.create(objects.namespace("other", {"pod-security.kubernetes.io/enforce": "privileged"}))
    cluster.api.create(foreign_daemon_set("rte", {"name": "resource-topology"}, "rte"))
    cluster.api.create(foreign_daemon_set("nfd", {"app": "nfd"}, "nfd-topology-updater"))
    cluster.until(lambda: len(cluster.api.list("Pod", "other")) == 4)
    refused(cluster, stack.up, "other/rte: is another resource", "NFD's topology updater, and runs on p5-0\n")
    for name in ("rte", "nfd"):
        cluster.api.delete("DaemonSet", name, "other")

    assert "config.yaml: no such file" in failed(stack, "numa", "CrashLoop").output
    assert true_conditions(stack) == {"Progressing": "DaemonSetIsUpdating"}

    stack.configure(config(nodeGroups=[group]) | {"efa-stack:edition": 3})
    stack.up()
    assert published(cluster) == {"p5-0": "restricted"}
    code, report = status(stack)
    assert (code, [node["policy"] for node in report["numa"]["nodeStates"]]) == (0, ["restricted"])
    with pytest.raises(ApiError, match="Required value"):
        cluster.api.patch("NodeResourceTopology", "p5-0", {"zones": [{"name": "node-0"}]})

    # Told to leave the CRD that we made, we stop changing it and never delete it.
    stack.configure(config(nodeGroups=[group], installCrd=False))
    assert changed(stack.up()) == {"numa-record": "update"}
    cluster.remove_node("p5-0")
    cluster.until(lambda: published(cluster) == {})
    stack.destroy()
    assert list(everything(cluster)) == [f"CustomResourceDefinition {CRD}"]
