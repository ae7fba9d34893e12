"""Refusals as Pulumi shows them."""

import atexit
import contextlib
import os
import sys
from collections.abc import Callable, Iterator

import pulumi

from efa_stack.core import errors

# pulumi-language-python-exec: the program has told the user what is wrong, and the CLI is to add nothing.
_EXPLAINED = 32
_UNFINISHED = "efa-stack: the program ended before its deletes were checked, so this run deletes nothing."


class RunRefusal(errors.Refusal, pulumi.RunError):
    """Pulumi prints a `RunError` with no traceback, and a program can still collect its faults."""


@contextlib.contextmanager
def without_traceback(display: Callable[[str], str] = str, place: str = "") -> Iterator[None]:
    try:
        yield
    except errors.Refusal as refusal:
        shown = (
            errors.Fault(*map(display, (_placed(place, fault.where), fault.what, fault.remedy)))
            for fault in refusal.faults
        )
        raise RunRefusal(*shown) from None


def _placed(place: str, where: str) -> str:
    return where if place == f"{where}, " else place + where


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


def unless_finished(has_unchecked_deletes: Callable[[], bool]) -> None:
    """Fail a program that ends before its deletes are checked. After a `sys.exit(0)`, Pulumi would make them."""

    def stop() -> None:
        if has_unchecked_deletes():
            print(_UNFINISHED, file=sys.stderr, flush=True)
            os._exit(_EXPLAINED)

    # An inline program of the Automation API shares its process, and there any exception fails the run.
    if any("pulumi-language-python-exec" in argument for argument in sys.orig_argv):
        atexit.register(stop)
