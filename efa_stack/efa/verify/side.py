"""One pod of a traffic test, as its status shows it."""

import re

from efa_stack.core import frozen, text
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod

CONNECTED = "control connection made"
"""The line that pingpong.sh adds once the TCP connection stands."""


@frozen.dataclass
class Side:
    node: str
    age: float = 0
    """Seconds since we created it."""
    phase: str = "Pending"
    reason: str = ""
    message: str = ""
    code: int | None = None
    address: str = ""
    removed: bool = False

    @classmethod
    def parse(cls, node: str, raw: Json | None, age: float) -> "Side":
        if raw is None or "deletionTimestamp" in raw["metadata"]:
            conditions = dig(raw, "status", "conditions", default=[])
            why = [condition.get("message", "") for condition in conditions if condition["type"] == "DisruptionTarget"]
            return cls(node, age, message="".join(why), removed=True)
        pod, status = Pod.parse(raw), raw["status"]
        ended = dig(next(iter(status.get("containerStatuses", [])), None), "state", "terminated", default={})
        message = "\n".join(filter(None, [status.get("message"), ended.get("message") or pod.message]))
        reason = status.get("reason") or pod.reason
        return cls(node, age, pod.phase, reason, message, ended.get("exitCode"), status.get("podIP", ""))

    @property
    def ended(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    @property
    def stopped(self) -> bool:
        """Whether the node ended it, as with OOMKilled or Evicted. A program's own failure has the reason Error."""
        return self.phase == "Failed" and self.reason not in ("", "Error")

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.message, re.MULTILINE))

    @property
    def words(self) -> str:
        ending = f"exit code {self.code}" if self.code is not None and self.reason in ("", "Error") else self.reason
        lines = [line for line in self.message.splitlines() if line and line != CONNECTED]
        return text.clip(": ".join(filter(None, [ending, "; ".join(lines)])))
