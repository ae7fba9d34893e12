"""Small questions about Kubernetes objects that several stand-ins ask."""

import datetime
import hashlib
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from sandbox.api import Object

PRIVILEGED = {"pod-security.kubernetes.io/enforce": "privileged"}
"""The labels of a namespace that admits any pod."""
RESTRICTED = {
    "runAsNonRoot": True,
    "allowPrivilegeEscalation": False,
    "capabilities": {"drop": ["ALL"]},
    "seccompProfile": {"type": "RuntimeDefault"},
}
"""The security context of a container that any namespace admits."""

_LABEL_NAME = r"[A-Za-z0-9]([-A-Za-z0-9_.]{0,61}[A-Za-z0-9])?"


def dig(obj: Object | None, path: str, default: Any = None) -> Any:
    """The value at a dotted path, or `default` where a step is missing or null."""
    value: Any = obj
    for step in path.split("."):
        value = value.get(step) if value else None
    return default if value is None else value


def labels(obj: Object | None) -> dict[str, str]:
    its_labels: dict[str, str] = dig(obj, "metadata.labels", {})
    return its_labels


def selects(selector: Mapping[str, str], obj: Object) -> bool:
    return selector.items() <= labels(obj).items()


def is_ready(obj: Object) -> bool:
    return holds(obj, "Ready")


def holds(obj: Object | None, condition: str) -> bool:
    return any(entry["type"] == condition and entry["status"] == "True" for entry in dig(obj, "status.conditions", []))


def condition(kind: str, status: bool, reason: str, message: str = "") -> Object:
    return without_empty({"type": kind, "status": str(status), "reason": reason, "message": message})


def with_times(conditions: Iterable[Object], obj: Object) -> list[Object]:
    """Each condition keeps the time that it has in `obj`, unless its status has changed."""
    times = {(old["type"], old["status"]): old.get("lastTransitionTime") for old in dig(obj, "status.conditions", [])}
    return [
        {**condition, "lastTransitionTime": times.get((condition["type"], condition["status"])) or now()}
        for condition in conditions
    ]


def is_deleting(obj: Object) -> bool:
    return "deletionTimestamp" in obj["metadata"]


def untolerated_taints(node: Object, tolerations: Iterable[Object]) -> list[Object]:
    hard_taints = [taint for taint in dig(node, "spec.taints", []) if taint["effect"] != "PreferNoSchedule"]
    return [taint for taint in hard_taints if not any(_tolerates(toleration, taint) for toleration in tolerations)]


def _tolerates(toleration: Object, taint: Object) -> bool:
    if any(toleration.get(field) and toleration[field] != taint[field] for field in ("key", "effect")):
        return False
    return bool(toleration.get("operator") == "Exists" or toleration.get("value", "") == taint.get("value", ""))


def is_label_key(key: str) -> bool:
    return re.fullmatch(rf"([a-z0-9]([-a-z0-9.]{{0,251}}[a-z0-9])?/)?{_LABEL_NAME}", key) is not None


def is_label_value(value: str) -> bool:
    return re.fullmatch(f"({_LABEL_NAME})?", value) is not None


def owned_by(owner: Object, *, blocking: bool = False) -> list[Object]:
    """The `ownerReferences` of an object that `owner` controls. A foreground delete waits for a `blocking` one."""
    identity = {"name": owner["metadata"]["name"], "uid": owner["metadata"]["uid"]}
    if blocking:
        identity["blockOwnerDeletion"] = True
    return [{"apiVersion": owner["apiVersion"], "kind": owner["kind"], "controller": True, **identity}]


def owner_uid(obj: Object) -> str | None:
    return next((str(owner["uid"]) for owner in dig(obj, "metadata.ownerReferences", [])), None)


def new(api_version: str, kind: str, name: str, namespace: str | None = None, **fields: Any) -> Object:
    metadata = without_empty({"name": name, "namespace": namespace}) | fields.pop("metadata", {})
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def with_owner(obj: Object, owner: Object) -> Object:
    return {**obj, "metadata": {**obj["metadata"], "ownerReferences": owned_by(owner)}}


def workload(name: str, pod_spec: Object) -> Object:
    """The spec of a Deployment or a DaemonSet."""
    return {
        "selector": {"matchLabels": {"app": name}},
        "template": {"metadata": {"labels": {"app": name}}, "spec": pod_spec},
    }


def namespace(name: str, namespace_labels: Mapping[str, str] | None = None) -> Object:
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name, "labels": namespace_labels or {}}}


def without_empty(fields: Object) -> Object:
    """What Go's `omitempty` leaves."""
    return {name: value for name, value in fields.items() if value}


def digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:10]


def now() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
