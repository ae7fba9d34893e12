"""What a component tells the preflight and the commands about itself."""

import dataclasses
from collections.abc import Callable, Collection, Sequence
from typing import Generic, TypeVar

from efa_stack.cluster.reader import Reader
from efa_stack.core import editions, frozen
from efa_stack.core.objects import Json
from efa_stack.core.plan import Gate, Plan
from efa_stack.core.platform import Platform
from efa_stack.core.prerequisites import Arrival
from efa_stack.core.report import Report
from efa_stack.core.rights import Right
from efa_stack.core.rollout.convoy import Convoy
from efa_stack.core.settings import ComponentSettings

S = TypeVar("S", bound=ComponentSettings)


@frozen.dataclass
class Site(Generic[S]):
    """Where a component is about to be declared or removed."""

    reader: Reader
    """It reads consistently, as a guard must. A gate's probe uses `reader.cached()`."""
    owns: Callable[[Json], bool]
    """Tells whether a live object is this component's."""
    previous: S | None
    """The settings of the last run that got as far as writing, less those that are secret. None on a first run."""
    edition: int = editions.NEWEST
    protect: bool = False
    held: Collection[str] = ()
    """The keys of the component's resources in the state."""
    convoy: Convoy = dataclasses.field(default_factory=Convoy, compare=False)
    """The run's, which all its components share."""
    preview: bool = False


@frozen.dataclass
class Prepared:
    plan: Plan
    gates: tuple[Gate, ...] = ()
    outputs: Json = dataclasses.field(default_factory=dict)
    """The outputs that follow from the settings, which even a failed wait stores."""
    frozen: bool = False
    """The plan keeps what is live. So the record stays too, its settings are reported on, and nothing is awaited."""
    summary: str = ""
    """What was found and what will be done, in sentences. A first run shows it."""
    lacks: Sequence[str] = ()
    """The fixes of later editions that would matter with these settings, and what taking each up restarts."""
    forecast: str = ""
    """What a rollout will do in this run, in lines."""
    retired: Collection[str] = ()
    """The names of the objects that it drops, and that the last run declared as `retiring`."""
    retained: bool = False
    """All its objects but the record stay in the cluster when their resources are deleted."""
    brings: Arrival | None = None
    """What its unfinished install adds to the cluster. The components after it are declared once it is ready."""
    already_read: Sequence[Json] = ()
    """Live objects that it has read whole and consistently, so that the shared checks need not read them again."""


@frozen.dataclass
class Look:
    """Who asks for a diagnosis."""

    detailed: bool = False
    """`efa-stack status`, which also reads the pods that hold devices."""
    partial: bool = False
    """The settings come from a record that leaves out secret ones, so a live object may rightly differ from them."""
    edition: int = editions.NEWEST
    """The stack's. What the first release let pass can be a note for edition 1 and a failure from then on."""


@frozen.dataclass
class Definition(Generic[S]):
    key: str
    """Its key in stack config."""
    settings: type[S]
    needs: Callable[[S, Platform], list[Right]]
    """The rights that it needs beyond those of every component."""
    widest: S
    """Settings that need every right, for the shipped ClusterRoles."""
    prepare: Callable[[S, Site[S]], Prepared]
    """Reads the cluster, applies the guards and plans. It raises a `Refusal` to stop the run before any write."""
    check_removal: Callable[[S, Site[S]], Sequence[str]]
    """Applies the guards for switching a live component off, whose settings were `site.previous`. Gives warnings."""
    observe: Callable[[Reader, S, Look], Report]
    """Reads the cluster and diagnoses it."""
    reason_to_keep: Callable[[Json, Site[S]], str] = lambda _live, _site: ""
    """Says why an object of ours must stay though a run drops it, such as a CRD that others use. "" lets it go."""
