"""The manifests of the container toolkit and the device plugin."""

import posixpath

from efa_stack.core import manifests, objects, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.gpu import pods, runtimes, scripts
from efa_stack.gpu.pods import BOTH_WAYS, CREATED, FROM_HOST, Container, Mount, host
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, Target

RUNTIME_CLASSES = Api("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", namespaced=False)
RUNTIME_CLASS = "efa-stack-nvidia"
DRIVER_CHECK = "driver-validation"
CUDA_CHECK = "cuda-validation"
HANDLER = "nvidia"
"""Also the name of the RuntimeClass that charts and examples expect."""

_INSTALL_ROOT = "/usr/local/nvidia"
_HOOKS = "/usr/share/containers/oci/hooks.d"
_DRIVER_READY = f"{scripts.VALIDATIONS}/driver-ready"
_PROBED = f"{scripts.VALIDATIONS}/.driver-ctr-ready"
_UNPRIVILEGED = {"securityContext": {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}}

_VALIDATIONS = host(scripts.VALIDATIONS, kind=CREATED, propagation=BOTH_WAYS)
_SOCKETS = host(manifests.DEVICE_PLUGINS)
_TO_USE_DRIVER = (
    host(scripts.VALIDATIONS, kind=CREATED),
    host("/run/nvidia/driver", "/driver-root", kind=CREATED, propagation=FROM_HOST),
    pods.HOST_ROOT,
    host("/var/run/cdi", kind=CREATED),
)
# Some releases of the plugin default to giving GPU pods every uverbs device, EFA's included.
_NO_RDMA_DEVICES = {"MOFED_ENABLED": "false"}


def runtime_class(name: str = RUNTIME_CLASS) -> Json:
    return manifests.new(RUNTIME_CLASSES, name, handler=HANDLER)


def runtime_of(node: Node) -> str:
    """Return the node's container runtime, spelt as the toolkit does."""
    return node.runtime.partition(":")[0].replace("-", "")


def configured_runtime(toolkit: Json | None) -> str | None:
    for container in placement.pod_spec(toolkit).get("containers", []):
        for variable in container.get("env", []):
            if variable["name"] == "RUNTIME":
                return str(variable.get("value", ""))
    return None


def toolkit(target: Target, snapshot: Snapshot) -> Json:
    wanted = target.settings.container_toolkit
    runtime = chosen_runtime(target, snapshot)
    runtime_env, runtime_mounts = _runtime_access(runtime, _containerd(target, snapshot))
    check = Container(
        DRIVER_CHECK,
        wanted.validator_image,
        ["nvidia-validator"],
        {"COMPONENT": "driver", "WITH_WAIT": "true", **pods.NO_GPUS},
        [
            host("/run/nvidia/driver", kind=CREATED, propagation=FROM_HOST),
            _VALIDATIONS,
            pods.HOST_ROOT,
            host("/dev/char", "/host-dev-char"),
        ],
        {"OPERATOR_NAMESPACE": "metadata.namespace"},
    )
    env = {
        "ROOT": _INSTALL_ROOT,
        "RUNTIME": runtime,
        "TOOLKIT_PID_FILE": "/run/nvidia/toolkit/toolkit.pid",
        "CDI_ENABLED": "true",
        "NVIDIA_CONTAINER_RUNTIME_MODE": "cdi",
        "NVIDIA_CONTAINER_RUNTIME_MODES_CDI_DEFAULT_KIND": "management.nvidia.com/gpu",
        "NVIDIA_RUNTIME_SET_AS_DEFAULT": "false",
        "CRIO_CONFIG_MODE": "config",
        "NRI_NAMESPACE": target.settings.namespace,
    }
    hooks = _HOOKS if runtime == "crio" and not target.open_shift else "/run/containers/oci/hooks.d"
    mounts = [
        *_TO_USE_DRIVER,
        host("/run/nvidia/toolkit", kind=CREATED),
        host(_INSTALL_ROOT, kind=CREATED),
        host(hooks, _HOOKS, kind=CREATED),
        *runtime_mounts,
    ]
    # The pause avoids a race with containerd's restart.
    start = scripts.command(scripts.START_WITH_DRIVER, _DRIVER_READY, "5", "nvidia-toolkit")
    main = Container("nvidia-container-toolkit-ctr", wanted.image, start, env | pods.NO_GPUS | runtime_env, mounts)
    pod = pods.spec([*_await_driver(target, wanted.image), check], [main], hostPID=True)
    return pods.daemon_set(target, TOOLKIT, TOOLKIT.name, pod, config=objects.digest([pod, target.mode]))


def plugin(target: Target) -> Json:
    pod = _plugin_beside_toolkit(target) if TOOLKIT in target.parts else _plugin_alone(target)
    return pods.daemon_set(target, PLUGIN, PLUGIN.name, pod, config=objects.digest(pod))


def chosen_runtime(target: Target, snapshot: Snapshot) -> str:
    if chosen := target.settings.container_toolkit.runtime or ("crio" if target.open_shift else None):
        return chosen
    in_use = {runtime_of(node) for node in snapshot.candidates if TOOLKIT in target.parts_on(node)}
    detected = next((runtime for runtime in ("containerd", "crio") if runtime in in_use), None)
    return detected or configured_runtime(snapshot.daemon_sets.get(TOOLKIT.name)) or "containerd"


def _containerd(target: Target, snapshot: Snapshot) -> runtimes.Containerd:
    """One DaemonSet serves one layout. It keeps its own for as long as a node has that, or none has any."""
    if not target.is_third:
        return runtimes.STOCK
    live = runtimes.configured_containerd(snapshot.daemon_sets.get(TOOLKIT.name))
    served = [node for node in snapshot.candidates if TOOLKIT in target.parts_on(node)]
    in_use = list(filter(None, map(runtimes.containerd_of, served)))
    return live if live in in_use else min(in_use, key=lambda paths: paths.socket, default=live)


def _runtime_access(runtime: str, containerd: runtimes.Containerd) -> tuple[dict[str, str], list[Mount]]:
    drop_ins, file = ("crio.conf.d", "99-nvidia.conf") if runtime == "crio" else ("conf.d", "99-nvidia.toml")
    directory, config = posixpath.split("/etc/crio/config.toml" if runtime == "crio" else containerd.config)
    env = {
        **dict.fromkeys(("RUNTIME_CONFIG", f"{runtime.upper()}_CONFIG"), f"/runtime/config-dir/{config}"),
        "RUNTIME_DROP_IN_CONFIG": f"/runtime/config-dir.d/{file}",
        "RUNTIME_DROP_IN_CONFIG_HOST_PATH": f"/etc/{runtime}/{drop_ins}/{file}",
    }
    mounts = [
        host(directory, "/runtime/config-dir/", kind=CREATED),
        host(f"/etc/{runtime}/{drop_ins}", "/runtime/config-dir.d/", kind=CREATED),
    ]
    if runtime == "containerd":
        env |= dict.fromkeys(("RUNTIME_SOCKET", "CONTAINERD_SOCKET"), "/runtime/sock-dir/containerd.sock")
        env["CONTAINERD_RUNTIME_CLASS"] = HANDLER
        env |= {"RUNTIME_CONFIG_SOURCE": f"file=/host{containerd.source}"} if containerd.source else {}
        mounts.append(host(posixpath.dirname(containerd.socket), "/runtime/sock-dir/"))
    return env, mounts


def _await_driver(target: Target, image: str) -> list[Container]:
    """The validator waits for this file only under NVIDIA's operator, and could pass before Fabric Manager is up."""
    wait = scripts.command(scripts.AWAIT_FILE, _PROBED)
    return [Container("wait-for-driver", image, wait, pods.NO_GPUS, [_VALIDATIONS])] if DRIVER in target.parts else []


def _plugin_beside_toolkit(target: Target) -> Json:
    image, all_gpus = target.settings.device_plugin.image, {"NVIDIA_VISIBLE_DEVICES": "all"}
    check = Container(
        "toolkit-validation",
        target.settings.container_toolkit.validator_image,
        ["nvidia-validator"],
        {"COMPONENT": "toolkit", "WITH_WAIT": "false", **all_gpus},
        [_VALIDATIONS],
    )
    env = {
        "PASS_DEVICE_SPECS": "true",
        "FAIL_ON_INIT_ERROR": "true",
        "DEVICE_ID_STRATEGY": "uuid",
        "DEVICE_LIST_STRATEGY": "cdi-annotations,cdi-cri",
        "CDI_ENABLED": "true",
        "CDI_ANNOTATION_PREFIX": "cdi.k8s.io/",
        "NVIDIA_CDI_HOOK_PATH": f"{_INSTALL_ROOT}/toolkit/nvidia-cdi-hook",
        "NVIDIA_DRIVER_CAPABILITIES": "all",
    }
    arguments = (_DRIVER_READY, "0", "nvidia-device-plugin")
    if target.gdrcopy and DRIVER in target.parts:
        start = scripts.command(scripts.START_WITH_GDRCOPY, *arguments, _PROBED, "/sys/module/gdrdrv")
    else:
        start = scripts.command(scripts.START_WITH_DRIVER, *arguments)
        env |= _nodes_own_gdrcopy(target)
    main = Container(PLUGIN.name, image, start, env | all_gpus | _NO_RDMA_DEVICES, [_SOCKETS, *_TO_USE_DRIVER])
    return _behind_cuda(target, [*_await_driver(target, image), check], main, runtimeClassName=RUNTIME_CLASS)


def _plugin_alone(target: Target) -> Json:
    # Under SELinux, only a privileged container reaches the kubelet's socket.
    extra = {} if target.open_shift else _UNPRIVILEGED
    image, env = target.settings.device_plugin.image, _NO_RDMA_DEVICES | _nodes_own_gdrcopy(target)
    return _behind_cuda(target, [], Container(PLUGIN.name, image, [], env, [_SOCKETS], extra=extra))


def _nodes_own_gdrcopy(target: Target) -> dict[str, str]:
    return {"GDRCOPY_ENABLED": "true"} if target.gdrcopy else {}


def _behind_cuda(target: Target, init: list[Container], main: Container, **fields: object) -> Json:
    """The check requests no GPU, so it runs on a full node. It sees the jobs only among the host's processes."""
    if not target.is_third:
        return pods.spec(init, [main], **fields)
    env = {"NVIDIA_VISIBLE_DEVICES": "all", "NVIDIA_DRIVER_CAPABILITIES": "compute,utility"}
    image = target.settings.container_toolkit.validator_image
    check = Container(CUDA_CHECK, image, scripts.command(scripts.CHECK_CUDA), env, [])
    return pods.spec([*init, check], [main], hostPID=True, **fields)
