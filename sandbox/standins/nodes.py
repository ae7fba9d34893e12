"""The Node object that a machine's kubelet registers."""

from sandbox.api import Object
from sandbox.spec import ClusterSpec
from sandbox.standins import objects
from sandbox.standins.machine import Machine

NOT_READY = "node.kubernetes.io/not-ready"
NOT_READY_TAINTS = [{"key": NOT_READY, "effect": effect} for effect in ("NoSchedule", "NoExecute")]

_CAPACITY = {"cpu": "96", "memory": "1176293Mi", "pods": "250", "ephemeral-storage": "500Gi", "hugepages-1Gi": "0"}


def manifest(machine: Machine, cluster: ClusterSpec) -> Object:
    group = machine.group
    taints: list[Object] = [taint.model_dump() for taint in group.taints]
    if group.role == "control-plane":
        role = "master" if cluster.openshift else "control-plane"
        taints.append({"key": f"node-role.kubernetes.io/{role}", "effect": "NoSchedule"})
    if not machine.ready:
        taints += NOT_READY_TAINTS
    capacity = {**_CAPACITY, "hugepages-2Mi": "10256Mi" if group.efa else "0"}
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": machine.name,
            "labels": _labels(machine, cluster),
            # Every kubelet sets it, and the real nfd-master cannot patch a Node that has no annotations.
            "annotations": {"volumes.kubernetes.io/controller-managed-attach-detach": "true"},
        },
        "spec": {"providerID": f"aws:///{group.zone}/i-{objects.digest(machine.name)}", "taints": taints},
        "status": {
            "capacity": capacity,
            "allocatable": capacity,
            "conditions": conditions(machine),
            "addresses": [
                {"type": "InternalIP", "address": machine.address},
                {"type": "Hostname", "address": machine.name},
            ],
            "nodeInfo": {
                **system_info(machine),
                "architecture": group.arch,
                "operatingSystem": "linux",
                "kubeletVersion": "v1.34.3",
                "containerRuntimeVersion": "cri-o://1.34.0" if cluster.openshift else "containerd://2.1.4",
            },
            "images": [_cached_image(number) for number in range(group.cached_images)],
        },
    }


def system_info(machine: Machine) -> Object:
    return {"kernelVersion": machine.kernel, "osImage": machine.os_image, "bootID": machine.boot_id}


def conditions(machine: Machine) -> list[Object]:
    times = {"lastHeartbeatTime": objects.now(), "lastTransitionTime": objects.now()}
    pressures = [{"type": f"{what}Pressure", "status": "False", **times} for what in ("Memory", "Disk", "PID")]
    reason = "KubeletReady" if machine.ready else "KubeletNotReady"
    return [*pressures, {"type": "Ready", "status": str(machine.ready), "reason": reason, **times}]


def _labels(machine: Machine, cluster: ClusterSpec) -> dict[str, str]:
    group = machine.group
    worker_roles = ["worker"] if cluster.openshift else []
    roles = ["control-plane", "master"] if group.role == "control-plane" else worker_roles
    return {
        "kubernetes.io/hostname": machine.name,
        "kubernetes.io/os": "linux",
        "kubernetes.io/arch": group.arch,
        "node.kubernetes.io/instance-type": machine.instance_type,
        "topology.kubernetes.io/region": group.zone[:-1],
        "topology.kubernetes.io/zone": group.zone,
        **{f"node-role.kubernetes.io/{role}": "" for role in roles},
        **group.labels,
    }


def _cached_image(number: int) -> Object:
    repository = f"registry.example.com/platform/component-{number}"
    return {"names": [f"{repository}@sha256:{number:064x}", f"{repository}:v1.{number}"], "sizeBytes": 400_000_000}
