"""What can be seen of a stack from outside: its effect on a cluster, and the keys of a command's JSON."""

import collections
from collections.abc import Iterator

from sandbox.api import Object
from sandbox.cluster import Sandbox


def effects(cluster: Sandbox) -> Object:
    """Return what the manifests have led to. A restored cluster has settled when this is as it was recorded."""
    nodes = {node["metadata"]["name"]: _node_effects(cluster, node) for node in cluster.api.list("Node")}
    pods = collections.Counter(_owner(pod) for pod in cluster.api.list("Pod") if _is_ready(pod))
    return {
        "nodes": nodes,
        "readyPods": dict(pods),
        "updatedPools": _names(cluster, "MachineConfigPool", "Updated"),
        "configuredFecNodes": _names(cluster, "SriovFecNodeConfig", "Configured"),
        "topologies": _names(cluster, "NodeResourceTopology"),
    }


def key_paths(document: object) -> list[str]:
    """Return the path of each key in a JSON document, such as `efa.problems[].cause`."""
    return sorted({path.removeprefix(".") for path in _paths(document, "")})


def _paths(value: object, prefix: str) -> Iterator[str]:
    if isinstance(value, list):
        for item in value:
            yield from _paths(item, f"{prefix}[]")
    elif isinstance(value, dict):
        for key, item in value.items():
            yield f"{prefix}.{key}"
            yield from _paths(item, f"{prefix}.{key}")


def _node_effects(cluster: Sandbox, node: Object) -> Object:
    allocatable = {name: amount for name, amount in node["status"]["allocatable"].items() if amount != "0"}
    labels = node["metadata"]["labels"]
    return {
        "devices": {name: amount for name, amount in allocatable.items() if "/" in name},
        "hugePages": allocatable.get("hugepages-2Mi"),
        "efaDriver": cluster.machine(node["metadata"]["name"]).driver,
        "kmmReady": any(label.startswith("kmm.node.kubernetes.io/") and label.endswith(".ready") for label in labels),
    }


def _is_ready(pod: Object) -> bool:
    return "deletionTimestamp" not in pod["metadata"] and _holds(pod, "Ready")


def _owner(pod: Object) -> str:
    [owner, *_] = pod["metadata"].get("ownerReferences", [pod["metadata"]])
    return f"{pod['metadata']['namespace']}/{owner['name']}"


def _names(cluster: Sandbox, kind: str, condition: str | None = None) -> list[str]:
    try:
        listed = cluster.api.list(kind)
    except LookupError:
        return []
    return sorted(obj["metadata"]["name"] for obj in listed if condition is None or _holds(obj, condition))


def _holds(obj: Object, condition: str) -> bool:
    conditions = obj.get("status", {}).get("conditions", [])
    return any((entry["type"], entry["status"]) == (condition, "True") for entry in conditions)
