"""Granting rights to a service account, and asking the API server whether it has them."""

import dataclasses
import itertools
from collections.abc import Sequence

from sandbox.api import Api, Object
from sandbox.standins import objects

_RBAC = "rbac.authorization.k8s.io/v1"


@dataclasses.dataclass(frozen=True)
class Rule:
    group: str
    resources: tuple[str, ...]
    verbs: tuple[str, ...]
    namespaced: bool = False
    """Needed only in the account's own namespace."""
    name: str = ""


def first_refusal(api: Api, account: str, namespace: str, rule: Rule) -> str | None:
    user = f"system:serviceaccount:{namespace}:{account}"
    groups = ["system:serviceaccounts", f"system:serviceaccounts:{namespace}", "system:authenticated"]
    for path, verb in itertools.product(rule.resources, rule.verbs):
        resource, _, subresource = path.partition("/")
        attributes = {"group": rule.group, "resource": resource, "subresource": subresource, "verb": verb}
        attributes |= {"name": rule.name, "namespace": namespace if rule.namespaced else ""}
        review = {"spec": {"user": user, "groups": groups, "resourceAttributes": attributes}}
        if not api.request("POST", "/apis/authorization.k8s.io/v1/subjectaccessreviews", review)["status"]["allowed"]:
            return f"{user} cannot {verb} {path}"
    return None


def account_with(account: str, namespace: str, rules: Sequence[Rule]) -> list[Object]:
    """A ServiceAccount, and the roles and bindings that give it the rules."""
    made = [objects.new("v1", "ServiceAccount", account, namespace)]
    for kind, place in (("Role", namespace), ("ClusterRole", None)):
        listed = [
            {"apiGroups": [rule.group], "resources": list(rule.resources), "verbs": list(rule.verbs)}
            for rule in rules
            if rule.namespaced == bool(place)
        ]
        if listed:
            made.append(objects.new(_RBAC, kind, account, place, rules=listed))
            made.append(_binding(f"{kind}Binding", account, place, {"kind": kind, "name": account}, account, namespace))
    return made


def privileged(account: str, namespace: str) -> Object:
    """The binding that lets an account use OpenShift's privileged SCC."""
    role = {"kind": "ClusterRole", "name": "system:openshift:scc:privileged"}
    return _binding("RoleBinding", f"{account}-scc", namespace, role, account, namespace)


def _binding(kind: str, name: str, place: str | None, role: Object, account: str, namespace: str) -> Object:
    subjects = [{"kind": "ServiceAccount", "name": account, "namespace": namespace}]
    return objects.new(
        _RBAC, kind, name, place, roleRef={"apiGroup": _RBAC.partition("/")[0], **role}, subjects=subjects
    )
