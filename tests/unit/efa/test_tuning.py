import dataclasses
import itertools

import pytest

from efa_stack.core import editions, errors, objects, pools, settings
from efa_stack.core.pools import MachinePool
from efa_stack.core.report import Severity
from efa_stack.core.workloads import Workload
from efa_stack.efa import diagnosis, tuning
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.state import Observation
from tests.unit.efa import worlds

POOL = MachinePool("efa", config_selector={"matchLabels": {pools.ROLE: "efa"}}, machines=4)
MACHINES = tuning.Machines([POOL])


def tuned(**given):
    return EfaSettings.model_validate({"tuning": {"pool": "efa"} | given})


def config(**given):
    return tuning.machine_config(tuned(**given), MACHINES, editions.FIRST)


def paths(manifest):
    return [file["path"] for file in manifest["spec"]["config"]["storage"]["files"]]


def test_nothing_is_declared_unless_asked_for():
    assert config() is None
    assert tuning.machine_config(EfaSettings(), tuning.Machines(hosted=True), editions.NEWEST) is None
    assert (
        tuning.machine_config(tuned(lockedMemory=True).model_copy(update={"enabled": False}), MACHINES, editions.NEWEST)
        is None
    )


def test_each_setting_works_alone():
    memory, pages = config(lockedMemory=True), config(hugePages=5128)
    assert "/etc/crio/crio.conf.d/99-efa-memlock.conf" in paths(memory)
    assert "kernelArguments" not in memory["spec"]
    assert not any("crio" in path for path in paths(pages))
    assert pages["spec"]["kernelArguments"] == ["hugepagesz=2M", "hugepages=5128"]


def test_the_config_stays_the_same_between_releases_as_any_change_reboots_the_pool():
    assert objects.digest(config(lockedMemory=True, hugePages=5128)) == "38ab0e00c5"


def test_no_earlier_rendered_config_passes_for_that_of_an_edit():
    choices = [(True, 0), (True, 8), (False, 8), (False, 16)]
    configs = [config(lockedMemory=memory, hugePages=pages) for memory, pages in choices]
    for before, after in itertools.product(configs, repeat=2):
        assert pools.is_rendered_into(after, before) == (before is after)


@pytest.mark.parametrize(
    ("machines", "where", "words"),
    [
        (tuning.Machines(hosted=True), "tuning", "NodePool's spec.config"),
        (tuning.Machines(), "tuning", "launch template"),
        (
            tuning.Machines([MachinePool("master"), MachinePool("worker")]),
            "tuning.pool",
            "The pools are master, worker.",
        ),
        (tuning.Machines([MachinePool("efa")]), "tuning.pool", "would not pick up"),
    ],
)
def test_a_cluster_that_cannot_take_it_is_refused(machines, where, words):
    with pytest.raises(errors.Refusal, match=words) as refusal:
        tuning.machine_config(tuned(lockedMemory=True), machines, editions.NEWEST)
    assert refusal.value.faults[0].where == f"efa-stack:efa.{where}"


def test_tuning_needs_a_pool():
    with pytest.raises(errors.Refusal, match=r"efa\.tuning: needs `pool`"):
        settings.parse(EfaSettings, {"tuning": {"hugePages": 1}}, "efa")


def test_a_pool_whose_only_node_is_rebooting_is_waited_for():
    rebooting = pools.PoolProgress(dataclasses.replace(POOL, machines=1, settled=False), has_config=False)
    seen = Observation([worlds.node(ready=False)], Workload("efa-system", "plugin", {}), rollouts=[rebooting])
    report = diagnosis.diagnose(worlds.target(driver={"mode": "host"}), seen)
    assert (report.outlook, report.problems[0].cause) == (Severity.WAITING, "PoolUpdating")
