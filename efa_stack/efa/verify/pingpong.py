"""The manifests of the traffic test: two pods that run libfabric's `fi_pingpong`, and their priority class."""

import dataclasses
import importlib.resources
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, manifests, objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.core.report import Problem

DEFAULT_IMAGE = "public.ecr.aws/hpc-cloud/nccl-tests:cuda13.0.2-efa1.48.0-ofiv1.19.0-ncclv2.30.4-1-testsv2.18.3"
RUN_LABEL = "efa-stack/verify"
PRIORITY_CLASSES = Api("scheduling.k8s.io/v1", "PriorityClass", "priorityclasses", namespaced=False)
PRIORITY_CLASS = "efa-stack-verify"
START_SECONDS = 600
EXCHANGE_SECONDS = 60
"""The limit on the exchange itself, which moves 2 GB."""
DEVICE_SECONDS = 15
"""The same with `--all-devices`, where each of 32 exchanges may hang."""
COUNTERS = (
    "rx_drops",
    "rdma_read_wr_err",
    "rdma_write_wr_err",
    "unresponsive_remote_events",
    "impaired_remote_conn_events",
    "retrans_timeout_events",
    "retrans_pkts",
)
"""A port's error counters (amzn/amzn-drivers, EFA 3.1.0, src/efa_verbs.c). The last four need driver 2.17.0."""
MOST_RISE = 999_999
"""pingpong.sh reports no more for one counter in one exchange."""

_REPORT = "/dev/termination-log"
_NOBODY = 65534
_MEETING_SECONDS = 10
_ENVIRONMENT = {
    "FI_EFA_USE_HUGE_PAGE": "0",
    "FI_EFA_ENABLE_SHM_TRANSFER": "0",
    # Debian's libfabric loads libinfinipath, which would turn the SIGTERM of BusyBox's `timeout` into exit code 1.
    "IPATH_NO_BACKTRACE": "1",
    # CUDA's base images ask NVIDIA's runtime for every GPU of the node, a job's included.
    "NVIDIA_VISIBLE_DEVICES": "void",
}


def seconds_for(exchanges: int) -> int:
    """Return how long a pod of `--all-devices` may run. Before each exchange, the two sides meet."""
    return exchanges * (DEVICE_SECONDS + _MEETING_SECONDS)


def priority_class() -> Json:
    """The Priority admission plugin refuses a pod whose `preemptionPolicy` is not that of its class."""
    return manifests.new(
        PRIORITY_CLASSES,
        PRIORITY_CLASS,
        # Below a pod without a class, so that a job takes the node from us. Below -10, no autoscaler adds a node.
        value=-1000,
        preemptionPolicy="Never",
        description="For the pods of `efa-stack verify`, which deletes it when it ends.",
    )


@frozen.dataclass
class VerifyRun:
    """What the pods of one `efa-stack verify` share."""

    id: str
    namespace: str
    resource: str
    open_shift: bool
    image: str = DEFAULT_IMAGE
    start_seconds: int = START_SECONDS
    """How long a pod may take to start, its image's pull included."""
    tolerations: Sequence[Json] = ()
    pull_secrets: Sequence[str] = ()
    other_resources: Sequence[str] = ()
    """Those that a node may offer in the place of `resource`: in a pool, or until a rollout has moved it."""
    makes_claims: bool = False
    """Some of its pods get ResourceClaims in the place of limits, which the session sees to."""
    sees_slices: bool = True
    unclaimable: Mapping[str, Problem] = dataclasses.field(default_factory=dict)
    """By resource, why it can make no claim for that."""

    @property
    def selector(self) -> str:
        return f"{RUN_LABEL}={self.id}"

    def resource_on(self, node: Node) -> str:
        return next(filter(node.advertises, [self.resource, *self.other_resources]), self.resource)

    def pod_name(self, node: str) -> str:
        return f"efa-verify-{self.id}-{objects.digest(node, 8)}"

    def pod(self, node: Node, server_address: str | None = None, *, devices: int = 0, exchanges: int = 0) -> Json:
        """Return the server's pod, or with its address the client's.

        With `exchanges` it makes that many, on each of its `devices` in turn. Without, it tests the first device.
        """
        # The server also waits for the client to start.
        seconds = EXCHANGE_SECONDS if server_address else self.start_seconds + 2 * EXCHANGE_SECONDS
        script = importlib.resources.files(__package__).joinpath("pingpong.sh").read_text(encoding="utf-8")
        resource = self.resource_on(node)
        survey = {
            "DEVICES": str(devices),
            "EXCHANGES": str(exchanges),
            "DEVICE_SECONDS": str(DEVICE_SECONDS),
            "COUNTERS": " ".join(COUNTERS),
        }
        container = {
            "name": "pingpong",
            "image": self.image,
            "command": ["/bin/sh", "-c", script, "pingpong"],
            "args": [_REPORT, str(seconds), *filter(None, [server_address])],
            "env": manifests.env(_ENVIRONMENT | (survey if exchanges else {}), POD_IP="status.podIP"),
            "terminationMessagePath": _REPORT,
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "resources": {
                "requests": {"cpu": "100m", "memory": "256Mi"},
                # With every device requested, the scheduler keeps us off a node that a job has taken meanwhile.
                "limits": {"memory": "2Gi", resource: str(node.advertises(resource))},
            },
            "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        }
        return self.pod_around(node, container, seconds + seconds_for(exchanges))

    def pod_around(self, node: Node, container: Json, seconds: int) -> Json:
        """Return the run's pod on this node, for a container that ends within `seconds` of its start."""
        # Not `nodeName`, which bypasses the scheduler and can make the kubelet reject a job that was just bound.
        term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": [node.name]}]}
        # OpenShift assigns a user from the namespace's range, and refuses any other.
        user = {} if self.open_shift else {"runAsUser": _NOBODY}
        spec = {
            "restartPolicy": "Never",
            "priorityClassName": PRIORITY_CLASS,
            "preemptionPolicy": "Never",
            "activeDeadlineSeconds": self.start_seconds + seconds + EXCHANGE_SECONDS,
            "terminationGracePeriodSeconds": 1,
            "automountServiceAccountToken": False,
            "affinity": {
                "nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}
            },
            "tolerations": list(self.tolerations),
            "imagePullSecrets": manifests.references(self.pull_secrets),
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}, **user},
            "containers": [container],
        }
        pod = manifests.new(objects.PODS, self.pod_name(node.name), self.namespace, spec=objects.compact(spec))
        pod["metadata"]["labels"] = {RUN_LABEL: self.id}
        if self.open_shift:
            pod["metadata"]["annotations"] = {manifests.REQUIRED_SCC: "restricted-v2"}
        return pod
