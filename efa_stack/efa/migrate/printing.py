"""What `efa-stack import` prints: a stack file and a shell script."""

import importlib.resources
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

import yaml

from efa_stack.core import errors, frozen, marks, objects
from efa_stack.core.objects import Json


class _QuotingDumper(yaml.SafeDumper):
    """Quotes whatever starts like a number. Pulumi reads more as numbers than PyYAML does, such as 089 and 1e3."""


_QuotingDumper.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(""), list("0123456789"))


@frozen.dataclass
class NewStack:
    """The stack that takes over. What is None, the commands ask Pulumi for."""

    project: str
    stack: str | None = None
    context: str | None = None
    kubeconfig: str | None = None


@frozen.dataclass
class Imported:
    config: Json
    script: str
    warnings: Sequence[errors.Fault]
    advice: str = ""
    """What the user must know to put the config into a stack."""


def stack_file(config: Json, destination: NewStack) -> str:
    cluster = {"kubernetes:context": destination.context, "kubernetes:kubeconfig": destination.kubeconfig}
    document = yaml.dump({"config": objects.compact(cluster) | config}, Dumper=_QuotingDumper, sort_keys=False)
    reminder = "# The stack also needs kubernetes:context, unless its kubeconfig is given as text."
    return document if destination.context else f"{reminder}\n{document}"


def script(body: str, comments: Sequence[str], values: Mapping[str, str], destination: NewStack) -> str:
    """Return the shipped file `body` as a POSIX script. Users' text stands in its first lines only, and is quoted."""
    variables = {"project": destination.project, **values, "mark": marks.OWNER, "manager": marks.FIELD_MANAGER}
    lines = [
        "#!/bin/sh",
        *(f"# {comment}".rstrip() for comment in comments),
        "set -eu",
        'fail() { echo "error: $*" >&2; exit 1; }',
        *_destination_lines(destination),
        *(f"{variable}={shlex.quote(value)}" for variable, value in variables.items()),
        "",
        _shipped(body),
    ]
    return "\n".join(lines)


def _destination_lines(destination: NewStack) -> Iterator[str]:
    yield f"stack={shlex.quote(destination.stack) if destination.stack else '$(pulumi stack --show-name)'}"
    if destination.context or destination.kubeconfig:
        # Never kubectl's current context, which may be another cluster's.
        ask = '$(pulumi config get --stack "$stack" kubernetes:context)'
        yield f"context={shlex.quote(destination.context) if destination.context else ask}"
        yield f"kubeconfig={shlex.quote(destination.kubeconfig or '')}"
    else:
        yield _shipped("stack_kubeconfig.sh")


def _shipped(name: str) -> str:
    return importlib.resources.files(__package__).joinpath(name).read_text(encoding="utf-8")
