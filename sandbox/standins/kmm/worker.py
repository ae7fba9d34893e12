"""The pod that loads or unloads a module on one node, and what it does there."""

import json

from sandbox.api import Object
from sandbox.standins import containers, objects
from sandbox.standins.containers import Container, Exited, Outcome
from sandbox.standins.kmm import names
from sandbox.standins.machine import Driver, Machine
from sandbox.standins.objects import dig
from sandbox.standins.world import World

_ENTRY = "kmm.node.kubernetes.io/module-entry"
_IMAGE = "registry.example.com/kmm/worker:latest"


def pod(node_config: Object, action: str, entry: Object) -> Object:
    node = node_config["metadata"]["name"]
    privileged = bool(dig(entry, "config.modprobe.firmwarePath"))
    confined = {"capabilities": {"add": ["SYS_MODULE"]}, "runAsUser": 0, "seLinuxOptions": {"type": "spc_t"}}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {
            "name": f"kmm-worker-{node}-{entry['name']}",
            "namespace": entry["namespace"],
            "labels": {
                names.WORKER_ACTION_LABEL: action,
                names.MODULE_LABEL: entry["name"],
                "app.kubernetes.io/component": "worker",
            },
            "annotations": {_ENTRY: json.dumps(entry)},
            "ownerReferences": objects.owned_by(node_config),
        },
        "spec": {
            "nodeName": node,
            "restartPolicy": "OnFailure",
            "serviceAccountName": entry["serviceAccountName"],
            "imagePullSecrets": [entry["imageRepoSecret"]] if "imageRepoSecret" in entry else [],
            "tolerations": entry.get("tolerations", []),
            "initContainers": [{"name": "image-extractor", "image": entry["config"]["containerImage"]}],
            "containers": [
                {
                    "name": "worker",
                    "image": _IMAGE,
                    "args": ["kmod", action.lower()],
                    "securityContext": {"privileged": True} if privileged else confined,
                }
            ],
            "volumes": [
                {"name": "lib-modules", "hostPath": {"path": "/lib/modules", "type": "Directory"}},
                {"name": "tmp", "emptyDir": {}},
                {"name": "config", "downwardAPI": {}},
            ],
        },
    }


def task_of(worker: Object) -> tuple[str, Object]:
    """The action, and the NodeModulesConfig entry that it is for."""
    return objects.labels(worker)[names.WORKER_ACTION_LABEL], json.loads(worker["metadata"]["annotations"][_ENTRY])


def is_worker(candidate: Object) -> bool:
    return _ENTRY in dig(candidate, "metadata.annotations", {})


def run(container: Container, world: World) -> Outcome:
    action, entry = task_of(container.pod)
    config, machine = entry["config"], container.machine
    if container.is_init:
        return _extract(config, machine, world)
    changes_before = len(machine.history)
    module = config["modprobe"].get("moduleName", entry["name"])
    arguments = dig(config, f"modprobe.args.{action.lower()}", [])
    modules = [*(word for word in arguments if not word.startswith("-")), module]
    if action == "Load":
        # Without --all, modprobe takes every word after the first for a parameter.
        outcome = _load(modules if "--all" in arguments else modules[:1], config, machine, world)
    else:
        outcome = _unload(modules, machine)
    if len(machine.history) > changes_before:
        world.machine_changed(machine)
    return outcome


def _extract(config: Object, machine: Machine, world: World) -> Outcome:
    image = config["containerImage"]
    if not world.registry.has_driver_image(image):
        return containers.pull_failure(image, "manifest unknown")
    build = world.registry.built.get(image)
    if build and build.arch != machine.group.arch:
        return Exited(1, "exec /bin/sh: exec format error")
    if build and build.kernel != config["kernelVersion"]:
        return Exited(1, f"cp: cannot stat '/opt/lib/modules/{config['kernelVersion']}': No such file or directory")
    return Exited()


def _load(modules: list[str], config: Object, machine: Machine, world: World) -> Exited:
    module = modules[0]
    if config["kernelVersion"] != machine.kernel.removesuffix("+"):
        return Exited(
            1, f"modprobe: FATAL: Module {module} not found in directory /tmp/opt/lib/modules/{machine.kernel}"
        )
    removal = _unload(config.get("inTreeModulesToRemove") or [config.get("inTreeModuleToRemove", "")], machine)
    if removal.code:
        return removal
    if "driverLoadFails" in machine.faults:
        return Exited(
            1, f"modprobe: ERROR: could not insert '{module}': Unknown symbol in module, or unknown parameter"
        )
    image = config["containerImage"]
    build = world.registry.built.get(image)
    for each in modules:
        machine.load(each, Driver(image, build.supports) if build else Driver(image))
    return Exited()


def _unload(modules: list[str], machine: Machine) -> Exited:
    for module in modules:
        if module in machine.modules and machine.in_use(module):
            return Exited(1, f"modprobe: FATAL: Module {module} is in use.")
        machine.unload(module)
    return Exited()
