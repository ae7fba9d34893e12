import json

import urllib3

from efa_stack.cluster import logs, transport


def test_a_node_that_is_down_is_not_taken_for_the_api_server(connect, monkeypatch):
    status = {"message": "dial tcp 10.0.0.7:10250: connect: no route to host"}
    answer = urllib3.HTTPResponse(json.dumps(status).encode(), status=500)
    monkeypatch.setattr(transport.Transport, "_send", lambda *_: answer)

    assert logs.read(connect(), "ml", "worker-0", "main", most_bytes=100) == logs.Unread(
        f"the pod's node, or else the API server, does not answer: HTTP 500 {status['message']}"
    )
