"""The `efa-stack` command."""

import typer

from efa_stack.cli import common, migrate, status, verify

app = typer.Typer(
    help="Look at, test and migrate the clusters that efa-stack manages.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command("status")(common.reporting_refusals(status.status))
app.command("verify")(common.reporting_refusals(verify.verify))
app.command("import")(common.reporting_refusals(migrate.migrate))


@app.callback()
def _commands() -> None:
    pass
