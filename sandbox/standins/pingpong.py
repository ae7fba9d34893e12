"""libfabric's `fi_pingpong`, as a pod's termination message shows it. No command is run and no traffic is sent.

A node group's `options: {pingpong: FAULT}` stages `securityGroup`, `lockedMemory`, `noDevice` or `hangs`.
"""

import ipaddress
import re

from sandbox.standins import objects
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.machine import Machine

_TABLE = (
    "bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec\n"
    "1m      1k      =1k      1.9g        0.20s  10485.76     100.00       0.01\n"
)
_NO_DEVICE = Exited(61, "fi_getinfo: -61\n")
_NO_MEMORY = Exited(12, "fi_mr_reg(): util/pingpong.c:1323, ret=-12 (Cannot allocate memory)\n")
_REFUSED = Exited(111, "[error] util/pingpong.c:463 : failed to connect: Connection refused\n")
_UNANSWERED = Exited(
    103,
    "[error] util/pingpong.c:1087: cq_readerr: Unresponsive receiver (reachable by EFA device but handshake failed)\n",
)


class PingPong(StandIn):
    name = "pingpong"

    def run_container(self, container: Container) -> Outcome | None:
        if not re.search(r"fi_pingpong\b.* -p efa\b", container.command_line):
            return None
        limits = objects.dig(container.spec, "resources.limits", {})
        has_device = container.machine.efa_devices and any(name.endswith("/efa") for name in limits)
        if not has_device or _fault(container.machine) == "noDevice":
            return _NO_DEVICE
        if _fault(container.machine) == "lockedMemory":
            return _NO_MEMORY
        address = next(filter(_is_address, container.spec.get("args", [])), None)
        # A real server ends with its client. This one listens until its pod is deleted.
        return self._exchange(container.machine, address) if address else Running()

    def _exchange(self, own: Machine, address: str) -> Outcome:
        for pod in self.api.list("Pod"):
            if pod["status"].get("podIP") == address and pod["status"]["phase"] == "Running":
                peer = self.world.machines[pod["spec"]["nodeName"]]
                faults = {_fault(own), _fault(peer)}
                if "hangs" in faults:
                    return Running()
                reachable = own.group.zone == peer.group.zone and "securityGroup" not in faults
                return Exited(0, _TABLE) if reachable else _UNANSWERED
        return _REFUSED


def _fault(machine: Machine) -> str | None:
    return machine.group.options.get("pingpong")


def _is_address(argument: str) -> bool:
    try:
        ipaddress.ip_address(argument)
    except ValueError:
        return False
    return True
