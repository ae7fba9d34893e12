"""From a new cluster to `destroy`: with our workloads, with faulty nodes, and beside the upstream operator."""

import copy
import re

import yaml

from sandbox import crds
from sandbox.standins.fec import Fec, operator
from tests.e2e.support import CLUSTERS, ROOT, advertised, causes, changed, failed, marked, paste, refused, status

EXAMPLE = yaml.safe_load((ROOT / "examples" / "Pulumi.fec.yaml").read_text())["config"]
ACC100, ACC200 = EXAMPLE["efa-stack:fec"]["policies"]
NAMESPACE = "vran-acceleration-operators"
CONFIG, CRD = "SriovFecNodeConfig", "CustomResourceDefinition"
CRD_NAME = "sriovfecnodeconfigs.sriovfec.intel.com"
ACC100_VFS, ACC200_VFS = "intel.com/intel_fec_acc100", "intel.com/intel_fec_acc200"
# Off OpenShift, the nodes have no login for Red Hat's registry.
MIRROR = {"labeler": {"image": "example.com/n3000-labeler"}, "daemon": {"image": "example.com/sriov-fec-daemon"}}
FIRST, SECOND = "0000:af:00.0", "0000:b0:00.0"


def config(*policies, **settings):
    return EXAMPLE | {"kubernetes:context": "sandbox", "efa-stack:fec": {"policies": list(policies), **settings}}


def with_vfs(policy, amount):
    policy = copy.deepcopy(policy)
    [queues] = policy["physicalFunction"]["bbDevConfig"].values()
    policy["physicalFunction"]["vfAmount"] = queues["numVfBundles"] = amount
    return policy


def group(name, device="0d5c", **more):
    return {"name": name, "pci": [{"vendor": "8086", "device": device, "class": "1200"}], **more}


def history(cluster):
    return {name: list(actions) for name, actions in cluster.world.stand_in(Fec).history.items() if actions}


def reported(cluster, name):
    return (cluster.api.get(CONFIG, name, NAMESPACE) or {}).get("status")


def test_the_example_from_first_preview_to_destroy(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "fec.yaml")
    stack = new_stack(cluster, config(ACC100, ACC200))

    assert "drains it first for policy acc200" in stack.preview().output
    assert cluster.writes == []
    first = stack.up()
    assert advertised(cluster, ACC100_VFS) == {"acc100-0": 16, "acc100-1": 16}
    assert advertised(cluster, ACC200_VFS) == {"acc200-0": 4}
    programmed = history(cluster)
    assert programmed == {
        "acc100-0": [f"program {FIRST}"],
        "acc100-1": [f"program {FIRST}"],
        "acc200-0": ["drain", f"program {FIRST}", f"program {SECOND}"],
    }
    outputs = stack.outputs()["fec"]
    assert (outputs["status"], outputs["resources"]) == ("Ready", {ACC100_VFS: 32, ACC200_VFS: 4})
    assert causes(outputs) == {"UnmatchedCard": ["n3000-0"]}
    assert [line in first.output for line in outputs["afterDestroy"]] == [True] * 7

    assert stack.preview().steps == []
    assert stack.up("--refresh").steps == []
    assert history(cluster) == programmed

    cluster.run_job("acc100-0", ACC100_VFS)
    stack.configure(config(with_vfs(ACC100, 2)))
    refusal = refused(cluster, stack.up, "jobs/job-", "removes the VFs of 1 node (acc200-0)", "allowReload")
    stack.configure(config(with_vfs(ACC100, 2), allowReload=re.search(r"reload-[0-9a-f]+", refusal.output)[0]))
    patches = [f"fec-node-{name}" for name in programmed]
    assert changed(stack.up()) == dict.fromkeys(["fec-record", *patches], "update")
    assert advertised(cluster, ACC100_VFS) == {"acc100-0": 2, "acc100-1": 2}
    assert advertised(cluster, ACC200_VFS) == {}
    assert history(cluster)["acc200-0"][3:] == ["drain", f"wipe {FIRST}", f"wipe {SECOND}"]
    assert cluster.api.get(CONFIG, "n3000-0", NAMESPACE)["metadata"]["generation"] == 1

    # The default daemon reports success for a card that has lost its VFs. Only a new pod makes them again.
    cluster.world.stand_in(Fec).lose_vfs("acc100-1")
    problems = cluster.until(lambda: [p for p in status(stack)[1]["fec"]["problems"] if p["cause"] == "VfsLost"])
    cluster.api.delete("Pod", re.search(r"delete pod ([\w-]+)", problems[0]["remedy"])[1], NAMESPACE)
    cluster.until(lambda: status(stack)[0] == 0)

    left = stack.outputs()["fec"]["afterDestroy"]
    assert left[:2] == [f"VFs are left on acc100-{number} {FIRST} (2 VFs)." for number in (0, 1)]
    stack.destroy()
    assert marked(cluster, CRD) == {}
    gone = [(entry.kind, entry.name) for entry in cluster.deletions]
    daemons = [at for at, (kind, name) in enumerate(gone) if name.startswith("sriov-fec-daemonset")]
    assert max(daemons) < min(at for at, (kind, _) in enumerate(gone) if kind == CONFIG)


def test_faulty_nodes_do_not_stop_the_others_and_drift_is_mended(start_cluster, new_stack):
    unfit = group("arm", arch="arm64", labels={"fpga.intel.com/intel-accelerator-present": ""})
    spec = {"platform": "kubernetes", "nfd": "absent", "options": {"fec": {}}, "images": {"fec-daemon": ["amd64"]}}
    cluster = start_cluster(spec | {"nodeGroups": [group("good", count=2), group("other", "57c0"), unfit]})
    cluster.world.install_crds([crds.define(CONFIG, "sriovfec.intel.com/v2", namespaced=True)])
    everywhere = {key: value for key, value in ACC100.items() if key != "acceleratorSelector"}
    stack = new_stack(cluster, config(everywhere, **MIRROR))

    failed(stack, "fec", "PolicyDoesNotFit", "NoImageForArchitecture")
    assert causes(stack.outputs()["fec"]) == {"PolicyDoesNotFit": ["other-0"], "NoImageForArchitecture": ["arm-0"]}
    assert advertised(cluster, ACC100_VFS) == {"good-0": 16, "good-1": 16}
    assert set(history(cluster)) == {"good-0", "good-1"}

    [bare] = cluster.add_nodes(group("bare", options={"fec": {"iommu": False}}))
    cluster.until(lambda: reported(cluster, bare))
    cluster.api.patch(CONFIG, bare, {"spec": cluster.api.get(CONFIG, "good-0", NAMESPACE)["spec"]}, NAMESPACE)
    cluster.until(lambda: reported(cluster, bare)["conditions"][0]["reason"] == "Failed")
    cluster.api.delete(CONFIG, "good-0", NAMESPACE)
    cluster.api.patch(CONFIG, "good-1", {"spec": {"physicalFunctions": []}}, NAMESPACE)
    cluster.until(lambda: reported(cluster, "good-0") and "good-1" not in advertised(cluster, ACC100_VFS))
    code, report = status(stack)
    nodes_by_cause = causes(report["fec"])
    assert (code, nodes_by_cause["SpecNotWritten"], nodes_by_cause["ConfigurationFailed"]) == (
        1,
        ["good-0", "good-1"],
        [bare],
    )

    for name in (bare, "arm-0"):
        cluster.remove_node(name)
    stack.configure(config(ACC100, **MIRROR))
    assert changed(stack.up()) == dict.fromkeys(["fec-record", "fec-node-good-0", "fec-node-good-1"], "update")
    assert advertised(cluster, ACC100_VFS) == {"good-0": 16, "good-1": 16}

    stack.configure(config(ACC100, **MIRROR | {"daemon": {"image": "example.com/sriov-fec-daemon:next"}}))
    job = cluster.run_job("good-0", ACC100_VFS)
    refused(cluster, stack.up, "restarts the daemon", job["metadata"]["name"])
    stack.configure(config(enabled=False))
    refused(cluster, stack.up, "stops the vfio-pci cards of 2 nodes", job["metadata"]["name"])

    stack.configure(config(enabled=False, allowReload=True))
    assert f"VFs are left on good-0 {FIRST} (16 VFs)" in stack.up().output
    assert marked(cluster) == {}
    assert "deletionTimestamp" not in cluster.api.get(CRD, CRD_NAME)["metadata"]


def test_a_node_that_never_lists_its_cards_holds_up_no_other_and_the_operator_can_come_second(start_cluster, new_stack):
    spec = {"kmm": "absent", "nfd": "absent", "options": {"fec": {}}}
    cluster = start_cluster(spec | {"nodeGroups": [group("good", count=2)]})
    stack = new_stack(cluster, config(tolerations=[]))
    stack.up()

    labelled = {"fpga.intel.com/intel-accelerator-present": ""}
    [silent] = cluster.add_nodes(group("silent", labels=labelled, taints=[{"key": "dedicated"}]))
    stack.configure(config(ACC100, tolerations=[], wait={"discoverySeconds": 2, "readySeconds": 2}))
    run = failed(stack, "fec", "UntoleratedTaint")
    assert causes(stack.outputs()["fec"])["UntoleratedTaint"] == [silent]
    assert {"fec-node-good-0", "fec-node-good-1"} <= changed(run).keys()
    cluster.until(lambda: advertised(cluster, ACC100_VFS) == {"good-0": 16, "good-1": 16})

    cluster.api.patch("Node", silent, {"spec": {"taints": []}})
    stack.configure(config(ACC100, tolerations=[]))
    stack.up()
    assert history(cluster) == {name: [f"program {FIRST}"] for name in ("good-0", "good-1", silent)}

    # The operator replaces our DaemonSets one by one, and with each goes our mark.
    _, deployment, labeler, *others = operator.manifests()
    cluster.api.create(deployment)
    cluster.api.replace(labeler)
    paste(stack, refused(cluster, stack.up, "runs the same workloads").output)
    for daemon_set in others:
        cluster.api.replace(daemon_set)
    kept = set(marked(cluster, CRD)) - {"ConfigMap efa-stack-fec"}
    assert "relies on it" in stack.up().output
    assert (set(marked(cluster, CRD)), len(cluster.api.list("DaemonSet", NAMESPACE))) == (kept, 3)

    stack.configure(config(ACC100))
    stack.up()
    assert stack.outputs()["fec"]["workloads"] == "sriov-fec-operator"


def test_beside_the_operator_only_the_specs_are_written(start_cluster, new_stack):
    groups = [group("acc100"), group("acc200", "57c0")]
    cluster = start_cluster(
        {"kmm": "absent", "nfd": "absent", "options": {"fec": {"operator": True}}, "nodeGroups": groups}
    )
    cluster.until(lambda: reported(cluster, "acc100-0") and reported(cluster, "acc200-0"))
    stack = new_stack(cluster, config(ACC100, ACC200))

    theirs = {"apiVersion": "sriovfec.intel.com/v2", "kind": "SriovFecClusterConfig"}
    spec = {key: value for key, value in ACC100.items() if key != "name"}
    cluster.api.create(theirs | {"metadata": {"name": "theirs", "namespace": NAMESPACE}, "spec": spec})
    refused(cluster, stack.up, f"SriovFecClusterConfig {NAMESPACE}/theirs")
    cluster.api.delete("SriovFecClusterConfig", "theirs", NAMESPACE)

    preview = stack.preview()
    assert "programs the cards of 2 nodes (acc100-0, acc200-0). It also drains 1 node (acc200-0)" in preview.output
    assert sorted(stack.up().steps) == sorted(preview.steps)
    assert set(marked(cluster, CRD)) == {"ConfigMap efa-stack-fec"}
    assert (advertised(cluster, ACC100_VFS), advertised(cluster, ACC200_VFS)) == ({"acc100-0": 16}, {"acc200-0": 2})
    assert stack.up().steps == []

    stack.configure(config())
    stack.up()
    assert advertised(cluster, ACC100_VFS) == advertised(cluster, ACC200_VFS) == {}
    assert stack.outputs()["fec"]["afterDestroy"] == ["No VFs are left."]
    stack.destroy()
    assert [entry["spec"] for entry in cluster.api.list(CONFIG)] == [
        {"physicalFunctions": [], "drainSkip": True},
        {"physicalFunctions": [], "drainSkip": False},
    ]
    assert CONFIG not in {entry.kind for entry in cluster.deletions}
    assert len(cluster.api.list("DaemonSet", NAMESPACE)) == 3
