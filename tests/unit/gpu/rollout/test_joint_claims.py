"""Waves of both drivers on nodes that offer EFA through DRA."""

import pytest

from efa_stack.core.rollout import steps
from tests.unit.efa.rollout.stacks import ONE, TWO, rolling
from tests.unit.efa.rollout.test_dra_waves import DraWorld
from tests.unit.gpu.rollout.stacks import gpu, live
from tests.unit.gpu.rollout.world import GOOD, NEXT, GpuWorld


class JointWorld(DraWorld, GpuWorld):
    pass


def both(repository, version):
    return {"efa": rolling(repository, devicePlugin={"flavor": "dra"}), "gpu": gpu(version)}


@pytest.mark.parametrize("component", ["efa", "gpu"])
def test_a_claim_that_slips_into_a_joint_wave_keeps_both_drivers(component):
    stack, world = live(JointWorld(), **both(ONE, GOOD))

    def slip_in(*step):
        if step == (component, steps.CLOSED) and not world.claimed:
            world.claim("a-0")

    stack.before = slip_in
    stack.finish(**both(TWO, NEXT))
    assert world.images() == {"a-0": ONE, "a-1": TWO, "a-2": TWO}
    assert world.versions() == {"a-0": GOOD, "a-1": NEXT, "a-2": NEXT}
    assert (stack.status("efa").ready_nodes, stack.status("gpu").ready_nodes) == (3, 3)
