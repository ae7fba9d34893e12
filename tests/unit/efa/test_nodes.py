"""Which nodes count, how many devices they need, and what a run can tell of them before it writes."""

from dataclasses import replace

import pytest

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import nfd, nodes, report, settings
from efa_stack.core.report import Status
from efa_stack.efa import hardware, labels
from efa_stack.efa.settings import EfaSettings
from tests.unit.efa.live import HOST, Cluster, refusal
from tests.unit.efa.worlds import node

NO_EFA = {labels.PRESENT: None, labels.COUNT: None}
NEW = NO_EFA | {labels.SCAN: None}
UNREACHED = NEW | {nfd.KNOWN: None}
ALL = {"minDevicesPerNode": "all"}
ANY_ARCHITECTURE = {"image": "example.com/plugin:2"}


def typed(name, instance_type, attached=4, more_labels=None, **fields):
    return node(name, attached, {nodes.INSTANCE_TYPE: instance_type, **(more_labels or {})}, **fields)


def observed_with(*later, **given):
    cluster = Cluster(node("good"))
    cluster.up(driver=HOST, **given)
    cluster.add_nodes(*later)
    cluster.run_pods(cluster.plugin, [joined.name for joined in later if labels.PRESENT in joined.labels])
    return cluster


def causes(verdict):
    return {problem.cause: problem.nodes for problem in verdict.problems}


def test_every_type_of_awss_chart_is_known_by_both_its_names():
    plain = {name for name in hardware.MOST_INTERFACES if not name.startswith("ml.")}
    assert len(plain) == 303
    assert all(hardware.MOST_INTERFACES[f"ml.{name}"] == hardware.MOST_INTERFACES[name] for name in plain)


@pytest.mark.parametrize("instance_type", ["p5.48xlarge", "ml.p5.48xlarge", "p6e-gb200.36xlarge", "r8in.metal-96xl"])
def test_a_node_that_can_have_efa_and_that_nfd_cannot_reach_is_no_green(instance_type):
    verdict = observed_with(typed("tainted", instance_type, more_labels=UNREACHED)).observe()
    assert (verdict.status, verdict.summary) == (Status.PENDING, "1 of 2 EFA nodes ready")


def test_it_is_found_among_many_unreached_nodes_with_selectors_that_a_proxy_lets_through():
    small = [typed(f"small-{number}", "m5.large", more_labels=UNREACHED) for number in range(60)]
    cluster = observed_with(*small, typed("large", "x8i.96xlarge", more_labels=UNREACHED))
    assert [state.name for state in cluster.observe().nodes] == ["good", "large"]
    assert max(len(query.get("labelSelector", "")) for query in cluster.lists) < 6000


def test_a_general_purpose_node_without_efa_is_no_news():
    verdict = observed_with(*(typed(name, name, more_labels=NO_EFA) for name in ("m6i.32xlarge", "ml.p5.48xlarge")))
    assert causes(verdict.observe()) == {"NoEfaAttached": ("ml.p5.48xlarge",)}


def test_windows_nodes_are_left_out():
    windows = UNREACHED | {nodes.OPERATING_SYSTEM: "windows"}
    types = ("g5.8xlarge", "m6i.32xlarge", "m5.large")
    verdict = observed_with(*(typed(name, name, more_labels=windows) for name in types)).observe()
    assert (verdict.status, causes(verdict)) == (Status.READY, {"NotLinux": ("g5.8xlarge",)})


def test_a_missing_interface_fails_a_strict_verdict_or_one_that_wants_all():
    short = typed("short", "ml.p5.48xlarge", 31)
    lenient = observed_with(short).observe()
    assert (lenient.status, report.strictly(lenient).status) == (Status.READY, Status.PENDING)
    [problem] = observed_with(short, wait=ALL).observe().problems
    assert (problem.cause, problem.nodes) == ("TooFewDevices", ("short",))
    assert problem.detail.startswith("31 of 32")


def test_all_goes_by_the_best_node_of_a_type_whose_number_is_not_known():
    rack = [typed(name, "p6e-gb200.36xlarge", attached) for name, attached in (("whole", 4), ("short", 3))]
    assert causes(observed_with(*rack, wait=ALL).observe()) == {"TooFewDevices": ("short",), "NotChecked": ("whole",)}


@pytest.mark.parametrize("written", [0, "most", True, 1.5])
def test_the_fewest_devices_are_a_number_or_all(written):
    message = refusal(settings.parse, model=EfaSettings, data={"wait": {"minDevicesPerNode": written}}, where="efa")
    assert message == "efa.wait.minDevicesPerNode: must be `all` or a whole number from 1 up"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"wait": ALL, "devicePlugin": ANY_ARCHITECTURE}, "TooFewDevices on short"),
        ({"devicePlugin": {}}, "NoImageForArchitecture on arm"),
    ],
    ids=["devices", "architecture"],
)
def test_a_change_that_is_sure_to_fail_is_refused_unless_its_nodes_can_be_spared(change, cause):
    cluster = Cluster(node("good"), node("short", 3), node("arm", architecture="arm64"))
    cluster.up(driver=HOST, devicePlugin=ANY_ARCHITECTURE)
    assert f"would end in {cause}" in refusal(cluster.prepare, driver=HOST, **change)
    spared = change | {"wait": change.get("wait", {}) | {"minReadyPercent": 60}}
    cluster.up(driver=HOST, **spared)
    assert f"would end in {cause}" in refusal(cluster.prepare, driver=HOST, **change)


def test_a_stack_that_already_fails_can_still_be_changed():
    cluster = observed_with(node("arm", architecture="arm64"))
    assert cluster.prepare(driver=HOST, imagePullSecrets=["login"]).plan.objects


def test_a_first_run_says_what_it_found_and_warns_of_what_is_likely_to_fail():
    cluster = Cluster(
        *(typed(f"b200-{number}", "p6-b200.48xlarge", more_labels=NEW) for number in range(2)),
        typed("arm", "hpc7g.16xlarge", more_labels=NEW, architecture="arm64"),
        typed("auto", "p5.48xlarge", more_labels=NEW | {labels.EKS_COMPUTE_TYPE: "auto"}),
        typed("small", "m5.large", more_labels=NEW),
    )
    prepared = cluster.prepare()
    assert prepared.summary == (
        "Found 3 nodes that can have EFA (1 hpc7g.16xlarge, 2 p6-b200.48xlarge); NFD will tell which have it attached. "
        "Driver mode build uses AWS's driver 3.3.1 (installer 1.51.0), built in the cluster. "
        "The ibm device plugin will offer the devices as fms.io/efa. It stays off 1 EKS Auto Mode node."
    )
    architecture, other_devices = prepared.plan.warnings
    assert "attached to arm" in architecture and "b200-0, b200-1" in other_devices
    assert cluster.prepare(devicePlugin={"flavor": "aws"}).plan.warnings == ()
    assert cluster.prepare(nodeSelector={"pool": "typo"}).summary.startswith("Found no selected node")


def test_settings_without_their_secret_image_do_not_fail_its_nodes():
    cluster = Cluster(node("arm", architecture="arm64"))
    cluster.up(driver=HOST, devicePlugin=ANY_ARCHITECTURE)
    cluster.previous = EfaSettings(driver=HOST)
    assert (cluster.observe(partial=True).pending, cluster.observe().pending) == (False, True)


@pytest.mark.parametrize("label", ["system-os_release.ID", "pci-0200_1d0f.present"])
def test_nfd_is_waited_for_whichever_of_its_labels_are_on(label):
    known = node("known", more_labels=UNREACHED | {f"{nfd.PREFIX}{label}": "x"})
    by_a_rule = node("unreached", more_labels=UNREACHED | {f"{nfd.PREFIX}everywhere": "x"})
    cluster = Cluster(by_a_rule, known)
    [survey] = cluster.prepare(driver=HOST).gates
    assert causes(survey.probe()) == {"NotScanned": ("known",)}
    cluster.add_nodes(replace(known, labels={**known.labels, labels.SCAN: labels.RULE.scan}))
    assert not survey.probe().pending


def test_an_nfd_that_gives_no_label_of_its_own_shows_by_its_worker():
    cluster = Cluster(node(more_labels=UNREACHED))
    worker = cluster.add_daemon_set("nfd", {"containers": [{"image": "nfd", "command": ["nfd-worker"]}]})
    assert "installed but not running" in refusal(cluster.prepare, driver=HOST)
    worker["status"] = {"numberReady": 1}
    [survey] = cluster.prepare(driver=HOST).gates
    assert causes(survey.probe()) == {"NotScanned": ()}

    cluster.up(driver=HOST, pods_on=[])
    cluster.add_nodes(node(more_labels={nfd.KNOWN: None}))
    cluster.delete("DaemonSet", "nfd")
    assert not survey.probe().pending
    assert lookups.nfd_installation(Reader(cluster), "aws", "efa-system").knows_nodes
