"""Waves of the GPU driver, alone and together with EFA's."""

import itertools

import pytest

from tests.unit.efa.rollout.stacks import ONE, TWO, driver, rolling
from tests.unit.gpu.rollout.stacks import MIXED, OVERRIDE, SideBySide, causes, gpu, live, mixed_world
from tests.unit.gpu.rollout.world import BAD, GOOD, GPU, NEXT, GpuMachine, GpuWorld
from tests.unit.preflight.stacks import Stopped, refusal


def with_peer_memory(repository=ONE, **settings):
    return rolling(repository) | {"driver": driver(repository) | {"peerMemory": True}} | settings


def test_a_run_moves_one_wave_of_idle_nodes_and_the_last_drops_the_old_revision():
    stack, world = live(gpu=gpu(GOOD))
    world.run_job("a-0", GPU)
    result = stack.run(gpu=gpu(NEXT))
    assert world.versions() == {"a-0": GOOD, "a-1": NEXT, "a-2": GOOD}
    assert "Moves 1 node (a-1)" in result.outcome.plans[0].prepared.forecast
    verdict = stack.status()
    assert (verdict.status, verdict.outputs["rollout"]) == ("Ready", {"moved": 1, "remaining": 2})
    assert [state.facts["driver"] for state in verdict.nodes] == [GOOD, NEXT, GOOD]

    stack.finish(gpu=gpu(NEXT))
    assert world.versions()["a-0"] == GOOD
    world.end_jobs()
    stack.finish(gpu=gpu(NEXT))
    assert (set(world.versions().values()), len(world.names("DaemonSet"))) == ({NEXT}, 3)


def test_a_job_with_efa_devices_alone_holds_a_node_back():
    stack, world = live(efa={"driver": driver(ONE)}, gpu=gpu(GOOD, 3))
    world.run_job("a-1")
    stack.finish(efa={"driver": driver(ONE)}, gpu=gpu(NEXT, 3))
    assert world.versions() == {"a-0": NEXT, "a-1": GOOD, "a-2": NEXT}


def test_a_job_that_slips_in_keeps_its_driver_and_gets_its_plugin_back():
    stack, world = live(gpu=gpu(GOOD))
    stack.before = lambda _, key: key == "3-close" and world.run_job("a-0", GPU)
    stack.run(gpu=gpu(NEXT))
    assert (stack.passed, world.versions()["a-0"], world.machines["a-0"].offers_gpus) == (True, GOOD, True)


def test_a_failed_wave_stops_the_rollout_and_the_former_settings_take_it_back():
    stack, world = live(gpu=gpu(GOOD))
    for _ in range(2):
        stack.run(gpu=gpu(BAD))
        assert (stack.passed, world.versions()) == (False, {"a-0": None, "a-1": GOOD, "a-2": GOOD})
    assert {"CrashLoop", "WaveUnproven"} <= causes(stack.held).keys()
    world.machines["a-3"] = GpuMachine("a")
    world.reconcile()
    assert world.versions()["a-3"] == GOOD
    stack.finish(gpu=gpu(GOOD))
    assert set(world.versions().values()) == {GOOD}


@pytest.mark.parametrize("edition", [1, 3])
def test_a_live_stack_takes_up_a_rollout_under_a_job_and_a_cordon_survives_the_way_there_and_back(edition):
    stack, world = live(edition=edition, gpu=gpu(GOOD, None))
    world.run_job("a-2", GPU)
    world.machines["a-0"].cordoned = True
    before, names = world.pod_uids(), world.names("DaemonSet")
    assert stack.finish(gpu=gpu(GOOD)) == 1
    assert (world.pod_uids(), world.names("DaemonSet")) == (before, names)

    stack.run(gpu=gpu(NEXT))
    assert world.versions()["a-0"] == NEXT
    stack.finish(gpu=gpu(GOOD))
    assert (world.versions()["a-0"], world.machines["a-0"].cordoned, world.names("DaemonSet")) == (GOOD, True, names)


def test_the_run_that_takes_it_up_can_change_the_mode_and_the_edition_too():
    stack, world = live(edition=1, gpu=gpu(GOOD, None))
    world.run_job("a-2", GPU)
    before, settings = world.pod_uids(), gpu("595", driver={"mode": "precompiled"})
    stack.run(3, gpu=settings)
    assert (stack.passed, world.pod_uids()) == (True, before)
    stack.finish(gpu=settings)
    assert (world.versions(), world.pod_uids()["a-2"]) == ({"a-0": "595", "a-1": "595", "a-2": GOOD}, before["a-2"])
    assert stack.status().status == "Ready"


def test_pods_that_an_earlier_change_left_behind_are_replaced_by_waves():
    stack, world = live(gpu=gpu(GOOD, None))
    stack.run(gpu=gpu(NEXT, None))
    stack.run(gpu=gpu(NEXT))
    assert set(world.versions().values()) == {GOOD}
    assert "from before the last change" in causes(stack.status())["NotMoved"].detail
    stack.finish(gpu=gpu(NEXT))
    assert set(world.versions().values()) == {NEXT}


def test_a_stack_keeps_its_revisions_when_the_keys_are_removed():
    stack, world = live(gpu=gpu(GOOD, 3))
    stack.run(gpu=gpu(NEXT, None))
    assert list(world.versions().values()) == [NEXT, GOOD, GOOD]


def test_a_new_plugin_rolls_in_place_and_reloads_no_driver():
    stack, world = live(gpu=gpu(GOOD))
    world.run_job("a-0", GPU)
    stack.finish(gpu=gpu(GOOD, devicePlugin={"image": "example.com/plugin:2"}))
    assert "example.com/plugin:2" in str(world.machines["a-0"].gpu_pods["device-plugin"])
    assert [machine.outages for machine in world.machines.values()] == [0, 0, 0]


def test_each_pool_has_its_own_driver_and_so_has_a_node_that_joins():
    stack, world = live(mixed_world(), gpu=gpu(NEXT, None, pools=MIXED))
    world.machines["late"] = GpuMachine("b", instance_type="p6e-gb200.36xlarge")
    world.reconcile()
    assert world.versions() == {"a-0": NEXT, "p6e": GOOD, "v100": GOOD, "own": None, "late": GOOD}
    options = {name: machine.nvidia["options"] for name, machine in world.machines.items() if machine.nvidia}
    own = f"{OVERRIDE}\nNVreg_RegistryDwords=a=1;b=2\n"
    assert options == {"a-0": "", "p6e": own, "v100": "", "late": own}
    verdict = stack.status()
    assert (verdict.summary, verdict.problems) == ("5 of 5 GPU nodes ready", ())
    assert stack.finish(gpu=gpu(NEXT, None, pools=MIXED)) == 0


def test_the_first_node_of_an_empty_pool_has_its_driver_with_no_run():
    _, world = live(GpuWorld(1), gpu=gpu(NEXT, pools=MIXED))
    world.machines["p6e"] = GpuMachine("b", instance_type="p6e-gb200.36xlarge")
    world.reconcile()
    assert world.versions() == {"a-0": NEXT, "p6e": GOOD}


def test_nodes_that_were_left_out_go_straight_to_their_pool():
    stack, _ = live(mixed_world(), gpu=gpu(NEXT, nodeSelector={"pool": "a"}))
    stack.run(gpu=gpu(NEXT, pools=MIXED))
    assert (stack.status().summary, stack.status().fleet.remaining) == ("4 of 4 GPU nodes ready", [])


def test_a_bad_pair_is_refused_for_its_pool_and_the_remedy_is_one():
    stack = SideBySide(mixed_world())
    words = refusal(stack.run, gpu=gpu(NEXT, pools=MIXED[1:]))
    assert "GpuDirectBroken on p6e" in words and "GpuTooOld" not in words
    assert f'instanceTypes: [p6e-gb200.36xlarge], driver: {{version: "{GOOD}", moduleParameters' in words
    words = refusal(stack.run, gpu=gpu(NEXT, pools=[MIXED[0], MIXED[1] | {"driver": {"version": GOOD}}]))
    assert "efa-stack:gpu.pools[1]" in words and "are in pool v100" in words


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"pools": [{"name": "p", "nodes": ["a-1"], "driver": {"mode": "host"}}]}, "HostDriverAbsent on a-1"),
        ({"pools": [{"name": "p", "nodes": ["a-1"], "driver": {"mode": "toolkit"}}]}, "pools[0].driver.mode"),
        ({"pools": [{"name": "p", "nodes": ["a-1"], "containerToolkit": {"enabled": False}}]}, "own toolkit"),
        ({"pools": [{"name": "p", "nodes": ["a-1"], "driver": {"mode": "precompiled"}}], "gdrcopy": {}}, "[0].gdrcopy"),
        (
            {"pools": [{"name": "p", "nodes": [], "driver": {"mode": "precompiled", "version": "sha256:" + "0" * 64}}]},
            "cannot be a digest",
        ),
        ({"vgpuManager": {"image": "example.com/vgpu", "version": "1"}}, "cannot be combined"),
        ({"nodeSelector": {"pool": "none"}}, "selects no GPU node"),
        ({"enabled": False}, "stops the GPU driver, toolkit and plugin on 3 nodes"),
    ],
)
def test_what_cannot_work_or_would_harm_a_job_is_refused(settings, words):
    stack, world = live(gpu=gpu(GOOD))
    world.run_job("a-0", GPU)
    assert words in refusal(stack.run, gpu=gpu(GOOD) | settings)


@pytest.mark.parametrize(
    ("version", "words"), [(GOOD, "stops or replaces"), (NEXT, "of an old revision on 1 node (b-0)")]
)
def test_leaving_out_a_busy_node_needs_approval(version, words):
    stack, world = live(GpuWorld(1, **{"b-0": GpuMachine("b")}), gpu=gpu(GOOD))
    world.run_job("b-0", GPU)
    assert words in refusal(stack.run, gpu=gpu(version, nodeSelector={"pool": "a"}))


@pytest.mark.parametrize("seed", range(2))
def test_both_components_move_the_same_nodes_and_a_job_of_either_holds_both_back(seed):
    stack, world = live(GpuWorld(3, seed), efa=rolling(ONE, 2), gpu=gpu(GOOD, 1))
    world.run_job("a-0", GPU)
    world.limit = 1
    stack.run(efa=rolling(TWO, 2), gpu=gpu(NEXT, 1))
    assert (list(world.images().values()), list(world.versions().values())) == ([ONE, TWO, ONE], [GOOD, NEXT, GOOD])
    world.end_jobs()
    stack.finish(efa=rolling(TWO, 2), gpu=gpu(NEXT, 1))
    assert [machine.outages for machine in world.machines.values()] == [1, 1, 1]


@pytest.mark.parametrize("seed", range(2))
def test_peer_memory_is_unloaded_first_and_loaded_last_though_efa_does_not_change(seed):
    stack, world = live(GpuWorld(2, seed), efa=with_peer_memory(), gpu=gpu(GOOD, gdrcopy={}))
    world.limit = 1
    stack.finish(efa=with_peer_memory(), gpu=gpu(NEXT, gdrcopy={}))
    assert [(machine.nvidia["version"], machine.has_peer_memory) for machine in world.machines.values()] == [
        (NEXT, True)
    ] * 2


def test_a_bad_gpu_driver_that_keeps_peer_memory_from_loading_can_be_taken_back():
    stack, world = live(efa=with_peer_memory(), gpu=gpu(GOOD))
    stack.run(efa=with_peer_memory(TWO), gpu=gpu(BAD))
    assert (stack.passed, world.images()) == (False, {"a-0": "", "a-1": ONE, "a-2": ONE})
    stack.finish(efa=with_peer_memory(TWO), gpu=gpu(GOOD))
    assert (set(world.images().values()), set(world.versions().values())) == ({TWO}, {GOOD})


def test_peer_memory_that_no_rollout_can_unload_moves_no_node():
    efa = with_peer_memory(rollout=None)
    stack, world = live(efa=efa, gpu=gpu(GOOD))
    stack.run(efa=efa, gpu=gpu(NEXT))
    assert "efa.rollout.maxUnavailable" in causes(stack.held)["ModuleInUse"].remedy
    # The run in which EFA takes up revisions has no wave of its own to unload the module.
    stack.run(efa=with_peer_memory(), gpu=gpu(NEXT))
    assert (stack.passed, [machine.outages for machine in world.machines.values()]) == (True, [0, 0, 0])
    stack.finish(efa=with_peer_memory(), gpu=gpu(NEXT))
    assert set(world.versions().values()) == {NEXT}


def test_the_gpu_driver_stays_while_peer_memory_does_not_unload():
    stack, world = live(GpuWorld(1), efa=with_peer_memory(), gpu=gpu(GOOD))
    machine = world.machines["a-0"]
    machine.stuck, pod = True, machine.gpu_pods["driver"]
    stack.run(efa=with_peer_memory(), gpu=gpu(NEXT))
    assert (stack.passed, machine.gpu_pods.get("driver")) == (False, pod)


def test_efa_leaves_a_busy_node_open_that_a_killed_run_closed_for_the_gpus():
    stack, world = live(GpuWorld(1), efa=with_peer_memory(), gpu=gpu(GOOD))
    machine = world.machines["a-0"]

    def kill_between_the_two(component, key):
        if (component, key) == ("efa", "3-close"):
            raise Stopped

    for _ in itertools.takewhile(lambda _: not world.closed(), range(10)):
        stack.before = kill_between_the_two
        stack.run(efa=with_peer_memory(), gpu=gpu(NEXT))
    assert world.closed()
    world.run_job("a-0")
    stack.before = lambda *_: machine.resource or pytest.fail("the job has lost its plugin")
    stack.run(efa=with_peer_memory(), gpu=gpu(NEXT))
    assert (stack.passed, machine.offers_gpus, machine.nvidia["version"]) == (True, True, GOOD)
