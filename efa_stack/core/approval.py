"""Approving one change that disturbs running jobs."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Annotated, Any

import pydantic

from efa_stack.core import errors, frozen, objects, text
from efa_stack.core.pods import Pod, located

_ALL_AT_ONCE = ", all at once and with no drain"


def _checked(value: object) -> object:
    if value in ("true", "false"):
        return value == "true"
    if isinstance(value, bool) or (isinstance(value, str) and re.fullmatch(r"reload-[0-9a-f]+", value)):
        return value
    raise ValueError("must be true, false or the id that a refusal printed")


Approval = Annotated[bool | str, pydantic.BeforeValidator(_checked)]


def setting(which: str) -> Any:
    """Return the field `allowReload`. It concerns one run, so the record leaves it out."""
    meaning = f"Approves a change {which}. Give the id that a refusal printed, or `true` to approve any change."
    return pydantic.Field(False, exclude=True, description=meaning)


@frozen.dataclass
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
    disturbances: Sequence[Disturbance],
    holders: Iterable[Pod] | None,
    allowed: bool | str,
    *,
    devices: str,
    key: str,
    switching_off: bool = False,
) -> list[str]:
    """Refuse a change under jobs unless the setting `key` approves it whole. Return the warning that says what it does.

    `holders` are the pods that hold `devices`, on any node. None says that the user may not list them.
    """
    if not disturbances:
        return []
    other_jobs = [pod for part in disturbances for pod in part.other_jobs]
    affected = [pod for pod in holders or () if any(pod.node in part.nodes for part in disturbances)]
    jobs = set(located([*affected, *other_jobs]))
    pods = text.count(len(jobs), "pod")
    advice = [part.advice for part in disturbances if part.advice]
    change = change_id([], [part.identity for part in disturbances])
    is_doubtful = holders is None or any(part.even_if_idle for part in disturbances)
    if (jobs or is_doubtful) and allowed is not True and allowed != change:
        what = f"this change {' and '.join(part.effect for part in disturbances)}"
        if jobs:
            what += f", and {'devices there' if other_jobs else devices} are held by {pods}: {text.some(jobs, 10)}"
        if holders is None:
            what += f", and this user may not list the cluster's pods, so it is unknown whether any hold {devices}"
        if isinstance(allowed, str):
            advice.append("The id in the config is that of another change, or of this one before a part was made.")
        way_on = "If it is meant, approve" if is_doubtful else "Wait for these jobs to end, or approve"
        advice.append(f"{way_on} this one change with {commands(key, change, switching_off=switching_off)}.")
        raise errors.Refusal(errors.Fault(key.partition(".")[0], what, " ".join(advice)))
    sentences = [f"This change {'. It also '.join(part.effect + part.manner for part in disturbances)}.", *advice]
    if jobs:
        sentences.append(f"{key} approves it under {pods}.")
    return [" ".join(sentences)]


def commands(key: str, value: str, *, switching_off: bool = False) -> str:
    """Return how to give an approval. Alone under a component's key that was deleted, it would switch that on again."""
    command = f"`pulumi config set --path {key} {value}`"
    if not switching_off:
        return command
    return f"{command}, and keep `enabled: false` beside it with {switch_off(key.partition('.')[0])}"


def switch_off(component_key: str) -> str:
    return f"`pulumi config set --path {component_key}.enabled false`"


def change_id(live: Iterable[objects.Json], planned: object) -> str:
    """Name a change from these very objects, so that an approval left in the config approves no later one."""
    origin = sorted([obj["metadata"]["uid"], obj["metadata"]["generation"]] for obj in live)
    return f"reload-{objects.digest([origin, planned], 8)}"
