"""`efa-stack bundle`. tests/e2e/efa/test_incident.py plants canaries in a real API server too."""

import gzip
import json
import os
import random
import tarfile
from pathlib import Path

import pytest
import yaml

from efa_stack.cli import overview
from efa_stack.cli.bundle import archive, choice, contents, gaps, pod_logs
from efa_stack.cli.bundle.fields import Sieve
from efa_stack.cli.status import node as status_node
from efa_stack.cluster.reader import Reader
from efa_stack.cluster.transport import Unavailable
from efa_stack.core import errors, marks
from tests.unit.cli.doctored import device_class, resource_slice
from tests.unit.cli.incident import MODPROBE, WithLogs, crashing, run
from tests.unit.efa.rollout.stacks import ONE, OrderedStack, rolling
from tests.unit.efa.rollout.world import SlowWorld
from tests.unit.efa.worlds import node

RUNNING = {"name": "main", "ready": True, "state": {"running": {"startedAt": "2026-01-01T00:00:00Z"}}}


@pytest.fixture
def cluster(monkeypatch, tmp_path):
    live = WithLogs(node("a"), node("b"))
    live.up()
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(live))
    monkeypatch.chdir(tmp_path)
    return live


def bundle(*flags):
    """Return the printed JSON and the files."""
    shown = run("bundle", "--output", "case.tar.gz", "--json", "--force", *flags)
    assert shown.exit_code == 0, shown.output
    with tarfile.open("case.tar.gz") as packed:
        assert all(member.isfile() for member in packed)
        files = {member.name: packed.extractfile(member).read().decode() for member in packed}
    return json.loads(shown.stdout), {name.removeprefix("efa-stack-bundle/"): files[name] for name in files}


def left_behind():
    return sorted(path.name for path in Path().iterdir())


def missing(index, key):
    return {entry["why"]: entry["what"] for entry in index[key]}


def add_operator(cluster, name, log):
    template = {"spec": {"containers": [{"name": "main", "image": "operator:1"}]}}
    cluster.add("Deployment", name, {"namespace": "operators"}, spec={"template": template})
    owner = {"kind": "ReplicaSet", "name": f"{name}-abc", "uid": "replicas", "controller": True}
    metadata = {"namespace": "operators", "ownerReferences": [owner]}
    cluster.add("Pod", f"{name}-abc-x", metadata, **template, status={"containerStatuses": [RUNNING]})
    cluster.logs[f"{name}-abc-x"] = log


def test_it_has_the_diagnosis_the_objects_and_the_logs(cluster):
    cluster.fail_modprobe("b")
    index, files = bundle()
    assert json.loads(files["status.json"]) == json.loads(run("status", "--json").stdout)
    assert files["status.txt"] == run("status").stdout
    assert "DriverLoadFailed" in files["nodes/b.txt"] and MODPROBE in files["logs/efa-system/worker-b/worker.log"]
    kinds = {name.split("/")[1].partition(".")[0] for name in files if name.startswith("objects/")}
    assert kinds >= {"Node", "Pod", "DaemonSet", "ConfigMap", "Module", "NodeModulesConfig", "NodeFeatureRule"}
    record = yaml.safe_load(files["objects/ConfigMap/efa-system/efa-stack-efa.yaml"])
    assert record["data"]["settings"]["namespace"] == "efa-system"
    assert (index["unread"], index["leftOut"], index["files"]) == ([], [], len(files))
    assert (left_behind(), Path("case.tar.gz").stat().st_mode & 0o777) == (["case.tar.gz"], 0o600)


def test_a_text_stays_only_in_a_field_that_is_known():
    container = {
        "name": "main",
        "image": "example.com/plugin:1",
        "command": ["CANARY"],
        "args": ["--x=CANARY"],
        "env": [{"name": "ANY", "value": "CANARY"}, {"name": "B", "valueFrom": {"secretKeyRef": {"name": "login"}}}],
        "livenessProbe": {"httpGet": {"path": "/CANARY", "httpHeaders": [{"name": "X", "value": "CANARY"}]}},
    }
    spec = {
        "containers": [container],
        "volumes": [{"flexVolume": {"options": {"key": "CANARY"}}}, {"hostPath": {"path": "/dev"}}],
        "tolerations": [{"key": "team", "value": "ml"}],
        "fieldOfNextYear": {"text": "CANARY", "list": ["CANARY"], "count": 3},
        "source": "data:,CANARY",
    }
    metadata = {
        "name": "p",
        "annotations": {"name": "CANARY", marks.OWNER: "me"},
        "managedFields": [{"name": "CANARY"}],
    }
    kept = json.dumps(Sieve().harmless({"metadata": metadata, "spec": spec, "data": {"name": "CANARY"}}))
    assert "CANARY" not in kept
    assert all(
        word in kept for word in ("example.com/plugin:1", '"ANY"', "login", "/dev", '"ml"', '"me"', '"count": 3')
    )


def test_a_credential_of_one_object_is_hidden_in_every_other_file(cluster):
    cluster.fail_modprobe("b")
    environment = [{"name": "HTTP_PROXY", "value": "http://me:CANARY%21@proxy"}, {"name": "TOKEN", "value": "CANARY-2"}]
    cluster.plugin["spec"]["template"]["spec"]["containers"][0]["env"] = environment
    record = cluster.get("ConfigMap", "efa-stack-efa")["data"]
    record["settings"] = json.dumps(json.loads(record["settings"]) | {"later": "http://me:CANARY-3@proxy"})
    cluster.logs["worker-b"] = "tried CANARY! and CANARY-2 and CANARY-3\n"
    long = f"{'x ' * 70}http://me:CANARY{'4' * 200}CANARY@proxy {'y ' * 65}"
    status = cluster.get("Pod", "aws-efa-device-plugin-a")["status"] = crashing("plugin")
    status["containerStatuses"][0]["lastState"]["terminated"]["message"] = long
    _, files = bundle()
    assert [name for name in files if "CANARY" in files[name]] == []
    assert files["logs/efa-system/worker-b/worker.log"] == "tried [secret] and [secret] and [secret]\n"


def test_the_images_of_a_stack_with_secret_settings_are_hidden(cluster):
    cluster.up(devicePlugin={"image": "example.com/CANARY/plugin:1".lower()})
    assert any("canary" in content for content in bundle()[1].values())
    cluster.plugin["metadata"]["annotations"][marks.SECRETS] = "true"
    assert not any("canary" in content for content in bundle()[1].values())


def test_the_hosts_tags_and_build_arguments_of_such_a_stack_are_hidden_too(cluster):
    driver = {
        "installerUrl": "https://canary-mirror.example.com/efa.tar.gz",
        "installerSha256": "ca11ab1e" * 8,
        "proxy": {"https": "http://canary-proxy.example.com:3128"},
        "baseImage": "canary-base.example.com/canary/ubi:canary",
    }
    cluster.up(driver=driver, devicePlugin={"image": "canary.example.com:5000/plugin:canary"})
    cluster.fail_modprobe("b")
    hosts = [f"no such host: canary{kind}.example.com\n" for kind in ("", "-mirror", "-proxy", "-base")]
    cluster.logs["worker-b"] = "".join([*hosts, f"FROM {driver['baseImage']}\n"])
    for live in cluster.objects.values():
        if marks.owner_of(live):
            live["metadata"]["annotations"][marks.SECRETS] = "true"
    _, files = bundle()
    assert [name for name in files if "canary" in files[name] or "ca11ab1e" in files[name]] == []
    assert files["logs/efa-system/worker-b/worker.log"] == "no such host: [secret]\n" * 4 + "FROM [secret]\n"


def test_a_log_keeps_the_words_around_three_dots(cluster):
    cluster.fail_modprobe("b")
    log = cluster.logs["worker-b"] = f"Building efa ... FAILED\n{'x ' * 200}efa.ko ... missing\n"
    _, files = bundle()
    assert files["logs/efa-system/worker-b/worker.log"] == log and "| Building efa ... FAILED" in files["status.txt"]


def test_a_user_who_may_not_list_nodes_still_gets_the_pods_and_their_logs(cluster):
    cluster.fail_modprobe("b")
    cluster.forbidden = {"nodes"}
    index, files = bundle()
    assert missing(index, "unread")["this user may not list them"] == ["nodes"]
    assert "objects/Pod/efa-system/aws-efa-device-plugin-a.yaml" in files
    assert MODPROBE in files["logs/efa-system/worker-b/worker.log"]


def test_of_kmms_log_only_what_is_about_no_other_module_stays(cluster):
    lines = ['I0101 "Starting"', 'E0101 "refused" module="aws-efa"', 'I0101 "built" module="CANARY"', "\tCANARY", ""]
    lines[3:3] = ['I0101 "built" module="aws-efa-CANARY"', 'I0101 "built" module="CANARY-aws-efa"']
    add_operator(cluster, "kmm-operator-controller", "\n".join(lines))
    index, files = bundle()
    assert files["logs/operators/kmm-operator-controller-abc-x/main.log"].splitlines() == lines[:2]
    assert missing(index, "leftOut")["they may be about other people's Modules"][0].startswith("4 lines of")


def test_a_large_fleet_gives_each_cause_a_place_and_costs_no_more_requests(cluster):
    def fleet(size):
        names = [f"n-{number:03}" for number in range(size)]
        cluster.add_nodes(*map(node, names))
        cluster.up()
        for name in names[: size // 2]:
            cluster.fail_modprobe(name)
        cluster.add_nodes(node(names[-1], ready=False))
        cluster.lists.clear()
        cluster.log_reads.clear()
        return *bundle(), (len(cluster.lists), len(cluster.log_reads))

    requests = fleet(100)[2]
    index, files, more_requests = fleet(300)
    chains = [content.splitlines()[2] for name, content in files.items() if name.startswith("nodes/")]
    assert (len(chains), more_requests) == (choice.MOST_NODES, requests)
    assert [sum(word in chain for chain in chains) for word in ("LoadFailed", "NotReady", "works")] == [37, 1, 2]
    assert missing(index, "leftOut") == {"those that matter most are kept": ["262 of 302 nodes"]}


def test_the_size_limit_holds_packed_and_unpacked_and_the_rest_is_listed(cluster):
    names = [f"n-{number}" for number in range(10)]
    cluster.add_nodes(*map(node, names))
    cluster.up()
    for name in names:
        cluster.fail_modprobe(name)
        cluster.logs[f"worker-{name}"] = "".join(f"{random.randbytes(200).hex()}\n" for _ in range(600)) + "the end\n"
    index, files = bundle("--max-size", "1")
    assert index["bytes"] < len(gzip.decompress(Path("case.tar.gz").read_bytes())) <= 2**20
    first = files["logs/efa-system/worker-n-0/worker.log"]
    assert len(first) == pod_logs.MOST_KEPT and first.endswith("the end\n")
    assert "logs/efa-system/worker-n-9/worker.log" in missing(index, "leftOut")["they do not fit into --max-size"]
    assert "they do not fit into --max-size" in files["README.txt"] and "status.txt" in files


def test_the_longest_index_fits_into_its_room():
    full = gaps.Gaps()
    for number in range(500):
        full.unread[f"{number} {'x' * 2000}"] += ["y" * 600] * 50
        full.left_out[str(number % 10)] += ["y" * 600] * 50
    index = full.output()
    assert sum(entry["count"] for entry in index["unread"]) == 25_000
    assert len(json.dumps(index, indent=2)) + len("\n".join(gaps.lines(index))) < contents._ROOM_FOR_THE_INDEX - 10_000


def test_what_cannot_be_read_is_listed_on_the_terminal_and_in_the_archive(cluster):
    cluster.fail_modprobe("b")
    cluster.forbidden = {"nodemodulesconfigs", "pods/log"}
    printed = run("bundle", "--output", "printed.tar.gz").stdout
    _, files = bundle()
    for words in (
        "(its user lacks these rights: list nodemodulesconfigs.kmm.sigs.x-k8s.io)\n    the diagnosis",
        "(this user may not list them)\n    nodemodulesconfigs.kmm.sigs.x-k8s.io",
        "may not get pods/log in namespace efa-system)\n    the log of efa-system/worker-b/worker",
    ):
        assert words in printed and words in files["README.txt"]
    assert "status.txt" not in files and "objects/Pod/efa-system/worker-b.yaml" in files


def test_a_diagnosis_that_crashes_is_named_and_the_broken_nodes_still_come_first(cluster, monkeypatch):
    cluster.add_nodes(node("z", allocatable={}))
    monkeypatch.setattr(choice, "MOST_NODES", 1)
    monkeypatch.setattr(overview, "read", lambda *_, **__: {}["CANARY"])
    index, files = bundle()
    assert index["unread"][0]["why"].startswith("efa-stack failed with KeyError") and "CANARY" not in str(index)
    assert [name for name in files if name.startswith("objects/Node/")] == ["objects/Node/z.yaml"]


def test_with_no_diagnosis_a_node_that_publishes_its_devices_is_not_taken_for_broken(cluster, monkeypatch):
    cluster.add_nodes(node("y", allocatable={}), node("z", allocatable={}))
    cluster.put(resource_slice("y", 32, 32))
    monkeypatch.setattr(choice, "MOST_NODES", 1)
    monkeypatch.setattr(overview, "read", lambda *_, **__: {}["CANARY"])
    assert [name for name in bundle()[1] if name.startswith("objects/Node/")] == ["objects/Node/z.yaml"]


def test_an_object_or_a_chain_that_crashes_us_costs_no_other_file(cluster, monkeypatch):
    for name, time in (("odd", "CANARY"), ("usual", "2026-01-01T00:00:00Z")):
        subject = {"kind": "Node", "name": "a"}
        cluster.add("Event", name, {"namespace": "default"}, involvedObject=subject, lastTimestamp=time)
    monkeypatch.setattr(status_node, "narrowed", lambda *_: {}["CANARY"])
    index, files = bundle()
    expected = [["one of the events in default"], ["the chain of a", "the chain of b"]]
    assert sorted(missing(index, "unread").values()) == expected and "CANARY" not in str(index)
    assert "usual" in files["events/default.yaml"] and "status.json" in files


def test_during_a_wave_it_has_the_parked_node_and_both_revisions(monkeypatch, tmp_path):
    world = SlowWorld()
    stack = OrderedStack(world)
    stack.finish(rolling(ONE))
    world.machines["a-0"].stuck = True
    stack.run(rolling("example.com/two"))
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(world.api))
    monkeypatch.chdir(tmp_path)
    index, files = bundle()
    assert index["unread"] == [] and "NodeParked" in files["nodes/a-0.txt"]
    assert sum(name.startswith("objects/Module.") for name in files) == 2


def test_with_nothing_installed_it_has_the_nodes_and_the_operators(cluster):
    cluster.objects = {key: obj for key, obj in cluster.objects.items() if key[0] == "Node"}
    add_operator(cluster, "nfd-controller-manager", "started\n")
    _, files = bundle()
    assert "No component is installed" in files["status.txt"] and "objects/Node/a.yaml" in files
    assert files["logs/operators/nfd-controller-manager-abc-x/main.log"] == "started\n"


@pytest.mark.parametrize(("answers", "code"), [(0, 2), (2, 0)])
def test_a_server_that_stops_answering_is_not_asked_for_everything(cluster, monkeypatch, answers, code):
    asked, request = [], cluster.request

    def failing(*words, **options):
        asked.append(words)
        if len(asked) > answers:
            raise Unavailable(errors.Fault("context memory", "it does not answer"))
        return request(*words, **options)

    monkeypatch.setattr(cluster, "request", failing)
    shown = run("bundle", "--output", "case.tar.gz")
    assert (shown.exit_code, Path("case.tar.gz").exists()) == (code, code == 0)
    assert len(asked) < 8 and "it does not answer" in shown.output


def test_one_kind_that_fails_in_every_namespace_costs_one_request_and_no_log(cluster, monkeypatch):
    cluster.fail_modprobe("b")
    add_operator(cluster, "nfd-controller-manager", "")
    failed, request = [], cluster.request

    def without_events(method, path, **options):
        if path.endswith("/events") and "fieldSelector" not in options["query"]:
            failed.append(path)
            raise Unavailable(errors.Fault("context memory", "it does not answer"))
        return request(method, path, **options)

    monkeypatch.setattr(cluster, "request", without_events)
    index, files = bundle()
    assert (len(failed), sum(entry["count"] for entry in index["unread"])) == (1, 3)
    assert MODPROBE in files["logs/efa-system/worker-b/worker.log"]


@pytest.mark.parametrize("name", ["..", "../../x", "/etc/x", "a\\..\\b", "", ".", "C:x", "\x1b[2J", "x" * 300])
def test_no_name_leaves_the_folder(name, tmp_path):
    packed = archive.Archive(2**20)
    assert packed.add(["logs", name, name], "text") and packed.add(["logs", name, f"{name}?"], "other")
    (tmp_path / "case.tar.gz").write_bytes(packed.compressed())
    with tarfile.open(tmp_path / "case.tar.gz") as opened:
        paths = [path.split("/") for path in set(opened.getnames())]
    assert [(path[:2], len(path)) for path in paths] == [([archive.FOLDER, "logs"], 4)] * 2
    assert all(part.strip(".") and part.isprintable() and not set(part) & set("\\:") for part in paths[0])


@pytest.mark.parametrize(
    ("output", "flags", "words"),
    [
        ("old", [], "old exists"),
        ("folder", ["--force"], "is not a plain file"),
        ("link", ["--force"], "is not a plain file"),
        ("-", [], "is not a plain file"),
        ("absent/case.tar.gz", [], "No such file or directory"),
        ("x" * 300, [], "File name too long"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_destination_is_refused_before_any_read(cluster, output, flags, words):
    Path("old").write_text("precious")
    Path("folder").mkdir()
    Path("link").symlink_to("old")
    cluster.lists.clear()
    refused = run("bundle", "--output", output, *flags)
    assert refused.exit_code == 2 and words in refused.stderr
    assert (left_behind(), Path("old").read_text(), cluster.lists) == (["folder", "link", "old"], "precious", [])


def test_a_full_disk_or_a_file_that_came_meanwhile_leaves_all_as_it_was(tmp_path, monkeypatch):
    path = tmp_path / "case.tar.gz"
    path.write_text("precious")
    with pytest.raises(errors.Refusal, match="exists"):
        archive.save(b"new", path, overwrite=False)

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(errors.Refusal, match="No space left"):
        archive.save(b"new", path, overwrite=True)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "precious")


def add_claim(cluster, name, device_class_name, driver=None):
    private = {"opaque": {"driver": "dra.net", "parameters": {"name": "CANARY"}}}
    exactly = {"deviceClassName": device_class_name, "count": 3, "selectors": [{"cel": {"expression": "CANARY"}}]}
    result = {"request": "efa", "driver": driver, "pool": "a", "device": "pci-0000-00-1b-0"}
    status = {
        "allocation": {"devices": {"results": [result], "config": [private]}},
        "reservedFor": [{"resource": "pods", "name": "train-0"}],
        "devices": [{"conditions": [{"message": "CANARY"}]}],
    }
    cluster.put(
        {
            "apiVersion": "resource.k8s.io/v1",
            "kind": "ResourceClaim",
            "metadata": {"name": name, "namespace": "ml", "labels": {"project": "CANARY"}},
            "spec": {"devices": {"requests": [{"name": "efa", "exactly": exactly}], "config": [private]}},
            "status": status if driver else {},
        }
    )


def test_it_has_slices_classes_and_claims_and_nothing_else_of_a_job(cluster):
    cluster.kinds["resource.k8s.io/v1"] |= {"DeviceClass": False, "ResourceClaim": True}
    published = resource_slice("a", 2, 2)
    other_card = {"dra.net/ifName": {"string": "eth1"}, "dra.net/ipv4": {"string": "CANARY"}}
    published["spec"]["devices"].append({"name": "eth1", "attributes": other_card})
    cluster.put(published)
    cluster.put(device_class())
    add_claim(cluster, "held", "efa.networking.k8s.aws", "dra.net")
    add_claim(cluster, "waiting", "efa.networking.k8s.aws")
    add_claim(cluster, "CANARY-held", "gpu.nvidia.com", "gpu.nvidia.com")
    add_claim(cluster, "CANARY-waiting", "gpu.nvidia.com")
    _, files = bundle()

    assert [name for name in files if "CANARY" in name + files[name]] == []
    assert "Elastic Fabric Adapter" in files["objects/ResourceSlice.resource.k8s.io/a-1.yaml"]
    assert 'driver == "dra.net"' in files["objects/DeviceClass.resource.k8s.io/efa.networking.k8s.aws.yaml"]
    held, waiting = (files[f"objects/ResourceClaim.resource.k8s.io/ml/{name}.yaml"] for name in ("held", "waiting"))
    assert all(word in held for word in ("pci-0000-00-1b-0", "train-0")) and "[left out]" not in held
    assert "count: 3" in waiting

    cluster.forbidden = {"resourceclaims"}
    assert missing(bundle()[0], "unread") == {"this user may not list them": ["resourceclaims.resource.k8s.io"]}
