"""A cluster in memory with pods, Jobs and logs, on which `efa-stack explain` runs."""

import json

from typer import testing

from efa_stack.cli import main
from efa_stack.cluster.transport import Rejected
from efa_stack.core import errors
from tests.unit.preflight.api import Api
from tests.unit.preflight.world import new

EFA, AWS, GPU = "fms.io/efa", "vpc.amazonaws.com/efa", "nvidia.com/gpu"
ZONE = "topology.kubernetes.io/zone"
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
WHOLE_NODE = {EFA: 4, GPU: 8}


def container(limits=None, name="main", **fields):
    quantities = {resource: str(count) for resource, count in (limits or {}).items()}
    return {"name": name, "image": "train", "resources": {"limits": quantities}, **fields}


class Scene:
    """It is the reader's connection, too."""

    context = "memory"

    def __init__(self, api=None):
        self.api = api or Api()
        self.api.kinds["batch/v1"] = {"Job": True}
        self.logs, self.requests, self.confined = {}, [], False

    def request(self, method, path, *, query=None, **options):
        self.requests.append(path)
        if self.confined and path == "/api/v1/pods":
            raise Rejected(403, errors.Fault(path, "forbidden"))
        if path.endswith("/events"):
            query = {}
        return self.api.request(method, path, query=query, **options)

    def text(self, path, query):
        self.requests.append(path)
        if "pods/log" in self.api.forbidden:
            raise Rejected(403, errors.Fault(path, "forbidden"))
        key = path.split("/")[-2], query["container"], query["previous"] == "true"
        return self.logs.get(key, "")[: int(query["limitBytes"])]

    def node(
        self, name, offers=WHOLE_NODE, *, zone="a", kind="p4d.24xlarge", labels=None, ready=True, kernel="", **spec
    ):
        labels = {ZONE: zone, "node.kubernetes.io/instance-type": kind, **(labels or {})}
        status = {
            "allocatable": {resource: str(count) for resource, count in offers.items()},
            "conditions": [{"type": "Ready", "status": str(ready)}],
            "nodeInfo": {"kernelVersion": kernel},
        }
        self.api.put(new("Node", name, metadata={"labels": labels}, spec=spec, status=status))

    def pod(
        self, name, limits=WHOLE_NODE, *, on=None, said="", owner="", labels=None, status=None, namespace="ml", **spec
    ):
        """`said` is the scheduler's message."""
        spec = {"containers": [container(limits)], **spec}
        metadata = {"labels": labels or {}}
        if owner:
            kind, _, owner_name = owner.partition("/")
            metadata["ownerReferences"] = [{"kind": kind, "name": owner_name, "controller": True}]
        usual = {"phase": "Pending"}
        if on:
            spec["nodeName"] = on
            running = [{"name": entry["name"], "ready": True, "state": {"running": {}}} for entry in spec["containers"]]
            usual = {"phase": "Running", "containerStatuses": running}
        elif said:
            usual["conditions"] = [
                {"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": said}
            ]
        return self.api.put(new("Pod", name, namespace, metadata=metadata, spec=spec, status=usual | (status or {})))

    def job(self, name, limits=WHOLE_NODE, *, condition=None, labels=None, **spec):
        spec["template"] = {"spec": {"containers": [container(limits)]}}
        status = {"conditions": [{"status": "True", **condition}] if condition else []}
        return self.api.put(
            new("Job", name, "ml", "batch/v1", metadata={"labels": labels or {}}, spec=spec, status=status)
        )

    def log(self, pod, *messages, host=None, container="main", previous=False):
        key = pod, container, previous
        self.logs[key] = self.logs.get(key, "") + "".join(
            f"{host or pod}:1:2 [0] NCCL INFO {message}\n" for message in messages
        )

    def run(self, *arguments):
        return testing.CliRunner().invoke(
            main.app, ["explain", "--context", "memory", *arguments], catch_exceptions=False
        )

    def explain(self, name="p"):
        result = self.run(f"ml/{name}", "--json")
        assert result.exit_code in (0, 1), result.output
        answer = Answer(json.loads(result.stdout))
        assert result.exit_code == bool(answer.faults)
        return answer


class Answer:
    def __init__(self, document):
        self.document = document
        self.faults = [finding["cause"] for finding in document["findings"] if finding["fault"]]
        self.notes = [finding["cause"] for finding in document["findings"] if not finding["fault"]]
        self.not_checked = "\n".join(document["notChecked"])

    def __getitem__(self, cause):
        [finding] = [finding for finding in self.document["findings"] if finding["cause"] == cause]
        return finding
