"""What a component wants declared, as plain data. The engine turns it into Pulumi resources."""

from collections.abc import Callable, Iterable
from typing import Any

from efa_stack.core import frozen
from efa_stack.core.objects import DAEMON_SETS, Json
from efa_stack.core.report import Report


@frozen.dataclass
class Later:
    """A leaf of a manifest that is computed from what a gate finds. A first preview shows it as unknown."""

    gate: str
    compute: Callable[[Any], object]


@frozen.dataclass
class Declared:
    key: str
    """The end of the resource's logical name. It is part of the URN, so it never changes between releases."""
    manifest: Json
    after: tuple[str, ...] = ()
    """Keys of objects and gates that come before it, and so go after it."""
    patch: bool = False
    """Own only the given fields of an object that someone else makes."""
    retain: bool = False
    """Leave the object in the cluster when the resource is deleted."""
    keep: bool = False
    """Leave the object as the last run declared it. `manifest` counts only if the state lacks the object."""
    kept_annotations: tuple[str, ...] = ()
    """Like `keep`, for these annotations alone."""
    kept_fields: tuple[str, ...] = ()
    """Like `keep`, for these paths alone."""
    recreate: bool = False
    """The object is gone though the state may hold it, and its annotations differ from any that the state has."""
    secret: bool = False
    """Its content may hold a secret that the settings no longer show."""
    retiring: bool = False
    """A later run is to drop it, which `protect` would refuse."""


@frozen.dataclass
class Plan:
    objects: tuple[Declared, ...]
    """In any order. The engine provides the namespaces that the objects name, unless they are among them."""
    warnings: tuple[str, ...] = ()

    def warning_of(self, more: Iterable[str]) -> "Plan":
        return Plan(self.objects, (*self.warnings, *more))

    def manifest(self, key: str) -> Json:
        return next(declared.manifest for declared in self.objects if declared.key == key)

    @property
    def daemon_sets(self) -> dict[str, Json]:
        """By name."""
        planned = [declared.manifest for declared in self.objects]
        return {manifest["metadata"]["name"]: manifest for manifest in planned if manifest["kind"] == DAEMON_SETS.kind}


@frozen.dataclass
class Gate:
    """A wait between objects. An object is behind it if it lists the key in `after`."""

    key: str
    after: tuple[str, ...]
    seconds: int
    probe: Callable[[], Report]
    """Called in a thread until its report is not pending, and perhaps once more. `found` feeds the `Later` leaves."""
    adds: Callable[[Any], Plan] | None = None
    """Patches for objects that only the gate can find. The next run must plan them under the same keys."""


def fill(value: Any, resolve: Callable[[Later], object]) -> Any:
    """Return a copy of a manifest with each `Later` leaf replaced."""
    if isinstance(value, Later):
        return resolve(value)
    if isinstance(value, dict):
        return {key: fill(item, resolve) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [fill(item, resolve) for item in value]
    return value
