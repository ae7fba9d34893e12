"""Where the waves of one run's components find each other. Every run has one, so it imports next to nothing."""

import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from efa_stack.core.rollout.choosing import Chooser


class Convoy:
    def __init__(self) -> None:
        self.choosers: dict[str, Chooser] = {}
        """By component, those that have nodes to move, or a module that holds another's driver."""
        self.holds_gpu_driver: bool | None = None
        """Whether some revision of EFA loads a module that holds NVIDIA's. None unless EFA has revisions."""
        self.lock = threading.Lock()
        """Each wave's gates run in threads of their own."""
