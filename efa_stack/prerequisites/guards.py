"""What stops an install before any write."""

from collections.abc import Iterable, Iterator

from efa_stack.core import errors, objects
from efa_stack.core.platform import Platform
from efa_stack.core.prerequisites import KEY
from efa_stack.prerequisites import olm
from efa_stack.prerequisites.olm import Operator


def faults(platform: Platform, subscriptions: Iterable[Operator]) -> Iterator[errors.Fault]:
    """`subscriptions` are the operators that we subscribe to."""
    for operator in subscriptions:
        if operator.subscription:
            continue
        what = f"cannot install {operator.package.title}"
        if not (platform.serves(olm.SUBSCRIPTIONS) and platform.serves(olm.PACKAGES)):
            remedy = (
                "Enable the capability OperatorLifecycleManager, or install it by hand: "
                "see `efa-stack manual prerequisites`."
            )
            yield errors.Fault(KEY, f"{what}: the cluster has no Operator Lifecycle Manager", remedy)
        elif operator.group_misfit:
            yield errors.Fault(KEY, f"{what}: {operator.group_misfit}", operator.group_remedy)


def reason_to_keep(live: objects.Json) -> str:
    """Of the component's objects, only the record is a ConfigMap."""
    return "" if live["kind"] == objects.CONFIG_MAPS.kind else "others may have come to rely on NFD and KMM"
