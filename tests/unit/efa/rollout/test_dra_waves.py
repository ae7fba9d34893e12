"""Waves between a plugin and DRA, in a world where slices and allocatable outlast their pods."""

import collections

import pytest

from efa_stack.core import errors
from efa_stack.core.rollout import steps
from tests.unit.efa.rollout.stacks import ONE, TWO, OrderedStack, rolling
from tests.unit.efa.rollout.test_waves import once
from tests.unit.efa.rollout.world import SlowWorld
from tests.unit.efa.test_dra import CLASS, efas
from tests.unit.preflight.api import key_of
from tests.unit.preflight.world import AWS, new

DRA, PLUGIN = rolling(ONE, devicePlugin={"flavor": "dra"}), rolling(ONE)
_API = "resource.k8s.io/v1"
_STALE_TICKS = 6


class DraWorld(SlowWorld):
    """It fails a test as soon as a node shows both, or a claim's node loses its driver."""

    def __init__(self, seed=0):
        self.stale, self.claimed = collections.Counter(), set()
        super().__init__(seed=seed)
        self.api.kinds[_API] = {"ResourceSlice": False, "ResourceClaim": True, "DeviceClass": False}

    def tick(self, pace=0.6):
        super().tick(pace)
        for name, machine in self.machines.items():
            pods = [pod for pod in self.api.all("Pod") if pod["spec"]["nodeName"] == name]
            running = {"dra": any("dranet" in str(pod["spec"]) for pod in pods), AWS: bool(machine.resource)}
            for kind, runs in running.items():
                self.stale[name, kind] = _STALE_TICKS if runs else max(self.stale[name, kind] - 1, 0)
            assert not (self.stale[name, "dra"] and self.stale[name, AWS]), f"{name} has both"
            has_driver = machine.loaded or not self.names("Module")
            assert name not in self.claimed or (has_driver and not machine.resource), f"{name} moves under a claim"
            allocatable = self.get("Node", name)["status"]["allocatable"]
            allocatable[AWS] = "4" if self.stale[name, AWS] else "0"
            self.api.objects.pop(("ResourceSlice", "", name), None)
            if self.stale[name, "dra"]:
                spec = {"driver": "dra.net", "nodeName": name, "devices": efas(4)}
                self.api.put(new("ResourceSlice", name, None, _API, spec=spec))

    def claim(self, node):
        """Its pod is not bound yet."""
        assert self.get("ResourceSlice", node)
        self.claimed.add(node)
        allocation = {"devices": {"results": [{"driver": "dra.net", "pool": node, "device": "efa-0"}]}}
        status = {"allocation": allocation, "reservedFor": [{"resource": "pods", "name": f"on-{node}"}]}
        self.api.put(new("ResourceClaim", node, "jobs", _API, status=status))

    def end_claims(self):
        self.claimed.clear()
        for claim in self.api.all("ResourceClaim"):
            self.delete(key_of(claim))

    def on_dra(self):
        return self.names("ResourceSlice")


def started(settings, seed=0):
    stack = OrderedStack(DraWorld(seed))
    stack.finish(settings)
    return stack, stack.world


@pytest.mark.parametrize("seed", range(3))
def test_a_busy_pool_moves_to_dra_and_back_and_no_node_has_both(seed):
    stack, world = started({"driver": PLUGIN["driver"]}, seed)
    world.run_job("a-0")
    stack.finish(DRA)
    assert world.on_dra() == ["a-1", "a-2"]
    world.end_jobs()
    stack.finish(DRA)
    assert (len(world.on_dra()), len(world.names("DaemonSet"))) == (3, 1)

    world.claim("a-1")
    stack.finish(PLUGIN)
    assert (world.on_dra(), world.names("DeviceClass")) == (["a-1"], [CLASS])
    assert [member.name for member in stack.status().fleet.members if member.jobs] == ["a-1"]
    world.end_claims()
    stack.finish(PLUGIN)
    assert world.on_dra() == world.names("DeviceClass") == world.names("ClusterRole") == []
    assert [machine.swaps for machine in world.machines.values()] == [0, 0, 0]


def test_a_claim_that_a_stale_slice_lets_in_gets_its_node_back():
    stack, world = started(DRA)
    new_driver = DRA | {"driver": rolling(TWO)["driver"]}

    def slip_in(key):
        if key == steps.CLOSED and not world.claimed and 0 < world.stale["a-0", "dra"] < _STALE_TICKS - 1:
            world.claim("a-0")

    stack.before = slip_in
    stack.finish(new_driver)
    assert (world.claimed, world.images()) == ({"a-0"}, {"a-0": ONE, "a-1": TWO, "a-2": TWO})
    assert stack.status().ready_nodes == 3


def test_a_claim_that_comes_just_after_the_choice_keeps_its_node_on_dra():
    stack, world = started(DRA)
    once(stack, steps.CLOSED, lambda: world.claim("a-0"))
    stack.finish(PLUGIN)
    assert world.on_dra() == ["a-0"]


def test_a_node_with_a_claim_gets_dra_back_when_the_rules_are_lost():
    host = {"driver": {"mode": "host"}}
    stack, world = started(DRA | host)
    world.claim("a-0")
    stack.finish(PLUGIN | host)
    for rule in world.api.all("NodeFeatureRule"):
        if "rollout" in rule["metadata"]["name"]:
            world.delete(key_of(rule))
    for _ in range(2):
        world.reconcile()
    assert world.on_dra() == []
    stack.finish(PLUGIN | host, refresh=True)
    assert world.on_dra() == ["a-0"]


def test_the_last_node_on_dra_is_looked_after_though_the_settings_have_left_it():
    stack, world = started(DRA)
    world.claim("a-0")
    stack.finish(PLUGIN)
    with pytest.raises(errors.Refusal, match=r"(?s)takes the DRA driver off 1 node \(a-0\).*will stay Terminating"):
        stack.preflight({"efa": PLUGIN | {"enabled": False}})
    world.delete(key_of(world.get("DeviceClass", CLASS)))
    assert ("ObjectMissing", ("a-0",)) in [(problem.cause, problem.nodes) for problem in stack.status().problems]


def test_a_pool_alone_moves_and_the_run_says_what_its_workloads_must_do():
    stack, world = started(PLUGIN)
    pooled = PLUGIN | {"pools": [{"name": "new", "nodes": ["a-2"], "devicePlugin": {"flavor": "dra"}}]}
    [planned] = stack.preflight({"efa": pooled})[1].plans
    assert f"(a-2) will move to DRA. A pod then gets EFA there only by a ResourceClaim of the class {CLASS}" in str(
        planned.prepared.plan.warnings
    )
    stack.finish(pooled)
    assert world.on_dra() == ["a-2"]


def test_no_node_moves_to_where_another_dranet_runs():
    stack, world = started(PLUGIN)
    pod = {"containers": [{"image": "example.com/dranet:v1"}], "nodeSelector": {"kubernetes.io/hostname": "a-1"}}
    spec = {"template": {"metadata": {"labels": {}}, "spec": pod}}
    world.write(new("DaemonSet", "dranet", "kube-system", "apps/v1", spec=spec))
    SlowWorld.tick(world, 1)
    with pytest.raises(errors.Refusal, match=r"is another DRA driver named dra\.net, and runs on a-1"):
        stack.preflight({"efa": DRA})
