"""Changes to a live NUMA stack, through the component's reads and guards together."""

import pytest
import yaml

from efa_stack.cluster.reader import Reader
from efa_stack.core.report import Status
from efa_stack.core.rights import Right
from efa_stack.numa import selinux
from tests.unit.live import deleted
from tests.unit.numa.live import Numa, group
from tests.unit.numa.worlds import CUSTOM
from tests.unit.preflight.stacks import refusal
from tests.unit.preflight.world import new

CRD = "CustomResourceDefinition noderesourcetopologies.topology.node.k8s.io"
A, B = group("a", pool="a"), group("b", pool="b")
POOL = {"poolName": "a", "config": A["config"]}
POLICY = {"nodeGroups": [POOL | CUSTOM], "allowReboot": "a"}
RESTRICTED = {"/etc/kubernetes/kubelet.conf": "topologyManagerPolicy: restricted"}
UPDATER = {"image": "example.com/nfd", "command": ["nfd-topology-updater"]}


@pytest.fixture
def numa():
    live = Numa()
    live.up(nodeGroups=[A])
    return live


@pytest.fixture
def pooled():
    live = Numa()
    live.world.become_open_shift()
    live.up(nodeGroups=[POOL])
    return live


def add_operator(world):
    world.write(new("NUMAResourcesOperator", "theirs"))


def add_exporter(world):
    world.add_daemon_set("rte", "other", {"image": "example.com/rte"}, {"name": "resource-topology"})


def add_updater(world, pool="a"):
    world.add_daemon_set("nfd", "other", UPDATER, nodeSelector={"pool": pool}, tolerations=[{"operator": "Exists"}])


@pytest.mark.parametrize("add", [add_operator, add_exporter, add_updater])
@pytest.mark.parametrize(("edition", "status"), [(1, Status.READY), (2, Status.PENDING)])
def test_another_publisher_on_our_nodes_refuses_a_run_and_shows_in_status(add, edition, status):
    live = Numa()
    live.up(edition=edition)
    add(live.world)
    assert "SecondPublisher" in live.causes()
    assert (live.status().status, live.status(strict=True).status) == (status, Status.PENDING)
    assert live.status().problems[0].detail in live.refusal()


def test_a_group_that_does_not_fit_the_cluster_is_refused(pooled):
    assert "there is no MachineConfigPool trianing" in pooled.refusal(nodeGroups=[{"poolName": "trianing"}])


def test_a_pause_needs_an_earlier_run():
    assert "no record of an earlier run" in Numa().refusal(paused=True)


def test_the_crd_goes_with_us_if_only_our_exporters_have_used_it(numa):
    numa.world.publish("departed", "resource-topology-exporter")
    assert CRD in deleted(numa.remove())


@pytest.mark.parametrize(
    ("add", "reason"),
    [
        (add_operator, "also published by theirs"),
        (add_exporter, "also published by other/rte"),
        (lambda world: add_updater(world, "b"), "also published by other/nfd"),
        (lambda world: world.publish("idle", "koordlet"), "written the topologies of idle"),
    ],
)
def test_the_crd_stays_for_another_publisher(numa, add, reason):
    add(numa.world)
    result = numa.remove()
    assert CRD not in deleted(result) | deleted(numa.remove())
    assert reason in result.warnings and "DaemonSet numaresourcesoperator-a" in deleted(result)


def test_a_destroy_spares_the_crd_if_the_last_run_saw_it_shared(numa):
    add_updater(numa.world, "b")
    numa.up(nodeGroups=[A])
    assert CRD not in deleted(numa.stack.destroy())


def test_the_certificate_of_our_service_does_not_make_a_destroy_spare_the_namespace(pooled):
    owners = [{"kind": "Service", "uid": pooled.world.api.all("Service")[0]["metadata"]["uid"]}]
    pooled.world.write(new("Secret", "rte-metrics-service-cert", "numa-system", metadata={"ownerReferences": owners}))
    pooled.up(nodeGroups=[POOL])
    assert "Namespace numa-system" in deleted(pooled.stack.destroy())


def test_a_reboot_needs_its_pool_named(pooled):
    message = pooled.refusal(**POLICY | {"allowReboot": "b"})
    assert "MachineConfigPool a: this change drains and reboots its 1 node" in message
    pooled.paste(message)
    assert "reboots the 1 node of pool a" in pooled.up(**POLICY).warnings


def test_a_pool_that_stays_named_reboots_under_no_job_without_an_id(pooled):
    pooled.world.run_job("idle", "nvidia.com/gpu")
    pooled.up(**POLICY)
    pooled.world.run_job("busy", "vpc.amazonaws.com/efa")
    assert pooled.up(**POLICY).warnings == ""

    built_in = POLICY | {"nodeGroups": [POOL]}
    message = pooled.refusal(**built_in)
    assert "held by 1 pod: jobs/job-1 on busy" in message
    pooled.paste(message)
    assert "approves it under 1 pod" in pooled.up(**built_in).warnings
    assert "that of another change" in pooled.refusal(**POLICY)


@pytest.mark.parametrize("is_busy", [False, True])
def test_the_commands_that_approve_a_removal_keep_the_component_off(pooled, is_busy):
    pooled.up(**POLICY)
    if is_busy:
        pooled.world.run_job("busy", "nvidia.com/gpu")
    message = refusal(pooled.remove)
    assert message.count("numa.enabled false") == 1 + is_busy
    pooled.paste(message)
    assert "MachineConfig 51-numaresourcesoperator-a" in deleted(pooled.remove())


def test_a_policy_that_is_no_longer_needed_is_waited_out_and_then_deleted_with_no_approval(pooled):
    name = "51-numaresourcesoperator-a"
    pooled.up(**POLICY)
    pooled.world.render("a", {"/etc/selinux/rte.cil": "(block rte)"}, [name])
    assert deleted(pooled.up(nodeGroups=[POOL], allowReboot="a")) == set()
    assert (pooled.status().status, list(pooled.causes())) == (Status.PENDING, ["PoolUpdating"])

    pooled.world.render("a", {}, [name])
    assert (pooled.status().status, pooled.causes()) == (Status.READY, {})
    assert deleted(pooled.up(nodeGroups=[POOL])) == {f"MachineConfig {name}"}


@pytest.mark.parametrize("name", ["51-numaresourcesoperator-a", "99-theirs"])
def test_a_policy_that_someone_else_gives_is_not_waited_out(pooled, name):
    pooled.world.api.put(new("MachineConfig", name, spec={"config": {"storage": {"files": [{"path": selinux.FILE}]}}}))
    pooled.world.render("a", {selinux.FILE: "(block rte)"}, ["51-numaresourcesoperator-a", name])
    assert (pooled.status().status, pooled.causes()) == (Status.READY, {})


@pytest.mark.parametrize(("policy", "causes"), [("restricted", ["PolicyChanging"]), ("none", [])])
def test_a_run_while_the_pool_reboots_into_another_policy_says_to_run_again(pooled, policy, causes):
    pooled.world.render("a", {"/etc/kubernetes/kubelet.conf": "{}"})
    file = {"path": "/etc/kubernetes/kubelet.conf", "contents": {"source": f"data:,topologyManagerPolicy: {policy}"}}
    pooled.world.api.put(new("MachineConfig", "rendered-next", spec={"config": {"storage": {"files": [file]}}}))
    pooled.world.get("MachineConfigPool", "a")["spec"]["configuration"] = {"name": "rendered-next"}
    pooled.up(nodeGroups=[POOL])
    assert (published_policy(pooled), list(pooled.causes())) == ("none", causes)


def published_policy(live):
    config = live.world.get("ConfigMap", "numaresourcesoperator-a", "numa-system")["data"]["config.yaml"]
    return yaml.safe_load(config)["kubelet"]["topologyManagerPolicy"]


def test_a_pool_publishes_what_its_nodes_run_whichever_object_gave_them_that(pooled):
    pooled.world.render("a", RESTRICTED)
    assert list(pooled.causes()) == ["ConfigOutdated"]
    pooled.up(nodeGroups=[POOL])
    assert (published_policy(pooled), pooled.causes()) == ("restricted", {})


def test_an_earlier_edition_keeps_its_pods_and_is_told_that_they_publish_the_wrong_policy(pooled):
    pooled.up(nodeGroups=[POOL], edition=2)
    pooled.world.render("a", RESTRICTED)
    result = pooled.up(nodeGroups=[POOL])
    assert (result.written, published_policy(pooled), pooled.causes()) == ([], "none", {"WrongPolicy": ["busy"]})
    assert "publishes the policy that its nodes run" in result.warnings
    assert (pooled.status().status, pooled.status(strict=True).status) == (Status.READY, Status.PENDING)


def test_a_worker_group_that_would_publish_its_policy_for_a_custom_pool_is_refused():
    live = Numa(idle=Numa.machine("worker"))
    live.world.become_open_shift()
    live.world.get("MachineConfigPool", "worker")["spec"]["nodeSelector"] = {
        "matchLabels": {"kubernetes.io/os": "linux"}
    }
    live.world.render("a", RESTRICTED)
    worker = POOL | {"poolName": "worker"}
    message = live.refusal(nodeGroups=[worker])
    assert "would end in WrongPolicy on busy" in message and "add `{poolName: a}`" in message
    live.up(nodeGroups=[worker, POOL])
    assert (live.status().status, published_policy(live)) == (Status.READY, "restricted")


@pytest.mark.parametrize(("edition", "flag"), [(2, "--add-nrt-owner=false"), (3, "--add-nrt-owner=true")])
def test_a_topology_goes_with_its_node_from_edition_3(edition, flag):
    live = Numa()
    warnings = live.up(edition=edition).warnings
    assert flag in live.world.daemon_set(live.rolls)["spec"]["template"]["spec"]["containers"][0]["args"]
    assert ["deleted with the node" in warnings, "drop-ins" in warnings] == [edition == 2] * 2
    verbs = {verb for rule in live.world.get("ClusterRole", "rte")["rules"] for verb in rule["verbs"]}
    assert ("delete" in verbs) == (edition == 3)


def test_only_a_run_in_edition_3_needs_the_right_to_delete_topologies(monkeypatch):
    live = Numa()
    lacking = Right("topology.node.k8s.io", "noderesourcetopologies", "delete")
    monkeypatch.setattr(Reader, "denied", lambda _, rights: [right for right in rights if right == lacking])
    assert live.preview().objects
    assert live.up(edition=2).written
    assert "delete noderesourcetopologies" in live.refusal(edition=3)


def test_another_stacks_machine_config_is_neither_guarded_nor_deleted(pooled):
    pooled.up(**POLICY)
    config = pooled.world.get("MachineConfig", "51-numaresourcesoperator-a")
    config["metadata"]["annotations"]["efa-stack/owner"] = "other/stack/numa"
    assert "MachineConfig 51-numaresourcesoperator-a" not in deleted(pooled.remove())


def test_a_pause_holds_only_what_is_ours(numa):
    theirs = {"annotations": {"efa-stack/owner": "other/stack/numa"}}
    numa.world.write(new("ConfigMap", "numaresourcesoperator-b", "numa-system", metadata=theirs))
    assert "config-b" not in {step.key for step in numa.preview(paused=True).objects}


@pytest.mark.parametrize("name", ["b", "renamed"])
def test_a_typo_in_one_of_two_groups_is_refused_and_dropping_one_is_not(numa, name):
    numa.up(nodeGroups=[A, B])
    message = numa.refusal(nodeGroups=[A, group(name, pool="trianing")])
    assert f"selects no node for group {name}, where there was 1 (idle)" in message
    assert numa.up(nodeGroups=[A]).warnings == ""
    assert "selects no NUMA node" in numa.refusal(nodeGroups=[])


def test_a_group_at_zero_makes_no_other_change_need_approval(numa):
    spare = group("spare", pool="none")
    numa.up(nodeGroups=[A, B, spare])
    assert numa.up(nodeGroups=[A, spare]).warnings == ""


def test_a_hand_over_that_the_old_pod_cannot_vouch_for_is_refused(numa):
    message = numa.refusal(imageSpec="example.com/next")
    assert (
        "would end in HeldByDroppedGroup on busy" in message and "delete daemonset numaresourcesoperator-a" in message
    )
    numa.up()
    assert numa.status().status is Status.READY


def test_a_hand_over_to_an_exporter_that_does_not_change_is_left_to_the_wait(numa):
    numa.up(nodeGroups=[A, group()])
    numa.world.edit_image("numaresourcesoperator-a", "example.com/by-hand")
    assert numa.preview().warnings == []


def allowance(planned, pool):
    return planned.prepared.plan.manifest(f"exporter-{pool}")["spec"]["updateStrategy"]["rollingUpdate"][
        "maxUnavailable"
    ]


def test_a_roll_makes_room_for_the_nodes_that_a_dropped_group_still_holds(numa):
    numa.up(nodeGroups=[A, B])
    assert allowance(numa.preview(nodeGroups=[group("b")]), "b") == 1 + 1


def test_a_roll_makes_room_for_a_node_that_a_new_group_shares(numa):
    numa.up()
    assert allowance(numa.preview(nodeGroups=[A, group()], logLevel="Debug"), "all") == 1 + 1


def test_a_roll_makes_room_for_the_nodes_of_a_paused_pool_that_may_lack_the_policy(pooled):
    pooled.world.get("MachineConfigPool", "a")["spec"]["paused"] = True
    assert allowance(pooled.preview(**POLICY, logLevel="Debug"), "a") == 1 + 1


def test_a_roll_gets_past_a_node_that_two_groups_share(numa):
    numa.up(nodeGroups=[A, group()])
    numa.up(nodeGroups=[A, group()], logLevel="Debug")
    assert numa.status().status is Status.READY
