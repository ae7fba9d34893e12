"""`efa-stack explain` against the real scheduler, Job controller, quota and RBAC."""

import json

from typer import testing

from efa_stack.cli import main
from tests.e2e.support import advertised, grant

EFA, ZONE = "fms.io/efa", "topology.kubernetes.io/zone"
P4D = {"instanceType": "p4d.24xlarge", "efa": {"device": "efa0", "count": 4}}
NODE_GROUPS = [
    {"name": "worker"},
    {"name": "a", "count": 2, **P4D},
    {"name": "far", "zone": "us-east-2b", **P4D},
    {"name": "tainted", "taints": [{"key": "team", "effect": "NoSchedule"}], "labels": {"pool": "t"}, **P4D},
    {"name": "broken", "faults": ["driverLoadFails"], "labels": {"pool": "broken"}, **P4D},
]


def explain(kubeconfig, name):
    """In this process, as a start of the command for each verdict would take most of the test's time."""
    arguments = ["explain", name, "--json", "--context", "sandbox", "--kubeconfig", str(kubeconfig)]
    result = testing.CliRunner().invoke(main.app, arguments, catch_exceptions=False)
    document = json.loads(result.stdout)
    found = {finding["cause"]: finding for finding in document["findings"] if finding["fault"]}
    assert result.exit_code == bool(found)
    return found, document


def spec(limits, **fields):
    container = {"name": "main", "image": "example.com/training:1", "resources": {"limits": limits}}
    return {"containers": [container], "restartPolicy": "Never", **fields}


def create(cluster, kind, name, api_version="v1", **fields):
    metadata = {"name": name, "namespace": "ml", "labels": {"app": name}}
    return cluster.api.create({"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields})


def create_job(cluster, name, pod, **fields):
    create(cluster, "Job", name, "batch/v1", spec={"template": {"spec": pod}, **fields})


def refusal(pod):
    conditions = pod["status"].get("conditions", [])
    return next((entry["message"] for entry in conditions if entry.get("reason") == "Unschedulable"), None)


def running(cluster, name):
    return cluster.api.get("Pod", name, "ml")["status"]["phase"] == "Running"


def test_verdicts_agree_with_the_scheduler(start_cluster, new_stack):
    cluster = start_cluster({"nodeGroups": NODE_GROUPS[:-1]})
    admin = cluster.kubeconfig
    labels = {"pod-security.kubernetes.io/enforce": "privileged"}
    cluster.api.create({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "ml", "labels": labels}})
    cluster.until(lambda: cluster.api.get("ServiceAccount", "default", "ml"))

    tenant = grant(cluster, "reader")
    rules = [{"apiGroups": ["", "batch"], "resources": ["pods", "jobs"], "verbs": ["get", "list"]}]
    rbac = "rbac.authorization.k8s.io"
    binding = {"subjects": [{"kind": "User", "name": "reader"}]}
    create(cluster, "Role", "own", f"{rbac}/v1", rules=rules)
    create(cluster, "RoleBinding", "own", f"{rbac}/v1", roleRef={"kind": "Role", "name": "own"}, **binding)

    # Before anything is installed.
    create(cluster, "Pod", "first", spec=spec({EFA: 4}, nodeSelector={"kubernetes.io/hostname": "a-0"}))
    found = explain(admin, "ml/first")[0]
    assert {cause: finding["nodes"] for cause, finding in found.items()} == {"NodesOfferTooFew": ["a-0"]}
    assert [problem["cause"] for problem in found["NodesOfferTooFew"]["nodeProblems"]] == ["NoPlugin"]

    stack = new_stack(cluster, {"efa-stack:efa": {}})
    stack.up()
    cluster.add_nodes(NODE_GROUPS[-1])
    cluster.until(lambda: len(advertised(cluster)) == 4 and running(cluster, "first"))
    holder = cluster.run_job("a-1", EFA, 1)["metadata"]["name"]

    beside_first = {"labelSelector": {"matchLabels": {"app": "first"}}, "topologyKey": ZONE}
    affinity = {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [beside_first]}}
    sidecar = {**spec({EFA: 2})["containers"][0], "name": "side", "restartPolicy": "Always"}
    on_a_1 = {"kubernetes.io/hostname": "a-1"}
    short, unselected = f"Insufficient {EFA}", "node affinity/selector"
    waiting = {
        "misnamed": (spec({"vpc.amazonaws.com/efa": 4}), {"UnknownResource"}, "Insufficient vpc.amazonaws.com/efa"),
        "greedy": (spec({EFA: 5}), {"MoreThanAnyNode"}, short),
        "sidecar": (spec({EFA: 3}, initContainers=[sidecar]), {"MoreThanAnyNode"}, short),
        "held": (spec({EFA: 4}, nodeSelector=on_a_1), {"AllHeld"}, short),
        "tainted": (spec({EFA: 4}, nodeSelector={"pool": "t"}), {"NodesTainted"}, "untolerated taint"),
        "zone": (spec({EFA: 4}, nodeSelector={ZONE: "us-east-2c"}), {"WrongZone"}, unselected),
        "typo": (spec({EFA: 4}, nodeSelector={"pool": "none"}), {"NodesRuledOut"}, unselected),
        "broken": (spec({EFA: 4}, nodeSelector={"pool": "broken"}), {"NodesOfferTooFew"}, short),
        "beside": (
            spec({EFA: 4}, affinity=affinity),
            {"AllHeld", "NodesOfferTooFew", "NodesTainted", "WrongZone"},
            "pod affinity rules",
        ),
        "cpu": (spec({EFA: 1, "cpu": 9000}), {"NotEfa"}, "Insufficient cpu"),
        "pages": (spec({EFA: 1, "hugepages-2Mi": "20Gi", "memory": "1Gi"}), {"NoHugePages"}, "Insufficient hugepages"),
    }
    for name, (pod, _, _) in waiting.items():
        create(cluster, "Pod", name, spec=pod)
    create(cluster, "Pod", "gated", spec=spec({EFA: 1}, schedulingGates=[{"name": "example.com/queue"}]))
    create_job(cluster, "paused", spec({EFA: 5}), suspend=True)
    cluster.until(lambda: all(pod["status"].get("conditions") for pod in cluster.api.list("Pod", "ml")))
    assert {pod["metadata"]["name"] for pod in cluster.api.list("Pod", "ml") if refusal(pod)} == set(waiting)
    cluster.settle()

    writes, verdicts = len(cluster.writes), {}
    for name, (_, causes, words) in waiting.items():
        verdicts[name] = explain(admin, f"ml/{name}")[0]
        assert set(verdicts[name]) == causes, name
        assert all(words in finding["quote"] for finding in verdicts[name].values()), name
    assert f"at most 3 free: jobs/{holder} holds 1" in verdicts["held"]["AllHeld"]["detail"]
    assert verdicts["beside"]["WrongZone"]["nodes"] == ["far-0"]

    def of_the_broken_node():
        [problem] = explain(admin, "ml/broken")[0]["NodesOfferTooFew"]["nodeProblems"]
        return problem["cause"], problem["nodes"]

    cluster.until(lambda: of_the_broken_node() == ("DriverLoadFailed", ["broken-0"]))
    assert set(explain(admin, "ml/gated")[0]) == {"Gated"}
    assert set(explain(admin, "ml/paused")[0]) == {"Suspended", "MoreThanAnyNode"}
    assert cluster.writes[writes:] == []

    # With rights in one namespace, and then over nodes too.
    found, document = explain(tenant, "ml/held")
    assert set(found) == {"Undetermined"}
    assert 'cannot list resource "nodes"' in document["notChecked"][0]
    assert 'cannot get resource "pods/log"' in explain(tenant, "ml/first")[1]["notChecked"][1]
    of_nodes = [{"apiGroups": [""], "resources": ["nodes"], "verbs": ["list"]}]
    for kind, fields in {
        "ClusterRole": {"rules": of_nodes},
        "ClusterRoleBinding": {"roleRef": {"kind": "ClusterRole", "name": "nodes"}, **binding},
    }.items():
        cluster.api.create({"apiVersion": f"{rbac}/v1", "kind": kind, "metadata": {"name": "nodes"}, **fields})
    cluster.until(lambda: set(explain(tenant, "ml/held")[0]) == {"AllHeld"})
    assert set(explain(tenant, "ml/cpu")[0]) == {"NotEfa"}

    # The scheduler places a pod once the cause that was named has gone.
    cluster.api.delete("Pod", "beside", "ml")
    cluster.api.patch(
        "Pod",
        "tainted",
        {
            "spec": {
                "tolerations": [
                    *cluster.api.get("Pod", "tainted", "ml")["spec"].get("tolerations", []),
                    {"key": "team", "operator": "Exists", "effect": "NoSchedule"},
                ]
            }
        },
        "ml",
    )
    cluster.api.delete("Pod", holder, "jobs")
    cluster.until(lambda: running(cluster, "tainted") and running(cluster, "held"))
    assert explain(admin, "ml/held")[0] == {}

    # A Job across zones, whose quota admits two of its three pods.
    for pod in cluster.api.list("Pod", "ml"):
        if pod["metadata"]["name"] != "first":
            cluster.api.delete("Pod", pod["metadata"]["name"], "ml", {"gracePeriodSeconds": 0})
    create(cluster, "ResourceQuota", "efa", spec={"hard": {f"requests.{EFA}": 12}})
    cluster.until(lambda: cluster.api.get("ResourceQuota", "efa", "ml")["status"].get("used"))
    cluster.settle()
    create_job(cluster, "train", spec({EFA: 4}), parallelism=3)
    cluster.until(lambda: set(explain(admin, "ml/train")[0]) == {"CannotCreatePods", "PeersInOtherZones"})
    pod = cluster.api.list("Pod", "ml", "job-name=train")[0]["metadata"]["name"]
    cluster.set_log("ml", pod, "main", f"{pod}:1:1 [0] NCCL INFO Using network Socket \x1b[2J\n" + "step\n" * 10**6)
    run = stack.cli("explain", "ml/job/train", check=False)
    assert run.code == 1
    for words in ("exceeded quota: efa", "us-east-2b for", "Using network Socket \\x1b[2J", f"{pod}/main (cut there)"):
        assert words in run.stdout, run.output
