"""Follows a node along the chain and names its first broken link.

The chain: attached, scanned, selected, mapped, built, loaded, plugin running, advertised.
"""

from efa_stack.core import editions, frozen, nfd, nodes, report, text, workloads
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Link, NodeState, Problem, Severity
from efa_stack.efa import labels, neighbours, plugin
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.dra.slices import Published
from efa_stack.efa.driver import diagnosis as driver_diagnosis
from efa_stack.efa.interfaces import Interfaces
from efa_stack.efa.state import Observation
from efa_stack.efa.target import AWS, DRA, HELD, IBM, RESOURCES, Target

IMAGE_KEY = "devicePlugin.image"


def missing_image(target: Target, node: Node) -> Problem | None:
    if node.architecture in (target.plugin_architectures or [node.architecture]):
        return None
    return workloads.no_image_for(node, target.plugin_image, IMAGE_KEY)


@frozen.dataclass
class Chain:
    """That of the nodes on one driver and plugin."""

    target: Target
    observed: Observation
    interfaces: Interfaces

    def state(self, node: Node) -> NodeState:
        return NodeState(node.name, self.unfit(node) or self.trouble(node), self.facts(node))

    def facts(self, node: Node) -> dict[str, str | int]:
        is_ours = not labels.is_auto_mode(node)
        kmm_status = self.observed.driver if is_ours else None
        resource = self.target.flavor.resource if is_ours else AWS.resource
        facts: dict[str, str | int] = {
            "instanceType": node.instance_type,
            "zone": node.labels.get(nodes.ZONE, ""),
            "kernel": node.kernel,
            "driver": driver_diagnosis.loaded_version(self.target.driver, kmm_status, node),
            "attached": labels.attached(node),
            "advertised": self._offered(node, resource),
        }
        is_for_status = self.observed.holders is not None
        if is_for_status:
            pod = self.observed.plugin.pods.get(node.name)
            facts[report.IMAGE] = kmm_status.wanted_image(self.target.driver, node) if kmm_status else ""
            facts[report.PLUGIN_POD] = str(pod) if pod else ""
            facts[report.RESOURCE] = resource
        return facts

    def rival(self, node: Node) -> Problem | None:
        if labels.is_auto_mode(node):
            return None
        # Until the node offers our flavour, the other may be what our last pod left.
        resource, others, is_dra = self.target.flavor.resource, self.observed.neighbours, self.target.flavor is DRA
        leftovers = HELD if is_dra else RESOURCES
        twin = others.dra_driver_on(node) if is_dra else None
        rival = twin or others.rival_on(node, ours=[resource] if self._offered(node, resource) else leftovers)
        if rival is None:
            return None
        was_let_pass = self.target.edition == editions.FIRST and not (rival.is_well_known or is_dra)
        return Problem(
            EfaCause.SECOND_PLUGIN,
            Severity.NOTE if was_let_pass else Severity.FATAL,
            f"{rival.name} {rival.does}",
            "A device can go to two pods. Remove the other, or keep clear of it with nodeSelector.",
            (node.name,),
            if_strict=Severity.FATAL,
        )

    def unfit(self, node: Node) -> Problem | None:
        """Return what no driver or plugin can mend."""
        if problem := report.not_ready(node):
            return problem
        if not labels.RULE.has_scanned(node):
            return report.at(Link.SCAN, nfd.unscanned(node))
        return report.at(Link.ATTACHED, self.interfaces.too_few(node))

    def trouble(self, node: Node) -> Problem | None:
        """Return why the node does not offer the devices that it has."""
        driver, kmm_status = self.target.driver, self.observed.driver
        if labels.is_auto_mode(node):
            return report.at(Link.ADVERTISED, self._auto_mode_problem(node))
        if kmm_status and (problem := driver_diagnosis.problem(driver, kmm_status, node)):
            return problem
        if (rival := self.rival(node)) and rival.severity > Severity.NOTE:
            return report.at(Link.PLUGIN, rival)
        problem = (
            report.at(Link.PLUGIN, missing_image(self.target, node))
            or self._pod_problem(node)
            or report.at(Link.ADVERTISED, self._advertising_problem(node))
        )
        if problem and problem.cause in (EfaCause.DEVICES_ABSENT, Shared.NOT_ADVERTISED, Shared.CRASH_LOOP):
            return report.at(Link.DRIVER, driver_diagnosis.too_old_for_device(driver, node)) or problem
        return problem

    def _offered(self, node: Node, resource: str) -> int:
        return len(self._published(node).usable) if resource == DRA.resource else node.advertises(resource)

    def _published(self, node: Node) -> Published:
        return self.observed.neighbours.published.get(node.name, Published())

    def _publishing_problem(self, node: Node) -> Problem | None:
        """The driver's pod is ready once the kubelet knows it, whatever has become of its slice."""
        if self.observed.dra_drift:
            return self.observed.dra_drift
        if self.observed.neighbours.dra_nodes is None:
            return Problem(Shared.NOT_CHECKED, Severity.FATAL, neighbours.CANNOT_LIST_SLICES, neighbours.GRANT_SLICES)
        attached, published = labels.attached(node), self._published(node)
        if len(published.usable) == attached:
            return None
        pod = self.observed.plugin.pods[node.name]
        detail = f"it publishes {text.count(len(published.usable), 'device')} with RDMA on and has {attached} attached"
        remedy = f"If this lasts, read `kubectl -n {pod.namespace} logs {pod.name}`."
        if len(published.usable) > attached:
            return Problem(EfaCause.TOO_MANY_ADVERTISED, Severity.STUCK, detail, remedy)
        if published.unbound:
            detail += f"; no kernel driver has bound {text.some(published.unbound)}"
            remedy = "If this lasts for more than a minute, read the node's dmesg."
        return Problem(Shared.NOT_ADVERTISED, Severity.WAITING, detail, remedy)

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
        problem = self.observed.plugin.problem(node, image_key=IMAGE_KEY)
        pod = self.observed.plugin.pods.get(node.name)
        if not (problem and problem.cause == Shared.POD_STARTING and pod and plugin.is_held_back(pod)):
            return report.at(Link.PLUGIN, problem)
        remedy = "If this lasts, the driver has not bound the devices: read the node's dmesg."
        if not self.target.driver.uses_kmm:
            remedy += " If the node's own driver is missing or too old, set driver.mode to build."
        detail = "the plugin is waiting for the devices"
        return Problem(EfaCause.DEVICES_ABSENT, Severity.WAITING, detail, remedy, link=Link.DRIVER)

    def _advertising_problem(self, node: Node) -> Problem | None:
        flavor = self.target.flavor
        if flavor is DRA:
            return self._publishing_problem(node)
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
