"""OpenShift's own image registry, when it is removed or down."""

import pytest

from efa_stack import catalog
from efa_stack.cluster.reader import Reader
from efa_stack.preflight.definition import Look
from tests.unit.preflight.stacks import MemoryStack, refusal
from tests.unit.preflight.world import World, new

BUILD = {"mode": "build", "builderImage": "example.com/builder"}
RHCOS = "5.14.0-570.12.1.el9_6.x86_64"


class OpenShift(World):
    """Its KMM loads nothing."""

    def __init__(self):
        super().__init__()
        self.api.kinds["security.openshift.io/v1"] = {"SecurityContextConstraints": False}
        self.api.kinds["imageregistry.operator.openshift.io/v1"] = {"Config": False}
        for machine in self.machines.values():
            machine.kernel = RHCOS
        self.reconcile()

    def _load(self, *_):
        return {}

    def registry(self, state, available="True"):
        conditions = [{"type": "Available", "status": available, "message": "no storage"}]
        self.api.put(new("Config", "cluster", spec={"managementState": state}, status={"conditions": conditions}))


@pytest.mark.parametrize("more", [{}, {"rollout": {}}], ids=["at once", "with revisions"])
def test_a_build_for_a_removed_registry_is_refused(more):
    world = OpenShift()
    world.registry("Removed")
    message = refusal(MemoryStack(world).preflight, {"efa": {"driver": BUILD, **more}})
    assert "RegistryRemoved" in message and '"managementState":"Managed"' in message
    assert MemoryStack(world).preflight({"efa": {"driver": BUILD | {"image": "example.com/efa"}, **more}})[1].plans


@pytest.mark.parametrize(
    ("registry", "cause"), [(["Removed"], "RegistryRemoved"), (["Managed", "False"], "RegistryUnavailable")]
)
def test_a_live_stack_is_not_refused_and_a_node_without_the_driver_has_the_cause(registry, cause):
    world = OpenShift()
    stack = MemoryStack(world)
    stack.up({"efa": {"driver": BUILD}})
    world.registry(*registry)
    assert stack.up({"efa": {"driver": BUILD}}).written == []

    efa = catalog.definition("efa")
    assert efa.observe(Reader(world.api), efa.settings(driver=BUILD), Look()).problems[0].cause == cause
    world.api.forbidden = {"configs"}
    assert efa.observe(Reader(world.api), efa.settings(driver=BUILD), Look()).problems[0].cause == "KmmNotRunning"


def test_a_build_on_a_cluster_without_the_registrys_capability_is_refused():
    world = OpenShift()
    del world.api.kinds["imageregistry.operator.openshift.io/v1"]
    world.api.kinds["config.openshift.io/v1"] = {"ClusterVersion": False, "Infrastructure": False}
    capabilities = {"knownCapabilities": ["Build", "ImageRegistry"], "enabledCapabilities": ["Build"]}
    world.api.put(new("ClusterVersion", "version", status={"capabilities": capabilities}))
    assert "capability ImageRegistry is off" in refusal(MemoryStack(world).preflight, {"efa": {"driver": BUILD}})
