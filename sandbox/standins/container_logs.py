"""What containers have written, and the kubelets' /containerLogs, from which the API server serves `pods/log`.

It follows getContainerLogs in pkg/kubelet/server/server.go and validateContainerLogStatus in
pkg/kubelet/kubelet_pods.go of Kubernetes.

It honours `previous`, `tailLines` and `limitBytes`, and neither follows a log nor adds timestamps. A node that is not
ready does not answer. A log is empty unless a stand-in or a test has written it.
"""

import contextlib
import http.server
import io
import ssl
import threading
import urllib.parse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sandbox.api import Api, ApiError, Object
from sandbox.standins.objects import dig

_WAITS = {"ErrImagePull": "image can't be pulled", "ImagePullBackOff": "trying and failing to pull image"}


class Logs:
    def __init__(self) -> None:
        self._written: dict[tuple[str, str], bytes] = {}
        self._staged: dict[tuple[str, str, bool], bytes] = {}

    def write(self, pod: Object, container: str, text: str) -> None:
        """For a stand-in. A container that crashes writes the same each time, so its previous run has this too."""
        self._written[pod["metadata"]["uid"], container] = text.encode()

    def stage(self, pod: Object, container: str, content: bytes, *, previous: bool) -> None:
        """For a test. No stand-in writes over it."""
        self._staged[pod["metadata"]["uid"], container, previous] = content

    def read(self, pod: Object, status: Object, *, previous: bool) -> bytes:
        key = pod["metadata"]["uid"], status["name"]
        # While a container waits to start again, both requests mean the run that has ended.
        runs = [previous, not previous] if "waiting" in status["state"] else [previous]
        staged = (self._staged[*key, run] for run in runs if (*key, run) in self._staged)
        return next(staged, self._written.get(key, b""))


class LogServer(http.server.ThreadingHTTPServer):
    """One server answers for every node."""

    request_queue_size = 256

    def __init__(self, api: Api, logs: Logs, certificate: Path, key: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._api, self._logs = api, logs
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, namespace: str, name: str, container: str, query: Mapping[str, str]) -> tuple[int, bytes]:
        """The API server has checked the query, and that the pod has such a container."""
        if not (pod := self._api.get("Pod", name, namespace)):
            return 404, f'pod "{name}" does not exist'.encode()
        statuses = [*dig(pod, "status.initContainerStatuses", []), *dig(pod, "status.containerStatuses", [])]
        status = next((status for status in statuses if status["name"] == container), None)
        previous, subject = query.get("previous") == "true", f'container "{container}" in pod "{name}"'
        if status is None:
            return 400, f"{subject} is not available".encode()
        has_ended_before = bool(dig(status, "lastState.terminated"))
        if previous and not has_ended_before:
            return 400, f"previous terminated {subject} not found".encode()
        if not has_ended_before and (reason := dig(status, "state.waiting.reason")):
            return 400, f"{subject} is waiting to start: {_WAITS.get(reason, reason)}".encode()
        lines = io.BytesIO(self._logs.read(pod, status, previous=previous)).readlines()
        if "tailLines" in query:
            lines = lines[max(len(lines) - int(query["tailLines"]), 0) :]
        # The limit keeps the start of those lines, and can fall within a character.
        return 200, b"".join(lines)[: int(query["limitBytes"]) if "limitBytes" in query else None]


class _Handler(http.server.BaseHTTPRequestHandler):
    disable_nagle_algorithm = True
    server: LogServer

    def handle(self) -> None:
        with contextlib.suppress(OSError, ApiError):  # The API server was killed.
            super().handle()

    def do_GET(self) -> None:
        url = urllib.parse.urlsplit(self.path)
        match url.path.split("/"):
            case ["", "containerLogs", namespace, pod, container]:
                code, body = self.server.answer(namespace, pod, container, dict(urllib.parse.parse_qsl(url.query)))
            case _:
                code, body = 404, b"404 page not found"
        self.send_response(code)
        self.send_header("Content-Type", "text/plain")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps each request off the terminal."""
