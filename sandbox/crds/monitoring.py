"""The kinds of the Prometheus Operator and of OpenShift's monitoring. Nothing in the sandbox acts on them."""

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import ANYTHING, STRING, STRING_MAP, array, record

OPERATOR = "monitoring.coreos.com/v1"
_DURATION: Object = {"type": "string", "pattern": "^(0|([0-9]+(y|w|d|h|m|s|ms))+)$"}


def of_the_operator() -> list[Object]:
    return [
        crds.define("Prometheus", OPERATOR, namespaced=True, plural="prometheuses"),
        crds.define("PrometheusRule", OPERATOR, namespaced=True, schema=_rules("expr", record=STRING)),
    ]


def of_open_shift() -> list[Object]:
    """From 4.14. An AlertingRule cannot hold a recording rule."""
    alerting = crds.define(
        "AlertingRule", "monitoring.openshift.io/v1", namespaced=True, schema=_rules("alert", "expr")
    )
    return [*of_the_operator(), alerting]


def _rules(*required: str, **more: Object) -> Object:
    fields = {"alert": STRING, "expr": {"x-kubernetes-int-or-string": True}, "for": _DURATION, **more}
    rule = record(*required, labels=STRING_MAP, annotations=STRING_MAP, **fields)
    group = record("name", "rules", name=STRING, interval=_DURATION, rules=array(rule))
    groups = array(group) | {"x-kubernetes-list-type": "map", "x-kubernetes-list-map-keys": ["name"]}
    return record("spec", spec=record("groups", groups=groups), status=ANYTHING)
