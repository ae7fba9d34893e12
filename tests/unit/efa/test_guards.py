import copy
import re
from dataclasses import replace

import pytest

from efa_stack.core import errors, nodes
from efa_stack.core.nodes import Taint
from efa_stack.core.platform import Platform
from efa_stack.core.pods import Pod
from efa_stack.efa import guards
from efa_stack.efa.driver import guards as driver_guards
from efa_stack.efa.driver import kmm
from efa_stack.efa.driver.state import Usage
from tests.unit.efa.worlds import SNAPSHOT, drivers, live_module, node, target

BUSY = node("busy", more_labels={nodes.ZONE: "a"}, taints=(Taint("gpu", "NoSchedule"),))
IDLE = node("idle", more_labels={nodes.ZONE: "b"}, kernel="6.12.0-212.el10.x86_64")
NODES = [BUSY, IDLE]
LIVE = live_module(target(), NODES)
USAGE = Usage(drivers(LIVE, NODES))
HOLDERS = [Pod("ml", "train-0", "busy")]


def reload(change, usage, allowed):
    return guards.approve(driver_guards.reload(change, usage), HOLDERS, allowed)


def printed_id(change):
    with pytest.raises(errors.Refusal) as refusal:
        reload(change, USAGE, False)
    return re.findall(r"reload-\w+", str(refusal.value))[0]


def change_to(live=LIVE, **settings):
    return driver_guards.Change(live, live_module(target(**settings), NODES), NODES)


@pytest.mark.parametrize(
    ("settings", "touched"),
    [
        ({}, set()),
        ({"devicePlugin": {"flavor": "aws"}}, set()),
        ({"driver": {"futureKernels": False, "buildAttempt": 3, "registrySecret": "new"}}, set()),
        ({"driver": {"installerVersion": "1.50.0"}}, {"busy", "idle"}),
        ({"driver": {"overrides": [{"series": "6.12", "installerVersion": "1.50.0"}]}}, {"idle"}),
        ({"nodeSelector": {nodes.ZONE: "a"}}, {"idle"}),
        ({"tolerations": []}, {"busy"}),
    ],
)
def test_which_nodes_a_change_touches(settings, touched):
    change = change_to(**settings)
    assert change.touched(USAGE) == touched
    # A run reads the nodes only where these differ.
    assert not touched or kmm.instructions(change.live) != kmm.instructions(change.planned)


def test_the_defaults_that_the_server_adds_are_no_change():
    stored = copy.deepcopy(LIVE)
    container = stored["spec"]["moduleLoader"]["container"]
    container["modprobe"]["dirName"] = "/opt"
    assert kmm.instructions(stored) == kmm.instructions(LIVE) != kmm.instructions(None)


def test_a_change_that_spares_the_busy_node_goes_ahead():
    [warning] = reload(change_to(nodeSelector={nodes.ZONE: "a"}), USAGE, False)
    assert "on 1 node (idle)" in warning


def test_only_the_printed_id_or_true_approves_a_reload():
    change = change_to(driver={"installerVersion": "1.50.0"})
    later = replace(change, live=LIVE | {"metadata": {"uid": "1", "generation": 3}})
    for approval in (False, printed_id(change_to(driver={"installerVersion": "1.49.0"})), printed_id(later)):
        with pytest.raises(errors.Refusal, match=f"ml/train-0 on busy\n.*{printed_id(change)}"):
            reload(change, USAGE, approval)
    assert reload(change, USAGE, printed_id(change)) == reload(change, USAGE, True) != []


def test_after_a_failed_upgrade_a_retry_is_guarded_and_a_rollback_is_free():
    failed = live_module(target(driver={"installerVersion": "1.50.0"}), NODES)
    assert change_to(failed, driver={"installerVersion": "1.50.0", "buildAttempt": 1}).touched(USAGE) == {
        "busy",
        "idle",
    }
    assert change_to(failed).touched(USAGE) == set()


def test_a_first_install_is_refused_under_a_job_that_uses_the_nodes_own_driver():
    first = driver_guards.Change(None, LIVE, [])
    with pytest.raises(errors.Refusal, match="loads the EFA driver on 1 node"):
        reload(first, Usage({}, frozenset({"busy"})), False)


@pytest.mark.parametrize(
    ("wanted", "keys"),
    [
        (target(), []),
        (target(name="a" * 26), []),
        (target(name="a" * 27), ["name"]),
        (target(name="a" * 27, driver={"mode": "host"}), []),
        (target(driver={"installerVersion": "1.47.0"}), ["driver.installerSha256"]),
        (
            target(driver={"overrides": [{"series": "6.1", "installerVersion": "9.9.9"}]}),
            ["driver.overrides[0].installerSha256"],
        ),
        (target(driver={"image": "example.com:5000/efa"}), []),
        (target(driver={"image": "example.com:5000/efa:v1"}), ["driver.image"]),
        (target(driver={"mode": "prebuilt"}), ["driver.image"]),
        (target(False, driver={"mode": "build"}), ["driver.builderImage", "driver.image"]),
    ],
)
def test_settings_that_do_not_fit_the_driver_mode(wanted, keys):
    assert [fault.where for fault in guards.faults(wanted, SNAPSHOT)] == [f"efa-stack:efa.{key}" for key in keys]


def test_open_shift_cannot_be_claimed_for_a_plain_cluster():
    [fault] = guards.faults(target(), replace(SNAPSHOT, platform=Platform(frozenset())))
    assert fault.where == "efa-stack:efa.openShift"
