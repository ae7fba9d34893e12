"""What a diagnosis says of GPU nodes without holding a run back."""

import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import nfd, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod
from efa_stack.core.report import Problem, Severity
from efa_stack.gpu import distributions, labels, systems
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.state import Observation
from efa_stack.gpu.target import Target

_UPGRADE_ANNOTATION = "nvidia.com/gpu-driver-upgrade-enabled"


def caveats(selected: Sequence[Node], old_pods: Sequence[Pod], stale: Sequence[Problem]) -> list[str]:
    """Return what a count of ready nodes would hide."""
    clauses = []
    if behind := {pod.node for pod in old_pods}:
        is_everywhere = behind >= {node.name for node in selected}
        extent = "in effect on no node" if is_everywhere else f"not in effect on {text.nodes(behind)}"
        clauses.append(f"the last change of the driver or toolkit is {extent}")
    if stale:
        clauses.append(f"the RHCOS label is stale on {text.nodes([note.nodes[0] for note in stale])}")
    return clauses


def stale_label(target: Target, node: Node) -> Problem | None:
    labelled, booted = node.labels.get(labels.RHCOS), systems.booted_rhcos(node)
    if target.mode != "toolkit" or not (labelled and booted) or labelled == booted:
        return None
    detail = f"the node runs RHCOS {booted} and is labelled {labelled}, so it gets that version's Driver Toolkit"
    remedy = f"Restart NFD's worker on the node, or remove {labels.RHCOS} if it was set by hand. Then run `pulumi up`."
    return Problem(GpuCause.SYSTEM_LABEL_STALE, Severity.NOTE, detail, remedy, (node.name,), if_strict=Severity.STUCK)


def how_to_replace(pod: Pod) -> str:
    return f"Once {pod.node} has no GPU jobs, run `kubectl -n {pod.namespace} delete pod {pod.name}`."


def without_gdrcopy(node: Node, pod: Pod) -> Problem:
    detail = "gdrdrv is not loaded, as the driver's pod is from before GDRCopy was switched on"
    remedy = how_to_replace(pod)
    return Problem(GpuCause.GDRCOPY_NOT_LOADED, Severity.NOTE, detail, remedy, (node.name,), if_strict=Severity.STUCK)


def outdated(pod: Pod, *, has_peer_memory: bool = False) -> Problem:
    detail = "a driver or toolkit pod is from before the last change, which is not in effect there"
    reboot = " Then reboot the node, since efa_nv_peermem holds the old driver." if has_peer_memory else ""
    remedy = f"{how_to_replace(pod)}{reboot} `efa-stack status` lists every such pod."
    return Problem(GpuCause.DRIVER_OUTDATED, Severity.NOTE, detail, remedy, (pod.node,))


def advice(target: Target, observed: Observation) -> Iterator[Problem]:
    """Yield what does not hold a run back, and is likely not what the user meant."""
    for node in observed.nodes:
        if not target.parts_on(node):
            if distributions.with_its_own_plugin(node):
                continue
            detail = f"it has GPUs, and nodeSelector, {labels.OPERANDS} or {labels.WORKLOAD} leaves it out"
            yield Problem(Shared.NOT_SELECTED, Severity.NOTE, detail, "Change that to add it.", (node.name,))
        elif node.annotations.get(_UPGRADE_ANNOTATION) == "true":
            detail = "a GPU Operator left an annotation that stops a new driver pod from clearing the node"
            remedy = f"Run `kubectl annotate node --all {_UPGRADE_ANNOTATION}-`."
            yield Problem(GpuCause.UPGRADE_ANNOTATION_LEFT, Severity.NOTE, detail, remedy, (node.name,))


def unscanned(target: Target, observed: Observation, counted: set[str], likely: set[str]) -> list[Problem]:
    """A likely GPU node that only a later edition counts is a failure under `--strict`."""
    others = [node for node in observed.unscanned if node.name not in counted and target.selects(node)]
    return [
        dataclasses.replace(note, if_strict=Severity.WAITING) if note.nodes[0] in likely else note
        for note in nfd.unscanned_workers(others, any_found=bool(observed.nodes))
    ]
