import pytest

from efa_stack.core import report
from efa_stack.core.report import NodeState, Problem, Severity, Status

READY, NOTE, WAITING, STUCK, FATAL = None, *Severity


@pytest.mark.parametrize(
    ("severities", "percent", "status", "outlook"),
    [
        ([], 100, Status.NO_DEVICES, NOTE),
        ([READY, NOTE], 100, Status.READY, NOTE),
        ([NOTE, NOTE], 100, Status.PENDING, FATAL),
        ([READY, WAITING], 100, Status.PENDING, WAITING),
        ([READY, WAITING, FATAL], 100, Status.PENDING, FATAL),
        ([READY, WAITING, FATAL], 66, Status.PENDING, WAITING),
        ([READY, STUCK, FATAL], 66, Status.PENDING, STUCK),
        ([READY, READY, FATAL], 67, Status.PENDING, FATAL),
        ([READY, READY, FATAL], 66, Status.READY, NOTE),
        ([FATAL], 1, Status.PENDING, FATAL),
    ],
)
def test_the_verdict_and_whether_waiting_can_help(severities, percent, status, outlook):
    states = [
        NodeState(f"n{number}", None if severity is None else Problem(severity.name, severity, "", ""))
        for number, severity in enumerate(severities)
    ]
    verdict = report.judge(states, noun="node", min_ready_percent=percent)
    assert (verdict.status, verdict.outlook) == (status, outlook)


def test_a_detail_that_differs_between_nodes_says_whose_it_is():
    problems = [Problem("X", WAITING, f"kernel {name}", "", (name,)) for name in "ab"]
    assert report.grouped(problems) == (Problem("X", WAITING, "on a, for one, kernel a", "", ("a", "b")),)
