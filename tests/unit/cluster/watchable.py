"""An API server on loopback that lists and watches nodes, and fails as a test tells it to."""

import contextlib
import copy
import dataclasses
import http.server
import json
import queue
import threading
import urllib.parse

from tests.unit.cluster.servers import serving

_END, _BREAK = object(), object()


@dataclasses.dataclass(frozen=True)
class Request:
    verb: str
    query: dict
    token: str

    def selects(self, node):
        if node is None:
            return False
        labels = dict(term.split("=") for term in self.query.get("labelSelector", "").split(",") if term)
        name = self.query.get("fieldSelector", "").removeprefix("metadata.name=")
        return labels.items() <= node["metadata"]["labels"].items() and name in ("", node["metadata"]["name"])


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.nodes, self.history, self.requests, self.watches = {}, [], [], {}
        self.refusals = {}
        """The HTTP status for every request with a verb."""
        self.state = threading.Condition()

    def put(self, name, labels=None, *, silently=False, **status):
        metadata = {"name": name, "labels": labels or {}, "resourceVersion": str(len(self.history) + 1)}
        self._change(name, {"metadata": metadata, "status": status}, silently)

    def delete(self, name):
        self._change(name, None, silently=False)

    def _change(self, name, node, silently):
        with self.state:
            change = (len(self.history) + 1, self.nodes.pop(name, None), node)
            self.history.append(change)
            if node:
                self.nodes[name] = node
            for events, request in {} if silently else self.watches.items():
                events.put(_event(request, *change))

    def send(self, event):
        with self.state:
            for events in self.watches:
                events.put(event)

    def end_watches(self, *, cleanly):
        with self.state:
            self.send(_END if cleanly else _BREAK)
            self.watches.clear()

    def until(self, predicate):
        with self.state:
            assert self.state.wait_for(predicate, timeout=60)

    def until_watched(self, count=1):
        self.until(lambda: len(self.watches) >= count)

    @property
    def verbs(self):
        return [request.verb for request in self.requests]


@contextlib.contextmanager
def running():
    with serving(Server()) as server:
        yield server
        server.end_watches(cleanly=True)


def _event(request, version, old, new):
    """As the API server does, it calls an object that leaves the selection deleted."""
    if request.selects(new):
        return {"type": "MODIFIED" if request.selects(old) else "ADDED", "object": new}
    if request.selects(old):
        last = copy.deepcopy(old)
        last["metadata"]["resourceVersion"] = str(version)
        return {"type": "DELETED", "object": last}
    return None


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(OSError):
            super().handle()

    def do_GET(self):
        url = urllib.parse.urlsplit(self.path)
        query, name = dict(urllib.parse.parse_qsl(url.query)), url.path.removeprefix("/api/v1/nodes").strip("/")
        verb = "get" if name else "watch" if "watch" in query else "list"
        request, server, events = Request(verb, query, self.headers["Authorization"]), self.server, queue.SimpleQueue()
        with server.state:
            server.requests.append(request)
            server.state.notify_all()
            if code := server.refusals.get(verb):
                return self._answer(code, {"message": "refused"})
            if verb == "get":
                return self._answer(200 if name in server.nodes else 404, server.nodes.get(name, {}))
            if verb == "list":
                return self._answer(200, self._list(request))
            for change in server.history[int(query["resourceVersion"]) :]:
                events.put(_event(request, *change))
            server.watches[events] = request
        return self._stream(events)

    def _list(self, request):
        nodes = [node for _, node in sorted(self.server.nodes.items()) if request.selects(node)]
        metadata = {"resourceVersion": str(len(self.server.history))}
        if "as=Table" in self.headers["Accept"]:
            rows = [{"cells": [node["metadata"]["name"]]} for node in nodes]
            return {"metadata": metadata, "columnDefinitions": [{"name": "Name"}], "rows": rows}
        if "as=PartialObjectMetadataList" in self.headers["Accept"]:
            nodes = [{"metadata": node["metadata"]} for node in nodes]
        return {"metadata": metadata, "items": nodes}

    def _answer(self, code, content):
        body = json.dumps(content).encode()
        self.send_response_only(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _stream(self, events):
        self.send_response_only(200)
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        while (event := events.get()) not in (_END, _BREAK):
            if event:
                line = (event if isinstance(event, bytes) else json.dumps(event).encode()) + b"\n"
                self.wfile.write(b"%x\r\n%s\r\n" % (len(line), line))
        self.wfile.write(b"0\r\n\r\n" if event is _END else b'40\r\n{"type": "MODI')
        self.close_connection = event is _BREAK
