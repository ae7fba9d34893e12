"""What the stand-ins for KMM's controllers share."""

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins.base import StandIn
from sandbox.standins.kmm import names
from sandbox.standins.kmm.real_manager import RealManager


class Controller(StandIn):
    """One of KMM's controllers, which runs unless the real manager does."""

    name = "kmm"
    deployment = names.CONTROLLER_DEPLOYMENT

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return (spec.openshift or spec.kmm != "absent") and not RealManager.wanted(spec)

    @classmethod
    def starts_later(cls, spec: ClusterSpec) -> bool:
        return spec.kmm == "absent"

    def let_go(self, obj: Object, *finalizers: str) -> Object:
        """Removes those of the finalizers that the object has."""
        metadata = obj["metadata"]
        remaining = [name for name in metadata.get("finalizers", []) if name not in finalizers]
        if remaining == metadata.get("finalizers", []):
            return obj
        patch = {"metadata": {"resourceVersion": metadata["resourceVersion"], "finalizers": remaining}}
        return self.api.patch(obj["kind"], metadata["name"], patch, metadata["namespace"])
