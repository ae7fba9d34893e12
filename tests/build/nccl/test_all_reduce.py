"""The pods of `verify --nccl`: their real command and environment, with Debian's Open MPI, and no GPU."""

import contextlib
import re
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from efa_stack.core.nodes import Node
from efa_stack.efa.verify import pingpong
from efa_stack.efa.verify.nccl import pods, symptoms
from efa_stack.efa.verify.nccl.evidence import Evidence, Witness
from efa_stack.efa.verify.side import Side
from tests.build.nccl import network

RUN = pingpong.VerifyRun("00470e15", "checks", "fms.io/efa", open_shift=True)
NODES = [Node(name, allocatable={pods.GPU: "2", RUN.resource: "4"}) for name in ("first", "second")]
# What AWS's image sets for Open MPI, and settings that let four ranks share fewer cores and end at once.
OF_IMAGE = {
    "PATH": "/mnt:/usr/sbin:/usr/bin",
    "OPAL_PREFIX": "/usr",
    "OMPI_MCA_pml": "^ucx",
    "OMPI_MCA_btl_tcp_if_exclude": "lo,docker0,veth_def_agent",
    "PMIX_MCA_gds": "hash",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}
# It says nothing, so a program that has accepted it waits, and only one that has turned it away hangs up.
KNOCK = """
import socket, sys
source, target, *ports = sys.argv[1:]
for port in ports:
    with socket.create_connection((target, int(port)), timeout=10, source_address=(source, 0)) as connection:
        assert connection.recv(1) == b""
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    if not shutil.which("mpicc"):
        pytest.fail("These tests need: apt-get install gcc libopenmpi-dev openmpi-bin", pytrace=False)
    built = tmp_path_factory.mktemp("program") / "all_reduce_perf"
    subprocess.run(["mpicc", "-o", built, Path(__file__).with_name("all_reduce_perf.c")], check=True)
    return built


class Pod:
    def __init__(self, directory, namespace, node, role, programs, environment):
        self.directory, self.namespace, self.node = directory, namespace, node
        (directory / "out").mkdir(parents=True)
        (directory / "out").chmod(0o777)
        directory.chmod(0o755)
        (directory / "peer").touch()
        for source in programs:
            shutil.copy(source, directory)
        [container] = pods.pod(RUN, node, role)["spec"]["containers"]
        paths = {container["terminationMessagePath"]: "/mnt/out/report", "/etc/efa-stack/peer": "/mnt/peer"}
        # Kubernetes turns two dollar signs into one.
        command = [paths.get(word, word).replace("$$", "$") for word in container["command"] + container["args"]]
        variables = {entry["name"]: entry["value"] for entry in container["env"]}
        with (directory / "log").open("w") as log:
            self.process = namespace.start_container(
                RUN.pod_name(node.name), directory, command, OF_IMAGE | variables | environment, log
            )

    def introduce(self, address):
        (self.directory / "next").write_text(address)
        (self.directory / "next").replace(self.directory / "peer")

    def has_paused(self):
        return (self.directory / "out" / "paused").exists()

    def processes(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def ports(self):
        """Return those on which another pod could connect over IPv4."""
        return re.findall(r" (?:0\.0\.0\.0|\*|10\.[\d.]+):(\d+) ", self.namespace.run("ss", "-Hltn"))

    def witness(self):
        code = self.process.wait(60)
        message = (self.directory / "out" / "report").read_text()
        side = Side(self.node.name, phase="Failed" if code else "Succeeded", message=message, code=code)
        return Witness(self.node, RUN.pod_name(self.node.name), side, (self.directory / "log").read_text())


@pytest.fixture
def start(tmp_path, program):
    with contextlib.ExitStack() as stack:
        namespaces = stack.enter_context(network.joined())

        def start_pods(programs=(program,), **environment):
            started = []
            for namespace, node, role in zip(namespaces, NODES, pods.Role, strict=True):
                started.append(Pod(tmp_path / role, namespace, node, role, programs, environment))
                stack.callback(network.stop_container, started[-1].process)
            return started

        yield start_pods


def introduce(launcher, worker):
    launcher.introduce(worker.namespace.address)
    worker.introduce(launcher.namespace.address)


def run_until_paused(launcher, worker):
    introduce(launcher, worker)
    network.until(lambda: launcher.has_paused() and worker.has_paused())


def finish(launcher, worker):
    introduce(launcher, worker)
    return Evidence(launcher.witness(), worker.witness())


def knock(pod, *, beside):
    """Connect to each of a pod's ports from an address that is not its peer's, and expect to be turned away."""
    ports = network.until(pod.ports)
    source = beside.namespace
    source.run(sys.executable, "-c", KNOCK, source.strangers_address, pod.namespace.address, *ports)
    return len(ports)


def test_ranks_start_in_both_pods_and_no_port_is_open_to_a_third(start):
    launcher, worker = start(FAULT="pause")
    worker.introduce(launcher.namespace.address)
    assert knock(worker, beside=launcher) == 1
    assert launcher.ports() == []

    run_until_paused(launcher, worker)
    # Those of mpirun or its daemon, and of two ranks.
    assert knock(worker, beside=launcher) >= 3
    assert knock(launcher, beside=worker) >= 3
    for pod in (launcher, worker):
        (pod.directory / "resume").touch()

    evidence = finish(launcher, worker)
    assert symptoms.judge(evidence) is None, evidence
    assert (evidence.transport, evidence.gpu_direct) == ("EFA", "On")
    assert (evidence.table.largest.size, evidence.table.largest.bus_bandwidth) == (2**30, (1 + 2 + 3 + 4) * 6)
    ranks = sorted(re.findall(r"Rank +(\d) .* on (\S+) as user (\d+)", evidence.launcher.log))
    hosts = [witness.pod for witness in evidence.both for _ in range(2)]
    assert ranks == [(str(rank), host, str(network.USER)) for rank, host in enumerate(hosts)]
    assert [witness.reading.transport.host for witness in evidence.both] == hosts[::2]


@pytest.mark.parametrize(
    ("fault", "cause", "words"),
    [("wrong", "WrongValues", "of 16777216 bytes"), ("killed", "PodStopped", "signal 9")],
)
def test_a_fault_of_the_workers_rank_ends_both_pods(start, fault, cause, words):
    problem = symptoms.judge(finish(*start(FAULT=fault)))
    assert (problem.cause, words in problem.detail) == (cause, True), problem


def test_a_hang_ends_both_pods_and_keeps_their_logs(start, program, tmp_path):
    clock = tmp_path / "date"
    clock.write_text(f"#!/bin/sh\nif [ -e /mnt/out/paused ]; then echo {pods.RUN_SECONDS}; else echo 0; fi\n")
    clock.chmod(0o755)
    launcher, worker = start(programs=[program, clock], FAULT="hang")
    run_until_paused(launcher, worker)
    [limit] = [process for process in launcher.processes() if process.name() == "timeout"]
    assert str(pods.RUN_SECONDS) in limit.cmdline()
    # That is how its own timer tells it that the time is up (GNU coreutils, src/timeout.c).
    limit.send_signal(signal.SIGALRM)

    evidence = finish(launcher, worker)
    problem = symptoms.judge(evidence)
    assert (problem.cause, evidence.transport) == ("Hung", "EFA"), evidence
    assert problem.detail == "the all-reduce did not end in 300 s; the last size done was 4194304 bytes"


def test_a_test_that_ends_early_leaves_no_process(start):
    launcher, worker = start(FAULT="hang")
    run_until_paused(launcher, worker)
    processes = [*launcher.processes(), *worker.processes()]
    assert [process.name() for process in processes].count("all_reduce_perf") == 4
    for pod in (launcher, worker):
        network.stop_container(pod.process)
    assert [process for process in processes if process.is_running()] == []


def test_pods_that_cannot_reach_each_other_say_so(start, monkeypatch):
    monkeypatch.setattr(pods, "REACH_SECONDS", 1)
    launcher, worker = start()
    worker.namespace.run("ip", "link", "set", "eth0", "down")
    assert symptoms.judge(finish(launcher, worker)).cause == "NoControlConnection"


def test_an_image_without_the_program_says_so(start):
    problem = symptoms.judge(finish(*start(programs=[])))
    assert (problem.cause, problem.detail) == ("ImageUnusable", "the image has no all_reduce_perf")


def test_an_mpirun_that_would_ignore_the_guard_is_not_started(start, program, tmp_path):
    static = tmp_path / "mpirun"
    subprocess.run(["cc", "-static", "-xc", "-o", static, "-"], input=b"int main() { return 0; }", check=True)
    problem = symptoms.judge(finish(*start(programs=[program, static])))
    assert (problem.cause, problem.detail) == ("ImageUnusable", "the image cannot preload a library into mpirun")
