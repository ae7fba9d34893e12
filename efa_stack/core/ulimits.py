"""The limits that CRI-O gives every container, as a pool's rendered config sets them.

CRI-O reads crio.conf and then its drop-ins in the order of their names, and each `default_ulimits` replaces the whole
list before it (cri-o/cri-o, docs/crio.conf.d.5.md). OpenShift 4.20, and clusters upgraded from it, have
`nofile=1048576` there (openshift/machine-config-operator 3ed973f87 and bcb18a0f0).
"""

import base64
import gzip
import json
import tomllib
import urllib.parse
import zlib
from collections.abc import Sequence

from efa_stack.core import errors, text
from efa_stack.core.objects import Json, dig

DROP_INS = "/etc/crio/crio.conf.d/"
_MAIN = "/etc/crio/crio.conf"


def drop_in(limits: Sequence[str]) -> str:
    return f"[crio.runtime]\ndefault_ulimits = {json.dumps(list(limits))}\n"


def by_file(rendered: Json) -> dict[str, list[str]]:
    """Return the list of each file that sets one, in the order in which CRI-O reads them."""
    files = dig(rendered, "spec", "config", "storage", "files", default=[])
    lists = {}
    for file in sorted(files, key=lambda file: str(file["path"])):
        if file["path"] != _MAIN and not file["path"].startswith(DROP_INS):
            continue
        try:
            limits = dig(tomllib.loads(_text(file)), "crio", "runtime", "default_ulimits")
        except (ValueError, AttributeError, OSError, EOFError, zlib.error) as error:
            where = f"MachineConfig {rendered['metadata']['name']}"
            what = f"its {file['path']} cannot be read, so the limits that it sets are unknown: {text.clip(str(error))}"
            raise errors.Refusal(errors.Fault(where, what, "Give that file as TOML in a data URL.")) from None
        if isinstance(limits, list):
            lists[file["path"]] = [str(limit) for limit in limits]
    return lists


def _text(file: Json) -> str:
    header, _, data = (dig(file, "contents", "source") or "data:,").partition(",")
    if not header.startswith("data:"):
        raise ValueError("its source is not a data URL")
    content = urllib.parse.unquote_to_bytes(data)
    if header.endswith(";base64"):
        content = base64.b64decode(content)
    if dig(file, "contents", "compression") == "gzip":
        content = gzip.decompress(content)
    return content.decode()
