"""The alerts: how long each waits, and what it tells the person whom it wakes."""

from collections.abc import Iterator

from efa_stack.core import objects
from efa_stack.core.objects import Json
from efa_stack.core.rollout.fleet import CORDON_MARK
from efa_stack.efa.alerts import exporter
from efa_stack.efa.alerts.queries import Queries
from efa_stack.efa.settings import Alerts

# These are guesses. A wave gives up after 7 minutes, and a run waits 30 for a build unless it is told otherwise.
_RESTART, _WAVE, _BUILD = "15m", "30m", "1h"
_PAST_A_BUILD = "75m"
"""For this long a pod that has gone counts as down. By then it counts as absent."""

_NODE = "{{ $labels.node }}"
_STATUS = (
    f"`efa-stack status --node {_NODE}` names the cause and its remedy; outside the stack's folder, add --context and "
    "your kubeconfig's context."
)


def rules(queries: Queries, options: Alerts) -> list[Json]:
    def rule(name: str, expression: str, wait: str, summary: str, description: str) -> Json:
        runbook = f"{options.runbook_url}#{name.lower()}" if options.runbook_url else None
        return {
            "alert": name,
            "expr": expression,
            "for": wait,
            # OpenShift's console and an AlertmanagerConfig both go by an alert's namespace.
            "labels": {"severity": "warning", "namespace": queries.target.settings.namespace},
            "annotations": objects.compact({"summary": summary, "description": description, "runbook_url": runbook}),
        }

    return [rule(*alert) for alert in _alerts(queries)]


def _alerts(queries: Queries) -> Iterator[tuple[str, str, str, str, str]]:
    """Yield each one's name, expression, wait, summary and description."""
    if queries.may_run_a_plugin:
        yield (
            "EfaDevicesMismatch",
            queries.mismatch(),
            _RESTART,
            "A node does not offer the EFA devices that it has.",
            f"{_NODE} has {{{{ $labels.attached }}}} EFA devices, and its plugin offers {{{{ $value }}}}. {_STATUS}",
        )
    yield (
        "EfaPluginDown",
        queries.plugin_down(or_gone_within=_PAST_A_BUILD if queries.waits_for_kmm else ""),
        _RESTART,
        "A node's EFA device plugin is down.",
        f"The EFA device plugin on {_NODE} is down, so new pods get no EFA there. {_STATUS}",
    )
    if not queries.invisible_labels:
        yield (
            "EfaPluginAbsent",
            queries.plugin_absent(),
            _BUILD if queries.waits_for_kmm else _RESTART,
            "A node has EFA devices and no device plugin.",
            f"{_NODE} has {{{{ $labels.attached }}}} EFA devices and no pod of the plugin to offer them. Its driver "
            f"may not be built or loaded, or a taint may keep the pod away. {_STATUS}",
        )
        yield (
            "EfaNodeUnlabelled",
            queries.unlabelled(),
            _RESTART,
            "A node that offered EFA has lost the labels that bring it the plugin.",
            f"{_NODE} once offered EFA devices, offers none now, and is not labelled as having any. Node Feature "
            f"Discovery or the stack's rule for it may be gone, or the devices themselves. {_STATUS}",
        )
    if queries.has_revisions:
        yield (
            "EfaNodeLeftClosed",
            queries.closed(),
            _WAVE,
            "A rollout has left a node closed or parked.",
            f"A wave has taken the EFA plugin from {_NODE}, and perhaps the driver, and has not released the node. "
            f"Run `pulumi up` on the stack to finish the wave. {_STATUS}",
        )
        yield (
            "EfaNodeLeftCordoned",
            queries.cordoned(no_move_within=_WAVE),
            _BUILD,
            "A rollout has left an idle node cordoned.",
            f"`efa-stack rollout` has cordoned {_NODE}. No job holds its EFA devices and no node is moving, so the "
            f"command may have been killed. Run it again to carry on. To give up, run `kubectl uncordon {_NODE}`, "
            f"`kubectl annotate node {_NODE} {CORDON_MARK}-` and `kubectl label node {_NODE} {CORDON_MARK}-`. "
            f"{_STATUS}",
        )
    yield (
        "EfaAlertsBlind",
        queries.blind(),
        _WAVE,
        "The EFA alerts lack the series that they need.",
        "This Prometheus has no {{ $labels.series }}, or not the nodes, labels or pods in it that the EFA alerts need, "
        "so they can miss a fault. See that it scrapes kube-state-metrics, with honorLabels. "
        f"{exporter.how_to_allow(queries.needs.node_labels)} Until then, `efa-stack status` shows each node.",
    )
