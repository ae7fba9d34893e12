"""Which nodes a bundle has. Its pods, logs and KMM's records are those of these nodes."""

import collections
from collections.abc import Mapping

from efa_stack.cli.bundle import dra
from efa_stack.cli.bundle.source import Fetcher, Rank
from efa_stack.cli.overview import Overview
from efa_stack.core import objects
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.core.report import Severity
from efa_stack.efa import hardware, labels, target
from efa_stack.efa.dra.slices import Published

MOST_NODES = 40
_BROKEN, _NOTED, _WORKING, _MAY_HAVE_EFA = range(4)
_WORKING_SAMPLE = 2


def nodes(source: Fetcher, overview: Overview | None) -> list[Json]:
    """Return them with the broken ones first."""
    ranks = _by_the_diagnosis(overview) if overview else {}
    published = {} if ranks else dra.devices_by_node(source)

    def rank(raw: Json) -> Rank:
        return ranks.get(raw["metadata"]["name"]) or _by_itself(Node.parse(raw), published)

    chosen = source.best(objects.NODES, rank, MOST_NODES)
    for node in chosen:
        # These name what the jobs run and mount.
        for field in ("images", "volumesAttached", "volumesInUse"):
            node.get("status", {}).pop(field, None)
    return chosen


def _by_the_diagnosis(overview: Overview) -> Mapping[str, tuple[int, int]]:
    """The causes take turns, so that thousands of nodes with one cause do not crowd out the one with another."""
    ranks: dict[str, tuple[int, int]] = {}
    turns: collections.Counter[tuple[str, str]] = collections.Counter()

    def enter(name: str, group: int, key: str, cause: str) -> None:
        rank = group, turns[key, cause]
        # A broken node is best understood beside one that works.
        if group == _WORKING and turns[key, cause] < _WORKING_SAMPLE:
            rank = _BROKEN, MOST_NODES // 4
        turns[key, cause] += 1
        ranks[name] = min(rank, ranks.get(name, rank))

    for component in overview.components:
        failing = {state.name for state in component.report.nodes if state.problem}
        for problem in component.report.problems:
            for name in problem.nodes:
                is_broken = name in failing or problem.severity > Severity.NOTE
                enter(name, _BROKEN if is_broken else _NOTED, component.key, problem.cause)
        for state in component.report.nodes:
            enter(state.name, _BROKEN if state.problem else _WORKING, component.key, "broken" if state.problem else "")
    return ranks


def _by_itself(node: Node, published: Mapping[str, Published]) -> Rank:
    """For a node that no diagnosis names, as when there is none."""
    offered = max(len(published.get(node.name, Published()).usable), *map(node.advertises, target.RESOURCES))
    if not (offered or labels.attached(node)):
        return (
            (_MAY_HAVE_EFA, node.instance_type not in hardware.USUALLY_WITH_EFA)
            if hardware.can_have_efa(node)
            else None
        )
    return (_WORKING if node.ready and offered >= labels.attached(node) else _BROKEN, 0)
