"""What gpu, numa, dpu and fec all promise, through each one's reads, guards and diagnosis together."""

import importlib

import pytest

from efa_stack import catalog
from efa_stack.core import settings
from efa_stack.core.report import Severity, Status
from tests.unit.dpu.live import Dpu
from tests.unit.fec.live import Fec
from tests.unit.fec.worlds import policy
from tests.unit.gpu.live import Gpu
from tests.unit.live import TAINTED, deleted
from tests.unit.numa.live import Numa, group
from tests.unit.preflight.api import key_of
from tests.unit.preflight.stacks import refusal

HOST = {"driver": {"mode": "host"}, "containerToolkit": {"enabled": False}}


class GpuPluginAlone(Gpu):
    """With no driver of ours, the plugin's guards stand alone."""

    settings = HOST


every_component = pytest.mark.parametrize("kind", [Gpu, GpuPluginAlone, Numa, Dpu, Fec])
every_plugin = pytest.mark.parametrize("kind", [GpuPluginAlone, Dpu, Fec])
ROLLS = [
    (Gpu, "nvidia-device-plugin", "devicePlugin"),
    (Numa, "numaresourcesoperator-all", None),
    (Dpu, "sriov-device-plugin", "devicePlugin"),
    (Dpu, "dpu-daemon", "daemon"),
    (Fec, "sriov-device-plugin", "devicePlugin"),
    (Fec, "sriov-fec-daemonset", "daemon"),
]
every_roll = pytest.mark.parametrize(("kind", "daemon_set", "section"), ROLLS)


def installed(kind, **more):
    live = kind(**more)
    live.up()
    return live


def under_a_job(kind):
    live = installed(kind)
    live.world.run_job("busy", live.resource)
    return live


def image(section, name, **more):
    return {section: {"image": name, **more}} if section else {"imageSpec": name, **more}


def selecting(kind, **labels):
    return {"nodeGroups": [group(**labels)]} if kind is Numa else {"nodeSelector": labels}


@every_component
def test_an_install_is_ready_and_the_next_run_writes_nothing_and_lists_no_pods(kind):
    live = under_a_job(kind)
    assert (live.status().status, live.status().ready_nodes) == (Status.READY, 2)
    live.world.api.paths.clear()
    result = live.up()
    assert (result.written, result.warnings) == ([], "")
    assert "/api/v1/pods" not in live.world.api.paths


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        (Gpu, ["2 nodes (busy, idle)", "mode generic installs driver 595.91.07 for ubuntu 24.04", "nvidia.com/gpu"]),
        (GpuPluginAlone, ["mode host uses the nodes' own driver"]),
        (Numa, ["Group all has 2 nodes (busy, idle)", "resource-topology-exporter:v0.19.3."]),
        (Dpu, ["2 nodes (busy, idle)", "mode host", "intel.com/intel_sriov_netdevice"]),
        (Fec, ["No selected node is known to have a card", "sriov-fec-daemon:v2.12.0", "each card that it wins 2 VFs"]),
    ],
)
def test_a_first_preview_says_what_it_found_and_will_do(kind, words):
    planned = kind().preview()
    assert planned.is_first
    assert [word for word in words if word not in planned.prepared.summary] == []


@every_plugin
def test_deleting_the_key_under_a_job_is_refused_and_the_printed_commands_switch_it_off(kind):
    live = under_a_job(kind)
    message = refusal(live.remove)
    assert "plugin off 2 nodes" in message and "jobs/job-0 on busy" in message
    live.paste(message)
    assert f"DaemonSet {live.rolls}" in deleted(live.remove())


@every_plugin
@pytest.mark.parametrize("change", [{"nodeSelector": {"pool": "b"}}, {"tolerations": []}], ids=str)
def test_taking_the_plugin_off_a_busy_node_needs_an_id_that_serves_once(kind, change):
    live = under_a_job(kind)
    message = live.refusal(**change)
    assert "plugin off 1 node (busy)" in message
    live.paste(message)
    assert "approves it under 1 pod" in live.up(**change).warnings
    live.up()
    assert "that of another change" in live.refusal(**change)


@every_plugin
def test_a_new_image_takes_the_plugin_off_a_node_that_was_tainted_after_its_pod_came(kind):
    live = kind(busy=kind.machine("a"))
    live.up(tolerations=[])
    live.world.run_job("busy", live.resource)
    live.world.machines["busy"].taints = TAINTED
    live.world.reconcile()
    assert "plugin off 1 node (busy)" in live.refusal(tolerations=[], devicePlugin={"image": "example.com/next"})


@every_plugin
def test_taking_the_plugin_off_an_idle_node_goes_ahead(kind):
    assert "plugin off 1 node (idle)" in under_a_job(kind).up(nodeSelector={"pool": "a"}).warnings


@every_component
def test_a_selection_that_goes_to_no_node_is_refused_with_no_job(kind):
    live, typo = installed(kind), selecting(kind, pool="trianing")
    message = live.refusal(**typo)
    assert "where there were 2 (busy, idle)" in message
    live.paste(message)
    live.up(**typo)
    assert live.status().status is Status.NO_DEVICES
    assert "where there were" not in live.up(**selecting(kind, pool="still-none")).warnings


@every_component
def test_switching_off_copes_with_whichever_object_is_missing(kind):
    objects = [key for key, writer in installed(kind).world.writers.items() if writer and key[0] != "Namespace"]
    for missing in objects:
        live = installed(kind)
        live.world.delete(missing)
        live.world.reconcile()
        live.remove()
        assert live.world.api.all("DaemonSet") == [], missing


@every_plugin
def test_switching_off_does_not_answer_for_the_daemon_sets_of_another_stack(kind):
    live = under_a_job(kind)
    for daemon_set in live.world.api.all("DaemonSet"):
        daemon_set["metadata"]["annotations"]["efa-stack/owner"] = f"other/stack/{live.key}"
    assert [name for name in deleted(live.remove()) if name.startswith("DaemonSet")] == []


@every_component
def test_a_daemon_set_that_lost_its_mark_is_refused_with_the_command_that_mends_it(kind):
    live = installed(kind)
    del live.world.daemon_set(live.rolls)["metadata"]["annotations"]["efa-stack/owner"]
    assert f"annotate --overwrite daemonset.apps {live.rolls}" in live.refusal()


@every_roll
def test_a_typo_in_an_image_stops_at_one_node_and_is_named(kind, daemon_set, section):
    live = installed(kind, third=kind.machine("b"))
    live.up(**image(section, "example.com/typo"), wait={"minReadyPercent": 10})
    assert len(live.world.working(daemon_set)) == 2
    stopped = live.status().problems[0]
    assert (stopped.cause, live.status().outlook) == ("RollStopped", Severity.STUCK)
    assert stopped.remedy.endswith(f"raise {section}.maxUnavailable." if section else "raise maxUnavailable.")

    live.up(**image(section, "example.com/typo", maxUnavailable=2))
    assert len(live.world.working(daemon_set)) == 1
    live.up()
    assert live.status().status is Status.READY


@every_roll
def test_a_roll_gets_past_dead_and_windows_nodes_and_the_next_run_changes_nothing(kind, daemon_set, section):
    live = installed(kind, dead=kind.machine("b"), windows=kind.machine("b", os="windows"))
    live.world.machines["dead"].ready = False
    live.world.reconcile()
    live.up(**image(section, "example.com/next"))
    assert (live.status().status, live.status().ready_nodes) == (Status.READY, 2)
    assert live.up(**image(section, "example.com/next")).written == []


@every_roll
def test_the_next_run_makes_room_for_a_node_that_died_during_a_roll(kind, daemon_set, section):
    live = installed(kind, dead=kind.machine("b"))
    # The Node object does not show it yet.
    live.world.machines["dead"].ready = False
    live.world.pods(daemon_set)["dead"]["status"] = {}
    live.up(**image(section, "example.com/next"))
    assert "RollStopped" in live.causes()
    live.up(**image(section, "example.com/next"))
    assert live.status().status is Status.READY


@every_plugin
@pytest.mark.parametrize(
    "tolerations",
    [
        [{"key": "dedicated", "operator": "Exists"}],
        [{"operator": "Exists", "effect": "NoSchedule"}],
        [
            {"operator": "Exists", "effect": "NoSchedule"},
            {"operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 9},
        ],
    ],
    ids=["one key", "one effect", "for a while"],
)
def test_tolerations_that_let_a_later_taint_evict_our_pods_are_warned_of(kind, tolerations):
    assert "tolerations does not cover every taint" in installed(kind).up(tolerations=tolerations).warnings


@every_component
def test_a_dead_node_fails_only_a_strict_status(kind):
    live = installed(kind)
    live.world.machines["idle"].ready = False
    live.world.reconcile()
    assert (live.status().status, live.status(strict=True).status) == (Status.READY, Status.PENDING)


@every_component
def test_too_few_nodes_are_not_ready(kind):
    live = installed(kind)
    live.up(wait={"minNodes": 3})
    assert (live.status().status, live.status().problems[0].cause) == (Status.PENDING, "TooFewNodes")


@every_component
def test_an_image_that_was_edited_in_any_daemon_set_is_named(kind):
    for name in [daemon_set["metadata"]["name"] for daemon_set in installed(kind).world.api.all("DaemonSet")]:
        live = installed(kind)
        live.world.edit_image(name, "example.com/by-hand")
        assert (live.status().outlook, live.status().problems[0].cause) == (Severity.FATAL, "ImageEdited"), name


@every_component
@pytest.mark.parametrize("has_nodes", [True, False])
def test_the_delete_of_any_daemon_set_is_all_that_status_speaks_of(kind, has_nodes):
    for key in map(key_of, installed(kind).world.api.all("DaemonSet")):
        live = installed(kind)
        if not has_nodes:
            live.world.machines.clear()
            live.world.reconcile()
        live.world.api.objects[key]["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
        assert (live.status().deleting, list(live.causes())) == (True, ["Deleting"]), key


@every_component
def test_a_missing_daemon_set_is_not_taken_for_a_pool_at_zero(kind):
    live = installed(kind)
    live.world.machines.clear()
    live.world.delete(key_of(live.world.daemon_set(live.rolls)))
    live.world.reconcile()
    assert live.status().pending and "ObjectMissing" in live.causes()


@every_component
def test_a_windows_node_is_left_out(kind):
    live = installed(kind, windows=kind.machine("b", os="windows"))
    verdict = live.status(strict=True)
    assert (verdict.status, [state.name for state in verdict.nodes]) == (Status.READY, ["busy", "idle"])


VGPU = {"image": "example.com/vgpu-manager", "version": "580.1"}


@pytest.mark.parametrize(
    ("kind", "secret"),
    [
        (Gpu, {"driver": {"version": "610.57.04", "moduleParameters": {"nvidia": ["NVreg_Key=1"]}}}),
        (Gpu, {"vgpuManager": VGPU}),
        (Gpu, {"vgpuManager": VGPU | {"defaultWorkload": "vm-vgpu"}}),
        (Gpu, {"vgpuManager": VGPU | {"defaultWorkload": "vm-passthrough"}}),
        (Numa, {"imageSpec": "example.com/rte", "podExcludes": [{"namespace": "secret", "name": "*"}]}),
        (Dpu, {"mode": "dpu", "daemon": {"image": "example.com/dpu-daemon"}}),
        (Dpu, {"devicePlugin": {"devices": ["145c", "1889"], "image": "example.com/plugin"}}),
        (Fec, {"policies": [policy()], "vfioToken": "aaaaaaaa-aaaa-aaaa-aaaa-aaaaaaaaaaaa"}),
    ],
)
def test_status_says_the_same_when_the_record_leaves_secret_settings_out(kind, secret):
    live = kind()
    live.up(**secret)
    whole = live.status()
    live.hide_secrets(**secret)
    assert not whole.pending
    assert (live.status().problems, live.status().nodes) == (whole.problems, whole.nodes)


@pytest.mark.parametrize("key", catalog.KEYS)
def test_every_nested_settings_class_is_in_the_components_settings_module(key):
    module, pending = importlib.import_module(f"efa_stack.{key}.settings"), [catalog.settings_model(key)]
    for model in pending:
        assert getattr(module, model.__name__, None) is model
        pending += settings.sections(model).values()
