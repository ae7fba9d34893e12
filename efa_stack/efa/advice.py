"""The notes of a diagnosis: what holds no run back, and is likely not what the user meant."""

from collections.abc import Iterator, Sequence

from efa_stack.core import nfd, nodes, objects, placement, text
from efa_stack.core.causes import Cause, Shared
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.efa import labels, neighbours
from efa_stack.efa.causes import EfaCause
from efa_stack.efa.interfaces import Interfaces
from efa_stack.efa.state import Observation
from efa_stack.efa.target import Target


def notes(target: Target, observed: Observation, selected: Sequence[Node], interfaces: Interfaces) -> Iterator[Problem]:
    for node in [*observed.nodes, *observed.capable]:
        yield from _of_a_node(target, node, interfaces)
    yield from nfd.unscanned_workers(observed.unscanned, any_found=bool(observed.nodes))
    if len(zones := {node.labels[nodes.ZONE] for node in selected if nodes.ZONE in node.labels}) > 1:
        remedy = f"EFA traffic does not cross zones. Pin each job to one with {nodes.ZONE}."
        yield Problem(EfaCause.SPLIT_ZONES, Severity.NOTE, f"the EFA nodes are in {text.some(zones)}", remedy)
    yield from _of_the_neighbours(observed.neighbours, selected)


def _of_a_node(target: Target, node: Node, interfaces: Interfaces) -> Iterator[Problem]:
    def note(cause: Cause, detail: str, remedy: str) -> Problem:
        return Problem(cause, Severity.NOTE, detail, remedy, (node.name,))

    if not node.is_linux:
        yield note(Shared.NOT_LINUX, "NFD and the plugin run only on Linux, so the node is left out", "Nothing to do.")
        return
    if not node.has(target.settings.node_selector):
        yield note(Shared.NOT_SELECTED, "it has EFA, and nodeSelector leaves it out", "Widen nodeSelector to add it.")
        return
    is_scanned = labels.RULE.has_scanned(node)
    if labels.is_auto_mode(node):
        detail = "EKS Auto Mode runs its own plugin, so ours stays away"
        if is_scanned:
            yield note(EfaCause.EKS_AUTO_MODE, detail, "Its nodes are checked all the same.")
        else:
            remedy = "Let NFD's worker tolerate the node's taints, to have its devices checked."
            yield note(EfaCause.EKS_AUTO_MODE, f"{detail}; NFD has not told whether EFA is attached", remedy)
    if is_scanned:
        yield from interfaces.notes(node)


def _of_the_neighbours(others: neighbours.Neighbours, selected: Sequence[Node]) -> Iterator[Problem]:
    if others.dra_nodes is None and selected:
        yield Problem(Shared.NOT_CHECKED, Severity.NOTE, neighbours.CANNOT_LIST_SLICES, neighbours.GRANT_SLICES)
    for daemon_set in others.leaking_gpu_plugins:
        if shared := tuple(node.name for node in selected if placement.places(daemon_set, node)):
            detail = (
                f"DaemonSet {objects.path_of(daemon_set)} runs NVIDIA's plugin 0.19.0 to 0.19.2, which puts every "
                "EFA device into each GPU pod, also those that other pods hold"
            )
            remedy = "Upgrade it to 0.19.3 or later, or set MOFED_ENABLED=false in its container."
            yield Problem(EfaCause.GPU_PLUGIN_SHARES_DEVICES, Severity.NOTE, detail, remedy, shared)
