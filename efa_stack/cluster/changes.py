"""One wait's news of the mirrors."""

import threading
import time
from collections.abc import Callable

from efa_stack.cluster.pace import News, Pace


class Changes:
    def __init__(self, tidy: Callable[[], None]) -> None:
        self._tidy = tidy
        self._told = threading.Condition()
        self._pace = Pace(time.monotonic())

    def wait(self, seconds: float) -> bool:
        """Block until something that was read may have changed since the last True, or return False after `seconds`.

        It sets the pace too, so a loop can look after each True. The first call returns True.
        """
        self._tidy()
        deadline = time.monotonic() + seconds
        with self._told:
            while True:
                now = time.monotonic()
                if now >= (due := self._pace.due(now)):
                    self._pace.begin(now)
                    return True
                if now >= deadline:
                    return False
                self._told.wait(min(deadline, due) - now)

    @property
    def longest_pause(self) -> float:
        """How long a loop may go without a look if its verdict depends on the time as well."""
        with self._told:
            return self._pace.longest_pause(time.monotonic())

    def tell(self, news: News) -> None:
        with self._told:
            self._pace.note(news, time.monotonic())
            self._told.notify_all()
