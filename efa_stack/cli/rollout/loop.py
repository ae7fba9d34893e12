"""The course of `efa-stack rollout`: when it cordons, runs `pulumi up`, tests a wave, waits and stops."""

import math
from collections.abc import Collection, Sequence
from typing import Protocol

from efa_stack.cli import common, signals
from efa_stack.cli.rollout import printing
from efa_stack.cli.rollout.agenda import Agenda
from efa_stack.cluster import transport
from efa_stack.core import errors, report, text
from efa_stack.core.patience import Patience
from efa_stack.core.report import Problem

TICK_SECONDS = 0.25
"""How soon a signal is acted on."""
RETRY_PAUSES = (5, 15, 60, 120, 300, 300, 300, 300, 300)
"""Between runs that leave the same work to do. With `wait.readySeconds: 0`, they must outlast a driver's build."""


class Process(Protocol):
    def wait(self, seconds: float) -> int | None: ...

    def cancel(self) -> None: ...


class World(Protocol):
    """The cluster, Pulumi and the clock."""

    def now(self) -> float: ...

    def look(self, *, fresh: bool = False) -> Agenda: ...

    def wait(self, seconds: float) -> bool:
        """Return True as soon as another look is called for, or False after `seconds`."""

    def change_cordons(self, *, lift: Collection[str], cordon: Collection[str]) -> None: ...

    def lift_all_cordons(self) -> None: ...

    def start_up(self) -> Process: ...

    def verify(self, nodes: Collection[str]) -> Sequence[Problem]:
        """Return what the traffic test says of these nodes. A note is for one that it could not test."""


class Stopped(Exception):
    def __init__(self, why: str, exit_code: int = common.EXIT_NOT_READY) -> None:
        super().__init__(why)
        self.exit_code = exit_code


class Loop:
    def __init__(self, world: World, received: Sequence[int], *, seconds: int | None, verify: bool) -> None:
        """`received` are the signals that have come."""
        self._world, self._received, self._seconds, self._verifies = world, received, seconds, verify
        self._deadline = math.inf if seconds is None else world.now() + seconds
        self._progress = printing.Progress()
        self._patience = Patience(None, world.now())
        self._agenda = Agenda({})
        self._tested: set[tuple[str, str]] = set()
        self._untested: set[str] = set()
        self._last_work: Sequence[str] = ()
        self._repeats = 0
        self._last_run_ended = -math.inf
        self._forbidden_since = math.inf

    def run(self) -> int:
        """Return the exit code."""
        try:
            # The cluster's record has the settings of the last run, so only a run can tell what is wanted now.
            self._up(["applies the stack's config"])
            while not self._step():
                self._pause()
        except Stopped as stopped:
            printing.stopped(str(stopped), self._last_look())
            return stopped.exit_code
        finally:
            self._world.lift_all_cordons()
        printing.finished(self._agenda, self._untested)
        return 0

    def _step(self) -> bool:
        """Do all that can be done now, and tell whether the rollout is over."""
        try:
            while self._act(self._look()):
                pass
            self._forbidden_since = math.inf
            return self._is_over(self._agenda) and self._is_over(self._look(fresh=True))
        except errors.Refusal as outage:
            if isinstance(outage, transport.Rejected):
                self._forbidden_since = min(self._forbidden_since, self._world.now())
            if not transport.may_pass(outage) or self._world.now() > self._forbidden_since + report.STUCK_SECONDS:
                raise
            self._progress.warn(str(outage))
            return False

    def _look(self, *, fresh: bool = False) -> Agenda:
        self._agenda = self._world.look(fresh=fresh)
        self._progress.show(self._agenda)
        return self._agenda

    def _is_over(self, agenda: Agenda) -> bool:
        return agenda.is_done and not self._to_test(agenda)

    def _act(self, agenda: Agenda) -> bool:
        """Return whether it did something, after which the agenda is out of date."""
        if self._is_over(agenda):
            return False
        self._stop_if_told()
        if why := self._patience.why_give_up(agenda.outlook, self._world.now()):
            raise Stopped(f"the last wave's nodes do not work: {why}\n{report.listing(agenda.troubles)}")
        if untried := self._to_test(agenda):
            if agenda.unproven:
                return False
            self._test(untried)
            return True
        wanted = agenda.cordons()
        if wanted != agenda.cordoned:
            self._world.change_cordons(lift=agenda.cordoned - wanted, cordon=wanted - agenda.cordoned)
            agenda = self._look(fresh=True)
        work = agenda.work()
        if not self._is_time_for(work):
            return False
        self._up(work)
        return True

    def _is_time_for(self, work: Sequence[str]) -> bool:
        """Work that the last run left undone is tried again at growing intervals, and not for ever."""
        if work != self._last_work or not work:
            self._last_work, self._repeats = work, 0
            return bool(work)
        if self._repeats == len(RETRY_PAUSES):
            raise Stopped(
                f"{self._repeats + 1} runs in a row passed, and another is still due, which {', '.join(work)}"
            )
        if self._world.now() < self._last_run_ended + RETRY_PAUSES[self._repeats]:
            return False
        self._repeats += 1
        return True

    def _up(self, work: Sequence[str]) -> None:
        self._stop_if_told()
        printing.say(f"Running `pulumi up`, which {', '.join(work)}.")
        run = self._world.start_up()
        while (exit_code := run.wait(TICK_SECONDS)) is None:
            if stop := self._reason_to_stop():
                self._wind_down(run)
                raise stop
        self._last_run_ended = self._world.now()
        if exit_code:
            raise Stopped(f"`pulumi up` failed with exit code {exit_code}, so no further node moves")

    def _wind_down(self, run: Process) -> None:
        """Cancel the run once it has no node closed: those would stay out of service, and a job's without a plugin."""
        heard, is_cancelled = len(self._received), False
        printing.say("Stopping. `pulumi up` is cancelled once it has no node closed, or at the next signal.")
        try:
            # First, since whoever sent a SIGTERM may not wait long before the SIGKILL.
            self._world.lift_all_cordons()
        finally:
            while run.wait(TICK_SECONDS) is None:
                is_urged, heard = len(self._received) > heard, len(self._received)
                if is_urged or not (is_cancelled or self._last_look().closed):
                    run.cancel()
                    is_cancelled = True

    def _to_test(self, agenda: Agenda) -> set[tuple[str, str]]:
        return agenda.last_wave - self._tested if self._verifies else set()

    def _test(self, wave: Collection[tuple[str, str]]) -> None:
        names = {name for name, _ in wave}
        problems = self._world.verify(names)
        self._tested.update(wave)
        if failures := [problem for problem in problems if problem.severity > report.Severity.NOTE]:
            raise Stopped(f"the traffic test failed, so no further node moves\n{report.listing(failures)}")
        skipped = {name for problem in problems for name in problem.nodes}
        self._untested = (self._untested - names) | skipped
        if passed := names - skipped:
            printing.say(f"Traffic passed on {text.nodes(passed)}.")
        for problem in problems:
            self._progress.warn(f"not tested, {problem}")

    def _pause(self) -> None:
        while not self._world.wait(TICK_SECONDS):
            self._stop_if_told()
        self._stop_if_told()

    def _last_look(self) -> Agenda:
        """A cluster that cannot be read must not keep the command from stopping."""
        try:
            return self._world.look(fresh=True)
        except errors.Refusal:
            return Agenda({})

    def _reason_to_stop(self) -> Stopped | None:
        if self._received:
            return Stopped("interrupted", signals.exit_code(self._received))
        if self._world.now() >= self._deadline:
            return Stopped(f"time ran out after {self._seconds} s")
        return None

    def _stop_if_told(self) -> None:
        if stop := self._reason_to_stop():
            raise stop
