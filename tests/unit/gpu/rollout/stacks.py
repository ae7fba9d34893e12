"""Pulumi in memory, with each component's writes and waits going on beside the other's."""

from efa_stack import catalog
from efa_stack.cluster.reader import Reader
from efa_stack.core import plan
from efa_stack.core.report import Severity
from efa_stack.preflight import last_state
from efa_stack.preflight.definition import Look
from efa_stack.preflight.last_state import Ref
from tests.unit.gpu.rollout.world import GOOD, GpuMachine, GpuWorld
from tests.unit.preflight.stacks import MemoryStack, Stopped

_ROUNDS = 40
OVERRIDE = "NVreg_GrdmaPciTopoCheckOverride=1"
MIXED = [
    {
        "name": "p6e",
        "instanceTypes": ["p6e-gb200.36xlarge"],
        "driver": {"version": GOOD, "moduleParameters": {"nvidia": [OVERRIDE, "NVreg_RegistryDwords=a=1;b=2"]}},
    },
    {"name": "v100", "instanceTypes": ["p3.2xlarge"], "driver": {"version": GOOD, "kernelModuleType": "auto"}},
    {
        "name": "own",
        "nodeSelector": {"pool": "own"},
        "driver": {"mode": "host"},
        "containerToolkit": {"enabled": False},
    },
]


def gpu(version, limit=1, **settings):
    """With no `limit`, it has no `rollout`."""
    driver = {"version": version} | settings.pop("driver", {})
    return {"driver": driver} | ({"rollout": {"maxUnavailable": limit}} if limit else {}) | settings


class SideBySide(MemoryStack):
    def __init__(self, world):
        super().__init__(world)
        self.before = lambda component, key: None
        """Called before each look of a gate and each write. It kills the run by raising `Stopped`."""

    def run(self, edition=None, **config):
        """Afterwards `passed` tells whether it got to its deletes, and `held` has the last pending report."""
        self.config, self.passed, self.held = config, False, None
        return self.up(config, edition=edition)

    def finish(self, **config):
        """Run until a run changes nothing, and return how many did."""
        for runs in range(20):
            result = self.run(**config)
            assert self.passed, self.held
            if not (result.written or result.deleted):
                return runs
        raise AssertionError("the rollout does not end")

    def status(self, key="gpu"):
        settings = catalog.settings_model(key)(**self.config[key])
        look = Look(detailed=True, edition=self._editions[key])
        return catalog.definition(key).observe(Reader(self.world.api).cached(), settings, look)

    def _update(self, here, result, budget):
        self._here, self._found, self._has_begun = here, {}, False
        self._editions = {planned.request.key: planned.site.edition for planned in result.outcome.plans}
        super()._update(here, result, budget)
        self.passed = True

    def _pass(self, gates, later):
        return later.compute(self._found[id(gates), later.gate])

    def _register(self, urn, step, manifest, owner, result):
        """The first call makes the whole run. The plain order that follows finds nothing left to write."""
        if not self._has_begun:
            self._has_begun = True
            self._interleave(result)
        if not (step.keep and urn in self.state):
            super()._register(urn, step, manifest, owner, result)

    def _interleave(self, result):
        plans = [planned for planned in result.outcome.plans if planned.prepared]
        for planned in plans:
            for step in planned.namespaces:
                self._write(self.cluster_urn, planned, step, result)
        left = [(planned, step) for planned in plans for step in [*planned.objects, *planned.gates]]
        done, idle_rounds = set(), 0
        while left:
            due = [(planned, step) for planned, step in left if {(id(planned), key) for key in step.after} <= done]
            self.world.random.shuffle(due)
            done |= {(id(planned), step.key) for planned, step in due if self._take(planned, step, result)}
            still = [(planned, step) for planned, step in left if (id(planned), step.key) not in done]
            left, idle_rounds = still, idle_rounds + 1 if len(still) == len(left) else 0
            self.world.tick()
            if idle_rounds > _ROUNDS:
                raise Stopped

    def _take(self, planned, step, result):
        self.before(planned.request.key, step.key)
        if isinstance(step, plan.Declared):
            parent = f"{last_state.component_type(planned.request.key)}::{planned.request.name}"
            self._write(parent, planned, step, result)
            return True
        verdict = step.probe()
        if not verdict.pending:
            self._found[id(planned.gates), step.key] = verdict.found
            return True
        self.held = verdict
        if verdict.outlook is Severity.FATAL:
            raise Stopped
        return False

    def _write(self, parent, planned, step, result):
        urn = last_state.child(parent, Ref.of(step.manifest).token(patch=step.patch), step.key)
        manifest = plan.fill(step.manifest, lambda later: self._pass(planned.gates, later))
        self._register(urn, step, manifest, self._here.stack.owner(last_state.name_of(parent)), result)


def live(world=None, edition=None, **config):
    stack = SideBySide(world or GpuWorld())
    stack.run(edition, **config)
    assert stack.passed, stack.held
    return stack, stack.world


def causes(verdict):
    return {problem.cause: problem for problem in verdict.problems}


def mixed_world():
    return GpuWorld(
        1,
        p6e=GpuMachine("b", instance_type="p6e-gb200.36xlarge"),
        v100=GpuMachine("b", instance_type="p3.2xlarge"),
        own=GpuMachine("own", has_own_driver=True),
    )
