"""The labels and names through which KMM's parts find each other."""

MODULE_LABEL = "kmm.node.kubernetes.io/module.name"
KERNEL_LABEL = "kmm.node.kubernetes.io/target-kernel"
WORKER_ACTION_LABEL = "kmm.node.kubernetes.io/worker-action"
PULL_LABEL = "kmm.node.kubernetes.io/image-owner"
BUILD_TYPE_LABEL = "kmm.openshift.io/build.type"
NAMESPACE_LABEL = "kmm.node.k8s.io/contains-modules"
FINALIZER = "kmm.node.kubernetes.io/module-finalizer"
OPERATOR_NAMESPACE = "openshift-kmm"
CONTROLLER_DEPLOYMENT = "kmm-operator-controller"
WEBHOOK_DEPLOYMENT = "kmm-operator-webhook"
OPERATOR_LOADER_ACCOUNT = "kmm-operator-module-loader"

IMAGES_CONFIG = "ModuleImagesConfig"
BUILDS_CONFIG = "ModuleBuildSignConfig"
BUILD = "BuildImage"
SIGN = "SignImage"

WORKER_IMAGE = "registry.example.com/kmm/worker:latest"
SIGN_IMAGE = "registry.example.com/kmm/signimage:latest"
NOWHERE = "nowhere.invalid"
"""The registry of the builds that KMM does not push."""
KANIKO = "gcr.io/kaniko-project/executor:latest"


def ready_label(namespace: str, module: str) -> str:
    return f"kmm.node.kubernetes.io/{namespace}.{module}.ready"


def version_label(namespace: str, module: str) -> str:
    return f"kmm.node.kubernetes.io/version-module.{namespace}.{module}"


def configured_label(namespace: str, module: str) -> str:
    return f"beta.kmm.node.kubernetes.io/{namespace}.{module}.module-configured"


def in_use_label(namespace: str, module: str) -> str:
    return f"beta.kmm.node.kubernetes.io/{namespace}.{module}.module-in-use"
