"""`make demo` and `make shell`."""

import argparse
import contextlib
import shlex
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from sandbox import runs, staging, workspace
from sandbox.cluster import Sandbox

DEMO_CLUSTER = Path(__file__).parent / "clusters" / "demo.yaml"
DEMO_COMMANDS = [
    "pulumi up --yes",
    "efa-stack status",
    "pulumi stack output --json",
    "pulumi destroy --yes --skip-preview",
]
STOP_SIGNALS = [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]
HANG_UP_SECONDS = 2
WELCOME = """\
pulumi, kubectl and efa-stack point at the sandbox. This folder is a scratch copy of the program.
Try `kubectl get nodes`, `pulumi up` and `efa-stack status`. `sandbox --help` shows how to break a node.
`exit` stops the sandbox and deletes the copy."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m sandbox")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("demo", help="run `pulumi up` and `pulumi destroy` on the demo cluster")
    shell_parser = commands.add_parser("shell", help="open a shell on a cluster")
    shell_parser.add_argument("cluster", nargs="?", type=Path, default=DEMO_CLUSTER, help="a cluster file")
    arguments = parser.parse_args()

    for number in STOP_SIGNALS:
        signal.signal(number, exit_on_signal)
    if arguments.command == "demo":
        return demo()
    if not arguments.cluster.is_file():
        parser.error(f"there is no cluster file {arguments.cluster}")
    return shell(arguments.cluster)


def demo() -> int:
    with dev_stack(DEMO_CLUSTER) as stack:
        for command in DEMO_COMMANDS:
            say(command)
            process = subprocess.Popen(shlex.split(command), cwd=stack.project, env=stack.env, start_new_session=True)
            try:
                code = process.wait(stack.timeout)
            finally:
                runs.end_session(process)
            if code:
                say(f"`{command}` exited with {code}")
                return 1
    return 0


def shell(cluster_file: Path) -> int:
    with dev_stack(cluster_file) as stack:
        print(WELCOME, flush=True)
        # An editor needs the real home, and a person may want the real pip.
        env = stack.env | {"HOME": str(Path.home()), "PYTHONPATH": "", "PS1": "sandbox$ "}
        env["HISTFILE"] = str(stack.directory / "history")
        # The user's start-up files could point KUBECONFIG back at a real cluster.
        process = subprocess.Popen(["bash", "--norc", "--noprofile"], cwd=stack.project, env=env)
        try:
            return process.wait()
        finally:
            # An interactive shell ignores SIGTERM, but passes a hang-up on to its jobs.
            process.send_signal(signal.SIGHUP)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(HANG_UP_SECONDS)
            process.kill()


@contextlib.contextmanager
def dev_stack(cluster_file: Path) -> Iterator[workspace.Stack]:
    """Stack `dev`, configured by the repository's stack file, on a running sandbox."""
    say(f"Starting the sandbox from {cluster_file.name}")
    with tempfile.TemporaryDirectory(prefix="efa-stack-") as scratch, Sandbox(cluster_file) as cluster:
        stack = workspace.Stack(cluster, Path(scratch))
        stack.write_config((workspace.REPOSITORY / "Pulumi.dev.yaml").read_text())
        with staging.serving(cluster, stack.directory / "bin"):
            yield stack
        say("Stopping the sandbox")


def exit_on_signal(received: int, _frame: object) -> None:
    """An exit unwinds the `with` blocks, which stop the servers. A second Ctrl-C must not cut that short."""
    for number in STOP_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + received)


def say(message: str) -> None:
    print(f"\n==> {message}", flush=True)


if __name__ == "__main__":
    sys.exit(main())
