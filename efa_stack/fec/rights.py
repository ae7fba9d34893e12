"""The rights that the FEC component needs."""

from collections.abc import Iterable, Iterator

from efa_stack.core import objects, rights
from efa_stack.core.objects import Json
from efa_stack.core.platform import Platform
from efa_stack.fec import manifests, node_config, state
from efa_stack.fec.settings import FecSettings

WIDEST = FecSettings()
"""Settings that need every right, for the shipped ClusterRoles."""


def needed(settings: FecSettings, platform: Platform) -> list[rights.Right]:
    namespace = settings.namespace
    found = [
        *rights.to_run_daemon_sets(namespace),
        *rights.to(node_config.API, *rights.READ_VERBS, "patch", namespace=namespace),
        # The operator, and the pods that hold devices, can be in any namespace.
        *rights.to(state.DEPLOYMENTS, "list"),
        *rights.to(objects.PODS, "list"),
        *_to_grant(manifests.DAEMON_RULES, namespace),
        *_to_grant([*manifests.LABELER_RULES, *manifests.DRAIN_RULES]),
    ]
    for api in state.POLICY_APIS:
        found += rights.to(api, "list", namespace=namespace)
    for api in (
        objects.CRDS,
        objects.ROLES,
        objects.ROLE_BINDINGS,
        objects.CLUSTER_ROLES,
        objects.CLUSTER_ROLE_BINDINGS,
    ):
        found += rights.to_declare(api, namespace)
    return [*found, *rights.to_grant_privileged(namespace)] if platform.open_shift else found


def _to_grant(rules: Iterable[Json], namespace: str = "") -> Iterator[rights.Right]:
    """RBAC lets a user create and bind a role only while holding all that it grants."""
    for rule in rules:
        [group], [resource] = rule["apiGroups"], rule["resources"]
        yield from (rights.Right(group, resource, verb, namespace) for verb in rule["verbs"])
