"""`efa-stack roles`."""

from typing import Annotated

import typer
import yaml

from efa_stack.cli import shipped
from efa_stack.core import errors
from efa_stack.core.objects import Json


def roles(
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[NAME]...", help="A set such as efa, or one ClusterRole. Default: list them."),
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Print every role.")] = False,
) -> None:
    """Print ClusterRoles for `kubectl apply -f -`. It needs no cluster, and binds nothing.

    Exits 0 when printed, and 2, printing none, for an unknown name.
    """
    sets: dict[str, list[Json]] = {name: list(yaml.safe_load_all(text)) for name, text in shipped.roles().items()}
    if not (names or every):
        typer.echo(_contents(sets))
        return
    known = sets | {_name(role): [role] for members in sets.values() for role in members}
    errors.refuse(shipped.unknown(name, "role", known, "roles") for name in names or () if name not in known)
    chosen = {_name(role): role for name in (sets if every else names or ()) for role in known[name]}
    typer.echo(yaml.safe_dump_all(chosen.values(), explicit_start=True, default_flow_style=None, width=120), nl=False)


def _contents(sets: dict[str, list[Json]]) -> str:
    width = max(map(len, sets))
    lines = [f"{name:{width}}  {', '.join(map(_name, members))}" for name, members in sets.items()]
    usage = "`efa-stack roles NAME | kubectl apply -f -` makes them. `efa-stack manual rights` says who needs which."
    return "\n".join([*lines, "", usage])


def _name(role: Json) -> str:
    return str(role["metadata"]["name"])
