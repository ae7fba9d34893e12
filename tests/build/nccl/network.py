"""Two network namespaces joined by a veth pair, with no way out, and a pod's container run in one of them."""

import contextlib
import dataclasses
import subprocess
import time
from pathlib import Path

import psutil

USER = 1000680000
"""As OpenShift assigns one: in group 0, and not in /etc/passwd."""

_CONTAINER = f"""
set -e
hostname "$1"
mount --bind "$2" /mnt
mount -t tmpfs tmpfs /tmp
mount -t tmpfs tmpfs /dev/shm
shift 2
cd /
# With no `exec`: a process that changes its user no longer dies with its parent.
setpriv --reuid {USER} --regid 0 --clear-groups --no-new-privs --bounding-set -all "$@" || exit
"""


@dataclasses.dataclass
class Namespace:
    holder: subprocess.Popen
    address: str
    strangers_address: str
    """One more that a connection can come from. It is on `lo`, where Open MPI does not look."""

    def command(self, *words):
        return ["nsenter", "--target", str(self.holder.pid), "--net", *words]

    def run(self, *words):
        return subprocess.run(self.command(*words), check=True, capture_output=True, text=True, timeout=20).stdout

    def start_container(self, host_name, mounted, command, environment, log):
        """`mounted` appears at /mnt. It loses every process when its first one ends, or when pytest is killed."""
        isolate = ["setpriv", "--pdeathsig", "KILL", "unshare", "--uts", "--pid", "--mount-proc", "--kill-child"]
        words = self.command(*isolate, "sh", "-c", _CONTAINER, "sh", host_name, mounted, *command)
        return subprocess.Popen(words, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def stop_container(process):
    """Return once all of its processes are gone: the kernel lets `unshare` reap the first one only after the rest."""

    def kill_first_process():
        with contextlib.suppress(psutil.NoSuchProcess):
            for first in psutil.Process(process.pid).children():
                first.kill()

    until(lambda: process.poll() is not None or kill_first_process())


def until(condition):
    deadline = time.monotonic() + 30
    while not (result := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return result


@contextlib.contextmanager
def joined():
    with _namespace(1) as first, _namespace(2) as second:
        first.run("ip", "link", "add", "eth0", "type", "veth", "peer", "name", "eth0", "netns", str(second.holder.pid))
        for end in (first, second):
            end.run("ip", "address", "add", f"{end.address}/24", "dev", "eth0")
            end.run("ip", "address", "add", f"{end.strangers_address}/32", "dev", "lo")
            end.run("ip", "link", "set", "lo", "up")
            end.run("ip", "link", "set", "eth0", "up")
        yield first, second


@contextlib.contextmanager
def _namespace(number):
    with subprocess.Popen(["unshare", "--net", "cat"], stdin=subprocess.PIPE) as holder:
        until(lambda: Path(f"/proc/{holder.pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink())
        yield Namespace(holder, f"10.128.0.{number}", f"10.128.0.{100 + number}")
