"""What `efa-stack rollout` prints. Its own lines go to standard output, and Pulumi's and the errors to the other."""

import contextlib
import time
from collections.abc import Collection

import typer

from efa_stack.cli.rollout.agenda import Agenda
from efa_stack.core import text
from efa_stack.core.rollout.fleet import Cordon, Fleet


class Progress:
    """Prints a line when it differs from the last."""

    def __init__(self) -> None:
        self._lines: dict[str, str] = {}
        self._warning = ""

    def show(self, agenda: Agenda) -> None:
        self._warning = ""
        for key, fleet in agenda.fleets.items():
            if (line := _standing(fleet)) != self._lines.get(key):
                self._lines[key] = line
                say(f"{key}: {line}")

    def warn(self, warning: str) -> None:
        if warning != self._warning:
            self._warning = warning
            _print(f"warning: {warning}", err=True)


def say(line: str) -> None:
    _print(f"{time.strftime('%H:%M:%S')} {line}")


def relay(line: str) -> None:
    _print(f"    {line}", err=True)


def finished(agenda: Agenda, untested: Collection[str]) -> None:
    say(f"The rollout of {', '.join(agenda.fleets)} is complete.")
    if untested:
        _print(f"warning: traffic was not tested on {text.nodes(untested)}. Run `efa-stack verify` later.", err=True)


def stopped(why: str, agenda: Agenda) -> None:
    lines = [f"error: {why}"]
    lines += [f"{key}: {_moved(fleet)}." for key, fleet in agenda.fleets.items()]
    if agenda.closed:
        lines.append(f"Out of service until the next `pulumi up`: {text.nodes(agenda.closed)}.")
    lines.append("`efa-stack rollout` carries on from here. To go back, put the settings back before you run it.")
    _print("\n".join(lines), err=True)


def _moved(fleet: Fleet) -> str:
    return f"{fleet.counts()['moved']} of {text.count(len(fleet.members), 'node')} moved"


def _standing(fleet: Fleet) -> str:
    """Jobs come and go on the other nodes all the time, so it names only those that a cordon waits for."""
    parts = [_moved(fleet)]
    draining = [member for member in fleet.remaining if member.jobs and member.cordon is not Cordon.NONE]
    if draining:
        jobs = text.some(job for member in draining for job in member.jobs)
        parts.append(f"waiting for {jobs} on {text.count(len(draining), 'cordoned node')}")
    if fleet.unproven:
        parts.append(f"waiting for the devices of {text.nodes([member.name for member in fleet.unproven])}")
    if dead := [member.name for member in fleet.remaining if not member.ready]:
        parts.append(f"waiting for NotReady {text.nodes(dead)} to return or be deleted")
    return "; ".join(parts)


def _print(message: str, *, err: bool = False) -> None:
    # The terminal may have hung up, and the cordons are yet to be lifted.
    with contextlib.suppress(OSError):
        typer.echo(text.printable(message), err=err)
