"""Refusals as Pulumi shows them."""

import contextlib
from collections.abc import Iterator

import pulumi

from efa_stack.core import errors


class RunRefusal(errors.Refusal, pulumi.RunError):
    """Pulumi prints a `RunError` with no traceback, and a program can still collect its faults."""


@contextlib.contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except errors.Refusal as refusal:
        raise RunRefusal(*refusal.faults) from None
