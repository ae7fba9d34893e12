"""What a stack with revisions still refuses."""

import pytest

from tests.unit.efa.rollout.stacks import ONE, TWO, OrderedStack, rolling
from tests.unit.efa.rollout.world import SlowMachine
from tests.unit.preflight.stacks import refusal
from tests.unit.preflight.world import AWS, new

TOO_OLD = {"installerVersion": "1.26.1"}


@pytest.fixture(params=["wanted", "old"])
def settings(request, stack, world):
    """Settings under which a-0 has a job, on a revision that they want or one that they no longer do."""
    world.run_job("a-0")
    world.machines["b-0"] = SlowMachine("b")
    world.reconcile()
    current = rolling(ONE if request.param == "wanted" else TWO, 3)
    stack.finish(current)
    return current


def test_deselecting_a_busy_node_needs_approval(stack, settings):
    said = refusal(stack.run, settings | {"nodeSelector": {"pool": "b"}})
    assert [words in said for words in ("takes the EFA plugin off", "unloads the EFA driver", "on a-0")] == [True] * 3


def test_deselecting_idle_nodes_does_not(stack, settings, world):
    stack.finish(settings | {"nodeSelector": {"pool": "a"}})
    assert [name for name, image in world.images().items() if not image] == ["b-0"]


def test_switching_off_under_a_job_needs_approval(stack, settings):
    said = refusal(stack.run, {"enabled": False})
    assert ("takes the EFA plugin off" in said, "unloads the EFA driver" in said) == (True, True)


def test_an_empty_selection_needs_approval_with_no_job(stack):
    assert "selects no EFA node" in refusal(stack.run, rolling(ONE, nodeSelector={"pool": "typo"}))


def test_the_plugins_account_stays_while_an_old_revision_uses_it(stack):
    assert "cannot change while revision" in refusal(stack.run, rolling(TWO, devicePlugin={"serviceAccount": "other"}))


def test_a_move_to_the_nodes_own_driver_needs_approval(stack):
    assert "Only a reboot loads" in refusal(stack.run, {"rollout": {}})


@pytest.mark.parametrize(
    ("own", "cause"),
    [
        ({"devicePlugin": {"image": "example.com/efa:arm", "architectures": ["arm64"]}}, "NoImageForArchitecture"),
        ({"driver": TOO_OLD}, "DriverTooOld"),
    ],
)
def test_a_move_that_cannot_work_is_refused_whatever_the_wait_can_spare(stack, own, cause):
    settings = rolling(ONE, pools=[{"name": "p", "nodes": ["a-0"]} | own], wait={"minReadyPercent": 50})
    assert f"would end in {cause} once a-0 had moved" in refusal(stack.run, settings)


def test_a_pool_that_expects_more_devices_than_its_nodes_have_is_refused(stack):
    said = refusal(stack.run, rolling(ONE, pools=[{"name": "p", "nodes": ["a-0"], "minDevicesPerNode": 8}]))
    assert "TooFewDevices on a-0: 4 EFA devices attached, and minDevicesPerNode of pool p is 8" in said


def test_a_first_run_does_not_load_a_driver_or_rename_devices_under_a_job(world):
    world.run_job("a-0", AWS)
    pools = [{"name": "p", "nodes": ["a-0"], "devicePlugin": {"flavor": "ibm"}}]
    said = refusal(OrderedStack(world).run, rolling(ONE, pools=pools))
    assert ("loads the EFA driver on 1 node (a-0)" in said, f"in place of {AWS}" in said) == (True, True)


def test_a_first_run_keeps_clear_of_another_plugin(world):
    template = {
        "metadata": {"labels": {"app": "theirs"}},
        "spec": {"containers": [{"name": "p", "image": "aws-efa-k8s-device-plugin"}]},
    }
    spec = {"selector": {"matchLabels": {"app": "theirs"}}, "template": template}
    world.write(new("DaemonSet", "theirs", "kube-system", "apps/v1", spec=spec))
    world.reconcile()
    assert "is another EFA device plugin" in refusal(OrderedStack(world).run, rolling(ONE))


def test_a_first_run_loads_no_driver_that_is_too_old_for_the_devices_that_it_finds(world):
    stack = OrderedStack(world)
    stack.run(rolling(ONE, pools=[{"name": "p", "nodes": ["a-0"], "driver": TOO_OLD}]))
    assert ([problem.cause for problem in stack.held.problems], world.names("Module")) == (["DriverTooOld"], [])


def test_newly_selected_nodes_get_no_driver_that_is_too_old_for_them(world):
    stack, pools = OrderedStack(world), [{"name": "p", "nodeSelector": {"pool": "b"}, "driver": TOO_OLD}]
    world.machines["b-0"] = SlowMachine("b")
    world.reconcile()
    stack.finish(rolling(ONE, pools=pools, nodeSelector={"pool": "a"}))
    assert "would end in DriverTooOld on b-0" in refusal(
        stack.run, rolling(ONE, pools=pools, nodeSelector={"pool": "b"})
    )


def test_a_new_edition_under_a_job_needs_approval_where_our_driver_is_not_known_to_run(world):
    stack = OrderedStack(world)
    stack.run(rolling(ONE), edition=1)
    world.run_job("a-0")
    del world.get("NodeModulesConfig", "a-0")["status"]["modules"][0]["bootId"]
    assert "may take the EFA plugin off 1 node (a-0)" in refusal(stack.run, rolling(ONE), edition=2)


def test_a_change_of_flavour_that_stopped_before_the_revisions_does_not_go_on_under_a_job(world):
    stack = OrderedStack(world)
    stack.run({})
    world.run_job("a-0")
    world.machines["a-0"].deaf = True
    stack.run({"devicePlugin": {"flavor": "ibm"}, "driver": {"allowReload": True}})
    world.api.all("DaemonSet")[0]["status"] = {"updatedNumberScheduled": 2, "desiredNumberScheduled": 3}
    settings = {"devicePlugin": {"flavor": "ibm", "maxUnavailable": 3}, "rollout": {}}
    assert f"in place of {AWS}" in refusal(stack.run, settings)


def test_rules_that_are_made_again_load_no_driver_under_a_job(stack, world):
    world.delete(("NodeFeatureRule", "", "aws-efa-rollout-1-assign"))
    world.reconcile()
    world.run_job("a-0", AWS)
    assert "loads the EFA driver on 3 nodes" in refusal(stack.run, rolling(ONE), refresh=True)
