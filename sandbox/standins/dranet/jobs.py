"""A job that gets its devices by a claim, which the real scheduler allocates."""

from sandbox.api import Object
from sandbox.standins import objects
from sandbox.standins.dranet.driver import API_VERSION

AWS_CLASS = "efa.networking.k8s.aws"


def template(namespace: str, device_class: str, count: int) -> Object:
    request = {"name": "devices", "exactly": {"deviceClassName": device_class, "count": count}}
    spec = {"spec": {"devices": {"requests": [request]}}}
    return objects.new(API_VERSION, "ResourceClaimTemplate", f"{device_class}-{count}", namespace, spec=spec)


def pod(claim_template: Object, node: str | None) -> Object:
    """A `nodeName` would pass the scheduler by, and so leave the claim unallocated."""
    container = {"name": "job", "image": "example.com/training:1", "resources": {"claims": [{"name": "devices"}]}}
    spec = {
        "restartPolicy": "Never",
        "tolerations": [{"operator": "Exists"}],
        "nodeSelector": {"kubernetes.io/hostname": node} if node else {},
        "resourceClaims": [{"name": "devices", "resourceClaimTemplateName": claim_template["metadata"]["name"]}],
        "containers": [container],
    }
    metadata = {"generateName": "job-", "namespace": claim_template["metadata"]["namespace"]}
    return {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec}
