"""Pulumi deletes what its state holds, by name. Each of those deletes is checked first."""

import shlex

from tests.e2e.efa.clusters import ALL_OFFERED, SMALL, efa
from tests.e2e.engine.scenes import (
    HOST,
    HOST_RESOURCE,
    is_running,
    kubernetes_resources,
    pod_in_our_namespace,
    printed_command,
    remove_by_hand,
    what_runs,
)
from tests.e2e.released.restore import restore
from tests.e2e.support import advertised, changed, marked, refused

NO_MARK = {"metadata": {"annotations": {"efa-stack/owner": None}}}


def test_a_namespace_that_lost_its_mark_or_was_made_anew_stays(start_cluster, new_stack):
    cluster = start_cluster(HOST)
    stack = new_stack(cluster)
    stack.up()
    job = pod_in_our_namespace(cluster, {HOST_RESOURCE: 1})
    cluster.api.patch("Namespace", "efa-system", NO_MARK)
    before = what_runs(cluster)

    assert "Left in the cluster, as it does not carry our mark: Namespace efa-system" in stack.up().output
    assert list(changed(stack.up())) == ["cluster-left-cluster-namespace-efa-system"]
    assert what_runs(cluster) == before
    assert is_running(cluster, job)

    stack.destroy()
    assert is_running(cluster, job)
    cluster.api.delete("Namespace", "efa-system")
    cluster.until(lambda: not cluster.api.get("Namespace", "efa-system"))
    stack.up()
    remove_by_hand(cluster)
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "efa-system"}})
    job = pod_in_our_namespace(cluster)

    stack.up("--refresh")
    stack.destroy()
    assert is_running(cluster, job)


def test_a_released_stack_keeps_a_namespace_that_lost_its_mark(start_cluster, new_stack):
    stack, cluster = restore("eks", start_cluster, new_stack)
    cluster.api.patch("Namespace", "efa-system", NO_MARK)
    objects = marked(cluster)

    stack.up()
    assert "deletionTimestamp" not in cluster.api.get("Namespace", "efa-system")["metadata"]
    assert marked(cluster) == objects


def test_what_others_keep_in_our_namespace_outlives_the_component(start_cluster, new_stack):
    cluster = start_cluster(HOST)
    stack = new_stack(cluster)
    stack.up()
    job = pod_in_our_namespace(cluster)
    gpu = {"namespace": "efa-system", "driver": {"mode": "host"}}
    neighbour = new_stack(cluster, efa(enabled=False) | {"efa-stack:gpu": gpu}, name="neighbour")
    ours = marked(cluster)
    neighbour.up()
    staying = {name: uid for name, uid in marked(cluster).items() if name not in ours or name.startswith("Namespace")}

    stack.configure(efa(enabled=False))
    run = stack.up()
    assert "as it holds ConfigMap efa-stack-gpu" in run.output
    assert marked(cluster) == staying

    stack.configure({})
    stack.up()
    stack.destroy()
    assert marked(cluster) == staying
    assert is_running(cluster, job)


def test_the_guards_run_without_the_record(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster)
    stack.up()
    job = cluster.run_job("p4d-0", "fms.io/efa", 4)["metadata"]["name"]
    cluster.api.delete("ConfigMap", "efa-stack-efa", "efa-system")

    stack.configure(efa(enabled=False))
    run = refused(cluster, stack.up, f"jobs/{job} on p4d-0")
    assert "unhandled" not in run.output

    stack.configure({})
    history = list(cluster.machine("p4d-0").history)
    assert set(changed(stack.up())) == {"efa-record"}
    assert cluster.api.get("ConfigMap", "efa-stack-efa", "efa-system")
    assert cluster.machine("p4d-0").history == history


def test_objects_of_another_stack_are_not_deleted_in_place_of_ours(start_cluster, new_stack):
    cluster = start_cluster(HOST)
    ours = new_stack(cluster)
    ours.up()
    remove_by_hand(cluster)
    new_stack(cluster, name="other").up()
    before = what_runs(cluster)

    run = refused(cluster, ours.up, "already managed on this cluster by efa-stack/other/efa")
    ours.pulumi(*shlex.split(printed_command(run, "pulumi config set"))[1:])
    assert "as it belongs to another stack" in ours.up("--refresh").output
    ours.up()
    assert kubernetes_resources(ours) == []
    assert what_runs(cluster) == before


def test_a_replaced_object_exists_afterwards_and_protect_keeps_the_driver(start_cluster, new_stack):
    cluster = start_cluster(SMALL)
    stack = new_stack(cluster, {"efa-stack:protect": True})
    stack.up()
    urns = {urn.rpartition("::")[2]: urn for urn in kubernetes_resources(stack)}
    objects = marked(cluster)

    stack.up("--replace", urns["efa-plugin"])
    assert marked(cluster).keys() == objects.keys()
    assert marked(cluster) != objects
    assert advertised(cluster) == ALL_OFFERED

    cluster.run_job("p4d-0", "fms.io/efa", 4)
    before = what_runs(cluster)
    for name in ("efa-module", "efa-rule", "cluster-namespace-efa-system"):
        refused(cluster, lambda check, name=name: stack.up("--replace", urns[name], check=check), "protect")
    assert what_runs(cluster) == before


def test_a_first_run_with_a_target_is_not_green(start_cluster, new_stack):
    cluster = start_cluster(HOST)
    stack = new_stack(cluster)
    [rule] = [urn for _, urn in stack.preview().steps if urn.endswith("efa-rule")]

    for flags in (["--target", rule], ["--target", "**cluster**", "--target", "**::efa", "--target", "**efa-record"]):
        run = stack.up(*flags, check=False)
        assert run.code != 0 and "Traceback" not in run.output, run.output
        assert stack.outputs().get("efa", {}).get("status") != "Ready"
    assert "without `--target`" in run.output

    stack.up()
    assert stack.outputs()["efa"]["status"] == "Ready"


def test_a_failed_rename_of_the_account_that_is_undone_loses_no_object(start_cluster, new_stack):
    cluster = start_cluster(HOST | {"images": {"typo": "unpullable"}})
    stack = new_stack(cluster)
    stack.up()
    objects = marked(cluster)

    plugin = {"serviceAccount": "new", "image": "example.com/aws-efa-k8s-device-plugin:typo"}
    stack.configure(efa(devicePlugin=plugin, wait={"readySeconds": 1}))
    assert stack.up(check=False).code != 0
    stack.configure({})
    stack.up()
    assert marked(cluster).keys() == objects.keys()
