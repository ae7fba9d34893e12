import pytest
import yaml

from efa_stack.cluster import pace, transport
from efa_stack.cluster.reader import Reader
from tests.unit.cluster import watchable


@pytest.fixture
def server():
    with watchable.running() as server:
        yield server


@pytest.fixture
def connect(server, tmp_path, monkeypatch):
    """Return a reader of `server`, which makes no pauses."""
    monkeypatch.setattr(transport, "RETRY_PAUSES", (0,))
    monkeypatch.setattr(pace, "SHORTEST_PERIOD", 0)
    monkeypatch.setattr(pace, "POLL_SECONDS", 0)

    def connect(user=None):
        content = {
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{server.server_port}"}}],
            "users": [{"name": "a", "user": user or {"token": "t"}}],
        }
        (tmp_path / "config").write_text(yaml.safe_dump(content))
        return Reader.connect("a", str(tmp_path / "config"))

    return connect
