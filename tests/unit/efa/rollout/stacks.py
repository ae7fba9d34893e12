"""Pulumi in memory, with the order and the waits that a wave relies on."""

import dataclasses
import graphlib

from efa_stack.cluster.reader import Reader
from efa_stack.core.report import Severity
from efa_stack.efa.definition import DEFINITION
from efa_stack.efa.settings import EfaSettings
from efa_stack.preflight.definition import Look
from tests.unit.preflight.stacks import MemoryStack, Stopped

ONE, TWO = "example.com/one", "example.com/two"
_PROBES = 25


def driver(repository):
    return {"mode": "prebuilt", "image": repository}


def rolling(repository, limit=1, **settings):
    return {"driver": driver(repository), "rollout": {"maxUnavailable": limit}} | settings


class OrderedStack(MemoryStack):
    def __init__(self, world):
        super().__init__(world)
        self.before = lambda key: None
        """Called before each look of a gate and each write. It kills the run by raising `Stopped`."""

    def run(self, settings, **options):
        """Afterwards `passed` tells whether it got to its deletes, and `held` has the last gate's report."""
        self.settings, self.passed, self.held = settings, False, None
        return self.up({"efa": settings}, **options)

    def finish(self, settings, **options):
        """Run until a run changes nothing, and return how many did."""
        for runs in range(20):
            result = self.run(settings, **options)
            assert self.passed, self.held
            if not (result.written or result.deleted):
                return runs
        raise AssertionError("the rollout does not end")

    def status(self, *, detailed=True):
        reader = Reader(self.world.api).cached()
        return DEFINITION.observe(reader, EfaSettings(**self.settings), Look(detailed=detailed))

    def _update(self, here, result, budget):
        [planned] = result.outcome.plans
        self._gates, self._found = {gate.key: gate for gate in planned.gates}, {}
        first, *steps = planned.objects
        by_key = {step.key: step for step in steps}
        order = graphlib.TopologicalSorter({step.key: step.after for step in [*steps, *planned.gates]}).static_order()
        ordered = dataclasses.replace(planned, objects=[first, *(by_key[key] for key in order if key in by_key)])
        result.outcome = dataclasses.replace(result.outcome, plans=[ordered])
        super()._update(here, result, budget)
        self.passed = True

    def _pass(self, gates, later):
        return later.compute(self._await(later.gate))

    def _await(self, key):
        for _ in range(0 if key in self._found else _PROBES):
            self.before(key)
            self.world.tick()
            self.held = self._gates[key].probe()
            if not self.held.pending:
                self._found[key] = self.held.found
            if not self.held.pending or self.held.outlook is Severity.FATAL:
                break
        if key not in self._found:
            raise Stopped
        return self._found[key]

    def _register(self, urn, step, manifest, owner, result):
        for gate in filter(self._gates.__contains__, step.after):
            self._await(gate)
        if step.keep and urn in self.state:
            return
        self.before(step.key)
        writes = len(result.written)
        super()._register(urn, step, manifest, owner, result)
        if len(result.written) > writes:
            self.world.tick()
