"""What kubectl reaches we reach, or we name the cause. No message holds a token or a password."""

import base64
import concurrent.futures
import json
import os
import ssl
import threading
import traceback

import pytest
import yaml

from efa_stack.cluster import route
from efa_stack.cluster.transport import Transport
from efa_stack.core import errors, kubeconfigs
from tests.unit.cluster import servers

SECRET = "hunter2"
IS_CA = "basicConstraints=critical,CA:TRUE"


@pytest.fixture(scope="module")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    servers.issue(folder, "root", IS_CA)
    servers.issue(folder, "other", IS_CA)
    servers.issue(folder, "cluster", IS_CA, issuer="root")
    servers.issue(folder, "server", f"subjectAltName=IP:127.0.0.1,DNS:{servers.NAME}", issuer="cluster")
    servers.issue(folder, "admin", issuer="root")
    with (folder / "server.crt").open("a") as chain:
        chain.write((folder / "cluster.crt").read_text())
    return folder


@pytest.fixture(scope="module")
def address(certificates):
    with servers.api_server(certificates) as server:
        yield server.server_address


@pytest.fixture(autouse=True)
def no_proxy_variables(monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture
def ask(certificates, address):
    """Send one request by a kubeconfig with these entries. Return the credentials that the server got."""

    def request(cluster=None, user=None, path="/", **replaced):
        usual = {"server": f"https://127.0.0.1:{address[1]}", "certificate-authority": "root.crt"}
        content = {
            "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            "clusters": [{"name": "a", "cluster": usual | (cluster or {})}],
            "users": [{"name": "a", "user": {"token": SECRET} if user is None else user}],
        }
        (certificates / "config").write_text(yaml.safe_dump(content | replaced))
        return Transport("a", str(certificates / "config")).request("GET", path)

    return request


def basic(login):
    return f"Basic {base64.b64encode(login.encode()).decode()}"


def refusal_of(attempt):
    with pytest.raises(errors.Refusal) as refusal:
        attempt()
    assert SECRET not in "".join(traceback.format_exception(refusal.value))
    return str(refusal.value)


@pytest.mark.parametrize("authority", ["root.crt", "cluster.crt"])
def test_a_ca_needs_no_key_identifier_and_need_not_be_a_root(ask, monkeypatch, authority):
    usual = ssl.create_default_context

    def as_in_python_3_13(**options):
        context = usual(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", as_in_python_3_13)
    assert ask({"certificate-authority": authority})["authorization"] == f"Bearer {SECRET}"


@pytest.mark.parametrize("entry", [{"certificate-authority": "other.crt"}, {"tls-server-name": "other.invalid"}])
def test_a_certificate_that_is_not_trusted_is_named_unless_the_check_is_off(ask, entry):
    assert "shows a certificate that is not trusted" in refusal_of(lambda: ask(entry))
    with pytest.warns(match="Unverified HTTPS"):
        ask(entry | {"insecure-skip-tls-verify": True})


def test_a_client_certificate_is_sent(ask):
    answer = ask(user={"client-certificate": "admin.crt", "client-key": "admin.key"})
    assert answer == {"authorization": None, "client": "admin"}


def test_two_threads_can_connect_with_the_same_certificate(certificates, address, monkeypatch):
    authority = base64.b64encode((certificates / "root.crt").read_bytes()).decode()
    cluster = {"server": f"https://127.0.0.1:{address[1]}", "certificate-authority-data": authority}
    content = {
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": cluster}],
        "users": [{"name": "a", "user": {"token": SECRET}}],
    }
    kubeconfig = kubeconfigs.parse(yaml.safe_dump(content), "kubeconfig", "cat config")
    usual, first_loaded, second_loaded = route.Route, threading.Event(), threading.Event()

    def in_the_worst_order(configuration):
        if first_loaded.is_set():
            second_loaded.set()
            first.result()
        else:
            first_loaded.set()
            second_loaded.wait(0.3)
        return usual(configuration)

    monkeypatch.setattr(route, "Route", in_the_worst_order)
    with concurrent.futures.ThreadPoolExecutor() as threads:
        first = threads.submit(Transport, "a", kubeconfig)
        assert first_loaded.wait(10)
        second = Transport("a", kubeconfig)
    for connected in (first.result(), second):
        assert connected.request("GET", "/")["authorization"] == f"Bearer {SECRET}"


def test_the_newline_that_ends_a_tokens_file_is_dropped(ask, certificates):
    (certificates / "token").write_text(f"{SECRET}\n")
    assert ask(user={"tokenFile": "token"})["authorization"] == f"Bearer {SECRET}"


def test_a_login_in_the_servers_url_replaces_the_token_and_is_never_shown(ask, address):
    entry = {"server": f"https://me:{SECRET}%2F@127.0.0.1:{address[1]}"}
    assert ask(entry)["authorization"] == basic(f"me:{SECRET}/")
    assert "in the place of any token" in refusal_of(lambda: ask(entry, path="/forbidden"))
    message = refusal_of(lambda: ask(entry | {"certificate-authority": "other.crt"}))
    assert f"at https://127.0.0.1:{address[1]} " in message


@pytest.mark.parametrize(("scheme", "login"), [("http", basic(f"me:{SECRET}@")), ("socks5", f"me:{SECRET}@")])
def test_the_contexts_proxy_gets_the_name_and_its_login_whatever_no_proxy_says(
    ask, address, monkeypatch, scheme, login
):
    monkeypatch.setenv("NO_PROXY", "*")
    monkeypatch.setattr("time.sleep", lambda _: None)
    with servers.proxy(scheme, address) as proxy:
        place = f"127.0.0.1:{proxy.server_address[1]}"
        entry = {"server": f"https://{servers.NAME}", "proxy-url": f"{scheme}://me:{SECRET}%40@{place}"}
        assert ask(entry)["authorization"] == f"Bearer {SECRET}"
        assert proxy.tunnels == [(servers.NAME, login)]
    assert f"through the proxy {scheme}://{place}, does not answer" in refusal_of(lambda: ask(entry))


def test_the_environments_proxy_is_used(ask, address, monkeypatch):
    with servers.proxy("http", address) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"127.0.0.1:{proxy.server_address[1]}")
        ask({"server": f"https://{servers.NAME}"})
        assert proxy.tunnels == [(servers.NAME, None)]


@pytest.mark.parametrize(
    ("server", "variables"),
    [
        ("https://127.0.0.1:6443", {"HTTPS_PROXY": "proxy"}),
        ("https://[::1]:6443", {"HTTPS_PROXY": "proxy"}),
        ("https://localhost", {"HTTPS_PROXY": "proxy"}),
        (f"https://{servers.NAME}", {"HTTPS_PROXY": "proxy", "NO_PROXY": ".cluster.invalid"}),
        (f"https://{servers.NAME}", {"HTTP_PROXY": "proxy", "ALL_PROXY": "proxy"}),
    ],
)
def test_the_environments_proxy_is_passed_by_where_kubectl_does(monkeypatch, server, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert route.proxy_from_environment(server) is None


PLUGIN = {"apiVersion": "client.authentication.k8s.io/v1", "command": "true"}


@pytest.mark.parametrize(
    ("entries", "cause"),
    [
        ({"user": {"token": f"{SECRET}\nmore"}}, "its token holds a line break"),
        ({"user": {"token": f"{SECRET}\u2026"}}, "its token holds a line break, or another character"),
        ({"users": [{"name": "a", "token": SECRET}]}, "Expected key user in"),
        ({"clusters": [{"name": "a", "server": f"https://me:{SECRET}@host"}]}, "Expected key cluster in"),
        ({"users": 5}, "it is not shaped like a kubeconfig"),
        ({"user": {"exec": PLUGIN | {"args": [SECRET], "env": [{"name": "A"}]}}}, "Expected key value in"),
        ({"cluster": {"server": f"https://me:{SECRET}/x@127.0.0.1"}}, "the server's URL is not valid"),
        ({"cluster": {"server": f"https://me:1#{SECRET}@127.0.0.1"}}, "the server's URL is not valid"),
        ({"cluster": {"proxy-url": f"http://me:{SECRET}?@127.0.0.1"}}, "the proxy's URL is not valid"),
        ({"cluster": {"proxy-url": f"ftp://me:{SECRET}@127.0.0.1"}}, "must start with http://, https:// or socks5://"),
        ({"cluster": {"certificate-authority": "config"}}, "its certificate-authority is not a PEM certificate"),
        ({"user": {"client-certificate": "admin.crt", "client-key": "root.key"}}, "client-key are not a PEM pair"),
    ],
)
def test_a_faulty_entry_is_named_and_not_quoted(ask, entries, cause):
    assert cause in refusal_of(lambda: ask(**entries))


CONTENT = {"users": [{"name": "a", "user": {"token": SECRET}}]}


@pytest.mark.parametrize("content", [yaml.safe_dump(CONTENT), json.dumps(CONTENT), SECRET * 40])
def test_a_kubeconfigs_text_in_the_place_of_its_path_is_not_quoted(monkeypatch, content):
    assert "is not the path of a file" in refusal_of(lambda: Transport("a", content))
    monkeypatch.setenv("KUBECONFIG", content)
    assert "$KUBECONFIG: is not the path of a file" in refusal_of(lambda: Transport("a"))
