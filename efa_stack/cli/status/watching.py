"""`efa-stack status --watch`: looking again until there is nothing more to wait for."""

import time
from collections.abc import Callable

import typer

from efa_stack.cli import common
from efa_stack.cli.overview import Overview
from efa_stack.cluster import transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, text
from efa_stack.core.causes import Shared
from efa_stack.core.patience import Patience
from efa_stack.core.report import Report, Severity
from efa_stack.efa.driver.causes import DriverCause

# A run writes the record first, so a watch beside it sees these until the run has reached the other objects.
_CURED_BY_A_RUN = (Shared.OBJECT_MISSING, DriverCause.MODULE_CHANGED, DriverCause.NO_KERNEL_MAPPING)


def follow(
    latest: Overview,
    reader: Reader,
    look: Callable[[Reader], Overview],
    show: Callable[[Overview], None],
    *,
    seconds: int | None,
) -> Overview:
    """Show each change, and return the last look. It gives up where `pulumi up` would, and says why."""
    patience, mirrored = Patience(seconds, time.monotonic()), reader.cached()

    def why_give_up(overview: Overview) -> str:
        return patience.why_give_up(_outlook(overview), time.monotonic())

    def is_final(overview: Overview) -> bool:
        return overview.exit_code != common.EXIT_NOT_READY or bool(why_give_up(overview))

    with reader.watching() as changes:
        is_over = is_final(latest)
        while not is_over:
            changes.wait(min(changes.longest_pause, patience.deadline - time.monotonic()))
            try:
                if is_final(current := look(mirrored)):
                    reader.recheck()
                    current = look(mirrored)
            except errors.Refusal as outage:
                if not transport.may_pass(outage):
                    raise
                typer.echo(text.printable(f"warning: {outage}"), err=True)
                current = latest
            if current != latest:
                show(latest := current)
            is_over = is_final(latest)
    if latest.exit_code == common.EXIT_NOT_READY:
        _say_why(latest, why_give_up(latest))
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


def _say_why(latest: Overview, why: str) -> None:
    pending = [component for component in latest.components if component.report.pending]
    problems = [*latest.deletes, *(problem for component in pending for problem in component.report.problems[:1])]
    causes = f" ({text.some(problem.cause for problem in problems)})" if problems else ""
    typer.echo(f"error: not ready{causes}: {why}", err=True)
