"""Objects deleted by hand, pools that look alike, and what `status` says of drivers that only seem to work."""

import pytest

from efa_stack.core import report
from tests.unit.gpu.rollout.stacks import MIXED, OVERRIDE, causes, gpu, live, mixed_world
from tests.unit.gpu.rollout.world import GOOD, GPU, NEXT, GpuMachine, GpuWorld
from tests.unit.preflight.stacks import refusal
from tests.unit.preflight.world import KERNELS

P6E = "p6e-gb200.36xlarge"


def taken_up():
    stack, world = live(gpu=gpu(GOOD, None))
    stack.run(gpu=gpu(GOOD))
    return stack, world


def delete(stack, kind, name, namespace="gpu-system"):
    assert stack.world.delete((kind, namespace, name))
    stack.world.reconcile()
    stack.refresh()


def first_driver(world):
    return min((name for name in world.names("DaemonSet") if name.startswith("nvidia-driver")), key=len)


def test_pools_keep_their_own_drivers_on_a_stack_that_has_had_no_gpu_node():
    stack, world = live(GpuWorld(1), gpu=gpu(NEXT, None, nodeSelector={"pool": "none"}))
    world.machines |= mixed_world().machines
    world.reconcile()
    stack.finish(gpu=gpu(NEXT, pools=MIXED))
    assert world.versions() == {"a-0": NEXT, "p6e": GOOD, "v100": GOOD, "own": None}


def test_a_deleted_toolkit_comes_back_and_no_driver_is_reloaded():
    stack, world = taken_up()
    names = world.names("DaemonSet")
    delete(stack, "DaemonSet", "nvidia-container-toolkit")
    stack.run(gpu=gpu(GOOD))
    assert (stack.status().status, sorted(world.names("DaemonSet"))) == ("Ready", sorted(names))
    assert [machine.outages for machine in world.machines.values()] == [0, 0, 0]


def test_a_deleted_old_driver_is_not_replaced_by_the_new_one_on_all_its_nodes_at_once():
    stack, world = taken_up()
    stack.run(gpu=gpu(NEXT))
    delete(stack, "DaemonSet", first_driver(world))
    stack.run(gpu=gpu(NEXT))
    assert world.versions() == {"a-0": NEXT, "a-1": NEXT, "a-2": None}
    stack.run(gpu=gpu(GOOD))
    assert world.versions()["a-2"] == GOOD


def test_a_driver_that_would_start_under_a_job_is_not_said_to_evict():
    stack, world = taken_up()
    delete(stack, "DaemonSet", first_driver(world))
    world.run_job("a-0", GPU)
    assert "driver manager evicts nothing" in refusal(stack.run, gpu=gpu(GOOD))


def test_a_busy_node_whose_revision_went_with_a_deleted_rule_gets_no_other_driver_unasked():
    stack, world = live(gpu=gpu(GOOD))
    stack.run(gpu=gpu(NEXT))
    delete(stack, "NodeFeatureRule", "nvidia-gpu-rollout-1-assign", namespace="")
    world.run_job("a-2", GPU)
    assert "whose revision went with a deleted rule" in refusal(stack.run, gpu=gpu(NEXT))
    world.end_jobs()
    stack.finish(gpu=gpu(NEXT))
    assert set(world.versions().values()) == {NEXT}


def test_a_deleted_catalog_is_named_and_nothing_else_is_blamed():
    stack, _ = taken_up()
    delete(stack, "ConfigMap", "nvidia-gpu-rollout")
    verdict = stack.status()
    missing = [problem.detail for problem in verdict.problems if problem.severity]
    assert (missing, verdict.fleet.remaining) == (["ConfigMap gpu-system/nvidia-gpu-rollout does not exist"], [])


@pytest.mark.parametrize("was_live", [False, True])
def test_a_pool_in_mode_host_has_gdrcopy_alone(was_live):
    world = GpuWorld(0, **{name: GpuMachine("a", has_own_driver=True) for name in "xy"})
    host = {"driver": {"mode": "host"}}
    stack, _ = live(world, gpu=host if was_live else host | {"rollout": {}})
    for _ in range(2):
        stack.run(gpu=host | {"pools": [{"name": "y", "nodes": ["y"], "gdrcopy": {}}]})
    assert causes(stack.status())["GdrcopyNotLoaded"].nodes == ("y",)


@pytest.mark.parametrize(
    ("version", "options", "notes", "strictly"),
    [
        (GOOD, [OVERRIDE], [], "Ready"),
        (GOOD, [], ["GpuDirectBroken"], "Pending"),
        (GOOD, ["NVreg_GrdmaPciTopoCheckOveride=1"], ["GpuDirectBroken"], "Pending"),
        ("610.57.04", [], ["GpuDirectUnavailable"], "Ready"),
    ],
)
@pytest.mark.parametrize("in_a_pool", [False, True])
def test_status_knows_what_gpu_direct_needs_on_p6e(version, options, notes, strictly, in_a_pool):
    driver = {"version": version, "moduleParameters": {"nvidia": options}}
    pooled = gpu(NEXT, pools=[{"name": "p6e", "instanceTypes": [P6E], "driver": driver}])
    stack, _ = live(
        GpuWorld(0, p6e=GpuMachine("b", instance_type=P6E)), gpu=pooled if in_a_pool else {"driver": driver}
    )
    verdict = stack.status()
    assert (list(causes(verdict)), report.strictly(verdict).status) == (notes, strictly)


def test_a_corrected_option_is_not_credited_to_a_node_that_has_yet_to_move():
    def with_option(option):
        return gpu(GOOD, driver={"moduleParameters": {"nvidia": [option]}})

    stack, world = live(GpuWorld(0, p6e=GpuMachine("b", instance_type=P6E)), gpu=with_option("NVreg_Typo=1"))
    world.run_job("p6e", GPU)
    stack.run(gpu=with_option(OVERRIDE))
    assert causes(stack.status())["GpuDirectUnavailable"].nodes == ("p6e",)


def test_a_cordon_that_an_older_pod_would_lift_is_noted_until_that_pod_has_gone():
    stack, world = taken_up()
    assert "CordonAtRisk" not in causes(stack.status())
    world.machines["a-0"].cordoned = True
    world.reconcile()
    assert causes(stack.status())["CordonAtRisk"].nodes == ("a-0",)
    del world.machines["a-0"].gpu_pods["driver"]
    world.reconcile()
    assert "CordonAtRisk" not in causes(stack.status())


def test_the_run_that_takes_up_a_rollout_can_also_serve_a_new_kernel():
    precompiled = {"mode": "precompiled"}
    stack, world = live(gpu=gpu("580", None, driver=precompiled))
    world.reboot("a-0", KERNELS[1])
    world.reconcile()
    stack.run(gpu=gpu("580", driver=precompiled))
    assert (stack.passed, world.versions()["a-0"]) == (True, "580")
