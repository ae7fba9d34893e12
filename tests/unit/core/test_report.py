import pytest

from efa_stack.core import report
from efa_stack.core.nodes import Node
from efa_stack.core.report import NodeState, Problem, Severity, Status
from efa_stack.core.settings import Wait

READY, NOTE, WAITING, STUCK, FATAL = None, *Severity


def states(severities):
    return [
        NodeState(f"n{number}", None if severity is None else Problem(severity.name, severity, "", ""))
        for number, severity in enumerate(severities)
    ]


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
    verdict = report.judge(states(severities), noun="node", wait=Wait(min_ready_percent=percent))
    assert (verdict.status, verdict.outlook) == (status, outlook)


@pytest.mark.parametrize(
    ("severities", "status", "outlook"),
    [
        ([], Status.PENDING, WAITING),
        ([READY, NOTE, NOTE], Status.PENDING, WAITING),
        ([NOTE, NOTE], Status.PENDING, WAITING),
        ([READY, STUCK, FATAL], Status.PENDING, STUCK),
        ([READY, NOTE, FATAL], Status.PENDING, WAITING),
        ([READY, READY, NOTE, FATAL], Status.READY, NOTE),
    ],
)
def test_the_fewest_nodes_must_work_however_many_are_down_or_gone(severities, status, outlook):
    verdict = report.judge(states(severities), noun="node", wait=Wait(min_ready_percent=1, min_nodes=2))
    assert (verdict.status, verdict.outlook) == (status, outlook)
    assert ("TooFewNodes" in {problem.cause for problem in verdict.problems}) == (status is Status.PENDING)


def test_only_a_strict_verdict_fails_on_a_node_that_is_down():
    down = NodeState("down", report.not_ready(Node("down", ready=False)))
    verdict = report.judge([NodeState("up"), down], noun="node", wait=Wait())
    assert (verdict.status, report.strictly(verdict).status) == (Status.READY, Status.PENDING)
    with_another_note = report.judge(states([READY, NOTE]), noun="node", wait=Wait())
    assert report.strictly(with_another_note) == with_another_note


def test_a_strict_verdict_spares_no_node():
    verdict = report.judge(states([READY, Severity.STUCK]), noun="node", wait=Wait(min_ready_percent=50))
    assert (verdict.status, report.strictly(verdict).status) == (Status.READY, Status.PENDING)


def test_a_detail_that_differs_between_nodes_says_whose_it_is():
    problems = [
        Problem("X", WAITING, f"kernel {kernel}", "", (name,)) for name, kernel in zip("abc", "121", strict=True)
    ]
    [merged] = report.grouped(problems)
    assert (merged.detail, merged.nodes) == ("a, c: kernel 1 (the details differ on 1 more)", ("a", "b", "c"))


def test_a_problem_holds_nothing_that_a_terminal_or_pulumi_obeys():
    problem = Problem("X", WAITING, "\x1b[2J<{%fg 1%}>", "\x07")
    assert str(problem) == "X: \\x1b[2J<{ %fg 1%}>\n    \\x07"
    assert (problem.output()["detail"], problem.output()["remedy"]) == ("\\x1b[2J<{ %fg 1%}>", "\\x07")
