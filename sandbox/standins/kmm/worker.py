"""The pod that loads or unloads a module on one node, and what it does there."""

from typing import Any

import yaml

from sandbox.api import Object
from sandbox.standins import containers, objects
from sandbox.standins.containers import Container, Exited, Outcome
from sandbox.standins.kmm import names, pod_logs
from sandbox.standins.machine import Driver, Machine
from sandbox.standins.objects import dig
from sandbox.standins.world import World

FINALIZER = "kmm.node.kubernetes.io/nodemodulesconfig-reconciler"
HASH = "kmm.node.kubernetes.io/worker-hash"
_CONFIG = "kmm.node.kubernetes.io/worker-config"
_TOLERATIONS = "kmm.node.kubernetes.io/worker-tolerations"


def pod(node_config: Object, action: str, entry: Object) -> Object:
    """After internal/pod/workerpodmanager.go, 2.7."""
    node = node_config["metadata"]["name"]
    resources = {"requests": {"cpu": "500m", "memory": "64Mi"}, "limits": {"cpu": "1", "memory": "128Mi"}}
    extractor = {"name": "image-extractor", "image": entry["config"]["containerImage"], "resources": resources}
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
            "annotations": {
                _CONFIG: yaml.safe_dump(entry["config"]),
                _TOLERATIONS: yaml.safe_dump(entry.get("tolerations", [])),
                HASH: objects.digest([action, entry]),
            },
            "finalizers": [FINALIZER],
            "ownerReferences": objects.owned_by(node_config),
        },
        "spec": {
            "nodeName": node,
            "restartPolicy": "OnFailure",
            "serviceAccountName": entry["serviceAccountName"],
            "imagePullSecrets": [entry["imageRepoSecret"]] if "imageRepoSecret" in entry else [],
            "tolerations": entry.get("tolerations", []),
            "initContainers": [extractor],
            "containers": [
                {
                    "name": "worker",
                    "image": names.WORKER_IMAGE,
                    "resources": resources,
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


def is_worker(candidate: Object) -> bool:
    return names.WORKER_ACTION_LABEL in objects.labels(candidate)


def action_of(worker: Object) -> str:
    return objects.labels(worker)[names.WORKER_ACTION_LABEL]


def entry_of(worker: Object) -> Object:
    """What a NodeModulesConfig's status says once this pod has loaded the module."""
    entry = {
        "name": objects.labels(worker)[names.MODULE_LABEL],
        "namespace": worker["metadata"]["namespace"],
        "config": _annotation(worker, _CONFIG),
        "serviceAccountName": worker["spec"]["serviceAccountName"],
        "imageRepoSecret": next(iter(dig(worker, "spec.imagePullSecrets", [])), None),
        "tolerations": _annotation(worker, _TOLERATIONS),
    }
    return objects.without_empty(entry)


def has_restarted(worker: Object) -> bool:
    """The init container's restarts do not count."""
    return any(status["restartCount"] for status in dig(worker, "status.containerStatuses", []))


def fail(container: Container, world: World, reason: str, log: str = "") -> Exited:
    """None of KMM's containers leaves a termination message, so the reason is in its log alone."""
    world.log("kmm", f"pod {container.pod['metadata']['name']}: {reason}")
    world.container_logs.write(container.pod, container.spec["name"], log or f"{reason}\n")
    return Exited(1)


def run(container: Container, world: World) -> Outcome:
    config, machine = _annotation(container.pod, _CONFIG), container.machine
    if container.is_init and not world.registry.has_driver_image(container.image):
        return containers.pull_failure(container.image, "manifest unknown")
    if container.is_init:
        error = _extract(config, machine, world)
        return fail(container, world, error) if error else Exited()
    changes_before = len(machine.history)
    error, log = _modprobe(container.pod, config, machine, world)
    if len(machine.history) > changes_before:
        world.machine_changed(machine)
    if error:
        return fail(container, world, error, log)
    world.container_logs.write(container.pod, container.spec["name"], log)
    return Exited()


def _annotation(worker: Object, key: str) -> Any:
    text = worker["metadata"]["annotations"].get(key, "")
    return yaml.load(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _extract(config: Object, machine: Machine, world: World) -> str | None:
    image = config["containerImage"]
    if not world.registry.runs_on(image, machine.group.arch):
        return "exec /bin/sh: exec format error"
    build = world.registry.built.get(image)
    if build and build.kernel != config["kernelVersion"]:
        return f"cp: cannot stat '/opt/lib/modules/{config['kernelVersion']}': No such file or directory"
    return None


def _modprobe(worker: Object, config: Object, machine: Machine, world: World) -> tuple[str | None, str]:
    """Returns modprobe's error, and the worker's log."""
    module = config["modprobe"].get("moduleName", objects.labels(worker)[names.MODULE_LABEL])
    arguments = dig(config, f"modprobe.args.{action_of(worker).lower()}", [])
    modules = [*(word for word in arguments if not word.startswith("-")), module]
    if action_of(worker) == "Unload":
        error = _unload(modules, machine)
        return error, pod_logs.of_worker(["-rvd", "/tmp/opt", *arguments, module], error)
    # The node's own module goes before the new one is tried, and is never put back (internal/worker/worker.go, 2.7).
    in_tree = config.get("inTreeModulesToRemove") or [config.get("inTreeModuleToRemove", "")]
    if error := _unload(in_tree, machine):
        return error, pod_logs.of_worker(["-rv", *in_tree], error, removing="".join(in_tree))
    # Without --all, modprobe takes every word after the first for a parameter.
    error = _load(modules if "--all" in arguments else modules[:1], config, machine, world)
    return error, pod_logs.of_worker(["-vd", "/tmp/opt", *arguments, module], error)


def _load(modules: list[str], config: Object, machine: Machine, world: World) -> str | None:
    image = config["containerImage"]
    build = world.registry.built.get(image)
    if config["kernelVersion"] != machine.kernel.removesuffix("+"):
        return f"modprobe: FATAL: Module {modules[0]} not found in directory /tmp/opt/lib/modules/{machine.kernel}"
    if "driverLoadFails" in machine.faults or world.registry.fault(image) == "doesNotLoad":
        return f"modprobe: ERROR: could not insert '{modules[0]}': Unknown symbol in module, or unknown parameter"
    if machine.group.secure_boot and build and not build.signed:
        return f"modprobe: ERROR: could not insert '{modules[0]}': Key was rejected by service"
    for module in modules:
        if module == "efa_nv_peermem" and _awaits_nvidias_driver(machine):
            return f"modprobe: ERROR: could not insert '{module}': Unknown symbol in module, or unknown parameter"
        machine.load(module, Driver(image, build.supports) if build else Driver(image))
    return None


def _awaits_nvidias_driver(machine: Machine) -> bool:
    """A node without GPUs is spared, so that EFA can be tested alone."""
    has_gpus = any(device.vendor == "10de" for device in machine.pci)
    return has_gpus and "nvidia" not in machine.modules and not dig(machine.group.options, "gpu.hostDriver")


def _unload(modules: list[str], machine: Machine) -> str | None:
    for module in modules:
        if module in machine.modules and machine.in_use(module):
            return f"modprobe: FATAL: Module {module} is in use."
        machine.unload(module)
    return None
