"""Kubernetes' quantities, such as 2Gi, 1k and 1e3."""

import decimal
import re

_SUFFIX = re.compile(r"(.*\d)([mkMGTPE]?)(i?)", re.IGNORECASE)


def whole(quantity: str) -> int:
    """Return one that the API server has accepted, less any fraction."""
    if quantity.isdecimal():
        return int(quantity)
    match = _SUFFIX.fullmatch(quantity)
    assert match, quantity
    number, prefix, is_binary = match.groups()
    power = -1 if prefix == "m" else " KMGTPE".index(prefix.upper() or " ")
    return int(decimal.Decimal(number) * decimal.Decimal(1024 if is_binary else 1000) ** power)
