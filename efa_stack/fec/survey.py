"""The gate between the workloads and the specs."""

import dataclasses
import functools
import time
from collections.abc import Collection

from efa_stack.cluster.reader import Reader
from efa_stack.core import report
from efa_stack.core.plan import Gate, Plan
from efa_stack.core.report import Report, Severity, Status
from efa_stack.fec import diagnosis, guards, matching, plan, snapshot
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Inventory


def gate(reader: Reader, settings: FecSettings, planned: Plan) -> Gate:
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
        observed = snapshot.observe(reader.cached(), settings)
        if conflicts := diagnosis.conflicts(settings, observed):
            return report.held("no spec was written", *conflicts)
        problems = diagnosis.undiscovered(settings, observed)
        if any(time.monotonic() - started < patience[problem.severity] for problem in problems):
            return dataclasses.replace(report.held("not every card is known", *problems), outlook=Severity.WAITING)
        return Report(
            Status.READY, "the cards are known", found=_late_specs(reader, settings, observed.inventory, patched)
        )

    workloads = tuple(step.key for step in planned.objects if not step.patch)
    return Gate(plan.SURVEY, workloads, seconds + report.STUCK_SECONDS, probe, adds=lambda late: late)


def _late_specs(reader: Reader, settings: FecSettings, inventory: Inventory, patched: Collection[str]) -> Plan:
    """A node where pods would suffer is left for the next run, which can be approved."""
    late = [
        entry for entry in matching.assign(settings, inventory) if entry.needs_write and entry.node.name not in patched
    ]
    holders = snapshot.holders(reader) if late else []
    late = guards.undisturbing(late, holders, settings.allow_reload)
    warnings = guards.Change(settings, guards.writes(late)).approve(holders)
    return Plan(tuple(plan.patch(settings, entry.config, entry.spec) for entry in late), tuple(warnings))
