"""A stack's whole configuration, from the text values in which Pulumi hands it over."""

import dataclasses
import difflib
import json
from collections.abc import Collection, Iterator, Mapping
from typing import Annotated

from pydantic import Field

from efa_stack import catalog
from efa_stack.core import advice, editions, errors, fields, frozen, kubeconfigs, logins, settings, text

NAMESPACE = "efa-stack"
_CONTEXT = "kubernetes:context"
_KUBECONFIG = "kubernetes:kubeconfig"
# Pulumi puts the whole config into this one variable, and Linux starts no program with a longer one (MAX_ARG_STRLEN,
# execve(2)). By then none of our code runs, so all that we can do is to warn before.
_VARIABLE = "PULUMI_CONFIG"
_MAX_VARIABLE_KIB = 128
_WARN_FROM_KIB = 100


class StackSettings(settings.Section):
    protect: bool = Field(False, description="`true` makes `pulumi destroy`, and switching a component off, refuse.")
    cluster_id: Annotated[str, fields.matching(r"[-0-9a-f]{36}", "the UID of the kube-system namespace")] | None = (
        Field(None, description="The stack's cluster. Set it only to move the stack to another.")
    )
    edition: fields.Count | None = Field(
        None,
        ge=editions.FIRST,
        le=editions.NEWEST,
        description="Which fixes that restart pods or nodes apply. Default: a live stack's own, else the newest.",
    )
    pull_secrets: logins.PullSecrets = Field(
        default_factory=dict,
        description="A Secret's registry login, or a list. It is made where a setting names it.",
    )


@frozen.dataclass
class StackConfig:
    context: str | None
    """None only beside a kubeconfig's text."""
    kubeconfig: str | None = dataclasses.field(repr=False)
    stack: StackSettings
    components: Mapping[str, settings.ComponentSettings]
    """Those that are configured, whether enabled or not. `efa` always is."""
    warnings: tuple[str, ...] = ()
    """For values that are accepted, but may not be what their author wrote."""


def load(values: Mapping[str, str], secret_keys: Collection[str] = ()) -> StackConfig:
    """Return the configuration, or raise one refusal with all its faults.

    No warning shows a value from under one of `secret_keys`, which are top-level keys such as `efa-stack:efa`.
    """
    faults = [*_unknown_keys(values), *_access_faults(values, secret_keys)]
    components = {}
    numbers: list[str] = []
    for key in catalog.KEYS:
        where = f"{NAMESPACE}:{key}"
        if key == "efa" or where in values:
            with errors.collect(faults):
                model, document = catalog.settings_model(key), values.get(where, "")
                components[key] = settings.load(model, document, where)
                for path, number in settings.numbers_for_text(model, document, where).items():
                    numbers.append(path if where in secret_keys else f"{path} as {number}")

    stack = StackSettings()
    stack_values: dict[str, object] = {key: values.get(f"{NAMESPACE}:{key}") for key in _stack_keys()}
    stack_values["pullSecrets"] = None
    with errors.collect(faults):
        stack_values["pullSecrets"] = _logins(values.get(logins.KEY), is_secret=logins.KEY in secret_keys)
    try:
        stack = settings.parse(StackSettings, stack_values, NAMESPACE)
    except errors.Refusal as refusal:
        faults += [dataclasses.replace(fault, where=fault.where.replace(".", ":")) for fault in refusal.faults]

    errors.refuse(faults)
    warnings = (*_number_warnings(numbers), *_size_warnings(values))
    return StackConfig(values.get(_CONTEXT) or None, values.get(_KUBECONFIG) or None, stack, components, warnings)


def _logins(document: str | None, *, is_secret: bool) -> logins.PullSecrets | None:
    if not document:
        return None
    written = settings.decoded(document, logins.KEY)
    parsed = logins.parse(written)
    errors.refuse([] if is_secret else logins.clear_text_faults(written))
    return parsed


def _access_faults(values: Mapping[str, str], secret_keys: Collection[str]) -> Iterator[errors.Fault]:
    is_text = kubeconfigs.is_text(values.get(_KUBECONFIG, ""))
    if is_text and _KUBECONFIG not in secret_keys:
        what = "is not the path of a file, and a kubeconfig's text may not stand in clear in the stack file"
        yield errors.Fault(_KUBECONFIG, what, f"Run `pulumi config set --secret {_KUBECONFIG} < FILE`.")
    if not (is_text or values.get(_CONTEXT)):
        remedy = f"Run `pulumi config set {_CONTEXT} NAME`, with a name from `kubectl config get-contexts`."
        yield errors.Fault(_CONTEXT, "is required, so that a run never depends on the current context", remedy)


def _number_warnings(numbers: Collection[str]) -> Iterator[str]:
    if numbers:
        yield (
            f"Text arrived as a number: {text.some(numbers, 10)}. YAML changes numbers, such as 0123 to 83 and 2.0 "
            "to 2. In the stack file, write what you mean in quotes."
        )


def _size_warnings(values: Mapping[str, str]) -> Iterator[str]:
    encoded = json.dumps(dict(values), separators=(",", ":"), ensure_ascii=False)
    kibibytes = len(f"{_VARIABLE}={encoded}".encode()) // 1024
    if kibibytes >= _WARN_FROM_KIB:
        yield (
            f"The stack's config takes {kibibytes} KiB as Pulumi encodes it. From {_MAX_VARIABLE_KIB} KiB on, Pulumi "
            'cannot start this program on Linux, and fails with "argument list too long". Shorten the longest lists.'
        )


def _stack_keys() -> list[str]:
    return settings.keys(StackSettings)


def _unknown_keys(values: Mapping[str, str]) -> Iterator[errors.Fault]:
    known = [_CONTEXT, _KUBECONFIG, *(f"{NAMESPACE}:{key}" for key in [*catalog.KEYS, *_stack_keys()])]
    for key in sorted(values.keys() - set(known)):
        namespace, _, name = key.partition(":")
        # Keys of other packages, such as `pulumi:tags`, are not ours to judge.
        if namespace in catalog.KEYS or difflib.get_close_matches(namespace, [NAMESPACE, "kubernetes"], cutoff=0.8):
            yield errors.Fault(text.clip(text.printable(key)), "is not a setting", _advice(name, known))


def _advice(name: str, known: list[str]) -> str:
    by_name = {entry.partition(":")[2]: entry for entry in known}
    if close := advice.closest(name, by_name):
        return f"Did you mean {by_name[close]}?"
    if section := advice.closest(name.partition(".")[0], settings.keys(catalog.settings_model("efa"))):
        return f"Did you mean {section} under {NAMESPACE}:efa? `pulumi config set` needs --path for nested keys."
    if name.partition(".")[0] in by_name:
        return "`pulumi config set` needs --path for nested keys."
    return f"The keys are {', '.join(known)}."
