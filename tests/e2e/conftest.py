"""Factories for real clusters, stacks and proxies. What a test starts ends with it, but for the pool's servers.

A stack's commands return a `Run`, and raise on a non-zero exit unless `check=False`. `start("up")` returns a handle
with `wait_for`, `interrupt`, `kill` and `finish`. To keep runs short, `up` skips the preview, and Pulumi's `pip list`
is answered from a recording. Each stack has its own home, backend and kubeconfig, and the passphrase `sandbox`. After
a failure, the output and events of every command are in runs/, in the stack's folder under pytest's temporary one.

To send a stack through a proxy that injects faults:

    proxy = proxy_for(cluster)
    stack.env["KUBECONFIG"] = str(write_kubeconfig(tmp_path / "kubeconfig", cluster, server=proxy.url))
    proxy.fail(lambda request: request.path.startswith("/api/v1/nodes"), 429, times=2, retry_after=1)
"""

import contextlib
import subprocess
import sys
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from sandbox import servers
from sandbox.cluster import Sandbox
from sandbox.proxy import Proxy
from sandbox.workspace import Stack


@pytest.fixture
def cleanup() -> Iterator[contextlib.ExitStack]:
    """Shared by the factories, so that a stack or proxy stops before its cluster."""
    with contextlib.ExitStack() as started:
        yield started


@pytest.fixture(scope="session")
def server_pool() -> Iterator[servers.Pool]:
    with contextlib.closing(servers.Pool()) as pool:
        yield pool


@pytest.fixture
def start_cluster(cleanup: contextlib.ExitStack, server_pool: servers.Pool) -> Callable[..., Sandbox]:
    def start(spec: dict[str, Any] | Path) -> Sandbox:
        return cleanup.enter_context(Sandbox(spec, server_pool))

    return start


@pytest.fixture
def new_stack(cleanup: contextlib.ExitStack, tmp_path_factory: pytest.TempPathFactory) -> Callable[..., Stack]:
    def new(cluster: Sandbox, config: Mapping[str, Any] | None = None, **options: Any) -> Stack:
        stack = Stack(cluster, tmp_path_factory.mktemp("stack"), config, **options)
        cleanup.callback(stack.close)
        return stack

    return new


@pytest.fixture
def proxy_for(cleanup: contextlib.ExitStack) -> Callable[[Sandbox], Proxy]:
    return lambda cluster: cleanup.enter_context(Proxy(cluster))


@pytest.fixture(scope="session")
def pip_settings(tmp_path_factory: pytest.TempPathFactory) -> dict[str, str]:
    """Keeps an install to the versions that are installed here. Left to choose, pip can backtrack for minutes."""
    constraints = tmp_path_factory.mktemp("pip") / "constraints.txt"
    constraints.write_bytes(subprocess.check_output([sys.executable, "-m", "pip", "freeze", "--exclude-editable"]))
    return {"PIP_CONSTRAINT": str(constraints), "PIP_COMPILE": "false"}
