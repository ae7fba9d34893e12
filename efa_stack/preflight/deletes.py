"""What a run drops from the state, held against the cluster. Pulumi deletes by name, and looks at nothing."""

import dataclasses
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from efa_stack.cluster import lookups
from efa_stack.core import errors, frozen, marks, nfd, objects, text
from efa_stack.core.objects import Json
from efa_stack.preflight import namespaces, ownership
from efa_stack.preflight.components import ComponentPlan
from efa_stack.preflight.last_state import CLUSTER, LEFT, LOCK, RECORD, RUNNING_KINDS, Held, Ref
from efa_stack.preflight.ownership import Claim
from efa_stack.preflight.situation import Situation

PROTECTED_KINDS = ("Module", nfd.RULE_KIND, objects.NAMESPACES.kind, objects.CRDS.kind)
"""Under `protect`, Pulumi may not delete these even to replace them: each takes the driver or other objects with it."""


@frozen.dataclass
class Left:
    """An object that stays in the cluster though its resource is dropped."""

    key: str
    """That of the resource which it becomes, under the `Cluster`."""
    held: Held
    ref: Ref
    reason: str


@frozen.dataclass
class Deletes:
    deleted: Sequence[Ref] = ()
    left: Sequence[Left] = ()
    unlocked: Mapping[str, Held] = dataclasses.field(default_factory=dict)
    """By their new keys, the locks of components that are forgotten with nothing deleted. `protect` allows that."""

    @property
    def warnings(self) -> list[str]:
        by_reason: dict[str, list[str]] = {}
        for left in self.left:
            by_reason.setdefault(left.reason, []).append(str(left.ref))
        return [
            f"Left in the cluster, as {reason}: {text.some(names)}. The next run drops it from the state alone."
            for reason, names in by_reason.items()
        ]


def wanted(plans: Iterable[ComponentPlan]) -> set[tuple[str, str, Ref]]:
    """Return the holder, key and object of each resource whose deletion would delete an object."""
    declared = set()
    for planned in plans:
        declared |= {(planned.request.key, step.key, Ref.of(step.manifest)) for step in planned.objects}
        declared |= {(CLUSTER, step.key, Ref.of(step.manifest)) for step in planned.namespaces}
    return declared


def dropped(here: Situation, plans: Iterable[ComponentPlan]) -> list[tuple[Held, Ref]]:
    staying = wanted(plans)
    ordered = sorted(here.last.held, key=lambda entry: entry.urn)
    return [
        (entry, entry.ref) for entry in ordered if entry.ref and (entry.holder, entry.key, entry.ref) not in staying
    ]


def plan(here: Situation, plans: Sequence[ComponentPlan]) -> Deletes:
    """`plans` has one for each component that the state holds. Their own guards have looked after the jobs."""
    errors.refuse(_duplicate_faults(here, plans))
    if not dropped(here, plans):
        return Deletes()
    here = here.exact()
    claims = {planned.request.key: planned.claim for planned in plans}
    claims[CLUSTER] = ownership.claim(here, CLUSTER, here.stack.cluster_name)
    staying = wanted(plans)
    deleted: list[Ref] = []
    left: list[Left] = []
    faults: list[errors.Fault] = []
    for held, ref in sorted(dropped(here, plans), key=_in_order_of_reliance):
        live = lookups.live(here.reader, ref.manifest())
        if live is None:
            continue
        standing = claims[held.holder]
        reason = (
            _reason_to_leave(here, held, live, standing, staying, deleted)
            or _used_by_others(plans, held, live)
            or _relied_on(held, ref, left)
        )
        if reason:
            left.append(Left(_unused_key(here, held), held, ref, reason))
            faults += _unmarked_faults(held, live, standing)
        else:
            deleted.append(ref)
    off = {planned.request.key for planned in plans if not planned.prepared} & here.last.components
    emptied = {key for key in off if any(entry.ref in deleted for entry in here.last.of(key))}
    retired = {name for planned in plans if planned.prepared for name in planned.prepared.retired}
    errors.refuse([*faults, *_protection_faults(here, emptied, [ref for ref in deleted if ref.name not in retired])])
    forgotten = {entry.held.holder for entry in left} & (off - emptied)
    locks = [entry for key in sorted(forgotten) for entry in here.last.of(key) if entry.key == LOCK]
    return Deletes(deleted, left, {_unused_key(here, lock): lock for lock in locks})


def _in_order_of_reliance(drop: tuple[Held, Ref]) -> tuple[bool, bool]:
    """What runs on nodes is judged first, then what it relies on, then the namespaces that hold both."""
    held, ref = drop
    return held.holder == CLUSTER, ref.kind not in RUNNING_KINDS


def _used_by_others(plans: Iterable[ComponentPlan], held: Held, live: Json) -> str:
    holder = next((planned for planned in plans if planned.request.key == held.holder), None)
    return holder.request.definition.reason_to_keep(live, holder.site) if holder else ""


def _relied_on(held: Held, ref: Ref, left: Iterable[Left]) -> str:
    """A DaemonSet or Module that stays loses its nodes with our rule, and its rights with our account."""
    if held.key == RECORD or ref.kind in RUNNING_KINDS:
        return ""
    users = [other.ref for other in left if other.held.holder == held.holder and other.ref.kind in RUNNING_KINDS]
    return f"{users[0]} stays and may rely on it" if users else ""


def _unused_key(here: Situation, held: Held) -> str:
    """Pulumi ignores an alias if the state has the new name already, as it may from an earlier run."""
    key, taken = f"{LEFT}{held.holder}-{held.key}", {entry.key for entry in here.last.of(CLUSTER)}
    while key in taken:
        key += "-again"
    return key


def _reason_to_leave(
    here: Situation, held: Held, live: Json, standing: Claim, staying: set[tuple[str, str, Ref]], going: Sequence[Ref]
) -> str:
    if any(ref == held.ref for _, _, ref in staying):
        return "another resource of this stack stands for it now"
    if held.key == RECORD and (state := marks.state_of(live)):
        return "" if state == here.last.state else "it belongs to another stack"
    if not standing.owns(live):
        return "it belongs to another stack" if marks.owner_of(live) else "it does not carry our mark"
    if held.holder == CLUSTER:
        return namespaces.reason_to_keep(here.reader, live["metadata"]["name"], going)
    return ""


def _unmarked_faults(held: Held, live: Json, standing: Claim) -> Iterator[errors.Fault]:
    """The component's guards have passed such an object over, so it can neither go nor quietly stay."""
    if held.holder != CLUSTER and held.key != RECORD and marks.was_declared(live) and not marks.owner_of(live):
        what = "is to be deleted, but has lost our mark, so it is unknown whether it is still ours"
        remedy = (
            f"If it is, run {ownership.mark_command(live, standing)}. To keep it, run {ownership.disown_command(live)}."
        )
        yield errors.Fault(objects.describe(live), what, remedy)


def _duplicate_faults(here: Situation, plans: Sequence[ComponentPlan]) -> Iterator[errors.Fault]:
    """Of two resources for one object, Pulumi keeps one and deletes the object with the other."""
    staying, by_object = wanted(plans), dict[Ref, list[Held]]()
    for entry in sorted(here.last.held, key=lambda entry: entry.urn):
        if entry.ref and (entry.holder, entry.key, entry.ref) in staying:
            by_object.setdefault(entry.ref, []).append(entry)
    for ref, entries in by_object.items():
        if len(entries) > 1:
            remedy = ownership.forget_remedy(here, entries[0])
            yield errors.Fault(str(ref), "is in the state twice, and this run would delete it", remedy)


def _protection_faults(here: Situation, emptied: Collection[str], deleted: Sequence[Ref]) -> Iterator[errors.Fault]:
    """Pulumi would refuse these too, but only after the run's writes."""
    vital = [str(ref) for ref in deleted if ref.kind in PROTECTED_KINDS]
    if here.stack.protect and (emptied or vital):
        effect = f"switches off {text.some(emptied)}" if emptied else f"deletes {text.some(vital)}"
        remedy = (
            "Undo this change, run `pulumi config set efa-stack:protect false` and `pulumi up`, then make it again."
        )
        yield errors.Fault("efa-stack:protect", f"is true, and this run {effect}", remedy)
