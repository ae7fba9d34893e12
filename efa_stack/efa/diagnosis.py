"""Follows each node along the chain and names its first broken link.

The chain: attached, scanned, selected, mapped, built, loaded, plugin running, advertised.
"""

import dataclasses
from collections.abc import Iterator

from efa_stack.core import editions, nfd, nodes, pools, report, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.pods import located
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.efa import advice, labels, plugin, teardown
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.driver import diagnosis as driver_diagnosis
from efa_stack.efa.interfaces import Interfaces
from efa_stack.efa.state import Observation
from efa_stack.efa.target import AWS, IBM, RESOURCES, Target

_IMAGE_KEY = "devicePlugin.image"
_ALLOWANCE_KEY = "devicePlugin.maxUnavailable"


def diagnose(target: Target, observed: Observation) -> Report:
    selected = [node for node in observed.nodes if node.has(target.settings.node_selector)]
    # Until NFD has scanned it, a node of a type that can have EFA must be taken for an EFA node.
    unknown = [
        node
        for node in observed.capable
        if node.is_linux and not labels.RULE.has_scanned(node) and not labels.is_auto_mode(node)
    ]
    chain = _Chain(target, observed, Interfaces(target, observed.nodes))
    states = [chain.state(node) for node in [*selected, *unknown]]
    others = [
        *_cluster_problems(target, observed),
        *driver_diagnosis.notes(target.driver, observed.driver, selected),
        *advice.notes(target, observed, selected, chain.interfaces),
        *(problem for node in selected if (problem := chain.rival(node)) and problem.severity is Severity.NOTE),
    ]
    verdict = report.judge(states, noun="EFA node", wait=target.settings.wait, others=others)
    verdict = report.during_delete(verdict, teardown.under_way(target, observed))
    outputs = target.outputs() | {
        "kernels": sorted({node.kernel for node in selected})[: report.MAX_LISTED],
        "nodes": {"efa": len(states), "ready": verdict.ready_nodes},
    }
    return dataclasses.replace(verdict, outputs=outputs, lists=_lists(observed))


def missing_image(target: Target, node: Node) -> Problem | None:
    if node.architecture in (target.plugin_architectures or [node.architecture]):
        return None
    return workloads.no_image_for(node, target.plugin_image, _IMAGE_KEY)


@dataclasses.dataclass(frozen=True)
class _Chain:
    target: Target
    observed: Observation
    interfaces: Interfaces

    def state(self, node: Node) -> NodeState:
        is_ours = not labels.is_auto_mode(node)
        kmm_status = self.observed.driver if is_ours else None
        facts: dict[str, str | int] = {
            "instanceType": node.instance_type,
            "zone": node.labels.get(nodes.ZONE, ""),
            "kernel": node.kernel,
            "driver": driver_diagnosis.loaded_version(self.target.driver, kmm_status, node),
            "attached": labels.attached(node),
            "advertised": node.advertises(self.target.flavor.resource if is_ours else AWS.resource),
        }
        return NodeState(node.name, report.not_ready(node) or self._first_broken_link(node), facts)

    def rival(self, node: Node) -> Problem | None:
        if labels.is_auto_mode(node):
            return None
        # Until the node offers our flavour, the other may be what our last pod left.
        resource = self.target.flavor.resource
        rival = self.observed.neighbours.rival_on(node, ours=[resource] if node.advertises(resource) else RESOURCES)
        if rival is None:
            return None
        was_let_pass = self.target.edition == editions.FIRST and not rival.is_well_known
        return Problem(
            EfaCause.SECOND_PLUGIN,
            Severity.NOTE if was_let_pass else Severity.FATAL,
            f"{rival.name} {rival.does}",
            "A device can go to two pods. Remove the other, or keep clear of it with nodeSelector.",
            (node.name,),
            if_strict=Severity.FATAL,
        )

    def _first_broken_link(self, node: Node) -> Problem | None:
        driver, kmm_status = self.target.driver, self.observed.driver
        if not labels.RULE.has_scanned(node):
            return nfd.unscanned(node)
        if problem := self.interfaces.too_few(node):
            return problem
        if labels.is_auto_mode(node):
            return self._auto_mode_problem(node)
        if kmm_status and (problem := driver_diagnosis.problem(driver, kmm_status, node)):
            return problem
        if (rival := self.rival(node)) and rival.severity > Severity.NOTE:
            return rival
        problem = missing_image(self.target, node) or self._pod_problem(node) or self._advertising_problem(node)
        if problem and problem.cause in (EfaCause.DEVICES_ABSENT, Shared.NOT_ADVERTISED, Shared.CRASH_LOOP):
            return driver_diagnosis.too_old_for_device(driver, node) or problem
        return problem

    def _auto_mode_problem(self, node: Node) -> Problem | None:
        attached, advertised = labels.attached(node), node.advertises(AWS.resource)
        dra_nodes = self.observed.neighbours.dra_nodes
        if advertised >= attached or node.name in (dra_nodes or ()):
            return None
        return Problem(
            EfaCause.AUTO_MODE_NOT_ADVERTISED,
            # Newer Auto Mode nodes bring a DRA driver, which only the ResourceSlices show.
            Severity.NOTE if dra_nodes is None else Severity.STUCK,
            f"EKS Auto Mode's own plugin advertises {advertised} {AWS.resource}, and the node has {attached} attached",
            "Only AWS can repair it: have the node replaced, or leave it out with nodeSelector.",
            if_strict=Severity.STUCK,
        )

    def _pod_problem(self, node: Node) -> Problem | None:
        problem = self.observed.plugin.problem(node, image_key=_IMAGE_KEY)
        pod = self.observed.plugin.pods.get(node.name)
        if not (problem and problem.cause == Shared.POD_STARTING and pod and plugin.is_held_back(pod)):
            return problem
        remedy = "If this lasts, the driver has not bound the devices: read the node's dmesg."
        if not self.target.driver.uses_kmm:
            remedy += " If the node's own driver is missing or too old, set driver.mode to build."
        return Problem(EfaCause.DEVICES_ABSENT, Severity.WAITING, "the plugin is waiting for the devices", remedy)

    def _advertising_problem(self, node: Node) -> Problem | None:
        flavor = self.target.flavor
        attached, advertised = labels.attached(node), node.advertises(flavor.resource)
        detail = f"it advertises {advertised} {flavor.resource} and has {attached} attached"
        if advertised < attached:
            pod = self.observed.plugin.pods[node.name]
            remedy = (
                f"If this lasts, read `kubectl -n {pod.namespace} logs {pod.name}`. "
                f"`kubectl -n {pod.namespace} delete pod {pod.name}` makes the plugin look again."
            )
            return Problem(Shared.NOT_ADVERTISED, Severity.WAITING, detail, remedy)
        if advertised > attached:
            remedy = "Pods would get RDMA devices that are not EFA. " + (
                "The ibm plugin offers them all: set devicePlugin.flavor to aws."
                if flavor is IBM
                else "Use v0.5.10 or later of AWS's plugin."
            )
            return Problem(EfaCause.TOO_MANY_ADVERTISED, Severity.FATAL, detail, remedy)
        return None


def _cluster_problems(target: Target, observed: Observation) -> Iterator[Problem]:
    yield from nfd.problems(observed.nfd, target.settings.name)
    yield from observed.plugin.settling()
    rebooting = any(not rollout.pool.settled and not rollout.pool.paused for rollout in observed.rollouts)
    yield from observed.plugin.roll(
        observed.nodes, image_key=_IMAGE_KEY, allowance_key=_ALLOWANCE_KEY, rebooting=rebooting
    )
    yield from filter(None, map(pools.problem, observed.rollouts))


def _lists(observed: Observation) -> dict[str, list[str]]:
    if observed.holders is None:
        return {}
    return {"podsHoldingDevices": located(observed.holders), "nodesBlockingDelete": teardown.blocking_nodes(observed)}
