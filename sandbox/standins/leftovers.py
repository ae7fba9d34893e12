"""The CRDs that an uninstalled operator leaves behind."""

from sandbox.api import Object
from sandbox.crds import kmm, nfd
from sandbox.spec import ClusterSpec
from sandbox.standins.base import StandIn

_DEFINITIONS = {"nfd": nfd.of_a_full_install, "kmm": kmm.definitions}


class Leftovers(StandIn):
    name = "leftovers"

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return bool(spec.leftover_crds)

    def crds(self) -> list[Object]:
        return [crd for operator in self.spec.leftover_crds for crd in _DEFINITIONS[operator](self.spec)]
