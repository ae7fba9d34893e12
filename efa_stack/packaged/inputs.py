"""A component's inputs as plain data. Pulumi hands over a tree with Outputs, secrets and unknowns at any depth."""

import dataclasses
from typing import Any

import pulumi
from pulumi import output
from pulumi.runtime import rpc

from efa_stack.core.objects import Json
from efa_stack.core.secrets import Path, Secrets


@dataclasses.dataclass
class Resolved:
    values: Json = dataclasses.field(default_factory=dict)
    """With None in place of what is unknown."""
    unknown: list[Path] = dataclasses.field(default_factory=list)
    secret: dict[Path, object] = dataclasses.field(default_factory=dict)

    def secrets(self, key: str) -> Secrets:
        """Return the secret text under one input."""
        parts = []
        for (first, *path), value in self.secret.items():
            if first == key:
                # A secret section does not say which of its settings is the secret, as with an ESC environment.
                marked = _nested(path, {"secure": ""}) if isinstance(value, str) else None
                parts.append(Secrets.within(_nested(path, value), marked))
        return Secrets(
            frozenset().union(*(part.values for part in parts)),
            frozenset().union(*(part.paths for part in parts)),
            tuple(sorted({setting for part in parts for setting in part.exposed})),
        )

    def passed_on(self, key: str) -> Any:
        """Return one input with its unknown parts unknown, and as a secret if it is one as a whole."""
        value = self._with_unknowns(self.values.get(key), (key,))
        return pulumi.Output.secret(value) if value is not None and (key,) in self.secret else value

    def _with_unknowns(self, value: Any, path: Path) -> Any:
        if path in self.unknown:
            return pulumi.Output.from_input(None).apply(lambda _: pulumi.UNKNOWN)
        if isinstance(value, dict):
            return {key: self._with_unknowns(item, (*path, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_unknowns(item, (*path, index)) for index, item in enumerate(value)]
        return value


async def resolve(inputs: pulumi.Inputs) -> Resolved:
    resolved = Resolved()
    resolved.values = await _plain(dict(inputs), (), resolved)
    return resolved


async def _plain(value: Any, path: Path, resolved: Resolved) -> Any:
    if isinstance(value, output.Unknown) or (isinstance(value, pulumi.Output) and not await value.is_known()):
        resolved.unknown.append(path)
        return None
    if isinstance(value, pulumi.Output):
        plain = await _plain(await value.future(with_unknowns=True), path, resolved)
        if await value.is_secret():
            resolved.secret[path] = plain
        return plain
    if rpc.is_rpc_secret(value):
        resolved.secret[path] = await _plain(rpc.unwrap_rpc_secret(value), path, resolved)
        return resolved.secret[path]
    if isinstance(value, dict):
        return {key: await _plain(item, (*path, key), resolved) for key, item in value.items()}
    if isinstance(value, list):
        return [await _plain(item, (*path, index), resolved) for index, item in enumerate(value)]
    # Protocol Buffers have one kind of number.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _nested(path: list[str | int], value: object) -> object:
    for part in reversed(path):
        value = {part: value}
    return value
