"""The reads, guards and plan of the alerts, joined."""

from efa_stack.core import errors, rights, text
from efa_stack.core.plan import Declared, Plan
from efa_stack.efa.alerts import exporter, home, rules, snapshot, state
from efa_stack.efa.alerts import rights as alert_rights
from efa_stack.efa.alerts.queries import Queries
from efa_stack.efa.alerts.state import Monitoring
from efa_stack.efa.settings import ALERTS_KEY, Alerts, EfaSettings
from efa_stack.efa.target import Target
from efa_stack.preflight.definition import Site

KEY = "alerts"


def plan(target: Target, options: Alerts, site: Site[EfaSettings], *, has_revisions: bool) -> Plan:
    reader = site.reader
    reads = [right for right in alert_rights.needed(options, reader.platform) if not right.writes]
    errors.refuse(rights.missing(reader.context, reader.denied(reads)))
    monitoring, queries = snapshot.read(reader), Queries(target, has_revisions)

    place = home.find(target.settings, options, monitoring)
    warnings = [*place.warnings, *_check_series(monitoring, queries.needs, is_first=KEY not in site.held)]
    if queries.invisible_labels:
        warnings.append(
            f"{ALERTS_KEY}: Prometheus cannot tell the empty label {text.some(queries.invisible_labels)} of "
            "nodeSelector from an absent one. So a node with no pod of the plugin raises no alert. "
            "Select by a label that has a value."
        )
    return Plan((Declared(KEY, place.manifest(rules.rules(queries, options))),), tuple(warnings))


def _check_series(monitoring: Monitoring, needs: exporter.Needs, *, is_first: bool) -> list[str]:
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
    return [f"{ALERTS_KEY}: {gap}" for gap in gaps]
