"""The kinds that KMM serves."""

from efa_stack.core.objects import Api

_API_VERSION = "kmm.sigs.x-k8s.io/v1beta1"
MODULES = Api(_API_VERSION, "Module", "modules")
NODE_CONFIGS = Api(_API_VERSION, "NodeModulesConfig", "nodemodulesconfigs", namespaced=False)
IMAGE_CONFIGS = Api(_API_VERSION, "ModuleImagesConfig", "moduleimagesconfigs")
BUILD_CONFIGS = Api(_API_VERSION, "ModuleBuildSignConfig", "modulebuildsignconfigs")
ALL = (MODULES, NODE_CONFIGS, IMAGE_CONFIGS, BUILD_CONFIGS)
MODULE_CRD = "modules.kmm.sigs.x-k8s.io"
IMAGE_CONFIG_CRD = "moduleimagesconfigs.kmm.sigs.x-k8s.io"


def ready_label(namespace: str, module: str) -> str:
    """Return the label that KMM gives a node once it has loaded a Module there."""
    return f"kmm.node.kubernetes.io/{namespace}.{module}.ready"
