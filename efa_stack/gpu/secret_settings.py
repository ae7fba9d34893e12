"""What a diagnosis takes from the live DaemonSets where the record leaves secret settings out."""

import dataclasses
from collections.abc import Iterable

from efa_stack.core import placement
from efa_stack.core.objects import Json
from efa_stack.gpu import labels, pods
from efa_stack.gpu.settings import VgpuManager, Workload
from efa_stack.gpu.target import PLUGIN, VGPU_MANAGER, Target


def restored(target: Target, daemon_sets: Iterable[Json]) -> Target:
    """Without its image or version the whole of `vgpuManager` is lost, and with it the use of each node."""
    tests = {pods.part_of(daemon_set): _workload_test(daemon_set) for daemon_set in daemon_sets}
    if not tests.get(PLUGIN):
        return target
    default: Workload = "vm-passthrough"
    for part in (VGPU_MANAGER, PLUGIN):
        if tests.get(part) == "NotIn":
            default = part.workload
    manager = VgpuManager(image="secret", version="secret", default_workload=default)
    return dataclasses.replace(target, settings=target.settings.model_copy(update={"vgpu_manager": manager}))


def _workload_test(daemon_set: Json) -> str:
    """Return the operator with which it asks for a node's use. That for the default use is NotIn."""
    for term in placement.node_terms(daemon_set):
        for expression in term.get("matchExpressions", []):
            if expression["key"] == labels.WORKLOAD:
                return str(expression["operator"])
    return ""
