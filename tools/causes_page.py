"""The reference of causes, from the docstring under each one's name. Python keeps none of those, so it reads source."""

import ast
import itertools
from collections.abc import Iterator
from pathlib import Path

import efa_stack
from efa_stack import catalog

_PACKAGE = Path(efa_stack.__file__).parent
_INTRODUCTION = """\
# Causes

<!-- Generated from the source by `make docs`. -->

Every problem that a run or a command reports has one of these names, and a name never changes.
`efa-stack manual BuildFailed` prints one entry.

A word in brackets says what `pulumi up` usually does. It fails *at once*, gives the cause *2 min* to pass, or *waits*
until its time is up. A *note* fails no run, and a *strict note* fails only `efa-stack status --strict`. Nodes that
`wait.minReadyPercent` can spare never end a wait, and `wait.stuckSeconds` lengthens the 2 minutes.
"""


def page() -> str:
    sections = []
    for module in modules():
        heading = (ast.get_docstring(module) or "").partition("\n")[0].removesuffix(".")
        entries = [f"- `{name}`: {description}" for name, description in sorted(described(module))]
        sections.append("\n".join([f"## {heading}", "", *entries, ""]))
    return "\n".join([_INTRODUCTION, *sections])


def modules() -> list[ast.Module]:
    return [ast.parse(path.read_text()) for path in sorted(_PACKAGE.rglob("causes.py"), key=_place)]


def described(module: ast.Module) -> Iterator[tuple[str, str]]:
    """Yield each cause with its description, which is empty if it has none."""
    for kind in module.body:
        if not isinstance(kind, ast.ClassDef):
            continue
        for statement, following in itertools.pairwise([*kind.body, None]):
            match statement, following:
                case ast.Assign(value=ast.Constant(value=str(name))), ast.Expr(value=ast.Constant(value=str(text))):
                    yield name, " ".join(text.split())
                case ast.Assign(value=ast.Constant(value=str(name))), _:
                    yield name, ""


def _place(path: Path) -> tuple[int, tuple[str, ...]]:
    folders = path.relative_to(_PACKAGE).parent.parts
    return (catalog.KEYS.index(folders[0]) if folders[0] in catalog.KEYS else -1), folders
