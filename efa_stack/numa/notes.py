"""What a diagnosis says of NUMA nodes without holding a run back."""

import collections
import dataclasses
from collections.abc import Iterator, Sequence

from efa_stack.core import manifests, text, workloads
from efa_stack.core.causes import Cause
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.numa import exporter, fitness, hand_over
from efa_stack.numa.causes import NumaCause
from efa_stack.numa.groups import Group
from efa_stack.numa.settings import NumaSettings
from efa_stack.numa.state import Observation

_MANAGERS = {"cpu": "`cpuManagerPolicy: static`", "memory": "`memoryManagerPolicy: Static`"}


def advice(settings: NumaSettings, groups: Sequence[Group], observed: Observation) -> Iterator[Problem]:
    """Yield what does not hold a run back, and is likely not what the user meant."""
    linux = [node for node in observed.nodes if node.is_linux]
    yield from workloads.not_linux(observed.nodes, selector_key="its group's nodeSelector")
    empty = [group for group in groups if not any(map(group.selects, linux))]
    yield from _on_groups(
        NumaCause.EMPTY_GROUP, empty, "these have no nodes", "Check the name, unless it is scaled to 0."
    )
    silent = [group for group in groups if group.entry.config.info_refresh_pause == "Enabled"]
    yield from _on_groups(NumaCause.PUBLISHING_PAUSED, silent, "these publish nothing", "Remove infoRefreshPause.")
    outdated = [group for group in groups if _is_outdated(settings, group, observed)]
    what = "the kubelet config of these has changed since the last run"
    for note in _on_groups(NumaCause.CONFIG_OUTDATED, outdated, what, "Run `pulumi up`."):
        yield dataclasses.replace(note, if_strict=Severity.FATAL)
    moving = [group for group in groups if _is_changing_policy(group, observed)]
    what = "the nodes of these are moving to another topology policy, and the old one is still published"
    yield from _on_groups(NumaCause.POLICY_CHANGING, moving, what, "Run `pulumi up` once the pool has updated.")

    for index, count in collections.Counter(group.index for group in groups).items():
        if count > 1 and not settings.multiple_pools_per_group:
            matched = [group for group in groups if group.index == index]
            remedy = "Narrow its selector, or set multiplePoolsPerGroup."
            yield from _on_groups(
                NumaCause.SEVERAL_POOLS, matched, f"nodeGroups[{index}] matches several pools", remedy
            )
    for group in groups:
        if group.disagreement:
            detail = f"for pool {group.name}, {group.disagreement}; the nodes run only the last"
            yield _note(NumaCause.KUBELET_CONFIGS_DISAGREE, detail, "Keep one KubeletConfig for the pool.")
    for node in linux:
        yield from _on_node(groups, observed, node)


def _on_node(groups: Sequence[Group], observed: Observation, node: Node) -> Iterator[Problem]:
    own = [group for group in groups if group.selects(node)]
    if len(own) > 1:
        names = text.some(group.name for group in own)
        detail = f"{names} select it, and the first exporter to arrive keeps the other out"
        yield _note(NumaCause.SHARED_NODE, detail, "Make the groups' selectors disjoint.", node.name)
    if holder := hand_over.holder(groups, observed, node):
        detail = f"{hand_over.describe(holder)} serves it until a run that passes deletes that"
        yield _note(NumaCause.HAND_OVER, detail, "Check `efa-stack status` after the run.", node.name)
    if (published := observed.published.get(node.name)) is None:
        return
    for group in own:
        misfit = fitness.misfit(group, node, observed.layout)
        if misfit and misfit.severity is Severity.NOTE:
            yield dataclasses.replace(misfit, nodes=(node.name,))
    if published.unlisted:
        detail = f"its zones list no {' and no '.join(published.unlisted)}, so a scheduler cannot align by that"
        remedy = f"If it should, give its kubelet {' and '.join(_MANAGERS[name] for name in published.unlisted)}."
        yield _note(NumaCause.ZONES_INCOMPLETE, detail, remedy, node.name)


def _is_outdated(settings: NumaSettings, group: Group, observed: Observation) -> bool:
    workload = observed.exporters.get(group.name)
    live = manifests.pod_annotation(workload.daemon_set if workload else None, exporter.CONFIG_HASH)
    return live not in (None, exporter.config_hash(settings, group))


def _is_changing_policy(group: Group, observed: Observation) -> bool:
    incoming = observed.incoming.get(group.name)
    return incoming is not None and incoming.kubelet not in (None, group.kubelet)


def _on_groups(cause: Cause, groups: Sequence[Group], what: str, remedy: str) -> list[Problem]:
    return [_note(cause, f"{what}: {text.some(group.name for group in groups)}", remedy)] if groups else []


def _note(cause: Cause, detail: str, remedy: str, *nodes: str) -> Problem:
    return Problem(cause, Severity.NOTE, detail, remedy, nodes)
