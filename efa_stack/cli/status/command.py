"""`efa-stack status`: the diagnosis of each component on a cluster, as it is now."""

from typing import Annotated

import typer

from efa_stack.cli import common, overview
from efa_stack.cli.overview import Overview
from efa_stack.cli.status import logs, printing, watching
from efa_stack.cli.status import node as status_node
from efa_stack.cluster.reader import Reader


def status(
    stack: common.Stack = None,
    context: common.Context = None,
    kubeconfig: common.Kubeconfig = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every node.")] = False,
    watch: Annotated[
        bool, typer.Option("--watch", "-w", help="Print each change until nothing is pending, or waiting cannot help.")
    ] = False,
    timeout: Annotated[
        int | None, typer.Option(min=0, metavar="SECONDS", help="Watch for no longer than this. Implies --watch.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Count a NotReady node or missing interfaces as a failure.")
    ] = False,
    node: Annotated[
        str | None, typer.Option(metavar="NAME", help="Show this node's whole chain, and exit by its verdict.")
    ] = None,
) -> None:
    """Say for each node whether it works, and if not, why.

    Exits 0 when ready, 1 when not, 2 when the cluster cannot be read, and 3 when a component has no devices.
    With --node, 3 says that no component serves the node.
    """
    reader = common.connect(stack, context, kubeconfig)
    watch = watch or timeout is not None
    quoter = logs.Quoter(reader)

    def look(through: Reader) -> Overview:
        if node is None:
            return overview.read(through, strict=strict)
        return status_node.read(through, node, strict=strict)

    def show(latest: Overview) -> None:
        quotes = quoter.quotes(latest)
        if as_json:
            printing.print_json(latest, quotes, one_line=watch)
        else:
            printing.print_text(latest, quotes)

    latest = look(reader)
    show(latest)
    if watch:
        latest = watching.follow(latest, reader, look, show, seconds=timeout)
    raise typer.Exit(latest.exit_code)
