"""Refusing before the first write what the diagnosis would call fatal after it."""

import dataclasses
from collections.abc import Sequence

from efa_stack.core import errors, frozen, report, text
from efa_stack.core.causes import Cause
from efa_stack.core.report import NodeState, Severity
from efa_stack.core.settings import Wait


@frozen.dataclass
class Forecast:
    """What is sure to be wrong under some settings, for each node that would count."""

    states: Sequence[NodeState]
    wait: Wait

    @property
    def is_hopeless(self) -> bool:
        return report.judge(self.states, noun="node", wait=self.wait).outlook is Severity.FATAL


def faults(key: str, planned: Forecast, before: Forecast | None) -> list[errors.Fault]:
    """Return why the wait is sure to fail, less what made it so under the last settings too."""
    if not planned.is_hopeless:
        return []
    known: set[tuple[str, Cause]] = set()
    if before and before.is_hopeless:
        known = {(state.name, state.problem.cause) for state in before.states if state.problem}
    new = [
        dataclasses.replace(state.problem, nodes=(state.name,))
        for state in planned.states
        if state.problem and (state.name, state.problem.cause) not in known
    ]
    return [
        errors.Fault(
            key, f"would end in {problem.cause} on {text.some(problem.nodes)}: {problem.detail}", problem.remedy
        )
        for problem in report.grouped(new)
    ]
