"""A measured value, and how it is printed."""

import dataclasses


@dataclasses.dataclass(frozen=True)
class Figure:
    what: str
    value: float
    limit: float | None = None

    @property
    def is_over(self) -> bool:
        return self.limit is not None and self.value > self.limit

    def __str__(self) -> str:
        verdict = "" if self.limit is None else f"{'OVER' if self.is_over else 'within'} {self.limit}"
        return f"  {self.what:<56}{self.value:10.2f}  {verdict}".rstrip()
