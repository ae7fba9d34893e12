import pytest

from tests.unit.efa.rollout.stacks import ONE, OrderedStack, rolling
from tests.unit.efa.rollout.world import SlowWorld


@pytest.fixture
def world():
    return SlowWorld()


@pytest.fixture
def stack(world):
    """A live stack with revisions, whose three nodes run the driver ONE."""
    live = OrderedStack(world)
    live.run(rolling(ONE))
    assert live.passed
    return live
