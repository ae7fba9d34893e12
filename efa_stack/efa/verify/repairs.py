"""A node that an earlier test cordoned. Its pass counts only if this test could have shown the same fault."""

import re
from collections.abc import Collection, Iterator

from efa_stack.core import text
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import out_of_service
from efa_stack.efa.verify import speeds
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.evidence import Evidence

# The mark starts with a failed node's cause, and has its detail.
_OF_DEVICES = re.compile(r"\d+ of \d+ devices")


def unproven(known: Evidence) -> Iterator[Problem]:
    for name in sorted(known.passed):
        fault = known.nodes[name].fault
        if fault and (remedy := _what_it_takes(known, name, fault)):
            detail = f"this test does not show that the fault is gone for which it was cordoned: {text.clip(fault)}"
            yield Problem(TrafficCause.REPAIR_NOT_SHOWN, Severity.FATAL, detail, remedy, (name,))


def notes(known: Evidence, passed: Collection[str]) -> Iterator[str]:
    for name in sorted(passed):
        if fault := known.nodes[name].fault:
            yield f"{name} passed, and stays cordoned for this: {text.clip(fault)}. {out_of_service.way_back(name)}"


def _what_it_takes(known: Evidence, name: str, fault: str) -> str:
    if _OF_DEVICES.search(fault) and not known.selection.devices:
        return "Add --all-devices."
    if not fault.startswith(TrafficCause.SLOW) or known.selection.min_bandwidth:
        return ""
    if "--min-bandwidth" in fault:
        return "Give --min-bandwidth again."
    if known.is_compared(name) and name in known.brisk:
        return ""
    return f"Name {speeds.LEAST_SAMPLE - 1} sound nodes of its type beside it, or give --min-bandwidth."
