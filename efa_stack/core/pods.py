"""Pods, reduced to what a diagnosis needs."""

import dataclasses
from collections.abc import Iterable, Mapping

from efa_stack.core import frozen, objects
from efa_stack.core.objects import Json, dig

# These gather pods that have different controllers, or none, into one job.
JOB_SET_LABEL = "jobset.sigs.k8s.io/jobset-name"
KUBEFLOW_LABEL = "training.kubeflow.org/job-name"
_JOB_LABELS = (
    JOB_SET_LABEL,
    KUBEFLOW_LABEL,
    "leaderworkerset.sigs.k8s.io/group-key",
    "kueue.x-k8s.io/pod-group-name",
    "scheduling.x-k8s.io/pod-group",
)
ON_A_NODE = "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!="
"""The field selector of the pods that are bound and have not ended, and so can hold devices."""
_UNDER_WAY = ("", "PodInitializing", "ContainerCreating")


@frozen.dataclass
class ClaimedDevice:
    driver: str
    """The DRA driver that publishes it."""
    name: str


@frozen.dataclass
class Pod:
    namespace: str
    name: str
    node: str = ""
    phase: str = "Running"
    ready: bool = True
    ready_since: float = 0
    """When `ready` last changed, in seconds of the node's clock."""
    created_at: float = 0
    restarted_at: float = 0
    """When its containers were last stopped or started again through no failure of theirs, as a reboot does."""
    terminating: bool = False
    labels: Mapping[str, str] = dataclasses.field(default_factory=dict)
    annotations: Mapping[str, str] = dataclasses.field(default_factory=dict)
    devices: frozenset[str] = frozenset()
    """The extended resources that it requests."""
    has_claims: bool = False
    """It gets devices through Dynamic Resource Allocation, of which its requests say nothing."""
    images: tuple[str, ...] = ()
    """Of its containers, in their order."""
    container: str = ""
    """The first container that has failed, or else that is not ready. The next three fields describe it."""
    image: str = ""
    reason: str = ""
    message: str = ""
    controller: str = ""
    """The kind and name of the object that made it."""
    has_empty_dir: bool = False
    claimed: frozenset[ClaimedDevice] = frozenset()
    """What its ResourceClaims hold. The pod itself does not say, so only `core.claims` fills this in."""
    monitored: frozenset[ClaimedDevice] = frozenset()
    """Likewise what they give it with admin access, which leaves a device free for a job."""

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    @property
    def group(self) -> str:
        """The name of its JobSet, Kubeflow job or pod group, if it has one."""
        return next((self.labels[label] for label in _JOB_LABELS if label in self.labels), "")

    @property
    def job(self) -> str:
        """A name that it shares with the pods that start and end with it."""
        return f"{self.namespace}/{self.group or self.controller or self.name}"

    def holds(self, prefixes: Iterable[str]) -> bool:
        """Tell whether it requests a resource whose name starts so, or has claimed a device of such a DRA driver."""
        names = [*self.devices, *(device.driver for device in self.claimed)]
        return any(name.startswith(tuple(prefixes)) for name in names)

    @classmethod
    def parse(cls, raw: Json) -> "Pod":
        metadata, spec = raw["metadata"], raw["spec"]
        return cls(
            namespace=metadata["namespace"],
            name=metadata["name"],
            node=spec.get("nodeName") or _target_node(spec),
            phase=dig(raw, "status", "phase", default="Pending"),
            ready=objects.is_true(raw, "Ready"),
            ready_since=_ready_since(raw),
            created_at=objects.seconds_of(metadata.get("creationTimestamp")),
            restarted_at=_restarted_at(raw),
            terminating="deletionTimestamp" in metadata,
            labels=dig(metadata, "labels", default={}),
            annotations=dig(metadata, "annotations", default={}),
            devices=_devices(spec),
            has_claims=bool(spec.get("resourceClaims")),
            images=tuple(container.get("image", "") for container in spec["containers"]),
            controller=_controller(metadata),
            has_empty_dir=any("emptyDir" in volume for volume in dig(spec, "volumes", default=[])),
            claimed=frozenset(),
            monitored=frozenset(),
            **_trouble(dig(raw, "status", default={})),
        )


def located(pods: Iterable[Pod]) -> list[str]:
    return sorted(f"{pod} on {pod.node}" for pod in pods)


def _controller(metadata: Json) -> str:
    owners = [owner for owner in dig(metadata, "ownerReferences", default=[]) if owner.get("controller")]
    return f"{owners[0]['kind']}/{owners[0]['name']}" if owners else ""


def _ready_since(raw: Json) -> float:
    for condition in dig(raw, "status", "conditions", default=[]):
        if condition["type"] == "Ready" and condition.get("lastTransitionTime"):
            return objects.seconds_of(condition["lastTransitionTime"])
    return 0


def _restarted_at(raw: Json) -> float:
    init = dig(raw, "status", "initContainerStatuses", default=[])
    first: Json = next(iter(init or dig(raw, "status", "containerStatuses", default=[])), {})
    state = dig(first, "state", "running") or dig(first, "state", "terminated", default={})
    # The runtime does not know how a container ended when the node went down.
    if "Unknown" in state.get("reason", ""):
        return _ready_since(raw)
    ended_by_itself = ("Error", "OOMKilled") if init else ("Error", "OOMKilled", "Completed")
    if not first.get("restartCount") or dig(first, "lastState", "terminated", "reason") in ended_by_itself:
        return 0
    return objects.seconds_of(state.get("startedAt")) or _ready_since(raw)


def _target_node(spec: Json) -> str:
    """Return the node of a DaemonSet's pod that the scheduler has not bound yet."""
    required = dig(spec, "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution")
    for term in dig(required, "nodeSelectorTerms", default=[]):
        for field in term.get("matchFields", []):
            if field.get("operator") != "NotIn":
                return str(field["values"][0])
    return ""


def _devices(spec: Json) -> frozenset[str]:
    names: set[str] = set()
    for container in [*spec.get("initContainers", []), *spec["containers"]]:
        limits = dig(container, "resources", "limits", default={})
        names.update(name for name, quantity in limits.items() if "/" in name and quantity != "0")
    return frozenset(names)


def _trouble_of(container: Json) -> dict[str, str]:
    state = dig(container, "state", "waiting") or dig(container, "state", "terminated", default={})
    return {
        "container": container["name"],
        "image": container.get("image", ""),
        "reason": state.get("reason", ""),
        "message": dig(container, "lastState", "terminated", "message") or state.get("message", ""),
    }


def _trouble(status: Json) -> dict[str, str]:
    troubles = [
        _trouble_of(container)
        for container in [*status.get("initContainerStatuses", []), *status.get("containerStatuses", [])]
        if not container.get("ready") and dig(container, "state", "terminated", "exitCode") != 0
    ]
    if troubles:
        # A proxy that is not ready must not hide the container that crashes behind it.
        return next((trouble for trouble in troubles if trouble["reason"] not in _UNDER_WAY), troubles[0])
    for condition in status.get("conditions", []):
        if condition.get("reason") == "Unschedulable":
            return {"reason": "Unschedulable", "message": condition.get("message", "")}
    return {}
