"""What server-side apply makes of a live object and ours."""

from collections.abc import Sequence

from efa_stack.core import marks
from efa_stack.core.objects import Json, dig

# Before an update, the provider makes ours the fields of each manager whose name starts so (pulumi-kubernetes 4.25,
# provider/pkg/await/await.go, fixCSAFieldManagers).
_TAKEN_OVER = ("kubectl", "before-first-apply")


def spec_after_run(live: Json, planned: Json) -> Json:
    """Return the spec that the server will hold. Pulumi sends no update if nothing that we declare has changed."""
    unchanged = _merged(live, live["spec"], planned["spec"], ("spec",), ()) == live["spec"]
    return dict(live["spec"]) if unchanged else spec_after_update(live, planned)


def spec_after_update(live: Json, planned: Json) -> Json:
    """A field that we leave out goes if it was ours or kubectl's, and stays if anyone else has set it."""
    return _merged(live, live["spec"], planned["spec"], ("spec",), _TAKEN_OVER)


def is_ours_alone(live: Json, path: Sequence[str], taken_over: tuple[str, ...] = ()) -> bool:
    """Tell whether our apply, and nobody else's write, has set a field. A webhook's change counts as the writer's."""
    fields = [f"f:{name}" for name in path]
    entries = dig(live, "metadata", "managedFields", default=[])
    managers = [entry["manager"] for entry in entries if dig(entry, "fieldsV1", *fields) is not None]
    return bool(managers) and all(name == marks.FIELD_MANAGER or name.startswith(taken_over) for name in managers)


def _merged(live: Json, present: Json, planned: Json, path: tuple[str, ...], taken_over: tuple[str, ...]) -> Json:
    # Every list in a Module is atomic, so only maps are merged.
    merged = dict(planned)
    for name, value in present.items():
        here = (*path, name)
        if name not in planned and is_ours_alone(live, here, taken_over):
            continue
        if isinstance(value, dict):
            merged[name] = _merged(live, value, planned.get(name, {}), here, taken_over)
        elif name not in planned:
            merged[name] = value
    return merged
