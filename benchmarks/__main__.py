"""Measures no-change runs on clusters of the given sizes, and exits non-zero if a limit is missed."""

import argparse
import contextlib
import json
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sandbox.cluster import Sandbox
from sandbox.workspace import Stack

RATIO_LIMITS = {50: 1.25, 5000: 1.6}
MEMORY_LIMIT_MIB = 250
WAIT_LIMIT_SECONDS = 2
ROUNDS = 15
WAITS = 3
SET_UP_SECONDS = 1800

# With those of the kubelet and NFD, a node has about 80.
LABELS = {f"example.com/inventory-attribute-{number}": f"value-{number}" for number in range(58)}
EFA = {"instanceType": "p5.48xlarge", "efa": {"device": "efa1", "count": 32}}
RECORD_MEMORY = """
import atexit, pathlib
atexit.register(lambda: pathlib.Path("status").write_text(pathlib.Path("/proc/self/status").read_text()))
"""


def group(name: str, count: int, **more: object) -> dict[str, Any]:
    return {"name": name, "count": count, "labels": LABELS, "cachedImages": 50, **more}


@contextlib.contextmanager
def installed(size: int) -> Iterator[tuple[Sandbox, Stack, Stack]]:
    """Yield a cluster in which a tenth of the nodes have EFA, our stack on it, and the floor's."""
    with tempfile.TemporaryDirectory() as folder, Sandbox({"nodeGroups": [group("worker", 1)]}) as cluster:
        cluster.add_nodes(group("plain", size - size // 10 - 1))
        cluster.add_nodes(group("p5", size // 10, **EFA))
        wait = {"discoverySeconds": SET_UP_SECONDS, "readySeconds": SET_UP_SECONDS}
        ours = Stack(cluster, Path(folder), {"efa-stack:efa": {"wait": wait}})
        floor = Stack(cluster, Path(folder), program=Path(__file__).parent / "floor", name="floor")
        with contextlib.closing(ours), contextlib.closing(floor):
            for stack in (ours, floor):
                stack.timeout = SET_UP_SECONDS
                stack.drop_shortcuts()
            with (ours.project / "__main__.py").open("a") as program:
                program.write(RECORD_MEMORY)
            ours.up()
            (floor.project / "resources.json").write_text(json.dumps(constants(ours)))
            floor.up()
            cluster.settle()
            yield cluster, ours, floor


def constants(stack: Stack) -> list[dict[str, Any]]:
    return [
        {
            "urn": resource["urn"],
            "type": resource["type"],
            "inputs": {key: value for key, value in resource["inputs"].items() if not key.startswith("__")},
            "dependencies": resource.get("dependencies", []),
        }
        for resource in stack.resources()
        if "kubernetes" in resource["type"]
    ]


def median_seconds(command: str, stacks: list[Stack]) -> list[float]:
    """Time the stacks in turns, so that a change in the machine's load meets them alike."""
    times: list[list[float]] = [[] for _ in stacks]
    for _ in range(ROUNDS):
        for stack, seconds in zip(stacks, times, strict=True):
            seconds.append(stack.start(command, "--expect-no-changes").finish(check=True).seconds)
    return [statistics.median(seconds) for seconds in times]


def peak_mib(stack: Stack) -> float:
    lines = (stack.project / "status").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith("VmHWM")) / 1024


def lag_of_a_wait(cluster: Sandbox, stack: Stack, number: int) -> float:
    """Return the time from a last node's advertising its devices to the run's saying so."""
    cluster.pause("kmm")
    [name] = cluster.add_nodes(group(f"late{number}", 1, **EFA))
    running = stack.start("up")
    running.wait_for("DriverLoading on 1 node")
    # Past the wait's first, quicker polls, and at another point of its period each time.
    time.sleep(6 + number / WAITS)
    cluster.resume("kmm")
    cluster.until(lambda: "fms.io/efa" in (cluster.api.get("Node", name) or {})["status"]["allocatable"])
    advertised = time.monotonic()
    running.wait_for("efa is Ready")
    lag = time.monotonic() - advertised
    running.finish(check=True)
    return lag


def measure(size: int) -> Iterator[tuple[str, float, float | None]]:
    """Yield what was measured, its value and its limit."""
    with installed(size) as (cluster, ours, floor):
        for command in ("preview", "up"):
            our_seconds, floor_seconds = median_seconds(command, [ours, floor])
            what = f"{command}, {our_seconds:.2f} s against {floor_seconds:.2f} s"
            yield what, our_seconds / floor_seconds, RATIO_LIMITS.get(size)
            yield f"{command}, program's peak MiB", peak_mib(ours), MEMORY_LIMIT_MIB
        before = len(cluster.requests)
        ours.up()
        yield "up, our API requests", sum(request.agent == "efa-stack" for request in cluster.requests[before:]), None
        lags = [lag_of_a_wait(cluster, ours, number) for number in range(WAITS)]
        yield f"longest lag of {WAITS} waits, s", max(lags), WAIT_LIMIT_SECONDS


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=list(RATIO_LIMITS), metavar="NODES")
    missed = False
    for size in parser.parse_args().sizes:
        print(f"{size} nodes", flush=True)
        for what, value, limit in measure(size):
            over = limit is not None and value > limit
            verdict = "" if limit is None else f"{'OVER' if over else 'within'} {limit}"
            print(f"  {what:<40}{value:8.2f}  {verdict}", flush=True)
            missed |= over
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
