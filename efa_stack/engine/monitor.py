"""What we need of Pulumi's engine that its SDK does not offer, through the engine's own gRPC interface.

These calls block, and unlike the SDK's they can be made from a thread. End-to-end tests cover each:

- `getResource` gives the `Cluster`'s outputs from the last run.
- `readStackResourceOutputs` gives the resources in the state.
- A direct `RegisterResourceOutputs` tells when the inventory is stored.
- A wrapper around `SignalAndWaitForShutdown` finds the moment at which a program has declared everything.

The SDK's internals are used too: `sync_await` for an Output's value inside a constructor, and a subclass of its root
`Stack` for a run inside a provider.
"""

import asyncio
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

import grpc
import pulumi
from google.protobuf import json_format, struct_pb2
from pulumi.runtime import rpc, settings, stack, sync_await
from pulumi.runtime.proto import resource_pb2

from efa_stack.core import errors, text
from efa_stack.core.objects import Json
from efa_stack.preflight import last_state

# The file backend rewrites the checkpoint during an update, and a read can find it half written.
_CHECKPOINT_ATTEMPTS = 5
_CHECKPOINT_PAUSE_SECONDS = 0.3
_SECRET_SIGNATURE = ("4dabf18193072939515e22adb298388d", "1b47061264138c4ac30d75fd1eb44270")


class Monitor:
    def __init__(self) -> None:
        self._stub: Any = settings.get_monitor()
        self._stack = f"{pulumi.get_organization()}/{pulumi.get_project()}/{pulumi.get_stack()}"
        self._prefix = f"urn:pulumi:{pulumi.get_stack()}::{pulumi.get_project()}::"
        self._resources: dict[str, Json] | None = None

    def last_outputs(self, urn: str) -> Json:
        """Return what the last run stored: a resource keeps its outputs until it registers new ones."""
        try:
            answer = self._invoke("getResource", urn=self._prefix + urn)
        except grpc.RpcError as error:
            raise _blind(error.details()) from None
        if not isinstance(answer.get("state"), dict):
            raise _blind("Pulumi's engine gave no outputs")
        return dict(answer["state"])

    def is_declared(self, urn: str) -> bool:
        try:
            self._invoke("getResource", urn=self._prefix + urn)
        except grpc.RpcError:
            return False
        return True

    def resources(self) -> Mapping[str, Json]:
        """Never call this on a stack that has not been run: the engine panics (GetStackResourceOutputs, 3.277)."""
        if self._resources is None:
            listed = self._from_checkpoint("readStackResourceOutputs", stackName=self._stack)
            self._resources = {last_state.tail(urn): entry["outputs"] for urn, entry in listed.items()}
        return self._resources

    def stack_outputs(self) -> Json:
        return self._from_checkpoint("readStackOutputs", name=self._stack)

    def has_stack(self, name: str) -> bool:
        """Only a clear no counts as one."""
        try:
            self._invoke("readStackOutputs", name=f"{self._stack.partition('/')[0]}/{name}")
        except grpc.RpcError as error:
            return "unknown stack" not in str(error.details())
        return True

    async def store(self, urn: str, outputs: Json) -> None:
        """Register a resource's outputs. The SDK's call does not tell when they are in the state."""
        request = resource_pb2.RegisterResourceOutputsRequest(
            urn=self._prefix + urn, outputs=await rpc.serialize_properties(outputs, {})
        )
        try:
            await asyncio.to_thread(self._stub.RegisterResourceOutputs, request)
        except grpc.RpcError as error:
            raise pulumi.RunError(f"The inventory was not stored, so nothing is written: {error.details()}") from None

    def before_deletes(self, action: Callable[[], Awaitable[None]]) -> None:
        """Run `action` once the program has succeeded and declared all that it will. If it raises, nothing is deleted.

        The SDK has no hook for that moment, but it is when it tells the engine to go on to the deletes.
        """
        loop, signal = asyncio.get_running_loop(), self._stub.SignalAndWaitForShutdown

        async def act() -> None:
            await action()
            await stack.wait_for_rpcs()

        def act_first(request: object) -> object:
            asyncio.run_coroutine_threadsafe(act(), loop).result()
            return signal(request)

        self._stub.SignalAndWaitForShutdown = act_first

    def _from_checkpoint(self, function: str, **arguments: str) -> Json:
        attempts = 0
        while True:
            try:
                return dict(self._invoke(function, **arguments).get("outputs", {}))
            except grpc.RpcError as error:
                if (attempts := attempts + 1) == _CHECKPOINT_ATTEMPTS:
                    raise _blind(error.details()) from None
                time.sleep(_CHECKPOINT_PAUSE_SECONDS)

    def _invoke(self, function: str, **arguments: str) -> Json:
        request = resource_pb2.ResourceInvokeRequest(
            tok=f"pulumi:pulumi:{function}", args=json_format.ParseDict(arguments, struct_pb2.Struct())
        )
        answer: Json = _revealed(json_format.MessageToDict(getattr(self._stub.Invoke(request), "return")))
        return answer


def urn_of(resource: pulumi.Resource) -> str:
    """Return the tail of a resource's URN, once the engine has registered it."""
    return last_state.tail(str(sync_await._sync_await(resource.urn.future())))


def wait_for(output: pulumi.Output[Any]) -> None:
    """Return once an output has resolved, or raise what it raises. The program's other work goes on meanwhile."""
    sync_await._sync_await(output.future())


def _revealed(value: Any) -> Any:
    if isinstance(value, dict):
        is_secret = _SECRET_SIGNATURE in value.items()
        return _revealed(value["value"]) if is_secret else {key: _revealed(item) for key, item in value.items()}
    return list(map(_revealed, value)) if isinstance(value, list) else value


def _blind(reason: str | None) -> errors.Refusal:
    what = f"cannot be read, so neither its cluster nor this run's deletes can be checked: {text.clip(reason or '')}"
    remedy = "Run again, and without `--target` if this is the stack's first run."
    return errors.Refusal(errors.Fault("the stack's state", what, remedy))
