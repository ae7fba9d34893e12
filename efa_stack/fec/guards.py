"""What stops a run before any write."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

from efa_stack.core import approval, errors, manifests, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.fec import hardware, node_config, state
from efa_stack.fec.matching import Assignment
from efa_stack.fec.settings import KEY, FecSettings
from efa_stack.fec.state import Fleet, Snapshot, Upstream

_ALLOW = f"{KEY}.allowReload"


def faults(settings: FecSettings, snapshot: Snapshot) -> Iterator[errors.Fault]:
    yield from upstream_faults(settings, snapshot.upstream)
    served = [each["name"] for each in dig(snapshot.foreign_crd, "spec", "versions", default=[]) if each["served"]]
    if snapshot.foreign_crd and "v2" not in served:
        remedy = "It is from a sriov-fec-operator older than 2.0. Upgrade that, or delete the CRD."
        yield errors.Fault(f"CustomResourceDefinition {node_config.CRD}", "does not serve v2", remedy)


def upstream_faults(settings: FecSettings, upstream: Upstream) -> Iterator[errors.Fault]:
    for name in upstream.policies:
        remedy = (
            f"Move it to {KEY}.policies and delete it, or disable fec in this stack. "
            "Deleting it makes a running operator remove the VFs."
        )
        yield errors.Fault(name, "makes sriov-fec-operator rewrite every node's spec each minute", remedy)
    for namespace in upstream.namespaces:
        where = f"Deployment {namespace}/{state.OPERATOR}"
        if upstream.came_second:
            remedy = "Uninstall it. To use its workloads, disable fec and run `pulumi up` before you install it."
            yield errors.Fault(where, "runs the same workloads as this stack", remedy)
        elif namespace != settings.namespace:
            remedy = f"Two daemons would program the same cards. Set {KEY}.namespace to {namespace}."
            yield errors.Fault(where, "is sriov-fec-operator, in another namespace", remedy)


@dataclasses.dataclass(frozen=True)
class Touch:
    """A node whose VFs stop working, for a while or for good."""

    node: Node
    verb: str
    drains: bool
    cause: object
    """What tells this touch from an earlier or later one."""


def writes(assignments: Iterable[Assignment]) -> list[Touch]:
    return [
        Touch(
            each.node,
            "programs the cards of" if each.winners else "removes the VFs of",
            each.drains,
            [each.config.uid, each.config.generation, each.spec],
        )
        for each in assignments
        if each.needs_write
    ]


def restarts(fleet: Fleet, live: Json | None, planned: Json | None) -> list[Touch]:
    """Return what a change of the daemon's DaemonSet touches. A vfio-pci card relies on a process in its pod."""
    before, after = (manifests.pod_annotation(each, manifests.TEMPLATE_HASH) for each in (live, planned))
    if before == after:
        return []
    verb = "restarts the daemon, which resets the vfio-pci cards of" if planned else "stops the vfio-pci cards of"
    cause = [dig(live, "metadata", "uid"), dig(live, "metadata", "generation"), after]
    return [
        Touch(node, verb, bool(planned) and config.drains, cause)
        for node in fleet.nodes
        if (config := fleet.configs.get(node.name)) and any(each["pfDriver"] == "vfio-pci" for each in config.functions)
    ]


def resources_at_risk(touches: Iterable[Touch]) -> set[str]:
    """A drain evicts the jobs that hold GPUs or EFA devices too."""
    found = set(hardware.RESOURCES)
    for touch in touches:
        found.update(name for name in touch.node.allocatable if touch.drains and "/" in name)
    return found


def victims(touches: Sequence[Touch], holders: Iterable[Pod]) -> list[Pod]:
    touched = {touch.node.name for touch in touches}
    drained = {touch.node.name for touch in touches if touch.drains}
    return [pod for pod in holders if pod.node in drained or (pod.node in touched and pod.devices & hardware.RESOURCES)]


def undisturbing(assignments: Sequence[Assignment], holders: Iterable[Pod], allowed: bool | str) -> list[Assignment]:
    """Return those that may be written in mid-run. No preview has shown them, so no id can have approved them."""
    busy = set() if allowed is True else {pod.node for pod in victims(writes(assignments), holders)}
    return [each for each in assignments if each.node.name not in busy]


def reload(touches: Sequence[Touch], holders: Iterable[Pod], allowed: bool | str) -> list[str]:
    """Refuse to take devices from a pod, unless approved. Return the warning that says what is touched."""
    if not touches:
        return []
    names: dict[str, set[str]] = {}
    for touch in touches:
        for verb in [touch.verb, *["drains"] * touch.drains]:
            names.setdefault(verb, set()).add(touch.node.name)
    effect = " and ".join(f"{verb} {text.count(len(each), 'node')} ({text.some(each)})" for verb, each in names.items())
    change = approval.change_id([], [[touch.node.name, touch.cause] for touch in touches])
    hit = victims(touches, holders)
    return [
        approval.require(hit, allowed, change=change, effect=effect, devices="devices there", key=_ALLOW, manner="")
    ]
