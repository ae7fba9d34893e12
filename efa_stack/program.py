"""The Pulumi program: stack config in, components declared, one output per component."""

import asyncio
import json
import signal
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import pulumi
import yaml

import efa_stack
from efa_stack import catalog, config
from efa_stack.core import errors, logins
from efa_stack.core.objects import dig
from efa_stack.core.secrets import Secrets
from efa_stack.core.settings import keys
from efa_stack.engine import failures
from efa_stack.engine.cluster import Cluster
from efa_stack.engine.component import Component
from efa_stack.preflight.stack import Request


async def main() -> None:
    """Run the stack's config. A project made from `template/` calls this, so it stays as it is between releases."""
    signal.signal(signal.SIGINT, _interrupted)
    with failures.as_the_whole_program():
        values, secret_keys = pulumi.runtime.get_config_env(), pulumi.runtime.get_config_secret_keys_env()
        configured = config.load(values, secret_keys)
        for warning in [*configured.warnings, *misplaced(values, pulumi.get_project())]:
            pulumi.log.warn(warning)
        if logins.KEY in secret_keys:
            # Pulumi calls a key secret if any value under it is.
            errors.refuse(logins.clear_text_faults(dig(_stack_file(), "config", logins.KEY)))
        secrets = _secrets(values, secret_keys)
        cluster = Cluster(
            context=configured.context,
            kubeconfig=configured.kubeconfig,
            pull_secrets=configured.stack.pull_secrets,
            protect=configured.stack.protect,
            cluster_id=configured.stack.cluster_id,
            edition=configured.stack.edition,
            _secrets=secrets.values(),
            _from_config=True,
        )
        # The definitions take a while to import. In a thread, they let the provider start meanwhile.
        definitions = await asyncio.to_thread(lambda: {key: catalog.definition(key) for key in configured.components})
        requests = [
            Request(definitions[key], key, settings, secrets.get(f"{config.NAMESPACE}:{key}", Secrets()))
            for key, settings in configured.components.items()
        ]
        await declare(cluster, requests)


async def declare(cluster: Cluster, requests: Sequence[Request], opts: pulumi.ResourceOptions | None = None) -> None:
    """Plan every component and every delete, then declare and export each that is on, and wait for them all."""
    # In a thread, so that the provider starts meanwhile.
    await asyncio.to_thread(cluster._session.plan_all, requests)

    waits = []
    for request in requests:
        if request.settings.enabled:
            kind: type[Component[Any]] = getattr(efa_stack, request.key.capitalize())
            component = kind(request.name, request.settings, cluster=cluster, opts=opts)
            pulumi.export(request.key, component.outputs)
            waits.append(component.ready)
    await asyncio.gather(*(ready.future() for ready in waits))


def misplaced(values: Collection[str], project: str) -> list[str]:
    """Warn of our keys under the project's name, where `pulumi config set` puts a key that has no prefix."""
    ours = {*catalog.KEYS, *keys(config.StackSettings)} if project != config.NAMESPACE else set()
    return [
        f"{project}:{key} is not read by efa-stack. Its key is {config.NAMESPACE}:{key}, whatever the project's name."
        for key in sorted(ours)
        if f"{project}:{key}" in values
    ]


def _secrets(values: Mapping[str, str], secret_keys: Collection[str]) -> dict[str, Secrets]:
    """Return the secret text under each of our keys that has any."""
    secrets = {key: Secrets(frozenset([values[key]])) for key in secret_keys if key.startswith("kubernetes:")}
    if sections := [key for key in catalog.KEYS if f"{config.NAMESPACE}:{key}" in secret_keys]:
        stored = _stack_file()
        for key in (f"{config.NAMESPACE}:{section}" for section in sections):
            secrets[key] = Secrets.within(json.loads(values[key] or "null"), dig(stored, "config", key))
    return secrets


def _stack_file() -> Any:
    file = Path(f"Pulumi.{pulumi.get_stack()}.yaml")
    return yaml.safe_load(file.read_bytes()) if file.is_file() else None


def _interrupted(*_: object) -> NoReturn:
    raise pulumi.RunError("Interrupted. What was declared stays; `pulumi up` goes on from here.")
