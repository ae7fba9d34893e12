"""What every stand-in is made of: a few hooks, and a queue of work with its own thread."""

import collections
import dataclasses
import heapq
import itertools
import threading
import time
from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING, ClassVar

from sandbox.api import ApiError, Object
from sandbox.spec import ClusterSpec
from sandbox.standins.containers import Container, Outcome
from sandbox.standins.machine import Machine

if TYPE_CHECKING:
    from sandbox.standins.world import World

_Task = tuple[Callable[..., None], tuple[Hashable, ...]]
# A malformed request is a bug in the stand-in. Any other refusal is part of life in a cluster.
_BUG_STATUSES = {400, 405, 415, 422}
_CONFLICT = 409
_LONGEST_RETRY_SECONDS = 1.0


class RetryError(Exception):
    """The task cannot finish yet, for a reason that a real operator would only log."""


class RefusedError(Exception):
    """An admission webhook refuses the request."""


class UnreachableError(Exception):
    """An admission webhook has no server to answer for it."""


@dataclasses.dataclass(frozen=True)
class Webhook:
    """`review` takes the admission request, and returns a changed object, or None, or raises RefusedError."""

    name: str
    group: str
    plural: str
    operations: tuple[str, ...]
    review: Callable[[Object], Object | None]
    mutating: bool = False
    only_with_label: str | None = None


class StandIn:
    name: ClassVar[str]
    """What `pause` and `resume` call it. The parts of one operator share a name."""
    deployment: ClassVar[str | None] = None
    """Where OLM runs the real one. On OpenShift the stand-in works only while that Deployment is available."""

    def __init__(self, world: "World") -> None:
        self.world = world
        self.spec = world.spec
        self.api = world.api
        self.cache = world.cache
        self._wake = threading.Condition()
        self._due: dict[_Task, None] = {}
        self._later: list[tuple[float, int, _Task]] = []
        self._soonest: dict[_Task, float] = {}
        self._order = itertools.count()
        self._failures: collections.Counter[_Task] = collections.Counter()
        self._paused_by: set[str] = set()
        self._busy = False
        self.dormant = self.starts_later(self.spec)

    @classmethod
    def wanted(cls, spec: ClusterSpec) -> bool:
        return True

    @classmethod
    def starts_later(cls, spec: ClusterSpec) -> bool:
        """Whether someone has yet to install it. No hook is called until `World.start`, and `crds` never."""
        return False

    def crds(self) -> list[Object]:
        return []

    def webhooks(self) -> list[Webhook]:
        return []

    def start(self) -> None:
        """Creates the first objects and subscribes to the cache. The CRDs exist; the nodes do not yet."""

    @property
    def is_up(self) -> bool:
        """The sandbox is not handed over until this holds."""
        return True

    def machine_changed(self, machine: Machine) -> None:
        """A machine is new, or its kernel modules, boot or faults changed. Runs on the caller's thread."""

    def images_changed(self) -> None:
        """An image was pushed, or the image, build or install faults changed. Runs on the caller's thread."""

    def run_container(self, container: Container) -> Outcome | None:
        """What a container does now, or None if it is not this stand-in's. Runs on the kubelet's thread."""
        return None

    def enqueue(self, action: Callable[..., None], *arguments: Hashable, after: float = 0) -> None:
        """Runs `action(*arguments)` on this stand-in's thread. Equal calls that are still waiting merge."""
        task, when = (action, arguments), time.monotonic() + after
        with self._wake:
            if after <= 0:
                self._due[task] = None
            elif when < self._soonest.get(task, float("inf")):
                self._soonest[task] = when
                heapq.heappush(self._later, (when, next(self._order), task))
            self._wake.notify_all()

    @property
    def idle(self) -> bool:
        with self._wake:
            return self._paused or not (self._busy or self._due)

    @property
    def _paused(self) -> bool:
        return bool(self._paused_by)

    def set_paused(self, paused: bool, by: str = "test") -> None:
        """It works again once each who paused it has resumed it."""
        with self._wake:
            self._paused_by = self._paused_by | {by} if paused else self._paused_by - {by}
            self._wake.notify_all()
            if paused:
                self._wake.wait_for(lambda: not self._busy)

    def work(self) -> None:
        while task := self._next_task():
            action, arguments = task
            try:
                action(*arguments)
                self._failures.pop(task, None)
            except (ApiError, RetryError) as error:
                if isinstance(error, ApiError) and error.status in _BUG_STATUSES:
                    raise
                if not (isinstance(error, ApiError) and error.status == _CONFLICT):
                    self.world.log(self.name, str(error))
                self._failures[task] += 1
                self.enqueue(action, *arguments, after=min(0.02 * self._failures[task] ** 2, _LONGEST_RETRY_SECONDS))
            finally:
                with self._wake:
                    self._busy = False
                    self._wake.notify_all()

    def _next_task(self) -> _Task | None:
        with self._wake:
            while not self.world.stopping.is_set():
                while self._later and self._later[0][0] <= time.monotonic():
                    task = heapq.heappop(self._later)[2]
                    self._soonest.pop(task, None)
                    self._due[task] = None
                if self._due and not self._paused:
                    task = next(iter(self._due))
                    del self._due[task]
                    self._busy = True
                    return task
                self._wake.wait(self._later[0][0] - time.monotonic() if self._later else None)
        return None
