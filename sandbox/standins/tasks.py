"""A queue of work for one thread, which retries as a controller's does."""

import collections
import heapq
import itertools
import threading
import time
from collections.abc import Callable, Hashable

from sandbox.api import ApiError

_Task = tuple[Callable[..., None], tuple[Hashable, ...]]
# A malformed request is a bug in the stand-in. Any other refusal is part of life in a cluster.
_BUG_STATUSES = {400, 405, 415, 422}
_CONFLICT = 409
_LONGEST_RETRY_SECONDS = 1.0


class RetryError(Exception):
    """The task cannot finish yet, for a reason that a real operator would only log."""


class TaskQueue:
    def __init__(self, stopping: threading.Event, log: Callable[[str], None]) -> None:
        self._stopping, self._log_retry = stopping, log
        self._wake = threading.Condition()
        self._due: dict[_Task, None] = {}
        self._later: list[tuple[float, int, _Task]] = []
        self._soonest: dict[_Task, float] = {}
        self._order = itertools.count()
        self._failures: collections.Counter[_Task] = collections.Counter()
        self._paused_by: set[str] = set()
        self._busy = False

    def enqueue(self, action: Callable[..., None], *arguments: Hashable, after: float = 0) -> None:
        """Runs `action(*arguments)` on the thread that is in `work`. Equal calls that are still waiting merge."""
        task, when = (action, arguments), time.monotonic() + after
        with self._wake:
            if after <= 0:
                self._due[task] = None
            elif when < self._soonest.get(task, float("inf")):
                self._soonest[task] = when
                heapq.heappush(self._later, (when, next(self._order), task))
            self._wake.notify_all()

    @property
    def idle(self) -> bool:
        with self._wake:
            return self._paused or not (self._busy or self._due)

    @property
    def _paused(self) -> bool:
        return bool(self._paused_by)

    def set_paused(self, paused: bool, by: str = "test") -> None:
        """It works again once each who paused it has resumed it."""
        with self._wake:
            self._paused_by = self._paused_by | {by} if paused else self._paused_by - {by}
            self._wake.notify_all()
            if paused:
                self._wake.wait_for(lambda: not self._busy)

    def work(self) -> None:
        while task := self._next_task():
            action, arguments = task
            try:
                action(*arguments)
                self._failures.pop(task, None)
            except (ApiError, RetryError) as error:
                if isinstance(error, ApiError) and error.status in _BUG_STATUSES:
                    raise
                if not (isinstance(error, ApiError) and error.status == _CONFLICT):
                    self._log_retry(str(error))
                self._failures[task] += 1
                self.enqueue(action, *arguments, after=min(0.02 * self._failures[task] ** 2, _LONGEST_RETRY_SECONDS))
            finally:
                with self._wake:
                    self._busy = False
                    self._wake.notify_all()

    def _next_task(self) -> _Task | None:
        with self._wake:
            while not self._stopping.is_set():
                while self._later and self._later[0][0] <= time.monotonic():
                    task = heapq.heappop(self._later)[2]
                    self._soonest.pop(task, None)
                    self._due[task] = None
                if self._due and not self._paused:
                    task = next(iter(self._due))
                    del self._due[task]
                    self._busy = True
                    return task
                self._wake.wait(self._later[0][0] - time.monotonic() if self._later else None)
        return None
