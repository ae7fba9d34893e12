"""What is refused before any write."""

import pytest

from efa_stack.core import nodes
from efa_stack.core.deployed import Deployed
from efa_stack.core.platform import Release
from efa_stack.gpu import guards, labels
from efa_stack.gpu.state import Snapshot
from tests.unit.gpu.worlds import NFD, VGPU, by_name, daemon_sets, node, scanned, target

NODES = [
    node("plain", more={"team": "a"}),
    node("tainted", more={"team": "a"}, taints=(nodes.Taint("gpu", "NoSchedule"),)),
    node("evicting", more={"team": "a"}, taints=(nodes.Taint("gpu", "NoExecute"),)),
    node("vm", more={labels.WORKLOAD: "vm-vgpu"}),
    node("unnamed", os="", more={"team": "a"}),
]
EVERY = {member.name for member in NODES}
HOST = {"driver": {"mode": "host"}}
PLUGIN_ALONE = HOST | {"containerToolkit": {"enabled": False}}


def change(before, after):
    old, new = (None if fields is None else target(**fields) for fields in (before, after))
    live = daemon_sets(old, NODES) if old else []
    labelled = [scanned(old, member) for member in NODES] if old else NODES
    planned = daemon_sets(new, labelled, live) if new else []
    return guards.Change(new or old, Deployed(by_name(live), nodes=labelled), by_name(planned))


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
