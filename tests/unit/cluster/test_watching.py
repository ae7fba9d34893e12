import asyncio
import sys
import threading

import pytest

from efa_stack.cluster import credentials, mirror, mirrors, transport, watch
from efa_stack.core import objects, rights
from efa_stack.core.report import Report, Status
from efa_stack.engine import waiting

EFA = {"efa": "true"}
NEVER = 60
"""Only a test that fails waits this long."""


@pytest.fixture
def reader(server, connect):
    server.put("a", EFA)
    server.put("plain")
    return connect()


@pytest.fixture
def changes(reader):
    with reader.watching() as changes:
        assert changes.wait(NEVER)
        yield changes


@pytest.fixture
def mirrored(server, reader, changes):
    """A reader whose mirror of the EFA nodes is listed and watched. The requests for that are forgotten."""
    assert names(reader.cached()) == ["a"]
    server.until_watched()
    server.requests.clear()
    return reader.cached()


def names(reader, **options):
    return [node.name for node in reader.nodes("efa=true", **options)]


def test_without_a_block_nothing_is_watched(server, reader):
    assert names(reader.cached()) == names(reader.cached()) == ["a"]
    assert set(server.verbs) == {"list"}


def test_a_quiet_cluster_costs_no_request_and_wakes_nobody(server, mirrored, changes):
    assert names(mirrored) == ["a"]
    assert (changes.wait(0), server.requests) == (False, [])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        pytest.param(lambda server: server.put("b", EFA), ["a", "b"], id="added"),
        pytest.param(lambda server: server.put("plain", EFA), ["a", "plain"], id="labelled"),
        pytest.param(lambda server: server.put("a"), [], id="unlabelled"),
        pytest.param(lambda server: server.delete("a"), [], id="deleted"),
    ],
)
def test_a_change_wakes_the_wait_and_shows_with_no_request(server, mirrored, changes, change, expected):
    change(server)
    assert changes.wait(NEVER)
    assert (names(mirrored), server.requests) == (expected, [])


def test_a_heartbeat_wakes_nobody(server, mirrored, changes, monkeypatch):
    def beat(time):
        server.put("a", EFA, conditions=[{"type": "Ready", "status": "True", "lastHeartbeatTime": time}])

    beat("10:00")
    assert changes.wait(NEVER)
    beat("10:05")
    # The next request of the watch shows that the event has been taken in.
    monkeypatch.setattr(watch, "RENEW_SECONDS", 0)
    server.end_watches(cleanly=True)
    server.until_watched()
    assert (server.requests[-1].query["resourceVersion"], changes.wait(0)) == ("4", False)


def test_each_read_gets_a_copy(mirrored):
    mirrored.get(objects.NODES, "a")["metadata"]["labels"].clear()
    assert mirrored.get(objects.NODES, "a")["metadata"]["labels"] == EFA


def test_one_object_is_followed_from_absent_to_present(server, reader, changes):
    assert reader.cached().get(objects.NODES, "b") is None
    server.put("b", EFA)
    assert changes.wait(NEVER)
    assert reader.cached().get(objects.NODES, "b")["metadata"]["labels"] == EFA
    assert server.verbs == ["list", "watch"]


def test_a_consistent_read_goes_to_the_server(server, reader, mirrored):
    server.put("b", EFA, silently=True)
    assert (names(mirrored), names(reader)) == (["a"], ["a", "b"])
    assert [request.query.get("resourceVersion") for request in server.requests] == [None]


def test_a_consistent_list_makes_only_its_own_wait_poll(reader, mirrored, changes):
    def other_wait():
        with reader.watching():
            names(reader)

    other = threading.Thread(target=other_wait)
    other.start()
    other.join()
    assert not changes.wait(0)
    names(reader)
    assert changes.wait(NEVER)


def test_a_recheck_finds_what_the_watch_has_missed(server, reader, mirrored):
    server.put("b", EFA, silently=True)
    reader.recheck()
    assert names(mirrored) == ["a", "b"]


def test_a_recheck_of_a_true_mirror_is_one_request(server, reader, mirrored):
    reader.recheck()
    assert (names(mirrored), names(mirrored), server.verbs) == (["a"], ["a"], ["list"])


def test_a_silent_watch_is_current_only_if_the_server_agrees(server, reader, mirrored):
    assert reader.is_current()
    server.put("b", EFA, silently=True)
    assert not reader.is_current()


def test_a_watch_that_has_just_brought_an_event_is_current_with_no_request(server, reader, mirrored, changes):
    server.put("b", EFA)
    assert changes.wait(NEVER)
    assert (reader.is_current(), server.verbs) == (True, [])


def test_a_mirror_is_not_trusted_for_ever(server, mirrored, monkeypatch):
    server.put("b", EFA, silently=True)
    monkeypatch.setattr(mirror, "TRUST_SECONDS", 0)
    assert names(mirrored) == ["a", "b"]


LOSSES = {
    "410 Gone": lambda server: server.send({"type": "ERROR", "object": {"kind": "Status", "code": 410}}),
    "a broken stream": lambda server: server.end_watches(cleanly=False),
    "a server that shuts down": lambda server: server.end_watches(cleanly=True),
    "no JSON": lambda server: server.send(b"<html>"),
    "no event": lambda server: server.send(b"[]"),
}


@pytest.mark.parametrize("lose", LOSSES.values(), ids=LOSSES)
def test_a_mirror_that_has_lost_its_watch_is_listed_and_watched_again(server, mirrored, changes, lose):
    server.put("b", EFA, silently=True)
    lose(server)
    assert changes.wait(NEVER)
    assert names(mirrored) == ["a", "b"]
    server.until(lambda: "watch" in server.verbs)
    assert server.requests[-1].query["resourceVersion"] == "3"


@pytest.mark.parametrize(
    ("code", "error"), [(429, transport.Unavailable), (503, transport.Unavailable), (401, transport.Rejected)]
)
def test_a_list_that_fails_is_neither_empty_nor_the_old_answer(server, mirrored, changes, code, error):
    server.refusals = {"list": code, "watch": code}
    server.end_watches(cleanly=False)
    for _ in range(2):
        assert changes.wait(NEVER)
        with pytest.raises(error):
            names(mirrored)
    server.refusals = {}
    assert names(mirrored) == ["a"]


@pytest.mark.parametrize(("code", "watches"), [(403, 1), (429, 3), (410, 3)])
def test_where_a_watch_is_refused_it_polls(server, reader, changes, code, watches):
    server.refusals = {"watch": code}
    expected = ["a"]
    for name in "bcd":
        assert names(reader.cached()) == expected
        assert have_ended(watch_threads()) and changes.wait(NEVER)
        server.put(name, EFA)
        expected.append(name)
    assert server.verbs.count("watch") == watches


def test_a_right_that_comes_later_is_used(server, reader, changes, monkeypatch):
    server.refusals = {"watch": 403}
    names(reader.cached())
    assert changes.wait(NEVER)
    server.refusals = {}
    monkeypatch.setattr(mirror, "REFUSED_SECONDS", -1)
    assert names(reader.cached()) == ["a"]
    server.until_watched()


def test_the_right_to_get_is_enough_for_one_object_and_not_for_a_list(server, reader, changes):
    server.refusals = {"list": 403, "watch": 403}
    assert reader.cached().get(objects.NODES, "a")["metadata"]["name"] == "a"
    with pytest.raises(transport.Rejected, match="403"):
        names(reader.cached())


def test_a_watch_goes_on_from_its_bookmark_with_new_credentials(server, connect, monkeypatch):
    expired = {"token": "TOKEN", "expirationTimestamp": "2000-01-01T00:00:00Z"}
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": expired}
    script = f"import json, uuid; print(json.dumps({credential}).replace('TOKEN', uuid.uuid4().hex))"
    reader = connect(
        {"exec": {"apiVersion": credential["apiVersion"], "command": sys.executable, "args": ["-c", script]}}
    )
    monkeypatch.setattr(credentials, "_REUSE_SECONDS", 0)
    monkeypatch.setattr(watch, "RENEW_SECONDS", 0)
    monkeypatch.setattr(watch, "GRACE_SECONDS", NEVER)
    with reader.watching():
        names(reader.cached())
        server.until_watched()
        server.send({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "77"}}})
        server.end_watches(cleanly=True)
        server.until_watched()
    first, second = server.requests[-2:]
    assert (first.verb, second.verb, second.query["resourceVersion"]) == ("watch", "watch", "77")
    assert first.token != second.token


def test_one_node_stands_witness_for_many_until_it_goes(server, reader, changes):
    server.put("b", EFA)
    assert names(reader.cached(), most=1) == ["a"]
    server.until_watched()
    assert [request.query["fieldSelector"] for request in server.watches.values()] == ["metadata.name=a"]
    for gone, left in [("a", ["b"]), ("b", [])]:
        server.delete(gone)
        assert changes.wait(NEVER)
        assert names(reader.cached(), most=1) == left
    server.put("c", EFA)
    assert changes.wait(NEVER)
    assert names(reader.cached(), most=1) == ["c"]


def watch_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("watch ")]


def have_ended(threads):
    for thread in threads:
        thread.join(watch.RENEW_SECONDS / 2)
    return not any(thread.is_alive() for thread in threads)


def test_the_watches_end_with_the_last_block(server, reader):
    with reader.watching() as outer:
        with reader.watching():
            names(reader.cached())
        server.until_watched()
        server.requests.clear()
        assert (outer.wait(NEVER), names(reader.cached()), server.requests) == (True, ["a"], [])
        threads = watch_threads()
    assert threads and have_ended(threads)


def test_a_mirror_that_the_looks_no_longer_read_goes(server, mirrored, changes, monkeypatch):
    threads = watch_threads()
    monkeypatch.setattr(mirrors, "UNREAD_SECONDS", 0)
    mirrored.get(objects.NODES, "plain")
    changes.wait(0)
    assert threads and have_ended(threads)


def engine_wait(reader, probe):
    return asyncio.run(waiting.wait(probe, reader, NEVER, lambda line: None, waiting.Clock()))


def test_a_run_that_need_not_wait_opens_no_watch(server, reader):
    outcome = engine_wait(reader, lambda: Report(Status.READY, "done", found=names(reader.cached())))
    assert (outcome.report.found, server.verbs) == (["a"], ["list", "list"])


def test_a_run_does_not_end_on_the_word_of_a_silent_mirror_alone(server, reader, monkeypatch):
    """Its verdict is that no node is left, and the mirror hears that one went but not that another came."""
    monkeypatch.setattr(mirror, "LIVELY_SECONDS", 0)
    seen = []

    def probe():
        seen.append(names(reader.cached()))
        if len(seen) == 2:
            server.until_watched()
            server.put("b", EFA, silently=True)
            server.delete("a")
        if seen[-1] == ["b"] and "b" in server.nodes:
            server.delete("b")
        return Report(Status.PENDING, "nodes are left") if seen[-1] else Report(Status.READY, "done")

    assert not engine_wait(reader, probe).failure
    assert seen[seen.index([]) + 1] == ["b"]


def test_a_mirror_holds_only_what_its_filter_keeps(server, reader, changes):
    def is_efa(raw):
        return raw["metadata"]["labels"] == EFA

    def kept():
        return reader.cached().items(objects.NODES, objects.path_of, only=is_efa)

    assert kept() == ["a"]
    server.put("plain", EFA)
    assert changes.wait(NEVER)
    assert kept() == ["a", "plain"]
    server.put("a")
    assert changes.wait(NEVER)
    assert kept() == ["plain"]


def test_the_rights_to_follow_reach_no_further_than_the_reads():
    needed = [*rights.to(objects.CRDS, "get", name="one"), *rights.to(objects.PODS, "create")]
    assert rights.to_follow(needed) == rights.to(objects.CRDS, "list", "watch", name="one")
