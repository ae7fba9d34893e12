"""What the commands share: how they find their cluster, and how they fail."""

import functools
import json
import subprocess
from collections.abc import Callable
from typing import Annotated, ParamSpec

import typer

from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, text

EXIT_NOT_READY = 1
EXIT_REFUSED = 2
EXIT_NO_DEVICES = 3
_PULUMI_SECONDS = 60

Stack = Annotated[
    str | None, typer.Option("--stack", "-s", help="Use this stack's cluster. Default: the selected stack's.")
]
Context = Annotated[str | None, typer.Option(help="Use this kubeconfig context, with no need for Pulumi.")]
Kubeconfig = Annotated[str | None, typer.Option(help="Default: the stack's, $KUBECONFIG or ~/.kube/config.")]

P = ParamSpec("P")


def reporting_refusals(command: Callable[P, None]) -> Callable[P, None]:
    @functools.wraps(command)
    def run(*args: P.args, **kwargs: P.kwargs) -> None:
        try:
            command(*args, **kwargs)
        except errors.Refusal as refusal:
            typer.echo(f"error: {refusal}", err=True)
            raise typer.Exit(EXIT_REFUSED) from None

    return run


def connect(stack: str | None, context: str | None, kubeconfig: str | None) -> Reader:
    if context and stack:
        raise errors.Refusal(errors.Fault("--context", "cannot be given with --stack", "Give one of the two."))
    if context:
        return Reader.connect(context, kubeconfig)
    values = _stack_config(stack)
    if not values.get("kubernetes:context"):
        raise errors.Refusal(
            errors.Fault("kubernetes:context", "is not set in the stack", "Set it, or give --context.")
        )
    return Reader.connect(values["kubernetes:context"], kubeconfig or values.get("kubernetes:kubeconfig"))


def _stack_config(stack: str | None) -> dict[str, str]:
    command = ["pulumi", "config", "--json", "--non-interactive", *(["--stack", stack] if stack else [])]
    try:
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=_PULUMI_SECONDS)
    except (OSError, subprocess.SubprocessError) as error:
        reason = text.clip(getattr(error, "stderr", None) or str(error))
        remedy = "Run this in the Pulumi project's folder with --stack, or anywhere with --context."
        raise errors.Refusal(errors.Fault("pulumi config", reason, remedy)) from None
    return {key: entry.get("value", "") for key, entry in json.loads(done.stdout).items()}
