"""A `Cluster`'s registry logins, as the secret content of their Secrets."""

from collections.abc import Mapping
from typing import Any

import pulumi

from efa_stack.core import errors, logins
from efa_stack.core.objects import Json
from efa_stack.engine import inputs


def settle(by_name: Any) -> dict[str, pulumi.Output[Json]]:
    """Return each Secret's data by its name. A login may be unknown in a preview, but a name may not."""
    if not isinstance(by_name, Mapping):
        by_name = inputs.resolve(by_name, logins.KEY).value
    if not isinstance(by_name, Mapping):
        what = "must be a map from names to logins, and its names must be known in a preview"
        raise errors.Refusal(errors.Fault(logins.KEY, what))
    resolved = {name: inputs.resolve(value, f"{logins.KEY}.{name}") for name, value in by_name.items()}
    parsed = logins.parse({name: entry.value for name, entry in resolved.items() if entry.is_known})

    def content(name: str) -> pulumi.Output[Json]:
        # Through the argument, so that the Secret depends on its sources and stays unknown while they are.
        return pulumi.Output.secret(by_name[name]).apply(lambda _: logins.data(parsed[name.strip()]))

    return {name.strip(): content(name) for name in by_name}
