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
    return bool(ours) and all(
        _is_edited(placement.pod_spec(planned), placement.pod_spec(live), owned) for owned in ours
    )


def _is_edited(wanted: object, live: object, owned: Json | None) -> bool:
    """`owned` is this value's part of our `fieldsV1`. It is empty where the value is ours as a whole."""
    if _is_within(wanted, live):
        return False
    if not owned:
        return owned is None
    if isinstance(wanted, dict) and isinstance(live, dict):
        return any(_is_edited(value, live.get(key), owned.get(f"f:{key}")) for key, value in wanted.items())
    if isinstance(wanted, list) and isinstance(live, list):
        return any(_is_item_edited(item, live, owned) for item in wanted)
    return False


def _is_item_edited(item: Json, live: list[Json], owned: Json) -> bool:
    for name in filter(lambda name: name.startswith("k:"), owned):
        # The key of a port has its protocol, which the server fills in.
        key = {field: value for field, value in json.loads(name.removeprefix("k:")).items() if field in item}
        if _is_within(key, item):
            return _is_edited(item, next((other for other in live if _is_within(key, other)), None), owned[name])
    return not _is_within([item], live)


def _is_within(wanted: object, live: object) -> bool:
    """The server adds defaults, and leaves out what is empty."""
    if isinstance(wanted, dict):
        fields = live if isinstance(live, dict) else {}
        return all(_is_within(value, fields.get(key)) for key, value in wanted.items())
    if isinstance(wanted, list):
        items = live if isinstance(live, list) else []
        return all(any(_is_within(item, other) for other in items) for item in wanted)
    return wanted == live or not (wanted or live)
