"""Approving one change that disturbs running jobs."""

import dataclasses
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated

import pydantic

from efa_stack.core import errors, objects, text
from efa_stack.core.pods import Pod, located


def _checked(value: object) -> object:
    if value in ("true", "false"):
        return value == "true"
    if isinstance(value, bool) or (isinstance(value, str) and re.fullmatch(r"reload-[0-9a-f]+", value)):
        return value
    raise ValueError("must be true, false or the id that a refusal printed")


Approval = Annotated[bool | str, pydantic.BeforeValidator(_checked)]


@dataclasses.dataclass(frozen=True)
class Disturbance:
    """One part of a change that jobs on some nodes would notice."""

    effect: str
    """What it does, as the words after "this change"."""
    nodes: Collection[str]
    identity: object
    """JSON data that tells it from any earlier or later one."""


def approve(
    disturbances: Sequence[Disturbance], holders: Iterable[Pod], given: bool | str, *, devices: str, key: str
) -> list[str]:
    """Like `require`, with one id for all that a run disturbs."""
    if not disturbances:
        return []
    affected = [pod for pod in holders if any(pod.node in part.nodes for part in disturbances)]
    change = change_id([], [part.identity for part in disturbances])
    effect = " and ".join(part.effect for part in disturbances)
    return [require(affected, given, change=change, effect=effect, devices=devices, key=key)]


def change_id(live: Iterable[objects.Json], planned: object) -> str:
    """Name a change from these very objects, so that an approval left in the config approves no later one."""
    origin = sorted([obj["metadata"]["uid"], obj["metadata"]["generation"]] for obj in live)
    return f"reload-{objects.digest([origin, planned], 8)}"


def require(
    holders: Iterable[Pod],
    given: bool | str,
    *,
    change: str,
    effect: str,
    devices: str,
    key: str,
    manner: str = ", all at once and with no drain",
) -> str:
    """Refuse a change under pods unless the setting `key` approves it. Return the warning that says what it does."""
    listed = located(holders)
    pods = text.count(len(listed), "pod")
    if listed and given is not True and given != change:
        what = f"this change {effect}, and {devices} are held by {pods}: {text.some(listed, 10)}"
        remedy = f"Wait for these jobs to end, or approve this one change by setting {key} to {change}."
        raise errors.Refusal(errors.Fault(key.partition(".")[0], what, remedy))
    approved = f" {key} approves it under {pods}." if listed else ""
    return f"This change {effect}{manner}.{approved}"
