"""HTTP to the API server. Every request has a timeout, and every failure becomes a refusal here."""

import contextlib
import json
import re
import ssl
import time
import urllib.parse
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import pydantic_core
import urllib3

from efa_stack.core import errors, kubeconfigs, text

CONNECT_SECONDS = 5
ANSWER_SECONDS = 10
LIST_SECONDS = 30
# Short, because a run must refuse an unreachable cluster within seconds. A wait outlasts longer outages by itself.
RETRY_PAUSES = (0.2, 0.5, 1.0)
MAX_RETRY_AFTER = 5


class Unavailable(errors.Refusal):
    """The server could not answer, and may later."""

    def __init__(self, fault: errors.Fault, reason: str = "") -> None:
        super().__init__(fault)
        self.reason = reason
        """What went wrong, for a caller who knows that the API server may only have passed the request on."""


class Rejected(errors.Refusal):
    """The server answered with a client error."""

    def __init__(self, status: int, fault: errors.Fault) -> None:
        super().__init__(fault)
        self.status = status


def may_pass(refusal: errors.Refusal) -> bool:
    """Tell whether a wait should outlast a failed read. A starting server forbids all until it has its roles."""
    return isinstance(refusal, Unavailable) or (isinstance(refusal, Rejected) and refusal.status == 403)


class Stream:
    """An answer that comes as one JSON value a line."""

    def __init__(self, response: urllib3.BaseHTTPResponse, unavailable: Callable[[str], Unavailable]) -> None:
        self._response, self._unavailable = response, unavailable

    def __iter__(self) -> Iterator[Any]:
        try:
            yield from map(json.loads, self._response)
        except (urllib3.exceptions.HTTPError, ValueError) as error:
            raise self._unavailable(_reason(error)) from error

    def interrupt(self) -> None:
        """End the read that another thread is in. urllib3 raises if the answer has ended by itself."""
        with contextlib.suppress(OSError, RuntimeError, ValueError):
            self._response.shutdown()

    def close(self) -> None:
        self._response.close()


class Transport:
    def __init__(self, context: str, kubeconfig: kubeconfigs.Kubeconfig = None) -> None:
        # Imported here, so that a run can have its provider start during the fifth of a second that this takes.
        from efa_stack.cluster import credentials

        self.context = context
        self.kubeconfig = kubeconfig
        self._credentials = credentials.Credentials(context, kubeconfig)
        self._route = self._credentials.route

    def request(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, str] | None = None,
        body: object = None,
        accept: str = "application/json",
        seconds: float = ANSWER_SECONDS,
    ) -> Any:
        """Return the parsed answer."""
        return self._parse(self._answer(method, path, query, body, accept, seconds))

    def text(self, path: str, query: Mapping[str, str]) -> str:
        """Bytes that are not UTF-8 come as lone surrogates, so that the answer's length can still be told."""
        return self._answer("GET", path, query, None, "*/*", ANSWER_SECONDS).data.decode(errors="surrogateescape")

    def _answer(
        self, method: str, path: str, query: Mapping[str, str] | None, body: object, accept: str, seconds: float
    ) -> urllib3.BaseHTTPResponse:
        url = self._route.server + path + (f"?{urllib.parse.urlencode(query)}" if query else "")
        # Not urllib3.Retry, which counts a refused connection and a slow one together, and renews no token.
        pauses = iter(RETRY_PAUSES)
        while True:
            asked = 0.0
            try:
                response = self._send(method, url, body, accept, seconds)
            except urllib3.exceptions.HTTPError as error:
                if error.args and isinstance(error.args[0], ssl.SSLCertVerificationError):
                    raise self._untrusted(error.args[0]) from error
                reason = _reason(error)
                # A refused connection is a timeout too, to urllib3. Only a real one is too slow to repeat.
                if type(error) in (urllib3.exceptions.ConnectTimeoutError, urllib3.exceptions.ReadTimeoutError):
                    raise self._unavailable(reason) from error
            else:
                if response.status < 300:
                    return response
                # A 410 for a later page is final: the caller must start its list again.
                may_pass = (429,) if query and "continue" in query else (410, 429)
                if response.status < 500 and response.status not in may_pass:
                    raise self._rejected(response, method, path)
                reason = f"HTTP {response.status} {_message(response)}"
                retry_after = response.headers.get("Retry-After", "")
                asked = min(int(retry_after), MAX_RETRY_AFTER) if retry_after.isdecimal() else 0
            if (pause := next(pauses, None)) is None:
                raise self._unavailable(reason)
            time.sleep(max(pause, asked))

    def stream(self, path: str, *, query: Mapping[str, str], accept: str, seconds: float) -> Stream:
        """Start a watch, which fails after `seconds` of silence. It is tried once."""
        url = f"{self._route.server}{path}?{urllib.parse.urlencode(query)}"
        try:
            response = self._send("GET", url, None, accept, seconds, preload=False)
            if response.status >= 300:
                raise self._rejected(response, "GET", path)
        except urllib3.exceptions.HTTPError as error:
            raise self._unavailable(_reason(error)) from error
        return Stream(response, self._unavailable)

    def _send(
        self, method: str, url: str, body: object, accept: str, seconds: float, *, preload: bool = True
    ) -> urllib3.BaseHTTPResponse:
        headers = {"Accept": accept, "Accept-Encoding": "gzip", "User-Agent": "efa-stack"}
        if method == "PATCH":
            headers["Content-Type"] = "application/merge-patch+json"
        response: urllib3.BaseHTTPResponse = self._route.pool.request(
            method,
            url,
            json=body,
            headers=headers | self._credentials.headers(),
            timeout=urllib3.Timeout(connect=CONNECT_SECONDS, read=seconds),
            retries=False,
            preload_content=preload,
        )
        return response

    def _parse(self, response: urllib3.BaseHTTPResponse) -> Any:
        try:
            # Unlike `json`, it keeps one copy of a string that thousands of nodes repeat.
            return pydantic_core.from_json(response.data)
        except ValueError as error:
            raise self._unavailable("its answer is not JSON") from error

    def _unavailable(self, reason: str) -> Unavailable:
        what = f"the API server at {self._route} does not answer: {reason}"
        remedy = "See that `kubectl get nodes` works with this context, then run again."
        return Unavailable(errors.Fault(f"context {self.context}", what, remedy), reason)

    def _untrusted(self, error: ssl.SSLCertVerificationError) -> Unavailable:
        what = f"the API server at {self._route} shows a certificate that is not trusted: {error.verify_message}"
        remedy = "Get a new kubeconfig for the cluster, or correct its certificate-authority or tls-server-name."
        return Unavailable(errors.Fault(f"context {self.context}", what, remedy))

    def _rejected(self, response: urllib3.BaseHTTPResponse, method: str, path: str) -> Rejected:
        what = f"{method} {path} was answered with HTTP {response.status}: {_message(response)}"
        remedy = ""
        if response.status == 401:
            what, remedy = "the API server does not accept its credentials", "They may have expired: log in again."
        elif response.status == 403:
            remedy = "Bind the ClusterRoles that `efa-stack roles` lists to this user."
        if response.status in (401, 403) and self._route.login:
            remedy = "The user and password in the server's URL are sent in the place of any token. Remove them."
        return Rejected(response.status, errors.Fault(f"context {self.context}", what, remedy))


def _reason(error: Exception) -> str:
    return text.clip(re.sub(r"<[^>]*>[:,]? ?", "", str(error)))


def _message(response: urllib3.BaseHTTPResponse) -> str:
    try:
        return text.clip(json.loads(response.data)["message"])
    except (ValueError, KeyError, TypeError):
        return text.clip(response.data.decode(errors="replace"))
