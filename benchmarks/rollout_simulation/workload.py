"""The jobs that a simulated cluster is asked to run. Times are in hours."""

import dataclasses
import itertools
import math
import random
from collections.abc import Iterator

SIZES = {1: 20, 2: 15, 4: 15, 8: 15, 16: 12, 32: 10, 64: 13}
"""How many of a hundred jobs have each number of nodes."""
SHORTEST_HOURS = 5 / 60


@dataclasses.dataclass(frozen=True)
class Job:
    name: str
    size: int
    hours: float


@dataclasses.dataclass(frozen=True)
class Scenario:
    name: str
    nodes: int = 500
    limit: int = 50
    median_hours: float = 2
    spread: float = 1.2
    """The standard deviation of the logarithm of a job's length."""
    longest_hours: float = 24
    lookahead: int = 1
    """How many of the queue's first jobs may start. With more than one, a small job passes one that does not fit."""
    swap_hours: float = 3 / 60
    """From taking a node's plugin away until the node offers its devices again."""
    pulumi_hours: float = 30 / 3600
    """What a `pulumi up` takes besides: half before it closes its wave, and half after the wave works."""

    def jobs(self, seed: int) -> Iterator[Job]:
        """Yield a queue that never runs out."""
        dice = random.Random(f"jobs {seed}")
        for number in itertools.count():
            [size] = dice.choices(list(SIZES), list(SIZES.values()))
            hours = dice.lognormvariate(math.log(self.median_hours), self.spread)
            yield Job(f"job-{number}", size, min(max(hours, SHORTEST_HOURS), self.longest_hours))
