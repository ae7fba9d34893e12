"""What the two pods of an all-reduce left behind."""

import functools
import re

from efa_stack.core import frozen, text
from efa_stack.core.nodes import Node
from efa_stack.efa import nccl_log
from efa_stack.efa.nccl_log import Fabric, GpuDirect
from efa_stack.efa.verify.nccl.table import Table
from efa_stack.efa.verify.side import Side

_END = "efa-stack: end of the log\n"


@frozen.dataclass
class Witness:
    """One pod. Its log has NCCL's lines of its own node, and the launcher's also has what every rank printed."""

    node: Node
    pod: str
    side: Side
    log: str
    """If it could not be read, the termination message."""
    unread: str = ""
    """Why it could not."""
    devices: int = 0
    """How many EFA devices the pod holds."""

    @functools.cached_property
    def reading(self) -> nccl_log.Reading:
        return nccl_log.read(self.log, cut=not self.is_whole)

    @property
    def is_whole(self) -> bool:
        return self.log.endswith(_END)

    def quote(self, pattern: str) -> str:
        """Return the first line that matches, safe to print, or nothing."""
        match = re.search(pattern, self.log, re.MULTILINE)
        if not match:
            return ""
        start = self.log.rfind("\n", 0, match.start()) + 1
        return text.clip(self.log[start:].partition("\n")[0].removeprefix("efa-stack: "))


@frozen.dataclass
class Evidence:
    launcher: Witness
    worker: Witness

    @property
    def both(self) -> tuple[Witness, Witness]:
        return self.launcher, self.worker

    @functools.cached_property
    def table(self) -> Table:
        return Table.parse(self.launcher.log)

    @property
    def transport(self) -> Fabric:
        """EFA only if both logs say so."""
        used = {witness.reading.transport.value for witness in self.both}
        known = used - {Fabric.UNKNOWN}
        if len(known) == 2:
            return Fabric.MIXED
        return used.pop() if len(used) == 1 else next(iter(known - {Fabric.EFA}), Fabric.UNKNOWN)

    @property
    def gpu_direct(self) -> GpuDirect:
        if self.transport is Fabric.TCP:
            return GpuDirect.OFF
        states = {witness.reading.gpu_direct.value for witness in self.both}
        if GpuDirect.UNKNOWN in states:
            return GpuDirect.UNKNOWN
        return states.pop() if len(states) == 1 else GpuDirect.PARTIAL
