"""The events of one query, from a list's moment on, for as long as none can have been missed."""

import contextlib
import http
import threading
import time
from collections.abc import Callable

from efa_stack.cluster import listing, transport
from efa_stack.core import errors
from efa_stack.core.objects import Json

RENEW_SECONDS = 30
"""The server is asked to end each request after this long. That tells a quiet watch from one that hangs."""
GRACE_SECONDS = 5
NOT_ALLOWED = (http.HTTPStatus.FORBIDDEN, http.HTTPStatus.METHOD_NOT_ALLOWED)
_NO_ERROR = ("ADDED", "MODIFIED", "DELETED", "BOOKMARK")
_METADATA = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"


class Watch:
    """Calls `on_event` with each event's type and object, and `on_end` when it can no longer, both from its thread."""

    def __init__(
        self,
        connection: transport.Transport,
        query: listing.Query,
        version: str,
        on_event: Callable[[str, Json], None],
        on_end: Callable[[], None],
    ) -> None:
        self._connection, self._query, self._version = connection, query, version
        self._on_event, self._on_end = on_event, on_end
        self._stream: transport.Stream | None = None
        self._stopped = False
        self.is_refused = False
        """The user may not watch this, so a new watch would fare no better."""
        self.is_live = True
        # A daemon, so that a request that hangs cannot keep the program from ending.
        threading.Thread(target=self._run, name=f"watch {query.path}", daemon=True).start()

    def stop(self) -> None:
        self._stopped, self.is_live = True, False
        if stream := self._stream:
            stream.interrupt()

    def _run(self) -> None:
        try:
            while not self._stopped and self._follow():
                pass
        except errors.Refusal as refusal:
            # Nobody is told why. The list that takes its place meets the same fault, and raises it.
            self.is_refused = isinstance(refusal, transport.Rejected) and refusal.status in NOT_ALLOWED
        finally:
            self.is_live = False
            if not self._stopped:
                self._on_end()

    def _follow(self) -> bool:
        """Make one request, and tell whether the next may go on where it ended."""
        options = {
            "watch": "true",
            "resourceVersion": self._version,
            # Without them, the version of a query that is quiet would soon be one that the server has forgotten.
            "allowWatchBookmarks": "true",
            "timeoutSeconds": str(RENEW_SECONDS),
        }
        started = time.monotonic()
        self._stream = self._connection.stream(
            self._query.path,
            query=self._query.selectors | options,
            accept=_METADATA if self._query.metadata_only else listing.JSON,
            seconds=RENEW_SECONDS + GRACE_SECONDS,
        )
        with contextlib.closing(self._stream) as events:
            if self._stopped:
                return False
            for event in events:
                if self._stopped or not isinstance(event, dict) or event.get("type") not in _NO_ERROR:
                    return False
                self._version = event["object"]["metadata"]["resourceVersion"]
                if event["type"] != "BOOKMARK":
                    self._on_event(event["type"], event["object"])
        # A server that shuts down ends its watches early, and may come back with other contents.
        return time.monotonic() - started >= RENEW_SECONDS * 0.9
