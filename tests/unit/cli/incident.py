"""A cluster in memory whose pods have logs, and the commands that are run on it."""

import dataclasses

from typer import testing

from efa_stack.cli import main
from efa_stack.cluster.transport import Rejected
from efa_stack.core import errors
from efa_stack.efa.driver import kmm, work
from tests.unit.efa.live import Cluster
from tests.unit.efa.worlds import node

MODPROBE = "modprobe: ERROR: could not insert 'efa': Unknown symbol in module"


class WithLogs(Cluster):
    def __init__(self, *nodes):
        super().__init__(*nodes)
        self.logs, self.log_reads = {}, []

    def text(self, path, query):
        pod = path.split("/")[-2]
        self.log_reads.append(pod)
        if "pods/log" in self.forbidden:
            raise Rejected(403, errors.Fault(path, "forbidden"))
        if isinstance(log := self.logs.get(pod, ""), Exception):
            raise log
        return "".join(log.splitlines(keepends=True)[-int(query["tailLines"]) :])[: int(query["limitBytes"])]

    def fail_modprobe(self, name):
        config = self.get("NodeModulesConfig", name)
        config["status"] = {}
        image = config["spec"]["modules"][0]["config"]["containerImage"]
        self.add_nodes(dataclasses.replace(node(name), allocatable={}))
        self.get("Module", "aws-efa")["metadata"]["finalizers"] = ["kmm"]
        labels = {kmm.MODULE_LABEL: "aws-efa", work.ACTION_LABEL: "Load"}
        spec = {"nodeName": name, "containers": [{"name": "worker", "image": image}]}
        metadata = {"namespace": "efa-system", "labels": labels}
        self.add("Pod", f"worker-{name}", metadata, spec=spec, status=crashing("worker"))
        self.logs[f"worker-{name}"] = f"Starting worker\n{MODPROBE}\nFatal error\n"


def crashing(container):
    state = {"state": {"waiting": {"reason": "CrashLoopBackOff"}}, "lastState": {"terminated": {"exitCode": 1}}}
    return {"phase": "Running", "containerStatuses": [{"name": container, **state}]}


def run(*words):
    return testing.CliRunner().invoke(main.app, [*words, "--context", "memory"], catch_exceptions=False)
