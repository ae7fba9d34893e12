import pytest

from tests.unit.preflight.stacks import MemoryStack
from tests.unit.preflight.world import World


@pytest.fixture
def world():
    return World()


@pytest.fixture(params=["current", "released"])
def stack(request, world):
    """A live stack with EFA in mode host, as today's code leaves it and as format 1 did."""
    live = MemoryStack(world)
    live.up()
    if request.param == "released":
        live.as_released()
    return live
