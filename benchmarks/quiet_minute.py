"""The bytes that a minute of waiting moves, against those of the first release, which polls."""

import functools
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator

from benchmarks import fleet
from benchmarks.figures import Figure
from sandbox.proxy import Proxy, write_kubeconfig
from sandbox.standins import objects
from sandbox.workspace import REPOSITORY, Stack

RELEASE = "3a46dce"
PERCENT_LIMITS = {5000: 5}
MINUTE = 60
SETTLING_SECONDS = 10
HEARTBEAT_MINUTES = 5
"""The kubelet's default `nodeStatusReportFrequency`. The sandbox's nodes send no heartbeats by themselves."""
_AGENT = "efa-stack"


def measure(nodes: fleet.Fleet, percent_limit: float | None) -> Iterator[Figure]:
    """The release installs the stack, since it cannot read a later one's state."""
    stack = nodes.efa_stack()
    with tempfile.TemporaryDirectory() as release, Proxy(nodes.cluster) as proxy:
        archive = subprocess.check_output(["git", "archive", RELEASE, "efa_stack"], cwd=REPOSITORY)
        subprocess.run(["tar", "-x"], input=archive, cwd=release, check=True)
        stack.env["PYTHONPATH"] = release
        stack.up()
        stack.env["KUBECONFIG"] = str(write_kubeconfig(stack.directory / "proxied", nodes.cluster, server=proxy.url))
        kibibytes_during = functools.partial(_kibibytes_of_a_wait, nodes, stack, proxy)
        released = kibibytes_during(lambda: time.sleep(MINUTE))
        yield Figure(f"quiet minute of {RELEASE}, KiB", released)
        del stack.env["PYTHONPATH"]
        quiet = kibibytes_during(lambda: time.sleep(MINUTE))
        yield Figure(f"quiet minute, {quiet:.0f} KiB, in % of that", 100 * quiet / released, percent_limit)
        beating = kibibytes_during(lambda: _send_heartbeats(nodes))
        yield Figure(f"minute of heartbeats, {beating:.0f} KiB, in % of that", 100 * beating / released)


def _kibibytes_of_a_wait(nodes: fleet.Fleet, stack: Stack, proxy: Proxy, minute: Callable[[], None]) -> float:
    running, _ = nodes.start_waiting_run(stack)
    time.sleep(SETTLING_SECONDS)
    before = proxy.bytes_moved[_AGENT]
    minute()
    moved = proxy.bytes_moved[_AGENT] - before
    nodes.cluster.resume("kmm")
    running.finish(check=True)
    return moved / 1024


def _send_heartbeats(nodes: fleet.Fleet) -> None:
    api, started, due = nodes.cluster.api, time.monotonic(), nodes.nodes[::HEARTBEAT_MINUTES]
    for number, name in enumerate(due, start=1):
        conditions = (api.get("Node", name) or {})["status"]["conditions"]
        beaten = [condition | {"lastHeartbeatTime": objects.now()} for condition in conditions]
        api.patch_status("Node", name, {"conditions": beaten})
        time.sleep(max(0, started + MINUTE * number / len(due) - time.monotonic()))
