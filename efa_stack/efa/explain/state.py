"""What `efa-stack explain` reads. Whatever could not be read is None, and never empty."""

import dataclasses
import functools
from collections.abc import Collection, Mapping, Sequence

from efa_stack.core import frozen, nodes, objects
from efa_stack.core.claims import ResourceClaim
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.efa import claimable
from efa_stack.efa.explain import members
from efa_stack.efa.explain.claims import ClaimIndex
from efa_stack.efa.explain.members import TeamMember
from efa_stack.efa.explain.subject import Subject
from efa_stack.efa.nccl_log import Reading


@frozen.dataclass
class Job:
    name: str
    uid: str
    template: TeamMember
    is_suspended: bool
    is_complete: bool
    failure: str
    wanted: int
    """How many pods should be active now."""
    succeeded: int
    is_queue: bool
    """It works through more pods than run at once, so one is often missing for a moment."""
    failed_indexes: str
    """Those that it has given up on, as in "1,3-5"."""
    refusal: str = ""
    """Why its controller last failed to create a pod."""

    @classmethod
    def parse(cls, raw: Json) -> "Job":
        spec, succeeded = raw["spec"], dig(raw, "status", "succeeded", default=0)
        conditions = [entry for entry in dig(raw, "status", "conditions", default=[]) if entry["status"] == "True"]
        failed = next((entry for entry in conditions if entry["type"] in ("Failed", "FailureTarget")), None)
        wanted = dig(spec, "parallelism", default=1)
        is_queue = dig(spec, "completions", default=0) > wanted
        failed_indexes = dig(raw, "status", "failedIndexes", default="")
        if spec.get("completions") is not None:
            wanted = min(wanted, spec["completions"] - succeeded - _count(failed_indexes))
        elif succeeded:
            wanted = 0
        is_complete = objects.is_true(raw, "Complete") or objects.is_true(raw, "SuccessCriteriaMet")
        is_over = is_complete or failed is not None
        is_suspended = bool(spec.get("suspend")) and not is_over
        return cls(
            name=raw["metadata"]["name"],
            uid=raw["metadata"]["uid"],
            template=TeamMember.parse({"metadata": raw["metadata"], "spec": spec["template"]["spec"]}),
            is_suspended=is_suspended,
            is_complete=is_complete,
            failure=f"{failed.get('reason', 'Failed')}: {failed.get('message', '')}" if failed else "",
            wanted=0 if is_over or is_suspended else wanted,
            succeeded=succeeded,
            is_queue=is_queue,
            failed_indexes=failed_indexes,
        )

    def active(self, pods: Sequence[TeamMember]) -> int:
        return sum(member.is_active and member.pod.controller == f"Job/{self.name}" for member in pods)

    def missing(self, pods: Sequence[TeamMember]) -> int:
        """Its status counts a pod that has succeeded only a moment later."""
        done = sum(member.pod.phase == "Succeeded" and member.pod.controller == f"Job/{self.name}" for member in pods)
        return max(0, self.wanted - self.active(pods) - max(0, done - self.succeeded))


def _count(indexes: str) -> int:
    ranges = [interval.split("-") for interval in indexes.split(",") if interval]
    return sum(int(ends[-1]) - int(ends[0]) + 1 for ends in ranges)


@frozen.dataclass
class ReadLog:
    pod: str
    container: str
    reading: Reading
    is_cut: bool = False
    is_previous: bool = False


@frozen.dataclass
class SubjectPods:
    subject: Subject
    pods: Sequence[TeamMember]
    jobs: Sequence[Job] = ()
    neighbours: Sequence[TeamMember] | None = ()
    """All the pods of the namespace."""

    @property
    def has_claims(self) -> bool:
        return any(member.references for member in [*self.team, *(job.template for job in self.jobs)])

    def with_claims(self, catalog: ClaimIndex) -> "SubjectPods":
        return SubjectPods(
            self.subject,
            [member.with_claims(catalog) for member in self.pods],
            [dataclasses.replace(job, template=job.template.with_claims(catalog)) for job in self.jobs],
            self.neighbours and [member.with_claims(catalog) for member in self.neighbours],
        )

    @functools.cached_property
    def examined(self) -> list[TeamMember]:
        """Pods that have ended are history while others go on, apart from a failed one that no Job has replaced."""
        if active := [member for member in self.pods if member.is_active]:
            going_on = {member.pod.controller for member in self.pods if not member.ending}
            retried = {controller for controller in going_on if controller.startswith("Job/")}
            return [
                *active,
                *(failed for failed in self.pods if failed.ending and failed.pod.controller not in retried),
            ]
        if any(job.is_suspended for job in self.jobs):
            return []
        if self.jobs and all(job.is_complete for job in self.jobs):
            return [member for member in self.pods if member.pod.phase == "Succeeded"]
        return list(self.pods)

    @functools.cached_property
    def team(self) -> list[TeamMember]:
        """The examined pods, their active peers, and their last launcher."""
        teams = {member.team for member in self.examined} - {""}
        is_live = any(member.is_active for member in self.examined)
        kin = [member for member in self.neighbours or () if member.team in teams]
        launchers = sorted((member for member in kin if member.is_launcher), key=lambda member: member.pod.created_at)
        peers = [*launchers[-1:], *(member for member in kin if member.is_active and is_live)]
        return list({member.name: member for member in [*peers, *self.examined]}.values())

    @functools.cached_property
    def placed(self) -> list[TeamMember]:
        """The examined pods that have a node. A launcher with no devices stands for its workers, which are added."""
        is_front = not any(member.uses_devices for member in self.examined)
        workers = [member for member in self.team if is_front and member.uses_devices]
        return [member for member in [*self.examined, *workers] if not member.is_waiting]

    def author(self, log: ReadLog, host: str) -> TeamMember | None:
        """Return the pod that wrote a line under this host name. A launcher passes on the lines of others."""
        own, host = self._by_name[log.pod], host.partition(".")[0]
        if host in self._by_host and not (own.uses_devices and host in own.host_names):
            return self._by_host[host]
        return own if own.uses_devices or len(self.team) == 1 else None

    @functools.cached_property
    def _by_name(self) -> dict[str, TeamMember]:
        return {member.name: member for member in self.team}

    @functools.cached_property
    def _by_host(self) -> dict[str, TeamMember]:
        """Where a launcher and a worker share a node's name, it is the worker's."""
        ranked = sorted((member for member in self.team if member.node), key=lambda member: member.uses_devices)
        return {host: member for member in ranked for host in member.host_names}

    @functools.cached_property
    def launchers(self) -> set[str]:
        return {member.name for member in self.team if member.is_launcher}

    @functools.cached_property
    def spans_nodes(self) -> bool:
        return len({member.node for member in self.team if member.accelerators or member.efa}) > 1

    @functools.cached_property
    def asks_for_devices(self) -> bool:
        return any(member.uses_devices for member in self.team)


@frozen.dataclass
class Observation:
    workload: SubjectPods
    nodes: Mapping[str, Node] | None = None
    """What DRA drivers publish is among their `allocatable`."""
    holders: Sequence[TeamMember] | None = None
    """The pods of all namespaces that hold EFA devices, or have claims."""
    diagnosis: Report | None = None
    logs: Sequence[ReadLog] = ()
    unread: Sequence[str] = ()
    read_at: float = 0
    published: claimable.Devices | None = None
    classes: Collection[str] | None = None
    """The names of the DeviceClasses."""
    served_by_class: Collection[str] = ()
    """The extended resources for which a DeviceClass stands in."""
    allocated: Sequence[ResourceClaim] | None = None
    """The claims of all namespaces that hold devices."""
    unprepared: Mapping[str, str] = dataclasses.field(default_factory=dict)
    """By a pod's UID, why its kubelet last failed to prepare its claims."""

    def knows_offers_of(self, resource: str) -> bool:
        return self.nodes is not None and (self.published is not None or resource not in claimable.RESOURCES)

    def knows_holders_of(self, resource: str) -> bool:
        return (self.allocated if resource == claimable.EFA else self.holders) is not None

    @functools.cached_property
    def _offers(self) -> dict[str, dict[str, int]]:
        return {name: members.amounts(node.allocatable) for name, node in (self.nodes or {}).items()}

    @functools.cached_property
    def _states(self) -> dict[str, NodeState]:
        return {state.name: state for state in self.diagnosis.nodes} if self.diagnosis else {}

    @functools.cached_property
    def _notes(self) -> dict[str, list[Problem]]:
        by_node: dict[str, list[Problem]] = {}
        for problem in self.diagnosis.problems if self.diagnosis else ():
            for name in problem.nodes if problem.severity is Severity.NOTE else ():
                by_node.setdefault(name, []).append(problem)
        return by_node

    def offers(self, node: Node) -> Mapping[str, int]:
        return self._offers[node.name]

    def node_of(self, member: TeamMember) -> Node | None:
        return (self.nodes or {}).get(member.node)

    def zone_of(self, member: TeamMember) -> str:
        node = self.node_of(member)
        return node.labels.get(nodes.ZONE, "") if node else ""

    def facts(self, node: Node) -> Mapping[str, str | int]:
        return self._states[node.name].facts if node.name in self._states else {}

    def problems(self, node: Node) -> list[Problem]:
        """Return the node's first broken link in the one diagnosis, and the notes that name it."""
        state = self._states.get(node.name)
        by_cause = {problem.cause: problem for problem in self._notes.get(node.name, [])}
        if state and state.problem:
            by_cause[state.problem.cause] = state.problem
        return [dataclasses.replace(problem, nodes=(node.name,)) for problem in by_cause.values()]
