import json

import pytest
import urllib3

from efa_stack.cluster import logs, transport


def test_a_node_that_is_down_is_not_taken_for_the_api_server(connect, monkeypatch):
    status = {"message": "dial tcp 10.0.0.7:10250: connect: no route to host"}
    answer = urllib3.HTTPResponse(json.dumps(status).encode(), status=500)
    monkeypatch.setattr(transport.Transport, "_send", lambda *_: answer)

    assert logs.read(connect(), "ml", "worker-0", "main", most_bytes=100) == logs.Unread(
        f"the pod's node, or else the API server, does not answer: HTTP 500 {status['message']}"
    )


@pytest.mark.parametrize(
    ("log", "content"),
    [
        (b"abc\n", logs.Excerpt("abc\n")),
        (b"abc\nd", logs.Excerpt("abc\n", is_cut=True)),
        (b"\xff\xff", logs.Excerpt("\ufffd\ufffd")),
        ("abc\u00e9".encode(), logs.Excerpt("abc\ufffd", is_cut=True)),
    ],
)
def test_a_log_is_cut_only_if_it_has_more_bytes_than_the_limit(connect, monkeypatch, log, content):
    def kubelet(_self, _method, url, *_):
        return urllib3.HTTPResponse(log[: int(url.partition("limitBytes=")[2].partition("&")[0])], status=200)

    monkeypatch.setattr(transport.Transport, "_send", kubelet)

    assert logs.read(connect(), "ml", "worker-0", "main", most_bytes=4) == content
