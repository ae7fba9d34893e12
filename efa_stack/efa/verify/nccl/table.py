"""The table that all_reduce_perf prints (NVIDIA/nccl-tests 2.18, src/util.cu)."""

import re

from efa_stack.core import frozen

# A figure that is too wide for its column gets an exponent.
_NUMBER = r"\d{1,20}(?:\.\d{1,20})?(?:e[+-]\d\d)?"
# Time, algbw, busbw and #wrong.
_HALF = rf" +{_NUMBER} +{_NUMBER} +({_NUMBER}) +({_NUMBER}|N/A)"
# Size, count, type, redop and root; then out of place, and in place.
_ROW = re.compile(rf"^ *(\d{{1,20}}) +\d+ +\w+ +\w+ +-?\d+{_HALF}{_HALF} *$", re.MULTILINE | re.ASCII)
_FOOTER = re.compile(r"^# Out of bounds values : \d+ (OK|FAILED)", re.MULTILINE)


@frozen.dataclass
class SizeRow:
    size: int
    """In bytes."""
    bus_bandwidth: float
    """Out of place, in GB/s."""
    wrong: float | None
    """The elements that came out wrong, or None if none was checked."""


@frozen.dataclass
class Table:
    rows: tuple[SizeRow, ...] = ()
    footer: str = ""
    """OK or FAILED, once every size has run."""

    @classmethod
    def parse(cls, log: str) -> "Table":
        rows = tuple(
            SizeRow(int(size), float(bandwidth), None if "N/A" in (wrong, more) else float(wrong) + float(more))
            for size, bandwidth, wrong, _, more in _ROW.findall(log)
        )
        footer = _FOOTER.search(log)
        return cls(rows, footer[1] if footer else "")

    @property
    def largest(self) -> SizeRow | None:
        """The footer's average includes the small sizes, which measure latency."""
        return max(self.rows, key=lambda row: row.size, default=None)

    @property
    def is_checked(self) -> bool:
        return bool(self.rows and self.footer) and all(row.wrong is not None for row in self.rows)
