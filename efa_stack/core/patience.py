"""When a wait gives up. `pulumi up` and `efa-stack status --watch` do so alike."""

import math

from efa_stack.core.report import STUCK_SECONDS, Severity


class Patience:
    def __init__(self, seconds: int | None, now: float, stuck_seconds: int = STUCK_SECONDS) -> None:
        self._seconds, self._stuck_seconds = seconds, stuck_seconds
        self._time_is_up_at = math.inf if seconds is None else now + seconds
        self._stuck_too_long_at = math.inf

    @property
    def deadline(self) -> float:
        """When it runs out unless the outlook changes."""
        return min(self._time_is_up_at, self._stuck_too_long_at)

    def why_give_up(self, outlook: Severity, now: float) -> str:
        """Note the outlook of a pending report. The answer is empty while there is reason to wait."""
        if outlook is Severity.STUCK:
            self._stuck_too_long_at = min(self._stuck_too_long_at, now + self._stuck_seconds)
        else:
            self._stuck_too_long_at = math.inf
        if outlook is Severity.FATAL:
            return "waiting cannot help"
        if now >= self._stuck_too_long_at:
            return f"stuck for {self._stuck_seconds} s"
        if now >= self._time_is_up_at:
            return f"gave up after {self._seconds} s"
        return ""
