"""The CRDs of the NFD that we install off OpenShift (node-feature-discovery v0.19.0, api/nfd/v1alpha1/types.go).

One rule that the master cannot decode hides all others from it, so the fields of rules have their types. Unknown fields
are kept, because Helm never upgrades a CRD and a later NFD may find these.
"""

from efa_stack.core import manifests, objects
from efa_stack.core.objects import Api, Json

_API_VERSION = "nfd.k8s-sigs.io/v1alpha1"
FEATURES = Api(_API_VERSION, "NodeFeature", "nodefeatures")
RULES = Api(_API_VERSION, "NodeFeatureRule", "nodefeaturerules", namespaced=False)
GROUPS = Api(_API_VERSION, "NodeFeatureGroup", "nodefeaturegroups")

_TEXT = {"type": "string"}


def definitions() -> dict[str, Json]:
    """Return each by its plural."""
    texts = _map(_TEXT)
    expression = _record("op", op=_TEXT, value=_list(_TEXT), type=_TEXT)
    terms = _list(_record("feature", feature=_TEXT, matchExpressions=_map(expression), matchName=expression))
    matching = {
        "name": _TEXT,
        "vars": texts,
        "varsTemplate": _TEXT,
        "matchFeatures": terms,
        "matchAny": _list(_record("matchFeatures", matchFeatures=terms)),
    }
    rule = _record(
        "name",
        labels=texts,
        labelsTemplate=_TEXT,
        annotations=texts,
        extendedResources=texts,
        taints=_list(_record("key", "effect", key=_TEXT, value=_TEXT, effect=_TEXT)),
        **matching,
    )
    groups = _record("featureGroupRules", featureGroupRules=_list(_record("name", **matching)))
    return {
        FEATURES.plural: _definition(FEATURES, _record(features=_record(), labels=texts)),
        RULES.plural: _definition(RULES, _record("rules", rules=_list(rule))),
        GROUPS.plural: _definition(GROUPS, groups, subresources={"status": {}}),
    }


def _definition(api: Api, spec: Json, **more: Json) -> Json:
    schema = {"openAPIV3Schema": _record("spec", spec=spec)}
    version = {"name": api.api_version.rpartition("/")[2], "served": True, "storage": True, "schema": schema, **more}
    definition = {
        "group": api.group,
        "names": {"kind": api.kind, "plural": api.plural},
        "scope": "Namespaced" if api.namespaced else "Cluster",
        "versions": [version],
    }
    return manifests.new(objects.CRDS, f"{api.plural}.{api.group}", spec=definition)


def _record(*required: str, **properties: Json) -> Json:
    fields = {"required": list(required), "properties": properties}
    return {"type": "object", "x-kubernetes-preserve-unknown-fields": True, **objects.compact(fields)}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _map(values: Json) -> Json:
    return {"type": "object", "additionalProperties": values}
