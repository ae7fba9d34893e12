"""Follows each node along the chain and names its first broken link.

The chain: scanned, served by a DaemonSet, driver running, GDRCopy loaded, toolkit running, CUDA proved,
plugin running, advertised.
"""

import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import editions, frozen, nfd, placement, report, text
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod, located
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.core.workloads import Workload
from efa_stack.gpu import (
    compatibility,
    conflicts,
    distributions,
    driver,
    eviction,
    failures,
    fitness,
    guards,
    hardware,
    labels,
    manifests,
    notes,
    outdated,
    pods,
    variants,
)
from efa_stack.gpu.causes import GpuCause
from efa_stack.gpu.hardware import RESOURCE
from efa_stack.gpu.state import Observation
from efa_stack.gpu.systems import System
from efa_stack.gpu.target import DRIVER, DRIVERS, PLUGIN, RULE_NAME, TOOLKIT, Part, Target


class _OnDelete(Workload):
    """A DaemonSet whose pods only a person replaces, so that no wait is for a newer one."""

    def is_outdated(self, pod: Pod) -> bool:
        return False


@frozen.dataclass
class Findings:
    """What a verdict rests on. A stack with revisions joins those of each."""

    selected: Sequence[Node]
    states: Sequence[NodeState]
    others: Sequence[Problem]
    old_pods: Sequence[Pod]
    stale: Sequence[Problem]
    drivers: Sequence[str]


def diagnose(target: Target, observed: Observation) -> Report:
    return verdict(target, findings(target, observed), observed.holders)


def findings(target: Target, observed: Observation) -> Findings:
    selected = [node for node in observed.nodes if target.parts_on(node)]
    # Until NFD has scanned it, a node that looks like a GPU node must be taken for one.
    likely = [node for node in observed.unscanned if hardware.is_likely_gpu_node(node) and target.parts_on(node)]
    counted = [
        node
        for node in likely
        if target.edition > editions.FIRST or not hardware.is_known_by_sagemakers_name_alone(node)
    ]
    old_pods = outdated.pods(observed.workloads.values(), observed.specs)
    chain = _Chain(target, observed, {pod.name for pod in old_pods})
    stale = [note for node in selected if (note := notes.stale_label(target, node))]
    return Findings(
        selected=selected,
        states=list(map(chain.state, [*selected, *counted])),
        others=[
            *chain.cluster_problems(),
            *notes.advice(target, observed),
            *(conflicts.as_note(problem) for node in selected for problem in chain.conflicts(node)),
            *(note for node in selected if observed.holders is not None for note in chain.gpu_direct_notes(node)),
            *notes.unscanned(target, observed, {node.name for node in counted}, {node.name for node in likely}),
            *stale,
            *chain.outdated(old_pods),
        ],
        old_pods=old_pods,
        stale=stale,
        drivers=[ours.name for ours in observed.workloads.values() if _is_current_driver(target, ours, selected)],
    )


def verdict(target: Target, whole: Findings, holders: Sequence[Pod] | None) -> Report:
    judged = report.judge(whole.states, noun="GPU node", wait=target.settings.wait, others=whole.others)
    behind = {pod.node for pod in whole.old_pods}
    counts = {"gpu": len(judged.nodes), "ready": judged.ready_nodes, "outdated": len(behind)}
    outputs = target.outputs() | {"nodes": counts, "drivers": sorted(whole.drivers)[: report.MAX_LISTED]}
    lists = {"outdatedPods": located(whole.old_pods)}
    if holders is not None:
        lists["podsHoldingDevices"] = located(holders)
    caveats = [] if judged.deleting else notes.caveats(whole.selected, whole.old_pods, whole.stale)
    return dataclasses.replace(judged, summary="; ".join([judged.summary, *caveats]), outputs=outputs, lists=lists)


def _is_current_driver(target: Target, workload: Workload, selected: Sequence[Node]) -> bool:
    assert workload.daemon_set
    serves = any(placement.matches(workload.daemon_set, node) for node in selected)
    return pods.part_of(workload.daemon_set) in target.sources and serves


class _Chain:
    def __init__(self, target: Target, observed: Observation, old_pods: set[str]) -> None:
        self.target, self.observed, self.old_pods = target, observed, old_pods
        self.workloads = {
            name: workload if name == PLUGIN.name else _on_delete(workload)
            for name, workload in observed.workloads.items()
        }
        self.drivers = [
            workload
            for workload in self.workloads.values()
            if workload.daemon_set and pods.part_of(workload.daemon_set) in DRIVERS
        ]
        self.holders: dict[str, list[Pod]] = {}
        for pod in observed.holders or ():
            self.holders.setdefault(pod.node, []).append(pod)

    def state(self, node: Node) -> NodeState:
        facts: dict[str, str | int] = {
            "instanceType": node.instance_type,
            "kernel": node.kernel,
            "driver": self._driver_version(node),
            "attached": labels.attached(node),
            "advertised": node.advertises(RESOURCE),
        }
        facts |= self._for_gpu_direct(node) if self.observed.holders is not None else {}
        return NodeState(node.name, report.not_ready(node) or next(self._broken_links(node), None), facts)

    def outdated(self, old_pods: Sequence[Pod]) -> Iterator[Problem]:
        by_name = {node.name: node for node in self.observed.nodes}
        for pod in old_pods:
            node = by_name.get(pod.node)
            if node is None or pod.labels.get(pods.PART) != DRIVER.key:
                yield notes.outdated(pod)
                continue
            yield notes.outdated(pod, has_peer_memory=labels.PEER_MEMORY in node.labels)
            if self.target.gdrcopy and not driver.has_gdrcopy(pod):
                yield notes.without_gdrcopy(node, pod)

    def cluster_problems(self) -> Iterator[Problem]:
        yield from nfd.problems(self.observed.nfd, RULE_NAME)
        if self.observed.operator_objects:
            detail = f"NVIDIA's GPU Operator is at work too: {text.some(self.observed.operator_objects)}"
            yield Problem(GpuCause.GPU_OPERATOR_PRESENT, Severity.FATAL, detail, guards.OPERATOR_REMEDY)
        yield from filter(None, (workload.deletion for workload in self.drivers))
        if TOOLKIT in self.target.parts and (fault := self._workload(TOOLKIT.name).fault()):
            yield fault
        plugin = self._workload(PLUGIN.name)
        yield from plugin.holdups()
        yield from plugin.roll(
            self.observed.nodes, image_key="devicePlugin.image", allowance_key="devicePlugin.maxUnavailable"
        )

    def conflicts(self, node: Node) -> Iterator[Problem]:
        """Yield those of the DaemonSets, and that of a driver which still runs after its DaemonSet was corrected."""
        yield from conflicts.on(node, filter(None, (workload.daemon_set for workload in self.workloads.values())))
        for workload in self.drivers:
            assert workload.daemon_set
            pod = workload.pods.get(node.name)
            if pod and pod.images and pod.name in self.old_pods and pods.part_of(workload.daemon_set) is DRIVER:
                wanted = compatibility.Build.of(workload.daemon_set)
                if not any(compatibility.problems(wanted, node)):
                    for problem in compatibility.problems(wanted.as_run_by(pod), node):
                        yield dataclasses.replace(problem, remedy=notes.how_to_replace(pod), nodes=(node.name,))

    def gpu_direct_notes(self, node: Node) -> Iterator[Problem]:
        """For `efa-stack status`. A run warns of the same from its settings."""
        for workload in self.drivers:
            assert workload.daemon_set
            pod = workload.pods.get(node.name)
            if pod and pod.ready and pod.images and pods.part_of(workload.daemon_set) is DRIVER:
                # The settings lack secret options, and those of an old revision.
                options = self.target.settings.driver.module_parameters.nvidia or None
                options = options if driver.has_options(workload.daemon_set) else ()
                build = compatibility.Build.of(workload.daemon_set).as_run_by(pod)
                if note := compatibility.gpu_direct_note(build, node, None if pod.name in self.old_pods else options):
                    yield note

    def _workload(self, name: str) -> Workload:
        return self.workloads.get(name) or Workload(self.target.settings.namespace, name, None)

    def _driver_version(self, node: Node) -> str:
        """A driver's pod is ready only once its module is loaded, and its image's tag starts with the version."""
        for workload in self.drivers:
            if (pod := workload.pods.get(node.name)) and pod.ready and pod.images:
                name, _, digest = pod.images[0].rpartition("/")[2].partition("@")
                return name.partition(":")[2].partition("-")[0] or digest[: len("sha256:") + 12]
        return "" if set(DRIVERS) & set(self.target.parts_on(node)) else "host"

    def _for_gpu_direct(self, node: Node) -> dict[str, str]:
        """What `efa-stack status` holds against the node's EFA driver. What is unknown is empty."""
        facts = {"modules": "", "gdrcopy": "yes" if labels.GDRDRV in node.labels else ""}
        facts |= {"peerMemory": "loaded"} if labels.PEER_MEMORY in node.labels else {}
        for workload in self.drivers:
            if (pod := workload.pods.get(node.name)) and pod.ready:
                assert workload.daemon_set
                facts["gdrcopy"] = "yes" if driver.has_gdrcopy(pod) else "no"
                build = compatibility.Build.of(workload.daemon_set)
                # A precompiled image can have its type fixed when it is built.
                if pod.name not in self.old_pods and not build.is_precompiled:
                    facts["modules"] = build.module_type
        return facts

    def _broken_links(self, node: Node) -> Iterator[Problem]:
        if not self.target.rule.has_scanned(node):
            yield nfd.unscanned(node)
        yield from fitness.misfits(self.target, node, self._workload(TOOLKIT.name).daemon_set)
        parts = self.target.parts_on(node)
        for part in parts:
            if part in DRIVERS:
                yield from self._unserved(part, node)
        # What the node advertises may still come from a pod of the last mode.
        for workload in self.workloads.values():
            if (pod := workload.pods.get(node.name)) and not placement.matches(workload.daemon_set, node):
                remedy = f"If this lasts, see `kubectl -n {pod.namespace} describe pod {pod.name}`."
                detail = f"the pod of {workload.name} has yet to stop"
                yield Problem(GpuCause.OLD_POD_LEAVING, Severity.WAITING, detail, remedy)
        if self.target.gdrcopy and self.target.mode == "host" and PLUGIN in parts and labels.GDRDRV not in node.labels:
            remedy = "In mode host, the node image must load gdrdrv and make /dev/gdrdrv. NFD sees it within a minute."
            yield Problem(GpuCause.GDRCOPY_NOT_LOADED, Severity.STUCK, "gdrdrv is not loaded", remedy)
        for part in parts:
            yield from self._part_problems(part, node)
        attached, advertised = labels.attached(node), node.advertises(RESOURCE)
        if PLUGIN in parts and advertised < attached:
            detail = f"it advertises {advertised} {RESOURCE} and has {attached} attached"
            log = self.workloads[PLUGIN.name].log_command(node)
            remedy = f"If this lasts, read {log}, and the node's dmesg for Xid errors."
            yield Problem(Shared.NOT_ADVERTISED, Severity.WAITING, detail, remedy)

    def _unserved(self, part: Part, node: Node) -> Iterator[Problem]:
        variant = variants.variant_for(self.target, part, System.of(node))
        if variant.name not in self.workloads:
            # A run would only add a driver to a node that needs none.
            yield from distributions.plugin_problems(node) if part is DRIVER else ()
            remedy = (
                "Run `pulumi up`, with --refresh if the DaemonSet was deleted by hand. "
                f"To be ready before a node is, list its system in {part.setting}.targets."
            )
            detail = f"no {part.name} DaemonSet serves {variant.system}"
            yield Problem(GpuCause.RUN_NEEDED, Severity.FATAL, detail, remedy)
        if absent := variant.absent_labels(node):
            remedy = "Run `pulumi up`, which has NFD give them. If this lasts, see the labelWhiteList of NFD's master."
            yield Problem(GpuCause.NODE_LABELS_MISSING, Severity.STUCK, f"the node lacks {', '.join(absent)}", remedy)

    def _part_problems(self, part: Part, node: Node) -> Iterator[Problem]:
        name = variants.variant_for(self.target, part, System.of(node)).name if part in DRIVERS else part.name
        workload = self._workload(name)
        if fault := workload.fault():
            yield fault
        value = node.labels.get(labels.deploy(part.key))
        needs_label = part in DRIVERS or not self.target.is_third
        if value == labels.PAUSED or (needs_label and value != "true"):
            detail = f"{labels.deploy(part.key)} is {value or 'not set'}"
            yield Problem(GpuCause.PART_PAUSED, Severity.WAITING, detail, self._about_the_pause(node))
        if problem := workload.problem(node, image_key=f"{part.setting}.image"):
            pod = workload.pods.get(node.name)
            if pod and (closer := failures.explained(pod, problem)):
                problem = closer
            elif pod and part is not PLUGIN:
                blocked = eviction.problem(pod, self.holders.get(node.name, ()))
                problem = blocked or _explained(self.target, pod, problem, is_old=pod.name in self.old_pods)
            if part is DRIVER and problem.cause == Shared.CRASH_LOOP:
                problem = next(
                    (known for known in self.conflicts(node) if known.cause == GpuCause.GPU_TOO_OLD), problem
                )
            yield problem

    def _about_the_pause(self, node: Node) -> str:
        remedy = "NVIDIA's driver manager pauses a part while it reloads the driver."
        for workload in self.drivers:
            if pod := workload.pods.get(node.name):
                return f"{remedy} If this lasts, read `kubectl -n {pod.namespace} logs {pod.name} -c {driver.MANAGER}`."
        return f"{remedy} None runs on the node, so if this lasts, NFD's master is not putting the label back."


def _on_delete(workload: Workload) -> Workload:
    return _OnDelete(**{field.name: getattr(workload, field.name) for field in dataclasses.fields(workload)})


def _explained(target: Target, pod: Pod, problem: Problem, *, is_old: bool) -> Problem:
    """Return a closer cause for a driver or toolkit pod that is not ready, if there is one."""
    failing = problem.severity >= Severity.STUCK
    if failing and "pre-installed" in pod.message:
        return fitness.HOST_DRIVER
    if failing and is_old:
        detail = f"the pod fails, and is from before the last change: {problem.detail}"
        return Problem(GpuCause.OUTDATED_POD_FAILING, Severity.FATAL, detail, notes.how_to_replace(pod))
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
