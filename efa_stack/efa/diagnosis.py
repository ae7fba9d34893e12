"""The verdict on the EFA nodes."""

import dataclasses
from collections.abc import Callable, Iterable, Iterator, Sequence

from efa_stack.core import nfd, pools, report
from efa_stack.core.nodes import Node
from efa_stack.core.pods import located
from efa_stack.core.report import NodeState, Problem, Report, Severity
from efa_stack.efa import advice, labels, out_of_service, teardown
from efa_stack.efa.chain import IMAGE_KEY, Chain
from efa_stack.efa.driver import diagnosis as driver_diagnosis
from efa_stack.efa.interfaces import Interfaces
from efa_stack.efa.state import Observation
from efa_stack.efa.target import Target

_ALLOWANCE_KEY = "devicePlugin.maxUnavailable"


def diagnose(target: Target, observed: Observation) -> Report:
    chain, nodes = Chain(target, observed, Interfaces(target, observed.nodes)), selected(target, observed)
    others = [
        *of_the_plugin(chain, nodes),
        *driver_diagnosis.notes(target.driver, observed.driver, nodes),
    ]
    return verdict(target, observed, [chain], chain.state, others)


def selected(target: Target, observed: Observation) -> list[Node]:
    return [node for node in observed.nodes if node.has(target.settings.node_selector)]


def verdict(
    target: Target,
    observed: Observation,
    chains: Sequence[Chain],
    state_of: Callable[[Node], NodeState],
    others: Iterable[Problem],
) -> Report:
    """`chains` has one for each driver and plugin. `others` are the problems that are no node's first."""
    nodes = selected(target, observed)
    interfaces = chains[0].interfaces

    def is_counted(node: Node) -> bool:
        # Until NFD has scanned it, a node of a type that can have EFA must be taken for an EFA node.
        if not labels.RULE.has_scanned(node):
            return not labels.is_auto_mode(node)
        return interfaces.must_have_efa(node)

    lacking = [node for node in observed.capable if node.is_linux and is_counted(node)]
    states = [state_of(node) for node in [*nodes, *lacking]]
    general = [
        *nfd.problems(observed.nfd, target.settings.name),
        *filter(None, map(pools.problem, observed.rollouts)),
        *others,
        *advice.notes(target, observed, nodes, interfaces),
        *out_of_service.problems([*nodes, *lacking]),
    ]
    judged = report.judge(states, noun="EFA node", wait=target.settings.wait, others=general)
    deletes = [problem for chain in chains for problem in teardown.under_way(chain.target, chain.observed)]
    judged = report.during_delete(judged, list(dict.fromkeys(deletes)))
    outputs = target.outputs() | {
        "kernels": sorted({node.kernel for node in nodes})[: report.MAX_LISTED],
        "nodes": {"efa": len(states), "ready": judged.ready_nodes},
    }
    lists = _lists(observed, chains) | out_of_service.lists([*nodes, *lacking])
    return dataclasses.replace(judged, outputs=outputs, lists=lists)


def of_the_plugin(chain: Chain, nodes: Iterable[Node]) -> Iterator[Problem]:
    observed = chain.observed
    yield from observed.plugin.settling()
    rebooting = any(not rollout.pool.settled and not rollout.pool.paused for rollout in observed.rollouts)
    yield from observed.plugin.roll(
        observed.nodes, image_key=IMAGE_KEY, allowance_key=_ALLOWANCE_KEY, rebooting=rebooting
    )
    yield from (rival for node in nodes if (rival := chain.rival(node)) and rival.severity is Severity.NOTE)


def _lists(observed: Observation, chains: Iterable[Chain]) -> dict[str, list[str]]:
    if observed.holders is None:
        return {}
    blocking = [blocker for chain in chains for blocker in teardown.blocking_nodes(chain.observed)]
    return {"podsHoldingDevices": located(observed.holders), "nodesBlockingDelete": list(dict.fromkeys(blocking))}
