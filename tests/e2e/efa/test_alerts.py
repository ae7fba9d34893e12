"""The life of the alerts' rule object, on both platforms. tests/build runs the rules themselves."""

import re

from sandbox import crds
from sandbox.crds import monitoring
from sandbox.standins.objects import namespace, new
from tests.e2e.efa.clusters import P4D, efa, plugin_pods
from tests.e2e.support import changed, failed, grant, marked, refused, status

HOST = {"mode": "host"}


def test_on_open_shift_alerts_come_and_go_under_a_job(start_cluster, new_stack):
    cluster = start_cluster({"kmm": "absent", "crds": "minimal", "nodeGroups": [P4D]})
    crds.install(cluster.api, monitoring.of_open_shift())
    cluster.api.create(namespace("openshift-monitoring"))
    cluster.api.create(new(monitoring.OPERATOR, "Prometheus", "k8s", "openshift-monitoring", spec={}))
    access = {"kubernetes:kubeconfig": grant(cluster, "deployer", "efa-deployer", "efa-alerts-deployer")}
    stack = new_stack(cluster, efa(driver=HOST, alerts=True) | access)
    stack.up()
    assert "AlertingRule aws-efa-alerts" in marked(cluster, "AlertingRule")
    assert cluster.api.get("AlertingRule", "aws-efa-alerts", "openshift-monitoring")["spec"]["groups"]
    assert stack.up("--refresh").steps == []
    assert status(stack, "--context", "sandbox", "--kubeconfig", grant(cluster, "reader", "efa-reader"))[0] == 0

    job, pods = cluster.run_job("p4d-0", "fms.io/efa"), plugin_pods(cluster)
    stack.configure(efa(driver=HOST, alerts=False) | access)
    assert changed(stack.up()) == {"efa-record": "update", "efa-alerts": "delete"}
    assert cluster.api.list("AlertingRule") == []
    stack.configure(efa(driver=HOST, alerts={"runbookUrl": "https://example.com/efa"}) | access)
    assert changed(stack.up()) == {"efa-record": "update", "efa-alerts": "create"}
    assert plugin_pods(cluster) == pods

    cluster.api.delete("Pod", job["metadata"]["name"], job["metadata"]["namespace"])
    stack.destroy()
    assert marked(cluster, "AlertingRule") == {}
    assert "deletionTimestamp" not in cluster.api.get("Namespace", "openshift-monitoring")["metadata"]


def test_elsewhere_the_rule_follows_what_prometheus_selects(start_cluster, new_stack):
    cluster = start_cluster({"platform": "kubernetes", "kmm": "absent", "crds": "minimal", "nodeGroups": [P4D]})
    crds.install(cluster.api, monitoring.of_the_operator())
    cluster.api.create(namespace("monitoring"))

    def prometheus(**spec):
        cluster.api.apply(new(monitoring.OPERATOR, "Prometheus", "main", "monitoring", spec=spec))

    def exporter(*args):
        labels = {"app.kubernetes.io/name": "kube-state-metrics"}
        container = {"name": "kube-state-metrics", "image": "example.com/kube-state-metrics:v2", "args": args}
        template = {"metadata": {"labels": labels}, "spec": {"containers": [container]}}
        spec = {"selector": {"matchLabels": labels}, "template": template}
        cluster.api.apply(new("apps/v1", "Deployment", "ksm", "monitoring", metadata={"labels": labels}, spec=spec))

    def homes():
        found = [rule["metadata"] for rule in cluster.api.list("PrometheusRule")]
        return [(metadata["namespace"], metadata.get("labels", {}).get("release")) for metadata in found]

    prometheus(ruleSelector={"matchLabels": {"release": "kps"}}, ruleNamespaceSelector={})
    exporter()
    access = {"kubernetes:kubeconfig": grant(cluster, "deployer", "efa-deployer", "efa-alerts-deployer")}
    stack = new_stack(cluster, efa(alerts=True) | access)
    run = refused(cluster, stack.up, "kube-state-metrics (monitoring/ksm)", "metricLabelsAllowlist")
    exporter(f"--metric-labels-allowlist={re.search(r'`(nodes=.*?)`', run.output)[1]}")
    stack.up()
    assert homes() == [("efa-system", "kps")]
    assert stack.up().steps == []

    cluster.api.patch("PrometheusRule", "aws-efa-alerts", {"metadata": {"labels": {"release": None}}}, "efa-system")
    failed(stack, "efa", "NotApplied")
    stack.up("--refresh")
    assert homes() == [("efa-system", "kps")]

    prometheus(ruleSelector={"matchLabels": {"release": "next"}})
    stack.up()
    assert homes() == [("monitoring", "next")]

    stack.configure(efa() | access)
    assert changed(stack.up()) == {"efa-record": "update", "efa-alerts": "delete"}
    stack.configure(efa(alerts=True) | access)
    stack.up()
    stack.destroy()
    assert (homes(), marked(cluster)) == ([], {})
    assert "deletionTimestamp" not in cluster.api.get("Namespace", "monitoring")["metadata"]
