"""The objects that install NFD and KMM on OpenShift."""

import re

from efa_stack.core import manifests, objects
from efa_stack.core.objects import Json, dig
from efa_stack.prerequisites import olm, state
from efa_stack.prerequisites.catalogs import Origin
from efa_stack.prerequisites.olm import Operator, Package

INSTANCE = "nfd-instance"
# What the operator's releases do with `spec.operand` (openshift/cluster-nfd-operator, api/v1 and internal/controllers).
_FILLS_IN_THE_IMAGE = (4, 17)
_TAKES_TOLERATIONS = (4, 19)
_IMAGE_VARIABLE = "NODE_FEATURE_DISCOVERY_IMAGE"


def namespace(package: Package) -> Json:
    if package is olm.NFD:
        return manifests.namespace(package.namespace)
    return manifests.new(objects.NAMESPACES, package.namespace)


def group(package: Package) -> Json:
    manifest = manifests.new(olm.GROUPS, package.name, package.namespace)
    return (
        manifest if package.watches_all_namespaces else manifest | {"spec": {"targetNamespaces": [package.namespace]}}
    )


def subscription(package: Package, source: Origin, approval: str) -> Json:
    spec = {
        "name": package.name,
        "channel": source.channel,
        "source": source.catalog,
        "sourceNamespace": olm.MARKETPLACE,
        "installPlanApproval": approval,
    }
    return manifests.new(olm.SUBSCRIPTIONS, package.name, package.namespace, spec=spec)


def instance(namespace: str, its_operand: object) -> Json:
    # The CRD requires some configuration. This is NFD's default, whose labels NVIDIA's GPU Operator understands too.
    spec = {"operand": its_operand, "workerConfig": {"configData": "core:\n  sleepInterval: 60s\n"}}
    return manifests.new(state.INSTANCES, INSTANCE, namespace, spec=spec)


def operand(operator: Operator, image: str | None) -> Json:
    """An operator that OLM does not know of shows no version, and is taken for a new one."""
    numbers = re.match(r"(\d+)\.(\d+)", operator.release)
    release = (int(numbers[1]), int(numbers[2])) if numbers else _TAKES_TOLERATIONS
    fields = {
        "image": image or (_own_image(operator) if release < _FILLS_IN_THE_IMAGE else None),
        # By itself the worker tolerates every NoSchedule taint, and no NoExecute one.
        "workerTolerations": [{"operator": "Exists"}] if release >= _TAKES_TOLERATIONS else None,
    }
    # Server-side apply turns a map that loses its last field into null, and fails. This is those releases' default.
    return objects.compact(fields) or {"imagePullPolicy": "Always"}


def _own_image(operator: Operator) -> str | None:
    """Unlike the documentation's tag, this is an image that the bundle names, and so one that a mirror has."""
    for deployment in operator.deployments:
        for container in dig(deployment, "spec", "template", "spec", "containers", default=[]):
            for variable in container.get("env", []):
                if variable["name"] == _IMAGE_VARIABLE:
                    return str(variable["value"])
    return None
