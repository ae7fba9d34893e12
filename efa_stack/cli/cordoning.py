"""Setting and lifting the cordons of `efa-stack rollout`, and no one else's."""

from collections.abc import Callable

from efa_stack.cluster.reader import Reader
from efa_stack.cluster.writer import Writer
from efa_stack.core import errors, objects, rights
from efa_stack.core.objects import Json, dig
from efa_stack.core.rollout.fleet import CORDON_MARK

RIGHTS = tuple(rights.to(objects.NODES, "get", "list", "patch"))
"""What `efa-stack rollout` needs beyond the rights of `pulumi up`."""
FIELD_MANAGER = "efa-stack-rollout"
ATTEMPTS = 10
"""A write is lost to any other on its node, such as a heartbeat."""


class Cordons:
    def __init__(self, reader: Reader, owner: str) -> None:
        self._reader, self._owner = reader, owner
        self._writer = Writer(reader.connection)

    def marked(self) -> list[str]:
        """Return every node that has our mark, in the rollout or not."""

        def if_marked(raw: Json) -> str | None:
            return str(raw["metadata"]["name"]) if _is_marked(raw) else None

        return self._reader.items(objects.NODES, if_marked, metadata_only=True)

    def set(self, name: str) -> bool:
        """Return False if the node is cordoned already, or has gone."""

        def change(node: Json) -> Json | None:
            if dig(node, "spec", "unschedulable"):
                return None
            return {"metadata": {"annotations": {CORDON_MARK: self._owner}}, "spec": {"unschedulable": True}}

        return "spec" in self._patch(name, change)

    def lift(self, name: str) -> bool:
        """Return False if the node has no cordon of ours."""

        def change(node: Json) -> Json | None:
            if not _is_marked(node):
                return None
            return _unmarked() | ({"spec": {"unschedulable": None}} if _is_our_cordon(node) else {})

        return "spec" in self._patch(name, change)

    def drop_stale_mark(self, name: str) -> None:
        self._patch(name, lambda node: _unmarked() if _is_marked(node) and not _is_our_cordon(node) else None)

    def _patch(self, name: str, change: Callable[[Json], Json | None]) -> Json:
        """Write and return what `change` makes of the node as it is at the moment of the write."""
        for _ in range(ATTEMPTS):
            node = self._reader.get(objects.NODES, name)
            if node is None or (patch := change(node)) is None:
                return {}
            if self._writer.merge(objects.NODES, node, patch, manager=FIELD_MANAGER):
                return patch
        what = f"changed {ATTEMPTS} times between a read and the write of its cordon"
        raise errors.Refusal(errors.Fault(f"node {name}", what, "See what keeps writing to it, then run again."))


def _is_marked(node: Json) -> bool:
    return CORDON_MARK in dig(node, "metadata", "annotations", default={})


def _unmarked() -> Json:
    return {"metadata": {"annotations": {CORDON_MARK: None}}}


def _is_our_cordon(node: Json) -> bool:
    """`kubectl uncordon` leaves our mark behind. If someone then cordons the node, only the field's manager tells."""
    managers = {
        entry.get("manager")
        for entry in dig(node, "metadata", "managedFields", default=[])
        if "f:unschedulable" in dig(entry, "fieldsV1", "f:spec", default={})
    }
    return bool(dig(node, "spec", "unschedulable")) and managers <= {FIELD_MANAGER}
