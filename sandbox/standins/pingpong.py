"""libfabric's `fi_pingpong`, as a pod's termination message shows it. No command is run and no traffic is sent.

A node group's `options: {pingpong: FAULT}` stages `securityGroup`, `lockedMemory`, `noDevice`, `oomKilled`, `hangs`,
`slow` or `deadDevice`. For the last two, `pingpongDevice` is the number of the one device that has the fault. Without
it, every device is slow, or the last one is dead.
It follows `util/pingpong.c` and `prov/efa` of libfabric 2.4, whatever the image.
"""

import dataclasses
import ipaddress
import random
import re
from collections.abc import Mapping

from sandbox.api import Api, Object
from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.dranet import driver
from sandbox.standins.machine import Machine
from sandbox.standins.world import World

MEGABYTES_PER_SECOND = 10_500
SPREAD = 0.03
"""How far one result may be from the last, either way."""
SLOW_SHARE = 0.6

_HEADER = "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n"
_BYTES, _TRANSFERS = 1 << 20, 2000
_TIMED_OUT = 124
_RISE_WHEN_UNANSWERED = {"unresponsive_remote_events": 1, "retrans_timeout_events": 12, "retrans_pkts": 48}
_RISE_WHEN_SLOW = {"retrans_pkts": 5200}
_CONNECTED = "control connection made\n"
_UNRESPONSIVE = "[error] util/pingpong.c:1087: cq_readerr: Unresponsive receiver"
_NO_DEVICE = Exited(61, "fi_getinfo: -61 (No data available)\n")
_NO_MEMORY = Exited(12, f"fi_mr_reg(): util/pingpong.c:1323, ret=-12 (Cannot allocate memory)\n{_CONNECTED}")
_REFUSED = Exited(111, "[error] util/pingpong.c:463 : failed to connect: Connection refused\n")
_CLOSED = Exited(103, f"[error] util/pingpong.c:571 : ctrl/read: no data or remote connection closed\n{_CONNECTED}")
_UNANSWERED = Exited(103, f"{_UNRESPONSIVE} (reachable by EFA device but handshake failed)\n{_CONNECTED}")
_KILLED = Exited(137, reason="OOMKilled")
_DIRECT_MESSAGE_BYTES = 8192
"""About the most that the fabric efa-direct sends. It comes first, unless tagged messages are asked for."""
_LISTENING = Running(ask_again_in=0.2)


class PingPong(StandIn):
    name = "pingpong"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._server_endings: dict[str, Outcome] = {}

    def run_container(self, container: Container) -> Outcome | None:
        if not re.search(r"fi_pingpong\b.* -p efa\b", container.command_line, re.DOTALL):
            return None
        has_device = container.machine.efa_devices and efa_devices_of(container.pod, self.api)
        if not has_device or _fault(container.machine) == "noDevice":
            return _NO_DEVICE
        address = next(filter(_is_address, container.spec.get("args", [])), None)
        if not address:
            return self._server_endings.get(container.pod["metadata"]["uid"], _LISTENING)
        for pod in self.api.list("Pod"):
            if pod["status"].get("podIP") == address and pod["status"]["phase"] == "Running":
                server = self.world.machines[pod["spec"]["nodeName"]]
                self._server_endings[pod["metadata"]["uid"]], outcome = _endings(server, pod, container)
                return outcome
        return _REFUSED


def efa_devices_of(pod: Object, api: Api) -> int:
    """Return how many its first container has: by its limits, and from dranet, which serves every container."""
    limits = objects.dig(pod["spec"]["containers"][0], "resources.limits", {})
    count = sum(int(quantity) for name, quantity in limits.items() if name.endswith("/efa"))
    for claim in api.list("ResourceClaim", pod["metadata"]["namespace"]) if "resourceClaims" in pod["spec"] else ():
        if pod["metadata"]["uid"] in [user["uid"] for user in objects.dig(claim, "status.reservedFor", [])]:
            results = objects.dig(claim, "status.allocation.devices.results", [])
            count += sum(result["driver"] == driver.DRIVER for result in results)
    return count


@dataclasses.dataclass(frozen=True)
class _Attempt:
    """What one side makes of one exchange."""

    outcome: Outcome
    megabytes_per_second: float | None = None
    rises: Mapping[str, int] = dataclasses.field(default_factory=dict)


def _endings(server: Machine, server_pod: Object, client: Container) -> tuple[Outcome, Outcome]:
    """Return what becomes of the server's pod and of the client's."""
    # The same pods give the same figures, however often the kubelet asks.
    chance = random.Random(client.pod["metadata"]["uid"])
    settings = _environment(client.spec)
    exchanges = [_exchange(server, client, step, chance) for step in range(int(settings.get("EXCHANGES", 1)))]
    faults = {_fault(server), _fault(client.machine)}
    if "EXCHANGES" not in settings or faults & {"oomKilled", "hangs"}:
        return exchanges[0][0].outcome, exchanges[0][1].outcome
    of_server, of_client = zip(*exchanges, strict=True)
    return (
        _survey(server, _environment(server_pod["spec"]["containers"][0]), of_server),
        _survey(client.machine, settings, of_client),
    )


def _exchange(server: Machine, client: Container, step: int, chance: random.Random) -> tuple[_Attempt, _Attempt]:
    """A side that waits on EFA for a dead peer waits on. The client sends first, so only it hears of no answer."""
    machines = (server, client.machine)
    of_server, of_client = faults = [_fault_of_device(machine, step) for machine in machines]
    if of_server == "lockedMemory":
        return _Attempt(_NO_MEMORY), _Attempt(_CLOSED)
    if of_client == "lockedMemory":
        return _Attempt(_CLOSED), _Attempt(_NO_MEMORY)
    if of_server == "oomKilled":
        return _Attempt(_KILLED), _Attempt(_UNANSWERED)
    if of_client == "oomKilled":
        return _Attempt(Running()), _Attempt(_KILLED)
    if "hangs" in faults:
        return _Attempt(Running()), _Attempt(Running())
    if server.group.zone != client.machine.group.zone or {"securityGroup", "deadDevice"} & set(faults):
        return _Attempt(Running()), _Attempt(_UNANSWERED, rises=_RISE_WHEN_UNANSWERED)
    if not _size_fits(client.command_line):
        return _Attempt(Exited(0, _CONNECTED)), _Attempt(Exited(0, _CONNECTED))
    # Each message waits for the last, so a pair is as slow as its slower end.
    speed = MEGABYTES_PER_SECOND * chance.uniform(1 - SPREAD, 1 + SPREAD) * (SLOW_SHARE if "slow" in faults else 1)
    ending = Exited(0, _table(speed) + _CONNECTED)
    first, second = (_Attempt(ending, speed, _RISE_WHEN_SLOW if fault == "slow" else {}) for fault in faults)
    return first, second


def _table(megabytes_per_second: float) -> str:
    microseconds = _BYTES / megabytes_per_second
    seconds = microseconds * _TRANSFERS / 1e6
    figures = f"{seconds:8.2f}s{megabytes_per_second:10.2f}{microseconds:11.2f}{1 / microseconds:11.2f}"
    return f"{_HEADER}1m      1k      =1k      1.9g    {figures}\n"


def _survey(machine: Machine, settings: Mapping[str, str], attempts: tuple[_Attempt, ...]) -> Exited:
    """Return the report of a pod that tries each device: the words of its first failure, then a line for each."""
    names, words, lines = machine.efa_device_names[: int(settings["DEVICES"])], "", []
    for step, attempt in enumerate(attempts):
        ended = attempt.outcome if isinstance(attempt.outcome, Exited) else Exited(_TIMED_OUT, _CONNECTED)
        speed = attempt.megabytes_per_second
        words = words or ("" if speed else ended.message)
        figures = f"{speed:.2f} {_BYTES / speed:.2f}" if speed else "x x"
        rises = " ".join(str(attempt.rises.get(counter, 0)) for counter in settings["COUNTERS"].split())
        lines.append(f"device {names[step % len(names)]} {ended.code} {figures} {rises}\n")
    return Exited(0, words + "".join(lines))


def _environment(container: Object) -> dict[str, str]:
    return {variable["name"]: variable.get("value", "") for variable in container.get("env", [])}


def _fault_of_device(machine: Machine, step: int) -> str | None:
    fault, position = _fault(machine), step % machine.efa_devices
    if fault not in ("slow", "deadDevice"):
        return fault
    unless_named = position if fault == "slow" else machine.efa_devices - 1
    return fault if position == machine.group.options.get("pingpongDevice", unless_named) else None


def _size_fits(command_line: str) -> bool:
    """A size that the fabric cannot send is skipped without a word."""
    size = re.search(r" -S (\d+)", command_line)
    return not size or int(size[1]) <= _DIRECT_MESSAGE_BYTES or " -m tagged" in command_line


def _fault(machine: Machine) -> str | None:
    return machine.group.options.get("pingpong")


def _is_address(argument: str) -> bool:
    try:
        ipaddress.ip_address(argument)
    except ValueError:
        return False
    return True
