"""A model of NVIDIA's upgrade controller, set to wait for jobs for ever and with no limit but `maxUnavailable`.

It follows NVIDIA/k8s-operator-libs 1090aef, pkg/upgrade/upgrade_inplace.go. ProcessUpgradeRequiredNodes gives each free
slot to the next node of its list, busy or not, and a node keeps its slot until it is uncordoned. Each node goes on by
itself.
"""

import random

from benchmarks.rollout_simulation.cluster import Cluster

REQUEUE_HOURS = 2 / 60
"""It sees a job's end at its next pass (NVIDIA/gpu-operator, controllers/upgrade_controller.go)."""


def roll_out(cluster: Cluster) -> None:
    # The list is one of driver pods, whose names are random.
    required = random.Random("order").sample(cluster.names, len(cluster.names))
    waiting: set[str] = set()
    swap_ends: dict[str, float] = {}
    while True:
        for node in [node for node, end in swap_ends.items() if end <= cluster.now]:
            cluster.end_swap(node)
            del swap_ends[node]
        cluster.take_out(frozenset([*waiting, *swap_ends]))
        if cluster.is_upgraded:
            return
        while required and len(waiting) + len(swap_ends) < cluster.scenario.limit:
            waiting.add(required.pop())
        cluster.take_out(frozenset([*waiting, *swap_ends]))
        for node in waiting - cluster.job_on.keys():
            waiting.remove(node)
            cluster.begin_swap(node)
            swap_ends[node] = cluster.now + cluster.scenario.swap_hours
        # In its favour: it does not watch pods, and so may see a ready driver only at its next pass too.
        cluster.run_until(min([cluster.now + REQUEUE_HOURS, *swap_ends.values()]))
