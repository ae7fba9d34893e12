"""Two pods that run nccl-tests' `all_reduce_perf` under mpirun, as their logs show it. No command is run.

They meet once each has the other's address in a file of the downward API. A node group's `options: {nccl: FAULT}`
stages `tcp`, `noPlugin`, `noGpuDirect`, `wrongValues`, `oomKilled`, `timesOut` or `hangs`.
The lines follow nccl-tests 2.18 (src/util.cu), NCCL 2.30 (src/init.cc, src/transport/net.cc) and aws-ofi-nccl 1.19.
"""

import re

from sandbox.api import Object
from sandbox.standins.base import StandIn
from sandbox.standins.containers import Container, Exited, Outcome, Running
from sandbox.standins.objects import dig
from sandbox.standins.pingpong import efa_devices_of
from sandbox.standins.world import World

_UNITS = {"": 1, "K": 2**10, "M": 2**20, "G": 2**30}
_EFA_GIGABYTES, _TCP_GIGABYTES = 450.0, 3.0
_HALF_RATE_BYTES = 2**25
"""Below this size latency counts for more than bandwidth."""
_WAITING = Running(ask_again_in=0.2)
_OUT_OF_TIME = "efa-stack: the all-reduce did not end in 300 s"


class Nccl(StandIn):
    name = "nccl"

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._device_counts: dict[str, int] = {}

    def run_container(self, container: Container) -> Outcome | None:
        if not re.search(r"\bmpirun\b.*\ball_reduce_perf -b", container.command_line, re.DOTALL):
            return None
        pod = self.cache.get("Pod", container.pod["metadata"]["name"], container.pod["metadata"]["namespace"])
        peer = self._peer(pod) if pod else None
        if not pod or not peer or _told_address(peer) != pod["status"].get("podIP"):
            return _WAITING
        faults = [self._fault(pod), self._fault(peer)]
        if faults[0] == "oomKilled":
            return Exited(137, reason="OOMKilled")
        if "hangs" in faults or "oomKilled" in faults:
            return Running()
        zones = {self.world.machines[end["spec"]["nodeName"]].group.zone for end in (pod, peer)}
        networks = [self._network(pod), self._network(peer)]
        if "timesOut" in faults or len(zones) == 2 or networks[0] != networks[1]:
            code, output = 1, [_OUT_OF_TIME]
        elif "launcher" in container.spec["args"]:
            rate = _EFA_GIGABYTES if networks[0] == "Libfabric" else _TCP_GIGABYTES
            wrong = 3 if "wrongValues" in faults else 0
            code, output = 7 if wrong else 0, _table(container.command_line, rate, wrong)
        else:
            code, output = 0, []
        log = [*output, *self._lines_of_nccl(pod), "efa-stack: end of the log", ""]
        self.world.container_logs.write(pod, container.spec["name"], "\n".join(log))
        return Exited(code, "\n".join(output))

    def _peer(self, pod: Object) -> Object | None:
        address = _told_address(pod)
        return next(
            (other for other in self.api.list("Pod") if address and other["status"].get("podIP") == address), None
        )

    def _efa_devices(self, pod: Object) -> int:
        """A pod loses its claim when it ends, which may be before its peer's outcome is asked for."""
        uid = pod["metadata"]["uid"]
        if not self._device_counts.get(uid):
            self._device_counts[uid] = efa_devices_of(pod, self.api)
        return self._device_counts[uid]

    def _fault(self, pod: Object) -> str | None:
        return self.world.machines[pod["spec"]["nodeName"]].group.options.get("nccl")

    def _network(self, pod: Object) -> str:
        return "Libfabric" if self._efa_devices(pod) and self._fault(pod) not in ("tcp", "noPlugin") else "Socket"

    def _lines_of_nccl(self, pod: Object) -> list[str]:
        if {"name": "NCCL_DEBUG", "value": "INFO"} not in pod["spec"]["containers"][0].get("env", []):
            return []
        network, fault = self._network(pod), self._fault(pod)
        lines = []
        if fault == "noPlugin":
            lines.append("NET/Plugin: Could not find: libnccl-net.so")
        elif not self._efa_devices(pod):
            lines.append("NET/OFI No eligible providers were found")
        elif network == "Libfabric":
            device_count = self._efa_devices(pod)
            lines.append(f"NET/OFI Selected provider is efa, fabric is efa-direct (found {device_count} nics)")
        suffix = "/GDRDMA" if network == "Libfabric" and fault != "noGpuDirect" else ""
        lines += [f"Using network {network}", f"Channel 00/0 : 0[0] -> 8[0] [send] via NET/{network}/0{suffix}"]
        return [f"{pod['metadata']['name']}:35:35 [0] NCCL INFO {line}" for line in lines]


def _told_address(pod: Object) -> str | None:
    """Return the annotation that the pod sees as a file."""
    for volume in pod["spec"].get("volumes", []):
        for item in dig(volume, "downwardAPI.items", []):
            if key := re.fullmatch(r"metadata\.annotations\['(.*)'\]", item["fieldRef"]["fieldPath"]):
                return str(pod["metadata"].get("annotations", {}).get(key[1], ""))
    return None


def _table(command_line: str, rate: float, wrong: int) -> list[str]:
    flags = dict(re.findall(r" -([befc]) (\w+)", command_line.rpartition("all_reduce_perf")[2].partition("\n")[0]))
    size, last = (int(flags[flag].rstrip("KMG")) * _UNITS[flags[flag].lstrip("0123456789")] for flag in "be")
    checked = "N/A" if flags.get("c") == "0" else wrong
    lines = []
    while size <= last:
        bus = rate * size / (size + _HALF_RATE_BYTES)
        half = f"  {size / bus / 500:7.0f}  {bus / 2:6.2f}  {bus:6.2f}  {checked:>6}"
        lines.append(f"{size:12}  {size // 4:12}     float     sum      -1{half}{half}")
        size *= int(flags["f"])
    return [*lines, f"# Out of bounds values : {wrong} {'FAILED' if wrong else 'OK'}"]
