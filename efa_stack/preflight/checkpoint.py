"""The last state from the resources in Pulumi's own checkpoint.

The inventory says what the state may hold. This says what it does hold, and serves a stack that has no inventory.
"""

import dataclasses
from collections.abc import Iterator, Mapping

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import frozen, marks, record
from efa_stack.core.objects import Json, dig
from efa_stack.preflight import last_state, stack
from efa_stack.preflight.last_state import CLUSTER, LEFT, LOCK, LOCK_TYPE, NAMESPACE, RECORD, Held, LastState, Ref
from efa_stack.preflight.stack import Stack

_OURS = "efa-stack:index:"


@frozen.dataclass
class _Resource:
    held: Held
    parent: str
    outputs: Json


def read(reader: Reader, run: Stack, inventory: LastState) -> LastState:
    resources = run.backend.resources()
    ours = _of_this_cluster(reader, run, inventory, resources)
    holders = {resource.held.holder for resource in ours}
    owners = {holder: inventory.owners.get(holder) or _former_marks(run, holder, ours) for holder in holders}
    contents = {
        resource.held.holder: record.Content.parse(dig(resource.outputs, "data", default={}))
        for resource in ours
        if resource.held.key == RECORD
    }
    contents |= {key: content for key, content in inventory.contents.items() if key in holders}
    return LastState(inventory.state, frozenset(resource.held for resource in ours), owners, contents)


def is_elsewhere(run: Stack, last: LastState, key: str, name: str) -> bool:
    """Tell whether the state has objects for a component of this kind and name, though not on this cluster.

    Its resources would keep their URNs and get another provider, so Pulumi would replace them, deleting first.
    """
    if any(last_state.name_of(entry.urn) == f"{name}-{entry.key}" for entry in last.of(key)):
        return False
    resources = run.backend.resources() if run.stored or run.has_other_clusters else {}
    if not clusters(resources).keys() - {run.cluster_urn}:
        return False
    return any(
        resource.held.ref and (resource.held.holder, last_state.name_of(resource.parent)) == (key, name)
        for resource in _candidates(resources)
    )


def clusters(resources: Mapping[str, Json]) -> dict[str, Json]:
    """Return the outputs of each `Cluster` that has been tied to a cluster."""
    return {
        urn: outputs
        for urn, outputs in resources.items()
        if last_state.type_of(urn) == last_state.CLUSTER_TYPE and stack.ID in outputs
    }


def _of_this_cluster(
    reader: Reader, run: Stack, inventory: LastState, resources: Mapping[str, Json]
) -> list[_Resource]:
    """A URN does not say which provider a resource has, so with several clusters the objects must."""
    candidates = list(_candidates(resources))
    others = {urn: outputs for urn, outputs in clusters(resources).items() if urn != run.cluster_urn}
    listed = {entry.urn for entry in inventory.held}

    def is_here(resource: _Resource) -> bool:
        if resource.held.urn in listed or resource.parent == run.cluster_urn:
            return True
        if resource.held.holder == CLUSTER:
            return False
        if not others:
            return True
        live = lookups.live(reader, resource.held.ref.manifest()) if resource.held.ref else None
        return live is not None and live["metadata"]["uid"] == dig(resource.outputs, "metadata", "uid")

    parents: set[str] = set()
    for resource in candidates:
        if resource.parent not in parents and is_here(resource):
            parents.add(resource.parent)
    known = [resource for resource in candidates if resource.parent in parents]
    # A move that failed half-way can leave a resource under a parent that the state no longer has.
    by_urn = {entry.urn: entry for entry in inventory.held}
    strays = (by_urn.keys() & resources.keys()) - {resource.held.urn for resource in known}
    return known + [_Resource(_as_it_is(by_urn[urn], resources[urn]), "", resources[urn]) for urn in sorted(strays)]


def _as_it_is(entry: Held, outputs: Json) -> Held:
    return dataclasses.replace(entry, ref=Ref.of(outputs)) if entry.ref else entry


def _candidates(resources: Mapping[str, Json]) -> Iterator[_Resource]:
    """Yield the resources that we declared. A program's own may have our components for parents too."""
    parents = [urn for urn in resources if last_state.type_of(urn).startswith(_OURS)]
    parents.sort(key=len, reverse=True)
    for urn, outputs in resources.items():
        token = last_state.type_of(urn)
        for parent in parents:
            key = last_state.name_of(urn).removeprefix(f"{last_state.name_of(parent)}-")
            key = last_state.PROVIDER if token == last_state.PROVIDER_TYPE else key
            if urn == last_state.child(parent, token, key):
                holder = last_state.type_of(parent).removeprefix(_OURS).lower()
                if held := _held(holder, key, urn, outputs):
                    yield _Resource(held, parent, outputs)
                break


def _held(holder: str, key: str, urn: str, outputs: Json) -> Held | None:
    token = last_state.type_of(urn)
    if (key, token) == (LOCK, LOCK_TYPE) or (holder == CLUSTER and token == last_state.PROVIDER_TYPE):
        return Held(holder, key, urn)
    if holder == CLUSTER and key.startswith(LEFT):
        return Held(holder, key, urn)
    # A refresh replaces the recorded object with whatever has its name now, so its mark would be no guide.
    is_ours = str(outputs.get("__fieldManager")).startswith(marks.FIELD_MANAGER) or marks.was_declared(outputs)
    is_namespace = holder == CLUSTER and key == NAMESPACE + str(dig(outputs, "metadata", "name"))
    if not (is_ours or is_namespace):
        return None
    return Held(holder, key, urn, None if token.endswith("Patch") else Ref.of(outputs))


def _former_marks(run: Stack, holder: str, ours: list[_Resource]) -> frozenset[str]:
    """Return the marks that a holder's objects were written with, which `pulumi stack rename` does not change."""
    recorded = set()
    for resource in ours:
        mark = marks.owner_of(resource.outputs) or ""
        if resource.held.holder == holder and mark.endswith(f"/{last_state.name_of(resource.parent)}"):
            recorded.add(mark)
    # One that names a stack which exists is that stack's, and has come into our state by a refresh.
    stacks = {mark: "/".join(mark.split("/")[:2]) for mark in recorded}
    this = f"{run.project}/{run.name}"
    return frozenset(mark for mark, name in stacks.items() if name == this or not run.backend.has_stack(name))
