"""When a wait looks next, given what its last look read and what has happened since."""

import enum
import math

SHORTEST_PERIOD = 0.2
POLL_SECONDS = 1.0
"""How often to look at what no watch covers."""
QUIET_SECONDS = 5.0
"""How often to look with no news, for the verdicts that turn by the clock alone."""
SETTLING_SECONDS = 10.0
"""Most such verdicts turn this soon after a change, as when a pod must have been ready for a while."""
LONGEST_BACK_OFF = 4.0
_BACK_OFF_FACTOR = 1.5


class News(enum.Enum):
    CHANGED = enum.auto()
    BLIND = enum.auto()
    """Something cannot be watched or read, so it may always have changed."""
    LISTED_CONSISTENTLY = enum.auto()
    """The look listed past the mirrors. No watch covers that, and it is too costly to repeat at each change."""


class Pace:
    def __init__(self, now: float) -> None:
        # What was read before the watching began may have changed.
        self._news = {News.CHANGED}
        self._began = self._changed_at = now
        self._ended: float | None = None
        self._back_off = SHORTEST_PERIOD

    def note(self, news: News, now: float) -> None:
        self._news.add(news)
        if news is News.CHANGED:
            self._changed_at = now

    def due(self, now: float) -> float:
        """Return when the news call for a look. The first call after `begin` marks the end of the last one."""
        if self._ended is None:
            self._ended = now
        # A rest a quarter as long as the look, so that a burst of changes never takes a whole core.
        rested = self._ended + min((self._ended - self._began) / 4, POLL_SECONDS)
        if News.LISTED_CONSISTENTLY in self._news:
            return max(rested, self._ended + self._back_off)
        if News.BLIND in self._news:
            return max(self._began + POLL_SECONDS, self._ended + SHORTEST_PERIOD)
        if News.CHANGED in self._news:
            return max(self._began + SHORTEST_PERIOD, rested)
        return math.inf

    def begin(self, now: float) -> None:
        if News.LISTED_CONSISTENTLY in self._news:
            self._back_off = min(self._back_off * _BACK_OFF_FACTOR, LONGEST_BACK_OFF)
        else:
            self._back_off = SHORTEST_PERIOD
        self._news, self._began, self._ended = set(), now, None

    def longest_pause(self, now: float) -> float:
        is_settling = now - self._changed_at < SETTLING_SECONDS
        return POLL_SECONDS if is_settling and News.LISTED_CONSISTENTLY not in self._news else QUIET_SECONDS
