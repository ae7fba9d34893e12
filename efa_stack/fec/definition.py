"""The FEC component's reads, guards, plan and diagnosis, joined."""

from collections.abc import Sequence

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects
from efa_stack.core.objects import Json
from efa_stack.core.report import Report
from efa_stack.fec import diagnosis, guards, manifests, matching, plan, rights, snapshot, summary, survey, teardown
from efa_stack.fec.settings import FecSettings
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
        (survey.gate(reader, settings, planned),),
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


DEFINITION = Definition(
    "fec", FecSettings, rights.needed, rights.WIDEST, prepare, check_removal, observe, reason_to_keep
)
