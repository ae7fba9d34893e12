"""An NFD that runs in pods on plain Kubernetes labels a node only once the real one could."""

from pathlib import Path

from sandbox import crds
from sandbox.crds import nfd as nfd_crds
from sandbox.standins.objects import RESTRICTED, new, workload

BARE = Path(__file__).parents[2] / "sandbox/clusters/bare-kubernetes.yaml"
IMAGE = "registry.k8s.io/nfd/node-feature-discovery:v0.19.0"
RBAC = "rbac.authorization.k8s.io/v1"
PREFIX = "feature.node.kubernetes.io/"
SCANNED, HAS_EFA = f"{PREFIX}kernel-version.major", f"{PREFIX}efa"
MOUNTS = {"/host-sys": "/sys", "/host-etc/os-release": "/etc/os-release"}
VARIABLES = {"NODE_NAME": "spec.nodeName", "POD_NAME": "metadata.name", "POD_UID": "metadata.uid"}


def having(cluster, label):
    return [node["metadata"]["name"] for node in cluster.api.list("Node", selector=label)]


def rule():
    term = {"feature": "pci.device", "matchExpressions": {"device": {"op": "In", "value": ["efa1"]}}}
    spec = {"rules": [{"name": "efa", "labels": {HAS_EFA: "true"}, "matchFeatures": [term]}]}
    return new("nfd.k8s-sigs.io/v1alpha1", "NodeFeatureRule", "efa", spec=spec)


def program(kind, name, *arguments, variables=VARIABLES, mounts=None, **pod):
    mounts = {f"v{number}": paths for number, paths in enumerate((mounts or {}).items())}
    container = {
        "name": name,
        "image": IMAGE,
        "command": [f"nfd-{name}"],
        "args": list(arguments),
        "env": [{"name": key, "valueFrom": {"fieldRef": {"fieldPath": path}}} for key, path in variables.items()],
        "volumeMounts": [{"name": volume, "mountPath": target} for volume, (target, _) in mounts.items()],
        "securityContext": RESTRICTED,
    }
    volumes = [{"name": volume, "hostPath": {"path": source}} for volume, (_, source) in mounts.items()]
    spec = workload(name, {"serviceAccountName": name, "containers": [container], "volumes": volumes, **pod})
    if kind == "DaemonSet":
        spec["updateStrategy"] = {"rollingUpdate": {"maxUnavailable": "100%"}}
    return new("apps/v1", kind, name, "nfd", spec=spec)


def grant(cluster, account, group, resources, verbs):
    name = f"{account}-{resources.split()[0]}"
    rules = [{"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}]
    subjects = [{"kind": "ServiceAccount", "name": account, "namespace": "nfd"}]
    cluster.api.create(new(RBAC, "ClusterRole", name.replace("/", "-"), rules=rules))
    role = {"kind": "ClusterRole", "name": name.replace("/", "-")}
    cluster.api.create(new(RBAC, "ClusterRoleBinding", role["name"], roleRef=role, subjects=subjects))


def test_labels_wait_for_everything_that_nfd_needs(start_cluster):
    cluster = start_cluster(BARE)
    api = cluster.api

    def lacks(text):
        cluster.until(lambda: any(text in line for line in cluster.log))
        cluster.settle()
        assert having(cluster, SCANNED) == []

    api.create(new("v1", "Namespace", "nfd"))
    for account in ("master", "worker"):
        api.create(new("v1", "ServiceAccount", account, "nfd"))
    api.apply(program("Deployment", "master"))
    lacks("does not serve nodefeatures")
    crds.install(api, nfd_crds.of_a_full_install(cluster.spec))
    api.create(rule())
    lacks("master cannot get nodes")
    grant(cluster, "master", "", "nodes nodes/status", "get list patch update")
    grant(cluster, "master", "nfd.k8s-sigs.io", "nodefeatures nodefeaturerules nodefeaturegroups", "get list watch")
    grant(cluster, "master", "nfd.k8s-sigs.io", "nodefeaturegroups/status", "patch update")

    api.apply(program("DaemonSet", "worker", variables={}, mounts=MOUNTS))
    cluster.until(lambda: any("violates PodSecurity" in event["message"] for event in api.list("Event", "nfd")))
    cluster.set_image_fault(IMAGE, "unpullable")
    api.patch("Namespace", "nfd", {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "privileged"}}})
    cluster.until(lambda: "ImagePullBackOff" in str(api.list("Pod", "nfd", "app=worker")))
    cluster.set_image_fault(IMAGE, None)
    lacks("NODE_NAME")
    everywhere = {"tolerations": [{"operator": "Exists"}]}
    api.apply(program("DaemonSet", "worker", mounts=MOUNTS))
    lacks("worker cannot create nodefeatures")
    grant(cluster, "worker", "nfd.k8s-sigs.io", "nodefeatures", "create get update delete")
    grant(cluster, "worker", "", "pods", "get")
    cluster.until(lambda: api.get("DaemonSet", "worker", "nfd")["status"]["numberReady"] == 1)
    lacks("master cannot list namespaces")
    grant(cluster, "master", "", "namespaces", "list watch")
    cluster.until(lambda: having(cluster, SCANNED) == ["worker-0"])

    api.apply(program("DaemonSet", "worker", **everywhere))
    cluster.until(lambda: len(having(cluster, SCANNED)) == 3)
    assert having(cluster, HAS_EFA) == []
    api.apply(program("DaemonSet", "worker", mounts=MOUNTS, **everywhere))
    cluster.until(lambda: having(cluster, HAS_EFA) == ["p5-0", "p5-1"])

    api.delete("DaemonSet", "worker", "nfd")
    cluster.until(lambda: having(cluster, SCANNED) == [])
    api.apply(program("DaemonSet", "worker", "-owner-refs=node", mounts=MOUNTS, **everywhere))
    lacks("worker cannot get nodes")
    grant(cluster, "worker", "", "nodes", "get")
    cluster.until(lambda: having(cluster, HAS_EFA) == ["p5-0", "p5-1"])
    api.delete("DaemonSet", "worker", "nfd")
    cluster.until(lambda: not api.list("Pod", "nfd", "app=worker"))
    cluster.settle()
    assert having(cluster, HAS_EFA) == ["p5-0", "p5-1"]

    api.delete("Deployment", "master", "nfd")
    cluster.until(lambda: not api.list("Pod", "nfd"))
    cluster.settle()
    api.delete("NodeFeatureRule", "efa")
    cluster.settle()
    assert having(cluster, HAS_EFA) == ["p5-0", "p5-1"]


def test_the_gpu_operators_nfd_skips_a_node_with_another_taint(start_cluster):
    groups = [
        {"name": "worker"},
        {"name": "gpu", "efa": {}, "taints": [{"key": "nvidia.com/gpu"}]},
        {"name": "other", "efa": {}, "taints": [{"key": "dedicated"}]},
    ]
    cluster = start_cluster(
        {"platform": "kubernetes", "nfd": "gpuOperator", "leftoverCrds": ["kmm"], "nodeGroups": groups}
    )
    assert having(cluster, f"{PREFIX}pci-1d0f.present") == ["gpu-0", "worker-0"]
    assert cluster.api.get("DaemonSet", "gpu-operator-node-feature-discovery-worker", "gpu-operator")
    assert cluster.api.list("Module") == cluster.api.list("ValidatingWebhookConfiguration") == []
    cluster.api.create(rule())
    cluster.until(lambda: having(cluster, HAS_EFA) == ["gpu-0"])

    cluster.api.delete("CustomResourceDefinition", "nodefeaturerules.nfd.k8s-sigs.io")
    cluster.until(lambda: any("does not serve nodefeaturerules" in line for line in cluster.log))
