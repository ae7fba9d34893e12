"""The PromQL of the alerts. It reads only series that OpenShift keeps even in its minimal collection profile.

Each part is reduced to the labels that it is joined on, so a second kube-state-metrics changes no result. No part names
a revision or a pool, so a rollout does not rewrite the rules.

No such series shows a ResourceSlice or a ResourceClaim. So with DRA the alerts see the driver's pod, and no device.
"""

import dataclasses
import json
import re
from collections.abc import Mapping

from efa_stack.core import frozen, nfd
from efa_stack.core.rollout.fleet import CORDON_MARK
from efa_stack.efa import labels, pools
from efa_stack.efa.alerts import exporter
from efa_stack.efa.alerts.exporter import label_name
from efa_stack.efa.dra import manifests as dra_manifests
from efa_stack.efa.target import RESOURCES, Target

_ROLE = "node-role.kubernetes.io/"
_ROLES = "kube_node_role"
_REVISION_LABELS = (labels.REVISIONS.revision, labels.REVISIONS.driver, labels.REVISIONS.plugin)
# The kubelet keeps a resource that a node once offered, at 0. So the larger of the two is that of the node's pool.
_EITHER_RESOURCE = "|".join(re.sub(r"\W", "_", resource) for resource in RESOURCES)
_OFFERED = f'max by (node) (kube_node_status_allocatable{{resource=~"{_EITHER_RESOURCE}"}})'
_READY = 'kube_node_status_condition{condition="Ready", status="true"} == 1'
_JOBS = (
    f'kube_pod_container_resource_requests{{resource=~"{_EITHER_RESOURCE}"}} > 0'
    ' and on (namespace, pod) kube_pod_status_phase{phase=~"Pending|Running"} == 1'
)
_ANY_WORK = (
    'kube_pod_info{created_by_kind!~"DaemonSet|Node"}'
    ' and on (namespace, pod) kube_pod_status_phase{phase=~"Pending|Running"} == 1'
)
_REQUESTS = "kube_pod_container_resource_requests"
_REMEMBERED = "1d"
"""For this long a node counts as one that the DRA driver has served. A plugin's resource stays on its node for good."""


def _label(key: str, operator: str, value: str) -> str:
    """A JSON string is a PromQL string too."""
    return f"{label_name(key)}{operator}{json.dumps(value)}"


def _choosing(selector: Mapping[str, str]) -> list[str]:
    """Return the matchers for the nodes that would be ours if they had EFA."""
    matchers = [_label(key, "=", value) for key, value in sorted(selector.items())]
    return [*matchers, _label(labels.EKS_COMPUTE_TYPE, "!=", "auto")]


def _on_node(first: str, *steps: tuple[str, str]) -> str:
    """Keep the nodes of `first` that are (`and`), or are not (`unless`), among those of each further query."""
    return "\n".join([f"({first})", *(f"{operator} on (node) ({query})" for operator, query in steps)])


@frozen.dataclass
class Queries:
    target: Target
    has_revisions: bool

    @property
    def waits_for_kmm(self) -> bool:
        return any(target.driver.uses_kmm for target in pools.targets(self.target).values())

    @property
    def may_run_dra(self) -> bool:
        """With revisions, a node runs DRA until it has moved, whatever the settings say by now."""
        return self.target.uses_dra or self.has_revisions

    @property
    def may_run_a_plugin(self) -> bool:
        return not self.target.uses_dra or self.has_revisions

    @property
    def invisible_labels(self) -> list[str]:
        """To Prometheus an empty label is an absent one. Only a role has a series of its own."""
        return [key for key in self._empty_labels if not key.startswith(_ROLE)]

    @property
    def needs(self) -> exporter.NeededSeries:
        metrics = ["kube_node_labels", "kube_node_status_allocatable", "kube_node_status_condition"]
        metrics += ["kube_pod_info", "kube_pod_status_ready"]
        keys = [key for key, value in self.target.node_selector.items() if value]
        keys += [labels.COUNT, labels.EKS_COMPUTE_TYPE]
        if self._with_roles:
            metrics.append(_ROLES)
        if self.may_run_dra:
            metrics.append(_REQUESTS)
        if self.has_revisions:
            metrics += ["kube_node_spec_unschedulable", "kube_pod_status_phase"]
            keys += [*_REVISION_LABELS, CORDON_MARK]
        return exporter.NeededSeries(metrics, sorted(set(keys)), self.target.settings.namespace)

    def mismatch(self) -> str:
        """Its value is what the node offers. One that never offered any has no series to take that from."""
        nodes = _on_node(self._miscounted(), ("and", self._plugins("> 0.5")))
        if self.may_run_dra:
            # Without that series, each node with DRA would pass for one whose plugin offers nothing.
            without_dra = _on_node(nodes, ("unless", self._dra_requests))
            nodes = (
                f"{without_dra}\nand on () {_REQUESTS}{{{self._in_our_namespace}}}"
                if self.target.uses_dra
                else without_dra
            )
        return f"({nodes})\n* on (node) group_left () ({_OFFERED} or max by (node) (kube_node_labels) * 0)"

    def plugin_down(self, *, or_gone_within: str = "") -> str:
        failing = _on_node(self._in_service(), ("and", self._plugins("<= 0.5")))
        # A pod that the kubelet has not taken up has no readiness at all.
        pods = f"max_over_time({self._pods}[{or_gone_within}])" if or_gone_within else self._pods
        silent = _on_node(self._miscounted(), ("and", pods))
        return _on_node(f"max by (node) (({failing})\nor ({silent}))", ("unless", self._plugins("> 0.5")))

    def plugin_absent(self) -> str:
        """A node that offers all its devices with no pod of ours has another's plugin."""
        misfiled = [("unless", self._misfiled_pods)] if self.may_run_dra else []
        return _on_node(self._miscounted(), ("unless", self._pods), *misfiled)

    def unlabelled(self) -> str:
        """A node that loses NFD's labels loses its plugin too, and the other queries no longer see it."""
        selector = self.target.settings.node_selector
        lasting = {key: value for key, value in selector.items() if not key.startswith(nfd.PREFIX)}
        chosen = f"kube_node_labels{{{', '.join([*_choosing(lasting), _label(labels.PRESENT, '=', '')])}}}"
        bereft = f"{_OFFERED} == 0"
        if self.may_run_dra:
            served = f"max by (node) (max_over_time({self._dra_requests}[{_REMEMBERED}]))"
            bereft = _on_node(f"{bereft} or {served}", ("unless", self._pods), ("unless", f"{_OFFERED} > 0"))
        return _on_node(bereft, ("and", chosen), ("and", _READY), *self._with_roles)

    def closed(self) -> str:
        closed = self._selected(_label(labels.REVISIONS.plugin, "=~", "closed-.+"))
        parked = self._selected(_label(labels.REVISIONS.driver, "=~", "parked-.+"))
        return _on_node(f"max by (node) ({closed} or {parked})", ("and", _READY))

    def cordoned(self, *, no_move_within: str) -> str:
        """A rollout holds a node for as long as its job runs, and those of a large job for several waves more."""
        marked = f"max by (node) (kube_node_labels{{{_label(CORDON_MARK, '!=', '')}}})"
        idle = _on_node(marked, ("and", "kube_node_spec_unschedulable == 1"), ("and", _READY), ("unless", _JOBS))
        # Any pod on a node with DRA may have a claim.
        idle = _on_node(idle, ("unless", _on_node(_ANY_WORK, ("and", self._dra_requests))))
        now = f"kube_node_labels{{{_label(labels.REVISIONS.revision, '!=', '')}}}"
        before = f"{now} offset {no_move_within}"
        moved = f"{now} and on (node) {before} unless on (node, {label_name(labels.REVISIONS.revision)}) {before}"
        return f"{idle}\nunless on () ({moved})"

    def blind(self) -> str:
        """The plugin runs only on selected nodes. So one of its nodes that the rules do not select lacks a label."""
        visible = self._selected(*(_label(key, "!=", "") for key in _REVISION_LABELS if self.has_revisions))
        unseen = _on_node(self._pods, ("and", _READY), ("unless", visible))
        offering = _on_node(self._in_service(), ("and", f"{_OFFERED} > 0"))
        gaps = [
            ("kube_node_labels", f"count({unseen})"),
            # Without honorLabels, or with our namespace left out, there are such series and none is of our pods.
            ("kube_pod_info", f"count({offering}) unless count({self._pods})"),
        ]
        if self.may_run_dra:
            gaps.append(("kube_pod_info", f"count({self._misfiled_pods}) unless count({self._pods})"))
        if self._with_roles:
            # On EKS no node need have a role while the EFA nodes are scaled to zero.
            roleless = _on_node(self._pods, ("and", _READY), ("unless", _ROLES))
            gaps.append((_ROLES, f"count({roleless})"))
        gaps += [(name, f"absent({name})") for name in self.needs.metrics if name != _ROLES]
        return "\nor ".join(f'label_replace({query}, "series", "{name}", "", "")' for name, query in gaps)

    @property
    def _empty_labels(self) -> list[str]:
        return sorted(key for key, value in self.target.node_selector.items() if not value)

    @property
    def _with_roles(self) -> list[tuple[str, str]]:
        roles = [key.removeprefix(_ROLE) for key in self._empty_labels if key.startswith(_ROLE)]
        return [("and", f"{_ROLES}{{role={json.dumps(role)}}}") for role in roles]

    @property
    def _in_our_namespace(self) -> str:
        return f"namespace={json.dumps(self.target.settings.namespace)}"

    @property
    def _pods(self) -> str:
        return f"kube_pod_info{{{self._in_our_namespace}, {self._of_our_daemon_sets}}}"

    @property
    def _misfiled_pods(self) -> str:
        """Without honorLabels. A node with DRA has no resource by which to tell that its pod must be there."""
        return f"kube_pod_info{{exported_{self._in_our_namespace}, {self._of_our_daemon_sets}}}"

    @property
    def _dra_requests(self) -> str:
        """A DaemonSet's name does not tell its flavour. Its container's does, and this series has that."""
        return f'{_REQUESTS}{{{self._in_our_namespace}, container="{dra_manifests.CONTAINER}"}}'

    @property
    def _of_our_daemon_sets(self) -> str:
        first = self.target.plugin_name
        of_a_revision = dataclasses.replace(self.target, revision="REVISION").plugin_name
        names = f"{re.escape(first)}|{re.escape(of_a_revision).replace('REVISION', '.+')}"
        return f'created_by_kind="DaemonSet", created_by_name=~{json.dumps(names)}'

    def _plugins(self, share_ready: str) -> str:
        """A pod that crashes in a loop is ready for moments, and each would restart the alert's clock."""
        ready = f'avg_over_time(kube_pod_status_ready{{{self._in_our_namespace}, condition="true"}}[5m])'
        return f"{self._pods} and on (pod) max by (pod) ({ready}) {share_ready}"

    def _selected(self, *more: str) -> str:
        chosen = _choosing(self.target.settings.node_selector)
        matchers = [*chosen, _label(labels.PRESENT, "=", "true"), _label(labels.COUNT, "!=", ""), *more]
        return f"kube_node_labels{{{', '.join(matchers)}}}"

    def _in_service(self) -> str:
        """The Ready, selected nodes that no wave holds. The label `attached` has their number of devices."""
        is_open = [
            _label(labels.REVISIONS.plugin, "!~", "closed-.+"),
            _label(labels.REVISIONS.driver, "!~", "parked-.+"),
        ]
        selected = self._selected(*(is_open if self.has_revisions else ()))
        counted = f'label_replace({selected}, "attached", "$1", "{label_name(labels.COUNT)}", "(.+)")'
        conditions = [("and", _READY), *self._with_roles]
        if self.invisible_labels:
            conditions.append(("and", self._pods))
        return _on_node(f"max by (node, attached) ({counted})", *conditions)

    def _miscounted(self) -> str:
        """PromQL cannot read a label as a number, so the number that is offered becomes a label."""
        return f'{self._in_service()}\nunless on (node, attached) count_values by (node) ("attached", {_OFFERED})'
