"""The reference of commands, from the parser that `--help` prints."""

from typing import Any

import typer.main

from efa_stack.cli import main

_INTRODUCTION = """\
# Commands

<!-- Generated from the parser by `make docs`. -->

`efa-stack COMMAND --help` prints the same, and `efa-stack --version` prints the release. Every command exits 2 on a
wrong option, a missing right, or a cluster that is unreachable or not the stack's. On a signal, `verify` and `rollout`
clean up and exit 129 (SIGHUP), 130 (Ctrl-C) or 143 (SIGTERM).
"""
_SHARED_BY = 3
"""An option that this many commands have, word for word, is given once."""


def page() -> str:
    # Typer does not export the classes of its parser.
    group: Any = typer.main.get_command(main.app)
    entries = {name: list(map(_entry, command.params)) for name, command in group.commands.items()}
    every = [entry for listed in entries.values() for entry in listed]
    shared = [entry for entry in dict.fromkeys(every) if every.count(entry) >= _SHARED_BY]
    sections = [_section("Shared options", [], shared)]
    for name, command in group.commands.items():
        paragraphs = [" ".join(paragraph.split()) for paragraph in command.help.split("\n\n")]
        if taken := [usage for usage, meaning in entries[name] if (usage, meaning) in shared]:
            paragraphs.append(f"It takes the shared `{'`, `'.join(usage.split()[0] for usage in taken)}`.")
        own = [entry for entry in entries[name] if entry not in shared]
        sections.append(_section(f"`efa-stack {name}`", [" ".join(paragraphs), ""], own))
    return "\n".join([_INTRODUCTION, *sections])


def _section(title: str, prose: list[str], entries: list[tuple[str, str]]) -> str:
    return "\n".join([f"## {title}", "", *prose, *(f"- `{usage}`: {meaning}" for usage, meaning in entries), ""])


def _entry(parameter: Any) -> tuple[str, str]:
    if parameter.param_type_name == "argument":
        return parameter.metavar, parameter.help
    usage, meaning = " / ".join(parameter.opts), parameter.help
    if not parameter.is_flag:
        usage += f" {parameter.metavar or parameter.name.upper()}"
    if parameter.required:
        meaning += " It is required."
    elif parameter.default and parameter.show_default:
        meaning += f" Default: {parameter.default}."
    return usage, meaning
