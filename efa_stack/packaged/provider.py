"""The provider: a server that Pulumi starts beside a program, and asks to construct each `EfaStack`."""

import asyncio
import concurrent.futures
import importlib.metadata
import json
import operator
import sys

import pulumi
import pulumi.provider
from pulumi.runtime import settings, stack

from efa_stack.core import errors
from efa_stack.packaged import component, schema

# Each registration holds a thread until its object is written. Python's default pool is sized for the processor.
_THREADS = 256


class Provider(pulumi.provider.Provider):
    def __init__(self) -> None:
        version = importlib.metadata.version("efa-stack")
        super().__init__(version, json.dumps(schema.document(version)))
        self._threads = concurrent.futures.ThreadPoolExecutor(_THREADS)

    def construct(
        self, name: str, resource_type: str, inputs: pulumi.Inputs, options: pulumi.ResourceOptions | None = None
    ) -> pulumi.provider.ConstructResult:
        if resource_type != schema.TOKEN:
            raise _plainly(f"The only resource of this package is {schema.TOKEN}.")
        asyncio.get_running_loop().set_default_executor(self._threads)
        run = asyncio.create_task(_run(name, inputs, options))
        # The answer waits for the whole run, so its failure is the program's even if nothing uses an output.
        finished: pulumi.Output[component.EfaStack] = pulumi.Output.from_input(run)
        state = {key: finished.apply(operator.methodcaller("exported", key)) for key in schema.OUTPUTS}
        return pulumi.provider.ConstructResult(finished.apply(operator.attrgetter("urn")), state)


async def _run(name: str, inputs: pulumi.Inputs, options: pulumi.ResourceOptions | None) -> component.EfaStack:
    """Run one component as the SDK runs a program, up to the moment at which a program's deletes are declared."""
    # Both settings are this run's own. It must not wait for the Outputs that wait for it, nor tell the engine that the
    # program has ended. `Monitor.before_deletes` wraps the call that would.
    settings.SETTINGS.outputs = set()
    settings.get_monitor().SignalAndWaitForShutdown = lambda _: None  # type: ignore[union-attr]
    declared = component.EfaStack(name, options)
    try:
        await stack.run_pulumi_func(lambda: declared.run(inputs))
    except (pulumi.RunError, errors.Refusal) as error:
        # Logged as well as raised, since each language wraps what is raised in a trace or a status of its own.
        pulumi.log.error(str(error))
        raise _plainly(f"{name} failed; the error before this one says why.") from None
    return declared


def _plainly(message: str) -> Exception:
    """The SDK's server adds no traceback to this one exception. Without the list it breaks (server.py, 3.272)."""
    return pulumi.InputPropertiesError(message, [])


def main() -> None:
    pulumi.provider.main(Provider(), sys.argv[1:])
