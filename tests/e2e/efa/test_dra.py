"""EFA through DRA, with claims that the real scheduler allocates."""

import concurrent.futures
import contextlib
import threading

import yaml

from sandbox.standins import objects
from sandbox.standins.dranet import inventory
from tests.e2e.efa.clusters import P4D, efa
from tests.e2e.efa.fleets import IBM, end, on
from tests.e2e.pins import assert_pinned, example_stack
from tests.e2e.support import CLUSTERS, ROOT, advertised, changed, failed, grant, marked, refused, status

API, CLASS, GPU = "resource.k8s.io/v1", "efa.networking.k8s.aws", "gpu.nvidia.com"
DRA = {"flavor": "dra"}


def published(cluster):
    listed = [entry["spec"] for entry in cluster.api.list("ResourceSlice")]
    return {spec["nodeName"]: len(spec["devices"]) for spec in listed if spec["driver"] == "dra.net"}


def publish_gpus(cluster, node):
    """In the reverse order of the EFA devices, so that the first of each are not aligned by chance."""
    roots = [{inventory.PCIE_ROOT: {"string": inventory.pcie_root(7 - number)}} for number in range(8)]
    devices = [{"name": f"gpu-{number}", "attributes": root} for number, root in enumerate(roots)]
    spec = {"driver": GPU, "nodeName": node, "pool": {"name": node, "resourceSliceCount": 1}, "devices": devices}
    cluster.api.apply(objects.new(API, "ResourceSlice", f"{node}-gpus", spec=spec))
    selectors = [{"cel": {"expression": f'device.driver == "{GPU}"'}}]
    cluster.api.apply(objects.new(API, "DeviceClass", GPU, spec={"selectors": selectors}))


def claim_among_other_devices(cluster):
    """Return a job that must wait. The class may neither take these nor fail on one, which would stop every claim."""
    amazon, rdma = {"dra.net/pciVendor": {"string": "Amazon.com, Inc."}}, {"dra.net/rdma": {"bool": True}}
    kinds = {"bare": {}, "unbound": amazon | {"dra.net/rdma": {"bool": False}}, "not-amazons": rdma}
    devices = [{"name": name, "attributes": attributes} for name, attributes in kinds.items()]
    pool = {"name": "worker-0", "resourceSliceCount": 1}
    spec = {"driver": "dra.net", "nodeName": "worker-0", "pool": pool, "devices": devices}
    cluster.api.apply(objects.new(API, "ResourceSlice", "others", spec=spec))
    job = cluster.run_claim_job("worker-0", wait=False)
    cluster.until(lambda: "cannot allocate all claims" in str(cluster.api.get("Pod", job["metadata"]["name"], "jobs")))
    return job


def run_example(cluster, name):
    """Return the pod, and the PCIe root of each device that it got, by driver."""
    for manifest in yaml.safe_load_all((ROOT / "examples" / "dra" / f"{name}.yaml").read_text()):
        cluster.api.apply(manifest | {"metadata": manifest["metadata"] | {"namespace": "default"}})
    cluster.until(lambda: cluster.api.get("Pod", name, "default")["status"]["phase"] == "Running")
    pod = cluster.api.get("Pod", name, "default")
    root_of = {
        device["name"]: device["attributes"][inventory.PCIE_ROOT]["string"]
        for entry in cluster.api.list("ResourceSlice")
        if entry["spec"]["nodeName"] == pod["spec"]["nodeName"]
        for device in entry["spec"]["devices"]
    }
    roots = {"dra.net": [], GPU: []}
    for made in pod["status"]["resourceClaimStatuses"]:
        claim = cluster.api.get("ResourceClaim", made["resourceClaimName"], "default")
        for result in claim["status"]["allocation"]["devices"]["results"]:
            roots[result["driver"]].append(root_of[result["device"]])
    return pod, roots


def replace_dranet_beside_a_plugin(cluster, node):
    """The new pod must wait for a plugin's pod, and not for one of the GPU component."""

    def bystander(name, labels):
        spec = {"nodeName": node, "containers": [{"name": name, "image": "example.com/pause:1"}]}
        # As the real pods have. The scheduler would evict one of a lower priority to make room for dranet.
        spec["priorityClassName"] = "system-node-critical"
        metadata = {"name": name, "namespace": "efa-system", "labels": {"efa-stack/pod": name} | labels}
        return cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})

    def dranets():
        return [
            pod for pod in cluster.api.list("Pod", "efa-system") if pod["spec"]["containers"][0]["name"] == "dranet"
        ]

    def stays(name):
        return "deletionTimestamp" not in cluster.api.get("Pod", name, "efa-system")["metadata"]

    plugin, of_gpus = bystander("plugin", {}), bystander("gpus", {"app.kubernetes.io/component": "nvidia-driver"})
    end(cluster, next(pod for pod in dranets() if pod["spec"]["nodeName"] == node))
    cluster.until(lambda: any("anti-affinity" in str(pod["status"]) for pod in dranets()))
    assert stays("plugin")
    end(cluster, plugin)
    cluster.until(lambda: all(pod["status"]["phase"] == "Running" for pod in dranets()))
    assert stays("gpus")
    end(cluster, of_gpus)


def test_the_examples_from_the_first_run_to_destroy(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "dra.yaml")
    stack = example_stack(new_stack, cluster, "dra")
    theirs = objects.new(API, "DeviceClass", CLASS, spec={})
    cluster.api.apply(theirs)
    refused(cluster, stack.up, "belongs to another installation of dranet")
    cluster.api.delete("DeviceClass", CLASS)

    stack.up()
    outputs = stack.outputs()["efa"]
    assert (outputs["status"], outputs["problems"], outputs["deviceClassName"]) == ("Ready", [], CLASS)
    assert published(cluster) == {"p5-0": 32, "p5-1": 32}
    assert_pinned("dra", stack.resources())
    assert changed(stack.up("--refresh")) == {}
    replace_dranet_beside_a_plugin(cluster, "p5-1")
    cluster.api.patch("ClusterRole", "aws-efa-dra", {"rules": []})
    failed(stack, "efa", "NotApplied")
    stuck = cluster.run_claim_job("p5-0", wait=False)
    cluster.until(lambda: "FailedPrepareDynamicResources" in str(cluster.api.list("Event", "jobs")))
    assert "resourceclaims" in stack.cli("explain", f"jobs/{stuck['metadata']['name']}", check=False).stdout
    stack.up("--refresh")
    end(cluster, stuck)

    waiting = claim_among_other_devices(cluster)
    for node in ("p5-0", "p5-1"):
        publish_gpus(cluster, node)
    whole, roots = run_example(cluster, "whole-p5")
    assert (len(roots["dra.net"]), len(roots[GPU])) == (32, 8)
    aligned, roots = run_example(cluster, "aligned")
    assert roots["dra.net"] == roots[GPU] * 4
    assert "nodeName" not in cluster.api.get("Pod", waiting["metadata"]["name"], "jobs")["spec"]
    cluster.api.delete("ResourceSlice", "others")

    stack.pulumi("config", "set", "--path", "efa-stack:efa.enabled", "false")
    refused(cluster, stack.up, "default/whole-p5 on p5-", "default/aligned on p5-")
    chain = stack.cli("status", "--node", aligned["spec"]["nodeName"]).stdout
    assert "publishes 32 devices with RDMA on" in chain
    assert "default/aligned" in chain

    end(cluster, whole)
    end(cluster, aligned)
    stack.destroy()
    assert marked(cluster, "DeviceClass") == {}
    cluster.until(lambda: published(cluster) == {})


@contextlib.contextmanager
def no_node_with_both(cluster):
    """The slices are read on both sides of the nodes, so a move between two reads is no hit."""
    stop, both = threading.Event(), set()

    def sample():
        while not stop.wait(0.1):
            both.update(published(cluster).keys() & advertised(cluster).keys() & published(cluster).keys())

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(sample)
        try:
            yield
        finally:
            stop.set()
        watcher.result()
    assert both == set()


def test_a_busy_pool_moves_to_dra_and_back_on_open_shift(start_cluster, new_stack):
    unnamed = P4D | {"name": "next", "count": 1, "instanceType": "p4d.24xlarge", "efa": {"device": "efa4", "count": 4}}
    cluster = start_cluster({"version": "4.21", "nodeGroups": [P4D | {"count": 1}, unnamed]})
    rollout = {"maxUnavailable": 2}
    stack = new_stack(cluster, efa(rollout=rollout))
    stack.env["KUBECONFIG"] = grant(cluster, "deployer", "efa-deployer", "efa-dra-deployer", "efa-rollout")
    stack.up()
    job, before = cluster.run_job("p4d-0", IBM), on(cluster, "p4d-0")

    with no_node_with_both(cluster):
        stack.configure(efa(rollout=rollout, devicePlugin=DRA))
        assert "nobody has reported the DRA driver working on OpenShift" in stack.up().output
        assert (advertised(cluster), published(cluster)) == ({"p4d-0": 4}, {"next-0": 4})
        assert on(cluster, "p4d-0") == before
        end(cluster, job)
        claimant, before = cluster.run_claim_job("next-0", 4), on(cluster, "next-0")
        stack.up()
        assert (advertised(cluster), published(cluster)) == ({}, {"p4d-0": 4, "next-0": 4})

        stack.configure(efa(rollout=rollout))
        moving = stack.start_cli("rollout")
        moving.wait_for("1 of 2 nodes moved; waiting for")
        assert cluster.api.get("Node", "next-0")["spec"].get("unschedulable")
        assert (advertised(cluster), published(cluster)) == ({"p4d-0": 4}, {"next-0": 4})
        assert on(cluster, "next-0") == before
        end(cluster, claimant)
        moving.finish(check=True)

    assert (advertised(cluster), published(cluster)) == ({"p4d-0": 4, "next-0": 4}, {})
    assert [name for name in marked(cluster, "DeviceClass") if "dra" in name or CLASS in name] == []
    assert status(stack)[0] == 0


def test_a_cluster_without_the_api_is_refused(start_cluster, new_stack):
    cluster = start_cluster({"platform": "kubernetes", "nodeGroups": [P4D], "options": {"dra": {"served": False}}})
    refused(cluster, new_stack(cluster, efa(devicePlugin=DRA)).up, "does not serve resource.k8s.io/v1")
