"""`EfaStack`: one `Cluster` and its components, declared as the program declares them."""

import asyncio
import functools
from collections.abc import Sequence
from typing import Any

import pulumi
from pulumi.runtime import settings, stack

from efa_stack import catalog, program
from efa_stack.core import errors, text
from efa_stack.engine import monitor
from efa_stack.engine.cluster import Cluster
from efa_stack.packaged import arguments, inputs, schema
from efa_stack.preflight import last_state
from efa_stack.preflight.situation import Situation
from efa_stack.preflight.stack import ID, Request


class EfaStack(stack.Stack):
    """A provider has no stack resource, and `pulumi.export` needs one. So this takes the exports for its outputs."""

    def __init__(self, name: str, options: pulumi.ResourceOptions | None) -> None:
        options = options or pulumi.ResourceOptions()
        after = pulumi.ResourceOptions(transformations=[functools.partial(_provider_after, options.depends_on)])
        pulumi.ComponentResource.__init__(self, schema.TOKEN, name, None, options.merge(after))
        self.name = name
        self.outputs = {}

    def exported(self, key: str) -> Any:
        if key == ID:
            return self.outputs.get(f"{self.name}Id", pulumi.UNKNOWN)
        return self.outputs.get(key, {})

    async def run(self, properties: pulumi.Inputs) -> None:
        settings.set_root_resource(self)
        resolved = await inputs.resolve(properties)
        if unknown := arguments.unknown(self.name, resolved):
            await self._put_off(unknown)
            return
        try:
            await self._declare(resolved)
        finally:
            # Also after a failure, so that the state has `Pending`, and no `Ready` of an earlier run.
            if f"{self.name}Id" in self.outputs:
                self.register_outputs({key: self.exported(key) for key in schema.OUTPUTS})

    async def _put_off(self, unknown: Sequence[str]) -> None:
        """Declaring nothing is harmless only in a first preview. Any other run would show or make deletes."""
        if not pulumi.runtime.is_dry_run() or await self._has_run():
            what = "is not known yet, so this run cannot be planned"
            remedy = (
                "Give a plain value, or first make the resource that it comes from, with "
                "`pulumi up --skip-preview --target URN`. A preview of that run would be refused as well."
            )
            errors.refuse(errors.Fault(where, what, remedy) for where in unknown)
        notice = "This preview lists none of the objects. The update makes every check before it writes anything."
        pulumi.log.warn(f"Not known yet: {text.some(unknown)}. {notice}", resource=self)
        self.outputs = dict.fromkeys(catalog.KEYS, pulumi.UNKNOWN)

    async def _has_run(self) -> bool:
        """Ask the `Cluster`'s outputs, which are stored before any write. An interrupted run leaves none of ours."""
        child = pulumi.ResourceOptions(parent=self)
        cluster = pulumi.ComponentResource(last_state.CLUSTER_TYPE, self.name, None, child)
        urn = last_state.tail(str(await cluster.urn.future()))
        return ID in await asyncio.to_thread(monitor.Monitor().last_outputs, urn)

    async def _declare(self, resolved: inputs.Resolved) -> None:
        parsed = arguments.parse(self.name, resolved)
        for warning in arguments.warnings(self.name, resolved, pulumi.runtime.get_config):
            pulumi.log.warn(warning, resource=self)
        # Names that start with ours follow an alias of ours, and keep two of these in one stack apart.
        requests = [
            Request(catalog.definition(key), f"{self.name}-{key}", section, resolved.secrets(key))
            for key, section in parsed.components().items()
        ]
        children = pulumi.ResourceOptions(parent=self)
        kubeconfig = resolved.passed_on("kubeconfig")
        if kubeconfig is None and "kubeconfig" in resolved.values:
            # An Output that gave nothing stays one, or a wrong name for a kubeconfig would lead to kubectl's default.
            kubeconfig = pulumi.Output.from_input(None)
        cluster = Cluster(
            self.name,
            context=resolved.passed_on("context"),
            kubeconfig=kubeconfig,
            platform=parsed.platform,
            pull_secrets=resolved.passed_on("pullSecrets"),
            protect=parsed.protect,
            cluster_id=parsed.cluster_id,
            edition=parsed.edition,
            opts=children,
            _secrets=[request.secrets for request in requests],
        )
        here = await asyncio.to_thread(cluster._session.situate, requests)
        if ID not in here.stack.stored:
            errors.refuse(self._move_faults(here, requests))
        await program.declare(cluster, requests, children)

    def _move_faults(self, here: Situation, requests: Sequence[Request]) -> list[errors.Fault]:
        """Under a new name or parent this looks new. Advice to leave the component to its owner would delete it."""
        wanted = {request.key for request in requests if request.settings.enabled}
        faults = []
        for record in here.records:
            former = record.content.cluster_urn
            is_this_stacks = record.owner.startswith(here.stack.owner(""))
            if record.component in wanted and is_this_stacks and former not in ("", here.stack.cluster_urn):
                what = f"is new, and this stack has {record.component} on that cluster already, under {former}"
                remedy = (
                    "Give it its old name and parent back, and run `pulumi up`. From Pulumi 3.217 on, `aliases` can "
                    "then move it. Switch nothing off meanwhile: Pulumi would delete all that is under the old name."
                )
                faults.append(errors.Fault(self.name, what, remedy))
        return faults


def _provider_after(
    needs: Any, declared: pulumi.ResourceTransformationArgs
) -> pulumi.ResourceTransformationResult | None:
    """Children do not inherit `dependsOn`. Every object needs the provider, and so goes before the nodes do."""
    if declared.type_ != last_state.PROVIDER_TYPE:
        return None
    options = declared.opts.merge(pulumi.ResourceOptions(depends_on=needs))
    return pulumi.ResourceTransformationResult(declared.props, options)
