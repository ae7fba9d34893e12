"""What ties a stack to its cluster: the provider, and the outputs that the `Cluster` stores for the next run."""

import importlib.metadata
import uuid
from collections.abc import Awaitable, Mapping

import pulumi

from efa_stack.core import commands, frozen, kubeconfigs
from efa_stack.core.objects import Json
from efa_stack.core.secrets import Secrets
from efa_stack.engine import resources
from efa_stack.engine.access import Access
from efa_stack.engine.monitor import Monitor, urn_of
from efa_stack.preflight import situation, stack
from efa_stack.preflight.last_state import CLUSTER, PROVIDER, PROVIDER_TYPE, LastState
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import Stack


@frozen.dataclass
class ClusterOptions:
    access: Access
    protect: bool
    cluster_id: str | None
    edition: int | None
    secrets: Secrets
    """All that stack config and the `Cluster`'s arguments have."""
    from_config: bool
    """False in a program of the user's, which takes its settings from wherever it likes."""
    pull_secrets: Mapping[str, pulumi.Output[Json]]
    """By name, the data of the registry Secrets."""


class Binding:
    def __init__(self, cluster: pulumi.ComponentResource, options: ClusterOptions, monitor: Monitor) -> None:
        self._cluster, self._options, self._monitor = cluster, options, monitor
        self.stack = self._describe_stack()
        self.stored: pulumi.Output[None] | None = None
        """Resolves once the state has this run's outputs. None until the run has tied itself to the cluster."""
        self._provider: pulumi.ProviderResource | None = None

        # Exported now, so that a run that is refused for any reason still shows them.
        self._export(self.stack.stored)
        # `destroy` uses the context that is in the state, so a new one gets there only after it has been checked.
        is_text = options.access.is_text or stack.KUBECONFIG in self.stack.stored
        if self.stack.stored.get(stack.ROUTE) == options.access.route and not is_text:
            self.provider(situation.stored_inventory(self.stack))

    def _describe_stack(self) -> Stack:
        urn = urn_of(self._cluster)
        stored = self._monitor.last_outputs(urn)
        exported = {} if stored else self._monitor.stack_outputs()
        return Stack(
            project=pulumi.get_project(),
            name=pulumi.get_stack(),
            cluster_urn=urn,
            stored=stored,
            backend=self._monitor,
            nonce=uuid.uuid4().hex[:12],
            has_other_clusters=any(key.endswith("Id") and f"{key[:-2]}Context" in exported for key in exported),
            cluster_id=self._options.cluster_id,
            edition=self._options.edition,
            protect=self._options.protect,
            preview=pulumi.runtime.is_dry_run(),
            pull_secrets=frozenset(self._options.pull_secrets),
        )

    def tie(self, here: Situation, inventory: Awaitable[str]) -> None:
        """Store the cluster's identity, the way to it, and what the state can hold after this run."""
        access = self._options.access
        whereabouts = {stack.ID: here.cluster_id, stack.ROUTE: access.route}
        if isinstance(access.kubeconfig, kubeconfigs.Text) and not self._options.from_config:
            whereabouts[stack.KUBECONFIG] = access.kubeconfig.text

        async def store() -> None:
            await self._store(whereabouts | {stack.INVENTORY: await inventory})

        self.stored = pulumi.Output.from_input(store())
        self._export(whereabouts)

    def keep(self) -> None:
        """Store the outputs of the last run again."""
        self.stored = pulumi.Output.from_input(self._store(self.stack.stored))

    def provider(self, last: LastState) -> pulumi.ProviderResource:
        self._provider = self._provider or self._declare_provider(last)
        return self._provider

    @property
    def has_provider(self) -> bool:
        return self._provider is not None

    def _store(self, outputs: Json) -> Awaitable[None]:
        return self._monitor.store(self.stack.cluster_urn, self._concealed(outputs))

    def _concealed(self, outputs: Json) -> Json:
        return {
            key: pulumi.Output.secret(value)
            if key == stack.KUBECONFIG
            else resources.concealed(value, self._options.secrets)
            for key, value in outputs.items()
        }

    def _export(self, outputs: Json) -> None:
        for key, value in self._concealed(outputs).items():
            if key in (stack.ID, stack.ROUTE, stack.KUBECONFIG):
                pulumi.export(self.stack.cluster_name + key.removeprefix("cluster"), value)

    def _declare_provider(self, last: LastState) -> pulumi.ProviderResource:
        # Not `pulumi_kubernetes.Provider`, which copies $KUBECONFIG and other variables into the state.
        inputs = resources.concealed(self._options.access.for_the_provider(), self._options.secrets) | {
            # Without a constant here, another URL for the same cluster replaces, and so deletes, every object
            # (pulumi-kubernetes 4.25, pkg/provider/provider.go, DiffConfig).
            "clusterIdentifier": "efa-stack",
            "enableConfigMapMutable": "true",
            # Needed to take back objects that carry our mark (4.29, pkg/await/await.go). The preflight refuses others.
            "upsertExistingObjects": "true",
        }
        if self._options.pull_secrets:
            # Or a new password would delete the Secret before it makes it again (4.25, pkg/provider/diff.go).
            inputs["enableSecretMutable"] = "true"
        options = pulumi.ResourceOptions(
            parent=self._cluster,
            version=importlib.metadata.version("pulumi-kubernetes"),
            aliases=list(map(self.stack.full_urn, last.urns(CLUSTER, PROVIDER, PROVIDER_TYPE))),
        )
        return pulumi.ProviderResource("kubernetes", self.stack.cluster_name, inputs, options)

    def display(self, message: str) -> str:
        """Return a message without secrets, and with commands that can be pasted."""
        access, from_config = self._options.access, self._options.from_config
        is_exported = stack.KUBECONFIG in self.stack.stored or (self.stored is not None and not self.stack.preview)
        is_out_of_reach = not access.is_known or (access.is_text and not (from_config or is_exported))
        kubeconfig = "PATH-OF-THE-KUBECONFIG" if is_out_of_reach else access.kubeconfig
        destination = commands.Destination(access.context, kubeconfig, pulumi.get_stack(), from_config)
        return str(self._options.secrets.scrub(destination.complete(message)))
