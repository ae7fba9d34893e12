"""The commands in a message, made safe to paste. A reader's current context or stack may be another one."""

import re
import shlex

from pydantic.alias_generators import to_snake

from efa_stack.core import frozen, kubeconfigs

_QUOTED = re.compile(r"`((?:kubectl|oc) (?!config )|pulumi (?:config set|state delete|destroy))([^`]*)`")
_SETTING = re.compile(
    r"(?:(?P<verb>[Rr]un|with) )?`pulumi config set (?:--path )?efa-stack:(?P<key>\S+) (?P<value>[^`]+)`"
)
_VERBS = {"Run": "Set", "with": "by setting"}


@frozen.dataclass
class Destination:
    context: str
    kubeconfig: kubeconfigs.Kubeconfig = None
    stack: str | None = None
    reads_config: bool = True
    """False for a program of the user's, on which `pulumi config set` need have no effect."""

    def complete(self, message: str) -> str:
        """Add the flags that aim each command in backticks at this cluster or stack."""
        if not self.reads_config:
            message = _SETTING.sub(_in_a_program, message)
        return _QUOTED.sub(self._completed, message)

    def complete_with_ours(self, message: str) -> str:
        """Like `complete`, and for `efa-stack` too, which takes the same flags for a cluster as kubectl."""
        flags = "".join(f" {flag} {value}" for flag, value in self._cluster_flags().items() if value)
        return re.sub(r"(`efa-stack [^`]*)`", lambda command: f"{command[1]}{flags}`", self.complete(message))

    def _cluster_flags(self) -> dict[str, str | None]:
        file = kubeconfigs.as_argument(self.kubeconfig) if self.kubeconfig else None
        return {"--context": self.context and shlex.quote(self.context), "--kubeconfig": file}

    def _completed(self, match: re.Match[str]) -> str:
        if match[1].startswith("pulumi"):
            wanted = {"--stack": self.stack and shlex.quote(self.stack)}
        else:
            wanted = self._cluster_flags()
        # Flags go before a pipe, and before the arguments of a command that runs in a pod.
        own, *rest = re.split(r"( \| | -- )", match[2], maxsplit=1)
        flags = [f" {flag} {value}" for flag, value in wanted.items() if value and flag not in own]
        return "".join(["`", match[1], own, *flags, *rest, "`"])


def _in_a_program(match: re.Match[str]) -> str:
    component, _, setting = match["key"].partition(".")
    name = f"{component.capitalize()}Settings' {setting}" if setting else f"the Cluster's {to_snake(component)}"
    return f"{_VERBS.get(match['verb'], 'set')} {name} to {match['value']} in the program"
