"""A kubeconfig that is given as text. It holds credentials, so no message repeats any of it."""

import dataclasses
import shlex

import yaml

from efa_stack.core import errors, frozen
from efa_stack.core.objects import Json

MAX_KIB = 1024
_BOM = "\ufeff"


@frozen.dataclass
class Text:
    text: str = dataclasses.field(repr=False)
    document: Json = dataclasses.field(repr=False)
    printed_by: str
    """A command that prints it, for the commands that our messages suggest."""

    def context(self, where: str) -> str:
        """Return the context that the text itself chooses. Unlike a file's, no other program can switch it."""
        contexts = self.document["contexts"]
        only = contexts[0].get("name") if len(contexts) == 1 and isinstance(contexts[0], dict) else None
        if name := self.document.get("current-context") or only:
            return str(name)
        raise errors.Refusal(errors.Fault(where, "has several contexts and no current-context", "Give the context."))


Kubeconfig = str | Text | None
"""A file's path, the text itself, or kubectl's default."""


def is_text(value: str) -> bool:
    return "\n" in value.strip() or value.lstrip(f"{_BOM} \t\r\n").startswith("{")


def parse(text: str, where: str, printed_by: str) -> Text:
    remedy = "Give one file's path, or the text as `kubectl config view --raw --flatten --minify` prints it."
    if len(text) > MAX_KIB * 1024:
        raise errors.Refusal(errors.Fault(where, f"is larger than {MAX_KIB} KiB", remedy))
    text = text.removeprefix(_BOM)
    try:
        # JSON may be indented with tabs, which PyYAML refuses.
        document = yaml.safe_load(text.replace("\t", " ") if text.lstrip().startswith("{") else text)
    except (yaml.YAMLError, ValueError, RecursionError):
        document = None
    if not (isinstance(document, dict) and isinstance(document.get("contexts"), list) and document["contexts"]):
        what = "is not the path of a file, nor a kubeconfig with a context in YAML or JSON"
        raise errors.Refusal(errors.Fault(where, what, remedy))
    return Text(text, document, printed_by)


def from_config(stack: str | None) -> str:
    return _pulumi(["config", "get", "kubernetes:kubeconfig"], stack)


def from_output(cluster: str, stack: str | None) -> str:
    return _pulumi(["stack", "output", "--show-secrets", f"{cluster}Kubeconfig"], stack)


def _pulumi(words: list[str], stack: str | None) -> str:
    return shlex.join(["pulumi", *words, *(["--stack", stack] if stack else [])])


def as_argument(kubeconfig: str | Text) -> str:
    """Return the shell's word for a file that holds it."""
    return f"<({kubeconfig.printed_by})" if isinstance(kubeconfig, Text) else shlex.quote(kubeconfig)
