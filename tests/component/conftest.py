"""Runs a program under Pulumi's mocks, against a canned API server."""

import asyncio
import dataclasses
import logging

import pulumi
import pytest
from pulumi.runtime import mocks, stack

from efa_stack.cluster.reader import Reader
from efa_stack.cluster.transport import Rejected
from efa_stack.core import errors

# As in Pulumi's own launcher: a failed run leaves futures that nobody awaits.
logging.getLogger("asyncio").setLevel(logging.CRITICAL)

APIS = {
    "v1": {"Namespace": False, "ConfigMap": True, "ServiceAccount": True},
    "apps/v1": {"DaemonSet": True},
    "nfd.k8s-sigs.io/v1alpha1": {"NodeFeatureRule": False},
}


class Server:
    """A plain cluster with NFD and one scanned node without EFA. It has whatever the mocks have created."""

    context = "canned"

    def __init__(self):
        self.objects = {"namespaces/kube-system": {"metadata": {"uid": "uid"}}}
        self.unscanned = []

    def request(self, method, path, *, query=None, **_):
        version = path.removeprefix("/apis/").removeprefix("/api/")
        if method == "POST":
            return {"status": {"allowed": True}}
        if path == "/apis":
            return {"groups": [{"versions": [{"groupVersion": name}]} for name in APIS]}
        if version in APIS:
            kinds = APIS[version].items()
            return {
                "resources": [{"kind": kind, "name": f"{kind.lower()}s", "namespaced": scope} for kind, scope in kinds]
            }
        if query is not None:
            items = self._nodes(query["labelSelector"]) if path.endswith("/nodes") else []
            rows = [{"cells": [item["metadata"]["name"]]} for item in items]
            return {"metadata": {}, "items": items, "columnDefinitions": [{"name": "Name"}], "rows": rows}
        if found := self.objects.get("/".join(path.split("/")[-2:])):
            return found
        raise Rejected(404, errors.Fault(path, "not found"))

    def _nodes(self, selector):
        if selector.endswith("kernel-version.major"):
            return [{"metadata": {"name": "worker"}}]
        return self.unscanned if "kernel-version.major," in selector else []


@dataclasses.dataclass
class Engine(pulumi.runtime.Mocks):
    server: Server
    preview: bool = False
    after: dict = dataclasses.field(default_factory=dict)
    """The logical names of the registered resources, each with those that it depends on."""

    def new_resource(self, args):
        if self.preview:
            return None, args.inputs
        if "kind" in args.inputs:
            created = args.inputs | {"metadata": args.inputs["metadata"] | {"uid": args.name}}
            self.server.objects[f"{created['kind'].lower()}s/{created['metadata']['name']}"] = created
        return args.name, args.inputs

    def call(self, args):
        return {}

    def run(self, program):
        after = self.after

        class Monitor(mocks.MockMonitor):
            def RegisterResource(self, request):
                after[request.name] = {urn.rpartition("::")[2] for urn in request.dependencies}
                return super().RegisterResource(request)

        async def main():
            pulumi.runtime.settings.reset_options()
            pulumi.runtime.set_mocks(self, "project", "stack", self.preview, monitor=Monitor(self))
            await stack.run_pulumi_func(program)

        asyncio.run(main())


@pytest.fixture
def engine(monkeypatch):
    server = Server()
    monkeypatch.setattr(Reader, "connect", lambda *_: Reader(server))
    return Engine(server)
