"""What a first run has found and will do."""

from collections.abc import Iterable

from efa_stack.core import nodes, text
from efa_stack.core.nodes import Node
from efa_stack.dpu.settings import DpuSettings


def of_a_first_run(settings: DpuSettings, fleet: Iterable[Node]) -> str:
    names = [node.name for node in fleet if node.is_linux and node.has(settings.node_selector)]
    labels = f" with the labels {nodes.selector(settings.node_selector)}" if settings.node_selector else ""
    if names:
        selection = f"Found {text.nodes(names)}{labels}."
    else:
        selection = f"Found no node{labels}. Nodes that get them later are set up with no run."
    offer = "The SR-IOV plugin will offer the VFs" if settings.mode == "host" else "It will offer the cards' devices"
    return (
        f"{selection} The daemon {settings.daemon.image} runs in mode {settings.mode}. {offer} as {settings.resource}."
    )
