"""What the probes of a rollout's gates return."""

import dataclasses
from collections.abc import Sequence

from efa_stack.core import report
from efa_stack.core.report import Problem, Report, Status
from efa_stack.core.rollout.rules import Rules
from efa_stack.core.rollout.standing import Standing


def passed(rules: Rules | None) -> Report:
    return Report(Status.READY, "the step is done", found=rules)


def held(summary: str, standing: Standing, obstacles: Sequence[Problem]) -> Report:
    return dataclasses.replace(report.held(summary, *obstacles), outputs={"rollout": standing.fleet.counts()})
