"""Whatever settings, jobs, nodes and kills do in turn, a rollout harms no job, keeps its limit, and can be finished.

The world checks at every moment that no driver or resource name changes under a job, that no node moves unparked, and
that no more nodes are closed than the limit allows.
"""

import collections
import itertools
import random

import pytest

from tests.unit.efa.rollout import machinery
from tests.unit.efa.rollout.stacks import ONE, TWO, OrderedStack, driver, rolling
from tests.unit.efa.rollout.world import ABSENT, BAD, SlowMachine, SlowWorld
from tests.unit.preflight.stacks import Stopped
from tests.unit.preflight.world import KERNELS

SEEDS = range(12)
STEPS = 20
P5 = "p5.48xlarge"
POOLS = [
    {"name": "canary", "nodes": ["a-0"], "driver": {"image": TWO}},
    {"name": "broken", "nodes": ["a-1"], "driver": {"image": BAD}},
    {"name": "by-type", "instanceTypes": [P5], "driver": {"image": "example.com/three"}},
    {"name": "by-label", "nodeSelector": {"pool": "b"}, "devicePlugin": {"flavor": "ibm"}},
]


class Machinery:
    def __init__(self, seed, tally):
        self.random, self.tally, self.numbers = random.Random(seed), tally, itertools.count(3)
        self.world, self.limit = SlowWorld(3, seed), 1 + seed % 2
        self.stack, self.settings = OrderedStack(self.world), rolling(ONE, self.limit)
        self.stack.run({"driver": driver(ONE)} if seed % 3 else self.settings, edition=1 if seed % 3 == 1 else 2)
        if seed % 3 == 1:
            self.stack.as_released()
        self.world.limit = self.limit

    def play(self):
        moves = {self.change_settings: 4, self.run: 5, self.start_a_job: 3, self.end_a_job: 2, self.change_a_node: 3}
        machinery.play(self, moves, STEPS)

    def change_settings(self):
        pools = [pool for pool in POOLS if self.random.random() < (0.1 if pool["name"] == "broken" else 0.35)]
        repository = self.random.choice([ONE, ONE, TWO, TWO, BAD, ABSENT])
        self.settings = rolling(repository, self.limit, pools=pools)
        self.run()

    def run(self):
        kill_at = self.random.choice([None] * 6 + ["plugin", "3-close", "4-park", "2-move", "1-assign"])

        def interfere(key):
            if key == kill_at:
                self.tally["killed with closed nodes"] += bool(self.world.closed())
                raise Stopped
            if key == "3-close" or self.random.random() < 0.02:
                self.start_a_job()
            elif key.startswith("wave-") and self.random.random() < 0.04:
                self.change_a_node()

        self.stack.before = interfere
        self.stack.run(self.settings)
        self.tally["passed" if self.stack.passed else "stopped"] += 1
        self.tally["slipped in"] += "reopen" in str(self.world.get("NodeFeatureRule", "aws-efa-rollout-4-park"))
        if self.stack.passed:
            self.world.reconcile()
            for job in self.world.jobs():
                assert self.world.machines[job["spec"]["nodeName"]].resource, "a job has not got its plugin back"

    def start_a_job(self):
        machines = self.world.machines
        if offering := [name for name, machine in machines.items() if machine.resource and machine.loaded]:
            name = self.random.choice(offering)
            if machines[name].ready:
                self.world.run_job(name)

    def end_a_job(self):
        self.world.end_jobs(self.random.choice(list(self.world.machines)))

    def change_a_node(self):
        machines = self.world.machines
        name, event = self.random.choice(list(machines)), self.random.choice(["join", "leave", "reboot", "fail"])
        if event == "join" and len(machines) < 6:
            pool = self.random.choice("ab")
            instance_type = self.random.choice(["p4d.24xlarge", P5])
            machines[f"{pool}-{next(self.numbers)}"] = SlowMachine(pool, instance_type=instance_type)
        elif event == "leave" and len(machines) > 2:
            self.world.end_jobs(name)
            del machines[name]
        elif event == "reboot":
            self.world.reboot(name, self.random.choice(KERNELS))
        elif event == "fail":
            self.world.end_jobs(name)
            machines[name].ready = False

    def check_at_rest(self):
        closed = self.world.closed()
        for name, machine in self.world.machines.items():
            wanted = self.world.get("NodeModulesConfig", name)["spec"]["modules"]
            assert wanted or name in closed, f"{name} has no driver to load"
            assert machine.resource or not machine.loaded or name in closed or not machine.ready, (
                f"{name} has no plugin"
            )
        if closed:
            named = {entry.partition(":")[0] for entry in self.stack.status().lists["nodesOutOfService"]}
            assert named == closed

    def check_that_it_ends(self):
        self.stack.before = lambda _key: None
        self.world.end_jobs()
        for machine in self.world.machines.values():
            machine.ready = True
        self.stack.finish(rolling(TWO, self.limit))
        assert set(self.world.images().values()) == {TWO}
        assert [len(self.world.names(kind)) for kind in ("Module", "DaemonSet")] == [1, 1]
        verdict = self.stack.status()
        assert (verdict.status, verdict.fleet.remaining, verdict.fleet.tidying) == ("Ready", [], [])


@pytest.mark.parametrize("seed", SEEDS)
def test_no_sequence_harms_a_job_or_keeps_a_rollout_from_ending(seed):
    Machinery(seed, collections.Counter()).play()


def test_the_sequences_reach_every_kind_of_end():
    tally = collections.Counter()
    for seed in SEEDS[:3]:
        Machinery(seed, tally).play()
    assert set(+tally) == {"passed", "stopped", "killed with closed nodes", "slipped in"}
