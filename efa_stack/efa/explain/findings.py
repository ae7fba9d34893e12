"""What is found, and how that of many pods becomes one entry."""

import dataclasses
from collections.abc import Iterable

from efa_stack.core import frozen, report
from efa_stack.core.causes import Cause
from efa_stack.core.report import Problem


@frozen.dataclass
class Finding:
    cause: Cause
    detail: str
    remedy: str = ""
    is_fault: bool = True
    """Otherwise it is a note."""
    pods: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    quote: str = ""
    """The words of the scheduler, a controller or a log, bounded and safe to print."""
    because: tuple[Problem, ...] = ()
    """What the one diagnosis says of the nodes."""

    def as_note(self) -> "Finding":
        return dataclasses.replace(self, is_fault=False)


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Return one finding for all that say the same, the faults first. It has the first of their quotes."""
    alike: dict[tuple[Cause, str, bool], list[Finding]] = {}
    for finding in findings:
        alike.setdefault((finding.cause, finding.detail, finding.is_fault), []).append(finding)
    joined = [
        dataclasses.replace(
            same[0],
            pods=tuple(sorted({pod for finding in same for pod in finding.pods})),
            nodes=tuple(sorted({node for finding in same for node in finding.nodes})),
            because=report.grouped(problem for finding in same for problem in finding.because),
        )
        for same in alike.values()
    ]
    return sorted(joined, key=lambda finding: not finding.is_fault)
