from dataclasses import replace

import pytest

from efa_stack.core import edits, errors, manifests, report, rolling, settings, workloads
from efa_stack.core.nodes import Node
from efa_stack.core.plan import Declared
from efa_stack.core.pods import Pod
from efa_stack.core.report import NodeState, Severity
from efa_stack.core.workloads import Workload
from tests.unit.preflight.stacks import MemoryStack
from tests.unit.preflight.world import World

NOW = 1000
FLEET = [Node(name) for name in "abcd"]
UNPULLABLE = {"ready": False, "reason": "ImagePullBackOff", "image": "example.com/typo"}


def daemon_set(allowance=1):
    pod = {"containers": [{"name": "plugin", "image": "example.com/plugin:2"}]}
    return manifests.daemon_set("plugin", "ns", selector={"a": "b"}, pod=pod, strategy=manifests.rolling(allowance))


def as_written(live):
    return edits.with_images_noted(Declared("plugin", daemon_set()), live).manifest


def rolled_to(allowance=1, **new_pods):
    """Return a workload whose other nodes still have the old pod."""
    live = daemon_set(allowance)
    current = live["spec"]["template"]["metadata"]["annotations"]
    pods = {node.name: Pod("ns", "old", node.name) for node in FLEET}
    pods |= {name: Pod("ns", "new", name, annotations=current, **state) for name, state in new_pods.items()}
    return Workload("ns", "plugin", live, pods, read_at=NOW)


def roll(workload, fleet=FLEET, **more):
    return workload.roll(fleet, image_key="the.image", allowance_key="the.allowance", **more)


@pytest.mark.parametrize(
    ("workload", "words"),
    [
        (rolled_to(a=UNPULLABLE), "a has ImagePullFailed: example.com/typo"),
        (rolled_to("26%", a=UNPULLABLE, b=UNPULLABLE), "stopped rolling at a, b"),
        (rolled_to(a={"ready": False, "ready_since": NOW - 121}), "a has PodStarting"),
        (replace(rolled_to(), pods={"d": Pod("ns", "old", "d")}, refusal="exceeded quota"), "a has PodRefused"),
    ],
)
def test_a_roll_that_has_stopped_is_named_with_its_cause(workload, words):
    [problem] = roll(workload)
    assert (problem.cause, problem.severity, problem.nodes[-1]) == ("RollStopped", Severity.STUCK, "d")
    assert words in problem.detail


@pytest.mark.parametrize(
    "workload",
    [rolled_to(a={}), rolled_to(a={"ready": False, "ready_since": NOW - 5}), rolled_to("26%", a=UNPULLABLE)],
    ids=["between two nodes", "starting", "room left"],
)
def test_a_roll_under_way_holds_the_verdict(workload):
    [problem] = roll(workload)
    assert (problem.cause, problem.severity, problem.nodes) == ("PodOutdated", Severity.WAITING, ("b", "c", "d"))


def test_a_dead_node_stops_a_roll_only_while_ready_nodes_wait():
    fleet = [Node("a", ready=False), *FLEET[1:]]
    [problem] = roll(rolled_to(), fleet)
    assert problem.cause == "RollStopped" and "`pulumi up`" in problem.remedy
    assert roll(rolled_to(b={}, c={}, d={}), fleet) == []
    assert [problem.severity for problem in roll(rolled_to(), fleet, rebooting=True)] == [Severity.WAITING]


class Plugin(settings.Section):
    most: rolling.Allowance


@pytest.mark.parametrize(("written", "value"), [(3, 3), ("3", 3), ("1%", "1%"), ("100%", "100%")])
def test_an_allowance_is_a_count_or_a_share(written, value):
    assert settings.parse(Plugin, {"most": written}, "plugin").most == value


@pytest.mark.parametrize("written", [0, "0%", "101%", -1, 0.1, True, "ten", "1.5%", [1]], ids=str)
def test_any_other_allowance_is_refused(written):
    with pytest.raises(errors.Refusal, match="from 1% to 100%"):
        settings.parse(Plugin, {"most": written}, "plugin")


def edit(*managers, image="example.com/other:1", container="plugin"):
    """Each manager is a name with the fields of the container that it owns."""
    live = daemon_set()
    containers = live["spec"]["template"]["spec"]["containers"]
    containers[:] = [entry for entry in containers if entry["name"] != container]
    containers.append({"name": container, "image": image})
    key = f'k:{{"name":"{container}"}}'
    live["metadata"]["managedFields"] = [
        {"manager": name, "fieldsV1": {"f:spec": {"f:template": {"f:spec": {"f:containers": {key: fields}}}}}}
        for name, fields in managers
    ]
    return live


def edited(*managers, **change):
    live = edit(*managers, **change)
    live["metadata"]["annotations"] = as_written(None)["metadata"]["annotations"] | {"efa-stack/owner": "p/s/efa"}
    return replace(rolled_to(a={}), daemon_set=live).problem(FLEET[0], image_key="the.image")


NAME, IMAGE = {"f:name": {}}, {"f:image": {}}


def test_an_image_that_was_edited_by_hand_is_named():
    problem = edited(("efa-stack", NAME), ("kubectl-set", IMAGE))
    assert (problem.cause, problem.severity) == ("ImageEdited", Severity.FATAL)
    assert problem.detail == "kubectl-set has changed the image of plugin in DaemonSet ns/plugin"


@pytest.mark.parametrize("ours", ["efa-stack", "pulumi-kubernetes-1a2b"])
def test_an_image_that_a_webhook_rewrote_is_no_edit(ours):
    assert edited((ours, NAME | IMAGE)) is None
    assert edited(("argocd", IMAGE), (ours, NAME | IMAGE)) is None


def test_what_no_run_would_undo_is_no_edit():
    assert edited(("efa-stack", NAME), ("kubectl-set", IMAGE), image="example.com/plugin:2") is None
    assert edited(("kubectl-edit", NAME | IMAGE), container="sidecar") is None


def test_a_run_notes_the_images_of_the_daemon_sets_that_it_makes():
    world = World()
    MemoryStack(world).up()
    [written] = world.api.all("DaemonSet")
    assert edits.IMAGES in written["metadata"]["annotations"]


def test_a_released_daemon_set_gets_its_images_noted_only_with_new_pods_or_to_clear_an_undone_edit():
    by_hand = [("efa-stack", NAME), ("kubectl-set", IMAGE)]
    older = daemon_set()
    older["spec"]["template"]["metadata"]["annotations"] = {}
    released = [daemon_set(), edit(*by_hand), edit(*by_hand, image="example.com/plugin:2"), older, as_written(None)]
    assert [as_written(live) == as_written(None) for live in released] == [False, False, True, True, True]


def test_a_daemon_set_that_is_being_deleted_is_all_that_a_verdict_speaks_of():
    workload = rolled_to()
    workload.daemon_set["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    states = [NodeState(node.name, workload.problem(node, image_key="")) for node in FLEET]
    verdict = report.judge(states, noun="node", wait=settings.Wait(), others=[workloads.missing("DaemonSet other")])
    assert (verdict.summary, [problem.cause for problem in verdict.problems]) == ("a delete is under way", ["Deleting"])
    assert "it waits for 4 pods: ns/old on a" in verdict.problems[0].detail
