"""An admission webhook of a stand-in, and its ways to say no."""

import dataclasses
from collections.abc import Callable

from sandbox.api import Object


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
