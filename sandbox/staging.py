"""The `sandbox` command of `make shell`, which stages what no kubectl can: a node's fault, or its reboot.

The stand-ins live in the shell's parent process, so the command passes its request there through a Unix socket.
"""

import argparse
import contextlib
import json
import shlex
import socket
import socketserver
import sys
import threading
import typing
from collections.abc import Iterator
from pathlib import Path

from sandbox import spec
from sandbox.cluster import Sandbox


@contextlib.contextmanager
def serving(cluster: Sandbox, folder: Path) -> Iterator[None]:
    """Puts the command in `folder`, and answers it."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            request = argparse.Namespace(**json.loads(self.rfile.readline()))
            try:
                answer = True, _stage(cluster, request)
            except Exception as error:
                answer = False, f"error: {error}"
            self.wfile.write(json.dumps(answer).encode())

    address = str(cluster.directory / "staging.sock")
    client = shlex.join(["env", f"PYTHONPATH={Path(__file__).parent.parent}", sys.executable, "-m", __name__, address])
    (folder / "sandbox").write_text(f'#!/bin/sh\nexec {client} "$@"\n')
    (folder / "sandbox").chmod(0o755)
    with socketserver.UnixStreamServer(address, Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


def _stage(cluster: Sandbox, request: argparse.Namespace) -> str:
    node = request.node
    if node not in cluster.world.machines:
        raise LookupError(f"there is no node {node}; `kubectl get nodes` lists them")
    match request.action:
        case "break":
            cluster.set_node_faults(node, [*cluster.machine(node).faults, request.fault])
            done = f"{node} has the fault {request.fault}."
        case "mend":
            cluster.set_node_faults(node, [])
            done = f"{node} has no fault."
        case _:
            cluster.reboot(node, request.kernel)
            done = f"{node} has rebooted."
    cluster.settle()
    return done


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sandbox", description="Stage an event on a node of the sandbox.")
    node = argparse.ArgumentParser(add_help=False)
    node.add_argument("node")
    actions = parser.add_subparsers(dest="action", required=True)
    breaking = actions.add_parser("break", parents=[node], help="give a node a fault")
    breaking.add_argument("fault", choices=typing.get_args(spec.NodeFault))
    actions.add_parser("mend", parents=[node], help="clear a node's faults")
    rebooting = actions.add_parser("reboot", parents=[node], help="reboot a node")
    rebooting.add_argument("--kernel", help="the kernel that it boots; by default the same")
    return parser


def main(address: str, *arguments: str) -> int:
    request = vars(_parser().parse_args(arguments))
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(address)
        connection.sendall(f"{json.dumps(request)}\n".encode())
        succeeded, message = json.load(connection.makefile())
    print(message, file=sys.stdout if succeeded else sys.stderr)
    return 0 if succeeded else 1


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
