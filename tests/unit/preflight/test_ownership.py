import copy
import json

import pytest

from efa_stack.preflight import components, records
from tests.unit.preflight.stacks import MemoryStack, refusal
from tests.unit.preflight.world import World, new

GPU = {"driver": {"mode": "host"}}


def record(world, namespace="efa-system"):
    return world.get("ConfigMap", "efa-stack-efa", namespace)


def marks(world):
    return {obj["metadata"].get("annotations", {}).get("efa-stack/owner") for obj in world.api.objects.values()} - {
        None
    }


def test_a_second_stack_is_refused(world, stack):
    second = MemoryStack(world, "second", stack.backend)
    words = refusal(second.up, {"efa": {"name": "other", "namespace": "other"}})
    assert "already managed on this cluster by project/dev/efa" in words


def test_an_object_of_our_name_that_is_not_ours_is_refused(world):
    world.write(new("NodeFeatureRule", "aws", None, "nfd.k8s-sigs.io/v1alpha1", spec={"rules": []}))
    assert "NodeFeatureRule aws: exists and is not ours" in refusal(MemoryStack(world).up)


def test_a_config_map_of_the_records_name_that_is_not_ours_is_refused(world):
    world.write(new("Namespace", "efa-system"))
    world.write(new("ConfigMap", "efa-stack-efa", "efa-system"))
    assert "ConfigMap efa-system/efa-stack-efa: exists and is not ours" in refusal(MemoryStack(world).up)


@pytest.mark.parametrize(
    "key",
    [("Namespace", "efa-system"), ("ConfigMap", "efa-stack-efa", "efa-system"), ("NodeFeatureRule", "aws")],
    ids=lambda key: key[0],
)
def test_an_object_that_is_being_deleted_is_refused(world, stack, key):
    world.get(*key)["metadata"]["deletionTimestamp"] = "now"
    assert f"{key[1]}: is being deleted" in refusal(stack.up)


def test_the_settings_that_name_objects_cannot_change(stack):
    assert "efa.name: cannot change from aws to other" in refusal(stack.up, {"efa": {"name": "other"}})


def test_they_can_after_a_first_run_that_wrote_nothing(world):
    stack = MemoryStack(world)
    stack.up(stop_after=0)
    stack.up({"efa": {"namespace": "other"}})
    assert record(world, "other")


def test_a_renamed_stack_carries_on_through_an_interruption(world, stack):
    stack.name = "prod"
    stack.up(stop_after=3)
    assert stack.up().deleted == []
    assert marks(world) == {"project/prod/efa", "project/prod/cluster"}


def test_a_component_with_a_new_parent_and_name_carries_on(world, stack):
    stack.parent = "example:index:Platform$"
    stack.up(names={"efa": "network"}, stop_after=3)
    assert stack.up(names={"efa": "network"}).deleted == []
    assert marks(world) == {"project/dev/network", "project/dev/cluster"}


def test_a_cluster_with_a_new_name_is_refused(stack):
    stack.cluster_urn = "efa-stack:index:Cluster::east"
    assert "aliases=['urn:pulumi:dev::project::efa-stack:index:Cluster::cluster']" in refusal(stack.up, {})


def test_the_record_shows_a_new_cluster_name_where_the_outputs_cannot(world):
    MemoryStack(world).up()
    renamed = MemoryStack(world)
    renamed.cluster_urn = "efa-stack:index:Cluster::east"
    assert "was efa-stack:index:Cluster::cluster" in refusal(renamed.up)


def test_a_lost_state_is_taken_over_and_the_former_one_refused(world):
    former, latter = MemoryStack(world), MemoryStack(world)
    former.up()
    assert "takes efa over from another Pulumi state" in latter.up().warnings
    assert "belongs to another Pulumi state" in refusal(former.up)

    world.delete(("ConfigMap", "efa-system", "efa-stack-efa"))
    assert "was written by another Pulumi state" in refusal(former.up, refresh=True)
    assert former.up({}).deleted == []


def test_of_two_released_states_the_first_to_run_owns_the_cluster(world):
    first, second = MemoryStack(world), MemoryStack(world)
    for stack in (first, second):
        stack.up()
    for stack in (first, second):
        stack.as_released()
    first.up()
    assert "belongs to another Pulumi state" in refusal(second.up)
    assert second.up({}).deleted == []


def test_a_first_write_can_be_made_by_one_state_only(world):
    def first_writes(stack):
        [planned] = stack.preflight()[1].plans
        return [step.manifest["metadata"]["annotations"] for step in [*planned.namespaces, planned.objects[0]]]

    for ours, theirs in zip(first_writes(MemoryStack(world)), first_writes(MemoryStack(world)), strict=True):
        assert ours["pulumi.com/patchForce"] == "false"
        assert ours["pulumi.com/patchFieldManager"] != theirs["pulumi.com/patchFieldManager"]


def test_of_two_first_runs_in_two_namespaces_the_later_stops(world):
    slow, quick = MemoryStack(world, "slow"), MemoryStack(world)
    _, outcome = slow.preflight({"efa": {"name": "slow", "namespace": "slow"}})
    [planned] = outcome.plans
    quick.up()
    stray = planned.objects[0].manifest
    stray["metadata"]["annotations"]["efa-stack/owner"] = "project/slow/efa"
    world.write(stray, slow)

    [gate] = [gate for gate in planned.gates if gate.key == records.SOLE_OWNER]
    assert [problem.cause for problem in gate.probe().problems] == ["OtherOwner"]
    assert "stray record of project/slow/efa" in quick.up().warnings


def test_a_first_run_that_is_taken_over_meanwhile_is_not_ready(world):
    here, outcome = MemoryStack(world).preflight()
    MemoryStack(world).up()
    assert [problem.cause for problem in components.observe(here, outcome.plans[0]).problems] == ["OtherOwner"]


@pytest.mark.parametrize(
    "edit",
    [{"settings": "{oops"}, {"settings": '{"name": "other"}'}, {"edition": "99"}, {"replacing": "[]", "urn": "x"}],
)
def test_a_record_that_was_edited_is_written_again(world, edit):
    stack = MemoryStack(world)
    stack.up()
    written = dict(record(world)["data"])
    record(world)["data"] |= edit
    stack.up()
    assert record(world)["data"] == written
    assert stack.up().written == []


def test_a_record_that_was_deleted_or_unmarked_is_written_again(world, stack):
    record(world)["metadata"] |= {"annotations": {}, "labels": {}}
    stack.up()
    assert marks(world) == {"project/dev/efa", "project/dev/cluster"}
    world.delete(("ConfigMap", "efa-system", "efa-stack-efa"))
    stack.up()
    assert record(world)


def test_a_copy_of_a_record_is_ignored(world, stack):
    twin = copy.deepcopy(record(world))
    stack.destroy()
    world.write(twin | {"metadata": twin["metadata"] | {"namespace": "jobs"}})
    assert MemoryStack(world, "other").up().warnings == ""


def test_two_components_may_share_a_name_but_no_object(world):
    stack = MemoryStack(world)
    plans = stack.preflight({"efa": {}, "gpu": GPU}, names={"efa": "x", "gpu": "x"})[1].plans
    assert [planned.objects[0].manifest["metadata"]["name"] for planned in plans] == ["efa-stack-efa", "efa-stack-gpu"]

    rule = next(step.manifest["metadata"]["name"] for step in plans[1].objects if step.key == "rule")
    assert "is declared by both efa and gpu" in refusal(stack.preflight, {"efa": {"name": rule}, "gpu": GPU})


def test_settings_are_recorded_as_replacing_a_template_until_they_are_undone(world):
    stack = MemoryStack(world)
    stack.up()
    stack.up({"efa": {"imagePullSecrets": ["login"]}}, stop_after=2)
    assert list(json.loads(record(world)["data"]["replacing"])) == ["efa-system/aws-efa-device-plugin"]
    stack.up()
    assert record(world)["data"]["replacing"] == "{}"


def test_a_stack_that_got_no_further_than_its_record_is_refused(world):
    slow = MemoryStack(world, "slow")
    config = {"efa": {"name": "slow", "namespace": "slow"}}
    slow.up(config, stop_after=2)
    ours = world.api.objects.pop(("ConfigMap", "slow", "efa-stack-efa"))
    MemoryStack(world).up()
    world.write(ours, slow)
    assert "already managed on this cluster by project/dev/efa" in refusal(slow.up, config)


def test_an_edit_that_a_refresh_brings_into_a_released_state_misleads_no_guard(world):
    stack = MemoryStack(world)
    stack.up()
    stack.as_released()
    world.run_job("a-0")
    record(world)["data"]["settings"] = '{"name": "other"}'
    assert "its last settings are unknown" in refusal(stack.up, {}, refresh=True)
    assert "gives other names than its objects have" in refusal(stack.up, {"efa": {"name": "other"}})
    assert stack.up().deleted == []


def test_housekeeping_does_not_update_an_object_that_kubectl_has_added_to(world, stack):
    def plugin(config=None):
        [planned] = stack.preflight(config)[1].plans
        return next(step for step in planned.objects if step.key == "plugin")

    assert (plugin().kept_annotations, plugin().kept_fields) == (("efa-stack/state",), ())
    restarted = {"manager": "kubectl-rollout", "fieldsV1": {"f:spec": {}}}
    world.get("DaemonSet", "aws-efa-device-plugin", "efa-system")["metadata"]["managedFields"] = [restarted]
    assert "efa-stack/owner" in plugin().kept_annotations
    assert plugin().kept_fields == ("spec.updateStrategy",)
    assert "efa-stack/widened-allowance" in plugin().kept_annotations
    assert plugin({"efa": {"imagePullSecrets": ["login"]}}).kept_fields == ()


def test_taking_over_a_released_stack_says_so(world, stack):
    assert "takes efa over from another Pulumi state" in MemoryStack(world).up().warnings


def test_a_state_from_an_older_backup_can_take_its_component_back(world):
    stack = MemoryStack(world)
    stack.up()
    stack.as_released()
    backup = copy.deepcopy(stack.state)
    stack.up()
    stack.state = backup
    assert "annotate configmap efa-stack-efa efa-stack/state-`" in refusal(stack.up)
    del record(world)["metadata"]["annotations"]["efa-stack/state"]
    assert stack.up(refresh=True).deleted == []
    assert stack.up().written == []


@pytest.mark.parametrize("west_has", [{"efa": {}}, {"gpu": GPU}], ids=["a swap", "a move"])
def test_a_component_cannot_be_given_another_cluster(world, stack, west_has):
    west = MemoryStack(World(pools=["c"]))
    west.cluster_urn = "efa-stack:index:Cluster::west"
    west.up(west_has, names={"efa": "west-efa"})
    west.state |= stack.state
    assert "than the one that efa was installed on" in refusal(west.preflight, west_has | {"efa": {}})


def test_only_the_name_that_changed_is_named(stack):
    assert "kmmNamespace" not in refusal(stack.up, {"efa": {"namespace": "other"}})


def test_a_daemon_set_that_pulumi_skips_is_not_green(world, stack):
    here, outcome = stack.preflight({"efa": {"imagePullSecrets": ["login"]}})
    assert [problem.cause for problem in components.observe(here, outcome.plans[0]).problems] == ["NotApplied"]
