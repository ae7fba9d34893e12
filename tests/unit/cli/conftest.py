import json
import os
import sys

import pytest

# The answers are shaped as those of Pulumi 3.125, which tests/e2e/efa/test_stack_cluster.py runs.
PULUMI = """
import json, os, sys
stack, words = json.loads(os.environ["STACK"]), sys.argv[1:]
config, secret = stack["config"], stack["secret"]
if words[:2] == ["stack", "export"]:
    if stack["state"] == "unreadable":
        sys.exit("error: the bucket does not answer")
    print(json.dumps({"version": 3, "deployment": stack["state"]}))
elif words[:2] == ["config", "get"]:
    [key] = [word for word in words if ":" in word]
    if key in secret and "PULUMI_CONFIG_PASSPHRASE" not in os.environ:
        sys.exit("error: could not create a decrypter: passphrase must be set")
    print(json.dumps({"value": config[key]}) if "--json" in words else config[key])
else:
    print(json.dumps({key: {"secret": True} if key in secret else {"value": config[key]} for key in config}))
"""


@pytest.fixture
def pulumi_stack(tmp_path, monkeypatch):
    """Make a project in the working folder, and a `pulumi` that answers for the stack that the call describes."""
    program = tmp_path / "bin" / "pulumi"
    program.parent.mkdir()
    program.write_text(f"#!{sys.executable} -S\n{PULUMI}")
    program.chmod(0o755)
    (tmp_path / "Pulumi.yaml").write_text("name: efa-stack\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PULUMI_CONFIG_PASSPHRASE", "x")
    monkeypatch.delenv("KUBECONFIG", raising=False)

    def describe(config=None, secret=(), state=None):
        config = {"kubernetes:context": "prod", **(config or {})}
        monkeypatch.setenv("STACK", json.dumps({"config": config, "secret": secret, "state": state}))

    return describe
