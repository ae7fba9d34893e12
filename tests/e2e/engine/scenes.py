"""Clusters, programs and jobs for the tests of what a run deletes."""

import re
import textwrap

from tests.e2e.efa.clusters import P4D, plugin_pods
from tests.e2e.support import marked

HOST = {"platform": "kubernetes", "nodeGroups": [P4D]}
HOST_RESOURCE = "vpc.amazonaws.com/efa"
_PREAMBLE = """\
import pulumi
from efa_stack import Cluster, Efa, EfaSettings, Gpu, GpuSettings
from efa_stack.gpu.settings import Driver
"""


def write_program(stack, body):
    (stack.project / "__main__.py").write_text(_PREAMBLE + textwrap.dedent(body))


def pod_in_our_namespace(cluster, limits=None):
    container = {"name": "job", "image": "example.com/training:1", "resources": {"limits": limits or {}}}
    metadata = {"generateName": "job-", "namespace": "efa-system"}
    spec = {"nodeName": "p4d-0", "containers": [container]}
    cluster.until(lambda: cluster.api.get("ServiceAccount", "default", "efa-system"))
    pod = cluster.api.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})
    cluster.until(lambda: is_running(cluster, pod))
    return pod


def is_running(cluster, pod):
    live = cluster.api.get("Pod", pod["metadata"]["name"], pod["metadata"]["namespace"])
    return bool(live) and live["status"]["phase"] == "Running" and "deletionTimestamp" not in live["metadata"]


def remove_by_hand(cluster):
    cluster.api.delete("NodeFeatureRule", "aws")
    cluster.api.delete("Namespace", "efa-system")
    cluster.until(lambda: not marked(cluster))


def what_runs(cluster):
    """Return what must be the same after a run that disturbs nothing."""
    cluster.settle()
    return marked(cluster), plugin_pods(cluster), list(cluster.machine("p4d-0").history)


def kubernetes_resources(stack):
    return [resource["urn"] for resource in stack.resources() if resource["type"].startswith("kubernetes:")]


def printed_command(run, start):
    [command, *_] = re.findall(rf"`({start}[^`]*)`", run.output)
    return command
