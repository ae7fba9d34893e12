"""A change of the plugin reaches no job unapproved, and not the whole fleet at once."""

from tests.e2e.efa.clusters import MULTI_ARCH_PLUGIN, P4D, efa, plugin_pods
from tests.e2e.support import advertised, causes, changed, paste, refused, status

HOST = {"driver": {"mode": "host"}}
AWS = "vpc.amazonaws.com/efa"


def test_a_typo_a_dead_node_and_a_new_flavour(start_cluster, new_stack):
    cluster = start_cluster({"kmm": "absent", "nodeGroups": [P4D | {"count": 4}], "images": {"plugni": "unpullable"}})
    stack = new_stack(cluster, efa(**HOST))
    stack.up()

    typo = {"image": "example.com/ocp-efa-device-plugni:v1"}
    stack.configure(efa(**HOST, devicePlugin=typo, wait={"minReadyPercent": 50}))
    running = stack.start("up")
    running.wait_for("RollStopped on 3 nodes")
    running.interrupt()
    running.finish()
    code, report = status(stack)
    assert (code, len(causes(report["efa"])["ImagePullFailed"]), len(advertised(cluster))) == (1, 1, 3)

    # The node with the broken pod dies, so its pod can never give the allowance back.
    [dead] = causes(report["efa"])["ImagePullFailed"]
    cluster.set_ready(dead, False)
    mended = {"image": MULTI_ARCH_PLUGIN}
    stack.configure(efa(**HOST, devicePlugin=mended))
    stack.up()
    assert stack.outputs()["efa"]["nodes"] == {"efa": 4, "ready": 3}
    assert stack.up().steps == []
    cluster.remove_node(dead)

    busy = min(advertised(cluster))
    job = cluster.run_job(busy, "fms.io/efa", 4)["metadata"]["name"]
    pods = plugin_pods(cluster)
    stack.configure(efa(enabled=False))
    refused(cluster, stack.up, "takes the EFA plugin off 3 nodes", f"jobs/{job} on {busy}")
    stack.configure(efa(**HOST, devicePlugin=mended, wait={"minDevicesPerNode": 5}))
    refused(cluster, stack.up, "would end in TooFewDevices")

    stack.configure(efa(**HOST, devicePlugin={"flavor": "aws"}))
    refusal = refused(cluster, stack.up, f"jobs/{job} on {busy}", f"Workloads must change their requests to {AWS}")
    assert (plugin_pods(cluster)[busy], advertised(cluster, AWS)) == (pods[busy], {})
    paste(stack, refusal.output)
    assert changed(stack.up())["efa-plugin"] == "update"
    assert len(advertised(cluster, AWS)) == 3

    cluster.set_ready(busy, False)
    cluster.api.delete("Namespace", "efa-system")
    cluster.api.delete("ConfigMap", "efa-stack-efa", "efa-system")
    shown = stack.cli("status", "--context", "sandbox", "--watch", check=False)
    assert shown.code == 1 and "Namespace efa-system is being deleted" in shown.stdout, shown.output
    assert f"on {busy}" in shown.stdout
