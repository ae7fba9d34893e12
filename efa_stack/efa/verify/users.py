"""The pods that may be using a node's EFA devices, whether or not the scheduler knows of it."""

import posixpath

from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.efa import target

RUNNING = "status.phase!=Succeeded,status.phase!=Failed,spec.nodeName!="
_DEVICES = "/dev/infiniband"


def of_efa(raw: Json) -> Pod | None:
    """A test beside such a pod would slow its job, and would itself be slow enough to convict the node."""
    pod = Pod.parse(raw)
    # A claim may be for any device. Plugins and monitoring agents mount devices too, but hold no accelerator.
    is_user = pod.holds(target.RESOURCES) or pod.has_claims or (pod.devices and _mounts_devices(raw))
    return pod if is_user else None


def _mounts_devices(raw: Json) -> bool:
    volumes = dig(raw, "spec", "volumes", default=[])
    paths = [posixpath.normpath(volume["hostPath"]["path"]) for volume in volumes if "hostPath" in volume]
    return any(path == "/dev" or f"{path}/".startswith(f"{_DEVICES}/") for path in paths)
