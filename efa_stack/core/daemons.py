"""A DaemonSet together with what its pods need first."""

from efa_stack.core import manifests
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared
from efa_stack.core.platform import Platform


def declare(key: str, daemon_set: Json, *needs: Declared) -> list[Declared]:
    """Return `needs`, the pods' account, its grant if they ask for OpenShift's `privileged` SCC, and the DaemonSet."""
    namespace = daemon_set["metadata"]["namespace"]
    account = daemon_set["spec"]["template"]["spec"]["serviceAccountName"]
    before = [*needs, Declared(f"{key}-account", manifests.service_account(account, namespace))]
    if manifests.pod_annotation(daemon_set, manifests.REQUIRED_SCC) == "privileged":
        before.append(Declared(f"{key}-grant", manifests.privileged_grant(account, namespace)))
    return [*before, Declared(key, daemon_set, after=tuple(step.key for step in before))]


def privileged(platform: Platform) -> dict[str, str]:
    """Return the annotations of a privileged pod."""
    return {manifests.REQUIRED_SCC: "privileged"} if platform.open_shift else {}
