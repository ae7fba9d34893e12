"""What the component takes: the keys of a stack file, as one model that both the schema and a run go by."""

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Literal

import pydantic
from pydantic import Field

from efa_stack import catalog, config
from efa_stack.core import errors, kubeconfigs, logins, settings, text
from efa_stack.packaged.inputs import Resolved

LEFT_TO_THE_CLUSTER = ("kubeconfig", "pullSecrets")
"""`Cluster` checks these itself."""


class Common(config.StackSettings):
    context: str | None = Field(None, description="The kubeconfig context. Required, unless `kubeconfig` is text.")
    kubeconfig: str | None = Field(None, description="A file's path, or a kubeconfig's text. Default: as kubectl's.")
    platform: Literal["kubernetes", "openshift"] | None = Field(
        None, description="What a preview assumes while the kubeconfig is unknown."
    )
    pull_secrets: logins.PullSecrets = Field(
        default_factory=dict,
        description="By a Secret's name, a list of registry logins. It is made where a setting names it.",
    )

    def components(self) -> dict[str, settings.ComponentSettings]:
        return {key: section for key in catalog.KEYS if (section := getattr(self, key)) is not None}


def _section(key: str) -> tuple[Any, Any]:
    model = catalog.settings_model(key)
    if key == "efa":
        return model, Field(default_factory=model, description="EFA is on unless this has `enabled: false`.")
    return model | None, Field(None, description="Off when absent. An empty object switches it on.")


_SECTIONS: dict[str, Any] = {key: _section(key) for key in catalog.KEYS}
Arguments = pydantic.create_model("Arguments", __base__=Common, **_SECTIONS)


def unknown(name: str, resolved: Resolved) -> list[str]:
    """Return the settings that are unknown, and without which nothing can be planned."""
    paths = (path for path in resolved.unknown if not _can_wait(path))
    return [text.printable(".".join([name, *map(str, path)])) for path in paths]


def _can_wait(path: tuple[str | int, ...]) -> bool:
    """A preview can do without a login, but not without the names of the Secrets."""
    return path[0] in ("context", *LEFT_TO_THE_CLUSTER) and path != ("pullSecrets",)


def parse(name: str, resolved: Resolved) -> Common:
    """Return the arguments, or raise one refusal with all their faults."""
    faults = _relative_path_faults(name, resolved)
    with errors.collect(faults):
        parsed = settings.parse(Arguments, _checked_here(resolved), name)
    errors.refuse(faults)
    return parsed


def _relative_path_faults(name: str, resolved: Resolved) -> list[errors.Fault]:
    """Pulumi 3.125 runs us in our own folder, so our checks would read another file than the writes go by."""
    if not Path("PulumiPlugin.yaml").is_file():
        return []
    if "kubeconfig" in resolved.values:
        where, paths = f"{name}.kubeconfig", [resolved.values["kubeconfig"]]
    else:
        where, paths = "$KUBECONFIG", os.environ.get("KUBECONFIG", "").split(os.pathsep)
    files = [path for path in paths if path and isinstance(path, str) and not kubeconfigs.is_text(path)]
    if all(file.startswith("~") or Path(file).is_absolute() for file in files):
        return []
    what = "is not an absolute path, and this Pulumi CLI does not run the component in your program's folder"
    return [errors.Fault(where, what, "Give the file's absolute path.")]


def warnings(name: str, resolved: Resolved, from_stack_config: Callable[[str], object]) -> Iterator[str]:
    """For arguments that `parse` accepts, but that may not be what their author meant."""
    if numbers := settings.numbers_for_text(Arguments, json.dumps(_checked_here(resolved)), name):
        yield f"Text arrived as a number: {text.some(numbers, 10)}. YAML turns 0123 into 83 and 2.0 into 2: quote it."
    for key in settings.keys(Arguments):
        if from_stack_config(f"{config.NAMESPACE}:{key}") is not None and key not in resolved.values:
            yield f"{config.NAMESPACE}:{key} is in the stack's config, which {name} does not read. Give it as `{key}`."


def _checked_here(resolved: Resolved) -> dict[str, object]:
    return {key: value for key, value in resolved.values.items() if key not in LEFT_TO_THE_CLUSTER}
