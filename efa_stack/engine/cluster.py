"""One cluster: the connection, the provider and the namespaces that its components share."""

import functools
import importlib.metadata
import os
from collections.abc import Iterable
from typing import Any

import pulumi

from efa_stack.cluster import lookups
from efa_stack.cluster.reader import Reader
from efa_stack.core import errors, manifests, marks, objects, rights
from efa_stack.engine import failures, identity, ownership, resources


class Cluster(pulumi.ComponentResource):
    """A kubeconfig context that components are declared on.

    `name` is part of every URN under it, so it must not change; give one only to tell several clusters apart.
    """

    def __init__(
        self,
        name: str = "cluster",
        *,
        context: str,
        kubeconfig: str | None = None,
        protect: bool = False,
        cluster_id: str | None = None,
        opts: pulumi.ResourceOptions | None = None,
    ) -> None:
        self.name = name
        self.protect = protect
        self.checked: dict[str, Any] = {}
        """What the checks of each component found, by its name."""
        self._context = context
        self._kubeconfig = kubeconfig
        self._cluster_id = cluster_id
        self._declares_namespace: dict[str, bool] = {}
        self._namespaces: dict[str, pulumi.CustomResource] = {}
        self._claims: dict[str, str] = {}
        self._granted: set[rights.Right] = set()
        super().__init__("efa-stack:index:Cluster", name, None, opts)
        self._identity = identity.Identity(self, name, context, kubeconfig)
        with failures.without_traceback():
            errors.refuse(_kubeconfig_faults(kubeconfig))
        # `destroy` uses the context that is in the state, so a new one gets there only after `admit` has checked it.
        self._early_provider = self._declare_provider() if self._identity.has_same_route else None

    @functools.cached_property
    def reader(self) -> Reader:
        return Reader.connect(self._context, self._kubeconfig)

    def owner(self, component: str) -> str:
        return f"{pulumi.get_project()}/{pulumi.get_stack()}/{component}"

    def admit(self, needed: Iterable[rights.Right]) -> None:
        """Refuse unless the user has the rights, and the context leads to the cluster that this stack was run on."""
        asked = {right for right in needed if not (right.writes and pulumi.runtime.is_dry_run())} - self._granted
        errors.refuse(rights.missing(self.reader.context, self.reader.denied(asked)))
        self._granted |= asked
        self._identity.confirm(self._uid, self._cluster_id)

    def claim(self, what: str, component: str, remedy: str) -> list[errors.Fault]:
        """Refuse what another component of this run wants too. The cluster shows only the claims of earlier runs."""
        first = self._claims.setdefault(what, component)
        return (
            [] if first == component else [errors.Fault(what, f"is declared by both {first} and {component}", remedy)]
        )

    @functools.cached_property
    def _uid(self) -> str:
        return str(objects.dig(self.reader.get(objects.NAMESPACES, "kube-system"), "metadata", "uid"))

    @functools.cached_property
    def records(self) -> list[marks.Record]:
        return lookups.records(self.reader)

    @functools.cached_property
    def provider(self) -> pulumi.ProviderResource:
        """The Kubernetes provider, which a program's own resources may use too."""
        with failures.without_traceback():
            self.admit([])
        # Only now, so that a first run which was refused on the wrong cluster does not tie the stack to it.
        self._identity.store(self._uid)
        return self._early_provider or self._declare_provider()

    def _declare_provider(self) -> pulumi.ProviderResource:
        # Not `pulumi_kubernetes.Provider`, which copies $KUBECONFIG and other variables into the state.
        inputs = {
            "context": self._context,
            "kubeconfig": self._kubeconfig or "",
            # Without a constant here, another URL for the same cluster replaces, and so deletes, every object.
            "clusterIdentifier": "efa-stack",
            "enableConfigMapMutable": "true",
            # From provider 4.29 on, needed to take back objects that carry our mark. `ownership` refuses all others.
            "upsertExistingObjects": "true",
        }
        options = pulumi.ResourceOptions(parent=self, version=importlib.metadata.version("pulumi-kubernetes"))
        return pulumi.ProviderResource("kubernetes", self.name, inputs, options)

    def check_namespace(self, name: str) -> list[errors.Fault]:
        """Decide whether a namespace is ours to declare. One of ours stays declared, or it would be deleted."""
        if name in self._declares_namespace:
            return []
        live = self.reader.get(objects.NAMESPACES, name)
        self._declares_namespace[name] = live is None or marks.owner_of(live) == self.owner(self.name)
        return ownership.deletion_faults(live) if live else []

    def namespace(self, name: str) -> list[pulumi.CustomResource]:
        """Return the resource for a checked namespace, or nothing for one that someone else made."""
        if not self._declares_namespace[name]:
            return []
        if name not in self._namespaces:
            self._namespaces[name] = resources.declare(
                f"{self.name}-namespace-{name}",
                manifests.namespace(name),
                self.owner(self.name),
                pulumi.ResourceOptions(parent=self, provider=self.provider),
            )
        return [self._namespaces[name]]


def _kubeconfig_faults(kubeconfig: str | None) -> list[errors.Fault]:
    # The provider would take anything else for a file's contents, and keep it in the state, tokens included.
    if kubeconfig is None or os.path.isfile(os.path.expanduser(kubeconfig)):  # noqa: PTH111, PTH113 (contents are too long for Path)
        return []
    remedy = "Give one file's path. For several files, leave this unset and list them in $KUBECONFIG."
    return [errors.Fault("kubernetes:kubeconfig", "is not the path of a file", remedy)]
