"""`efa-stack status --watch`: looking again until there is nothing more to wait for."""

from collections.abc import Callable
from typing import Protocol

import typer

from efa_stack.cli import common
from efa_stack.cli.overview import Overview
from efa_stack.cluster import transport
from efa_stack.core import text
from efa_stack.core.causes import Shared
from efa_stack.core.report import STUCK_SECONDS, Report, Severity
from efa_stack.efa.driver.causes import DriverCause

POLL_SECONDS = 1.5
# A run writes the record first, so a watch beside it sees these until the run has reached the other objects.
_CURED_BY_A_RUN = (Shared.OBJECT_MISSING, DriverCause.MODULE_CHANGED, DriverCause.NO_KERNEL_MAPPING)


class Clock(Protocol):
    def monotonic(self) -> float: ...

    def sleep(self, seconds: float, /) -> None: ...


def follow(
    latest: Overview,
    look: Callable[[], Overview],
    show: Callable[[Overview], None],
    *,
    seconds: int | None,
    clock: Clock,
) -> Overview:
    """Show each change, and return the last look. It gives up where `pulumi up` would, and says why."""
    started = hopeful = clock.monotonic()
    while latest.exit_code == common.EXIT_NOT_READY:
        now, outlook = clock.monotonic(), _outlook(latest)
        if outlook is not Severity.STUCK:
            hopeful = now
        if outlook is Severity.FATAL:
            return _given_up(latest, "waiting cannot help")
        if now - hopeful >= STUCK_SECONDS:
            return _given_up(latest, f"stuck for {STUCK_SECONDS} s")
        if seconds is not None and now - started >= seconds:
            return _given_up(latest, f"gave up after {seconds} s")
        clock.sleep(POLL_SECONDS)
        try:
            current = look()
        except transport.Unavailable as outage:
            typer.echo(text.printable(f"warning: {outage}"), err=True)
            continue
        if current != latest:
            show(latest := current)
    return latest


def _outlook(overview: Overview) -> Severity:
    if not overview.components:
        return Severity.FATAL if overview.deletes else Severity.WAITING
    return max(_patience(component.report) for component in overview.components if component.report.pending)


def _patience(verdict: Report) -> Severity:
    fatal = [problem for problem in verdict.problems if problem.severity is Severity.FATAL]
    if fatal and all(problem.cause in _CURED_BY_A_RUN for problem in fatal):
        return min(verdict.outlook, Severity.STUCK)
    return verdict.outlook


def _given_up(latest: Overview, why: str) -> Overview:
    pending = [component for component in latest.components if component.report.pending]
    problems = [*latest.deletes, *(problem for component in pending for problem in component.report.problems[:1])]
    causes = f" ({text.some(problem.cause for problem in problems)})" if problems else ""
    typer.echo(f"error: not ready{causes}: {why}", err=True)
    return latest
