"""MachineConfigs: merging a pool's into one, and what a node gets from that."""

import base64
import binascii
import re
from collections.abc import Iterable, Mapping
from urllib import parse

from sandbox.api import Object
from sandbox.crds.machine_config import API_VERSION
from sandbox.standins import objects
from sandbox.standins.objects import dig

ROLE = "machineconfiguration.openshift.io/role"


class RenderError(Exception):
    """A MachineConfig is not valid Ignition."""


def of_one_file(name: str, role: str, path: str, content: str) -> Object:
    file = {"path": path, "contents": {"source": f"data:,{parse.quote(content)}"}}
    return _config({"name": name, "labels": {ROLE: role}}, [file], [], [])


def render(pool: str, configs: Iterable[Object]) -> Object:
    """Of two files or units of one name, the later config's wins. Equal content gives an equal name."""
    files: dict[str, Object] = {}
    units: dict[str, Object] = {}
    arguments: list[str] = []
    for config in configs:
        try:
            _check(config)
        except RenderError as error:
            raise RenderError(f"parsing Ignition config of {config['metadata']['name']} failed: {error}") from None
        files |= {file["path"]: file for file in _files(config)}
        units |= {unit["name"]: unit for unit in _units(config)}
        arguments += kernel_arguments(config)
    name = f"rendered-{pool}-{objects.digest([files, units, arguments])}"
    return _config({"name": name}, [*files.values()], [*units.values()], arguments)


def file_texts(config: Object | None) -> dict[str, str]:
    return {file["path"]: _decoded(dig(file, "contents.source", "data:,")) for file in _files(config)}


def enabled_units(config: Object | None) -> dict[str, str]:
    return {unit["name"]: unit.get("contents", "") for unit in _units(config) if unit.get("enabled")}


def kernel_arguments(config: Object | None) -> list[str]:
    return list(dig(config, "spec.kernelArguments", []))


def _config(metadata: Mapping[str, object], files: list[Object], units: list[Object], arguments: list[str]) -> Object:
    ignition = {"ignition": {"version": "3.4.0"}, "storage": {"files": files}, "systemd": {"units": units}}
    spec = {"config": ignition, "kernelArguments": arguments}
    return {"apiVersion": API_VERSION, "kind": "MachineConfig", "metadata": metadata, "spec": spec}


def _files(config: Object | None) -> list[Object]:
    return list(dig(config, "spec.config.storage.files", []))


def _units(config: Object | None) -> list[Object]:
    return list(dig(config, "spec.config.systemd.units", []))


def _check(config: Object) -> None:
    if dig(config, "spec.config") and not re.fullmatch(r"3\.[0-5]\.0", dig(config, "spec.config.ignition.version", "")):
        raise RenderError("unknown version")
    for file in _files(config):
        if not file.get("path", "").startswith("/"):
            raise RenderError("path not absolute")
        if file.get("mode", 0) not in range(0o10000):
            raise RenderError("illegal file mode")
    if any("." not in unit.get("name", "") for unit in _units(config)):
        raise RenderError("invalid systemd unit extension")
    file_texts(config)


def _decoded(url: str) -> str:
    header, comma, data = url.partition(",")
    if not header.startswith("data:") or not comma:
        raise RenderError("a file's source is not a data URL")
    try:
        return base64.b64decode(data, validate=True).decode() if header.endswith(";base64") else parse.unquote(data)
    except binascii.Error as error:
        raise RenderError(f"invalid data URL: {error}") from None
