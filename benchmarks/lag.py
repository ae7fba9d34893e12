"""How long a wait goes on after its condition holds."""

import time
from collections.abc import Iterator

from benchmarks import fleet
from benchmarks.figures import Figure
from sandbox.workspace import Stack

LIMIT_SECONDS = 1
WAITS = 3
QUIET_SECONDS = 12
"""Past the looks that follow a change by the clock, so that only a watch can end the wait in time."""


def measure(nodes: fleet.Fleet, stack: Stack) -> Iterator[Figure]:
    lags = [_lag_of_a_wait(nodes, stack, QUIET_SECONDS + number / WAITS) for number in range(WAITS)]
    yield Figure(f"longest lag of {WAITS} waits, s", max(lags), LIMIT_SECONDS)
    yield fleet.peak_memory(stack, "up that waits")


def _lag_of_a_wait(nodes: fleet.Fleet, stack: Stack, quiet_seconds: float) -> float:
    """Return the time from a last node's advertising its devices to the run's saying so."""
    cluster = nodes.cluster
    running, name = nodes.start_waiting_run(stack)
    time.sleep(quiet_seconds)
    cluster.resume("kmm")
    cluster.until(lambda: "fms.io/efa" in (cluster.api.get("Node", name) or {})["status"]["allocatable"])
    advertised = time.monotonic()
    running.wait_for("efa is Ready")
    lag = time.monotonic() - advertised
    running.finish(check=True)
    return lag
