"""The command line of a program of the monitoring stack, as its workload shows it."""

from collections.abc import Iterable, Mapping, Sequence

from efa_stack.core import frozen, placement
from efa_stack.core.objects import Json, dig


@frozen.dataclass
class Flags:
    by_name: Mapping[str, Sequence[str]]
    """Every value that each was given, by its name without dashes."""

    @classmethod
    def of(cls, workload: Json, program: str) -> "Flags":
        containers = placement.pod_spec(workload)["containers"]
        own = next((container for container in containers if program in container["name"]), containers[0])
        words = [*dig(own, "command", default=[]), *dig(own, "args", default=[])]
        by_flag: dict[str, list[str]] = {}
        for word, following in zip(words, [*words[1:], ""], strict=False):
            flag, has_value, value = word.partition("=")
            if flag.startswith("-"):
                by_flag.setdefault(flag.lstrip("-"), []).append(value if has_value else following)
        return cls(by_flag)

    @property
    def are_hidden(self) -> bool:
        """A file overrides the flags, a shell hides them, and the kubelet fills in `$(VARIABLE)`."""
        values = [value for values in self.by_name.values() for value in values]
        return "config" in self.by_name or "c" in self.by_name or any("$(" in value for value in values)

    def last(self, flag: str) -> str:
        return self.by_name.get(flag, [""])[-1]

    def listed(self, flag: str) -> list[str]:
        return split(self.by_name.get(flag, ()))

    def is_on(self, flag: str) -> bool:
        """The words are those of Go's strconv.ParseBool."""
        return flag in self.by_name and self.last(flag).lower() not in ("false", "f", "0")


def split(values: Iterable[str]) -> list[str]:
    return [entry.strip() for value in values for entry in value.split(",") if entry.strip()]
