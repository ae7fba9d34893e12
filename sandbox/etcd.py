"""What the API server has stored, read and written through etcd's JSON gateway."""

import base64
import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any

import urllib3

_ROOT, _AFTER_ROOT = "/registry/", "/registry0"
# etcd's default for --max-txn-ops.
_MOST_OPERATIONS = 128


@dataclasses.dataclass(frozen=True)
class Entry:
    revision: int
    base64_value: str


def read(url: str) -> dict[str, Entry]:
    answer = _call(url, "range", {"key": _encode(_ROOT), "range_end": _encode(_AFTER_ROOT)})
    return {
        base64.b64decode(pair["key"]).decode(): Entry(int(pair["mod_revision"]), pair["value"])
        for pair in answer["kvs"]
    }


def write(url: str, *, delete: Iterable[str], put: Mapping[str, Entry]) -> None:
    operations = [{"request_delete_range": {"key": _encode(key)}} for key in delete]
    operations += [{"request_put": {"key": _encode(key), "value": entry.base64_value}} for key, entry in put.items()]
    for first in range(0, len(operations), _MOST_OPERATIONS):
        _call(url, "txn", {"success": operations[first : first + _MOST_OPERATIONS]})


def _call(url: str, method: str, body: Mapping[str, Any]) -> Any:
    response = urllib3.request("POST", f"{url}/v3/kv/{method}", json=body, timeout=60)
    if response.status != 200:
        raise OSError(f"etcd refused a {method}: {response.data.decode()}")
    return response.json()


def _encode(key: str) -> str:
    return base64.b64encode(key.encode()).decode()
