"""A stack's whole configuration, from the text values in which Pulumi hands it over."""

import dataclasses
import difflib
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated

from pydantic import Field

from efa_stack import catalog
from efa_stack.core import errors, fields, settings

NAMESPACE = "efa-stack"
_CONTEXT = "kubernetes:context"
_KUBECONFIG = "kubernetes:kubeconfig"


class StackSettings(settings.Section):
    protect: bool = Field(False, description="`true` makes `pulumi destroy`, and switching a component off, refuse.")
    cluster_id: Annotated[str, fields.matching(r"[-0-9a-f]{36}", "the UID of the kube-system namespace")] | None = (
        Field(
            None, description="The cluster that the stack belongs on. Needed only to move a stack to another cluster."
        )
    )


@dataclasses.dataclass(frozen=True)
class StackConfig:
    context: str
    kubeconfig: str | None
    stack: StackSettings
    components: Mapping[str, settings.ComponentSettings]
    """Those that are configured, whether enabled or not. `efa` always is."""
    warnings: tuple[str, ...] = ()
    """For values that are accepted, but may not be what their author wrote."""


def load(values: Mapping[str, str], secret_keys: Collection[str] = ()) -> StackConfig:
    """Return the configuration, or raise one refusal with all its faults.

    No warning shows a value from under one of `secret_keys`, which are top-level keys such as `efa-stack:efa`.
    """
    faults = [*_unknown_keys(values)]
    if not values.get(_CONTEXT):
        remedy = f"Run `pulumi config set {_CONTEXT} NAME`, with a name from `kubectl config get-contexts`."
        faults.append(errors.Fault(_CONTEXT, "is required, so that a run never depends on the current context", remedy))

    components = {}
    for key in catalog.KEYS:
        where = f"{NAMESPACE}:{key}"
        if key == "efa" or where in values:
            with errors.collect(faults):
                components[key] = settings.load(catalog.settings_model(key), values.get(where, ""), where)

    stack = StackSettings()
    try:
        stack = settings.parse(
            StackSettings, {key: values.get(f"{NAMESPACE}:{key}") for key in _stack_keys()}, NAMESPACE
        )
    except errors.Refusal as refusal:
        faults += [dataclasses.replace(fault, where=fault.where.replace(".", ":")) for fault in refusal.faults]

    errors.refuse(faults)
    return StackConfig(values[_CONTEXT], values.get(_KUBECONFIG) or None, stack, components)


def _stack_keys() -> list[str]:
    return [str(field.alias) for field in StackSettings.model_fields.values()]


def _unknown_keys(values: Mapping[str, str]) -> Iterator[errors.Fault]:
    known = [_CONTEXT, _KUBECONFIG, *(f"{NAMESPACE}:{key}" for key in [*catalog.KEYS, *_stack_keys()])]
    for key in sorted(values.keys() - set(known)):
        namespace, _, name = key.partition(":")
        # Keys of other packages, such as `pulumi:tags`, are not ours to judge.
        if namespace in catalog.KEYS or difflib.get_close_matches(namespace, [NAMESPACE, "kubernetes"], cutoff=0.8):
            yield errors.Fault(key, "is not a setting", _advice(name, known))


def _advice(name: str, known: list[str]) -> str:
    by_name = {entry.partition(":")[2]: entry for entry in known}
    if close := settings.closest(name, by_name):
        return f"Did you mean {by_name[close]}?"
    efa_keys = [str(field.alias) for field in catalog.settings_model("efa").model_fields.values()]
    if section := settings.closest(name.partition(".")[0], efa_keys):
        return f"Did you mean {section} under {NAMESPACE}:efa? `pulumi config set` needs --path for nested keys."
    if name.partition(".")[0] in by_name:
        return "`pulumi config set` needs --path for nested keys."
    return f"The keys are {', '.join(known)}."
