"""Who may declare what. The provider takes over any object that exists, and later deletes it, so we look first."""

from collections.abc import Iterable

from efa_stack.core import errors, marks, objects
from efa_stack.core.objects import Json
from efa_stack.core.settings import ComponentSettings


def faults(live: Json, owner: str) -> list[errors.Fault]:
    """Return why an existing object cannot be declared by `owner`."""
    found = marks.owner_of(live)
    if found == owner:
        return deletion_faults(live)
    if found:
        what, remedy = f"belongs to {found}", "Remove it from that stack first, or choose another name or namespace."
    else:
        what = "exists and is not ours"
        remedy = f"Delete it, or choose another name or namespace. To hand it over, annotate it {marks.OWNER}={owner}."
    return [errors.Fault(objects.describe(live), what, remedy)]


def deletion_faults(live: Json) -> list[errors.Fault]:
    if "deletionTimestamp" not in live["metadata"]:
        return []
    remedy = "`efa-stack status` shows what holds it. Once it has gone, run `pulumi up --refresh` or `pulumi destroy`."
    return [errors.Fault(objects.describe(live), "is being deleted", remedy)]


def rival_faults(key: str, records: Iterable[marks.Record], owner: str) -> list[errors.Fault]:
    return [
        errors.Fault(
            f"efa-stack:{key}",
            f"is already managed on this cluster by {record.owner} (project/stack/component)",
            f"A cluster has one owner. Destroy that stack, or disable {key} in one of the two. "
            f"Its record is ConfigMap {record.path}.",
        )
        for record in records
        if record.component == key and record.owner != owner
    ]


def rename_faults(key: str, previous: ComponentSettings, settings: ComponentSettings) -> list[errors.Fault]:
    """Pulumi would make the new objects before it deletes the old ones, and the two sets would fight."""
    before = previous.fixed()
    return [
        errors.Fault(
            f"efa-stack:{key}.{setting}",
            f"cannot change from {before[setting]} to {value} on a live stack",
            "Set it back, or run `pulumi destroy` first.",
        )
        for setting, value in settings.fixed().items()
        if value != before[setting]
    ]
