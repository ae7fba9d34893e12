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


def run(directory, script, *arguments, **variables):
    env = {"PATH": f"{directory}{os.pathsep}{os.defpath}", **variables}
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


@pytest.mark.parametrize(
    ("probe", "seen"), [(scripts.DRIVER_PROBE, "false"), (scripts.DRIVER_PROBE_WITH_GDRCOPY, "true")], ids=["off", "on"]
)
def test_the_plugin_offers_gdrcopy_only_where_the_drivers_pod_has_it_and_waits_for_the_module(tmp_path, probe, seen):
    (tmp_path / "refcnt").touch()
    (tmp_path / "driver-ready").touch()
    (tmp_path / "gdrdrv").mkdir()
    program(tmp_path / "nvidia-smi", "")
    program(tmp_path / "sleep", f"touch {tmp_path}/gdrdrv/refcnt")
    run(tmp_path, probe, tmp_path, tmp_path)
    marker, plugin = tmp_path / ".driver-ctr-ready", program(tmp_path / "plugin", 'echo "$GDRCOPY_ENABLED"')
    assert list(yaml.safe_load(marker.read_text()).values()) == [seen == "true", False, False]
    result = run(
        tmp_path, scripts.START_WITH_GDRCOPY, tmp_path / "driver-ready", 0, plugin, marker, tmp_path / "gdrdrv"
    )
    assert result.stdout.splitlines() == (["waiting for gdrdrv", "true"] if seen == "true" else ["false"])


@pytest.mark.parametrize(
    ("gpus", "jobs", "bad", "tried", "said"),
    [
        ("GPU-0 GPU-1", "", "", ["GPU-0", "GPU-1"], "passed on every GPU"),
        ("GPU-0 GPU-1", "", "GPU-1", ["GPU-0", "GPU-1"], "CUDA does not work on GPU-1: error 802"),
        ("GPU-0 GPU-1", "4711", "GPU-1", [], "left alone"),
        ("", "", "", [], "CUDA does not work: nvidia-smi lists no GPU"),
    ],
)
def test_cuda_is_tried_on_each_gpu_unless_a_job_uses_it(tmp_path, gpus, jobs, bad, tried, said):
    log = tmp_path / "tried"
    log.touch()
    program(tmp_path / "nvidia-smi", f'case $1 in --query-gpu=*) echo "{gpus}" ;; *) echo "{jobs}" ;; esac')
    sample = f'echo $CUDA_VISIBLE_DEVICES >> {log}; [ $CUDA_VISIBLE_DEVICES != "{bad}" ] || ! echo error 802 >&2'
    program(tmp_path / "vectorAdd", sample)
    result = run(tmp_path, scripts.CHECK_CUDA)
    assert said in result.stdout and (result.returncode != 0) is (scripts.CUDA_FAILED in said)
    assert log.read_text().split() == tried


def prepare(root, *, vpd="", modprobe=0, loaded_digest=None, server="api.invalid"):
    """Return the result, and the calls of chroot and curl. Both are stand-ins that only take notes."""
    device = root / "bus/pci/devices/0000:05:00.0"
    device.mkdir(parents=True)
    (device / "vendor").write_text("0x15b3\n")
    (device / "vpd").write_bytes(b"\x82\x00" + vpd.encode())
    if loaded_digest:
        (root / "module/efa_nv_peermem").mkdir(parents=True)
        (root / "state").write_text(f"{loaded_digest}\n")
    (root / "token").write_text("sesame")
    calls = root / "calls"
    calls.touch()
    program(root / "chroot", f'echo "$*" >> {calls}; exit {modprobe}')
    program(root / "curl", f'echo "$*" >> {calls}; cat > {root}/header')
    env = {"KUBERNETES_SERVICE_HOST": server, "KUBERNETES_SERVICE_PORT": "443", "NODE_NAME": "a"}
    result = run(
        root, scripts.PREPARE_NODE, root, "/host", root / "state", root, "{}", DRIVER_CONFIG_DIGEST="new", **env
    )
    return result, calls.read_text().splitlines()


@pytest.mark.parametrize(("server", "host"), [("api.invalid", "api.invalid"), ("2001:db8::1", "[2001:db8::1]")])
def test_the_node_is_labelled_with_a_token_that_no_process_list_shows(tmp_path, server, host):
    result, [patch] = prepare(tmp_path, server=server)
    assert result.returncode == 0 and patch.endswith(f"-d {{}} https://{host}:443/api/v1/nodes/a")
    assert "sesame" not in patch and (tmp_path / "header").read_text() == "Authorization: Bearer sesame\n"


@pytest.mark.parametrize("modprobe", [0, 1])
def test_a_node_with_nvlink_5_gets_the_modules_for_its_switches_or_no_driver(tmp_path, modprobe):
    result, calls = prepare(tmp_path, vpd="SMDL=SW_MNG", modprobe=modprobe)
    assert (calls[0], result.returncode) == ("/host modprobe -a mlx5_ib ib_umad", modprobe)
    assert (scripts.NO_FABRIC_MODULES in result.stdout) is bool(modprobe)


@pytest.mark.parametrize(("loaded", "code"), [("old", 1), ("new", 0)])
def test_peer_memory_stops_only_a_changed_driver_and_before_its_manager_evicts(tmp_path, loaded, code):
    result, _ = prepare(tmp_path, loaded_digest=loaded)
    assert result.returncode == code and (scripts.HELD_BY_PEER_MEMORY in result.stdout) is bool(code)
