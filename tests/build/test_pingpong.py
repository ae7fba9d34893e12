"""The pods' own command against Debian's real fi_info and fi_pingpong, between two private network namespaces.

Each "device" is a veth pair, which libfabric's TCP provider offers as a domain. Two wrappers on the pod's PATH turn
the provider's name from efa into tcp. Each pod gets folders of its own mounted over sysfs, for the error counters.
"""

import contextlib
import dataclasses
import math
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from efa_stack.core.nodes import Node
from efa_stack.efa.verify import devices, pingpong, symptoms
from efa_stack.efa.verify.side import Side
from efa_stack.efa.verify.symptoms import Measurement

RUN = pingpong.VerifyRun("1", "efa-system", "fms.io/efa", open_shift=False)
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
ENV = {"PATH": PATH}
ADDRESSES = {"server": "192.0.2.1", "client": "192.0.2.2"}
WRAPPER = """#!/bin/sh
for word; do shift; [ "$word" = efa ] && word=tcp; set -- "$@" "$word"; done
"""
# The TCP provider also offers the pod's own interfaces, which are no devices.
FI_INFO = f'{WRAPPER}all=$(/usr/bin/fi_info "$@") || exit\necho "$all" | grep -v -e "domain: eth0" -e "domain: lo"\n'
# Three messages are enough here. Unlike EFA's, the TCP provider of libfabric 1.17 ignores -d.
FI_PINGPONG = f"""{WRAPPER}for word; do shift; [ "$word" = 1000 ] && word=3; set -- "$@" "$word"; done
for word; do [ "$last" = -d ] && export FI_TCP_IFACE="$word"; last=$word; done
exec /usr/bin/fi_pingpong "$@"
"""
ENTER_POD = 'mount --bind "$0/class" /sys/class && mount --bind "$0/bus" /sys/bus && exec "$@"'


@dataclasses.dataclass
class Pods:
    folder: Path
    holders: dict
    """The process that keeps each side's network namespace."""
    stack: contextlib.ExitStack

    def inside(self, side, *command):
        return ["nsenter", f"--net=/proc/{self.holders[side].pid}/ns/net", *command]

    def run(self, side, line):
        subprocess.run(self.inside(side, *line.split()), check=True, env=ENV)

    def connect(self, interface, subnet):
        peer = self.holders["client"].pid
        self.run("server", f"ip link add name {interface} type veth peer name {interface} netns {peer}")
        for host, side in enumerate(ADDRESSES, 1):
            self.run(side, f"ip address add {subnet}.{host}/24 dev {interface}")
            # With a link-local address too, the provider would have a second way over the interface.
            self.run(side, f"ip link set dev {interface} addrgenmode none")
            self.run(side, f"ip link set dev {interface} up")

    def attach(self, count):
        for number in range(count):
            name = f"rdmap{200 + number}s0"
            self.connect(f"{name}-rdm", f"198.18.{number}")
            for side in ADDRESSES:
                (self.folder / side / f"bus/pci/drivers/efa/0000:{number:02x}:00.0/infiniband/{name}").mkdir(
                    parents=True
                )
                self.counters(side, name).mkdir(parents=True)
                for counter in pingpong.COUNTERS:
                    (self.counters(side, name) / counter).write_text("18446744073709\n")
        self.await_links()

    def await_links(self):
        """The kernel takes up to a second to mark a link as running, and libfabric passes over one that is not."""
        deadline = time.monotonic() + 30
        for side in ADDRESSES:
            command = self.inside(side, "ip", "-brief", "link", "show", "type", "veth")
            while any(line.split()[1] != b"UP" for line in subprocess.check_output(command, env=ENV).splitlines()):
                assert time.monotonic() < deadline
                time.sleep(0.1)

    def counters(self, side, device):
        return self.folder / side / f"class/infiniband/{device}/ports/1/hw_counters"

    def start(self, side, shell, device_seconds, **survey):
        address = ADDRESSES["server"] if side == "client" else None
        [container] = RUN.pod(Node(side), address, **survey)["spec"]["containers"]
        env = {variable["name"]: variable.get("value", ADDRESSES[side]) for variable in container["env"]}
        env |= {"PATH": f"{self.folder}/bin:{PATH}"} | ({"DEVICE_SECONDS": str(device_seconds)} if survey else {})
        # The kubelet turns two dollar signs into one.
        command = [*shell, *(part.replace("$$", "$") for part in container["command"][1:])]
        arguments = [self.folder / side / "report", *container["args"][1:]]
        enter = ["unshare", "--mount", "sh", "-c", ENTER_POD, self.folder / side]
        # As in a pod, nothing that it starts outlives it.
        alone = ["unshare", "--pid", "--kill-child"]
        process = subprocess.Popen(self.inside(side, *alone, *enter, *command, *arguments), env=env)
        self.stack.callback(stop, process)
        return process

    def ended(self, side, process):
        code, message = process.wait(90), (self.folder / side / "report").read_text()
        assert len(message.encode()) <= 4096
        return Side(side, 1, "Failed" if code else "Succeeded", "Error" if code else "Completed", message, code)

    def both(self, shell=("/bin/sh",), device_seconds=15, **survey):
        processes = {side: self.start(side, shell, device_seconds, **survey) for side in ADDRESSES}
        return [self.ended(side, process) for side, process in processes.items()]

    def survey(self, count, **more):
        return devices.judge(self.both(devices=count, exchanges=count, **more), count, RUN.start_seconds, math.inf)


def stop(process):
    process.kill()
    process.wait()


@pytest.fixture
def pods(tmp_path):
    needed = {"fi_pingpong": "libfabric-bin", "tc": "iproute2", "nsenter": "util-linux"}
    missing = [package for program, package in needed.items() if not shutil.which(program, path=PATH)]
    assert not missing, f"apt-get install {' '.join(missing)}"
    (tmp_path / "bin").mkdir()
    for name, body in {"fi_info": FI_INFO, "fi_pingpong": FI_PINGPONG}.items():
        (tmp_path / "bin" / name).write_text(body)
        (tmp_path / "bin" / name).chmod(0o755)
    with contextlib.ExitStack() as stack:
        holders = {}
        for side in ADDRESSES:
            for folder in ("class", "bus"):
                (tmp_path / side / folder).mkdir(parents=True)
            command = ["unshare", "--net", "sh", "-c", "echo; exec cat"]
            holder = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            assert holder.stdout.readline()
            assert Path(f"/proc/{holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink()
            holders[side] = holder
        both = Pods(tmp_path, holders, stack)
        both.connect("eth0", "192.0.2")
        yield both


def test_the_first_device_is_measured(pods):
    pods.attach(1)
    measured = symptoms.judge(pods.both(), RUN.start_seconds)
    assert isinstance(measured, Measurement), measured
    assert measured.megabytes_per_second * measured.microseconds_per_transfer == pytest.approx(1 << 20, rel=0.01)


@pytest.mark.parametrize("shell", [["/bin/sh"], ["busybox", "sh"]], ids=["dash", "busybox"])
def test_a_dead_device_and_a_slow_one_spoil_no_other_result(pods, shell):
    pods.attach(4)
    dead, slow = "rdmap201s0", "rdmap202s0"
    # The server's answers on this device go nowhere, so the exchange hangs.
    pods.run("server", "ip route add blackhole 198.18.1.2/32")
    pods.run("client", f"tc qdisc add dev {slow}-rdm root tbf rate 100mbit burst 128k latency 1s")
    # One counter follows the packets that this device really receives, and another is missing, as with an old driver.
    count = (
        f"awk '/{slow}/ {{ print $3 }}' /proc/net/dev >/sys/class/infiniband/{slow}/ports/1/hw_counters/retrans_pkts"
    )
    # BusyBox's `timeout` signals one process, so the wrapper must not stand between it and the exchange that hangs.
    real = f'[ "$FI_TCP_IFACE" != {dead}-rdm ] || exec /usr/bin/fi_pingpong "$@"\n'
    wrapper = f"{FI_PINGPONG.replace('exec ', real)}code=$?\n{count}\nexit $code\n"
    (pods.folder / "bin" / "fi_pingpong").write_text(wrapper)
    (pods.counters("server", slow) / "rx_drops").unlink()

    links = {link.client.name: link for link in pods.survey(4, shell=shell).links}
    assert all(link.server.name == name for name, link in links.items())
    failure = links.pop(dead).outcome
    assert failure.cause == "DeviceFailed" and f"on {dead} of client, the exchange did not end" in failure.detail
    assert all(isinstance(link.outcome, Measurement) for link in links.values()), links
    speeds = {name: link.outcome.megabytes_per_second for name, link in links.items()}
    # Half of the bytes pass the limit of 12.5 MB/s.
    assert (len(speeds), speeds[slow] < 30) == (3, True)
    assert links[slow].client.rises["retrans_pkts"] > 0
    assert set(pingpong.COUNTERS) - set(links[slow].server.rises) == {"rx_drops"}
    assert links["rdmap203s0"].client.rises == dict.fromkeys(pingpong.COUNTERS, 0)


def test_a_device_that_libfabric_does_not_find_is_named(pods):
    pods.attach(3)
    pods.run("server", "ip link delete dev rdmap201s0-rdm")
    server = pods.ended("server", pods.start("server", ["/bin/sh"], 5, devices=3, exchanges=3))
    problem = devices.judge([server], 3, RUN.start_seconds)
    assert (problem.cause, problem.nodes) == ("NoDevice", ("server",))
    assert "libfabric finds 2 of 3 devices, and not rdmap201s0" in problem.detail
