"""Nodes as far as a rollout's labels and pools tell them apart, from lists of names alone.

A node with its images is a hundred times the size of its name, and a run that moves nothing needs no more.
"""

import collections
from collections.abc import Collection, Iterable, Mapping

from efa_stack.core import nodes
from efa_stack.core.nodes import Node
from efa_stack.core.rollout import settings
from efa_stack.core.rollout.labels import Labels
from efa_stack.core.rollout.standing import Aim


def questions(labels: Labels, aim: Aim) -> dict[str, Mapping[str, str]]:
    """Return label selectors, each with the labels that stand for it. The empty one finds every node."""
    label_sets = [{}, *map(labels.of, aim.revisions.values()), *(pool.node_selector for pool in aim.pools)]
    asked: dict[str, Mapping[str, str]] = {nodes.selector(label_set): label_set for label_set in label_sets}
    # Types that are in the same pools need not be told apart.
    alike = collections.defaultdict(list)
    for name in sorted({name for pool in aim.pools for name in pool.machine_types}):
        alike[tuple(name in pool.machine_types for pool in aim.pools)].append(name)
    for names in alike.values():
        spelled = ",".join(spelling for name in names for spelling in settings.instance_types(name))
        asked[f"{nodes.INSTANCE_TYPE} in ({spelled})"] = {nodes.INSTANCE_TYPE: names[0]}
    return asked


def assembled(answers: Iterable[tuple[Mapping[str, str], Collection[str]]]) -> list[Node]:
    """`answers` has the labels of each question, with the names that it found."""
    known: dict[str, dict[str, str]] = collections.defaultdict(dict)
    for labels, names in answers:
        for name in names:
            known[name] |= labels
    return [Node(name, labels) for name, labels in known.items()]
