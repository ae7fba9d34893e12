"""Frozen dataclasses that are quick to define."""

import dataclasses
import typing
from typing import TypeVar

T = TypeVar("T")


@typing.dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def dataclass(cls: type[T]) -> type[T]:
    """Like `dataclass(frozen=True)`, but it is mypy that refuses a write to a field.

    A run defines some 160 of these. The check at run time and a docstring made from the signature would nearly
    double the time that this takes, and add a tenth of a second to a run (CPython 3.11, `dataclasses._process_class`).
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    return dataclasses.dataclass(cls, unsafe_hash=True)
