"""Edits by hand to the fields that we declare for a DaemonSet's pods. They leave the template's hash as it was.

An edit takes its field from our manager, also when it removes the field. What a webhook rewrites stays ours.
"""

import json

from efa_stack.core import edits, placement
from efa_stack.core.objects import Json, dig


def would_be_undone(live: Json | None, planned: Json | None) -> bool:
    """Tell whether `pulumi up --refresh` takes back such an edit, and so replaces the pods."""
    ours = [
        owned
        for entry in dig(live, "metadata", "managedFields", default=[])
        if (owned := dig(entry, "fieldsV1", *edits.POD_SPEC))
        and not edits.editor({"metadata": {"managedFields": [entry]}}, *edits.POD_SPEC)
    ]
    wanted, found = placement.pod_spec(planned), placement.pod_spec(live)
    return bool(ours) and all(_is_edited(wanted, found, owned) for owned in ours)


def _is_edited(wanted: object, found: object, owned: Json | None) -> bool:
    """`owned` is this value's part of our `fieldsV1`. It is empty where the value is ours as a whole."""
    if _is_within(wanted, found):
        return False
    if not owned:
        return owned is None
    if isinstance(wanted, dict) and isinstance(found, dict):
        return any(_is_edited(value, found.get(key), owned.get(f"f:{key}")) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(found, list):
        return any(_is_item_edited(item, found, owned) for item in wanted)
    return False


def _is_item_edited(item: Json, found: list[Json], owned: Json) -> bool:
    for name in filter(lambda name: name.startswith("k:"), owned):
        # The key of a port has its protocol, which the server fills in.
        key = {field: value for field, value in json.loads(name.removeprefix("k:")).items() if field in item}
        if _is_within(key, item):
            return _is_edited(item, next((other for other in found if _is_within(key, other)), None), owned[name])
    return not _is_within([item], found)


def _is_within(wanted: object, found: object) -> bool:
    """The server adds defaults, and leaves out what is empty."""
    if isinstance(wanted, dict):
        fields = found if isinstance(found, dict) else {}
        return all(_is_within(value, fields.get(key)) for key, value in wanted.items())
    if isinstance(wanted, list):
        items = found if isinstance(found, list) else []
        return all(any(_is_within(item, other) for other in items) for item in wanted)
    return wanted == found or not (wanted or found)
