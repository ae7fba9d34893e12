"""Refusals as Pulumi shows them."""

import atexit
import contextlib
import os
from collections.abc import Callable, Iterator

import pulumi

from efa_stack.core import errors

# pulumi-language-python-exec: the program has told the user what is wrong, and the CLI is to add nothing.
_EXPLAINED = 32


class RunRefusal(errors.Refusal, pulumi.RunError):
    """Pulumi prints a `RunError` with no traceback, and a program can still collect its faults."""


@contextlib.contextmanager
def without_traceback(display: Callable[[str], str] = str) -> Iterator[None]:
    try:
        yield
    except errors.Refusal as refusal:
        shown = (errors.Fault(*map(display, (fault.where, fault.what, fault.remedy))) for fault in refusal.faults)
        raise RunRefusal(*shown) from None


@contextlib.contextmanager
def as_the_whole_program() -> Iterator[None]:
    """Keep Pulumi from following a `RunError` with "an unhandled error occurred", as if the program had crashed."""
    try:
        with without_traceback():
            yield
    except pulumi.RunError:
        # Not at once: the outputs have yet to be stored, and the message to be logged.
        atexit.register(os._exit, _EXPLAINED)
        raise
