"""Cards that have stopped working under a spec that was applied.

Each minute the daemon notices lost VFs or a dead `pf_bb_config`, and goes through the spec again. But it skips every
card whose spec it has applied since its start, and reports success. v2.12.1 makes an exception for lost VFs alone
(sriov-fec-operator v2.12.0 and v2.12.1, pkg/daemon/daemon_fec.go). A new pod has applied nothing, and so mends both.
"""

from efa_stack.core import text
from efa_stack.core.report import Problem, Severity
from efa_stack.core.workloads import Workload
from efa_stack.fec.causes import FecCause
from efa_stack.fec.matching import Assignment

_START_SECONDS = 30
"""A new daemon pod starts on the spec at once. A guess at how long after turning ready it can have done so."""
_ROUND_SECONDS = 90
"""The daemon's minute between two rounds, and a margin. It is under `STUCK_SECONDS`, so one round fails no run."""
_TURN_SECONDS = 1800
"""A guess at the longest that a node waits for its turn, after a new spec or a new pod."""


def problem(daemon: Workload, assignment: Assignment) -> Problem | None:
    config = assignment.config
    if not config.was_applied:
        return None
    is_repeating = _is_repeating(daemon, assignment)
    for card, policy in assignment.winners.items():
        wanted = policy.physical_function.vf_amount
        if card.vfs != wanted and (config.is_applied or is_repeating):
            detail = f"the card at {card.address} has {card.vfs} of {text.count(wanted, 'VF')} under an applied spec"
            remedy = f"{_restart(daemon, assignment)} A daemon of v2.12.1 or later makes lost VFs again by itself."
            return Problem(FecCause.VFS_LOST, Severity.STUCK, detail, remedy)
    if is_repeating and config.needs_pf_bb_config:
        detail = "the daemon goes through an unchanged spec again, as it does each minute once pf_bb_config has died"
        return Problem(FecCause.PF_BB_CONFIG_DEAD, Severity.STUCK, detail, _restart(daemon, assignment))
    return None


def _is_repeating(daemon: Workload, assignment: Assignment) -> bool:
    """Tell whether the daemon's latest round came of neither a new spec nor a new pod."""
    config, started_at = assignment.config, daemon.pods[assignment.node.name].ready_since
    if not config.is_applied:
        return config.reported_at - started_at > _START_SECONDS
    is_recent = daemon.read_at - config.reported_at < _ROUND_SECONDS
    return is_recent and config.reported_at - max(started_at, config.written_at) > _TURN_SECONDS


def _restart(daemon: Workload, assignment: Assignment) -> str:
    drain = "drains the node and " if assignment.drains else ""
    return (
        f"If this lasts, delete the daemon's pod: {daemon.restart_command(assignment.node)}. "
        f"That {drain}resets each of the node's cards, also under jobs."
    )
