"""What kube-state-metrics exports of a few nodes, minute by minute, in the form that `promtool test rules` reads.

The series follow kubernetes/kube-state-metrics, internal/store/node.go and pod.go. This imports nothing of the product.
"""

import collections
import dataclasses
import json

IBM, AWS = "fms_io_efa", "vpc_amazonaws_com_efa"
OURS = "label_feature_node_kubernetes_io_fms_io_efa_"
PLUGIN = "aws-efa-device-plugin"
MINUTES = 150


@dataclasses.dataclass(frozen=True)
class Node:
    attached: int | None = 4
    """None for a node without our rule's labels."""
    offers: dict = dataclasses.field(default_factory=lambda: {IBM: 4})
    plugin: str | None = PLUGIN
    """The DaemonSet that has a pod here."""
    plugin_namespace: str = "efa-system"
    plugin_ready: bool | None = True
    ready: bool = True
    labels: dict = dataclasses.field(default_factory=dict)
    """As they are exported."""
    roles: tuple = ()
    cordoned: bool = False
    job: str | None = None
    """The phase of a pod that requests devices."""
    dra: bool = False
    """Its plugin is the DRA driver, and its job has a claim."""
    honor_labels: bool = True

    def but(self, **changes):
        return dataclasses.replace(self, **changes)

    def labelled(self, **labels):
        return self.but(labels=self.labels | labels)

    def on(self, revision, *, plugin="open", driver=None):
        given = {"revision": revision, "plugin": plugin, "driver": driver or revision.partition("-")[0]}
        node = self.labelled(**{OURS + key: value for key, value in given.items()})
        return node.but(plugin=f"aws-efa-plugin-{revision}" if self.plugin else None)


def samples(name, node):
    own = {"node": name}
    found = {} if node.attached is None else {f"{OURS}present": "true", f"{OURS}count": str(node.attached)}
    yield "kube_node_labels", own | found | node.labels, 1
    yield "kube_node_spec_unschedulable", own, node.cordoned
    for role in node.roles:
        yield "kube_node_role", own | {"role": role}, 1
    for resource, count in ({"cpu": 96} | node.offers).items():
        yield "kube_node_status_allocatable", own | {"resource": resource}, count
    for status, holds in {"true": node.ready, "false": False, "unknown": not node.ready}.items():
        yield "kube_node_status_condition", own | {"condition": "Ready", "status": status}, holds
    yield from _pod(name, "kube-system", "kube-proxy", ready=True, requests="cpu")
    if node.plugin:
        own = {"ready": node.plugin_ready, "requests": "cpu", "container": "dranet" if node.dra else "plugin"}
        for metric, labels, value in _pod(name, node.plugin_namespace, node.plugin, **own):
            moved = {"namespace": "monitoring", "exported_namespace": labels["namespace"]}
            yield metric, labels if node.honor_labels else labels | moved, value
    if node.job:
        yield from _pod(
            name, "ml", "train", ready=True, requests="cpu" if node.dra else IBM, phase=node.job, kind="Job"
        )


def _pod(node, namespace, owner, *, ready, requests, phase="Running", kind="DaemonSet", container="main"):
    pod = {"namespace": namespace, "pod": f"{owner}-{node}"}
    yield "kube_pod_info", pod | {"node": node, "created_by_kind": kind, "created_by_name": owner}, 1
    yield "kube_pod_container_resource_requests", pod | {"node": node, "resource": requests, "container": container}, 1
    for each in ("Pending", "Running", "Succeeded"):
        yield "kube_pod_status_phase", pod | {"phase": each}, each == phase
    if ready is not None:
        yield "kube_pod_status_ready", pod | {"condition": "true"}, ready
        yield "kube_pod_status_ready", pod | {"condition": "false"}, not ready


def input_series(nodes, *, replicas, without=()):
    """A node is the same throughout, or given by the minutes at which it changes. `without` has metrics and labels."""
    values = collections.defaultdict(dict)
    for name, history in nodes.items():
        changes, node = history if isinstance(history, dict) else {0: history}, None
        for minute in range(MINUTES + 1):
            node = changes.get(minute, node)
            for metric, labels, value in samples(name, node) if node else ():
                if metric not in without:
                    kept = tuple((key, text) for key, text in labels.items() if key not in without)
                    values[metric, kept][minute] = int(value)
    series = []
    for (metric, labels), by_minute in values.items():
        points = [by_minute.get(at, "stale" if at - 1 in by_minute else "_") for at in range(MINUTES + 1)]
        for replica in range(replicas):
            pairs = ",".join(f"{key}={json.dumps(text)}" for key, text in [*labels, ("instance", f"ksm-{replica}")])
            series.append({"series": f"{metric}{{{pairs}}}", "values": " ".join(map(str, points))})
    return series
