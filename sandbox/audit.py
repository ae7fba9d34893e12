"""What clients asked of the API server, read from its audit log."""

import dataclasses
import json
from pathlib import Path

_WRITE_VERBS = {"create", "update", "patch", "delete", "deletecollection"}
# Access reviews are created like objects, yet store nothing.
_REVIEW_GROUPS = {"authorization.k8s.io", "authentication.k8s.io"}


@dataclasses.dataclass(frozen=True)
class Event:
    user: str
    verb: str
    resource: str
    namespace: str | None
    name: str | None
    code: int
    uri: str
    agent: str
    is_write: bool


def read(log: Path) -> list[Event]:
    complete_lines = log.read_text().split("\n")[:-1] if log.exists() else []
    return [_parse(line) for line in complete_lines]


def _parse(line: str) -> Event:
    event = json.loads(line)
    target = event.get("objectRef", {})
    stores = target.get("apiGroup") not in _REVIEW_GROUPS and "dryRun=" not in event["requestURI"]
    return Event(
        user=event["user"].get("username", ""),
        verb=event["verb"],
        resource=target.get("resource", ""),
        namespace=target.get("namespace"),
        name=target.get("name"),
        code=event.get("responseStatus", {}).get("code", 0),
        uri=event["requestURI"],
        agent=event.get("userAgent", ""),
        is_write=event["verb"] in _WRITE_VERBS and stores,
    )
