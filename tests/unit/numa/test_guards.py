import pytest

from efa_stack.core import errors, objects, pools
from efa_stack.core.platform import Platform
from efa_stack.numa import guards, rights, selinux, topology
from efa_stack.numa.state import Snapshot
from tests.unit.numa.worlds import open_shift, pool, settings

OLD_CRD = {"spec": {"versions": [{"name": "v1alpha1", "served": True}]}}


def policy(name, version=(4, 20)):
    return {name: selinux.machine_config(pool(name), version)}


@pytest.mark.parametrize(
    ("given", "snapshot", "expected"),
    [
        ({}, {}, []),
        ({}, {"operators": ["nro"], "other_exporters": ["its/own"]}, ["NUMAResourcesOperator nro"]),
        ({}, {"other_exporters": ["other/rte"]}, ["DaemonSet other/rte"]),
        ({}, {"nfd_updaters": {"nfd/updater": ["a"]}}, ["DaemonSet nfd/updater"]),
        ({}, {"crd": OLD_CRD}, [f"CustomResourceDefinition {topology.CRD_NAME}"]),
        ({"installCrd": False}, {}, ["efa-stack:numa.installCrd"]),
        ({"installCrd": False}, {"crd": topology.crd()}, []),
    ],
)
def test_what_stops_a_run(given, snapshot, expected):
    assert [fault.where for fault in guards.faults(settings(**given), Snapshot(open_shift(), **snapshot))] == expected


@pytest.mark.parametrize(
    ("live", "planned"),
    [({}, policy("gpu")), (policy("gpu", (4, 17)), policy("gpu")), (policy("gpu"), {})],
    ids=["made", "changed", "deleted"],
)
def test_every_change_of_a_policy_needs_the_pool_to_be_named(live, planned):
    snapshot = Snapshot(open_shift(), policies=live)
    with pytest.raises(errors.Refusal, match="MachineConfigPool gpu: this change drains and reboots its 2 nodes"):
        guards.reboots(settings(allowReboot="worker"), snapshot, planned)
    assert len(guards.reboots(settings(allowReboot="gpu"), snapshot, planned)) == 1


def test_an_unchanged_policy_needs_no_approval():
    assert guards.reboots(settings(), Snapshot(open_shift(), policies=policy("gpu")), policy("gpu")) == []


def test_only_who_may_reboot_needs_to_write_machine_configs():
    def verbs(wanted):
        needed = rights.needed(wanted, Platform(frozenset({objects.SCCS.api_version})))
        return {right.verb for right in needed if right.resource == pools.MACHINE_CONFIGS.plural}

    assert verbs(settings("gpu")) == {"get", "list", "watch"}
    assert verbs(rights.WIDEST) >= {"create", "patch", "delete"}
