"""The pod's own command, run by a real shell against fake libfabric programs, and what we make of its report."""

import shutil
import subprocess

import pytest

from efa_stack.core.nodes import Node
from efa_stack.core.report import Severity
from efa_stack.efa.verify import pingpong, symptoms
from efa_stack.efa.verify.side import Side
from efa_stack.efa.verify.symptoms import Measurement

RUN = pingpong.VerifyRun("1", "efa-system", "fms.io/efa", open_shift=False)
LISTENING = Side("server", phase="Running", address="192.0.2.1")
CONNECTED = "echo '[debug] util/pingpong.c:466 : CLIENT: connected' >&2"
REFUSED = "echo '[error] util/pingpong.c:463 : failed to connect: Connection refused' >&2; exit 111"
TABLE = """
echo 'bytes   #sent   #ack     total       time     MB/sec    usec/xfer   Mxfers/sec'
echo '1m      1k      =1k      1.9g        0.21s   9986.44     105.00       0.01'
"""


@pytest.fixture
def client(tmp_path):
    """Run the client's container with the given bodies for the two programs, and return it as we would read it."""

    def run(fi_pingpong, fi_info="true", address="192.0.2.1", seconds="30"):
        [container] = RUN.pod(Node("client"), address)["spec"]["containers"]
        for name in ("timeout", "grep", "tail"):
            (tmp_path / name).symlink_to(shutil.which(name))
        for name, body in {"fi_pingpong": fi_pingpong, "fi_info": fi_info, "sleep": "true"}.items():
            if body:
                (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
                (tmp_path / name).chmod(0o755)
        # The kubelet turns two dollar signs into one.
        command = [part.replace("$$", "$") for part in container["command"]]
        env = {"PATH": str(tmp_path), "POD_IP": address}
        code = subprocess.call([*command, "report", seconds, *container["args"][2:]], env=env, cwd=tmp_path, timeout=60)
        ended = {"exitCode": code, "message": (tmp_path / "report").read_text()}
        status = {
            "phase": "Failed" if code else "Succeeded",
            "containerStatuses": [{"name": "pingpong", "state": {"terminated": ended}}],
        }
        return Side.parse("client", RUN.pod(Node("client"), address) | {"status": status}, age=1)

    return run


def judged(*sides):
    return symptoms.judge(sides, RUN.start_seconds, since_first_end=60)


@pytest.mark.parametrize(("address", "family"), [("192.0.2.1", ""), ("2001:db8::1", "-6 ")])
def test_the_bandwidth_survives_much_debug_output(client, tmp_path, address, family):
    noise = "i=0; while [ $i -lt 300 ]; do echo '[debug] util/pingpong.c:1 : syncing'; i=$((i + 1)); done >&2"
    side = client(f'echo "$@" >arguments; {CONNECTED}; {TABLE}\n{noise}', address=address)
    assert judged(LISTENING, side) == Measurement(9986.44, 105)
    assert (tmp_path / "arguments").read_text() == f"-p efa -e rdm -m tagged -S 1048576 -I 1000 -v {family}{address}\n"


def test_the_client_waits_for_the_server_to_listen(client):
    side = client(f"[ -e tried ] || {{ : >tried; {REFUSED}; }}; {TABLE}")
    assert judged(LISTENING, side) == Measurement(9986.44, 105)


HANG = f"exec {shutil.which('sleep')} 30"
BOTH = ("server", "client")


@pytest.mark.parametrize(
    ("programs", "cause", "nodes"),
    [
        ({"fi_pingpong": None}, "ImageUnusable", ("client",)),
        ({"fi_pingpong": TABLE, "fi_info": "echo 'fi_getinfo: -61' >&2; exit 61"}, "NoDevice", ("client",)),
        ({"fi_pingpong": "echo 'fi_getinfo(): util/pingpong.c:1459, ret=-61'; exit 61"}, "TestFailed", BOTH),
        ({"fi_pingpong": "echo '[error] x.c:1: cq_readerr: Unresponsive receiver'; exit 103"}, "SecurityGroup", BOTH),
        ({"fi_pingpong": f"{CONNECTED}; {HANG}", "seconds": "0.5"}, "SecurityGroup", BOTH),
        ({"fi_pingpong": HANG, "seconds": "0.1"}, "NoControlConnection", BOTH),
        ({"fi_pingpong": REFUSED}, "NoControlConnection", BOTH),
        ({"fi_pingpong": f"{CONNECTED}; {TABLE}{HANG}", "seconds": "0.5"}, "TestFailed", BOTH),
        ({"fi_pingpong": TABLE.replace("=1k", "-10")}, "TestFailed", BOTH),
        ({"fi_pingpong": f"{TABLE}exit 5"}, "TestFailed", BOTH),
    ],
)
def test_a_symptom_becomes_a_cause(client, programs, cause, nodes):
    problem = judged(LISTENING, client(**programs))
    assert (problem.cause, problem.nodes, problem.severity) == (cause, nodes, Severity.FATAL)


def test_exit_code_0_with_no_row_has_its_own_message(client):
    problem = symptoms.judge([LISTENING, client(CONNECTED)], RUN.start_seconds)
    assert (problem.cause, problem.severity) == ("TestFailed", Severity.FATAL)
    assert "exit code 0 and printed no result" in problem.detail and "--image" in problem.remedy


@pytest.mark.parametrize(("limit", "cause"), [("64", "LockedMemory"), ("unlimited", "TestFailed")])
def test_locked_memory_is_blamed_only_if_it_is_limited(limit, cause):
    message = f"fi_mr_reg(): ret=-12 (Cannot allocate memory)\nlocked memory limit: {limit}\n"
    assert judged(LISTENING, ended("client", 12, message)).cause == cause


def ended(node, code, message="", reason="Error"):
    state = {"terminated": {"exitCode": code, "message": message, "reason": reason}}
    status = {"phase": "Failed" if code else "Succeeded", "containerStatuses": [{"name": "pingpong", "state": state}]}
    return Side.parse(node, RUN.pod(Node(node)) | {"status": status}, age=1)


UNANSWERED = ended("client", 103, "cq_readerr: Unresponsive receiver (reachable by EFA device but handshake failed)")
HUNG = ended("client", 124, "control connection made")
TURNED_AWAY = ended("client", 111, "failed to connect: Connection refused")


@pytest.mark.parametrize("bereft", [UNANSWERED, HUNG, TURNED_AWAY], ids=["unanswered", "hung", "refused"])
@pytest.mark.parametrize(
    ("server", "cause", "nodes", "words"),
    [
        (ended("server", 137, reason="OOMKilled"), "PodStopped", ("server",), "OOMKilled"),
        (ended("server", 137, "Cannot allocate memory", "OOMKilled"), "PodStopped", ("server",), "OOMKilled"),
        (ended("server", 139, "Segmentation fault"), "TestFailed", BOTH, "on server, exit code 139"),
        (ended("server", 124), "TestFailed", BOTH, "on server, exit code 124"),
    ],
)
def test_the_servers_ending_explains_what_its_client_says(server, bereft, cause, nodes, words):
    assert symptoms.judge([LISTENING, bereft], RUN.start_seconds, since_first_end=1) is None
    problem = judged(server, bereft)
    assert (problem.cause, problem.nodes) == (cause, nodes) and words in problem.detail


def test_an_evicted_client_is_not_taken_for_one_that_timed_out():
    raw = RUN.pod(Node("client")) | {"status": {"phase": "Failed", "reason": "Evicted", "message": "low on memory"}}
    raw["status"]["containerStatuses"] = [{"name": "pingpong", "state": {"terminated": {"exitCode": 143}}}]
    problem = judged(LISTENING, Side.parse("client", raw, age=1))
    assert (problem.cause, problem.nodes, problem.detail) == ("PodStopped", ("client",), "Evicted: low on memory")


@pytest.mark.parametrize(
    "sides",
    [
        (LISTENING, ended("client", 103, "cq_readerr: Unresponsive receiver (connection previously established)")),
        (ended("server", 103, "cq_readerr: Unresponsive receiver"), ended("client", 135, "Bus error")),
        (ended("server", 0), HUNG),
        (ended("server", 103, "remote connection closed\ncontrol connection made"), TURNED_AWAY),
    ],
    ids=["answered-before", "client-crashed", "server-finished", "server-was-reached"],
)
def test_the_network_is_not_blamed_against_the_evidence(sides):
    assert judged(*sides).cause == "TestFailed"


def test_a_pod_that_was_removed_says_by_what():
    condition = {"type": "DisruptionTarget", "status": "True", "message": "Taint manager: deleting due to NoExecute"}
    raw = {"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}, "status": {"conditions": [condition]}}
    assert judged(Side.parse("server", raw, age=1)).detail == f"the test's pod was removed ({condition['message']})"


def test_a_pull_that_still_fails_when_the_time_is_up_is_not_called_slow():
    assert judged(Side("server", age=1, reason="ErrImagePull")) is None
    assert judged(Side("server", age=601, reason="ErrImagePull")).cause == "ImageNotPulled"


def test_a_client_that_lost_its_server_waits_for_the_reason():
    lost = Side("client", phase="Failed", code=103, message="ctrl/read: no data or remote connection closed")
    assert symptoms.judge([LISTENING, lost], RUN.start_seconds, since_first_end=1) is None
    server = Side("server", phase="Failed", code=12, message="fi_enable(): ret=-12 (Cannot allocate memory)")
    assert (judged(server, lost).cause, judged(server, lost).nodes) == ("LockedMemory", ("server",))


def test_a_pod_that_the_scheduler_cannot_place_is_skipped_after_a_while():
    assert judged(Side("server", age=1, reason="Unschedulable")) is None
    assert judged(Side("server", age=20, reason="Unschedulable")).severity is Severity.NOTE


def test_pods_on_a_node_that_went_silent_are_not_waited_for_forever():
    assert judged(LISTENING, Side("client", age=100, phase="Running")) is None
    assert judged(LISTENING, Side("client", age=1000, phase="Running")).cause == "TestFailed"
