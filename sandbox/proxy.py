"""A TLS proxy in front of the sandbox's API server. It records requests and injects faults."""

import collections
import contextlib
import dataclasses
import http.client
import http.server
import json
import socket
import ssl
import threading
import urllib.parse
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

import yaml

from sandbox.cluster import Sandbox

HOP_BY_HOP = {"connection", "content-length", "transfer-encoding"}
# What the API server puts in a Status; clients go by the reason as well as the code.
REASONS = {
    401: "Unauthorized",
    403: "Forbidden",
    404: "NotFound",
    410: "Expired",
    429: "TooManyRequests",
    500: "InternalError",
    503: "ServiceUnavailable",
}


@dataclasses.dataclass(frozen=True)
class Request:
    method: str
    path: str  # With the query.
    user_agent: str

    @property
    def is_watch(self) -> bool:
        return "watch=true" in self.path


@dataclasses.dataclass
class Fault:
    when: Callable[[Request], bool]
    times: int | None  # None: until `Proxy.heal`.
    status: int | None  # None: never answer.
    retry_after: int | None = None
    hits: int = 0
    released: threading.Event | None = None  # If given, the request goes on once this is set.


class Proxy:
    """Serves with the API server's own certificate, so `cluster.ca_file` is valid for `url` too.

    It has to speak TLS: Go clients send no credentials to a plain HTTP address.
    """

    def __init__(self, cluster: Sandbox) -> None:
        self.requests: list[Request] = []
        self._faults: list[Fault] = []
        self._lock = threading.Lock()
        self._server = _Server(cluster, self._admit)
        self.url = f"https://127.0.0.1:{self._server.server_port}"

    @property
    def bytes_moved(self) -> collections.Counter[str]:
        """By user agent: the requests and the answers so far, with their headers, as compressed, and without TLS."""
        with self._server.counting:
            return self._server.bytes_moved.copy()

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, kwargs={"poll_interval": 0.1}, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.stop()

    def fail(
        self, when: Callable[[Request], bool], status: int, *, times: int | None = 1, retry_after: int | None = None
    ) -> Fault:
        """Answers the next `times` matching requests with `status`. They never reach the API server."""
        return self._inject(Fault(when, times, status, retry_after))

    def hang(self, when: Callable[[Request], bool], *, times: int | None = 1) -> Fault:
        """Leaves the next `times` matching requests without an answer."""
        return self._inject(Fault(when, times, status=None))

    def hold(self, when: Callable[[Request], bool]) -> Fault:
        """Keeps the matching requests from the API server until the fault's `released` is set."""
        return self._inject(Fault(when, None, status=None, released=threading.Event()))

    def cut_watches(self, when: Callable[[Request], bool]) -> None:
        """Breaks the matching watches that are open, as a load balancer does when it restarts."""
        for upstream, request in self._server.watches.copy().items():
            if when(request):
                with contextlib.suppress(OSError):
                    upstream.shutdown(socket.SHUT_RDWR)

    def heal(self) -> None:
        """Drops every fault. A request that hangs already stays that way."""
        with self._lock:
            self._faults.clear()

    def _inject(self, fault: Fault) -> Fault:
        with self._lock:
            self._faults.append(fault)
        return fault

    def _admit(self, request: Request) -> Fault | None:
        with self._lock:
            self.requests.append(request)
            for fault in self._faults:
                if fault.hits != fault.times and fault.when(request):
                    fault.hits += 1
                    return fault
        return None


def write_kubeconfig(
    path: Path,
    cluster: Sandbox,
    *,
    server: str | None = None,
    token: str | None = None,
    exec_plugin: Sequence[str] = (),
    context: str = "sandbox",
) -> Path:
    """Writes another way into `cluster`. The defaults are its own URL and its administrator's token."""
    user: dict[str, Any] = {"token": token or cluster.token}
    if exec_plugin:
        plugin = {"command": exec_plugin[0], "args": list(exec_plugin[1:]), "interactiveMode": "Never"}
        user = {"exec": {"apiVersion": "client.authentication.k8s.io/v1", **plugin}}
    address = {"server": server or cluster.url, "certificate-authority": str(cluster.ca_file)}
    # All three entries take the context's name, so that files for different contexts can be merged.
    kubeconfig = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": context,
        "contexts": [{"name": context, "context": {"cluster": context, "user": context}}],
        "clusters": [{"name": context, "cluster": address}],
        "users": [{"name": context, "user": user}],
    }
    path.write_text(yaml.safe_dump(kubeconfig))
    return path


class _Server(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, cluster: Sandbox, admit: Callable[[Request], Fault | None]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.admit = admit
        self.upstream_address = urllib.parse.urlsplit(cluster.url).netloc
        self.upstream_tls = ssl.create_default_context(cafile=cluster.ca_file)
        self.sockets: list[socket.socket] = []
        self.watches: dict[socket.socket, Request] = {}
        self.bytes_moved = collections.Counter[str]()
        self.counting = threading.Lock()
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(cluster.ca_file, cluster.ca_file.with_suffix(".key"))
        # A handshake in `accept` would let one slow client hold up the others.
        self.socket = tls.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)

    def stop(self) -> None:
        self.shutdown()
        # Ends the threads that sit in a watch or a hang.
        for connection in self.sockets:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()


class _Upstream(http.client.HTTPConnection):
    """Wraps its socket before it connects, unlike `HTTPSConnection`.

    An API server that restarts can reset a connection between those two steps, and `ssl` then leaves the socket
    unclosed (CPython 3.11.7, `SSLSocket._create`).
    """

    def __init__(self, address: str, tls: ssl.SSLContext) -> None:
        super().__init__(address)
        self._tls = tls

    def connect(self) -> None:
        self.sock = self._tls.wrap_socket(socket.socket(), server_hostname=self.host)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sock.connect((self.host, self.port))


class _Handler(http.server.BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.sockets.append(self.connection)
        self._upstream = _Upstream(self.server.upstream_address, self.server.upstream_tls)
        # When either side goes away, the other sees a closed connection, as it would without a proxy.
        with contextlib.closing(self._upstream), contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def _serve(self) -> None:
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self._request = Request(self.command, self.path, self.headers.get("User-Agent", ""))
        self._count(len(self.requestline) + len(str(self.headers)) + len(body))
        fault = self.server.admit(self._request)
        if fault is None:
            self._forward(body)
        elif fault.released:
            fault.released.wait()
            self._forward(body)
        elif fault.status is None:
            self._hang()
        else:
            self._refuse(fault.status, fault.retry_after)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _forward(self, body: bytes) -> None:
        headers = {name: value for name, value in self.headers.items() if name.lower() not in HOP_BY_HOP}
        self._upstream.request(self.command, self.path, body or None, headers)
        self.server.sockets.append(self._upstream.sock)
        if self._request.is_watch:
            self.server.watches[self._upstream.sock] = self._request
        else:
            self.server.watches.pop(self._upstream.sock, None)
        with self._upstream.getresponse() as response:
            self._count(len(str(response.headers)))
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in HOP_BY_HOP:
                    self.send_header(name, value)
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            # Piece by piece, because a watch has no end.
            while piece := response.read1(1 << 16):
                self._count(len(piece))
                self.wfile.write(b"%x\r\n%s\r\n" % (len(piece), piece))
            self.wfile.write(b"0\r\n\r\n")

    def _count(self, size: int) -> None:
        with self.server.counting:
            self.server.bytes_moved[self._request.user_agent] += size

    def _hang(self) -> None:
        # Returns when the client gives up.
        self.rfile.read()
        self.close_connection = True

    def _refuse(self, code: int, retry_after: int | None) -> None:
        status = {
            "apiVersion": "v1",
            "kind": "Status",
            "status": "Failure",
            "code": code,
            "reason": REASONS.get(code, ""),
            "message": f"{http.HTTPStatus(code).phrase} (injected by the sandbox)",
        }
        body = json.dumps(status).encode()
        self.send_response_only(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        if retry_after is not None:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()
        self.wfile.write(body)
