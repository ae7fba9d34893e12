"""The reads of `efa-stack explain`. Only that of the subject must succeed: what else fails is listed as unread."""

import concurrent.futures
import dataclasses
import time
from collections.abc import Callable, Mapping, Sequence

from efa_stack.cluster import logs
from efa_stack.cluster.reader import Reader
from efa_stack.core import claims, errors, objects, pods, rights, text
from efa_stack.core.objects import Api, Json, dig
from efa_stack.core.report import Report
from efa_stack.efa import claimable, nccl_log
from efa_stack.efa.doctor.snapshot import Attempts
from efa_stack.efa.doctor.state import FailedRead
from efa_stack.efa.dra import slices
from efa_stack.efa.explain import members, nccl, subject
from efa_stack.efa.explain.claims import ClaimIndex
from efa_stack.efa.explain.members import Container, TeamMember
from efa_stack.efa.explain.state import Job, Observation, ReadLog, SubjectPods
from efa_stack.efa.explain.subject import Kind, Subject

JOBS = Api("batch/v1", "Job", "jobs")
RIGHTS = [
    *rights.to(objects.PODS, "get", "list"),
    *rights.to(objects.POD_LOGS, "get"),
    *rights.to(JOBS, "get", "list"),
    *rights.to(objects.EVENTS, "list"),
    *rights.to(objects.NODES, "list"),
    *rights.to(objects.RESOURCE_CLAIMS[0], "list"),
    *rights.to(claimable.TEMPLATES[0], "list"),
]
"""What `efa-stack explain` uses beyond the rights of `efa-stack doctor`."""


class Reads:
    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._attempts = Attempts()
        self._attempt = self._attempts.read

    def observed(self, asked: Subject, diagnose: Callable[[Attempts], Report]) -> Observation:
        """`diagnose` judges the nodes, and notes what it could not read."""
        workload = self._workload(asked)
        holders = diagnosis = allocated = None
        fleet = self._attempt("the nodes, and so what they offer and their zones", self._reader.cached().nodes)
        resource_slices = None if fleet is None else self._slices(workload)
        published = None if resource_slices is None else claimable.devices(resource_slices)
        classes = None
        if workload.has_claims or (published and published[claimable.EFA]):
            classes = self._by_name("the DeviceClasses", claimable.CLASSES)
        if workload.has_claims:
            workload = workload.with_claims(self._catalog(workload, classes, resource_slices or ()))
        if fleet is not None:
            fleet = claimable.counted(fleet, published or {})
            wanted = {
                name
                for examined in workload.examined
                if examined.is_waiting
                for name in members.efa_of(examined.requests)
            }
            if wanted:
                holders = self._attempt("which pods of other namespaces hold devices", self._holders)
            if claimable.EFA in wanted:
                allocated = self._attempt("which claims of other namespaces hold devices", self._allocated)
            if not all(member.has_ended for member in workload.examined) or not workload.examined:
                diagnosis = self._attempt("the nodes' own diagnosis", lambda: diagnose(self._attempts))
        nodes = None if fleet is None else {node.name: node for node in fleet}
        read_logs, unprepared = self._logs(workload), self._unprepared(workload)
        unread = [f"{entry.what}: {text.clip(entry.reason)}" for entry in self._attempts.unread]
        observed = Observation(workload, nodes, holders, diagnosis, read_logs, unread, time.time())
        served = {dig(raw, "spec", "extendedResourceName") for raw in (classes or {}).values()} - {None}
        return dataclasses.replace(
            observed,
            published=published,
            classes=classes,
            served_by_class=served,
            allocated=allocated,
            unprepared=unprepared,
        )

    def _served(self, versions: Sequence[Api]) -> Api | None:
        return next(filter(self._reader.platform.serves, versions), None)

    def _slices(self, workload: SubjectPods) -> list[Json] | None:
        api, templates = self._served(objects.RESOURCE_SLICES), [job.template for job in workload.jobs]
        if not (api and any(member.uses_devices for member in [*workload.team, *templates])):
            return []

        def read() -> list[Json]:
            drivers = claimable.DRIVERS.values() if workload.has_claims else [slices.DRIVER]
            return [raw for driver in drivers for raw in self._reader.items(api, dict, fields=f"spec.driver={driver}")]

        return self._attempt("the ResourceSlices, and so what DRA drivers offer", read)

    def _catalog(
        self, workload: SubjectPods, classes: Mapping[str, Json] | None, published: Sequence[Json]
    ) -> ClaimIndex:
        namespace = workload.subject.namespace
        return ClaimIndex(
            self._by_name("its namespace's ResourceClaims", objects.RESOURCE_CLAIMS, namespace),
            self._by_name("its namespace's ResourceClaimTemplates", claimable.TEMPLATES, namespace),
            classes,
            slices.by_node(raw for raw in published if raw["spec"]["driver"] == slices.DRIVER),
        )

    def _by_name(self, what: str, versions: Sequence[Api], namespace: str | None = None) -> dict[str, Json] | None:
        api = self._served(versions)
        listed = self._attempt(what, lambda: self._reader.items(api, dict, namespace=namespace)) if api else None
        return None if listed is None else {raw["metadata"]["name"]: raw for raw in listed}

    def _allocated(self) -> list[claims.ResourceClaim]:
        api = self._served(objects.RESOURCE_CLAIMS)
        return self._reader.items(api, claims.ResourceClaim.parse, only=claims.is_allocated) if api else []

    def _workload(self, asked: Subject) -> SubjectPods:
        def neighbours() -> list[TeamMember]:
            return self._reader.items(objects.PODS, TeamMember.parse, namespace=asked.namespace)

        if asked.kind in (Kind.ANY, Kind.POD):
            if raw := self._reader.get(objects.PODS, asked.name, asked.namespace):
                member = TeamMember.parse(raw)
                is_alone = not (member.team or member.is_waiting)
                others = [member] if is_alone else self._attempt("the other pods of its namespace", neighbours)
                return SubjectPods(dataclasses.replace(asked, kind=Kind.POD), [member], neighbours=others)
            if asked.kind is Kind.POD:
                raise subject.absent(asked)

        everyone = neighbours()
        jobs = self._jobs(asked)
        if asked.kind is Kind.ANY and any(job.name == asked.name for job in jobs or ()):
            asked = dataclasses.replace(asked, kind=Kind.JOB)
        own = [member for member in everyone if asked.includes(member.pod)]
        if not (own or jobs):
            if jobs is None:
                what = f"no pod has this name, and Jobs could not be read: {self._attempts.unread[-1].reason}"
                raise errors.Refusal(errors.Fault(f"{asked.namespace}/{asked.name}", what))
            raise subject.absent(asked)
        return SubjectPods(asked, own, self._with_refusals(jobs or [], own, asked.namespace), everyone)

    def _jobs(self, asked: Subject) -> list[Job] | None:
        def read() -> list[Job]:
            if asked.kind in (Kind.ANY, Kind.JOB) and (raw := self._reader.get(JOBS, asked.name, asked.namespace)):
                return [Job.parse(raw)]
            if asked.kind not in (Kind.ANY, Kind.JOB_SET, Kind.TRAIN_JOB):
                return []
            of_job_sets = self._reader.items(JOBS, Job.parse, namespace=asked.namespace, labels=pods.JOB_SET_LABEL)
            return [job for job in of_job_sets if job.template.pod.labels[pods.JOB_SET_LABEL] == asked.name]

        return self._attempt("the Job itself", read)

    def _with_refusals(self, jobs: Sequence[Job], own: Sequence[TeamMember], namespace: str) -> list[Job]:
        if all(job.active(own) >= job.wanted for job in jobs):
            return list(jobs)
        latest = self._latest_events("FailedCreate", namespace, "why pods are missing")
        return [dataclasses.replace(job, refusal=latest.get(job.uid, "")) for job in jobs]

    def _unprepared(self, workload: SubjectPods) -> dict[str, str]:
        """The pod's own status says only ContainerCreating (kubernetes/kubernetes v1.34, pkg/kubelet/kubelet.go)."""
        if not any(
            examined.node and examined.pod.has_claims and examined.pod.phase == "Pending"
            for examined in workload.examined
        ):
            return {}
        return self._latest_events("FailedPrepareDynamicResources", workload.subject.namespace, "why a claim fails")

    def _latest_events(self, reason: str, namespace: str, says: str) -> dict[str, str]:
        """Return the last message by the UID of its object."""

        def read() -> list[Json]:
            return self._reader.items(objects.EVENTS, dict, namespace=namespace, fields=f"reason={reason}")

        events = self._attempt(f"the events that say {says}", read) or []
        events.sort(key=lambda event: event.get("lastTimestamp") or "")
        return {event["involvedObject"].get("uid"): event.get("message", "") for event in events}

    def _holders(self) -> list[TeamMember]:
        def if_holding(raw: Json) -> TeamMember | None:
            pod = pods.Pod.parse(raw)
            return TeamMember.parse(raw) if pod.has_claims or any(map(members.is_efa, pod.devices)) else None

        return self._reader.items(objects.PODS, if_holding, fields=pods.ON_A_NODE)

    def _logs(self, workload: SubjectPods) -> list[ReadLog]:
        chosen = nccl.worth_reading(workload)[: nccl.MOST_LOGS]
        # Side by side, as the log of a node that is down takes long to fail.
        with concurrent.futures.ThreadPoolExecutor(nccl.MOST_LOGS) as pool:
            answers = list(pool.map(lambda choice: self._log(*choice), chosen))
        refused = [
            (member.name, log) for (member, _), log in zip(chosen, answers, strict=True) if isinstance(log, logs.Unread)
        ]
        if refused:
            names = text.some(name for name, _ in refused)
            self._attempts.unread.append(FailedRead(f"NCCL's transport, from the log of {names}", refused[0][1].reason))
        return [log for log in answers if isinstance(log, ReadLog)]

    def _log(self, member: TeamMember, container: Container, *, previous: bool = False) -> ReadLog | logs.Unread:
        namespace, most = member.pod.namespace, nccl.MOST_BYTES
        content = logs.read(self._reader, namespace, member.name, container.name, most_bytes=most, previous=previous)
        if isinstance(content, logs.Unread):
            return content
        log = ReadLog(
            member.name, container.name, nccl_log.read(content.text, cut=content.is_cut), content.is_cut, previous
        )
        if nccl.silence(log) and not log.reading.failures and container.has_run_before and not previous:
            earlier = self._log(member, container, previous=True)
            if isinstance(earlier, ReadLog) and (earlier.reading.failures or not nccl.silence(earlier)):
                return earlier
        return log
