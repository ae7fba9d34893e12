"""Our shell, run against directories that stand for a node."""

import os
import subprocess

import pytest
import yaml

from efa_stack.gpu import scripts


def program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return str(path)


def run(directory, script, *arguments):
    env = {"PATH": f"{directory}{os.pathsep}{os.defpath}"}
    command = scripts.command(script, *map(str, arguments))
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=20)


@pytest.mark.parametrize(
    ("loaded", "daemons", "smi", "passes"),
    [
        (True, None, 0, True),
        (True, "Ready", 0, True),
        (True, "NotReady", 0, False),
        (False, None, 0, False),
        (True, None, 9, False),
    ],
)
def test_the_probe_marks_the_driver_ready_only_when_it_works(tmp_path, loaded, daemons, smi, passes):
    validations = tmp_path / "validations"
    program(tmp_path / "nvidia-smi", f"exit {smi}")
    if loaded:
        (tmp_path / "refcnt").touch()
    if daemons:
        validations.mkdir()
        (validations / ".driver-daemons-status").write_text(f"{daemons}\n")

    marker = validations / ".driver-ctr-ready"
    assert (run(tmp_path, scripts.DRIVER_PROBE, validations, tmp_path).returncode == 0) is passes
    assert marker.exists() is passes
    if passes:
        assert yaml.safe_load(marker.read_text())["GPU_DIRECT_RDMA_ENABLED"] is False
        run(tmp_path, scripts.DRIVER_STOP, validations)
        assert list(validations.iterdir()) == []


def test_a_program_waits_for_the_validator_and_gets_its_variables(tmp_path):
    ready = tmp_path / "driver-ready"
    program(tmp_path / "sleep", f"echo NVIDIA_DRIVER_ROOT=/run/nvidia/driver > {ready}")
    plugin = program(tmp_path / "plugin", 'echo "$NVIDIA_DRIVER_ROOT"')
    lines = run(tmp_path, scripts.START_WITH_DRIVER, ready, 0, plugin).stdout.splitlines()
    assert lines == [f"waiting for {ready}", "/run/nvidia/driver"]
