"""What NCCL's log says of the network. It says most of it only with NCCL_DEBUG=INFO.

The lines are those of NVIDIA/nccl 2.7 to 2.30 (src/debug.cc, init.cc, transport/net.cc, plugin/) and of
aws/aws-ofi-nccl up to 1.21 (src/nccl_ofi_net.cpp, nccl_ofi_rdma.cpp, nccl_ofi_sendrecv.cpp).
"""

import dataclasses
import enum
import re
from collections.abc import Iterator, Mapping
from typing import Generic, TypeVar

from efa_stack.core import frozen, text

T = TypeVar("T")


class Fabric(enum.StrEnum):
    EFA = "EFA"
    TCP = "TCP"
    """NCCL's own sockets, or libfabric's."""
    OTHER = "Other"
    """InfiniBand verbs, another plugin, or another provider of libfabric."""
    MIXED = "Mixed"
    """EFA for some processes or channels, and not for others."""
    UNKNOWN = "Unknown"


class GpuDirect(enum.StrEnum):
    ON = "On"
    OFF = "Off"
    PARTIAL = "Partial"
    UNKNOWN = "Unknown"


class Failure(enum.StrEnum):
    PLUGIN_MISSING = "PluginMissing"
    PLUGIN_UNLOADABLE = "PluginUnloadable"
    NO_PROVIDER = "NoProvider"
    PLUGIN_FAILED = "PluginFailed"
    NO_NETWORK = "NoNetwork"
    RAILS_DIFFER = "RailsDiffer"
    MEMORY_REGISTRATION = "MemoryRegistration"

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Failure.PLUGIN_MISSING: "the image lacks aws-ofi-nccl, or it is not on the library path",
    Failure.PLUGIN_UNLOADABLE: "NCCL could not load its network plugin, or a library that the plugin needs",
    Failure.NO_PROVIDER: "aws-ofi-nccl found no usable EFA device",
    Failure.PLUGIN_FAILED: "aws-ofi-nccl failed to start",
    Failure.NO_NETWORK: "NCCL could not start the network that NCCL_NET names",
    Failure.RAILS_DIFFER: "two peers have different numbers of EFA devices for a GPU",
    Failure.MEMORY_REGISTRATION: "memory could not be registered with a device, as when locked memory is limited",
}


@frozen.dataclass
class Shown(Generic[T]):
    """An answer, and the line that shows it. Where there are several kinds of line, it is the one with the bad news."""

    value: T
    line: str = ""
    """Bounded, and safe to print. It is empty when the log does not say."""
    host: str = ""
    """The host name that NCCL put on that line. A launcher's log has the lines of many."""


@frozen.dataclass
class Reading:
    transport: Shown[Fabric] = Shown(Fabric.UNKNOWN)
    gpu_direct: Shown[GpuDirect] = Shown(GpuDirect.UNKNOWN)
    """Of the channels over EFA."""
    nics: Shown[int | None] = Shown(None)
    """The fewest EFA devices that any process found."""
    nodes: Shown[int | None] = Shown(None)
    """The most nodes that any communicator spans. With one, the transport carries nothing."""
    failures: tuple[Shown[Failure], ...] = ()
    """One of each kind."""
    has_info: bool = False
    """There are lines of level INFO, so NCCL_DEBUG is set."""
    hosts: tuple[str, ...] = ()
    """Those whose lines name a network."""


# Launchers put their own prefixes before a line, and progress bars their text, so a line is found by its middle.
_MARK = re.compile(r"NCCL (INFO|WARN) ")
_LINE_END = re.compile(r"[\r\n]")
_HOST = re.compile(r"([A-Za-z0-9][\w.-]{0,63}):\d{1,10}:\d{1,10} \[\d{1,4}\] ", re.ASCII)
# NCCL's buffer for a line has 1,024 bytes. Before the mark, a warning has the signature of a C++ function.
_MOST_BEFORE, _MOST_AFTER = 400, 1024

_NETWORK = re.compile(r"Using network (AWS Libfabric|\w+)")
_CHANNEL = re.compile(r"(?:Channel|Ring) .{0,80} via NET/([\w ]{1,40})/\d+(?:\(\d+\))?(/GDRDMA)?")
_PROVIDER = re.compile(r"NET/OFI Selected [Pp]rovider is ([\w;-]+)(?:.{0,80}\(found (\d{1,6}) nics\))?", re.ASCII)
_NODES = re.compile(r"comm \S+ rank \d+ nRanks \d+ nNodes (\d{1,6}) ", re.ASCII)
_LIBFABRIC = ("Libfabric", "AWS Libfabric", "OFI")

# The first that matches counts. A missing library of the plugin's is "No such file" too, but under its own name.
_FAILURES = {
    Failure.PLUGIN_MISSING: re.compile(
        r"NET/Plugin ?: (?:Could not find|No plugin found|.*libnccl-net[\w.-]{0,40}: cannot open shared object)"
    ),
    Failure.PLUGIN_UNLOADABLE: re.compile(
        r"NET/Plugin ?: .*(?:cannot open shared object|undefined symbol|' not found|symbols v\d+ and lower are not)"
    ),
    Failure.NO_PROVIDER: re.compile(r"NET/OFI (?:No eligible providers|Could(?: not|n't) find any optimal provider$)"),
    Failure.PLUGIN_FAILED: re.compile(r"NET/OFI aws-ofi-nccl initialization failed"),
    Failure.NO_NETWORK: re.compile(r"Failed to initialize any NET plugin|Error: network .{0,40} not found"),
    Failure.RAILS_DIFFER: re.compile(r"NET/OFI Unexpected number of remote rails"),
    Failure.MEMORY_REGISTRATION: re.compile(r"NET/OFI (?:CM: )?(?:Unable to|Could not) register memory"),
}
# NCCL tries several libraries and the plugin two protocols, so a host that ends up on EFA can log these on its way.
_PASSING = (Failure.PLUGIN_MISSING, Failure.PLUGIN_UNLOADABLE, Failure.NO_PROVIDER)


@frozen.dataclass
class _Line:
    prefix: str
    level: str
    message: str

    @property
    def host(self) -> str:
        hosts = _HOST.findall(self.prefix)
        return hosts[-1] if hosts else ""

    def shows(self, value: T) -> Shown[T]:
        quoted = f"{text.clip(self.prefix, 120)} NCCL {self.level} {text.clip(self.message, 240)}"
        return Shown(value, quoted.strip(), self.host)


@dataclasses.dataclass
class _Host:
    """The first line of each kind from one host."""

    networks: dict[str, _Line] = dataclasses.field(default_factory=dict)
    providers: dict[str, _Line] = dataclasses.field(default_factory=dict)
    gpu_direct: dict[bool, _Line] = dataclasses.field(default_factory=dict)
    nics: dict[int, _Line] = dataclasses.field(default_factory=dict)
    nodes: dict[int, _Line] = dataclasses.field(default_factory=dict)
    failures: dict[Failure, _Line] = dataclasses.field(default_factory=dict)

    def note(self, line: _Line) -> None:
        if match := _CHANNEL.match(line.message):
            self.networks.setdefault(match[1], line)
            if match[1] in _LIBFABRIC:
                self.gpu_direct.setdefault(bool(match[2]), line)
        elif match := _NETWORK.match(line.message):
            self.networks.setdefault(match[1], line)
        elif match := _PROVIDER.match(line.message):
            self.providers.setdefault(match[1], line)
            if match[2] and _of_provider(match[1]) is Fabric.EFA:
                self.nics.setdefault(int(match[2]), line)
        elif match := _NODES.match(line.message):
            self.nodes.setdefault(int(match[1]), line)
        elif failure := next((kind for kind, pattern in _FAILURES.items() if pattern.match(line.message)), None):
            self.failures.setdefault(failure, line)

    def transports(self) -> dict[Fabric, _Line]:
        providers = {_of_provider(name): line for name, line in self.providers.items()}
        if not self.networks:
            # The plugin names its provider before it is sure to start.
            return {} if self.failures.keys() & {Failure.PLUGIN_FAILED, Failure.NO_NETWORK} else providers
        used: dict[Fabric, _Line] = {}
        for name, line in self.networks.items():
            if name in _LIBFABRIC:
                # On AWS the plugin takes no provider but EFA unless FI_PROVIDER tells it to (src/platform-aws.cpp).
                used = (providers or {Fabric.EFA: line}) | used
            else:
                used.setdefault(Fabric.TCP if name == "Socket" else Fabric.OTHER, line)
        return used


def read(log: str, *, cut: bool = False) -> Reading:
    """Read a log, or a part of one. With `cut` its end is missing, and so a last line that is unfinished is ignored."""
    if cut:
        log = log[: log.rfind("\n") + 1]
    hosts: dict[str, _Host] = {}
    for line in _lines(log):
        hosts.setdefault(line.host, _Host()).note(line)

    transports: dict[Fabric, _Line] = {}
    gpu_direct: dict[bool, _Line] = {}
    nics: dict[int, _Line] = {}
    nodes: dict[int, _Line] = {}
    failures: dict[Failure, _Line] = {}
    for host in hosts.values():
        used = host.transports()
        transports = used | transports
        if Fabric.EFA in used:
            gpu_direct = host.gpu_direct | gpu_direct
        nics.update(host.nics)
        nodes.update(host.nodes)
        for failure, line in host.failures.items():
            if failure not in _PASSING or set(used) != {Fabric.EFA}:
                failures.setdefault(failure, line)
    return Reading(
        transport=_transport(transports),
        gpu_direct=_gpu_direct(gpu_direct),
        nics=nics[min(nics)].shows(min(nics)) if nics else Shown(None),
        nodes=nodes[max(nodes)].shows(max(nodes)) if nodes else Shown(None),
        failures=tuple(line.shows(failure) for failure, line in failures.items()),
        has_info="NCCL INFO " in log,
        hosts=tuple(name for name, host in hosts.items() if host.transports()),
    )


def _lines(log: str) -> Iterator[_Line]:
    """Look at a bounded stretch around each mark, so that the time is linear however long the lines are."""
    marks = list(_MARK.finditer(log))
    start = 0
    for index, mark in enumerate(marks):
        end = marks[index + 1].start() if index + 1 < len(marks) else len(log)
        before = log[max(start, mark.start() - _MOST_BEFORE) : mark.start()]
        after = log[mark.end() : min(end, mark.end() + _MOST_AFTER)]
        start = mark.end()
        yield _Line(_LINE_END.split(before)[-1], mark[1], _LINE_END.split(after, maxsplit=1)[0].rstrip())


def _of_provider(name: str) -> Fabric:
    """A layered provider is named as in "tcp;ofi_rxm"."""
    core = name.partition(";")[0]
    if core.startswith("efa"):
        return Fabric.EFA
    return Fabric.TCP if core in ("tcp", "sockets", "net") else Fabric.OTHER


def _transport(lines: Mapping[Fabric, _Line]) -> Shown[Fabric]:
    for transport in (Fabric.TCP, Fabric.OTHER):
        if transport in lines:
            return lines[transport].shows(Fabric.MIXED if Fabric.EFA in lines else transport)
    return lines[Fabric.EFA].shows(Fabric.EFA) if lines else Shown(Fabric.UNKNOWN)


def _gpu_direct(lines: Mapping[bool, _Line]) -> Shown[GpuDirect]:
    if False in lines:
        return lines[False].shows(GpuDirect.PARTIAL if True in lines else GpuDirect.OFF)
    return lines[True].shows(GpuDirect.ON) if lines else Shown(GpuDirect.UNKNOWN)
