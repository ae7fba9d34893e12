"""What is read of the monitoring stack, as the pure modules receive it."""

import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, objects
from efa_stack.core.objects import Api, Json

ALERTING_RULES = Api("monitoring.openshift.io/v1", "AlertingRule", "alertingrules")
PROMETHEUS_RULES = Api("monitoring.coreos.com/v1", "PrometheusRule", "prometheusrules")
PROMETHEUSES = Api("monitoring.coreos.com/v1", "Prometheus", "prometheuses")
EXPORTER_KINDS = (objects.DEPLOYMENTS, Api("apps/v1", "StatefulSet", "statefulsets"), objects.DAEMON_SETS)
"""kube-state-metrics runs as one of the last two when it is sharded."""

EXPORTER = "kube-state-metrics"
EXPORTER_LABEL = f"app.kubernetes.io/name={EXPORTER}"
OPERATOR = "prometheus-operator"
OPERATOR_LABELS = (f"app.kubernetes.io/name={OPERATOR}", f"app.kubernetes.io/component={OPERATOR}")
"""The operator's own manifests give it the first, and kube-prometheus-stack the second."""
OPEN_SHIFT_MONITORING, OPEN_SHIFT_PROMETHEUS = "openshift-monitoring", "k8s"


@frozen.dataclass
class Monitoring:
    rule_api: Api | None
    """The kind that holds rules on this cluster. None if it is not served."""
    is_open_shift: bool = False
    """It has OpenShift's own monitoring, which MicroShift lacks."""
    prometheuses: Sequence[Json] = ()
    """On OpenShift, only the platform's."""
    namespaces: Mapping[str, Mapping[str, str]] = dataclasses.field(default_factory=dict)
    """The labels of each. They are not read on OpenShift, and nor is what follows."""
    exporters: Sequence[Json] | None = ()
    """The workloads of kube-state-metrics. None if the user may not list them."""
    operators: Sequence[Json] | None = ()
    """The Deployments of the Prometheus Operator. None if the user may not list them."""
