"""Who may declare what. The provider takes over any object that exists, and later deletes it, so we look first.

Its create is a server-side apply (pulumi-kubernetes 4.25, provider/pkg/await/await.go, Creation).
"""

import dataclasses
import shlex
from collections.abc import Iterable, Iterator, Sequence

from efa_stack.core import errors, frozen, manifests, marks, objects
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared
from efa_stack.core.record import Record
from efa_stack.core.settings import ComponentSettings
from efa_stack.preflight import checkpoint, last_state, situation
from efa_stack.preflight.last_state import RUNNING_KINDS, Held
from efa_stack.preflight.situation import Situation

RENAME_REMEDY = "Set it back. Or end the jobs and run `pulumi destroy` first, which checks for none."
_PLACED_BY_THE_CLUSTER = ("AlertingRule", "PrometheusRule")
"""These go where Prometheus looks, so their namespace says nothing of the settings."""


@frozen.dataclass
class Claim:
    """This state's standing with one component, or with the namespaces."""

    owner: str
    """The mark that this run writes."""
    marks: frozenset[str]
    """Those that show an object to be ours: that one, and any from before a rename."""
    state: str
    is_entitled: bool
    """The record is this state's, or is about to be. It then takes what another state of our names has written."""
    own: Record | None = None
    rivals: Sequence[Record] = ()
    taken_from: Record | None = None
    """The record of a state with our names, which this run replaces as one that lost its state must."""

    def owns(self, live: Json) -> bool:
        return marks.owner_of(live) in self.marks and (self.is_entitled or marks.state_of(live) in ("", self.state))

    def stamped(self, declared: Declared, live: Json | None) -> Declared:
        """Name this state on an object that it makes or takes over. One from format 1 need not change for that."""
        is_taken = live is not None and marks.state_of(live) not in ("", self.state)
        kept = declared.kept_annotations if is_taken else (*declared.kept_annotations, marks.STATE)
        manifest = manifests.annotated(declared.manifest, {marks.STATE: self.state})
        return dataclasses.replace(declared, manifest=manifest, kept_annotations=kept)


def claim(here: Situation, holder: str, name: str) -> Claim:
    last, owner = here.last, here.stack.owner(name)
    ours = last.owners.get(holder, frozenset()) | {owner}
    held = {(entry.ref.namespace, entry.ref.name) for entry in last.of(holder) if entry.ref}

    def is_own(record: Record) -> bool:
        if record.state:
            return record.state == last.state
        return record.owner in ours or (not record.owner and (record.namespace, record.name) in held)

    records = [record for record in here.records if record.component == holder]
    own = next(filter(is_own, records), None)
    others = [record for record in records if not is_own(record)]
    if own:
        is_recovered = not held and own.state != last.state
        return Claim(owner, ours, last.state, True, own, others, own if is_recovered else None)
    if not held and (namesake := next((record for record in others if record.owner == owner), None)):
        others.remove(namesake)
        return Claim(owner, ours, last.state, True, namesake, others, namesake)
    # Where objects name no state, the record says which of two states of the same names their mark stands for.
    return Claim(owner, ours - {record.owner for record in others}, last.state, not held, None, others)


def rival_faults(key: str, standing: Claim) -> Iterator[errors.Fault]:
    for rival in standing.rivals:
        if rival.owner == standing.owner:
            what = f"belongs to another Pulumi state that is also named {rival.owner}, such as one on another backend"
            remedy = (
                f"Use that state. Here, set efa-stack:{key}.enabled to false and run `pulumi up`, which forgets its "
                "objects and deletes none; do not run `pulumi destroy`. If that state is lost, take the component "
                f"back with `kubectl -n {rival.namespace} annotate configmap {rival.name} {marks.STATE}-` "
                "and `pulumi up --refresh`. The same goes for a state that was restored from an older backup."
            )
        else:
            what = (
                f"is already managed on this cluster by {rival.owner or 'an unnamed stack'} (project/stack/component)"
            )
            remedy = (
                f"A cluster has one owner, and ConfigMap {rival.path} is its record. Use that stack. To leave {key} "
                f"to it, run `pulumi config set --path efa-stack:{key}.enabled false` and `pulumi up`."
            )
        yield errors.Fault(f"efa-stack:{key}", what, remedy)


def move_faults(here: Situation, key: str, name: str, standing: Claim) -> Iterator[errors.Fault]:
    """Yield the signs that a `Cluster` which looks new is an old one under another name or parent."""
    former = standing.taken_from.content.cluster_urn if standing.taken_from else ""
    if last_state.type_of(former) == last_state.CLUSTER_TYPE and former != here.stack.cluster_urn:
        yield situation.moved(here.stack, former)
    if checkpoint.is_elsewhere(here.stack, here.last, key, name):
        what = f"leads to another cluster than the one that {name} was installed on, through another Cluster"
        remedy = (
            f"Give {name} its old Cluster back, with that one's old name and context. To move it, run once with "
            "enabled=False there. If its objects are all gone, run `pulumi refresh` first."
        )
        yield errors.Fault(f"context {here.reader.context}", what, remedy)


def faults(live: Json, standing: Claim) -> list[errors.Fault]:
    """Return why an existing object cannot be declared."""
    if standing.owns(live):
        return deletion_faults(live)
    if (other := marks.owner_of(live)) == standing.owner:
        what = f"was written by another Pulumi state that is also named {other}"
        remedy = f"Use that state. If it is lost, take the object back with {mark_command(live, standing)}."
    elif other:
        what = f"belongs to {other}"
        remedy = (
            "Remove it from that stack first, or choose another name or namespace. "
            f"If that is a former name of this stack, run {mark_command(live, standing)}."
        )
    else:
        what = "exists and is not ours"
        remedy = f"Delete it, or choose another name or namespace. To hand it over, run {mark_command(live, standing)}."
    return [errors.Fault(objects.describe(live), what, remedy)]


def mark_command(live: Json, standing: Claim) -> str:
    other_state = [f"{marks.STATE}-"] if marks.state_of(live) else []
    return _annotate_command(live, [f"{marks.OWNER}={standing.owner}", *other_state])


def disown_command(live: Json) -> str:
    """Return the command after which an object without our mark no longer looks like one of ours."""
    return _annotate_command(live, [f"{marks.MANAGER_ANNOTATION}-"])


def release_command(live: Json) -> str:
    """Return the command after which a run that drops one of our objects leaves it in the cluster."""
    return _annotate_command(live, [f"{marks.OWNER}-", f"{marks.MANAGER_ANNOTATION}-"])


def _annotate_command(live: Json, changes: Sequence[str]) -> str:
    metadata, group = live["metadata"], live["apiVersion"].rpartition("/")[0]
    scope = ["-n", metadata["namespace"]] if metadata.get("namespace") else []
    kind = ".".join(filter(None, [live["kind"].lower(), group]))
    return f"`{shlex.join(['kubectl', *scope, 'annotate', '--overwrite', kind, metadata['name'], *changes])}`"


def forget_remedy(here: Situation, held: Held) -> str:
    command = f"pulumi state delete --force --target-dependents {shlex.quote(here.stack.full_urn(held.urn))}"
    return f"Run `{command}`, which changes no object, and then `pulumi up`, which takes back those that are ours."


def deletion_faults(live: Json) -> list[errors.Fault]:
    if "deletionTimestamp" not in live["metadata"]:
        return []
    remedy = "`efa-stack status` shows what holds it. Once it has gone, run `pulumi up --refresh` or `pulumi destroy`."
    return [errors.Fault(objects.describe(live), "is being deleted", remedy)]


def describes(settings: ComponentSettings, held: Iterable[Held]) -> bool:
    """Tell whether the objects in the state have the names that these settings give."""
    fixed = settings.fixed()
    prefix = f"{fixed['name']}-" if "name" in fixed else ""
    namespaces = {"", *(value for setting, value in fixed.items() if setting != "name")}
    return all(
        ref.namespace in namespaces and (ref.kind not in RUNNING_KINDS or ref.name.startswith(prefix))
        for entry in held
        if (ref := entry.ref)
        and ref.kind not in _PLACED_BY_THE_CLUSTER
        and (settings.names_its_objects or entry.key == last_state.RECORD)
    )


def rename_faults(key: str, previous: ComponentSettings, settings: ComponentSettings) -> list[errors.Fault]:
    """Pulumi would make the new objects before it deletes the old ones, and the two sets would fight."""
    before = previous.fixed()
    # `kmmNamespace` defaults to `namespace`, and is not named when it only follows that.
    changes = {setting: (before[setting], value) for setting, value in settings.fixed().items()}
    if changes.get("kmmNamespace") == changes["namespace"]:
        del changes["kmmNamespace"]
    return [
        errors.Fault(f"efa-stack:{key}.{setting}", f"cannot change from {old} to {new} on a live stack", RENAME_REMEDY)
        for setting, (old, new) in changes.items()
        if old != new
    ]
