"""The namespaces whose rules the Prometheus Operator hands to a Prometheus, whatever that one's selectors say.

This follows prometheus-operator 0.93: cmd/operator/main.go, and `ruleInfs` in pkg/prometheus/server/operator.go.
"""

from collections.abc import Sequence

from efa_stack.core import frozen, objects
from efa_stack.core.objects import Json, dig
from efa_stack.efa.alerts import state
from efa_stack.efa.alerts.flags import Flags


@frozen.dataclass
class PrometheusOperator:
    path: str
    is_stopped: bool
    flags: Flags

    def reads_rules_in(self, namespace: str) -> bool:
        allowed = self.flags.listed("namespaces") or [namespace]
        return namespace in allowed and namespace not in self.flags.listed("deny-namespaces")

    def runs(self, prometheus: Json) -> bool:
        namespace = prometheus["metadata"]["namespace"]
        if own_list := self.flags.listed("prometheus-instance-namespaces"):
            return namespace in own_list
        return self.reads_rules_in(namespace)


def of(prometheus: Json, deployments: Sequence[Json] | None) -> list[PrometheusOperator]:
    """Return those that may run this Prometheus, or none if the cluster does not show them."""
    operators = [
        PrometheusOperator(
            objects.path_of(deployment), dig(deployment, "spec", "replicas") == 0, Flags.of(deployment, state.OPERATOR)
        )
        for deployment in deployments or ()
    ]
    if any(operator.flags.are_hidden for operator in operators):
        return []
    return [operator for operator in operators if operator.runs(prometheus)]
