"""The FEC component's reads, guards, plan and diagnosis, joined."""

import dataclasses
import functools
import time
from collections.abc import Collection, Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, report
from efa_stack.core.objects import Json
from efa_stack.core.plan import Gate, Plan
from efa_stack.core.report import Report, Severity, Status
from efa_stack.fec import diagnosis, guards, manifests, matching, plan, rights, snapshot, summary, teardown
from efa_stack.fec.settings import FecSettings
from efa_stack.fec.state import Inventory
from efa_stack.preflight.definition import Definition, Look, Prepared, Site


def prepare(settings: FecSettings, site: Site[FecSettings]) -> Prepared:
    reader = site.reader
    state = snapshot.read(reader, settings, site.owns)
    inventory = state.inventory
    errors.refuse([*guards.faults(settings, state), *guards.foreseen_faults(settings, site.previous, inventory)])

    assignments = matching.assign(settings, inventory)
    planned = plan.plan(settings, state, assignments)
    deployed = lookups.before_change(reader, state.daemon_sets, planned.daemon_sets, inventory.nodes)
    planned = deployed.with_allowances(planned)
    touches = [
        *guards.writes(assignments),
        *guards.restarts(inventory, deployed, planned.daemon_sets.get(manifests.DAEMON)),
    ]
    more = [
        *guards.withdrawal(deployed, planned.daemon_sets),
        *guards.emptying(settings, site.previous, inventory, deployed),
        *guards.stray_policies(settings, site.previous, assignments),
    ]
    return Prepared(
        planned.warning_of(_guard_jobs(reader, guards.Change(settings, touches, more))),
        (_survey(reader, settings, planned),),
        {"workloads": "sriov-fec-operator" if state.upstream.namespaces else "efa-stack"},
        summary=summary.of_a_first_run(settings, state, assignments),
    )


def check_removal(settings: FecSettings, site: Site[FecSettings]) -> Sequence[str]:
    state = snapshot.read(site.reader, site.previous or settings, site.owns)
    deployed = lookups.before_change(site.reader, state.daemon_sets, {}, state.inventory.nodes)
    touches = guards.restarts(state.inventory, deployed, None)
    warnings = _guard_jobs(site.reader, guards.Change(settings, touches, guards.withdrawal(deployed, {})))
    daemon_stays = bool(state.upstream.namespaces) and manifests.DAEMON not in state.daemon_sets
    left = teardown.leftovers(state.inventory, daemon_stays=daemon_stays)
    return (*warnings, "\n".join(["fec is switched off.", *left]))


def reason_to_keep(live: Json, site: Site[FecSettings]) -> str:
    if live["kind"] != objects.CRDS.kind:
        return ""
    return snapshot.read(site.reader, site.previous or FecSettings(), site.owns).other_use_of_the_crd


def observe(reader: Reader, settings: FecSettings, look: Look) -> Report:
    return diagnosis.diagnose(settings, snapshot.observe(reader, settings, detailed=look.detailed))


def _guard_jobs(reader: Reader, change: guards.Change) -> list[str]:
    return change.approve(snapshot.holders(reader)) if change.can_disturb else []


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


DEFINITION = Definition(
    "fec", FecSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe, reason_to_keep
)
