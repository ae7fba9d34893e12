"""One run's wave, and the runs around it."""

import pytest

from efa_stack.core.rollout import steps
from tests.unit.efa.rollout.stacks import ONE, TWO, OrderedStack, driver, rolling
from tests.unit.efa.rollout.world import ABSENT, BAD, LABEL, SlowMachine
from tests.unit.preflight.stacks import Stopped
from tests.unit.preflight.world import AWS, IBM, KERNELS


def causes(report):
    return {problem.cause: problem.nodes for problem in report.problems}


def once(stack, key, event):
    """Let something happen just before a gate's first look, or before a write."""
    pending = [event]
    stack.before = lambda now: pending.pop()() if now == key and pending else None


def kill():
    raise Stopped


def test_a_run_moves_idle_nodes_up_to_the_limit_and_says_so_first(stack, world):
    job = world.run_job("a-0")["metadata"]["name"]
    [planned] = stack.run(rolling(TWO)).outcome.plans
    assert world.images() == {"a-0": ONE, "a-1": TWO, "a-2": ONE}
    moves, waits, held = planned.prepared.forecast.splitlines()
    assert moves.startswith("Moves 1 node (a-1) to revision")
    assert (waits.startswith("Leaves idle 1 node (a-2)"), held) == (True, f"Job jobs/{job} holds back 1 node (a-0).")
    assert stack.status().output()["rollout"] == {"moved": 1, "remaining": 2}


def test_a_revision_goes_in_the_run_after_its_last_node_has_left(stack, world):
    assert stack.run(rolling(TWO, 3)).deleted == []
    assert len(stack.status().fleet.tidying) == 1
    assert sorted(key[0] for key, _ in stack.run(rolling(TWO, 3)).deleted) == ["DaemonSet", "Module"]
    assert stack.finish(rolling(TWO, 3)) == 0


def test_nodes_that_come_and_go_change_no_object(stack, world):
    del world.machines["a-0"]
    world.machines["a-9"] = SlowMachine("a")
    world.reconcile()
    assert (stack.finish(rolling(ONE)), world.images()["a-9"]) == (0, ONE)


def test_a_settled_run_reads_only_the_names_of_the_nodes_and_still_sees_one_change_its_pool(stack, world):
    pools = [
        {"name": "both", "instanceTypes": ["p5.48xlarge"], "nodeSelector": {"pool": "b"}, "driver": {"image": TWO}},
        {"name": "types", "instanceTypes": ["p5.48xlarge", "p5e.48xlarge"], "devicePlugin": {"flavor": "ibm"}},
    ]
    world.machines["a-5"] = SlowMachine("a", instance_type="p5.48xlarge")
    world.machines["b-0"] = SlowMachine("b", instance_type="p5e.48xlarge")
    world.reconcile()
    stack.finish(rolling(ONE, pools=pools))
    world.api.cached_reads.clear()
    [planned] = stack.preflight({"efa": stack.settings})[1].plans
    assert [gate.key for gate in planned.gates] == ["survey"]
    assert all("as=Table" in accept for plural, accept in world.api.cached_reads if plural == "nodes")

    world.machines["a-5"].pool = "b"
    world.reconcile()
    stack.run(stack.settings)
    assert [name for name, image in world.images().items() if image == TWO] == ["a-5"]


def test_a_new_plugin_alone_reloads_no_driver(stack, world):
    world.run_job("a-0")
    stack.finish(rolling(ONE, devicePlugin={"flavor": "ibm"}))
    assert [(machine.resource, machine.swaps) for machine in world.machines.values()] == [(AWS, 0), (IBM, 0), (IBM, 0)]


def test_a_missing_image_moves_nothing(stack, world):
    stack.run(rolling(ABSENT))
    assert (stack.held.summary, world.closed(), set(world.images().values())) == ("no node moves yet", set(), {ONE})


def test_a_missing_image_does_not_keep_a_killed_runs_nodes_closed(stack, world):
    once(stack, "2-move", kill)
    stack.run(rolling(TWO))
    assert causes(stack.status())["NodeParked"] == ("a-0",)
    stack.run(rolling(ABSENT))
    assert (world.closed(), set(world.images().values())) == (set(), {ONE})


def test_a_node_with_a_kernel_that_was_not_built_for_waits_for_the_next_run(stack, world):
    once(stack, "wave-chosen", lambda: world.reboot("a-0", KERNELS[1]))
    stack.run(rolling(TWO, 3))
    assert world.images() == {"a-0": ONE, "a-1": TWO, "a-2": TWO}


def test_a_bad_driver_reaches_one_wave_and_no_new_node(stack, world):
    for _ in range(2):
        stack.run(rolling(BAD, wait={"readySeconds": 0}))
    world.machines["a-3"] = SlowMachine("a")
    world.reconcile()
    assert world.images() == {"a-0": "", "a-1": ONE, "a-2": ONE, "a-3": ONE}
    assert causes(stack.status())["WaveUnproven"] == ("a-0",)


def test_a_driver_that_brings_its_node_down_stops_the_rollout(stack, world):
    once(stack, "wave-opened", lambda: setattr(world.machines["a-0"], "ready", False))
    for _ in range(2):
        stack.run(rolling(TWO))
        assert (stack.passed, causes(stack.held)["WaveUnproven"]) == (False, ("a-0",))
    stack.run(rolling(TWO, devicePlugin={"flavor": "ibm"}))
    assert (stack.status().status, world.images()["a-1"]) == ("Pending", ONE)
    del world.machines["a-0"]
    world.reconcile()
    stack.finish(rolling(TWO))
    assert set(world.images().values()) == {TWO}


def test_a_node_whose_driver_does_not_unload_stays_parked_until_it_has(stack, world, monkeypatch):
    world.machines["a-0"].stuck = True
    once(stack, "wave-parked", lambda: monkeypatch.setattr(steps, "PARK_SECONDS", 0))
    stack.run(rolling(TWO))
    assert causes(stack.held)["WaveStalled"] == ("a-0",)
    for settings in (rolling(TWO), rolling(ABSENT), rolling(ONE)):
        stack.run(settings)
        assert (stack.passed, world.closed(), world.machines["a-0"].resource) == (False, {"a-0"}, None)
    assert stack.status().lists["nodesOutOfService"] == ["a-0: parked"]
    world.machines["a-0"].stuck = False
    monkeypatch.undo()
    stack.finish(rolling(TWO))
    assert (world.closed(), set(world.images().values())) == (set(), {TWO})


def test_a_node_that_was_broken_before_it_moved_holds_no_other_back(stack, world):
    world.machines["a-2"].without_devices = world.machines["a-2"].deaf = True
    world.machines["a-2"].resource = None
    world.delete(next(key for key in world.api.objects if key[0] == "Pod" and key[2].endswith("a-2")))
    world.reconcile()
    stack.finish(rolling(TWO, wait={"minReadyPercent": 50}))
    assert (set(world.images().values()), stack.status().status) == ({TWO}, "Ready")


def test_a_second_bad_driver_stops_at_the_nodes_that_the_first_broke(stack, world):
    stack.run(rolling(BAD))
    for _ in range(2):
        stack.run(rolling(f"{BAD}-too"))
    assert world.images() == {"a-0": "", "a-1": ONE, "a-2": ONE}


def test_a_canary_that_has_worked_may_go_down_later(stack, world):
    stack.run(rolling(ONE, pools=[{"name": "canary", "nodes": ["a-0"], "driver": {"image": TWO}}]))
    world.machines["a-0"].ready = False
    world.reconcile()
    stack.finish(rolling(TWO))
    assert set(world.images().values()) == {TWO}


def test_new_nodes_do_not_get_a_driver_that_broke_every_node(stack, world):
    for _ in range(3):
        stack.run(rolling(BAD, 3))
    world.machines["a-3"] = SlowMachine("a")
    world.reconcile()
    assert world.images()["a-3"] == ONE


def test_a_run_says_that_no_node_has_tried_a_revision(stack):
    pools = [{"name": "later", "instanceTypes": ["p5.48xlarge"], "driver": {"image": TWO}}]
    [planned] = stack.run(rolling(ONE, pools=pools)).outcome.plans
    assert "though no node has built or tried" in planned.prepared.forecast
    assert list(causes(stack.status())) == ["PoolEmpty"]


def test_a_killed_wave_ends_though_its_node_has_gone(stack, world):
    for name in ("a-1", "a-2"):
        world.run_job(name)
    once(stack, "2-move", kill)
    stack.run(rolling(TWO))
    del world.machines["a-0"]
    world.reconcile()
    stack.finish(rolling(TWO))
    world.machines["a-0"] = SlowMachine("a")
    world.reconcile()
    assert (world.closed(), world.images()["a-0"]) == (set(), ONE)


def test_a_state_that_was_lost_takes_an_old_revision_in_to_drop_it(stack, world):
    stack.run(rolling(TWO, 3))
    OrderedStack(world).finish(rolling(TWO, 3))
    assert [len(world.names(kind)) for kind in ("Module", "DaemonSet")] == [1, 1]


def test_a_run_quotes_nothing_of_an_old_revision_that_had_a_secret(stack, world):
    world.run_job("a-0")
    stack.run(rolling(TWO))
    [pod] = [pod for pod in world.api.all("Pod") if pod["metadata"]["name"].endswith("-a-0")]
    unpullable = {"name": "plugin", "image": "example.com/hunter2", "state": {"waiting": {"reason": "ErrImagePull"}}}
    pod["status"] = {"phase": "Pending", "containerStatuses": [unpullable]}
    assert "hunter2" in str(stack.status(detailed=False).output())
    for module in world.api.all("Module"):
        module["metadata"]["annotations"]["efa-stack/secrets"] = "true"
    assert ["hunter2" in str(stack.status(detailed=which).output()) for which in (False, True)] == [False, True]


def test_a_run_says_which_nodes_it_reassigns_for_want_of_their_module(stack, world):
    stack.run(rolling(TWO))
    [old] = [module for module in world.api.all("Module") if ONE in str(module["spec"])]
    world.delete(("Module", "efa-system", old["metadata"]["name"]))
    world.reconcile()
    [planned] = stack.run(rolling(TWO), refresh=True).outcome.plans
    assert planned.prepared.forecast.startswith("Gives another revision at once to 2 nodes (a-1, a-2)")


def test_a_node_that_goes_on_offering_devices_keeps_its_driver(stack, world, monkeypatch):
    world.machines["a-0"].deaf = True
    monkeypatch.setattr(steps, "CLOSE_SECONDS", 0)
    once(stack, "wave-closed", world.reconcile)
    stack.run(rolling(TWO))
    assert causes(stack.held)["WaveStalled"] == ("a-0",)
    assert (world.closed(), world.machines["a-0"].swaps) == (set(), 0)


def test_a_revision_stays_while_new_nodes_can_get_it(stack, world):
    once(stack, "1-assign", kill)
    stack.run(rolling(TWO, 3))
    assert stack.run(rolling(TWO, 3)).deleted == []
    assert stack.run(rolling(TWO, 3)).deleted != []


def test_a_name_that_comes_back_does_not_get_a_revision_that_has_gone(stack, world):
    stack.run(rolling(TWO, 2))
    away = world.machines.pop("a-2")
    world.reconcile()
    stack.finish(rolling(TWO, 2))
    world.machines["a-2"] = SlowMachine(away.pool)
    world.reconcile()
    assert world.images()["a-2"] == TWO


def test_a_module_stays_while_a_node_that_is_no_longer_selected_has_its_driver(stack, world):
    world.machines["b-0"] = SlowMachine("b")
    world.reconcile()
    world.machines["b-0"].stuck = True
    stack.finish(rolling(TWO, 3, nodeSelector={"pool": "a"}))
    assert [len(world.names(kind)) for kind in ("Module", "DaemonSet")] == [2, 1]


def test_a_node_that_was_stranded_as_it_joined_is_parked_again(stack, world):
    world.machines["a-9"] = SlowMachine("a", without_devices=True)
    world.reconcile()
    stack.run(rolling(ONE))
    assert (world.machines["a-9"].swaps, stack.status().ready_nodes) == (1, 4)


def test_protect_lets_an_old_module_go_once_the_state_no_longer_protects_it(stack, world):
    def retiring(result):
        return [step.key.partition("-")[0] for step in result.outcome.plans[0].objects if step.retiring]

    stack.run(rolling(ONE), protect=True)
    assert retiring(stack.run(rolling(TWO, 2), protect=True)) == []
    del world.machines["a-2"]
    world.reconcile()
    assert retiring(stack.run(rolling(TWO, 2), protect=True)) == ["module"]
    assert len(world.names("Module")) == 2
    stack.run(rolling(TWO, 2), protect=True)
    assert len(world.names("Module")) == 1


@pytest.mark.parametrize("before", [driver(ONE), {}])
def test_taking_up_revisions_keeps_the_objects_and_their_pods(world, before):
    stack = OrderedStack(world)
    stack.run({"driver": before}, edition=1)
    stack.as_released()
    world.run_job("a-0")
    template = world.get("DaemonSet", "aws-efa-device-plugin", "efa-system")["spec"]["template"]["metadata"]

    assert stack.finish({"driver": before, "rollout": {}}) == 1
    [plugin] = world.api.all("DaemonSet")
    assert (plugin["spec"]["updateStrategy"], plugin["spec"]["template"]["metadata"]) == (
        {"type": "OnDelete"},
        template,
    )
    revision = "first-first" if before else "host-first"
    assert {machine.scan[LABEL + "revision"] for machine in world.machines.values()} == {revision}

    stack.run({"driver": before, "rollout": {}, "imagePullSecrets": ["login"]})
    assert world.api.all("DaemonSet")[0]["spec"]["updateStrategy"]["type"] == "RollingUpdate"


@pytest.mark.parametrize("obstacle", ["restarted with kubectl", "in mid-roll"])
def test_taking_up_revisions_spares_the_pods_unless_a_roll_is_under_way(world, obstacle):
    stack = OrderedStack(world)
    stack.run({})
    live = world.get("DaemonSet", "aws-efa-device-plugin", "efa-system")
    if obstacle == "in mid-roll":
        live["status"] = {"updatedNumberScheduled": 1, "desiredNumberScheduled": 3}
    else:
        live["metadata"]["managedFields"] = [{"manager": "kubectl-rollout", "fieldsV1": {"f:spec": {}}}]
    [planned] = stack.preflight({"efa": {"rollout": {}}})[1].plans
    [plugin] = [step for step in planned.objects if step.key == "plugin"]
    strategy = "RollingUpdate" if obstacle == "in mid-roll" else "OnDelete"
    assert (plugin.manifest["spec"]["updateStrategy"]["type"], plugin.kept_fields) == (strategy, ())


def test_an_old_revision_that_had_a_secret_is_declared_as_one(stack, world):
    [module] = world.api.all("Module")
    module["metadata"]["annotations"]["efa-stack/secrets"] = "true"
    [planned] = stack.preflight({"efa": rolling(TWO)})[1].plans
    assert [step.manifest["metadata"]["name"] for step in planned.objects if step.secret] == world.names("Module")


@pytest.mark.parametrize("witness", ["state", "cluster"])
def test_a_stack_that_has_had_revisions_keeps_them(stack, world, witness):
    world.run_job("a-0")
    if witness == "state":
        world.delete(("ConfigMap", "efa-system", "aws-efa-rollout"))
    else:
        stack = OrderedStack(world)
        stack.run(rolling(ONE))
        stack.state = {}
    stack.finish({"driver": driver(TWO)}, refresh=True)
    assert world.images() == {"a-0": ONE, "a-1": TWO, "a-2": TWO}


def test_a_move_rule_that_is_made_again_does_not_close_the_last_wave(stack, world):
    stack.run(rolling(TWO))
    world.run_job("a-0")
    world.delete(("NodeFeatureRule", "", "aws-efa-rollout-2-move"))
    assert "ObjectMissing" in causes(stack.status())
    stack.run(rolling(TWO), refresh=True)
    assert (stack.passed, world.closed(), stack.status().status) == (True, set(), "Ready")


@pytest.mark.parametrize("first", [driver(ONE), {}])
def test_deleted_rules_are_made_again_from_what_the_nodes_run(world, first):
    stack = OrderedStack(world)
    stack.run({"driver": first, "rollout": {}})
    stack.run(rolling(TWO, pools=[{"name": "ibm", "nodes": ["a-0"], "devicePlugin": {"flavor": "ibm"}}]))
    settings = rolling(TWO)
    before = {name: machine.scan for name, machine in world.machines.items()}
    for name in ("a-0", "a-1"):
        world.run_job(name)
    for rule in ("1-assign", "2-move"):
        world.delete(("NodeFeatureRule", "", f"aws-efa-rollout-{rule}"))
    with world.while_busy_drivers_stay():
        world.reconcile()
        stack.run(settings, refresh=True)
    assert [world.machines[name].scan for name in ("a-0", "a-1")] == [before["a-0"], before["a-1"]]


def test_a_job_gets_its_plugin_back_when_the_first_daemon_set_was_deleted(world):
    stack = OrderedStack(world)
    stack.run({"driver": driver(ONE)})
    stack.run(rolling(ONE))
    world.run_job("a-0")
    world.delete(("DaemonSet", "efa-system", "aws-efa-device-plugin"))
    world.reconcile()
    stack.run(rolling(ONE), refresh=True)
    assert [(machine.resource, machine.swaps) for machine in world.machines.values()] == [(AWS, 0)] * 3
