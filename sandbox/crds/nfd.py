"""NFD's CRDs, whose group and scope depend on who ships them."""

import collections

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import ANYTHING, BOOLEAN, INTEGER, STRING, STRING_MAP, STRINGS, array, record
from sandbox.spec import ClusterSpec

OLD_GROUP = "nfd.openshift.io"
NEW_GROUP = "nfd.k8s-sigs.io"

_CHART_FILE = "nfd/k8s-sigs-all-upstream-v0.19.0-cluster-scoped-rule.yaml"
# By the minor version that brought them (openshift/cluster-nfd-operator, api/v1/nodefeaturediscovery_types.go).
_INSTANCE_FIELDS: dict[int, Object] = {
    12: {
        **dict.fromkeys(("instance", "labelWhiteList"), STRING),
        **dict.fromkeys(("extraLabelNs", "resourceLabels"), STRINGS),
        "topologyUpdater": BOOLEAN,
        "workerConfig": record("configData", configData=STRING),
    },
    14: {"prunerOnDelete": BOOLEAN},
    17: {"enableTaints": BOOLEAN},
}
_OPERAND_FIELDS: dict[int, Object] = {
    12: {"image": {**STRING, "pattern": r"[a-zA-Z0-9\-]+"}, "imagePullPolicy": STRING, "servicePort": INTEGER},
    19: dict.fromkeys(("workerTolerations", "masterTolerations", "workerEnvs", "masterEnvs"), array(ANYTHING)),
    20: {"workerNodeSelector": STRING_MAP},
    22: {"workerPriorityClassName": STRING, "gcNodeSelector": STRING_MAP, "gcTolerations": array(ANYTHING)},
}


def definitions(spec: ClusterSpec) -> list[Object]:
    if not spec.openshift:
        return [crds.upstream_or(_rule(NEW_GROUP, namespaced=False), spec, _CHART_FILE)]
    both_groups = spec.openshift_minor >= 19
    file = f"nfd/openshift-io-nodefeaturerule-openshift-{'4.22' if both_groups else '4.14'}-namespaced.yaml"
    return [
        # Its version makes v1 the group's preferred one, which has no rules: a trap for careless discovery.
        _instance(spec),
        crds.upstream_or(_rule(OLD_GROUP, namespaced=True), spec, file),
        *([openshift_rule_in_new_group(spec)] if both_groups else []),
    ]


def of_a_full_install(spec: ClusterSpec) -> list[Object]:
    """With the chart's two kinds that only NFD's own pods need."""
    if spec.openshift:
        return definitions(spec)
    others = [
        crds.define(kind, f"{NEW_GROUP}/v1alpha1", namespaced=True) for kind in ("NodeFeature", "NodeFeatureGroup")
    ]
    return [*definitions(spec), *(crds.upstream_or(minimal, spec, _CHART_FILE) for minimal in others)]


def openshift_rule_in_new_group(spec: ClusterSpec) -> Object:
    minimal = _rule(NEW_GROUP, namespaced=True)
    return crds.upstream_or(minimal, spec, "nfd/k8s-sigs-nodefeaturerule-openshift-4.22-namespaced.yaml")


def _instance(spec: ClusterSpec) -> Object:
    def known(fields: dict[int, Object]) -> Object:
        return dict(collections.ChainMap(*(added for minor, added in fields.items() if minor <= spec.openshift_minor)))

    schema = record(spec=record(operand=record(**known(_OPERAND_FIELDS)), **known(_INSTANCE_FIELDS)), status=ANYTHING)
    return crds.define(
        "NodeFeatureDiscovery", f"{OLD_GROUP}/v1", namespaced=True, schema=schema, plural="nodefeaturediscoveries"
    )


def _rule(group: str, *, namespaced: bool) -> Object:
    operators = ["In", "NotIn", "InRegexp", "Exists", "DoesNotExist", "Gt", "Lt", "GtLt", "IsTrue", "IsFalse"]
    expression = record("op", op={**STRING, "enum": operators}, value=STRINGS)
    expressions = {"type": "object", "additionalProperties": expression}
    terms = array(record("feature", feature=STRING, matchExpressions=expressions, matchName=expression))
    rule = record(
        "name",
        name=STRING,
        labels=STRING_MAP,
        labelsTemplate=STRING,
        vars=STRING_MAP,
        varsTemplate=STRING,
        annotations=STRING_MAP,
        extendedResources=STRING_MAP,
        taints=array(ANYTHING),
        matchFeatures=terms,
        matchAny=array(record("matchFeatures", matchFeatures=terms)),
    )
    schema = record("spec", spec=record("rules", rules=array(rule)))
    return crds.define("NodeFeatureRule", f"{group}/v1alpha1", namespaced=namespaced, schema=schema)
