"""Which logs are worth reading, and what NCCL's lines in them mean for the job."""

import dataclasses
import functools
from collections.abc import Iterator

from efa_stack.core import text
from efa_stack.efa import hardware
from efa_stack.efa.explain.causes import LogCause
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.members import Container, TeamMember
from efa_stack.efa.explain.state import Observation, ReadLog, SubjectPods
from efa_stack.efa.nccl_log import Fabric, Failure, GpuDirect

MOST_LOGS = 4
MOST_BYTES = 2 * 2**20

_NOT_EFA = {
    Fabric.TCP: "NCCL fell back to TCP",
    Fabric.OTHER: "NCCL uses a network that is not EFA",
    Fabric.MIXED: "NCCL uses EFA for only some of its processes",
}
_USE_THE_PLUGIN = "Use an image with aws-ofi-nccl and libfabric, both on LD_LIBRARY_PATH."
_GIVE_IT_DEVICES = "See that the container asks for EFA, and that `fi_info -p efa` finds a device in it."
_REMEDIES = {
    Failure.PLUGIN_MISSING: _USE_THE_PLUGIN,
    Failure.PLUGIN_UNLOADABLE: _USE_THE_PLUGIN,
    Failure.NO_PROVIDER: _GIVE_IT_DEVICES,
    Failure.PLUGIN_FAILED: "The lines of NET/OFI before this one say why.",
    Failure.NO_NETWORK: f"{_USE_THE_PLUGIN} {_GIVE_IT_DEVICES}",
    Failure.RAILS_DIFFER: "Give every pod the same number of EFA devices.",
    Failure.MEMORY_REGISTRATION: "See that `ulimit -l` says unlimited in the container. The node's runtime sets it.",
}


def worth_reading(workload: SubjectPods) -> list[tuple[TeamMember, Container]]:
    """Return the logs that may have NCCL's lines, the most telling first."""
    launchers = [member for member in workload.team if member.is_launcher]
    by_name = {member.name: member for member in [*launchers, *workload.placed]}
    ranked = sorted(by_name.values(), key=lambda member: (not member.is_launcher, not _has_failed(member), member.name))
    firsts: dict[object, TeamMember] = {}
    for member in ranked:
        firsts.setdefault((member.is_launcher, member.pod.images, member.efa, member.accelerators), member)
    ordered = {member.name: member for member in [*firsts.values(), *ranked]}
    return [(member, container) for member in ordered.values() for container in _speakers(member) if container.has_run]


def _has_failed(member: TeamMember) -> bool:
    return bool(member.ending or member.pod.reason) or any(container.has_run_before for container in member.lasting)


def _speakers(member: TeamMember) -> list[Container]:
    """An init container that the pod is stuck in may be a test of the network."""
    eligible = [
        candidate for candidate in member.containers if not candidate.is_init or candidate.name == member.pod.container
    ]
    with_devices = [container for container in eligible if container.accelerators or container.efa]
    return with_devices or [container for container in member.lasting if container.name == member.main]


def is_local(log: ReadLog, workload: SubjectPods) -> bool:
    """Tell whether NCCL stays on one node. Past the cut, a job with more nodes may make a wider communicator."""
    return log.reading.nodes.value == 1 and not (log.is_cut and workload.spans_nodes)


def findings(log: ReadLog, observed: Observation) -> Iterator[Finding]:
    reading, author = log.reading, functools.partial(observed.workload.author, log)
    is_fatal = any(failure.value in (Failure.NO_NETWORK, Failure.MEMORY_REGISTRATION) for failure in reading.failures)
    needs_network = is_fatal or not is_local(log, observed.workload)

    def shown(finding: Finding, line: str, host: str) -> Finding:
        is_fault = finding.is_fault and needs_network
        member = author(host)
        source = f"{'previous ' if log.is_previous else ''}log of {log.pod}"
        pods, nodes = ((member.name,), (member.node,)) if member else ((log.pod,), ())
        return dataclasses.replace(finding, is_fault=is_fault, pods=pods, nodes=nodes, quote=f"{source}: {line}")

    transport, gpu_direct, nics = reading.transport, reading.gpu_direct, reading.nics
    if transport.value in _NOT_EFA:
        detail = _NOT_EFA[transport.value]
        if not needs_network:
            detail += ", which costs nothing while the job stays on one node"
        remedy = "With NCCL_NET=Libfabric, a job that cannot use EFA fails at once."
        yield shown(Finding(LogCause.NCCL_NOT_ON_EFA, detail, remedy), transport.line, transport.host)
    elif transport.value is Fabric.EFA:
        detail, proof = "NCCL uses EFA", transport.line
        if gpu_direct.value is GpuDirect.ON:
            detail, proof = "NCCL uses EFA with GPUDirect", gpu_direct.line
        if nics.value is not None:
            detail += f", and found {text.count(nics.value, 'device')}"
        if gpu_direct.value is GpuDirect.UNKNOWN:
            detail += "; the log does not say whether GPUDirect is on"
        yield shown(Finding(LogCause.NCCL_ON_EFA, detail, is_fault=False), proof, transport.host)
    if gpu_direct.value in (GpuDirect.OFF, GpuDirect.PARTIAL):
        which = "some of NCCL's channels" if gpu_direct.value is GpuDirect.PARTIAL else "NCCL's channels"
        detail = f"{which} go without GPUDirect, so their data passes through host memory"
        remedy = "See that NCCL_NET_GDR_LEVEL is not set, and that the node's EFA and GPU drivers support GPUDirect."
        finding = Finding(LogCause.NO_GPU_DIRECT, detail, remedy)
        writer = author(gpu_direct.host)
        node = observed.node_of(writer) if writer else None
        if node and node.instance_type and not hardware.needs_gpu_direct(node.instance_type):
            finding = Finding(LogCause.NO_GPU_DIRECT, detail, f"A {node.instance_type} may not have it.").as_note()
        yield shown(finding, gpu_direct.line, gpu_direct.host)
    if nics.value is not None and nics.value < (held := _held(author(nics.host), log)):
        detail = f"NCCL found {nics.value} of the {held} EFA devices that the container holds"
        remedy = (
            "Look for a variable that picks devices, such as FI_EFA_IFACE, and test the node with `efa-stack verify`."
        )
        yield shown(Finding(LogCause.FEWER_NICS, detail, remedy), nics.line, nics.host)
    for failure in reading.failures:
        finding = Finding(LogCause.NCCL_FAILURE, failure.value.meaning, _REMEDIES[failure.value])
        yield shown(finding, failure.line, failure.host)


def _held(member: TeamMember | None, log: ReadLog) -> int:
    if member is None:
        return 0
    if member.name == log.pod:
        return next(container.efa for container in member.containers if container.name == log.container)
    return min((container.efa for container in member.lasting if container.efa), default=0)


def silence(log: ReadLog) -> str:
    """Return why a log does not tell the transport, or nothing if it does."""
    if log.reading.transport.value is not Fabric.UNKNOWN:
        return ""
    if log.is_cut:
        return f"NCCL names no network, but with NCCL_DEBUG=INFO it may past the first {MOST_BYTES >> 20} MiB"
    if log.reading.has_info:
        return "NCCL's lines name no network: it has not come that far, or the log's start has been rotated away"
    return "there is no INFO line of NCCL's: set NCCL_DEBUG=INFO, unless the log's start has been rotated away"
