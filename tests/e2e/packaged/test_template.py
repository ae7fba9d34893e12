"""`pulumi new` from `template/`, with a wheel and nothing else of the checkout."""

import os
import shutil

import yaml

from tests.e2e.efa.clusters import ALL_OFFERED, SMALL
from tests.e2e.efa.fleets import labelled
from tests.e2e.support import ROOT, advertised, refused, status
from tests.e2e.test_examples import build_wheel


def test_a_new_project_runs_from_a_wheel_with_the_safe_choices(start_cluster, new_stack, tmp_path, pip_settings):
    template, wheel = shutil.copytree(ROOT / "template", tmp_path / "template"), build_wheel(tmp_path / "source")
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster, program=None)
    stack.drop_shortcuts()
    stack.timeout = 600
    environment = stack.project / ".venv"
    stack.env |= pip_settings | {"EFA_STACK_WHEEL_OR_URL": str(wheel)}

    stack.pulumi("new", str(template), "--yes", "--name", "fleet", "--config", "kubernetes:context=sandbox")
    assert list(environment.glob("lib/*/site-packages/efa_stack/program.py"))
    stack.env["PATH"] = os.pathsep.join([str(environment / "bin"), stack.env["PATH"]])
    assert "# `pulumi destroy` checks for no jobs" in stack.config_file.read_text()
    assert "template" not in yaml.safe_load((stack.project / "Pulumi.yaml").read_text())

    stack.pulumi("config", "set", "protect", "false")
    assert "Its key is efa-stack:protect" in stack.up().output
    assert advertised(cluster) == ALL_OFFERED
    assert stack.outputs()["efa"]["rollout"] == {"moved": 2, "remaining": 0}
    code, report = status(stack, "--stack", "dev")
    assert (code, report["efa"]["owner"]) == (0, "fleet/dev/efa")
    refused(cluster, stack.destroy, "protect")

    before = labelled(cluster, "revision")
    stack.pulumi("config", "set", "--path", "efa-stack:efa.devicePlugin.image", "example.com/ocp-efa-device-plugin:v2")
    stack.pulumi("config", "set", "--path", "efa-stack:efa.rollout.maxUnavailable", "2")
    stack.cli("rollout")
    after = labelled(cluster, "revision")
    assert after.keys() == before.keys() and set(after.values()).isdisjoint(before.values())

    stack.pulumi("stack", "init", "prod")
    refused(cluster, stack.up, "Pulumi.prod.yaml has no efa-stack:edition")
