"""A sandbox on servers that another has used cannot be told from one on new servers."""

import contextlib
import functools
import signal
import subprocess
import threading

import pytest

from sandbox import programs, servers
from sandbox.cluster import Sandbox
from sandbox.control_plane import ServerError

PLAIN = {"platform": "kubernetes", "kmm": "2.6"}
MODULES = "modules.kmm.sigs.x-k8s.io"
RULES = "nodefeaturerules.nfd.k8s-sigs.io"
# These come and go with time, and the others cannot be listed.
UNCOMPARED = {"Event", "Lease", "ComponentStatus", "Binding"}


def contents(cluster):
    """Return each object's name, labels and finalizers, and each CRD's spec."""
    for namespace in cluster.api.list("Namespace"):
        cluster.until(functools.partial(cluster.api.get, "ServiceAccount", "default", namespace["metadata"]["name"]))
    objects = {}
    for resource in cluster.api.discover():
        if resource.kind in UNCOMPARED or resource.kind.endswith("Review"):
            continue
        for obj in cluster.api.snapshot(resource)[0]:
            metadata = obj["metadata"]
            spec = obj["spec"] if resource.kind == "CustomResourceDefinition" else None
            key = (resource, metadata.get("namespace"), metadata["name"])
            objects[key] = (metadata.get("labels"), metadata.get("finalizers"), spec)
    return objects


def make_a_mess(cluster):
    cluster.run_job("worker-0", "cpu")
    held = {"name": "held", "namespace": "jobs", "finalizers": ["example.com/never"]}
    cluster.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": held})
    cluster.api.delete("Namespace", "jobs")
    cluster.api.delete("ClusterRoleBinding", "system:basic-user")
    cluster.api.patch("Namespace", "default", {"metadata": {"labels": {"edited": "yes"}}})
    cluster.api.patch("CustomResourceDefinition", RULES, {"metadata": {"labels": {"edited": "yes"}}})
    (cluster.directory / "notes").mkdir()
    list_nodes(cluster)


def list_nodes(cluster):
    kubectl = [programs.program("kubectl"), "--kubeconfig", cluster.kubeconfig]
    subprocess.run([*kubectl, "get", "--raw", "/api/v1/nodes"], check=True, capture_output=True)
    cluster.until(lambda: cluster.requests)


def test_nothing_of_one_sandbox_reaches_the_next():
    threads = set(threading.enumerate())
    with contextlib.closing(servers.Pool()) as pool:
        with Sandbox(PLAIN, pool) as first:
            when_new = contents(first)
        with Sandbox({"kmm": "2.3", "nodeGroups": [{"name": "worker"}]}, pool) as second:
            assert second.api.get("CustomResourceDefinition", MODULES)["spec"] not in [
                spec for _, _, spec in when_new.values()
            ]
            make_a_mess(second)
        with Sandbox(PLAIN, pool) as third:
            assert third.url == second.url == first.url
            assert contents(third) == when_new
            assert not (third.directory / "notes").exists()
            assert third.requests == []
            list_nodes(third)
            assert [request.uri for request in third.requests] == ["/api/v1/nodes"]

        watchers = [thread for thread in set(threading.enumerate()) - threads if "guarded" in thread.name]
        for thread in watchers:
            thread.join(30)
            assert not thread.is_alive()

        with pytest.raises(ServerError), Sandbox(PLAIN, pool) as failed:
            failed.world.plane.signal("kube-apiserver", signal.SIGKILL)
            failed.until(lambda: False)
        assert not failed.directory.exists()
