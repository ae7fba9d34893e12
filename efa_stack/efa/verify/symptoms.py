"""What the two pods of a traffic test show, turned into a measurement or a cause."""

import dataclasses
import re
from collections.abc import Sequence

from efa_stack.core import frozen
from efa_stack.core.causes import Cause
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.verify import pingpong
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.side import CONNECTED, Side

PATIENCE_SECONDS = 8
"""How long the scheduler gets to see that our last pod has gone, and a pod to report why its peer lost it."""

# The columns are bytes, #sent, #ack, total, time, MB/sec, usec/xfer and Mxfers/sec. "=" is "all acknowledged".
_ROW = re.compile(r"^\S+ +\S+ +=\S+ +\S+ +[\d.]+s +(\d+\.\d+) +(\d+\.\d+) +[\d.]+$", re.MULTILINE)
_TABLE = r"^bytes +#sent"
# From coreutils' `timeout`, and from BusyBox's.
TIMED_OUT = (124, 143)
_PULL_FAILURES = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_START_FAILURES = ("CreateContainerConfigError", "CreateContainerError", "StartError", "ContainerCannotRun")

_REMEDIES: dict[Cause, str] = {
    TrafficCause.NO_DEVICE: (
        "libfabric does not see the node's EFA devices in the pod. Run `efa-stack status`; if the node is ready, the "
        "image's libfabric may lack the EFA provider or be older than the device."
    ),
    TrafficCause.DEVICE_FAILED: (
        "Other devices of the node work. Check that this one's network interface has the same security groups, and "
        "the node's kernel log for the efa driver. Then reboot the node, and replace it if the fault stays."
    ),
    TrafficCause.LOCKED_MEMORY: (
        "Lift the runtime's limit on locked memory. On OpenShift, set efa-stack:efa.tuning.lockedMemory."
    ),
    TrafficCause.SECURITY_GROUP: (
        "The nodes' security group must allow all traffic in and out, each rule naming the group itself. An egress "
        "rule for 0.0.0.0/0 does not cover EFA."
    ),
    TrafficCause.NO_CONTROL_CONNECTION: (
        "Let the pods reach each other on TCP port 47592: check the namespace's NetworkPolicies."
    ),
    TrafficCause.IMAGE_UNUSABLE: (
        "Give --image one that has sh, timeout, fi_info and fi_pingpong for the node's architecture."
    ),
    TrafficCause.IMAGE_NOT_PULLED: "Give --image one that the node can pull, and --pull-secret if it needs one.",
    TrafficCause.POD_NOT_STARTED: (
        "The first pull of a large image takes minutes: raise --timeout, or give --image a smaller one."
    ),
    TrafficCause.POD_STOPPED: (
        "The node ended the pod, so this says nothing of EFA. Check its events and free memory, then run this again."
    ),
    TrafficCause.TEST_FAILED: "Check the node with `efa-stack status`, and its kernel log for the efa driver.",
}
_OF_ONE_NODE = {
    TrafficCause.IMAGE_UNUSABLE: r"the image has no \w+|exec format error|/bin/sh.*(no such file|not found)",
    TrafficCause.LOCKED_MEMORY: r"(?s)(Cannot allocate memory|fi_getinfo: -12\b)(?!.*locked memory limit: unlimited)",
    # In the words of fi_info. When fi_pingpong finds nothing, fi_info has found a device before it.
    TrafficCause.NO_DEVICE: r"fi_getinfo: -61\b|^libfabric finds \d+ of",
}
# From libfabric 2.4, `prov/efa/src/efa_errno.h`. A peer that has died gives these too (`efa_strerror.c`).
UNANSWERED = r"Unresponsive re(ceiver|mote)|Unreachable remote"
ANSWERED_BEFORE = r"previously (established|responsive)"
_PEER_GONE = r"remote connection closed|Connection reset by peer"
_NOT_CONNECTED = r"failed to connect"


@frozen.dataclass
class Measurement:
    megabytes_per_second: float
    microseconds_per_transfer: float


def judge(
    sides: Sequence[Side],
    start_seconds: int,
    since_first_end: float = 0,
    *,
    exchange_seconds: int = pingpong.EXCHANGE_SECONDS,
) -> Measurement | Problem | None:
    """Return None while there is more to wait for. `sides` is the server, then the client once it has been created.

    A problem names the nodes that it is about. One that is a mere note means that they were not tested.
    """
    last = sides[-1]
    if len(sides) == 2 and last.code == 0 and (row := _ROW.search(last.message)):
        return Measurement(float(row[1]), float(row[2]))
    for side in sides:
        if problem := _of_one_node(side, start_seconds):
            return problem
    if len(sides) == 2 and last.code == 0 and not last.says(_TABLE):
        return _unmeasured(sides)
    failed = [side for side in sides if side.phase == "Failed"]
    if not failed and last.ended:
        failed = [last]
    if not failed:
        overdue = last.age > start_seconds + exchange_seconds + pingpong.EXCHANGE_SECONDS
        return failure(TrafficCause.TEST_FAILED, "the pods did not end in time", sides) if overdue else None
    if not all(side.ended for side in sides) and since_first_end < PATIENCE_SECONDS:
        return None
    return _of_the_pair(sides, failed, exchange_seconds)


def _of_one_node(side: Side, start_seconds: int) -> Problem | None:
    again = "Run this again when the node is free."
    if side.removed:
        why = side.words or "a job that needs the node has that effect"
        detail = f"the test's pod was removed ({why})"
        return Problem(TrafficCause.BUSY, Severity.NOTE, detail, again, (side.node,))
    if side.reason == "Unschedulable":
        waited = side.age > PATIENCE_SECONDS
        return Problem(TrafficCause.BUSY, Severity.NOTE, side.words, again, (side.node,)) if waited else None
    overdue = side.phase == "Pending" and side.age > start_seconds
    # One failed pull may pass, so it counts only when the time is up.
    if side.reason in _PULL_FAILURES or (overdue and side.reason == "ErrImagePull"):
        return failure(TrafficCause.IMAGE_NOT_PULLED, side.words, [side])
    if side.reason in _START_FAILURES:
        return failure(TrafficCause.IMAGE_UNUSABLE, side.words, [side])
    if side.stopped:
        return failure(TrafficCause.POD_STOPPED, side.words, [side])
    if overdue:
        detail = f"the pod did not start in {start_seconds} s ({side.words or 'the node has not reported on it'})"
        return failure(TrafficCause.POD_NOT_STARTED, detail, [side])
    for cause, pattern in _OF_ONE_NODE.items():
        if side.phase == "Failed" and side.says(pattern):
            return failure(cause, side.words, [side])
    return None


def _of_the_pair(sides: Sequence[Side], failed: Sequence[Side], exchange_seconds: int) -> Problem:
    if len(sides) == 2 and (problem := _of_the_network(sides[0], sides[1], exchange_seconds)):
        return problem
    return failure(TrafficCause.TEST_FAILED, "; ".join(f"on {side.node}, {side.words}" for side in failed), sides)


def _of_the_network(server: Side, client: Side, exchange_seconds: int) -> Problem | None:
    """Blame the network only if neither pod failed by itself, and nothing shows that traffic got through."""
    sides = (server, client)
    hung = client.code in TIMED_OUT
    if _failed_by_itself(server) or (_failed_by_itself(client) and not hung):
        return None
    if any(side.code == 0 or side.says(_TABLE) or side.says(ANSWERED_BEFORE) for side in sides):
        return None
    if unanswered := [side for side in sides if side.says(UNANSWERED)]:
        return failure(TrafficCause.SECURITY_GROUP, unanswered[0].words, sides)
    connected = client.says(CONNECTED) or server.says(CONNECTED)
    if hung and connected:
        detail = f"the pods connected over TCP, but the exchange over EFA did not end in {exchange_seconds} s"
        return failure(TrafficCause.SECURITY_GROUP, detail, sides)
    if not connected and (hung or client.says(_NOT_CONNECTED)):
        return failure(TrafficCause.NO_CONTROL_CONNECTION, f"the client cannot reach the server: {client.words}", sides)
    return None


def _failed_by_itself(side: Side) -> bool:
    return side.phase == "Failed" and not any(map(side.says, (UNANSWERED, _PEER_GONE, _NOT_CONNECTED)))


def _unmeasured(sides: Sequence[Side]) -> Problem:
    """fi_pingpong skips a size that its fabric cannot send (libfabric 2.4, `util/pingpong.c`, generate_test_sizes)."""
    detail = "fi_pingpong ended with exit code 0 and printed no result, as it does when its fabric cannot send 1 MiB"
    remedy = "This shows no fault of the nodes. Give --image one with another libfabric."
    return dataclasses.replace(failure(TrafficCause.TEST_FAILED, detail, sides), remedy=remedy)


def failure(cause: Cause, detail: str, sides: Sequence[Side]) -> Problem:
    return Problem(cause, Severity.FATAL, detail, _REMEDIES[cause], tuple(side.node for side in sides))
