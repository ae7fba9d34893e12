"""The rights that a component needs. One list feeds both the check before a run and the shipped ClusterRoles."""

import dataclasses
from collections.abc import Iterable

from efa_stack.core import errors, manifests, objects
from efa_stack.core.objects import Api, Json

READ_VERBS = ("get", "list", "watch")


@dataclasses.dataclass(frozen=True, order=True)
class Right:
    group: str
    resource: str
    verb: str
    namespace: str = ""
    """Empty is the whole cluster."""
    name: str = ""

    @property
    def writes(self) -> bool:
        return self.verb not in READ_VERBS


def to(api: Api, *verbs: str, namespace: str = "", name: str = "") -> list[Right]:
    return [Right(api.group, api.plural, verb, namespace if api.namespaced else "", name) for verb in verbs]


def to_declare(api: Api, namespace: str = "") -> list[Right]:
    """Return what Pulumi's provider needs for a kind. It applies by patch, and watches to see a change through.

    See await.go and informers/factory.go in provider/pkg/await, pulumi-kubernetes 4.25.
    """
    return to(api, *READ_VERBS, "create", "patch", "delete", namespace=namespace)


def to_run_daemon_sets(namespace: str) -> list[Right]:
    return [
        *to_declare(objects.SERVICE_ACCOUNTS, namespace),
        *to_declare(objects.DAEMON_SETS, namespace),
        *to(objects.PODS, "list", "watch", namespace=namespace),
    ]


def to_grant_privileged(namespace: str) -> list[Right]:
    return [
        *to_declare(objects.ROLE_BINDINGS, namespace),
        *to(objects.CLUSTER_ROLES, "bind", namespace=namespace, name=manifests.PRIVILEGED_SCC_ROLE),
    ]


def to_grant(rules: Iterable[Json], namespace: str = "") -> list[Right]:
    """Return what it takes to declare and bind a role: a Role in `namespace`, or else a ClusterRole.

    RBAC lets a user grant only what they hold. The alternative, `escalate`, would let them grant anything.
    """
    apis = (
        (objects.ROLES, objects.ROLE_BINDINGS) if namespace else (objects.CLUSTER_ROLES, objects.CLUSTER_ROLE_BINDINGS)
    )
    needed = [right for api in apis for right in to_declare(api, namespace)]
    for rule in rules:
        [group], [resource] = rule["apiGroups"], rule["resources"]
        needed += [Right(group, resource, verb, namespace) for verb in rule["verbs"]]
    return needed


def to_follow(needed: Iterable[Right]) -> list[Right]:
    """Return what lets a wait watch all that it reads. No run requires these: without them, it polls.

    One object is watched as a list of one, which RBAC allows by that object's name too.
    """
    return [dataclasses.replace(right, verb=verb) for right in needed if not right.writes for verb in ("list", "watch")]


def of_every_component(namespace: str) -> list[Right]:
    return [
        *to(objects.NODES, "list"),
        *to(objects.CONFIG_MAPS, "list"),
        *to(objects.EVENTS, "list", "watch"),
        *to_declare(objects.NAMESPACES),
        *to_declare(objects.CONFIG_MAPS, namespace),
    ]


def missing(context: str, denied: Iterable[Right]) -> list[errors.Fault]:
    """Return one fault that names all the denied rights."""
    verbs: dict[str, list[str]] = {}
    for right in sorted(set(denied)):
        resource = ".".join(filter(None, [right.resource, right.group]))
        target = " ".join(filter(None, [resource, right.name, right.namespace and f"in {right.namespace}"]))
        verbs.setdefault(target, []).append(right.verb)
    if not verbs:
        return []
    lines = "".join(f"\n      {', '.join(needed)} {target}" for target, needed in verbs.items())
    remedy = (
        "Bind the ClusterRoles that `efa-stack roles` lists to this user. "
        "`preview` and `status` need only the reader's."
    )
    return [errors.Fault(f"context {context}", f"its user lacks these rights:{lines}", remedy)]
