"""All five components in one stack, each configured as in its example."""

import string

import yaml

from tests.e2e.pins import assert_pinned
from tests.e2e.support import CLUSTERS, ROOT, advertised, changed, grant, marked, refused, status

KEYS = ("efa", "gpu", "numa", "dpu", "fec")
MORE_KINDS = ("CustomResourceDefinition", "RuntimeClass", "Secret", "Service")


def examples():
    config = {}
    for key in KEYS[1:]:
        example = yaml.safe_load((ROOT / "examples" / f"Pulumi.{key}.yaml").read_text())["config"]
        config[f"efa-stack:{key}"] = example[f"efa-stack:{key}"]
    return config


def start_nccl_job(cluster, resource):
    template = string.Template((ROOT / "examples" / "nccl-job.yaml").read_text())
    for manifest in yaml.safe_load_all(template.safe_substitute(EFA_RESOURCE=resource, IMAGE="example.com/pytorch")):
        manifest["metadata"]["namespace"] = "default"
        cluster.api.create(manifest)
    cluster.until(lambda: job_nodes(cluster) == ["p5-0", "p5-1"])


def job_nodes(cluster):
    pods = cluster.api.list("Pod", "default", "app=nccl")
    return sorted(pod["spec"]["nodeName"] for pod in pods if pod["status"]["phase"] == "Running")


def test_five_components_in_one_stack(start_cluster, new_stack):
    cluster = start_cluster(CLUSTERS / "everything.yaml")
    config = examples()
    stack = new_stack(cluster)
    stack.preview()
    asked = " ".join(request.uri for request in cluster.requests if request.agent == "efa-stack")
    assert "fms.io" in asked
    assert [word for word in ("10de", "gpu", "topolog", "kubeletconfig", "sriov", "dpu") if word in asked] == []
    stack.env["KUBECONFIG"] = grant(cluster, "deployer", *(f"{key}-deployer" for key in KEYS))

    # One component's refusal comes before any other's writes.
    stack.configure(config | {"efa-stack:numa": {"nodeGroups": [{"poolName": "trianing"}]}})
    refused(cluster, stack.up, "trianing")

    stack.configure(config)
    stack.up()
    assert {key: stack.outputs()[key]["status"] for key in KEYS} == dict.fromkeys(KEYS, "Ready")
    assert advertised(cluster) == {"p5-0": 32, "p5-1": 32}
    assert advertised(cluster, "nvidia.com/gpu") == {"p5-0": 8, "p5-1": 8}
    assert {"p5-0", "p5-1"} <= {each["metadata"]["name"] for each in cluster.api.list("NodeResourceTopology")}
    for key in KEYS[1:]:
        ours = [each for each in stack.resources() if key in each["urn"].rpartition("::")[2]]
        assert_pinned(key, ours)

    start_nccl_job(cluster, stack.outputs()["efa"]["resourceName"])
    stack.env["KUBECONFIG"], deployer = (
        grant(cluster, "reader", *(f"{key}-reader" for key in KEYS)),
        stack.env["KUBECONFIG"],
    )
    stack.preview("--refresh", "--expect-no-changes")
    code, report = status(stack)
    assert (code, tuple(report)) == (0, KEYS)
    assert len(report["efa"]["podsHoldingDevices"]) == len(report["gpu"]["podsHoldingDevices"]) == 2
    stack.env["KUBECONFIG"] = deployer

    before = marked(cluster, *MORE_KINDS)
    del config["efa-stack:numa"]
    stack.configure(config)
    steps = changed(stack.up())
    assert set(steps.values()) == {"delete"}
    assert [name for name in steps if "numa" not in name] == []
    assert marked(cluster, *MORE_KINDS).items() < before.items()
    assert [key for key in KEYS if key in stack.outputs()] == ["efa", "gpu", "dpu", "fec"]
    assert job_nodes(cluster) == ["p5-0", "p5-1"]

    cluster.api.delete("Job", "nccl", "default")
    for pod in cluster.api.list("Pod", "default"):
        cluster.api.delete("Pod", pod["metadata"]["name"], "default")
    stack.destroy()
    assert marked(cluster, *MORE_KINDS) == {}
