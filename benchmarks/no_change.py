"""Runs that change nothing, against a program that declares the same objects and reads nothing."""

import json
import statistics
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks import fleet
from benchmarks.figures import Figure
from sandbox.workspace import Stack

RATIO_LIMITS = {50: 1.25, 5000: 1.4}


def measure(nodes: fleet.Fleet, ours: Stack, ratio_limit: float | None, rounds: int) -> Iterator[Figure]:
    floor = nodes.stack("floor", program=Path(__file__).parent / "floor")
    (floor.project / "resources.json").write_text(json.dumps(_constants(ours)))
    floor.up()
    nodes.cluster.settle()
    for command in ("preview", "up"):
        our_seconds, floor_seconds = _median_seconds(command, [ours, floor], rounds)
        what = f"{command}, {our_seconds:.2f} s against {floor_seconds:.2f} s"
        yield Figure(what, our_seconds / floor_seconds, ratio_limit)
        yield fleet.peak_memory(ours, command)
    before = len(nodes.cluster.requests)
    ours.up()
    verbs = [request.verb for request in nodes.cluster.requests[before:] if request.agent == "efa-stack"]
    yield Figure("up, our API requests", len(verbs))
    yield Figure("up, our watches", verbs.count("watch"), 0)


def _constants(stack: Stack) -> list[dict[str, Any]]:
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


def _median_seconds(command: str, stacks: list[Stack], rounds: int) -> list[float]:
    """Time the stacks in turns, so that a change in the machine's load meets them alike."""
    times: list[list[float]] = [[] for _ in stacks]
    for _ in range(rounds):
        for stack, seconds in zip(stacks, times, strict=True):
            seconds.append(stack.start(command, "--expect-no-changes").finish(check=True).seconds)
    return [statistics.median(seconds) for seconds in times]
