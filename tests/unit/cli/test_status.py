import importlib.metadata
import json
import re
from dataclasses import replace

import pytest
from typer import testing

from efa_stack.cli import main
from efa_stack.cli.status import watching
from efa_stack.cluster.changes import Changes
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks
from tests.unit.efa.live import OWNER, Cluster
from tests.unit.efa.worlds import node

DELETED = {"deletionTimestamp": "2026-01-01T00:00:00Z"}


class Clock:
    """Each wait for a change takes no time, and lets the next event happen."""

    def __init__(self):
        self.now, self.events = 0, []

    def monotonic(self):
        return self.now

    def wait(self, seconds):
        self.now += seconds * 10
        if self.events:
            self.events.pop(0)()


@pytest.fixture
def clock(monkeypatch):
    monkeypatch.setattr(watching, "time", Clock())
    monkeypatch.setattr(Changes, "wait", watching.time.wait)
    return watching.time


@pytest.fixture
def cluster(monkeypatch):
    live = Cluster(node("a"), node("b"))
    live.up()
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(live))
    return live


def run(*flags):
    return testing.CliRunner().invoke(main.app, ["status", "--context", "memory", *flags], catch_exceptions=False)


def terminate_namespace(cluster, owner=OWNER):
    held = {"type": "NamespaceFinalizersRemaining", "status": "True", "message": "example.com/hold in 1 resource"}
    done = {"type": "NamespaceDeletionContentFailure", "status": "False", "message": "All content deleted"}
    metadata = DELETED | {"annotations": {marks.OWNER: owner} if owner else {}}
    cluster.add("Namespace", "efa-system", metadata, status={"phase": "Terminating", "conditions": [held, done]})


def test_the_version():
    printed = testing.CliRunner().invoke(main.app, ["--version"])
    assert (printed.exit_code, printed.stdout) == (0, f"efa-stack {importlib.metadata.version('efa-stack')}\n")


def test_each_node_has_its_driver_version_and_only_the_json_speaks_of_deletes(cluster):
    cluster.run_job("a")
    text, document = run().stdout, json.loads(run("--json").stdout)["efa"]
    assert re.search(r"\na .* 3\.3\.1 .* Ready", text) and "ml/train on a" in text
    assert "delete" not in text.lower()
    assert [state["driver"] for state in document["nodeStates"]] == ["3.3.1", "3.3.1"]
    assert document["nodesBlockingDelete"] == ["a: pods hold its devices"]


@pytest.mark.parametrize("broken", [node("b", ready=False), node("b", 3)], ids=["NotReady", "3 of 4"])
def test_strict_fails_where_the_plain_command_passes(cluster, broken):
    cluster.add_nodes(broken)
    assert (run().exit_code, run("--strict").exit_code) == (0, 1)
    assert json.loads(run("--strict", "--json").stdout)["efa"]["status"] == "Pending"


def test_text_from_the_cluster_stays_text(cluster):
    cluster.add_nodes(node("b", kernel="6.1\x1b[2J\nefa: Ready"))
    cluster.get("ConfigMap", "efa-stack-efa")["metadata"]["annotations"][marks.OWNER] = "\x1b]0;title\x07"
    text = run().stdout
    assert not re.search(r"[\x1b\x07]|^efa: Ready", text, re.MULTILINE)
    assert r"6.1\x1b[2J" in text


def test_during_a_destroy_it_says_so_and_what_holds_it(cluster):
    cluster.run_job("a")
    cluster.delete("DaemonSet", "aws-efa-device-plugin")
    cluster.delete("NodeModulesConfig", "b")
    cluster.get("Module", "aws-efa")["metadata"] |= DELETED
    shown = run()
    assert shown.exit_code == 1 and "efa: Pending, a delete is under way" in shown.stdout
    assert "waits for a: pods hold its devices" in shown.stdout and "Nodes blocking delete" in shown.stdout
    assert "pulumi up" not in shown.stdout
    assert [problem["cause"] for problem in json.loads(run("--json").stdout)["efa"]["problems"]] == ["ModuleDeleting"]


def test_a_terminating_namespace_is_named_before_and_after_the_record_has_gone(cluster):
    terminate_namespace(cluster, owner=None)
    assert json.loads(run("--json").stdout)["efa"]["problems"][0]["cause"] == "Deleting"

    cluster.delete("ConfigMap", "efa-stack-efa")
    assert "No component is installed" in run().stdout
    terminate_namespace(cluster)
    shown, as_json = run("--watch"), run("--json")
    assert shown.exit_code == 1 and "pulumi up" not in shown.stdout and "All content" not in shown.stdout
    assert all(words in shown.stdout for words in ("A delete is under way", "example.com/hold", "plugin-a on a"))
    assert (json.loads(as_json.stdout), "Namespace efa-system is being deleted" in as_json.stderr) == ({}, True)

    cluster.forbidden = {"namespaces"}
    assert "No component is installed" in run().stdout


def test_a_watch_ends_when_the_nodes_are_ready(cluster, clock):
    cluster.add_nodes(node("b", allocatable={}))
    clock.events = [lambda: None, lambda: cluster.add_nodes(node("b"))]
    watched = run("--watch", "--json")
    assert [json.loads(line)["efa"]["status"] for line in watched.stdout.splitlines()] == ["Pending", "Ready"]
    assert (watched.exit_code, watched.stderr) == (0, "")


def too_many(cluster):
    cluster.add_nodes(node("b", allocatable={"fms.io/efa": "6"}))


def none_yet(cluster):
    cluster.add_nodes(replace(node("b"), allocatable={}))


def no_plugin(cluster):
    cluster.delete("DaemonSet", "aws-efa-device-plugin")


@pytest.mark.parametrize(
    ("harm", "flags", "ending", "seconds"),
    [
        (too_many, ["--watch"], "(TooManyAdvertised): waiting cannot help", 0),
        (no_plugin, ["--watch"], "(ObjectMissing): stuck for 120 s", 120),
        (none_yet, ["--timeout", "300"], "(NotAdvertised): gave up after 300 s", 300),
    ],
)
def test_a_watch_gives_up_and_says_why(cluster, clock, harm, flags, ending, seconds):
    harm(cluster)
    watched = run(*flags)
    assert (watched.exit_code, watched.stderr, clock.now) == (1, f"error: not ready {ending}\n", seconds)
