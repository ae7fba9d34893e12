"""Saved Kubernetes objects, as `kubectl get` prints them or a repository holds them."""

import json
from collections.abc import Iterator

import yaml

from efa_stack.core import errors, text
from efa_stack.core.objects import Json


def objects_in(data: bytes, where: str) -> list[Json]:
    """Return the objects of YAML or JSON, with any Lists and arrays unpacked."""
    try:
        return list(_unpacked(_documents(data)))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else text.clip(str(error))
        remedy = "Save it again with `kubectl get efadrivers -o yaml`, or read the cluster with --context."
        raise errors.Refusal(errors.Fault(where, f"is not YAML or JSON ({reason})", remedy)) from None


def _documents(data: bytes) -> list[object]:
    # JSON may be indented with tabs, which YAML forbids.
    try:
        return [json.loads(data)]
    except ValueError:
        return list(yaml.safe_load_all(data))


def _unpacked(value: object) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from _unpacked(item)
    elif isinstance(value, dict) and "items" in value:
        yield from _unpacked(value["items"])
    elif isinstance(value, dict):
        yield value
