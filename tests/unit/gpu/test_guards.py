"""What is refused before any write."""

import pytest

from efa_stack.core import errors, nodes
from efa_stack.core.platform import Release
from efa_stack.core.pods import Pod
from efa_stack.core.workloads import Workload
from efa_stack.gpu import guards, labels
from efa_stack.gpu.state import Snapshot
from tests.unit.gpu.worlds import NFD, VGPU, daemon_sets, node, scanned, target

NODES = [
    node("plain", more={"team": "a"}),
    node("tainted", more={"team": "a"}, taints=(nodes.Taint("gpu", "NoSchedule"),)),
    node("evicting", more={"team": "a"}, taints=(nodes.Taint("gpu", "NoExecute"),)),
    node("vm", more={labels.WORKLOAD: "vm-vgpu"}),
]
EVERY = {each.name for each in NODES}
HOST = {"driver": {"mode": "host"}}
PLUGIN_ALONE = HOST | {"containerToolkit": {"enabled": False}}
JOB = Pod("jobs", "train", "vm")


def change(before, after):
    old, new = (None if given is None else target(**given) for given in (before, after))
    live = daemon_sets(old, NODES) if old else []
    labelled = [scanned(old, each) for each in NODES] if old else NODES
    planned = daemon_sets(new, labelled, live) if new else []
    return guards.Change(live, planned, labelled, new.node_labels if new else {})


@pytest.mark.parametrize(
    ("before", "after", "touched"),
    [
        ({}, {}, set()),
        ({}, {"driver": {"version": "610.57.04"}, "containerToolkit": {"image": "a/b:2"}}, set()),
        ({}, {"devicePlugin": {"image": "a/b:2"}}, set()),
        ({}, None, EVERY),
        (None, {}, EVERY),
        ({}, {"driver": {"mode": "precompiled"}}, EVERY),
        (HOST, {}, EVERY),
        (HOST, PLUGIN_ALONE, EVERY),
        (PLUGIN_ALONE, None, set()),
        ({}, {"nodeSelector": {"team": "a"}}, {"vm"}),
        ({"nodeSelector": {"team": "a"}}, {}, {"vm"}),
        ({}, {"tolerations": []}, {"evicting"}),
        ({"tolerations": []}, {}, {"tainted", "evicting"}),
        ({}, {"vgpuManager": VGPU}, {"vm"}),
        ({"vgpuManager": VGPU}, {}, {"vm"}),
    ],
)
def test_a_change_touches_the_nodes_where_a_driver_or_toolkit_pod_starts_or_stops(before, after, touched):
    assert change(before, after).touched == touched


def test_only_jobs_on_touched_nodes_refuse_and_an_approval_is_for_one_change():
    narrower = change({}, {"nodeSelector": {"team": "a"}})
    assert "on 1 node (vm)" in guards.reload(narrower, [Pod("jobs", "elsewhere", "plain")], False)[0]
    for stale in (False, change({}, None).id):
        with pytest.raises(errors.Refusal, match=f"(?s)jobs/train on vm.*{narrower.id}"):
            guards.reload(narrower, [JOB], stale)
    for given in (narrower.id, True):
        assert "approves it under 1 pod" in guards.reload(narrower, [JOB], given)[0]

    again = change({}, {"nodeSelector": {"team": "a"}})
    again.live[0]["metadata"]["generation"] += 2
    assert again.id != narrower.id


def test_a_first_install_on_idle_nodes_is_quiet():
    assert guards.reload(change(None, {}), [], False) == []


def test_mode_host_is_refused_only_where_our_driver_works():
    live = daemon_sets(target(), NODES)[0]
    ours = Workload("x", "driver", live, {"plain": Pod("x", "a"), "vm": Pod("x", "b", ready=False)})
    with pytest.raises(errors.Refusal, match="remove our driver from plain, and"):
        guards.switch_to_host(target(**HOST), NODES, [ours])


OWNER = {"apiVersion": "nvidia.com/v1", "controller": True}
OPERATED = {"kind": "DaemonSet", "metadata": {"name": "d", "namespace": "n", "ownerReferences": [OWNER]}}
LISTED = [{"os": "rhel", "osVersion": "9.6"}]


@pytest.mark.parametrize(
    ("wanted", "found", "where"),
    [
        (target(), {"operator_objects": ["NVIDIADriver x"]}, "NVIDIADriver x"),
        (target(), {"other_daemon_sets": [OPERATED]}, "DaemonSet n/d"),
        (target(driver={"mode": "toolkit"}), {}, "efa-stack:gpu.driver.mode"),
        (target(True), {"release": Release(None, hosted=False)}, "ClusterVersion version"),
        (target(True, driver={"targets": LISTED}), {}, "efa-stack:gpu.driver.targets[0].rhcos"),
        (target(driver={"mode": "precompiled", "targets": LISTED}), {}, "efa-stack:gpu.driver.targets[0].kernel"),
    ],
)
def test_faults_say_where(wanted, found, where):
    assert [fault.where for fault in guards.faults(wanted, Snapshot(NFD, **found))] == [where]
