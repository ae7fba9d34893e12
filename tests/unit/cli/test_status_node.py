"""`efa-stack status --node`, and the logs that `status` quotes."""

import json

import pytest

from efa_stack.cli import overview
from efa_stack.cli.installed import Diagnosed
from efa_stack.cli.overview import Overview
from efa_stack.cli.status import logs as status_logs
from efa_stack.cli.status import node as status_node
from efa_stack.cluster.changes import Changes
from efa_stack.cluster.reader import Reader
from efa_stack.cluster.transport import Unavailable
from efa_stack.core import errors, nodes, report
from efa_stack.core.causes import Shared
from efa_stack.core.nodes import Taint
from efa_stack.core.report import Link, Log, Problem, Report, Severity, Status
from efa_stack.efa import labels
from efa_stack.efa.driver import work
from tests.unit.cli.incident import MODPROBE, WithLogs, crashing, run
from tests.unit.efa.live import HOST
from tests.unit.efa.rollout.stacks import ONE, OrderedStack, driver, rolling
from tests.unit.efa.rollout.world import SlowWorld
from tests.unit.efa.worlds import node
from tests.unit.gpu.live import Gpu

WITHOUT_EFA = {labels.PRESENT: None, labels.COUNT: None, labels.DEVICE: None}


def connect(monkeypatch, api):
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(api))
    return api


@pytest.fixture
def cluster(monkeypatch):
    live = WithLogs(node("a"), node("b"))
    live.up()
    return connect(monkeypatch, live)


def of_node(name, *flags):
    shown = run("status", "--node", name, "--json", *flags)
    return shown.exit_code, json.loads(shown.stdout)["components"]


def chain(components):
    return {entry["link"]: entry for entry in components["efa"]["chain"]}


def test_a_working_node_has_every_link_and_its_holders(cluster):
    cluster.run_job("a")
    cluster.run_job("b", name="other")
    code, components = of_node("a")
    assert (code, [entry["state"] for entry in chain(components).values()]) == (0, ["good"] * len(Link))
    assert components["efa"]["podsHoldingDevices"] == ["ml/train on a"]
    text = run("status", "--node", "a").stdout
    words = ("p4d.24xlarge", "4 EFA devices (efa0)", "KMM has loaded 3.3.1", "plugin-a is ready", "offers 4 fms.io/efa")
    assert [word for word in words if word not in text] == [] and "ml/other" not in text
    assert cluster.log_reads == []


def plugin_crashes(cluster):
    cluster.get("Pod", "aws-efa-device-plugin-b")["status"] = crashing("plugin")


def unloaded(cluster, **fields):
    cluster.delete("NodeModulesConfig", "b")
    cluster.add_nodes(node("b", **fields))


@pytest.mark.parametrize(
    ("harm", "link", "cause"),
    [
        (lambda live: live.add_nodes(node("b", ready=False)), "node", "NodeNotReady"),
        (lambda live: live.add_nodes(node("b", more_labels={labels.SCAN: "old"})), "scan", "NotScanned"),
        (lambda live: live.delete("Module", "aws-efa"), "module", "ObjectMissing"),
        (lambda live: unloaded(live, kernel="odd"), "module", "NoKernelMapping"),
        (lambda live: unloaded(live), "module", "KmmNotRunning"),
        (lambda live: live.fail_modprobe("b"), "driver", "DriverLoadFailed"),
        (lambda live: live.delete("DaemonSet", "aws-efa-device-plugin"), "plugin", "ObjectMissing"),
        (plugin_crashes, "plugin", "CrashLoop"),
        (lambda live: live.add_nodes(node("b", allocatable={"fms.io/efa": "3"})), "advertised", "NotAdvertised"),
    ],
)
def test_the_chain_breaks_where_plain_status_says(cluster, harm, link, cause):
    harm(cluster)
    row = json.loads(run("status", "--json").stdout)["efa"]["nodeStates"][1]
    code, components = of_node("b")
    before = list(Link).index(link)
    states = ["good"] * before + ["broken"] + ["notReached"] * (len(Link) - before - 1)
    assert (code, [entry["state"] for entry in chain(components).values()]) == (1, states)
    assert (cause, row["detail"]) == (row["cause"], chain(components)[link]["detail"])
    assert chain(components)[link]["cause"] == components["efa"]["summary"] == cause


def test_a_missing_image_and_too_few_devices_have_links_of_their_own(cluster):
    cluster.get("Module", "aws-efa")["metadata"]["finalizers"] = ["kmm"]
    unloaded(cluster)
    assert chain(of_node("b")[1])["image"]["state"] == "broken"
    cluster.up(wait={"minDevicesPerNode": 4})
    cluster.add_nodes(node("b", 3))
    assert chain(of_node("b")[1])["attached"]["cause"] == "TooFewDevices"


def test_the_exit_code_is_the_nodes_own(cluster):
    cluster.up(wait={"minReadyPercent": 50})
    cluster.fail_modprobe("b")
    assert (run("status").exit_code, of_node("a")[0], of_node("b")[0]) == (0, 0, 1)
    cluster.up(wait={"minNodes": 3})
    assert (run("status").exit_code, of_node("a")[0]) == (1, 0)
    cluster.delete("NodeFeatureRule", "aws")
    assert (of_node("a")[0], of_node("a")[1]["efa"]["summary"]) == (1, "ObjectMissing")


def test_a_note_has_the_nodes_own_details_and_fails_it_only_if_strict(cluster):
    cluster.add_nodes(node("a", 2), node("b", 3))
    code, components = of_node("b")
    [note] = components["efa"]["problems"]
    assert (code, note["detail"], note["nodes"]) == (0, "p4d.24xlarge has 3 of 4 EFA interfaces", ["b"])
    assert of_node("b", "--strict")[0] == 1
    cluster.add_nodes(node("b"))
    assert (of_node("b", "--strict")[0], run("status", "--strict").exit_code) == (0, 1)


@pytest.mark.parametrize(
    ("more_labels", "words"),
    [
        ({}, "it is not selected: nodeSelector asks for team=ml"),
        (WITHOUT_EFA | {nodes.INSTANCE_TYPE: "m6i.xlarge"}, "it has no EFA device"),
        (WITHOUT_EFA | {labels.SCAN: None}, "whether it has EFA is not known"),
        (WITHOUT_EFA | {nodes.OPERATING_SYSTEM: "windows"}, "it does not run Linux"),
    ],
)
def test_a_node_that_is_left_out_says_why(monkeypatch, more_labels, words):
    live = connect(monkeypatch, WithLogs(node("a", more_labels={"team": "ml"})))
    live.up(nodeSelector={"team": "ml"})
    live.add_nodes(node("c", more_labels=more_labels))
    code, components = of_node("c")
    assert (code, components["efa"]["status"]) == (3, "NoDevices") and words in components["efa"]["summary"]


def test_the_nodes_own_driver_is_good_only_if_devices_are_offered(monkeypatch):
    live = connect(monkeypatch, WithLogs(node("a"), node("b")))
    live.up(driver=HOST, tolerations=[])
    live.delete("Pod", "aws-efa-device-plugin-b")
    live.add_nodes(node("b", allocatable={}, taints=(Taint("x", "NoSchedule"),)))
    assert chain(of_node("a")[1])["driver"]["state"] == "good"
    links = chain(of_node("b")[1])
    assert (links["driver"]["state"], links["plugin"]["cause"]) == ("notReached", "UntoleratedTaint")


@pytest.mark.parametrize("typed", ["ip-10-0-1-5", "IP-10-0-1-5.ec2.internl", "node/ip-10-0-1-5.ec2.internal"])
def test_an_unknown_node_gets_the_nearest_names(cluster, typed):
    cluster.add_nodes(node("ip-10-0-1-5.ec2.internal"))
    refused = run("status", "--node", typed)
    assert refused.exit_code == 2 and "The nearest names are ip-10-0-1-5.ec2.internal." in refused.stderr


@pytest.mark.parametrize("name", ["", "\udcff", "\x1b[2J"], ids=ascii)
def test_a_name_that_cannot_be_a_nodes_is_not_sent(cluster, name):
    cluster.lists.clear()
    refused = run("status", "--node", name)
    assert refused.exit_code == 2 and "has no node named" in refused.stderr and "\x1b" not in refused.stderr
    assert not name or not [query for query in cluster.lists if name in query.get("fieldSelector", "")]


def test_a_node_that_verify_has_proven_faulty_fails_though_its_chain_is_whole(cluster):
    faulty = cluster.get("Node", "b")
    faulty["metadata"]["annotations"] = {nodes.FAULT_MARK: "device 3 is dead"}
    faulty["spec"]["unschedulable"] = True
    shown = run("status", "--node", "b")
    assert (run("status").exit_code, of_node("a")[0], shown.exit_code) == (0, 0, 1)
    assert "The node fails for a cause outside its chain:\nCordonedByVerify" in shown.stdout


@pytest.mark.parametrize(
    ("verdict", "status", "codes"),
    [
        (Report(Status.READY, "KMM is running"), Status.READY, [0, 3]),
        (report.held("KMM is not ready", Problem(Shared.CRASH_LOOP, Severity.STUCK, "", "")), Status.PENDING, [1, 1]),
        (
            report.held("no GPU node", Problem(Shared.TOO_FEW_NODES, Severity.WAITING, "", "")),
            Status.NO_DEVICES,
            [0, 3],
        ),
    ],
)
def test_a_component_that_names_no_node_fails_all_of_them_or_none(cluster, verdict, status, codes):
    reader = Reader(cluster)
    whole = Overview([Diagnosed("other", "", verdict), *overview.read(reader, strict=False).components])
    shown = [status_node.narrowed(whole, each, reader) for each in (node("a"), node("c", more_labels=WITHOUT_EFA))]
    assert [each.exit_code for each in shown] == codes and shown[0].components[0].report.status is status


def test_a_list_keeps_the_entries_of_the_node_in_each_of_its_forms(cluster):
    own = ["a", "a: parked", "a 0000:f7:00.0 (2 VFs)", "ml/job on a"]
    verdict = Report(Status.READY, "", lists={"entries": [*own, "ab: parked", "ml/a on b"]})
    shown = status_node.narrowed(Overview([Diagnosed("other", "", verdict)]), node("a"), Reader(cluster))
    assert shown.components[0].report.lists == {"entries": own}


def test_with_no_component_or_no_settings_no_node_is_green(cluster):
    cluster.get("ConfigMap", "efa-stack-efa")["data"]["settings"] = "{oops"
    assert (of_node("a")[0], of_node("a")[1]["efa"]["summary"]) == (1, "RecordUnreadable")
    cluster.delete("ConfigMap", "efa-stack-efa")
    assert of_node("a") == (1, {})


def test_a_watch_ends_with_its_node_and_is_silent_about_the_others(cluster, monkeypatch):
    cluster.add_nodes(node("a", allocatable={}), node("b", allocatable={}))
    events = [lambda: cluster.fail_modprobe("a"), lambda: cluster.add_nodes(node("b"))]
    monkeypatch.setattr(Changes, "wait", lambda *_: events.pop(0)())
    watched = run("status", "--node", "b", "--watch", "--json")
    assert [json.loads(line)["status"] for line in watched.stdout.splitlines()] == ["Pending", "Ready"]
    assert watched.exit_code == 0


def test_a_watch_reads_a_log_again_only_for_another_problem(cluster):
    cluster.add_nodes(node("a", allocatable={}))
    cluster.fail_modprobe("b")
    quoter = status_logs.Quoter(Reader(cluster))
    first = quoter.quotes(overview.read(Reader(cluster), strict=False))
    cluster.add_nodes(node("a"))
    assert quoter.quotes(overview.read(Reader(cluster), strict=False)) == first
    assert cluster.log_reads == ["worker-b"]

    quoter.quotes(Overview([]))
    quoter.quotes(overview.read(Reader(cluster), strict=False))
    assert cluster.log_reads == ["worker-b"] * 2


def test_a_watch_gives_up_on_its_node(cluster):
    cluster.add_nodes(node("b", allocatable={"fms.io/efa": "6"}))
    watched = run("status", "--node", "b", "--watch")
    assert (watched.exit_code, watched.stderr) == (1, "error: not ready (TooManyAdvertised): waiting cannot help\n")


def test_with_revisions_it_has_the_pool_and_what_a_wave_has_done(monkeypatch):
    world = SlowWorld()
    stack = OrderedStack(world)
    pools = [{"name": "canary", "nodes": ["a-0"], "driver": driver("example.com/two")}]
    stack.finish(rolling(ONE, pools=pools))
    connect(monkeypatch, world.api)
    code, components = of_node("a-0")
    assert code == 0 and chain(components)["revision"]["detail"].startswith("pool canary, revision ")
    assert chain(components)["image"]["detail"].startswith("example.com/two:")
    assert chain(of_node("a-1")[1])["image"]["detail"].startswith(ONE)

    world.machines["a-0"].stuck = True
    stack.run(rolling(ONE))
    code, components = of_node("a-0")
    assert (code, chain(components)["revision"]["cause"]) == (1, "NodeParked")
    assert (components["efa"]["nodesOutOfService"], of_node("a-1")[0]) == (["a-0: parked"], 0)


def test_another_component_gives_its_verdict(monkeypatch):
    gpu = Gpu()
    gpu.up()
    connect(monkeypatch, gpu.world.api)
    code, components = of_node("busy")
    assert (code, components["gpu"]["status"]) == (0, "Ready") and components["gpu"]["facts"]["advertised"] > 0
    assert "gpu: Ready, the node works" in run("status", "--node", "busy").stdout


def test_one_log_is_read_for_a_cause_and_each_node_has_its_own(cluster):
    cluster.fail_modprobe("a")
    cluster.fail_modprobe("b")
    cluster.observe(detailed=True)
    assert cluster.log_reads == []
    assert f"    | {MODPROBE}\n" in run("status").stdout
    [problem] = of_node("b")[1]["efa"]["problems"]
    assert (cluster.log_reads, problem["log"]["lines"][1]) == (["worker-a", "worker-b"], MODPROBE)
    assert "--context memory" in problem["remedy"]


@pytest.mark.parametrize(
    ("log", "words"),
    [
        ("", "is empty."),
        (
            "\x1b]0;title\x07\refa: Ready via http://me:hunter2@proxy\n",
            r"| \x1b]0;title\x07 efa: Ready via http://[hidden]@",
        ),
        ("x" * 100_000, "has lines too long to read to its end"),
        (Unavailable(errors.Fault("context", "no route to host")), "was not read: no route to host."),
    ],
    ids=["empty", "hostile", "long", "unreachable"],
)
def test_an_odd_log_is_called_what_it_is(cluster, log, words):
    cluster.fail_modprobe("b")
    cluster.logs["worker-b"] = log
    shown = run("status")
    assert shown.exit_code == 1 and words in shown.stdout and len(shown.stdout) < 2000


def test_a_credential_that_the_size_limit_cuts_in_two_is_not_quoted(cluster):
    cluster.fail_modprobe("b")
    start = "loading\n".ljust(64 * 1024 - len("me:CANARY"))
    cluster.logs["worker-b"] = f"{start}me:CANARY@proxy\n"
    [problem] = of_node("b")[1]["efa"]["problems"]
    assert (problem["log"]["lines"], problem["log"]["cut"]) == (["loading"], True)


def test_a_log_that_may_not_be_read_is_said_to_be_so(cluster):
    cluster.fail_modprobe("b")
    cluster.forbidden = {"pods/log"}
    assert "was not read: this user may not get pods/log in namespace efa-system." in run("status").stdout


def test_the_reads_of_logs_are_bounded(cluster):
    def crash(number):
        problem = Problem(Shared.CRASH_LOOP, Severity.STUCK, "", "", log=Log("ns", f"pod-{number}", "main"))
        return Diagnosed(str(number), "", report.held("", problem))

    quotes = status_logs.read(Reader(cluster), Overview(list(map(crash, range(20)))))
    assert (len(cluster.log_reads), len(quotes)) == (status_logs.MAX_READS, 20)


def test_a_build_points_to_its_pod_unless_it_has_the_last_lines_itself():
    build = {"metadata": {"name": "b", "namespace": "ns"}, "status": {"phase": "Failed"}}
    assert work.Build.from_build(build).log == Log("ns", "b-build", "docker-build")
    assert work.Build.from_build(build | {"status": {"logSnippet": "make: Error 2"}}).log is None


@pytest.mark.parametrize("flags", [[], ["--json"], ["--node", "b"], ["--node", "b", "--json"]], ids=" ".join)
@pytest.mark.parametrize("padding", [0, 200], ids=["whole", "clipped"])
def test_a_credential_in_a_quoted_message_is_hidden_as_in_a_log(cluster, flags, padding):
    message = f"{'x ' * 65}http://me:CANARY{'4' * padding}CANARY@proxy {'y ' * 60}refused"
    for name in "ab":
        status = cluster.get("Pod", f"aws-efa-device-plugin-{name}")["status"] = crashing("plugin")
        status["containerStatuses"][0]["lastState"]["terminated"]["message"] = message
    shown = run("status", *flags).output
    assert "y refused" in shown and "CANARY" not in shown
