"""`efa-stack import` on saved files."""

import json
import subprocess
import sys

import pytest
import yaml
from typer.testing import CliRunner

from efa_stack.cli.main import app

SPEC = {"awsEfaInstallerVer": "1.34.0", "nodeSelector": {"pool": "training"}, "imagePullSecrets": ["ghcr"]}
DRIVER = {"apiVersion": "efa.fms.io/v1alpha1", "kind": "EfaDriver", "metadata": {"name": "ocp"}, "spec": SPEC}
IGNORED = DRIVER | {"metadata": {"name": "spare"}, "spec": {}, "status": {"condition": "Ignored"}}
PLUGIN = {"kind": "DaemonSet", "metadata": {"name": "ocp-efa-device-plugin", "namespace": "operators"}}
CONFIG = {
    "name": "ocp",
    "namespace": "operators",
    "kmmNamespace": "openshift-kmm",
    "openShift": True,
    "nodeSelector": {"pool": "training"},
    "imagePullSecrets": ["ghcr"],
    "driver": {"mode": "build", "installerVersion": "1.34.0"},
    "devicePlugin": {
        "flavor": "ibm",
        "image": "ghcr.io/foundation-model-stack/ocp-efa-device-plugin:v0.0.1",
        "serviceAccount": "ocp-efa-operator-efa-device-plugin-sa",
    },
}


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(data, *flags):
    text = data if isinstance(data, str | bytes) else yaml.safe_dump_all(data)
    return CliRunner().invoke(app, ["import", "-", *flags], input=text, catch_exceptions=False)


def efa(result):
    assert result.exit_code == 0, result.stderr
    return yaml.safe_load(result.stdout)["config"]["efa-stack:efa"]


@pytest.mark.parametrize(
    "data",
    [
        yaml.safe_dump(DRIVER),
        yaml.safe_dump({"kind": "List", "items": [IGNORED, DRIVER]}),
        yaml.safe_dump_all([None, {"kind": "GdrdrvDriver", "metadata": {"name": "ocp"}}, DRIVER, DRIVER]),
        json.dumps({"kind": "EfaDriverList", "items": [DRIVER]}, indent="\t"),
        json.dumps([DRIVER]).encode("utf-8-sig"),
        yaml.safe_dump(DRIVER).replace("\n", "\r\n").encode("utf-16"),
    ],
    ids=["object", "list", "documents", "json", "array", "powershell"],
)
def test_every_form_gives_the_same_config(data):
    assert efa(run(data, "--operator-namespace", "operators")) == CONFIG


def test_absent_fields_get_the_operators_defaults_and_a_guess_is_announced():
    result = run([DRIVER | {"spec": None}])
    assert efa(result)["driver"] == {"mode": "build", "installerVersion": "1.26.1"}
    assert efa(result)["namespace"] == "ocp-efa-operator"
    assert "# warning: --operator-namespace" in result.stderr


def test_a_dump_with_the_operators_objects_gives_its_namespace_and_its_driver():
    mappings = [{"containerImage": f"registry:5000/kmm/ocp-efa-kmm:linux-{series}"} for series in ("5.14", "4.18")]
    spec = {"moduleLoader": {"container": {"kernelMappings": mappings}}}
    result = run([DRIVER, PLUGIN, {"kind": "Module", "metadata": {"name": "ocp-efa"}, "spec": spec}], "--keep-driver")
    assert "warning" not in result.stderr
    assert efa(result) == CONFIG | {
        "driver": {
            "mode": "prebuilt",
            "image": mappings[1]["containerImage"],
            "overrides": [{"series": "5.14", "image": mappings[0]["containerImage"]}],
            "futureKernels": False,
            "installerVersion": "1.34.0",
        }
    }


def test_what_up_will_ask_for_is_said_before_the_hand_over():
    result = run([DRIVER | {"spec": {"awsEfaInstallerVer": "1.27.0"}}, PLUGIN])
    assert "# warning: efa-stack:efa.driver.installerSha256: is required for 1.27.0" in result.stderr


@pytest.mark.parametrize(
    ("data", "flags", "message"),
    [
        ("", [], "standard input: has no EfaDriver"),
        ([DRIVER | {"kind": "efadriver"}], [], "has no EfaDriver (other kinds in it: 'efadriver')"),
        ("a: [1\nb: 2", [], "is not YAML or JSON (line 2"),
        (b"\xff\x00\x81", [], "is not YAML or JSON"),
        ([DRIVER | {"metadata": "ocp"}], [], "EfaDriver metadata.name: is required"),
        ([DRIVER | {"metadata": {"name": "a" * 50}}], [], "efa-stack:efa.name:"),
        ([DRIVER | {"spec": {"kmmNamespce": "a"}}], [], "Did you mean kmmNamespace?"),
        ([DRIVER | {"spec": {"awsEfaInstallerVer": "latest"}}], [], "spec.awsEfaInstallerVer: must be a version"),
        ([DRIVER, DRIVER | {"metadata": {"name": "b"}}], [], "has 2 different EfaDrivers (b, ocp)"),
        ([DRIVER], ["--name", "b"], "has no EfaDriver named b"),
        ([DRIVER], ["--operator-namespace", "a b"], "efa-stack:efa.namespace:"),
        ([DRIVER], ["--keep-driver"], "needs Module openshift-kmm/ocp-efa"),
        ([DRIVER], ["--script", "absent/hand-over.sh"], "cannot be written"),
    ],
)
def test_bad_input_is_refused_and_prints_no_config(data, flags, message):
    result = run(data, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_the_commands_keep_the_users_text_as_text(tmp_path):
    context = "it's $(a) `context`; with spaces"
    (tmp_path / "Pulumi.yaml").write_text("name: platform")
    kubectl = tmp_path / "kubectl"
    kubectl.write_text('#!/bin/sh\nprintf "%s\\n" "$@" >>calls\necho found')
    kubectl.chmod(0o755)
    result = run([DRIVER, PLUGIN], "--context", context, "--stack", "org/platform/prod", "--script", "go.sh")
    assert yaml.safe_load(result.stdout)["config"]["kubernetes:context"] == context

    subprocess.run(["/bin/sh", "go.sh"], env={"KUBECTL": str(kubectl)}, check=True, capture_output=True)
    calls = (tmp_path / "calls").read_text().splitlines()
    assert {calls[number + 1] for number, word in enumerate(calls) if word == "--context"} == {context}
    assert calls.count("efa-stack/owner=platform/prod/efa") == 6


def test_the_command_does_not_import_pulumi():
    program = "import sys, efa_stack.cli.main; sys.exit('pulumi' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", program]) == 0
