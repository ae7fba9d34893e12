"""Serves the stand-ins' admission webhooks on loopback."""

import base64
import contextlib
import http.server
import json
import ssl
import threading
from pathlib import Path
from typing import Any

from sandbox.api import ApiError, Object
from sandbox.standins.base import RefusedError, Webhook
from sandbox.standins.world import World


class AdmissionServer(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, world: World, certificate: Path, key: Path) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._world = world
        self._certificate = certificate
        self._webhooks: dict[str, Webhook] = {}
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.2,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def register(self, webhook: Webhook) -> None:
        self._webhooks[webhook.name] = webhook
        rule = {"apiGroups": [webhook.group], "apiVersions": ["*"], "resources": [webhook.plural]}
        entry = {
            "name": webhook.name,
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "timeoutSeconds": 30,
            "rules": [{**rule, "operations": webhook.operations}],
            "clientConfig": {
                "url": f"https://127.0.0.1:{self.server_port}/{webhook.name}",
                "caBundle": base64.b64encode(self._certificate.read_bytes()).decode(),
            },
        }
        self._world.api.create(
            {
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": f"{'Mutating' if webhook.mutating else 'Validating'}WebhookConfiguration",
                "metadata": {"name": webhook.name},
                "webhooks": [entry],
            }
        )

    def answer(self, name: str, request: Object) -> Object:
        with self._world.recording_crashes():
            try:
                changed = self._webhooks[name].review(request)
            except RefusedError as refusal:
                return _denial(403, str(refusal))
            except ApiError as error:
                return _denial(503, str(error))
            if changed is None:
                return {"allowed": True}
            patch = json.dumps([{"op": "add", "path": f"/{field}", "value": value} for field, value in changed.items()])
            return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}
        return _denial(500, f"the stand-in for {name} crashed")


def _denial(code: int, message: str) -> Object:
    return {"allowed": False, "status": {"code": code, "message": message}}


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: AdmissionServer

    def handle(self) -> None:
        # The API server's connections end abruptly whenever it is killed.
        with contextlib.suppress(OSError):
            super().handle()

    def do_POST(self) -> None:
        review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        request = review.pop("request")
        response = self.server.answer(self.path.partition("?")[0].strip("/"), request)
        body = json.dumps({**review, "response": {"uid": request["uid"], **response}}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps each request off the terminal."""
