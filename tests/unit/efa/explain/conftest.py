import pytest

from efa_stack.cluster.reader import Reader
from tests.unit.efa.explain.scenes import Scene


@pytest.fixture
def scene(monkeypatch):
    """Two p4d nodes and one without EFA, on a cluster that is not ours."""
    made = Scene()
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(made))
    made.node("a")
    made.node("b")
    made.node("plain", {}, kind="m5.large")
    return made
