from dataclasses import replace

import pytest

from efa_stack.core import errors, manifests, rolling, settings
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod
from efa_stack.core.report import Severity
from efa_stack.core.workloads import Workload

NOW = 1000
FLEET = [Node(name) for name in "abcd"]
UNPULLABLE = {"ready": False, "reason": "ImagePullBackOff", "image": "example.com/typo"}


def daemon_set(allowance=1):
    pod = {"containers": [{"name": "plugin", "image": "example.com/plugin:2"}]}
    return manifests.daemon_set("plugin", "ns", selector={"a": "b"}, pod=pod, strategy=manifests.rolling(allowance))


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
