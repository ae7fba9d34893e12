"""Putting off Ctrl-C, SIGTERM and SIGHUP, so that they cut short no request and no clean-up."""

import contextlib
import signal
from collections.abc import Iterator, Sequence


@contextlib.contextmanager
def deferred() -> Iterator[Sequence[int]]:
    """Yield the signals that have come, in a list that grows. Under `nohup`, SIGHUP stays ignored."""
    received: list[int] = []
    numbers = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM")]
    if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
        numbers.append(signal.SIGHUP)
    before = {number: signal.signal(number, lambda got, _: received.append(got)) for number in numbers}
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def exit_code(received: Sequence[int]) -> int:
    return 128 + received[0]
