"""Measures runs on clusters of the given sizes, and exits non-zero if a limit is missed."""

import argparse
import sys
from collections.abc import Collection, Iterator

from benchmarks import doctor, fleet, lag, no_change, quiet_minute
from benchmarks.figures import Figure
from benchmarks.rollout_simulation import report

PARTS = ("no-change", "lag", "bytes", "doctor", "rollout")
STACKS = {"plain": (), "pools": fleet.TWO_POOLS}


def of_a_stack(size: int, kind: str, parts: Collection[str], rounds: int) -> Iterator[Figure]:
    with fleet.of(size) as nodes:
        stack = nodes.efa_stack(STACKS[kind])
        stack.up()
        yield fleet.peak_memory(stack, "first up")
        fleet.finish_installing(stack)
        if "no-change" in parts:
            yield from no_change.measure(nodes, stack, no_change.RATIO_LIMITS.get(size), rounds)
        if "lag" in parts:
            yield from lag.measure(nodes, stack)


def of_the_traffic(size: int) -> Iterator[Figure]:
    with fleet.of(size) as nodes:
        yield from quiet_minute.measure(nodes, quiet_minute.PERCENT_LIMITS.get(size))


def misses_a_limit(title: str, figures: Iterator[Figure]) -> bool:
    print(title, flush=True)
    missed = False
    for figure in figures:
        print(figure, flush=True)
        missed |= figure.is_over
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, metavar="NODES", help="default: those that have limits")
    parser.add_argument("--only", action="append", choices=PARTS, help="measure this part; may be repeated")
    parser.add_argument("--stack", choices=STACKS, help="measure no-change and lag for this stack alone")
    parser.add_argument("--rounds", type=int, default=15, help="how often to time a run that changes nothing")
    options = parser.parse_args()
    parts, missed = options.only or PARTS, False
    if "no-change" in parts or "lag" in parts:
        for size in options.sizes or no_change.RATIO_LIMITS:
            for kind in [options.stack] if options.stack else STACKS:
                missed |= misses_a_limit(f"{size} nodes, {kind}", of_a_stack(size, kind, parts, options.rounds))
    if "bytes" in parts:
        for size in options.sizes or quiet_minute.PERCENT_LIMITS:
            missed |= misses_a_limit(f"{size} nodes, traffic of a wait", of_the_traffic(size))
    if "doctor" in parts:
        for size in options.sizes or [doctor.LARGE]:
            missed |= misses_a_limit(f"{size} nodes against a tenth of them, doctor", doctor.measure(size))
    if "rollout" in parts:
        missed |= bool(report.main())
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
