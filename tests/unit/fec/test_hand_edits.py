"""Edits of the daemon's DaemonSet, which `pulumi up --refresh` takes back."""

import json

import pytest

from tests.unit.fec.live import DAEMON
from tests.unit.fec.test_changes import Vfio
from tests.unit.fec.worlds import ACC100_VFS

KEYS = {"containers": "name", "env": "name", "volumes": "name", "volumeMounts": "mountPath", "ports": "containerPort"}
CONTAINER = ("f:containers", 'k:{"name": "sriov-fec-daemon"}')
TIMEOUT = ("f:env", 'k:{"name": "DRAIN_TIMEOUT_SECONDS"}', "f:value")


def fields_of(value, name=""):
    if isinstance(value, dict):
        return {f"f:{key}": fields_of(item, key) for key, item in value.items()}
    if name in KEYS:
        return {f"k:{json.dumps({KEYS[name]: item[KEYS[name]]})}": fields_of(item) for item in value}
    return {}


def new_timeout(container):
    next(entry for entry in container["env"] if entry["name"] == "DRAIN_TIMEOUT_SECONDS")["value"] = "300"


def edited(edit, taken):
    """Return a stack with a job, after an edit that has taken the container's field at `taken` from our manager."""
    fec = Vfio()
    fec.up()
    live = fec.world.daemon_set(DAEMON)
    owned = fields_of({"spec": live["spec"]})
    live["metadata"]["managedFields"] = [{"manager": "efa-stack", "fieldsV1": owned}]
    if taken:
        for key in ("f:spec", "f:template", "f:spec", *CONTAINER, *taken[:-1]):
            owned = owned[key]
        del owned[taken[-1]]
    edit(live["spec"]["template"]["spec"]["containers"][0])
    fec.world.reconcile()
    fec.world.run_job("busy", ACC100_VFS)
    return fec


@pytest.mark.parametrize(
    ("edit", "taken"),
    [
        (new_timeout, TIMEOUT),
        (lambda container: container.pop("livenessProbe"), ("f:livenessProbe",)),
        (lambda container: container["volumeMounts"].pop(), ("f:volumeMounts", 'k:{"mountPath": "/tmp"}')),
    ],
    ids=["a value", "a field less", "an item less"],
)
def test_undoing_an_edit_resets_the_cards_and_needs_approval(edit, taken):
    fec = edited(edit, taken)
    message = fec.refusal(refresh=True)
    assert f"undoes an edit of DaemonSet {DAEMON}" in message and "jobs/job-0 on busy" in message
    fec.paste(message)
    assert "approves it under 1 pod" in fec.up(refresh=True).warnings


@pytest.mark.parametrize(
    ("edit", "taken"),
    [
        (new_timeout, ()),
        (lambda container: None, TIMEOUT),
        (lambda container: container["env"].append({"name": "DEBUG", "value": "1"}), ()),
    ],
    ids=["by a webhook", "set back", "an addition"],
)
def test_what_a_refresh_leaves_alone_stops_no_run(edit, taken):
    assert edited(edit, taken).up().warnings == ""
