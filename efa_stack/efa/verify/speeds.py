"""What counts as slow."""

import collections
import statistics
from collections.abc import Iterable

from efa_stack.core import frozen

SLOW_PERCENT = 15
"""Slow is more than this below the median."""
LEAST_SAMPLE = 4
"""Two pairs. With fewer nodes, one that is slow can be in every pair."""


@frozen.dataclass
class Standard:
    """In MB/s. Without enough nodes, only the user's minimum applies."""

    minimum: float = 0
    median: float | None = None
    top: float | None = None
    """What the fastest tenth reaches."""

    @property
    def floor(self) -> float:
        return self._short_of(self.median)

    @property
    def bar(self) -> float:
        """A node below it is tried with one above. A pair is as slow as its slower end, so with a third of the nodes
        slow most pairs are, and until those second tries the median is a slow one."""
        return self._short_of(self.top)

    def _short_of(self, reference: float | None) -> float:
        return max(self.minimum, (reference or 0) * (100 - SLOW_PERCENT) / 100)


class Standards:
    def __init__(self, bests: Iterable[tuple[str, int, float]], minimum: float) -> None:
        """`bests` has an entry for each device of each node: the instance type, its position, and its best result."""
        self._minimum = minimum
        by_type, by_position = collections.defaultdict(list), collections.defaultdict(list)
        for instance_type, position, best in bests:
            # Nodes without the label may be of any types.
            if instance_type:
                by_type[instance_type].append(best)
                by_position[instance_type, position].append(best)
        self._by_type = {key: self._of(sample) for key, sample in by_type.items()}
        self._by_position = {key: self._of(sample) for key, sample in by_position.items()}

    def of_type(self, instance_type: str) -> Standard:
        return self._by_type.get(instance_type) or Standard(self._minimum)

    def of_device(self, instance_type: str, position: int) -> Standard:
        """A node's devices need not be equal, so each is held to its like on other nodes, where there are enough."""
        return self._by_position.get((instance_type, position)) or self.of_type(instance_type)

    def _of(self, sample: list[float]) -> Standard | None:
        if len(sample) < LEAST_SAMPLE:
            return None
        return Standard(self._minimum, statistics.median_high(sample), sorted(sample)[-1 - len(sample) // 10])
