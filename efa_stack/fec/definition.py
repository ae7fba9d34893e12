"""The FEC component's reads, guards, plan and diagnosis, joined."""

import dataclasses
import functools
import time
from collections.abc import Collection, Sequence

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, report
from efa_stack.core.plan import Gate, Plan
from efa_stack.core.report import Report, Severity, Status
from efa_stack.fec import diagnosis, guards, matching, plan, rights, snapshot
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Fleet
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: FecSettings, site: Site[FecSettings]) -> Prepared:
    reader = site.reader
    state = snapshot.read(reader, settings, site.owns)
    errors.refuse(guards.faults(settings, state))

    assignments = matching.assign(settings, state.fleet)
    planned = plan.plan(settings, state, assignments)
    touches = guards.writes(assignments)
    if not state.upstream.namespaces:
        touches += guards.restarts(state.fleet, state.daemon_set, planned.manifest(plan.DAEMON))
    warnings = guards.reload(touches, snapshot.holders(reader, touches), settings.allow_reload)
    return Prepared(
        planned.warning_of(warnings),
        (_survey(reader, settings, planned),),
        {"workloads": "sriov-fec-operator" if state.upstream.namespaces else "efa-stack"},
    )


def check_removal(settings: FecSettings, site: Site[FecSettings]) -> Sequence[str]:
    reader, previous = site.reader, site.previous
    assert previous
    state = snapshot.read(reader, previous, site.owns)
    daemon_stays = bool(state.upstream.namespaces)
    touches = [] if daemon_stays else guards.restarts(state.fleet, state.daemon_set, None)
    warnings = guards.reload(touches, snapshot.holders(reader, touches), settings.allow_reload)
    left = diagnosis.leftovers(state.fleet, daemon_stays=daemon_stays)
    return (*warnings, "\n".join(["fec is switched off.", *left]))


def observe(reader: Reader, settings: FecSettings, look: Look) -> Report:
    return diagnosis.diagnose(settings, snapshot.observe(reader, settings, detailed=look.detailed))


def _survey(reader: Reader, settings: FecSettings, planned: Plan) -> Gate:
    """Return the wait for the nodes' cards, which adds the specs that could not be planned.

    A node that never reports must not stop the others. So the gate opens when its time is up, and the last wait
    names that node.
    """
    seconds = settings.wait.discovery_seconds
    patience = {Severity.WAITING: seconds, Severity.STUCK: min(seconds, report.STUCK_SECONDS), Severity.FATAL: 0}
    first_look = functools.cache(time.monotonic)
    patched = {step.manifest["metadata"]["name"] for step in planned.objects if step.patch}

    def probe() -> Report:
        started = first_look()
        seen = snapshot.observe(reader.cached(), settings)
        if conflicts := diagnosis.conflicts(settings, seen):
            return report.held("no spec was written", *conflicts)
        problems = diagnosis.undiscovered(settings, seen)
        if any(time.monotonic() - started < patience[problem.severity] for problem in problems):
            return dataclasses.replace(report.held("not every card is known", *problems), outlook=Severity.WAITING)
        return Report(Status.READY, "the cards are known", found=_late_specs(reader, settings, seen.fleet, patched))

    workloads = tuple(step.key for step in planned.objects if not step.patch)
    return Gate(plan.SURVEY, workloads, seconds + report.STUCK_SECONDS, probe, adds=lambda late: late)


def _late_specs(reader: Reader, settings: FecSettings, fleet: Fleet, patched: Collection[str]) -> Plan:
    """A node where pods would suffer is left for the next run, which can be approved."""
    late = [each for each in matching.assign(settings, fleet) if each.needs_write and each.node.name not in patched]
    holders = snapshot.holders(reader, guards.writes(late))
    late = guards.undisturbing(late, holders, settings.allow_reload)
    warnings = guards.reload(guards.writes(late), holders, settings.allow_reload)
    return Plan(tuple(plan.patch(settings, each.config, each.spec) for each in late), tuple(warnings))


DEFINITION = Definition("fec", FecSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe)
