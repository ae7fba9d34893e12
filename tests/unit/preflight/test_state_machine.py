"""Whatever people, stacks, jobs and nodes do in turn, no plan breaks a job or deletes what it did not make."""

import collections
import contextlib
import random
import re

import pytest

from efa_stack.core import errors
from tests.unit.preflight.api import key_of
from tests.unit.preflight.stacks import PREBUILT, MemoryStack
from tests.unit.preflight.world import KERNELS, Machine, World, new

SEEDS = range(40)
STEPS = 40
CHANGES = {
    "enabled": [False, True, True],
    "driver": [{}, PREBUILT, PREBUILT | {"installerVersion": "1.50.0"}, PREBUILT | {"peerMemory": True}],
    "devicePlugin": [{}, {"flavor": "ibm"}, {"serviceAccount": "plugin"}, {"image": "example.com/efa-plugin:2"}],
    "nodeSelector": [{}, {}, {"pool": "a"}, {"pool": "b"}, {"pool": "typo"}],
    "tolerations": [[{"operator": "Exists"}], []],
    "namespace": ["efa-system", "efa-system", "efa-system", "network"],
}


class Machinery:
    """Each public method is one move. A move that does not apply to the present state does nothing."""

    def __init__(self, seed, tally):
        self.random, self.tally = random.Random(seed), tally
        self.world, self.driver_of_jobs = World(), {}
        first = MemoryStack(self.world)
        # One more stack on the same backend, and one of the same name on another.
        self.stacks = [first, MemoryStack(self.world, "other", first.backend), MemoryStack(self.world)]
        self.settings = {stack: {"driver": self.random.choice([{}, PREBUILT])} for stack in self.stacks}
        first.up({"efa": self.settings[first]})
        if seed % 3 == 0:
            first.as_released()

    def play(self):
        moves = {
            self.change_config: 8,
            self.run: 4,
            self.drop_the_key: 1,
            self.rename_the_stack: 1,
            self.move_the_component: 1,
            self.start_a_job: 4,
            self.end_a_job: 2,
            self.delete_by_hand: 2,
            self.strip_a_mark: 1,
            self.make_anew: 1,
            self.edit_a_record: 1,
            self.keep_something_in_our_namespace: 1,
            self.change_a_node: 2,
        }
        for move in self.random.choices(list(moves), list(moves.values()), k=STEPS):
            move()
            self.world.reconcile()

    def change_config(self):
        stack, key = self._stack(), self.random.choice(list(CHANGES))
        before = self.settings[stack]
        self.settings[stack] = before | {key: self.random.choice(CHANGES[key])}
        if not self._up(stack, {"efa": self.settings[stack]}):
            self.settings[stack] = before

    def run(self):
        stack = self._stack()
        self._up(stack, {"efa": self.settings[stack]})

    def drop_the_key(self):
        self._up(self._stack(), {})

    def rename_the_stack(self):
        self._stack().name = f"renamed-{self.random.random()}"

    def move_the_component(self):
        self._stack().parent = self.random.choice(["", "example:index:Platform$"])

    def start_a_job(self):
        if offering := [name for name, machine in self.world.machines.items() if machine.resource]:
            namespace = self.random.choice(["jobs", "efa-system"])
            if self.world.get("Namespace", namespace):
                node = self.random.choice(offering)
                self.world.run_job(node, namespace=namespace)
                self.driver_of_jobs[node] = self.world.machines[node].driver

    def end_a_job(self):
        for job in self.world.jobs()[:2]:
            self.world.delete(key_of(job))

    def delete_by_hand(self):
        objects = self._declared()
        for obj in objects if self.random.random() < 0.3 else self._some(objects):
            self.world.delete(key_of(obj))

    def strip_a_mark(self):
        for obj in self._some(self._declared()):
            obj["metadata"]["annotations"].pop("efa-stack/owner", None)

    def make_anew(self):
        """Not the record: an unmarked ConfigMap of its name counts as an edited one."""
        for obj in self._some([obj for obj in self._declared() if obj["metadata"]["name"] != "efa-stack-efa"]):
            self.world.delete(key_of(obj))
            self.world.write(obj | {"metadata": obj["metadata"] | {"annotations": {}, "labels": {}}})

    def edit_a_record(self):
        for obj in self._some([obj for obj in self._declared() if "settings" in obj.get("data", {})]):
            obj["data"][self.random.choice([*obj["data"], "later"])] = self.random.choice(["", "{", '{"name": "x"}'])

    def keep_something_in_our_namespace(self):
        if self.world.get("Namespace", "efa-system"):
            self.world.write(new(self.random.choice(["Secret", "Role"]), "theirs", "efa-system"))

    def change_a_node(self):
        name = self.random.choice(["a-0", "a-1", "b-0", "b-1"])
        for job in self.world.jobs():
            if job["spec"]["nodeName"] == name:
                self.world.delete(key_of(job))
        self.world.machines.pop(name, None)
        if self.random.random() < 0.8 or not self.world.machines:
            taints = self.random.choice([[], [{"key": "dedicated", "effect": "NoExecute"}]])
            self.world.machines[name] = Machine(name[0], self.random.choice(KERNELS), taints)

    def _stack(self):
        return self.random.choices(self.stacks, [5, 1, 1])[0]

    def _declared(self):
        return [self.world.api.objects[key] for key, writer in sorted(self.world.writers.items()) if writer]

    def _some(self, objects):
        return self.random.sample(objects, min(len(objects), 1))

    def _up(self, stack, config):
        """Run, and sometimes approve what was refused. Return whether a run went ahead."""
        options = {"refresh": self.random.random() < 0.4, "stop_after": self.random.choice([None] * 8 + [0, 1, 2, 4])}
        before = self.world.under_jobs()
        try:
            result = stack.up(config, **options)
        except errors.Refusal as refusal:
            approval = re.findall(r"allowReload (reload-\w+)", str(refusal))
            self.tally["refused for jobs" if approval else "refused"] += 1
            if not (approval and config and self.random.random() < 0.4):
                return False
            driver = config["efa"]["driver"] | {"allowReload": approval[0]}
            with contextlib.suppress(errors.Refusal):
                self._check(stack, stack.up({"efa": config["efa"] | {"driver": driver}}, **options))
                self.tally["approved"] += 1
                # What was approved may be left half done, for a later run to finish. The jobs are forfeit.
                for job in self.world.jobs():
                    self.world.delete(key_of(job))
                return True
            return False
        self._check(stack, result)
        for node, (driver, resource) in before.items():
            machine = self.world.machines[node]
            held = {*(name for job in self.world.jobs() if job["spec"]["nodeName"] == node for name in _limits(job))}
            # A run may put back what a hand edit took away.
            assert machine.driver in (driver, self.driver_of_jobs[node]), f"the driver of {node} changed under a job"
            assert machine.resource == resource or machine.resource in held, f"{node} offers {machine.resource}"
        return True

    def _check(self, stack, result):
        assert [key for key, writer in result.deleted if writer is not stack] == []
        for key, writer in result.written:
            # A state on another backend may have had our names, and so look like one that was lost.
            assert writer in ("new", stack) or (writer and writer.backend is not stack.backend), key
        self.tally["deleted"] += bool(result.deleted)
        self.tally["left"] += bool(result.outcome.deletes.left)
        self.tally["taken over"] += any(writer not in ("new", stack) for _, writer in result.written)


def _limits(job):
    return job["spec"]["containers"][0]["resources"]["limits"]


@pytest.mark.parametrize("seed", SEEDS)
def test_no_sequence_breaks_a_job_or_deletes_what_is_not_ours(seed):
    Machinery(seed, collections.Counter()).play()


def test_the_sequences_reach_every_kind_of_decision():
    tally = collections.Counter()
    for seed in SEEDS[:12]:
        Machinery(seed, tally).play()
    assert set(+tally) == {"refused", "refused for jobs", "approved", "deleted", "left", "taken over"}
