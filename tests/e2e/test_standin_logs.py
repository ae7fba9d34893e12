"""`pods/log` through the real API server, as the product reads it."""

import socket

import pytest

from efa_stack.cluster import logs
from efa_stack.cluster.reader import Reader
from sandbox.proxy import write_kubeconfig


def start_pod(cluster, name, node, image="example.com/job:1"):
    spec = {"nodeName": node, "containers": [{"name": "main", "image": image}]}
    cluster.api.create(
        {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": spec}
    )
    cluster.until(lambda: cluster.api.get("Pod", name, "default")["status"].get("containerStatuses"))


def test_the_api_server_serves_logs_and_dials_no_address_of_a_node(start_cluster):
    images = {"broken": "crashes", "absent": "unpullable"}
    cluster = start_cluster({"platform": "kubernetes", "images": images, "nodeGroups": [{"name": "n", "count": 2}]})
    admin = Reader.connect("sandbox", str(cluster.kubeconfig))

    def read(pod, container="main", reader=admin, most_bytes=1000, **options):
        answer = logs.read(reader, "default", pod, container, most_bytes=most_bytes, **options)
        return answer.text if isinstance(answer, logs.Excerpt) else answer

    # This comes first: no other address is tried until it is shown that the server does not dial this one.
    start_pod(cluster, "elsewhere", "n-1")
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        endpoint = {"kubeletEndpoint": {"Port": decoy.getsockname()[1]}}
        addresses = [{"type": "InternalIP", "address": "127.0.0.1"}]
        cluster.api.patch_status("Node", "n-1", {"addresses": addresses, "daemonEndpoints": endpoint})
        assert "proxy error" in read("elsewhere").reason
        decoy.setblocking(False)
        with pytest.raises(BlockingIOError):
            decoy.accept()

    start_pod(cluster, "job", "n-0")
    assert read("job") == ""
    cluster.set_log("default", "job", "main", "one\ntwo\nthrée\n")
    assert read("job") == "one\ntwo\nthrée\n"
    assert read("job", last_lines=2) == "two\nthrée\n"
    assert read("job", last_lines=0) == ""
    assert read("job", last_lines=2, most_bytes=8) == "two\nthr\N{REPLACEMENT CHARACTER}"
    assert 'previous terminated container "main" in pod "job" not found' in read("job", previous=True).reason
    assert "container other is not valid" in read("job", "other").reason
    assert 'pods "gone" not found' in read("gone").reason
    cluster.set_log("default", "job", "main", b"0123456789abcde\n" * 200_000)
    assert len(read("job", most_bytes=10**7)) == 3_200_000
    with pytest.raises(LookupError, match="it has main"):
        cluster.set_log("default", "job", "other", "")

    start_pod(cluster, "crashing", "n-0", "example.com/broken:1")
    assert read("crashing").startswith("panic:")
    assert read("crashing", previous=True).startswith("panic:")
    cluster.set_log("default", "crashing", "main", "before\n", previous=True)
    assert read("crashing") == read("crashing", previous=True) == "before\n"

    start_pod(cluster, "waiting", "n-0", "example.com/absent:1")
    assert "is waiting to start: trying and failing to pull image" in read("waiting").reason

    kubeconfig = write_kubeconfig(cluster.directory / "reader.kubeconfig", cluster, token=cluster.token_for("reader"))
    assert "HTTP 403" in read("job", reader=Reader.connect("sandbox", str(kubeconfig))).reason
    cluster.set_ready("n-0", False)
    assert "proxy error" in read("job").reason
