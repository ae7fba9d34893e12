"""Where the alerts' rules go and when a run refuses them, through the whole preflight. tests/build runs the rules."""

import json
import re
import subprocess
import sys

import pytest

from efa_stack.cli import overview
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, record, settings
from efa_stack.efa.settings import KEY, Alerts, EfaSettings
from efa_stack.packaged import schema
from tests.unit.efa import worlds
from tests.unit.efa.live import HOST, Cluster
from tests.unit.efa.rollout.stacks import ONE, TWO, OrderedStack, rolling
from tests.unit.efa.rollout.world import SlowWorld
from tests.unit.live import deleted
from tests.unit.preflight.stacks import MemoryStack, refusal
from tests.unit.preflight.world import World, new
from tests.unit.test_docs import ROOT

OPERATOR = "monitoring.coreos.com/v1"
EFA = "feature.node.kubernetes.io/fms.io.efa."
NEEDED = f"eks.amazonaws.com/compute-type,{EFA}count,{EFA}present"
ALLOW = "--metric-labels-allowlist"
ALL_LABELS = f"{ALLOW}=nodes=[*]"
AS_THE_CHART = {
    "ruleSelector": {"matchLabels": {"release": "kps"}},
    "ruleNamespaceSelector": {},
    "alerting": {"alertmanagers": [{"name": "main"}]},
}


class Monitored:
    """Plain Kubernetes with kube-prometheus-stack."""

    def __init__(self, world):
        self.world, self.api, self.stack = world, world.api, MemoryStack(world)
        self.api.kinds[OPERATOR] = {"Prometheus": True, "PrometheusRule": True}
        self.api.kinds["apps/v1"]["StatefulSet"] = True
        self.prometheus()
        self.exporter(ALL_LABELS)
        self.operator()

    def operator(self, *args, label="component", **spec):
        spec["template"] = {"spec": {"containers": [{"name": "kube-prometheus-stack", "image": "op", "args": args}]}}
        metadata = {"labels": {f"app.kubernetes.io/{label}": "prometheus-operator"}}
        self.api.put(new("Deployment", "operator", "monitoring", "apps/v1", metadata=metadata, spec=spec))

    def namespace(self, name, **labels):
        self.api.put(new("Namespace", name, metadata={"labels": {"kubernetes.io/metadata.name": name, **labels}}))

    def prometheus(self, namespace="monitoring", **changes):
        self.namespace(namespace)
        return self.api.put(new("Prometheus", "main", namespace, OPERATOR, spec=AS_THE_CHART | changes))

    def exporter(self, *args, kind="Deployment", namespace="monitoring", **spec):
        containers = [{"name": "proxy", "image": "proxy"}, {"name": "kube-state-metrics", "image": "ksm", "args": args}]
        metadata = {"labels": {"app.kubernetes.io/name": "kube-state-metrics"}}
        spec["template"] = {"spec": {"containers": containers}}
        self.api.put(new(kind, "ksm", namespace, "apps/v1", metadata=metadata, spec=spec))

    def up(self, alerts=True, **more):
        return self.stack.up({"efa": {"alerts": alerts, **more}})

    def refusal(self, **changes):
        return refusal(self.up, **changes)

    @property
    def home(self):
        [rule] = self.api.all("PrometheusRule")
        return rule["metadata"]["namespace"], rule["metadata"].get("labels", {})


@pytest.fixture
def cluster():
    return Monitored(World())


def expression(key, operator, *values):
    return {"key": key, "operator": operator} | ({"values": list(values)} if values else {})


@pytest.mark.parametrize(
    ("selector", "labels"),
    [
        ({}, {}),
        ({"matchLabels": {"release": "kps", "role": ""}}, {"release": "kps", "role": ""}),
        ({"matchExpressions": [expression("a", "In", "x", "y"), expression("a", "NotIn", "x")]}, {"a": "y"}),
        ({"matchExpressions": [expression("a", "Exists"), expression("b", "DoesNotExist")]}, {"a": "efa-stack"}),
        ({"matchLabels": {"a": "y"}, "matchExpressions": [expression("a", "In", "x", "y")]}, {"a": "y"}),
        ({"matchExpressions": [expression("a", "NotIn", "x")]}, {}),
    ],
)
def test_the_rule_gets_the_labels_that_prometheus_selects(cluster, selector, labels):
    cluster.prometheus(ruleSelector=selector)
    assert cluster.up().warnings == ""
    assert cluster.home == ("efa-system", labels)


@pytest.mark.parametrize(
    ("changes", "namespace"),
    [
        ({"ruleNamespaceSelector": None}, "monitoring"),
        ({"ruleNamespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}}, "monitoring"),
        ({"ruleNamespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "efa-system"}}}, "efa-system"),
        (
            {
                "enforcedNamespaceLabel": "namespace",
                "excludedFromEnforcement": [{"resource": "prometheusrules", "namespace": "monitoring"}],
            },
            "monitoring",
        ),
    ],
)
def test_the_rule_goes_where_prometheus_looks_and_that_namespace_is_never_ours(cluster, changes, namespace):
    cluster.prometheus(**changes)
    cluster.up()
    assert cluster.home[0] == namespace
    gone = deleted(cluster.stack.destroy())
    assert "PrometheusRule aws-efa-alerts" in gone and "Namespace monitoring" not in gone


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"ruleSelector": None}, "has no ruleSelector"),
        (
            {"ruleSelector": {"matchLabels": {"a": "x"}, "matchExpressions": [expression("a", "DoesNotExist")]}},
            "no labels satisfy",
        ),
        ({"ruleNamespaceSelector": {"matchLabels": {"a": "x"}}}, "no rules from namespace efa-system or monitoring"),
        ({"enforcedNamespaceLabel": "tenant"}, "namespace: efa-system, name: aws-efa-alerts}`"),
        ({"paused": True}, "is paused"),
        ({"replicas": 0}, "has 0 replicas"),
    ],
)
def test_a_prometheus_that_would_not_evaluate_the_rules_is_named(cluster, changes, words):
    cluster.prometheus(**changes)
    message = cluster.refusal()
    assert "Prometheus monitoring/main" in message and words in message
    assert "`pulumi config set --path efa-stack:efa.alerts false`" in message


@pytest.mark.parametrize("label", ["name", "component"])
@pytest.mark.parametrize(
    ("args", "namespace"),
    [
        (["--namespaces=monitoring,kube-system"], "monitoring"),
        (["-namespaces", "monitoring"], "monitoring"),
        (["--deny-namespaces=efa-system"], "monitoring"),
        (["--deny-namespaces=jobs"], "efa-system"),
        (["--namespaces=monitoring", "--namespaces=efa-system"], "efa-system"),
        (["--prometheus-instance-namespaces=monitoring"], "efa-system"),
    ],
)
def test_the_rule_goes_where_the_operator_looks(cluster, label, args, namespace):
    cluster.operator(*args, label=label)
    assert cluster.up().warnings == ""
    assert cluster.home[0] == namespace


def test_an_operator_that_would_not_hand_the_rules_on_is_named(cluster):
    cluster.operator("--namespaces=jobs", "--prometheus-instance-namespaces=monitoring")
    assert "efa-system, which its operator monitoring/operator does not watch" in cluster.refusal()
    cluster.operator(replicas=0)
    assert "its operator monitoring/operator has 0 replicas" in cluster.refusal()


@pytest.mark.parametrize(
    ("args", "label"), [([], "part-of"), (["--namespaces=$(NAMESPACES)"], "name"), (["--namespaces=jobs"], "name")]
)
def test_an_operator_that_cannot_be_seen_is_said_to_be_so(cluster, args, label):
    cluster.operator(*args, label=label)
    assert "only if its operator runs and watches namespace efa-system" in cluster.up().warnings


@pytest.mark.parametrize(
    ("edit", "is_in_force"),
    [
        (lambda rule: rule["metadata"]["labels"].pop("release"), False),
        (lambda rule: rule["spec"]["groups"][0]["rules"].pop(), False),
        (lambda rule: rule["spec"]["groups"][0]["rules"][0].update(expr="vector(0) > 1"), False),
        (lambda rule: rule["spec"]["groups"][0]["rules"][0]["labels"].update(team="ml"), True),
        (lambda rule: rule["metadata"]["labels"].update(team="ml"), True),
    ],
)
def test_a_run_fails_on_a_rule_that_was_edited_and_not_on_one_that_was_added_to(cluster, edit, is_in_force):
    cluster.up()
    edit(*cluster.api.all("PrometheusRule"))
    [planned] = cluster.up().outcome.plans
    [verdict] = [gate.probe() for gate in planned.gates if "alerts" in gate.after]
    assert [problem.cause for problem in verdict.problems] == ([] if is_in_force else ["NotApplied"])
    assert verdict.pending != is_in_force


def test_the_operators_kinds_alone_are_not_enough(cluster):
    cluster.world.delete(("Prometheus", "monitoring", "main"))
    assert "has no Prometheus object" in cluster.refusal()
    del cluster.api.kinds[OPERATOR]
    assert "does not serve the kinds" in cluster.refusal()


def test_someone_elses_namespace_is_used_only_if_it_is_named_and_exists(cluster):
    cluster.namespace("rules", rules="yes")
    cluster.prometheus(ruleNamespaceSelector={"matchLabels": {"rules": "yes"}})
    assert "choose among rules with `alerts: {namespace: NAME}`" in cluster.refusal()
    assert "alerts.namespace: does not exist" in cluster.refusal(alerts={"namespace": "rulez"})
    assert "loads no rules from namespace jobs" in cluster.refusal(alerts={"namespace": "jobs"})
    cluster.up({"namespace": "rules"})
    assert cluster.home[0] == "rules"


def test_of_several_the_one_beside_kube_state_metrics_is_chosen_unless_another_is_named(cluster):
    older = cluster.prometheus("apps", ruleSelector={"matchLabels": {"team": "apps"}})
    older["metadata"]["creationTimestamp"] = "1969-01-01T00:00:00Z"
    assert "made for Prometheus monitoring/main. If it is apps/main" in cluster.up().warnings
    assert cluster.home[1] == {"release": "kps"}
    assert cluster.up({"prometheus": "apps/main"}).warnings == ""
    assert cluster.home[1] == {"team": "apps"}
    assert "has apps/main, monitoring/main" in cluster.refusal(alerts={"prometheus": "apps/mian"})


def test_what_keeps_an_alert_from_a_person_is_warned_of(cluster):
    live = cluster.prometheus(alerting=None, shards=2)
    live["status"] = {"conditions": [{"type": kind, "status": "False"} for kind in ("Available", "Reconciled")]}
    warnings = cluster.up(nodeSelector={"efa": "", "node-role.kubernetes.io/gpu": ""}).warnings
    expected = [
        "names no Alertmanager",
        "has shards",
        "is not available",
        "is not reconciled",
        "the empty label efa of",
    ]
    assert [words for words in expected if words not in warnings] == []


@pytest.mark.parametrize(
    "args",
    [
        [f"{ALLOW}=pods=[app],nodes=[{NEEDED}]"],
        [ALLOW, "*=[*]", "--custom-resource-state-only=false"],
        [f"{ALLOW}=nodes=[{EFA}*,eks.amazonaws.com/*]"],
        [ALL_LABELS, "--resources=pods,nodes", "--namespaces=efa-system", "--metric-denylist=^kube_secret_.*,(?<x>y)"],
        [ALL_LABELS, "--metric-allowlist=kube_node_.*,kube_pod_.*"],
    ],
)
def test_a_kube_state_metrics_that_exports_enough_passes(cluster, args):
    cluster.exporter(*args)
    assert cluster.up().warnings == ""


@pytest.mark.parametrize(
    ("args", "words"),
    [
        ([], f"`nodes=[{NEEDED}]`"),
        ([f"{ALLOW}=pods=[*],nodes=[zone]"], f"`nodes=[zone,{NEEDED}]`"),
        ([f"{ALLOW}=nodes=[zone,*]"], "does not export node labels"),
        ([f"{ALLOW}=nodes=[*],*=[zone]"], "Its entry `*=[...]` overrides"),
        ([ALL_LABELS, "--custom-resource-state-only"], "must not have --custom-resource-state-only"),
        (["--custom-resource-state-only=true", ALL_LABELS], "does not export kube_node_labels,"),
        ([ALL_LABELS, f"{ALLOW}=pods=[*]"], "does not export node labels"),
        ([ALL_LABELS, "--resources=nodes"], "does not export kube_pod_info, kube_pod_status_ready,"),
        ([ALL_LABELS, "--namespaces=apps"], "--namespaces must have efa-system"),
        ([ALL_LABELS, "--metric-denylist=^kube_.+_labels$"], "does not export kube_node_labels,"),
        ([ALL_LABELS, "--metric-allowlist=kube_node_.*,kube_pod_info"], "does not export kube_pod_status_ready,"),
    ],
)
def test_one_that_does_not_refuses_the_first_run_and_holds_up_no_later_one(cluster, args, words):
    cluster.exporter(*args)
    assert words in cluster.refusal()
    cluster.exporter(ALL_LABELS)
    cluster.up()
    cluster.exporter(*args)
    assert words in cluster.up().warnings


def test_the_setting_in_the_refusal_is_enough_with_a_selector_and_revisions(cluster):
    more = {"nodeSelector": {"pool": "a"}, "rollout": {}}
    cluster.exporter()
    [allowed] = re.findall(r"`(nodes=\[.*\])`", cluster.refusal(**more))
    assert {"pool", f"{EFA}plugin", f"{EFA}driver", "efa-stack/cordoned"} < set(allowed[7:-1].split(","))
    cluster.exporter(f"{ALLOW}={allowed}")
    [planned] = cluster.stack.preflight({"efa": {"alerts": True, **more}})[1].plans
    assert planned.warnings == []


def test_shards_count_together_and_one_that_is_scaled_to_zero_does_not(cluster):
    cluster.exporter(ALL_LABELS, replicas=0)
    assert "has 0 replicas" in cluster.refusal()
    cluster.exporter(ALL_LABELS, "--resources=nodes")
    cluster.exporter("--resources=pods", kind="StatefulSet")
    assert cluster.up().warnings == ""


def test_another_products_kube_state_metrics_hides_no_gap(cluster):
    cluster.exporter()
    cluster.exporter(ALL_LABELS, namespace="jobs")
    assert "scrapes another one too, kube-state-metrics (monitoring/ksm): does not export" in cluster.up().warnings


def test_a_kube_state_metrics_that_cannot_be_judged_is_said_to_be_so(cluster):
    cluster.exporter("--config=/etc/ksm.yaml")
    assert "monitoring/ksm takes its settings from a file" in cluster.up().warnings
    cluster.world.delete(("Deployment", "monitoring", "ksm"))
    assert "has the label app.kubernetes.io/name=kube-state-metrics" in cluster.up().warnings
    cluster.api.forbidden = {"statefulsets"}
    warnings = cluster.up().warnings
    assert "may not list" in warnings and f"`nodes=[{NEEDED}]`" in warnings


def test_on_and_off_under_a_job_touch_only_the_rule_and_the_record(cluster):
    cluster.up(None)
    cluster.world.run_job("a-0")
    written = [key[0] for key, _ in cluster.up().written]
    assert sorted(written) == ["ConfigMap", "PrometheusRule"]
    assert cluster.up().written == []
    off = cluster.up(False)
    assert ([key[0] for key, _ in off.written], deleted(off)) == (["ConfigMap"], {"PrometheusRule aws-efa-alerts"})


def test_a_rule_of_that_name_that_is_someone_elses_is_refused(cluster):
    cluster.api.put(new("PrometheusRule", "aws-efa-alerts", "efa-system", OPERATOR))
    assert "exists and is not ours" in cluster.refusal()


def test_only_a_run_with_alerts_needs_their_rights(cluster):
    cluster.api.forbidden = {"prometheuses", "prometheusrules"}
    cluster.up(None)
    assert "create, delete, patch prometheusrules.monitoring.coreos.com" in cluster.refusal()
    previewed = refusal(cluster.stack.preflight, config={"efa": {"alerts": True}}, preview=True)
    assert "list prometheuses.monitoring.coreos.com" in previewed and "create" not in previewed

    cluster.api.forbidden = set()
    cluster.up()
    cluster.api.forbidden = {"prometheuses", "prometheusrules"}
    assert overview.read(Reader(cluster.api), strict=False).exit_code == 0


def test_a_rollout_leaves_the_rules_as_they_are_and_keeps_its_alerts_without_its_key():
    cluster = Monitored(SlowWorld())
    stack = OrderedStack(cluster.world)
    stack.finish(rolling(ONE, alerts=True))
    [before] = cluster.api.all("PrometheusRule")
    stack.finish(rolling(TWO, alerts=True))
    stack.finish(rolling(TWO, alerts=True) | {"rollout": None})
    assert cluster.api.all("PrometheusRule") == [before]
    names = [rule["alert"] for rule in before["spec"]["groups"][0]["rules"]]
    assert {"EfaNodeLeftClosed", "EfaNodeLeftCordoned"} < set(names)
    # A copy of the page can then serve as the runbook.
    assert names == re.findall(r"^### (\w+)$", (ROOT / "docs" / "alerts.md").read_text(), re.MULTILINE)


def test_open_shift_gets_an_alerting_rule_or_a_refusal():
    cluster = Cluster(worlds.node("a"))

    def refused(alerts=True):
        return refusal(cluster.prepare, driver=HOST, alerts=alerts)

    cluster.kinds |= {"config.openshift.io/v1": {"ClusterVersion": False}}
    cluster.kinds[OPERATOR] = {"Prometheus": True, "PrometheusRule": True}
    assert "from 4.14" in refused()
    cluster.kinds["monitoring.openshift.io/v1"] = {"AlertingRule": True}
    assert "Prometheus openshift-monitoring/k8s does not exist" in refused()
    cluster.add("Prometheus", "k8s", {"namespace": "openshift-monitoring"}, spec={})
    assert "can only be openshift-monitoring" in refused({"namespace": "efa-system"})
    rule = cluster.prepare(driver=HOST, alerts=True).plan.manifest("alerts")
    assert (rule["kind"], rule["metadata"]["namespace"]) == ("AlertingRule", "openshift-monitoring")


@pytest.mark.parametrize(
    ("given", "options"),
    [
        *((on, Alerts()) for on in (True, "true", {}, Alerts())),
        *((off, None) for off in (False, "false", None, "")),
        ({"runbookUrl": "https://example.com/efa"}, Alerts(runbook_url="https://example.com/efa")),
    ],
)
def test_the_setting_survives_the_record_which_is_as_before_while_it_is_off(given, options):
    content = record.Content.of(EfaSettings(alerts=given))
    assert content.load(EfaSettings).alert_options == options
    assert ("alerts" in json.loads(content.settings)) == (options is not None)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("loud", "alerts: must be true, false or a section"),
        ([True], "alerts: must be true, false or a section"),
        ({"runbok": "x"}, "alerts.runbok: is not a setting"),
        ({"runbookUrl": "https://example.com/{{$value}}"}, "alerts.runbookUrl: must be an http or https URL"),
        ({"prometheus": "main"}, "alerts.prometheus: must be NAMESPACE/NAME"),
    ],
)
def test_a_wrong_setting_gets_one_error(given, message):
    with pytest.raises(errors.Refusal) as refused:
        settings.parse(EfaSettings, {"alerts": given}, KEY)
    [fault] = refused.value.faults
    assert message in str(fault)


def test_the_packaged_component_takes_both_forms():
    types = schema.document("1.0.0")["types"]
    forms = types["efa-stack:index:EfaSettings"]["properties"]["alerts"]["oneOf"]
    assert forms == [{"type": "boolean"}, {"$ref": "#/types/efa-stack:index:EfaAlerts"}]


def test_a_stack_without_alerts_imports_none_of_them():
    program = (
        "import sys; from tests.unit.efa import live, worlds; live.Cluster(worlds.node('a')).up(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=ROOT)
    assert "efa_stack.efa.definition" in loaded and "efa_stack.efa.alerts" not in loaded


def test_a_stack_with_dra_is_told_once_what_no_alert_can_see(cluster):
    kinds = {"ResourceSlice": False, "DeviceClass": False, "ResourceClaim": True}
    cluster.api.kinds["resource.k8s.io/v1"] = kinds

    def is_told():
        return "no alert tells of a node with DRA" in str(cluster.up(devicePlugin={"flavor": "dra"}).warnings)

    assert [is_told(), is_told()] == [True, False]
