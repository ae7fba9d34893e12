"""What a revision's objects are called. Those from before there were revisions keep their names."""

from efa_stack.core import placement
from efa_stack.core.objects import Json, dig
from efa_stack.gpu import labels
from efa_stack.gpu.target import OF_REVISION

FIRST = "first"
PREFIX = "nvidia-gpu-rollout"
"""The catalog's name, and the start of those of the rules."""
CONFIG_MAPS = {"module-parameters": "nvidia-module-parameters", "build-files": "nvidia-build-files"}
"""By key, those that each revision has for itself: a pod that restarts must find what it started with."""
MODE = "efa-stack/gpu-mode"
"""A DaemonSet's label."""
NO_EVICTION = "efa-stack/no-eviction"
"""The annotation of a driver's pod whose manager neither evicts nor uncordons."""


def within(revision: str, name: str) -> str:
    """Return the name or key that an object has in a revision."""
    return name if revision == FIRST else f"{name}-{revision}"


def revision_of(daemon_set: Json) -> str:
    return str(dig(daemon_set, "metadata", "labels", OF_REVISION, default=FIRST))


def plain_name(daemon_set: Json) -> str:
    """Return the name that it would have on a stack without revisions."""
    return str(daemon_set["metadata"]["name"]).removesuffix(f"-{revision_of(daemon_set)}")


def mode_of(daemon_set: Json) -> str | None:
    selected = dig(placement.pod_spec(daemon_set), "nodeSelector", labels.MODE)
    mode: str | None = dig(daemon_set, "metadata", "labels", MODE, default=selected)
    return mode
