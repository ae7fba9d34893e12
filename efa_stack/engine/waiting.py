"""Looking at a report, whenever the cluster changes, until it is no longer pending."""

import asyncio
import time
import traceback
from collections.abc import Awaitable, Callable

from efa_stack.cluster import transport
from efa_stack.cluster.changes import Changes
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, frozen, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.patience import Patience
from efa_stack.core.report import Problem, Report, Severity

TICK_SECONDS = 0.05


@frozen.dataclass
class Outcome:
    report: Report
    failure: str = ""
    """Why the wait ended while the report was pending."""

    @property
    def is_final(self) -> bool:
        return bool(self.failure) or not self.report.pending


@frozen.dataclass
class Clock:
    now: Callable[[], float] = time.monotonic
    sleep: Callable[[float], Awaitable[None]] = asyncio.sleep


async def wait(
    probe: Callable[[], Report],
    reader: Reader,
    seconds: int,
    show: Callable[[str], None],
    clock: Clock,
    stuck_seconds: int = report.STUCK_SECONDS,
) -> Outcome:
    """Return a failure as a value, so that the caller can store `Pending` before the run fails."""
    patience, shown = Patience(seconds, clock.now(), stuck_seconds), ""

    async def look() -> Outcome:
        verdict = await asyncio.to_thread(_look, probe)
        return Outcome(verdict, patience.why_give_up(verdict.outlook, clock.now()) if verdict.pending else "")

    # Another wait may have mirrors already, which need not show this run's writes yet.
    reader.recheck()
    if (outcome := await look()).is_final:
        return outcome
    with reader.watching() as changes:
        while not outcome.is_final:
            if (line := outcome.report.progress()) != shown:
                show(shown := line)
            await _pause(changes, min(clock.now() + changes.longest_pause, patience.deadline), clock)
            outcome = await look()
            # Success needs evidence from every mirror. A failure can come of one being a moment ahead of another.
            if outcome.failure or (outcome.is_final and not await asyncio.to_thread(reader.is_current)):
                reader.recheck()
                outcome = await look()
    return outcome


async def _pause(changes: Changes, until: float, clock: Clock) -> None:
    """It holds no thread: the pool is shared with the SDK's own calls, and the program's exit waits for it."""
    while not changes.wait(0) and clock.now() < until:
        await clock.sleep(TICK_SECONDS)


def _look(probe: Callable[[], Report]) -> Report:
    try:
        return probe()
    except errors.Refusal as refusal:
        severity = Severity.STUCK if transport.may_pass(refusal) else Severity.FATAL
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
