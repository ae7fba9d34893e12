"""Edits by hand, as an object's managedFields show them.

The API server gives a field to the manager of the request that changed it, and does so before mutating webhooks run
(k8s.io/apiserver v0.34, pkg/endpoints/handlers/patch.go). So a field that a webhook rewrites is still ours.
"""

from efa_stack.core.objects import Json, dig

POD_SPEC = ("f:spec", "f:template", "f:spec")
_OUR_MANAGERS = ("efa-stack", "pulumi-kubernetes")


def editor(live: Json, *field: str) -> str | None:
    """Return the manager that has taken a field from us. `field` is a path in `fieldsV1`."""
    managers: list[str] = [
        entry.get("manager", "")
        for entry in dig(live, "metadata", "managedFields", default=[])
        if dig(entry, "fieldsV1", *field) is not None
    ]
    if not managers or any(manager.startswith(_OUR_MANAGERS) for manager in managers):
        return None
    return managers[0] or "an unnamed client"
