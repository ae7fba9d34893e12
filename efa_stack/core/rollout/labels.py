"""The node labels by which NFD says what a node runs.

A revision is a driver and a plugin, and is named `<driver>-<plugin>`. Two revisions with the same driver share it, so a
node that moves between them keeps it loaded.
"""

import dataclasses
from collections.abc import Sequence

from efa_stack.core import frozen, nfd
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Json

OPEN = "open"
GPU_STEM = "efa-stack.gpu"
"""EFA looks for these labels, as one of its modules can stand in the way of the GPU driver."""


def driver_of(revision: str) -> str:
    return revision.partition("-")[0]


def closed_by(wave: int) -> str:
    """With the wave in it, a label shows that NFD has applied this wave's rule and not just an earlier one."""
    return f"closed-{wave}"


def parked_by(wave: int) -> str:
    return f"parked-{wave}"


@frozen.dataclass
class Labels:
    stem: str
    """Such as `fms.io.efa`."""
    hardware: Sequence[Json]
    """The terms of a NodeFeatureRule that the component's nodes meet."""

    @property
    def revision(self) -> str:
        return f"{nfd.PREFIX}{self.stem}.revision"

    @property
    def driver(self) -> str:
        return f"{nfd.PREFIX}{self.stem}.driver"

    @property
    def plugin(self) -> str:
        return f"{nfd.PREFIX}{self.stem}.plugin"

    def for_driver(self, revision: str) -> dict[str, str]:
        return {self.driver: driver_of(revision)}

    def for_plugin(self, revision: str) -> dict[str, str]:
        return {self.revision: revision, self.plugin: OPEN}

    def of(self, revision: str) -> dict[str, str]:
        return self.for_driver(revision) | self.for_plugin(revision)

    def as_on(self, revision: str, node: Node) -> Node:
        """Return the node as it will be labelled once it is open on a revision."""
        return dataclasses.replace(node, labels={**node.labels, **self.of(revision)})

    def is_parked(self, node: Node) -> bool:
        return node.labels.get(self.driver, "").startswith("parked-")

    def is_closed(self, node: Node) -> bool:
        return node.labels.get(self.plugin, OPEN) != OPEN or self.is_parked(node)
