"""The Deployments in which OLM runs an operator."""

from sandbox.api import Object
from sandbox.crds.olm import CSV
from sandbox.standins import objects
from sandbox.standins.cache import Cache
from sandbox.standins.objects import dig

PODLESS = "sandbox/podless"
"""Labels a Deployment that counts as available without any pod."""
SPEC_HASH = "olm.deployment-spec-hash"


def manifests(csv: Object, subscription: Object | None) -> list[Object]:
    """The CSV's Deployments, placed as its Subscription's `config` says."""
    namespace, config = csv["metadata"]["namespace"], dig(subscription, "spec.config", {})
    wanted = []
    for entry in csv["spec"]["install"]["spec"]["deployments"]:
        template = entry["spec"]["template"]
        placement = {
            "tolerations": [*template["spec"].get("tolerations", []), *config.get("tolerations", [])],
            "nodeSelector": config.get("nodeSelector"),
        }
        spec = {**entry["spec"], "template": {**template, "spec": template["spec"] | objects.without_empty(placement)}}
        owner = {"olm.owner": csv["metadata"]["name"], "olm.owner.kind": CSV, "olm.owner.namespace": namespace}
        labels = {**owner, "olm.managed": "true", SPEC_HASH: objects.digest(spec)}
        metadata = {"labels": labels, "ownerReferences": objects.owned_by(csv)}
        wanted.append(objects.new("apps/v1", "Deployment", entry["name"], namespace, metadata=metadata, spec=spec))
    return wanted


def is_available(deployment: Object) -> bool:
    count = "spec.replicas" if PODLESS in objects.labels(deployment) else "status.availableReplicas"
    return bool(dig(deployment, count)) and not objects.is_deleting(deployment)


def available(cache: Cache, name: str) -> list[Object]:
    """The Deployments of this name, in any namespace, whose program runs."""
    return [
        deployment
        for deployment in cache.list("Deployment")
        if deployment["metadata"]["name"] == name and is_available(deployment)
    ]
