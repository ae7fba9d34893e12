"""One look of `efa-stack doctor` at a cluster. Where a stack of ours runs EFA, the verdict is that of `status`."""

import dataclasses
import enum
from collections.abc import Mapping, Sequence

from efa_stack.cli import common, installed, overview
from efa_stack.cli.doctor import needs as doctor_needs
from efa_stack.cli.doctor.needs import Needs
from efa_stack.cli.installed import Diagnosed
from efa_stack.cli.overview import Overview
from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import frozen, objects, rights, text
from efa_stack.core.platform import Release, rights_for_release
from efa_stack.core.report import NodeState, Problem, Report, Severity, Status
from efa_stack.efa import labels
from efa_stack.efa.doctor import diagnosis, hosts, plugins, snapshot
from efa_stack.efa.doctor.causes import DoctorCause
from efa_stack.efa.doctor.hosts import Host
from efa_stack.efa.doctor.plugins import InstalledBy, Plugin
from efa_stack.efa.doctor.state import FailedRead, Survey

RIGHTS = (
    *snapshot.RIGHTS,
    *doctor_needs.RIGHTS,
    *rights_for_release(),
    *rights.to(objects.CONFIG_MAPS, "list"),
    *rights.to(objects.NAMESPACES, "list"),
)
"""On a cluster of ours, the command needs those of `status` too."""
EFA = "efa"


class Readiness(enum.StrEnum):
    READY = Status.READY.value
    PENDING = Status.PENDING.value
    NO_DEVICES = Status.NO_DEVICES.value
    UNKNOWN = "Unknown"

    @property
    def exit_code(self) -> int:
        return _EXIT_CODES[self]


_EXIT_CODES = {
    Readiness.READY: 0,
    Readiness.PENDING: common.EXIT_NOT_READY,
    Readiness.UNKNOWN: common.EXIT_REFUSED,
    Readiness.NO_DEVICES: common.EXIT_NO_DEVICES,
}


@frozen.dataclass
class Conclusion:
    verdict: Readiness
    summary: str
    problems: Sequence[Problem] = ()
    """The worst first."""
    states: Mapping[str, NodeState] = dataclasses.field(default_factory=dict)
    """Of the nodes that the verdict rests on."""


@frozen.dataclass
class Checkup:
    context: str
    release: Release | None
    survey: Survey
    plugins: Sequence[Plugin]
    hosts: Sequence[Host]
    components: Sequence[Diagnosed]
    conclusion: Conclusion
    needs: Needs | None
    """None where efa-stack runs EFA, or the nodes could not be read."""
    unread: Sequence[FailedRead]
    denied: Sequence[rights.Right]

    @property
    def verdict(self) -> Readiness:
        return self.conclusion.verdict


def read(reader: Reader, stack: str | None = None) -> Checkup:
    """`stack` is the one that led to the cluster, for the commands that are suggested."""
    # A cluster that does not answer at all is a refusal, as it is for every command.
    is_open_shift = reader.platform.open_shift
    attempts = snapshot.Attempts()
    records = attempts.read("the ConfigMaps that would show efa-stack", lambda: lookups.records(reader))
    status = None
    if records is not None:
        status = attempts.read("what `efa-stack status` reads", lambda: overview.read(reader, strict=False))
    is_ours = any(record.component == EFA for record in records or ())
    survey = snapshot.read(reader, attempts, is_ours=is_ours)
    serving = plugins.of(survey)
    fleet = hosts.of(survey, serving)
    if records is None:
        is_ours = _looks_ours(serving, fleet)
    release = needs = None
    if not is_ours:
        release = attempts.read("OpenShift's version", lambda: lookups.release(reader)) if is_open_shift else None
        if survey.nodes is not None:
            needs = doctor_needs.of(reader, attempts, survey, serving, fleet, stack)
    unread = list(attempts.unread)

    if is_ours:
        conclusion = _as_status_says(status)
    elif survey.nodes is None:
        conclusion = Conclusion(Readiness.UNKNOWN, "the nodes could not be read")
    else:
        # The reads after the survey tell only what efa-stack would need, and have no bearing on whether EFA works.
        conclusion = _of_others(
            diagnosis.diagnose(survey, serving, fleet), status, reader, is_complete=not survey.unread
        )
    is_forbidden = any(entry.is_forbidden for entry in unread)
    denied = attempts.read("this user's rights", lambda: reader.denied(RIGHTS)) if is_forbidden else None
    components = status.components if status else ()
    return Checkup(reader.context, release, survey, serving, fleet, components, conclusion, needs, unread, denied or ())


def _looks_ours(serving: Sequence[Plugin], fleet: Sequence[Host]) -> bool:
    has_our_plugin = any(plugin.installer is InstalledBy.OURS for plugin in serving)
    return has_our_plugin or any(labels.SCAN in host.node.labels for host in fleet)


def _as_status_says(status: Overview | None) -> Conclusion:
    efa = next((entry.report for entry in status.components if entry.key == EFA), None) if status else None
    if status is None or efa is None:
        return Conclusion(Readiness.UNKNOWN, "efa-stack runs EFA here, and its diagnosis could not be read")
    verdict = next(verdict for verdict in Readiness if verdict.exit_code == status.exit_code)
    return _conclusion(verdict, efa, status, ())


def _of_others(efa: Report, status: Overview | None, reader: Reader, *, is_complete: bool) -> Conclusion:
    problems = [installed.pasteable(problem, reader) for problem in efa.problems]
    has_fault = any(problem.severity > Severity.NOTE for problem in problems)
    if has_fault or (status and (status.deletes or any(entry.report.pending for entry in status.components))):
        return _conclusion(Readiness.PENDING, efa, status, problems)
    doubt = next((problem for problem in problems if problem.cause == DoctorCause.MAY_HAVE_EFA), None)
    if not is_complete:
        summary = "no fault was found, but not everything could be read"
    elif doubt:
        summary = f"{text.count(efa.ready_nodes, 'EFA node')} ready, and {len(doubt.nodes)} more may have EFA"
    else:
        return _conclusion(Readiness(efa.status.value), efa, status, problems)
    unknown = dataclasses.replace(efa, summary=summary)
    return _conclusion(Readiness.UNKNOWN, unknown, status, problems)


def _conclusion(verdict: Readiness, efa: Report, status: Overview | None, of_others: Sequence[Problem]) -> Conclusion:
    problems, summaries = [*of_others, *(status.deletes if status else ())], [efa.summary]
    for component in status.components if status else ():
        problems += component.report.problems
        if component.key != EFA and component.report.status is not Status.READY:
            summaries.append(f"{component.key}: {component.report.summary}")
    # Of the notes, only that one decides a verdict, so it must not be among those that the text leaves out.
    problems.sort(key=lambda problem: (-problem.severity, problem.cause != DoctorCause.MAY_HAVE_EFA))
    return Conclusion(verdict, "; ".join(summaries), problems, {state.name: state for state in efa.nodes})
