"""The last lines of the logs that a diagnosis points to."""

import concurrent.futures
import dataclasses
from collections.abc import Mapping, Sequence

from efa_stack.cli.overview import Overview
from efa_stack.cluster import logs
from efa_stack.cluster.reader import Reader
from efa_stack.core import frozen, objects, redaction, rights, text
from efa_stack.core.objects import Json
from efa_stack.core.report import Log

RIGHTS = tuple(rights.to(objects.POD_LOGS, "get"))
"""Without it, `status` says that it may not read the log."""
MAX_READS = 6
LAST_LINES = 8
_MOST_BYTES = 64 * 1024


@frozen.dataclass
class Quote:
    log: Log
    lines: Sequence[str] = ()
    unread: str = ""
    """Why there are no lines."""
    cut: bool = False
    """The lines are so long that the very last are missing."""

    def __str__(self) -> str:
        subject = f"The log of {self.log.namespace}/{self.log.pod}, container {self.log.container},"
        if self.unread:
            heading = f"{subject} was not read: {self.unread}."
        elif self.cut:
            heading = f"{subject} has lines too long to read to its end."
            if self.lines:
                heading += " Shortly before that, it has:"
        else:
            heading = f"{subject} ends:" if self.lines else f"{subject} is empty."
        return text.printable("\n".join([f"    {heading}", *(f"    | {line}" for line in self.lines)]))

    def output(self) -> Json:
        outcome = {"unread": self.unread} if self.unread else {"lines": list(self.lines), "cut": self.cut}
        return dataclasses.asdict(self.log) | outcome


Quotes = Mapping[Log | None, Quote]


class Quoter:
    """A watch prints whenever any node changes, so a log is read again only once its problem has changed."""

    def __init__(self, reader: Reader) -> None:
        self._reader = reader
        self._known: dict[tuple[Log, str, str], Quote] = {}

    def quotes(self, overview: Overview) -> Quotes:
        """A cause has one log however many nodes have it: that of the node whose details are shown."""
        problems = [problem for component in overview.components for problem in component.report.problems]
        by_log: dict[Log, tuple[Log, str, str]] = {}
        for problem in sorted(problems, key=lambda problem: -problem.severity):
            if problem.log:
                by_log.setdefault(problem.log, (problem.log, problem.cause, problem.detail))
        wanted = list(by_log.values())
        with concurrent.futures.ThreadPoolExecutor(MAX_READS) as pool:
            quotes = list(
                pool.map(lambda key: self._known.get(key) or _quote(self._reader, key[0]), wanted[:MAX_READS])
            )
        # A container that has only just started again has yet to write.
        self._known = {key: quote for key, quote in zip(wanted, quotes, strict=False) if quote != Quote(quote.log, [])}
        quotes += [Quote(log, unread=f"no more than {MAX_READS} logs are quoted") for log, _, _ in wanted[MAX_READS:]]
        return {quote.log: quote for quote in quotes}


def read(reader: Reader, overview: Overview) -> Quotes:
    return Quoter(reader).quotes(overview)


def why_unread(answer: logs.Unread, namespace: str) -> str:
    return f"this user may not get pods/log in namespace {namespace}" if answer.forbidden else answer.reason


def _quote(reader: Reader, log: Log) -> Quote:
    answer = logs.read(reader, log.namespace, log.pod, log.container, most_bytes=_MOST_BYTES, last_lines=LAST_LINES)
    if isinstance(answer, logs.Unread):
        return Quote(log, unread=text.clip(why_unread(answer, log.namespace), 500))
    # The output of `status` is pasted into tickets, and a build's log can repeat a proxy's password.
    lines = [text.clip(line) for line in redaction.redact(answer.whole_lines).split("\n") if line.strip()]
    return Quote(log, lines, cut=answer.is_cut)
