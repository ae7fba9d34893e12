"""Polling a report until it is no longer pending."""

import asyncio
import dataclasses
import time
import traceback
from collections.abc import Awaitable, Callable

from efa_stack.cluster import transport
from efa_stack.core import errors, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.report import STUCK_SECONDS, Problem, Report, Severity

FIRST_POLL_SECONDS = 0.2
POLL_SECONDS = 1.0


@dataclasses.dataclass(frozen=True)
class Outcome:
    report: Report
    failure: str = ""
    """Why the wait ended while the report was pending."""


@dataclasses.dataclass(frozen=True)
class Clock:
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


async def wait(probe: Callable[[], Report], seconds: int, show: Callable[[str], None], clock: Clock) -> Outcome:
    """Return a failure as a value, so that the caller can store `Pending` before the run fails."""
    started = hopeful = clock.now()
    period, shown = FIRST_POLL_SECONDS, ""
    while True:
        polled = clock.now()
        # One short call per thread: the pool is shared with the SDK's own calls, and the program's exit waits for it.
        found = await asyncio.to_thread(_look, probe)
        now = clock.now()
        if not found.pending:
            return Outcome(found)
        if found.outlook is Severity.FATAL:
            return Outcome(found, "waiting cannot help")
        if found.outlook is not Severity.STUCK:
            hopeful = now
        elif now - hopeful >= STUCK_SECONDS:
            return Outcome(found, f"stuck for {STUCK_SECONDS} s")
        if now - started >= seconds:
            return Outcome(found, f"gave up after {seconds} s")
        if (line := found.progress()) != shown:
            show(shown := line)
        await clock.sleep(max(period - (now - polled), FIRST_POLL_SECONDS))
        period = min(period * 1.25, POLL_SECONDS)


def _look(probe: Callable[[], Report]) -> Report:
    try:
        return probe()
    except errors.Refusal as refusal:
        severity = Severity.STUCK if isinstance(refusal, transport.Unavailable) else Severity.FATAL
        problems = [
            Problem(Shared.READ_FAILED, severity, f"{fault.where}: {fault.what}", fault.remedy)
            for fault in refusal.faults
        ]
        return report.held("the cluster cannot be read", *problems)
    except Exception as error:
        # Raised, it would leave the last run's `Ready` in the outputs.
        [place] = traceback.extract_tb(error.__traceback__, limit=-1)
        detail = f"{text.clip(repr(error))} in {place.name}, line {place.lineno}"
        problem = Problem(
            Shared.INTERNAL_ERROR, Severity.FATAL, detail, "This is a fault of efa-stack. Please report it."
        )
        return report.held("the cluster cannot be judged", problem)
