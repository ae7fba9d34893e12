"""The guard against another cluster, the user's rights, and editions."""

import pytest

from efa_stack import EfaSettings, catalog
from efa_stack.core.secrets import Secrets
from efa_stack.preflight import run
from efa_stack.preflight.stack import Request
from tests.unit.preflight.stacks import PREBUILT, MemoryStack, refusal
from tests.unit.preflight.world import World

RECORD = ("ConfigMap", "efa-system", "efa-stack-efa")


def another_cluster():
    other = World()
    other.get("Namespace", "kube-system")["metadata"]["uid"] = "another"
    return other


def edition(world):
    return world.api.objects[RECORD]["data"]["edition"]


def test_another_cluster_is_refused_unless_it_is_pinned(stack):
    stack.world = another_cluster()
    assert "leads to another cluster: its id is another" in refusal(stack.up)
    assert stack.up(cluster_id="another", refresh=True).deleted == []


def test_a_pin_holds_on_a_first_run(world):
    assert "efa-stack:clusterId is another" in refusal(MemoryStack(world).up, cluster_id="another")


def test_a_new_cluster_name_does_not_hide_another_cluster(stack):
    stack.world, stack.cluster_urn = another_cluster(), "efa-stack:index:Cluster::east"
    assert "leads to another cluster than the one that efa was installed on" in refusal(stack.up)


def test_a_cluster_that_shows_no_id_is_refused(world):
    world.delete(("Namespace", "", "kube-system"))
    assert "shows no kube-system namespace" in refusal(MemoryStack(world).up)


def test_an_inventory_that_cannot_be_read_is_not_an_empty_one(stack):
    stack.state[stack.cluster_urn].outputs["inventory"] = "{}"
    assert "cannot be read" in refusal(stack.up)


def test_a_component_that_the_inventory_missed_is_found_by_its_record(world):
    stack = MemoryStack(world)
    stack.up()
    outputs = stack.state[stack.cluster_urn].outputs
    early = outputs["inventory"]
    stack.up({"efa": {}, "gpu": {"driver": {"mode": "host"}}})
    stack.state[stack.cluster_urn].outputs["inventory"] = early
    assert [planned.request.key for planned in stack.preflight()[1].plans] == ["efa", "gpu"]


def test_missing_rights_are_refused(world):
    world.api.forbidden.add("daemonsets")
    assert "daemonsets.apps" in refusal(MemoryStack(world).up)


def test_a_new_stack_gets_the_newest_edition_and_a_live_one_keeps_its_own(world):
    stack = MemoryStack(world)
    stack.up()
    assert edition(world) == "3"
    stack.up(edition=1)
    stack.up()
    assert edition(world) == "1"
    world.delete(RECORD)
    stack.up()
    assert edition(world) == "1"


@pytest.mark.parametrize("lost", ["nothing", "state", "state and record"])
def test_a_released_stack_is_edition_1(world, lost):
    stack = MemoryStack(world)
    stack.up(edition=1)
    stack.as_released()
    if "record" in lost:
        world.delete(RECORD)
    (stack if lost == "nothing" else MemoryStack(world)).up()
    assert edition(world) == "1"


def test_an_edition_from_a_later_release_is_refused(world):
    MemoryStack(world).up()
    world.api.objects[RECORD]["data"]["edition"] = "4"
    assert "has edition 4, and this release knows 1 to 3" in refusal(MemoryStack(world).up)


def test_an_old_edition_is_told_what_it_lacks(world):
    stack, config = MemoryStack(world), {"efa": {"driver": PREBUILT}}
    assert "`pulumi config set efa-stack:edition 3`" in stack.up(config, edition=1).warnings
    assert "edition" not in stack.up(config, edition=3).warnings


def test_a_secret_that_the_record_needs_is_warned_of(world):
    here, _ = MemoryStack(world).preflight({})
    secrets = Secrets(frozenset(["net"]), exposed=("namespace",))
    [planned] = run.plan(here, [Request(catalog.definition("efa"), "efa", EfaSettings(namespace="net"), secrets)])
    assert "namespace cannot be kept secret" in planned.warnings[0]


def test_an_edition_that_may_take_the_plugin_from_a_job_needs_approval(world):
    stack, config = MemoryStack(world), {"efa": {"driver": PREBUILT}}
    stack.up(config, edition=1)
    world.run_job("a-0")
    stack.preflight(config, edition=2)
    del world.get("NodeModulesConfig", "a-0")["status"]["modules"][0]["bootId"]
    assert "may take the EFA plugin off 1 node (a-0)" in refusal(stack.preflight, config, edition=2)


def test_a_change_beside_an_object_that_was_deleted_by_hand_asks_for_a_refresh(stack):
    changed = {"efa": {"driver": PREBUILT, "devicePlugin": {"image": "example.com/plugin:2"}}}
    stack.world.delete(("DaemonSet", "efa-system", "aws-efa-device-plugin"))

    def warnings():
        return str(stack.preflight(changed)[1].plans[0].warnings)

    assert "has lost DaemonSet efa-system/aws-efa-device-plugin. Only `pulumi up --refresh`" in warnings()
    stack.refresh()
    assert "has lost" not in warnings()
