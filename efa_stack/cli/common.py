"""What the commands share: how they find their cluster, and how they fail."""

import dataclasses
import functools
from collections.abc import Callable, Sequence
from typing import Annotated, ParamSpec

import typer

from efa_stack.cli import stacks
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, objects, rights, text

EXIT_NOT_READY = 1
EXIT_REFUSED = 2
EXIT_NO_DEVICES = 3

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
            typer.echo(text.printable(f"error: {refusal}"), err=True)
            raise typer.Exit(EXIT_REFUSED) from None

    return run


def connect(stack: str | None, context: str | None, kubeconfig: str | None) -> Reader:
    if context and stack:
        raise errors.Refusal(errors.Fault("--context", "cannot be given with --stack", "Give one of the two."))
    if context:
        return Reader.connect(context, kubeconfig)
    return connect_as(stacks.PulumiStack(stack), kubeconfig)


def connect_as(source: stacks.PulumiStack, kubeconfig: str | None = None) -> Reader:
    """Reach the cluster the way that the stack's runs do."""
    reader = Reader.connect(*source.access(kubeconfig))
    _confirm_cluster(reader, source.cluster_ids())
    return reader


def require_role(reader: Reader, needed: Sequence[rights.Right], role: str) -> None:
    """Refuse unless the user has these rights, and name the shipped role that gives them."""
    if denied := rights.missing(reader.context, reader.denied(needed)):
        remedy = f"Bind the ClusterRole efa-stack-{role} to this user. `efa-stack roles {role}` prints it."
        raise errors.Refusal(dataclasses.replace(denied[0], remedy=remedy))


def _confirm_cluster(reader: Reader, expected: set[str]) -> None:
    """A context can be repointed, and another cluster may well be ready."""
    if not expected:
        return
    live = objects.dig(reader.get(objects.NAMESPACES, "kube-system"), "metadata", "uid", default="unknown")
    if live not in expected:
        what = f"leads to another cluster: its id is {live}, and the stack's clusterId is {text.some(expected)}"
        remedy = (
            "Point the context back, or give --context to use this cluster. "
            "To move the stack, see `efa-stack manual state`."
        )
        raise errors.Refusal(errors.Fault(f"context {reader.context}", what, remedy))
