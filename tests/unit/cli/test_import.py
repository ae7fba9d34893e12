"""`efa-stack import` on saved files."""

import json
import os
import subprocess
import sys

import pytest
import yaml
from typer.testing import CliRunner

from efa_stack.cli.main import app
from efa_stack.efa.migrate import dumps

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
MODULE = {"kind": "Module", "metadata": {"name": "ocp-efa"}}
CLEAR_SCREEN = "\x1b[2J"


def bomb(first, repeated):
    """Return 30 lines, each of which names the one before it nine times."""
    lines = [f"a{level + 1}: &a{level + 1} {repeated % ', '.join([f'*a{level}'] * 9)}" for level in range(30)]
    return "\n".join([f"a0: &a0 {first}", *lines, "items: *a30"])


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
    result = run([DRIVER, PLUGIN, MODULE | {"spec": spec}], "--keep-driver")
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
        (bomb("[x]", "[%s]"), [], "is larger than 8 MiB once its aliases are written out"),
        (bomb("{x: y}", "{<<: [%s]}"), [], "is larger than 8 MiB once its aliases are written out"),
        ("&a [*a]", [], "an alias in it holds itself"),
        ("[" * 3000, [], "is nested far deeper"),
        (
            [DRIVER, MODULE | {"spec": {"moduleLoader": {"container": {"kernelMappings": 5}}}}],
            ["--keep-driver"],
            "Module ocp-efa: spec.moduleLoader.container.kernelMappings: must be a list",
        ),
        ([DRIVER, PLUGIN | {"metadata": PLUGIN["metadata"] | {"namespace": [1]}}], [], "metadata.namespace: is a list"),
        ([DRIVER | {"spec": {CLEAR_SCREEN: 1}}], [], "spec.\\x1b[2J: is not a setting"),
        ([DRIVER], ["--name", CLEAR_SCREEN], "has no EfaDriver named \\x1b[2J"),
        ([DRIVER], ["--kubeconfig", "users:\n- name: a"], "--kubeconfig: is not the path of a file"),
    ],
    ids=lambda value: value[:60] if isinstance(value, str) else None,
)
def test_bad_input_is_refused_and_prints_no_config(data, flags, message):
    result = run(data, *flags)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_an_endless_file_is_refused():
    result = CliRunner().invoke(app, ["import", "/dev/zero"])
    assert (result.exit_code, "/dev/zero: is larger than 8 MiB" in result.stderr) == (2, True)


def test_standard_input_is_refused_when_it_is_too_large_or_closed():
    assert "standard input: is larger than 8 MiB" in run(b"#" * (dumps.MAX_BYTES + 1)).stderr
    program = "from efa_stack.cli.main import app; app(['import', '-'])"
    closed = subprocess.run(["sh", "-c", '"$0" -c "$1" <&-', sys.executable, program], capture_output=True, text=True)
    assert (closed.returncode, closed.stderr.splitlines()[0]) == (2, "error: standard input: is closed")


@pytest.mark.parametrize("value", ["012345678912", "0123", "089", "2.0", "1.10", "1e3", "0o17", "True", "2024-01-02"])
def test_a_label_value_keeps_its_text_and_is_quoted_for_pulumi(value):
    written = f"kind: EfaDriver\nmetadata: {{name: &name ocp}}\nspec: {{nodeSelector: {{a: {value}, {value}: *name}}}}"
    printed = run(written).stdout
    assert f" a: '{value}'\n" in printed and f" '{value}': ocp\n" in printed


def test_a_number_in_json_keeps_its_text():
    written = '{"kind": "EfaDriver", "metadata": {"name": "ocp"}, "spec": {"nodeSelector": {"a": 1.10, "b": 7}}}'
    assert efa(run(written))["nodeSelector"] == {"a": "1.10", "b": "7"}


@pytest.fixture
def hand_over(tmp_path):
    """Run go.sh with a kubectl that only notes its arguments. Return the run and those."""
    kubectl, calls = tmp_path / "kubectl", tmp_path / "calls"
    kubectl.write_text(f'#!/bin/sh\nprintf "%s\\n" "$@" >>{calls}\necho found')
    kubectl.chmod(0o755)

    def start():
        calls.write_text("")
        environment = os.environ | {"KUBECTL": str(kubectl)}
        done = subprocess.run(["/bin/sh", tmp_path / "go.sh"], env=environment, capture_output=True, text=True)
        return done, calls.read_text().splitlines()

    return start


def values_of(option, calls):
    return {calls[number + 1] for number, word in enumerate(calls) if word == option}


def test_the_commands_use_the_stacks_kubeconfig_or_stop(pulumi_stack, hand_over, tmp_path, monkeypatch):
    def stops_with(message):
        done, calls = hand_over()
        return (done.returncode, calls) == (1, []) and message in done.stderr and "hunter2" not in done.stderr

    run([DRIVER, PLUGIN], "--stack", "dev", "--script", "go.sh")
    pulumi_stack()
    assert values_of("--context", hand_over()[1]) == {"prod"}
    pulumi_stack({"kubernetes:kubeconfig": "hunter2"})
    assert stops_with("is not the path of a file")

    (tmp_path / "kube").touch()
    pulumi_stack({"kubernetes:kubeconfig": "kube"}, secret=["kubernetes:kubeconfig"])
    assert values_of("--kubeconfig", hand_over()[1]) == {"kube"}
    monkeypatch.chdir("bin")
    assert stops_with("Run this in the project's folder")
    monkeypatch.delenv("PULUMI_CONFIG_PASSPHRASE")
    assert stops_with("passphrase must be set")


@pytest.mark.parametrize("text", ["users:\n- user:\n    token: hunter2", '{"users": [{"user": {"token": "hunter2"}}]}'])
def test_a_kubeconfigs_text_is_a_private_file_while_the_commands_run(
    pulumi_stack, hand_over, tmp_path, monkeypatch, text
):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    with (tmp_path / "kubectl").open("a") as kubectl:
        kubectl.write('\ncp -p "$TMPDIR"/* seen')
    run([DRIVER, PLUGIN], "--stack", "dev", "--script", "go.sh")
    pulumi_stack({"kubernetes:kubeconfig": text}, secret=["kubernetes:kubeconfig"])

    done, calls = hand_over()
    assert (done.returncode, values_of("--context", calls)) == (0, {"prod"})
    assert [path.startswith(str(scratch)) for path in values_of("--kubeconfig", calls)] == [True]
    assert ((tmp_path / "seen").read_text(), (tmp_path / "seen").stat().st_mode & 0o777) == (f"{text}\n", 0o600)
    assert "hunter2" not in " ".join([*calls, done.stdout, done.stderr])

    # With no context in the stack, it is the one that kubectl finds in the text.
    monkeypatch.setenv("STACK", json.dumps({"config": {"kubernetes:kubeconfig": text}, "secret": []}))
    assert values_of("--context", hand_over()[1]) == {"found"}

    (tmp_path / "kubectl").write_text('#!/bin/sh\ncat "$TMPDIR"/* >&2; exit 1')
    assert hand_over()[0].stderr.endswith("kubectl cannot read the text in kubernetes:kubeconfig.\n")
    assert list(scratch.iterdir()) == []


def test_the_commands_keep_the_users_text_as_text(hand_over, tmp_path):
    context = "it's $(a) `context`; with spaces"
    (tmp_path / "Pulumi.yaml").write_text("name: platform")
    result = run([DRIVER, PLUGIN], "--context", context, "--stack", "org/platform/prod", "--script", "go.sh")
    assert yaml.safe_load(result.stdout)["config"]["kubernetes:context"] == context

    done, calls = hand_over()
    assert (done.returncode, values_of("--context", calls)) == (0, {context})
    assert calls.count("efa-stack/owner=platform/prod/efa") == 6


def test_the_command_does_not_import_pulumi():
    program = "import sys, efa_stack.cli.main; sys.exit('pulumi' in sys.modules)"
    assert subprocess.call([sys.executable, "-c", program]) == 0


@pytest.mark.parametrize(("name", "shown"), [("ocp", "ocp"), ("x; reboot\nreboot", "NAME")])
def test_the_steps_for_a_gdrdrv_driver_are_spelt_out_as_comments(name, shown):
    alone = run([DRIVER]).stderr.splitlines()
    beside = run([DRIVER, {"kind": "GdrdrvDriver", "metadata": {"name": name}}]).stderr.splitlines()
    added = [line for line in beside if line not in alone]
    assert all(line.startswith("# ") for line in added)
    assert f"`kubectl delete gdrdrvdriver {shown}`" in " ".join(added) and "is not taken over" in " ".join(added)
