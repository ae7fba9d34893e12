"""What `efa-stack explain` prints, as text and as JSON."""

import collections
import dataclasses
import json
from collections.abc import Iterator

from efa_stack.core import text
from efa_stack.core.commands import Destination
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem
from efa_stack.efa.explain import nccl
from efa_stack.efa.explain.diagnosis import Explanation
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.state import ReadLog
from efa_stack.efa.explain.subject import Kind

MOST_OF_A_CAUSE = 3


def as_json(explanation: Explanation, destination: Destination) -> str:
    subject = explanation.subject
    document = {
        "context": destination.context,
        "kind": None if subject.kind is Kind.ANY else subject.kind,
        "namespace": subject.namespace,
        "name": subject.name,
        "status": "Fault" if explanation.has_fault else "NoFaultFound",
        "pods": explanation.phases,
        "findings": [_finding_document(finding, destination) for finding in explanation.findings],
        "logs": [_log_document(log) for log in explanation.logs],
        "notChecked": explanation.not_checked,
    }
    return json.dumps(document, indent=2)


def _finding_document(finding: Finding, destination: Destination) -> Json:
    return {
        "cause": finding.cause,
        "fault": finding.is_fault,
        "detail": finding.detail,
        "remedy": destination.complete_with_ours(finding.remedy),
        "quote": finding.quote,
        "pods": finding.pods,
        "nodes": finding.nodes,
        "nodeProblems": [_pasteable(problem, destination).output(every_node=True) for problem in finding.because],
    }


def _log_document(log: ReadLog) -> Json:
    reading = log.reading
    return {
        "pod": log.pod,
        "container": log.container,
        "previous": log.is_previous,
        "cutAtBytes": nccl.MOST_BYTES if log.is_cut else None,
        "transport": dataclasses.asdict(reading.transport),
        "gpuDirect": dataclasses.asdict(reading.gpu_direct),
        "nics": dataclasses.asdict(reading.nics),
        "failures": [dataclasses.asdict(failure) for failure in reading.failures],
    }


def as_text(explanation: Explanation, destination: Destination) -> str:
    """An owner's name, for one, can hold any character, so no line is trusted to be one."""
    return "\n".join(text.printable(line).replace("\n", " ") for line in _lines(explanation, destination))


def _lines(explanation: Explanation, destination: Destination) -> Iterator[str]:
    is_one_pod = explanation.subject.kind is Kind.POD
    phases = ", ".join(phase if is_one_pod else f"{count} {phase}" for phase, count in explanation.phases.items())
    faults = sum(finding.is_fault for finding in explanation.findings)
    verdict = text.count(faults, "fault") if faults else "no fault"
    caveat = " in what could be checked" if explanation.not_checked and not faults else ""
    yield f"{explanation.subject} ({phases or 'no pods'}) on {destination.context}: {verdict} found{caveat}"

    shown: collections.Counter[str] = collections.Counter()
    quotes: set[str] = set()
    for finding in explanation.findings:
        shown[finding.cause] += 1
        if shown[finding.cause] > MOST_OF_A_CAUSE:
            continue
        yield ""
        yield f"{'' if finding.is_fault else 'Note: '}{finding.cause}: {finding.detail}"
        if finding.pods and not (is_one_pod and finding.pods == (explanation.subject.name,)):
            yield f"    {text.count(len(finding.pods), 'pod')}: {text.some(finding.pods)}"
        if finding.nodes:
            yield f"    {text.count(len(finding.nodes), 'node')}: {text.some(finding.nodes)}"
        if finding.quote and finding.quote not in quotes:
            quotes.add(finding.quote)
            yield f"    > {finding.quote}"
        for problem in finding.because:
            yield from (f"    {line}" for line in str(_pasteable(problem, destination)).splitlines())
        if finding.remedy:
            yield f"    {destination.complete_with_ours(finding.remedy)}"
    for cause, count in shown.items():
        if count > MOST_OF_A_CAUSE:
            yield ""
            yield f"{cause}: {count - MOST_OF_A_CAUSE} more like it; --json has all"

    if explanation.logs:
        read = [f"{log.pod}/{log.container}{' (cut there)' if log.is_cut else ''}" for log in explanation.logs]
        yield ""
        yield f"Logs read, up to the first {nccl.MOST_BYTES >> 20} MiB of each: {', '.join(read)}"
    if explanation.not_checked:
        yield from ("", "Not checked:")
        yield from (f"  - {entry}" for entry in explanation.not_checked)


def _pasteable(problem: Problem, destination: Destination) -> Problem:
    return dataclasses.replace(problem, remedy=destination.complete(problem.remedy))
