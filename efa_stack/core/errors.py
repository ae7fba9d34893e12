"""Expected failures. Each says where it is, what is wrong and what to do next, and shows no traceback."""

import contextlib
from collections.abc import Iterable, Iterator

from efa_stack.core import frozen


@frozen.dataclass
class Fault:
    where: str
    """A config key, a node or an object."""
    what: str
    remedy: str = ""

    def __str__(self) -> str:
        return f"{self.where}: {self.what}" + (f"\n    {self.remedy}" if self.remedy else "")


class Refusal(Exception):
    """One or more faults that stop a run."""

    def __init__(self, *faults: Fault) -> None:
        self.faults = tuple(dict.fromkeys(faults))
        super().__init__("\n".join(map(str, self.faults)))


def refuse(faults: Iterable[Fault]) -> None:
    """Raise the faults together, if there are any."""
    if listed := tuple(faults):
        raise Refusal(*listed)


@contextlib.contextmanager
def collect(faults: list[Fault]) -> Iterator[None]:
    """Add a refusal's faults to `faults`, so that independent checks can all be heard."""
    try:
        yield
    except Refusal as refusal:
        faults.extend(refusal.faults)
