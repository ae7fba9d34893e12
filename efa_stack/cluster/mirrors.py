"""The mirrors that the waits on one cluster share."""

import concurrent.futures
import contextlib
import contextvars
import itertools
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from efa_stack.cluster import listing, transport
from efa_stack.cluster.changes import Changes
from efa_stack.cluster.listing import Query
from efa_stack.cluster.mirror import Mirror
from efa_stack.cluster.pace import News
from efa_stack.core import errors
from efa_stack.core.objects import Json

UNREAD_SECONDS = 60
"""A mirror goes when the looks of this long have had no use for it."""
MOST_WITNESSES = 2
"""A read that wants no more objects than this follows them one by one."""

T = TypeVar("T")

# Waits overlap, and the costly reads of one must not slow the others.
_own_wait = contextvars.ContextVar[Changes | None]("own_wait", default=None)


class Mirrors:
    def __init__(self, connection: transport.Transport) -> None:
        self._connection = connection
        self._by_query: dict[Query, Mirror] = {}
        self._witnesses: dict[Query, list[Query]] = {}
        self._listeners: list[Changes] = []
        self._not_before = 0.0
        self._lock = threading.RLock()

    @contextlib.contextmanager
    def watching(self) -> Iterator[Changes]:
        changes, outer = Changes(self._drop_unread), _own_wait.get()
        _own_wait.set(changes)
        self.recheck()
        with self._lock:
            self._listeners.append(changes)
        try:
            yield changes
        finally:
            _own_wait.set(outer)
            with self._lock:
                self._listeners.remove(changes)
                if not self._listeners:
                    self._drop(list(self._by_query))
                    self._witnesses.clear()

    def recheck(self) -> None:
        self._not_before = time.monotonic()

    def are_current(self) -> bool:
        with self._lock:
            every = list(self._by_query.values())
        with concurrent.futures.ThreadPoolExecutor(4) as pool, contextlib.suppress(errors.Refusal):
            return all(pool.map(Mirror.is_current, every))
        return False

    def note_consistent_list(self) -> None:
        if changes := _own_wait.get():
            changes.tell(News.LISTED_CONSISTENTLY)

    def read(self, query: Query, parse: Callable[[Json], T | None], most: int | None = None) -> list[T] | None:
        """Return None if the caller has to ask the server: nobody is watching, or this cannot be watched."""
        if not self._listeners:
            return None
        mirrored = None
        try:
            if most and most <= MOST_WITNESSES:
                mirrored = self._witnessed(query, parse, most)
            elif (raws := self._objects(query)) is not None:
                mirrored = _parsed(raws, parse, most)
            return mirrored
        finally:
            if mirrored is None:
                self._tell(News.BLIND)

    def _witnessed(self, query: Query, parse: Callable[[Json], T | None], most: int) -> list[T] | None:
        """To know that some node is so, watch one that is, and spare the heartbeats of the thousands that are too."""

        def with_own_query(raw: Json) -> tuple[T, Query] | None:
            item, metadata = parse(raw), raw["metadata"]
            return None if item is None else (item, query.narrowed_to(metadata["name"], metadata.get("namespace")))

        def still_there() -> list[T] | None:
            items: list[T] = []
            for witness in self._witnesses.get(query, ()):
                if (raws := self._objects(witness)) is None:
                    return None
                items += _parsed(raws, parse, most)
            return items[:most]

        if (items := still_there()) is None or len(items) == most:
            return items
        sample = [] if query in self._by_query else listing.read(self._connection, query, with_own_query, most).items
        if len(sample) < most:
            if (everything := self._objects(query)) is None:
                return None
            sample = _parsed(everything, with_own_query, most)
        if len(sample) == most:
            self._witnesses[query] = [witness for _, witness in sample]
            if (items := still_there()) is None or len(items) == most:
                return items
            self._tell(News.CHANGED)
        return [item for item, _ in sample]

    def _objects(self, query: Query) -> Iterator[Json] | None:
        with self._lock:
            if not self._listeners:
                return None
            if query not in self._by_query:
                self._by_query[query] = Mirror(self._connection, query, self._tell)
            mirror = self._by_query[query]
        return mirror.read(self._not_before)

    def _drop_unread(self) -> None:
        with self._lock:
            last_look = max((mirror.read_at for mirror in self._by_query.values()), default=0)
            unread = [query for query, mirror in self._by_query.items() if mirror.read_at < last_look - UNREAD_SECONDS]
            if unread:
                self._drop(unread)
                # A wait that has slept all this time may count on one of them.
                self._tell(News.CHANGED)

    def _drop(self, queries: Iterable[Query]) -> None:
        for query in queries:
            self._by_query.pop(query).close()

    def _tell(self, news: News) -> None:
        with self._lock:
            for changes in self._listeners:
                changes.tell(news)


def _parsed(raws: Iterable[Json], parse: Callable[[Json], T | None], most: int | None) -> list[T]:
    return list(itertools.islice((item for item in map(parse, raws) if item is not None), most))
