"""The `Cluster` that components are declared on."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

import pulumi

from efa_stack.core import errors, kubeconfigs, secrets
from efa_stack.engine import access, binding, failures, session
from efa_stack.preflight import last_state


class Cluster(pulumi.ComponentResource):
    """A kubeconfig context that components are declared on.

    `name` is part of every URN under it, so a new one needs an alias. Give one only to tell several clusters apart.
    `kubeconfig` is a file's path or a kubeconfig's text, which needs no `context`. If an argument is an Output, the
    constructor waits for it. `platform` is what a preview assumes while the kubeconfig is unknown.
    """

    def __init__(
        self,
        name: str = "cluster",
        *,
        context: pulumi.Input[str] | None = None,
        kubeconfig: pulumi.Input[str | Mapping[str, Any]] | None = None,
        platform: Literal["kubernetes", "openshift"] | None = None,
        pull_secrets: pulumi.Input[Mapping[str, Any]] | None = None,
        protect: bool = False,
        cluster_id: str | None = None,
        edition: int | None = None,
        opts: pulumi.ResourceOptions | None = None,
        _secrets: Iterable[secrets.Secrets] = (),
        _from_config: bool = False,
    ) -> None:
        """Only our own code gives the last two: the settings' secrets, and whether settings are the stack's config."""
        self.name = name
        self.protect = protect
        super().__init__(last_state.CLUSTER_TYPE, name, None, opts)
        stack = pulumi.get_stack()
        with failures.without_traceback():
            if platform not in (None, "kubernetes", "openshift"):
                raise errors.Refusal(errors.Fault("platform", "must be 'kubernetes' or 'openshift'"))
            printed_by = kubeconfigs.from_config(stack) if _from_config else kubeconfigs.from_output(name, stack)
            way = access.settle(context, kubeconfig, printed_by)

            hidden = secrets.Secrets(way.secrets.union(*(part.values for part in _secrets)))
            data: Mapping[str, pulumi.Output[Any]] = {}
            if isinstance(pull_secrets, pulumi.Output) or pull_secrets:
                from efa_stack.engine import registries

                data = registries.settle(pull_secrets)

            options = binding.ClusterOptions(way, protect, cluster_id, edition, hidden, _from_config, data)
            if way.is_known:
                self._session = session.Session(self, options)
            else:
                from efa_stack.engine import put_off

                self._session = put_off.PutOffSession(self, options, platform)

    @property
    def provider(self) -> pulumi.ProviderResource:
        """The Kubernetes provider, for a program's own resources. It is refused if the context leads elsewhere."""
        return self._session.provider()
