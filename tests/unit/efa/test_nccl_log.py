"""The messages are filled in from the format strings of NCCL and aws-ofi-nccl. None was recorded on hardware."""

import time

import pytest

from efa_stack.efa import nccl_log
from efa_stack.efa.nccl_log import Fabric, Failure, GpuDirect, Reading

EFA = "NET/OFI Selected provider is efa, fabric is efa-direct (found 32 nics)"
LIBFABRIC = "Using network Libfabric"
SOCKET = "Using network Socket"
SEND = "Channel 00/0 : 0[0] -> 8[0] [send] via NET/"
MISSING = "NET/Plugin: Could not find: libnccl-net.so"


def info(*messages, host="train-0"):
    return "".join(f"{host}:41:97 [0] NCCL INFO {message}\n" for message in messages)


def warning(message, host="train-0"):
    return f"\n[2026-08-01 03:00:00] {host}:41:97 [0] int create(plugin_t**):418 NCCL WARN {message}\n"


def failures(log):
    return [failure.value for failure in nccl_log.read(log).failures]


def test_each_answer_comes_with_its_line():
    size = "comm 0x55d0 rank 0 nRanks 16 nNodes 2 localRanks 8 localRank 0 MNNVL 0"
    reading = nccl_log.read(info(EFA, LIBFABRIC, size, f"{SEND}Libfabric/0/GDRDMA"))

    def shown(value, message):
        return nccl_log.Shown(value, info(message).strip(), "train-0")

    assert reading == Reading(
        transport=shown(Fabric.EFA, EFA),
        gpu_direct=shown(GpuDirect.ON, f"{SEND}Libfabric/0/GDRDMA"),
        nics=shown(32, EFA),
        nodes=shown(2, size),
        has_info=True,
        hosts=("train-0",),
    )


@pytest.mark.parametrize(
    "log", ["", "epoch 1\n", "NCCL version 2.27.7+cuda12.9\n", "hint: look for Using network Socket"]
)
def test_a_log_without_nccls_lines_does_not_say(log):
    reading = nccl_log.read(log)

    assert (reading.transport.value, reading.transport.line) == (Fabric.UNKNOWN, "")
    assert (reading.gpu_direct.value, reading.nics.value, reading.has_info) == (GpuDirect.UNKNOWN, None, False)


def test_gpu_direct_is_unknown_until_a_channel_is_connected():
    assert nccl_log.read(info(EFA, LIBFABRIC)).gpu_direct.value is GpuDirect.UNKNOWN


@pytest.mark.parametrize(
    "prefix",
    [
        "[1,8]<stdout>:",
        "[1,8]<stdout>: ",
        "[default3]:",
        "[rank3]: ",
        " 3: ",
        "10.0.0.7: ",
        "2026-08-01T03:00:00.123456789Z ",
        "\x1b[36m(Worker pid=41)\x1b[0m ",
        " 10%|#    | 1/10\r",
    ],
)
def test_a_launchers_prefix_changes_nothing(prefix):
    lines = info(EFA, LIBFABRIC, f"{SEND}Libfabric/0/GDRDMA").splitlines()
    reading = nccl_log.read("".join(f"{prefix}{line}\r\n" for line in lines))

    assert (reading.transport.value, reading.gpu_direct.value, reading.nics.value) == (Fabric.EFA, GpuDirect.ON, 32)
    assert reading.transport.host == "train-0"


@pytest.mark.parametrize(
    ("messages", "transport", "nics"),
    [
        (["NET/OFI Selected Provider is efa (found 4 nics)", "Using network AWS Libfabric"], Fabric.EFA, 4),
        (["NET/OFI Selected Provider is efa", "Using network AWS Libfabric"], Fabric.EFA, None),
        ([EFA, "Using network OFI"], Fabric.EFA, 32),
        ([EFA], Fabric.EFA, 32),
        ([LIBFABRIC], Fabric.EFA, None),
        ([SOCKET], Fabric.TCP, None),
        ([f"{SEND}Socket/0"], Fabric.TCP, None),
        ([EFA, SOCKET], Fabric.TCP, 32),
        (["NET/OFI Selected provider is tcp, fabric is 10.0.0.0/16 (found 2 nics)", LIBFABRIC], Fabric.TCP, None),
        (["NET/OFI Selected Provider is tcp;ofi_rxm (found 1 nics)", LIBFABRIC], Fabric.TCP, None),
        (["NET/OFI Selected Provider is cxi (found 4 nics)", LIBFABRIC], Fabric.OTHER, None),
        (["Using network IB"], Fabric.OTHER, None),
        ([EFA, LIBFABRIC, f"{SEND}Libfabric/0/GDRDMA", f"{SEND}Socket/0"], Fabric.MIXED, 32),
        (["NET/Socket : Using [0]eth0:10.0.0.7<0>", "Bootstrap: Using eth0:10.0.0.7<0>"], Fabric.UNKNOWN, None),
    ],
)
def test_the_transport(messages, transport, nics):
    reading = nccl_log.read(info(*messages))

    assert (reading.transport.value, reading.nics.value) == (transport, nics)


def test_a_provider_that_then_fails_is_not_the_transport():
    log = info(EFA) + warning("NET/OFI aws-ofi-nccl initialization failed")

    assert nccl_log.read(log).transport.value is Fabric.UNKNOWN


@pytest.mark.parametrize(
    ("channels", "expected"),
    [
        ([f"{SEND}Libfabric/3(1)/GDRDMA/Shared"], GpuDirect.ON),
        ([f"{SEND}Libfabric/0/GDRDMA(PCI)"], GpuDirect.ON),
        (["Channel 00 : 8[101c0] -> 0[101c0] [receive] via NET/AWS Libfabric/0/GDRDMA"], GpuDirect.ON),
        ([f"{SEND}Libfabric/10/Shared"], GpuDirect.OFF),
        ([f"{SEND}Libfabric/0/GDRDMA", f"{SEND}Libfabric/1"], GpuDirect.PARTIAL),
        (["Channel 00/0 : 0[0] -> 1[1] via P2P/CUMEM"], GpuDirect.UNKNOWN),
        ([f"{SEND}IB/0/GDRDMA"], GpuDirect.UNKNOWN),
    ],
)
def test_gpu_direct(channels, expected):
    answer = nccl_log.read(info(EFA, LIBFABRIC, *channels)).gpu_direct

    assert answer.value is expected
    assert answer.line == ("" if expected is GpuDirect.UNKNOWN else info(channels[-1]).strip())


def test_a_line_that_the_limit_cut_short_is_not_read():
    log = info(EFA, f"{SEND}Libfabric/0/GDRDMA") + info(f"{SEND}Libfabric/1/GDRDMA")[:-6]

    assert nccl_log.read(log, cut=True).gpu_direct.value is GpuDirect.ON


def test_a_launchers_log_names_the_host_with_the_bad_news():
    few = EFA.replace("32", "31")
    log = info(EFA, LIBFABRIC) + info(MISSING, SOCKET, host="train-1") + info(few, LIBFABRIC, host="train-2")
    reading = nccl_log.read(log)

    assert (reading.transport.value, reading.transport.host) == (Fabric.MIXED, "train-1")
    assert (reading.nics.value, reading.nics.host) == (31, "train-2")
    assert [(failure.value, failure.host) for failure in reading.failures] == [(Failure.PLUGIN_MISSING, "train-1")]


NO_FILE = "cannot open shared object file: No such file or directory"


@pytest.mark.parametrize(
    ("log", "expected"),
    [
        (info(MISSING), Failure.PLUGIN_MISSING),
        (info("NET/Plugin : No plugin found (libnccl-net.so), using internal implementation"), Failure.PLUGIN_MISSING),
        (
            info(f"NET/Plugin : Plugin load (libnccl-net.so) returned 2 : libnccl-net.so: {NO_FILE}"),
            Failure.PLUGIN_MISSING,
        ),
        (info(f"NET/Plugin: libnccl-net.so: libfabric.so.1: {NO_FILE}"), Failure.PLUGIN_UNLOADABLE),
        (info("NET/OFI No eligible providers were found"), Failure.NO_PROVIDER),
        (warning("NET/OFI Couldn't find any optimal provider"), Failure.NO_PROVIDER),
        (warning("NET/OFI aws-ofi-nccl initialization failed"), Failure.PLUGIN_FAILED),
        (warning("Failed to initialize any NET plugin"), Failure.NO_NETWORK),
        (warning("Error: network AWS Libfabric not found."), Failure.NO_NETWORK),
        (warning("NET/OFI Unexpected number of remote rails for dev 0. Expected 4 but got 1"), Failure.RAILS_DIFFER),
        (warning("NET/OFI Could not register memory on data rail 0 with flag 0"), Failure.MEMORY_REGISTRATION),
        (warning("NET/OFI Unable to register memory (type = 2) for device 0. RC: -12"), Failure.MEMORY_REGISTRATION),
    ],
)
def test_a_known_failure_is_given_once(log, expected):
    (failure,) = nccl_log.read(log * 3).failures

    assert (failure.value, failure.line, failure.host) == (expected, log.strip(), "train-0")
    assert failure.value.meaning


def test_what_a_healthy_start_logs_is_no_failure():
    harmless = info(
        "TUNER/Plugin: Could not find: libnccl-tuner.so",
        "NET/Plugin: Failed to find ncclCollNetPlugin_v10 symbol.",
        "NET/Plugin: Failed to find ncclNetPlugin_v10 symbol.",
        "NET/OFI Could not find any optimal provider supporting GPUDirect RDMA",
        "GIN/Plugin: Failed to initialize any GIN plugin",
    )

    assert failures(harmless) == []
    assert failures(info(MISSING, "NET/OFI No eligible providers were found", EFA, LIBFABRIC)) == []


def test_a_failure_after_the_start_counts_on_efa_too():
    log = info(EFA, LIBFABRIC) + warning("NET/OFI Unexpected number of remote rails for dev 0.")

    assert failures(log) == [Failure.RAILS_DIFFER]


def test_two_processes_on_one_line_are_both_read():
    assert nccl_log.read(info(EFA).strip() + " " + info(SOCKET, host="b")).transport.value is Fabric.MIXED


def test_a_quoted_line_is_short_and_cannot_steer_a_terminal():
    line = nccl_log.read(
        "x" * 10**6 + "\x1b]0;title\x07 " + info(f"{SOCKET} \x1b[2J\u202e" + "y" * 10**6)
    ).transport.line

    assert SOCKET in line
    assert line.isprintable()
    assert len(line) < 450


@pytest.mark.parametrize(
    "log",
    [
        "NCCL INFO " * 50_000,
        ("a" * 400 + " NCCL INFO NET/Plugin: " + "libnccl-net" * 90) * 500,
        info(EFA.replace("32", "9" * 900)) * 500,
        "".join(info(EFA.replace("32", str(number)), host=f"h{number}") for number in range(10_000)),
    ],
    ids=["marks", "near misses", "digits", "hosts"],
)
def test_a_hostile_log_is_read_in_little_time(log):
    started = time.process_time()

    assert nccl_log.read(log).failures == ()
    assert time.process_time() - started < 3
