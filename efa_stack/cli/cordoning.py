"""The cordons of `efa-stack rollout`, which lifts its own and no others, and those of `efa-stack verify`."""

from collections.abc import Callable

from efa_stack.cli import common
from efa_stack.cluster.reader import Reader
from efa_stack.cluster.writer import Writer
from efa_stack.core import errors, objects, rights
from efa_stack.core.nodes import FAULT_MARK, Node
from efa_stack.core.objects import Json, dig
from efa_stack.core.rollout.fleet import CORDON_MARK

RIGHTS = tuple(rights.to(objects.NODES, "get", "list", "patch"))
"""What `efa-stack rollout` needs beyond the rights of `pulumi up`, and `verify --cordon` beyond the test's."""
FIELD_MANAGER = "efa-stack-rollout"
VERIFY_FIELD_MANAGER = "efa-stack-verify"
ATTEMPTS = 10
"""A write is lost to any other on its node, such as a heartbeat."""


def check_rights(reader: Reader) -> None:
    common.require_role(reader, RIGHTS, "efa-rollout")


def take_out(reader: Reader, tested: Node, reason: str) -> str:
    """Cordon a faulty node, and return nothing, or else why not. It takes over a rollout's cordon."""
    why_not = "the node has gone."

    def change(raw: Json) -> Json | None:
        nonlocal why_not
        node = Node.parse(raw)
        if node.boot_id != tested.boot_id:
            why_not = "the node has been rebooted or replaced since the test began."
        elif node.unschedulable and not node.fault and not (_is_marked(raw) and _is_our_cordon(raw)):
            why_not = "someone else has cordoned it, and that is left as it is."
        else:
            annotations = {FAULT_MARK: reason, CORDON_MARK: None}
            metadata = {"annotations": annotations, "labels": {CORDON_MARK: None}}
            return {"metadata": metadata, "spec": {"unschedulable": True}}
        return None

    return "" if _patch(reader, tested.name, change, VERIFY_FIELD_MANAGER) else why_not


class Cordons:
    def __init__(self, reader: Reader, owner: str) -> None:
        self._reader, self._owner = reader, owner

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
            # On a node that was put back, the old mark would make this cordon pass for that of `efa-stack verify`.
            stale = {FAULT_MARK: None} if FAULT_MARK in _annotations(node) else {}
            # The label is for the alert EfaNodeLeftCordoned, as kube-state-metrics exports no annotations.
            metadata = {"annotations": {CORDON_MARK: self._owner, **stale}, "labels": {CORDON_MARK: "true"}}
            return {"metadata": metadata, "spec": {"unschedulable": True}}

        return "spec" in _patch(self._reader, name, change)

    def lift(self, name: str) -> bool:
        """Return False if the node has no cordon of ours."""

        def change(node: Json) -> Json | None:
            if not _is_marked(node):
                return None
            return _unmarked() | ({"spec": {"unschedulable": None}} if _is_our_cordon(node) else {})

        return "spec" in _patch(self._reader, name, change)

    def drop_stale_mark(self, name: str) -> None:
        _patch(self._reader, name, lambda node: _unmarked() if _is_marked(node) and not _is_our_cordon(node) else None)


def _patch(reader: Reader, name: str, change: Callable[[Json], Json | None], manager: str = FIELD_MANAGER) -> Json:
    """Write and return what `change` makes of the node as it is at the moment of the write."""
    for _ in range(ATTEMPTS):
        node = reader.get(objects.NODES, name)
        if node is None or (patch := change(node)) is None:
            return {}
        if Writer(reader.connection).merge(objects.NODES, node, patch, manager=manager):
            return patch
    what = f"changed {ATTEMPTS} times between a read and the write of its cordon"
    raise errors.Refusal(errors.Fault(f"node {name}", what, "See what keeps writing to it, then run again."))


def _annotations(node: Json) -> Json:
    return dict(dig(node, "metadata", "annotations", default={}))


def _is_marked(node: Json) -> bool:
    return CORDON_MARK in _annotations(node)


def _unmarked() -> Json:
    return {"metadata": {"annotations": {CORDON_MARK: None}, "labels": {CORDON_MARK: None}}}


def _is_our_cordon(node: Json) -> bool:
    """`kubectl uncordon` leaves our mark behind. If someone then cordons the node, only the field's manager tells."""
    managers = {
        entry.get("manager")
        for entry in dig(node, "metadata", "managedFields", default=[])
        if "f:unschedulable" in dig(entry, "fieldsV1", "f:spec", default={})
    }
    return (
        bool(dig(node, "spec", "unschedulable"))
        and managers <= {FIELD_MANAGER}
        and FAULT_MARK not in _annotations(node)
    )
