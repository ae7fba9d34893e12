"""Pools and waves, as `pulumi up` moves them."""

from tests.e2e.efa.clusters import P4D, efa, plugin_pods
from tests.e2e.efa.fleets import IBM, NEW, OLD, at_most_closed, end, fleet_of, labelled, names, on, rolling
from tests.e2e.released.restore import restore
from tests.e2e.released.test_upgrade import what_runs
from tests.e2e.support import advertised, causes, failed, grant, marked, status

CANARY = {"name": "canary", "nodes": ["p4d-0"], "driver": {"installerVersion": NEW}}


def counts(stack):
    outputs = stack.outputs()["efa"]
    assert outputs["status"] == "Ready"
    return outputs["rollout"]["moved"], outputs["rollout"]["remaining"]


def test_a_canary_is_promoted_and_rolled_back_around_a_job(start_cluster, new_stack):
    cluster = start_cluster(fleet_of(3))
    access = {"kubernetes:kubeconfig": grant(cluster, "deployer", "efa-deployer")}
    stack = new_stack(cluster, rolling(OLD) | access)
    stack.up()
    assert counts(stack) == (3, 0)
    job, old = cluster.run_job("p4d-2", IBM), cluster.machine("p4d-2").driver
    busy = on(cluster, "p4d-2")

    with at_most_closed(cluster, 1):
        stack.configure(rolling(OLD, pools=[CANARY]) | access)
        assert "Moves 1 node (p4d-0) to revision" in stack.preview().output
        stack.up()
        new, canary, builds = cluster.machine("p4d-0").driver, on(cluster, "p4d-0"), len(cluster.builds)
        assert new != old == cluster.machine("p4d-1").driver
        assert new.rpartition(":")[0] == old.rpartition(":")[0]
        assert stack.up().steps == []

        stack.configure(rolling(NEW) | access)
        forecast = stack.preview().output
        assert "Moves 1 node (p4d-1)" in forecast
        assert f"Job jobs/{job['metadata']['name']} holds back 1 node (p4d-2)" in forecast
        stack.up()
        assert (cluster.machine("p4d-1").driver, counts(stack)) == (new, (2, 1))
        assert (on(cluster, "p4d-0"), len(cluster.builds)) == (canary, builds)
        assert stack.up().steps == []
        code, report = status(stack)
        assert (code, causes(report["efa"])) == (0, {"NotMoved": ["p4d-2"]})

        [joiner] = cluster.add_nodes(P4D | {"count": 1})
        cluster.until(lambda: advertised(cluster).get(joiner))
        assert cluster.machine(joiner).driver == new

    stack.configure(rolling(OLD, limit=3) | access)
    stack.up()
    assert {cluster.machine(node).driver for node in advertised(cluster)} == {old}
    assert (counts(stack), len(names(cluster, "Module"))) == ((4, 0), 2)
    stack.up()
    assert (len(names(cluster, "Module")), len(names(cluster, "DaemonSet")), len(cluster.builds)) == (1, 1, builds)
    assert on(cluster, "p4d-2") == busy

    end(cluster, job)
    stack.destroy()
    assert marked(cluster) == {}


def test_a_released_stack_takes_up_revisions_under_a_job_and_keeps_them(start_cluster, new_stack):
    stack, cluster = restore("demo", start_cluster, new_stack)
    nodes = sorted(advertised(cluster))
    job = cluster.run_job(nodes[0], IBM)
    running = what_runs(cluster)

    pool = {"name": "rest", "nodes": nodes[1:], "driver": {"installerVersion": OLD}}
    stack.configure(efa(pools=[pool], rollout={"maxUnavailable": "100%"}) | {"efa-stack:protect": True})
    assert "delete" not in stack.up().changes
    after = what_runs(cluster)
    assert [after[key] for key in ("pods", "loads and reboots")] == [running["pods"], running["loads and reboots"]]
    assert set(labelled(cluster, "revision").values()) == {"first-first"}
    busy = on(cluster, nodes[0])

    stack.up()
    assert counts(stack) == (len(nodes), 0)
    assert cluster.machine(nodes[1]).driver != cluster.machine(nodes[0]).driver
    second = cluster.run_job(nodes[1], IBM)
    moved = on(cluster, nodes[1])

    stack.configure(efa() | {"efa-stack:protect": True})
    stack.up()
    assert [on(cluster, node) for node in nodes[:2]] == [busy, moved]
    end(cluster, second)
    while counts(stack)[1]:
        stack.up()
    stack.up()
    assert (names(cluster, "Module"), names(cluster, "DaemonSet")) == (["aws-efa"], ["aws-efa-device-plugin"])
    assert on(cluster, nodes[0]) == busy
    assert cluster.api.get("Pod", job["metadata"]["name"], "jobs")["status"]["phase"] == "Running"


def test_a_failed_build_moves_nothing_and_a_bad_driver_stops_after_one_wave(start_cluster, new_stack):
    cluster = start_cluster(fleet_of(3))
    stack = new_stack(cluster, rolling(OLD))
    stack.up()
    before = {node: on(cluster, node) for node in advertised(cluster)}
    old = cluster.machine("p4d-0").driver

    cluster.set_builds(fail=True)
    stack.configure(rolling(NEW))
    failed(stack, "efa", "BuildFailed")
    assert {node: on(cluster, node) for node in before} == before

    bad = f"example.com/efa:{cluster.machine('p4d-0').kernel}"
    cluster.push_image(bad)
    cluster.set_image_fault(bad, "doesNotLoad")
    driver = {"mode": "prebuilt", "image": "example.com/efa:${KERNEL_FULL_VERSION}"}
    stack.configure(efa(driver=driver, rollout={"maxUnavailable": 1}, wait={"readySeconds": 20}))
    failed(stack, "efa", "WaveUnproven")
    stack.configure(efa(driver=driver, rollout={"maxUnavailable": 1}, wait={"readySeconds": 1}))
    failed(stack, "efa", "DriverLoadFailed", "WaveUnproven")
    assert [node for node in before if on(cluster, node) != before[node]] == ["p4d-0"]
    [joiner] = cluster.add_nodes(P4D | {"count": 1})
    cluster.until(lambda: cluster.machine(joiner).driver == old)

    stack.configure(rolling(OLD))
    stack.up()
    assert (cluster.machine("p4d-0").driver, counts(stack)) == (old, (4, 0))
    assert [node for node in before if on(cluster, node) != before[node]] == ["p4d-0"]


def test_pools_have_their_own_plugin_and_take_in_new_nodes(start_cluster, new_stack):
    p6 = {"name": "p6", "efa": {"device": "efa3", "count": 8}}
    cluster = start_cluster({"platform": "kubernetes", "nodeGroups": [P4D, p6]})
    pools = [
        {
            "name": "team",
            "nodeSelector": {"team": "a"},
            "devicePlugin": {"image": "example.com/aws-efa-k8s-device-plugin:2"},
        },
        {
            "name": "p6",
            "instanceTypes": ["p6-b200.48xlarge"],
            "devicePlugin": {"flavor": "ibm"},
            "minDevicesPerNode": 8,
        },
    ]
    stack = new_stack(cluster, efa(pools=pools))
    stack.up()
    assert (advertised(cluster), set(advertised(cluster, "vpc.amazonaws.com/efa"))) == ({"p6-0": 8}, {"p4d-0", "p4d-1"})

    cluster.add_nodes(p6)
    cluster.add_nodes(P4D | {"count": 1, "labels": {"team": "a"}})
    cluster.until(lambda: len(advertised(cluster)) == 2 and len(advertised(cluster, "vpc.amazonaws.com/efa")) == 3)
    _, report = status(stack)
    [problem] = report["efa"]["problems"]
    assert (problem["nodes"], "NFD could not tell that it is in the pool" in problem["detail"]) == (["p4d-2"], True)

    pods = plugin_pods(cluster)
    stack.up()
    assert [node for node, pod in plugin_pods(cluster).items() if pod != pods[node]] == ["p4d-2"]
    assert counts(stack) == (5, 0)
