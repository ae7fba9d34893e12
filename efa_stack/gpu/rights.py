"""The rights that the GPU component needs."""

from efa_stack.core import nfd, objects, rights
from efa_stack.core.objects import Api
from efa_stack.core.platform import Platform, rights_for_release
from efa_stack.gpu import access, manifests
from efa_stack.gpu.settings import GpuSettings
from efa_stack.gpu.target import TOOLKIT, Part, Target

DEPLOYMENTS = Api("apps/v1", "Deployment", "deployments")
PROXIES = Api("config.openshift.io/v1", "Proxy", "proxies", namespaced=False)
OPERATOR_GROUP = "nvidia.com"
OPERATOR_KINDS = {"ClusterPolicy": "clusterpolicies", "NVIDIADriver": "nvidiadrivers", "GPUCluster": "gpuclusters"}

WIDEST = GpuSettings.model_validate({"vgpuManager": {"image": "example.com/vgpu-manager", "version": "1"}})
"""Settings that need every right, for the shipped ClusterRoles."""


def needed(settings: GpuSettings, platform: Platform) -> list[rights.Right]:
    target = Target.on(platform, settings)
    found = [
        *nfd.rights_for_rule(settings.namespace),
        *rights.to_run_daemon_sets(settings.namespace),
        # NVIDIA's operator, its DaemonSets and the pods that hold GPUs can be in any namespace.
        *rights.to(objects.DAEMON_SETS, "list"),
        *rights.to(DEPLOYMENTS, "list"),
        *rights.to(objects.PODS, "list"),
        *(rights.Right(OPERATOR_GROUP, plural, "list") for plural in OPERATOR_KINDS.values()),
    ]
    for part in target.parts:
        found += _to_grant(target, part)
    if TOOLKIT in target.parts:
        found += rights.to_declare(manifests.RUNTIME_CLASSES)
    if target.open_shift:
        found += [*rights.to_declare(objects.SCCS), *rights_for_release(), *rights.to(PROXIES, "get", name="cluster")]
    if target.mode == "toolkit":
        found += rights.to(objects.IMAGE_STREAMS, "get", namespace="openshift", name="driver-toolkit")
    return found


def _to_grant(target: Target, part: Part) -> list[rights.Right]:
    """RBAC lets a user grant only what they hold. The alternative, `escalate`, would let them grant anything."""
    role, binding = access.role_apis(part)
    namespace = target.settings.namespace if role.namespaced else ""
    found = [*rights.to_declare(role, namespace), *rights.to_declare(binding, namespace)]
    for rule in access.rules(target, part):
        found += [rights.Right(rule["apiGroups"][0], rule["resources"][0], verb, namespace) for verb in rule["verbs"]]
    return found
