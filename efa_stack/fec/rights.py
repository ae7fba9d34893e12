"""The rights that the FEC component needs."""

from efa_stack.core import objects, rights
from efa_stack.core.platform import Platform
from efa_stack.fec import manifests, node_config, state
from efa_stack.fec.settings import FecSettings

WIDEST = FecSettings()
"""Settings that need every right, for the shipped ClusterRoles."""


def needed(settings: FecSettings, platform: Platform) -> list[rights.Right]:
    namespace = settings.namespace
    required = [
        *rights.to_run_daemon_sets(namespace),
        *rights.to(node_config.API, *rights.READ_VERBS, "patch", namespace=namespace),
        *rights.to_declare(objects.CRDS),
        # The operator, and the pods that hold devices, can be in any namespace.
        *rights.to(objects.DEPLOYMENTS, "list"),
        *rights.to(objects.PODS, "list"),
        # RBAC lets a user grant only what they hold, so the deployer too can update nodes and evict any pod.
        *rights.to_grant(manifests.DAEMON_RULES, namespace),
        *rights.to_grant([*manifests.LABELER_RULES, *manifests.DRAIN_RULES]),
    ]
    for api in state.POLICY_APIS:
        required += rights.to(api, "list", namespace=namespace)
    return [*required, *rights.to_grant_privileged(namespace)] if platform.open_shift else required
