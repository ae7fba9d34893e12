"""A node that did not pass: what is wrong with it, and whether that is proven."""

import dataclasses

from efa_stack.core import frozen, text
from efa_stack.core.nodes import Node
from efa_stack.core.report import Problem, Severity
from efa_stack.efa.verify import evidence, speeds
from efa_stack.efa.verify.causes import TrafficCause
from efa_stack.efa.verify.devices import DeviceSurvey
from efa_stack.efa.verify.evidence import End, Evidence, SpeedReading

_IF_SLOW = (
    "Check that the node is in the same placement group as its peers, and its kernel log for the efa driver. If it "
    "stays slow, stop and start the instance, which moves it to other hardware, or replace it."
)


@frozen.dataclass
class FailedNode:
    tested: Node
    """As it was before the test."""
    problem: Problem
    """Of this node alone."""
    devices: tuple[str, ...] = ()
    """With `--all-devices`, those that are to blame."""
    doubt: str = ""
    """Why its guilt is not proven. Empty when it is."""
    megabytes_per_second: float = 0
    """Its worst device's best result. 0 when that failed."""

    @property
    def node(self) -> str:
        return self.tested.name


def of(known: Evidence, name: str) -> FailedNode:
    bad = known.bad_ends_of(name)
    doubts = {end: _doubt(known, end) for end in bad}
    ends = [end for end in bad if not doubts[end]] or bad
    # The latest try was against the soundest partner, and a slow result says more than a partner's failure.
    telling = {end: max(reversed(known.readings_of(end)), key=lambda reading: reading.speed) for end in ends}
    worst = min(ends, key=lambda end: telling[end].speed)
    problem = flaw(known, telling[worst])
    devices = tuple(filter(None, (_device_name(known, end) for end in ends)))
    detail = problem.detail
    if devices:
        total = len(known.ends_of(name))
        named = text.some(devices) if len(devices) < total or total == 1 else "every device"
        detail = f"{named} ({len(devices)} of {text.count(total, 'device')}): {detail}"
    problem = dataclasses.replace(problem, detail=detail, nodes=(name,))
    return FailedNode(known.nodes[name], problem, devices, doubts[worst], telling[worst].speed)


def flaw(known: Evidence, reading: SpeedReading) -> Problem:
    """Return what is wrong with a reading that is not good."""
    if isinstance(reading.outcome, Problem):
        return reading.outcome
    standard = known.standard_for(reading)
    if standard.median and standard.floor > standard.minimum:
        median = f"the median of {reading.pair.server.instance_type}, {standard.median:.0f} MB/s"
        limit = f"more than {speeds.SLOW_PERCENT}% below {median}"
    else:
        limit = f"below --min-bandwidth, {standard.minimum:g} MB/s"
    detail = f"{reading.speed:.0f} MB/s is {limit}"
    return Problem(TrafficCause.SLOW, Severity.FATAL, detail, _IF_SLOW, reading.pair.names)


def _doubt(known: Evidence, end: End) -> str:
    outcomes = [reading.outcome for reading in known.readings_of(end)]
    if any(isinstance(one, Problem) and one.cause == TrafficCause.NO_CONTROL_CONNECTION for one in outcomes):
        return "a pod that cannot be reached over TCP says nothing of EFA"
    if not known.witnesses_against(end):
        return (
            "it was tried with no node of its type and node group that passed, so the fault may be its partner's or "
            "common to all"
        )
    if not known.is_accused(end):
        return (
            f"too few nodes were free to try it {evidence.TRIES} times, against {evidence.WITNESSES} nodes that passed"
        )
    if known.is_guilty(end):
        return ""
    if any(map(known.is_good, known.controls_for(end))):
        return f"it is within {evidence.MARGIN_PERCENT}% of a pair that passed, which may be chance"
    return "no other pair passed afterwards, so the fault may be common to all by now"


def _device_name(known: Evidence, end: End) -> str | None:
    for reading in known.readings_of(end):
        if isinstance(outcome := known.results[reading.turn].outcome, DeviceSurvey):
            link = outcome.links[end.position]
            return (link.server if end == reading.ends[0] else link.client).name
    return None
