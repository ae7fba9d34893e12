"""The verdict on NFD and KMM, for the wait, the outputs and `efa-stack status`."""

import dataclasses

from efa_stack.core import marks, report, text
from efa_stack.core.objects import Json
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.prerequisites import nfd_chain, operator_chain
from efa_stack.prerequisites.olm import Operator
from efa_stack.prerequisites.state import Snapshot


def diagnose(snapshot: Snapshot) -> Report:
    by_name: dict[str, list[Problem]] = {}
    outputs: Json = {}
    if nfd := snapshot.nfd:
        by_name["NFD"] = list(nfd_chain.problems(nfd, snapshot.read_at))
        evidence = nfd.instance or nfd.worker or nfd.master or (nfd.operator.evidence if nfd.operator else None)
        outputs |= _origin("nfd", evidence, nfd.operator)
    if kmm := snapshot.kmm:
        by_name["KMM"] = list(filter(None, [operator_chain.problem(kmm, snapshot.read_at)]))
        outputs |= _origin("kmm", kmm.evidence, kmm)
    problems = [problem for of_one in by_name.values() for problem in of_one]
    unready = [name for name in by_name if any(problem.severity > Severity.NOTE for problem in by_name[name])]
    if unready:
        verdict = report.held(f"{_subject(unready)} not ready", *problems)
    else:
        summary = f"{_subject(list(by_name))} running" if by_name else "nothing is needed"
        verdict = Report(Status.READY, summary, report.grouped(problems))
    lines = [_line(key, origin) for key, origin in outputs.items()]
    return dataclasses.replace(verdict, outputs=outputs, lists={"installations": lines})


def of_the_operator(operator: Operator, now: float) -> Report:
    """The verdict of the gate before a NodeFeatureDiscovery, which hands the operator on."""
    if problem := operator_chain.problem(operator, now):
        return report.held(f"{operator.package.title} is not ready", problem)
    return Report(Status.READY, f"{operator.package.title} is running", found=operator)


def _origin(key: str, evidence: Json | None, operator: Operator | None) -> Json:
    if evidence is None:
        return {}
    origin = {"namespace": evidence["metadata"]["namespace"], "installedBy": marks.owner_of(evidence) or ""}
    return {key: origin | {"operatorVersion": operator.release if operator else ""}}


def _line(key: str, origin: Json) -> str:
    version = f", operator {origin['operatorVersion']}" if origin["operatorVersion"] else ""
    return text.clip(
        f"{key.upper()} in {origin['namespace']}{version}, installed by {origin['installedBy'] or 'others'}"
    )


def _subject(names: list[str]) -> str:
    return f"{' and '.join(names)} {'is' if len(names) == 1 else 'are'}"
