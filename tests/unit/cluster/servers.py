"""An API server's TLS front and two kinds of proxy, all on loopback."""

import contextlib
import http.server
import json
import select
import socket
import socketserver
import ssl
import subprocess
import threading

NAME = "api.cluster.invalid"
"""Only the proxies resolve it."""


def issue(folder, name, *extensions, issuer=None):
    """Write `name.crt` and `name.key`. Like the CA of an old EKS cluster, the certificate has no key identifier."""
    options = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -config /dev/null"
    command = ["openssl", *options.split(), "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.crt"]
    for extension in (*extensions, "subjectKeyIdentifier=none", "authorityKeyIdentifier=none"):
        command += ["-addext", extension]
    if issuer:
        command += ["-CA", f"{issuer}.crt", "-CAkey", f"{issuer}.key"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)


@contextlib.contextmanager
def serving(server):
    server.daemon_threads = True
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
    with server:
        try:
            yield server
        finally:
            server.shutdown()


class _Echo(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        certificate = self.connection.getpeercert()
        client = certificate["subject"][0][0][1] if certificate else None
        body = json.dumps({"authorization": self.headers["Authorization"], "client": client}).encode()
        if self.path == "/forbidden":
            body = b'{"message": "forbidden"}'
        self.send_response_only(403 if self.path == "/forbidden" else 200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def api_server(folder):
    """Answers a request with the credentials that came with it, and refuses /forbidden."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), _Echo)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(folder / "server.crt", folder / "server.key")
    tls.load_verify_locations(folder / "root.crt")
    tls.verify_mode = ssl.CERT_OPTIONAL
    server.socket = tls.wrap_socket(server.socket, server_side=True)
    return serving(server)


def _relay(client, address):
    with socket.create_connection(address) as upstream, contextlib.suppress(OSError):
        peers = {client: upstream, upstream: client}
        while True:
            for source in select.select(list(peers), [], [])[0]:
                if not (data := source.recv(65536)):
                    return
                peers[source].sendall(data)


class _Connect(http.server.BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.tunnels.append((self.path.rpartition(":")[0], self.headers["Proxy-Authorization"]))
        self.send_response_only(200)
        self.end_headers()
        _relay(self.connection, self.server.upstream)


class _Socks5(socketserver.StreamRequestHandler):
    """RFC 1928 with the login of RFC 1929, for a target that is given by name."""

    def handle(self):
        self.rfile.read(1)
        self._counted()
        self.wfile.write(b"\x05\x02")
        self.rfile.read(1)
        login = f"{self._counted()}:{self._counted()}"
        self.wfile.write(b"\x01\x00")
        self.rfile.read(4)
        self.server.tunnels.append((self._counted(), login))
        self.rfile.read(2)
        self.wfile.write(b"\x05\x00\x00\x01" + bytes(6))
        _relay(self.connection, self.server.upstream)

    def _counted(self):
        return self.rfile.read(self.rfile.read(1)[0]).decode()


def proxy(scheme, upstream):
    """Leads every tunnel to `upstream`, and records the host and login of each in `tunnels`."""
    server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), {"http": _Connect, "socks5": _Socks5}[scheme])
    server.upstream, server.tunnels = upstream, []
    return serving(server)
