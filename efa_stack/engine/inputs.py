"""Waiting for a `Cluster`'s arguments that are Outputs. The checks need their values, and come before any write."""

import dataclasses
from typing import Any

import pulumi
from pulumi.runtime import sync_await

from efa_stack.core import errors, frozen


@frozen.dataclass
class Awaited:
    value: Any = dataclasses.field(repr=False)
    is_known: bool = True
    is_secret: bool = False


def resolve(argument: Any, where: str) -> Awaited:
    """Block until the resources behind a value are made. Only in a preview can it be unknown."""
    if argument is None or isinstance(argument, str):
        return Awaited(argument)
    output = pulumi.Output.from_input(argument)

    async def settled() -> Awaited:
        return Awaited(await output.future(), await output.is_known(), await output.is_secret())

    resolved: Awaited = sync_await._sync_await(settled())
    if not (resolved.is_known or pulumi.runtime.is_dry_run()):
        what = "is unknown in this update, so nothing can be checked"
        remedy = "Mend the resource that it comes from, or run without `--target` and `--exclude`."
        raise errors.Refusal(errors.Fault(where, what, remedy))
    return resolved
