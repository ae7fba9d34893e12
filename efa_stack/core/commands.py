"""The commands in a message, made safe to paste. A reader's current context or stack may be another one."""

import dataclasses
import re
import shlex

_QUOTED = re.compile(r"`((?:kubectl|oc) (?!config )|pulumi (?:config set|state delete) )([^`]*)`")


@dataclasses.dataclass(frozen=True)
class Destination:
    context: str
    kubeconfig: str | None = None
    stack: str | None = None

    def complete(self, message: str) -> str:
        """Add the flags that aim each command in backticks at this cluster or stack."""
        return _QUOTED.sub(self._completed, message)

    def _completed(self, match: re.Match[str]) -> str:
        if match[1].startswith("pulumi"):
            wanted = {"--stack": self.stack}
        else:
            wanted = {"--context": self.context, "--kubeconfig": self.kubeconfig}
        # Flags go before a pipe, and before the arguments of a command that runs in a pod.
        own, *rest = re.split(r"( \| | -- )", match[2], maxsplit=1)
        flags = [f" {flag} {shlex.quote(value)}" for flag, value in wanted.items() if value and flag not in own]
        return "".join(["`", match[1], own, *flags, *rest, "`"])
