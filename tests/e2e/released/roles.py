"""The ClusterRoles that the release shipped, which a user's cluster still has after an upgrade."""

import yaml

from tests.e2e.released.restore import RELEASE

_RBAC = "rbac.authorization.k8s.io"


def grant_released(cluster, user, *roles):
    """Bind the release's roles, such as "efa-reader", to one of the sandbox's users."""
    shipped = {}
    for path in (RELEASE / "rbac").glob("*.yaml"):
        shipped |= {role["metadata"]["name"]: role for role in yaml.safe_load_all(path.read_text())}
    for role in roles:
        cluster.api.apply(shipped[f"efa-stack-{role}"])
        cluster.api.apply(
            {
                "apiVersion": f"{_RBAC}/v1",
                "kind": "ClusterRoleBinding",
                "metadata": {"name": f"{user}-{role}"},
                "roleRef": {"apiGroup": _RBAC, "kind": "ClusterRole", "name": f"efa-stack-{role}"},
                "subjects": [{"kind": "User", "name": user}],
            }
        )
