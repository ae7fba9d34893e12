"""A job's pod: what it asks for, and how far it has come."""

import collections
import dataclasses
import datetime
import functools
import re
from collections.abc import Iterable, Mapping

from efa_stack.core import frozen, quantities, text
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa import claimable
from efa_stack.efa.explain.claims import Claimed, ClaimIndex, Reference

HUGE_PAGES = "hugepages-2Mi"

# NVIDIA's plugin names MIG slices mig-1g.5gb and the like, and time slices gpu.shared.
_ACCELERATORS = ("nvidia.com/gpu", "nvidia.com/mig-", "amd.com/gpu", "aws.amazon.com/neuron", "habana.ai/gaudi")
_EFA = re.compile(r"[^/]+/(.*[^a-z0-9])?efa([^a-z0-9].*)?", re.IGNORECASE)
_PLACEMENT = ("nodeSelector", "affinity", "tolerations")
_LAUNCHER_LABELS = ("training.kubeflow.org/job-role", "training.kubeflow.org/replica-type")
# Their pods are copies of a server, which do not talk to each other.
_REPLICATORS = ("ReplicaSet", "ReplicationController", "DaemonSet")


def is_efa(resource: str) -> bool:
    return resource == claimable.EFA or bool(_EFA.fullmatch(resource))


def efa_of(amounts: Mapping[str, int]) -> dict[str, int]:
    return {resource: count for resource, count in amounts.items() if is_efa(resource)}


def accelerators_of(amounts: Mapping[str, int]) -> dict[str, int]:
    return {
        resource: count for resource, count in amounts.items() if resource.startswith((*_ACCELERATORS, claimable.GPU))
    }


def amounts(resources: Mapping[str, str]) -> dict[str, int]:
    """Return the devices and huge pages of which there are any. The server has seen to it that they are whole."""
    counted = {
        resource: quantities.whole(str(quantity))
        for resource, quantity in resources.items()
        if "/" in resource or resource.startswith("hugepages-") or resource in claimable.RESOURCES
    }
    return {resource: count for resource, count in counted.items() if count}


@frozen.dataclass
class Crash:
    ending: str
    at: float
    restarts: int

    @classmethod
    def parse(cls, status: Json) -> "Crash | None":
        last = dig(status, "lastState", "terminated", default={})
        if dig(status, "state", "running") is None or not last.get("exitCode"):
            return None
        at = datetime.datetime.fromisoformat(last["finishedAt"]).timestamp() if last.get("finishedAt") else 0
        ending = text.clip(f"exited with {last['exitCode']} ({last.get('reason', 'Error')})")
        return cls(ending, at, status.get("restartCount", 1))


@frozen.dataclass
class Container:
    name: str
    amounts: Mapping[str, int]
    is_init: bool
    """It ends before the others start, which a sidecar does not."""
    is_privileged: bool
    env: Mapping[str, str]
    """The variables of NCCL and libfabric whose values the spec has."""
    host_paths: tuple[str, ...]
    has_run: bool
    has_run_before: bool
    """There is a log of an earlier run besides that of the present one."""
    crash: Crash | None
    """How its last run failed, if it runs again."""
    claims: tuple[tuple[str, str], ...] = ()
    """The pod's claims that it names, each with one request of it or else "" for all."""

    @property
    def efa(self) -> int:
        return sum(efa_of(self.amounts).values())

    @property
    def accelerators(self) -> int:
        return sum(accelerators_of(self.amounts).values())

    @classmethod
    def parse(cls, raw: Json, pod: Json, *, is_init: bool) -> "Container":
        volumes = dig(pod, "spec", "volumes", default=[])
        host_paths = {volume["name"]: volume["hostPath"]["path"] for volume in volumes if volume.get("hostPath")}
        status = next((status for status in _statuses(pod) if status["name"] == raw["name"]), {})
        is_started = bool(dig(status, "state", default={}).keys() & {"running", "terminated"})
        has_ended = dig(status, "lastState", "terminated") is not None
        return cls(
            name=raw["name"],
            amounts=amounts(
                dig(raw, "resources", "requests", default={}) | dig(raw, "resources", "limits", default={})
            ),
            is_init=is_init and raw.get("restartPolicy") != "Always",
            is_privileged=dig(raw, "securityContext", "privileged", default=False),
            env={
                variable["name"]: variable["value"]
                for variable in dig(raw, "env", default=[])
                if variable["name"].startswith(("NCCL_", "FI_")) and "value" in variable
            },
            host_paths=tuple(
                f"{host_paths[mount['name']]}/{mount.get('subPath', '')}"
                for mount in dig(raw, "volumeMounts", default=[])
                if mount["name"] in host_paths
            ),
            has_run=is_started or has_ended,
            has_run_before=is_started and has_ended,
            crash=Crash.parse(status),
            claims=tuple((use["name"], use.get("request", "")) for use in dig(raw, "resources", "claims", default=[])),
        )


@frozen.dataclass
class TeamMember:
    pod: Pod
    node: str
    """Empty until it is bound."""
    host_names: tuple[str, ...]
    """What NCCL may call it, which is a host name up to the first dot."""
    containers: tuple[Container, ...]
    """The init containers and sidecars come first, in their order."""
    main: str
    """The container that `kubectl logs` would take."""
    placement: Json
    """The fields of its spec that choose among nodes."""
    gates: tuple[str, ...]
    scheduler: str
    refusal: str
    """Why the scheduler last found no node."""
    nominated: str
    ending: str
    """What is known of why it failed."""
    uses_host_network: bool = False
    references: tuple[Reference, ...] = ()
    claims: tuple[Claimed, ...] | None = None
    """None until they have been read. From then on, their devices are among the containers' `amounts`."""
    uid: str = ""

    @classmethod
    def parse(cls, raw: Json) -> "TeamMember":
        spec, pod = raw["spec"], Pod.parse(raw)
        conditions = dig(raw, "status", "conditions", default=[])
        scheduled: Json = next((entry for entry in conditions if entry["type"] == "PodScheduled"), {})
        is_refused = scheduled.get("status") == "False" and scheduled.get("reason") != "SchedulingGated"
        hosts = [pod.name, spec.get("hostname"), spec.get("nodeName") if spec.get("hostNetwork") else None]
        return cls(
            pod=pod,
            node=spec.get("nodeName", ""),
            host_names=tuple(host.partition(".")[0] for host in hosts if host),
            containers=(
                *(Container.parse(entry, raw, is_init=True) for entry in dig(spec, "initContainers", default=[])),
                *(Container.parse(entry, raw, is_init=False) for entry in spec["containers"]),
            ),
            main=pod.annotations.get("kubectl.kubernetes.io/default-container") or spec["containers"][0]["name"],
            placement={field: spec[field] for field in _PLACEMENT if spec.get(field)},
            gates=tuple(gate["name"] for gate in dig(spec, "schedulingGates", default=[])),
            scheduler=spec.get("schedulerName", "default-scheduler"),
            refusal=scheduled.get("message", "") if is_refused else "",
            nominated=dig(raw, "status", "nominatedNodeName", default=""),
            ending=_ending(raw) if pod.phase == "Failed" else "",
            uses_host_network=bool(spec.get("hostNetwork")),
            references=Reference.all_of(raw),
            uid=raw["metadata"].get("uid", ""),
        )

    def with_claims(self, catalog: ClaimIndex) -> "TeamMember":
        claims = catalog.resolve(self.references, has_ended=self.has_ended) if self.references else None
        if claims is None:
            return self
        by_name = {claimed.reference.name: claimed for claimed in claims}
        efa = sum(claimed.amounts()[claimable.EFA] for claimed in claims)

        def equipped(container: Container) -> Container:
            named: collections.Counter[str] = collections.Counter()
            for name, request in container.claims:
                named += by_name[name].amounts(request) if name in by_name else collections.Counter()
            # dranet gives every container all the pod's devices (kubernetes-sigs/dranet, pkg/driver/nri_hooks.go).
            # Here they count for those that may have a use for them.
            if efa and (named or container.accelerators or container.name == self.main):
                named[claimable.EFA] = efa
            return dataclasses.replace(container, amounts={**container.amounts, **named})

        return dataclasses.replace(self, claims=claims, containers=tuple(map(equipped, self.containers)))

    @property
    def has_unknown_claims(self) -> bool:
        """Whether its claims may give EFA devices that are not counted."""
        if self.claims is None:
            return bool(self.references)
        # Once it has ended, nothing says how many "all" were.
        return any(not claimed.is_known or (claimed.takes_all and self.node) for claimed in self.claims)

    @functools.cached_property
    def claimed(self) -> dict[str, int]:
        """What its claims have or ask for. Unlike what a limit gives, containers share it."""
        return dict(sum((claimed.amounts() for claimed in self.claims or ()), collections.Counter[str]()))

    def held_by(self, containers: Iterable[Container]) -> dict[str, int]:
        together = sum((collections.Counter(container.amounts) for container in containers), collections.Counter[str]())
        return {resource: min(count, self.claimed.get(resource, count)) for resource, count in together.items()}

    @property
    def name(self) -> str:
        return self.pod.name

    @property
    def has_ended(self) -> bool:
        return self.pod.phase in ("Succeeded", "Failed")

    @property
    def is_active(self) -> bool:
        return not (self.has_ended or self.pod.terminating)

    @property
    def is_waiting(self) -> bool:
        return not (self.node or self.has_ended)

    @property
    def is_launcher(self) -> bool:
        """mpirun gathers the output of all ranks."""
        return any(self.pod.labels.get(label) == "launcher" for label in _LAUNCHER_LABELS)

    @property
    def team(self) -> str:
        """What it has in common with the pods that it may talk to. It is empty for a pod that is alone."""
        is_replica = self.pod.controller.partition("/")[0] in _REPLICATORS
        return self.pod.group or ("" if is_replica else self.pod.controller)

    @property
    def lasting(self) -> list[Container]:
        return [container for container in self.containers if not container.is_init]

    @functools.cached_property
    def efa(self) -> int:
        """The devices that its running containers have."""
        return sum(efa_of(self.held_by(self.lasting)).values())

    @functools.cached_property
    def accelerators(self) -> int:
        return sum(accelerators_of(self.held_by(self.lasting)).values())

    @functools.cached_property
    def uses_devices(self) -> bool:
        return bool(self.efa or self.accelerators or self.has_unknown_claims)

    @functools.cached_property
    def requests(self) -> dict[str, int]:
        """What the scheduler sets aside for it (PodRequests in k8s.io/component-helpers v0.34, resource/helpers.go)."""
        running: collections.Counter[str] = collections.Counter()
        peak: collections.Counter[str] = collections.Counter()
        for container in self.containers:
            together = running + collections.Counter(container.amounts)
            peak |= together
            if not container.is_init:
                running = together
        return dict(peak) | self.claimed


def _statuses(raw: Json) -> list[Json]:
    status = dig(raw, "status", default={})
    return [*dig(status, "initContainerStatuses", default=[]), *dig(status, "containerStatuses", default=[])]


def _ending(raw: Json) -> str:
    if reason := dig(raw, "status", "reason"):
        return text.clip(f"{reason}: {dig(raw, 'status', 'message', default='')}")
    # A sidecar is killed when the others have ended, so theirs is the exit code that tells.
    sidecars = [entry["name"] for entry in dig(raw, "spec", "initContainers", default=[]) if entry.get("restartPolicy")]
    for status in sorted(_statuses(raw), key=lambda status: status["name"] in sidecars):
        if code := dig(status, "state", "terminated", "exitCode"):
            reason = dig(status, "state", "terminated", "reason", default="Error")
            return text.clip(f"container {status['name']} exited with {code} ({reason})")
    return "its status gives no reason"
