"""A node's whole chain, spelt out from the verdict on it. It judges nothing that the diagnosis has judged."""

import dataclasses
import enum
from collections.abc import Mapping

from efa_stack.core import frozen, nfd, nodes, report, text
from efa_stack.core.nodes import Node
from efa_stack.core.report import Link, NodeState, Problem, Report
from efa_stack.efa import hardware, labels
from efa_stack.efa.target import DRA, HOST

_Facts = Mapping[str, str | int]


class State(enum.StrEnum):
    GOOD = "good"
    BROKEN = "broken"
    NOT_REACHED = "notReached"


@frozen.dataclass
class LinkState:
    link: Link
    state: State
    detail: str = ""
    cause: str = ""


def of(node: Node, verdict: Report) -> list[LinkState]:
    """Return nothing if the component's settings are unknown."""
    if "nodeSelector" not in verdict.outputs:
        return []
    selector = {key: value for key, value in verdict.outputs["nodeSelector"].items() if key != labels.PRESENT}
    state = next((state for state in verdict.nodes if state.name == node.name), None)
    broken = _first_broken(state) if state else _why_left_out(node, selector)
    facts = state.facts if state else {}
    details = _of_the_hardware(node, selector, facts) | (_of_the_software(node, facts) if state else {})
    findings, is_reached = [], True
    for link in Link:
        if broken and link is broken.link:
            findings.append(broken)
            is_reached = False
        elif not is_reached:
            is_known = link in (Link.REVISION, Link.ADVERTISED) and bool(facts.get(link))
            findings.append(LinkState(link, State.NOT_REACHED, details[link] if is_known else ""))
        elif broken and _is_unproven(link, node, facts):
            findings.append(LinkState(link, State.NOT_REACHED, f"{details[link]}; no device is offered to prove it"))
        else:
            findings.append(LinkState(link, State.GOOD, details[link]))
    return findings


def _first_broken(state: NodeState) -> LinkState | None:
    # What a rollout finds wrong with a node comes from outside its chain, and so names no link.
    return _broken(state.problem.link or Link.REVISION, state.problem) if state.problem else None


def _broken(link: Link, problem: Problem) -> LinkState:
    return LinkState(link, State.BROKEN, problem.detail, problem.cause)


def _why_left_out(node: Node, selector: Mapping[str, str]) -> LinkState:
    """Return where the chain ends for a node that the diagnosis does not count."""
    if not node.is_linux:
        return LinkState(Link.NODE, State.BROKEN, "it does not run Linux")
    if not labels.RULE.has_scanned(node):
        unscanned = nfd.unscanned(node)
        detail = f"{unscanned.detail}, so whether it has EFA is not known"
        return _broken(Link.SCAN, dataclasses.replace(unscanned, detail=detail))
    if node.labels.get(labels.PRESENT) != "true":
        return LinkState(Link.ATTACHED, State.BROKEN, "it has no EFA device")
    if lacking := {key: value for key, value in selector.items() if node.labels.get(key) != value}:
        detail = f"it is not selected: nodeSelector asks for {nodes.selector(lacking)}"
        return LinkState(Link.SELECTED, State.BROKEN, detail)
    return LinkState(Link.SELECTED, State.NOT_REACHED, "its labels changed during this look, so look again")


def _is_unproven(link: Link, node: Node, facts: _Facts) -> bool:
    """Nothing but the devices on offer shows that a driver or plugin works which is not ours."""
    if link is Link.DRIVER:
        return facts["driver"] == HOST and not facts["advertised"]
    return link is Link.PLUGIN and labels.is_auto_mode(node) and not facts["advertised"]


def _of_the_hardware(node: Node, selector: Mapping[str, str], facts: _Facts) -> dict[Link, str]:
    instance_type = node.instance_type or "an unknown type"
    if most := hardware.MOST_INTERFACES.get(node.instance_type):
        instance_type += f", which takes up to {text.count(most, 'EFA interface')}"
    else:
        instance_type += ", which can have EFA" if hardware.can_have_efa(node) else ", not known to take EFA"
    condition = ("Ready" if node.ready else "NotReady") + (" and cordoned" if node.unschedulable else "")
    attached = text.count(int(facts.get("attached", labels.attached(node))), "EFA device")
    device = node.labels.get(labels.DEVICE)
    return {
        Link.INSTANCE_TYPE: instance_type,
        Link.NODE: ", ".join(filter(None, [condition, node.labels.get(nodes.ZONE), f"kernel {node.kernel}"])),
        Link.SCAN: "NFD has applied our rule to the node",
        Link.ATTACHED: f"{attached} ({device})" if device else attached,
        Link.SELECTED: f"it has {nodes.selector(selector)}" if selector else "every EFA node is selected",
    }


def _of_the_software(node: Node, facts: _Facts) -> dict[Link, str]:
    details = {
        Link.REVISION: "the stack has no pools or revisions",
        Link.MODULE: f"KMM's Module maps kernel {facts['kernel']}",
        Link.IMAGE: str(facts[report.IMAGE]),
        Link.DRIVER: f"KMM has loaded {facts['driver']}",
        Link.PLUGIN: f"pod {facts[report.PLUGIN_POD]} is ready",
        Link.ADVERTISED: f"it offers {facts['advertised']} {facts[report.RESOURCE]}",
    }
    if "revision" in facts:
        pool = f"pool {facts['pool']}" if facts["pool"] else "no pool"
        details[Link.REVISION] = f"{pool}, revision {facts['revision']}"
    if facts[report.RESOURCE] == DRA.resource:
        devices = text.count(int(facts["advertised"]), "device")
        details[Link.ADVERTISED] = f"it publishes {devices} with RDMA on, for claims of the class {DRA.resource}"
    if facts["driver"] == HOST:
        details |= {Link.MODULE: "none is needed", Link.IMAGE: "none is needed", Link.DRIVER: "the node's own"}
    if labels.is_auto_mode(node):
        details |= {Link.REVISION: "EKS Auto Mode keeps the node up to date", Link.PLUGIN: "EKS Auto Mode's own"}
        if not facts["advertised"]:
            details[Link.ADVERTISED] = "a DRA driver publishes its devices"
    return details
