"""The kind, namespace and labels that make this cluster's Prometheus evaluate the rules.

What a Prometheus object's fields mean is in prometheus-operator, pkg/apis/monitoring/v1/prometheus_types.go.
"""

import dataclasses
import json
from collections.abc import Iterator, Mapping, Sequence

from efa_stack.core import errors, frozen, manifests, nodes, objects, text
from efa_stack.core.objects import Api, Json, dig
from efa_stack.efa.alerts import operators, state
from efa_stack.efa.alerts.operators import PrometheusOperator
from efa_stack.efa.alerts.state import Monitoring
from efa_stack.efa.settings import ALERTS_KEY, Alerts, EfaSettings

SWITCH_OFF = f"To do without alerts, run `pulumi config set --path {ALERTS_KEY} false`."
_ANY_VALUE = "efa-stack"
_GROUP = "efa-stack"


@frozen.dataclass
class Home:
    api: Api
    name: str
    namespace: str
    labels: Mapping[str, str] = dataclasses.field(default_factory=dict)
    warnings: Sequence[str] = ()
    prometheus: Json = dataclasses.field(default_factory=dict)
    """The one that is to evaluate the rules. It is empty on OpenShift."""

    def manifest(self, rules: Sequence[Json]) -> Json:
        spec = {"groups": [{"name": _GROUP, "rules": list(rules)}]}
        manifest = manifests.new(self.api, self.name, self.namespace, spec=spec)
        manifest["metadata"] |= objects.compact({"labels": dict(self.labels)})
        return manifest


def find(settings: EfaSettings, options: Alerts, monitoring: Monitoring) -> Home:
    """Raise a `Refusal` if nothing would evaluate the rules."""
    if monitoring.is_open_shift:
        return _on_open_shift(settings, options, monitoring)
    if monitoring.rule_api is None:
        raise _unevaluated(
            "the cluster does not serve the kinds Prometheus and PrometheusRule",
            "Install the Prometheus Operator and a Prometheus, such as with the chart kube-prometheus-stack.",
        )
    # A namespace that a plan names is made if it is missing, and later deleted. That must be none but our own.
    namespaces = {settings.namespace: _labels_once_made(settings.namespace), **monitoring.namespaces}
    if options.namespace and options.namespace not in namespaces:
        raise errors.Refusal(errors.Fault(f"{ALERTS_KEY}.namespace", "does not exist", "Create it, or name another."))

    homes: list[Home] = []
    faults: list[errors.Fault] = []
    for prometheus in _candidates(options, monitoring):
        with errors.collect(faults):
            run_by = operators.of(prometheus, monitoring.operators)
            homes.append(_with(prometheus, run_by, settings, options, namespaces))
    if not homes:
        summary = _unevaluated("no Prometheus would load them", "Mend one of those above.")
        raise errors.Refusal(*faults, *summary.faults)
    home, *others = homes
    warnings = list(_doubts(home, monitoring))
    if others:
        warnings.append(
            f"{ALERTS_KEY}: the rules are made for Prometheus {objects.path_of(home.prometheus)}. If it is "
            f"{text.some(objects.path_of(other.prometheus) for other in others)} that scrapes {state.EXPORTER}, "
            "say which with `alerts: {prometheus: NAMESPACE/NAME}`."
        )
    return dataclasses.replace(home, warnings=warnings)


def _name(settings: EfaSettings) -> str:
    return f"{settings.name}-efa-alerts"


def _unevaluated(why: str, remedy: str) -> errors.Refusal:
    return errors.Refusal(
        errors.Fault(ALERTS_KEY, f"nothing would evaluate the rules, as {why}", f"{remedy} {SWITCH_OFF}")
    )


def _on_open_shift(settings: EfaSettings, options: Alerts, monitoring: Monitoring) -> Home:
    """Monitoring for user projects would load a PrometheusRule, but hides the nodes' series from it."""
    if monitoring.rule_api is None:
        raise _unevaluated("this OpenShift serves no AlertingRule", "OpenShift has that kind from 4.14.")
    path = f"{state.OPEN_SHIFT_MONITORING}/{state.OPEN_SHIFT_PROMETHEUS}"
    for key, written, only in [
        ("prometheus", options.prometheus, path),
        ("namespace", options.namespace, state.OPEN_SHIFT_MONITORING),
    ]:
        if written not in (None, only):
            raise errors.Refusal(errors.Fault(f"{ALERTS_KEY}.{key}", f"can only be {only} on OpenShift", "Remove it."))
    if idle := _why_idle(monitoring.prometheuses[0]) if monitoring.prometheuses else "does not exist":
        raise _unevaluated(f"Prometheus {path} {idle}", "`oc describe clusteroperator monitoring` may say why.")
    return Home(monitoring.rule_api, _name(settings), state.OPEN_SHIFT_MONITORING)


def _candidates(options: Alerts, monitoring: Monitoring) -> list[Json]:
    """First those beside kube-state-metrics, which likely scrape it. Then by age, so that a new one moves nothing."""
    by_path = {objects.path_of(prometheus): prometheus for prometheus in monitoring.prometheuses}
    if not by_path:
        raise _unevaluated("the cluster has no Prometheus object", "Create one. A PrometheusAgent evaluates no rules.")
    if options.prometheus in by_path:
        return [by_path[options.prometheus]]
    if options.prometheus:
        remedy = f"The cluster has {text.some(by_path)}."
        raise errors.Refusal(errors.Fault(f"{ALERTS_KEY}.prometheus", "names no Prometheus object", remedy))
    with_exporter = {exporter["metadata"]["namespace"] for exporter in monitoring.exporters or ()}

    def rank(prometheus: Json) -> tuple[bool, str]:
        metadata = prometheus["metadata"]
        return metadata["namespace"] not in with_exporter, metadata.get("creationTimestamp", "")

    return sorted(by_path.values(), key=rank)


def _why_idle(prometheus: Json) -> str:
    if "deletionTimestamp" in prometheus["metadata"]:
        return "is being deleted"
    if dig(prometheus, "spec", "paused"):
        return "is paused, and so loads no new rules"
    return "has 0 replicas" if dig(prometheus, "spec", "replicas") == 0 else ""


def _with(
    prometheus: Json,
    run_by: Sequence[PrometheusOperator],
    settings: EfaSettings,
    options: Alerts,
    namespaces: Mapping[str, Mapping[str, str]],
) -> Home:
    """Return the home in which this Prometheus evaluates the rules, or raise why there is none."""
    spec, beside, name = dig(prometheus, "spec", default={}), prometheus["metadata"]["namespace"], _name(settings)

    def refusal(what: str, remedy: str = "") -> errors.Refusal:
        return errors.Refusal(errors.Fault(f"Prometheus {objects.path_of(prometheus)}", what, remedy))

    if idle := _why_idle(prometheus):
        raise refusal(idle)
    running = [operator for operator in run_by if not operator.is_stopped]
    if run_by and not running:
        raise refusal(f"gets no new rules, as its operator {run_by[0].path} has 0 replicas", "Scale that up.")
    if (selector := spec.get("ruleSelector")) is None:
        raise refusal("has no ruleSelector, and so loads no rules", "With `ruleSelector: {}` it loads all.")
    if not nodes.selects(selector, labels := _labels_for(selector)):
        raise refusal(f"has a ruleSelector that no labels satisfy: {text.clip(json.dumps(selector))}")

    watched = [beside]
    if (of_namespaces := spec.get("ruleNamespaceSelector")) is not None:
        watched = [namespace for namespace in namespaces if nodes.selects(of_namespaces, namespaces[namespace])]
    # Any other namespace is someone else's, so only the settings can choose it.
    permitted = [options.namespace] if options.namespace else [settings.namespace, beside]
    if not (usable := [namespace for namespace in permitted if namespace in watched]):
        remedy = f"Make its ruleNamespaceSelector select namespace {permitted[0]}."
        if watched:
            remedy += f" Or choose among {text.some(watched)} with `alerts: {{namespace: NAME}}`."
        raise refusal(f"loads no rules from namespace {' or '.join(dict.fromkeys(permitted))}", remedy)
    handed_on = [namespace for namespace in usable if any(operator.reads_rules_in(namespace) for operator in running)]
    if running and not handed_on:
        raise refusal(
            f"gets no rules from namespace {usable[0]}, which its operator {running[0].path} does not watch",
            "Change the operator's --namespaces or --deny-namespaces. In the values of kube-prometheus-stack, they "
            "are prometheusOperator.namespaces and prometheusOperator.denyNamespaces.",
        )
    usable = handed_on or usable
    if not (unconfined := [namespace for namespace in usable if not _confines(spec, name, namespace)]):
        raise refusal(
            "has an enforcedNamespaceLabel, which would hide the nodes' series from the rules",
            f"Add `{{resource: prometheusrules, namespace: {usable[0]}, name: {name}}}` to excludedFromEnforcement.",
        )
    return Home(state.PROMETHEUS_RULES, name, unconfined[0], labels, prometheus=prometheus)


def _labels_once_made(namespace: str) -> dict[str, str]:
    return {**manifests.namespace(namespace)["metadata"]["labels"], "kubernetes.io/metadata.name": namespace}


def _labels_for(selector: Json) -> dict[str, str]:
    """Return labels that satisfy a LabelSelector, if any do."""
    labels = dict(dig(selector, "matchLabels", default={}))
    expressions = dig(selector, "matchExpressions", default=[])
    for key in [entry["key"] for entry in expressions if entry["operator"] in ("In", "Exists")]:
        on_key = [entry for entry in expressions if entry["key"] == key]
        named = [value for entry in on_key for value in dig(entry, "values", default=[])]
        for value in [*named, _ANY_VALUE, f"{_ANY_VALUE}-{objects.digest(named)}"]:
            if nodes.selects({"matchExpressions": on_key}, {key: value}):
                labels.setdefault(key, value)
    return labels


def _confines(spec: Json, name: str, namespace: str) -> bool:
    """Tell whether the operator would add the rule's namespace to each query (pkg/namespacelabeler/labeler.go)."""
    excluded = [
        (entry.get("namespace"), entry.get("name") or name)
        for entry in dig(spec, "excludedFromEnforcement", default=[])
        if entry.get("resource") == state.PROMETHEUS_RULES.plural
    ]
    for entry in dig(spec, "prometheusRulesExcludedFromEnforce", default=[]):
        excluded.append((entry.get("ruleNamespace"), entry.get("ruleName")))
    return bool(spec.get("enforcedNamespaceLabel")) and (namespace, name) not in excluded


def _doubts(home: Home, monitoring: Monitoring) -> Iterator[str]:
    prometheus = home.prometheus
    subject, spec = f"{ALERTS_KEY}: Prometheus {objects.path_of(prometheus)}", prometheus["spec"]
    conditions = dig(prometheus, "status", "conditions", default=[])
    unmet = {entry["type"] for entry in conditions if entry["status"] == "False"}
    if "Available" in unmet:
        yield f"{subject} is not available, and evaluates no rule until it is."
    if "Reconciled" in unmet:
        yield f"{subject} is not reconciled, so it may load no new rules. Its status says why."
    if not operators.of(prometheus, monitoring.operators):
        why = "this user may not list Deployments"
        if monitoring.operators is not None:
            why = f"no Deployment with the label {' or '.join(state.OPERATOR_LABELS)} shows that it runs it"
        yield (
            f"{subject} gets the rules only if its operator runs and watches namespace {home.namespace}. That is "
            f"unknown, as {why}. See that its page of rules has the group {_GROUP}."
        )
    if not (dig(spec, "alerting", "alertmanagers") or spec.get("additionalAlertManagerConfigs")):
        yield f"{subject} names no Alertmanager, so an alert that fires reaches no one."
    if dig(spec, "shards", default=1) > 1:
        yield f"{subject} has shards, and those that do not scrape {state.EXPORTER} will raise EfaAlertsBlind."
