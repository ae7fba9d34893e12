"""Both policies on the same workloads, beside what no policy can beat."""

import dataclasses
import math
import statistics
from collections.abc import Callable, Sequence

from benchmarks.rollout_simulation import nvidia, ours
from benchmarks.rollout_simulation.cluster import Cluster
from benchmarks.rollout_simulation.workload import Scenario

SEEDS = range(20)
"""The policy was chosen on the seeds from 1000 up."""
SCENARIOS = (
    Scenario("Jobs start in order"),
    Scenario("Small jobs fill the gaps", lookahead=20),
    Scenario("Jobs of similar length", median_hours=4, spread=0.3),
    Scenario("Pulumi takes 2 minutes a run", pulumi_hours=2 / 60),
)


@dataclasses.dataclass(frozen=True)
class Outcome:
    hours: float
    idle_node_hours: float
    """Of the nodes that were out of service for the rollout and ran no job."""
    busy_share: float | None = None
    """Of all nodes, while the rollout lasted. It also shows the nodes that a job too large for the rest left empty."""


def simulate(policy: Callable[[Cluster], None], cluster: Cluster) -> Outcome:
    before = cluster.busy_hours
    policy(cluster)
    return Outcome(cluster.now, cluster.idle_hours, (cluster.busy_hours - before) / (cluster.now * len(cluster.names)))


def lower_bound(cluster: Cluster) -> Outcome:
    """No job is ended, and every node is swapped once, so many at a time."""
    scenario = cluster.scenario
    last_end = max((job.ends for job in cluster.job_on.values()), default=0)
    swapping = math.ceil(scenario.nodes / scenario.limit) * scenario.swap_hours
    return Outcome(max(last_end + scenario.swap_hours, swapping), scenario.nodes * scenario.swap_hours)


def main() -> int:
    """Print the figures. They are results and not limits, so none of them is a failure."""
    print(f"A simulated rollout: mean (least to most) over {len(SEEDS)} seeds")
    for scenario in SCENARIOS:
        untouched = [Cluster(scenario, seed) for seed in SEEDS]
        our = [simulate(ours.roll_out, Cluster(scenario, seed)) for seed in SEEDS]
        their = [simulate(nvidia.roll_out, Cluster(scenario, seed)) for seed in SEEDS]
        busy = statistics.mean(cluster.busy_share for cluster in untouched)
        print(f"\n{scenario.name}: {scenario.nodes} nodes, {busy:.1%} busy, {scenario.limit} out of service at once")
        _print_row("", "hours to finish", "idle node-hours", "busy meanwhile")
        _print_outcomes("efa-stack rollout", our)
        _print_outcomes("model of NVIDIA's", their)
        _print_outcomes("lower bound", [lower_bound(cluster) for cluster in untouched])
        pairs = list(zip(our, their, strict=True))
        faster = sum(one.hours < other.hours for one, other in pairs)
        thriftier = sum(one.idle_node_hours < other.idle_node_hours for one, other in pairs)
        _print_row("efa-stack leads on", f"{faster} seeds", f"{thriftier} seeds")
    return 0


def _print_outcomes(title: str, outcomes: Sequence[Outcome]) -> None:
    hours = [outcome.hours for outcome in outcomes]
    shares = [outcome.busy_share for outcome in outcomes if outcome.busy_share is not None]
    busy = f"{statistics.mean(shares):.1%}" if shares else ""
    _print_row(title, _summary(hours), _summary([outcome.idle_node_hours for outcome in outcomes]), busy)


def _summary(values: Sequence[float]) -> str:
    return f"{statistics.mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"


def _print_row(title: str, hours: str, idle: str, busy: str = "") -> None:
    print(f"  {title:<20}{hours:<24}{idle:<24}{busy}".rstrip())
