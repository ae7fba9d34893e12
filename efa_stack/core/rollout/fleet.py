"""The nodes of a rollout at one moment."""

import enum
import functools
from collections.abc import Sequence

from efa_stack.core import frozen, rolling
from efa_stack.core.nodes import Node
from efa_stack.core.rollout.labels import driver_of
from efa_stack.core.rollout.rules import Rules

CORDON_MARK = "efa-stack/cordoned"
"""A node's annotation, set and removed in one write with the cordon of `efa-stack rollout`."""


class Cordon(enum.Enum):
    NONE = enum.auto()
    OURS = enum.auto()
    THEIRS = enum.auto()

    @classmethod
    def of(cls, node: Node) -> "Cordon":
        if not node.unschedulable:
            return cls.NONE
        return cls.OURS if CORDON_MARK in node.annotations else cls.THEIRS


@frozen.dataclass
class Member:
    name: str
    revision: str
    """The one that it is assigned to."""
    wanted: str
    jobs: frozenset[str] = frozenset()
    """Those that hold its devices. The pods of one job have the same name here, on every node."""
    ready: bool = True
    """The node's own condition. One that is not Ready cannot unload a driver."""
    offers: bool = True
    """It offers all its devices."""
    closed: bool = False
    """A wave has taken its plugin, and perhaps its driver, and has not released it."""
    cordon: Cordon = Cordon.NONE

    @property
    def has_moved(self) -> bool:
        return self.revision == self.wanted and not self.closed

    @property
    def is_out(self) -> bool:
        """Whether it counts against `maxUnavailable`."""
        return self.closed or self.cordon is Cordon.OURS

    @property
    def speaks_against_going_on(self) -> bool:
        """A bad driver can bring its node down, and another plugin with the same driver will not help."""
        if self.ready:
            return self.has_moved and not self.offers
        return not self.closed and driver_of(self.revision) == driver_of(self.wanted)

    @property
    def can_move(self) -> bool:
        return not self.has_moved and self.ready and not self.jobs


@frozen.dataclass
class Fleet:
    members: Sequence[Member]
    allowance: int | str
    """`rollout.maxUnavailable`."""
    last_wave: frozenset[str] = frozenset()
    tidying: Sequence[str] = ()
    """What a run would do besides moving nodes, such as dropping a revision, in words."""
    excused: frozenset[str] = frozenset()
    """The nodes of the last wave that have been seen to work since, or that did not work before it either."""

    @classmethod
    def under(cls, rules: Rules, members: Sequence[Member], allowance: int | str) -> "Fleet":
        last_wave = rules.close.nodes | rules.on_trial
        return cls(members, allowance, last_wave, excused=last_wave - rules.on_trial)

    @property
    def limit(self) -> int:
        return rolling.pods_at_once(self.allowance, len(self.members))

    @functools.cached_property
    def remaining(self) -> list[Member]:
        return [member for member in self.members if not member.has_moved]

    @property
    def out(self) -> list[Member]:
        return [member for member in self.members if member.is_out]

    @property
    def unproven(self) -> list[Member]:
        """The nodes of the last wave that do not work yet. While there are any, no other node moves."""
        on_trial = self.last_wave - self.excused
        return [member for member in self.members if member.name in on_trial and member.speaks_against_going_on]

    def counts(self) -> dict[str, int]:
        return {"moved": len(self.members) - len(self.remaining), "remaining": len(self.remaining)}
