import pytest

from efa_stack.cluster.reader import Reader
from tests.unit.efa.explain.scenes import Scene


@pytest.fixture
def set_scene(monkeypatch):
    """Make a scene the cluster that commands connect to."""

    def connected(made):
        monkeypatch.setattr(Reader, "connect", lambda *_: Reader(made))
        return made

    return connected


@pytest.fixture
def scene(set_scene):
    """Two p4d nodes and one without EFA, on a cluster that is not ours."""
    made = set_scene(Scene())
    made.node("a")
    made.node("b")
    made.node("plain", {}, kind="m5.large")
    return made
