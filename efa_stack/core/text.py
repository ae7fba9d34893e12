"""Wording that stays short however large the cluster is."""

from collections.abc import Collection, Iterable

SAMPLE_SIZE = 5


def some(names: Iterable[str], most: int = SAMPLE_SIZE) -> str:
    """Return "a, b and 7 more"."""
    ordered = sorted(set(names))
    shown = ", ".join(ordered[:most])
    return shown if len(ordered) <= most else f"{shown} and {len(ordered) - most} more"


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def nodes(names: Collection[str]) -> str:
    """Return "2 nodes (a, b)"."""
    return f"{count(len(names), 'node')} ({some(names)})"


def clip(message: str, most: int = 300) -> str:
    """Return someone else's message as one bounded line. Its end is kept, as that is where the cause tends to be."""
    line = " ".join(message.split())
    return printable(line if len(line) <= most else f"{line[: most // 2]} ... {line[-most // 2 :]}")


def printable(message: str) -> str:
    """Return text that a terminal shows and does not obey: every control character but the newline is spelt out."""
    if not message.isprintable():
        message = "".join(char if char.isprintable() or char == "\n" else ascii(char)[1:-1] for char in message)
    # Pulumi turns this into an escape sequence (pulumi/pulumi, sdk/go/common/diag/colors/colors.go).
    return message.replace("<{%", "<{ %")
