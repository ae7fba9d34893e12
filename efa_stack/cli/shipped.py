"""The manual's pages and the ClusterRoles, as they come with the package.

In a checkout, `shipped/` holds links to the one copy of each. A wheel gets the files behind the links.
"""

import difflib
from collections.abc import Collection
from pathlib import Path

from efa_stack.core import errors

_FOLDER = Path(__file__).parent.parent / "shipped"


def pages() -> dict[str, str]:
    return _read("manual", "md")


def roles() -> dict[str, str]:
    return _read("roles", "yaml")


def unknown(name: str, kind: str, known: Collection[str], command: str) -> errors.Fault:
    guesses = "".join(f"Did you mean {guess}? " for guess in difflib.get_close_matches(name, known, n=1))
    return errors.Fault(name or '""', f"there is no such {kind}", f"{guesses}`efa-stack {command}` lists them.")


def _read(folder: str, suffix: str) -> dict[str, str]:
    texts = {path.stem: path.read_text(encoding="utf-8") for path in (_FOLDER / folder).glob(f"*.{suffix}")}
    if not texts:
        remedy = "It was built from a checkout without symbolic links. Clone with `-c core.symlinks=true`, and rebuild."
        raise errors.Refusal(errors.Fault("this installation", f"has no {folder}", remedy))
    return dict(sorted(texts.items()))
