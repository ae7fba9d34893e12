"""From a new cluster to `destroy`, on each platform."""

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import EL10, MULTI_ARCH_PLUGIN, P4D, plugin_pods
from tests.e2e.support import CLUSTERS, advertised, causes, changed, failed, marked, status


def our_labels(cluster):
    keys = set()
    for node in cluster.api.list("Node"):
        keys.update(key for key in node["metadata"]["labels"] if "fms.io" in key or "aws-efa" in key)
    return keys


def refreshed(cluster, stack):
    """Return what `up --refresh` changes, and how often it reads KMM's account of the nodes."""
    before = len(cluster.requests)
    steps = changed(stack.up("--refresh"))
    return steps, sum(request.resource == "nodemodulesconfigs" for request in cluster.requests[before:])


def test_a_mixed_cluster_from_first_preview_to_destroy(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "mixed.yaml")
    stack = new_stack(cluster, {"efa-stack:efa": {"devicePlugin": {"image": MULTI_ARCH_PLUGIN}}})

    preview = stack.preview()
    assert cluster.writes == []
    first = stack.up()
    assert sorted(preview.steps) == sorted(first.steps)

    offered = {"efa0-0": 4, "efa1-0": 32, "efa2-0": 16, "efa3-0": 2, "efa4-0": 1, "arm-0": 1}
    assert advertised(cluster) == offered
    assert plugin_pods(cluster).keys() == offered.keys()
    outputs = stack.outputs()["efa"]
    assert outputs | {"kernels": len(outputs["kernels"])} == {
        "status": "Ready",
        "resourceName": "fms.io/efa",
        "nodeSelector": {"feature.node.kubernetes.io/fms.io.efa.present": "true"},
        "kernels": 3,
        "nodes": {"efa": 6, "ready": 6},
        "problems": [],
    }
    assert any("of 6 EFA nodes ready" in message for message in first.messages)
    # The real KMM can build an image twice: its cache may show the finished Build gone before the status that says so
    # (internal/controllers/mbsc_reconciler.go, 2.7).
    assert sorted({build.image: build.arch for build in cluster.builds}.values()) == ["amd64", "amd64", "arm64"]
    assert cluster.real_programs or len(cluster.builds) == 3
    assert all(cluster.machine(name).driver.startswith("image-registry.") for name in offered)

    stack.pulumi("up", "--yes", "--expect-no-changes")
    steps, reads_of_one_look = refreshed(cluster, stack)
    assert steps == {}
    assert status(stack, "--stack", "dev")[0] == 0
    # The look that an unchanged stack begins early does not count after a write.
    cluster.api.patch("SecurityContextConstraints", "aws-efa-device-plugin", {"allowHostNetwork": True})
    steps, reads = refreshed(cluster, stack)
    assert steps == {"efa-scc": "update"} and reads > reads_of_one_look

    stack.destroy()
    order = [deletion.kind for deletion in cluster.deletions if deletion.name.startswith(("aws", "efa-system"))]
    last = {kind: position for position, kind in enumerate(order)}
    assert last["DaemonSet"] < last["Module"] < last["RoleBinding"] < last["ServiceAccount"] < last["Namespace"]
    assert last["Module"] < last["NodeFeatureRule"]
    assert marked(cluster) == {}
    cluster.until(lambda: not our_labels(cluster))


def test_nodes_come_and_go_with_no_further_run(start_cluster, new_stack):
    cluster = start_cluster({"nodeGroups": [{"name": "worker"}, {"name": "unscanned", "faults": ["noNfdWorker"]}]})
    stack = new_stack(cluster)

    empty = stack.up()
    assert stack.outputs()["efa"]["status"] == "NoDevices"
    assert "warning: efa is NoDevices" in empty.output
    assert causes(stack.outputs()["efa"]) == {"NfdWorkerAbsent": ["unscanned-0"]}
    assert status(stack)[0] == 3

    names = [*cluster.add_nodes(P4D), *cluster.add_nodes({"name": "new", "efa": {"device": "efa3"}, **EL10})]
    cluster.until(lambda: set(advertised(cluster)) == set(names))
    histories = [list(cluster.machine(name).history) for name in names]

    cluster.cordon("p4d-0")
    cluster.set_ready("p4d-1", False)
    assert changed(stack.up()) == {"efa-module": "update"}
    assert stack.outputs()["efa"]["nodes"] == {"efa": 3, "ready": 2}
    assert causes(stack.outputs()["efa"])["NodeNotReady"] == ["p4d-1"]
    assert [cluster.machine(name).history for name in names] == histories

    for name in names:
        cluster.remove_node(name)
    assert stack.up().steps == []
    assert stack.outputs()["efa"]["status"] == "NoDevices"


def test_changes_update_in_place(start_cluster, new_stack, proxy_for, tmp_path):
    cluster = start_cluster({"version": "4.18", "nodeGroups": [{"name": "worker"}, P4D]})
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "efa-system"}})
    stack = new_stack(cluster, {"efa-stack:efa": {"driver": {"installerVersion": "1.50.0"}}})
    stack.up()
    objects, old_driver = marked(cluster), cluster.machine("p4d-0").driver
    assert "NodeFeatureRule.nfd.openshift.io aws" in objects

    config = {"efa-stack:efa": {"devicePlugin": {"image": MULTI_ARCH_PLUGIN}}}
    stack.configure(config)
    assert changed(stack.up()) == dict.fromkeys(["efa-record", "efa-dockerfile", "efa-module", "efa-plugin"], "update")
    assert cluster.machine("p4d-0").driver not in (old_driver, None, "in-tree")
    pods = cluster.api.list("Pod", "efa-system", "efa-stack/pod")
    assert [pod["spec"]["containers"][0]["image"] for pod in pods] == [MULTI_ARCH_PLUGIN] * 2

    elsewhere = write_kubeconfig(tmp_path / "config", cluster, server=proxy_for(cluster).url, context="renamed")
    stack.configure(config | {"kubernetes:context": "renamed", "kubernetes:kubeconfig": str(elsewhere)})
    assert changed(stack.up()) == {"cluster": "update"}
    assert marked(cluster) == objects

    cluster.api.delete("NodeFeatureRule", "aws", "efa-system")
    cluster.api.delete("DaemonSet", "aws-efa-device-plugin", "efa-system")
    assert "pulumi up --refresh" in failed(stack, "efa", "ObjectMissing").output
    stack.pulumi("config", "set", "--path", "efa-stack:efa.devicePlugin.maxUnavailable", "2")
    assert "has lost DaemonSet efa-system/aws-efa-device-plugin" in stack.up(check=False).output
    stack.up("--refresh")
    assert marked(cluster).keys() == objects.keys()
    assert advertised(cluster) == {"p4d-0": 4, "p4d-1": 4}

    stack.destroy()
    assert marked(cluster) == {}
    assert "deletionTimestamp" not in cluster.api.get("Namespace", "efa-system")["metadata"]


def test_plain_kubernetes_with_the_host_driver(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "eks.yaml")
    stack = new_stack(cluster)

    stack.up()
    assert advertised(cluster, "vpc.amazonaws.com/efa") == {"p5-0": 32, "p5-1": 32}
    assert set(marked(cluster)) == {
        "Namespace efa-system",
        "ConfigMap efa-stack-efa",
        "NodeFeatureRule.nfd.k8s-sigs.io aws",
        "ServiceAccount efa-device-plugin",
        "DaemonSet aws-efa-device-plugin",
    }
    assert cluster.machine("p5-0").driver == "in-tree"

    stack.configure({"efa-stack:efa": {"enabled": False}})
    stack.up()
    assert marked(cluster) == {}
    assert "efa" not in stack.outputs()


def test_plain_kubernetes_builds_and_then_loads_what_was_built(start_cluster, new_stack):
    ubuntu = {"name": "ubuntu", "kernel": "6.8.0-1021-aws", "osImage": "Ubuntu 24.04.1 LTS", "efa": {"device": "efa1"}}
    cluster = start_cluster({"platform": "kubernetes", "kmm": "2.6", "crds": "minimal", "nodeGroups": [P4D, ubuntu]})
    driver = {"image": "example.com/efa", "builderImage": "example.com/builder:${KERNEL_FULL_VERSION}"}
    stack = new_stack(cluster, {"efa-stack:efa": {"driver": driver | {"mode": "build"}}})

    stack.up()
    assert cluster.machine("ubuntu-0").driver.startswith("example.com/efa:6.8.0-1021-aws-")
    history = list(cluster.machine("ubuntu-0").history)

    stack.configure({"efa-stack:efa": {"driver": driver | {"mode": "prebuilt"}}})
    assert changed(stack.up()) == {"efa-record": "update", "efa-module": "update", "efa-dockerfile": "delete"}
    assert cluster.machine("ubuntu-0").history == history
    assert stack.outputs()["efa"]["nodes"] == {"efa": 3, "ready": 3}

    stack.configure({"efa-stack:efa": {"driver": {"mode": "prebuilt", "image": "example.com/efa:v2"}}})
    running = stack.start("up")
    running.wait_for("DriverImageMissing on 3 nodes")
    cluster.push_image("example.com/efa:v2")
    running.finish(check=True)
    assert cluster.machine("ubuntu-0").driver == "example.com/efa:v2"


def test_a_locked_down_build_for_real_time_and_64k_kernels(start_cluster, new_stack):
    tainted = {"efa": {"device": "efa2"}, "taints": [{"key": "dedicated", "effect": "NoSchedule"}]}
    groups = [
        {"name": "rt", "kernel": "5.14.0-427.68.1.el9_4.x86_64+rt", **tainted},
        {"name": "arm", "kernel": "6.12.0-231.12.el10nv.aarch64+64k", "arch": "arm64", **tainted},
    ]
    cluster = start_cluster({"nodeGroups": [{"name": "worker"}, *groups]})
    driver = {
        "peerMemory": True,
        "signing": {"keySecret": "key", "certSecret": "cert"},
        "registrySecret": "push",
        "proxy": {"https": "http://proxy.example.com:3128"},
        "image": "example.com/efa",
        "overrides": [{"series": "6.12", "installerVersion": "1.50.0", "image": "example.com/efa-next"}],
    }
    stack = new_stack(cluster, {"efa-stack:efa": {"driver": driver, "devicePlugin": {"image": MULTI_ARCH_PLUGIN}}})

    running = stack.start("up")
    running.wait_for("NoBuildNode on 1 node (arm-0)")
    for name in ("key", "cert"):
        metadata = {"name": name, "namespace": "efa-system"}
        cluster.api.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": {name: "x"}})
    cluster.add_nodes({"name": "arm-builder", "arch": "arm64"})
    running.finish(check=True)
    assert cluster.machine("rt-0").driver.startswith("example.com/efa:5.14.0-427.68.1.el9_4.x86_64_rt-")
    assert cluster.is_signed(cluster.machine("rt-0").driver)
    assert cluster.machine("arm-0").driver.startswith("example.com/efa-next:6.12.0-231.12.el10nv.aarch64_64k-")
    assert {build.arch: "1.50.0" in build.arguments["EFA_INSTALLER_URL"] for build in cluster.builds} == {
        "amd64": False,
        "arm64": True,
    }
    assert stack.up("--refresh").steps == []


def test_a_pasted_efadriver_spec_on_the_oldest_kmm(start_cluster, new_stack):
    cluster = start_cluster({"version": "4.14", "kmm": "2.0", "nodeGroups": [{"name": "worker"}, P4D]})
    spec = {
        "kmmNamespace": "openshift-kmm",
        "awsEfaInstallerVer": "1.26.1",
        "devicePluginServiceAccount": "ocp-efa-operator-efa-device-plugin-sa",
        "openShift": True,
        "nodeSelector": {},
        "efaDevicePluginImage": "ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1",
        "imagePullSecrets": [],
    }
    stack = new_stack(cluster, {"efa-stack:efa": spec})

    assert "older than 2.3" in stack.up().output
    assert advertised(cluster) == {"p4d-0": 4, "p4d-1": 4}
    assert "1.26.1" in cluster.builds[0].arguments["EFA_INSTALLER_URL"]

    stack.configure({"efa-stack:efa": spec | {"efaDevicePluginImage": None, "devicePlugin": {"flavor": "aws"}}})
    assert changed(stack.up()) == dict.fromkeys(["efa-record", "efa-scc", "efa-plugin"], "update")
    assert advertised(cluster, "vpc.amazonaws.com/efa") == {"p4d-0": 4, "p4d-1": 4}
    assert advertised(cluster) == {}
