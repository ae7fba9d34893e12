"""A program that declares the GPUs only when EFA's wave is under way."""

import pytest

from efa_stack.core.rollout import steps
from efa_stack.gpu.settings import KEY
from tests.unit.efa.rollout.stacks import ONE, TWO, rolling
from tests.unit.gpu.rollout.stacks import SideBySide, gpu
from tests.unit.gpu.rollout.world import GOOD, NEXT, GpuWorld


class GpusLate(SideBySide):
    """Until EFA has come to the gate `joins_at`, the run knows nothing of the GPUs."""

    joins_at = unknown = None

    def _take(self, planned, step, result):
        choosers = self._here.convoy.choosers
        if self.joins_at:
            self.unknown = self.unknown or choosers.pop(KEY)
            if planned.request.key == "gpu":
                return False
            if step.key == self.joins_at:
                self.joins_at, choosers[KEY] = None, self.unknown
        return super()._take(planned, step, result)


@pytest.mark.parametrize("gate", [steps.CLOSED, steps.PARKED, steps.OPENED])
def test_it_keeps_to_the_nodes_of_that_wave_and_does_not_choose_them_again(gate):
    stack = GpusLate(GpuWorld(3))
    world = stack.world
    stack.run(efa=rolling(ONE), gpu=gpu(GOOD))
    world.run_job("a-0")

    def free_the_first_node(*step):
        if step == ("gpu", steps.CHOSEN):
            world.end_jobs()

    stack.joins_at, stack.before, world.limit = gate, free_the_first_node, 1
    stack.run(efa=rolling(TWO), gpu=gpu(NEXT))
    assert stack.passed, stack.held
    assert (list(world.images().values()), list(world.versions().values())) == ([ONE, TWO, ONE], [GOOD, NEXT, GOOD])
