"""What `efa-stack verify` prints around a test, which is played in memory."""

import json
import types

import pytest
import typer

from efa_stack.cli import common
from efa_stack.cli.traffic import trial as traffic_trial
from efa_stack.cli.verify import command as verify
from tests.unit.efa.test_blame import Fleet, lettered
from tests.unit.efa.test_traffic import node


@pytest.fixture
def report(monkeypatch, capsys):
    def run(settings, **flags):
        monkeypatch.setattr(common, "connect", lambda *_: types.SimpleNamespace(context="prod b", kubeconfig=None))
        monkeypatch.setattr(traffic_trial, "installed_settings", lambda _: settings)
        with pytest.raises(typer.Exit) as ended:
            verify.verify(as_json=True, **flags)
        return ended.value.exit_code, json.loads(capsys.readouterr().out)

    return run


@pytest.mark.parametrize(("nccl", "key"), [(False, "pairs"), (True, "allReduce")])
def test_json_says_that_efa_is_not_installed(report, nccl, key):
    code, document = report(None, nccl=nccl)
    assert (code, document["status"], document["problems"][0]["cause"]) == (1, "Failed", "NotInstalled")
    assert not document[key]


def test_a_remedys_command_is_aimed_at_the_cluster_that_was_tested(report, monkeypatch):
    verdict = Fleet([node("a", devices=0), *lettered("bc")]).test()
    monkeypatch.setattr(traffic_trial, "of_fleet", lambda *_, **__: verdict)
    assert report(object())[1]["problems"][0]["remedy"] == "`efa-stack status --context 'prod b'` says why."
