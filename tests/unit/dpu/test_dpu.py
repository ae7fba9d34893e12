"""Settings, plan, guards and diagnosis of the DPU component."""

import dataclasses
import json

import pytest

from efa_stack.core import errors, objects, record, settings
from efa_stack.core.manifests import CONFIG_HASH
from efa_stack.core.nodes import Node
from efa_stack.core.platform import Platform
from efa_stack.core.pods import Pod
from efa_stack.core.report import Severity, Status
from efa_stack.core.workloads import Workload
from efa_stack.dpu import diagnosis, guards, plan
from efa_stack.dpu.settings import KEY, DpuSettings
from efa_stack.dpu.state import Observation, Snapshot

NOW = 1000.0
KUBERNETES = Snapshot(Platform(frozenset({"v1"})))
MICROSHIFT = Snapshot(Platform(frozenset({"v1", objects.SCCS.api_version})))
OPENSHIFT = dataclasses.replace(MICROSHIFT, has_cluster_version=True)


def parse(**options):
    return settings.parse(DpuSettings, options, KEY)


def template(key, snapshot=KUBERNETES, **options):
    return plan.plan(parse(mode="host", **options), snapshot).manifest(key)["spec"]["template"]


def running(wanted, count=8, **pod):
    """Return what is seen of one node whose pods have started."""
    planned = {step.key: step.manifest for step in plan.plan(wanted, KUBERNETES).objects}

    def workload(daemon_set):
        name, annotations = daemon_set["metadata"]["name"], daemon_set["spec"]["template"]["metadata"]["annotations"]
        return Workload(
            "ns", name, daemon_set, {"a": Pod("ns", name, "a", annotations=annotations, **pod)}, read_at=NOW
        )

    node = Node("a", allocatable={wanted.resource: str(count)})
    return Observation(
        [node], workload(planned["daemon"]), workload(planned["plugin"]) if "plugin" in planned else None
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "efa-stack:dpu.mode: is required"),
        ({"mode": "Host"}, "efa-stack:dpu.mode: must be 'host' or 'dpu'"),
        ({"mode": "host", "cniRoot": "/opt/../etc"}, "efa-stack:dpu.cniRoot: must be an absolute path"),
        ({"mode": "host", "devicePlugin": {"devices": ["0x145c"]}}, "efa-stack:dpu.devicePlugin.devices[0]: must be"),
        ({"mode": "host", "devicePlugin": {"vendors": []}}, "efa-stack:dpu.devicePlugin.vendors: "),
    ],
)
def test_bad_settings_name_their_key(options, message):
    with pytest.raises(errors.Refusal) as refusal:
        parse(**options)
    assert str(refusal.value).startswith(message)


def test_switching_off_needs_no_mode():
    assert not parse(enabled=False).enabled


def test_the_record_loads_again():
    wanted = parse(mode="host", nodeSelector={"dpu": True}, devicePlugin={"vendors": [8086]})
    assert record.Content.of(wanted).load(DpuSettings) == wanted == parse(mode="host")


@pytest.mark.parametrize(
    ("mode", "keys"),
    [("host", {"plugin", "plugin-config", "plugin-account", "plugin-grant"}), ("dpu", {"attachment"})],
)
def test_each_mode_has_only_its_own_objects(mode, keys):
    planned = plan.plan(parse(mode=mode), OPENSHIFT)
    assert {step.key for step in planned.objects} == {"daemon", "daemon-account", "daemon-grant"} | keys
    assert planned.manifest("daemon")["spec"]["template"]["spec"]["containers"][0]["args"] == ["--mode", mode]


def test_plain_kubernetes_gets_no_grants():
    assert "RoleBinding" not in {step.manifest["kind"] for step in plan.plan(parse(mode="host"), KUBERNETES).objects}


@pytest.mark.parametrize(
    ("snapshot", "stated", "root"),
    [
        (OPENSHIFT, None, "/var/lib/cni"),
        (MICROSHIFT, None, "/opt/cni"),
        (KUBERNETES, None, "/opt/cni"),
        (MICROSHIFT, "/run/cni", "/run/cni"),
    ],
)
def test_the_cni_root_follows_the_platform(snapshot, stated, root):
    volumes = {
        volume["name"]: volume["hostPath"] for volume in template("daemon", snapshot, cniRoot=stated)["spec"]["volumes"]
    }
    assert (volumes["cni-dir"], volumes["cni-bin"]) == ({"path": root}, {"path": f"{root}/bin", "type": "Directory"})


def test_a_change_of_the_plugins_config_rolls_only_the_plugin():
    other = {"devicePlugin": {"devices": ["1889"]}}
    assert template("daemon", **other) == template("daemon")
    before, after = (template("plugin", **options)["metadata"]["annotations"] for options in ({}, other))
    assert before[CONFIG_HASH] != after[CONFIG_HASH]


def test_the_attachment_names_the_daemons_resource_and_cni():
    attachment = plan.plan(parse(mode="dpu"), KUBERNETES).manifest("attachment")
    assert attachment["metadata"]["annotations"] == {"k8s.v1.cni.cncf.io/resourceName": "openshift.io/dpu"}
    assert json.loads(attachment["spec"]["config"]) == {"cniVersion": "0.4.0", "name": "dpu-cni", "type": "dpu-cni"}


def test_plugin_settings_on_a_card_draw_a_warning():
    assert plan.plan(parse(mode="dpu"), KUBERNETES).warnings == ()
    assert "no effect" in plan.plan(parse(mode="dpu", devicePlugin={"logLevel": 1}), KUBERNETES).warnings[0]


def test_a_missing_multus_and_a_live_operator_are_refused_together():
    assert list(guards.faults(KUBERNETES)) == []
    faults = guards.faults(dataclasses.replace(KUBERNETES, has_multus=False, operators=["ns/config"]))
    assert [fault.where for fault in faults] == ["Multus", "DpuOperatorConfig ns/config"]


@pytest.mark.parametrize(
    ("mode", "count", "changes", "status", "causes"),
    [
        ("host", 8, {}, Status.READY, ["VendorPluginUnchecked"]),
        ("host", 0, {}, Status.PENDING, ["NoVirtualFunctions", "VendorPluginUnchecked"]),
        ("host", 8, {"nodes": []}, Status.NO_DEVICES, ["NoNodeSelected"]),
        ("dpu", 4, {}, Status.READY, []),
        ("dpu", 0, {}, Status.PENDING, ["VendorPluginAbsent"]),
        ("dpu", 4, {"lacks_attachment": True}, Status.PENDING, ["ObjectMissing"]),
        ("dpu", 4, {"operators": ["ns/config"]}, Status.PENDING, ["SecondDaemon"]),
        (
            "dpu",
            4,
            {"nodes": [], "daemon": Workload("ns", "d", None)},
            Status.PENDING,
            ["ObjectMissing", "NoNodeSelected"],
        ),
    ],
)
def test_the_verdict(mode, count, changes, status, causes):
    wanted = parse(mode=mode, daemon={"image": "example.com/dpu-daemon"})
    report = diagnosis.diagnose(wanted, dataclasses.replace(running(wanted, count), **changes))
    assert (report.status, [problem.cause for problem in report.problems]) == (status, causes)


def test_a_card_with_the_default_image_is_not_ready():
    report = diagnosis.diagnose(parse(mode="dpu"), running(parse(mode="dpu")))
    assert (report.status, report.outlook, report.problems[0].cause) == (
        Status.PENDING,
        Severity.FATAL,
        "CniServerAbsent",
    )


@pytest.mark.parametrize("mode", ["host", "dpu"])
@pytest.mark.parametrize(("seconds", "outlook"), [(300, Severity.STUCK), (600, Severity.WAITING)])
def test_a_pod_is_given_discovery_seconds_to_find_its_devices(mode, seconds, outlook):
    wanted = parse(mode=mode, daemon={"image": "example.com/dpu-daemon"}, wait={"discoverySeconds": seconds})
    assert diagnosis.diagnose(wanted, running(wanted, 0, ready_since=NOW - 200)).outlook is outlook


def test_a_daemon_that_never_starts_points_to_the_cni_root():
    wanted = parse(mode="host")
    report = diagnosis.diagnose(wanted, running(wanted, ready=False, reason="ContainerCreating"))
    assert report.pending
    assert "cniRoot" in report.problems[0].remedy
