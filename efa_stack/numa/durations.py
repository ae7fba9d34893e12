"""Durations as Go writes them."""

import decimal
import re

_SECOND = 10**9
_NANOSECONDS = {"h": 3600 * _SECOND, "m": 60 * _SECOND, "s": _SECOND, "ms": 10**6, "us": 10**3, "µs": 10**3, "ns": 1}
_TERM = r"([0-9]+(?:\.[0-9]*)?|\.[0-9]+)(ns|us|µs|ms|h|m|s)"
_LONGEST = 2**63 - 1


def positive(value: object) -> str:
    """Return the duration in Go's own form, so that `90s` and `1m30s` give the same pods."""
    written = str(value).strip()
    if written != "0" and not re.fullmatch(rf"[-+]?(?:{_TERM}){{1,6}}", written):
        raise ValueError("must be a duration such as 10s or 1m30s")
    total = sum(int(decimal.Decimal(number) * _NANOSECONDS[unit]) for number, unit in re.findall(_TERM, written))
    if written.startswith("-") or not total:
        raise ValueError("must be more than 0: the exporter gets no events, so only polling keeps its data current")
    if total > _LONGEST:
        raise ValueError("is too long for a duration")
    if total < _SECOND:
        return _in(total, next(unit for unit in ("ms", "µs", "ns") if total >= _NANOSECONDS[unit]))
    minutes, rest = divmod(total, _NANOSECONDS["m"])
    hours = minutes // 60
    if hours:
        return f"{hours}h{minutes % 60}m{_in(rest, 's')}"
    return f"{minutes}m{_in(rest, 's')}" if minutes else _in(rest, "s")


def _in(nanoseconds: int, unit: str) -> str:
    return f"{decimal.Decimal(nanoseconds) / _NANOSECONDS[unit]:f}{unit}"
