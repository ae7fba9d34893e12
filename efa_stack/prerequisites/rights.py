"""The rights that the prerequisites need."""

from efa_stack.core import objects, rights
from efa_stack.core.platform import Platform, rights_for_release
from efa_stack.prerequisites import olm, pinned_nfd, state
from efa_stack.prerequisites.settings import NFD_NAMESPACE, PrerequisitesSettings

WIDEST = PrerequisitesSettings()
"""Settings that need every right, for the shipped ClusterRoles."""


def needed(settings: PrerequisitesSettings, platform: Platform) -> list[rights.Right]:
    # Someone else's NFD or KMM can be in any namespace.
    required = [
        *rights.to(objects.DAEMON_SETS, "list"),
        *rights.to(objects.DEPLOYMENTS, "get", "list"),
        *rights.to(objects.PODS, "list"),
    ]
    if platform.open_shift:
        return [*required, *_through_olm()]
    return required if settings.nfd.enabled is False else [*required, *_for_pinned_nfd()]


def _through_olm() -> list[rights.Right]:
    return [
        *rights_for_release(),
        *rights.to_declare(olm.SUBSCRIPTIONS),
        *rights.to_declare(olm.GROUPS),
        *rights.to_declare(state.INSTANCES),
        *rights.to(olm.VERSIONS, "get", "list"),
        *rights.to(olm.INSTALL_PLANS, "get"),
        *rights.to(olm.PACKAGES, "list", namespace=olm.MARKETPLACE),
    ]


def _for_pinned_nfd() -> list[rights.Right]:
    return [
        *rights.to_declare(objects.CRDS),
        *rights.to_declare(objects.DEPLOYMENTS, NFD_NAMESPACE),
        *rights.to_run_daemon_sets(NFD_NAMESPACE),
        *rights.to_grant([*pinned_nfd.MASTER_RULES, *pinned_nfd.WORKER_CLUSTER_RULES]),
        *rights.to_grant(pinned_nfd.WORKER_RULES, NFD_NAMESPACE),
    ]
