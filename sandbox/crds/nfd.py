"""NFD's CRDs, whose group and scope depend on who ships them."""

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import ANYTHING, STRING, STRING_MAP, STRINGS, array, record
from sandbox.spec import ClusterSpec

OLD_GROUP = "nfd.openshift.io"
NEW_GROUP = "nfd.k8s-sigs.io"


def definitions(spec: ClusterSpec) -> list[Object]:
    if not spec.openshift:
        minimal = _rule(NEW_GROUP, namespaced=False)
        return [crds.upstream_or(minimal, spec, "nfd/k8s-sigs-all-upstream-v0.19.0-cluster-scoped-rule.yaml")]
    both_groups = spec.openshift_minor >= 19
    file = f"nfd/openshift-io-nodefeaturerule-openshift-{'4.22' if both_groups else '4.14'}-namespaced.yaml"
    return [
        # Its version makes v1 the group's preferred one, which has no rules: a trap for careless discovery.
        crds.define("NodeFeatureDiscovery", f"{OLD_GROUP}/v1", namespaced=True, plural="nodefeaturediscoveries"),
        crds.upstream_or(_rule(OLD_GROUP, namespaced=True), spec, file),
        *([openshift_rule_in_new_group(spec)] if both_groups else []),
    ]


def openshift_rule_in_new_group(spec: ClusterSpec) -> Object:
    minimal = _rule(NEW_GROUP, namespaced=True)
    return crds.upstream_or(minimal, spec, "nfd/k8s-sigs-nodefeaturerule-openshift-4.22-namespaced.yaml")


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
