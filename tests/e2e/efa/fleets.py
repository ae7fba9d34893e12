"""What the tests of a rollout share."""

import contextlib
import threading

from tests.e2e.efa.clusters import P4D, efa, plugin_pods

IBM = "fms.io/efa"
OLD, NEW = "1.50.0", "1.51.0"
_LABEL = "feature.node.kubernetes.io/fms.io.efa."


def fleet_of(count):
    return {"nodeGroups": [{"name": "worker"}, P4D | {"count": count}]}


def rolling(version, limit=1, **settings):
    return efa(driver={"installerVersion": version}, rollout={"maxUnavailable": limit}, **settings)


def labelled(cluster, which):
    """Return the label `revision`, `driver` or `plugin` of each node that has it."""
    labels = {node["metadata"]["name"]: node["metadata"]["labels"] for node in cluster.api.list("Node")}
    return {name: labels[name][_LABEL + which] for name in labels if _LABEL + which in labels[name]}


def closed(cluster):
    return {name for name, state in labelled(cluster, "plugin").items() if state != "open"}


def names(cluster, kind):
    return sorted(obj["metadata"]["name"] for obj in cluster.api.list(kind, "efa-system"))


def driver_of(cluster, node):
    """A busy driver cannot be unloaded, so what KMM has been told counts as well as what has happened."""
    return list(cluster.machine(node).history), cluster.api.get("NodeModulesConfig", node)["spec"]


def on(cluster, node):
    return driver_of(cluster, node), plugin_pods(cluster).get(node)


def end(cluster, job):
    name, namespace = job["metadata"]["name"], job["metadata"]["namespace"]
    cluster.api.delete("Pod", name, namespace)
    cluster.until(lambda: not cluster.api.get("Pod", name, namespace))


@contextlib.contextmanager
def at_most_closed(cluster, limit):
    """Sample the nodes while the block runs."""
    done, most = threading.Event(), [set()]

    def sample():
        while not done.wait(0.1):
            most[0] = max(most[0], closed(cluster), key=len)

    thread = threading.Thread(target=sample)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()
    assert len(most[0]) <= limit, most[0]
