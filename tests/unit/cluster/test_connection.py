import json
import socket
import sys
import tempfile

import pytest
import yaml

from efa_stack.cluster import credentials, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, kubeconfigs


@pytest.fixture
def kubeconfig(tmp_path):
    """Write a kubeconfig for a loopback port that is ours and takes no connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        def write(user):
            content = {
                "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
                "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{closed.getsockname()[1]}"}}],
                "users": [{"name": "a", "user": user}],
            }
            (tmp_path / "config").write_text(yaml.safe_dump(content))
            return str(tmp_path / "config")

        yield write


def plugin(*command):
    return {"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": command[0], "args": list(command[1:])}}


def test_an_unreachable_server(kubeconfig, monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    with pytest.raises(errors.Refusal, match=r"does not answer: .*refused"):
        Reader.connect("a", kubeconfig({"token": "t"})).nodes()


def test_the_apis_of_a_server_that_is_starting_are_not_believed():
    class Starting:
        context = "a"

        def request(self, _method, path, **_):
            if path != "/apis":
                raise transport.Unavailable(errors.Fault(path, "HTTP 503"))
            return {"groups": [{"versions": [{"groupVersion": "apiregistration.k8s.io/v1"}]}]}

    with pytest.raises(transport.Unavailable):
        Reader(Starting()).find("kmm.sigs.x-k8s.io/v1beta1", "Module")


def test_an_unknown_context(kubeconfig):
    with pytest.raises(errors.Refusal, match=r"context b: cannot be loaded.*\n.*get-contexts"):
        Reader.connect("b", kubeconfig({"token": "t"}))


def test_a_broken_file_is_not_quoted(tmp_path):
    (tmp_path / "config").write_text("users: [{token: hunter2")
    with pytest.raises(errors.Refusal, match="not valid YAML") as refusal:
        Reader.connect("a", str(tmp_path / "config"))
    assert "hunter2" not in str(refusal.value)


def test_a_file_that_cannot_be_read_is_not_blamed_on_a_certificate(tmp_path):
    with pytest.raises(errors.Refusal, match="it cannot be read: Is a directory"):
        Reader.connect("a", str(tmp_path))


def test_a_credential_plugin_that_is_missing(kubeconfig):
    with pytest.raises(errors.Refusal, match=r"credential plugin failed: .*no-such-plugin"):
        Reader.connect("a", kubeconfig(plugin("no-such-plugin")))


def test_a_credential_plugin_that_hangs(kubeconfig, monkeypatch):
    monkeypatch.setattr(credentials, "PLUGIN_SECONDS", 0.1)
    with pytest.raises(errors.Refusal, match="credential plugin gave no answer"):
        Reader.connect("a", kubeconfig(plugin(sys.executable, "-c", "import time; time.sleep(2)")))


def text_with(user):
    document = {
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": "https://cluster.invalid"}}],
        "users": [{"name": "a", "user": user}],
    }
    return kubeconfigs.parse(json.dumps(document), "", "")


@pytest.mark.parametrize("field", ["client-key", "client-certificate", "tokenFile"])
def test_a_credential_in_the_place_of_its_path_is_not_repeated(field):
    with pytest.raises(errors.Refusal, match="is not a file that can be read") as refusal:
        Reader.connect("a", text_with({field: "hunter2"}))
    assert "hunter2" not in str(refusal.value)


def test_a_key_that_is_given_as_data_stays_in_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(errors.Refusal, match="not a PEM pair"):
        Reader.connect("a", text_with({"client-certificate-data": "Y2VydA==", "client-key-data": "a2V5"}))
    assert list(tmp_path.iterdir()) == []
