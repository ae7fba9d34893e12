"""The real servers: etcd, kube-apiserver, kube-controller-manager and kube-scheduler."""

import base64
import contextlib
import json
import os
import secrets
import signal
import socket
import subprocess
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import yaml

from sandbox import api, programs

ADMIN = "admin"
CONTROLLERS = "system:sandbox:controllers"
TEST_CLIENT = "system:sandbox:api"
PLAIN_USERS = ("deployer", "reader")

# Without `nodelifecycle`, nodes need no heartbeat.
_CONTROLLER_NAMES = (
    "daemonset,deployment,replicaset,job,garbagecollector,namespace,serviceaccount,clusterrole-aggregation,"
    "resourcequota,resourceclaim-controller"
)
_START_SECONDS = 120
_PORT_ATTEMPTS = 4
# Runs "$@" beside a watcher that kills both once our end of the pipe closes, as it does when we are killed.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -9 0) & exec "$@" 3<&- </dev/null'


class ServerError(Exception):
    """A server did not start, or ended while it was needed."""


class ControlPlane:
    def __init__(self, directory: Path, pod_security: str, *, dra: bool = True) -> None:
        self.directory = directory
        self.ca_file = directory / "tls.crt"
        self.key_file = directory / "tls.key"
        self.kubeconfig = directory / "kubeconfig"
        self.controllers_kubeconfig = directory / "controllers.kubeconfig"
        self.audit_log = directory / "audit.log"
        self.node_network = directory / "nodes.sock"
        self.tokens = {user: secrets.token_hex(16) for user in (ADMIN, CONTROLLERS, TEST_CLIENT, *PLAIN_USERS)}
        self._pod_security = pod_security
        # As before Kubernetes 1.34. A scheduler with the gate on would wait for the API for ever.
        self._gates = {} if dra else {"feature-gates": "DynamicResourceAllocation=false"}
        self._port = self._etcd_port = 0
        self._servers: dict[str, subprocess.Popen[bytes]] = {}

    @property
    def url(self) -> str:
        return f"https://127.0.0.1:{self._port}"

    @property
    def etcd_url(self) -> str:
        return f"http://127.0.0.1:{self._etcd_port}"

    def client(self, user: str) -> api.Api:
        return api.Api(self.url, self.tokens[user], self.ca_file)

    def start_api(self) -> None:
        self._write_certificate()
        self._write_server_files()
        for attempts_left in reversed(range(_PORT_ATTEMPTS)):
            self._port, self._etcd_port, peer_port = _free_ports(3)
            try:
                self._start_etcd(peer_port)
                self.start_apiserver()
                break
            except ServerError as error:
                # Another process can take a port between our look and the server's bind.
                if not attempts_left or "address already in use" not in str(error):
                    raise
                self.stop()
        self._write_kubeconfig(self.kubeconfig, ADMIN)

    def start_controllers(self) -> None:
        """Call this once the CRDs exist: the garbage collector takes 30 s to notice a later one."""
        self._write_kubeconfig(self.controllers_kubeconfig, CONTROLLERS)
        flags = {
            "kubeconfig": self.controllers_kubeconfig,
            "secure-port": 0,
            "leader-elect": "false",
            "kube-api-qps": 500,
            "kube-api-burst": 1000,
            **self._gates,
        }
        self._spawn("kube-controller-manager", {**flags, "controllers": _CONTROLLER_NAMES})
        self._spawn("kube-scheduler", flags)

    def start_apiserver(self) -> None:
        flags = {
            "etcd-servers": self.etcd_url,
            "bind-address": "127.0.0.1",
            "advertise-address": "127.0.0.1",
            "secure-port": self._port,
            "endpoint-reconciler-type": "none",
            "service-cluster-ip-range": "172.30.0.0/16",
            "tls-cert-file": self.ca_file,
            "tls-private-key-file": self.key_file,
            "service-account-issuer": "https://kubernetes.default.svc",
            "service-account-key-file": self.ca_file,
            "service-account-signing-key-file": self.key_file,
            "token-auth-file": self.directory / "tokens.csv",
            "authorization-mode": "RBAC",
            "allow-privileged": "true",
            "admission-control-config-file": self.directory / "admission.json",
            # It taints each new node for `nodelifecycle` to clear, and that controller is off.
            "disable-admission-plugins": "TaintNodesByCondition",
            "egress-selector-config-file": self.directory / "egress.json",
            "audit-policy-file": self.directory / "audit-policy.json",
            "audit-log-path": self.audit_log,
            "enable-priority-and-fairness": "false",
            "profiling": "false",
        }
        if self._gates:
            flags |= self._gates | {"runtime-config": "resource.k8s.io/v1=false"}
        self._spawn("kube-apiserver", flags)
        self._wait_until_ready()

    def stop_program(self, name: str) -> None:
        _kill(self._servers.pop(name))

    def stop_clients(self) -> None:
        """Ends every program but etcd and the API server."""
        for name in self._servers.keys() - {"etcd", "kube-apiserver"}:
            _kill(self._servers.pop(name))

    def stop(self) -> None:
        while self._servers:
            _kill(self._servers.popitem()[1])

    def check(self) -> None:
        """Raises if a server has ended."""
        for name, process in list(self._servers.items()):
            if process.poll() is not None:
                raise ServerError(f"{name} ended with code {process.returncode}:\n{self._log_tail(name)}")

    def _start_etcd(self, peer_port: int) -> None:
        clients, peers = self.etcd_url, f"http://127.0.0.1:{peer_port}"
        flags = {
            "data-dir": self.directory / f"etcd-{peer_port}",
            "listen-client-urls": clients,
            "advertise-client-urls": clients,
            "listen-peer-urls": peers,
            "initial-advertise-peer-urls": peers,
            "initial-cluster": f"default={peers}",
            "unsafe-no-fsync": "true",
            "heartbeat-interval": 40,
            "election-timeout": 200,
        }
        self._spawn("etcd", flags)

    def _spawn(self, name: str, flags: dict[str, object]) -> None:
        self.start_program(programs.program(name), [f"--{flag}={value}" for flag, value in flags.items()], {})

    def start_program(self, path: Path, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        """Runs a program until the sandbox stops. It then goes by its file's name."""
        # A bare environment keeps the user's proxy and ETCD_* settings out. A lazier collector starts faster.
        bare = {"PATH": os.defpath, "GOGC": "300", "GOMEMLIMIT": "2GiB"}
        with (self.directory / f"{path.name}.log").open("ab") as log:
            self._servers[path.name] = subprocess.Popen(
                ["/bin/sh", "-c", _TETHER, path.name, path, *arguments],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env={**bare, **environment},
                start_new_session=True,
            )

    def signal(self, name: str, number: int) -> None:
        """Reaches the program alone, so that its watcher still ends a stopped one."""
        self._servers[name].send_signal(number)

    def log_of(self, name: str) -> list[str]:
        return (self.directory / f"{name}.log").read_text(errors="replace").splitlines()

    def _wait_until_ready(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        with contextlib.closing(self.client(CONTROLLERS)) as client:
            while time.monotonic() < deadline:
                self.check()
                with contextlib.suppress(api.ApiError):
                    client.request("GET", "/readyz")
                    return
                time.sleep(0.1)
        raise ServerError(f"kube-apiserver was not ready in {_START_SECONDS} s:\n{self._log_tail('kube-apiserver')}")

    def _log_tail(self, name: str) -> str:
        return "\n".join(self.log_of(name)[-15:])

    def _write_certificate(self) -> None:
        """One self-signed pair serves the API and the webhooks, and signs service account tokens."""
        options = (
            "req -x509 -nodes -days 365 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -subj /CN=sandbox"
            " -config /dev/null -addext subjectAltName=IP:127.0.0.1,DNS:localhost"
            " -addext basicConstraints=critical,CA:TRUE -addext keyUsage=digitalSignature,keyCertSign"
        )
        files = ["-keyout", str(self.key_file), "-out", str(self.ca_file)]
        subprocess.run([programs.program("openssl"), *options.split(), *files], check=True, capture_output=True)

    def _write_server_files(self) -> None:
        lines = [
            f"{token},{user},{user}" + ("" if user in PLAIN_USERS else ",system:masters")
            for user, token in self.tokens.items()
        ]
        (self.directory / "tokens.csv").write_text("\n".join(lines) + "\n")
        pod_security = {
            "apiVersion": "pod-security.admission.config.k8s.io/v1",
            "kind": "PodSecurityConfiguration",
            "defaults": {"enforce": self._pod_security},
            "exemptions": {"namespaces": ["kube-system"]},
        }
        admission = {
            "apiVersion": "apiserver.config.k8s.io/v1",
            "kind": "AdmissionConfiguration",
            "plugins": [{"name": "PodSecurity", "configuration": pod_security}],
        }
        (self.directory / "admission.json").write_text(json.dumps(admission))
        # A node's address is whatever its object says. With this, the API server hands it to us and dials nothing.
        proxy = {"proxyProtocol": "HTTPConnect", "transport": {"uds": {"udsName": str(self.node_network)}}}
        egress = {
            "apiVersion": "apiserver.k8s.io/v1beta1",
            "kind": "EgressSelectorConfiguration",
            "egressSelections": [{"name": "cluster", "connection": proxy}],
        }
        (self.directory / "egress.json").write_text(json.dumps(egress))
        audit_policy = {
            "apiVersion": "audit.k8s.io/v1",
            "kind": "Policy",
            "omitStages": ["RequestReceived", "ResponseStarted"],
            "rules": [
                {"level": "None", "users": [CONTROLLERS, TEST_CLIENT, "system:apiserver"]},
                {"level": "Metadata"},
            ],
        }
        (self.directory / "audit-policy.json").write_text(json.dumps(audit_policy))

    def _write_kubeconfig(self, path: Path, user: str) -> None:
        authority = base64.b64encode(self.ca_file.read_bytes()).decode()
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "clusters": [{"name": "sandbox", "cluster": {"server": self.url, "certificate-authority-data": authority}}],
            "users": [{"name": user, "user": {"token": self.tokens[user]}}],
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": user}}],
        }
        path.touch(mode=0o600)
        path.write_text(yaml.safe_dump(config))


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        listeners = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [listener.getsockname()[1] for listener in listeners]


def _kill(process: subprocess.Popen[bytes]) -> None:
    # Nothing here is worth a graceful stop, which takes the API server seconds.
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
