"""The alerts' rules, under the real `promtool`."""

import json
import subprocess

import pytest

from efa_stack.efa.alerts import rules
from efa_stack.efa.alerts.queries import Queries
from efa_stack.efa.settings import EfaSettings
from efa_stack.efa.target import Target
from tests.build.scrapes import AWS, IBM, MINUTES, OURS, Node, input_series

HOST = {"driver": {"mode": "host"}}
ROLLING = {"rollout": {}}
GOOD = Node()
SHORT = Node(offers={IBM: 3})
DOWN = Node(offers={IBM: 0}, plugin_ready=False)
BARE = Node(offers={}, plugin=None)
LEFT = Node(offers={IBM: 0}, plugin=None)
"""The kubelet keeps the resource of a plugin that has gone."""
OLD, NEW = "aaaaaa-1111", "bbbbbb-1111"
CLOSED = LEFT.on(OLD, plugin="closed-3")
PARKED = LEFT.on(OLD, plugin="closed-3", driver="parked-3")
WITH_DRA = {"devicePlugin": {"flavor": "dra"}}
DRA_POOL = {"pools": [{"name": "new", "instanceTypes": ["p5.48xlarge"], **WITH_DRA}]}
DRA = Node(offers={}, dra=True)


def taken(node):
    return node.but(cordoned=True).labelled(label_efa_stack_cordoned="true")


class Promtool:
    def __init__(self, directory, **written):
        self._directory = directory
        settings = EfaSettings.model_validate({"alerts": True} | written)
        self.rules = rules.rules(Queries(Target(settings, True), settings.asks_for_revisions), settings.alert_options)
        (directory / "rules.json").write_text(json.dumps({"groups": [{"name": "efa", "rules": self.rules}]}))

    def run(self, *arguments):
        run = subprocess.run(["promtool", *arguments], cwd=self._directory, capture_output=True, text=True, check=False)
        assert run.returncode == 0, run.stdout + run.stderr
        return run.stdout

    def test(self, nodes, without=(), replicas=2, **checks):
        """Two kube-state-metrics are the harder case, as a careless join fails on them."""
        group = {"interval": "1m", "input_series": input_series(nodes, replicas=replicas, without=without), **checks}
        document = {"rule_files": ["rules.json"], "evaluation_interval": "1m", "tests": [group]}
        (self._directory / "test.json").write_text(json.dumps(document))
        self.run("test", "rules", "test.json")

    def expect(self, nodes, firing, without=()):
        """`firing` has all that ever fires: by (alert, its node or series), the first minute and for how many."""
        ever = f'ALERTS{{alertstate="firing"}}[{MINUTES + 1}m]'
        subject = 'label_join({}, "subject", "", "node", "series")'
        first = f'min_over_time(timestamp(ALERTS{{alertstate="firing"}})[{MINUTES + 1}m:1m]) / 60'
        checks = [
            {
                "expr": f"sum by (alertname, subject) ({subject.format(query)})",
                "eval_time": f"{MINUTES}m",
                "exp_samples": [
                    {"labels": f'{{alertname="{alert}", subject="{about}"}}', "value": span[index]}
                    for (alert, about), span in firing.items()
                ],
            }
            for index, query in enumerate([first, f"count_over_time({ever})"])
        ]
        self.test(nodes, without, promql_expr_test=checks)


def during(first, end=MINUTES + 1):
    return first, end - first


@pytest.fixture
def promtool(tmp_path):
    return lambda **settings: Promtool(tmp_path, **settings)


@pytest.mark.parametrize(
    ("settings", "count"),
    [({}, 5), (HOST, 5), (ROLLING, 7), (WITH_DRA, 4), ({"nodeSelector": {"a.b/c": "", "d": "e.f"}}, 3)],
)
def test_the_rules_are_valid(promtool, settings, count):
    assert f"SUCCESS: {count} rules found" in promtool(**settings).run("check", "rules", "--lint-fatal", "rules.json")


def test_a_node_that_offers_another_number_than_it_has(promtool):
    nodes = {
        "good": GOOD,
        "short": {0: GOOD, 20: SHORT, 60: GOOD},
        "briefly": {0: GOOD, 20: SHORT, 30: GOOD},
        "zero": Node(offers={IBM: 0}),
        "never": Node(offers={}),
        "too-many": Node(offers={IBM: 6}),
        "sinking": {0: SHORT, 10: Node(offers={IBM: 2})},
    }
    firing = {("EfaDevicesMismatch", name): during(15) for name in ("zero", "never", "too-many", "sinking")}
    promtool().expect(nodes, firing | {("EfaDevicesMismatch", "short"): during(35, 60)})


def test_pools_with_their_own_resources_and_revisions(promtool):
    nodes = {
        "ibm": GOOD.on("first-first").but(plugin="aws-efa-device-plugin"),
        "aws": Node(attached=32, offers={AWS: 32}).on(NEW),
        "was-ibm": Node(offers={IBM: 0, AWS: 4}).on("host-2222"),
        "aws-short": Node(attached=32, offers={IBM: 0, AWS: 31}).on(NEW),
        "down": DOWN.on(OLD),
    }
    pool = {"name": "p5", "nodes": ["aws"], "devicePlugin": {"flavor": "aws"}}
    firing = {("EfaDevicesMismatch", "aws-short"): during(15), ("EfaPluginDown", "down"): during(15)}
    promtool(pools=[pool]).expect(nodes, firing)


def test_a_plugin_that_is_down_raises_one_alert_also_if_it_crashes_in_a_loop(promtool):
    nodes = {
        "down": {0: GOOD, 20: DOWN, 80: GOOD},
        "looping": {minute: GOOD if minute % 6 == 5 else DOWN for minute in range(MINUTES)},
        "restarted": {0: GOOD, 20: DOWN, 30: GOOD},
        "not-taken-up": Node(offers={}, plugin_ready=None),
    }
    firing = {("EfaPluginDown", name): during(15) for name in ("looping", "not-taken-up")}
    promtool().expect(nodes, firing | {("EfaPluginDown", "down"): during(37, 83)})


def test_a_first_build_has_an_hour_and_a_pod_that_has_gone_has_not(promtool):
    nodes = {
        "built": {0: Node(attached=None, offers={}, plugin=None), 2: BARE, 50: DOWN, 52: GOOD},
        "reinstalled": {0: LEFT, 50: GOOD},
        "never-built": BARE,
        "gone": {0: GOOD, 20: LEFT},
    }
    firing = {
        ("EfaPluginAbsent", "never-built"): during(60),
        ("EfaPluginDown", "gone"): during(35, 95),
        ("EfaPluginAbsent", "gone"): during(80),
    }
    promtool().expect(nodes, firing)


def test_with_the_nodes_own_driver_no_build_is_waited_for(promtool):
    nodes = {"joined": {30: BARE, 33: GOOD}, "bare": BARE, "gone": {0: GOOD, 20: LEFT}}
    firing = {("EfaPluginAbsent", "bare"): during(15), ("EfaPluginAbsent", "gone"): during(35)}
    promtool(**HOST).expect(nodes, firing)


def test_a_node_that_loses_its_labels_and_with_them_its_plugin(promtool):
    nodes = {"lost": {0: GOOD, 20: LEFT.but(attached=None)}, "plain": BARE.but(attached=None)}
    promtool().expect(nodes, {("EfaNodeUnlabelled", "lost"): during(35)})


@pytest.mark.parametrize(("key", "value"), [("present", "true"), ("device", "efa1")])
def test_so_does_one_that_is_selected_by_a_label_that_it_loses(promtool, key, value):
    nodes = {"lost": {0: GOOD.labelled(**{OURS + key: value}), 20: LEFT.but(attached=None)}}
    selector = {f"feature.node.kubernetes.io/fms.io.efa.{key}": value}
    promtool(nodeSelector=selector).expect(nodes, {("EfaNodeUnlabelled", "lost"): during(35)})


def test_nodes_that_are_not_ours_or_not_ready_raise_nothing(promtool):
    chosen = {"label_example_com_team_name": "ml.a-1"}
    theirs = {"plugin": "aws-efa-k8s-device-plugin", "plugin_namespace": "kube-system"}
    nodes = {
        "ours": SHORT.labelled(**chosen),
        "unselected": BARE,
        "alike": BARE.labelled(label_example_com_team_name="mlxa-1"),
        "deselected": {0: GOOD.labelled(**chosen), 20: LEFT, 60: LEFT.but(attached=None)},
        "auto": BARE.labelled(**chosen, label_eks_amazonaws_com_compute_type="auto"),
        "theirs-down": DOWN.but(**theirs),
        "theirs-selected": Node(offers={AWS: 4}, **theirs).labelled(**chosen),
        "dead": {0: GOOD.labelled(**chosen), 20: DOWN.labelled(**chosen).but(ready=False)},
        "dead-deselected": DOWN.but(ready=False),
        "deleted": {0: GOOD.labelled(**chosen), 20: None},
    }
    promtool(nodeSelector={"example.com/teamName": "ml.a-1"}).expect(
        nodes, {("EfaDevicesMismatch", "ours"): during(15)}
    )


def test_a_role_selects_though_its_label_is_empty(promtool):
    nodes = {"ours": BARE.but(roles=("efa",)), "other": LEFT.but(roles=("worker",)), "lost": LEFT.but(attached=None)}
    selector = {"node-role.kubernetes.io/efa": ""}
    promtool(nodeSelector=selector).expect(nodes, {("EfaPluginAbsent", "ours"): during(60)})


def test_under_any_other_empty_label_only_nodes_with_our_pod_count(promtool):
    nodes = {"short": SHORT, "down": DOWN, "unselected": BARE, "deselected": {0: GOOD, 20: LEFT}}
    firing = {("EfaDevicesMismatch", "short"): during(15), ("EfaPluginDown", "down"): during(15)}
    promtool(nodeSelector={"efa": ""}).expect(nodes, firing)


def test_another_name_and_namespace(promtool):
    ours = DOWN.but(plugin="my-fabric-efa-device-plugin", plugin_namespace="net")
    nodes = {
        "ours": ours,
        "namesake": ours.but(plugin_namespace="other"),
        "neighbour": DOWN.but(plugin_namespace="net"),
    }
    firing = {("EfaPluginAbsent", name): during(15) for name in ("namesake", "neighbour")}
    promtool(name="my-fabric", namespace="net", **HOST).expect(nodes, firing | {("EfaPluginDown", "ours"): during(15)})


def test_a_healthy_rollout_raises_nothing(promtool):
    def moving(at):
        """Its job ends at minute 10, and its wave starts at `at`."""
        waiting = {0: taken(GOOD.on(OLD)).but(job="Running"), 10: taken(GOOD.on(OLD))}
        wave = {at: taken(CLOSED), at + 2: taken(PARKED), at + 7: taken(LEFT.on(NEW)), at + 10: taken(GOOD.on(NEW))}
        return waiting | wave | {at + 12: GOOD.on(NEW)}

    nodes = {f"large-job-{at}": moving(at) for at in range(15, 140, 20)}
    nodes["long-job"] = taken(GOOD.on(OLD)).but(job="Running")
    promtool(**ROLLING).expect(nodes, {})


def test_a_node_that_a_wave_has_left(promtool):
    nodes = {
        "closed": {0: GOOD.on(OLD), 10: CLOSED},
        "parked": {0: GOOD.on(OLD), 10: CLOSED, 12: PARKED, 100: LEFT.on(NEW), 103: GOOD.on(NEW)},
        "dead": PARKED.but(ready=False),
    }
    firing = {("EfaNodeLeftClosed", "closed"): during(40), ("EfaNodeLeftClosed", "parked"): during(40, 100)}
    promtool(**ROLLING).expect(nodes, firing)


def test_a_node_that_a_killed_rollout_has_left_cordoned(promtool):
    held = taken(GOOD.on(OLD))
    nodes = {
        "idle": held,
        "falls-idle": {0: held.but(job="Running"), 40: held.but(job="Succeeded")},
        "busy": held.but(job="Running"),
        "dead": held.but(ready=False),
        "uncordoned": held.but(cordoned=False),
        "by-an-admin": GOOD.on(OLD).but(cordoned=True),
        "joins": {45: GOOD.on(NEW)},
    }
    firing = {("EfaNodeLeftCordoned", "idle"): during(60), ("EfaNodeLeftCordoned", "falls-idle"): during(100)}
    promtool(**ROLLING).expect(nodes, firing)


@pytest.mark.parametrize(
    "missing",
    [
        *("kube_node_labels", "kube_node_status_condition", "kube_pod_info", "kube_pod_status_ready"),
        *("kube_node_spec_unschedulable", f"{OURS}present", f"{OURS}count", f"{OURS}plugin", "label_pool"),
    ],
)
def test_a_missing_series_or_label_raises_one_alert_that_says_so(promtool, missing):
    nodes = dict.fromkeys(["a", "b"], GOOD.on(OLD).labelled(label_pool="efa"))
    series = missing if missing.startswith("kube_") else "kube_node_labels"
    firing = {("EfaAlertsBlind", series): during(30)}
    promtool(nodeSelector={"pool": "efa"}, **ROLLING).expect(nodes, firing, without=[missing])


def test_pods_that_prometheus_has_under_another_namespace_raise_it_too(promtool):
    """So it is without honorLabels."""
    nodes = {"a": GOOD.but(plugin_namespace="monitoring")}
    promtool().expect(nodes, {("EfaAlertsBlind", "kube_pod_info"): during(30)})


def test_a_missing_role_raises_it_only_where_our_plugin_runs(promtool):
    tool = promtool(nodeSelector={"node-role.kubernetes.io/efa": ""}, **ROLLING)
    tool.expect({"the-efa-nodes-are-scaled-to-zero": BARE.but(attached=None)}, {})
    firing = {("EfaAlertsBlind", "kube_node_role"): during(30)}
    tool.expect({"a": GOOD.on(OLD).but(roles=("efa",))}, firing, without=["kube_node_role"])


@pytest.mark.parametrize("replicas", [1, 2])
def test_an_alert_names_the_node_the_numbers_and_the_remedy(promtool, replicas):
    def alert(node, offered):
        description = (
            f"{node} has 4 EFA devices, and its plugin offers {offered}. `efa-stack status --node {node}` names the "
            "cause and its remedy; outside the stack's folder, add --context and your kubeconfig's context."
        )
        return {
            "exp_labels": {"node": node, "attached": "4", "severity": "warning", "namespace": "efa-system"},
            "exp_annotations": {
                "summary": "A node does not offer the EFA devices that it has.",
                "description": description,
                "runbook_url": "https://wiki.example.com/efa%20alerts?v=1&a=b#efadevicesmismatch",
            },
        }

    check = {"alertname": "EfaDevicesMismatch", "eval_time": "20m", "exp_alerts": [alert("p5-0", 3), alert("p5-1", 0)]}
    tool = promtool(alerts={"runbookUrl": "https://wiki.example.com/efa%20alerts?v=1&a=b"})
    tool.test({"p5-0": SHORT, "p5-1": Node(offers={})}, replicas=replicas, alert_rule_test=[check])


def test_with_dra_the_drivers_pod_and_the_nodes_labels_are_watched(promtool):
    nodes = {
        "good": DRA,
        "had-a-plugin": DRA.but(offers={IBM: 0}),
        "down": DRA.but(plugin_ready=False),
        "gone": {0: DRA, 20: BARE},
        "lost": {0: DRA, 20: BARE.but(attached=None)},
        "plain": BARE.but(attached=None),
    }
    firing = {
        ("EfaPluginDown", "down"): during(15),
        ("EfaPluginAbsent", "gone"): during(35),
        ("EfaNodeUnlabelled", "lost"): during(35),
    }
    promtool(**WITH_DRA, **HOST).expect(nodes, firing)


@pytest.mark.parametrize("settings", [DRA_POOL, ROLLING], ids=["a pool", "on the way back to a plugin"])
def test_beside_dra_a_plugins_devices_are_still_counted(promtool, settings):
    nodes = {
        "dra": DRA.on(NEW),
        "moves": {0: GOOD.on(OLD), 10: CLOSED, 15: LEFT.on(NEW), 17: DRA.but(offers={IBM: 0}).on(NEW)},
        "moves-back": {0: DRA.on(NEW), 20: Node(offers={}).on(OLD)},
        "short": SHORT.on(OLD),
    }
    firing = {("EfaDevicesMismatch", "short"): during(15), ("EfaDevicesMismatch", "moves-back"): during(35)}
    promtool(**settings).expect(nodes, firing)


def test_a_cordoned_node_with_dra_is_idle_only_when_it_has_no_pod_that_may_have_a_claim(promtool):
    held = taken(DRA.on(OLD))
    nodes = {"busy": held.but(job="Running"), "idle": held.but(job="Succeeded")}
    promtool(**DRA_POOL).expect(nodes, {("EfaNodeLeftCordoned", "idle"): during(60)})


def test_with_dra_a_gap_in_the_series_blames_no_node(promtool):
    tool, requests = promtool(**DRA_POOL), "kube_pod_container_resource_requests"
    tool.expect({"a": DRA.on(NEW)}, {("EfaAlertsBlind", requests): during(30)}, without=[requests])
    tool.expect({"a": DRA.on(NEW).but(honor_labels=False)}, {("EfaAlertsBlind", "kube_pod_info"): during(30)})
