"""The logs of a bundle's pods."""

import concurrent.futures
import re
import time
from collections.abc import Collection, Iterator, Sequence

from efa_stack.cli.bundle.collecting import Collected
from efa_stack.cli.bundle.source import Fetcher
from efa_stack.cli.status import logs as status_logs
from efa_stack.cluster import logs
from efa_stack.core import frozen, objects, text
from efa_stack.core.objects import Json, dig

MOST_LOGS = 80
LAST_LINES = 500
MOST_KEPT = 128 * 1024
"""Characters, from the end of a log."""
_MOST_READ = 1024 * 1024
_SECONDS = 60
"""A kubelet that does not answer takes ten for each log."""
_AT_ONCE = 8
_OF_KMM = "kmm-operator-"
_START_OF_AN_ENTRY = re.compile(r"[IWEF]\d{4} |panic: ")
_ABOUT_A_MODULE = re.compile(r"module|namespace", re.IGNORECASE)


@frozen.dataclass
class Wanted:
    namespace: str
    pod: str
    container: str
    previous: bool

    def __str__(self) -> str:
        return f"the {'previous ' if self.previous else ''}log of {self.namespace}/{self.pod}/{self.container}"


def read(source: Fetcher, collected: Collected, nodes: Sequence[Json]) -> dict[Wanted, str]:
    """Return them redacted, so call this once every object has been through the sieve."""
    gaps = source.gaps
    wanted: list[Wanted] = []
    dead = {node["metadata"]["name"] for node in nodes if not objects.is_true(node, "Ready")}
    for pod in collected.pods:
        for log in _logs_of(pod):
            if pod["spec"].get("nodeName") in dead:
                gaps.unread["the node is NotReady"].append(str(log))
            elif len(wanted) < MOST_LOGS:
                wanted.append(log)
            else:
                gaps.left_out[f"a bundle has {MOST_LOGS} logs, those of failing pods first"].append(str(log))
    deadline = time.monotonic() + _SECONDS

    def fetch(log: Wanted) -> logs.Excerpt | logs.Unread:
        if source.is_down or time.monotonic() > deadline:
            return logs.Unread("the API server or the nodes had stopped answering")
        where = log.namespace, log.pod, log.container
        return logs.read(source.reader, *where, most_bytes=_MOST_READ, last_lines=LAST_LINES, previous=log.previous)

    kept = {}
    with concurrent.futures.ThreadPoolExecutor(_AT_ONCE) as pool:
        for log, answer in zip(wanted, pool.map(fetch, wanted), strict=True):
            if isinstance(answer, logs.Unread):
                gaps.unread[status_logs.why_unread(answer, log.namespace)].append(str(log))
            else:
                kept[log] = _tidied(source, log, answer, collected.module_names)
    return kept


def _logs_of(pod: Json) -> Iterator[Wanted]:
    where = pod["metadata"]["namespace"], pod["metadata"]["name"]
    for kind in ("containerStatuses", "initContainerStatuses"):
        for status in dig(pod, "status", kind, default=[]):
            has_started, has_ended_before = not dig(status, "state", "waiting"), dig(status, "lastState", "terminated")
            if has_started or has_ended_before:
                yield Wanted(*where, status["name"], previous=False)
            # While a container waits to start again, its log is that of the previous run anyway.
            if has_started and has_ended_before:
                yield Wanted(*where, status["name"], previous=True)


def _tidied(source: Fetcher, log: Wanted, content: logs.Excerpt, module_names: Collection[str]) -> str:
    lines = content.whole_lines.split("\n")
    if content.is_cut:
        source.gaps.left_out["its last lines are too long to read"].append(f"the end of {log}")
    if log.pod.startswith(_OF_KMM):
        ours = [line for line in lines if not line or _is_of_no_other_module(line, module_names)]
        if len(ours) < len(lines):
            what = f"{text.count(len(lines) - len(ours), 'line')} of {log}"
            source.gaps.left_out["they may be about other people's Modules"].append(what)
        lines = ours
    redacted: str = source.sieve.redacted("\n".join(lines))
    shown = "\n".join(text.printable(line.expandtabs()) for line in redacted.split("\n"))
    if len(shown) > MOST_KEPT:
        source.gaps.left_out[f"a log is cut to its last {MOST_KEPT // 1024} KiB"].append(f"the start of {log}")
    return shown[-MOST_KEPT:]


def _is_of_no_other_module(line: str, our_names: Collection[str]) -> bool:
    # Someone else's Module can have a name that starts or ends with that of ours.
    if any(re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w.-])", line) for name in our_names):
        return True
    return bool(_START_OF_AN_ENTRY.match(line)) and not _ABOUT_A_MODULE.search(line)
