"""The outcome of `efa-stack verify --nccl`."""

from collections.abc import Sequence

from efa_stack.core import frozen
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.verify.nccl.evidence import Evidence


@frozen.dataclass
class Attempt:
    launcher: Node
    worker: Node
    problem: Problem | None
    evidence: Evidence | None = None
    """None if the pods did not get to run."""

    @property
    def skipped(self) -> bool:
        return self.problem is not None and self.problem.severity is Severity.NOTE


@frozen.dataclass
class Verdict:
    attempt: Attempt | None
    """The one that was not skipped."""
    problems: Sequence[Problem]
    """A note names nodes that were skipped."""
    node_count: int

    @property
    def status(self) -> str:
        if any(problem.severity > Severity.NOTE for problem in self.problems):
            return "Failed"
        return "Passed" if self.attempt else "NotTested" if self.node_count else "NoDevices"
