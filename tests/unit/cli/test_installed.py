"""What `efa-stack status` makes of the records."""

import pytest

from efa_stack.cli import installed
from efa_stack.cluster.reader import Reader
from tests.unit.preflight.stacks import MemoryStack
from tests.unit.preflight.world import World


@pytest.fixture
def stack():
    live = MemoryStack(World())
    live.up()
    return live


def verdict(stack):
    [efa] = installed.diagnose(Reader(stack.world.api))
    return efa.report.status, [problem.cause for problem in efa.report.problems]


def test_settings_that_never_applied_are_not_green(stack):
    config = {"efa": {"imagePullSecrets": ["login"]}}
    stack.up(config, stop_after=2)
    assert verdict(stack) == ("Pending", ["NotApplied"])
    stack.up(config)
    assert verdict(stack) == ("Ready", [])


def test_a_record_that_cannot_be_read_is_not_green(stack):
    stack.world.get("ConfigMap", "efa-stack-efa", "efa-system")["data"]["settings"] = "{oops"
    assert verdict(stack) == ("Pending", ["RecordUnreadable"])
