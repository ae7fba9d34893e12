"""A component's last look, begun while Pulumi still compares its objects. On a large cluster each takes as long."""

import concurrent.futures
import functools
import time
from collections.abc import Callable, Mapping

from efa_stack.core.objects import Json, dig
from efa_stack.core.report import Report

FRESH_SECONDS = 5
"""A guess at the longest that diffs take. With `--parallel 1`, they can queue behind another resource for minutes."""


class HeadStart:
    def __init__(self, probe: Callable[[], Report], live: Mapping[str, Json | None]) -> None:
        """`live` has every object of the component by key, as it was when the run began."""
        self._probe, self._live = probe, live
        self._unwritten: set[str] = set()
        self._is_spent = False
        self._ended_at = 0.0
        self.begin = functools.cache(lambda: concurrent.futures.ThreadPoolExecutor(1).submit(self._look))

    def in_a_preview(self) -> Report:
        return self.begin().result()

    def in_an_update(self) -> Report:
        """Return the early verdict once, if it is a recent pass and the run has since neither written nor waited."""
        if not self._is_spent:
            self._is_spent, look = True, self.begin()
            has_passed = not (look.exception() or look.result().pending)
            is_fresh = time.monotonic() - self._ended_at < FRESH_SECONDS
            if has_passed and is_fresh and self._unwritten == self._live.keys():
                return look.result()
        return self._probe()

    def note_stored(self, key: str, metadata: Json | None) -> None:
        """A program is not told what Pulumi did. But after a write, the state has a later version than was read."""
        stored, read = dig(metadata, "resourceVersion"), dig(self._live[key], "metadata", "resourceVersion")
        # Versions are decimal numbers of any length (k8s.io/apimachinery v0.35, pkg/util/resourceversion).
        if stored and read and (len(stored), stored) <= (len(read), read):
            self._unwritten.add(key)

    def note_wait(self) -> None:
        self._is_spent = True

    def _look(self) -> Report:
        verdict = self._probe()
        self._ended_at = time.monotonic()
        return verdict
