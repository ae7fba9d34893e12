"""The GPU component on the real engine."""

import re

import yaml

from efa_stack.core import rights
from efa_stack.core.platform import Platform
from efa_stack.gpu import rights as gpu_rights
from sandbox import crds
from sandbox.proxy import write_kubeconfig
from tests.e2e.released.restore import restore
from tests.e2e.support import CLUSTERS, ROOT, advertised, causes, changed, failed, marked, paste, refused, status

GPU = "nvidia.com/gpu"
NAMESPACE = "gpu-system"
PAUSED = "paused-for-driver-upgrade"
H100 = [{"vendor": "10de", "device": "2330", "class": "0302", "count": 8}]
UBUNTU = {"kernel": "6.8.0-1021-aws", "osImage": "Ubuntu 24.04.1 LTS", "pci": H100}


def gpu_alone(**settings):
    return {"efa-stack:efa": {"enabled": False}, "efa-stack:gpu": settings}


def pods(cluster, part):
    found = cluster.api.list("Pod", NAMESPACE, f"efa-stack/gpu-part={part}")
    return {pod["spec"].get("nodeName"): pod for pod in found}


def uids(cluster, part):
    return {node: pod["metadata"]["uid"] for node, pod in pods(cluster, part).items()}


def drivers(cluster):
    found = cluster.api.list("DaemonSet", NAMESPACE, "efa-stack/gpu-part=driver")
    return sorted(each["spec"]["template"]["spec"]["containers"][0]["image"].partition(":")[2] for each in found)


def loaded(cluster, node):
    module = cluster.machine(node).modules.get("nvidia")
    return module and module.source.rpartition("/")[2]


def is_running(cluster, job):
    return cluster.api.get("Pod", job["metadata"]["name"], "jobs") is not None


def give_a_controller(cluster, job):
    owner = cluster.api.get("ServiceAccount", "default", "jobs")["metadata"]
    reference = {"apiVersion": "v1", "kind": "ServiceAccount", "name": "default", "uid": owner["uid"]}
    patch = {"metadata": {"ownerReferences": [reference | {"controller": True}]}}
    cluster.api.patch("Pod", job["metadata"]["name"], patch, "jobs")


def is_cordoned(cluster, node):
    return bool(cluster.api.get("Node", node)["spec"].get("unschedulable"))


def eviction_blocked(stack):
    return next((each for each in status(stack)[1]["gpu"]["problems"] if each["cause"] == "EvictionBlocked"), None)


def approval(run):
    return re.search(r"reload-[0-9a-f]+", run.output)[0]


def deployer_with_only_the_listed_rights(cluster):
    needed = gpu_rights.needed(gpu_rights.WIDEST, Platform(frozenset({"security.openshift.io/v1"})))
    rules = [
        {"apiGroups": [right.group], "resources": [right.resource], "verbs": [right.verb]}
        | ({"resourceNames": [right.name]} if right.name else {})
        for right in {*needed, *rights.of_every_component(NAMESPACE)}
    ]
    header = {"apiVersion": "rbac.authorization.k8s.io/v1", "metadata": {"name": "deployer"}}
    cluster.api.create(header | {"kind": "ClusterRole", "rules": rules})
    binding = {
        "roleRef": {"kind": "ClusterRole", "name": "deployer"},
        "subjects": [{"kind": "User", "name": "deployer"}],
    }
    cluster.api.create(header | {"kind": "ClusterRoleBinding", **binding})
    return str(write_kubeconfig(cluster.directory / "deployer", cluster, token=cluster.token_for("deployer")))


def test_the_example_beside_efa_through_an_upgrade_and_a_change_of_mode(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "gpu.yaml")
    example = yaml.safe_load((ROOT / "examples" / "Pulumi.gpu.yaml").read_text())["config"]
    stack = new_stack(cluster, example | {"kubernetes:context": "sandbox"})

    preview = stack.preview()
    assert cluster.writes == []
    assert "Driver mode toolkit installs driver 595.91.07 for RHCOS" in preview.output
    assert sorted(preview.steps) == sorted(stack.up().steps)
    assert advertised(cluster, GPU) == {"p5-0": 8, "p5-1": 8, "g6-0": 1}
    assert advertised(cluster) == {"p5-0": 32, "p5-1": 32}
    outputs = stack.outputs()["gpu"]
    assert outputs | {"drivers": len(outputs["drivers"])} == {
        "status": "Ready",
        "resourceName": GPU,
        "nodeSelector": {"nvidia.com/gpu.present": "true"},
        "mode": "toolkit",
        "drivers": 2,
        "nodes": {"gpu": 3, "ready": 3, "outdated": 0},
        "problems": [],
    }
    assert stack.up("--refresh").steps == []

    job = cluster.run_job("p5-0", GPU, 8)
    # A driver that was compiled on the node outlasts its pod, and so does the job.
    replaced = pods(cluster, "driver")["p5-0"]["metadata"]
    cluster.api.delete("Pod", replaced["name"], NAMESPACE)
    cluster.until(lambda: uids(cluster, "driver").get("p5-0", replaced["uid"]) != replaced["uid"])
    cluster.until(lambda: pods(cluster, "driver")["p5-0"]["status"]["phase"] == "Running")
    cluster.until(lambda: status(stack)[0] == 0)
    assert is_running(cluster, job)
    before = [uids(cluster, "driver"), uids(cluster, "container-toolkit")]
    images = {
        "containerToolkit": {"image": "example.com/container-toolkit:next"},
        "devicePlugin": {"image": "example.com/k8s-device-plugin:next"},
    }
    stack.configure({"efa-stack:gpu": {"driver": {"version": "610.57.04"}, **images}})
    upgrade = stack.up()
    assert set(changed(upgrade).values()) == {"update"} and "is in effect on no node" in upgrade.output
    assert causes(stack.outputs()["gpu"]) == {"DriverOutdated": ["g6-0", "p5-0", "p5-1"]}
    assert [uids(cluster, "driver"), uids(cluster, "container-toolkit")] == before
    plugins = pods(cluster, "device-plugin").values()
    assert {pod["spec"]["containers"][0]["image"] for pod in plugins} == {images["devicePlugin"]["image"]}

    for part in ("container-toolkit", "driver"):
        cluster.api.delete("Pod", pods(cluster, part)["g6-0"]["metadata"]["name"], NAMESPACE)
    cluster.until(lambda: loaded(cluster, "g6-0") == "driver:610.57.04-rhel9")
    assert causes(status(stack)[1]["gpu"])["DriverOutdated"] == ["p5-0", "p5-1"]
    assert loaded(cluster, "p5-0") == "driver:595.91.07-rhel9"
    assert [node["driver"] for node in status(stack)[1]["gpu"]["nodeStates"]][1:] == ["595.91.07"] * 2

    precompiled = {"mode": "precompiled", "image": "example.com/own-driver"}
    stack.configure({"efa-stack:gpu": {"driver": precompiled}})
    refusal = refused(cluster, stack.up, f"jobs/{job['metadata']['name']} on p5-0", "driver.allowReload")
    in_the_way = f"jobs/{job['metadata']['name']} (has no controller)"
    assert in_the_way in refusal.output

    for node in ("p5-0", "p5-1"):
        cluster.cordon(node)
    cluster.set_image_fault("own-driver", ["arm64"])
    stack.configure({"efa-stack:gpu": {"driver": precompiled | {"allowReload": approval(refusal)}}})
    failed(stack, "gpu", "NoImageForArchitecture")
    cluster.set_image_fault("own-driver", None)
    blocked = cluster.until(lambda: eviction_blocked(stack))
    assert blocked["nodes"] == ["p5-0"] and in_the_way in blocked["detail"]
    assert is_running(cluster, job) and loaded(cluster, "p5-0") == "driver:595.91.07-rhel9"
    cluster.until(lambda: not is_cordoned(cluster, "p5-0") and not is_cordoned(cluster, "p5-1"))
    give_a_controller(cluster, job)
    cluster.until(lambda: not is_running(cluster, job))
    cluster.until(lambda: len(advertised(cluster, GPU)) == 3)
    assert stack.up().changes == {"delete": 2}
    kernels = ["5.14.0-570.49.1.el9_6.x86_64", "5.14.0-570.62.1.el9_6.x86_64"]
    assert drivers(cluster) == [f"595-{kernel}-rhel9" for kernel in kernels]
    assert loaded(cluster, "p5-0") == f"own-driver:595-{kernels[0]}-rhel9"

    stack.destroy()
    order = [each.name for each in cluster.deletions if each.kind == "DaemonSet" and each.namespace == NAMESPACE]
    assert order[2:4] == ["nvidia-device-plugin", "nvidia-container-toolkit"]
    assert marked(cluster, "RuntimeClass") == {}
    cluster.until(lambda: not cluster.api.list("Node", selector="nvidia.com/gpu.present"))


def test_a_released_stack_takes_up_edition_3_gdrcopy_and_peer_memory(start_cluster, new_stack):
    stack, cluster = restore("gpu", start_cluster, new_stack)
    config = yaml.safe_load(stack.config_file.read_text())["config"]
    job = cluster.run_job("p5-0", GPU, 8)
    before = [uids(cluster, "driver"), uids(cluster, "container-toolkit")]
    config["efa-stack:edition"] = 3
    config["efa-stack:gpu"]["gdrcopy"] = {}
    stack.configure(config)
    refusal = refused(cluster, stack.up, "starts only where CUDA works", job["metadata"]["name"])
    config["efa-stack:gpu"]["driver"]["allowReload"] = approval(refusal)
    stack.configure(config)
    stack.up()
    assert [uids(cluster, "driver"), uids(cluster, "container-toolkit")] == before and is_running(cluster, job)
    assert causes(stack.outputs()["gpu"])["GdrcopyNotLoaded"] == ["g6-0", "p5-0", "p5-1"]
    assert cluster.api.get("RuntimeClass", "nvidia")["handler"] == "nvidia"
    assert stack.up().steps == []

    def replace_driver(node):
        cluster.api.delete("Pod", pods(cluster, "driver")[node]["metadata"]["name"], NAMESPACE)

    def node_state(node):
        return next(state for state in status(stack)[1]["gpu"]["nodeStates"] if state["name"] == node)

    def is_paused(node):
        labels = cluster.api.get("Node", node)["metadata"]["labels"]
        return {labels.get(f"nvidia.com/gpu.deploy.{part}") for part in ("device-plugin", "client")} == {PAUSED}

    # A budget holds the manager up in mid-pause, and NFD's next write leaves the pause alone.
    give_a_controller(cluster, job)
    budget = {"apiVersion": "policy/v1", "kind": "PodDisruptionBudget", "spec": {"minAvailable": 1, "selector": {}}}
    cluster.api.create(budget | {"metadata": {"name": "train", "namespace": "jobs"}})
    replace_driver("p5-0")
    cluster.until(lambda: is_paused("p5-0") and is_cordoned(cluster, "p5-0"))
    rule = {"apiVersion": "nfd.k8s-sigs.io/v1alpha1", "kind": "NodeFeatureRule"}
    entries = [{"name": "other", "labels": {"example.com/other": "true"}}]
    cluster.api.create(rule | {"metadata": {"name": "other", "namespace": NAMESPACE}, "spec": {"rules": entries}})
    cluster.until(lambda: "example.com/other" in cluster.api.get("Node", "p5-0")["metadata"]["labels"])
    assert is_paused("p5-0") and "p5-0" not in pods(cluster, "device-plugin") and is_running(cluster, job)
    assert job["metadata"]["name"] in node_state("p5-0")["detail"]
    cluster.api.delete("PodDisruptionBudget", "train", "jobs")
    cluster.until(lambda: node_state("p5-0")["ready"])
    assert (node_state("p5-0")["gdrcopy"], node_state("p5-0")["gpuDirect"]) == ("yes", "DMA-BUF")

    # With efa_nv_peermem loaded a new driver evicts nothing, and a reboot loads every module in order.
    config["efa-stack:efa"] = {"driver": {"peerMemory": True}}
    stack.configure(config)
    stack.up()
    job = cluster.run_job("p5-1", GPU, 8)
    give_a_controller(cluster, job)
    replace_driver("p5-1")
    cluster.until(lambda: node_state("p5-1").get("cause") == "ModuleInUse")
    assert is_running(cluster, job)
    cluster.api.delete("Pod", job["metadata"]["name"], "jobs")
    cluster.reboot("p5-1")
    cluster.until(lambda: node_state("p5-1")["gpuDirect"] == "peer memory")
    modules = list(cluster.machine("p5-1").modules)
    assert modules.index("nvidia") < min(modules.index("gdrdrv"), modules.index("efa_nv_peermem"))

    cluster.add_nodes({"name": "bad", "pci": H100, "options": {"gpu": {"noFabric": True}}})
    cluster.until(lambda: causes(status(stack)[1]["gpu"]).get("CudaFailed") == ["bad-0"])
    assert "bad-0" not in advertised(cluster, GPU)


def test_kernels_and_pools_come_and_go_on_plain_kubernetes(start_cluster, new_stack):
    groups = [
        {"name": "p5", "instanceType": "p5.48xlarge", **UBUNTU},
        {"name": "p4", "instanceType": "p4d.24xlarge", **UBUNTU, "kernel": "5.15.0-1", "osImage": "Ubuntu 22.04.5 LTS"},
    ]
    cluster = start_cluster({"platform": "kubernetes", "podSecurity": "baseline", "nodeGroups": groups})
    stack = new_stack(cluster, gpu_alone())
    stack.up()
    assert drivers(cluster) == ["595.91.07-ubuntu22.04", "595.91.07-ubuntu24.04"]

    # One run changes the mode, and the pool that has no nodes gets its DaemonSet too.
    cluster.remove_node("p4-0")
    settings = {"driver": {"mode": "precompiled"}}
    stack.configure(gpu_alone(**settings))
    stack.up()
    assert drivers(cluster) == ["595-5.15.0-1-ubuntu22.04", "595-6.8.0-1021-aws-ubuntu24.04"]
    assert loaded(cluster, "p5-0") == "driver:595-6.8.0-1021-aws-ubuntu24.04"
    cluster.add_nodes(groups[1])
    cluster.until(lambda: advertised(cluster, GPU) == {"p5-0": 8, "p4-1": 8})

    cluster.reboot("p5-0", kernel="6.14.0-1-aws")
    cluster.until(lambda: "p5-0" not in pods(cluster, "driver"))
    code, report = status(stack)
    assert (code, causes(report["gpu"])["RunNeeded"]) == (1, ["p5-0"])
    job = cluster.run_job("p4-1", GPU)
    run = stack.up()
    assert run.changes == {"create": 1, "delete": 1} and "builds only for kernel 6.8" in run.output
    assert drivers(cluster) == ["595-5.15.0-1-ubuntu22.04", "595-6.14.0-1-aws-ubuntu24.04"]

    stack.configure(gpu_alone(**settings, nodeSelector={"node.kubernetes.io/instance-type": "p5.48xlarge"}))
    refused(cluster, stack.up, "on 1 node (p4-1)", job["metadata"]["name"])
    stack.configure({"efa-stack:efa": {"enabled": False}})
    refusal = refused(cluster, stack.up, "stops the GPU driver", job["metadata"]["name"])
    paste(stack, refusal.output)
    stack.up()
    assert marked(cluster, "RuntimeClass") == {}

    for name in ("p5-0", "p4-1"):
        cluster.remove_node(name)
    cluster.add_nodes({"name": "ami", "pci": H100, "options": {"gpu": {"hostDriver": True, "hostToolkit": True}}})
    stack.configure(gpu_alone(driver={"mode": "host"}, containerToolkit={"enabled": False}))
    stack.up()
    assert advertised(cluster, GPU) == {"ami-0": 8}
    assert [each["metadata"]["name"] for each in cluster.api.list("DaemonSet")] == ["nvidia-device-plugin"]


def test_a_listed_target_serves_a_new_kernel_with_no_further_run(start_cluster, new_stack):
    # NFD's worker labels neither the system nor the kernel here, so a rule of ours has to.
    options = {"nfd": {"labelSources": ["pci"]}}
    cluster = start_cluster({"platform": "kubernetes", "options": options, "nodeGroups": [{"name": "p5", **UBUNTU}]})
    coming = {"os": "ubuntu", "osVersion": "24.04", "kernel": "6.14.0-1-aws"}
    stack = new_stack(cluster, gpu_alone(driver={"mode": "precompiled", "targets": [coming]}))
    stack.up()

    cluster.reboot("p5-0", kernel=coming["kernel"])
    cluster.until(lambda: loaded(cluster, "p5-0") == "driver:595-6.14.0-1-aws-ubuntu24.04")
    cluster.until(lambda: status(stack)[0] == 0)

    # A precompiled driver does not outlast its pod, though nothing has changed.
    job = cluster.run_job("p5-0", GPU)
    give_a_controller(cluster, job)
    cluster.api.delete("Pod", pods(cluster, "driver")["p5-0"]["metadata"]["name"], NAMESPACE)
    cluster.until(lambda: not is_running(cluster, job))
    cluster.until(lambda: status(stack)[0] == 0)
    before = uids(cluster, "driver")

    stack.configure(gpu_alone(driver={"mode": "precompiled"}))
    stack.up()
    assert drivers(cluster) == ["595-6.14.0-1-aws-ubuntu24.04"]
    assert uids(cluster, "driver") == before


def test_the_clusters_proxy_reaches_the_driver_and_injected_certificates_are_no_drift(start_cluster, new_stack):
    cluster = start_cluster({"kmm": "absent", "nodeGroups": [{"name": "p5", "pci": H100}]})
    cluster.world.install_crds([crds.define("Proxy", "config.openshift.io/v1", namespaced=False, plural="proxies")])
    cluster.api.discover()
    proxy = {"httpsProxy": "http://proxy.example.com:3128", "trustedCA": {"name": "corporate"}}
    cluster.api.create(
        {"apiVersion": "config.openshift.io/v1", "kind": "Proxy", "metadata": {"name": "cluster"}, "spec": proxy}
    )
    stack = new_stack(cluster, gpu_alone())
    stack.env["KUBECONFIG"] = deployer_with_only_the_listed_rights(cluster)
    stack.up()

    pod = pods(cluster, "driver")["p5-0"]["spec"]
    assert {"name": "HTTPS_PROXY", "value": proxy["httpsProxy"]} in pod["containers"][0]["env"]
    [bundle] = cluster.api.list("ConfigMap", NAMESPACE, "config.openshift.io/inject-trusted-cabundle=true")
    name = bundle["metadata"]["name"]
    assert name in [volume["configMap"]["name"] for volume in pod["volumes"] if "configMap" in volume]

    injected = {"ca-bundle.crt": "certificates"}
    cluster.api.patch("ConfigMap", name, {"data": injected}, NAMESPACE)
    assert stack.up("--refresh").steps == []
    assert cluster.api.get("ConfigMap", name, NAMESPACE)["data"] == injected


def test_vgpu_a_missing_driver_toolkit_and_the_operator_with_the_least_rights(start_cluster, new_stack):
    groups = [{"name": "worker"}, {"name": "p5", "count": 0, "pci": H100}]
    cluster = start_cluster({"version": "4.18", "kmm": "absent", "nodeGroups": groups})
    cluster.world.install_crds(
        [crds.define("ClusterPolicy", "nvidia.com/v1", namespaced=False, plural="clusterpolicies")]
    )
    cluster.api.discover()
    stack = new_stack(cluster, gpu_alone())
    stack.env["KUBECONFIG"] = deployer_with_only_the_listed_rights(cluster)

    cluster.api.create({"apiVersion": "nvidia.com/v1", "kind": "ClusterPolicy", "metadata": {"name": "theirs"}})
    refused(cluster, stack.up, "ClusterPolicy theirs", "GPU Operator")
    cluster.api.delete("ClusterPolicy", "theirs")
    stack.up()
    assert (stack.outputs()["gpu"]["status"], drivers(cluster)) == ("NoDevices", [])

    cluster.add_nodes({"name": "vm", "pci": H100, "labels": {"nvidia.com/gpu.workload.config": "vm-vgpu"}})
    other_build = "Red Hat Enterprise Linux CoreOS 418.94.202503102036-0"
    cluster.add_nodes({"name": "odd", "pci": H100, "osImage": other_build, "faults": ["noDriverToolkit"]})
    cluster.until(lambda: len(cluster.api.list("Node", selector="nvidia.com/gpu.present")) == 2)
    assert "NO DRIVER TOOLKIT for RHCOS 418.94.202503102036-0" in failed(stack, "gpu", "NoDriverToolkit").output
    cluster.until(lambda: advertised(cluster, GPU) == {"vm-0": 8})

    cluster.remove_node("odd-0")
    stack.configure(gpu_alone(vgpuManager={"image": "example.com/vgpu-manager", "version": "580.1"}))
    stack.up()
    assert loaded(cluster, "vm-0") == "vgpu-manager:580.1-rhcos4.18"
    assert stack.outputs()["gpu"]["nodes"] == {"gpu": 1, "ready": 1, "outdated": 0}
    assert advertised(cluster, GPU) == {}
