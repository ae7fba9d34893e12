"""A node's kubelet config, as the files that hold it and as the kubelet reads them."""

import json
import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path

import yaml

from sandbox.api import Object
from sandbox.standins.containers import Container, Exited
from sandbox.standins.machine import Machine
from sandbox.standins.objects import dig

_HEADER = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
_NODEADM_FILE = "/etc/kubernetes/kubelet/config.json"


def settings(machine: Machine) -> Object:
    """A node group's option `kubelet` has the kubelet's settings, and may have its file's `path`."""
    return {key: value for key, value in machine.group.options.get("kubelet", {}).items() if key != "path"}


def files(machine: Machine) -> dict[str, str]:
    """On Amazon Linux 2023 the user's settings are a drop-in (amazon-eks-ami, nodeadm/internal/kubelet/config.go)."""
    usual = _NODEADM_FILE if "Amazon Linux 2023" in machine.os_image else "/var/lib/kubelet/config.yaml"
    path = machine.group.options.get("kubelet", {}).get("path", usual)
    if path != _NODEADM_FILE:
        return {path: yaml.safe_dump(_HEADER | settings(machine))}
    drop_in = {f"{path}.d/40-nodeadm.conf": json.dumps(_HEADER | settings(machine), indent=4)}
    return {path: json.dumps(_HEADER, indent=4), **(drop_in if settings(machine) else {})}


def visible(container: Container, written: Mapping[str, Mapping[str, str]]) -> dict[str, str]:
    """Returns the files by their path in the container. `written` has those of each emptyDir."""
    volumes = {volume["name"]: volume for volume in container.pod["spec"].get("volumes", [])}
    texts: dict[str, str] = {}
    for mount in container.spec.get("volumeMounts", []):
        inside = dict(written.get(mount["name"], {}))
        if source := dig(volumes.get(mount["name"]), "hostPath.path"):
            on_host = files(container.machine).items()
            inside = {path.removeprefix(f"{source}/"): text for path, text in on_host if path.startswith(f"{source}/")}
        texts |= {f"{mount['mountPath'].rstrip('/')}/{name}": text for name, text in inside.items()}
    return texts


def run_script(container: Container) -> tuple[Exited, dict[str, dict[str, str]]]:
    """Runs `sh -c` for real, with the paths in its arguments moved to a copy of the container's mounts.

    Returns how it ended, and the files of the volumes that it could write.
    """
    _, _, script, *arguments = container.spec["command"]
    writable = [mount for mount in container.spec.get("volumeMounts", []) if not mount.get("readOnly")]
    with tempfile.TemporaryDirectory() as root:
        for mount in writable:
            Path(root + mount["mountPath"]).mkdir(parents=True)
        for path, text in visible(container, {}).items():
            Path(root + path).parent.mkdir(parents=True, exist_ok=True)
            Path(root + path).write_text(text)
        moved = [root + argument if argument.startswith("/") else argument for argument in arguments]
        done = subprocess.run(["sh", "-c", script, *moved], capture_output=True, text=True, cwd=root, check=False)
        written = {}
        for mount in writable:
            written[mount["name"]] = {file.name: file.read_text() for file in Path(root + mount["mountPath"]).iterdir()}
    return Exited(done.returncode, done.stderr.replace(root, "")), written
