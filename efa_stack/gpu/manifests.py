"""The manifests of the container toolkit and the device plugin."""

from efa_stack.core import manifests, objects, placement
from efa_stack.core.nodes import Node
from efa_stack.core.objects import Api, Json
from efa_stack.gpu import pods, scripts
from efa_stack.gpu.pods import BOTH_WAYS, CREATED, FROM_HOST, Container, Mount, host
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, Target

RUNTIME_CLASSES = Api("node.k8s.io/v1", "RuntimeClass", "runtimeclasses", namespaced=False)
RUNTIME_CLASS = "efa-stack-nvidia"
DRIVER_CHECK = "driver-validation"

_HANDLER = "nvidia"
_INSTALL_ROOT = "/usr/local/nvidia"
_HOOKS = "/usr/share/containers/oci/hooks.d"
_DRIVER_READY = f"{scripts.VALIDATIONS}/driver-ready"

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


def runtime_class() -> Json:
    return manifests.new(RUNTIME_CLASSES, RUNTIME_CLASS, handler=_HANDLER)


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
    runtime = _runtime(target, snapshot)
    runtime_env, runtime_mounts = _runtime_access(runtime)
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


def _runtime(target: Target, snapshot: Snapshot) -> str:
    if chosen := target.settings.container_toolkit.runtime or ("crio" if target.open_shift else None):
        return chosen
    in_use = {runtime_of(node) for node in snapshot.candidates if TOOLKIT in target.parts_on(node)}
    detected = next((runtime for runtime in ("containerd", "crio") if runtime in in_use), None)
    return detected or configured_runtime(snapshot.daemon_sets.get(TOOLKIT.name)) or "containerd"


def _runtime_access(runtime: str) -> tuple[dict[str, str], list[Mount]]:
    drop_ins, file = ("crio.conf.d", "99-nvidia.conf") if runtime == "crio" else ("conf.d", "99-nvidia.toml")
    env = {
        **dict.fromkeys(("RUNTIME_CONFIG", f"{runtime.upper()}_CONFIG"), "/runtime/config-dir/config.toml"),
        "RUNTIME_DROP_IN_CONFIG": f"/runtime/config-dir.d/{file}",
        "RUNTIME_DROP_IN_CONFIG_HOST_PATH": f"/etc/{runtime}/{drop_ins}/{file}",
    }
    mounts = [
        host(f"/etc/{runtime}", "/runtime/config-dir/", kind=CREATED),
        host(f"/etc/{runtime}/{drop_ins}", "/runtime/config-dir.d/", kind=CREATED),
    ]
    if runtime == "containerd":
        env |= dict.fromkeys(("RUNTIME_SOCKET", "CONTAINERD_SOCKET"), "/runtime/sock-dir/containerd.sock")
        env["CONTAINERD_RUNTIME_CLASS"] = _HANDLER
        mounts.append(host("/run/containerd", "/runtime/sock-dir/"))
    return env, mounts


def _await_driver(target: Target, image: str) -> list[Container]:
    """The validator waits for this file only under NVIDIA's operator, and could pass before Fabric Manager is up."""
    wait = scripts.command(scripts.AWAIT_FILE, f"{scripts.VALIDATIONS}/.driver-ctr-ready")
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
    start = scripts.command(scripts.START_WITH_DRIVER, _DRIVER_READY, "0", "nvidia-device-plugin")
    main = Container(PLUGIN.name, image, start, env | all_gpus | _NO_RDMA_DEVICES, [_SOCKETS, *_TO_USE_DRIVER])
    return pods.spec([*_await_driver(target, image), check], [main], runtimeClassName=RUNTIME_CLASS)


def _plugin_alone(target: Target) -> Json:
    # Under SELinux, only a privileged container reaches the kubelet's socket.
    context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
    extra = {} if target.open_shift else {"securityContext": context}
    image = target.settings.device_plugin.image
    return pods.spec([], [Container(PLUGIN.name, image, [], _NO_RDMA_DEVICES, [_SOCKETS], extra=extra)])
