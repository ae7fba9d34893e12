"""Replacing a DaemonSet's pods a few at a time, so that a bad change stops early.

The controller counts every node without an available pod against `maxUnavailable`, a dead one too
(kubernetes/kubernetes, pkg/controller/daemon/update.go, rollingUpdate). So a run that starts a roll widens the
allowance by the dead nodes. Later runs keep that value, or each node that came or went would change the DaemonSet.
"""

import math
import re
from collections.abc import Collection, Iterable
from typing import Annotated, Any

import pydantic

from efa_stack.core import manifests, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json, dig

WIDENED = "efa-stack/widened-allowance"
"""A DaemonSet's annotation, such as `10%=3`: the setting, and the count that stands in for it."""


def _checked(value: object) -> object:
    written = str(value).strip() if isinstance(value, int | str) else ""
    if re.fullmatch(r"[1-9][0-9]{0,5}", written):
        return int(written)
    if re.fullmatch(r"([1-9][0-9]?|100)%", written):
        return written
    raise ValueError("must be a number of nodes from 1 up, or a share from 1% to 100%")


Allowance = Annotated[int | str, pydantic.BeforeValidator(_checked)]


def setting() -> Any:
    """Return the field `maxUnavailable` of a DaemonSet."""
    meaning = "How many of a DaemonSet's pods a change replaces at once: a count or a share, rounded up."
    return pydantic.Field("10%", description=meaning)


def allowance_of(daemon_set: Json | None) -> int | str | None:
    """Return None if only a person replaces its pods."""
    allowance: int | str | None = dig(daemon_set, "spec", "updateStrategy", "rollingUpdate", "maxUnavailable")
    return None if spares_pods(daemon_set) else allowance


def spares_pods(daemon_set: Json | None) -> bool:
    return bool(dig(daemon_set, "spec", "updateStrategy", "type") == "OnDelete")


def sparing_pods(daemon_set: Json) -> Json:
    """Return a DaemonSet whose pods stay as they are, whatever becomes of its template."""
    return daemon_set | {"spec": daemon_set["spec"] | {"updateStrategy": {"type": "OnDelete"}}}


def pods_at_once(allowance: int | str, pods: int) -> int:
    """A share is rounded up, as the controller does it."""
    if isinstance(allowance, int):
        return allowance
    return max(1, math.ceil(pods * int(allowance.removesuffix("%")) / 100))


def is_unfinished(live: Json | None) -> bool:
    status = dig(live, "status", default={})
    return bool(status.get("updatedNumberScheduled", 0) < status.get("desiredNumberScheduled", 0))


def resumes(live: Json | None, planned: Json | None) -> bool:
    """Tell whether a new allowance can set a stopped roll going again."""
    return is_unfinished(live) and allowance_of(live) != allowance_of(planned)


def moves_pods(live: Json | None, planned: Json | None) -> bool:
    """Tell whether writing `planned` can make, replace or remove a pod, as a new template or a new allowance can."""
    return placement.changes_pods(live, planned) or resumes(live, planned)


def around_dead_nodes(
    planned: Json, fleet: Iterable[Node], running: Collection[str], blocked: Collection[str] = ()
) -> Json:
    """Return `planned` with an allowance that the dead nodes leave whole.

    `running` names the nodes with a pod, and `blocked` those where a pod cannot work whatever its template.
    """
    allowance = allowance_of(planned)
    served = [node for node in fleet if node.name in running or placement.places(planned, node)]
    dead = sum(not node.ready or not node.is_linux or node.name in blocked for node in served)
    if allowance is None or allowance == "100%" or not dead:
        return planned
    return _widened(planned, pods_at_once(allowance, len(served)) + dead)


def as_last_widened(planned: Json, live: Json | None) -> Json:
    """Return `planned` with the allowance of the last roll, unless the setting has changed since."""
    stood_for, _, count = dig(live, "metadata", "annotations", WIDENED, default="").partition("=")
    if stood_for != str(allowance_of(planned)) or not count.isdecimal():
        return planned
    return _widened(planned, int(count))


def _widened(planned: Json, count: int) -> Json:
    widened = planned | {"spec": planned["spec"] | {"updateStrategy": manifests.rolling(count)}}
    return manifests.annotated(widened, {WIDENED: f"{allowance_of(planned)}={count}"})
