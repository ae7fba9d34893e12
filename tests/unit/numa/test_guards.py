import pytest

from efa_stack.core import objects, pools
from efa_stack.core.platform import Platform
from efa_stack.numa import guards, rights, selinux, topology
from efa_stack.numa.state import Publishers, Snapshot
from tests.unit.numa.worlds import open_shift, pool, settings

OLD_CRD = {"spec": {"versions": [{"name": "v1alpha1", "served": True}]}}


def policy(name, version=(4, 20)):
    return {name: selinux.machine_config(pool(name), version)}


@pytest.mark.parametrize(
    ("options", "snapshot", "expected"),
    [
        ({}, {}, []),
        ({}, {"others": Publishers(["nro"], ["its/own"])}, ["NUMAResourcesOperator nro"]),
        ({}, {"others": Publishers(exporters=["other/rte"])}, ["DaemonSet other/rte"]),
        ({}, {"others": Publishers(nfd_updaters={"nfd/updater": ["a"], "nfd/apart": []})}, ["DaemonSet nfd/updater"]),
        ({}, {"crd": OLD_CRD}, [f"CustomResourceDefinition {topology.CRD_NAME}"]),
        ({"installCrd": False}, {}, ["efa-stack:numa.installCrd"]),
        ({"installCrd": False}, {"crd": topology.crd()}, []),
    ],
)
def test_what_stops_a_run(options, snapshot, expected):
    assert [fault.where for fault in guards.faults(settings(**options), Snapshot(open_shift(), **snapshot))] == expected


@pytest.mark.parametrize(
    ("live", "planned"),
    [({}, policy("gpu")), (policy("gpu", (4, 17)), policy("gpu")), (policy("gpu"), {})],
    ids=["made", "changed", "deleted"],
)
def test_every_change_of_a_policy_reboots_its_pool(live, planned):
    snapshot = Snapshot(open_shift(), policies=live)
    assert [pool.name for pool in guards.Change(settings(), snapshot, planned).rebooted] == ["gpu"]


def test_an_unchanged_policy_reboots_nothing():
    assert guards.Change(settings(), Snapshot(open_shift(), policies=policy("gpu")), policy("gpu")).rebooted == []


def test_only_who_may_reboot_needs_to_write_machine_configs():
    def verbs(wanted):
        needed = rights.needed(wanted, Platform(frozenset({objects.SCCS.api_version})))
        return {right.verb for right in needed if right.resource == pools.MACHINE_CONFIGS.plural}

    assert verbs(settings("gpu")) == {"get", "list", "watch"}
    assert verbs(rights.WIDEST) >= {"create", "patch", "delete"}
