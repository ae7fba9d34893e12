"""Whatever settings, jobs, nodes and kills do in turn, a rollout of both drivers harms no job and can be finished.

The world checks at every moment that no driver or toolkit changes under a job, that no node has the pods of two
revisions, and that no more nodes are closed, by either component, than the limit allows.
"""

import collections
import itertools
import random

from tests.unit.efa.rollout import machinery
from tests.unit.efa.rollout.stacks import ONE, TWO, driver, rolling
from tests.unit.gpu.rollout.stacks import SideBySide, gpu
from tests.unit.gpu.rollout.world import BAD, GOOD, GPU, NEXT, GpuMachine, GpuWorld
from tests.unit.preflight.stacks import Stopped

SEEDS = (3, 4)
STEPS = 12
P4D = "p4d.24xlarge"
POOLS = [
    {"name": "canary", "nodes": ["a-0"], "driver": {"version": NEXT}},
    {"name": "by-type", "instanceTypes": [P4D], "driver": {"moduleParameters": {"nvidia": ["NVreg_X=1"]}}},
    {"name": "by-label", "nodeSelector": {"pool": "b"}, "gdrcopy": {}},
]
KILLS = ["revisions", "3-close", "4-park", "2-move", "1-assign"]


class Machinery:
    def __init__(self, seed):
        self.random, self.tally, self.numbers = random.Random(seed), collections.Counter(), itertools.count(3)
        self.world, self.limit, self.has_peer_memory = GpuWorld(3, seed), 1 + seed % 2, seed % 4 < 2
        self.stack, self.config = SideBySide(self.world), self.settings(ONE, GOOD)
        self.stack.run(1 if seed % 3 == 1 else 3, **self.config | ({"gpu": gpu(GOOD, None)} if seed % 3 else {}))
        self.stack.run(**self.config)
        self.world.limit, self.world.machines["a-1"].cordoned = self.limit, True

    def settings(self, repository, version, pools=()):
        efa = rolling(repository, self.limit) | {"driver": driver(repository) | {"peerMemory": self.has_peer_memory}}
        return {"efa": efa, "gpu": gpu(version, self.limit, pools=pools)}

    def play(self):
        moves = {self.change_settings: 4, self.run: 3, self.start_a_job: 3, self.end_a_job: 2, self.change_a_node: 3}
        machinery.play(self, moves, STEPS)
        return self.tally

    def change_settings(self):
        pools = [pool for pool in POOLS if self.random.random() < 0.3]
        self.config = self.settings(self.random.choice([ONE, TWO]), self.random.choice([GOOD, NEXT, NEXT, BAD]), pools)
        self.run()

    def run(self):
        kill_at = self.random.choice(["efa", "gpu"]), self.random.choice([None] * 5 + KILLS)

        def interfere(component, key):
            if (component, key) == kill_at:
                self.tally["killed with closed nodes"] += bool(self.world.closed())
                raise Stopped
            if key == "3-close" and self.random.random() < 0.5:
                self.start_a_job()

        self.stack.before = interfere
        self.stack.run(**self.config)
        self.tally["passed" if self.stack.passed else "stopped"] += 1
        self.tally["slipped in"] += "reopen" in str(self.world.get("NodeFeatureRule", "nvidia-gpu-rollout-4-park"))
        for job in self.world.gpu_jobs() if self.stack.passed else ():
            assert self.world.machines[job["spec"]["nodeName"]].offers_gpus, "a job has not got its plugin back"

    def start_a_job(self):
        name, machine = self.random.choice(list(self.world.machines.items()))
        offered = [GPU] if machine.offers_gpus and machine.nvidia else []
        offered += [machine.resource] if machine.resource and machine.loaded else []
        if offered and machine.ready:
            self.world.run_job(name, self.random.choice(offered))

    def end_a_job(self):
        self.world.end_jobs(self.random.choice(list(self.world.machines)))

    def change_a_node(self):
        machines = self.world.machines
        name, event = self.random.choice(list(machines)), self.random.choice(["join", "leave", "reboot", "fail"])
        if event == "join" and len(machines) < 5:
            pool, instance_type = self.random.choice("ab"), self.random.choice([P4D, "p5.48xlarge"])
            machines[f"{pool}-{next(self.numbers)}"] = GpuMachine(pool, instance_type=instance_type)
        elif event == "leave" and len(machines) > 2:
            self.world.end_jobs(name)
            del machines[name]
        elif event == "reboot" and name != "a-1":
            # The manager of a pod from before the stack had revisions still uncordons its node after a reboot.
            self.world.reboot(name)
        elif event == "fail":
            self.world.end_jobs(name)
            machines[name].ready = False

    def check_at_rest(self):
        closed = self.world.closed()
        for name, machine in self.world.machines.items():
            assert "driver" in machine.gpu_pods or name in closed or not machine.ready, f"{name} has no driver's pod"
            assert machine.cordoned == (name == "a-1"), f"the admin's cordon of {name} is gone"
        if closed:
            listed = [entry for key in self.config for entry in self.stack.status(key).lists["nodesOutOfService"]]
            assert {entry.partition(":")[0] for entry in listed} == closed

    def check_that_it_ends(self):
        self.stack.before = lambda _component, _key: None
        self.world.end_jobs()
        for machine in self.world.machines.values():
            machine.ready = True
        self.stack.finish(**self.settings(TWO, NEXT))
        assert (set(self.world.images().values()), set(self.world.versions().values())) == ({TWO}, {NEXT})
        assert len(self.world.names("DaemonSet")) == 4
        for verdict in map(self.stack.status, ("efa", "gpu")):
            assert (verdict.status, verdict.fleet.remaining, verdict.fleet.tidying) == ("Ready", [], [])


def test_no_sequence_harms_a_job_or_keeps_a_rollout_from_ending():
    tally = sum((Machinery(seed).play() for seed in SEEDS), collections.Counter())
    assert set(tally) == {"passed", "stopped", "killed with closed nodes", "slipped in"}
