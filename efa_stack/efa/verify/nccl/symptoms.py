"""What the two pods of an all-reduce show, turned into a cause. It passes only on evidence from both."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence

from efa_stack.core import frozen
from efa_stack.core.causes import Cause
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import hardware
from efa_stack.efa.nccl_log import Fabric, Failure, GpuDirect
from efa_stack.efa.verify import symptoms
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.nccl.causes import NcclCause
from efa_stack.efa.verify.nccl.evidence import Evidence, Witness
from efa_stack.efa.verify.side import Side

PATIENCE_SECONDS = 20
"""How long a pod gets to end after its peer has. It writes its log only then."""

_TRY_PLAIN = "`efa-stack verify --node {launcher} --node {worker}` tests EFA without NCCL."
_REMEDIES: dict[Cause, str] = {
    NcclCause.FELL_BACK_TO_TCP: f"Check that the image's environment does not choose another network. {_TRY_PLAIN}",
    NcclCause.GPU_FAILED: "Check the GPU driver with `efa-stack status`. It may be too old for the image's CUDA.",
    NcclCause.HUNG: f"A security group or a dead device has that effect. {_TRY_PLAIN}",
    NcclCause.LOW_BUS_BANDWIDTH: "`efa-stack verify --all --all-devices` finds a slow node or device.",
    NcclCause.NO_EVIDENCE: "This shows no fault of the nodes, and no pass. Run it again, with the default image.",
    NcclCause.NO_GPU_DIRECT: (
        "GPUDirect needs AWS's EFA driver with its peer-to-peer support, or the kernel's own driver and an image with"
        " aws-ofi-nccl 1.19.2 or later. `efa-stack status` shows the driver."
    ),
    NcclCause.OTHER_TRANSPORT: "Give --image one in which NCCL loads aws-ofi-nccl.",
    NcclCause.PLUGIN_FAILED: f"The image's aws-ofi-nccl may be older than the instance type. {_TRY_PLAIN}",
    NcclCause.PLUGIN_MISSING: "Give --image one that has aws-ofi-nccl and libfabric on its library path.",
    NcclCause.WRONG_VALUES: (
        "Keep jobs off both nodes. To find the one that corrupts data, run this again with --node for each of them"
        " and another partner."
    ),
    TrafficCause.IMAGE_UNUSABLE: (
        "Give --image one that has sh, timeout, a C compiler, Open MPI 4 and all_reduce_perf for the node's"
        " architecture."
    ),
    TrafficCause.LOCKED_MEMORY: (
        "Lift the runtime's limit on locked memory. On OpenShift, set efa-stack:efa.tuning.lockedMemory."
    ),
    TrafficCause.NO_CONTROL_CONNECTION: (
        "The pods must reach each other over IPv4 on every TCP port: check the namespace's NetworkPolicies."
    ),
    TrafficCause.NO_DEVICE: (
        "A device may be down, or the image's libfabric older than it. `efa-stack verify --all-devices --node"
        " {launcher} --node {worker}` tests each without NCCL."
    ),
    TrafficCause.POD_STOPPED: "This says nothing of EFA. Check the nodes' events and free memory, then run this again.",
    TrafficCause.SECURITY_GROUP: (
        "The nodes' security group must allow all traffic in and out, each rule naming the group itself."
    ),
    TrafficCause.TEST_FAILED: _TRY_PLAIN,
}
_OF_FAILURE: dict[Failure, Cause] = {
    Failure.PLUGIN_MISSING: NcclCause.PLUGIN_MISSING,
    Failure.PLUGIN_UNLOADABLE: NcclCause.PLUGIN_MISSING,
    Failure.NO_PROVIDER: TrafficCause.NO_DEVICE,
    Failure.MEMORY_REGISTRATION: TrafficCause.LOCKED_MEMORY,
    Failure.RAILS_DIFFER: NcclCause.PLUGIN_FAILED,
    Failure.PLUGIN_FAILED: NcclCause.PLUGIN_FAILED,
    Failure.NO_NETWORK: NcclCause.PLUGIN_FAILED,
}
_OF_TRANSPORT: dict[Fabric, Cause] = {
    Fabric.TCP: NcclCause.FELL_BACK_TO_TCP,
    Fabric.MIXED: NcclCause.FELL_BACK_TO_TCP,
    Fabric.OTHER: NcclCause.OTHER_TRANSPORT,
}
# The first three are all_reduce.sh's.
_IMAGE_UNUSABLE = r"^efa-stack: the image |exec format error"
_NOT_MET = r"^efa-stack: (no connection with the peer|the peer's address did not arrive)"
_OUT_OF_TIME = r"^efa-stack: the all-reduce did not end"
# Open MPI 4.1, orte/tools/orterun/help-orterun.txt.
_RANK_KILLED = r"exited on signal 9\b"
# aws/aws-ofi-nccl 1.19, src/platform-aws.cpp.
_GDR_DISABLED = r"GDR disabled on GDR-supported instance type"
# NVIDIA/nccl-tests 2.18, src/common.h and src/util.cu. The first two start with the rank's host, which is its pod.
_CUDA_FAILED = r": Test CUDA failure"
_NCCL_FAILED = r": Test NCCL failure"
_TOO_FEW_GPUS = r"^Invalid number of GPUs"
_KILLED = 137


@frozen.dataclass
class _Sign:
    cause: Cause
    detail: str
    witnesses: Sequence[Witness]


def of_pods(sides: Sequence[Side], start_seconds: int) -> Problem | None:
    """Return what the cluster did to a pod. A mere note means that a job has taken the node."""
    for side in sides:
        is_up_to_cluster = side.removed or side.stopped or side.phase == "Pending"
        if is_up_to_cluster and isinstance(problem := symptoms.judge([side], start_seconds), Problem):
            if problem.cause is TrafficCause.IMAGE_UNUSABLE:
                return dataclasses.replace(problem, remedy=_REMEDIES[problem.cause])
            return problem
    return None


def without_ipv4(names: Sequence[str]) -> Problem:
    cause = TrafficCause.NO_CONTROL_CONNECTION
    return Problem(cause, Severity.FATAL, "the pod has no IPv4 address", _REMEDIES[cause], tuple(names))


def judge(evidence: Evidence, min_bandwidth: float | None = None) -> Problem | None:
    """Return None for a pass. `min_bandwidth` is in MB/s."""
    sign = next(_signs(evidence, min_bandwidth), None)
    if sign is None:
        return None
    remedy = _REMEDIES[sign.cause].format(launcher=evidence.launcher.node.name, worker=evidence.worker.node.name)
    names = tuple(witness.node.name for witness in sign.witnesses)
    return Problem(sign.cause, Severity.FATAL, sign.detail, remedy, names)


def _signs(evidence: Evidence, min_bandwidth: float | None) -> Iterator[_Sign]:
    """A cause comes before its effects."""
    yield from _on_nodes(evidence, TrafficCause.IMAGE_UNUSABLE, _quoting(_IMAGE_UNUSABLE))
    yield from _wrong_values(evidence)
    succeeded = all(witness.side.phase == "Succeeded" for witness in evidence.both)
    if not succeeded or evidence.transport is not Fabric.EFA:
        yield from _not_on_efa(evidence)
    if not succeeded:
        yield from _cut_short(evidence)
    yield from _on_nodes(evidence, NcclCause.NO_EVIDENCE, _gap_in_log)
    largest = evidence.table.largest
    if not largest or not evidence.table.is_checked:
        yield _Sign(NcclCause.NO_EVIDENCE, "all_reduce_perf printed no whole table of checked results", evidence.both)
        return
    yield from _on_nodes(evidence, TrafficCause.NO_DEVICE, _missed_devices)
    yield from _on_nodes(evidence, NcclCause.NO_GPU_DIRECT, _through_host_memory)
    if min_bandwidth is not None and largest.bus_bandwidth * 1000 < min_bandwidth:
        measured = f"{largest.bus_bandwidth * 1000:.0f} MB/s"
        detail = f"the bus bandwidth is {measured}, below --min-bandwidth, {min_bandwidth:.0f} MB/s"
        yield _Sign(NcclCause.LOW_BUS_BANDWIDTH, detail, evidence.both)


def _wrong_values(evidence: Evidence) -> Iterator[_Sign]:
    if row := next((row for row in evidence.table.rows if row.wrong), None):
        detail = f"{row.wrong:g} values came out wrong in the all-reduce of {row.size} bytes"
        yield _Sign(NcclCause.WRONG_VALUES, detail, evidence.both)
    elif evidence.table.footer == "FAILED":
        yield _Sign(NcclCause.WRONG_VALUES, "all_reduce_perf found values out of bounds", evidence.both)


def _not_on_efa(evidence: Evidence) -> Iterator[_Sign]:
    yield from _on_nodes(evidence, NcclCause.NO_GPU_DIRECT, _quoting(_GDR_DISABLED))
    for failure, cause in _OF_FAILURE.items():
        yield from _on_nodes(evidence, cause, _showing(failure))
    for transport, cause in _OF_TRANSPORT.items():
        if users := [witness for witness in evidence.both if witness.reading.transport.value is transport]:
            yield _Sign(cause, f"NCCL did not use EFA: {users[0].reading.transport.line}", users)


def _cut_short(evidence: Evidence) -> Iterator[_Sign]:
    launcher = evidence.launcher
    yield from _on_nodes(evidence, TrafficCause.POD_STOPPED, _killed)
    yield from _on_pair(evidence, TrafficCause.NO_CONTROL_CONNECTION, _quoting(_NOT_MET))
    yield from _on_nodes(evidence, NcclCause.GPU_FAILED, lambda rank: launcher.quote(f"{rank.pod}{_CUDA_FAILED}"))
    yield from _on_pair(evidence, NcclCause.GPU_FAILED, _quoting(_TOO_FEW_GPUS))
    yield from _on_pair(evidence, TrafficCause.POD_STOPPED, _quoting(_RANK_KILLED))
    if not evidence.table.rows and not any(witness.quote(symptoms.ANSWERED_BEFORE) for witness in evidence.both):
        yield from _on_pair(evidence, TrafficCause.SECURITY_GROUP, _quoting(symptoms.UNANSWERED))
    last = evidence.table.largest
    progress = f"the last size done was {last.size} bytes" if last else "no size is known to be done"
    for sign in _on_pair(evidence, NcclCause.HUNG, _quoting(_OUT_OF_TIME)):
        yield dataclasses.replace(sign, detail=f"{sign.detail}; {progress}")
    failed = [witness for witness in evidence.both if witness.side.phase == "Failed"]
    if not failed:
        yield from _on_nodes(evidence, NcclCause.HUNG, lambda rank: "" if rank.side.ended else "the pod did not end")
    yield from _on_pair(evidence, TrafficCause.TEST_FAILED, _quoting(_NCCL_FAILED))
    endings = "; ".join(f"on {witness.node.name}, {witness.side.words}" for witness in failed)
    yield _Sign(TrafficCause.TEST_FAILED, endings, evidence.both)


def _on_nodes(evidence: Evidence, cause: Cause, show: Callable[[Witness], str]) -> Iterator[_Sign]:
    """Yield a sign against the nodes for which `show` has something to say."""
    if witnesses := list(filter(show, evidence.both)):
        yield _Sign(cause, show(witnesses[0]), witnesses)


def _on_pair(evidence: Evidence, cause: Cause, show: Callable[[Witness], str]) -> Iterator[_Sign]:
    for sign in _on_nodes(evidence, cause, show):
        yield dataclasses.replace(sign, witnesses=evidence.both)


def _quoting(pattern: str) -> Callable[[Witness], str]:
    return lambda witness: witness.quote(pattern)


def _showing(failure: Failure) -> Callable[[Witness], str]:
    def show(witness: Witness) -> str:
        if failure is Failure.MEMORY_REGISTRATION and witness.quote("^efa-stack: locked memory limit: unlimited"):
            return ""
        lines = [shown.line for shown in witness.reading.failures if shown.value is failure]
        effect = ", so NCCL fell back to TCP" if witness.reading.transport.value is Fabric.TCP else ""
        return f"{failure.meaning}{effect}: {lines[0]}" if lines else ""

    return show


def _killed(witness: Witness) -> str:
    return f"the pod was killed: {witness.side.words}" if witness.side.code == _KILLED and not witness.is_whole else ""


def _gap_in_log(witness: Witness) -> str:
    if witness.unread:
        return f"the pod's log could not be read: {witness.unread}"
    if not witness.is_whole:
        return "the pod's log lacks its end"
    if witness.reading.transport.value is Fabric.UNKNOWN:
        return "NCCL's log does not say which network it used"
    if witness.reading.gpu_direct.value is GpuDirect.UNKNOWN:
        return "NCCL's log shows no channel over EFA, so it does not say whether data crossed it"
    return ""


def _missed_devices(witness: Witness) -> str:
    nics = witness.reading.nics
    if nics.value is None or nics.value >= witness.devices:
        return ""
    return f"NCCL found {nics.value} of the {witness.devices} EFA devices that the pod holds: {nics.line}"


def _through_host_memory(witness: Witness) -> str:
    kind, shown = witness.node.instance_type, witness.reading.gpu_direct
    if shown.value is GpuDirect.ON or not hardware.needs_gpu_direct(kind):
        return ""
    return f"a {kind} has GPUDirect, but data passed through host memory: {shown.line}"
