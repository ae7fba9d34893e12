"""The `Cluster` that components are declared on."""

import os

import pulumi

from efa_stack.core import errors, secrets
from efa_stack.engine import failures, session
from efa_stack.preflight import last_state


class Cluster(pulumi.ComponentResource):
    """A kubeconfig context that components are declared on.

    `name` is part of every URN under it, so a new one needs an alias. Give one only to tell several clusters apart.
    """

    def __init__(
        self,
        name: str = "cluster",
        *,
        context: str,
        kubeconfig: str | None = None,
        protect: bool = False,
        cluster_id: str | None = None,
        edition: int | None = None,
        opts: pulumi.ResourceOptions | None = None,
        _config_secrets: secrets.Secrets | None = None,
    ) -> None:
        """`_config_secrets` is given by our own program alone, whose settings are the stack's config."""
        self.name = name
        self.protect = protect
        super().__init__(last_state.CLUSTER_TYPE, name, None, opts)
        with failures.without_traceback():
            errors.refuse(_kubeconfig_faults(kubeconfig))
            self._session = session.Session(
                self,
                session.Options(
                    context,
                    kubeconfig,
                    protect,
                    cluster_id,
                    edition,
                    _config_secrets or secrets.NONE,
                    _config_secrets is not None,
                ),
            )

    @property
    def provider(self) -> pulumi.ProviderResource:
        """The Kubernetes provider, for a program's own resources. It is refused if the context leads elsewhere."""
        return self._session.provider()


def _kubeconfig_faults(kubeconfig: str | None) -> list[errors.Fault]:
    # The provider would take anything else for a file's contents, and keep it in the state, tokens included.
    if kubeconfig is None or os.path.isfile(os.path.expanduser(kubeconfig)):  # noqa: PTH111, PTH113 (contents are too long for Path)
        return []
    remedy = "Give one file's path. For several files, leave this unset and list them in $KUBECONFIG."
    return [errors.Fault("kubernetes:kubeconfig", "is not the path of a file", remedy)]
