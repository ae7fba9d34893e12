"""Changes to a live stack, through the component's reads and guards together."""

import re
from dataclasses import replace

import pytest

from efa_stack.core import nodes, rolling
from efa_stack.core.nodes import Taint
from efa_stack.core.report import Severity
from efa_stack.efa import labels
from tests.unit.efa.live import HOST, Cluster, refusal
from tests.unit.efa.worlds import node

AWS = {"flavor": "aws"}
IMAGE = {"image": "example.com/plugin:2"}
BUSY = node("busy", more_labels={nodes.ZONE: "a", "pool": "efa"}, taints=(Taint("gpu", "NoSchedule"),))
IDLE = node("idle", more_labels={nodes.ZONE: "b"})
PAGES = {"pool": "efa", "hugePages": 8, "allowReboot": "efa"}


@pytest.fixture
def cluster():
    """A stack in mode host, with a job on one of its two nodes."""
    live = Cluster(BUSY, IDLE)
    live.up(driver=HOST)
    live.run_job("busy")
    return live


def printed_id(message):
    [change] = re.findall(r"`pulumi config set --path efa-stack:efa.driver.allowReload (reload-\w+)`", message)
    return change


def approving(message):
    return HOST | {"allowReload": printed_id(message)}


def test_switching_off_in_mode_host_is_refused_under_a_job_until_approved(cluster):
    message = refusal(cluster.switch_off)
    assert "takes the EFA plugin off 2 nodes" in message and "ml/train on busy" in message
    [warning] = cluster.switch_off(driver=approving(message))
    assert "approves it under 1 pod" in warning


def test_a_busy_node_that_is_between_two_plugin_pods_is_guarded_too(cluster):
    cluster.delete("Pod", "aws-efa-device-plugin-busy")
    assert "ml/train on busy" in refusal(cluster.switch_off)


def test_a_change_to_mode_host_is_refused_while_our_driver_is_loaded():
    cluster = Cluster(IDLE)
    cluster.up()
    assert "only a reboot loads the node's own" in refusal(cluster.prepare, driver=HOST | {"allowReload": True})


def test_switching_off_is_guarded_by_whichever_objects_are_left():
    cluster = Cluster(BUSY, IDLE)
    cluster.up()
    cluster.run_job("busy")
    cluster.delete("NodeFeatureRule", "aws")
    cluster.delete("DaemonSet", "aws-efa-device-plugin")
    assert "unloads the EFA driver on 2 nodes" in refusal(cluster.switch_off)
    cluster.delete("Module", "aws-efa")
    assert cluster.switch_off() == []


def test_switching_off_does_not_answer_for_the_objects_of_another_stack():
    cluster = Cluster(BUSY)
    cluster.add_pool()
    cluster.up(tuning=PAGES)
    cluster.run_job("busy")
    for live in cluster.objects.values():
        live["metadata"]["annotations"] = {"efa-stack/owner": "other/stack/efa"}
    assert cluster.switch_off() == []


@pytest.mark.parametrize("settings", [{"nodeSelector": {nodes.ZONE: "b"}}, {"tolerations": []}], ids=str)
def test_a_change_that_takes_the_plugin_off_a_busy_node_is_refused(cluster, settings):
    assert "takes the EFA plugin off 1 node (busy)" in refusal(cluster.prepare, driver=HOST, **settings)


def test_fewer_architectures_take_the_plugin_off_a_node():
    cluster = Cluster(node("arm", architecture="arm64"), IDLE)
    cluster.up(driver=HOST, devicePlugin=IMAGE)
    cluster.run_job("arm")
    narrowed = {"devicePlugin": IMAGE | {"architectures": ["amd64"]}, "wait": {"minReadyPercent": 50}}
    assert "takes the EFA plugin off 1 node (arm)" in refusal(cluster.prepare, driver=HOST, **narrowed)


def test_a_new_image_takes_the_plugin_off_a_node_that_was_tainted_after_its_pod_came():
    cluster = Cluster(replace(BUSY, taints=()), IDLE)
    cluster.up(driver=HOST, tolerations=[])
    cluster.run_job("busy")
    cluster.add_nodes(BUSY)
    assert cluster.prepare(driver=HOST, tolerations=[]).plan.warnings == ()
    assert "off 1 node (busy)" in refusal(cluster.prepare, driver=HOST, tolerations=[], devicePlugin=IMAGE)


@pytest.mark.parametrize(("manager", "refused"), [("kubectl-edit", True), ("efa-stack", False)])
def test_undoing_a_toleration_that_was_added_by_hand_is_guarded_and_a_webhooks_is_no_change(manager, refused):
    cluster = Cluster(BUSY, IDLE)
    cluster.up(driver=HOST, tolerations=[])
    cluster.run_job("busy")
    cluster.plugin["spec"]["template"]["spec"]["tolerations"] = [{"operator": "Exists"}]
    fields = {"f:spec": {"f:template": {"f:spec": {"f:tolerations": {}}}}}
    cluster.plugin["metadata"]["managedFields"] = [{"manager": manager, "fieldsV1": fields}]
    if refused:
        assert "off 1 node (busy)" in refusal(cluster.prepare, driver=HOST, tolerations=[])
    else:
        assert cluster.prepare(driver=HOST, tolerations=[]).plan.warnings == ()


def test_changes_that_leave_the_busy_node_its_plugin_go_ahead(cluster):
    assert cluster.up(driver=HOST, devicePlugin=IMAGE) == ()
    [warning] = cluster.up(driver=HOST, devicePlugin=IMAGE, nodeSelector={nodes.ZONE: "a"})
    assert warning == "This change takes the EFA plugin off 1 node (idle)."


def test_a_new_flavour_is_refused_under_a_job_and_its_approval_serves_once(cluster):
    message = refusal(cluster.prepare, driver=HOST, devicePlugin=AWS)
    assert "Workloads must change their requests to vpc.amazonaws.com/efa" in message
    cluster.up(driver=approving(message), devicePlugin=AWS)
    assert cluster.up(driver=approving(message), devicePlugin=AWS) == ()

    back = refusal(cluster.prepare, driver=approving(message))
    assert "The id in the config is that of another change" in back
    cluster.up(driver=approving(back))
    assert printed_id(refusal(cluster.prepare, driver=approving(message), devicePlugin=AWS)) != printed_id(message)


@pytest.mark.parametrize("cure", [IMAGE, {"maxUnavailable": 2}], ids=str)
def test_a_change_of_flavour_that_stopped_is_guarded_when_it_goes_on(cure):
    cluster = Cluster(BUSY, IDLE)
    cluster.up(driver=HOST)
    cluster.up(driver=HOST, devicePlugin=AWS, pods_on=["idle"])
    cluster.plugin["status"] = {"desiredNumberScheduled": 2, "updatedNumberScheduled": 1}
    cluster.run_job("busy")
    assert cluster.prepare(driver=HOST, devicePlugin=AWS).plan.warnings == ()
    assert "devices of 1 node (busy)" in refusal(cluster.prepare, driver=HOST, devicePlugin=AWS | cure)


def test_a_first_plugin_is_refused_under_a_job_that_holds_the_other_flavours_devices():
    cluster = Cluster(node("busy", more_labels={labels.PRESENT: None, labels.SCAN: None}))
    cluster.run_job("busy", "vpc.amazonaws.com/efa")
    assert cluster.prepare(driver=HOST, devicePlugin=AWS).plan.warnings == ()
    message = refusal(cluster.prepare, driver=HOST)
    assert "as fms.io/efa in place of vpc.amazonaws.com/efa" in message
    assert cluster.prepare(driver=approving(message)).plan.warnings
    cluster.run_job("busy", "vpc.amazonaws.com/efa", name="later")
    assert "ml/later" in refusal(cluster.prepare, driver=approving(message))


@pytest.mark.parametrize("driver", [HOST, {}], ids=["host", "build"])
def test_a_selection_that_goes_to_no_node_is_refused_with_no_job(driver):
    cluster = Cluster(BUSY, IDLE)
    cluster.up(driver=driver)
    typo = {"nodeSelector": {"pool": "trianing"}}
    message = refusal(cluster.prepare, driver=driver, **typo)
    assert "selects no EFA node, where there were 2" in message
    cluster.up(driver=driver | {"allowReload": printed_id(message)}, pods_on=[], **typo)
    assert cluster.prepare(driver=driver, **typo).plan.warnings == ()


def test_the_module_shows_the_last_selection_when_the_daemon_set_has_gone():
    cluster = Cluster(BUSY)
    cluster.up()
    cluster.delete("DaemonSet", "aws-efa-device-plugin")
    assert "where there was 1 (busy)" in refusal(cluster.prepare, nodeSelector={"pool": "trianing"})


def test_a_new_selector_for_a_pool_at_zero_needs_no_approval():
    cluster = Cluster(node("plain", more_labels={labels.PRESENT: None}))
    cluster.up(driver=HOST, pods_on=[])
    assert cluster.prepare(driver=HOST, nodeSelector={"pool": "training"}).plan.warnings == ()


@pytest.mark.parametrize(("live", "planned"), [({}, PAGES), (PAGES, PAGES | {"hugePages": 9}), (PAGES, {})], ids=str)
def test_every_change_of_the_tuning_needs_the_pool_to_be_named(live, planned):
    cluster = Cluster(BUSY)
    cluster.add_pool()
    cluster.up(driver=HOST, tuning=live)
    message = refusal(cluster.prepare, driver=HOST, tuning=planned | {"allowReboot": "worker"})
    assert "`pulumi config set --path efa-stack:efa.tuning.allowReboot efa`" in message
    [warning] = cluster.up(driver=HOST, tuning=planned | {"allowReboot": "worker,efa"})
    assert "reboots the 1 node of pool efa" in warning


@pytest.mark.parametrize("job", [{"resource": "nvidia.com/gpu"}, {"resource": "cpu", "resourceClaims": [{}]}], ids=str)
def test_a_pool_that_stays_named_reboots_under_no_job_with_any_device_without_an_id(job):
    cluster = Cluster(node("busy", more_labels={labels.PRESENT: None, "pool": "efa"}), IDLE)
    cluster.add_pool()
    cluster.run_job("idle", name="elsewhere")
    cluster.up(driver=HOST, tuning=PAGES)
    cluster.run_job("busy", **job)
    assert cluster.prepare(driver=HOST, tuning=PAGES).plan.warnings == ()

    more = PAGES | {"hugePages": 9}
    message = refusal(cluster.prepare, driver=HOST, tuning=more)
    assert "held by 1 pod: ml/train on busy" in message
    assert cluster.prepare(driver=approving(message), tuning=more).plan.warnings
    assert "ml/train" in refusal(cluster.prepare, driver=approving(message), tuning=PAGES | {"hugePages": 10})
    cluster.get("MachineConfigPool", "efa")["metadata"]["generation"] += 1
    assert "ml/train" in refusal(cluster.prepare, driver=approving(message), tuning=more)
    assert "ml/train" in refusal(cluster.switch_off, tuning={"allowReboot": "efa"})


def test_one_id_approves_the_driver_the_plugin_and_the_tuning_and_a_half_made_change_gets_a_new_one():
    cluster = Cluster(BUSY, IDLE)
    cluster.add_pool()
    cluster.up()
    cluster.run_job("busy")
    older = {"installerVersion": "1.50.0"}
    message = refusal(cluster.prepare, driver=older, devicePlugin=AWS, tuning=PAGES)
    assert all(part in message for part in ("EFA driver", "vpc.amazonaws.com/efa", "pool efa"))
    approved = {"driver": older | {"allowReload": printed_id(message)}, "devicePlugin": AWS, "tuning": PAGES}
    assert cluster.prepare(**approved).plan.warnings

    cluster.up(driver=older | {"allowReload": True})
    rest = refusal(cluster.prepare, **approved)
    assert "before a part was made" in rest and "EFA driver" not in rest
    assert cluster.up(**approved | {"driver": older | {"allowReload": printed_id(rest)}})


def test_a_run_that_changes_nothing_lists_no_pods_and_no_whole_nodes(cluster):
    cluster.lists.clear()
    cluster.prepare(driver=HOST)
    assert [query for query in cluster.lists if query.get("limit") != "1"] == []


def allowance(cluster, **plugin):
    return rolling.allowance_of(cluster.prepare(driver=HOST, devicePlugin=plugin).plan.manifest("plugin"))


def test_a_roll_makes_room_for_dead_nodes_and_later_runs_keep_that():
    cluster = Cluster(*(node(f"n{number}", ready=number > 1) for number in range(12)))
    cluster.up(driver=HOST)
    assert (allowance(cluster), allowance(cluster, **IMAGE)) == ("10%", 2 + 2)

    cluster.up(driver=HOST, devicePlugin=IMAGE, pods_on=[f"n{number}" for number in range(2, 12)])
    cluster.plugin["status"] = {"desiredNumberScheduled": 12, "updatedNumberScheduled": 10}
    cluster.add_nodes(node("n2", ready=False))
    assert (allowance(cluster, **IMAGE), allowance(cluster, **IMAGE, maxUnavailable=3)) == (4, 3)


def test_a_roll_that_has_stopped_ends_the_wait_though_its_nodes_could_be_spared():
    cluster = Cluster(BUSY, IDLE)
    cluster.up(driver=HOST)
    cluster.up(driver=HOST, devicePlugin=IMAGE, wait={"minReadyPercent": 50}, pods_on=["idle"])
    assert cluster.observe().outlook is Severity.WAITING
    waiting = {"name": "device-plugin", "state": {"waiting": {"reason": "ErrImagePull"}}}
    cluster.get("Pod", "aws-efa-device-plugin-idle")["status"] = {"containerStatuses": [waiting]}
    verdict = cluster.observe()
    assert (verdict.outlook, verdict.problems[0].cause) == (Severity.STUCK, "RollStopped")


def test_the_next_run_makes_room_for_a_node_that_died_during_a_roll():
    cluster = Cluster(BUSY, IDLE)
    cluster.up(driver=HOST)
    cluster.up(driver=HOST, devicePlugin=IMAGE, pods_on=[])
    cluster.plugin["status"] = {"desiredNumberScheduled": 2}
    cluster.add_nodes(replace(IDLE, ready=False))
    assert allowance(cluster, **IMAGE) == 1 + 1
