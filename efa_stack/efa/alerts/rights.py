"""The rights that `alerts` needs beyond those of EFA."""

from efa_stack.core import rights
from efa_stack.core.platform import Platform
from efa_stack.efa.alerts import state
from efa_stack.efa.settings import Alerts

_ON_OPEN_SHIFT = (
    *rights.to_declare(state.ALERTING_RULES, state.OPEN_SHIFT_MONITORING),
    *rights.to(state.PROMETHEUSES, "get", namespace=state.OPEN_SHIFT_MONITORING, name=state.OPEN_SHIFT_PROMETHEUS),
)


def _elsewhere(namespace: str) -> list[rights.Right]:
    return [*rights.to_declare(state.PROMETHEUS_RULES, namespace), *rights.to(state.PROMETHEUSES, "list")]


RIGHTS = (
    *_ON_OPEN_SHIFT,
    *_elsewhere(""),
    *(right for api in state.EXPORTER_KINDS for right in rights.to(api, "list")),
)
"""For the shipped roles. A run that may not look at the operator or kube-state-metrics says so, and goes on."""


def needed(options: Alerts, platform: Platform) -> list[rights.Right]:
    """Unless the settings name the rule's namespace, it is unknown until the Prometheus objects have been read."""
    return list(_ON_OPEN_SHIFT) if platform.serves(state.ALERTING_RULES) else _elsewhere(options.namespace or "")
