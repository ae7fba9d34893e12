"""The conditions of a NUMAResourcesOperator, as outputs (numaresources-operator, pkg/status/status.go)."""

from collections.abc import Sequence

from efa_stack.core.objects import Json
from efa_stack.numa.groups import Group

INVALID_GROUPS = "ValidationErrorUnderNodeGroups"
INTERNAL_ERROR = "InternalError"
POOL_UPDATING = "MachineConfigPoolIsUpdating"
DAEMON_SET_UPDATING = "DaemonSetIsUpdating"
AVAILABLE = "Available"

_PAUSED = "MachineConfigPoolPaused"
_TRUE_FOR = {
    AVAILABLE: (AVAILABLE,),
    "Upgradeable": (AVAILABLE,),
    "Progressing": (POOL_UPDATING, DAEMON_SET_UPDATING),
    "Degraded": (INVALID_GROUPS, INTERNAL_ERROR),
}


def of(reason: str, message: str = "", groups: Sequence[Group] = ()) -> Json:
    """Return the conditions by type. One reason decides all but that of the paused pools."""
    by_type = {
        kind: _condition("True", kind if reason == AVAILABLE else reason, message)
        if reason in reasons
        else _condition("False", kind)
        for kind, reasons in _TRUE_FOR.items()
    }
    paused = [group.name for group in groups if group.paused]
    status = str(bool(paused)) if any(group.pool for group in groups) else "Unknown"
    return by_type | {_PAUSED: _condition(status, _PAUSED, ", ".join(paused))}


def _condition(status: str, reason: str, message: str = "") -> Json:
    return {"status": status, "reason": reason, "message": message}
