"""What can happen in the middle of a wave. A proxy holds the write of one rule, to stop the run at that step."""

import pytest

from sandbox.proxy import write_kubeconfig
from tests.e2e.efa.clusters import EL10
from tests.e2e.efa.fleets import IBM, NEW, OLD, at_most_closed, closed, driver_of, fleet_of, labelled, on, rolling
from tests.e2e.support import advertised, status


class Scene:
    def __init__(self, cluster, stack, proxy):
        self.cluster, self.stack, self.proxy = cluster, stack, proxy
        self.access = {
            "kubernetes:kubeconfig": str(write_kubeconfig(stack.directory / "proxy", cluster, server=proxy.url))
        }

    def want(self, version, limit=1):
        self.stack.configure(rolling(version, limit) | self.access)

    def up_until(self, rule):
        """Return the run, which is about to write the rule, and what lets it go on."""
        held = self.proxy.hold(
            lambda request: request.method == "PATCH" and rule in request.path and "dryRun" not in request.path
        )
        running = self.stack.start("up")
        self.cluster.until(lambda: held.hits, 120)
        return running, held.released


@pytest.fixture
def scene(start_cluster, new_stack, proxy_for):
    cluster = start_cluster(fleet_of(4))
    scene = Scene(cluster, new_stack(cluster), proxy_for(cluster))
    scene.want(OLD)
    scene.stack.up()
    return scene


def test_a_job_that_slips_in_keeps_its_node_and_a_removed_node_holds_nothing_up(scene):
    cluster, stack = scene.cluster, scene.stack
    old = cluster.machine("p4d-0").driver
    scene.want(NEW, limit=3)
    running, go_on = scene.up_until("3-close")
    job, driver = cluster.run_job("p4d-0", IBM), driver_of(cluster, "p4d-0")
    swap = scene.proxy.hold(lambda request: request.method == "PATCH" and "4-park" in request.path)
    go_on.set()
    cluster.until(lambda: swap.hits)
    assert closed(cluster) == {"p4d-0", "p4d-1", "p4d-2"}
    cluster.remove_node("p4d-1")
    swap.released.set()
    running.finish(check=True)

    assert (driver_of(cluster, "p4d-0"), advertised(cluster)) == (driver, {"p4d-0": 4, "p4d-2": 4, "p4d-3": 4})
    assert cluster.api.get("Pod", job["metadata"]["name"], "jobs")["status"]["phase"] == "Running"
    assert cluster.machine("p4d-2").driver != old == cluster.machine("p4d-3").driver
    assert stack.outputs()["efa"]["rollout"] == {"moved": 1, "remaining": 2}

    # A node on either revision gets a driver for a new kernel with no run.
    for node in ("p4d-2", "p4d-3"):
        digest = cluster.machine(node).driver.rpartition("-")[2]
        cluster.cordon(node)
        cluster.reboot(node, EL10["kernel"], EL10["osImage"])
        cluster.cordon(node, False)
        cluster.until(
            lambda node=node, digest=digest: (cluster.machine(node).driver or "").endswith(f"{EL10['kernel']}-{digest}")
        )


def test_a_run_that_is_killed_at_any_step_is_carried_on(scene):
    cluster, stack = scene.cluster, scene.stack
    cluster.run_job("p4d-3", IBM)
    busy, old = on(cluster, "p4d-3"), cluster.machine("p4d-3").driver
    scene.want(NEW)
    steps = {"3-close": [], "4-park": ["p4d-0: closed"], "2-move": ["p4d-0: parked"], "1-assign": []}
    with at_most_closed(cluster, 1):
        for rule, out_of_service in steps.items():
            running, _ = scene.up_until(rule)
            running.kill()
            scene.proxy.heal()
            stack.pulumi("cancel", "--yes")
            code, report = status(stack)
            assert (code, report["efa"]["nodesOutOfService"]) == (1 if out_of_service else 0, out_of_service)
        stack.up()

    assert stack.outputs()["efa"]["rollout"] == {"moved": 2, "remaining": 2}
    assert (closed(cluster), len(advertised(cluster)), on(cluster, "p4d-3")) == (set(), 4, busy)
    new = cluster.machine("p4d-0").driver
    swap = [(change.action, change.source) for change in cluster.machine("p4d-0").history[2:]]
    assert swap == [("unload", old), ("load", new)]
    assert len(set(labelled(cluster, "revision").values())) == 2
