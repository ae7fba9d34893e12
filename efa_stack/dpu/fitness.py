"""Whether the daemon's image can do its mode's job."""

from efa_stack.core.report import Problem, Severity
from efa_stack.dpu.causes import DpuCause
from efa_stack.dpu.settings import BASELINE_IMAGE

_BASELINE_NAME = BASELINE_IMAGE.rpartition("/")[2]


def misfit(mode: str | None, daemon_image: str) -> Problem | None:
    """On a card the daemon builds its CNI server and never starts it (dpu-operator 4.16, daemon/dpudaemon.go)."""
    # A mirror's copy has the same name and tag.
    if mode != "dpu" or daemon_image.partition("@")[0].rpartition("/")[2] != _BASELINE_NAME:
        return None
    detail = f"{daemon_image} does not start its CNI server on a card, so pods get devices but cannot attach"
    remedy = "Set daemon.image to a build that starts it."
    if daemon_image != BASELINE_IMAGE:
        remedy += f" If this is one, give it another name or tag: {_BASELINE_NAME} is taken for a copy of the default."
    return Problem(DpuCause.CNI_SERVER_ABSENT, Severity.FATAL, detail, remedy)
