"""A pool's rendered MachineConfig, which holds the files that its nodes have."""

import base64
import gzip
import zlib
from collections.abc import Mapping
from urllib import parse

import yaml

from efa_stack.core import errors, frozen, pools
from efa_stack.core.objects import Json, dig
from efa_stack.numa import kubelet, selinux


@frozen.dataclass
class Rendered:
    kubelet: Mapping[str, str] | None = None
    """The topology policy and scope. None if it has no config file for the kubelet."""
    has_selinux_policy: bool = False

    @classmethod
    def parse(cls, raw: Json) -> "Rendered":
        files = {file["path"]: file for file in dig(raw, "spec", "config", "storage", "files", default=[])}
        values = None
        if file := files.get(kubelet.OPEN_SHIFT_FILE):
            try:
                values = kubelet.DEFAULTS | kubelet.values_in(yaml.safe_load(_content(file["contents"])) or {})
            except (yaml.YAMLError, AttributeError, LookupError, ValueError, OSError, EOFError, zlib.error):
                where = f"{pools.MACHINE_CONFIGS.kind} {raw['metadata']['name']}"
                what = f"its {kubelet.OPEN_SHIFT_FILE} cannot be read, so the nodes' topology policy is unknown"
                remedy = "Correct the KubeletConfig or MachineConfig that gives that file."
                raise errors.Refusal(errors.Fault(where, what, remedy)) from None
        return cls(values, selinux.FILE in files)


def _content(contents: Json) -> bytes:
    """Ignition holds a file as a data URL. `urlopen` would decode one too, but would also fetch any other URL."""
    header, payload = contents["source"].split(",", 1)
    content = parse.unquote_to_bytes(payload)
    if header.endswith(";base64"):
        content = base64.b64decode(content)
    return gzip.decompress(content) if contents.get("compression") == "gzip" else content
