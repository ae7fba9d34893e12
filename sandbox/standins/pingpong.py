"""libfabric's `fi_pingpong`, as a pod's termination message shows it. No command is run and no traffic is sent.

A node group's `options: {pingpong: FAULT}` stages `securityGroup`, `lockedMemory`, `noDevice`, `oomKilled` or `hangs`.
It follows `util/pingpong.c` and `prov/efa` of libfabric 2.4, whatever the image.
"""

import ipaddress
import re

from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.machine import Machine
from sandbox.standins.world import World

_TABLE = (
    "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n"
    "1m      1k      =1k      1.9g        0.20s  10485.76     100.00       0.01\n"
)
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
        if not re.search(r"fi_pingpong\b.* -p efa\b", container.command_line):
            return None
        limits = objects.dig(container.spec, "resources.limits", {})
        has_device = container.machine.efa_devices and any(name.endswith("/efa") for name in limits)
        if not has_device or _fault(container.machine) == "noDevice":
            return _NO_DEVICE
        address = next(filter(_is_address, container.spec.get("args", [])), None)
        if not address:
            return self._server_endings.get(container.pod["metadata"]["uid"], _LISTENING)
        for pod in self.api.list("Pod"):
            if pod["status"].get("podIP") == address and pod["status"]["phase"] == "Running":
                server = self.world.machines[pod["spec"]["nodeName"]]
                self._server_endings[pod["metadata"]["uid"]], outcome = _exchange(server, container)
                return outcome
        return _REFUSED


def _exchange(server: Machine, client: Container) -> tuple[Outcome, Outcome]:
    """Return what becomes of the server and of the client. One that waits on EFA for a dead peer waits on."""
    if _fault(server) == "lockedMemory":
        return _NO_MEMORY, _CLOSED
    if _fault(client.machine) == "lockedMemory":
        return _CLOSED, _NO_MEMORY
    if _fault(server) == "oomKilled":
        return _KILLED, _UNANSWERED
    if _fault(client.machine) == "oomKilled":
        return Running(), _KILLED
    faults = {_fault(server), _fault(client.machine)}
    if "hangs" in faults:
        return Running(), Running()
    if server.group.zone != client.machine.group.zone or "securityGroup" in faults:
        return Running(), _UNANSWERED
    ending = Exited(0, _TABLE + _CONNECTED if _size_fits(client.command_line) else _CONNECTED)
    return ending, ending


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
