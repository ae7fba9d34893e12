"""Runs that find the pods of AWS's chart in the stack's DaemonSet, and what `efa-stack import` reads before that."""

import re
from dataclasses import replace

import pytest

from efa_stack.cli.migrate import chart as migrate_chart
from efa_stack.cluster.reader import Reader
from efa_stack.core import marks, nfd, nodes, placement
from efa_stack.core.nodes import Taint
from efa_stack.efa import labels
from efa_stack.efa.migrate import chart, printing
from efa_stack.efa.settings import KEY
from efa_stack.efa.target import AWS
from tests.e2e.efa import aws_chart, old_operator
from tests.unit.efa.live import HOST, OWNER, Cluster, refusal
from tests.unit.efa.worlds import node

SETTINGS = {"namespace": "kube-system", "driver": HOST, "devicePlugin": {"flavor": "aws"}}
THEIRS = aws_chart.daemon_set(["p4d.24xlarge"])
GPU = (Taint("gpu", "NoSchedule"),)


def scanned(name, **fields):
    return replace(node(name, **fields), allocatable={AWS.resource: "4"})


def unscanned(name, **fields):
    return replace(scanned(name, **fields), labels={nfd.KNOWN: "5", nodes.INSTANCE_TYPE: "p4d.24xlarge"})


def cluster_with(metadata, spec, served, others=()):
    cluster = Cluster()
    cluster.add_nodes(*served, *others)
    cluster.run_pods(
        cluster.add("DaemonSet", metadata["name"], metadata, spec=spec), [member.name for member in served]
    )
    return cluster


def handed_over(*served, spec=THEIRS["spec"]):
    metadata = {"name": "aws-efa-device-plugin", "namespace": "kube-system", "annotations": {marks.OWNER: OWNER}}
    return cluster_with(metadata, spec | {"updateStrategy": {"type": "OnDelete"}}, served)


def planned(cluster, **settings):
    plan = cluster.prepare(**SETTINGS | settings).plan
    [plugin] = [step.manifest for step in plan.objects if step.key == "plugin"]
    return plugin, " ".join(plan.warnings)


def test_the_pods_stay_as_they_are_while_a_node_with_one_is_not_scanned():
    cluster = handed_over(scanned("a"), unscanned("b"))
    plugin, warnings = planned(cluster)
    assert plugin["spec"] == cluster.plugin["spec"]
    assert "NFD has yet to label 1 node (b). Run `pulumi up` again" in warnings


def test_they_are_replaced_under_a_job_and_a_dead_node_or_one_without_a_pod_does_not_hold_that_up():
    cluster = handed_over(scanned("a"), unscanned("dead", ready=False))
    cluster.add_nodes(replace(unscanned("other"), allocatable={}))
    cluster.run_job("a", AWS.resource)
    plugin, warnings = planned(cluster)
    assert placement.pod_spec(plugin)["nodeSelector"] == {labels.PRESENT: "true"}
    assert plugin["spec"]["selector"] == THEIRS["spec"]["selector"]
    assert "NFD" not in warnings


@pytest.mark.parametrize(
    ("lost", "settings"),
    [(unscanned("b"), {"nodeSelector": {"pool": "efa"}}), (scanned("b", taints=GPU), {"tolerations": []})],
    ids=["selector", "taint"],
)
def test_losing_a_node_needs_approval_with_no_job_running(lost, settings):
    cluster = handed_over(scanned("a", more_labels={"pool": "efa"}), lost)
    message = refusal(cluster.prepare, **SETTINGS | settings)
    assert "takes the EFA plugin that was handed over off 1 node (b)" in message
    approved = HOST | {"allowReload": re.search(r"reload-\w+", message)[0]}
    assert "off 1 node (b)" in planned(cluster, **settings, driver=approved)[1]


def test_a_pod_that_outlived_a_taint_is_no_rival_of_its_replacement():
    tainted = scanned("a", taints=GPU)
    assert placement.places(planned(handed_over(tainted))[0], tainted)


def test_a_node_that_offers_nothing_may_lose_its_pod():
    bare = replace(node("no-efa"), labels={labels.SCAN: labels.RULE.scan}, allocatable={})
    plugin, warnings = planned(handed_over(scanned("a"), bare))
    assert not placement.places(plugin, bare)
    assert "no-efa" not in warnings


@pytest.mark.parametrize("keys", [{"rollout": {}}, {"pools": [{"name": "big", "instanceTypes": ["p5.48xlarge"]}]}])
@pytest.mark.parametrize("is_first_run", [True, False])
def test_revisions_are_refused_until_the_pods_are_the_stacks_own(keys, is_first_run):
    cluster = handed_over(unscanned("a"))
    if not is_first_run:
        cluster.up(pods_on=[], **SETTINGS)
        cluster.add_nodes(scanned("a"))
    assert "Take these keys out of the config" in refusal(cluster.prepare, **SETTINGS | keys)

    cluster.add_nodes(scanned("a"))
    cluster.up(**SETTINGS)
    assert "Labels each node" in cluster.prepare(**SETTINGS | keys).forecast


@pytest.mark.parametrize(("served", "stays"), [(unscanned("a"), True), (scanned("a"), False)])
def test_a_destroy_leaves_the_pods_that_the_stack_has_not_made(served, stays):
    declared = handed_over(served).prepare(**SETTINGS).plan.objects
    assert [step.retain for step in declared if step.key == "plugin"] == [stays]


def test_an_import_from_the_cluster_keeps_each_served_node_and_names_the_others():
    served = [
        unscanned("a"),
        unscanned("b", taints=GPU),
        unscanned("c", taints=(Taint(nodes.TRANSIENT_TAINTS[0], "NoSchedule"),)),
    ]
    others = [
        node("unlisted", more_labels={nodes.INSTANCE_TYPE: "p5.48xlarge"}),
        node("tainted", taints=(Taint("other", "NoSchedule"),)),
        node("small", more_labels={nodes.INSTANCE_TYPE: "t3.large"}),
    ]
    cluster = cluster_with(THEIRS["metadata"], THEIRS["spec"], served, others)
    cluster.add_daemon_set("unrelated", {"containers": [{"name": "agent", "image": "agent"}]})
    cluster.get("DaemonSet", aws_chart.NAME)["spec"] = aws_chart.daemon_set(["p4d.24xlarge", "g5.8xlarge"])["spec"]

    imported = migrate_chart.from_cluster(Reader(cluster), chart.Choice("here"), printing.NewStack("project"))
    assert [toleration["key"] for toleration in imported.config[KEY]["tolerations"]] == ["CriticalAddonsOnly", "gpu"]
    said = {warning.where: warning.what for warning in imported.warnings}
    assert "The stack's will" in said["1 node (unlisted)"]
    assert "a taint keeps the plugin off" in said["1 node (tainted)"]


def test_what_was_handed_over_is_not_imported_again():
    reader = Reader(handed_over(scanned("a")))
    assert migrate_chart.from_cluster(reader, chart.Choice("here"), printing.NewStack("project")) is None


def test_the_plugin_of_ocp_efa_operator_is_replaced_in_one_run_and_may_have_revisions():
    cluster = handed_over(unscanned("a"), spec=old_operator.plugin({"nodeSelector": {}}))
    plugin, warnings = planned(cluster)
    assert (placement.pod_spec(plugin)["nodeSelector"], "NFD" in warnings) == ({labels.PRESENT: "true"}, False)
    imported = SETTINGS | {"devicePlugin": {"flavor": "ibm", "serviceAccount": old_operator.ACCOUNT}}
    assert "Labels each node" in cluster.prepare(**imported, rollout={}).forecast
