"""The answer to one query, listed once and kept fresh by a watch."""

import dataclasses
import functools
import json
import math
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pydantic_core

from efa_stack.cluster import listing, transport, watch
from efa_stack.cluster.pace import News
from efa_stack.core import objects
from efa_stack.core.objects import Json, dig

TRUST_SECONDS = 300
"""A watch can look well and still miss events, as after a restore of etcd. So a mirror is checked this often."""
LIVELY_SECONDS = 3
"""A watch that has brought an event this lately does not hang."""
REFUSED_SECONDS = 60
"""How long a refused watch is not tried again. An API server that has just started may refuse one wrongly."""


class _Entry(NamedTuple):
    version: str
    content: bytes
    """As compressed JSON, so that 5,000 nodes take little room and each read gets a copy. Empty if `only` drops it."""


_Entries = dict[str, _Entry]


class Mirror:
    def __init__(self, connection: transport.Transport, query: listing.Query, tell: Callable[[News], None]) -> None:
        self._connection, self._query, self._tell = connection, query, tell
        self._entries: _Entries = {}
        self._watch: watch.Watch | None = None
        self._is_closed = False
        self._checked_at = self._refused_at = self._heard_at = -math.inf
        self._refreshing = threading.Lock()
        self.read_at = time.monotonic()

    def read(self, not_before: float) -> Iterator[Json] | None:
        """Return the objects, as fresh as a request at `not_before` would have. None says to ask the server."""
        with self._refreshing:
            self.read_at = now = time.monotonic()
            if self._watch and self._watch.is_refused:
                self._note_refusal()
            if self._is_closed or now < self._refused_at + REFUSED_SECONDS:
                return None
            is_due = self._checked_at <= max(not_before, now - TRUST_SECONDS)
            if is_due or not self._is_followed():
                if not (self._is_followed() and self._agrees_with_the_server()):
                    self._list()
                self._checked_at = now
            if self._watch is None:
                return None
            entries = self._entries.copy()
        return (_restored(entry) for _, entry in sorted(entries.items()) if entry.content)

    def is_current(self) -> bool:
        """Tell whether a read would be no more than moments behind. One that goes to the server never is."""
        if self._watch is None:
            return True
        is_lively = time.monotonic() - self._heard_at < LIVELY_SECONDS
        return self._is_followed() and (is_lively or self._agrees_with_the_server())

    def close(self) -> None:
        self._is_closed = True
        if self._watch:
            self._watch.stop()

    def _note_refusal(self) -> None:
        self._refused_at, self._watch, self._entries = time.monotonic(), None, {}

    def _is_followed(self) -> bool:
        return self._watch is not None and self._watch.is_live

    def _list(self) -> None:
        had_listed = self._watch is not None
        if self._watch:
            self._watch.stop()
        everything = dataclasses.replace(self._query, only=None)
        try:
            listed = listing.read(self._connection, everything, lambda raw: (objects.path_of(raw), self._entry(raw)))
        except transport.Rejected as rejected:
            if rejected.status not in watch.NOT_ALLOWED:
                raise
            # The user may still have the right to get one object.
            listed = listing.Listed([])
        if not listed.version:
            self._note_refusal()
            return
        # A new dict, which a late event of the last watch cannot reach.
        before, self._entries = self._entries, dict(listed.items)
        if had_listed and before != self._entries:
            self._tell(News.CHANGED)
        apply = functools.partial(self._apply, self._entries)
        self._watch = watch.Watch(self._connection, self._query, listed.version, apply, lambda: self._tell(News.BLIND))
        if self._is_closed:
            self._watch.stop()

    def _agrees_with_the_server(self) -> bool:
        """Compare the objects' versions, which takes their metadata alone."""

        def path_and_version(raw: Json) -> tuple[str, str]:
            return objects.path_of(raw), raw["metadata"]["resourceVersion"]

        before = self._versions()
        metadata = dataclasses.replace(self._query, metadata_only=True, only=None)
        served = dict(listing.read(self._connection, metadata, path_and_version, expected=len(before)).items)
        # An object that changes during the request is right in either form.
        after = self._versions()
        return all(served.get(path) in (before.get(path), after.get(path)) for path in {*served, *before})

    def _versions(self) -> dict[str, str]:
        return {path: entry.version for path, entry in self._entries.copy().items()}

    def _apply(self, entries: _Entries, event: str, raw: Json) -> None:
        path, absent = objects.path_of(raw), _Entry("", b"")
        old, self._heard_at = entries.get(path, absent), time.monotonic()
        if event == "DELETED":
            entries.pop(path, None)
        else:
            entries[path] = self._entry(raw)
        if entries.get(path, absent).content != old.content:
            self._tell(News.CHANGED)

    def _entry(self, raw: Json) -> _Entry:
        version = raw["metadata"].pop("resourceVersion", "")
        if not self._query.keeps(raw):
            return _Entry(version, b"")
        api = self._query.api
        # An event says what its object is, and most lists do not.
        typed = {"apiVersion": api.api_version, "kind": api.kind}
        _slim(api, raw)
        return _Entry(version, zlib.compress(json.dumps(raw | typed, sort_keys=True).encode(), zlib.Z_BEST_SPEED))


def _slim(api: objects.Api, raw: Json) -> None:
    """Drop most of a node's size, and all that its heartbeat changes. No diagnosis reads these."""
    if api in (objects.NODES, objects.PODS):
        raw["metadata"].pop("managedFields", None)
    if api == objects.NODES:
        dig(raw, "status", default={}).pop("images", None)
        for condition in dig(raw, "status", "conditions", default=[]):
            condition.pop("lastHeartbeatTime", None)


def _restored(entry: _Entry) -> Json:
    raw: Json = pydantic_core.from_json(zlib.decompress(entry.content))
    raw["metadata"]["resourceVersion"] = entry.version
    return raw
