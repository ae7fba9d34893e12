"""What `efa-stack rollout` refuses before its first run, and how it runs Pulumi."""

import json
import os
import sys

import pytest
from typer.testing import CliRunner

from efa_stack.cli import stacks
from efa_stack.cli.installed import Diagnosed
from efa_stack.cli.main import app
from efa_stack.cli.rollout import loop as rollout_loop
from efa_stack.cli.rollout import pulumi_up
from efa_stack.cli.rollout import world as rollout_world
from efa_stack.core import errors
from efa_stack.core.report import Report, Status
from efa_stack.core.rollout.fleet import Fleet


class Cluster:
    """A reader of a cluster that the tests describe."""

    context = "prod"
    connection = kubeconfig = None

    def __init__(self):
        self.components, self.is_allowed, self.has_begun = [], True, False

    def denied(self, rights):
        return [] if self.is_allowed else list(rights)


@pytest.fixture
def cluster(monkeypatch):
    described = Cluster()

    def run(_loop):
        described.has_begun = True
        return 0

    monkeypatch.setattr("efa_stack.cli.common.connect_as", lambda *_: described)
    monkeypatch.setattr("efa_stack.cli.installed.diagnose", lambda _: described.components)
    monkeypatch.setattr(rollout_world.LiveWorld, "_watch_anew", lambda _: None)
    monkeypatch.setattr(rollout_world.LiveWorld, "take_over_cordons", lambda _: None)
    monkeypatch.setattr(rollout_loop.Loop, "run", run)
    return described


def rollout(*flags):
    return CliRunner().invoke(app, ["rollout", "--stack", "acme/dev", *flags])


def with_revisions(owner):
    return [Diagnosed("efa", owner, Report(Status.READY, "", fleet=Fleet([], 1)))]


@pytest.mark.parametrize(
    ("settings", "owner", "begins"),
    [
        ({}, None, False),
        ({"pools": []}, None, False),
        ({}, "efa-stack/dev2/efa", False),
        ({}, "efa-stack/dev/efa", True),
        ({"rollout": {}}, None, True),
        ({"pools": [{"name": "canary", "nodes": ["a"]}]}, None, True),
    ],
)
def test_it_begins_only_if_the_config_or_the_stacks_own_component_has_a_rollout(
    pulumi_stack, cluster, settings, owner, begins
):
    pulumi_stack({"efa-stack:efa": json.dumps(settings)})
    cluster.components = with_revisions(owner) if owner else []
    result = rollout()

    assert (result.exit_code, cluster.has_begun) == (0 if begins else 2, begins)
    assert ("stack dev: has neither `rollout` nor `pools`" in result.output) != begins


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--image", "example.com/a:1"], "Add --verify"),
        (["--verify", "--namespace", "No Name"], "--namespace: "),
        (["--timeout", "0"], "Invalid value"),
    ],
)
def test_a_wrong_option_is_refused(flags, words):
    result = rollout(*flags)
    assert (result.exit_code, words in result.output) == (2, True), result.output


def test_a_user_who_may_not_cordon_is_told_the_role(pulumi_stack, cluster):
    pulumi_stack({"efa-stack:efa": '{"rollout": {}}'})
    cluster.is_allowed = False
    result = rollout()
    assert (result.exit_code, cluster.has_begun) == (2, False)
    assert "efa-stack-efa-rollout" in result.output


@pytest.fixture
def pulumi_that(tmp_path, monkeypatch):
    (tmp_path / "Pulumi.yaml").write_text("name: fleet\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PULUMI_STACK", raising=False)

    def install(source):
        (tmp_path / "pulumi").write_text(f"#!{sys.executable} -Su\nimport os, signal, sys\n{source}")
        (tmp_path / "pulumi").chmod(0o755)

    return install


def test_the_selected_stack_is_settled_once_with_its_organization(pulumi_that):
    pulumi_that("""print('[{"name": "dev", "current": false}, {"name": "acme/prod", "current": true}]')""")
    identity = stacks.identify(None)
    assert (identity.reference, identity.prefix) == ("acme/prod", "fleet/prod")

    pulumi_that("print([])")
    with pytest.raises(errors.Refusal, match="no stack is selected"):
        stacks.identify(None)


def finish(run):
    while (exit_code := run.wait(0.05)) is None:
        pass
    return exit_code


def test_what_a_run_prints_is_shown_line_by_line_without_its_dots(pulumi_that):
    pulumi_that("print(*sys.argv[1:5]); os.write(2, b'\\n@ updating...\\n\\xff no newline'); sys.exit(3)")
    shown = []
    assert finish(pulumi_up.Up("dev", shown.append)) == 3
    assert shown == ["up --stack dev --yes", "\N{REPLACEMENT CHARACTER} no newline"]


def test_a_run_hears_our_cancel_and_not_the_terminals(pulumi_that):
    pulumi_that(
        "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]); print(os.getpgrp())\n"
        "sys.exit(signal.sigwait([signal.SIGINT]))"
    )
    shown = []
    run = pulumi_up.Up("dev", shown.append)
    while not shown:
        assert run.wait(0.05) is None
    run.cancel()
    assert finish(run) == 2
    assert shown != [str(os.getpgrp())]


def test_a_missing_pulumi_is_a_refusal(pulumi_that):
    with pytest.raises(errors.Refusal, match="`pulumi up`: cannot be started"):
        pulumi_up.Up("dev", print)
