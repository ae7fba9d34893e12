"""Follows each node along the chain and names its first broken link.

The chain: attached, scanned, selected, mapped, built, loaded, plugin running, advertised.
"""

import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import nfd, nodes, pools, report, text, workloads
from efa_stack.core.causes import Cause, Shared
from efa_stack.core.nodes import Node
from efa_stack.core.objects import dig
from efa_stack.core.pods import located
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.efa import hardware, labels, plugin
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.driver import diagnosis as driver_diagnosis
from efa_stack.efa.driver import kmm
from efa_stack.efa.state import Observation
from efa_stack.efa.target import IBM, Target

_IMAGE_KEY = "devicePlugin.image"
_ALLOWANCE_KEY = "devicePlugin.maxUnavailable"


def diagnose(target: Target, seen: Observation) -> Report:
    selected = [node for node in seen.nodes if node.has(target.settings.node_selector) and not _is_auto_mode(node)]
    # Until NFD has scanned it, a node of a type that can have EFA must be taken for an EFA node.
    unknown = [node for node in seen.capable if not labels.RULE.has_scanned(node) and not _is_auto_mode(node)]
    states = [_state(target, seen, node) for node in [*selected, *unknown]]
    found = report.judge(
        states,
        noun="EFA node",
        min_ready_percent=target.settings.wait.min_ready_percent,
        others=[*_cluster_problems(target, seen), *_advice(target, seen, selected)],
    )
    outputs = target.outputs() | {
        "kernels": sorted({node.kernel for node in selected})[: report.MAX_LISTED],
        "nodes": {"efa": len(states), "ready": found.ready_nodes},
    }
    return dataclasses.replace(found, outputs=outputs, lists=_lists(seen))


def _is_auto_mode(node: Node) -> bool:
    return node.labels.get(labels.EKS_COMPUTE_TYPE) == "auto"


def _state(target: Target, seen: Observation, node: Node) -> NodeState:
    facts: dict[str, str | int] = {
        "instanceType": node.labels.get(nodes.INSTANCE_TYPE, ""),
        "zone": node.labels.get(nodes.ZONE, ""),
        "kernel": node.kernel,
        "attached": labels.attached(node),
        "advertised": node.advertises(target.flavor.resource),
    }
    return NodeState(node.name, report.not_ready(node) or _first_broken_link(target, seen, node), facts)


def _first_broken_link(target: Target, seen: Observation, node: Node) -> Problem | None:
    if not labels.RULE.has_scanned(node):
        return nfd.unscanned(node)
    attached, least = labels.attached(node), target.settings.wait.min_devices_per_node
    if attached < least:
        detail = f"{text.count(attached, 'EFA device')} attached, and wait.minDevicesPerNode is {least}"
        return Problem(EfaCause.TOO_FEW_DEVICES, Severity.FATAL, detail, _attach_more(target))
    if seen.driver and (problem := driver_diagnosis.problem(target.driver, seen.driver, node)):
        return problem
    problem = _plugin_problem(target, seen, node) or _advertising_problem(target, node)
    if problem and problem.cause in (EfaCause.DEVICES_ABSENT, Shared.NOT_ADVERTISED, Shared.CRASH_LOOP):
        return driver_diagnosis.too_old_for_device(target.driver, node) or problem
    return problem


def _plugin_problem(target: Target, seen: Observation, node: Node) -> Problem | None:
    if other := seen.other_plugins.get(node.name):
        remedy = "Two plugins hand out the same devices. Remove it, or keep clear of it with nodeSelector."
        return Problem(
            EfaCause.SECOND_PLUGIN, Severity.FATAL, f"DaemonSet {other} runs another EFA plugin there", remedy
        )
    if node.architecture not in (target.plugin_architectures or [node.architecture]):
        return workloads.no_image_for(node, target.plugin_image, _IMAGE_KEY)
    problem = seen.plugin.problem(node, image_key=_IMAGE_KEY)
    pod = seen.plugin.pods.get(node.name)
    held_back = pod and (pod.container == plugin.WAIT_CONTAINER or pod.reason == "ContainerCreating")
    if problem and problem.cause == Shared.POD_STARTING and held_back:
        remedy = "If this lasts, the driver has not bound the devices: read the node's dmesg."
        if not target.driver.uses_kmm:
            remedy += " If the node's own driver is missing or too old, set driver.mode to build."
        return Problem(EfaCause.DEVICES_ABSENT, Severity.WAITING, "the plugin is waiting for /dev/infiniband", remedy)
    return problem


def _advertising_problem(target: Target, node: Node) -> Problem | None:
    attached, advertised = labels.attached(node), node.advertises(target.flavor.resource)
    detail = f"it advertises {advertised} {target.flavor.resource} and has {attached} attached"
    if advertised < attached:
        remedy = "If this lasts, read the plugin's log, and delete its pod to make it look again."
        return Problem(Shared.NOT_ADVERTISED, Severity.WAITING, detail, remedy)
    if advertised > attached:
        remedy = "Pods would get RDMA devices that are not EFA. " + (
            "The ibm plugin offers them all: set devicePlugin.flavor to aws."
            if target.flavor is IBM
            else "Use v0.5.10 or later of AWS's plugin."
        )
        return Problem(EfaCause.TOO_MANY_ADVERTISED, Severity.FATAL, detail, remedy)
    return None


def _cluster_problems(target: Target, seen: Observation) -> Iterator[Problem]:
    yield from nfd.problems(seen.nfd, target.settings.name)
    if seen.driver and dig(seen.driver.module, "metadata", "deletionTimestamp"):
        remedy = "It goes once KMM is running, the pods that hold devices have ended, and dead nodes are deleted."
        yield Problem(
            EfaCause.MODULE_DELETING, Severity.FATAL, f"Module {target.driver.module_name} is being deleted", remedy
        )
    yield from seen.plugin.settling()
    rebooting = any(not rollout.pool.settled and not rollout.pool.paused for rollout in seen.rollouts)
    yield from seen.plugin.roll(seen.nodes, image_key=_IMAGE_KEY, allowance_key=_ALLOWANCE_KEY, rebooting=rebooting)
    yield from filter(None, map(pools.problem, seen.rollouts))


def _advice(target: Target, seen: Observation, selected: Sequence[Node]) -> Iterator[Problem]:
    """Yield what does not hold a run back, and is likely not what the user meant."""

    def note(cause: Cause, node: Node, detail: str, remedy: str) -> Problem:
        return Problem(cause, Severity.NOTE, detail, remedy, (node.name,))

    for node in [*seen.nodes, *seen.capable]:
        instance_type = node.labels.get(nodes.INSTANCE_TYPE, "")
        attached, most = labels.attached(node), hardware.MOST_INTERFACES.get(instance_type, 0)
        if _is_auto_mode(node):
            yield note(
                EfaCause.EKS_AUTO_MODE, node, "EKS Auto Mode runs its own plugin, so ours stays away", "Nothing to do."
            )
        elif not node.has(target.settings.node_selector):
            yield note(
                Shared.NOT_SELECTED, node, "it has EFA, and nodeSelector leaves it out", "Widen nodeSelector to add it."
            )
        elif labels.RULE.has_scanned(node) and not attached:
            yield note(
                EfaCause.NO_EFA_ATTACHED, node, f"{instance_type} can have EFA, but has none", _attach_more(target)
            )
        elif 0 < attached < most:
            yield note(
                EfaCause.FEWER_ATTACHED,
                node,
                f"{instance_type} has {attached} of {most} EFA interfaces",
                _attach_more(target),
            )
    yield from nfd.unscanned_workers(seen.unscanned, any_found=bool(seen.nodes))
    if len(zones := {node.labels[nodes.ZONE] for node in selected if nodes.ZONE in node.labels}) > 1:
        remedy = f"EFA traffic does not cross zones. Pin each job to one with {nodes.ZONE}."
        yield Problem(EfaCause.SPLIT_ZONES, Severity.NOTE, f"the EFA nodes are in {text.some(zones)}", remedy)


def _attach_more(target: Target) -> str:
    if target.open_shift:
        return (
            "Interfaces are attached at launch, and OpenShift's Machine API attaches at most one "
            "(networkInterfaceType: EFA). docs/prepare-a-cluster.md has the options."
        )
    return "Interfaces are attached at launch: replace the node with one whose launch template has them."


def _lists(seen: Observation) -> dict[str, list[str]]:
    if seen.holders is None:
        return {}
    busy = {pod.node for pod in seen.holders}
    drivers = seen.driver.nodes if seen.driver else {}
    deleting = seen.driver and dig(seen.driver.module, "metadata", "deletionTimestamp")
    blockers = []
    for node in seen.nodes:
        loaded = drivers.get(node.name, kmm.NodeDriver()).loaded
        if not node.ready and (loaded or node.name in seen.plugin.pods):
            blockers.append(f"{node.name}: it is NotReady")
        elif loaded and node.name in busy:
            blockers.append(f"{node.name}: pods hold its devices")
        elif loaded and deleting:
            blockers.append(f"{node.name}: KMM has not unloaded the driver")
    return {
        "podsHoldingDevices": located(seen.holders),
        "nodesBlockingDelete": blockers,
    }
