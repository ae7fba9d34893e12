"""How a `Cluster` reaches its cluster: a context and a kubeconfig, from whatever form they were given in."""

import getpass
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pulumi

from efa_stack.core import errors, frozen, kubeconfigs
from efa_stack.core.objects import Json
from efa_stack.engine import inputs

_WHERE = "kubernetes:kubeconfig"


@frozen.dataclass
class Access:
    context: str
    kubeconfig: kubeconfigs.Kubeconfig
    sources: pulumi.Output[Any] | None = None
    """The Outputs that the two came from. What depends on these is deleted before the resources behind them."""
    is_known: bool = True
    secrets: frozenset[str] = frozenset()

    @property
    def is_text(self) -> bool:
        return isinstance(self.kubeconfig, kubeconfigs.Text)

    @property
    def route(self) -> str:
        return f"{self.context} in {self.kubeconfig}" if isinstance(self.kubeconfig, str) else self.context

    def for_the_provider(self) -> Json:
        if isinstance(self.kubeconfig, kubeconfigs.Text):
            value: pulumi.Input[str] = pulumi.Output.secret(self.kubeconfig.text)
        else:
            value = _as_our_reads_expand(self.kubeconfig or "")
        arguments = {"context": self.context, "kubeconfig": value}
        if self.sources is None:
            return arguments
        if not self.is_known:
            return dict.fromkeys(arguments, self.sources.apply(str))
        # Whether a source is secret says nothing of the context's name, which the commands read from the state.
        public = pulumi.Output.unsecret(self.sources)
        return arguments | {"kubeconfig": public.apply(lambda _: value)}


def settle(context: Any, kubeconfig: Any, printed_by: str) -> Access:
    name, source = inputs.resolve(context, "kubernetes:context"), inputs.resolve(kubeconfig, _WHERE)
    is_plain = all(isinstance(value, str | os.PathLike | None) for value in (context, kubeconfig))
    sources = None if is_plain else pulumi.Output.all(context, kubeconfig)
    if not (name.is_known and source.is_known):
        return Access("", None, sources, is_known=False)
    file = _path_or_text(source.value, printed_by)
    secrets = {name.value} if name.is_secret else set()
    if isinstance(file, kubeconfigs.Text):
        return Access(name.value or file.context(_WHERE), file, sources, secrets=frozenset(secrets))
    if kubeconfig is not None and not is_plain and file is None:
        raise errors.Refusal(errors.Fault(_WHERE, "is an Output with no value", "Check the name of that output."))
    if not name.value:
        what = "is required unless the kubeconfig is given as text, so that a run never depends on the current context"
        raise errors.Refusal(errors.Fault("kubernetes:context", what))
    return Access(
        name.value, file, sources, secrets=frozenset(secrets | ({file} if file and source.is_secret else set()))
    )


def _path_or_text(value: object, printed_by: str) -> kubeconfigs.Kubeconfig:
    if value is None:
        return None
    # pulumi-eks gives `kubeconfig` as a map, and `kubeconfigJson` as text.
    written = json.dumps(value) if isinstance(value, Mapping) else str(value)
    if os.path.isfile(os.path.expanduser(written)):  # noqa: PTH111, PTH113 (a text is too long for Path)
        return written
    # The provider would take anything else for a file's contents, and keep it in the state in clear
    # (pulumi-kubernetes 4.25, pkg/provider/util.go, parseKubeconfigString, which also expands `~`).
    if not kubeconfigs.is_text(written):
        remedy = (
            "Give one file's path, or a kubeconfig's text with its line breaks and not in base64. "
            "For several files, leave this unset and list them in $KUBECONFIG."
        )
        raise errors.Refusal(errors.Fault(_WHERE, "is not the path of a file", remedy))
    return kubeconfigs.parse(written, _WHERE, printed_by)


def _as_our_reads_expand(path: str) -> str:
    """The provider takes `~` for the account's home, and our reads for $HOME. Both must open the same file.

    Where the two agree the path stays as it is, so that the state also serves on someone else's machine.
    """
    if path.startswith("~") and os.path.expanduser(f"~{getpass.getuser()}") != str(Path.home()):  # noqa: PTH111
        return str(Path(path).expanduser())
    return path
