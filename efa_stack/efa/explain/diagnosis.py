"""The verdict on a pod or a job."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import frozen, report, text
from efa_stack.core.causes import Shared
from efa_stack.efa.explain import findings, jobs, nccl, peers, pending, running
from efa_stack.efa.explain.causes import PeerCause
from efa_stack.efa.explain.findings import Finding
from efa_stack.efa.explain.state import Observation, ReadLog, SubjectPods
from efa_stack.efa.explain.subject import Kind, Subject
from efa_stack.efa.nccl_log import Fabric


@frozen.dataclass
class Explanation:
    subject: Subject
    phases: dict[str, int]
    findings: Sequence[Finding]
    logs: Sequence[ReadLog]
    not_checked: Sequence[str]

    @property
    def has_fault(self) -> bool:
        return any(finding.is_fault for finding in self.findings)


def explain(observed: Observation) -> Explanation:
    workload = observed.workload
    unmerged = [
        *(finding for job in workload.jobs for finding in jobs.findings(job, observed)),
        *pending.findings([member for member in workload.examined if member.is_waiting], observed),
        *(finding for log in observed.logs for finding in nccl.findings(log, observed)),
        *(finding for member in workload.placed for finding in running.findings(member, observed)),
        *peers.findings(observed),
    ]
    phases = collections.Counter(
        "Terminating" if member.pod.terminating and not member.has_ended else member.pod.phase
        for member in workload.pods
    )
    return Explanation(
        workload.subject,
        dict(sorted(phases.items())),
        [_held_against_logs(finding, observed) for finding in findings.merged(unmerged)],
        observed.logs,
        [*observed.unread, *peers.not_checked(observed), *_not_checked(observed)],
    )


def _held_against_logs(finding: Finding, observed: Observation) -> Finding:
    """What a spec foretells is only a note once the logs of such pods show that it did not happen."""
    if finding.cause not in (*running.SUSPICIONS, PeerCause.PEERS_UNEQUAL) or not finding.is_fault:
        return finding
    telling = [log for log in observed.logs if _speaks_of(log, finding.pods, observed.workload)]
    remote = [log for log in telling if not nccl.is_local(log, observed.workload)]
    if not telling or not all(map(_is_on_efa, remote)):
        return finding
    how = "uses EFA all the same" if remote else "stays on one node"
    return dataclasses.replace(finding, detail=f"{finding.detail}; the log shows that NCCL {how}", is_fault=False)


def _speaks_of(log: ReadLog, pods: Sequence[str], workload: SubjectPods) -> bool:
    """That other workers are on EFA says nothing of one that has not named its network."""
    authors = (workload.author(log, host) for host in log.reading.hosts)
    return not {author.name if author else log.pod for author in authors}.isdisjoint(pods)


def _is_on_efa(log: ReadLog) -> bool:
    return log.reading.transport.value is Fabric.EFA and not log.reading.failures


def _not_checked(observed: Observation) -> Iterator[str]:
    workload = observed.workload
    if workload.subject.kind not in (Kind.POD, Kind.JOB) and not workload.jobs:
        yield f"the {workload.subject} itself, and so whether it has all the pods that it should"
    if passed_over := len(workload.pods) - len(workload.examined):
        yield f"{text.count(passed_over, 'pod')} that ended or began to be deleted"
    if claiming := [member.name for member in [*workload.examined, *workload.placed] if member.has_unknown_claims]:
        yield f"the resource claims of {text.some(claiming)}, which may give EFA devices"
    if observed.nodes is not None and (gone := {member.node for member in workload.examined} - {"", *observed.nodes}):
        yield f"{text.nodes(gone)} that the cluster no longer has"
    hosts = [node for member in workload.placed if member.efa and (node := observed.node_of(member))]
    doubts = [problem for node in hosts for problem in observed.problems(node) if problem.cause == Shared.NOT_CHECKED]
    for problem in report.grouped(doubts):
        yield f"on {text.nodes(problem.nodes)}, {text.clip(problem.detail)}"
    silent = collections.defaultdict(list)
    if any(log.pod in workload.launchers and not nccl.silence(log) for log in observed.logs):
        return
    for log in observed.logs:
        if why := nccl.silence(log):
            silent[why].append(log.pod)
    for why, pods in silent.items():
        yield f"NCCL's transport in {text.some(pods)}, of which the log does not say. In what was read, {why}"
    if unread := len(nccl.worth_reading(workload)[nccl.MOST_LOGS :]):
        yield f"{text.count(unread, 'more log')}: ask about a pod by its name to have its log read"
