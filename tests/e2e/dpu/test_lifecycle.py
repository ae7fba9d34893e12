"""From a new cluster through both modes to `destroy`."""

import yaml

from tests.e2e.support import CLUSTERS, ROOT, advertised, causes, changed, failed, marked, paste, refused, status

EXAMPLE = yaml.safe_load((ROOT / "examples" / "Pulumi.dpu.yaml").read_text())["config"]
CONFIG = EXAMPLE | {"kubernetes:context": "sandbox"}
HOSTS = {"ipu-host-0": 8, "ipu-host-1": 8}
ATTACHMENT = "NetworkAttachmentDefinition"
NETWORK_FUNCTION = {
    "apiVersion": "v1",
    "kind": "Pod",
    "metadata": {
        "name": "function",
        "namespace": "dpu-system",
        "annotations": {"k8s.v1.cni.cncf.io/networks": "dpunfcni-conf, dpunfcni-conf"},
    },
    "spec": {"nodeName": "card-0", "containers": [{"name": "function", "image": "example.com/function"}]},
}


def test_both_modes_from_first_preview_to_destroy(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "dpu.yaml")
    stack = new_stack(cluster, CONFIG)

    rival = {"apiVersion": "config.openshift.io/v1", "kind": "DpuOperatorConfig", "spec": {"mode": "host"}}
    cluster.api.create(rival | {"metadata": {"name": "theirs", "namespace": "default"}})
    refused(cluster, stack.up, "DpuOperatorConfig default/theirs", "dpu-operator manages")
    cluster.api.delete("DpuOperatorConfig", "theirs", "default")

    preview = stack.preview()
    assert sorted(stack.up().steps) == sorted(preview.steps)
    assert advertised(cluster, "intel.com/ipu_vf") == HOSTS
    outputs = stack.outputs()["dpu"]
    assert (outputs["status"], outputs["nodes"]) == ("Ready", {"dpu": 2, "ready": 2})
    assert causes(outputs) == {"VendorPluginUnchecked": []}
    assert stack.up("--refresh").steps == []

    cluster.set_image_fault("plugin:typo", "unpullable")
    typo = {"resourceName": "ipu_vf", "image": "example.com/sriov-network-device-plugin:typo"}
    stack.configure(CONFIG | {"efa-stack:dpu": {"mode": "host", "devicePlugin": typo, "wait": {"readySeconds": 4}}})
    failed(stack, "dpu", "RollStopped")
    [busy] = advertised(cluster, "intel.com/ipu_vf")

    job = cluster.run_job(busy, "intel.com/ipu_vf")
    stack.configure(CONFIG | {"efa-stack:dpu": {"mode": "host"}})
    paste(stack, refused(cluster, stack.up, "in place of intel.com/ipu_vf", job["metadata"]["name"]).output)
    assert changed(stack.up()) == dict.fromkeys(["dpu-record", "dpu-plugin-config", "dpu-plugin"], "update")
    assert advertised(cluster, "intel.com/intel_sriov_netdevice") == HOSTS
    cluster.api.delete("Pod", job["metadata"]["name"], "jobs")

    card = {"name": "card", "arch": "arm64", "labels": {"side": "card"}}
    cluster.add_nodes(card | {"options": {"dpu": {"vendorDevices": 4}}})
    cards = {"mode": "dpu", "nodeSelector": {"side": "card"}}
    stack.configure(CONFIG | {"efa-stack:dpu": cards})
    refused(cluster, stack.up, "CniServerAbsent", "Set daemon.image")
    stack.configure(CONFIG | {"efa-stack:dpu": cards | {"daemon": {"image": "example.com/dpu-daemon:cni"}}})
    stack.up()
    cluster.api.create(NETWORK_FUNCTION)
    cluster.until(lambda: cluster.api.get("Pod", "function", "dpu-system")["status"]["phase"] == "Running")
    cluster.api.delete("Pod", "function", "dpu-system")
    assert advertised(cluster, "openshift.io/dpu") == {"card-0": 4}
    assert set(marked(cluster, ATTACHMENT)) == {
        "Namespace dpu-system",
        "ConfigMap efa-stack-dpu",
        "ServiceAccount dpu-daemon-sa",
        "RoleBinding dpu-daemon-sa-privileged",
        "DaemonSet dpu-daemon",
        f"{ATTACHMENT} dpunfcni-conf",
    }

    [bare] = cluster.add_nodes(card)
    cluster.until(lambda: cluster.api.get("DaemonSet", "dpu-daemon", "dpu-system")["status"]["numberReady"] == 2)
    code, report = status(stack)
    assert (code, causes(report["dpu"])["VendorPluginAbsent"]) == (1, [bare])
    assert "vendor-plugin.sock" in report["dpu"]["vendorMustSupply"][0]

    stack.destroy()
    assert marked(cluster, ATTACHMENT) == {}
