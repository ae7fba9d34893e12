"""Factories for real clusters, stacks and proxies. Whatever a test starts is stopped when it ends."""

import contextlib
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pytest

from sandbox.cluster import Sandbox
from sandbox.proxy import Proxy
from sandbox.workspace import Stack


@pytest.fixture
def cleanup() -> Iterator[contextlib.ExitStack]:
    """Shared by the factories, so that a stack or proxy stops before its cluster."""
    with contextlib.ExitStack() as started:
        yield started


@pytest.fixture
def start_cluster(cleanup: contextlib.ExitStack) -> Callable[..., Sandbox]:
    def start(spec: dict[str, Any] | Path) -> Sandbox:
        return cleanup.enter_context(Sandbox(spec))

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
