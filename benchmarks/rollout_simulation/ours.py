"""`efa-stack rollout`: the product's own choices, at the pace of one `pulumi up` at a time."""

import functools

from benchmarks.rollout_simulation.cluster import Cluster
from efa_stack.core.rollout import cordons, waves
from efa_stack.core.rollout.fleet import Cordon, Fleet, Member


def roll_out(cluster: Cluster) -> None:
    cordoned: frozenset[str] = frozenset()
    _up(cluster, cordoned)
    while not cluster.is_upgraded:
        wanted = cordons.choose(_fleet(cluster, cordoned))
        # Lifting comes first, so the scheduler may take a node before its cordon is set.
        cluster.take_out(cordoned & wanted)
        cordoned = wanted
        cluster.take_out(cordoned)
        if waves.choose(_fleet(cluster, cordoned)):
            _up(cluster, cordoned)
        else:
            cluster.run_until(cluster.next_end)
    cluster.take_out(frozenset())


def _up(cluster: Cluster, cordoned: frozenset[str]) -> None:
    cluster.run_until(cluster.now + cluster.scenario.pulumi_hours / 2)
    wave = waves.choose(_fleet(cluster, cordoned))
    cluster.take_out(cordoned.union(wave))
    for node in wave:
        cluster.begin_swap(node)
    if wave:
        cluster.run_until(cluster.now + cluster.scenario.swap_hours)
    for node in wave:
        cluster.end_swap(node)
    cluster.take_out(cordoned)
    cluster.run_until(cluster.now + cluster.scenario.pulumi_hours / 2)


def _fleet(cluster: Cluster, cordoned: frozenset[str]) -> Fleet:
    """Return what a real cluster shows, which is never when a job will end."""
    members = []
    for name in cluster.names:
        job = cluster.job_on.get(name)
        members.append(_member(name, name in cluster.moved, name in cordoned, job.name if job else ""))
    return Fleet(members, cluster.scenario.limit)


@functools.lru_cache(maxsize=4096)
def _member(name: str, moved: bool, cordoned: bool, job: str) -> Member:
    return Member(
        name,
        revision="new" if moved else "old",
        wanted="new",
        jobs=frozenset([job] if job else []),
        cordon=Cordon.OURS if cordoned else Cordon.NONE,
    )
