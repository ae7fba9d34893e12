"""What stops a run before any write."""

from collections.abc import Iterable, Iterator, Sequence

from efa_stack.core import approval, errors, nfd, text
from efa_stack.core.approval import Disturbance
from efa_stack.core.pods import Pod
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.settings import KEY
from efa_stack.efa.state import Snapshot
from efa_stack.efa.target import Target

ALLOW_RELOAD = f"{KEY}.driver.allowReload"


def faults(target: Target, snapshot: Snapshot) -> Iterator[errors.Fault]:
    """Yield what is wrong with the settings or missing from the cluster."""
    yield from driver_guards.faults(target.driver, snapshot.driver)
    yield from nfd.faults(snapshot.nfd)
    if target.open_shift and not snapshot.platform.open_shift:
        yield errors.Fault(
            f"{KEY}.openShift", "is true, but the cluster has no SCCs", "Remove the key: it is detected."
        )
    for name in snapshot.operators:
        remedy = "A cluster has one owner. `efa-stack import` prints the config and the commands for a hand-over."
        yield errors.Fault(f"EfaDriver {name}", "ocp-efa-operator manages EFA on this cluster", remedy)
    for daemon_set in sorted(set(snapshot.other_plugins.values())) if not snapshot.operators else ():
        shared = text.some(node for node, other in snapshot.other_plugins.items() if other == daemon_set)
        remedy = f"Two plugins would hand out the same devices. Remove it, or keep clear of it with {KEY}.nodeSelector."
        yield errors.Fault(f"DaemonSet {daemon_set}", f"is another EFA device plugin, and runs on {shared}", remedy)


def approve(disturbances: Sequence[Disturbance], holders: Iterable[Pod], allowed: bool | str) -> list[str]:
    return approval.approve(disturbances, holders, allowed, devices="EFA devices", key=ALLOW_RELOAD)
