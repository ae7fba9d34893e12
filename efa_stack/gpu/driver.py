"""The manifests of the driver and of the vGPU manager, which is a driver too."""

import dataclasses
import json

from efa_stack.core import manifests, objects, placement
from efa_stack.core.objects import Json, dig
from efa_stack.core.pods import Pod
from efa_stack.gpu import builds, labels, pods, scripts, variants
from efa_stack.gpu.manifests import chosen_runtime
from efa_stack.gpu.pods import BOTH_WAYS, CREATED, FROM_HOST, Container, Mount, host
from efa_stack.gpu.state import Snapshot
from efa_stack.gpu.target import DRIVER, PLUGIN, TOOLKIT, Target
from efa_stack.gpu.variants import Variant

PREPARE = "prepare-node"
MANAGER = "k8s-driver-manager"
GDRCOPY = "nvidia-gdrcopy-ctr"
BUILDER = "openshift-driver-toolkit-ctr"
NO_BUILDER_IMAGE = "openshift.driver-toolkit.rhcos-image-missing"

_WITH_GDRCOPY = "efa-stack/gdrcopy"
_PARAMETERS = "nvidia-module-parameters"
_SHARED_PATH = "/mnt/shared-nvidia-driver-toolkit"
"""Fixed in NVIDIA's image."""

_SHARED = Mount({"name": "shared", "emptyDir": {}}, manifests.mount("shared", _SHARED_PATH))
_RUN = host("/run/nvidia", kind=CREATED, propagation=BOTH_WAYS)
_OS_RELEASE = host("/etc/os-release", "/host-etc/os-release", read_only=True)
_MELLANOX = host("/run/mellanox/drivers", kind=CREATED, propagation=FROM_HOST)
_MELLANOX_SOURCES = host("/run/mellanox/drivers/usr/src", kind=CREATED, propagation=FROM_HOST)
_TO_LOAD_MODULES = (
    _RUN,
    host("/var/log"),
    host("/dev/log"),
    host("/sys/module/firmware_class/parameters/path"),
    host("/run/nvidia/driver/lib/firmware", "/lib/firmware", kind=CREATED),
)


def parameters(target: Target) -> Json:
    """Return a ConfigMap that always has every file: a pod from before a change may still mount any of them."""
    options = target.settings.driver.module_parameters
    files = {"nvidia": options.nvidia, "nvidia-uvm": options.nvidia_uvm, "nvidia-modeset": options.nvidia_modeset}
    data = {f"{module}.conf": "".join(f"{line}\n" for line in lines) for module, lines in files.items()}
    return manifests.config_map(_PARAMETERS, target.settings.namespace, data)


def builder_image(variant: Variant, snapshot: Snapshot) -> str | None:
    """Return the Driver Toolkit for an RHCOS version. One that has left the imagestream is still the right one."""
    if listed := (snapshot.toolkit_images or {}).get(variant.system.rhcos):
        return listed
    live = snapshot.daemon_sets.get(variant.name)
    if dig(live, "metadata", "labels", NO_BUILDER_IMAGE):
        return None
    containers = placement.pod_spec(live).get("containers", [])
    return next((container["image"] for container in containers if container["name"] == BUILDER), None)


def daemon_set(target: Target, snapshot: Snapshot, variant: Variant, pools: variants.Pools) -> Json:
    is_driver, system = variant.part is DRIVER, variant.system
    main = [_driver(target, snapshot, variant) if is_driver else _vgpu_manager(target, variant)]
    extra_labels = {"nvidia.com/precompiled": str(bool(system.kernel)).lower()} if is_driver else {}
    image = builder_image(variant, snapshot)
    if system.rhcos and (image or snapshot.toolkit_images is not None):
        main = _with_builder(main[0], variant, image)
        extra_labels |= {"openshift.driver-toolkit": "true", "openshift.driver-toolkit.rhcos": system.rhcos}
        extra_labels |= {} if image else {NO_BUILDER_IMAGE: "true"}
    if is_driver and target.gdrcopy:
        main = _with_gdrcopy(target, snapshot, variant, main)
        extra_labels[_WITH_GDRCOPY] = "true"

    init = [_manager(target, is_driver)]
    if is_driver and target.is_third:
        init.insert(0, _preparation(main[0].image))
    config = objects.digest([pods.spec(init, main), parameters(target)["data"] if is_driver else None])
    # The version is outside the hash, so that an upgrade of the control plane alone outdates no driver.
    if snapshot.release and snapshot.release.version and not system.kernel:
        main[0] = main[0].with_env({"OPENSHIFT_VERSION": ".".join(map(str, snapshot.release.version))})
    if is_driver:
        # With it, a pod that restarts unchanged leaves the loaded driver, and so the jobs, alone.
        init = [container.with_env({"DRIVER_CONFIG_DIGEST": config}) for container in init]
        main = [container.with_env({"DRIVER_CONFIG_DIGEST": config}) for container in main]
    extra = {} if is_driver else {"hostIPC": True, "terminationGracePeriodSeconds": 120}

    manifest = pods.daemon_set(
        target,
        variant.part,
        variant.name,
        pods.spec(init, main, hostPID=True, **extra),
        config=config,
        selector=variant.selector,
        requirements=variant.requirements,
        extra_labels=extra_labels,
    )
    manifest["metadata"]["annotations"] = variants.annotation(pools)
    return manifest


def has_gdrcopy(pod: Pod) -> bool:
    return _WITH_GDRCOPY in pod.labels


def has_options(live: Json) -> bool:
    """Tell whether a DaemonSet gives the module `nvidia` any."""
    mounts = placement.pod_spec(live)["containers"][0].get("volumeMounts", [])
    return any(mount.get("subPath") == "nvidia.conf" for mount in mounts)


def _preparation(image: str) -> Container:
    """The manager pauses only a label that has a value. The driver's image has curl, and is needed anyway."""
    clients = dict.fromkeys((labels.deploy(TOOLKIT.key), labels.deploy(PLUGIN.key), labels.CLIENT), "true")
    paths = ("/sys", "/host", "/run/nvidia/nvidia-driver.state", "/var/run/secrets/kubernetes.io/serviceaccount")
    command = scripts.command(scripts.PREPARE_NODE, *paths, json.dumps({"metadata": {"labels": clients}}))
    mounts = [_RUN, pods.HOST_ROOT, host("/sys", kind="Directory")]
    return Container(PREPARE, image, command, pods.NO_GPUS, mounts, {"NODE_NAME": "spec.nodeName"})


def _manager(target: Target, is_driver: bool) -> Container:
    env = {**pods.NO_GPUS, "ENABLE_GPU_POD_EVICTION": str(is_driver).lower(), "ENABLE_AUTO_DRAIN": "false"}
    mounts = [_RUN, pods.HOST_ROOT, host("/sys", kind="Directory")]
    if is_driver:
        mounts.append(_MELLANOX)
        env |= {"DRAIN_USE_FORCE": "false", "DRAIN_TIMEOUT_SECONDS": "0s", "DRAIN_DELETE_EMPTYDIR_DATA": "false"}
    return Container(
        MANAGER,
        target.settings.driver.manager_image,
        ["driver-manager", "uninstall_driver"],
        env,
        mounts,
        {"NODE_NAME": "spec.nodeName", "OPERATOR_NAMESPACE": "metadata.namespace"},
    )


def _driver(target: Target, snapshot: Snapshot, variant: Variant) -> Container:
    module_type = target.settings.driver.kernel_module_type
    env: dict[str, str] = {"KERNEL_MODULE_TYPE": module_type}
    if module_type == "open":
        env["OPEN_KERNEL_MODULES_ENABLED"] = "true"
    mounts = [
        *_TO_LOAD_MODULES,
        _OS_RELEASE,
        _MELLANOX,
        _MELLANOX_SOURCES,
        host("/run/nvidia-fabricmanager", kind=CREATED),
        host("/run/nvidia-topologyd", kind=CREATED),
        host("/sys/devices/system", kind="Directory"),
        *(_parameter_file(file) for file, content in parameters(target)["data"].items() if content),
    ]
    if not variant.system.kernel:
        env |= builds.env(target, snapshot)
        mounts += builds.mounts(target, snapshot, variant.system, chosen_runtime(target, snapshot))
    check = scripts.DRIVER_PROBE_WITH_GDRCOPY if target.gdrcopy else scripts.DRIVER_PROBE
    probe = {
        "exec": {"command": scripts.command(check, scripts.VALIDATIONS, "/sys/module/nvidia")},
        "initialDelaySeconds": 60,
        "periodSeconds": 10,
        "timeoutSeconds": 60,
        "failureThreshold": 120,
    }
    stop = {"preStop": {"exec": {"command": scripts.command(scripts.DRIVER_STOP, scripts.VALIDATIONS)}}}
    return Container(
        "nvidia-driver-ctr",
        variant.image(target),
        ["nvidia-driver", "init"],
        env,
        mounts,
        {"NODE_NAME": "spec.nodeName", "NODE_IP": "status.hostIP"},
        {"startupProbe": probe, "lifecycle": stop},
    )


def _vgpu_manager(target: Target, variant: Variant) -> Container:
    devices = [host(path, kind="Directory") for path in ("/dev/vfio", "/sys/fs/cgroup")]
    mounts = [*_TO_LOAD_MODULES, _OS_RELEASE, *devices]
    return Container("nvidia-vgpu-manager-ctr", variant.image(target), ["nvidia-driver", "init"], {}, mounts)


def _with_builder(main: Container, variant: Variant, image: str | None) -> list[Container]:
    """Return the driver's container and the sidecar that compiles for it. With no image, the sidecar idles."""
    env = {"RHCOS_VERSION": variant.system.rhcos} | ({} if image else {"RHCOS_IMAGE_MISSING": "true"})
    # The vGPU manager's sidecar loads the module itself.
    mounts = [host("/var/log"), _MELLANOX_SOURCES, _OS_RELEASE] if variant.part is DRIVER else _TO_LOAD_MODULES
    files = (f"{_SHARED_PATH}/dir_prepared", f"{_SHARED_PATH}/ocp_dtk_entrypoint")
    build = scripts.command(scripts.BUILD_DRIVER, *files, shell="bash")
    waiting = dataclasses.replace(
        main, command=["ocp_dtk_entrypoint", "nv-ctr-run-with-dtk"], mounts=[*main.mounts, _SHARED]
    )
    return [
        waiting if image else waiting.with_env(env),
        Container(BUILDER, image or main.image, build, env | pods.NO_GPUS, [_SHARED, *mounts]),
    ]


def _with_gdrcopy(target: Target, snapshot: Snapshot, variant: Variant, main: list[Container]) -> list[Container]:
    """Add the sidecar of gpu-operator v26.7.0. It loads gdrdrv after the driver, and the manager unloads it before."""
    chosen = target.gdrcopy
    assert chosen
    os_tag = variant.os_tag(target.settings.driver.os_tags)
    suffix = f"@{chosen.version}" if chosen.version.startswith("sha256:") else f":{chosen.version}-{os_tag}"
    env = builds.env(target, snapshot) | pods.NO_GPUS
    mounts = [
        host("/run/nvidia", kind=CREATED, propagation=FROM_HOST),
        host("/var/log"),
        host("/dev/log", read_only=True),
        *builds.mounts(target, snapshot, variant.system, chosen_runtime(target, snapshot)),
    ]
    command = scripts.command(scripts.LOAD_GDRCOPY, "/run/nvidia/driver", "/sys/module/nvidia", shell="bash")
    if builder := next((container for container in main if container.name == BUILDER), None):
        command = ["ocp_dtk_entrypoint", "gdrcopy-ctr-run-with-dtk"]
        mounts.append(_SHARED)
        if "RHCOS_IMAGE_MISSING" in builder.env:
            env |= builder.env
    # It outlasts the driver's probe, since it cannot begin before the driver is built.
    probe = {"exec": {"command": ["test", "-e", "/sys/module/gdrdrv/refcnt"]}, "periodSeconds": 10}
    extra = {"startupProbe": probe | {"timeoutSeconds": 10, "failureThreshold": 180}}
    sidecar = Container(GDRCOPY, chosen.image + suffix, command, env, mounts, extra=extra)
    return [*(container.with_env({"GDRCOPY_ENABLED": "true"}) for container in main), sidecar]


def _parameter_file(file: str) -> Mount:
    # One file at a time, because the directory holds the installer.
    mount = manifests.mount(_PARAMETERS, f"/drivers/{file}", read_only=True) | {"subPath": file}
    return Mount({"name": _PARAMETERS, "configMap": {"name": _PARAMETERS}}, mount)
