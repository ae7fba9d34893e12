"""The two pods of an all-reduce, and the rights that it takes to run them."""

import enum
import importlib.resources

from efa_stack.core import manifests, objects, rights
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.efa import claimable
from efa_stack.efa.verify import claims, pingpong, traffic

GPU_VENDOR = "nvidia.com/"
GPU = f"{GPU_VENDOR}gpu"
CONTAINER = "all-reduce"
PEER = "efa-stack/peer"
"""The annotation that tells a pod the one address from which it accepts connections."""
REACH_SECONDS = 120
"""For the pods to meet. The kubelet can take a sync period, about a minute, to show a pod its annotation."""
RUN_SECONDS = 300
"""A guess at several times what NCCL takes to start on 16 GPUs and to reduce up to 1 GiB."""

_REPORT = "/dev/termination-log"
_PEER_DIRECTORY = "/etc/efa-stack"
# NCCL_NET stays unset, so that NCCL falls back as it would in a job.
_ENVIRONMENT = {
    "FI_PROVIDER": "efa",
    "FI_EFA_USE_HUGE_PAGE": "0",
    "NCCL_DEBUG": "INFO",
    "NCCL_DEBUG_SUBSYS": "INIT,ENV",
    "NCCL_SOCKET_FAMILY": "AF_INET",
}
# A mesh's proxy would make every caller look local, and would keep the pod from ending.
_NO_MESH = {"sidecar.istio.io/inject": "false", "linkerd.io/inject": "disabled"}


class Role(enum.StrEnum):
    LAUNCHER = "launcher"
    WORKER = "worker"


def rights_in(namespace: str) -> list[rights.Right]:
    return [
        *traffic.rights_in(namespace),
        *rights.to(objects.PODS, "patch", namespace=namespace),
        *rights.to(objects.POD_LOGS, "get", namespace=namespace),
    ]


RIGHTS = [*rights_in(""), *claims.rights_in("")]
"""What `efa-stack verify --nccl` needs beyond the rights of `efa-stack status`."""


def gpu_resource(node: Node) -> str:
    return next(filter(node.advertises, [GPU, claimable.GPU]), GPU)


def gpus_of(node: Node) -> int:
    return node.advertises(gpu_resource(node))


def lifetime(run: pingpong.VerifyRun) -> int:
    """Return the seconds from a pod's start within which its script ends."""
    return _peer_seconds(run) + REACH_SECONDS + RUN_SECONDS + 30


def pod(run: pingpong.VerifyRun, node: Node, role: Role) -> Json:
    script = importlib.resources.files(__package__).joinpath("all_reduce.sh").read_text(encoding="utf-8")
    gpus, efa = gpus_of(node), run.resource_on(node)
    numbers = [gpus, _peer_seconds(run), REACH_SECONDS, RUN_SECONDS]
    container = {
        "name": CONTAINER,
        "image": run.image,
        "command": ["/bin/sh", "-c", script, CONTAINER],
        "args": [role.value, _REPORT, f"{_PEER_DIRECTORY}/peer", *map(str, numbers)],
        "env": manifests.env(_ENVIRONMENT),
        "terminationMessagePath": _REPORT,
        "terminationMessagePolicy": "FallbackToLogsOnError",
        "resources": {
            "requests": {"cpu": str(gpus), "memory": f"{2 * gpus}Gi"},
            # AWS gives eight ranks 32000Mi (awslabs/awsome-distributed-ai, micro-benchmarks/nccl-tests/kubernetes).
            # With every GPU and device requested, the scheduler keeps us off a node that a job has taken meanwhile.
            "limits": {"memory": f"{4 + 4 * gpus}Gi", gpu_resource(node): str(gpus), efa: str(node.advertises(efa))},
        },
        "securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}},
        "volumeMounts": [{"name": "shm", "mountPath": "/dev/shm"}, {"name": "peer", "mountPath": _PEER_DIRECTORY}],
    }
    manifest = run.pod_around(node, container, lifetime(run))
    peer = {"path": "peer", "fieldRef": {"fieldPath": f"metadata.annotations['{PEER}']"}}
    manifest["spec"]["volumes"] = [
        {"name": "shm", "emptyDir": {"medium": "Memory"}},
        {"name": "peer", "downwardAPI": {"items": [peer]}},
    ]
    return manifests.annotated(manifest, _NO_MESH)


def address(raw: Json | None) -> str:
    """Return a pod's IPv4 address. Open MPI has IPv6 only if built with it (config/opal_configure_options.m4)."""
    status = objects.dig(raw, "status", default={})
    addresses = [status.get("podIP", ""), *(entry["ip"] for entry in status.get("podIPs", []))]
    return next((ip for ip in addresses if "." in ip), "")


def _peer_seconds(run: pingpong.VerifyRun) -> int:
    """The pod that starts first waits for the other's image."""
    return run.start_seconds + REACH_SECONDS
