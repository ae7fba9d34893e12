"""Saved Kubernetes objects and Helm values, as `kubectl get` and `helm get` print them or a repository holds them."""

import functools
import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from efa_stack.core import errors, text
from efa_stack.core.objects import Json

MAX_BYTES = 8 * 2**20
"""A guess: hundreds of times the three objects that are needed, and more than a cluster's DaemonSets take."""
_SAVE_AGAIN = (
    "Save it again with `kubectl get efadrivers -o yaml` or `helm get values`, or read the cluster with --context."
)
# `helm get values` has a heading unless it is given -o, and prints null for a release that was given no values.
_HELM_HEADING = re.compile(r"\A(USER-SUPPLIED|COMPUTED) VALUES:")


class _TextLoader(yaml.SafeLoader):
    """Keeps each scalar but null as it is written, so that the label value 0123 does not become 83."""


for _tag in ("bool", "int", "float", "timestamp", "value"):
    _TextLoader.add_constructor(f"tag:yaml.org,2002:{_tag}", lambda _, node: node.value)


class _TooLargeError(Exception):
    pass


def objects_in(data: bytes, where: str) -> list[Json]:
    """Return the objects of YAML or JSON, with any Lists and arrays unpacked."""
    try:
        return list(_unpacked(_documents(data)))
    except _TooLargeError as error:
        what = str(error)
    except RecursionError:
        what = "is nested far deeper than a Kubernetes object, or an alias in it holds itself"
    except (yaml.YAMLError, ValueError) as error:
        mark = getattr(error, "problem_mark", None)
        reason = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else str(error)
        what = f"is not YAML or JSON ({text.clip(reason)})"
    raise errors.Refusal(errors.Fault(where, what, _SAVE_AGAIN))


def at(value: object, *path: str) -> Any:
    """Like `objects.dig`, for a file that no API server has checked."""
    for key in path:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _documents(data: bytes) -> list[object]:
    if len(data) > MAX_BYTES:
        raise _TooLargeError(f"is larger than {MAX_BYTES // 2**20} MiB")
    written = _HELM_HEADING.sub("", data.decode(json.detect_encoding(data)))
    if written.strip() == "null":
        return [{}]
    # JSON may be indented with tabs, which YAML forbids.
    try:
        return [json.loads(written, parse_int=str, parse_float=str)]
    except ValueError:
        return _yaml_documents(written)


def _yaml_documents(data: str) -> list[object]:
    @functools.cache
    def written_out(node: yaml.Node) -> int:
        """Return about how many characters the node would take without aliases."""
        if isinstance(node, yaml.MappingNode):
            return 1 + sum(written_out(key) + written_out(value) for key, value in node.value)
        if isinstance(node, yaml.SequenceNode):
            return 1 + sum(map(written_out, node.value))
        return 1 + len(node.value)

    # Measured before anything is built, since a merge key is expanded in the building.
    roots = list(yaml.compose_all(data, _TextLoader))
    if sum(map(written_out, roots)) > MAX_BYTES:
        raise _TooLargeError(f"is larger than {MAX_BYTES // 2**20} MiB once its aliases are written out")
    return [_TextLoader("").construct_document(root) for root in roots]


def _unpacked(value: object) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from _unpacked(item)
    elif isinstance(value, dict) and "items" in value:
        yield from _unpacked(value["items"])
    elif isinstance(value, dict):
        yield value
