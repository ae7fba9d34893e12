"""Runs a program under Pulumi's mocks, against the cluster in memory."""

import asyncio
import dataclasses
import logging
import threading

import pulumi
import pytest
from google.protobuf import json_format
from pulumi.runtime import mocks, stack

from efa_stack.cluster.reader import Reader
from tests.unit.preflight.world import World

# As in Pulumi's own launcher: a failed run leaves futures that nobody awaits.
logging.getLogger("asyncio").setLevel(logging.CRITICAL)


@dataclasses.dataclass
class Engine(pulumi.runtime.Mocks):
    world: World
    preview: bool = False
    skipped: tuple = ()
    """The logical names that `--target` leaves out."""
    believed: tuple = ()
    """The logical names that the state holds unchanged, so that nothing is written."""
    store_seconds: float = 0
    written: threading.Event = dataclasses.field(default_factory=threading.Event)
    nfd_runs: bool = True
    requests: dict = dataclasses.field(default_factory=dict)
    """The last run's registrations, by logical name."""
    events: list = dataclasses.field(default_factory=list)
    state: dict = dataclasses.field(default_factory=dict)
    """The outputs that the runs so far have left, by URN."""
    answer: dict | None = None
    """What `getResource` gives, if it is not to work."""

    @property
    def after(self):
        """Each registered resource with those that it depends on."""
        return {name: {urn.rpartition("::")[2] for urn in entry.dependencies} for name, entry in self.requests.items()}

    def new_resource(self, args):
        if self.preview or args.name in self.skipped:
            return None, args.inputs
        if "kind" in args.inputs and "-left-" not in args.name and args.name not in self.believed:
            self.events.append(f"write {args.name}")
            self.world.write(args.inputs, self)
            self.written.set()
            if self.nfd_runs:
                self.world.reconcile()
        return args.name, args.inputs

    def call(self, args):
        if args.token == "pulumi:pulumi:readStackResourceOutputs":
            return {"outputs": {urn: {"outputs": outputs} for urn, outputs in self.state.items()}}
        return {}

    def run(self, program):
        self.requests.clear()

        async def main():
            pulumi.runtime.settings.reset_options()
            pulumi.runtime.set_mocks(self, "project", "stack", self.preview, monitor=_Monitor(self))
            await stack.run_pulumi_func(program)

        asyncio.run(main())


class _Monitor(mocks.MockMonitor):
    """Unlike Pulumi's, it gives URNs their whole chain of types, and keeps outputs from one run to the next."""

    def make_urn(self, parent, type_, name):
        above = parent.split("::")[2] + "$" if parent and "pulumi:pulumi:Stack" not in parent else ""
        return f"urn:pulumi:stack::project::{above}{type_}::{name}"

    def RegisterResource(self, request):
        self.mocks.requests[request.name] = request
        response = super().RegisterResource(request)
        if request.custom:
            self.mocks.state[response.urn] = json_format.MessageToDict(request.object)
        else:
            self.mocks.state.setdefault(response.urn, {})
        return response

    def RegisterResourceOutputs(self, request):
        if request.urn.endswith("::cluster"):
            # Long enough for a write that does not wait for this to overtake it.
            self.mocks.written.wait(self.mocks.store_seconds)
        self.mocks.events.append(f"store {request.urn.rpartition('::')[2]}")
        self.mocks.state[request.urn] = json_format.MessageToDict(request.outputs)
        return super().RegisterResourceOutputs(request)

    def Invoke(self, request):
        response = super().Invoke(request)
        if request.tok == "pulumi:pulumi:getResource":
            working = {"state": self.mocks.state[request.args["urn"]]}
            getattr(response, "return").Clear()
            getattr(response, "return").update(working if self.mocks.answer is None else self.mocks.answer)
        return response


@pytest.fixture
def engine(monkeypatch):
    world = World()
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(world.api))
    return Engine(world)
