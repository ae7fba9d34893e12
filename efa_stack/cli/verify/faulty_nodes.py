"""`efa-stack verify --cordon`: taking nodes of proven guilt out of service, up to a limit."""

import datetime
from collections.abc import Iterator

from efa_stack.cli import cordoning, signals
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, frozen, objects, text
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json
from efa_stack.efa import out_of_service
from efa_stack.efa.verify.verdict import Verdict

DEFAULT_ALLOWANCE = "10%"


@frozen.dataclass
class Action:
    node: str
    cordoned: bool
    detail: str


def limit_of(allowance: str, node_count: int) -> int:
    """A share is rounded down, so that it is never exceeded."""
    return node_count * int(allowance[:-1]) // 100 if allowance.endswith("%") else int(allowance)


def cordon(reader: Reader, verdict: Verdict, allowance: str) -> list[Action]:
    """Return what became of each faulty node. A request that fails is among that, so that the verdict is not lost."""
    actions: list[Action] = []
    why = "the command was interrupted."
    # The user must learn of each cordon, so a signal stops the writes and not the report.
    with signals.deferred() as received:
        try:
            for action in _cordon_each(reader, verdict, allowance) if verdict.faulty else ():
                actions.append(action)
                if received:
                    break
        except errors.Refusal as refusal:
            why = f"the cluster did not confirm it ({text.clip(str(refusal))})."
    return [*actions, *(Action(failed.node, False, why) for failed in verdict.faulty[len(actions) :])]


def _cordon_each(reader: Reader, verdict: Verdict, allowance: str) -> Iterator[Action]:
    limit = limit_of(allowance, verdict.fleet_size)
    # A broken node may have lost the labels by which we select it, and still counts.
    out = set(reader.items(objects.NODES, _name_if_out))
    today = datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%d %H:%M UTC")
    for failed in verdict.faulty:
        name = failed.node
        if name not in out and len(out) >= limit:
            why = (
                f"--max-cordoned {allowance} allows {limit} of {text.count(verdict.fleet_size, 'EFA node')}, and "
                f"this run and earlier ones have taken {len(out)}. Raise it, or run `kubectl cordon {name}`."
            )
        else:
            reason = f"{failed.problem.cause} on {today}: {failed.problem.detail}"
            why = cordoning.take_out(reader, failed.tested, text.clip(reason))
        if not why:
            out.add(name)
        yield Action(name, not why, why or out_of_service.way_back(name))


def _name_if_out(raw: Json) -> str | None:
    node = Node.parse(raw)
    return node.name if node.fault else None
