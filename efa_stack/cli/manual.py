"""`efa-stack manual`."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated

import typer

from efa_stack.cli import shipped
from efa_stack.core import errors


def manual(
    page: Annotated[
        str | None,
        typer.Argument(metavar="[PAGE|CAUSE]", help="A page, or a cause such as BuildFailed. Default: list the pages."),
    ] = None,
) -> None:
    """Print a page of this release's manual as Markdown, or a cause's meaning. It needs no cluster.

    Exits 0 when printed, and 2 for an unknown name.
    """
    pages = shipped.pages()
    typer.echo(_contents(pages) if page is None else _look_up(page, pages))


def _contents(pages: Mapping[str, str]) -> str:
    width = max(map(len, pages))
    titles = [f"{name:{width}}  {text.splitlines()[0].lstrip('# ')}" for name, text in pages.items()]
    return "\n".join([*titles, "", "`efa-stack manual NAME` prints one. A link to a page works as NAME too."])


def _look_up(wanted: str, pages: Mapping[str, str]) -> str:
    # A link's target is accepted as the pages spell it.
    name = wanted.partition("#")[0].removesuffix(".md").lower()
    if name in pages:
        return pages[name].rstrip()
    if wanted.startswith("../"):
        remedy = "Such a link leads to a file of efa-stack's source. Open it in a clone."
        raise errors.Refusal(errors.Fault(wanted, "is not a page of the manual", remedy))
    causes = list(_causes(pages["causes"]))
    if entries := [entry for cause, entry in causes if cause.lower() == name]:
        return "\n\n".join(entries)
    known = [*pages, *(cause for cause, _ in causes)]
    raise errors.Refusal(shipped.unknown(wanted, "page or cause", known, "manual"))


def _causes(page: str) -> Iterator[tuple[str, str]]:
    """Yield each name with its entry, under the heading that tells two causes of one name apart.

    The page explains the words in an entry's brackets only at its top, so those that the entry uses follow it.
    """
    legend = dict(re.findall(r"^- \*(\w+)\*: (.*)", page, re.MULTILINE))
    for section in page.split("\n## ")[1:]:
        heading = section.splitlines()[0]
        for name, meaning in re.findall(r"^- `(\w+)`: (.*)", section, re.MULTILINE):
            words = re.findall(r"\w+", meaning.partition(". (")[2])
            explained = [f"    {word}: {legend[word]}" for word in words if word in legend]
            yield name, "\n".join([heading, f"  {name}: {meaning}", *explained])
