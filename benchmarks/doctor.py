"""`efa-stack doctor` on a cluster and on one a tenth of its size, before an install and after it."""

import json
import statistics
from collections.abc import Iterator

from benchmarks import fleet
from benchmarks.figures import Figure
from sandbox import runs
from sandbox.workspace import Stack

LARGE = 5000
FACTOR = 10
"""Of the sizes, and so the limit on that of the times."""
ROUNDS = 5
LEAST = 100
"""Below this, the smaller cluster has no EFA node."""


def measure(size: int) -> Iterator[Figure]:
    if size < LEAST:
        raise SystemExit(f"the doctor benchmark needs at least {LEAST} nodes, or its small cluster has no EFA")
    on_the_small = dict(_seconds(size // FACTOR))
    for state, seconds in _seconds(size):
        what = f"{state}, {seconds:.2f} s against {on_the_small[state]:.2f} s"
        yield Figure(what, seconds / on_the_small[state], FACTOR)


def _seconds(size: int) -> Iterator[tuple[str, float]]:
    with fleet.of(size) as nodes:
        stack = nodes.efa_stack()
        yield "before an install", _median_seconds(nodes, stack, "Pending")
        stack.up()
        yield "with our stack", _median_seconds(nodes, stack, "Ready")


def _median_seconds(nodes: fleet.Fleet, stack: Stack, expected: str) -> float:
    """A run that gave up early would be quick, so each must have read all and judged every EFA node."""
    nodes.cluster.settle()
    times = []
    for _ in range(ROUNDS):
        run = stack.cli("doctor", "--json", check=False)
        said = json.loads(run.stdout or "{}")
        if (said.get("status"), len(said.get("nodes", ())), said.get("unread")) != (expected, nodes.efa_nodes, []):
            raise runs.RunFailed(f"doctor did not find {nodes.efa_nodes} nodes {expected}:\n{run.output[-2000:]}")
        times.append(run.seconds)
    return statistics.median(times)
