"""Changes to a live DPU stack, through the component's reads and guards together."""

import pytest

from efa_stack.core.report import Status
from tests.unit.dpu.live import VFS, Dpu
from tests.unit.preflight.stacks import refusal
from tests.unit.preflight.world import new

RENAMED = {"devicePlugin": {"resourceName": "ipu_vf"}}
CARDS = {"mode": "dpu", "daemon": {"image": "example.com/dpu-daemon"}}


@pytest.fixture
def dpu():
    live = Dpu()
    live.up()
    return live


def test_a_cluster_without_multus_is_refused():
    live = Dpu()
    del live.world.api.kinds["k8s.cni.cncf.io/v1"]
    assert "Multus: is not installed" in live.refusal()


def test_the_operator_is_refused_and_the_printed_command_leaves_the_cluster_to_it(dpu):
    dpu.world.write(new("DpuOperatorConfig", "theirs", "default"))
    message = dpu.refusal()
    assert "DpuOperatorConfig default/theirs" in message
    dpu.paste(message)
    dpu.up()
    assert dpu.world.api.all("DaemonSet") == []


@pytest.mark.parametrize(("change", "name"), [(RENAMED, "intel.com/ipu_vf"), (CARDS, "openshift.io/dpu")], ids=str)
def test_a_new_resource_name_is_refused_under_a_job(dpu, change, name):
    dpu.world.run_job("busy", VFS)
    message = dpu.refusal(**change)
    assert f"as {name} in place of {VFS}" in message and f"must change their requests to {name}" in message
    dpu.paste(message)
    dpu.up(**change)
    assert dpu.up(**change).written == []


def test_a_new_resource_name_that_the_node_has_from_elsewhere_is_refused_too(dpu):
    dpu.world.machines["busy"].offers = {"intel.com/ipu_vf": 2}
    dpu.world.reconcile()
    dpu.world.run_job("busy", VFS)
    assert "jobs/job-0 on busy" in dpu.refusal(**RENAMED)


def test_on_the_cards_it_is_the_daemon_that_is_guarded():
    live = Dpu()
    live.up(**CARDS)
    live.world.run_job("busy", "openshift.io/dpu")
    assert "takes the DPU daemon off 1 node (busy)" in live.refusal(**CARDS, nodeSelector={"pool": "b"})
    assert f"as {VFS} in place of openshift.io/dpu" in live.refusal()


@pytest.mark.parametrize("cure", [{"image": "example.com/plugin"}, {"image": "example.com/typo", "maxUnavailable": 2}])
def test_a_rename_that_stopped_is_guarded_when_it_goes_on(dpu, cure):
    stopped = RENAMED["devicePlugin"] | {"image": "example.com/typo"}
    dpu.up(devicePlugin=stopped)
    [behind] = dpu.world.working("sriov-device-plugin")
    dpu.world.run_job(behind, VFS)
    assert dpu.up(devicePlugin=stopped).written == []
    assert f"jobs/job-0 on {behind}" in dpu.refusal(devicePlugin=stopped | cure)


def test_a_job_from_before_a_rename_still_counts_and_holds_up_no_new_image(dpu):
    dpu.world.run_job("busy", VFS)
    dpu.up(**RENAMED, allowReload=True)
    assert dpu.up(devicePlugin=RENAMED["devicePlugin"] | {"image": "example.com/plugin"}).warnings == ""
    assert "jobs/job-0 on busy" in refusal(dpu.remove)


def test_a_first_plugin_is_refused_under_a_job_that_has_its_vfs_under_the_operators_name():
    live = Dpu()
    live.world.run_job("busy", VFS)
    assert live.preview().warnings == []
    message = live.refusal(**RENAMED)
    live.paste(message)
    live.world.run_job("busy", VFS)
    assert "jobs/job-1" in live.refusal(**RENAMED)


def test_a_first_plugin_is_refused_under_a_job_that_has_its_devices_from_a_daemon():
    live = Dpu()
    live.world.run_job("busy", "openshift.io/dpu")
    assert "in place of openshift.io/dpu" in live.refusal()


def test_someone_elses_config_is_refused_as_such_and_not_read_as_our_last():
    live = Dpu()
    config = '{"resourceList": [{"resourceName": "theirs", "selectors": {}}]}'
    live.world.write(new("ConfigMap", "sriovdp-config", "dpu-system", data={"config.json": config}))
    live.world.run_job("busy", "intel.com/theirs")
    assert "sriovdp-config: exists and is not ours" in live.refusal()


def test_a_job_with_another_plugins_devices_is_not_ours_to_guard(dpu):
    dpu.world.run_job("busy", "intel.com/intel_fec_acc100")
    assert "in place of" in dpu.up(**RENAMED).warnings


def test_selectors_that_drop_a_value_are_refused_under_a_job(dpu):
    dpu.world.run_job("busy", VFS)
    assert "dropping values of devicePlugin.devices" in dpu.refusal(devicePlugin={"devices": ["154c"]})
    assert dpu.up(devicePlugin={"devices": ["145c", "1889"]}).warnings == ""


def test_a_user_who_cannot_see_the_jobs_installs_and_upgrades_but_must_approve_a_disturbance():
    live = Dpu()
    live.world.api.forbidden_paths.add("/api/v1/pods")
    live.up()
    live.up(devicePlugin={"image": "example.com/plugin"})
    message = live.refusal(**RENAMED)
    assert "may not list the cluster's pods" in message
    live.paste(message)
    assert live.up(**RENAMED).written


def test_a_config_that_was_edited_beyond_reading_stops_no_run(dpu):
    dpu.world.get("ConfigMap", "sriovdp-config", "dpu-system")["data"]["config.json"] = '{"resourceList": [5]}'
    assert dpu.preview().warnings == []


@pytest.mark.parametrize("daemon", [{}, {"image": "mirror.example.com/origin-dpu-daemon:4.16"}], ids=str)
def test_a_daemon_that_lets_no_pod_attach_on_a_card_is_refused(daemon):
    assert "would end in CniServerAbsent" in Dpu().refusal(mode="dpu", daemon=daemon)


def test_a_mended_build_under_the_defaults_name_is_told_how_to_pass():
    assert "another name or tag" in Dpu().refusal(mode="dpu", daemon={"image": "example.com/origin-dpu-daemon:4.16"})


def test_an_earlier_edition_that_already_has_that_daemon_fails_only_a_strict_status():
    live = Dpu()
    live.up(mode="dpu", edition=2)
    assert live.up(mode="dpu").written == []
    assert (live.status().status, live.status(strict=True).status) == (Status.READY, Status.PENDING)
    assert "CniServerAbsent" in live.refusal(mode="dpu", edition=3)


def test_an_earlier_edition_cannot_change_to_that_daemon():
    live = Dpu()
    live.up(**CARDS, edition=2)
    assert "CniServerAbsent" in live.refusal(mode="dpu")
