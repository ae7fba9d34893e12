"""The commands in a page's `console` blocks, each with the output that the page shows."""

import dataclasses
import re

_CUT = "..."
_STEP = re.compile(r"^\$ ([^\n]*<<EOF\n.*?^EOF|[^\n]*)\n(.*?)(?=^\$ |\Z)", re.MULTILINE | re.DOTALL)


@dataclasses.dataclass(frozen=True)
class Step:
    command: str
    shown: str

    def shows(self, output):
        """Tell whether this is the output, word for word but for the cuts. Lines may break and align differently."""
        pattern = ".*".join(re.escape(" ".join(part.split())) for part in self.shown.split(_CUT))
        return bool(re.fullmatch(pattern, " ".join(output.split())))


def steps(page):
    blocks = re.findall(r"^```console\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    return [Step(*found) for block in blocks for found in _STEP.findall(block)]
