"""The reads, guards and plan of the alerts, joined."""

import dataclasses

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, report, rights, text
from efa_stack.core.causes import Shared
from efa_stack.core.objects import Json
from efa_stack.core.plan import Declared, Gate, Plan
from efa_stack.core.report import Problem, Report, Severity, Status
from efa_stack.efa.alerts import exporter, home, rules, snapshot, state
from efa_stack.efa.alerts import rights as alert_rights
from efa_stack.efa.alerts.queries import Queries
from efa_stack.efa.alerts.state import Monitoring
from efa_stack.efa.settings import ALERTS_KEY, Alerts, EfaSettings
from efa_stack.efa.target import Target
from efa_stack.preflight.definition import Prepared, Site

KEY = "alerts"
IN_FORCE = "alerts-in-force"


def added(prepared: Prepared, alerts: Plan, reader: Reader) -> Prepared:
    gate = Gate(IN_FORCE, (KEY,), report.STUCK_SECONDS, lambda: _in_force(reader, alerts.manifest(KEY)))
    whole = Plan((*prepared.plan.objects, *alerts.objects), (*prepared.plan.warnings, *alerts.warnings))
    return dataclasses.replace(prepared, plan=whole, gates=(*prepared.gates, gate))


def plan(target: Target, options: Alerts, site: Site[EfaSettings], *, has_revisions: bool) -> Plan:
    reader = site.reader
    reads = [right for right in alert_rights.needed(options, reader.platform) if not right.writes]
    errors.refuse(rights.missing(reader.context, reader.denied(reads)))
    monitoring, queries = snapshot.read(reader), Queries(target, has_revisions)

    place = home.find(target.settings, options, monitoring)
    warnings = [*place.warnings, *_check_series(monitoring, place, queries.needs, is_first=KEY not in site.held)]
    if queries.invisible_labels:
        warnings.append(
            f"{ALERTS_KEY}: Prometheus cannot tell the empty label {text.some(queries.invisible_labels)} of "
            "nodeSelector from an absent one. So a node with no pod of the plugin raises no alert. "
            "Select by a label that has a value."
        )
    if target.uses_dra and KEY not in site.held:
        warnings.append(
            f"{ALERTS_KEY}: kube-state-metrics does not export what a DRA driver publishes, so no alert tells of a "
            "node with DRA that offers too few devices. `efa-stack status` does, so run it on a schedule."
        )
    return Plan((Declared(KEY, place.manifest(rules.rules(queries, options))),), tuple(warnings))


def _check_series(
    monitoring: Monitoring, place: home.Home, needs: exporter.NeededSeries, *, is_first: bool
) -> list[str]:
    """Once the rules are there, EfaAlertsBlind tells of a gap, which then holds up no change of the driver."""
    # OpenShift exports every node label (openshift/cluster-monitoring-operator, assets/kube-state-metrics/).
    if monitoring.is_open_shift:
        return []
    if why := exporter.why_unknown(monitoring.exporters):
        return [
            f"{ALERTS_KEY}: it is unknown whether {state.EXPORTER} exports what the alerts need, as {why}. "
            f"If it does not, EfaAlertsBlind fires. {exporter.how_to_allow(needs.node_labels)}"
        ]
    gaps = exporter.gaps(monitoring.exporters or (), needs)
    if gaps and is_first:
        remedy = f"Mend the above. {home.SWITCH_OFF}"
        raise errors.Refusal(*gaps, errors.Fault(ALERTS_KEY, "the alerts would miss faults", remedy))
    if gaps:
        return [f"{ALERTS_KEY}: {gap}" for gap in gaps]
    # Another product's copy, which this Prometheus need not scrape, may be all that fills a gap.
    namespace = place.prometheus["metadata"]["namespace"]
    beside = [workload for workload in monitoring.exporters or () if workload["metadata"]["namespace"] == namespace]
    unless = f"unless Prometheus {objects.path_of(place.prometheus)} scrapes another one too"
    return [f"{ALERTS_KEY}: {unless}, {gap}" for gap in exporter.gaps(beside, needs)] if beside else []


def _in_force(reader: Reader, wanted: Json) -> Report:
    """Pulumi compares with its state, so it leaves a hand edit. Nor does it see what a webhook changes."""
    if _contains(lookups.live(reader, wanted), wanted):
        return Report(Status.READY, "the alerts are in force")
    detail = f"{objects.describe(wanted)} has other labels or rules than the settings and Prometheus call for"
    remedy = "Run `pulumi up --refresh`. If this stays, an admission webhook or a controller changes the object."
    return report.held("the alerts are not in force", Problem(Shared.NOT_APPLIED, Severity.FATAL, detail, remedy))


def _contains(live: object, wanted: object) -> bool:
    """A policy may add to the object, such as a team's label on each rule."""
    if isinstance(live, dict) and isinstance(wanted, dict):
        return all(_contains(live.get(key), value) for key, value in wanted.items())
    if isinstance(live, list) and isinstance(wanted, list):
        return all(any(_contains(entry, item) for entry in live) for item in wanted)
    return live == wanted
