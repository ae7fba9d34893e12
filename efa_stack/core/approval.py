"""Approving one change that disturbs running jobs."""

import dataclasses
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated

import pydantic

from efa_stack.core import errors, objects, text
from efa_stack.core.pods import Pod, located

_ALL_AT_ONCE = ", all at once and with no drain"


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
    manner: str = _ALL_AT_ONCE
    """Follows `effect` in the warning of a run that goes ahead."""
    advice: str = ""
    """Sentences for whoever is about to approve it."""
    other_jobs: Sequence[Pod] = ()
    """Pods that it hits whichever devices they hold, as a reboot does."""
    even_if_idle: bool = False
    """It is so likely a mistake that it needs approval with no job running."""


def approve(
    disturbances: Sequence[Disturbance], holders: Iterable[Pod], allowed: bool | str, *, devices: str, key: str
) -> list[str]:
    """Refuse a change under jobs unless the setting `key` approves it whole. Return the warning that says what it does.

    `holders` are the pods that hold `devices`, on any node.
    """
    if not disturbances:
        return []
    affected = [pod for pod in holders if any(pod.node in part.nodes for part in disturbances)]
    other_jobs = [pod for part in disturbances for pod in part.other_jobs]
    change = change_id([], [part.identity for part in disturbances])
    held = "devices there" if other_jobs else devices
    return [_decide(disturbances, [*affected, *other_jobs], allowed, change=change, devices=held, key=key)]


def change_id(live: Iterable[objects.Json], planned: object) -> str:
    """Name a change from these very objects, so that an approval left in the config approves no later one."""
    origin = sorted([obj["metadata"]["uid"], obj["metadata"]["generation"]] for obj in live)
    return f"reload-{objects.digest([origin, planned], 8)}"


def require(
    holders: Iterable[Pod],
    allowed: bool | str,
    *,
    change: str,
    effect: str,
    devices: str,
    key: str,
    manner: str = _ALL_AT_ONCE,
) -> str:
    """Like `approve`, for a change of one part that hits all of `holders`."""
    return _decide([Disturbance(effect, (), change, manner)], holders, allowed, change=change, devices=devices, key=key)


def _decide(
    parts: Sequence[Disturbance], jobs: Iterable[Pod], allowed: bool | str, *, change: str, devices: str, key: str
) -> str:
    listed = set(located(jobs))
    pods = text.count(len(listed), "pod")
    advice = [part.advice for part in parts if part.advice]
    even_if_idle = any(part.even_if_idle for part in parts)
    if (listed or even_if_idle) and allowed is not True and allowed != change:
        what = f"this change {' and '.join(part.effect for part in parts)}"
        if listed:
            what += f", and {devices} are held by {pods}: {text.some(listed, 10)}"
        if isinstance(allowed, str):
            advice.append("The id in the config is that of another change, or of this one before a part was made.")
        way_on = "If it is meant, approve" if even_if_idle else "Wait for these jobs to end, or approve"
        advice.append(f"{way_on} this one change with `pulumi config set --path {key} {change}`.")
        raise errors.Refusal(errors.Fault(key.partition(".")[0], what, " ".join(advice)))
    sentences = [f"This change {' and '.join(part.effect + part.manner for part in parts)}.", *advice]
    if listed:
        sentences.append(f"{key} approves it under {pods}.")
    return " ".join(sentences)
