import datetime

import pytest

from tests.unit.efa.explain.scenes import AWS, EFA, GPU, WHOLE_NODE, container
from tests.unit.preflight.stacks import PREBUILT, MemoryStack
from tests.unit.preflight.world import World

ON_EFA = ("NET/OFI Selected provider is efa, fabric is efa-direct (found 4 nics)", "Using network Libfabric")
CHANNEL = "Channel 00/0 : 0[0] -> 8[0] [send] via NET/Libfabric/0"
ON_TCP = ("NET/Plugin: Could not find: libnccl-net.so", "Using network Socket")
ONE_NODE = "comm 0x1 rank 0 nRanks 8 nNodes 1 localRanks 8 localRank 0 MNNVL 0"
REVISION = "feature.node.kubernetes.io/fms.io.efa.revision"
KUBEFLOW = {"training.kubeflow.org/job-name": "train"}

LAUNCHER = KUBEFLOW | {"training.kubeflow.org/job-role": "launcher"}


def mounting(path, limits=WHOLE_NODE, **mount):
    return {
        "volumes": [{"name": "v", "hostPath": {"path": path}}],
        "containers": [container(limits, volumeMounts=[{"name": "v", "mountPath": "/x", **mount}])],
    }


def with_env(name, value):
    return {"containers": [container(WHOLE_NODE, env=[{"name": name, "value": value}])]}


@pytest.mark.parametrize(
    ("spec", "faults", "notes"),
    [
        ({}, [], []),
        ({"limits": {}}, [], ["NoEfaRequested"]),
        ({"limits": {GPU: 8}}, ["GpusWithoutEfa"], []),
        ({"limits": {"nvidia.com/mig-1g.5gb": 1}}, ["GpusWithoutEfa"], []),
        ({"limits": {"nvidia.com/gpu.shared": 1}}, ["GpusWithoutEfa"], []),
        ({"limits": {GPU: 8, EFA: 0}}, ["GpusWithoutEfa"], []),
        ({"limits": {GPU: 8}, "resourceClaims": [{"name": "efa"}]}, [], []),
        ({"limits": {GPU: 8}, "initContainers": [container({EFA: 4}, "check")]}, ["EfaInOtherContainer"], []),
        ({"containers": [container({GPU: 8}), container({EFA: 4}, "side")]}, ["EfaInOtherContainer"], []),
        ({"initContainers": [container({GPU: 8}, "warm")]}, [], []),
        ({"limits": {GPU: 8, EFA: 1}}, ["PartOfDevices"], []),
        ({"limits": {GPU: 4, EFA: 2}}, [], ["PartOfDevices"]),
        ({"limits": {EFA: 1}}, [], ["PartOfDevices"]),
        (mounting("/dev/infiniband/"), ["HostMount"], []),
        (mounting("/dev/infiniband/uverbs0"), ["HostMount"], []),
        (mounting("/dev"), ["HostMount"], []),
        (mounting("/dev", subPath="shm"), [], []),
        (mounting("/dev", limits={}), [], ["NoEfaRequested"]),
        (with_env("NCCL_NET", "Socket"), ["EfaSwitchedOff"], []),
        *((with_env("FI_PROVIDER", value), [], []) for value in ("efa", "shm,EFA", "^tcp", "", "$(PROVIDER)")),
        *((with_env("FI_PROVIDER", value), ["EfaSwitchedOff"], []) for value in ("tcp;ofi_rxm", "verbs", "^shm,efa")),
        ({"containers": [container({GPU: 8, EFA: 1}), container({EFA: 3}, "side")]}, ["PartOfDevices"], []),
        ({"limits": {}, "initContainers": [container({EFA: 4}, "check")]}, ["EfaInOtherContainer"], []),
    ],
)
def test_what_the_spec_shows(scene, spec, faults, notes):
    scene.pod("p", on="a", **spec)
    answer = scene.explain()

    assert (answer.faults, answer.notes) == (faults, notes)


def test_the_remedy_has_the_nodes_own_resource(scene):
    scene.pod("p", {GPU: 8}, on="a")

    assert f"Add `{EFA}: 4`" in scene.explain()["GpusWithoutEfa"]["remedy"]


def test_a_lone_pod_on_a_type_without_efa_has_no_fault(scene):
    scene.node("small", {GPU: 1}, kind="g4dn.xlarge")
    scene.pod("p", {GPU: 1}, on="small")

    assert scene.explain().notes == ["GpusWithoutEfa"]


@pytest.mark.parametrize(
    ("spec", "notes"),
    [
        ({}, ["HugePagesNotRequested"]),
        ({"limits": WHOLE_NODE | {"hugepages-2Mi": "1Gi"}}, []),
        (with_env("FI_EFA_USE_HUGE_PAGE", "0"), []),
    ],
)
def test_huge_pages(scene, spec, notes):
    scene.node("a", WHOLE_NODE | {"hugepages-2Mi": "10256Mi"})
    scene.pod("p", on="a", **spec)

    assert scene.explain().notes == notes


def stopped(state, **more):
    return {"containerStatuses": [{"name": "main", "ready": False, "state": state, **more}]}


@pytest.mark.parametrize(
    ("status", "cause", "quote"),
    [
        ({"phase": "Pending", **stopped({"waiting": {"reason": "ErrImagePull"}})}, "NotStarted", "ErrImagePull"),
        (stopped({"waiting": {"reason": "CrashLoopBackOff"}}), "ContainerFailing", "CrashLoopBackOff"),
        ({"phase": "Failed", **stopped({"terminated": {"exitCode": 135}})}, "PodFailed", "main exited with 135"),
        ({"phase": "Failed", "reason": f"OutOf{EFA}"}, "DevicesRefused", f"OutOf{EFA}"),
        ({"phase": "Failed", "reason": "OutOfcpu"}, "PodFailed", "OutOfcpu"),
    ],
)
def test_a_placed_pod_that_does_not_run(scene, status, cause, quote):
    scene.pod("p", on="a", status=status)
    answer = scene.explain()

    assert answer.faults == [cause]
    assert quote in answer[cause]["quote"]


@pytest.mark.parametrize("change", [{"ready": False}, {"offers": {GPU: 8, EFA: 0}}])
def test_a_node_in_trouble_counts_only_while_the_pod_runs(scene, change):
    scene.node("a", **change)
    scene.pod("p", on="a")
    scene.pod("done", on="a", status={"phase": "Succeeded"})

    assert scene.explain().faults == ["NodeTrouble"]
    assert scene.explain("done").faults == []


def test_the_nodes_own_diagnosis(scene):
    world = World()
    MemoryStack(world).up()
    scene.__init__(world.api)
    world.get("Node", "a-0")["status"]["allocatable"][AWS] = "99"
    scene.pod("p", {AWS: 1}, on="a-0")
    scene.pod("fine", {AWS: 1}, on="b-0")

    assert [problem["cause"] for problem in scene.explain()["NodeTrouble"]["nodeProblems"]] == ["TooManyAdvertised"]
    assert scene.explain("fine").faults == []
    world.api.forbidden = {"modules"}
    assert "the nodes' own diagnosis" in scene.explain().not_checked


@pytest.mark.parametrize(
    ("kinship", "faults"),
    [
        ({"owner": "Job/train"}, ["PeersInOtherZones"]),
        ({"labels": KUBEFLOW}, ["PeersInOtherZones"]),
        ({"labels": {"jobset.sigs.k8s.io/jobset-name": "train"}}, ["PeersInOtherZones"]),
        ({"owner": "ReplicaSet/server"}, []),
        ({}, []),
    ],
)
def test_peers_in_other_zones(scene, kinship, faults):
    scene.node("far", zone="b")
    for name, node in {"p": "a", "q": "b", "r": "far"}.items():
        scene.pod(name, on=node, **kinship)
    answer = scene.explain()

    assert answer.faults == faults
    assert [answer[cause]["nodes"] for cause in faults] == [["far"]] * len(faults)


def test_a_launcher_or_a_pod_that_ended_may_be_in_any_zone(scene):
    scene.node("far", zone="b")
    scene.pod("p", on="a", labels=KUBEFLOW)
    scene.pod("launcher", {}, on="far", labels=KUBEFLOW)
    scene.pod("old", on="far", labels=KUBEFLOW, status={"phase": "Succeeded"})

    assert scene.explain().faults == scene.explain("train").faults == []


@pytest.mark.parametrize(("revision", "faults"), [("d2-p1", ["PeersOnOtherDrivers"]), ("d1-p2", [])])
def test_peers_on_other_drivers(scene, revision, faults):
    scene.node("a", labels={REVISION: "d1-p1"})
    scene.node("b", labels={REVISION: revision})
    scene.pod("p", on="a", owner="Job/train")
    scene.pod("q", on="b", owner="Job/train")

    assert scene.explain().faults == faults


def test_peers_on_other_drivers_with_no_revisions(scene):
    world = World()
    stack = MemoryStack(world)
    stack.up({"efa": {"driver": PREBUILT | {"installerVersion": "1.50.0"}}})
    other = world.get("NodeModulesConfig", "b-0")
    stack.up({"efa": {"driver": PREBUILT}})
    scene.__init__(world.api)
    scene.pod("p", {AWS: 4}, on="a-0", owner="Job/train")
    scene.pod("q", {AWS: 4}, on="b-0", owner="Job/train")
    assert scene.explain().faults == []

    world.api.put(other)
    assert "drivers: 3.3.0 for q; " in scene.explain()["PeersOnOtherDrivers"]["detail"]


def test_peers_that_differ_or_wait(scene):
    scene.pod("p", on="a", owner="Job/train")
    scene.pod("q", {GPU: 8}, on="b", owner="Job/train")
    scene.pod("r", owner="Job/train")
    answer = scene.explain()

    assert (answer.faults, answer.notes, answer["PeersPending"]["pods"]) == (["PeersUnequal"], ["PeersPending"], ["r"])
    assert "`efa-stack explain ml/r --context memory`" in answer["PeersPending"]["remedy"]


@pytest.mark.parametrize(
    ("messages", "faults", "notes"),
    [
        ([*ON_EFA, f"{CHANNEL}/GDRDMA"], [], ["NcclOnEfa"]),
        ([*ON_EFA, CHANNEL], ["NoGpuDirect"], ["NcclOnEfa"]),
        ([ON_EFA[0].replace("4 nics", "3 nics")], ["FewerNics"], ["NcclOnEfa"]),
        (ON_TCP, ["NcclNotOnEfa", "NcclFailure"], []),
        ([*ON_TCP, ONE_NODE], [], ["NcclNotOnEfa", "NcclFailure"]),
    ],
)
def test_what_the_log_shows(scene, messages, faults, notes):
    scene.pod("p", on="a")
    scene.log("p", *messages)
    answer = scene.explain()

    assert (answer.faults, answer.notes) == (faults, notes)
    assert all(any(answer[cause]["quote"].endswith(message) for message in messages) for cause in faults + notes)


def test_gpu_direct_is_not_expected_of_every_type(scene):
    scene.node("a", {EFA: 4, GPU: 8}, kind="g6e.48xlarge")
    scene.pod("p", on="a")
    scene.log("p", *ON_EFA, CHANNEL)

    assert scene.explain().notes == ["NcclOnEfa", "NoGpuDirect"]


@pytest.mark.parametrize(("messages", "is_fault"), [(ON_EFA, False), ([*ON_TCP, ONE_NODE], False), (ON_TCP, True)])
def test_the_log_outranks_what_the_spec_foretells(scene, messages, is_fault):
    scene.pod("p", {GPU: 8}, on="a")
    scene.log("p", *messages)

    assert scene.explain()["GpusWithoutEfa"]["fault"] is is_fault


def test_the_launchers_log_names_the_worker(scene):
    scene.pod("launcher", {}, on="plain", labels=LAUNCHER)
    scene.pod("p", on="a", labels=KUBEFLOW)
    scene.pod("q", on="b", labels=KUBEFLOW)
    scene.log("launcher", *ON_EFA, host="p")
    scene.log("launcher", *ON_TCP, host="q")
    answer = scene.explain()

    assert (answer["NcclNotOnEfa"]["pods"], answer["NcclNotOnEfa"]["nodes"]) == (["q"], ["b"])
    assert "NCCL_DEBUG" not in answer.not_checked


def test_the_log_is_that_of_the_container_with_the_devices(scene):
    scene.pod("p", on="a", containers=[container({}, "proxy"), container(WHOLE_NODE, "train")])
    scene.log("p", *ON_EFA, container="train")

    assert [(log["container"], log["transport"]["value"]) for log in scene.explain().document["logs"]] == [
        ("train", "EFA")
    ]


def test_the_previous_run_speaks_while_this_one_has_not(scene):
    scene.pod("p", on="a", status=stopped({"running": {}}, lastState={"terminated": {"exitCode": 1}}))
    scene.log("p", *ON_TCP, previous=True)

    assert scene.explain()["NcclNotOnEfa"]["quote"].startswith("previous log of p: ")
    scene.log("p", *ON_EFA)
    assert scene.explain().faults == []


def test_a_log_that_is_silent_long_or_forbidden_proves_nothing(scene):
    scene.pod("p", on="a")
    scene.logs["p", "main", False] = "step\n" * 10**6
    scene.log("p", *ON_TCP)
    output = scene.run("ml/p").output

    assert "no fault found in what could be checked" in output
    assert "up to the first 2 MiB of each: p/main (cut there)" in output
    assert "NCCL_DEBUG=INFO" in output
    scene.api.forbidden = {"pods/log"}
    assert "from the log of p: forbidden" in scene.explain().not_checked


def test_a_proxy_that_is_not_ready_does_not_hide_a_crash_loop(scene):
    proxy = {"name": "proxy", "ready": False, "state": {"running": {}}}
    [main] = stopped({"waiting": {"reason": "CrashLoopBackOff"}})["containerStatuses"]
    containers = [container({}, "proxy"), container(WHOLE_NODE)]
    scene.pod("p", on="a", containers=containers, status={"containerStatuses": [proxy, main]})

    assert scene.explain()["ContainerFailing"]["detail"] == "container main does not run"


@pytest.mark.parametrize(("restarts", "minutes", "is_fault"), [(9, 1, True), (1, 1, False), (9, 60, False)])
def test_a_crash_loop_that_is_caught_between_crashes(scene, restarts, minutes, is_fault):
    ended = datetime.datetime.now(datetime.UTC) - datetime.timedelta(minutes=minutes)
    last = {"terminated": {"exitCode": 135, "finishedAt": ended.isoformat()}}
    scene.pod("p", on="a", status=stopped({"running": {}}, ready=True, restartCount=restarts, lastState=last))
    finding = scene.explain()["ContainerFailing"]

    assert finding["fault"] is is_fault
    assert "exited with 135" in finding["quote"]


@pytest.mark.parametrize("labels", [LAUNCHER, KUBEFLOW])
def test_a_pod_without_devices_answers_for_its_workers(scene, labels):
    scene.pod("launcher", {}, on="plain", labels=labels)
    scene.pod("p", {GPU: 8}, on="a", labels=KUBEFLOW)
    scene.pod("q", {GPU: 8}, on="b", labels=KUBEFLOW)
    answer = scene.explain("launcher")

    assert (answer.faults, answer["GpusWithoutEfa"]["pods"]) == (["GpusWithoutEfa"], ["p", "q"])


@pytest.mark.parametrize(
    ("spec", "host", "nodes"),
    [
        ({"hostNetwork": True}, "ip-1", ["ip-1.internal"]),
        ({"hostname": "w-0"}, "w-0", ["ip-1.internal"]),
        ({}, "x", []),
    ],
)
def test_a_workers_line_is_never_put_down_to_the_launchers_node(scene, spec, host, nodes):
    scene.node("ip-1.internal")
    scene.pod("launcher", {}, on="plain", labels=LAUNCHER)
    scene.pod("p", on="ip-1.internal", labels=KUBEFLOW, **spec)
    scene.log("launcher", *ON_EFA, CHANNEL, host=host)
    answer = scene.explain("train")

    assert (answer.faults, answer["NoGpuDirect"]["nodes"]) == (["NoGpuDirect"], nodes)


def test_one_workers_lines_do_not_clear_another(scene):
    scene.pod("launcher", {}, on="plain", labels=LAUNCHER)
    scene.pod("p", on="a", labels=KUBEFLOW)
    scene.pod("q", {GPU: 8}, on="b", labels=KUBEFLOW)
    scene.log("launcher", *ON_EFA, host="p")
    assert scene.explain("q")["GpusWithoutEfa"]["fault"]

    scene.log("launcher", *ON_EFA, host="q")
    assert not scene.explain("q")["GpusWithoutEfa"]["fault"]


def test_nodes_with_few_interfaces_slow_a_job_that_spans_them(scene):
    for name in "ab":
        scene.node(name, {GPU: 8, EFA: 1})
    scene.pod("p", {GPU: 8, EFA: 1}, on="a", owner="Job/train")
    assert scene.explain().notes == ["NodeTrouble"]

    scene.pod("q", {GPU: 8, EFA: 1}, on="b", owner="Job/train")
    assert scene.explain().faults == ["NodeTrouble"]


def test_peers_whose_drivers_and_zones_are_not_known_are_not_passed_in_silence(scene):
    for name, kernel in {"a": "5.10", "b": "6.12"}.items():
        scene.node(name, zone="", kernel=kernel)
        scene.pod(name, on=name, owner="Job/train")
    answer = scene.explain("a")

    assert (answer.faults, answer.notes) == ([], ["PeersOnOtherDrivers"])
    assert "one version of the EFA driver" in answer.not_checked
    assert "no zone label on 2 nodes" in answer.not_checked


def test_a_containers_last_words_are_quoted_without_credentials(scene):
    last = {"terminated": {"exitCode": 1, "message": "cannot reach https://me:hunter2@hub"}}
    scene.pod("p", on="a", status=stopped({"waiting": {"reason": "CrashLoopBackOff"}}, lastState=last))

    assert scene.explain()["ContainerFailing"]["quote"].endswith("https://[hidden]@hub")
