"""Serves the stand-ins' admission webhooks on loopback."""

import base64
import contextlib
import http.server
import json
import ssl
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from sandbox.api import Api, ApiError, Object
from sandbox.standins.webhooks import RefusedError, UnreachableError, Webhook


class AdmissionServer(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(
        self,
        api: Api,
        recording_crashes: Callable[[], contextlib.AbstractContextManager[None]],
        certificate: Path,
        key: Path,
    ) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self._api, self._recording_crashes = api, recording_crashes
        self._certificate = certificate
        self._webhooks: dict[str, Webhook] = {}
        self._registered: set[str] = set()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        threading.Thread(target=self.serve_forever, args=(0.2,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def register(self, webhook: Webhook) -> None:
        if webhook.name in self._registered:
            return
        self._webhooks[webhook.name] = webhook
        rule = {"apiGroups": [webhook.group], "apiVersions": ["*"], "resources": [webhook.plural]}
        entry: Object = {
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
        if webhook.only_with_label:
            entry["objectSelector"] = {"matchExpressions": [{"key": webhook.only_with_label, "operator": "Exists"}]}
        self._api.ensure(
            {
                "apiVersion": "admissionregistration.k8s.io/v1",
                "kind": _kind_of(webhook),
                "metadata": {"name": webhook.name},
                "webhooks": [entry],
            }
        )
        self._registered.add(webhook.name)

    def unregister(self, webhook: Webhook) -> None:
        if webhook.name in self._registered:
            self._api.delete(_kind_of(webhook), webhook.name)
            self._registered.remove(webhook.name)

    def answer(self, name: str, request: Object) -> Object | UnreachableError:
        with self._recording_crashes():
            try:
                changed = self._webhooks[name].review(request)
            except RefusedError as refusal:
                return _denial(403, str(refusal))
            except UnreachableError as error:
                return error
            except ApiError as error:
                return _denial(503, str(error))
            if changed is None:
                return {"allowed": True}
            patch = json.dumps([{"op": "add", "path": f"/{field}", "value": value} for field, value in changed.items()])
            return {"allowed": True, "patchType": "JSONPatch", "patch": base64.b64encode(patch.encode()).decode()}
        return _denial(500, f"the stand-in for {name} crashed")


def _kind_of(webhook: Webhook) -> str:
    return f"{'Mutating' if webhook.mutating else 'Validating'}WebhookConfiguration"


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
        if isinstance(response, UnreachableError):
            # The API server then says "failed calling webhook", as it does when nothing listens.
            self._send(500, "text/plain", str(response))
        else:
            self._send(200, "application/json", json.dumps({**review, "response": {"uid": request["uid"], **response}}))

    def _send(self, code: int, content_type: str, text: str) -> None:
        body = text.encode()
        self.send_response(code)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: Any) -> None:
        """Keeps each request off the terminal."""
