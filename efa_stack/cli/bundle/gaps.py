"""What a bundle lacks, and why."""

import collections
import contextlib
import dataclasses
import traceback
from collections.abc import Iterator

from efa_stack.core import errors, text
from efa_stack.core.objects import Json

_MOST_REASONS = 25
_MOST_NAMED = 30
_LONGEST_NAME = 120


@dataclasses.dataclass
class Gaps:
    """Each has the things that are missing by the reason."""

    unread: dict[str, list[str]] = dataclasses.field(default_factory=lambda: collections.defaultdict(list))
    left_out: dict[str, list[str]] = dataclasses.field(default_factory=lambda: collections.defaultdict(list))

    @contextlib.contextmanager
    def noting(self, what: str) -> Iterator[None]:
        """List `what` as unread if the block fails. A fault of ours is the very thing to send, so it ends no bundle."""
        try:
            yield
        except errors.Refusal as refusal:
            self.unread["; ".join(fault.what for fault in refusal.faults)].append(what)
        except Exception as error:
            # Its message could quote any object.
            place = traceback.extract_tb(error.__traceback__)[-1]
            why = f"efa-stack failed with {type(error).__name__} in {place.name}, {place.filename}:{place.lineno}"
            self.unread[why].append(what)

    def output(self) -> Json:
        return {"unread": _entries(self.unread), "leftOut": _entries(self.left_out)}


def lines(output: Json) -> list[str]:
    """Return `Gaps.output` as text."""
    shown = []
    for key, heading in (("unread", "Could not read:"), ("leftOut", "Left out:")):
        if output[key]:
            shown.append(heading)
        for entry in output[key]:
            shown += [f"  ({entry['why']})", *(f"    {thing}" for thing in entry["what"])]
            if more := entry["count"] - len(entry["what"]):
                shown.append(f"    and {more} more")
    return shown


def _entries(by_reason: dict[str, list[str]]) -> list[Json]:
    reasons = list(by_reason.items())
    if rest := [thing for _, things in reasons[_MOST_REASONS:] for thing in things]:
        reasons[_MOST_REASONS:] = [("for other reasons", rest)]
    return [
        {
            "what": [text.clip(thing, _LONGEST_NAME) for thing in things[:_MOST_NAMED]],
            "count": len(things),
            "why": text.clip(why, 600),
        }
        for why, things in reasons
    ]
