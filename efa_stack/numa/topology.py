"""The NodeResourceTopology API."""

from efa_stack.core import frozen, manifests, objects
from efa_stack.core.objects import Api, Json, dig
from efa_stack.numa import kubelet, names

VERSION = "v1alpha2"
TOPOLOGIES = Api(f"topology.node.k8s.io/{VERSION}", "NodeResourceTopology", "noderesourcetopologies", namespaced=False)
CRD_NAME = f"{TOPOLOGIES.plural}.{TOPOLOGIES.group}"

_STRING: Json = {"type": "string"}
_QUANTITY: Json = {
    "x-kubernetes-int-or-string": True,
    "pattern": r"^[-+]?[0-9.]+([KMGTPE]i|[numkMGTPE]|[eE][-+]?[0-9.]+)?$",
}


@frozen.dataclass
class Topology:
    """What a node publishes."""

    node: str
    policy: str = ""
    unlisted: tuple[str, ...] = ()
    """Which of `cpu` and `memory` no zone has any of."""

    @classmethod
    def parse(cls, raw: Json) -> "Topology":
        attributes = {entry["name"]: entry["value"] for entry in dig(raw, "attributes", default=[])}
        listed: set[str] = set()
        for zone in dig(raw, "zones", default=[]):
            # A zone with nothing to allocate gets 0 CPUs (resource-topology-exporter v0.19.3, pkg/resourcemonitor).
            resources = dig(zone, "resources", default=[])
            listed.update(resource["name"] for resource in resources if resource["allocatable"] not in (0, "0"))
        unlisted = tuple(name for name in ("cpu", "memory") if name not in listed)
        return cls(raw["metadata"]["name"], attributes.get(kubelet.POLICY, ""), unlisted)


def crd() -> Json:
    zone = _record(
        {"name": _STRING, "type": _STRING},
        parent=_STRING,
        attributes=_named(value=_STRING),
        costs=_named(value={"type": "integer", "format": "int64"}),
        resources=_named(capacity=_QUANTITY, allocatable=_QUANTITY, available=_QUANTITY),
    )
    zones, policies = _list(zone), _list(_STRING)
    schemas = {
        "v1alpha1": _record({"zones": zones, "topologyPolicies": policies}),
        VERSION: _record({"zones": zones}, topologyPolicies=policies, attributes=_named(value=_STRING)),
    }
    spec = {
        "group": TOPOLOGIES.group,
        "scope": "Cluster",
        "names": {"kind": TOPOLOGIES.kind, "plural": TOPOLOGIES.plural, "shortNames": ["node-res-topo"]},
        "versions": [
            {"name": name, "served": True, "storage": name == VERSION, "schema": {"openAPIV3Schema": schema}}
            for name, schema in schemas.items()
        ],
    }
    manifest = manifests.new(objects.CRDS, CRD_NAME, spec=spec)
    # The API server admits a group under k8s.io only with a link to its review.
    review = "https://github.com/kubernetes/enhancements/pull/1870"
    manifest["metadata"]["annotations"] = {"api-approved.kubernetes.io": review}
    return manifest


def serves_exporters(live: Json) -> bool:
    return any(version["name"] == VERSION and version["served"] for version in dig(live, "spec", "versions"))


def is_foreign(live: Json) -> bool:
    """The API server names a write's manager after the client's program (k8s.io/apiserver, handlers/create.go)."""
    managers = [entry.get("manager") for entry in dig(live, "metadata", "managedFields", default=[])]
    return not managers or any(manager != names.PROGRAM for manager in managers)


def _record(required: Json, **optional: Json) -> Json:
    return {"type": "object", "required": sorted(required), "properties": required | optional}


def _list(items: Json) -> Json:
    return {"type": "array", "items": items}


def _named(**fields: Json) -> Json:
    return _list(_record({"name": _STRING, **fields}))
