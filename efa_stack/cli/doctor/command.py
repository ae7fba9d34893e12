"""`efa-stack doctor`: what any cluster has of EFA, and what it lacks."""

import shutil
from typing import Annotated

import typer

from efa_stack.cli import common
from efa_stack.cli.doctor import checkup as doctor_checkup
from efa_stack.cli.doctor import printing
from efa_stack.cluster import current_context
from efa_stack.core import errors


def doctor(
    context: Annotated[str | None, typer.Option(help="The kubeconfig context. Default: the current one.")] = None,
    kubeconfig: Annotated[str | None, typer.Option(help="Default: $KUBECONFIG or ~/.kube/config.")] = None,
    stack: Annotated[str | None, typer.Option("--stack", "-s", help="Use this Pulumi stack's cluster.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every node.")] = False,
) -> None:
    """Say whether EFA works on any cluster, what is wrong, and what efa-stack would need there. It only reads.

    Exits 0 when EFA works, 1 when not, 2 when it cannot tell, and 3 when no node has EFA.
    """
    try:
        if stack is None:
            context = context or current_context.of(kubeconfig)
        checkup = doctor_checkup.read(common.connect(stack, context, kubeconfig), stack)
    except errors.Refusal as refusal:
        if as_json:
            typer.echo(printing.refusal_as_json(refusal))
        raise
    columns = shutil.get_terminal_size(fallback=(0, 0)).columns
    typer.echo(printing.as_json(checkup) if as_json else printing.as_text(checkup, columns))
    raise typer.Exit(checkup.verdict.exit_code)
