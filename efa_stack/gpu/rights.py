"""The rights that the GPU component needs."""

from efa_stack.core import nfd, objects, rights
from efa_stack.core.platform import Platform, rights_for_release
from efa_stack.gpu import access, manifests, state
from efa_stack.gpu.settings import GpuSettings
from efa_stack.gpu.target import TOOLKIT, Target

WIDEST = GpuSettings.model_validate({"vgpuManager": {"image": "example.com/vgpu-manager", "version": "1"}})
"""Settings that need every right, for the shipped ClusterRoles."""


def needed(settings: GpuSettings, platform: Platform) -> list[rights.Right]:
    targets = [Target.on(platform, settings)]
    if settings.pools:
        from efa_stack.gpu import pools

        targets = list(pools.targets(targets[0]).values())
    return [right for target in targets for right in _needed(target)]


def _needed(target: Target) -> list[rights.Right]:
    settings = target.settings
    required = [
        *nfd.rights_for_rule(settings.namespace),
        *rights.to_run_daemon_sets(settings.namespace),
        # NVIDIA's operator, its DaemonSets and the pods that hold GPUs can be in any namespace.
        *rights.to(objects.DAEMON_SETS, "list"),
        *rights.to(objects.DEPLOYMENTS, "list"),
        *rights.to(objects.PODS, "list"),
        *(rights.Right(state.OPERATOR_GROUP, plural, "list") for plural in state.OPERATOR_KINDS.values()),
    ]
    for part in target.parts:
        role, _ = access.role_apis(part)
        required += rights.to_grant(access.rules(target, part), settings.namespace if role.namespaced else "")
    if TOOLKIT in target.parts:
        required += rights.to_declare(manifests.RUNTIME_CLASSES)
    if target.open_shift:
        required += [
            *rights.to_declare(objects.SCCS),
            *rights_for_release(),
            *rights.to(state.PROXIES, "get", name="cluster"),
        ]
    if target.mode == "toolkit":
        required += rights.to(objects.IMAGE_STREAMS, "get", namespace="openshift", name="driver-toolkit")
    return required
