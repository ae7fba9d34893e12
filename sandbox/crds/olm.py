"""The kinds of the Operator Lifecycle Manager."""

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import ANYTHING, STRING, STRINGS, record

API_VERSION = "operators.coreos.com/v1alpha1"
GROUP_API_VERSION = "operators.coreos.com/v1"
PACKAGE_API_VERSION = "packages.operators.coreos.com/v1"
CSV = "ClusterServiceVersion"


def definitions() -> list[Object]:
    texts = dict.fromkeys(
        ("name", "channel", "source", "sourceNamespace", "installPlanApproval", "startingCSV"), STRING
    )
    subscription = record("spec", spec=record("name", config=ANYTHING, **texts), status=ANYTHING)
    group_spec = record(
        targetNamespaces=STRINGS,
        selector=ANYTHING,
        serviceAccountName=STRING,
        upgradeStrategy={**STRING, "default": "Default"},
    )
    group = record(spec={**group_spec, "default": {"upgradeStrategy": "Default"}}, status=ANYTHING)
    return [
        crds.define("Subscription", API_VERSION, namespaced=True, schema=subscription),
        crds.define("OperatorGroup", GROUP_API_VERSION, namespaced=True, schema=group),
        *(crds.define(kind, API_VERSION, namespaced=True) for kind in ("InstallPlan", CSV, "CatalogSource")),
        _package_manifest(),
    ]


def _package_manifest() -> Object:
    """A real one is computed on request, so it is never seen without its status."""
    definition = crds.define("PackageManifest", PACKAGE_API_VERSION, namespaced=True)
    del definition["spec"]["versions"][0]["subresources"]
    return definition
