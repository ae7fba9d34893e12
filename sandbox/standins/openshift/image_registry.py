"""The operator of OpenShift's own image registry (openshift/cluster-image-registry-operator)."""

from sandbox import crds
from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.base import StandIn

_API_VERSION = "imageregistry.operator.openshift.io/v1"
_KIND = "Config.imageregistry.operator.openshift.io"


class ImageRegistry(StandIn):
    name = "openshift"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift

    def crds(self) -> list[Object]:
        return [crds.define("Config", _API_VERSION, namespaced=False)]

    def start(self) -> None:
        spec = {"managementState": self.spec.image_registry, "storage": {"s3": {"bucket": "sandbox-image-registry"}}}
        self.api.create(objects.new(_API_VERSION, "Config", "cluster", spec=spec))
        self.cache.subscribe(_KIND, lambda old, new: self.enqueue(self._reconcile))

    def _reconcile(self) -> None:
        config = self.cache.get(_KIND, "cluster")
        if not config:
            return
        is_removed = objects.dig(config, "spec.managementState") == "Removed"
        if is_removed != (self.spec.image_registry == "Removed"):
            self.spec.image_registry = "Removed" if is_removed else "Managed"
            self.world.images_changed()
        reason = "Removed" if is_removed else "Ready"
        message = f"The registry is {reason.lower()}"
        conditions = [
            objects.condition("Available", True, reason, message),
            objects.condition("Progressing", False, reason, message),
            objects.condition("Degraded", False, "Removed" if is_removed else ""),
        ]
        self.world.report(config, {"conditions": objects.with_times(conditions, config)})
