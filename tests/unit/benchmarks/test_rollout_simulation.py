"""The simulation's own soundness, on a fleet small enough to be quick."""

import dataclasses

import pytest

from benchmarks.rollout_simulation import nvidia, ours, report
from benchmarks.rollout_simulation.cluster import Cluster
from benchmarks.rollout_simulation.workload import Scenario

SMALL = Scenario("small", nodes=100, limit=20)


class Watched(Cluster):
    """Holds each step of a policy against the limit."""

    large_job = frozenset()
    most_out = most_swapping = swaps = 0

    def take_out(self, nodes):
        if len(nodes) > self.scenario.limit and not nodes <= self.large_job:
            [job] = {self.job_on[node] for node in nodes}
            self.large_job = frozenset(job.nodes)
        assert self._swap_began.keys() <= nodes
        self.most_out = max(self.most_out, len(nodes))
        super().take_out(nodes)

    def begin_swap(self, node):
        super().begin_swap(node)
        self.swaps += 1
        self.most_swapping = max(self.most_swapping, len(self._swap_began))


@pytest.mark.parametrize("lookahead", [1, 20])
@pytest.mark.parametrize("policy", [ours.roll_out, nvidia.roll_out], ids=["ours", "nvidia"])
def test_a_policy_swaps_each_node_once_within_the_limit_and_never_beats_the_bound(policy, lookahead):
    for seed in range(4):
        cluster = Watched(dataclasses.replace(SMALL, lookahead=lookahead), seed)
        bound = report.lower_bound(cluster)
        outcome = report.simulate(policy, cluster)

        assert (len(cluster.moved), cluster.swaps, cluster.out) == (SMALL.nodes, SMALL.nodes, set())
        assert cluster.most_swapping <= SMALL.limit <= cluster.most_out
        assert outcome.hours >= bound.hours
        assert outcome.idle_node_hours >= bound.idle_node_hours - 1e-6


def test_a_seed_gives_the_same_cluster_and_the_same_outcome():
    assert Cluster(SMALL, 1).job_on == Cluster(SMALL, 1).job_on != Cluster(SMALL, 2).job_on
    assert report.simulate(ours.roll_out, Cluster(SMALL, 1)) == report.simulate(ours.roll_out, Cluster(SMALL, 1))


def test_the_first_scenario_is_about_95_percent_busy():
    assert Cluster(report.SCENARIOS[0], 0).busy_share == pytest.approx(0.95, abs=0.015)


def test_the_cluster_refuses_a_swap_under_a_job():
    cluster = Cluster(SMALL, 0)
    busy = min(cluster.job_on)
    cluster.take_out(frozenset([busy]))
    with pytest.raises(ValueError, match="is in service"):
        cluster.begin_swap(busy)
