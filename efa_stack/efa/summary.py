"""What a first run has found and will do. NFD has not applied our rule yet, so it goes by instance types."""

import collections
from collections.abc import Iterable, Sequence

from efa_stack.core import text
from efa_stack.core.nodes import Node
from efa_stack.efa import hardware, labels, pools
from efa_stack.efa.state import NodesBefore
from efa_stack.efa.target import DRA, Target


def of_a_first_run(target: Target, fleet: NodesBefore) -> str:
    candidates = {node.name: node for node in fleet.unscanned if node.is_linux and hardware.can_have_efa(node)}
    candidates |= {node.name: node for node in fleet.nodes if node.has(target.node_selector)}
    ours = [node for node in candidates.values() if not labels.is_auto_mode(node)]
    sentences = [
        _nodes(target, ours),
        f"Driver mode {target.driver.mode} uses {target.driver.describe()}.",
        _offer(target),
    ]
    for name, pool in pools.targets(target).items():
        if name:
            sentences.append(f"Pool {name} gets {pool.driver.describe()}, with {pool.flavor.title}.")
    if auto_mode := len(candidates) - len(ours):
        sentences.append(f"It stays off {text.count(auto_mode, 'EKS Auto Mode node')}.")
    if target.settings.tuning.wanted:
        sentences.append(f"Pool {target.settings.tuning.pool} will be tuned, which reboots its nodes.")
    return " ".join(sentences)


def _offer(target: Target) -> str:
    if target.flavor is DRA:
        return f"The DRA driver will offer the devices to claims of the class {DRA.resource}."
    return f"The {target.flavor.name} device plugin will offer the devices as {target.flavor.resource}."


def _nodes(target: Target, candidates: Sequence[Node]) -> str:
    noun = "selected node" if target.settings.node_selector else "node"
    if not candidates:
        return f"Found no {noun} of a type that is known to take EFA. Nodes that join later are set up with no run."
    return (
        f"Found {text.count(len(candidates), noun)} that can have EFA ({_by_type(candidates)}); "
        "NFD will tell which have it attached."
    )


def _by_type(candidates: Iterable[Node]) -> str:
    counts = collections.Counter(node.instance_type or "of no known type" for node in candidates)
    return text.some(f"{number} {instance_type}" for instance_type, number in counts.items())
