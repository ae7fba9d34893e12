"""Nodes, a queue and a gang scheduler, in simulated time."""

import dataclasses
import heapq
import itertools
import random

from benchmarks.rollout_simulation.workload import Job, Scenario

WARM_UP_HOURS = 100


@dataclasses.dataclass(frozen=True, order=True)
class Running:
    ends: float
    name: str
    nodes: tuple[str, ...]


class Cluster:
    """A cluster that has been busy for a while when its clock shows 0. A job has its nodes to itself."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario = scenario
        self.names = [f"node-{number:03}" for number in range(scenario.nodes)]
        self.now: float = -WARM_UP_HOURS
        self.job_on: dict[str, Running] = {}
        self.out: frozenset[str] = frozenset()
        """The nodes that take no new job."""
        self.moved: set[str] = set()
        self._swap_began: dict[str, float] = {}
        self._free = set(self.names)
        self._running: list[Running] = []
        self._arrivals = scenario.jobs(seed)
        self._queue = list(itertools.islice(self._arrivals, scenario.lookahead))
        self._dice = random.Random(f"placement {seed}")
        self.busy_hours = self.idle_hours = 0.0
        self._schedule()
        self.run_until(0)
        self.busy_share = self.busy_hours / (WARM_UP_HOURS * scenario.nodes)

    @property
    def next_end(self) -> float:
        return self._running[0].ends if self._running else float("inf")

    @property
    def is_upgraded(self) -> bool:
        return len(self.moved) == len(self.names)

    def take_out(self, nodes: frozenset[str]) -> None:
        """Make these the nodes that take no new job."""
        self.out = nodes
        self._schedule()

    def begin_swap(self, node: str) -> None:
        if node in self.job_on or node not in self.out:
            raise ValueError(f"{node} is in service, and its driver cannot be swapped")
        self._swap_began[node] = self.now

    def end_swap(self, node: str) -> None:
        if node in self.job_on or self.now < self._swap_began.pop(node) + self.scenario.swap_hours:
            raise ValueError(f"the swap on {node} was cut short")
        self.moved.add(node)

    def run_until(self, time: float) -> None:
        """The scheduler refills a freed node at once, so no policy can win a race against it."""
        while self.next_end <= time:
            self._account_until(self.next_end)
            for node in heapq.heappop(self._running).nodes:
                del self.job_on[node]
                self._free.add(node)
            self._schedule()
        self._account_until(time)

    def _account_until(self, time: float) -> None:
        hours, self.now = time - self.now, time
        self.busy_hours += hours * len(self.job_on)
        self.idle_hours += hours * len(self._free & self.out)

    def _first_that_fits(self, nodes: int) -> Job | None:
        return next((job for job in self._queue if job.size <= nodes), None)

    def _schedule(self) -> None:
        while job := self._first_that_fits(len(self._free - self.out)):
            self._queue.remove(job)
            self._queue.append(next(self._arrivals))
            # kube-scheduler picks at random among nodes with the same score.
            nodes = tuple(self._dice.sample(sorted(self._free - self.out), job.size))
            running = Running(self.now + job.hours, job.name, nodes)
            heapq.heappush(self._running, running)
            self._free.difference_update(nodes)
            self.job_on |= dict.fromkeys(nodes, running)
