"""The manager of OpenShift's KMM 2.7, in place of the stand-ins for its controllers."""

import yaml

from sandbox import crds
from sandbox.api import Object
from sandbox.crds import kmm as kmm_crds
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.kmm import names
from sandbox.standins.real import RealProgram

_CONFIG_MAP = "kmm-operator-manager-config"
# Without these it listens on every address (internal/config/config.go, 2.7). "0" turns a listener off.
_CONFIG = {"healthProbeBindAddress": "0", "metrics": {"bindAddress": "0"}, "leaderElection": {"enabled": False}}


class RealManager(RealProgram):
    name = "kmm"
    deployment = names.CONTROLLER_DEPLOYMENT
    variable = "EFA_STACK_KMM"
    program = "manager"
    works_on = ("Module", "NodeModulesConfig", names.IMAGES_CONFIG, names.BUILDS_CONFIG, "Build", "Pod", "Node")

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return spec.openshift and spec.kmm == "2.7" and cls.folder() is not None

    def crds(self) -> list[Object]:
        """The kinds that the manager insists on watching, and that no test uses."""
        preflight = "kmm.sigs.x-k8s.io/v1beta2"
        return [
            crds.define("BootModuleConfig", kmm_crds.API_VERSION, namespaced=True),
            crds.define("PreflightValidation", preflight, namespaced=False),
            crds.define("PreflightValidationOCP", preflight, namespaced=False, plural="preflightvalidationsocp"),
        ]

    def start(self) -> None:
        super().start()
        self.api.ensure(objects.namespace(names.OPERATOR_NAMESPACE))
        metadata = {"name": _CONFIG_MAP, "namespace": names.OPERATOR_NAMESPACE}
        data = {"controller_config.yaml": yaml.safe_dump(_CONFIG)}
        self.api.create({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})
        environment = {
            "KUBECONFIG": str(self.world.plane.controllers_kubeconfig),
            "OPERATOR_NAMESPACE": names.OPERATOR_NAMESPACE,
            "RELATED_IMAGE_WORKER": names.WORKER_IMAGE,
            "RELATED_IMAGE_SIGN": names.SIGN_IMAGE,
        }
        self.launch([f"-config={_CONFIG_MAP}"], environment)
