"""The writes of cordons, when others write between our read and our patch. A real API server is in the e2e tests."""

import copy

import pytest

from efa_stack.cli import cordoning
from efa_stack.core import errors
from efa_stack.core.rollout.fleet import CORDON_MARK

UNMARK = {"metadata": {"annotations": {CORDON_MARK: None}, "labels": {CORDON_MARK: None}}}
LIFT = UNMARK | {"spec": {"unschedulable": None}}
CORDON = {
    "metadata": {"annotations": {CORDON_MARK: "p/dev"}, "labels": {CORDON_MARK: "true"}},
    "spec": {"unschedulable": True},
}


def node(*, marked=False, cordoned_by=None):
    managed = [{"manager": "kubelet", "fieldsV1": {"f:spec": {"f:providerID": {}}}}]
    if cordoned_by:
        managed.append({"manager": cordoned_by, "fieldsV1": {"f:spec": {"f:unschedulable": {}}}})
    metadata = {"name": "a", "annotations": {CORDON_MARK: "p/dev"} if marked else {}, "managedFields": managed}
    return {"metadata": metadata, "spec": {"unschedulable": True} if cordoned_by else {}}


OURS = node(marked=True, cordoned_by=cordoning.FIELD_MANAGER)
THEIRS = node(cordoned_by="kubectl-cordon")
THEIRS_AFTER_OURS = node(marked=True, cordoned_by="kubectl-cordon")


@pytest.fixture
def written(monkeypatch):
    """Return the patches that get through, on a node that goes through these states between reads and writes."""

    def act(method, *states):
        class Server:
            connection = None
            left, patches = list(states), []

            def get(self, _api, _name):
                return copy.deepcopy(self.left.pop(0))

            def merge(self, _api, _live, patch, *, manager):
                if not self.left:
                    self.patches.append(patch)
                return not self.left

        monkeypatch.setattr(cordoning, "Writer", lambda _: Server())
        getattr(cordoning.Cordons(Server(), "p/dev"), method)("a")
        return Server.patches

    return act


@pytest.mark.parametrize(
    ("method", "states", "patches"),
    [
        ("set", [node(), node()], [CORDON]),
        ("set", [node(marked=True)], [CORDON]),
        ("set", [node(), THEIRS], []),
        ("set", [node(), None], []),
        ("lift", [OURS, OURS], [LIFT]),
        ("lift", [OURS, node(cordoned_by=cordoning.FIELD_MANAGER)], []),
        ("lift", [OURS, THEIRS_AFTER_OURS], [UNMARK]),
        ("lift", [THEIRS], []),
        ("drop_stale_mark", [OURS], []),
        ("drop_stale_mark", [node(marked=True)], [UNMARK]),
        ("drop_stale_mark", [THEIRS_AFTER_OURS], [UNMARK]),
    ],
)
def test_a_write_rests_on_the_node_as_it_is_then(written, method, states, patches):
    assert written(method, *states) == patches


def test_a_node_that_never_holds_still_is_named(written):
    with pytest.raises(errors.Refusal, match="node a: changed 10 times"):
        written("set", *[node()] * 11)
