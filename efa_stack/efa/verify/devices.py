"""What the two pods of `--all-devices` report: one exchange for each device, and the error counters that rose."""

import dataclasses
import math
import re
from collections.abc import Mapping, Sequence

from efa_stack.core import frozen, text
from efa_stack.core.report import Problem
from efa_stack.efa.verify import pingpong, symptoms
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.side import Side
from efa_stack.efa.verify.symptoms import Measurement

# pingpong.sh writes the name, the exit code, MB/sec, usec/xfer and each counter's rise. "x" is "not known".
_FIGURE = r"(\d+\.\d+|x)"
_LINE = re.compile(rf"^device (\S+) (\d+) {_FIGURE} {_FIGURE}((?: (?:\d+|x)){{{len(pingpong.COUNTERS)}}})\n", re.M)


@frozen.dataclass
class Device:
    name: str
    rises: Mapping[str, int] = dataclasses.field(default_factory=dict)
    """By counter, during one exchange. One that could not be read is absent."""


@frozen.dataclass
class DevicePair:
    server: Device
    client: Device
    outcome: Measurement | Problem


@frozen.dataclass
class DeviceSurvey:
    links: Sequence[DevicePair]
    """The node with fewer devices starts again from its first."""


@frozen.dataclass
class _Line:
    device: Device
    code: int
    measurement: Measurement | None

    @property
    def ending(self) -> str:
        if self.code in symptoms.TIMED_OUT:
            return f"the exchange did not end in {pingpong.DEVICE_SECONDS} s"
        return f"exit code {self.code}" if self.code else "it printed no result"


def judge(
    sides: Sequence[Side], exchanges: int, start_seconds: int, since_first_end: float = 0
) -> DeviceSurvey | Problem | None:
    """Like `symptoms.judge`. A pod ends with exit code 0 once it has tried each device, whatever came of that."""
    if len(sides) < 2 or any(side.code != 0 for side in sides):
        unfinished = [_as_running(side) if side.code == 0 else side for side in sides]
        seconds = pingpong.seconds_for(exchanges)
        return _problem(symptoms.judge(unfinished, start_seconds, since_first_end, exchange_seconds=seconds))

    reports = [_lines(side) for side in sides]
    for side, lines in zip(sides, reports, strict=True):
        if len(lines) != exchanges:
            detail = f"the pod's report has {len(lines)} of {text.count(exchanges, 'exchange')}"
            return symptoms.failure(TrafficCause.TEST_FAILED, detail, [side])
    steps = list(zip(*reports, strict=True))
    failed = [step for step in steps if not all(line.measurement for line in step)]
    # When no device works, the cause is seldom a device.
    of_all = _cause_of_all(sides, steps[0]) if len(failed) == exchanges else None
    if of_all and len(of_all.nodes) == 1:
        return of_all

    links = []
    for step in steps:
        server, client = step
        outcome: Measurement | Problem | None = client.measurement if server.measurement else None
        outcome = outcome or of_all or _device_failure(sides, step, has_words=step is failed[0])
        links.append(DevicePair(server.device, client.device, outcome))
    return DeviceSurvey(links)


def _lines(side: Side) -> list[_Line]:
    lines = []
    for name, code, megabytes, microseconds, counters in _LINE.findall(side.message):
        rises = zip(pingpong.COUNTERS, counters.split(), strict=True)
        device = Device(text.clip(name, 64), {counter: int(rise) for counter, rise in rises if rise != "x"})
        is_measured = code == "0" and "x" not in (megabytes, microseconds)
        measurement = Measurement(float(megabytes), float(microseconds)) if is_measured else None
        lines.append(_Line(device, int(code), measurement))
    return lines


def _during(side: Side, line: _Line) -> Side:
    """Return the pod as it would be had it made only its first failed exchange, whose words the report has."""
    phase, reason = ("Failed", "Error") if line.code else ("Succeeded", "")
    return dataclasses.replace(side, phase=phase, reason=reason, code=line.code, message=_LINE.sub("", side.message))


def _as_running(side: Side) -> Side:
    return dataclasses.replace(side, phase="Running", reason="", code=None)


def _cause_of_all(sides: Sequence[Side], first: Sequence[_Line]) -> Problem | None:
    server, client = map(_during, sides, first)
    # A server that ran out of time was waiting for its client, and has not failed by itself.
    server = _as_running(server) if server.code in symptoms.TIMED_OUT else server
    return _problem(symptoms.judge([server, client], 0, math.inf, exchange_seconds=pingpong.DEVICE_SECONDS))


def _device_failure(sides: Sequence[Side], step: Sequence[_Line], *, has_words: bool) -> Problem:
    endings = []
    for side, line in zip(sides, step, strict=True):
        if not line.measurement:
            has_spoken = has_words and line.code and line.code not in symptoms.TIMED_OUT
            endings.append(
                f"on {line.device.name} of {side.node}, {_during(side, line).words if has_spoken else line.ending}"
            )
    return symptoms.failure(TrafficCause.DEVICE_FAILED, "; ".join(endings), sides)


def _problem(outcome: Measurement | Problem | None) -> Problem | None:
    return outcome if isinstance(outcome, Problem) else None
