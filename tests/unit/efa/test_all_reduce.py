"""`verify --nccl`: which nodes run it, what its pods ask for, and what their logs come to."""

import dataclasses
import json

import pytest

from efa_stack.cli.traffic import trial as traffic_trial
from efa_stack.cli.verify import nccl_printing, nccl_run
from efa_stack.core import errors, nodes
from efa_stack.core.nodes import Node
from efa_stack.core.pods import Pod
from efa_stack.core.report import Severity
from efa_stack.efa.labels import COUNT
from efa_stack.efa.verify import pingpong
from efa_stack.efa.verify.nccl import pairing, pods, symptoms
from efa_stack.efa.verify.nccl.evidence import Evidence, Witness
from efa_stack.efa.verify.nccl.table import SizeRow, Table
from efa_stack.efa.verify.nccl.verdict import Attempt, Verdict
from efa_stack.efa.verify.side import Side

RUN = pingpong.VerifyRun("1", "efa-system", "fms.io/efa", open_shift=True)
SMALL = "     1048576        262144     float     sum      -1   101.20   10.36  999.00       0   100.90   10.39   19.49       0\n"  # noqa: E501
LARGE = "  1073741824     268435456     float     sum      -1   4607.1  233.06  436.99       0   4611.0  232.87  436.62       0\n"  # noqa: E501
FOOTER = "# Out of bounds values : 0 OK\n# Avg bus bandwidth    : 228.1 \n"
TABLE = SMALL + LARGE + FOOTER
PROVIDER = "INFO NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)"
CHANNEL = "INFO Channel 00/0 : 0[0] -> 8[0] [send] via NET/Libfabric/0"
EFA = [PROVIDER, "INFO Using network Libfabric", f"{CHANNEL}/GDRDMA"]
HOST_MEMORY = [*EFA[:2], CHANNEL]
TCP = ["INFO Using network Socket"]
NO_PLUGIN = ["INFO NET/Plugin: Could not find: libnccl-net.so", *TCP]
UNREGISTERED = [*EFA, "WARN NET/OFI Unable to register memory (type = 2) for device 0. RC: -12"]
UNANSWERED = "WARN NET/OFI Request 0x1 completed with error. RC: 103. Error: 4126 (Unresponsive receiver)"
OUT_OF_TIME = "efa-stack: the all-reduce did not end in 300 s\n"


def node(name, zone="a", kind="p5.48xlarge", gpus=8, devices=32, labels=None):
    labels = {nodes.ZONE: zone, nodes.INSTANCE_TYPE: kind, **(labels or {})}
    return Node(name, labels, allocatable={RUN.resource: str(devices), pods.GPU: str(gpus)})


def witness(name, output="", lines=EFA, code=0, kind="p5.48xlarge"):
    of_nccl = "".join(f"pod-{name}:7:7 [0] NCCL {line}\n" for line in lines)
    side = Side(name, phase="Failed" if code else "Succeeded", code=code, message=output)
    return Witness(node(name, kind=kind), f"pod-{name}", side, f"{output}{of_nccl}efa-stack: end of the log\n")


def a(output=TABLE, **more):
    return witness("a", output, **more)


def b(output="", **more):
    return witness("b", output, **more)


def silent(of, **side):
    return dataclasses.replace(of, log="", side=Side(of.node.name, **side))


def test_the_figure_is_that_of_the_largest_size():
    assert Table.parse(TABLE).largest == SizeRow(2**30, 436.99, 0)


def test_figures_with_exponents_are_read():
    row = "  1073741824  268435456  float  sum  -1  1.2e+07  0.09  0.17  1.34218e+08  1.2e+07  0.09  0.17  0\n"
    assert Table.parse(row).rows == (SizeRow(2**30, 0.17, 1.34218e08),)


@pytest.mark.parametrize(
    ("launcher", "worker", "gpu_direct"),
    [
        (a(), b(), "On"),
        (a(lines=UNREGISTERED), b(), "On"),
        (a(lines=HOST_MEMORY, kind="g5.48xlarge"), b(lines=HOST_MEMORY, kind="g5.48xlarge"), "Off"),
        (a(lines=HOST_MEMORY, kind="p5.4xlarge"), b(kind="p5.4xlarge"), "Partial"),
        (a(lines=HOST_MEMORY, kind="ml.p5.4xlarge"), b(kind="ml.p5.4xlarge"), "Partial"),
    ],
)
def test_what_passes(launcher, worker, gpu_direct):
    evidence = Evidence(launcher, worker)
    assert (symptoms.judge(evidence), evidence.transport, evidence.gpu_direct) == (None, "EFA", gpu_direct)


FAULTS = {
    "tcp": (a(lines=TCP), b(lines=TCP), "FellBackToTcp", "ab"),
    "tcp at one end, which hangs": (a(OUT_OF_TIME, code=1), b(lines=TCP), "FellBackToTcp", "b"),
    "verbs": (a(), b(lines=["INFO Using network IB"]), "OtherTransport", "b"),
    "no plugin": (a(lines=NO_PLUGIN), b(lines=NO_PLUGIN), "PluginMissing", "ab"),
    "no device": (a(), b(lines=["INFO NET/OFI No eligible providers were found", *TCP]), "NoDevice", "b"),
    "a device missed": (dataclasses.replace(a(), devices=32), dataclasses.replace(b(), devices=33), "NoDevice", "b"),
    "plugin fails": (a(lines=["WARN NET/OFI aws-ofi-nccl initialization failed", *TCP]), b(), "PluginFailed", "a"),
    "plugin wants GPUDirect": (
        a(),
        b(lines=["WARN NET/OFI GDR disabled on GDR-supported instance type p5/p5e", *TCP]),
        "NoGpuDirect",
        "b",
    ),
    "host memory": (a(), b(lines=HOST_MEMORY), "NoGpuDirect", "b"),
    "host memory on HyperPod": (a(), b(lines=HOST_MEMORY, kind="ml.p5.48xlarge"), "NoGpuDirect", "b"),
    "wrong in place": (a(SMALL[:-2] + "4\n" + LARGE + FOOTER), b(), "WrongValues", "ab"),
    "wrong by the footer": (a(TABLE.replace("0 OK", "2 FAILED"), code=7), b(), "WrongValues", "ab"),
    "hang": (a(SMALL + OUT_OF_TIME, code=1), b(), "Hung", "ab"),
    "a pod never ends": (a(), silent(b(), phase="Running"), "Hung", "b"),
    "killed": (a("", code=1), silent(b(), phase="Failed", code=137), "PodStopped", "b"),
    "locked memory": (a("", code=3), b(lines=UNREGISTERED), "LockedMemory", "b"),
    "unlimited memory": (
        a("", code=3),
        b("efa-stack: locked memory limit: unlimited\n", lines=UNREGISTERED),
        "TestFailed",
        "ab",
    ),
    "unanswered": (a("", code=3), b(lines=[*EFA, UNANSWERED]), "SecurityGroup", "ab"),
    "unanswered after traffic": (a(SMALL, code=3), b(lines=[*EFA, UNANSWERED]), "TestFailed", "ab"),
    "cuda": (a("pod-b: Test CUDA failure util.cu:1 'unknown error'\n", code=2), b(lines=[]), "GpuFailed", "b"),
    "a whole table and a failure": (a(code=1), b(), "TestFailed", "ab"),
    "no line of NCCL": (a(), b(lines=[]), "NoEvidence", "b"),
    "no channel": (a(lines=EFA[:2]), b(), "NoEvidence", "a"),
    "unread": (a(), dataclasses.replace(b(), log="", unread="timed out"), "NoEvidence", "b"),
    "cut": (dataclasses.replace(a(), log=a().log[:-5]), b(), "NoEvidence", "a"),
    "no rows": (a(FOOTER), b(), "NoEvidence", "ab"),
    "no footer": (a(SMALL), b(), "NoEvidence", "ab"),
    "unchecked": (a(TABLE.replace("       0", "     N/A")), b(), "NoEvidence", "ab"),
}


@pytest.mark.parametrize(("launcher", "worker", "cause", "names"), FAULTS.values(), ids=FAULTS)
def test_a_fault_has_its_cause_and_its_nodes(launcher, worker, cause, names):
    problem = symptoms.judge(Evidence(launcher, worker))
    assert (problem.cause, problem.nodes, problem.severity) == (cause, tuple(names), Severity.FATAL)


@pytest.mark.parametrize(("lines", "transport"), [([], "Unknown"), (TCP, "Mixed")])
def test_efa_at_one_end_is_not_reported_as_efa(lines, transport):
    evidence = Evidence(a(), b(lines=lines))
    assert (evidence.transport, evidence.gpu_direct) == (transport, "Unknown")


def test_the_least_bandwidth_is_in_megabytes():
    assert symptoms.judge(Evidence(a(), b()), 436_000) is None
    assert symptoms.judge(Evidence(a(), b()), 437_000).cause == "LowBusBandwidth"


def test_a_log_stays_text(capsys):
    evidence = Evidence(a(lines=["INFO Using network Socket \x1b[2J{worker}"]), b())
    problem = symptoms.judge(evidence)
    verdict = Verdict(Attempt(node("a"), node("b"), problem, evidence), [problem], 2)
    nccl_printing.print_text(verdict)
    assert "Socket \\x1b[2J{worker}" in capsys.readouterr().out
    nccl_printing.print_json(verdict)
    assert "\x1b" not in json.loads(capsys.readouterr().out)["allReduce"]["logs"][0]["transportLine"]


def test_only_free_nodes_that_are_alike_are_paired():
    fleet = [
        *(node(name) for name in ("efa-job", "gpu-job", "claim", "x", "y", "z")),
        *(node(name, kind="g6.8xlarge", gpus=1, devices=1) for name in ("g0", "g1")),
        node("far", zone="b"),
        node("short", devices=31),
        node("cpu", gpus=0),
        node("sliced", labels={"nvidia.com/gpu.replicas": "4"}),
        node("mig", labels={"nvidia.com/gpu.product": "NVIDIA-H100-MIG-1g.10gb"}),
    ]
    jobs = [
        Pod("jobs", "a", "efa-job", devices=frozenset([RUN.resource])),
        Pod("jobs", "b", "gpu-job", devices=frozenset([pods.GPU])),
        Pod("jobs", "c", "claim", has_claims=True),
        Pod("jobs", "d", "x", devices=frozenset(["example.com/licence"])),
    ]
    candidates = pairing.select(fleet, jobs, RUN, ())
    assert {problem.nodes[0]: problem.cause for problem in candidates.left_out} == {
        **dict.fromkeys(["efa-job", "gpu-job", "claim"], "Busy"),
        **dict.fromkeys(["cpu", "sliced", "mig"], "NoWholeGpus"),
    }
    pairs = [[member.name for member in candidates.next_pair(lost)] for lost in ([], ["x"], ["x", "y"])]
    assert pairs == [["x", "y"], ["y", "z"], ["g0", "g1"]]
    lost = ["x", "y", "g0"]
    assert candidates.next_pair(lost) is None
    assert {problem.nodes[0] for problem in candidates.alone(lost)} == {"far", "short", "z", "g1"}
    assert pairing.select(fleet, jobs, RUN, ["x", "gpu-job"]).next_pair([]) is None


def test_nodes_that_offer_only_some_of_their_devices_cannot_pass():
    fleet = [node(name, devices=16, labels={COUNT: "32"}) for name in "ab"]
    candidates = pairing.select(fleet, [], RUN, ["a", "b"])
    assert candidates.next_pair([]) is None
    assert {(problem.cause, problem.severity) for problem in candidates.left_out} == {("NotAdvertised", Severity.FATAL)}


def test_a_pod_asks_for_every_device_and_never_preempts():
    spec = pods.pod(RUN, node("a"), pods.Role.WORKER)["spec"]
    limits = spec["containers"][0]["resources"]["limits"]
    assert (limits[pods.GPU], limits[RUN.resource], spec["preemptionPolicy"]) == ("8", "32", "Never")


@pytest.mark.parametrize(("addresses", "chosen"), [(["fd00::1", "10.0.0.1"], "10.0.0.1"), (["fd00::1"], "")])
def test_the_peer_is_known_by_its_ipv4_address(addresses, chosen):
    assert pods.address({"status": {"podIP": addresses[0], "podIPs": [{"ip": ip} for ip in addresses]}}) == chosen


def test_every_flag_that_cannot_be_honoured_is_refused():
    nccl_run.check_flags(traffic_trial.Options(min_bandwidth=400_000), ["a", "b", "a"], every=False, cordon=False)
    options = traffic_trial.Options(all_devices=True, min_bandwidth=400, max_cordoned="1")
    with pytest.raises(errors.Refusal) as refused:
        nccl_run.check_flags(options, ["a", "b", "c"], every=True, cordon=True)
    flags = [fault.where for fault in refused.value.faults]
    assert flags == ["--node", "--all", "--all-devices", "--cordon", "--max-cordoned", "--min-bandwidth"]
    assert "--min-bandwidth 400000" in str(refused.value)
