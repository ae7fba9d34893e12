"""A large cluster with our stack on it."""

import contextlib
import dataclasses
import itertools
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from benchmarks.figures import Figure
from sandbox import runs
from sandbox.cluster import Sandbox
from sandbox.workspace import REPOSITORY, Stack

MEMORY_LIMIT_MIB = 250
SET_UP_SECONDS = 1800
TWO_POOLS = (
    {"name": "canary", "nodes": ["p5-0"], "driver": {"installerVersion": "1.50.0"}},
    {"name": "p4d", "instanceTypes": ["p4d.24xlarge"], "driver": {"installerVersion": "1.49.0"}},
)

# With those of the kubelet and NFD, a node has about 80.
_LABELS = {f"example.com/inventory-attribute-{number}": f"value-{number}" for number in range(58)}
_P5 = {"instanceType": "p5.48xlarge", "efa": {"device": "efa1", "count": 32}}
_P4D = {"instanceType": "p4d.24xlarge", "efa": {"device": "efa0", "count": 4}}
_MOST_RUNS_TO_INSTALL = 20
_RECORD_MEMORY = """
import atexit, pathlib
atexit.register(lambda: pathlib.Path("status").write_text(pathlib.Path("/proc/self/status").read_text()))
"""


@dataclasses.dataclass
class Fleet:
    cluster: Sandbox
    nodes: list[str]
    efa_nodes: int
    _folder: Path
    _cleanup: contextlib.ExitStack

    def stack(self, name: str, config: Mapping[str, Any] | None = None, program: Path = REPOSITORY) -> Stack:
        stack = Stack(self.cluster, self._folder, config, program, name)
        self._cleanup.callback(stack.close)
        stack.timeout = SET_UP_SECONDS
        stack.drop_shortcuts()
        with (stack.project / "__main__.py").open("a") as source:
            source.write(_RECORD_MEMORY)
        return stack

    def efa_stack(self, pools: Sequence[Mapping[str, Any]] = ()) -> Stack:
        wait = {"discoverySeconds": SET_UP_SECONDS, "readySeconds": SET_UP_SECONDS}
        return self.stack("dev", {"efa-stack:efa": {"wait": wait} | ({"pools": list(pools)} if pools else {})})

    def start_waiting_run(self, stack: Stack) -> tuple[runs.Running, str]:
        """Add an EFA node that gets no driver until KMM is resumed. Return an `up` that waits for it, and its name."""
        self.cluster.pause("kmm")
        [name] = self.cluster.add_nodes(_group(f"late{self.efa_nodes}", 1, **_P5))
        self.efa_nodes += 1
        running = stack.start("up")
        running.wait_for(f"{self.efa_nodes - 1} of {self.efa_nodes} EFA nodes ready")
        return running, name


@contextlib.contextmanager
def of(size: int) -> Iterator[Fleet]:
    """A tenth of the nodes have EFA, and a fifth of those are of an older type."""
    efa, older = size // 10, size // 50
    groups = [_group("plain", size - efa - 1), _group("p5", efa - older, **_P5), _group("p4d", older, **_P4D)]
    with contextlib.ExitStack() as cleanup:
        folder = cleanup.enter_context(tempfile.TemporaryDirectory())
        cluster = cleanup.enter_context(Sandbox({"nodeGroups": [_group("worker", 1)]}))
        nodes = list(itertools.chain.from_iterable(cluster.add_nodes(group) for group in groups if group["count"]))
        yield Fleet(cluster, nodes, efa, Path(folder), cleanup)


def finish_installing(stack: Stack) -> None:
    """With pools, a first run can leave nodes to move or objects to drop."""
    if all(stack.up().steps for _ in range(_MOST_RUNS_TO_INSTALL)):
        raise runs.RunFailed(f"the stack still changes after {_MOST_RUNS_TO_INSTALL} runs")


def peak_memory(stack: Stack, last_run: str) -> Figure:
    lines = (stack.project / "status").read_text().splitlines()
    kibibytes = next(int(line.split()[1]) for line in lines if line.startswith("VmHWM"))
    return Figure(f"{last_run}, program's peak MiB", kibibytes / 1024, MEMORY_LIMIT_MIB)


def _group(name: str, count: int, **more: object) -> dict[str, Any]:
    return {"name": name, "count": count, "labels": _LABELS, "cachedImages": 50, **more}
