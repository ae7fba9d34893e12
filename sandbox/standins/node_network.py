"""The API server's only way to a node, a pod or a Service: an HTTP CONNECT proxy on a Unix socket.

The address in a request is never dialled or looked up. It only decides whether the log server on loopback answers.
"""

import contextlib
import http.client
import selectors
import socket
import socketserver
import threading
from collections.abc import Mapping
from pathlib import Path

from sandbox.standins.machine import Machine

_KUBELET_PORT = "10250"


class NodeNetwork(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, path: Path, machines: Mapping[str, Machine], log_port: int) -> None:
        super().__init__(str(path), _Tunnel)
        self._machines = machines
        self.log_port = log_port
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def has_kubelet_at(self, address: str) -> bool:
        host, _, port = address.rpartition(":")
        hosts = ((machine.name, machine.address) for machine in list(self._machines.values()) if machine.ready)
        return port == _KUBELET_PORT and any(host in names for names in hosts)


class _Tunnel(socketserver.StreamRequestHandler):
    server: NodeNetwork

    def handle(self) -> None:
        # The API server's connections end abruptly whenever it is killed.
        with contextlib.suppress(OSError):
            address = self.rfile.readline().decode().removeprefix("CONNECT ").partition(" ")[0]
            http.client.parse_headers(self.rfile)
            if not self.server.has_kubelet_at(address):
                self.wfile.write(b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\n\r\n")
                return
            with socket.create_connection(("127.0.0.1", self.server.log_port)) as kubelet:
                self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
                _relay(self.connection, kubelet)


def _relay(one: socket.socket, other: socket.socket) -> None:
    with selectors.DefaultSelector() as selector:
        selector.register(one, selectors.EVENT_READ, (one, other))
        selector.register(other, selectors.EVENT_READ, (other, one))
        while True:
            for key, _ in selector.select():
                source, destination = key.data
                if not (data := source.recv(65536)):
                    return
                destination.sendall(data)
