"""What a diagnosis says of FEC nodes without holding a run back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

from efa_stack.core import text, workloads
from efa_stack.core.causes import Cause
from efa_stack.core.report import Problem, Severity
from efa_stack.fec import hardware, pods
from efa_stack.fec.causes import FecCause
from efa_stack.fec.matching import Assignment
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Observation


def advice(settings: FecSettings, observed: Observation, assignments: Mapping[str, Assignment]) -> Iterator[Problem]:
    """Yield what does not hold a run back, and is likely not what the user meant."""
    yield from _labeler_notes(observed)
    for name, assignment in assignments.items():
        yield from _notes(FecCause.PRIORITY_TIE, name, assignment.ties, "Give the policies different priorities.")
        spare = [
            card
            for card in assignment.config.cards
            if card not in assignment.winners and card.device in hardware.MODELS
        ]
        details = [f"no policy matches the {hardware.MODELS[card.device].name} at {card.address}" for card in spare]
        yield from _notes(FecCause.UNMATCHED_CARD, name, details, "Add a policy, if the card is to have VFs.")
    selected = {node.name for node in observed.inventory.nodes if node.has(settings.node_selector)}
    if cardless := observed.inventory.cardless & selected:
        remedy = f"If the card was taken out, run `kubectl label node {min(cardless)} {hardware.LABEL}-`."
        detail = "the daemon lists no card"
        yield Problem(
            FecCause.NO_CARDS, Severity.NOTE, detail, remedy, tuple(sorted(cardless)), if_strict=Severity.FATAL
        )
    yield from workloads.not_linux(observed.unlabelled, selector_key="nodeSelector")


def unused_policies(settings: FecSettings, assignments: Iterable[Assignment]) -> Iterator[Problem]:
    unused = {policy.name for policy in settings.policies}
    for assignment in assignments:
        unused -= {policy.name for policy in assignment.winners.values()}
    if unused:
        remedy = "Check its selectors and priority. Run `pulumi up` again when a node for it has joined."
        yield Problem(FecCause.UNUSED_POLICY, Severity.NOTE, f"no card goes to policy {text.some(unused)}", remedy)


def _notes(cause: Cause, node: str, details: Sequence[str], remedy: str) -> list[Problem]:
    return [Problem(cause, Severity.NOTE, "; ".join(details), remedy, (node,))] if details else []


def _labeler_notes(observed: Observation) -> Iterator[Problem]:
    """A node keeps its label, so where all have one, a broken labeler would harm only the next node to join."""
    for node in observed.inventory.nodes:
        if node.ready and node.name in observed.labeler.pods:
            problem = pods.problem_on(observed, observed.labeler, node, "labeler")
            if problem and problem.severity >= Severity.STUCK:
                detail = f"the labeler fails, so the cards of a new node would not be found: {problem.detail}"
                remedy = problem.remedy
                yield Problem(FecCause.LABELER_FAILING, Severity.NOTE, detail, remedy, (node.name,), Severity.STUCK)
