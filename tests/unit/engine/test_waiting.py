import asyncio

import pytest

from efa_stack.cluster import pace, transport
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, report
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.engine import waiting
from tests.unit.preflight.api import Api

READY = Report(Status.READY, "done")
OUTAGE = transport.Unavailable(errors.Fault("context a", "no answer"))
FORBIDDEN = transport.Rejected(403, errors.Fault("context a", "forbidden"))


def held(severity):
    return report.held("not yet", Problem("Cause", severity, "detail", "remedy"))


def wait(timeline, seconds=1800, **options):
    """Wait on a virtual clock for what `timeline` says happens from each second on."""
    now, shown = [0.0], []

    def probe():
        happening = timeline[max(start for start in timeline if start <= now[0])]
        if isinstance(happening, Exception):
            raise happening
        return happening

    async def sleep(duration):
        now[0] += duration

    clock = waiting.Clock(lambda: now[0], sleep)
    outcome = asyncio.run(waiting.wait(probe, Reader(Api()), seconds, shown.append, clock, **options))
    return outcome.failure, now[0], shown


@pytest.mark.parametrize(
    ("timeline", "failure", "ends"),
    [
        ({0: READY}, "", 0),
        ({0: held(Severity.WAITING), 200: READY}, "", 200),
        ({0: held(Severity.WAITING)}, "gave up after 300 s", 300),
        ({0: held(Severity.WAITING), 50: held(Severity.FATAL)}, "waiting cannot help", 50),
        ({0: held(Severity.STUCK), 100: held(Severity.WAITING), 110: held(Severity.STUCK)}, "stuck for 120 s", 230),
        ({0: OUTAGE, 100: READY}, "", 100),
        ({0: OUTAGE, 50: FORBIDDEN, 60: READY}, "", 60),
        ({0: FORBIDDEN}, "stuck for 120 s", 120),
        ({0: OUTAGE}, "stuck for 120 s", 120),
        ({0: errors.Refusal(errors.Fault("context a", "expired"))}, "waiting cannot help", 0),
    ],
)
def test_when_and_how_a_wait_ends(timeline, failure, ends):
    found, ended, _ = wait(timeline, 300)
    assert found == failure
    assert ends <= ended <= ends + pace.QUIET_SECONDS


@pytest.mark.parametrize(("heals_at", "failure"), [(500, ""), (700, "stuck for 600 s")])
def test_a_stuck_problem_can_be_given_longer(heals_at, failure):
    assert wait({0: held(Severity.STUCK), heals_at: READY}, stuck_seconds=600)[0] == failure


def test_a_wait_does_not_pass_on_a_mirror_that_is_behind(monkeypatch):
    reader, verdicts = Reader(Api()), iter([held(Severity.WAITING), READY, held(Severity.FATAL)])
    monkeypatch.setattr(reader, "is_current", lambda: False)
    assert asyncio.run(waiting.wait(lambda: next(verdicts), reader, 60, print, waiting.Clock())).failure


def test_progress_is_shown_when_it_changes():
    _, _, shown = wait({0: held(Severity.WAITING), 10: OUTAGE, 20: READY})
    assert shown == ["not yet; Cause: detail", "the cluster cannot be read; ReadFailed: context a: no answer"]


def test_an_exception_in_a_probe_is_a_pending_report():
    outcome = asyncio.run(waiting.wait(lambda: {}["status"], Reader(Api()), 60, print, waiting.Clock()))
    assert (outcome.report.status, outcome.failure) == (Status.PENDING, "waiting cannot help")
    assert "KeyError('status')" in outcome.report.problems[0].detail
