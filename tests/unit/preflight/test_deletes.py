import copy

import pytest

from efa_stack.preflight import run
from tests.unit.preflight.stacks import PREBUILT, MemoryStack, Resource, refusal
from tests.unit.preflight.world import World, new

OFF = {"efa": {"enabled": False}}
NAMESPACE = ("Namespace", "", "efa-system")
RECORD = ("ConfigMap", "efa-system", "efa-stack-efa")
PLUGIN = ("DaemonSet", "efa-system", "aws-efa-device-plugin")
RULE = ("NodeFeatureRule", "", "aws")
ACCOUNT = ("ServiceAccount", "efa-system", "efa-device-plugin")


def deleted(result):
    return {key for key, _ in result.deleted}


def annotations(world, key):
    return world.api.objects[key]["metadata"]["annotations"]


def make_anew(world, key):
    old = world.api.objects[key]
    world.delete(key)
    world.write(old | {"metadata": old["metadata"] | {"annotations": {}}})


@pytest.mark.parametrize("config", [OFF, {}], ids=["disabled", "removed"])
def test_switching_off_deletes_all_that_we_made(stack, config):
    assert deleted(stack.up(config)) == {NAMESPACE, RECORD, PLUGIN, RULE, ACCOUNT}


@pytest.mark.parametrize("config", [OFF, {}], ids=["disabled", "removed"])
def test_the_jobs_are_guarded_without_the_record(world, stack, config):
    world.run_job("a-0")
    world.delete(RECORD)
    assert "jobs/job-0 on a-0" in refusal(stack.up, config)


def test_a_component_whose_settings_are_lost_is_not_switched_off_blindly(world):
    stack = MemoryStack(world)
    stack.up()
    stack.as_released()
    world.delete(RECORD)
    assert "its last settings are unknown" in refusal(stack.up, OFF, refresh=True)


@pytest.mark.parametrize("refresh", [False, True])
def test_a_namespace_that_lost_its_mark_stays(world, stack, refresh):
    del annotations(world, NAMESPACE)["efa-stack/owner"]
    first = stack.up(refresh=refresh)
    assert "as it does not carry our mark: Namespace efa-system" in first.warnings
    assert deleted(first) | deleted(stack.up()) == set()
    assert NAMESPACE not in deleted(stack.destroy())


@pytest.mark.parametrize("kind", ["Secret", "Role", "PersistentVolumeClaim"])
def test_a_namespace_that_holds_something_of_others_stays(world, stack, kind):
    world.write(new(kind, "theirs", "efa-system"))
    result = stack.up(OFF)
    assert deleted(result) == {RECORD, PLUGIN, RULE, ACCOUNT}
    assert f"it holds {kind} theirs" in result.warnings


def test_what_the_cluster_puts_into_every_namespace_does_not_keep_one(world, stack):
    account = world.write(new("ServiceAccount", "default", "efa-system"))
    owners = [{"kind": "ServiceAccount", "uid": account["metadata"]["uid"]}]
    world.write(new("Secret", "default-dockercfg", "efa-system", metadata={"ownerReferences": owners}))
    world.write(new("Event", "started", "efa-system"))
    assert NAMESPACE in deleted(stack.up(OFF))


def test_a_namespace_whose_contents_may_not_be_listed_stays(world, stack):
    world.api.forbidden.add("secrets")
    result = stack.up(OFF)
    assert NAMESPACE not in deleted(result)
    assert "may not list its secrets" in result.warnings


def test_a_destroy_spares_the_namespace_while_the_last_run_saw_it_shared(world, stack):
    world.write(new("Secret", "login", "efa-system"))
    stack.up()
    assert NAMESPACE not in deleted(stack.destroy())

    stack.up()
    world.delete(("Secret", "efa-system", "login"))
    stack.up()
    assert NAMESPACE in deleted(stack.destroy())


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize("name", ["other", "dev"])
def test_another_stacks_objects_are_not_deleted_in_place_of_ours(world, stack, name, refresh):
    world.delete(NAMESPACE), world.delete(RULE)
    world.reconcile()
    MemoryStack(world, name, stack.backend if name == "other" else None).up()
    assert deleted(stack.up(OFF, refresh=refresh)) | deleted(stack.up(OFF)) == set()
    assert [resource for resource in stack.state.values() if resource.inputs] == []


def test_a_refresh_does_not_make_another_released_stacks_objects_ours(world):
    ours = MemoryStack(world)
    ours.up()
    ours.as_released()
    world.delete(NAMESPACE), world.delete(RULE)
    world.reconcile()
    other = MemoryStack(world, "other", ours.backend)
    other.up()
    other.as_released()
    assert deleted(ours.up(OFF, refresh=True)) == set()


def test_a_plugin_of_someone_elses_keeps_what_it_may_rely_on(world, stack):
    make_anew(world, PLUGIN)
    assert deleted(stack.up(OFF)) == {RECORD}


def test_an_object_of_ours_that_lost_its_mark_stops_a_removal(world, stack):
    del annotations(world, PLUGIN)["efa-stack/owner"]
    command = (
        "kubectl -n efa-system annotate --overwrite daemonset.apps aws-efa-device-plugin efa-stack/owner=project/dev"
    )
    assert command in refusal(stack.up, OFF)


def test_a_new_name_does_not_delete_a_strangers_object_of_the_old_one(world, stack):
    make_anew(world, ACCOUNT)
    words = refusal(stack.up, {"efa": {"devicePlugin": {"serviceAccount": "plugin"}}})
    assert "ServiceAccount efa-system/efa-device-plugin: would be deleted" in words
    assert "`pulumi state delete --force --target-dependents 'urn:pulumi:dev::project::" in words


def test_an_object_that_the_state_holds_twice_is_not_deleted(world):
    stack = MemoryStack(world)
    stack.up()
    stack.as_released()
    twins = {f"example:index:Platform${urn}": resource for urn, resource in stack.state.items() if ":Efa" in urn}
    stack.state |= copy.deepcopy(twins)
    assert "DaemonSet efa-system/aws-efa-device-plugin: is in the state twice" in refusal(stack.up)


def test_a_namespace_can_be_left_twice(world, stack):
    world.write(new("Role", "theirs", "efa-system"))
    stack.up(OFF)
    stack.up(stop_after=2)
    assert deleted(stack.up(OFF)) == {RECORD}


def test_a_resource_that_a_failed_run_never_made_is_not_taken_for_one(world):
    stack = MemoryStack(world)
    stack.up(stop_after=2)
    world.write(new("ServiceAccount", "efa-device-plugin", "efa-system"))
    assert [left.ref.kind for left in stack.up(OFF).outcome.deletes.left] == ["Namespace"]


def test_protect_refuses_before_the_first_write(world):
    stack = MemoryStack(world)
    stack.up({"efa": {"driver": PREBUILT}})
    assert "switches off efa" in refusal(stack.up, OFF, protect=True)
    world.machines.clear()
    world.reconcile()
    assert "deletes Module efa-system/aws-efa" in refusal(stack.up, protect=True)


def test_only_a_run_that_drops_something_and_the_next_read_the_checkpoint(world):
    stack = MemoryStack(world)
    reads = []
    for config in [None, None, {"efa": {"devicePlugin": {"serviceAccount": "plugin"}}}, None, None, None]:
        before = stack.checkpoint_reads
        stack.up(config)
        reads.append(stack.checkpoint_reads > before)
    assert reads == [False, False, True, True, True, False]


def test_guards_read_no_list_from_the_servers_cache(world):
    stack = MemoryStack(world)
    stack.up({"efa": {"driver": PREBUILT}})
    world.api.cached_reads.clear()
    stack.preflight({"efa": {"driver": PREBUILT | {"installerVersion": "1.50.0"}}})
    # The kernels in the nodes' table only predict what the survey will find.
    assert [plural for plural, accept in world.api.cached_reads if "as=Table" not in accept] == []


def test_a_new_driver_is_guarded_while_the_rule_and_its_labels_are_missing(world):
    stack = MemoryStack(world)
    stack.up({"efa": {"driver": PREBUILT}})
    world.run_job("a-0")
    world.delete(RULE)
    world.reconcile()
    upgrade = {"efa": {"driver": PREBUILT | {"installerVersion": "1.50.0"}}}
    assert "jobs/job-0 on a-0" in refusal(stack.up, upgrade, refresh=True)
    assert stack.up({"efa": {"driver": PREBUILT}}, refresh=True).written == [(RULE, "new")]


def test_a_namespace_stays_if_an_api_does_not_answer(world, stack):
    world.api.kinds["metrics.k8s.io/v1beta1"] = None
    assert "does not answer" in stack.up(OFF).warnings


def test_an_object_is_not_deleted_with_an_old_resource_while_a_new_one_stands_for_it(world):
    stack = MemoryStack(world)
    stack.up()
    stack.as_released()
    stack.state = {urn.replace("efa-plugin-account", "efa-account"): entry for urn, entry in stack.state.items()}
    assert deleted(stack.up()) == set()


def test_a_programs_own_resource_under_our_component_is_not_ours_to_judge(world):
    stack = MemoryStack(world)
    stack.up()
    stack.as_released()
    theirs = world.write(new("Secret", "login", "efa-system"))
    stack.state["efa-stack:index:Efa$kubernetes:core/v1:Secret::efa-login"] = Resource(theirs, theirs)
    assert list(stack.preflight()[1].deletes.left) == []


@pytest.mark.parametrize("released", [False, True])
def test_another_clusters_resources_in_the_state_are_not_held_against_this_one(world, released):
    elsewhere = World(pools=["c"])
    east, west = MemoryStack(world), MemoryStack(elsewhere)
    west.cluster_urn = "efa-stack:index:Cluster::west"
    east.up()
    west.up(names={"efa": "west-efa"})
    for stack in (east, west) if released else ():
        stack.as_released()
    east.state |= west.state
    outcome = east.preflight({})[1]
    assert (len(outcome.deletes.deleted), outcome.deletes.left) == (5, [])


def test_the_inventory_keeps_what_a_run_was_to_delete(world):
    stack = MemoryStack(world)
    stack.up()
    here, outcome = stack.preflight(OFF)
    assert run.next_inventory(here, outcome.plans, {}).held >= here.last.held


def test_an_unmarked_object_that_is_disowned_stays_with_what_it_relies_on(world, stack):
    del annotations(world, PLUGIN)["efa-stack/owner"]
    assert "daemonset.apps aws-efa-device-plugin pulumi.com/patchFieldManager-`" in refusal(stack.up, OFF)
    del annotations(world, PLUGIN)["pulumi.com/patchFieldManager"]
    assert deleted(stack.up(OFF)) == {RECORD}


def test_a_destroy_spares_a_namespace_with_someone_elses_daemon_set(world, stack):
    template = {"metadata": {"labels": {}}, "spec": {"containers": [{"name": "agent", "image": "agent"}]}}
    spec = {"selector": {"matchLabels": {"app": "agent"}}, "template": template}
    world.write(new("DaemonSet", "agent", "efa-system", "apps/v1", spec=spec))
    stack.up()
    assert NAMESPACE not in deleted(stack.destroy())


def test_protect_lets_a_state_forget_what_it_has_lost_to_another(world):
    former = MemoryStack(world)
    former.up()
    lock = "efa-stack:index:Efa$efa-stack:index:DestroyLock::efa-destroy-lock"
    former.state[lock] = Resource({})
    MemoryStack(world).up()
    planned = former.preflight(OFF, protect=True)[1].deletes
    assert (planned.deleted, [held.urn for held in planned.unlocked.values()]) == ([], [lock])
