"""What the two pods of a traffic test show, turned into a measurement or a cause."""

import dataclasses
import re
from collections.abc import Sequence

from efa_stack.core import text
from efa_stack.core.causes import Cause
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.verify import pingpong
from efa_stack.efa.verify.causes import TrafficCause

PATIENCE_SECONDS = 8
"""How long the scheduler gets to see that our last pod has gone, and a pod to report why its peer lost it."""

# The columns are bytes, #sent, #ack, total, time, MB/sec, usec/xfer and Mxfers/sec. "=" is "all acknowledged".
_ROW = re.compile(r"^\S+ +\S+ +=\S+ +\S+ +[\d.]+s +(\d+\.\d+) +(\d+\.\d+) +[\d.]+$", re.MULTILINE)
_CONNECTED = "control connection made"
# From coreutils' `timeout`, and from BusyBox's.
_TIMED_OUT = (124, 143)
_PULL_FAILURES = ("ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull")
_START_FAILURES = ("CreateContainerConfigError", "CreateContainerError")

_REMEDIES: dict[Cause, str] = {
    TrafficCause.NO_DEVICE: (
        "libfabric sees no EFA device in the pod. Run `efa-stack status`; if the node is ready, the image's libfabric"
        " may lack the EFA provider or be older than the device."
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
    TrafficCause.TEST_FAILED: "Check the node with `efa-stack status`, and its kernel log for the efa driver.",
}
_OF_ONE_NODE = {
    TrafficCause.IMAGE_UNUSABLE: r"the image has no \w+|exec format error|/bin/sh.*(no such file|not found)",
    TrafficCause.LOCKED_MEMORY: r"Cannot allocate memory|fi_getinfo: -12\b",
    TrafficCause.NO_DEVICE: r"fi_getinfo.*-61\b",
}
_UNANSWERED = r"Unresponsive receiver|Unreachable remote"


@dataclasses.dataclass(frozen=True)
class Measurement:
    megabytes_per_second: float
    microseconds_per_transfer: float


@dataclasses.dataclass(frozen=True)
class Side:
    """One of the two pods."""

    node: str
    age: float = 0
    """Seconds since we created it."""
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    code: int | None = None
    address: str = ""
    removed: bool = False

    @classmethod
    def parse(cls, node: str, raw: Json | None, age: float) -> "Side":
        if raw is None or "deletionTimestamp" in raw["metadata"]:
            return cls(node, age, removed=True)
        pod, status = Pod.parse(raw), raw["status"]
        ended = dig(next(iter(status.get("containerStatuses", [])), None), "state", "terminated", default={})
        message = ended.get("message") or pod.message or status.get("message", "")
        reason = status.get("reason") or pod.reason
        return cls(node, age, pod.phase, reason, message, ended.get("exitCode"), status.get("podIP", ""))

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def words(self) -> str:
        ending = f"exit code {self.code}" if self.code is not None and self.reason in ("", "Error") else self.reason
        lines = [line for line in self.message.splitlines() if line and line != _CONNECTED]
        return text.clip(": ".join(filter(None, [ending, "; ".join(lines)])))


def judge(sides: Sequence[Side], start_seconds: int, since_first_end: float = 0) -> Measurement | Problem | None:
    """Return None while there is more to wait for. `sides` is the server, then the client once it has been created.

    A problem names the nodes that it is about. One that is a mere note means that they were not tested.
    """
    last = sides[-1]
    if len(sides) == 2 and last.code == 0 and (row := _ROW.search(last.message)):
        return Measurement(float(row[1]), float(row[2]))
    for side in sides:
        if problem := _of_one_node(side, start_seconds):
            return problem
    if unanswered := [side for side in sides if re.search(_UNANSWERED, side.message)]:
        return _failure(TrafficCause.SECURITY_GROUP, unanswered[0].words, sides)
    failed = [side for side in sides if side.phase == "Failed"] or [last] * last.ended
    if not failed:
        overdue = last.age > start_seconds + 2 * pingpong.EXCHANGE_SECONDS
        return _failure(TrafficCause.TEST_FAILED, "the pods did not end in time", sides) if overdue else None
    if not all(side.ended for side in sides) and since_first_end < PATIENCE_SECONDS:
        return None
    return _of_the_pair(sides, failed)


def _of_one_node(side: Side, start_seconds: int) -> Problem | None:
    again = "Run this again when the node is free."
    if side.removed:
        detail = "the test's pod was removed, as it is when a job needs the node"
        return Problem(TrafficCause.BUSY, Severity.NOTE, detail, again, (side.node,))
    if side.reason == "Unschedulable":
        waited = side.age > PATIENCE_SECONDS
        return Problem(TrafficCause.BUSY, Severity.NOTE, side.words, again, (side.node,)) if waited else None
    if side.reason in _PULL_FAILURES:
        return _failure(TrafficCause.IMAGE_NOT_PULLED, side.words, [side])
    if side.reason in _START_FAILURES:
        return _failure(TrafficCause.IMAGE_UNUSABLE, side.words, [side])
    if side.phase == "Pending" and side.age > start_seconds:
        detail = f"the pod did not start in {start_seconds} s ({side.words or 'the node has not reported on it'})"
        return _failure(TrafficCause.POD_NOT_STARTED, detail, [side])
    for cause, pattern in _OF_ONE_NODE.items():
        if side.phase == "Failed" and re.search(pattern, side.message):
            return _failure(cause, side.words, [side])
    return None


def _of_the_pair(sides: Sequence[Side], failed: Sequence[Side]) -> Problem:
    server, client = sides[0], sides[-1]
    hung = client.code in _TIMED_OUT
    # A server that failed by itself explains whatever its client says. One that only lost its client does not.
    if server is not client and (server not in failed or "remote connection closed" in server.message):
        if hung and _CONNECTED in client.message:
            detail = f"the pods connected over TCP, but nothing came back over EFA in {pingpong.EXCHANGE_SECONDS} s"
            return _failure(TrafficCause.SECURITY_GROUP, detail, sides)
        if hung or "failed to connect" in client.message:
            return _failure(
                TrafficCause.NO_CONTROL_CONNECTION, f"the client cannot reach the server: {client.words}", sides
            )
    return _failure(TrafficCause.TEST_FAILED, "; ".join(f"on {side.node}, {side.words}" for side in failed), sides)


def _failure(cause: Cause, detail: str, sides: Sequence[Side]) -> Problem:
    return Problem(cause, Severity.FATAL, detail, _REMEDIES[cause], tuple(side.node for side in sides))
