"""Values of stack config that were set with `--secret`.

Pulumi hands them over as plain text, and says only which top-level keys hold one somewhere.
"""

import copy
import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import alias_generators

from efa_stack.core import frozen
from efa_stack.core.objects import Json

Path = tuple[str | int, ...]

_HIDDEN = "[secret]"
# These say which objects and nodes a component has and when it is ready, so `efa-stack status` cannot do without them.
_STRUCTURAL = frozenset(
    {
        *("name", "namespace", "kmmNamespace", "serviceAccount", "devicePluginServiceAccount", "resourceName"),
        *("nodeSelector", "tolerations", "architectures", "mode", "flavor", "series", "pool"),
        *("nodeGroups", "policies", "targets", "wait", "maxUnavailable", "allowReload", "allowReboot"),
        *("nodes", "instanceTypes", "minDevicesPerNode", "kernel"),
        *("imagePullPolicy", "logLevel", "kernelModuleType"),
    }
)


@frozen.dataclass
class Secrets:
    """The secret text in one component's settings."""

    values: frozenset[str] = frozenset()
    paths: frozenset[Path] = frozenset()
    """The settings to leave out of the record."""
    exposed: tuple[str, ...] = ()
    """The secret settings that the record needs all the same."""

    @classmethod
    def within(cls, decrypted: object, stored: object) -> "Secrets":
        """Find them from a secret key's value as the program gets it, and as the stack file has it.

        A value that comes from elsewhere, such as an ESC environment, does not show which of its parts are secret.
        All its text is then taken for secret, apart from the structural settings.
        """
        encrypted = {_camel(path[:-1]) for path, _ in _leaves(stored) if path[-1:] == ("secure",)} - {()}
        texts = {
            _camel(path): leaf.strip() for path, leaf in _leaves(decrypted) if isinstance(leaf, str) and leaf.strip()
        }
        secret = encrypted & texts.keys()
        hidden = {path for path in secret or texts if _STRUCTURAL.isdisjoint(path)}
        exposed = sorted(".".join(map(str, path)) for path in secret - hidden)
        return cls(frozenset(texts[path] for path in secret | hidden), frozenset(hidden), tuple(exposed))

    def are_in(self, text: str) -> bool:
        # Checksums are folded to lower case on their way into a manifest.
        return any(value in text or value.lower() in text for value in self.values)

    def scrub(self, value: Any) -> Any:
        """Return a message, or a copy of JSON data, with each secret replaced where it is no part of a longer word."""
        if isinstance(value, dict):
            return {key: self.scrub(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.scrub, value))
        if isinstance(value, str):
            for secret in sorted(self.values, key=len, reverse=True):
                value = re.sub(rf"(?<![A-Za-z0-9]){re.escape(secret)}(?![A-Za-z0-9])", _HIDDEN, value)
        return value

    def removed_from(self, settings: Json) -> Json:
        """Return a copy of dumped settings without the hidden ones. A number or a boolean is no secret, and stays."""
        public = copy.deepcopy(settings)
        # Backwards, so that the removal of a list's item moves none that is still to go.
        for path, leaf in reversed(list(_leaves(settings))):
            if isinstance(leaf, str) and (_camel(path) in self.paths or _camel(path[:-1]) in self.paths):
                del _at(public, path[:-1])[path[-1]]
        return public


NONE = Secrets()


def _leaves(value: object, path: Path = ()) -> Iterator[tuple[Path, object]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(item, (*path, key))
    else:
        yield path, value


def _camel(path: Path) -> Path:
    return tuple(alias_generators.to_camel(part) if isinstance(part, str) and "_" in part else part for part in path)


def _at(document: Any, path: Sequence[str | int]) -> Any:
    for part in path:
        document = document[part]
    return document
