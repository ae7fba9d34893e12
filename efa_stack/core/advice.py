"""What to tell someone who wrote a key that does not exist."""

import difflib
from collections.abc import Iterable, Sequence

_PLUGIN_IMAGE = "devicePlugin.image"


def closest(key: str, known: Iterable[str]) -> str | None:
    """Return the known key that `key` looks like a misspelling of."""
    by_spelling = {name.lower(): name for name in known}
    close = difflib.get_close_matches(key.lower().replace("_", ""), by_spelling, n=1, cutoff=0.7)
    return by_spelling[close[0]] if close else None


def for_unknown_key(key: str, value: object, here: Sequence[str], below: Sequence[str]) -> str:
    """`here` has the keys of the section that holds `key`, and `below` those of its sections, as `section.key`."""
    if isinstance(value, dict) and value.keys() & {"repository", "tag"}:
        # In the charts of AWS's and NVIDIA's device plugins, the top-level `image` is the plugin's.
        images = [path for path in [*here, *below] if path.lower().endswith(("image", "imagespec"))]
        if key == "image" and images:
            place = _PLUGIN_IMAGE if _PLUGIN_IMAGE in images else " or ".join(images)
            return f"That is a Helm chart's form. Set {place} to one text, REPOSITORY:TAG."
    section, dot, rest = key.partition(".")
    if dot and section in here:
        return f"A dot does not nest keys: put {rest} under {section}."
    if elsewhere := [path for path in below if path.partition(".")[2] == key]:
        return f"Did you mean {' or '.join(elsewhere)}?"
    close = closest(key, here)
    return f"Did you mean {close}?" if close else f"The keys here are {', '.join(here)}."
