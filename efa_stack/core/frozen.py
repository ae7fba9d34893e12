"""Frozen dataclasses that are quick to define."""

import dataclasses
import operator
import typing
from typing import Any, TypeVar

T = TypeVar("T")


@typing.dataclass_transform(frozen_default=True, field_specifiers=(dataclasses.field,))
def dataclass(cls: type[T]) -> type[T]:
    """Like `dataclass(frozen=True)`, but it is mypy that refuses a write to a field.

    A run defines some 160 of these, and the library compiles each method that it adds from source (CPython 3.11,
    `dataclasses._process_class`). So it is left only `__init__`.
    """
    cls.__doc__ = cls.__doc__ or cls.__name__
    made: Any = dataclasses.dataclass(cls, repr=False, eq=False)
    compared = operator.attrgetter("__class__", *(field.name for field in dataclasses.fields(made) if field.compare))
    made.__eq__ = lambda one, other: compared(one) == compared(other) if type(one) is type(other) else NotImplemented
    made.__hash__ = lambda one: hash(compared(one))
    made.__repr__ = _shown
    return cls


def _shown(value: Any) -> str:
    fields = (f"{field.name}={getattr(value, field.name)!r}" for field in dataclasses.fields(value) if field.repr)
    return f"{type(value).__qualname__}({', '.join(fields)})"
