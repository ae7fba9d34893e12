"""What kube-state-metrics calls a node's label, and what its arguments show it to export.

This follows kubernetes/kube-state-metrics of August 2026: internal/store/utils.go and pkg/options/.
"""

import fnmatch
import re
from collections.abc import Iterable, Sequence

from efa_stack.core import errors, frozen, objects, text
from efa_stack.core.objects import Json, dig
from efa_stack.efa.alerts import flags, state
from efa_stack.efa.alerts.flags import Flags

_ALLOWLIST = "metric-labels-allowlist"
_ONLY_CUSTOM = "custom-resource-state-only"


def label_name(key: str) -> str:
    plain = re.sub(r"[^a-zA-Z0-9_]", "_", key)
    return "label_" + re.sub(r"([a-z0-9])([A-Z])", r"\1_\2", plain).lower()


def how_to_allow(keys: Iterable[str]) -> str:
    return (
        f"Give {state.EXPORTER} `nodes=[{','.join(keys)}]` in --{_ALLOWLIST}, which is the list "
        f"{state.EXPORTER}.metricLabelsAllowlist in the values of kube-prometheus-stack. "
        "Keep any labels that its entry for nodes has."
    )


@frozen.dataclass
class NeededSeries:
    metrics: Sequence[str]
    node_labels: Sequence[str]
    namespace: str
    """That of the plugin's pods."""


@frozen.dataclass
class _Instance:
    flags: Flags

    @classmethod
    def parse(cls, workload: Json) -> "_Instance":
        return cls(Flags.of(workload, state.EXPORTER))

    @property
    def label_lists(self) -> dict[str, str]:
        """By resource. The flag's last use replaces the others."""
        return dict(re.findall(r"([\w*]+)=\[([^\]]*)\]", self.flags.last(_ALLOWLIST)))

    @property
    def node_labels(self) -> list[str]:
        """A list for `*` replaces those of single resources."""
        return flags.split([self.label_lists.get("*", self.label_lists.get("nodes", ""))])

    def has_label(self, key: str) -> bool:
        """A lone `*` counts only in the first place."""
        allowed = self.node_labels
        return allowed[:1] == ["*"] or any(fnmatch.fnmatchcase(key, entry) for entry in allowed if entry != "*")

    def has_metric(self, metric: str, namespace: str) -> bool:
        resource = "pods" if metric.startswith("kube_pod_") else "nodes"
        if self.flags.is_on(_ONLY_CUSTOM) or resource not in (self.flags.listed("resources") or [resource]):
            return False
        watched = set(self.flags.listed("namespaces") or [namespace]) - set(self.flags.listed("namespaces-denylist"))
        if resource == "pods" and namespace not in watched:
            return False
        if allowed := self.flags.listed("metric-allowlist"):
            return any(_matches(pattern, metric, if_unreadable=True) for pattern in allowed)
        return not any(
            _matches(pattern, metric, if_unreadable=False) for pattern in self.flags.listed("metric-denylist")
        )


def _matches(pattern: str, metric: str, *, if_unreadable: bool) -> bool:
    """The patterns are ECMAScript's, and Python cannot read them all."""
    try:
        return re.search(pattern, metric) is not None
    except re.error:
        return if_unreadable


def why_unknown(workloads: Sequence[Json] | None) -> str:
    """Return why the cluster does not show what is exported, or "" if it does."""
    if workloads is None:
        return "this user may not list Deployments, StatefulSets and DaemonSets"
    if not workloads:
        return f"no Deployment, StatefulSet or DaemonSet has the label {state.EXPORTER_LABEL}"
    if opaque := [objects.path_of(workload) for workload in workloads if _Instance.parse(workload).flags.are_hidden]:
        return f"{text.some(opaque)} takes its settings from a file, a script or a variable"
    return ""


def gaps(workloads: Sequence[Json], needs: NeededSeries) -> list[errors.Fault]:
    """Return what none of them exports. Shards divide the work, so one for each need is enough."""
    where = f"{state.EXPORTER} ({text.some(map(objects.path_of, workloads))})"
    instances = [_Instance.parse(workload) for workload in workloads if dig(workload, "spec", "replicas") != 0]
    if not instances:
        return [errors.Fault(where, "has 0 replicas, and the alerts need its series", "Scale it up.")]
    faults = []
    if metrics := [name for name in needs.metrics if not any(i.has_metric(name, needs.namespace) for i in instances)]:
        remedy = (
            f"Its --resources must have nodes and pods, its --namespaces must have {needs.namespace}, "
            f"its allowlist or denylist of metrics must let these pass, and it must not have --{_ONLY_CUSTOM}."
        )
        faults.append(errors.Fault(where, f"does not export {', '.join(metrics)}, which the alerts need", remedy))
    of_nodes = [
        instance for instance in instances if instance.has_metric("kube_node_labels", needs.namespace)
    ] or instances
    if keys := [key for key in needs.node_labels if not any(instance.has_label(key) for instance in of_nodes)]:
        # A second entry for nodes replaces the first, so the remedy keeps what is there.
        remedy = how_to_allow([*of_nodes[0].node_labels, *keys])
        if "*" in of_nodes[0].label_lists:
            remedy += " Its entry `*=[...]` overrides that for nodes, so remove it or add the labels there."
        faults.append(
            errors.Fault(where, f"does not export node labels that the alerts need: {', '.join(keys)}", remedy)
        )
    return faults
