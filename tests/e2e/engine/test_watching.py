"""Waits follow the real API server by watches, and poll where the user may not watch."""

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import P4D, SMALL
from tests.e2e.released.roles import grant_released
from tests.e2e.support import grant


def of_efa_nodes(proxy, *, watches):
    ours = [request for request in proxy.requests if request.user_agent == "efa-stack"]
    path = "/api/v1/nodes?labelSelector=feature.node.kubernetes.io%2Ffms.io.efa.present%3Dtrue&"
    return [request for request in ours if request.path.startswith(path) and request.is_watch == watches]


def denied(cluster):
    ours = [request for request in cluster.requests if request.agent == "efa-stack"]
    return {(request.verb, request.resource) for request in ours if request.code == 403}


def test_with_the_shipped_roles_waits_watch_and_outlast_a_restart(start_cluster, new_stack, proxy_for, tmp_path):
    cluster = start_cluster(SMALL)
    proxy = proxy_for(cluster)
    grant(cluster, "deployer", "efa-deployer")
    as_reader = grant(cluster, "reader", "efa-reader")
    as_deployer = write_kubeconfig(tmp_path / "config", cluster, server=proxy.url, token=cluster.token_for("deployer"))
    stack = new_stack(cluster, {"kubernetes:kubeconfig": str(as_deployer)})

    cluster.pause("kmm")
    running = stack.start("up")
    running.wait_for("0 of 2 EFA nodes ready")
    watching = stack.start_cli("status", "--watch", "--context", "sandbox", "--kubeconfig", as_reader)
    watching.wait_for("0 of 2 EFA nodes ready")
    cluster.until(lambda: of_efa_nodes(proxy, watches=True))
    lists = of_efa_nodes(proxy, watches=False)
    cluster.add_nodes(P4D | {"name": "late", "count": 1})
    for command in (running, watching):
        command.wait_for("0 of 3 EFA nodes ready")
    assert of_efa_nodes(proxy, watches=False) == lists
    assert denied(cluster) == set()

    cluster.restart_apiserver(down_seconds=3)
    cluster.remove_node("late-0")
    cluster.resume("kmm")
    for command in (running, watching):
        output = command.finish(check=True).output
        assert "2 of 2 EFA nodes ready" in output and "Traceback" not in output and "pool is full" not in output

    before = len(proxy.requests)
    assert stack.up().steps == []
    assert not [request for request in proxy.requests[before:] if request.is_watch]


def test_with_the_released_roles_a_wait_polls(start_cluster, new_stack, tmp_path):
    cluster = start_cluster(SMALL)
    grant_released(cluster, "deployer", "efa-deployer")
    as_deployer = write_kubeconfig(tmp_path / "config", cluster, token=cluster.token_for("deployer"))
    stack = new_stack(cluster, {"kubernetes:kubeconfig": str(as_deployer)})

    cluster.pause("kmm")
    running = stack.start("up")
    running.wait_for("0 of 2 EFA nodes ready")
    cluster.until(lambda: ("watch", "nodes") in denied(cluster))
    cluster.add_nodes(P4D | {"name": "late", "count": 1})
    running.wait_for("0 of 3 EFA nodes ready")
    cluster.resume("kmm")
    assert "Traceback" not in running.finish(check=True).output
    assert stack.outputs()["efa"]["status"] == "Ready"
