"""What components need of a cluster and do not install themselves, and what an install will add to it."""

import enum
from collections.abc import Iterable, Sequence

from efa_stack.core import frozen
from efa_stack.core.objects import Api, Json
from efa_stack.core.rights import Right

COMPONENT = "prerequisites"
KEY = f"efa-stack:{COMPONENT}"


class Prerequisite(enum.Enum):
    NFD = "nfd"
    KMM = "kmm"


_BY_RESOURCE = {"nodefeaturerules": Prerequisite.NFD, "modules": Prerequisite.KMM}


@frozen.dataclass
class Arrival:
    """What an unfinished install is expected to bring. The other components are checked as if it had."""

    apis: Sequence[Api] = ()
    objects: Sequence[tuple[Api, Json]] = ()


def behind(needed: Iterable[Right]) -> set[Prerequisite]:
    """A component requires the operators whose objects it makes, and its rights list those."""
    return {_BY_RESOURCE[right.resource] for right in needed if right.writes and right.resource in _BY_RESOURCE}


def remedy(prerequisite: Prerequisite) -> str:
    command = f"pulumi config set --path {KEY}.enabled true"
    return (
        f"Run `{command}`, and the next `pulumi up` installs {prerequisite.name}, unless "
        f"{prerequisite.value}.enabled is false there. "
        "`efa-stack manual prerequisites` has the steps for a program of your own, and by hand."
    )
