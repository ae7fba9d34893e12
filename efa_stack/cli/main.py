"""The `efa-stack` command."""

import importlib.metadata
from typing import Annotated

import typer

from efa_stack.cli import common, manual, roles
from efa_stack.cli.bundle import command as bundle
from efa_stack.cli.doctor import command as doctor
from efa_stack.cli.explain import command as explain
from efa_stack.cli.migrate import command as migrate
from efa_stack.cli.rollout import command as rollout
from efa_stack.cli.status import command as status
from efa_stack.cli.verify import command as verify

app = typer.Typer(
    help="Look at, test, upgrade and migrate the clusters that efa-stack manages.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("doctor")(common.reporting_refusals(doctor.doctor))
app.command("status")(common.reporting_refusals(status.status))
app.command("explain")(common.reporting_refusals(explain.explain))
app.command("verify")(common.reporting_refusals(verify.verify))
app.command("rollout")(common.reporting_refusals(rollout.rollout))
app.command("bundle")(common.reporting_refusals(bundle.bundle))
app.command("import")(common.reporting_refusals(migrate.migrate))
app.command("manual")(common.reporting_refusals(manual.manual))
app.command("roles")(common.reporting_refusals(roles.roles))


def _print_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"efa-stack {importlib.metadata.version('efa-stack')}")
        raise typer.Exit


@app.callback()
def _commands(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version and exit.")
    ] = False,
) -> None:
    pass
