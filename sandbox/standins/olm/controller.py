"""What the stand-ins for OLM's controllers share."""

from sandbox.spec import ClusterSpec
from sandbox.standins.base import StandIn


class Controller(StandIn):
    """OLM has few objects, so any change to one of `watches` has a controller look at all of them."""

    name = "olm"
    watches: tuple[str, ...]

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift

    def start(self) -> None:
        for kind in self.watches:
            self.cache.subscribe(kind, lambda old, new: self.enqueue(self.reconcile))

    def images_changed(self) -> None:
        self.enqueue(self.reconcile)

    def reconcile(self) -> None:
        raise NotImplementedError
