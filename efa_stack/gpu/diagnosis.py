"""Follows each node along the chain and names its first broken link.

The chain: scanned, served by a DaemonSet, driver running, toolkit running, plugin running, advertised.
"""

import dataclasses
import re
from collections.abc import Iterator, Sequence

from efa_stack.core import nfd, nodes, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.manifests import CONFIG_HASH, pod_annotation
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod, located
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.workloads import Workload
from efa_stack.gpu import driver, guards, labels, manifests, pods, variants
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.state import Observation
from efa_stack.gpu.target import DRIVER, DRIVERS, PLUGIN, RESOURCE, RULE_NAME, TOOLKIT, Part, Target
from efa_stack.gpu.variants import System

_UPGRADE_ANNOTATION = "nvidia.com/gpu-driver-upgrade-enabled"
# g4ad has AMD's GPUs.
_GPU_INSTANCE_TYPE = re.compile(r"(?!g4ad)(p|gr?)\d[-\w]*\.\w+")


class _OnDelete(Workload):
    """A DaemonSet whose pods only a person replaces, so that no wait is for a newer one."""

    def is_outdated(self, pod: Pod) -> bool:
        return False


def diagnose(target: Target, seen: Observation) -> Report:
    selected = [node for node in seen.nodes if target.parts_on(node)]
    # Until NFD has scanned it, a node that looks like a GPU node must be taken for one.
    likely = [node for node in seen.unscanned if _is_likely_gpu_node(node) and target.parts_on(node)]
    outdated = _outdated_pods(seen)
    plugin = seen.workloads.get(PLUGIN.name)
    found = report.judge(
        [_state(target, seen, node) for node in [*selected, *likely]],
        noun="GPU node",
        wait=target.settings.wait,
        others=[
            *_cluster_problems(seen),
            *(plugin.settling() if plugin else ()),
            *_advice(target, seen, {node.name for node in likely}),
            *map(_outdated_note, outdated),
        ],
    )
    counts = {"gpu": len(found.nodes), "ready": found.ready_nodes, "outdated": len({pod.node for pod in outdated})}
    drivers = [name for name, workload in seen.workloads.items() if _is_current_driver(target, workload, selected)]
    outputs = target.outputs() | {"nodes": counts, "drivers": sorted(drivers)[: report.MAX_LISTED]}
    lists = {"outdatedPods": outdated} | ({} if seen.holders is None else {"podsHoldingDevices": seen.holders})
    listed = {key: located(entries) for key, entries in lists.items()}
    return dataclasses.replace(found, outputs=outputs, lists=listed)


def _is_likely_gpu_node(node: Node) -> bool:
    tainted = any(taint.key == RESOURCE for taint in node.taints)
    return tainted or bool(_GPU_INSTANCE_TYPE.fullmatch(node.labels.get(nodes.INSTANCE_TYPE, "")))


def _is_current_driver(target: Target, workload: Workload, selected: Sequence[Node]) -> bool:
    assert workload.daemon_set
    serves = any(pods.selects(workload.daemon_set, node) for node in selected)
    return pods.part_of(workload.daemon_set) in target.sources and serves


def _state(target: Target, seen: Observation, node: Node) -> NodeState:
    facts: dict[str, str | int] = {
        "instanceType": node.labels.get(nodes.INSTANCE_TYPE, ""),
        "kernel": node.kernel,
        "attached": labels.attached(node),
        "advertised": node.advertises(RESOURCE),
    }
    return NodeState(node.name, report.not_ready(node) or next(_broken_links(target, seen, node), None), facts)


def _broken_links(target: Target, seen: Observation, node: Node) -> Iterator[Problem]:
    if not target.rule.has_scanned(node):
        yield nfd.unscanned(node)
    parts = target.parts_on(node)
    if DRIVER in parts and node.labels.get(labels.deploy(DRIVER.key)) == "pre-installed":
        yield _host_driver()
    for part in parts:
        yield from _unserved(target, seen, part, System.of(node)) if part in DRIVERS else ()
    # What the node advertises may still come from a pod of the last mode.
    for workload in seen.workloads.values():
        if (pod := workload.pods.get(node.name)) and not pods.selects(workload.daemon_set, node):
            remedy = f"If this lasts, see `kubectl -n {pod.namespace} describe pod {pod.name}`."
            yield Problem(
                GpuCause.OLD_POD_LEAVING, Severity.WAITING, f"the pod of {workload.name} has yet to stop", remedy
            )
    for part in parts:
        yield from _part_problems(target, seen, part, node)
    attached, advertised = labels.attached(node), node.advertises(RESOURCE)
    if PLUGIN in parts and advertised < attached:
        detail = f"it advertises {advertised} {RESOURCE} and has {attached} attached"
        remedy = "If this lasts, read the plugin's log, and the node's dmesg for Xid errors."
        yield Problem(Shared.NOT_ADVERTISED, Severity.WAITING, detail, remedy)


def _unserved(target: Target, seen: Observation, part: Part, system: System) -> Iterator[Problem]:
    if missing := variants.missing_labels(target, part, system):
        remedy = "Enable NFD's `system` and `kernel` label sources, then run `pulumi up`."
        yield Problem(GpuCause.NODE_LABELS_MISSING, Severity.FATAL, f"the node lacks {', '.join(missing)}", remedy)
    elif (variant := variants.variant_for(target, part, system)).name not in seen.workloads:
        remedy = (
            "Run `pulumi up`, with --refresh if the DaemonSet was deleted by hand. "
            f"To be ready before a node is, list its system in {part.setting}.targets."
        )
        yield Problem(GpuCause.RUN_NEEDED, Severity.FATAL, f"no {part.name} DaemonSet serves {variant.system}", remedy)


def _part_problems(target: Target, seen: Observation, part: Part, node: Node) -> Iterator[Problem]:
    name = variants.variant_for(target, part, System.of(node)).name if part in DRIVERS else part.name
    workload = seen.workloads.get(name, Workload(target.settings.namespace, name, None))
    if (value := node.labels.get(labels.deploy(part.key))) != "true":
        remedy = "NVIDIA's driver manager pauses a part while it reloads the driver. If this lasts, read its log."
        yield Problem(
            GpuCause.PART_PAUSED, Severity.WAITING, f"{labels.deploy(part.key)} is {value or 'not set'}", remedy
        )
    configured, actual = manifests.configured_runtime(workload.daemon_set), manifests.runtime_of(node)
    if part is TOOLKIT and configured and actual != configured:
        remedy = "The toolkit serves containerd or CRI-O. Run `pulumi up`, or keep to one of them with nodeSelector."
        yield Problem(
            GpuCause.OTHER_RUNTIME, Severity.FATAL, f"the node runs {actual}, and the toolkit {configured}", remedy
        )
    if part is not PLUGIN:
        workload = _OnDelete(**vars(workload))
    if problem := workload.problem(node, image_key=f"{part.setting}.image"):
        pod = workload.pods.get(node.name)
        yield _explained(target, workload, pod, problem) if pod and part is not PLUGIN else problem


def _explained(target: Target, workload: Workload, pod: Pod, problem: Problem) -> Problem:
    """Return a closer cause for a driver or toolkit pod that is not ready, if there is one."""
    failing = problem.severity >= Severity.STUCK
    if failing and "pre-installed" in pod.message:
        return _host_driver()
    if failing and _has_old_config(workload, pod):
        detail = f"the pod fails, and is from before the last change: {problem.detail}"
        return Problem(GpuCause.OUTDATED_POD_FAILING, Severity.FATAL, detail, _replace(pod))
    if problem.cause == Shared.CRASH_LOOP and driver.NO_BUILDER_IMAGE in pod.labels:
        detail = f"the Driver Toolkit has no image for this RHCOS, and without it {problem.detail}"
        remedy = "Repair ImageStream openshift/driver-toolkit and run `pulumi up`, or use mode precompiled."
        return Problem(Shared.NO_DRIVER_TOOLKIT, Severity.FATAL, detail, remedy)
    if problem.cause == Shared.POD_STARTING and pod.container == manifests.DRIVER_CHECK and target.mode == "host":
        remedy = "If this lasts, the node image has no working driver: choose another driver.mode."
        return Problem(
            GpuCause.HOST_DRIVER_ABSENT, Severity.WAITING, "the toolkit is waiting for the node's own driver", remedy
        )
    return problem


def _host_driver() -> Problem:
    remedy = "Set driver.mode to host, or leave these nodes out with nodeSelector."
    return Problem(GpuCause.HOST_DRIVER_PRESENT, Severity.FATAL, "the node image has a driver of its own", remedy)


def _has_old_config(workload: Workload, pod: Pod) -> bool:
    return pod.annotations.get(CONFIG_HASH) != pod_annotation(workload.daemon_set, CONFIG_HASH)


def _outdated_pods(seen: Observation) -> list[Pod]:
    found = []
    for workload in seen.workloads.values():
        if workload.name != PLUGIN.name:
            found += [pod for pod in workload.pods.values() if not pod.terminating and _has_old_config(workload, pod)]
    return sorted(found, key=lambda pod: (pod.node, pod.name))


def _replace(pod: Pod) -> str:
    return f"Once {pod.node} has no GPU jobs, run `kubectl -n {pod.namespace} delete pod {pod.name}`."


def _outdated_note(pod: Pod) -> Problem:
    detail = "a driver or toolkit pod is from before the last change, which is not in effect there"
    remedy = f"{_replace(pod)} `efa-stack status` lists every such pod."
    return Problem(GpuCause.DRIVER_OUTDATED, Severity.NOTE, detail, remedy, (pod.node,))


def _cluster_problems(seen: Observation) -> Iterator[Problem]:
    yield from nfd.problems(seen.nfd, RULE_NAME)
    if seen.operator_objects:
        detail = f"NVIDIA's GPU Operator is at work too: {text.some(seen.operator_objects)}"
        yield Problem(GpuCause.GPU_OPERATOR_PRESENT, Severity.FATAL, detail, guards.OPERATOR_REMEDY)


def _advice(target: Target, seen: Observation, counted: set[str]) -> Iterator[Problem]:
    """Yield what does not hold a run back, and is likely not what the user meant."""
    for node in seen.nodes:
        if not target.parts_on(node):
            detail = f"it has GPUs, and nodeSelector, {labels.OPERANDS} or {labels.WORKLOAD} leaves it out"
            yield Problem(Shared.NOT_SELECTED, Severity.NOTE, detail, "Change that to add it.", (node.name,))
        elif node.annotations.get(_UPGRADE_ANNOTATION) == "true":
            detail = "a GPU Operator left an annotation that stops a new driver pod from clearing the node"
            remedy = f"Run `kubectl annotate node --all {_UPGRADE_ANNOTATION}-`."
            yield Problem(GpuCause.UPGRADE_ANNOTATION_LEFT, Severity.NOTE, detail, remedy, (node.name,))
    others = [node for node in seen.unscanned if node.name not in counted]
    yield from nfd.unscanned_workers(others, any_found=bool(seen.nodes))
