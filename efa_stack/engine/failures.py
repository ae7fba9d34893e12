"""Refusals as Pulumi shows them."""

import contextlib
from collections.abc import Iterator

import pulumi

from efa_stack.core import errors


@contextlib.contextmanager
def without_traceback() -> Iterator[None]:
    try:
        yield
    except errors.Refusal as refusal:
        raise pulumi.RunError(str(refusal)) from None
